"An operator of the core, with the state that runs will give it. See [`named`](@ref) and [`c_source`](@ref)."
struct Op{S}
    handle::Handle
    state::S
end

Base.show(io::IO, op::Op) = print(io, "Upsweep.Op(", op.state === nothing ? "" : "state=$(repr(op.state))", ")")
Base.isopen(op::Op) = isopen(op.handle)
Base.close(op::Op) = close(op.handle)

lookup(name) = new_handle(C.ups_context_lookup, C.ups_op_free, default_host().handle, name)

"""
    named(name)

A stock operator such as `"affine_f32"`, or a built-in one such as `"add"`, which works on structs part by part.
"""
named(name::AbstractString) = Op(lookup(name), nothing)

function new_op(constructor, leading...; state=nothing, by_pointer::Bool=false, file_name=nothing,
                include_dirs=String[], flags=String[], extra=Vector{UInt8}[])
    state_type = state === nothing ? nothing : describe(typeof(state))
    file = file_name === nothing ? nothing : String(file_name)
    texts = map(list -> collect(String, list), (include_dirs, flags))
    lists = map(list -> [c_string.(list); C_NULL], texts)
    blobs = collect(Vector{UInt8}, extra)
    extra_code = [C.ups_bytes(pointer(blob), length(blob)) for blob in blobs]
    GC.@preserve state_type file texts lists blobs extra_code begin
        include_dirs, compile_flags = map(list -> length(list) > 1 ? pointer(list) : C_NULL, lists)
        options = C.ups_op_options(; state=address(state_type), file_name=c_string(file), include_dirs, compile_flags,
                                   convention=by_pointer ? C.UPS_BY_POINTER : C.UPS_BY_VALUE,
                                   extra_code=pointer(extra_code), extra_code_count=length(blobs))
        return Op(new_handle(constructor, C.ups_op_free, leading..., Ref(options)), state)
    end
end

"""
    c_source(text, name; state, by_pointer=false, file_name, include_dirs, flags)

The function `name` of a C source text, for every target. With an isbits `state`, its first parameter points to one.
"""
c_source(text::AbstractString, name; options...) = new_op(C.ups_op_new_source, text, name; options...)

code_op(format, code, name; options...) = new_op(C.ups_op_new_code, format, code, sizeof(code), name; options...)

"""
    lto_ir(bytes, name; state, by_pointer=false, extra)

An `extern "C"` device function in LTO-IR, which is inlined. `extra` lists more code that it calls.
"""
lto_ir(code::Vector{UInt8}, name; options...) = code_op(C.UPS_LTO_IR, code, name; options...)

"As [`lto_ir`](@ref), for PTX as bytes or text. The function stays a call."
ptx(code::Union{Vector{UInt8},String}, name; options...) = code_op(C.UPS_PTX, Vector{UInt8}(code), name; options...)

"A device function whose code comes later, through [`link`](@ref)."
declared(name; options...) = new_op(C.ups_op_new_declared, name; options...)

"The same operator with another value of its state, which needs no compiling."
with_state(op::Op{S}, state) where {S} = Op{S}(op.handle, state)
with_state(op::Op{Nothing}, state) = throw(ArgumentError("the operator has no state"))

"""
An operator with its types settled. `make()` gives the core's handle. It captures no data, so it is also a key
for the plan. `arguments` has one entry per slot.
"""
struct Operator{M,A}
    make::M
    arguments::A
end

# On other types these functions have methods of their own, which the core's operators would not follow.
const BUILTINS = (
    (+, 2) => :add, (-, 2) => :sub, (*, 2) => :mul, (min, 2) => :min, (max, 2) => :max,
    (&, 2) => :bit_and, (|, 2) => :bit_or, (xor, 2) => :bit_xor, (==, 2) => :equal, (!=, 2) => :not_equal,
    (<, 2) => :less, (<=, 2) => :less_equal, (>, 2) => :greater, (>=, 2) => :greater_equal,
    (identity, 1) => :identity, (-, 1) => :negate, (~, 1) => :bit_not, (!, 1) => :logical_not,
)
for ((f, arity), name) in BUILTINS
    @eval function operator(::typeof($f), ::Type{<:Scalar}, ::Type{NTuple{$arity,T}}) where {T<:Scalar}
        return Operator(() -> lookup($(string(name))), ())
    end
end

function operator(op::Op, ::Type, ::Type)
    handle = op.handle
    address(handle)
    return Operator(() -> handle, op.state === nothing ? () : (value(op.state),))
end

function operator(f::F, ::Type{R}, ::Type{A}) where {F,R,A}
    # The core passes Float16 as Float32, for which `f` may have another method, or none.
    return function_operator(widened(A) === A ? f : (xs...) -> f(convert(A, xs)...), R, A)
end

function function_operator(f::F, ::Type{R}, ::Type{A}) where {F,R,A}
    make = () -> function_op(operator_function(F, widened(R), widened(A)))
    return Operator(make, (Callee{F}(f, sizeof(Ptr{Cvoid})),))
end

# All types have one type, so a constructor needs a closure to be told from the others.
operator(::Type{T}, result::Type, arguments::Type) where {T} = operator((xs...) -> T(xs...), result, arguments)

function function_op(trampoline)
    state = C.ups_type_scalar(C.UPS_UINT64)
    options = C.ups_op_options(; state, convention=C.UPS_BY_POINTER, calling_thread_only=1)
    return new_handle(C.ups_op_new_function, C.ups_op_free, trampoline, Ref(options))
end

"The type of `f`'s result. The core's operators do not say, so it is that of their last argument."
function result_type(f::F, types::Vararg{Type,N}) where {F,N}
    f isa Op && return last(types)
    R = Base.promote_op(f, types...)
    R === Union{} && throw(ArgumentError("$f has no method for $types, or always throws"))
    isbitstype(R) || throw(ArgumentError("$f gives $R, which is not one isbits type; name the type to use"))
    return R
end
