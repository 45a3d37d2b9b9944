// Runs that do not match their plan are refused, and write nothing.
#include "support/folds.h"
#include <string.h>

enum { N = 1000, MOST_SLOTS = 5 };
#define BYTES (N * sizeof(uint32_t))
enum { SCAN, AXIS, SUM, OFFSETS, SPLIT, DIFFERENCE, WIDEN, FLIP, STRIDED };

// An argument: bytes of one buffer of 4 * BYTES, or if `value` is set, a value.
typedef struct part {
  size_t offset, size;
  const void *value;
} part;
#define AT(offset, size)                                                                                     \
  { offset, size, NULL }
#define VALUE(type, ...)                                                                                     \
  {                                                                                                          \
    0, sizeof((type[]){__VA_ARGS__}), (const type[]) { __VA_ARGS__ }                                         \
  }
#define FIRST AT(0, BYTES)
#define SECOND AT(BYTES, BYTES)
#define THIRD AT(2 * BYTES, BYTES)
#define WORD_AT(offset) AT(offset, 4)
#define LAST_WORD WORD_AT(4 * BYTES - 4)
#define ZERO VALUE(uint32_t, 0)
#define TWO_TO(power) ((uint64_t)1 << (power))

static const struct row {
  const char *name, *word;
  int plan;
  uint64_t count;
  part args[MOST_SLOTS + 1];
} rows[] = {
    {"too few arguments", "argument", SCAN, N, {FIRST, SECOND, ZERO}},
    {"too many arguments", "argument", SCAN, N, {FIRST, SECOND, ZERO, LAST_WORD, ZERO}},
    {"a short input", "input", SCAN, N, {AT(0, BYTES - 1), SECOND, ZERO, LAST_WORD}},
    {"a short output", "output", SCAN, N, {FIRST, AT(BYTES, BYTES - 4), ZERO, LAST_WORD}},
    {"a short total", "total", SCAN, N, {FIRST, SECOND, ZERO, AT(3 * BYTES, 3)}},
    {"a count whose bytes overflow", "short", SCAN, TWO_TO(62) + 1, {FIRST, SECOND, ZERO, LAST_WORD}},
    {"a value of the wrong size", "init", SCAN, N, {FIRST, SECOND, VALUE(uint64_t, 0), LAST_WORD}},
    {"a misaligned input", "align", SCAN, N, {AT(2, BYTES), THIRD, ZERO, LAST_WORD}},
    {"a misaligned output", "align", SCAN, N, {FIRST, AT(BYTES + 1, BYTES), ZERO, LAST_WORD}},
    {"an output one item after its input", "overlap", SCAN, N, {FIRST, AT(4, BYTES), ZERO, LAST_WORD}},
    {"an output one item before its input", "overlap", SCAN, N, {AT(4, BYTES), FIRST, ZERO, LAST_WORD}},
    {"a total inside the input", "overlap", SCAN, N, {FIRST, SECOND, ZERO, WORD_AT(40)}},
    {"a total at the start of the output", "overlap", SCAN, N, {FIRST, SECOND, ZERO, WORD_AT(BYTES)}},
    {"a shape whose lanes overflow",
     "overflow",
     AXIS,
     1,
     {FIRST, SECOND, THIRD, VALUE(uint64_t, TWO_TO(32), TWO_TO(32))}},
    {"a shape whose items overflow",
     "overflow",
     AXIS,
     TWO_TO(22),
     {FIRST, SECOND, THIRD, VALUE(uint64_t, TWO_TO(21), TWO_TO(21))}},
    {"a shape larger than the input",
     "input",
     AXIS,
     10,
     {FIRST, AT(BYTES, 2 * BYTES), AT(3 * BYTES, BYTES), VALUE(uint64_t, 10, 11)}},
    {"fewer initial values than lanes",
     "init",
     AXIS,
     10,
     {FIRST, SECOND, AT(2 * BYTES, 396), VALUE(uint64_t, 10, 10)}},
    {"a sum into its own input", "overlap", SUM, N, {FIRST, WORD_AT(40)}},
    {"fewer offsets than segments",
     "begins",
     OFFSETS,
     N,
     {FIRST, SECOND, AT(2 * BYTES, 36), THIRD, VALUE(uint64_t, 10)}},
    {"fewer results than segments",
     "output",
     OFFSETS,
     N,
     {FIRST, AT(BYTES, 36), THIRD, THIRD, VALUE(uint64_t, 10)}},
    {"sums of segments over their input",
     "overlap",
     OFFSETS,
     N,
     {FIRST, FIRST, THIRD, THIRD, VALUE(uint64_t, N)}},
    {"a partition in place", "overlap", SPLIT, N, {FIRST, FIRST, SECOND}},
    {"a partition with its rest in place", "overlap", SPLIT, N, {FIRST, SECOND, FIRST}},
    {"a partition with one buffer for both outputs", "overlap", SPLIT, N, {FIRST, SECOND, SECOND}},
    {"a rest with no room for all items", "rest", SPLIT, N, {FIRST, SECOND, AT(2 * BYTES, BYTES - 4)}},
    {"a shifted difference", "overlap", DIFFERENCE, N, {FIRST, AT(4, BYTES)}},
    {"wider items in place", "overlap", WIDEN, N, {FIRST, FIRST}},
    {"a reversal in place", "overlap", FLIP, N, {FIRST, VALUE(uint64_t, N), FIRST}},
    {"a reversal shorter than the run", "length", FLIP, N, {FIRST, VALUE(uint64_t, N - 1), SECOND}},
    {"a reversal longer than its buffer", "input", FLIP, N, {FIRST, VALUE(uint64_t, N + 1), THIRD}},
    {"strides that pass the buffer's end", "input", STRIDED, N, {FIRST, VALUE(int64_t, 0, N, 8), THIRD}},
    {"strides that pass the buffer's start", "input", STRIDED, N, {FIRST, VALUE(int64_t, 40, N, -4), THIRD}},
    {"strides that overflow", "input", STRIDED, 5, {FIRST, VALUE(int64_t, 0, 5, TWO_TO(62)), THIRD}},
    {"strides that misalign", "align", STRIDED, 10, {FIRST, VALUE(int64_t, 0, 10, 6), THIRD}},
    {"extents of fewer items than the run", "input", STRIDED, N, {FIRST, VALUE(int64_t, 0, N - 1, 4), THIRD}},
};

