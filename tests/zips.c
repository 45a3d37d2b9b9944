// Sums of zipped arrays whose widths differ from one another and from those of the sums.
#include "support/build.h"
#include "support/folds.h"
#include "support/numbers.h"

typedef enum job { SCAN, AXIS_SCAN, FLAT_REDUCE, AXIS_REDUCE, JOBS } job;
static const char *const job_names[] = {"scan", "axis scan", "reduce", "axis reduce"};

// In bytes. The first input may run backwards.
typedef struct widths {
  size_t input[2], output[2];
  bool backwards;
} widths;

static int32_t kind_of(size_t size) {
  return size == 1 ? UPS_UINT8 : size == 2 ? UPS_UINT16 : size == 4 ? UPS_UINT32 : UPS_UINT64;
}

static const ups_type *unsigned_of(size_t size) { return ups_type_scalar(kind_of(size)); }

static const ups_plan *plan_for(job j, const widths *w) {
  const ups_iter *first = pointer_to(unsigned_of(w->input[0]));
  const ups_iter *input = ZIP(w->backwards ? reversed(first) : first, pointer_to(unsigned_of(w->input[1])));
  const ups_iter *output = ZIP(pointer_to(unsigned_of(w->output[0])), pointer_to(unsigned_of(w->output[1])));
  const uint32_t flags = j == AXIS_SCAN || j == AXIS_REDUCE ? UPS_AXIS : 0;
  return j <= AXIS_SCAN ? PLAN(scan, .input = input, .op = OP(ADD), .output = output, .flags = flags)
                        : PLAN(reduce, .input = input, .op = OP(ADD), .output = output, .flags = flags);
}

static void reference(job j, const widths *w, size_t part, shape s, const void *input, void *output) {
  const uint64_t lanes = s.outer * s.inner, last = lanes * s.length - 1;
  for (uint64_t lane = 0; lane < lanes; lane++) {
    uint64_t sum = 0;
    for (uint64_t t = 0; t < s.length; t++) {
      const uint64_t i = item_index(s, lane, t);
      sum += get_bits(kind_of(w->input[part]), input, w->backwards && part == 0 ? last - i : i);
      if (j <= AXIS_SCAN) set_bits(kind_of(w->output[part]), output, i, sum);
    }
    if (j > AXIS_SCAN) set_bits(kind_of(w->output[part]), output, lane, sum);
  }
}

static void zip_trial(job j, const widths *w, const ups_plan *plan, shape s) {
  const uint64_t lanes = s.outer * s.inner, n = lanes * s.length;
  const void *inputs[2];
  void *outputs[2];
  inputs[0] = pass_random(unsigned_of(w->input[0]), n);
  if (w->backwards) PASS(uint64_t, n);
  inputs[1] = pass_random(unsigned_of(w->input[1]), n);
  for (size_t part = 0; part < 2; part++)
    outputs[part] = pass_poisoned(unsigned_of(w->output[part]), j <= AXIS_SCAN ? n : lanes);
  if (j == AXIS_SCAN || j == AXIS_REDUCE) pass_shape(s);
  run(plan, s.length);
  for (size_t part = 0; part < 2; part++) reference(j, w, part, s, inputs[part], outputs[part]);
  verify();
}

static void check(job j, const widths *w) {
  tap_begin("%s of %zu%s and %zu bytes into %zu and %zu", job_names[j], w->input[0],
            w->backwards ? " backwards" : "", w->input[1], w->output[0], w->output[1]);
  const ups_plan *plan = plan_for(j, w);
  const bool has_axis = j == AXIS_SCAN || j == AXIS_REDUCE;
  const size_t size = 2 * w->output[1];
  FOR_SIZES(n, size, USUAL) zip_trial(j, w, plan, has_axis ? random_shape(n + 1) : FLAT(n));
  // Wide enough to be cut into strips.
  const uint64_t columns = 160;
  if (has_axis && tier != TIER_JIT)
    zip_trial(j, w, plan, (shape){1, most_items(size, USUAL) / columns, columns});
}

int main(void) {
  static const widths all[] = {
      {{1, 8}, {1, 8}, false}, {{2, 2}, {4, 4}, true}, {{4, 4}, {4, 4}, false}, {{1, 1}, {8, 8}, true}};
  suite_begin();
  for (job j = 0; j < JOBS; j++)
    for (size_t i = 0; i < 2; i++) check(j, &all[(j + 2 * i + j / 2) % LENGTH(all)]);
  check(FLAT_REDUCE, &all[0]);
  return suite_end();
}
