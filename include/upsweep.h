/* Upsweep: scan, reduce, partition and difference with your own operators, on NVIDIA GPUs and on the CPU.
 * SPDX-License-Identifier: Apache-2.0
 *
 * This header is the whole ABI. Everything in it dates from version 0.1. Unless a function says otherwise:
 *
 * Errors     A call that can fail returns a ups_status and takes a last argument `error`, which may be NULL.
 *            On failure *error is an object to free with ups_error_free, and handles that the call would have
 *            made are NULL. On success *error is left alone. The library never prints or aborts.
 * Ownership  Strings, arrays and code are copied on entry. Handles keep what they were made from alive, so
 *            they can be freed in any order. Freeing NULL does nothing. Getters lend their result for the
 *            life of the handle.
 * Threads    Every handle can be used from many threads at once.
 * Structs    A struct that starts with `size` takes sizeof the struct there. Zero is the default of every
 *            other field. Fields are only ever appended: a shorter struct is read as if filled with zeros,
 *            and a longer one is accepted if its unknown tail is zero.
 * Limits     Items of 1 KiB, 2 KiB of values per run, nesting 32 deep, 256 parts per iterator, 256 slots and
 *            8192 parts per plan, 16 MiB of source per operator and 64 MiB per plan, 256 MiB per blob.
 */
#ifndef UPSWEEP_H
#define UPSWEEP_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifndef UPS_API
#define UPS_API __attribute__((visibility("default")))
#endif

/* major * 10000 + minor * 100 + patch */
#define UPS_VERSION 100

typedef struct ups_context ups_context;
typedef struct ups_error ups_error;
typedef struct ups_iter ups_iter;
typedef struct ups_op ups_op;
typedef struct ups_plan ups_plan;
typedef struct ups_type ups_type;

/* Any host function, cast to this type. */
typedef void ups_function(void);

/* The UPS_VERSION of the library that is loaded. */
UPS_API uint32_t ups_version(void);

/* ---- Errors ---- */

typedef int32_t ups_status;
enum {
  UPS_OK = 0,
  UPS_ERROR_ARGUMENT = 1,    /* the call is wrong, or past a limit; nothing was written */
  UPS_ERROR_MEMORY = 2,      /* host or device memory ran out */
  UPS_ERROR_UNSUPPORTED = 3, /* a valid request that this target cannot serve, or a missing compiler */
  UPS_ERROR_NO_DEVICE = 4,   /* no driver, no such GPU, or a context that only compiles */
  UPS_ERROR_COMPILE = 5,
  UPS_ERROR_LINK = 6,
  UPS_ERROR_DEVICE = 7 /* the driver reported a failure */
};

/* One line that names the cause. */
UPS_API const char *ups_error_message(const ups_error *error);
/* All that the compiler or linker said, or "". */
UPS_API const char *ups_error_log(const ups_error *error);
/* The result code of the driver, NVRTC or nvJitLink, or the C compiler's exit status; else 0. */
UPS_API int32_t ups_error_vendor_code(const ups_error *error);
UPS_API void ups_error_free(ups_error *error);

/* ---- Contexts ---- */

typedef struct ups_context_options {
  size_t size;
  /* Folders, separated by colons, to search first for NVRTC and nvJitLink. */
  const char *toolkit_path;
} ups_context_options;

/* Opens a target:
 *   NULL             the first GPU if there is one, else the CPU
 *   "host"           the CPU
 *   "cuda", "cuda:1" a GPU, through its primary CUDA context; the caller's current context is left as found
 *   "sm_80,sm_90"    one or more architectures to compile for; needs no GPU, and its plans cannot run
 * `options` may be NULL. */
UPS_API ups_status ups_context_new(const char *target, const ups_context_options *options,
                                   ups_context **context, ups_error **error);
/* The last handle that uses a GPU waits for the work on it. */
UPS_API void ups_context_free(ups_context *context);

enum {
  UPS_CONTEXT_TARGET = 1, /* "host", "cuda:0" or "sm_80,sm_90" */
  UPS_CONTEXT_DEVICE = 2  /* a name for people, such as "NVIDIA H100 80GB HBM3" */
};
/* NULL for an unknown question. */
UPS_API const char *ups_context_info(const ups_context *context, int32_t question);

