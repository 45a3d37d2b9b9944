# The type that an operator works in, and how items get to it and back.

is_item(init) = isbits(init) && !(init isa Union{Lazy,AbstractRange})

"The type of a fold's result: as asked, else as `accumulate` has it, else that of `output`."
function fold_type(op::F, input, output, init, accumulator) where {F}
    accumulator === nothing || return unwrap(accumulator)
    op isa Op && return eltype(output)
    first = init === nothing ? eltype(input) : is_item(init) ? typeof(init) : eltype(sequence(init))
    return result_type(op, first, eltype(input))
end

function fold_type(op::F, input, keywords) where {F}
    return fold_type(op, input, input, get(keywords, :init, nothing), get(keywords, :accumulator, nothing))
end

"The result's type may be too narrow for the items, as that of a comparison is."
function working_type(op::F, input, output, init, accumulator) where {F}
    R, T = fold_type(op, input, output, init, accumulator), eltype(input)
    return accumulator === nothing && R <: Real && T <: Real ? promote_type(R, T) : R
end

const Record = Union{Tuple,NamedTuple}

"Whether Julia has a conversion of its own. The core's goes part by part, and would make 1 s into 1 ms."
function needs_convert(::Type{To}, ::Type{From}) where {To,From}
    (To === From || To <: Scalar && From <: Scalar || To <: Tuple || From <: Tuple) && return false
    return hasmethod(convert, Tuple{Type{To},From})
end

Base.@assume_effects :foldable function needs_convert(::Type{To}, ::Type{From}) where {To<:Record,From<:Record}
    return any(map(needs_convert, fieldtypes(To), fieldtypes(From)))
end

# What a Julia function returns goes through `convert`, so `identity` is enough.
read_as(::Type{T}, input) where {T} = needs_convert(T, eltype(input)) ? mapped(T, identity, input) : input
read_as(::Type, ::Nothing) = nothing
write_as(::Type{T}, output) where {T} = needs_convert(eltype(output), T) ? mapped_output(T, identity, output) : output
write_as(::Type, ::Nothing) = nothing
