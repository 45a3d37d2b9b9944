// Partition, select and unique: stable, and writing nothing past their counts.
#include "support/folds.h"
#include <stdlib.h>
#include <string.h>

typedef enum splitter { BY_PREDICATE, THREE_WAYS, BY_MASK, BY_KEYS, BY_RISING_KEYS } splitter;
typedef enum rest_form { NO_REST, DISCARDED_REST, KEPT_REST, BACKWARD_REST } rest_form;
static const char *const splitter_names[] = {"a predicate", "two predicates", "a mask", "keys", "same_key"};
static const char *const rest_names[] = {"absent", "discarded", "kept", "backward"};

static const struct row {
  int kind;
  splitter by;
  rest_form rest;
  reach how_far;
} rows[] = {
    {BYTE, BY_PREDICATE, KEPT_REST, LARGE},
    {WORD, BY_PREDICATE, NO_REST, LARGE},
    {LONG, THREE_WAYS, KEPT_REST, LARGE},
    {SHORT, BY_PREDICATE, BACKWARD_REST, USUAL},
    {THREE_BYTES, BY_PREDICATE, DISCARDED_REST, USUAL},
    {WIDE_PAIR, BY_PREDICATE, KEPT_REST, USUAL},
    {KIBIBYTE, BY_PREDICATE, KEPT_REST, USUAL},
    {BYTE, THREE_WAYS, KEPT_REST, USUAL},
    {PACKED, THREE_WAYS, NO_REST, USUAL},
    {MATRIX, THREE_WAYS, KEPT_REST, USUAL},
    {WORD, BY_MASK, KEPT_REST, USUAL},
    {BYTE, BY_MASK, NO_REST, USUAL},
    {TRIPLE, BY_MASK, BACKWARD_REST, USUAL},
    {OPAQUE, BY_MASK, DISCARDED_REST, USUAL},
    {PAIR, BY_KEYS, NO_REST, USUAL},
    {NESTED, BY_RISING_KEYS, KEPT_REST, USUAL},
};

// Out of 256: none, about 1%, half, 99% and all.
static uint32_t random_limit(void) {
  static const uint32_t limits[] = {0, 3, 3, 128, 128, 128, 253, 253, 256};
  uint32_t limit = limits[random_below(LENGTH(limits))];
  trial_note("limit %u", limit);
  return limit;
}

// Passes what splits the items where that is not a predicate, and marks those to select.
static void pass_marks(splitter by, unsigned char *marks, uint64_t n) {
  if (by == BY_MASK) {
    uint32_t limit = random_limit();
    for (uint64_t i = 0; i < n; i++) marks[i] = random_below(256) < limit ? 1 + i % 255 : 0;
    pass_items(TYPE(UINT8), n, marks);
  } else if (by >= BY_KEYS) {
    random_heads(marks, n);
    marks[0] = 1;
    pass_keys(marks, n, by == BY_RISING_KEYS);
  }
}

static void partition_trial(const struct row *row, const ups_plan *plan, bool device_count, uint64_t bound) {
  const item_kind *kind = &item_kinds[row->kind];
  size_t predicates = row->by == THREE_WAYS ? 2 : row->by == BY_PREDICATE,
         counted = 1 + (row->by == THREE_WAYS);
  unsigned char *input = pass_kind(kind, bound, true), *marks = allocate(bound);
  uint32_t limits[2] = {0};
  for (size_t i = 0; i < predicates; i++) PASS(uint32_t, limits[i] = random_limit());
  bool in_place = row->rest <= DISCARDED_REST && row->by != THREE_WAYS && random_below(2);
  if (in_place) trial_note("in place");
  unsigned char *selected = in_place ? pass(input) : pass_kind(kind, bound, false), *outputs[3] = {selected};
  if (row->by == THREE_WAYS) outputs[1] = pass_kind(kind, bound, false);
  if (row->rest == KEPT_REST) outputs[2] = pass_kind(kind, bound, false);
  uint64_t *counts = pass_poisoned(TYPE(UINT64), counted), lengths[3] = {0};
  pass_marks(row->by, marks, bound);
  uint64_t n = device_count ? pass_count(bound) : bound;
  run(plan, bound);

  for (uint64_t i = 0; i < n; i++) {
    const unsigned char *item = input + i * kind->size;
    int way = marks[i] || *item < limits[0] ? 0 : *item < limits[1] ? 1 : 2;
    uint64_t place = lengths[way]++;
    if (way == 2 && row->rest == BACKWARD_REST)
      memcpy(selected + (n - 1 - place) * kind->size, item, kind->size);
    else if (outputs[way])
      memmove(outputs[way] + place * kind->size, item, kind->size);
  }
  memcpy(counts, lengths, counted * sizeof *counts);
  free(marks);
  verify();
}