static const ups_plan *build_plan(int which) {
  const ups_type *word = TYPE(UINT32);
  const ups_iter *x = pointer_to(word);
  switch (which) {
  case SCAN: return PLAN(scan, .input = x, .op = OP(ADD), .output = x, .init = constant(word), .total = x);
  case AXIS: return PLAN(scan, .input = x, .op = OP(ADD), .output = x, .init = x, .flags = UPS_AXIS);
  case SUM: return PLAN(reduce, .input = x, .op = OP(ADD), .output = x);
  case OFFSETS: return PLAN(reduce, .input = x, .op = OP(ADD), .output = x, .begins = x, .ends = x);
  case SPLIT: return PLAN(partition, .input = x, .predicate = OP(LOGICAL_NOT), .selected = x, .rest = x);
  case DIFFERENCE: return PLAN(difference, .input = x, .op = OP(SUB), .output = x);
  default:
    return PLAN(transform,
                INPUTS(which == WIDEN  ? pointer_to(TYPE(UINT8))
                       : which == FLIP ? reversed(x)
                                       : strided(word, 1)),
                .op = OP(IDENTITY), .output = x);
  }
}

static const ups_plan *plan_for(int which) {
  static const ups_plan *plans[STRIDED + 1];
  if (!plans[which]) plans[which] = build_plan(which);
  return plans[which];
}

static void mismatched_arguments(void) {
  for (const struct row *row = rows; row < rows + LENGTH(rows); row++) {
    tap_begin("%s", row->name);
    void *mirror = buffer_at(TYPE(UINT8), 4 * BYTES, 0);
    random_fill(mirror, 4 * BYTES);
    for (const part *p = row->args; p->size; p++)
      pass_arg((ups_arg){p->value ? (void *)p->value : (char *)buffer_arg(mirror).data + p->offset, p->size});
    run_refused(plan_for(row->plan), row->count, UPS_ERROR_ARGUMENT, row->word);
  }
}

