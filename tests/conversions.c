// Values are converted between numeric types, never reinterpreted.
#include "support/build.h"
#include "support/numbers.h"
#include "support/trial.h"
#include <math.h>

static const struct conversion {
  int32_t from, to;
  double value, expected;
} conversions[] = {
    {UPS_FLOAT32, UPS_INT8, 300, 127},
    {UPS_FLOAT32, UPS_INT8, -300, -128},
    {UPS_FLOAT32, UPS_UINT8, -1.5, 0},
    {UPS_FLOAT32, UPS_INT16, -2.9, -2},
    {UPS_FLOAT32, UPS_INT32, 0x1p31, INT32_MAX},
    {UPS_FLOAT32, UPS_INT32, NAN, 0},
    {UPS_FLOAT64, UPS_INT64, NAN, 0},
    {UPS_FLOAT64, UPS_UINT64, NAN, 0},
    {UPS_FLOAT64, UPS_UINT32, INFINITY, UINT32_MAX},
    {UPS_FLOAT64, UPS_INT64, -1e300, -0x1p63},
    {UPS_FLOAT64, UPS_INT64, 0x1p63, 0x1p63},
    {UPS_FLOAT64, UPS_UINT64, 0x1.8p63, 0x1.8p63},
    {UPS_FLOAT64, UPS_UINT64, 1e20, 0x1p64},
    {UPS_FLOAT16, UPS_UINT8, 1000, 255},
    {UPS_BFLOAT16, UPS_INT32, -7.5, -7},
    {UPS_INT32, UPS_INT8, 200, -56},
    {UPS_INT8, UPS_UINT32, -1, UINT32_MAX},
    {UPS_UINT8, UPS_INT64, 200, 200},
    {UPS_INT32, UPS_FLOAT32, 16777217, 16777216},
    {UPS_UINT64, UPS_FLOAT32, -1, 0x1p64},
    {UPS_INT32, UPS_FLOAT16, 70000, INFINITY},
    {UPS_INT32, UPS_BOOL, 256, 1},
    {UPS_FLOAT32, UPS_BOOL, 0.25, 1},
    {UPS_FLOAT64, UPS_BOOL, NAN, 1},
    {UPS_FLOAT16, UPS_BOOL, -0.0, 0},
    {UPS_BOOL, UPS_FLOAT64, 1, 1},
    {UPS_FLOAT64, UPS_FLOAT32, 1e-40, (float)1e-40},
    {UPS_FLOAT16, UPS_BFLOAT16, 257, 256},
    // Rounding to float32 on the way would make ties of these.
    {UPS_FLOAT64, UPS_FLOAT16, 1 + 0x1p-11 + 0x1p-40, 1 + 0x1p-10},
    {UPS_FLOAT64, UPS_BFLOAT16, 1 + 0x1p-8 + 0x1p-40, 1 + 0x1p-7},
};
enum { CONVERSIONS = LENGTH(conversions) };

static const ups_plan *copy_plan(const ups_iter *input, const ups_iter *output) {
  return PLAN(transform, INPUTS(input), .op = OP(IDENTITY), .output = output);
}

static void edge_values(void) {
  tap_begin("structs convert field by field: floats saturate, NaN gives 0, integers wrap");
  ups_field from[CONVERSIONS], to[CONVERSIONS];
  for (size_t i = 0; i < CONVERSIONS; i++) {
    from[i] = (ups_field){NULL, ups_type_scalar(conversions[i].from), i * sizeof(uint64_t)};
    to[i] = (ups_field){NULL, ups_type_scalar(conversions[i].to), i * sizeof(uint64_t)};
  }
  const ups_type *from_type = struct_of(CONVERSIONS * sizeof(uint64_t), 0, from, CONVERSIONS);
  const ups_type *to_type = struct_of(CONVERSIONS * sizeof(uint64_t), 0, to, CONVERSIONS);
  uint64_t *input = pass_poisoned(from_type, 1), *output = pass_poisoned(to_type, 1);
  for (size_t i = 0; i < CONVERSIONS; i++)
    set_number(conversions[i].from, &input[i], 0, conversions[i].value);
  bool ran = run(copy_plan(pointer_to(from_type), pointer_to(to_type)), 1);
  buffer_fetch(output);
  for (const struct conversion *c = conversions; ran && c < conversions + CONVERSIONS; c++) {
    double got = get_number(c->to, &output[c - conversions], 0);
    tap_expect(got == c->expected, "%s %.17g as %s: got %.17g, expected %.17g", scalar_name(c->from),
               c->value, scalar_name(c->to), got, c->expected);
  }
  verify();
}

