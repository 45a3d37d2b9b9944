// Transform and for-each.
#include "support/items.h"

SHARED_SOURCE(
    blend_source, double blend(uint8_t a, int32_t b, double c) { return a * c - b; })

static void two_inputs(size_t row, const item_kind *kind) {
  unsigned form = cover(row, 0, FORMS);
  bool device_count = cover(row, 1, 3) == 0;
  tap_begin("transform of two inputs of %s%s", form_name(kind, form), device_count ? ", device count" : "");
  const ups_iter *items = pointer_to(kind->type());
  const ups_plan *plan = PLAN(transform, INPUTS(items, items), .op = combine_op(kind, form), .output = items,
                              .count = device_count ? pointer_to(TYPE(UINT64)) : NULL);
  FOR_SIZES(bound, kind->size, USUAL) {
    unsigned char *a = pass_kind(kind, bound, true), *b = pass_kind(kind, bound, true);
    const void *state = pass_state(kind, form);
    unsigned char *output = random_below(2) ? pass_kind(kind, bound, false) : pass(random_below(2) ? a : b);
    uint64_t n = device_count ? pass_count(bound) : bound;
    run(plan, bound);
    for (size_t at = 0; at < n * kind->size; at += kind->size)
      combine(kind, state, a + at, b + at, output + at);
    verify();
  }
}

static void mixed_inputs(void) {
  tap_begin("transform of three inputs of different types");
  const ups_plan *plan =
      PLAN(transform, INPUTS(pointer_to(TYPE(UINT8)), pointer_to(TYPE(INT32)), counting(TYPE(FLOAT64))),
           .op = source_op(blend_source, "blend", NULL), .output = pointer_to(TYPE(FLOAT64)));
  FOR_SIZES(n, sizeof(double), USUAL) {
    const uint8_t *a = pass_random(TYPE(UINT8), n);
    const int32_t *b = pass_random(TYPE(INT32), n);
    PASS(double, -2.5);
    double *output = pass_poisoned(TYPE(FLOAT64), n);
    run(plan, n);
    for (uint64_t i = 0; i < n; i++) output[i] = blend(a[i], b[i], (double)i - 2.5);
    verify();
  }
}

static void for_each(int32_t convention) {
  static const char source[] = "typedef struct { uint32_t *cells; } board;\n"
                               "void mark(const board *b, uint64_t i, uint8_t x) { b->cells[i] += x; }\n"
                               "void mark_by_pointer(void *b, const void *i, const void *x) {\n"
                               "  mark((const board *)b, *(const uint64_t *)i, *(const uint8_t *)x);\n"
                               "}";
  tap_begin("for-each by %s visits every item once", convention ? "pointer" : "value");
  const ups_op *op =
      source_op(source, convention ? "mark_by_pointer" : "mark",
                OPTIONS(.state = opaque_of(sizeof(void *), sizeof(void *)), .convention = convention));
  const ups_plan *plan = PLAN(transform, INPUTS(counting(TYPE(UINT64)), pointer_to(TYPE(UINT8))), .op = op);
  FOR_SIZES(n, sizeof(uint32_t), USUAL) {
    PASS(uint64_t, 0);
    const uint8_t *input = pass_random(TYPE(UINT8), n);
    uint32_t *cells = buffer_of(TYPE(UINT32), n);
    PASS(void *, buffer_arg(cells).data);
    run(plan, n);
    for (uint64_t i = 0; i < n; i++) cells[i] += input[i];
    verify();
  }
}

int main(void) {
  static const int kinds[] = {BYTE, THREE_BYTES, WORD, TRIPLE, ALIGNED, KIBIBYTE};
  suite_begin();
  for (size_t row = 0; row < LENGTH(kinds); row++) two_inputs(row, &item_kinds[kinds[row]]);
  mixed_inputs();
  for_each(UPS_BY_VALUE);
  for_each(UPS_BY_POINTER);
  return suite_end();
}
