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

@noinline function misfit(slot::Slot, x)
    index = findfirst(==(slot.scalar_kind) ∘ last, SCALARS)
    item = index === nothing ? "$(slot.size) bytes" : first(SCALARS[index])
    wanted = slot.is_value ? "a value of $item" : "an Array or DeviceArray with items of $item"
    throw(ArgumentError("the plan's slot $(slot.name) takes $wanted, not a $(typeof(x))"))
end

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
