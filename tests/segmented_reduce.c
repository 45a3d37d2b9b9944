// Reductions of segments that begin and end offsets mark.
#include "support/folds.h"
#include <stdlib.h>
#include <string.h>

enum { ADJACENT, SHUFFLED, OVERLAPPING, WILD, NO_SEGMENTS, LAYOUTS };
static const char *const layout_names[] = {"adjacent", "shuffled", "overlapping", "wild", "none"};

typedef struct segment {
  int64_t begin, end;
} segment;

// Cuts the items at random heads, with some empty segments between.
static uint64_t adjacent_segments(segment *segments, uint64_t n) {
  unsigned char *heads = allocate(n);
  random_heads(heads, n);
  uint64_t count = 0;
  for (int64_t begin = 0, i = 1; i <= (int64_t)n; i++) {
    if (i < (int64_t)n && !heads[i]) continue;
    if (random_below(8) == 0) segments[count++] = (segment){begin, begin};
    segments[count++] = (segment){begin, i};
    begin = i;
  }
  free(heads);
  return count;
}

static int64_t wild_offset(uint64_t n) {
  const int64_t offsets[] = {-1,
                             INT64_MIN,
                             INT64_MAX,
                             (int64_t)n + 1,
                             ((int64_t)1 << 32) + 1,
                             (int64_t)random_below(n),
                             (int64_t)random_below(n)};
  return offsets[random_below(LENGTH(offsets))];
}

// `segments` has room for 2 n + 16.
static uint64_t random_segments(segment *segments, uint64_t n, unsigned layout) {
  trial_note("%s", layout_names[layout]);
  if (layout == NO_SEGMENTS) return 0;
  uint64_t count = layout <= SHUFFLED ? adjacent_segments(segments, n) : 1 + random_below(16);
  for (uint64_t i = 0; i < count; i++) {
    if (layout == SHUFFLED) {
      segment *other = &segments[random_below(i + 1)], held = *other;
      *other = segments[i];
      segments[i] = held;
    } else if (layout == OVERLAPPING) {
      uint64_t begin = random_below(n / 2);
      segments[i] = (segment){(int64_t)begin, (int64_t)(begin + random_below(n - begin + 1))};
    } else if (layout == WILD) {
      segments[i].begin = wild_offset(n);
      segments[i].end = wild_offset(n);
    }
  }
  return count;
}

static void segments_trial(const fold *f, uint64_t n, unsigned layout) {
  const item_kind *kind = f->kind;
  segment *segments = allocate((2 * n + 16) * sizeof *segments);
  uint64_t count = random_segments(segments, n, layout);
  const unsigned char *input = pass_kind(kind, n, true);
  const void *state = pass_state(kind, f->form);
  unsigned char *output = pass_kind(kind, count, false);
  const unsigned char *init = pass_kind(kind, 1, true);
  int64_t *begins = pass_poisoned(TYPE(INT64), count), *ends = pass_poisoned(TYPE(INT64), count);
  for (uint64_t s = 0; s < count; s++) {
    begins[s] = segments[s].begin;
    ends[s] = segments[s].end;
  }
  free(segments);
  int64_t used = (int64_t)(f->options & DEVICE_COUNT ? pass_count(n) : n);
  PASS(uint64_t, count);
  run(f->plan, n);
  for (uint64_t s = 0; s < count; s++) {
    void *result = memcpy(output + s * kind->size, init, kind->size);
    for (int64_t i = begins[s] < 0 ? 0 : begins[s]; i < ends[s] && i < used; i++)
      combine(kind, state, result, input + i * kind->size, result);
  }
  verify();
}

static void kinds_and_layouts(void) {
  static const int kinds[] = {BYTE, WORD, PACKED, LONG, TRIPLE, MATRIX, KIBIBYTE};
  for (size_t row = 0; row < LENGTH(kinds); row++) {
    fold f = {&item_kinds[kinds[row]], cover(row, 0, FORMS), cover(row, 1, 4) ? 0 : DEVICE_COUNT, NULL};
    tap_begin("reduce by offsets of %s%s", form_name(f.kind, f.form), f.options ? ", device count" : "");
    const ups_iter *items = pointer_to(f.kind->type()), *offsets = pointer_to(TYPE(INT64));
    f.plan = PLAN(reduce, .input = items, .op = combine_op(f.kind, f.form), .output = items, .init = items,
                  .begins = offsets, .ends = offsets, .count = f.options ? pointer_to(TYPE(UINT64)) : NULL);
    unsigned turn = 0;
    // Each item may bring two offsets.
    FOR_SIZES(n, f.kind->size + 4, kinds[row] == TRIPLE ? LARGE : USUAL) {
      segments_trial(&f, n, ADJACENT);
      if (n <= most_items(f.kind->size, USUAL) / 4) segments_trial(&f, n, 1 + turn++ % (LAYOUTS - 1));
    }
  }
}

static void one_array_of_offsets(void) {
  tap_begin("sums by one array of uint32 offsets, with no initial value");
  const ups_iter *offset_iter = pointer_to(TYPE(UINT32));
  const ups_plan *plan = PLAN(reduce, .input = counting(TYPE(INT32)), .op = OP(ADD),
                              .output = pointer_to(TYPE(INT64)), .begins = offset_iter, .ends = offset_iter);
  PASS(int32_t, 1);
  int64_t *sums = pass_poisoned(TYPE(INT64), 5);
  ups_arg offsets = buffer_arg(pass_items(TYPE(UINT32), 6, (uint32_t[]){0, 3, 3, 10000, 9990, UINT32_MAX}));
  pass_arg((ups_arg){(void *)((uintptr_t)offsets.data + sizeof(uint32_t)), offsets.size - sizeof(uint32_t)});
  PASS(uint64_t, 5);
  run(plan, 10000);
  memcpy(sums, (int64_t[]){6, 0, 50004994, 0, 99955}, 5 * sizeof *sums);
  verify();
}

int main(void) {
  suite_begin();
  kinds_and_layouts();
  one_array_of_offsets();
  return suite_end();
}
