// A run as one piece of work among the caller's own.
#include "cuda/gpu.h"
#include "plan/context.h"
#include "support/chain.h"
#include "support/driver.h"
#include <stdio.h>
#include <string.h>

static ups_plan *plans[STEPS];

static void take_every_step(chain *own, uint64_t count) {
  for (step kind = 0; kind < STEPS; kind++) chain_step(own, plans[kind], kind, count);
}

static void test_no_waiting(const char *name, bool own_scratch) {
  tap_begin("a run does not wait for its stream: %s", name);
  chain own = chain_new(chain_length(), 1, NULL);
  own.options.stream = stream_new();
  for (step kind = 0; own_scratch && kind < STEPS; kind++) chain_own_scratch(&own, plans[kind]);
  hold(own.options.stream, 2000);
  take_every_step(&own, own.count / 4);
  take_every_step(&own, own.count);
  EXPECT(let_go());
  chain_check(&own);
  stream_free(own.options.stream);
  chain_free(&own);
}

static void test_epoch_wrap(void) {
  tap_begin("the epoch wraps, and words of the first epochs do not come back to life");
  upsi_gpu *gpu = (upsi_gpu *)context->device;
  chain own = chain_new(chain_length(), 2, stream_new());
  // Each long run has epoch 1, and leaves words that the short runs before the next one do not reach.
  chain_step(&own, plans[STEP_SCAN], STEP_SCAN, own.count);
  upsi_stream_scratch *kept = &gpu->streams[gpu->stream_count - 1];
  for (uint32_t runs_left = 0; runs_left < 4; runs_left++) {
    kept->epoch = UINT32_MAX - runs_left;
    for (uint32_t i = 0; i < runs_left; i++) chain_step(&own, plans[STEP_SCAN], STEP_SCAN, own.count / 4);
    EXPECT(kept->epoch == UINT32_MAX);
    chain_step(&own, plans[STEP_SCAN], STEP_SCAN, own.count);
    EXPECT(kept->epoch == 1);
  }
  chain_check(&own);
  stream_free(own.options.stream);
  chain_free(&own);
}

static void test_copies(void) {
  tap_begin("runs keep their place among the caller's copies and fills");
  void *stream = stream_new();
  chain own = chain_new(chain_length(), 3, stream), other = chain_new(chain_length(), 4, stream);
  const uint64_t half = own.count / 2, size = half * sizeof(uint32_t);
  hold(stream, 2000);
  for (int round = 1; round <= (tier == TIER_GPU ? 30 : 3); round++) {
    CU(copy_async((uintptr_t)own.words, (uintptr_t)(other.words + half), size, stream));
    memcpy(own.expected, other.expected + half, size);
    chain_step(&own, plans[STEP_SCAN], STEP_SCAN, own.count);
    CU(copy_async((uintptr_t)other.words, (uintptr_t)(own.words + half), size, stream));
    memcpy(other.expected, own.expected + half, size);
    CU(clear_async((uintptr_t)own.words, (unsigned char)round, size, stream));
    memset(own.expected, round, size);
    chain_step(&own, plans[STEP_WIDE_SCAN], STEP_WIDE_SCAN, own.count);
    chain_step(&other, plans[STEP_SCAN], STEP_SCAN, other.count);
  }
  let_go();
  chain_check(&own);
  chain_check(&other);
  stream_free(stream);
  chain_free(&own);
  chain_free(&other);
}

// Each of 32 threads lets the next kernel start at once, where the GPU can, and dawdles. Only then does it
// turn words[thread * spacing] into 3 times that plus 1.
static void *load_slow_kernel(void) {
  const bool starts_early = ((upsi_gpu *)context->device)->starts_early;
  char ptx[1024];
  snprintf(ptx, sizeof ptx,
           ".version 7.8\n.target %s\n.address_size 64\n"
           ".visible .entry slow(.param .u64 words, .param .u32 spacing) {\n"
           "  .reg .u32 word, thread, bytes;\n"
           "  .reg .u64 at;\n"
           "  %s\n"
           "  nanosleep.u32 200000;\n"
           "  ld.param.u64 at, [words];\n"
           "  ld.param.u32 bytes, [spacing];\n"
           "  shl.b32 bytes, bytes, 2;\n"
           "  mov.u32 thread, %%tid.x;\n"
           "  mad.wide.u32 at, thread, bytes, at;\n"
           "  ld.volatile.u32 word, [at];\n"
           "  mad.lo.u32 word, word, 3, 1;\n"
           "  st.volatile.u32 [at], word;\n"
           "  ret;\n"
           "}\n",
           starts_early ? "sm_90" : "sm_75", starts_early ? "griddepcontrol.launch_dependents;" : "");
  void *module = NULL;
  CU(module_load(&module, ptx));
  return module;
}

