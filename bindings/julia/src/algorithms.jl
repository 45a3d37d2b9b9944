# Each algorithm has a `job`, a form with `!` that runs it, and a form that allocates the result.
# A parameter such as `op::F` makes Julia compile for that function; without it a call costs microseconds.

for f! in (:scan!, :reduce!, :select!, :partition!, :adjacent_difference!, :transform!, :for_each)
    @eval function $f! end
end

job(f, arguments...; _...) = throw(ArgumentError("there is no plan for $f($(join(typeof.(arguments), ", ")))"))

"Calls `f(keywords)`. Julia does not compile for a type in a keyword, so as a `Val` it spares dozens of dispatches."
function with_accumulator(f::F, keywords) where {F}
    given = get(values(keywords), :accumulator, nothing)
    return given isa Type ? with_accumulator(f, values(keywords), Val{given}()) : f(values(keywords))
end

with_accumulator(f::F, keywords, accumulator::Val) where {F} = f((; keywords..., accumulator))

function perform(f!::F, arguments::Vararg{Any,N}; context=nothing, stream=nothing, keywords...) where {F,N}
    return with_accumulator(typed -> execute(job(f!, arguments...; typed...), context, stream), keywords)
end

"An array for a result, where the work on `inputs` is done."
function new_result(::Type{T}, dims, keywords, inputs...) where {T}
    given, arguments = get(keywords, :context, nothing), arguments_of(inputs...)
    on_device = given !== nothing && !is_host(given) || any(map(x -> x isa Region{<:DeviceArray}, arguments))
    return on_device ? DeviceArray{T}(undef, context_for(given, arguments), dims...) : Array{T}(undef, dims)
end

fetch_result(array::Array, keywords) = array
fetch_result(array::DeviceArray, keywords) = Array(array; stream=get(keywords, :stream, nothing))

# ---- Scan and reduce ----

"The fields that scan, reduce and difference share, for an operator that works in `R`."
function fold_roles(op::F, ::Type{R}, input, output) where {F,R}
    return (; input=read_as(R, input), op=operator(op, R, Tuple{R,R}), output=write_as(R, output))
end

"Runs `f!` into a new array of the input's size."
function into_new(f!::G, op::F, input, keywords) where {G,F}
    return with_accumulator(keywords) do typed
        f!(op, new_result(fold_type(op, input, typed), size(input), typed, input), input; typed...)
    end
end

"The core knows no length of a range, and accepts an array that is too long."
function of_length(name, given, wanted)
    x = optional(given)
    (x === nothing || x.size === nothing || length(x) == wanted) && return x
    throw(DimensionMismatch("$name has $(length(x)) items, and needs $wanted"))
end

lane_count(shape) = shape === nothing ? 1 : prod(shape)

initial(::Type, ::Nothing, shape) = nothing

function initial(::Type{R}, init, shape) where {R}
    return is_item(init) ? constant(convert(R, init)) : read_as(R, of_length("init", init, lane_count(shape)))
end

"The length along `dims`, and the core's shape."
along(input, ::Nothing) = length(input), nothing
along(input, dims) = throw(ArgumentError("dims must be a positive integer"))

function along(input, dims::Integer)
    dims > 0 || throw(ArgumentError("dims must be a positive integer"))
    product(keep) = prod(ntuple(axis -> keep(axis, dims) ? size(input)[axis] : 1, length(size(input))); init=1)
    return product(==), (product(>), product(<))
end

"A sequence with an item for each of `input`."
function beside(input, given)
    x = optional(given)
    x === nothing || common_size(input, x)
    return x
end

function segment_keys(input, given, same_key::F) where {F}
    keys = beside(input, given)
    return (; keys, same_key=keys === nothing ? nothing : operator(same_key, Bool, NTuple{2,eltype(keys)}))
end

function job(::typeof(scan!), op::F, to, from; dims=nothing, init=nothing, exclusive::Bool=false, reverse::Bool=false,
             total=nothing, heads=nothing, keys=nothing, same_key::K=(==), accumulator=nothing,
             common...) where {F,K}
    input, output = sequence(from), sequence(to)
    common_size(input, output)
    R = working_type(op, input, output, init, accumulator)
    n, shape = along(input, dims)
    roles = (; fold_roles(op, R, input, output)..., init=initial(R, init, shape),
             total=write_as(R, of_length("total", total, lane_count(shape))), heads=beside(input, heads),
             segment_keys(input, keys, same_key)...)
    flags = exclusive * C.UPS_EXCLUSIVE | reverse * C.UPS_REVERSE | (shape !== nothing) * C.UPS_AXIS
    options = (; accumulator=Val(R), shape, common...)
    job_of(roles) = Job(C.ups_plan_new_scan, C.ups_scan_desc, roles, n, flags; options...)
    # Past the last dimension, accumulate copies.
    copies = dims !== nothing && dims > length(size(input)) && !exclusive
    return copies ? job_of((; roles..., init=nothing)) : job_of(roles)
end