static int32_t half_kind;
static bool both_nan32(const void *a, const void *b) {
  return isnan(*(const float *)a) && isnan(*(const float *)b);
}
static bool both_nan16(const void *a, const void *b) {
  return isnan(get_number(half_kind, a, 0)) && isnan(get_number(half_kind, b, 0));
}

static void halves(int32_t kind) {
  tap_begin("every %s widens exactly, and floats between neighbours round to the nearest even",
            scalar_name(kind));
  half_kind = kind;
  const ups_type *half = ups_type_scalar(kind);
  const ups_iter *narrow_iter = pointer_to(half), *wide_iter = pointer_to(TYPE(FLOAT32));
  const ups_plan *plan = copy_plan(ZIP(narrow_iter, wide_iter), ZIP(wide_iter, narrow_iter));
  enum { ALL = 1 << 16 };
  for (int side = -1; side <= 1; side++) {
    uint16_t *every = pass_poisoned(half, ALL);
    float *between = pass_poisoned(TYPE(FLOAT32), ALL), *widened = pass_poisoned(TYPE(FLOAT32), ALL);
    uint16_t *rounded = pass_poisoned(half, ALL);
    buffer_compare_with(widened, both_nan32);
    buffer_compare_with(rounded, both_nan16);
    for (size_t i = 0; i < ALL; i++) every[i] = (uint16_t)i;
    for (size_t i = 0; i < ALL; i++) {
      double low = get_number(kind, every, i), high = get_number(kind, every, (i + 1) % ALL);
      // The largest finite value has no upper neighbour, but the same distance decides what overflows.
      if (isinf(high)) high = 2 * low - get_number(kind, every, i - 1);
      between[i] = isinf(low) ? (float)low : (float)((low + high) / 2);
      if (side) between[i] = nextafterf(between[i], (float)side * INFINITY);
    }
    run(plan, ALL);
    for (size_t i = 0; i < ALL; i++) {
      widened[i] = (float)get_number(kind, every, i);
      set_number(kind, rounded, i, between[i]);
    }
    verify();
  }
}

enum { DEFAULT = 0 };
static const struct sum {
  int32_t input, accumulator, output, works_in;
  int64_t least, most;
} sums[] = {
    {UPS_INT8, DEFAULT, UPS_INT8, UPS_INT8, -128, 127},
    {UPS_INT32, DEFAULT, UPS_INT32, UPS_INT32, 1 << 29, INT32_MAX},
    {UPS_INT8, DEFAULT, UPS_INT64, UPS_INT64, -128, 100},
    {UPS_INT64, DEFAULT, UPS_INT16, UPS_INT64, -100000, 100000},
    {UPS_INT16, UPS_UINT8, UPS_FLOAT64, UPS_UINT8, -1000, 1000},
    {UPS_FLOAT16, DEFAULT, UPS_FLOAT16, UPS_FLOAT32, -2, 3},
    {UPS_BFLOAT16, DEFAULT, UPS_BFLOAT16, UPS_FLOAT32, 0, 3},
    {UPS_FLOAT32, UPS_FLOAT64, UPS_FLOAT32, UPS_FLOAT64, 1 << 20, 1 << 23},
};

static void running_sum(const struct sum *s) {
  tap_begin("a scan of %s into %s works in %s", scalar_name(s->input), scalar_name(s->output),
            scalar_name(s->works_in));
  const ups_type *from = ups_type_scalar(s->input), *to = ups_type_scalar(s->output);
  const ups_plan *plan = PLAN(scan, .input = pointer_to(from), .op = OP(ADD), .output = pointer_to(to),
                              .init = constant(TYPE(INT8)), .total = pointer_to(TYPE(FLOAT64)),
                              .accumulator = ups_type_scalar(s->accumulator));
  FOR_SIZES(n, ups_type_size(from) + ups_type_size(to), USUAL) {
    void *input = pass_poisoned(from, n), *output = pass_poisoned(to, n);
    for (uint64_t i = 0; i < n; i++)
      set_number(s->input, input, i, (double)(s->least + (int64_t)random_below(s->most - s->least + 1)));
    PASS(int8_t, 5);
    double *total = pass_poisoned(TYPE(FLOAT64), 1);
    run(plan, n);
    *total = 5;
    for (uint64_t i = 0; i < n; i++) {
      void *accumulator = &(uint64_t){0};
      set_number(s->works_in, accumulator, 0, *total + get_number(s->input, input, i));
      *total = get_number(s->works_in, accumulator, 0);
      set_number(s->output, output, i, *total);
    }
    verify();
  }
}

int main(void) {
  suite_begin();
  edge_values();
  halves(UPS_FLOAT16);
  halves(UPS_BFLOAT16);
  for (size_t i = 0; i < LENGTH(sums); i++) running_sum(&sums[i]);
  return suite_end();
}
