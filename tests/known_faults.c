// Inputs of the kinds on which other libraries have gone wrong. Those past 2^31 items are in huge.c, and
// those whose results varied are in reproducible.c.
#include "support/folds.h"
#include <string.h>

// `n`, unless the tier must keep its inputs small.
static uint64_t at_most(uint64_t n, size_t item_size) {
  uint64_t most = most_items(item_size, LARGE);
  return n < most ? n : most;
}

static const ups_plan *sum_scan(const ups_type *from, const ups_type *to, uint64_t flags) {
  return PLAN(scan, .input = pointer_to(from), .op = OP(ADD), .output = pointer_to(to),
              .init = flags & UPS_EXCLUSIVE ? constant(to) : NULL, .flags = flags);
}

static void matrices(void) {
  tap_begin("columns of ones that end just past and just short of a tile's edge");
  const ups_plan *plan = sum_scan(TYPE(FLOAT32), TYPE(FLOAT32), UPS_AXIS);
  static const shape shapes[] = {{2, 1025, 1}, {5, 2047, 1}, {1, 1025, 2}, {1, 2047, 5}};
  for (const shape *s = shapes; s < shapes + LENGTH(shapes); s++) {
    uint64_t n = s->outer * s->length * s->inner;
    float *input = pass_poisoned(TYPE(FLOAT32), n), *output = pass_poisoned(TYPE(FLOAT32), n);
    for (uint64_t i = 0; i < n; i++) input[i] = 1;
    pass_shape(*s);
    run(plan, s->length);
    for (uint64_t i = 0; i < n; i++) output[i] = (float)(uint32_t)(i / s->inner % s->length + 1);
    verify();
  }

  tap_begin("sums along rows leave their input alone");
  pass_items(TYPE(FLOAT32), 16, (float[]){1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16});
  float *output = pass_poisoned(TYPE(FLOAT32), 16);
  pass_shape((shape){4, 4, 1});
  EXPECT(plan);
  run(plan, 4);
  memcpy(output, (float[]){1, 3, 6, 10, 5, 11, 18, 26, 9, 19, 30, 42, 13, 27, 42, 58}, 16 * sizeof *output);
  verify();
}

static int32_t exclusive_sums(const ups_plan *plan, uint64_t n, int32_t least, int32_t period) {
  int32_t *input = pass_poisoned(TYPE(INT32), n), *output = pass_poisoned(TYPE(INT32), n);
  for (uint64_t i = 0; i < n; i++) input[i] = least + (int32_t)i % period;
  PASS(int32_t, 0);
  run(plan, n);
  for (uint64_t i = 0; i < n; i++) output[i] = i ? output[i - 1] + input[i - 1] : 0;
  int32_t last = output[n - 1];
  verify();
  return last;
}

static void exclusive_scans(void) {
  tap_begin("an exclusive sum across tiles");
  const ups_plan *plan = sum_scan(TYPE(INT32), TYPE(INT32), UPS_EXCLUSIVE);
  EXPECT(exclusive_sums(plan, 16384, 0, 21) == 163803);
  tap_begin("the caller's scratch at an odd multiple of 8");
  use_scratch_at(8);
  EXPECT(plan && exclusive_sums(plan, 100000, 1, 1) == 99999);
}

// An operator's state is a pointer to a counter, which COUNT_CALL raises.
#define COUNTER_SOURCE                                                                                       \
  "typedef struct { unsigned *calls; } counter;\n"                                                           \
  "#ifdef __CUDACC__\n"                                                                                      \
  "#define COUNT_CALL(c) atomicAdd((c)->calls, 1u)\n"                                                        \
  "#else\n"                                                                                                  \
  "#define COUNT_CALL(c) __atomic_fetch_add((c)->calls, 1u, __ATOMIC_RELAXED)\n"                             \
  "#endif\n"

static const ups_op *counting_op(const char *source, const char *name) {
  return source_op(source, name, OPTIONS(.state = opaque_of(sizeof(void *), sizeof(void *))));
}

static uint32_t *pass_counter(void) {
  uint32_t *calls = buffer_of(TYPE(UINT32), 1);
  *calls = 0;
  PASS(void *, buffer_arg(calls).data);
  return calls;
}

