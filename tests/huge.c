// Inputs past 2^31 and 2^32 items. They are filled and checked where they lie, by the library itself, and a
// few items are checked on the host as well. Anywhere but on a GPU the arrays are small.
#include "support/folds.h"
#include "support/numbers.h"
#include <inttypes.h>

// Item i is base + slope * (i / stretch % period), plus 1 for `width` items from each of the two steps on.
SHARED_SOURCE(
    pattern_source, typedef struct { uint64_t base, slope, stretch, period, width, steps[2]; } pattern;
    uint64_t pattern_at(const pattern *p, uint64_t i) {
      uint64_t value = p->base + (p->slope ? p->slope * (i / p->stretch % p->period) : 0);
      for (int k = 0; k < 2; k++) value += i >= p->steps[k] && i - p->steps[k] < p->width;
      return value;
    })

typedef struct array {
  int32_t kind;
  uint64_t count;
  ups_arg memory;
} array;

// Rows of ramps that start at 1.
#define RAMPS(each, length) ((pattern){.base = 1, .slope = 1, .stretch = (each), .period = (length)})
#define ALL(value) ((pattern){.base = (value)})

static uint64_t sized(uint64_t full, uint64_t small) {
  return tier == TIER_GPU && !keep_small ? full : small;
}

// Exactly as long as its items, so that a memory checker sees a read past the end.
static array new_array(int32_t kind, uint64_t count) {
  array a = {kind, count, {NULL, count * ups_type_size(ups_type_scalar(kind))}};
  if (tier != TIER_JIT) must(ups_context_alloc(context, a.memory.size, &a.memory.data, &error));
  return a;
}

static const ups_iter *items_of(int32_t kind) { return pointer_to(ups_type_scalar(kind)); }

static const ups_iter *pattern_iter(int32_t kind) {
  const ups_op *op = source_op(pattern_source, "pattern_at",
                               OPTIONS(.state = opaque_of(sizeof(pattern), _Alignof(pattern))));
  return MAP(OP(IDENTITY), ups_type_scalar(kind), MAP(op, TYPE(UINT64), counting(TYPE(UINT64))));
}

static void pass_pattern(pattern p) {
  PASS(uint64_t, 0);
  pass_value(&p, sizeof p);
}

static void fill(array a, pattern p) {
  static const ups_plan *plans[UPS_FLOAT64 + 1];
  if (!plans[a.kind])
    plans[a.kind] =
        PLAN(transform, INPUTS(pattern_iter(a.kind)), .op = OP(IDENTITY), .output = items_of(a.kind));
  pass_pattern(p);
  pass_arg(a.memory);
  run(plans[a.kind], a.count);
  verify();
}

// If indices wrapped, the fill and the count of wrong items could agree with each other. These would not.
static void expect_samples(array a, pattern p) {
  const uint64_t edge = (uint64_t)1 << 31,
                 places[] = {
                     0,           1,          edge - 1, edge, 2 * edge - 1, 2 * edge, random_below(a.count),
                     a.count - 2, a.count - 1};
  size_t size = ups_type_size(ups_type_scalar(a.kind));
  for (const uint64_t *i = places; i < places + LENGTH(places); i++) {
    if (*i >= a.count) continue;
    void *item = &(uint64_t){0};
    must(ups_context_copy(context, item, (char *)a.memory.data + *i * size, size, NULL, &error));
    double got = get_number(a.kind, item, 0);
    tap_expect(got == (double)pattern_at(&p, *i), "item %" PRIu64 ": got %.17g, expected %" PRIu64, *i, got,
               pattern_at(&p, *i));
  }
}

static void expect_pattern(array a, pattern p) {
  const ups_iter *wrong = MAP(OP(NOT_EQUAL), TYPE(BOOL), items_of(a.kind), pattern_iter(a.kind));
  static const ups_plan *plans[UPS_FLOAT64 + 1];
  if (!plans[a.kind])
    plans[a.kind] = PLAN(reduce, .input = wrong, .op = OP(ADD), .output = items_of(UPS_UINT64));
  pass_arg(a.memory);
  pass_pattern(p);
  uint64_t *wrong_count = pass_poisoned(TYPE(UINT64), 1);
  trial_note("whose output is the number of wrong items");
  if (run(plans[a.kind], a.count)) expect_samples(a, p);
  *wrong_count = 0;
  verify();
}

static void release(array a) { ups_context_release(context, a.memory.data); }