/* Memory that the context's plans can use, aligned for any type. A size of 0 gives NULL. Release it through
 * the same context; on a GPU that waits for the work in flight. */
UPS_API ups_status ups_context_alloc(ups_context *context, size_t size, void **memory, ups_error **error);
UPS_API void ups_context_release(ups_context *context, void *memory);
/* Copies between any two of host and device memory, after the earlier work of `stream`, and waits for it. */
UPS_API ups_status ups_context_copy(ups_context *context, void *to, const void *from, size_t size,
                                    void *stream, ups_error **error);
/* Waits for the work of `stream`, a CUstream or NULL. */
UPS_API ups_status ups_context_wait(ups_context *context, void *stream, ups_error **error);

/* Gives an operator a name in this context, in place of any that had it. Every context starts with the
 * built-in operators ("add", "less_equal", ...) and the stock ones ("affine_f32", ...). */
UPS_API ups_status ups_context_register(ups_context *context, const char *name, const ups_op *op,
                                        ups_error **error);
/* Free the result with ups_op_free. */
UPS_API ups_status ups_context_lookup(ups_context *context, const char *name, ups_op **op, ups_error **error);

/* ---- Types ----
 * Values are converted between numeric types as by a C cast, except that floats saturate on their way to an
 * integer and NaN gives 0. Structs and arrays convert part by part, in order. Complex does not convert to
 * real. Operators see float16 and bfloat16, alone or zipped, as float32. */

enum {
  UPS_BOOL = 1,
  UPS_INT8 = 2,
  UPS_INT16 = 3,
  UPS_INT32 = 4,
  UPS_INT64 = 5,
  UPS_UINT8 = 6,
  UPS_UINT16 = 7,
  UPS_UINT32 = 8,
  UPS_UINT64 = 9,
  UPS_FLOAT16 = 10,
  UPS_BFLOAT16 = 11,
  UPS_FLOAT32 = 12,
  UPS_FLOAT64 = 13,
  UPS_COMPLEX64 = 14, /* two float32, real first, aligned to 4 */
  UPS_COMPLEX128 = 15
};
/* Lives for ever and needs no freeing. NULL for an unknown kind. */
UPS_API const ups_type *ups_type_scalar(int32_t kind);

typedef struct ups_field {
  /* As in the operator's source. With NULL for every name, fields are matched by position. */
  const char *name;
  const ups_type *type;
  size_t offset;
} ups_field;

/* Fields come in order of offset and do not overlap. An alignment of 0 means that of the strictest field, or
 * 1 if the offsets or the size show that the struct is packed. An output leaves the gaps
 * between fields alone, except that a pointer iterator writes over the padding of a struct that C would lay
 * out the same way. */
UPS_API ups_status ups_type_new_struct(const ups_field *fields, size_t field_count, size_t size,
                                       size_t alignment, ups_type **type, ups_error **error);
/* For a field of a struct. */
UPS_API ups_status ups_type_new_array(const ups_type *element, size_t length, ups_type **type,
                                      ups_error **error);
/* Bytes that only the operator understands. An alignment is a power of two up to 64. */
UPS_API ups_status ups_type_new_opaque(size_t size, size_t alignment, ups_type **type, ups_error **error);
UPS_API size_t ups_type_size(const ups_type *type);
UPS_API size_t ups_type_alignment(const ups_type *type);
UPS_API void ups_type_free(ups_type *type);

/* ---- Operators ----
 * An operator takes its types from the plan that uses it. It is code: the library runs it as it is. */

/* Integer arithmetic wraps, and dividing an integer by 0 gives 0. MIN and MAX propagate NaN. On structs and
 * arrays, arithmetic works part by part and EQUAL compares every part. Two scalars of different types meet
 * in one that holds both; where there is none, as for comparing uint64 with a signed integer, the plan is
 * refused. */
