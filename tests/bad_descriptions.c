// Contexts, types, operators, iterators and descriptions that are refused before anything is compiled.
#include "support/build.h"

// Expects `call`, which makes `handle`, to be refused as a wrong argument and to leave `handle` NULL.
#define BAD(handle, call, word)                                                                              \
  do {                                                                                                       \
    (handle) = (void *)&(handle);                                                                            \
    tap_expect(refused(call, UPS_ERROR_ARGUMENT, word) && !(handle), "line %d", __LINE__);                   \
  } while (0)
#define BAD_NEW(kind, form, word, ...) BAD(kind, ups_##kind##_new_##form(__VA_ARGS__, &(kind), &error), word)
#define BAD_PLAN(kind, word, ...) BAD_NEW(plan, kind, word, context, DESC(kind, __VA_ARGS__))

static ups_type *type;
static ups_op *op;
static ups_iter *iter;
static ups_plan *plan;

static void contexts(void) {
  tap_begin("wrong targets, names and handles of contexts");
  ups_context *other = NULL;
  BAD(other, ups_context_new("abacus", NULL, &other, &error), "abacus");
  BAD(other, ups_context_new("cuda:x", NULL, &other, &error), "cuda:x");
  BAD(op, ups_context_lookup(context, "nonesuch", &op, &error), "nonesuch");
  BAD(op, ups_context_lookup(NULL, "add", &op, &error), "context");
  refused(ups_context_new("host", NULL, NULL, &error), UPS_ERROR_ARGUMENT, "NULL");
  refused(ups_context_register(context, "mine", NULL, &error), UPS_ERROR_ARGUMENT, "op");
  refused(ups_context_register(context, NULL, OP(ADD), &error), UPS_ERROR_ARGUMENT, "name");
  refused(ups_context_wait(NULL, NULL, &error), UPS_ERROR_ARGUMENT, "context");
  EXPECT(!ups_context_info(context, 99));

  tap_begin("the error may be NULL, and so may what is freed");
  EXPECT(ups_type_new_opaque(0, 1, &type, NULL) == UPS_ERROR_ARGUMENT);
  ups_context_free(NULL);
  ups_error_free(NULL);
  ups_type_free(NULL);
  ups_op_free(NULL);
  ups_iter_free(NULL);
  ups_plan_free(NULL);
}

static void types(void) {
  tap_begin("wrong types");
  const ups_type *word = TYPE(UINT32), *deep = word;
  EXPECT(!ups_type_scalar(0) && !ups_type_scalar(UPS_COMPLEX128 + 1));
  BAD_NEW(type, struct, "fields", NULL, 1, 4, 0);
  BAD_NEW(type, struct, "NULL", LIST(ups_field, {"a", NULL, 0}), 4, 0);
  BAD_NEW(type, struct, "overlap", LIST(ups_field, {"a", word, 0}, {"b", word, 2}), 8, 0);
  BAD_NEW(type, struct, "past", LIST(ups_field, {"a", word, SIZE_MAX - 1}), 8, 0);
  BAD_NEW(type, struct, "identifier", LIST(ups_field, {"a; int b", word, 0}), 4, 0);
  BAD_NEW(type, struct, "name", LIST(ups_field, {"a", word, 0}, {"a", word, 4}), 8, 0);
  BAD_NEW(type, opaque, "alignment", 12, 3);
  BAD_NEW(type, opaque, "alignment", 128, 128);
  BAD_NEW(type, opaque, "size", 0, 1);
  BAD_NEW(type, array, "size", word, SIZE_MAX / 4 + 2);
  BAD_NEW(type, array, "element", NULL, 2);
  for (int depth = 0; depth < 32; depth++) deep = array_of(deep, 1);
  BAD_NEW(type, array, "nested", deep, 1);
}

