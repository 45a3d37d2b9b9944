// Plans that earlier releases saved open, are built again from their descriptions, and run.
#include "saved.h"

#define POISONED(count) pass_poisoned(TYPE(INT32), count)
#define ITEMS(...) pass_items(TYPE(INT32), LENGTH(((int32_t[]){__VA_ARGS__})), (int32_t[]){__VA_ARGS__})
#define SHOULD_HOLD(mirror, ...) memcpy(mirror, (int32_t[]){__VA_ARGS__}, sizeof((int32_t[]){__VA_ARGS__}))

static const ups_plan *fixture(const char *name) {
  tap_begin("format 1: %s", name);
  const ups_bytes blob = read_file(fixture_path(joined("format1_", joined(name, ".plan"))));
  return expect_origin(open_blob(plan_context(), blob), "compiler");
}

// Exclusive sums over the runs of rising keys, with a total and a count.
static void scan(void) {
  const ups_plan *plan = fixture("scan");
  ITEMS(1, 2, 3, 4, 5, 6);
  int32_t *output = POISONED(6);
  PASS(int32_t, 100);
  int32_t *total = POISONED(1);
  ITEMS(1, 2, 3, 1, 1, 0);
  ITEMS(5);
  run(plan, 6);
  SHOULD_HOLD(output, 100, 101, 103, 100, 104);
  *total = 109;
  verify();
}

// Running maxima, backwards along an axis.
static void axis_scan(void) {
  const ups_plan *plan = fixture("axis_scan");
  int32_t *items = pass(ITEMS(1, 9, 5, 2, 3, 4));
  PASS(uint64_t, 1, 2);
  run(plan, 3);
  SHOULD_HOLD(items, 5, 9, 5, 4, 3, 4);
  verify();
}

// Products of segments.
static void reduce(void) {
  const ups_plan *plan = fixture("reduce");
  ITEMS(2, 3, 4, 5);
  int32_t *output = POISONED(3);
  PASS(int32_t, 10);
  ITEMS(0, 1, 2);
  ITEMS(2, 4, 2);
  PASS(uint64_t, 3);
  run(plan, 4);
  SHOULD_HOLD(output, 60, 600, 10);
  verify();
}

// The odd items, those above 4, and the rest.
static void partition(void) {
  const ups_plan *plan = fixture("partition");
  ITEMS(1, 2, 7, 8, 4);
  int32_t *odd = POISONED(5);
  int32_t *large = POISONED(5);
  int32_t *rest = POISONED(5);
  int32_t *counts = POISONED(2);
  run(plan, 5);
  SHOULD_HOLD(odd, 1, 7);
  SHOULD_HOLD(large, 8);
  SHOULD_HOLD(rest, 2, 4);
  SHOULD_HOLD(counts, 2, 1);
  verify();
}

// By a mask, with the rest backwards.
static void select_by_mask(void) {
  const ups_plan *plan = fixture("select");
  ITEMS(1, 2, 3, 4);
  int32_t *output = POISONED(4);
  ITEMS(0, 1, 0, 1);
  run(plan, 4);
  SHOULD_HOLD(output, 2, 4, 3, 1);
  verify();
}

static void difference(void) {
  const ups_plan *plan = fixture("difference");
  int32_t *items = pass(ITEMS(10, 7, 1));
  run(plan, 3);
  SHOULD_HOLD(items, 3, 6, 1);
  verify();
}

// Stores i * i through the address that is its state.
static void for_each(void) {
  const ups_plan *plan = fixture("for_each");
  int32_t *squares = buffer_of(TYPE(INT32), 3);
  PASS(int32_t, 0);
  PASS(void *, buffer_arg(squares).data);
  run(plan, 3);
  SHOULD_HOLD(squares, 0, 1, 4);
  verify();
}

// Minus the sum of four inputs, which use every kind of iterator and of type.
static void iterators(void) {
  const ups_plan *plan = fixture("iterators");
  // The reverse of a strided view.
  ITEMS(1, 0, 2);
  PASS(int64_t, 0, 2, 8);
  PASS(uint64_t, 2);
  // A permutation by counting.
  ITEMS(0, 10, 20);
  PASS(uint8_t, 1);
  // A zip of a constant and a custom iterator, whose items are 1000 * (state + i).
  PASS(int32_t, 300);
  PASS(int32_t, 4);
  // A constant struct, turned into state * (a[0] + a[1] + b) + 10000.
  const struct {
    int32_t a[2];
    float b;
  } item = {{1, 2}, 3};
  pass_value(&item, sizeof item);
  PASS(int32_t, 100000);
  int32_t *output = POISONED(2);
  run(plan, 2);
  SHOULD_HOLD(output, -614312, -615321);
  verify();
}

// last(2 * (x + 7)), where the sum is PTX with extra code, the product LTO-IR, and `last` declared.
static void code(void) {
  const ups_plan *open = fixture("code");
  const ups_plan *plan =
      link_with(open, compiled_op(UPS_LTO_IR, "int last(int x) { return -x; }", "last", NULL));
  int32_t *items = pass(ITEMS(1, 2));
  run(plan, 2);
  SHOULD_HOLD(items, -16, -18);
  verify();
}

int main(void) {
  suite_begin();
  use_new_cache();
  scan();
  axis_scan();
  reduce();
  partition();
  select_by_mask();
  difference();
  for_each();
  iterators();
  if (tier == TIER_GPU || tier == TIER_JIT) code();
  return suite_end();
}
