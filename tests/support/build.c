#include "build.h"
#include "nvrtc.h"

static void free_type(void *type) { ups_type_free(type); }
static void free_op(void *op) { ups_op_free(op); }
static void free_iter(void *iter) { ups_iter_free(iter); }
static void free_plan(void *plan) { ups_plan_free(plan); }

// The body of a function that returns what ups_<kind>_new_<form> makes of the arguments.
#define RETURN_NEW(kind, form, check, ...)                                                                   \
  ups_##kind *made = NULL;                                                                                   \
  check(ups_##kind##_new_##form(__VA_ARGS__, &made, &error));                                                \
  return keep(made, free_##kind)

const ups_type *struct_of(size_t size, size_t alignment, const ups_field *fields, size_t count) {
  RETURN_NEW(type, struct, must, fields, count, size, alignment);
}
const ups_type *array_of(const ups_type *element, size_t length) {
  RETURN_NEW(type, array, must, element, length);
}
const ups_type *opaque_of(size_t size, size_t alignment) { RETURN_NEW(type, opaque, must, size, alignment); }

const ups_op *source_op(const char *source, const char *name, const ups_op_options *options) {
  RETURN_NEW(op, source, must, joined("#include <stdbool.h>\n#include <stdint.h>\n", source), name, options);
}

const ups_op *compiled_op(int32_t format, const char *source, const char *name,
                          const ups_op_options *options) {
  static const char opening[] = "typedef unsigned char uint8_t;\ntypedef unsigned short uint16_t;\n"
                                "typedef unsigned uint32_t;\ntypedef unsigned long uint64_t;\n"
                                "typedef int int32_t;\ntypedef long int64_t;\nextern \"C\" {\n";
  ups_bytes code = nvrtc_compile(format, joined(opening, joined(source, "\n}\n")));
  RETURN_NEW(op, code, must, format, code.data, code.size, name, options);
}

const ups_op *function_op(ups_function *function, const ups_op_options *options) {
  RETURN_NEW(op, function, must, function, options);
}

const ups_iter *pointer_to(const ups_type *type) { RETURN_NEW(iter, pointer, must, type); }
const ups_iter *strided(const ups_type *type, size_t rank) { RETURN_NEW(iter, strided, must, type, rank); }
const ups_iter *counting(const ups_type *type) { RETURN_NEW(iter, counting, must, type); }
const ups_iter *constant(const ups_type *type) { RETURN_NEW(iter, constant, must, type); }
const ups_iter *discard(const ups_type *type) { RETURN_NEW(iter, discard, must, type); }
const ups_iter *reversed(const ups_iter *base) { RETURN_NEW(iter, reverse, must, base); }
const ups_iter *zipped(const ups_iter *const *parts, size_t count) {
  RETURN_NEW(iter, zip, must, parts, count);
}
const ups_iter *permuted(const ups_iter *values, const ups_iter *indices) {
  RETURN_NEW(iter, permutation, must, values, indices);
}
const ups_iter *transformed(const ups_op *op, const ups_type *type, const ups_iter *const *inputs,
                            size_t count) {
  RETURN_NEW(iter, transform, must, inputs, count, op, type);
}
const ups_iter *output_through(const ups_op *op, const ups_type *type, const ups_iter *output) {
  RETURN_NEW(iter, output_transform, must, output, op, type);
}
const ups_iter *custom(const ups_custom_desc *desc) { RETURN_NEW(iter, custom, must, desc); }
const ups_iter *callback(const ups_type *type, ups_function *get, ups_function *put) {
  RETURN_NEW(iter, callback, must, type, get, put);
}

#define PLAN_BUILDER(kind)                                                                                   \
  const ups_plan *kind##_plan(const ups_##kind##_desc *desc) {                                               \
    RETURN_NEW(plan, kind, succeeded, plan_context(), desc);                                                 \
  }
PLAN_BUILDER(scan)
PLAN_BUILDER(reduce)
PLAN_BUILDER(partition)
PLAN_BUILDER(difference)
PLAN_BUILDER(transform)
