// Sums of floats give the same bits on every run, at every alignment and with any number of threads.
#include "support/folds.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef enum job { SCAN, SEGMENTED_SCAN, AXIS_SCAN, SUM, SEGMENT_SUMS, AXIS_SUMS, JOBS } job;
static const char *const job_names[] = {"scan",   "segmented scan",    "axis scan",
                                        "reduce", "reduce by offsets", "axis reduce"};
enum { REPEATS = 6 };

static const ups_plan *plan_for(job j, uint64_t flags) {
  const ups_iter *floats = pointer_to(TYPE(FLOAT32)),
                 *offsets = j == SEGMENT_SUMS ? pointer_to(TYPE(UINT64)) : NULL;
  if (j == AXIS_SCAN || j == AXIS_SUMS) flags |= UPS_AXIS;
  if (j >= SUM)
    return PLAN(reduce, .input = floats, .op = OP(ADD), .output = floats, .begins = offsets, .ends = offsets,
                .flags = flags);
  return PLAN(scan, .input = floats, .op = OP(ADD), .output = floats,
              .heads = j == SEGMENTED_SCAN ? pointer_to(TYPE(BOOL)) : NULL, .flags = flags);
}

static float item_at(uint64_t i) {
  double x = (double)i * M_PI;
  return (float)(x - (double)(int64_t)x);
}

static bool is_close(const void *got, const void *expected) {
  return fabsf(*(const float *)got - *(const float *)expected) <= 1e-3F * *(const float *)expected;
}

static uint64_t result_count(job j, shape s) { return s.outer * s.inner * (j < SUM ? s.length : 1); }

// Segments start at 0 and at a third of the length. A reduce takes the second.
static void reference(job j, shape s, float *output) {
  for (uint64_t lane = 0; lane < s.outer * s.inner; lane++) {
    double sum = 0;
    for (uint64_t t = 0; t < s.length; t++) {
      if (t == s.length / 3 && (j == SEGMENTED_SCAN || j == SEGMENT_SUMS)) sum = 0;
      sum += item_at(item_index(s, lane, t));
      output[j < SUM ? item_index(s, lane, t) : lane] = (float)sum;
    }
  }
}

// Holds a run against `known`, or if that is NULL, against sums in double, and then returns a copy to free.
static float *sums_trial(job j, const ups_plan *plan, shape s, bool flip, const float *known) {
  uint64_t n = s.outer * s.length * s.inner, results = result_count(j, s);
  float *input = pass_poisoned(TYPE(FLOAT32), n), *output = pass_poisoned(TYPE(FLOAT32), results),
        *copy = NULL;
  for (uint64_t i = 0; i < n; i++) input[flip ? n - 1 - i : i] = item_at(i);
  if (j == SEGMENTED_SCAN) ((bool *)memset(pass_poisoned(TYPE(BOOL), n), 0, n))[n / 3] = true;
  if (j == SEGMENT_SUMS) {
    pass_items(TYPE(UINT64), 1, &(uint64_t){n / 3});
    pass_items(TYPE(UINT64), 1, &n);
    PASS(uint64_t, 1);
  }
  if (j == AXIS_SCAN || j == AXIS_SUMS) pass_shape(s);
  run(plan, s.length);
  for (uint64_t i = 0; known && i < results; i++) output[flip ? n - 1 - i : i] = known[i];
  if (!known) {
    buffer_fetch(output);
    copy = memcpy(allocate(results * sizeof *copy), output, results * sizeof *copy);
    reference(j, s, output);
    buffer_compare_with(output, is_close);
  }
  verify();
  return copy;
}

static void with_other_thread_counts(job j, shape s, const float *known) {
  static const char *const counts[] = {"1", "2", "5"};
  ups_context *usual = context;
  for (size_t i = 0; i < LENGTH(counts); i++) {
    setenv("UPSWEEP_THREADS", counts[i], 1);
    must(ups_context_new("host", NULL, &context, &error));
    trial_note("%s threads", counts[i]);
    sums_trial(j, plan_for(j, 0), s, false, known);
    ups_context_free(context);
  }
  context = usual;
}

static void same_bits(job j) {
  tap_begin("a float32 %s gives the same bits each time", job_names[j]);
  const ups_plan *plan = plan_for(j, 0);
  uint64_t n = most_items(sizeof(float), USUAL) > 500000 ? 1000000 : most_items(sizeof(float), LARGE) / 2;
  const shape shapes[] = {FLAT(n), {1, n / 20, 32}, {1, n / 6, 3}, {7, n / 7, 1}};
  for (size_t i = 0; i < (j == AXIS_SCAN || j == AXIS_SUMS ? LENGTH(shapes) : 1); i++) {
    float *known = sums_trial(j, plan, shapes[i], false, NULL);
    for (int repeat = i ? REPEATS / 2 : 0; repeat < REPEATS && !tap_failing(); repeat++)
      sums_trial(j, plan, shapes[i], false, known);
    if (tier == TIER_HOST) with_other_thread_counts(j, shapes[i], known);
    free(known);
  }
}

static void reverse_is_flip_scan_flip(void) {
  tap_begin("a reverse scan of float32 has the bits of flip, scan, flip");
  const ups_plan *forward = plan_for(SCAN, 0), *backward = plan_for(SCAN, UPS_REVERSE);
  FOR_SIZES(n, sizeof(float), USUAL) {
    float *known = sums_trial(SCAN, forward, FLAT(n), false, NULL);
    sums_trial(SCAN, backward, FLAT(n), true, known);
    free(known);
  }
}

int main(void) {
  suite_begin();
  for (job j = 0; j < JOBS; j++) same_bits(j);
  reverse_is_flip_scan_flip();
  return suite_end();
}
