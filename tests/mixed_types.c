// Arguments and results of different types lose nothing on their way through a built-in operator.
#include "support/build.h"
#include "support/trial.h"
#include <math.h>
#include <string.h>

#define ITEMS(type, c_type, ...) pass_items(type, LENGTH(((c_type[]){__VA_ARGS__})), (c_type[]){__VA_ARGS__})
// Passes the output, runs on as many items as are given, and expects those.
#define GIVES(plan, type, c_type, ...) gives(plan, type, LIST(c_type, __VA_ARGS__))

static void gives(const ups_plan *plan, const ups_type *type, const void *expected, size_t count) {
  void *output = pass_poisoned(type, count);
  run(plan, count);
  memcpy(output, expected, count * ups_type_size(type));
  verify();
}

static const ups_plan *pairwise(const ups_op *op, const ups_type *x, const ups_type *y,
                                const ups_type *result) {
  return PLAN(transform, INPUTS(pointer_to(x), pointer_to(y)), .op = op, .output = pointer_to(result));
}

static void integers_into_floats(void) {
  tap_begin("a difference of large integers into float32 is exact");
  ITEMS(TYPE(INT64), int64_t, 1LL << 60, (1LL << 60) + 5, (1LL << 60) - 2);
  GIVES(
      PLAN(difference, .input = pointer_to(TYPE(INT64)), .op = OP(SUB), .output = pointer_to(TYPE(FLOAT32))),
      TYPE(FLOAT32), float, 0x1p60F, 5, -7);

  tap_begin("int32 and float32 meet in float64");
  ITEMS(TYPE(INT32), int32_t, (1 << 24) + 1);
  ITEMS(TYPE(FLOAT32), float, 1 << 24);
  GIVES(pairwise(OP(SUB), TYPE(INT32), TYPE(FLOAT32), TYPE(FLOAT32)), TYPE(FLOAT32), float, 1);

  tap_begin("int64 is rounded to bfloat16 once");
  const int64_t past_tie = (1LL << 60) + (1LL << 52) + 1;
  ITEMS(TYPE(INT64), int64_t, past_tie, -past_tie, past_tie - 1);
  GIVES(PLAN(transform, INPUTS(pointer_to(TYPE(INT64))), .op = OP(IDENTITY),
             .output = pointer_to(TYPE(BFLOAT16))),
        TYPE(BFLOAT16), uint16_t, 0x5d81, 0xdd81, 0x5d80);
}

static void signs_and_bools(void) {
  tap_begin("a signed quotient keeps its sign in an unsigned result");
  ITEMS(TYPE(INT32), int32_t, -6);
  ITEMS(TYPE(INT32), int32_t, 2);
  GIVES(pairwise(OP(DIV), TYPE(INT32), TYPE(INT32), TYPE(UINT64)), TYPE(UINT64), int64_t, -3);

  tap_begin("any nonzero byte is true");
  ITEMS(TYPE(BOOL), uint8_t, 2, 2);
  ITEMS(TYPE(BOOL), uint8_t, 1, 0);
  GIVES(pairwise(OP(EQUAL), TYPE(BOOL), TYPE(BOOL), TYPE(BOOL)), TYPE(BOOL), uint8_t, 1, 0);
}

static void complex_numbers(void) {
  typedef struct {
    float re, im;
  } pair;
  tap_begin("float64 into complex64 works in complex128");
  ITEMS(TYPE(FLOAT64), double, 0x1p40 + 1);
  ITEMS(TYPE(FLOAT64), double, 0x1p40);
  GIVES(pairwise(OP(SUB), TYPE(FLOAT64), TYPE(FLOAT64), TYPE(COMPLEX64)), TYPE(COMPLEX64), pair, {1, 0});

  tap_begin("complex division by infinity, by zero and by a number whose square overflows");
  ITEMS(TYPE(COMPLEX64), pair, {1, 0}, {1, -1}, {0x1p100F, 0x1p100F});
  ITEMS(TYPE(COMPLEX64), pair, {INFINITY, 0}, {0, 0}, {0x1p100F, 0x1p100F});
  GIVES(pairwise(OP(DIV), TYPE(COMPLEX64), TYPE(COMPLEX64), TYPE(COMPLEX64)), TYPE(COMPLEX64), pair, {0, 0},
        {INFINITY, -INFINITY}, {1, 0});
}

static void zips(void) {
  const ups_iter *reals = pointer_to(TYPE(FLOAT64)), *ints = pointer_to(TYPE(INT32));
  tap_begin("a zip accumulates in the wider type of each part");
  ITEMS(TYPE(FLOAT64), double, 0.5, 0.5, 0.5, 0.5);
  ITEMS(TYPE(FLOAT64), double, 0, 0, 0, 0);
  GIVES(PLAN(scan, .input = ZIP(reals, reals), .op = OP(ADD), .output = ZIP(ints, discard(TYPE(INT32)))),
        TYPE(INT32), int32_t, 0, 1, 1, 2);

  tap_begin("arguments that no one type holds are refused");
  const ups_iter *const pairs[][2] = {{ZIP(reals, reals), ZIP(ints, ints)}, {pointer_to(TYPE(UINT64)), ints}};
  for (size_t i = 0; i < LENGTH(pairs); i++) {
    ups_plan *plan = NULL;
    const ups_transform_desc *desc =
        DESC(transform, INPUTS(pairs[i][0], pairs[i][1]), .op = OP(EQUAL), .output = pointer_to(TYPE(BOOL)));
    refused(ups_plan_new_transform(context, desc, &plan, &error), UPS_ERROR_ARGUMENT, "holds both");
  }
}

int main(void) {
  suite_begin();
  integers_into_floats();
  signs_and_bools();
  complex_numbers();
  zips();
  return suite_end();
}
