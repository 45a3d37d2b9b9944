// Flat reductions: every kind of item, form of operator and option.
#include "support/folds.h"

int main(void) {
  static const unsigned inits[] = {0, HOST_INIT, DEVICE_INIT};
  suite_begin();
  for (size_t row = 0; row < ITEM_KINDS; row++) {
    unsigned options = REDUCE | inits[cover(row, 0, LENGTH(inits))] | (cover(row, 1, 4) ? 0 : DEVICE_COUNT);
    fold f = fold_begin(&item_kinds[row], cover(row, 2, FORMS), options);
    bool large = row == BYTE || row == WORD || row == TRIPLE;
    FOR_SIZES(n, f.kind->size, large ? LARGE : USUAL) fold_trial(&f, FLAT(n));
  }
  return suite_end();
}