static void sum(array from, array to, shape s, uint64_t flags) {
  pass_arg(from.memory);
  pass_arg(to.memory);
  if (flags & UPS_AXIS) pass_shape(s);
  run(PLAN(scan, .input = items_of(from.kind), .op = OP(ADD), .output = items_of(to.kind), .flags = flags),
      s.length);
  verify();
}

static void sum_in_place(int32_t kind, shape s, uint64_t flags, pattern before, pattern after) {
  array a = new_array(kind, s.outer * s.length * s.inner);
  fill(a, before);
  sum(a, a, s, flags);
  expect_pattern(a, after);
  release(a);
}

static void flat_scans(void) {
  tap_begin("an int64 sum in place past 2^32 items");
  uint64_t n = sized(((uint64_t)1 << 32) + 1, 4097);
  sum_in_place(UPS_INT64, FLAT(n), 0, (pattern){.width = 1, .steps = {1, n - 1}},
               (pattern){.width = n, .steps = {1, n - 1}});
  tap_begin("an int32 sum of 2^30 + 1 items reads nothing past them");
  n = sized((1 << 30) + 1, 8193);
  sum_in_place(UPS_INT32, FLAT(n), 0, ALL(1), RAMPS(1, n));
}

static void axis_scans(void) {
  tap_begin("float64 rows whose product is past 2^32");
  shape s = {29, sized(150039552, 300), 1};
  sum_in_place(UPS_FLOAT64, s, UPS_AXIS, ALL(1), RAMPS(1, s.length));

  tap_begin("float32 columns whose product is past 2^32");
  s = (shape){1, sized(309504, 39), sized(16384, 256)};
  sum_in_place(UPS_FLOAT32, s, UPS_AXIS, ALL(1), RAMPS(s.inner, s.length));

  tap_begin("an axis of length 1 between extents whose product is past 2^32");
  array input = new_array(UPS_FLOAT32, s.length * s.inner), output = new_array(UPS_FLOAT32, input.count);
  fill(input, ALL(0));
  fill(output, ALL(1));
  sum(input, output, (shape){s.length, 1, s.inner}, UPS_AXIS);
  expect_pattern(output, ALL(0));
  release(input);
  release(output);
}

static void maximum(void) {
  tap_begin("the maximum of exactly INT_MAX counted items");
  uint64_t n = sized(INT32_MAX, tier == TIER_HOST && !keep_small ? INT32_MAX : INT16_MAX);
  PASS(uint64_t, 0);
  uint64_t *result = pass_poisoned(TYPE(UINT64), 1);
  run(PLAN(reduce, .input = counting(TYPE(UINT64)), .op = OP(MAX), .output = items_of(UPS_UINT64)), n);
  *result = n - 1;
  verify();
}

static void bytes(void) {
  tap_begin("a partition of 3 * 2^30 bytes");
  array input = new_array(UPS_INT8, sized((uint64_t)3 << 30, 3 << 12)),
        selected = new_array(UPS_INT8, input.count);
  fill(input, (pattern){.slope = 1, .stretch = 1, .period = 2});
  fill(selected, ALL(7));
  pass_arg(input.memory);
  pass_arg(selected.memory);
  uint64_t *count = pass_poisoned(TYPE(UINT64), 1);
  run(PLAN(partition, .input = items_of(UPS_INT8), .predicate = OP(LOGICAL_NOT),
           .selected = items_of(UPS_INT8), .counts = items_of(UPS_UINT64)),
      input.count);
  *count = input.count / 2;
  verify();
  expect_pattern(selected, (pattern){.slope = 7, .stretch = input.count / 2, .period = 2});
  release(input);
  release(selected);

  tap_begin("a difference of bytes in place past 2^32 items");
  array a = new_array(UPS_INT8, sized(((uint64_t)1 << 32) + 5, 8197));
  fill(a, (pattern){.width = a.count, .steps = {1, a.count - 2}});
  pass_arg(a.memory);
  pass_arg(a.memory);
  run(PLAN(difference, .input = items_of(UPS_INT8), .op = OP(SUB), .output = items_of(UPS_INT8)), a.count);
  verify();
  expect_pattern(a, (pattern){.width = 1, .steps = {1, a.count - 2}});
  release(a);
}

int main(void) {
  suite_begin();
  flat_scans();
  axis_scans();
  maximum();
  bytes();
  return suite_end();
}