static void null_pointers(const ups_plan *plan) {
  tap_begin("NULL in place of a plan, its arguments, a buffer or a value");
  size_t size = 0;
  refused(ups_plan_run(NULL, 0, NULL, 0, NULL, &error), UPS_ERROR_ARGUMENT, "plan");
  refused(ups_plan_run(plan, 0, NULL, 4, NULL, &error), UPS_ERROR_ARGUMENT, "args");
  refused(ups_plan_scratch_size(NULL, 0, NULL, 0, &size, &error), UPS_ERROR_ARGUMENT, "plan");
  static const char *const names[] = {"input", "output", "init", "total"};
  for (size_t missing = 0; missing < LENGTH(names); missing++) {
    ups_arg args[] = {buffer_arg(buffer_of(TYPE(UINT32), N)),
                      buffer_arg(buffer_of(TYPE(UINT32), N)),
                      {&(uint32_t){0}, 4},
                      buffer_arg(buffer_of(TYPE(UINT32), 1))};
    args[missing].data = NULL;
    for (size_t i = 0; i < LENGTH(args); i++) pass_arg(args[i]);
    run_refused(plan, N, UPS_ERROR_ARGUMENT, names[missing]);
  }
}

static void short_scratch(const ups_plan *plan) {
  tap_begin("scratch that is too small");
  uint64_t n = most_items(sizeof(uint32_t), USUAL);
  ups_arg items = buffer_arg(buffer_of(TYPE(UINT32), n)), total = buffer_arg(buffer_of(TYPE(UINT32), 1));
  ups_run_options options = {
      .size = sizeof options, .scratch = buffer_arg(buffer_of(TYPE(UINT8), 1)).data, .scratch_size = 1};
  refused(ups_plan_run(plan, n, LIST(ups_arg, items, items, {&(uint32_t){0}, 4}, total), &options, &error),
          UPS_ERROR_ARGUMENT, "scratch");
  verify();
}

static void slots(void) {
  tap_begin("slots are numbered depth first, with the shape last");
  const ups_iter *x = pointer_to(TYPE(UINT32));
  const ups_plan *plan =
      PLAN(reduce, .input = MAP(OP(ADD), TYPE(UINT32), x, reversed(x)),
           .op = combine_op(&item_kinds[WORD], WITH_STATE), .output = x, .init = x, .flags = UPS_AXIS);
  static const struct {
    const char *start;
    int32_t kind;
  } expected[] = {{"input.0", UPS_SLOT_BUFFER},       {"input.1", UPS_SLOT_BUFFER},
                  {"input.1.length", UPS_SLOT_VALUE}, {"op", UPS_SLOT_VALUE},
                  {"output", UPS_SLOT_BUFFER},        {"init", UPS_SLOT_BUFFER},
                  {"shape", UPS_SLOT_VALUE}};
  EXPECT(ups_plan_slot_count(plan) == LENGTH(expected));
  ups_slot slot = {.size = sizeof slot};
  for (size_t i = 0; i < LENGTH(expected) && succeeded(ups_plan_slot(plan, i, &slot, &error)); i++)
    tap_expect(strstr(slot.name, expected[i].start) == slot.name && slot.kind == expected[i].kind &&
                   !slot.is_output == (i != 4),
               "slot %zu is %s, of kind %d", i, slot.name, slot.kind);
}

static void only_compiles(void) {
  tap_begin("a context that only compiles neither allocates nor runs");
  void *memory = NULL;
  uint32_t input = 1, output = 0;
  refused(ups_context_alloc(context, 4, &memory, &error), UPS_ERROR_NO_DEVICE, "compile");
  refused(ups_plan_run(plan_for(SUM), 1, LIST(ups_arg, {&input, 4}, {&output, 4}), NULL, &error),
          UPS_ERROR_NO_DEVICE, "compile");
  EXPECT(!memory && !output);
}

int main(void) {
  suite_begin();
  slots();
  if (tier == TIER_JIT) {
    only_compiles();
  } else {
    mismatched_arguments();
    null_pointers(plan_for(SCAN));
    short_scratch(plan_for(SCAN));
  }
  return suite_end();
}
