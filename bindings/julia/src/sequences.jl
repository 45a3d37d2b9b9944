"""
The core's iterator over items `T`, with the values that a run needs. `size` is `nothing` if it has no end.
`make` and `arguments` are as for an operator.
"""
struct Sequence{T,M,A,S}
    make::M
    arguments::A
    size::S
end

function Sequence{T}(make::M, arguments::A, size::S) where {T,M,A,S}
    return Sequence{require_bits(T),M,A,S}(make, arguments, size)
end

const Lazy = Union{Sequence,Base.Generator,Iterators.Repeated,Iterators.Reverse,Iterators.Zip}

Base.eltype(::Type{<:Sequence{T}}) where {T} = T
Base.size(x::Sequence) = x.size === nothing ? throw(ArgumentError("the sequence has no length")) : x.size
Base.length(x::Sequence) = prod(size(x))
Base.show(io::IO, x::Sequence) = print(io, "Upsweep.Sequence{", eltype(x), "} of size ", x.size)

new_iter(constructor, arguments...) = new_handle(constructor, C.ups_iter_free, arguments...)

function new_iter_of_parts(constructor, makes, rest...)
    parts = Handle[make() for make in makes]
    return GC.@preserve parts new_iter(constructor, address.(parts), length(parts), rest...)
end

arguments_of(parts...) = concatenate(map(part -> part === nothing ? () : part.arguments, parts)...)
make_of(part) = part === nothing ? nothing : part.make

to_dims(n::Integer) = to_dims((n,))
to_dims(::Nothing) = nothing
to_dims(dims::Tuple) = (byte_count(UInt8, Int.(dims)); Int.(dims))

"The size of those parts that have one, which must agree."
function common_size(parts::Vararg{Sequence,N}) where {N}
    return foldl(map(part -> part.size, parts)) do a, b
        a === nothing || b === nothing || a == b || throw(DimensionMismatch("the sizes $a and $b differ"))
        return a === nothing ? b : a
    end
end

"""
    sequence(x)

What every algorithm does to its inputs and outputs. It knows arrays, strided views, unit ranges, `zip`,
generators, `Iterators.reverse` and `Iterators.repeated`. Any other array goes through a callback.
"""
sequence(x::Sequence) = x
sequence(x) = throw(ArgumentError("a $(typeof(x)) is not an array or an iterator that Upsweep knows"))
sequence(range::AbstractUnitRange{<:Base.BitInteger64}) = counting(first(range), length(range))
sequence(repeated::Iterators.Repeated) = constant(repeated.x)
sequence(generator::Base.Generator) = mapped(generator.f, generator.iter)
sequence(backward::Iterators.Reverse) = reversed(sequence(backward.itr))

const DenseView{T} = Base.FastContiguousSubArray{T,<:Any,<:Array}

function sequence(array::Union{Array{T},DeviceArray{T},DenseView{T},Base.ReshapedArray{T,<:Any,<:DenseView}}) where {T}
    return Sequence{T}(() -> new_iter(C.ups_iter_new_pointer, describe(T)), (Region(array),), size(array))
end

function sequence(array::AbstractArray{T}) where {T}
    array isa StridedArray && ndims(array) > 0 && return strided_view(array)
    skipped = firstindex(vec(array)) - 1
    access(i) = array[skipped + i]
    access(i, item) = array[skipped + i] = item
    return callbacks(access, T, to_dims(size(array)), Val(true), Val(true))
end

function sequence(zipped::Iterators.Zip)
    parts = map(sequence, zipped.is)
    makes = map(make_of, parts)
    make = () -> new_iter_of_parts(C.ups_iter_new_zip, makes)
    return Sequence{Tuple{map(eltype, parts)...}}(make, arguments_of(parts...), common_size(parts...))
end

function reversed(base::Sequence)
    inner = base.make
    arguments = (base.arguments..., value(length(base)))
    return Sequence{eltype(base)}(() -> new_iter(C.ups_iter_new_reverse, inner()), arguments, base.size)
end

"`start`, `start + 1`, ..., for `n` items or without end."
function counting(start::T, n=nothing) where {T}
    return Sequence{T}(() -> new_iter(C.ups_iter_new_counting, describe(T)), (value(start),), to_dims(n))
end

"`item`, `n` times or without end."
function constant(item::T, n=nothing) where {T}
    return Sequence{T}(() -> new_iter(C.ups_iter_new_constant, describe(T)), (value(item),), to_dims(n))
end

"An output that drops the items of type `T` that it is given."
discard(::Type{T}) where {T} = Sequence{T}(() -> new_iter(C.ups_iter_new_discard, describe(T)), (), nothing)

function strided_region(region::Region, ::Type{T}, skipped, dims::Dims{N}, strides::Dims{N}) where {T,N}
    bytes(items) = Base.checked_mul(items, Base.aligned_sizeof(T))
    # In the core the last index varies fastest.
    layout = (bytes(skipped), reverse(dims)..., map(bytes, reverse(strides))...)
    return Sequence{T}(() -> new_iter(C.ups_iter_new_strided, describe(T), N), (region, value(layout)), dims)
