// Outputs so large that the CPU writes them past its cache, from every offset that their types allow.
#include "support/items.h"
#include <string.h>

enum { BYTES = 33 << 20, TRIALS = 3 };

// Items are arrays of 16-bit words, so that wide ones may start anywhere in a cache line.
static void check(const char *algorithm, size_t words) {
  tap_begin("%s of %zu-byte items", algorithm, 2 * words);
  const bool is_scan = !strcmp(algorithm, "scan"), is_transform = !strcmp(algorithm, "transform");
  const ups_type *type = words > 1 ? array_of(TYPE(UINT16), words) : TYPE(UINT16);
  const ups_iter *items = pointer_to(type);
  const ups_plan *plan = is_scan        ? PLAN(scan, .input = items, .op = OP(ADD), .output = items)
                         : is_transform ? PLAN(transform, INPUTS(items), .op = OP(NEGATE), .output = items)
                                        : PLAN(difference, .input = items, .op = OP(SUB), .output = items);
  for (size_t trial = 0; trial < TRIALS; trial++) {
    uint64_t n = BYTES / (2 * words) + random_below(100);
    const uint16_t *x = pass_random(type, n);
    uint16_t *y = pass(buffer_at(type, n, 2 * random_below(32) * (trial ? words : 1)));
    run(plan, n);
    for (uint64_t i = 0; i < n * words; i++)
      y[i] = (uint16_t)(is_transform ? -x[i]
                        : i < words  ? x[i]
                                     : x[i] + (is_scan ? y[i - words] : -x[i - words]));
    verify();
  }
}

// The input passes through a tile on its way.
static void converted_difference(void) {
  tap_begin("right difference of converted items");
  const ups_plan *plan = PLAN(difference, .input = pointer_to(TYPE(UINT8)), .op = OP(SUB),
                              .output = pointer_to(TYPE(INT64)), .flags = UPS_RIGHT);
  for (size_t trial = 0; trial < TRIALS; trial++) {
    uint64_t n = BYTES / sizeof(int64_t) + random_below(100);
    const uint8_t *x = pass_random(TYPE(UINT8), n);
    int64_t *y = pass(buffer_at(TYPE(INT64), n, sizeof(int64_t) * random_below(8)));
    run(plan, n);
    for (uint64_t i = 0; i < n; i++) y[i] = x[i] - (i + 1 < n ? x[i + 1] : 0);
    verify();
  }
}

int main(void) {
  suite_begin();
  if (tier == TIER_EMULATOR || tier == TIER_JIT || keep_small) {
    tap_skip("large outputs", "this run keeps inputs small");
    return suite_end();
  }
  check("scan", 1);
  for (size_t words = 1; words <= 32; words *= 32) {
    check("difference", words);
    check("transform", words);
  }
  converted_difference();
  return suite_end();
}
