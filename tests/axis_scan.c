// Scans along the middle of outer x length x inner.
#include "support/folds.h"

SHARED_SOURCE(
    step_source, typedef struct { uint32_t a, b; } step; step then(step l, step r) {
      r.b += r.a * l.b;
      r.a *= l.a;
      return r;
    })

static void kinds_and_options(void) {
  static const int again[] = {WORD, WORD, LONG};
  for (size_t row = 0; row < ITEM_KINDS + LENGTH(again); row++) {
    const item_kind *kind = &item_kinds[row < ITEM_KINDS ? (int)row : again[row - ITEM_KINDS]];
    fold f = fold_begin(kind, cover(row, 0, FORMS), UPS_AXIS | cover_scan_options(row));
    fold_shapes(&f, row == WORD ? LARGE : USUAL);
  }
}

static void zipped_recurrence(bool reverse) {
  tap_begin("h = a h + b over zipped arrays%s, from a state per lane, storing only h",
            reverse ? ", in reverse" : "");
  const ups_type *word = TYPE(UINT32);
  const ups_iter *words = pointer_to(word), *only_h = ZIP(discard(word), words);
  const ups_plan *plan =
      PLAN(scan, .input = ZIP(pointer_to(TYPE(UINT8)), words), .op = source_op(step_source, "then", NULL),
           .output = only_h, .init = ZIP(constant(word), words), .total = only_h,
           .flags = UPS_AXIS | (reverse ? UPS_REVERSE : 0));
  FOR_SIZES(n, sizeof(step), USUAL) {
    shape s = random_shape(n + 1);
    uint64_t lanes = s.outer * s.inner, items = lanes * s.length;
    uint8_t *a = pass_random(TYPE(UINT8), items);
    uint32_t *b = pass_random(word, items), *h = pass_poisoned(word, items);
    for (uint64_t i = 0; i < items; i++) a[i] |= 1;
    PASS(uint32_t, 1);
    uint32_t *state = pass(pass_random(word, lanes));
    pass_shape(s);
    run(plan, s.length);
    for (uint64_t lane = 0; lane < lanes; lane++)
      for (uint64_t t = 0; t < s.length; t++) {
        uint64_t i = item_index(s, lane, reverse ? s.length - 1 - t : t);
        h[i] = state[lane] = a[i] * state[lane] + b[i];
      }
    verify();
  }
}

int main(void) {
  suite_begin();
  kinds_and_options();
  zipped_recurrence(false);
  zipped_recurrence(true);
  return suite_end();
}
