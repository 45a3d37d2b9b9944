// Reductions along the middle of outer x length x inner.
#include "support/folds.h"

static void sums_of_a_zip(void) {
  tap_begin("sums of zipped arrays along an axis; an empty axis gives zeros");
  const ups_plan *plan =
      PLAN(reduce, .input = ZIP(pointer_to(TYPE(INT8)), counting(TYPE(UINT64))), .op = OP(ADD),
           .output = ZIP(pointer_to(TYPE(INT32)), pointer_to(TYPE(UINT64))), .flags = UPS_AXIS);
  FOR_SIZES(n, 2 * sizeof(uint64_t), USUAL) {
    shape s = n ? random_shape(n) : (shape){3, 0, 70};
    uint64_t lanes = s.outer * s.inner;
    int8_t *input = pass_random(TYPE(INT8), lanes * s.length);
    PASS(uint64_t, 0);
    int32_t *sums = pass_poisoned(TYPE(INT32), lanes);
    uint64_t *index_sums = pass_poisoned(TYPE(UINT64), lanes);
    pass_shape(s);
    run(plan, s.length);
    for (uint64_t lane = 0; lane < lanes; lane++) {
      index_sums[lane] = sums[lane] = 0;
      for (uint64_t t = 0; t < s.length; t++) {
        sums[lane] += input[item_index(s, lane, t)];
        index_sums[lane] += item_index(s, lane, t);
      }
    }
    verify();
  }
}

int main(void) {
  static const int kinds[] = {BYTE, THREE_BYTES, WORD, LONG, TRIPLE, WIDE_PAIR, NESTED, MATRIX, KIBIBYTE};
  static const unsigned inits[] = {0, HOST_INIT, DEVICE_INIT};
  suite_begin();
  for (size_t row = 0; row < LENGTH(kinds); row++) {
    fold f = fold_begin(&item_kinds[kinds[row]], cover(row, 0, FORMS),
                        REDUCE | UPS_AXIS | inits[cover(row, 1, LENGTH(inits))]);
    fold_shapes(&f, kinds[row] == WORD ? LARGE : USUAL);
  }
  sums_of_a_zip();
  return suite_end();
}