"""
    scan(op, A; dims, init, exclusive=false, reverse=false, total, heads, keys, same_key)

As `accumulate`, for an associative `op`. `init` may also be an array with an item for each lane, and `total`
receives the last fold of each. A nonzero item of `heads`, or a change in `keys`, starts a segment.
"""
function scan(op::F, from; keywords...) where {F}
    input = sequence(from)
    return into_new(scan!, op, input, keywords)
end

reduced_size(input, ::Nothing, ::Nothing) = ()
reduced_size(input, dims::Integer, ::Nothing) = ntuple(d -> d == dims ? 1 : size(input)[d], length(size(input)))
reduced_size(input, ::Nothing, offsets) = (max(length(sequence(offsets)) - 1, 0),)
reduced_size(input, dims, offsets) = throw(ArgumentError("give an integer as dims, or offsets, or neither"))

one_dim(dims) = dims isa Colon ? nothing : dims

function job(::typeof(reduce!), op::F, to, from; dims=nothing, init=nothing, offsets=nothing, accumulator=nothing,
             common...) where {F}
    input = sequence(from)
    wanted = prod(reduced_size(input, one_dim(dims), offsets))
    output = of_length("the output", sequence(to), wanted)
    R = working_type(op, input, output, init, accumulator)
    n, lanes = along(input, one_dim(dims))
    begins, ends = offsets === nothing ? (nothing, nothing) : from_zero.((offsets, permuted(offsets, counting(2))))
    roles = (; fold_roles(op, R, input, output)..., init=initial(R, init, lanes), begins, ends)
    return Job(C.ups_plan_new_reduce, C.ups_reduce_desc, roles, n, (lanes !== nothing) * C.UPS_AXIS;
               accumulator=Val(R), shape=offsets === nothing ? lanes : wanted, common...)
end

"""
    Upsweep.reduce(op, A; dims, init, offsets)

The fold of `A` from the left, for an associative `op`. With `dims` it is an array in which that dimension has
length 1. With `offsets`, item `s` of the result is the fold of `A[offsets[s]:offsets[s+1]-1]`.
"""
function reduce(op::F, from; dims=nothing, offsets=nothing, keywords...) where {F}
    input = sequence(from)
    return with_accumulator(keywords) do typed
        output = new_result(fold_type(op, input, typed), reduced_size(input, one_dim(dims), offsets), typed, input,
                            optional(offsets))
        reduce!(op, output, input; dims, offsets, typed...)
        one_dim(dims) === nothing && offsets === nothing ? fetch_result(output, typed)[] : output
    end
end

# ---- Partition ----

struct FirstOfRuns{K,F}
    keys::K
    same_key::F
end

"A condition that holds for the first item of each run of equal `keys`."
first_of_runs(keys, same_key::F=(==)) where {F} = FirstOfRuns(keys, same_key)

const Mask = Union{AbstractArray,Lazy}

"Whichever of the description's fields `predicate`, `mask` and `keys` a condition is."
function condition_roles(condition::F, input) where {F}
    mask = condition isa Mask ? beside(input, condition) : nothing
    runs = condition isa FirstOfRuns ? condition : first_of_runs(nothing)
    predicate = condition isa Union{Mask,FirstOfRuns} ? nothing : operator(condition, Bool, Tuple{eltype(input)})
    return (; predicate, mask, segment_keys(input, runs.keys, runs.same_key)...)
end

function partition_job(condition::F, second::G, selected, second_selected, rest, from; counts=nothing,
                       rest_backward::Bool=false, common...) where {F,G}
    input = sequence(from)
    (; predicate, mask, keys, same_key) = condition_roles(condition, input)
    second_predicate = second === nothing ? nothing : operator(second, Bool, Tuple{eltype(input)})
    outputs = map(to -> write_as(eltype(input), optional(to)), (; selected, second_selected, rest))
    roles = (; input, predicate, second_predicate, outputs..., counts=optional(counts), mask, keys, same_key)
    flags = rest_backward * C.UPS_REST_BACKWARD
    return Job(C.ups_plan_new_partition, C.ups_partition_desc, roles, length(input), flags; common...)
end

function job(::typeof(select!), condition::F, to, from; keywords...) where {F}
    return partition_job(condition, nothing, to, nothing, nothing, from; keywords...)
end

function job(::typeof(partition!), condition::F, to::NTuple{2,Any}, from; keywords...) where {F}
    return partition_job(condition, nothing, to[1], nothing, to[2], from; keywords...)
end

function job(::typeof(partition!), first::F, second::G, to::NTuple{3,Any}, from; keywords...) where {F,G}
    return partition_job(first, second, to..., from; keywords...)
end

"Runs a partition, and gives its `N` counts. If the caller has an array for them, there is no waiting."
function counted(f!::F, ::Val{N}, arguments::Tuple; counts=nothing, context=nothing, stream=nothing,
                 keywords...) where {F,N}
    lengths = counts === nothing ? new_result(Int, (N,), (; context), job(f!, arguments...; keywords...)) : counts
    perform(f!, arguments...; counts=lengths, context, stream, keywords...)
    counts === nothing || return counts
    known = fetch_result(lengths, (; stream))
    return N == 1 ? known[1] : (known[1], known[2])
end

