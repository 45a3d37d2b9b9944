// An output writes its own items and nothing beside them, and shares memory only where that is safe.
#include "support/build.h"
#include "support/trial.h"

#define INT TYPE(INT32)

static const ups_plan *copy(const ups_iter *input, const ups_iter *output) {
  return PLAN(transform, INPUTS(input), .op = OP(IDENTITY), .output = output);
}

// Copies records whose type leaves out their word number `skipped`.
static void copy_records(const ups_type *type, bool is_strided, uint64_t skipped) {
  const uint64_t n = 1000, words = ups_type_size(type) / sizeof(int32_t);
  const ups_plan *plan = copy(pointer_to(type), is_strided ? strided(type, 1) : pointer_to(type));
  const int32_t *input = pass_random(type, n);
  int32_t *output = pass_random(type, n);
  if (is_strided) PASS(int64_t, 0, (int64_t)n, (int64_t)ups_type_size(type));
  run(plan, n);
  for (uint64_t i = 0; i < n * words; i++)
    if (i % words != skipped) output[i] = input[i];
  verify();
}

static void gaps(void) {
  tap_begin("a field that the type leaves out keeps its value");
  copy_records(struct_of(12, 0, LIST(ups_field, {"a", INT, 0}, {"c", INT, 8})), false, 1);
  tap_begin("so does one that looks like padding, in a strided output");
  copy_records(struct_of(16, 0, LIST(ups_field, {"a", TYPE(INT64), 0}, {"b", INT, 8})), true, 3);
}

static void bad_indices(void) {
  const ups_iter *ints = pointer_to(INT);
  tap_begin("an index past an inner permutation writes nothing");
  pass_items(INT, 2, (int32_t[]){8, 9});
  int32_t *values = pass_items(INT, 3, (int32_t[]){1, 2, 3});
  pass_items(INT, 2, (int32_t[]){2, 1});
  pass_items(INT, 2, (int32_t[]){7, 1});
  run(copy(ints, permuted(permuted(ints, ints), ints)), 2);
  values[1] = 9;
  verify();

  tap_begin("an index outside a reversal or a transform reads as zero");
  pass_items(INT, 3, (int32_t[]){1, 2, 3});
  PASS(uint64_t, 2);
  pass_items(INT, 3, (int32_t[]){-1, 0, 2});
  int32_t *output = pass_poisoned(INT, 3);
  run(copy(permuted(MAP(OP(BIT_NOT), INT, reversed(ints)), ints), ints), 3);
  output[0] = 0, output[1] = ~2, output[2] = 0;
  verify();
}

static void layouts(void) {
  const ups_plan *plan = copy(strided(INT, 2), strided(INT, 2));
  tap_begin("one half of a matrix's columns is copied to the other");
  int32_t *matrix = pass_random(INT, 12);
  PASS(int64_t, 0, 3, 2, 16, 4);
  pass(matrix);
  PASS(int64_t, 8, 3, 2, 16, 4);
  run(plan, 6);
  for (int i = 0; i < 12; i++) matrix[i] = matrix[i & ~2];
  verify();

  tap_begin("an output whose axes cross is refused");
  pass_random(INT, 9);
  PASS(int64_t, 0, 3, 3, 12, 4);
  pass_random(INT, 9);
  PASS(int64_t, 0, 3, 3, 4, 4);
  run_refused(plan, 9, UPS_ERROR_ARGUMENT, "overlap");
}

static void selects_in_place(void) {
  const uint64_t n = most_items(sizeof(int32_t), USUAL);
  const ups_iter *ints = pointer_to(INT);
  tap_begin("unique by key in place, where long stretches keep every item");
  const ups_plan *unique =
      PLAN(partition, .input = ZIP(ints, ints), .selected = ZIP(ints, ints), .keys = ints);
  int32_t *values = pass_random(INT, n), *keys = pass_poisoned(INT, n);
  for (uint64_t i = 0; i < n; i++) keys[i] = (int32_t)(i < n / 2 ? i : i / 3);
  pass(values), pass(keys), pass(keys);
  run(unique, n);
  for (uint64_t i = 1, kept = 1; i < n; i++)
    if (keys[i] != keys[kept - 1]) values[kept] = values[i], keys[kept++] = keys[i];
  verify();

  tap_begin("keys that other items would replace are refused");
  values = pass_random(INT, n), keys = pass_random(INT, n);
  pass(keys), pass(values), pass(keys);
  run_refused(unique, n, UPS_ERROR_ARGUMENT, "overlap");

  tap_begin("a select in place that is its own mask");
  values = pass_poisoned(INT, n);
  for (uint64_t i = 0; i < n; i++) values[i] = (int32_t)random_below(3);
  pass(values), pass(values);
  run(PLAN(partition, .input = ints, .selected = ints, .mask = ints), n);
  for (uint64_t i = 0, kept = 0; i < n; i++)
    if (values[i]) values[kept++] = values[i];
  verify();
}

int main(void) {
  suite_begin();
  gaps();
  bad_indices();
  layouts();
  selects_in_place();
  return suite_end();
}
