#include "folds.h"
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PLAN_FLAGS = UPS_EXCLUSIVE | UPS_REVERSE | UPS_AXIS, ANY_KEYS = KEYS | RISING_KEYS };

// The mirrors of one run. Absent ones are NULL.
typedef struct operands {
  const void *state;
  unsigned char *input, *output, *init, *total, *heads;
} operands;

unsigned cover_scan_options(size_t row) {
  static const unsigned starts[] = {0, HOST_INIT, DEVICE_INIT, UPS_EXCLUSIVE | HOST_INIT,
                                    UPS_EXCLUSIVE | DEVICE_INIT};
  unsigned choice = cover(row, 100, 2 * LENGTH(starts));
  return starts[choice / 2] | (choice % 2 ? UPS_REVERSE : 0) | (cover(row, 101, 3) ? TOTAL : 0);
}

void random_heads(unsigned char *heads, uint64_t count) {
  uint64_t means[] = {1, 2, 4, 100, random_size(count), random_size(count), 4 * count};
  uint64_t mean = means[random_below(LENGTH(means))];
  // Heads at multiples of a size fall on the edges of tiles; a gap makes one long segment among short ones.
  bool regular = random_below(3) == 0, gap = random_below(3) == 0;
  memset(heads, 0, count);
  for (uint64_t i = regular ? 0 : random_below(2); i < count;
       i += regular ? mean : 1 + random_below(2 * mean - 1))
    if (!gap || i < count / 8 || i > count - count / 8) heads[i] = (unsigned char)(1 + random_below(255));
  trial_note("segments of %s %" PRIu64 "%s", regular ? "exactly" : "about", mean,
             gap ? " around a long one" : "");
}

void pass_keys(const unsigned char *heads, uint64_t count, bool rising) {
  uint16_t *keys = pass_poisoned(TYPE(UINT16), count), key = 0;
  // Equal keys come back in later runs. Rising keys start a run by falling by one or by staying.
  for (uint64_t i = 0; i < count; i++) {
    if (rising)
      key += heads[i] ? -(heads[i] % 2) : 1;
    else if (heads[i])
      key ^= heads[i] % 2 ? 1 : 256;
    keys[i] = key;
  }
}

const ups_op *rising_keys_op(void) {
  return source_op(
      "bool follows(uint16_t earlier, uint16_t later) { return later == (uint16_t)(earlier + 1); }",
      "follows", NULL);
}

static void begin_named(const item_kind *kind, unsigned form, unsigned options) {
  static const struct {
    unsigned option;
    const char *name;
  } names[] = {{UPS_AXIS, "axis"},
               {UPS_EXCLUSIVE, "exclusive"},
               {UPS_REVERSE, "reverse"},
               {HOST_INIT, "host init"},
               {DEVICE_INIT, "device init"},
               {TOTAL, "total"},
               {HEADS, "heads"},
               {KEYS, "keys"},
               {RISING_KEYS, "same_key"},
               {DEVICE_COUNT, "device count"}};
  char list[160] = "";
  for (size_t i = 0, used = 0; i < LENGTH(names); i++)
    if (options & names[i].option)
      used += (size_t)snprintf(list + used, sizeof list - used, ", %s", names[i].name);
  tap_begin("%s of %s%s", options & REDUCE ? "reduce" : "scan", form_name(kind, form), list);
}

fold fold_begin(const item_kind *kind, unsigned form, unsigned options) {
  // A count that the host cannot see may be 0, and then a fold needs an initial value.
  if (options & DEVICE_COUNT && options & (REDUCE | TOTAL) && !(options & HOST_INIT)) options |= DEVICE_INIT;
  // Two values of the largest kind would pass the limit on a run's values.
  if (kind->size == MOST_ITEM_BYTES && options & HOST_INIT) form &= ~(unsigned)WITH_STATE;
  begin_named(kind, form, options);

  const ups_type *type = kind->type();
  const ups_op *op = combine_op(kind, form);
  const ups_iter *items = pointer_to(type);
  const ups_iter *init = options & HOST_INIT ? constant(type) : options & DEVICE_INIT ? items : NULL;
  const ups_iter *count = options & DEVICE_COUNT ? pointer_to(TYPE(UINT64)) : NULL;
  fold f = {kind, form, options, NULL};
  if (options & REDUCE)
    f.plan = PLAN(reduce, .input = items, .op = op, .output = items, .init = init, .count = count,
                  .flags = options & PLAN_FLAGS);
  else
    f.plan = PLAN(scan, .input = items, .op = op, .output = items, .init = init,
                  .total = options & TOTAL ? items : NULL,
                  .heads = options & HEADS ? pointer_to(TYPE(UINT8)) : NULL,
                  .keys = options & ANY_KEYS ? pointer_to(TYPE(UINT16)) : NULL,
                  .same_key = options & RISING_KEYS ? rising_keys_op() : NULL, .count = count,
                  .flags = options & PLAN_FLAGS);
  return f;
}

uint64_t item_index(shape s, uint64_t lane, uint64_t position) {
  return (lane / s.inner * s.length + position) * s.inner + lane % s.inner;
}

