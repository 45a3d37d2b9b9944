// Short ways to describe and build plans. All results are kept until suite_end. A description that the
// library refuses ends the program; a plan that it refuses fails the current test and is NULL.
#ifndef TEST_BUILD_H
#define TEST_BUILD_H
#include "backend.h"

// An array and its length, as two arguments.
#define LIST(type, ...) (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}) / sizeof(type)

#define TYPE(kind) ups_type_scalar(UPS_##kind)
const ups_type *struct_of(size_t size, size_t alignment, const ups_field *fields, size_t count);
#define FIELD(c_type, name, type)                                                                            \
  { #name, type, offsetof(c_type, name) }
#define STRUCT(c_type, ...) struct_of(sizeof(c_type), _Alignof(c_type), LIST(ups_field, __VA_ARGS__))
const ups_type *array_of(const ups_type *element, size_t length);
const ups_type *opaque_of(size_t size, size_t alignment);

// Compiles C into the test program, and keeps its text in the string `name`.
#define SHARED_SOURCE(name, ...)                                                                             \
  __VA_ARGS__                                                                                                \
  static const char name[] = #__VA_ARGS__;

#define OP(kind) ups_op_builtin(UPS_##kind)
#define OPTIONS(...) (&(ups_op_options){.size = sizeof(ups_op_options), __VA_ARGS__})
// An operator from C source that may use <stdint.h> and <stdbool.h> without including them.
const ups_op *source_op(const char *source, const char *name, const ups_op_options *options);
// The same source, compiled by NVRTC to UPS_LTO_IR or UPS_PTX.
const ups_op *compiled_op(int32_t format, const char *source, const char *name,
                          const ups_op_options *options);
const ups_op *function_op(ups_function *function, const ups_op_options *options);

const ups_iter *pointer_to(const ups_type *type);
const ups_iter *strided(const ups_type *type, size_t rank);
const ups_iter *counting(const ups_type *type);
const ups_iter *constant(const ups_type *type);
const ups_iter *discard(const ups_type *type);
const ups_iter *reversed(const ups_iter *base);
const ups_iter *zipped(const ups_iter *const *parts, size_t count);
#define ZIP(...) zipped(LIST(const ups_iter *, __VA_ARGS__))
const ups_iter *permuted(const ups_iter *values, const ups_iter *indices);
const ups_iter *transformed(const ups_op *op, const ups_type *type, const ups_iter *const *inputs,
                            size_t count);
#define MAP(op, type, ...) transformed(op, type, LIST(const ups_iter *, __VA_ARGS__))
const ups_iter *output_through(const ups_op *op, const ups_type *type, const ups_iter *output);
const ups_iter *custom(const ups_custom_desc *desc);
const ups_iter *callback(const ups_type *type, ups_function *get, ups_function *put);

// A pointer to a description with these fields: DESC(scan, .input = ...).
#define DESC(kind, ...) (&(ups_##kind##_desc){.size = sizeof(ups_##kind##_desc), __VA_ARGS__})
#define INPUTS(...)                                                                                          \
  .inputs = (const ups_iter *[]){__VA_ARGS__},                                                               \
  .input_count = sizeof((const ups_iter *[]){__VA_ARGS__}) / sizeof(const ups_iter *)
const ups_plan *scan_plan(const ups_scan_desc *desc);
const ups_plan *reduce_plan(const ups_reduce_desc *desc);
const ups_plan *partition_plan(const ups_partition_desc *desc);
const ups_plan *difference_plan(const ups_difference_desc *desc);
const ups_plan *transform_plan(const ups_transform_desc *desc);
#define PLAN(kind, ...) kind##_plan(DESC(kind, __VA_ARGS__))
#endif