enum {
  UPS_ADD = 1,
  UPS_SUB = 2,
  UPS_MUL = 3,
  UPS_DIV = 4,
  UPS_MIN = 5,
  UPS_MAX = 6,
  UPS_BIT_AND = 7,
  UPS_BIT_OR = 8,
  UPS_BIT_XOR = 9,
  UPS_LOGICAL_AND = 10,
  UPS_LOGICAL_OR = 11,
  UPS_EQUAL = 12,
  UPS_NOT_EQUAL = 13,
  UPS_LESS = 14,
  UPS_LESS_EQUAL = 15,
  UPS_GREATER = 16,
  UPS_GREATER_EQUAL = 17,
  /* These take one argument. */
  UPS_IDENTITY = 18,
  UPS_NEGATE = 19,
  UPS_BIT_NOT = 20,
  UPS_LOGICAL_NOT = 21
};
/* Lives for ever and needs no freeing. NULL for an unknown kind. */
UPS_API const ups_op *ups_op_builtin(int32_t kind);

enum {
  UPS_BY_VALUE = 0,  /* T f([const S *state,] T a, T b) */
  UPS_BY_POINTER = 1 /* void f([void *state,] const void *a, const void *b, void *result) */
};

typedef struct ups_bytes {
  const void *data;
  size_t size;
} ups_bytes;

typedef struct ups_op_options {
  size_t size;
  /* The type of a value that each run supplies and that the operator only reads. */
  const ups_type *state;
  int32_t convention;
  /* Nonzero for a host function that only the thread that calls ups_plan_run may call. */
  int32_t calling_thread_only;
  /* For source: its name in the compiler's messages. */
  const char *file_name;
  /* For source: a list of folders that ends with NULL. Included files are read when the operator is made. */
  const char *const *include_dirs;
  /* For source: a list that ends with NULL. -D, -U and -I work on every target and apply to this source
   * alone. Others go to the target's compiler as they are, for the whole plan. */
  const char *const *compile_flags;
  /* For LTO-IR and PTX: more code of the same format, which the operator calls. */
  const ups_bytes *extra_code;
  size_t extra_code_count;
} ups_op_options;

/* The function `name` of a C source text. Works on every target. `options` may be NULL, here and below. */
UPS_API ups_status ups_op_new_source(const char *source, const char *name, const ups_op_options *options,
                                     ups_op **op, ups_error **error);

enum {
  UPS_LTO_IR = 1, /* inlined into the kernel */
  UPS_PTX = 2     /* stays a call */
};
/* The extern "C" device function `name` of compiled code. GPU only. A predicate by value returns bool. */
UPS_API ups_status ups_op_new_code(int32_t format, const void *code, size_t size, const char *name,
                                   const ups_op_options *options, ups_op **op, ups_error **error);
/* An extern "C" device function whose code comes later, through ups_plan_link. GPU only. */
UPS_API ups_status ups_op_new_declared(const char *name, const ups_op_options *options, ups_op **op,
                                       ups_error **error);
/* A host function, which the library's threads call at the same time. CPU only. */
UPS_API ups_status ups_op_new_function(ups_function *function, const ups_op_options *options, ups_op **op,
                                       ups_error **error);
UPS_API void ups_op_free(ups_op *op);

/* ---- Iterators ----
 * An iterator describes a sequence and holds no values: each run supplies those through slots (see ups_arg).
 * The slots of an iterator are those of its parts, in order, and then the ones listed for it below. An
 * operator has one slot, a value, if it has state. */

/* Items side by side. Slot: a buffer. */
UPS_API ups_status ups_iter_new_pointer(const ups_type *type, ups_iter **iter, ups_error **error);
/* The items of an array of `rank` dimensions (1 to 32), with the last index varying fastest. Slots: a buffer
 * that holds them all; a value of 1 + 2 * rank int64_t: the first item's byte offset in the buffer, the
 * extents, and the strides in bytes, which may be zero or negative. */
UPS_API ups_status ups_iter_new_strided(const ups_type *type, size_t rank, ups_iter **iter,
                                        ups_error **error);
