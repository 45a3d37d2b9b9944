// Built-in sums and extremes of integers, for which the CPU has loops of its own.
#include "support/folds.h"
#include <string.h>

// The low bytes of a 64-bit sum are those of a narrower one.
static void reference(const uint8_t *input, size_t input_size, uint8_t *output, uint8_t *totals, size_t size,
                      shape s, uint64_t init, bool exclusive) {
  for (uint64_t lane = 0; lane < s.outer * s.inner; lane++) {
    uint64_t sum = init;
    for (uint64_t t = 0; t < s.length; t++) {
      uint64_t i = item_index(s, lane, t), item = 0, before = sum;
      memcpy(&item, input + i * input_size, input_size);
      sum += item;
      memcpy(output + i * size, exclusive ? &before : &sum, size);
    }
    memcpy(totals + lane * size, &sum, size);
  }
}

static void check(size_t row, int32_t input_kind, size_t input_size, int32_t kind, size_t size) {
  bool exclusive = cover(row, 0, 2), has_init = exclusive || cover(row, 1, 2), by_axis = cover(row, 2, 2);
  tap_begin("%s sums of %zu bytes into %zu%s%s", exclusive ? "exclusive" : "inclusive", input_size, size,
            has_init ? ", with init" : "", by_axis ? ", along an axis" : "");
  const ups_type *input_type = ups_type_scalar(input_kind), *type = ups_type_scalar(kind);
  const ups_plan *plan =
      PLAN(scan, .input = pointer_to(input_type), .op = OP(ADD), .output = pointer_to(type),
           .init = has_init ? constant(type) : NULL, .total = pointer_to(type),
           .flags = (exclusive ? UPS_EXCLUSIVE : 0) | (by_axis ? UPS_AXIS : 0));
  FOR_SIZES(n, size, USUAL) {
    shape s = by_axis && n ? random_shape(n) : FLAT(n);
    if (random_below(2)) s = (shape){s.outer, s.length * s.inner, 1};
    uint64_t count = s.outer * s.length * s.inner, init = has_init ? random_bits() : 0;
    uint8_t *input = pass_random(input_type, count);
    uint8_t *output = input_type == type && random_below(2) ? pass(input) : pass_poisoned(type, count);
    if (has_init) pass_value(&init, size);
    uint8_t *totals = pass_poisoned(type, s.outer * s.inner);
    if (by_axis) pass_shape(s);
    run(plan, s.length);
    reference(input, input_size, output, totals, size, s, init, exclusive);
    verify();
  }
}

static void reduce_bytes(int32_t builtin) {
  tap_begin("a reduce of int8 by %s", builtin == UPS_ADD ? "add" : builtin == UPS_MIN ? "min" : "max");
  const ups_iter *bytes = pointer_to(TYPE(INT8));
  const ups_plan *plan = PLAN(reduce, .input = bytes, .op = ups_op_builtin(builtin), .output = bytes,
                              .init = constant(TYPE(INT8)));
  FOR_SIZES(n, 1, USUAL) {
    // Among zeros, one item decides the result.
    int8_t *input = memset(pass_poisoned(TYPE(INT8), n), 0, n), *output = pass_poisoned(TYPE(INT8), 1);
    const int8_t lone = builtin == UPS_MIN ? -100 : 100;
    if (n) input[random_below(2) ? n - 1 : random_below(n)] = lone;
    PASS(int8_t, 0);
    run(plan, n);
    *output = (int8_t)(n ? lone : 0);
    verify();
  }
}

int main(void) {
  static const int32_t signed_kinds[] = {UPS_INT8, UPS_INT16, UPS_INT32, UPS_INT64};
  static const int32_t unsigned_kinds[] = {UPS_UINT8, UPS_UINT16, UPS_UINT32, UPS_UINT64};
  suite_begin();
  for (size_t k = 0; k < LENGTH(signed_kinds); k++) {
    check(2 * k, signed_kinds[k], 1U << k, signed_kinds[k], 1U << k);
    check(2 * k + 1, unsigned_kinds[k / 2], 1U << k / 2, unsigned_kinds[k], 1U << k);
  }
  reduce_bytes(UPS_ADD);
  reduce_bytes(UPS_MIN);
  reduce_bytes(UPS_MAX);
  return suite_end();
}