void pass_shape(shape s) {
  PASS(uint64_t, s.outer, s.inner);
  trial_note("outer %" PRIu64 ", inner %" PRIu64, s.outer, s.inner);
}

static void reference_lane(const fold *f, const operands *o, shape s, uint64_t lane) {
  size_t size = f->kind->size;
  bool reverse = f->options & UPS_REVERSE, exclusive = f->options & UPS_EXCLUSIVE;
  const unsigned char *init = o->init && f->options & DEVICE_INIT ? o->init + lane * size : o->init;
  uint64_t first = item_index(s, lane, 0);
  any_item both[2], *before = &both[0], *after = &both[1];
  if (init) memcpy(after, init, size);

  for (uint64_t step = 0; step < s.length; step++) {
    uint64_t i = reverse ? s.length - 1 - step : step, at = (first + i * s.inner) * size;
    bool starts = step == 0 || (o->heads && o->heads[reverse ? i + 1 : i]);
    any_item *spare = before;
    before = after;
    after = spare;
    if (starts && init) memcpy(before, init, size);
    if (starts && !init)
      memcpy(after, o->input + at, size);
    else
      combine(f->kind, o->state, before, o->input + at, after);
    if (o->output) memcpy(o->output + at, exclusive ? before : after, size);
  }
  if (o->total) memcpy(o->total + lane * size, after, size);
}

static operands pass_operands(const fold *f, uint64_t count, uint64_t lanes) {
  static any_item host_init;
  const item_kind *kind = f->kind;
  operands o = {.input = pass_kind(kind, count, true)};
  o.state = pass_state(kind, f->form);
  if (f->options & REDUCE)
    o.total = pass_kind(kind, lanes, false);
  else
    o.output = random_below(3) ? pass_kind(kind, count, false) : pass(o.input);
  if (o.output == o.input) trial_note("in place");

  if (f->options & DEVICE_INIT) o.init = pass_kind(kind, lanes, true);
  if (f->options & HOST_INIT) {
    o.init = host_init.bytes;
    random_fill(o.init, kind->size);
    pass_value(o.init, kind->size);
  }
  if (f->options & TOTAL)
    o.total = f->options & DEVICE_INIT && random_below(2) ? pass(o.init) : pass_kind(kind, lanes, false);
  if (o.total && o.total == o.init) trial_note("total over init");

  if (f->options & (HEADS | ANY_KEYS)) {
    o.heads = allocate(count);
    random_heads(o.heads, count);
    if (f->options & HEADS)
      pass_items(TYPE(UINT8), count, o.heads);
    else
      pass_keys(o.heads, count, f->options & RISING_KEYS);
  }
  return o;
}

void fold_trial(const fold *f, shape s) {
  uint64_t lanes = s.outer * s.inner, bound = s.length;
  operands o = pass_operands(f, lanes * s.length, lanes);
  if (f->options & DEVICE_COUNT) s.length = pass_count(bound);
  if (f->options & UPS_AXIS) pass_shape(s);
  if (bound == 0 && lanes && o.total && !o.init) {
    run_refused(f->plan, bound, UPS_ERROR_ARGUMENT, "init");
  } else {
    if (run(f->plan, bound))
      for (uint64_t lane = 0; lane < lanes; lane++) reference_lane(f, &o, s, lane);
    verify();
  }
  free(o.heads);
}

static uint64_t random_extent(uint64_t most) {
  static const uint64_t usual[] = {1, 2, 3, 4, 5, 7, 8, 16, 17, 31, 32, 33, 61, 127, 128, 257, 1021, 4099};
  uint64_t extent = usual[random_below(LENGTH(usual))];
  return extent <= most && random_below(2) ? extent : random_size(most);
}

shape random_shape(uint64_t most) {
  uint64_t inner = random_below(4) ? random_extent(most) : 1;
  uint64_t one = random_below(3) ? random_extent(most / inner) : 1, other = most / inner / one;
  other -= random_below(other);
  return random_below(3) ? (shape){one, other, inner} : (shape){other, one, inner};
}

void fold_shapes(const fold *f, reach how_far) {
  static const shape empty[] = {{0, 5, 3}, {3, 0, 5}, {7, 0, 1}, {5, 3, 0}};
  for (size_t i = 0; i < LENGTH(empty); i++) fold_trial(f, empty[i]);
  uint64_t usual = most_items(f->kind->size, USUAL) / 4, most = most_items(f->kind->size, how_far);
  FOR_SIZES(n, f->kind->size, USUAL) {
    fold_trial(f, random_shape(n + 1));
    if (n > usual / 256) fold_trial(f, random_shape(usual));
  }
  // Tall and narrow, tall and wide, and long rows.
  const shape tall[] = {{1, most / 3, 3}, {1, most / 67, 67}, {3, most / 3, 1}};
  for (size_t i = 0, chosen = random_below(LENGTH(tall)); i < LENGTH(tall); i++)
    if ((i == chosen || how_far == LARGE) && tier != TIER_JIT && !tap_failing()) fold_trial(f, tall[i]);
}
