const SCALARS = (
    Bool => C.UPS_BOOL, Int8 => C.UPS_INT8, Int16 => C.UPS_INT16, Int32 => C.UPS_INT32, Int64 => C.UPS_INT64,
    UInt8 => C.UPS_UINT8, UInt16 => C.UPS_UINT16, UInt32 => C.UPS_UINT32, UInt64 => C.UPS_UINT64,
    Float16 => C.UPS_FLOAT16, Float32 => C.UPS_FLOAT32, Float64 => C.UPS_FLOAT64,
    ComplexF32 => C.UPS_COMPLEX64, ComplexF64 => C.UPS_COMPLEX128,
)
const Scalar = Union{first.(SCALARS)...}

"The core's number for a scalar type, or 0."
scalar_kind(::Type) = 0
scalar_kind(::Type{<:Ptr}) = C.UPS_UINT64
for (T, kind) in SCALARS
    @eval scalar_kind(::Type{$T}) = $kind
end

require_bits(::Type{T}) where {T} = isbitstype(T) ? T : throw(ArgumentError("$T is not an isbits type"))

field_name(::Integer, index) = nothing
field_name(name::Symbol, index) = occursin(r"^[A-Za-z_][A-Za-z0-9_]*$", string(name)) ? string(name) : "f$index"

function describe(@nospecialize T::Type)
    kind, alignment = scalar_kind(require_bits(T)), Base.datatype_alignment(T)
    kind == 0 || return Handle(C.ups_type_scalar(kind), identity)
    isprimitivetype(T) && return new_handle(C.ups_type_new_opaque, C.ups_type_free, Base.aligned_sizeof(T), alignment)
    stored = [i for i in 1:fieldcount(T) if sizeof(fieldtype(T, i)) > 0]
    names = [field_name(fieldname(T, i), i) for i in stored]
    types = [(T <: Tuple ? describe : describe_member)(fieldtype(T, i)) for i in stored]
    GC.@preserve names types begin
        fields = [C.ups_field(c_string(names[k]), address(types[k]), fieldoffset(T, i)) for (k, i) in pairs(stored)]
        return new_handle(C.ups_type_new_struct, C.ups_type_free, fields, length(fields), sizeof(T), alignment)
    end
end

"In a struct, a tuple of one type is what C calls an array."
function describe_member(@nospecialize T::Type)
    T <: NTuple || return describe(T)
    return new_handle(C.ups_type_new_array, C.ups_type_free, describe_member(eltype(T)), fieldcount(T))
end

"The type in which the core hands a `T` to an operator."
widened(::Type{T}) where {T} = T
widened(::Type{Float16}) = Float32
Base.@assume_effects :foldable widened(::Type{T}) where {T<:Tuple} = Tuple{map(widened, fieldtypes(T))...}