static void check_row(size_t index) {
  const struct row *row = &rows[index];
  const item_kind *kind = &item_kinds[row->kind];
  unsigned form = cover(index, 0, FORMS) | WITH_STATE;
  bool device_count = row->how_far == USUAL && cover(index, 1, 4) == 0;
  tap_begin("partition of %s by %s, rest %s%s", row->by <= THREE_WAYS ? form_name(kind, form) : kind->name,
            splitter_names[row->by], rest_names[row->rest], device_count ? ", device count" : "");
  const ups_iter *items = pointer_to(kind->type()), *numbers = pointer_to(TYPE(UINT64));
  const ups_op *below = row->by <= THREE_WAYS ? below_op(kind, form) : NULL;
  const ups_plan *plan = PLAN(
      partition, .input = items, .predicate = below, .second_predicate = row->by == THREE_WAYS ? below : NULL,
      .selected = items, .second_selected = row->by == THREE_WAYS ? items : NULL,
      .rest = row->rest == KEPT_REST        ? items
              : row->rest == DISCARDED_REST ? discard(kind->type())
                                            : NULL,
      .counts = numbers, .mask = row->by == BY_MASK ? pointer_to(TYPE(UINT8)) : NULL,
      .keys = row->by >= BY_KEYS ? pointer_to(TYPE(UINT16)) : NULL,
      .same_key = row->by == BY_RISING_KEYS ? rising_keys_op() : NULL, .count = device_count ? numbers : NULL,
      .flags = row->rest == BACKWARD_REST ? UPS_REST_BACKWARD : 0);
  FOR_SIZES(n, kind->size, row->how_far) partition_trial(row, plan, device_count, n);
}

static void unique_by_key(void) {
  tap_begin("unique by key of zipped keys and values, with the values in place and no counts");
  const ups_iter *key_iter = pointer_to(TYPE(UINT16)), *both = ZIP(key_iter, pointer_to(TYPE(UINT64)));
  const ups_plan *plan = PLAN(partition, .input = both, .selected = both, .keys = key_iter);
  FOR_SIZES(n, sizeof(uint64_t), USUAL) {
    uint16_t *keys = pass_poisoned(TYPE(UINT16), n);
    uint64_t *values = pass_random(TYPE(UINT64), n), mean = random_size(n), kept = 0;
    for (uint64_t i = 0; i < n; i++) keys[i] = i ? keys[i - 1] ^ (random_below(mean) == 0) : 0;
    uint16_t *unique = pass_poisoned(TYPE(UINT16), n);
    pass(values);
    pass(keys);
    run(plan, n);
    for (uint64_t i = 0; i < n; i++)
      if (!i || keys[i] != keys[i - 1]) {
        unique[kept] = keys[i];
        values[kept++] = values[i];
      }
    verify();
  }
}

static void select_then_scan(void) {
  tap_begin("a select's count stays on the target and bounds the scan that follows");
  const item_kind *kind = &item_kinds[WORD];
  const ups_iter *words = pointer_to(TYPE(UINT32)), *count_iter = pointer_to(TYPE(INT32));
  const ups_plan *selection = PLAN(partition, .input = words, .predicate = below_op(kind, 0),
                                   .selected = words, .counts = count_iter);
  const ups_plan *scan = PLAN(scan, .input = words, .op = OP(ADD), .output = words, .count = count_iter);
  FOR_SIZES(n, kind->size, USUAL) {
    uint32_t *input = pass_random(TYPE(UINT32), n), limit = random_limit(), sum = 0;
    PASS(uint32_t, limit);
    uint32_t *output = pass_poisoned(TYPE(UINT32), n);
    int32_t *count = pass_poisoned(TYPE(INT32), 1);
    run(selection, n);
    pass(pass(output));
    pass(count);
    run(scan, n);
    *count = 0;
    for (uint64_t i = 0; i < n; i++)
      if (*(uint8_t *)&input[i] < limit) output[(*count)++] = sum += input[i];
    verify();
  }
}

int main(void) {
  suite_begin();
  for (size_t i = 0; i < LENGTH(rows); i++) check_row(i);
  unique_by_key();
  select_then_scan();
  return suite_end();
}