static void no_garbage(bool reduces, uint64_t flags) {
  tap_begin("the operator of %s %s never sees padding or stale scratch", flags ? "an axis" : "a flat",
            reduces ? "reduce" : "scan");
  typedef struct {
    uint32_t value, tag;
  } tagged;
  enum { TAG = 0x7a67ed };
  const ups_op *op =
      counting_op(COUNTER_SOURCE "typedef struct { uint32_t value, tag; } tagged;\n"
                                 "tagged add(const counter *bad, tagged a, tagged b) {\n"
                                 "  if (a.tag != 0x7a67ed || b.tag != 0x7a67ed) COUNT_CALL(bad);\n"
                                 "  a.value += b.value;\n  return a;\n}",
                  "add");
  const ups_type *type = STRUCT(tagged, FIELD(tagged, value, TYPE(UINT32)), FIELD(tagged, tag, TYPE(UINT32)));
  const ups_iter *items = pointer_to(type);
  const ups_plan *plan = reduces ? PLAN(reduce, .input = items, .op = op, .output = items, .flags = flags)
                                 : PLAN(scan, .input = items, .op = op, .output = items, .flags = flags);
  FOR_SIZES(size, sizeof(tagged), USUAL) {
    shape s = !size ? FLAT(10000) : flags ? random_shape(size) : FLAT(size);
    uint64_t lanes = s.outer * s.inner, n = lanes * s.length;
    tagged *input = pass_poisoned(type, n);
    for (uint64_t i = 0; i < n; i++) input[i] = (tagged){1, TAG};
    pass_counter();
    tagged *output = pass_poisoned(type, reduces ? lanes : n);
    if (flags) pass_shape(s);
    use_scratch_at(0);
    run(plan, s.length);
    for (uint64_t i = 0; i < (reduces ? lanes : n); i++)
      output[i] = (tagged){(uint32_t)(reduces ? s.length : i / s.inner % s.length + 1), TAG};
    verify();
  }
}

static void converted_results(void) {
  tap_begin("an int32 sum is converted for a float32 output; the sum of nothing is 0");
  const ups_plan *plan = PLAN(reduce, .input = pointer_to(TYPE(INT32)), .op = OP(ADD),
                              .output = pointer_to(TYPE(FLOAT32)), .accumulator = TYPE(INT32));
  for (uint64_t n = 0; n <= 10; n += 10) {
    pass_items(TYPE(INT32), n, (int32_t[]){1, 2, 3, 4, 5, 6, 7, 8, 9, 10});
    float *sum = pass_poisoned(TYPE(FLOAT32), 1);
    run(plan, n);
    *sum = n ? 55 : 0;
    verify();
  }

  tap_begin("booleans scanned into int64 are counted");
  uint64_t n = at_most(524288, sizeof(int64_t));
  memset(pass_poisoned(TYPE(BOOL), n), true, n);
  int64_t *counts = pass_poisoned(TYPE(INT64), n);
  run(sum_scan(TYPE(BOOL), TYPE(INT64), 0), n);
  for (uint64_t i = 0; i < n; i++) counts[i] = (int64_t)i + 1;
  verify();
}

static void state_in_iterators(void) {
  tap_begin("an output iterator keeps its state");
  const ups_op *scale = source_op("double scale(const double *factor, double x) { return *factor * x; }",
                                  "scale", OPTIONS(.state = TYPE(FLOAT64)));
  const ups_iter *doubles = pointer_to(TYPE(FLOAT64));
  pass_items(TYPE(FLOAT64), 10, (double[]){4, 4, 4, 4, 4, 4, 4, 4, 4, 4});
  double *mean = pass_poisoned(TYPE(FLOAT64), 1);
  PASS(double, 0.1);
  run(PLAN(reduce, .input = doubles, .op = OP(ADD), .output = output_through(scale, TYPE(FLOAT64), doubles)),
      10);
  *mean = 4;
  verify();

  tap_begin("an input iterator keeps its state, a table of 2000 bytes");
  struct table {
    int16_t entries[1000];
  } table;
  for (size_t i = 0; i < LENGTH(table.entries); i++) table.entries[i] = (int16_t)i;
  const ups_op *look_up = source_op(
      "typedef struct { int16_t entries[1000]; } table;\n"
      "int32_t twice(const table *t, int32_t i) { return 2 * t->entries[i]; }",
      "twice",
      OPTIONS(.state = STRUCT(struct table, FIELD(struct table, entries, array_of(TYPE(INT16), 1000)))));
  PASS(int32_t, 0);
  pass_value(&table, sizeof table);
  int32_t *sum = pass_poisoned(TYPE(INT32), 1);
  run(PLAN(reduce, .input = MAP(look_up, TYPE(INT32), counting(TYPE(INT32))), .op = OP(ADD),
           .output = pointer_to(TYPE(INT32))),
      1000);
  *sum = 999000;
  verify();
}