end

function strided_view(array::StridedArray{T}) where {T}
    reaches = isempty(array) ? (0,) : (size(array) .- 1) .* strides(array)
    before, after = -sum(min.(reaches, 0)), sum(max.(reaches, 0))
    region = Region(array, -byte_count(T, before), byte_count(T, isempty(array) ? 0 : before + 1 + after))
    return strided_region(region, T, before, size(array), strides(array))
end

"""
    strided(array, dims, strides; first=1)

An array of the size `dims` within an `Array` or `DeviceArray`. `strides` count items, from `array[first]`.
"""
function strided(array::Union{Array{T},DeviceArray{T}}, dims::Dims{N}, strides::Dims{N}; first::Int=1) where {T,N}
    return strided_region(Region(array), T, first - 1, to_dims(dims), strides)
end

"`values[indices[i]]`, to read or write. An index out of bounds reads as zeros and writes nothing."
function permuted(values, indices)
    base, at = bounded(sequence(values)), from_zero(indices)
    make_base, make_at = base.make, at.make
    make = () -> new_iter(C.ups_iter_new_permutation, make_base(), make_at())
    return Sequence{eltype(base)}(make, arguments_of(base, at), at.size)
end

"The core knows the length of memory and of a reverse iterator, but not that of a range."
function bounded(x::Sequence)
    (x.size === nothing || x.arguments isa Tuple{Region}) && return x
    return reversed(reversed(x))
end

function from_zero(indices)
    at = sequence(indices)
    eltype(at) <: Base.BitInteger64 || throw(ArgumentError("indices must be integers, not $(eltype(at))"))
    # In a narrow unsigned type, 0 would wrap to an index that may be in bounds.
    return mapped(Int, -, at, constant(one(eltype(at))))
end

"""
    mapped([T], op, inputs...)

`op(inputs[1][i], inputs[2][i], ...)`, of type `T`, computed as it is read.
"""
function mapped(op::F, inputs::Vararg{Any,N}) where {F,N}
    parts = map(sequence, inputs)
    return map_parts(result_type(op, map(eltype, parts)...), op, parts)
end

mapped(::Type{T}, op::Union{Function,Op}, inputs...) where {T} = map_parts(T, op, map(sequence, inputs))

function map_parts(::Type{T}, op::F, parts) where {T,F}
    apply = operator(op, T, Tuple{map(eltype, parts)...})
    makes, make_op = map(make_of, parts), apply.make
    make = () -> new_iter_of_parts(C.ups_iter_new_transform, makes, make_op(), describe(T))
    return Sequence{T}(make, arguments_of(parts..., apply), common_size(parts...))
end

"An output that takes an `x` of type `T` and stores `op(x)` in `output`."
function mapped_output(::Type{T}, op::F, output) where {T,F}
    base = sequence(output)
    apply = operator(op, eltype(base), Tuple{T})
    make_base, make_op = base.make, apply.make
    make = () -> new_iter(C.ups_iter_new_output_transform, make_base(), make_op(), describe(T))
    return Sequence{T}(make, arguments_of(base, apply), base.size)
end

function callbacks(f::F, ::Type{T}, dims, ::Val{gets}, ::Val{puts}) where {F,T,gets,puts}
    make = () -> new_iter(C.ups_iter_new_callback, describe(T), gets ? get_function(F, T) : C_NULL,
                          puts ? put_function(F, T) : C_NULL)
    return Sequence{T}(make, (Callee{F}(f, prod(dims)),), dims)
end

"An input of `n` items `get(i)::T`. The calls come in order, before the work, on any target."
callback(get, ::Type{T}, n) where {T} = callbacks(get, T, to_dims(n), Val(true), Val(false))

"An output of `n` items that go to `put(i, item::T)`. The calls come in order, after the work, on any target."
callback_output(put, ::Type{T}, n) where {T} = callbacks(put, T, to_dims(n), Val(false), Val(true))

"""
    custom(T, state, n; advance, read, write)

Item `i` is found by copying the isbits `state`, advancing the copy by `i - 1`, and calling `read` or `write` on
it. These are operators made with `by_pointer=true`, as `ups_custom_desc` in upsweep.h describes.
"""
function custom(::Type{T}, state::S, n; advance::Op, read::Union{Op,Nothing}=nothing,
                write::Union{Op,Nothing}=nothing) where {T,S}
    ops = map(op -> op === nothing ? nothing : op.handle, (; advance, read, write))
    function make()
        handles = (; type=describe(T), state=describe(S), ops...)
        return GC.@preserve handles new_iter(C.ups_iter_new_custom, Ref(C.ups_custom_desc(; map(address, handles)...)))
    end
    return Sequence{T}(make, (value(state),), to_dims(n))
end