/* start, start + 1, ... of an integer type, float32 or float64. Input only. Slot: the value `start`. */
UPS_API ups_status ups_iter_new_counting(const ups_type *type, ups_iter **iter, ups_error **error);
/* One value at every index. Input only. Slot: the value. */
UPS_API ups_status ups_iter_new_constant(const ups_type *type, ups_iter **iter, ups_error **error);
/* Drops what it is given. Output only. */
UPS_API ups_status ups_iter_new_discard(const ups_type *type, ups_iter **iter, ups_error **error);
/* base[length - 1 - i]. Slot: the uint64_t value `length`. */
UPS_API ups_status ups_iter_new_reverse(const ups_iter *base, ups_iter **iter, ups_error **error);
/* A struct of one item from each part, laid out as C would and matched by position. */
UPS_API ups_status ups_iter_new_zip(const ups_iter *const *parts, size_t part_count, ups_iter **iter,
                                    ups_error **error);
/* values[indices[i]]. An index outside the memory of `values` reads as zeros and writes nothing. */
UPS_API ups_status ups_iter_new_permutation(const ups_iter *values, const ups_iter *indices, ups_iter **iter,
                                            ups_error **error);
/* op(inputs[0][i], inputs[1][i], ...), of type `type`. Input only. Slot: the operator's. */
UPS_API ups_status ups_iter_new_transform(const ups_iter *const *inputs, size_t input_count, const ups_op *op,
                                          const ups_type *type, ups_iter **iter, ups_error **error);
/* Takes a `type` and stores op(value) in output[i]. Output only. Slot: the operator's. */
UPS_API ups_status ups_iter_new_output_transform(const ups_iter *output, const ups_op *op,
                                                 const ups_type *type, ups_iter **iter, ups_error **error);

/* Item i is found by copying the state, advancing the copy by i and calling `read` or `write` on it. The
 * operators are UPS_BY_POINTER and have no state of their own. */
typedef struct ups_custom_desc {
  size_t size;
  const ups_type *type;
  const ups_type *state;
  const ups_op *advance;      /* void advance(S *state, const uint64_t *offset) */
  const ups_op *read;         /* void read(S *state, T *result); NULL for output only */
  const ups_op *write;        /* void write(S *state, const T *value); NULL for input only */
  ups_function *host_advance; /* S advance(S state, int64_t n), for ups_iter_advance; may be NULL */
} ups_custom_desc;
/* Slot: the state, a value. */
UPS_API ups_status ups_iter_new_custom(const ups_custom_desc *desc, ups_iter **iter, ups_error **error);
/* Moves `state` on by n items with a custom iterator's host_advance, so that a run can start part-way. */
UPS_API ups_status ups_iter_advance(const ups_iter *iter, void *state, int64_t n, ups_error **error);

/* Host functions `T get(void *user, uint64_t i)` and `void put(void *user, uint64_t i, T value)`; one may be
 * NULL. A run calls them on its own thread in order of i, every get before its work and every put after it,
 * and so waits for its stream. Slot: a callback. */
UPS_API ups_status ups_iter_new_callback(const ups_type *type, ups_function *get, ups_function *put,
                                         ups_iter **iter, ups_error **error);
UPS_API const ups_type *ups_iter_type(const ups_iter *iter);
UPS_API void ups_iter_free(ups_iter *iter);

/* ---- Plans ----
 * A ups_plan_new_* call compiles, links and loads, or finds the plan in the cache. The slots of a plan are
 * those of its description's fields, in the order of the struct; the shape, where there is one, comes last.
 *
 * A scan or reduce operator must be associative. It is always called as op(earlier, later), on real items
 * only, and needs no identity. One plan and one input give the same bits on every run.
 *
 * Fields that several descriptions have:
 *   count        an iterator whose first item, read when the work starts, is the number of items. The count
 *                given to ups_plan_run is then an upper bound.
 *   accumulator  the type that the operator works in. By default the wider of the input's and the output's
 *                types, part by part for a zipped output, and the output's for other structs; with float32
 *                in place of the half types. A built-in difference of integers stays in integers.
 *   keys         a run of equal keys is a segment. `same_key(earlier, later)` replaces UPS_EQUAL. */