static void operators(void) {
  tap_begin("wrong operators");
  EXPECT(!ups_op_builtin(0) && !ups_op_builtin(UPS_LOGICAL_NOT + 1));
  BAD_NEW(op, source, "source", NULL, "f", NULL);
  BAD_NEW(op, source, "name", "int f;", NULL, NULL);
  BAD_NEW(op, source, "identifier", "int f;", "f()", NULL);
  BAD_NEW(op, source, "convention", "int f;", "f", OPTIONS(.convention = 2));
  BAD_NEW(op, code, "format", 0, "text", 4, "f", NULL);
  BAD_NEW(op, code, "LTO-IR", UPS_LTO_IR, "some text", 9, "f", NULL);
  BAD_NEW(op, code, "empty", UPS_PTX, "", 0, "f", NULL);
  BAD_NEW(op, function, "function", NULL, NULL);
}

static void iterators(void) {
  tap_begin("wrong iterators");
  const ups_type *word = TYPE(UINT32);
  const ups_iter *words = pointer_to(word), *deep = words, *wide = words;
  BAD_NEW(iter, pointer, "type", NULL);
  BAD_NEW(iter, pointer, "limit", opaque_of(1025, 1));
  BAD_NEW(iter, strided, "rank", word, 0);
  BAD_NEW(iter, strided, "rank", word, 33);
  BAD_NEW(iter, counting, "complex64", TYPE(COMPLEX64));
  BAD_NEW(iter, reverse, "NULL", NULL);
  BAD_NEW(iter, zip, "parts", &words, 0);
  BAD_NEW(iter, zip, "neither", LIST(const ups_iter *, constant(word), discard(word)));
  BAD_NEW(iter, permutation, "indices", words, pointer_to(TYPE(FLOAT32)));
  BAD_NEW(iter, transform, "op", &words, 1, NULL, word);
  BAD_NEW(iter, transform, "output-only", LIST(const ups_iter *, discard(word)), OP(NEGATE), word);
  BAD_NEW(iter, output_transform, "input-only", counting(word), OP(NEGATE), word);
  BAD_NEW(iter, custom, "advance", DESC(custom, .type = word, .state = word));
  BAD_NEW(iter, callback, "neither", word, NULL, NULL);
  for (int depth = 1; depth < 32; depth++) deep = reversed(deep);
  BAD_NEW(iter, reverse, "nested", deep);
  for (int depth = 0; depth < 7; depth++) wide = MAP(OP(ADD), word, wide, wide);
  BAD_NEW(iter, zip, "256", LIST(const ups_iter *, wide, words));
}

static void folds(void) {
  tap_begin("wrong descriptions of scans and reductions");
  const ups_iter *x = pointer_to(TYPE(INT32)), *floats = pointer_to(TYPE(FLOAT32)),
                 *blobs = pointer_to(opaque_of(4, 4));
  const ups_op *add = OP(ADD);
  BAD_NEW(plan, scan, "context", NULL, DESC(scan, .input = x, .op = add, .output = x));
  BAD_NEW(plan, scan, "NULL", context, NULL);
  BAD_PLAN(scan, "input", .op = add, .output = x);
  BAD_PLAN(scan, "op", .input = x, .output = x);
  BAD_PLAN(scan, "output", .input = x, .op = add);
  BAD_PLAN(scan, "output is an input-only", .input = x, .op = add, .output = counting(TYPE(INT32)));
  BAD_PLAN(scan, "input is an output-only", .input = discard(TYPE(INT32)), .op = add, .output = x);
  BAD_PLAN(scan, "total", .input = x, .op = add, .output = x, .total = constant(TYPE(INT32)));
  BAD_PLAN(scan, "output", .input = x, .op = add, .output = blobs);
  BAD_PLAN(scan, "output", .input = pointer_to(TYPE(COMPLEX64)), .op = add, .output = floats);
  BAD_PLAN(scan, "init", .input = x, .op = add, .output = x, .init = ZIP(x, x));
  BAD_PLAN(scan, "init", .input = x, .op = add, .output = x, .flags = UPS_EXCLUSIVE);
  BAD_PLAN(scan, "flags", .input = x, .op = add, .output = x, .flags = UPS_RIGHT);
  BAD_PLAN(scan, "keys", .input = x, .op = add, .output = x, .heads = x, .keys = x);
  BAD_PLAN(scan, "UPS_AXIS", .input = x, .op = add, .output = x, .heads = x, .flags = UPS_AXIS);
  BAD_PLAN(scan, "count", .input = x, .op = add, .output = x, .count = floats);
  BAD_PLAN(scan, "bit_and", .input = floats, .op = OP(BIT_AND), .output = floats);
  BAD_PLAN(scan, "negate", .input = x, .op = OP(NEGATE), .output = x);
  BAD_PLAN(scan, "add", .input = blobs, .op = add, .output = blobs);
  BAD_PLAN(reduce, "ends", .input = x, .op = add, .output = x, .begins = x);
  BAD_PLAN(reduce, "begins", .input = x, .op = add, .output = x, .begins = floats, .ends = x);
  BAD_PLAN(reduce, "init", .input = x, .op = OP(MAX), .output = x, .begins = x, .ends = x);
  BAD_PLAN(reduce, "init", .input = x, .op = OP(MAX), .output = x, .count = x);
  const ups_iter *kibibyte = constant(array_of(TYPE(UINT8), 1024));
  const ups_iter *too_many = MAP(add, ups_iter_type(kibibyte), kibibyte, kibibyte);
  BAD_PLAN(reduce, "2048", .input = too_many, .op = add, .output = pointer_to(ups_iter_type(kibibyte)),
           .init = kibibyte);
}