static void test_kernels(void) {
  tap_begin("runs keep their place among the caller's kernels, even one that lets the next start early");
  void *module = load_slow_kernel(), *function = NULL;
  if (!module) return;
  CU(module_function(&function, module, "slow"));
  chain own = chain_new(chain_length(), 5, stream_new());
  const upsi_launch_config config = {{1, 1, 1}, {32, 1, 1}, .stream = own.options.stream};
  uint32_t spacing = (uint32_t)(own.count / 32);
  hold(own.options.stream, 2000);
  for (int round = 0; round < 60; round++) {
    CU(launch(&config, function, (void *[]){&own.words, &spacing}, NULL));
    for (size_t i = 0; i < 32; i++) own.expected[i * spacing] = own.expected[i * spacing] * 3 + 1;
    chain_step(&own, plans[round % STEPS], round % STEPS, own.count);
  }
  let_go();
  chain_check(&own);
  stream_free(own.options.stream);
  chain_free(&own);
  CU(module_unload(module));
}

static bool is_current(const void *expected) {
  void *current = NULL;
  return CU(context_current(&current)) && current == expected;
}

static void use_library_under(const void *current) {
  ups_context *other = NULL;
  must(ups_context_new(tier_target(), NULL, &other, &error));
  EXPECT(is_current(current));
  ups_plan *plan = step_plan(other, STEP_SCAN, 0);
  EXPECT(is_current(current));
  chain own = chain_new(chain_length(), 6, NULL);
  chain_step(&own, plan, STEP_SCAN, own.count);
  EXPECT(is_current(current));
  void *too_much = NULL;
  refused(ups_context_alloc(other, (size_t)1 << 46, &too_much, &error), UPS_ERROR_MEMORY, "allocate");
  chain_check(&own);
  chain_free(&own);
  EXPECT(is_current(current));
  ups_plan_free(plan);
  ups_context_free(other);
  EXPECT(is_current(current));
}

static void test_current_context(void) {
  void *callers = NULL, *popped = NULL;
  tap_begin("the current context is left as found: the primary one");
  use_library_under(primary_context);

  tap_begin("the current context is left as found: one of the caller's, and what lies under it");
  if (CU(context_new(&callers, NULL, 0, 0))) {
    use_library_under(callers);
    CU(context_pop(&popped));
    CU(context_free(callers));
  }
  EXPECT(is_current(primary_context));

  tap_begin("the current context is left as found: none");
  CU(context_pop(&popped));
  use_library_under(NULL);
  CU(context_push(primary_context));
}

static void fill_stream_table(void) {
  chain own = chain_new(chain_length(), 7, NULL);
  for (int i = 0; i < UPSI_KEPT_STREAMS; i++) {
    own.options.stream = stream_new();
    chain_step(&own, plans[STEP_SCAN], STEP_SCAN, own.count);
    chain_check(&own);
    stream_free(own.options.stream);
  }
  EXPECT(((upsi_gpu *)context->device)->stream_count == UPSI_KEPT_STREAMS);
  chain_free(&own);
}

int main(void) {
  suite_begin();
  if (!has_driver()) return suite_end();
  driver_begin();
  for (step kind = 0; kind < STEPS; kind++) plans[kind] = step_plan(context, kind, 0);
  test_no_waiting("the first runs of plans, and scratch that grows", false);
  test_no_waiting("the caller's scratch", true);
  test_epoch_wrap();
  test_copies();
  if (tier == TIER_GPU) test_kernels();
  test_current_context();
  tap_begin("one stream after another, until no more keep scratch");
  fill_stream_table();
  test_no_waiting("a stream that keeps no scratch", false);
  for (step kind = 0; kind < STEPS; kind++) ups_plan_free(plans[kind]);
  return suite_end();
}
