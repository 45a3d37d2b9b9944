// Scans that start afresh at head flags or at changes of key.
#include "support/folds.h"

static void zipped_keys(void) {
  tap_begin("a scan by two zipped keys numbers the items of each run");
  const ups_type *word = TYPE(UINT32);
  const ups_plan *plan = PLAN(scan, .input = constant(word), .op = OP(ADD), .output = pointer_to(word),
                              .keys = ZIP(pointer_to(TYPE(UINT8)), pointer_to(TYPE(FLOAT64))));
  FOR_SIZES(n, sizeof(double), USUAL) {
    PASS(uint32_t, 1);
    uint32_t *output = pass_poisoned(word, n);
    uint8_t *first = pass_poisoned(TYPE(UINT8), n);
    double *second = pass_poisoned(TYPE(FLOAT64), n);
    for (uint64_t i = 0; i < n; i++) {
      first[i] = (uint8_t)(i / 1000);
      // Zeros of both signs are one key.
      second[i] = i / 777 % 2 ? 0.5 : i % 2 ? 0.0 : -0.0;
    }
    run(plan, n);
    for (uint64_t i = 0; i < n; i++) output[i] = i % 1000 && i % 777 ? output[i - 1] + 1 : 1;
    verify();
  }
}

int main(void) {
  static const unsigned cuts[] = {HEADS, KEYS, RISING_KEYS};
  suite_begin();
  for (size_t row = 0; row < ITEM_KINDS; row++) {
    unsigned options =
        cuts[cover(row, 0, LENGTH(cuts))] | cover_scan_options(row) | (cover(row, 1, 5) ? 0 : DEVICE_COUNT);
    fold f = fold_begin(&item_kinds[row], cover(row, 2, FORMS), options);
    FOR_SIZES(n, f.kind->size, row == WORD || row == LONG ? LARGE : USUAL) fold_trial(&f, FLAT(n));
  }
  zipped_keys();
  return suite_end();
}