static void other_algorithms(void) {
  tap_begin("wrong descriptions of partitions, differences and transforms");
  const ups_iter *x = pointer_to(TYPE(INT32)), *fixed = constant(TYPE(INT32));
  const ups_op *is_zero = OP(LOGICAL_NOT);
  BAD_PLAN(partition, "predicate", .input = x, .selected = x);
  BAD_PLAN(partition, "mask", .input = x, .predicate = is_zero, .selected = x, .mask = x);
  BAD_PLAN(partition, "selected", .input = x, .predicate = is_zero, .selected = fixed);
  BAD_PLAN(partition, "second_selected", .input = x, .predicate = is_zero, .second_predicate = is_zero,
           .selected = x);
  BAD_PLAN(partition, "rest", .input = x, .predicate = is_zero, .selected = x, .rest = x,
           .flags = UPS_REST_BACKWARD);
  BAD_PLAN(partition, "counts", .input = x, .predicate = is_zero, .selected = x,
           .counts = pointer_to(TYPE(FLOAT32)));
  BAD_PLAN(partition, "keys", .input = x, .predicate = is_zero, .selected = x, .same_key = OP(EQUAL));
  BAD_PLAN(difference, "output", .input = x, .op = OP(SUB), .output = fixed);
  BAD_PLAN(difference, "flags", .input = x, .op = OP(SUB), .output = x, .flags = UPS_REVERSE);
  BAD_PLAN(transform, "op", INPUTS(x), .output = x);
  BAD_PLAN(transform, "add", INPUTS(x), .op = OP(ADD), .output = x);
  BAD_PLAN(transform, "output", INPUTS(x), .op = OP(NEGATE), .output = fixed);
}

static void struct_sizes(void) {
  tap_begin("a shorter struct is read as if filled with zeros, and a longer one must end in zeros");
  const ups_iter *x = pointer_to(TYPE(INT32));
  struct {
    ups_scan_desc desc;
    uint64_t future;
  } longer = {{.input = x, .op = OP(ADD), .output = x}, 0};
  BAD_NEW(plan, scan, "size", context, &longer.desc);
  longer.desc.size = sizeof longer;
  EXPECT(scan_plan(&longer.desc));
  longer.future = 1;
  BAD_NEW(plan, scan, "does not know", context, &longer.desc);
  longer.desc.size = offsetof(ups_scan_desc, init);
  longer.desc.init = x;
  longer.desc.flags = UINT64_MAX;
  const ups_plan *shorter = scan_plan(&longer.desc);
  EXPECT(ups_plan_slot_count(shorter) == 2);
  ups_slot slot = {.size = offsetof(ups_slot, kind), .kind = -1};
  succeeded(ups_plan_slot(shorter, 1, &slot, &error));
  EXPECT(slot.type == TYPE(INT32) && slot.kind == -1);
  refused(ups_plan_slot(shorter, 2, &slot, &error), UPS_ERROR_ARGUMENT, "slot");
}

int main(void) {
  suite_begin();
  contexts();
  types();
  operators();
  iterators();
  folds();
  other_algorithms();
  struct_sizes();
  return suite_end();
}
