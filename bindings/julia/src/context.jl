"""
    Context([target])

`"host"`, `"cuda"`, `"cuda:1"`, or architectures to compile for, such as `"sm_80,sm_90"`. With no target it is
the first GPU if there is one, else the CPU. Its fields `target` and `device` say which.
"""
struct Context
    handle::Handle
    target::String
    device::String
    plans::Base.Lockable{IdDict{Any,Handle},ReentrantLock}
end

function Context(target::Union{AbstractString,Nothing}=nothing)
    handle = new_handle(C.ups_context_new, C.ups_context_free, something(target, C_NULL), C_NULL)
    info(question) = GC.@preserve handle unsafe_string(C.ups_context_info(handle, question))
    plans = Base.Lockable(IdDict{Any,Handle}())
    return Context(handle, info(C.UPS_CONTEXT_TARGET), info(C.UPS_CONTEXT_DEVICE), plans)
end

const default_host = OncePerProcess{Context}(() -> Context("host"))

is_host(context::Context) = context.target == "host"

Base.show(io::IO, context::Context) = print(io, "Context(", repr(context.target), ")")
Base.isopen(context::Context) = isopen(context.handle)
Base.deepcopy_internal(context::Context, ::IdDict) = context

function Base.close(context::Context)
    lock(context.plans) do plans
        foreach(close, values(plans))
        empty!(plans)
        close(context.handle)
    end
end

"""
    wait(context::Context; stream)

Waits for the work on a stream, which is the default stream unless given.
"""
Base.wait(context::Context; stream=nothing) = C.ups_context_wait(context.handle, stream_address(stream))
