"The declarations of upsweep.h that this package uses. test/header.jl holds them against it."
module C

const P = Ptr{Cvoid}
const UPS_VERSION = 100

library::String = ""

function find_library()
    haskey(ENV, "UPSWEEP_LIBRARY") && return ENV["UPSWEEP_LIBRARY"]
    if Sys.which("pkg-config") === nothing || !success(`pkg-config --exists upsweep`)
        error("libupsweep is not known to pkg-config. Install it (`./configure && make install` in Upsweep's " *
              "source), and set PKG_CONFIG_PATH if it is in an unusual place; or set UPSWEEP_LIBRARY to its file.")
    end
    return joinpath(readchomp(`pkg-config --variable=libdir upsweep`), "libupsweep.so.0")
end

function __init__()
    global library = find_library()
    ups_version() >= UPS_VERSION || error("$library is older than this package")
end

const UPS_OK = 0
const UPS_ERROR_ARGUMENT = 1
const UPS_ERROR_MEMORY = 2
const UPS_ERROR_UNSUPPORTED = 3
const UPS_ERROR_NO_DEVICE = 4
const UPS_ERROR_COMPILE = 5
const UPS_ERROR_LINK = 6
const UPS_ERROR_DEVICE = 7

const UPS_CONTEXT_TARGET = 1
const UPS_CONTEXT_DEVICE = 2

const UPS_BOOL = 1
const UPS_INT8 = 2
const UPS_INT16 = 3
const UPS_INT32 = 4
const UPS_INT64 = 5
const UPS_UINT8 = 6
const UPS_UINT16 = 7
const UPS_UINT32 = 8
const UPS_UINT64 = 9
const UPS_FLOAT16 = 10
const UPS_FLOAT32 = 12
const UPS_FLOAT64 = 13
const UPS_COMPLEX64 = 14
const UPS_COMPLEX128 = 15

const UPS_BY_VALUE = 0
const UPS_BY_POINTER = 1

const UPS_LTO_IR = 1
const UPS_PTX = 2

const UPS_EXCLUSIVE = 1
const UPS_REVERSE = 2
const UPS_AXIS = 4
const UPS_RIGHT = 8
const UPS_REST_BACKWARD = 16
const UPS_FAST_MATH = 32

const UPS_PLAN_SOURCE = 1
const UPS_PLAN_ORIGIN = 2

const UPS_SLOT_VALUE = 2

# Fields are pointers unless they have a type. Each defaults to zero, and a leading `size` to the struct's.
macro c_struct(name, fields...)
    members = map(enumerate(fields)) do (index, field)
        field isa Symbol && return :($field::P = C_NULL)
        return :($field = $(index == 1 ? :(sizeof($name)) : 0))
    end
    return esc(:(Base.@kwdef struct $name
        $(members...)
    end))
end

@c_struct(ups_field, name, type, offset::Csize_t)
@c_struct(ups_bytes, data, size::Csize_t)
@c_struct(ups_op_options, size::Csize_t, state, convention::Int32, calling_thread_only::Int32, file_name,
          include_dirs, compile_flags, extra_code, extra_code_count::Csize_t)
@c_struct(ups_custom_desc, size::Csize_t, type, state, advance, read, write, host_advance)
@c_struct(ups_scan_desc, size::Csize_t, input, op, output, init, total, heads, keys, same_key, count,
          accumulator, flags::UInt64)
@c_struct(ups_reduce_desc, size::Csize_t, input, op, output, init, begins, ends, count, accumulator,
          flags::UInt64)
@c_struct(ups_partition_desc, size::Csize_t, input, predicate, second_predicate, selected, second_selected,
          rest, counts, mask, keys, same_key, count, flags::UInt64)
@c_struct(ups_difference_desc, size::Csize_t, input, op, output, count, accumulator, flags::UInt64)
@c_struct(ups_transform_desc, size::Csize_t, inputs, input_count::Csize_t, op, output, count, flags::UInt64)
@c_struct(ups_arg, data, size::Csize_t)
@c_struct(ups_slot, size::Csize_t, name, type, kind::Int32, is_output::Int32)
@c_struct(ups_run_options, size::Csize_t, stream, scratch, scratch_size::Csize_t)

