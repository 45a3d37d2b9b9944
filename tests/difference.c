// Adjacent difference: left and right, copying and in place.
#include "support/items.h"
#include <string.h>

static void check_kind(size_t row, const item_kind *kind, reach how_far) {
  unsigned form = cover(row, 0, FORMS);
  bool right = cover(row, 1, 2), device_count = how_far == USUAL && cover(row, 2, 3) == 0;
  tap_begin("%s difference of %s%s", right ? "right" : "left", form_name(kind, form),
            device_count ? ", device count" : "");
  const ups_iter *items = pointer_to(kind->type());
  const ups_plan *plan =
      PLAN(difference, .input = items, .op = combine_op(kind, form), .output = items,
           .count = device_count ? pointer_to(TYPE(UINT64)) : NULL, .flags = right ? UPS_RIGHT : 0);
  size_t size = kind->size;
  FOR_SIZES(bound, size, how_far) {
    unsigned char *input = pass_kind(kind, bound, true);
    const void *state = pass_state(kind, form);
    unsigned char *output = random_below(2) ? pass(input) : pass_kind(kind, bound, false);
    if (output == input) trial_note("in place");
    uint64_t n = device_count ? pass_count(bound) : bound;
    run(plan, bound);
    // In this order, no item is read after it has been replaced.
    for (uint64_t step = 0; step < n; step++) {
      size_t at = (right ? step : n - 1 - step) * size;
      if (step == n - 1)
        memmove(output + at, input + at, size);
      else
        combine(kind, state, input + at, right ? input + at + size : input + at - size, output + at);
    }
    verify();
  }
}

static void widening(void) {
  tap_begin("differences of uint8 into int16 do not wrap");
  const ups_plan *plan =
      PLAN(difference, .input = pointer_to(TYPE(UINT8)), .op = OP(SUB), .output = pointer_to(TYPE(INT16)));
  FOR_SIZES(n, sizeof(int16_t), USUAL) {
    const uint8_t *input = pass_random(TYPE(UINT8), n);
    int16_t *output = pass_poisoned(TYPE(INT16), n);
    run(plan, n);
    for (uint64_t i = 0; i < n; i++) output[i] = (int16_t)(input[i] - (i ? input[i - 1] : 0));
    verify();
  }
}

// Two inputs that read an array through an address that they are given as a value.
static const char unseen_source[] =
    "void advance(uint32_t **at, const uint64_t *offset) { *at += *offset; }\n"
    "void fetch(uint32_t **at, uint32_t *item) { *item = **at; }\n"
    "uint32_t look_up(uint64_t address, uint64_t i) { return ((uint32_t *)address)[i]; }";

static const ups_iter *unseen_input(bool is_custom) {
  if (!is_custom)
    return MAP(source_op(unseen_source, "look_up", NULL), TYPE(UINT32), constant(TYPE(UINT64)),
               counting(TYPE(UINT64)));
  const ups_op_options *options = OPTIONS(.convention = UPS_BY_POINTER);
  return custom(DESC(custom, .type = TYPE(UINT32), .state = opaque_of(sizeof(void *), sizeof(void *)),
                     .advance = source_op(unseen_source, "advance", options),
                     .read = source_op(unseen_source, "fetch", options)));
}

static void in_place_unseen(bool is_custom) {
  tap_begin("a difference works in place when a %s hides that it does",
            is_custom ? "custom iterator" : "transform");
  const ups_plan *plan =
      PLAN(difference, .input = unseen_input(is_custom), .op = OP(SUB), .output = pointer_to(TYPE(UINT32)));
  FOR_SIZES(n, sizeof(uint32_t), USUAL) {
    uint32_t *items = buffer_of(TYPE(UINT32), n);
    random_fill(items, n * sizeof *items);
    PASS(void *, buffer_arg(items).data);
    if (!is_custom) PASS(uint64_t, 0);
    pass(items);
    run(plan, n);
    for (uint64_t i = n; i-- > 1;) items[i] -= items[i - 1];
    verify();
  }
}

int main(void) {
  static const int kinds[] = {WORD,   LONG,      BYTE,   SHORT,  THREE_BYTES,
                              TRIPLE, WIDE_PAIR, NESTED, MATRIX, KIBIBYTE};
  suite_begin();
  for (size_t row = 0; row < LENGTH(kinds); row++)
    check_kind(row, &item_kinds[kinds[row]], row < 2 ? LARGE : USUAL);
  widening();
  in_place_unseen(true);
  in_place_unseen(false);
  return suite_end();
}
