# What a run gives to a slot: a Region, a value in a Ref, or a Callee.

"Bytes of `owner`, from `offset` past its pointer."
struct Region{A}
    owner::A
    offset::Int
    bytes::Int
end

Region(array) = Region(array, 0, byte_count(eltype(array), length(array)))

value(x) = Ref{require_bits(typeof(x))}(x)

raw_argument(x::Base.RefValue{T}, context) where {T} = C.ups_arg(pointer_from_objref(x), Base.aligned_sizeof(T))

function raw_argument(region::Region{<:DeviceArray}, context)
    place = region.owner.context.target
    place == context.target || throw(ArgumentError("an array is on $place, and the work on $(context.target)"))
    return C.ups_arg(pointer(region.owner) + region.offset, region.bytes)
end

function raw_argument(region::Region, context)
    # Some GPUs can reach host memory, but the collector could free it under their work.
    is_host(context) || throw(ArgumentError("an array is on host, and the work on $(context.target)"))
    # A vector may have been resized since its sequence was made.
    bytes = region.owner isa Vector ? sizeof(region.owner) : region.bytes
    return C.ups_arg(pointer(region.owner)::Ptr + region.offset, bytes)
end

"The context of the first `DeviceArray` among the arguments, else the CPU."
find_context() = default_host()
find_context(first, rest...) = find_context(rest...)
find_context(first::Region{<:DeviceArray}, rest...) = first.owner.context

concatenate() = ()
concatenate(first, rest...) = (first..., concatenate(rest...)...)