enum {
  UPS_EXCLUSIVE = 1, /* scan: output[i] leaves out input[i]; needs `init` */
  UPS_REVERSE = 2,   /* scan: flip, scan, flip; segments keep their items */
  /* Scan and reduce: the items form an outer x count x inner array, and each of the outer * inner lanes along
   * its middle is worked on alone. The shape is a value of two uint64_t, outer and inner. */
  UPS_AXIS = 4,
  UPS_RIGHT = 8,          /* difference: look at the next item, not the one before */
  UPS_REST_BACKWARD = 16, /* partition: the rest goes to `selected` too, backwards from its end */
  UPS_FAST_MATH = 32,     /* allows fused multiply-add, approximations and flushing to zero */
  UPS_NO_CACHE = 64       /* builds afresh, with NVIDIA's cache off as well, and stores nothing */
};

/* output[i] = init op input[0] op ... op input[i]. Works in place. */
typedef struct ups_scan_desc {
  size_t size;
  const ups_iter *input;
  const ups_op *op;
  const ups_iter *output;
  /* Optional: a constant for a host value, a pointer for one on the device. Indexed by lane under UPS_AXIS;
   * otherwise its first item starts every segment. */
  const ups_iter *init;
  /* Optional: receives the fold of each lane, or of the last segment. It may be the memory of `init`. */
  const ups_iter *total;
  const ups_iter *heads; /* optional: a nonzero item starts a segment */
  const ups_iter *keys;
  const ups_op *same_key;
  const ups_iter *count;
  const ups_type *accumulator;
  uint64_t flags;
} ups_scan_desc;
UPS_API ups_status ups_plan_new_scan(ups_context *context, const ups_scan_desc *desc, ups_plan **plan,
                                     ups_error **error);

/* The fold of all items, of each lane or of each segment. The fold of nothing is `init`; without one it is 0
 * for UPS_ADD, 1 for UPS_MUL, and an error for other operators, which therefore need `init` beside `count` or
 * `begins`. */
typedef struct ups_reduce_desc {
  size_t size;
  const ups_iter *input;
  const ups_op *op;
  const ups_iter *output;
  const ups_iter *init; /* as for scan */
  /* Optional: segment s is the items from begins[s] up to ends[s], cut to the input. Segments may be empty,
   * overlap or come in any order. The shape is a uint64_t value, the number of segments. */
  const ups_iter *begins;
  const ups_iter *ends;
  const ups_iter *count;
  const ups_type *accumulator;
  uint64_t flags;
} ups_reduce_desc;
UPS_API ups_status ups_plan_new_reduce(ups_context *context, const ups_reduce_desc *desc, ups_plan **plan,
                                       ups_error **error);

/* Splits the items, keeping their order, by one of `predicate`, `mask` and `keys`. Every output has room for
 * all the items. With no `rest`, or a discard iterator there, this is select, which works in place. */
typedef struct ups_partition_desc {
  size_t size;
  const ups_iter *input;
  const ups_op *predicate;
  const ups_op *second_predicate; /* optional: asked about the items that `predicate` turns down */
  const ups_iter *selected;
  const ups_iter *second_selected;
  const ups_iter *rest;
  const ups_iter *counts; /* optional: receives the length of `selected`, then that of `second_selected` */
  const ups_iter *mask;   /* selects where it is nonzero */
  const ups_iter *keys;   /* selects the first item of each segment */
  const ups_op *same_key;
  const ups_iter *count;
  uint64_t flags;
} ups_partition_desc;
UPS_API ups_status ups_plan_new_partition(ups_context *context, const ups_partition_desc *desc,
                                          ups_plan **plan, ups_error **error);

/* output[i] = op(input[i], input[i - 1]), with the first item copied; under UPS_RIGHT,
 * op(input[i], input[i + 1]), with the last item copied. Works in place. */
typedef struct ups_difference_desc {
  size_t size;
  const ups_iter *input;
  const ups_op *op;
  const ups_iter *output;
  const ups_iter *count;
  const ups_type *accumulator;
  uint64_t flags;
} ups_difference_desc;
UPS_API ups_status ups_plan_new_difference(ups_context *context, const ups_difference_desc *desc,
                                           ups_plan **plan, ups_error **error);

