// Every iterator, alone and nested, as the input and the output of every algorithm.
#include "support/folds.h"
#include "support/trees.h"

typedef enum algorithm {
  SCAN,
  REVERSE_SCAN,
  AXIS_SCAN,
  FLAT_REDUCE,
  OFFSET_REDUCE,
  PARTITION,
  DIFFERENCE,
  COPY,
  ALGORITHMS
} algorithm;
static const char *const algorithm_names[] = {"scan",       "reverse scan",      "axis scan",
                                              "reduce",     "reduce by offsets", "partition",
                                              "difference", "transform"};

static const char every_input[] = "zip zip reverse pointer strided zip zip counting constant zip permutation "
                                  "pointer zip transform custom callback";
static const char every_output[] =
    "zip zip reverse pointer strided zip zip discard permutation pointer zip transform custom callback";
static const char *const nestings[] = {"reverse pointer",
                                       "strided",
                                       "compiled",
                                       "zip pointer reverse transform pointer",
                                       "permutation reverse strided",
                                       "reverse zip custom pointer",
                                       "transform reverse reverse pointer",
                                       "reverse permutation zip callback pointer"};

static const item_kind *const word = &item_kinds[WORD];
enum { SEGMENT = 37 };

static const ups_plan *plan_for(algorithm a, const ups_iter *input, const ups_iter *output) {
  const ups_op *op = combine_op(word, 0);
  const ups_iter *init = constant(TYPE(UINT32)), *index = counting(TYPE(INT64));
  const ups_iter *offsets = MAP(OP(MUL), TYPE(INT64), index, constant(TYPE(INT64)));
  switch (a) {
  case FLAT_REDUCE: return PLAN(reduce, .input = input, .op = op, .output = output, .init = init);
  case OFFSET_REDUCE:
    return PLAN(reduce, .input = input, .op = op, .output = output, .init = init, .begins = offsets,
                .ends = offsets);
  case PARTITION:
    return PLAN(partition, .input = input, .predicate = below_op(word, 0), .selected = output,
                .rest = output);
  case DIFFERENCE: return PLAN(difference, .input = input, .op = op, .output = output);
  case COPY: return PLAN(transform, INPUTS(input), .op = OP(IDENTITY), .output = output);
  default:
    return PLAN(scan, .input = input, .op = op, .output = output, .init = init,
                .flags = a == AXIS_SCAN      ? UPS_AXIS
                         : a == REVERSE_SCAN ? UPS_REVERSE
                                             : 0);
  }
}

static uint32_t then(uint32_t a, uint32_t b) {
  combine(word, NULL, &a, &b, &a);
  return a;
}

static void reference_scan(const tree *input, tree *output, shape s, uint32_t init, bool reverse) {
  for (uint64_t lane = 0; lane < s.outer * s.inner; lane++) {
    uint32_t sum = init;
    for (uint64_t t = 0; t < s.length; t++) {
      uint64_t i = item_index(s, lane, reverse ? s.length - 1 - t : t);
      sum = then(sum, tree_get(input, i));
      tree_put(output, i, sum);
    }
  }
}

static void reference_reduce(const tree *input, tree *output, uint64_t n, uint64_t segments, uint32_t init) {
  for (uint64_t s = 0, i = 0; s < segments; s++) {
    uint32_t sum = init;
    for (; i < n && (s + 1 == segments || i < (s + 1) * SEGMENT); i++) sum = then(sum, tree_get(input, i));
    tree_put(output, s, sum);
  }
}

static void reference_map(const tree *input, tree *output, uint64_t n, bool difference) {
  for (uint64_t i = 0; i < n; i++)
    tree_put(output, i,
             difference && i ? then(tree_get(input, i), tree_get(input, i - 1)) : tree_get(input, i));
}

static void reference_partition(const tree *input, tree *selected, tree *rest, uint64_t n, uint32_t limit) {
  for (uint64_t i = 0, count = 0; i < n; i++) {
    uint32_t item = tree_get(input, i);
    if (*(uint8_t *)&item < limit)
      tree_put(selected, count++, item);
    else
      tree_put(rest, i - count, item);
  }
}

static void iterator_trial(algorithm a, const ups_plan *plan, tree *input, tree *output, tree *rest,
                           uint64_t size) {
  shape s = a == AXIS_SCAN && size ? random_shape(size) : FLAT(size);
  uint64_t n = s.outer * s.length * s.inner, results = a == FLAT_REDUCE     ? 1
                                                       : a == OFFSET_REDUCE ? n / SEGMENT + 1
                                                                            : n;
  uint32_t init = (uint32_t)random_bits(), limit = (uint32_t)random_below(256);
  tree_pass(input, n);
  if (a == PARTITION) PASS(uint32_t, limit);
  tree_pass(output, results);
  if (a == PARTITION) tree_pass(rest, n);
  if (a <= OFFSET_REDUCE) PASS(uint32_t, init);
  if (a == AXIS_SCAN) pass_shape(s);
  if (a == OFFSET_REDUCE) {
    const int64_t offsets_and_shape[] = {0, SEGMENT, 1, SEGMENT, (int64_t)results};
    for (size_t i = 0; i < LENGTH(offsets_and_shape); i++) PASS(int64_t, offsets_and_shape[i]);
  }
  run(plan, s.length);
  if (a <= AXIS_SCAN)
    reference_scan(input, output, s, init, a == REVERSE_SCAN);
  else if (a <= OFFSET_REDUCE)
    reference_reduce(input, output, n, results, init);
  else if (a == PARTITION)
    reference_partition(input, output, rest, n, limit);
  else
    reference_map(input, output, n, a == DIFFERENCE);
  if (a == PARTITION) tree_verify(rest);
  tree_verify(input);
  tree_verify(output);
  verify();
}

static void check(algorithm a, const char *input_text, const char *output_text) {
  tap_begin("%s from [%s] to [%s]", algorithm_names[a], input_text, output_text);
  tree *input = tree_parse(input_text, false), *output = tree_parse(output_text, true),
       *rest = tree_parse(output_text, true);
  const ups_plan *plan = plan_for(a, tree_iter(input), tree_iter(output));
  // A tree has several buffers, so it gets fewer items.
  FOR_SIZES(n, 3 * sizeof(uint32_t), USUAL) iterator_trial(a, plan, input, output, rest, n);
}

int main(void) {
  suite_begin();
  for (algorithm a = 0; a < ALGORITHMS; a++) check(a, every_input, every_output);
  for (size_t row = 0; row < (size_t)2 * ALGORITHMS; row++)
    check(row % ALGORITHMS, nestings[cover(row, 0, LENGTH(nestings))],
          nestings[cover(row, 1, LENGTH(nestings))]);
  // Pointers alone take paths of their own.
  check(FLAT_REDUCE, "zip pointer reverse transform pointer", "pointer");
  check(FLAT_REDUCE, "zip counting constant", "pointer");
  check(COPY, "zip reverse pointer pointer", "reverse pointer");
  return suite_end();
}