static void empty_input(int32_t op, const char *outcome) {
  tap_begin("of no floats, %s", outcome);
  const ups_iter *floats = pointer_to(TYPE(FLOAT32));
  const ups_plan *plan = PLAN(reduce, .input = floats, .op = ups_op_builtin(op), .output = floats);
  pass_arg((ups_arg){NULL, 0});
  float *result = pass_poisoned(TYPE(FLOAT32), 1);
  if (op == UPS_MAX)
    run_refused(plan, 0, UPS_ERROR_ARGUMENT, "init");
  else if (run(plan, 0))
    *result = op == UPS_MUL ? 1 : 0;
  verify();
}

static void select_in_place(void) {
  tap_begin("a select in place never overtakes its own reads");
  typedef struct {
    int16_t first, second;
  } two;
  const ups_type *type = STRUCT(two, FIELD(two, first, TYPE(INT16)), FIELD(two, second, TYPE(INT16)));
  const ups_op *keeps = source_op(
      "typedef struct { int16_t first, second; } two;\nbool keeps(two x) { return x.first; }", "keeps", NULL);
  uint64_t n = at_most(5000000, sizeof(two)), kept = 0;
  two *items = pass(pass_poisoned(type, n));
  for (uint64_t i = 0; i < n; i++) items[i] = (two){(int16_t)(i % 3), (int16_t)(i % 32749)};
  uint64_t *count = pass_poisoned(TYPE(UINT64), 1);
  run(PLAN(partition, .input = pointer_to(type), .predicate = keeps, .selected = pointer_to(type),
           .counts = pointer_to(TYPE(UINT64))),
      n);
  for (uint64_t i = 0; i < n; i++)
    if (items[i].first) items[kept++] = items[i];
  *count = 2 * n / 3;
  verify();
}

static void differences(void) {
  tap_begin("a difference calls its operator once for each pair, and is right in place");
  const ups_iter *numbers = pointer_to(TYPE(INT64));
  const ups_op *op = counting_op(
      COUNTER_SOURCE "int64_t sub(const counter *c, int64_t a, int64_t b) { COUNT_CALL(c); return a - b; }",
      "sub");
  const ups_plan *plan = PLAN(difference, .input = numbers, .op = op, .output = numbers);
  for (int in_place = 0; in_place <= 1; in_place++) {
    int64_t n = (int64_t)at_most(in_place ? 1000000 : 100000, sizeof(int64_t)),
            *input = pass_poisoned(TYPE(INT64), n);
    for (int64_t i = 0; i < n; i++) input[i] = in_place ? i * i : i;
    uint32_t *calls = pass_counter();
    int64_t *output = in_place ? pass(input) : pass_poisoned(TYPE(INT64), n);
    run(plan, n);
    for (int64_t i = 0; i < n; i++) output[i] = !i ? 0 : in_place ? 2 * i - 1 : 1;
    *calls = (uint32_t)n - 1;
    verify();
  }
}

static void operand_order(void) {
  tap_begin("matrices are multiplied in the order of the input");
  const ups_type *type =
      struct_of(4 * sizeof(double), 0, LIST(ups_field, {"m", array_of(TYPE(FLOAT64), 4), 0}));
  const ups_op *product = source_op("typedef struct { double m[4]; } matrix;\n"
                                    "matrix product(matrix a, matrix b) {\n  matrix p;\n"
                                    "  for (int i = 0; i < 4; i++) p.m[i] = a.m[i & 2] * b.m[i & 1] + a.m[i "
                                    "| 1] * b.m[i | 2];\n  return p;\n}",
                                    "product", NULL);
  pass_items(type, 4, (double[][4]){{1, 1, 0, 1}, {1, 0, 1, 1}, {1, 1, 0, 1}, {1, 0, 1, 1}});
  void *output = pass_poisoned(type, 4);
  run(PLAN(scan, .input = pointer_to(type), .op = product, .output = pointer_to(type)), 4);
  memcpy(output, (double[][4]){{1, 1, 0, 1}, {2, 1, 1, 1}, {2, 3, 1, 2}, {5, 3, 3, 2}}, 16 * sizeof(double));
  verify();
}

int main(void) {
  suite_begin();
  matrices();
  exclusive_scans();
  for (int i = 0; i < 4; i++) no_garbage(i % 2, i / 2 ? UPS_AXIS : 0);
  converted_results();
  state_in_iterators();
  empty_input(UPS_ADD, "the sum is 0");
  empty_input(UPS_MUL, "the product is 1");
  empty_input(UPS_MAX, "the maximum is an error");
  select_in_place();
  differences();
  operand_order();
  return suite_end();
}
