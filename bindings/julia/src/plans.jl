"Work that is ready to run. `make(context)` gives the core's plan, and is its key in the context's table."
struct Job{M,A}
    make::M
    arguments::A
    count::Int
end

"""
`roles` holds a sequence, an operator, a tuple of sequences or `nothing` for fields of the description `Desc`,
in that struct's order, which is the order of the slots.
"""
function Job(constructor::F, ::Type{Desc}, roles::NamedTuple, n, flags; accumulator=nothing, shape=nothing,
             count=nothing, fast_math::Bool=false) where {F,Desc}
    all_roles = (; roles..., count=optional(count))
    makes = map(role -> role isa Tuple ? map(make_of, role) : make_of(role), all_roles)
    all_flags = flags | fast_math * C.UPS_FAST_MATH
    make = context -> new_plan(context, constructor, Desc, makes, accumulator, all_flags)
    parts = concatenate(map(role -> role isa Tuple ? role : (role,), values(all_roles))...)
    return Job(make, (arguments_of(parts...)..., (shape === nothing ? () : (value(shape),))...), n)
end

unwrap(::Val{T}) where {T} = T
optional(x) = x === nothing ? nothing : sequence(x)

Base.@nospecializeinfer function new_plan(context, @nospecialize(constructor), @nospecialize(Desc),
                                          @nospecialize(makes), @nospecialize(accumulator), flags)
    owners, fields = Any[], Dict{Symbol,Any}(:flags => flags)
    keep(x) = (push!(owners, x); x)
    for (name, make) in pairs(makes)
        if make isa Tuple
            list = keep(Ptr{Cvoid}[address(keep(part())) for part in make])
            fields[name], fields[:input_count] = pointer(list), length(list)
        elseif make !== nothing
            fields[name] = address(keep(make()))
        end
    end
    accumulator === nothing || (fields[:accumulator] = address(keep(describe(unwrap(accumulator)))))
    return GC.@preserve owners new_handle(constructor, C.ups_plan_free, context.handle, Ref(Desc(; fields...)))
end

# Operators made in a loop would fill the table. What it forgets, the core's cache still has.
const MOST_PLANS = 256

function find_plan(context::Context, make)
    known = @lock context.plans get(context.plans[], make, nothing)
    known === nothing || return known
    plan = make(context)::Handle
    @lock context.plans begin
        length(context.plans[]) < MOST_PLANS || empty!(context.plans[])
        context.plans[][make] = plan
    end
    return plan
end

function launch(plan::Handle, context::Context, count, arguments::Tuple, stream)
    options = C.ups_run_options(; stream=stream_address(stream))
    run(bound) = GC.@preserve bound begin
        raw = map(x -> raw_argument(x, context), bound)
        C.ups_plan_run(plan, count, Ref(raw), length(raw), Ref(options))
    end
    calls_julia(arguments) ? with_calls(run, arguments) : run(arguments)
    return nothing
end

context_for(given, arguments) = given === nothing ? find_context(arguments...) : given::Context

function execute(job::Job, given, stream)
    context = context_for(given, job.arguments)
    return launch(find_plan(context, job.make), context, job.count, job.arguments, stream)
end

struct Slot
    name::String
    is_value::Bool
    scalar_kind::Int
    size::Int
end

"""
    Plan(f!, arguments...; context, keywords...)
    Plan(blob::Vector{UInt8}; context)

The plan behind the call `f!(arguments...; keywords...)`, to save with `write` or to [`link`](@ref); or a plan
that was saved from any language. The arguments' sizes must fit each other, but do not bind the plan. A blob is
code: open only one that you trust.

`plan(count, arguments...; stream)` runs it, with one array or value for each of the slots that it displays.
"""
struct Plan
    handle::Handle
    context::Context
    slots::Vector{Slot}
end

function Plan(handle::Handle, context::Context)
    slots = GC.@preserve handle map(1:C.ups_plan_slot_count(handle)) do index
        answer = Ref(C.ups_slot())
        C.ups_plan_slot(handle, index - 1, answer)
        (; name, kind, type) = answer[]
        scalar = findfirst(kind -> C.ups_type_scalar(kind) == type, 1:C.UPS_COMPLEX128)
        Slot(unsafe_string(Cstring(name)), kind == C.UPS_SLOT_VALUE, something(scalar, 0), C.ups_type_size(type))
    end
    return Plan(handle, context, slots)
end

function Plan(f!::Function, arguments...; context=nothing, keywords...)
    work = job(f!, arguments...; keywords...)
    if calls_julia(work.arguments)
        throw(ArgumentError("a Plan cannot hold a Julia function or a callback; call $(f!), which keeps its plans"))
    end
    target = context_for(context, work.arguments)
    return Plan(work.make(target), target)
end

function Plan(blob::Vector{UInt8}; context::Context=default_host())
    return Plan(new_handle(C.ups_plan_deserialize, C.ups_plan_free, context.handle, blob, length(blob)), context)
end

fits(slot::Slot, ::Type{T}) where {T} = scalar_kind(T) == slot.scalar_kind && Base.aligned_sizeof(T) == slot.size

@noinline misfit(slot::Slot, x) = throw(ArgumentError("the plan's slot $(slot.name) does not take a $(typeof(x))"))

function slot_argument(slot::Slot, array::Union{Array{T},DeviceArray{T}}) where {T}
    return !slot.is_value && fits(slot, require_bits(T)) ? Region(array) : misfit(slot, array)
end

slot_argument(slot::Slot, x) = slot.is_value && isbits(x) && fits(slot, typeof(x)) ? value(x) : misfit(slot, x)

function (plan::Plan)(count::Integer, given::Vararg{Any,N}; stream=nothing) where {N}
    N == length(plan.slots) || throw(ArgumentError("$plan takes a count and $(length(plan.slots)) more arguments"))
    count >= 0 || throw(ArgumentError("the count is negative"))
    arguments = map((index, x) -> slot_argument(plan.slots[index], x), ntuple(identity, Val(N)), given)
    return launch(plan.handle, plan.context, count, arguments, stream)
end

function Base.write(io::IO, plan::Plan)
    blob, size = Ref(C_NULL), Ref{Csize_t}()
    C.ups_plan_serialize(plan.handle, blob, size)
    try
        return Int(unsafe_write(io, blob[], size[]))
    finally
        C.ups_blob_free(blob[])
    end
end

"A new plan in which `op`, from [`lto_ir`](@ref) or [`ptx`](@ref), stands for the declared operators of its name."
link(plan::Plan, op::Op) = Plan(new_handle(C.ups_plan_link, C.ups_plan_free, plan.handle, op.handle), plan.context)

plan_info(plan::Plan, question) = GC.@preserve plan unsafe_string(C.ups_plan_info(plan.handle, question))

"The source that was generated for a plan."
source(plan::Plan) = plan_info(plan, C.UPS_PLAN_SOURCE)

"Where a plan's code came from: \"compiler\", \"memory\", \"disk\" or \"blob\"."
origin(plan::Plan) = plan_info(plan, C.UPS_PLAN_ORIGIN)

Base.isopen(plan::Plan) = isopen(plan.handle)
Base.close(plan::Plan) = close(plan.handle)

function Base.show(io::IO, plan::Plan)
    print(io, "Plan(", join((slot.name for slot in plan.slots), ", "), ") for ", plan.context.target)
end