/* output[i] = op(inputs[0][i], inputs[1][i], ...), where op returns the output's type. Works in place. With
 * no output this is for-each: op has no result and acts through pointers in its state. */
typedef struct ups_transform_desc {
  size_t size;
  const ups_iter *const *inputs;
  size_t input_count;
  const ups_op *op;
  const ups_iter *output;
  const ups_iter *count;
  uint64_t flags;
} ups_transform_desc;
UPS_API ups_status ups_plan_new_transform(ups_context *context, const ups_transform_desc *desc,
                                          ups_plan **plan, ups_error **error);

/* Safe while the plan's work is still in flight, or captured in a CUDA graph. */
UPS_API void ups_plan_free(ups_plan *plan);

enum {
  UPS_PLAN_SOURCE = 1, /* the source that was generated for it */
  UPS_PLAN_ORIGIN = 2  /* where its code came from: "compiler", "memory", "disk" or "blob" */
};
/* NULL for an unknown question. */
UPS_API const char *ups_plan_info(const ups_plan *plan, int32_t question);

/* ---- Running ---- */

/* What a run gives to one slot. */
typedef struct ups_arg {
  void *data;
  size_t size;
} ups_arg;

enum {
  /* `size` bytes of the target's memory, aligned for the item type and borrowed until the stream has passed
   * the work. An output may be exactly an input where the algorithm works in place; other overlap with an
   * output is refused. */
  UPS_SLOT_BUFFER = 1,
  UPS_SLOT_VALUE = 2,   /* `size` bytes of host memory, copied during the call */
  UPS_SLOT_CALLBACK = 3 /* `data` is the functions' `user`, and `size` the number of items there are */
};

typedef struct ups_slot {
  size_t size;
  const char *name;     /* its path in the description, such as "input.1.length" */
  const ups_type *type; /* of the value, or of one item */
  int32_t kind;
  int32_t is_output;
} ups_slot;
UPS_API size_t ups_plan_slot_count(const ups_plan *plan);
/* Fills `slot`, whose `size` the caller sets. */
UPS_API ups_status ups_plan_slot(const ups_plan *plan, size_t index, ups_slot *slot, ups_error **error);

typedef struct ups_run_options {
  size_t size;
  void *stream; /* a CUstream of the context's GPU; NULL is the legacy default stream */
  /* The target's memory, of any alignment and contents, in place of the library's own. */
  void *scratch;
  size_t scratch_size;
} ups_run_options;

/* Runs on `count` items, with one argument per slot. Never compiles. On the CPU the work is done when the
 * call returns. On a GPU it is queued on the stream, which may be capturing a graph, and the call does not
 * wait. `options` may be NULL. */
UPS_API ups_status ups_plan_run(const ups_plan *plan, uint64_t count, const ups_arg *args, size_t arg_count,
                                const ups_run_options *options, ups_error **error);
/* The bytes of scratch that such a run needs. Only the shape is read from `args`, which may be NULL for a
 * plan that has none; for such a plan, the size also serves every smaller count. */
UPS_API ups_status ups_plan_scratch_size(const ups_plan *plan, uint64_t count, const ups_arg *args,
                                         size_t arg_count, size_t *size, ups_error **error);

/* ---- Saved plans and late linking ---- */

/* A new plan in which `op`, made by ups_op_new_code, stands for the declared operators of the same name. A
 * plan runs once none is left. Needs nvJitLink, not NVRTC. */
UPS_API ups_status ups_plan_link(const ups_plan *plan, const ups_op *op, ups_plan **linked,
                                 ups_error **error);
/* The plan's description and code, to free with ups_blob_free. A plan that holds a host function is refused.
 */
UPS_API ups_status ups_plan_serialize(const ups_plan *plan, void **blob, size_t *size, ups_error **error);
/* Opens a blob of this or any earlier release. If none of its code fits the context, the plan is built again
 * from its description. A blob is code: open only those that you trust. */
UPS_API ups_status ups_plan_deserialize(ups_context *context, const void *blob, size_t size, ups_plan **plan,
                                        ups_error **error);
UPS_API void ups_blob_free(void *blob);

#ifdef __cplusplus
}
#endif
#endif
