"""
    DeviceArray(context, array)
    DeviceArray{T}(undef, context, dims...)

An array in a context's memory. It has no indexing: use `Array`, `copy`, `copyto!`, `reshape`, `view` with a range,
and [`strided`](@ref). Closing or collecting it waits for the work in flight.
"""
struct DeviceArray{T,N} <: AbstractArray{T,N}
    context::Context
    memory::Handle
    offset::Int
    dims::Dims{N}
end

function byte_count(::Type{T}, dims) where {T}
    all(>=(0), dims) || throw(ArgumentError("an array cannot have the size $dims"))
    return foldl(Base.checked_mul, dims; init=Base.aligned_sizeof(require_bits(T)))
end

function allocate(context::Context, bytes)
    owner, memory = context.handle, Ref(C_NULL)
    try
        C.ups_context_alloc(owner, bytes, memory)
    catch error
        error isa UpsweepError && error.kind === :memory || rethrow()
        # The collector cannot see how much memory dead arrays hold.
        GC.gc()
        C.ups_context_alloc(owner, bytes, memory)
    end
    # Finalizers run in any order, and the memory must go back through its context.
    retain(owner)
    return Handle(memory[], start -> (C.ups_context_release(owner.address, start); release(owner)))
end

function DeviceArray{T}(::UndefInitializer, context::Context, dims::Vararg{Integer,N}) where {T,N}
    return DeviceArray{T,N}(context, allocate(context, byte_count(T, Int.(dims))), 0, dims)
end

function DeviceArray(context::Context, array::AbstractArray{T}) where {T}
    return copyto!(DeviceArray{T}(undef, context, size(array)...), convert(Array, array))
end

"""
    unsafe_wrap(DeviceArray{T}, context, pointer, dims; owner=nothing)

Another package's memory. `pointer` is a `Ptr` or anything that converts to `UInt`. The result keeps `owner`
alive; the caller keeps the memory valid until the work on it has ended.
"""
function Base.unsafe_wrap(::Type{DeviceArray{T}}, context::Context, pointer, dims; owner=nothing) where {T}
    byte_count(T, Dims(dims))
    return DeviceArray{T,length(dims)}(context, Handle(address(pointer), _ -> owner), 0, Dims(dims))
end

Base.size(array::DeviceArray) = array.dims
Base.similar(array::DeviceArray, ::Type{T}, dims::Dims) where {T} = DeviceArray{T}(undef, array.context, dims...)
Base.sizeof(array::DeviceArray) = byte_count(eltype(array), array.dims)
Base.pointer(array::DeviceArray{T}) where {T} = Ptr{T}(address(array.memory)) + array.offset
Base.isopen(array::DeviceArray) = isopen(array.memory)
Base.close(array::DeviceArray) = close(array.memory)
Base.show(io::IO, array::DeviceArray) = print(io, summary(array), " on ", array.context.target)
Base.show(io::IO, ::MIME"text/plain", array::DeviceArray) = show(io, array)

no_indexing() = throw(ArgumentError("a DeviceArray has no indexing; use Array, a view of a range, or Upsweep.strided"))
Base.getindex(::DeviceArray{T,N}, ::Vararg{Int,N}) where {T,N} = no_indexing()
Base.setindex!(::DeviceArray{T,N}, item, ::Vararg{Int,N}) where {T,N} = no_indexing()

function Base.view(array::DeviceArray{T}, range::AbstractUnitRange{<:Integer}) where {T}
    checkbounds(array, range)
    skipped = isempty(range) ? 0 : byte_count(T, Int(first(range)) - 1)
    return DeviceArray{T,1}(array.context, array.memory, array.offset + skipped, (length(range),))
end

function Base.reshape(array::DeviceArray{T}, dims::Dims{N}) where {T,N}
    byte_count(T, dims) == sizeof(array) || throw(DimensionMismatch("cannot reshape $(size(array)) to $dims"))
    return DeviceArray{T,N}(array.context, array.memory, array.offset, dims)
end

function copy_items!(context::Context, to, from, stream)
    checkbounds(to, 1:length(from))
    GC.@preserve to from C.ups_context_copy(context.handle, pointer(to), pointer(from), sizeof(from),
                                            stream_address(stream))
    return to
end

Base.copyto!(to::DeviceArray{T}, from::Array{T}; stream=nothing) where {T} = copy_items!(to.context, to, from, stream)
Base.copyto!(to::Array{T}, from::DeviceArray{T}; stream=nothing) where {T} = copy_items!(from.context, to, from, stream)
Base.copy(array::DeviceArray; stream=nothing) = copy_items!(array.context, similar(array), array, stream)
Base.deepcopy_internal(array::DeviceArray, copies::IdDict) = get!(() -> copy(array), copies, array)::typeof(array)
Base.Array(array::DeviceArray{T}; stream=nothing) where {T} = copyto!(Array{T}(undef, size(array)), array; stream)