# Each function's result, then its parameters. `Status` also stands for the last parameter, `error`.
struct Status end
const FUNCTIONS = (
    ups_version = (UInt32,),
    ups_error_message = (Cstring, P),
    ups_error_log = (Cstring, P),
    ups_error_vendor_code = (Int32, P),
    ups_error_free = (Cvoid, P),
    ups_context_new = (Status, Cstring, P, P),
    ups_context_free = (Cvoid, P),
    ups_context_info = (Cstring, P, Int32),
    ups_context_alloc = (Status, P, Csize_t, P),
    ups_context_release = (Cvoid, P, P),
    ups_context_copy = (Status, P, P, P, Csize_t, P),
    ups_context_wait = (Status, P, P),
    ups_context_lookup = (Status, P, Cstring, P),
    ups_type_scalar = (P, Int32),
    ups_type_new_struct = (Status, P, Csize_t, Csize_t, Csize_t, P),
    ups_type_new_array = (Status, P, Csize_t, P),
    ups_type_new_opaque = (Status, Csize_t, Csize_t, P),
    ups_type_size = (Csize_t, P),
    ups_type_free = (Cvoid, P),
    ups_op_new_source = (Status, Cstring, Cstring, P, P),
    ups_op_new_code = (Status, Int32, P, Csize_t, Cstring, P, P),
    ups_op_new_declared = (Status, Cstring, P, P),
    ups_op_new_function = (Status, P, P, P),
    ups_op_free = (Cvoid, P),
    ups_iter_new_pointer = (Status, P, P),
    ups_iter_new_strided = (Status, P, Csize_t, P),
    ups_iter_new_counting = (Status, P, P),
    ups_iter_new_constant = (Status, P, P),
    ups_iter_new_discard = (Status, P, P),
    ups_iter_new_reverse = (Status, P, P),
    ups_iter_new_zip = (Status, P, Csize_t, P),
    ups_iter_new_permutation = (Status, P, P, P),
    ups_iter_new_transform = (Status, P, Csize_t, P, P, P),
    ups_iter_new_output_transform = (Status, P, P, P, P),
    ups_iter_new_custom = (Status, P, P),
    ups_iter_new_callback = (Status, P, P, P, P),
    ups_iter_free = (Cvoid, P),
    ups_plan_new_scan = (Status, P, P, P),
    ups_plan_new_reduce = (Status, P, P, P),
    ups_plan_new_partition = (Status, P, P, P),
    ups_plan_new_difference = (Status, P, P, P),
    ups_plan_new_transform = (Status, P, P, P),
    ups_plan_free = (Cvoid, P),
    ups_plan_info = (Cstring, P, Int32),
    ups_plan_slot_count = (Csize_t, P),
    ups_plan_slot = (Status, P, Csize_t, P),
    ups_plan_run = (Status, P, UInt64, P, Csize_t, P),
    ups_plan_link = (Status, P, P, P),
    ups_plan_serialize = (Status, P, P, P),
    ups_plan_deserialize = (Status, P, P, Csize_t, P),
    ups_blob_free = (Cvoid, P),
)

for (name, (result, types...)) in pairs(FUNCTIONS)
    parameters = [Symbol(:x, i) for i in eachindex(types)]
    typed = [:($x::$T) for (x, T) in zip(parameters, types)]
    if result === Status
        # These can take long, so they let other threads collect garbage meanwhile.
        @eval function $name($(parameters...))
            error = Ref(C_NULL)
            status = @ccall gc_safe=true library.$name($(typed...), error::Ref{P})::Int32
            status == UPS_OK || fail(status, error[])
            return nothing
        end
    else
        @eval $name($(parameters...)) = @ccall library.$name($(typed...))::$result
    end
end

"""
A failure that is not a wrong call; those throw `ArgumentError`. `kind` is `:memory`, `:unsupported`,
`:no_device`, `:compile`, `:link` or `:device`, and `log` is all that the compiler or linker said.
"""
struct UpsweepError <: Exception
    kind::Symbol
    message::String
    log::String
    vendor_code::Int32
end

function Base.showerror(io::IO, error::UpsweepError)
    print(io, "UpsweepError: ", error.message, isempty(error.log) ? "" : "\n", error.log)
end

const KINDS = Dict(UPS_ERROR_MEMORY => :memory, UPS_ERROR_UNSUPPORTED => :unsupported,
                   UPS_ERROR_NO_DEVICE => :no_device, UPS_ERROR_COMPILE => :compile, UPS_ERROR_LINK => :link,
                   UPS_ERROR_DEVICE => :device)

@noinline function fail(status, error)
    message, log = unsafe_string(ups_error_message(error)), unsafe_string(ups_error_log(error))
    code = ups_error_vendor_code(error)
    ups_error_free(error)
    status == UPS_ERROR_ARGUMENT && throw(ArgumentError(message))
    throw(UpsweepError(get(KINDS, status, :device), message, log, code))
end

end
