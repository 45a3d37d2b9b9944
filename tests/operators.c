// Options of operators, and the arithmetic that plans promise them.
#include "support/build.h"
#include "support/nvrtc.h"
#include "support/trial.h"
#include <pthread.h>
#include <stdatomic.h>

static void expect_running_sums(const ups_op *op, uint64_t n) {
  const ups_iter *words = pointer_to(TYPE(UINT32));
  uint32_t *items = pass(pass_random(TYPE(UINT32), n));
  run(PLAN(scan, .input = words, .op = op, .output = words), n);
  for (uint64_t i = 1; i < n; i++) items[i] += items[i - 1];
  verify();
}

static void extra_code(int32_t format) {
  tap_begin("an operator in %s calls a function of its extra code", format == UPS_PTX ? "PTX" : "LTO-IR");
  ups_bytes helper =
      nvrtc_compile(format, "extern \"C\" unsigned minus(unsigned a, unsigned b) { return a - b; }");
  const char *source = "unsigned minus(unsigned, unsigned);\nunsigned plus(unsigned a, unsigned b) { return "
                       "minus(a, minus(0, b)); }";
  expect_running_sums(
      compiled_op(format, source, "plus", OPTIONS(.extra_code = &helper, .extra_code_count = 1)), 20000);
}

SHARED_SOURCE(
    greedy_source, uint32_t greedy(uint32_t x) {
      uint64_t v[48];
      for (int i = 0; i < 48; i++) v[i] = (uint64_t)x * (uint64_t)(i + 3);
      for (uint32_t round = 0; round < x % 4; round++) {
        for (int i = 0; i < 48; i++) v[i] = v[i] * v[(i + 7) % 48] + 1;
      }
      for (int i = 1; i < 48; i++) v[0] ^= v[i];
      return (uint32_t)(v[0] >> 20);
    })

static void many_registers(uint32_t flags) {
  tap_begin("PTX that wants many registers works in %s", flags ? "an axis scan" : "a scan");
  const ups_iter *words = pointer_to(TYPE(UINT32));
  const ups_iter *input = MAP(compiled_op(UPS_PTX, greedy_source, "greedy", NULL), TYPE(UINT32), words);
  const uint64_t n = 5000;
  uint32_t *items = pass(pass_random(TYPE(UINT32), n));
  if (flags) PASS(uint64_t, 1, 1);
  run(PLAN(scan, .input = input, .op = OP(ADD), .output = words, .flags = flags), n);
  for (uint64_t i = 0; i < n; i++) items[i] = greedy(items[i]) + (i ? items[i - 1] : 0);
  verify();
}

static pthread_t caller;
static atomic_int foreign_calls;

static uint32_t add_on_caller(uint32_t a, uint32_t b) {
  if (!pthread_equal(caller, pthread_self())) foreign_calls++;
  return a + b;
}

static void calling_thread_only(void) {
  tap_begin("a calling_thread_only function is called by no other thread");
  caller = pthread_self();
  expect_running_sums(function_op((ups_function *)add_on_caller, OPTIONS(.calling_thread_only = 1)),
                      most_items(sizeof(uint32_t), LARGE));
  EXPECT(foreign_calls == 0);
}

static void result_written_first(void) {
  tap_begin("an operator by pointer may write its result before it reads its operands");
  const char *source =
      "void plus(const uint32_t *a, const uint32_t *b, uint32_t *sum) { *sum = 0; *sum += *a; *sum += *b; }";
  expect_running_sums(source_op(source, "plus", OPTIONS(.convention = UPS_BY_POINTER)), 20000);
}

static void no_fused_multiply_add(bool compiled) {
  tap_begin("a product in %s is rounded before it is added to", compiled ? "LTO-IR" : "source");
  const char *source = "float residue(float x) { return x * x - 1.00048828125f; }";
  const ups_op *op =
      compiled ? compiled_op(UPS_LTO_IR, source, "residue", NULL) : source_op(source, "residue", NULL);
  const ups_iter *floats = pointer_to(TYPE(FLOAT32));
  float *item = pass(pass_items(TYPE(FLOAT32), 1, &(float){1 + 0x1p-12F}));
  run(PLAN(transform, INPUTS(floats), .op = op, .output = floats), 1);
  *item = 0; // fused, it would be 2^-24
  verify();
}

int main(void) {
  suite_begin();
  result_written_first();
  no_fused_multiply_add(false);
  if (tier == TIER_HOST) {
    calling_thread_only();
  } else {
    no_fused_multiply_add(true);
    extra_code(UPS_LTO_IR);
    extra_code(UPS_PTX);
    many_registers(0);
    many_registers(UPS_AXIS);
  }
  return suite_end();
}
