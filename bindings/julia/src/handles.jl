"An object of the core. It is freed once it is closed or collected, and nothing has it retained."
mutable struct Handle
    const address::Ptr{Cvoid}
    const free::Function
    @atomic isopen::Bool
    @atomic users::Int

    Handle(address, free) = finalizer(close, new(address, free, true, 1))
end

"Calls a constructor of the core, whose last parameter receives the object."
function new_handle(constructor, free, arguments...)
    made = Ref(C_NULL)
    constructor(arguments..., made)
    return Handle(made[], free)
end

Base.isopen(handle::Handle) = @atomic handle.isopen
Base.close(handle::Handle) = (@atomicswap handle.isopen = false) ? release(handle) : nothing

# A second handle would not keep the object alive.
Base.deepcopy_internal(handle::Handle, ::IdDict) = handle

retain(handle::Handle) = @atomic handle.users += 1

function release(handle::Handle)
    (@atomic handle.users -= 1) == 0 && handle.free(handle.address)
    return nothing
end

address(handle::Handle) = isopen(handle) ? handle.address : throw(ArgumentError("the object is closed"))
address(::Nothing) = C_NULL
address(pointer::Ptr) = Ptr{Cvoid}(pointer)
# The pointer types of GPU packages convert to integers, as integers do.
address(pointer) = Ptr{Cvoid}(UInt(pointer))

Base.unsafe_convert(::Type{Ptr{Cvoid}}, handle::Handle) = address(handle)

"A `CUstream` from a pointer, an integer, `nothing`, or an object with one in its field `handle`."
stream_address(stream) = address(hasfield(typeof(stream), :handle) ? stream.handle : stream)

"A C string, which lives as long as `text`."
c_string(text::String) = Ptr{Cvoid}(Base.unsafe_convert(Cstring, text))
c_string(::Nothing) = C_NULL