"""
    select!(condition, B, A; counts, rest_backward=false)

Writes the selected items to the start of `B`, which has room for all and may be `A`, and gives their number.
With an array `counts` the number goes there, and nothing waits. `rest_backward` fills the end of `B` with the
other items, backwards.
"""
select!(condition::F, to, from; keywords...) where {F} = counted(select!, Val(1), (condition, to, from); keywords...)

"""
    partition!(condition, (selected, rest), A; counts)
    partition!(first, second, (selected, second_selected, rest), A; counts)

As [`select!`](@ref). Gives the length of each output but the last.
"""
function partition!(condition::F, to, from; keywords...) where {F}
    return counted(partition!, Val(1), (condition, to, from); keywords...)
end

function partition!(first::F, second::G, to, from; keywords...) where {F,G}
    return counted(partition!, Val(2), (first, second, to, from); keywords...)
end

function room_for(input, condition::F, context) where {F}
    return new_result(eltype(input), (length(input),), (; context), input, condition_roles(condition, input)...)
end

shrink(array::Vector, n) = sizehint!(resize!(array, n), n)
shrink(array::DeviceArray, n) = view(array, 1:n)

"""
    select(condition, A)

The items for which a predicate holds, a mask is nonzero, or [`first_of_runs`](@ref) holds, in order.
"""
function select(condition::F, from; context=nothing, stream=nothing, fast_math=false) where {F}
    input = sequence(from)
    output = room_for(input, condition, context)
    return shrink(output, select!(condition, output, input; context, stream, fast_math))
end

"""
    partition(condition, A) -> (selected, rest)
    partition(first, second, A) -> (selected, second_selected, rest)

As [`select`](@ref), keeping the other items too. Of two predicates, the first that holds wins.
"""
partition(condition::F, from; keywords...) where {F} = partition_by((condition,), sequence(from); keywords...)

function partition(first::F, second::G, from; keywords...) where {F,G}
    return partition_by((first, second), sequence(from); keywords...)
end

function partition_by(conditions::NTuple{N,Any}, input; context=nothing, stream=nothing, fast_math=false) where {N}
    outputs = ntuple(_ -> room_for(input, conditions[1], context), Val(N + 1))
    counts = partition!(conditions..., outputs, input; context, stream, fast_math)
    return map(shrink, outputs, (counts..., length(input) - sum(counts)))
end

# ---- Difference and transform ----

function job(::typeof(adjacent_difference!), op::F, to, from; side::Symbol=:left, accumulator=nothing,
             common...) where {F}
    side in (:left, :right) || throw(ArgumentError("side must be :left or :right"))
    input, output = sequence(from), sequence(to)
    common_size(input, output)
    R = working_type(op, input, output, nothing, accumulator)
    roles = fold_roles(op, R, input, output)
    return Job(C.ups_plan_new_difference, C.ups_difference_desc, roles, length(input), (side === :right) * C.UPS_RIGHT;
               accumulator=Val(R), common...)
end

"""
    adjacent_difference([op=-], A; side=:left)

`op(A[i], A[i-1])`, with the first item copied. For `side=:right` it is `op(A[i], A[i+1])`, with the last copied.
"""
function adjacent_difference(op::F, from; keywords...) where {F}
    input = sequence(from)
    return into_new(adjacent_difference!, op, input, keywords)
end

adjacent_difference(from; keywords...) = adjacent_difference(-, from; keywords...)

function transform_job(op::F, output, inputs; common...) where {F}
    dims = common_size(inputs..., (output === nothing ? () : (output,))...)
    dims === nothing && throw(ArgumentError("no sequence has a length"))
    apply = operator(op, output === nothing ? Nothing : eltype(output), Tuple{map(eltype, inputs)...})
    return Job(C.ups_plan_new_transform, C.ups_transform_desc, (; inputs, op=apply, output), prod(dims), 0; common...)
end

function job(::typeof(transform!), op::F, to, from::Vararg{Any,N}; common...) where {F,N}
    return transform_job(op, sequence(to), map(sequence, from); common...)
end

job(::typeof(for_each), op, from...; common...) = transform_job(op, nothing, map(sequence, from); common...)

"""
    Upsweep.transform(op, A...)

As `map`. For an `Op` the items have the type of the last input's; `transform!` takes any.
"""
function transform(op::F, from::Vararg{Any,N}; keywords...) where {F,N}
    whole = mapped(op, from...)
    return transform!(op, new_result(eltype(whole), size(whole), keywords, whole), from...; keywords...)
end

"""
    Upsweep.for_each(op, A...)

Calls an operator with no result, in no set order.
"""
for_each(op::F, from::Vararg{Any,N}; keywords...) where {F,N} = perform(for_each, op, from...; keywords...)

for f in (:scan, :reduce, :adjacent_difference, :transform)
    f! = Symbol(f, :!)
    text = "    $(f!)(op, B, A; keywords...)\n\nAs [`$f`](@ref), into `B`, which it returns."
    @eval @doc $text function $f!(op::F, to, from::Vararg{Any,N}; keywords...) where {F,N}
        perform($f!, op, to, from...; keywords...)
        return to
    end
end
