// Handles freed in any order, memory over very many runs, and fork.
#include "cuda/gpu.h"
#include "plan/context.h"
#include "support/build.h"
#include "support/chain.h"
#include "support/driver.h"
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct handles {
  ups_context *context;
  ups_type *type;
  ups_op *op;
  ups_iter *iter;
  ups_plan *plan, *twin;
} handles;
enum { HANDLES = sizeof(handles) / sizeof(void *) };

// The plans do STEP_SCAN.
static handles make_handles(void) {
  static const char source[] = "typedef struct { unsigned n; } word;\n"
                               "word add(word a, word b) { return (word){a.n + b.n}; }\n";
  handles h = {0};
  must(ups_context_new(tier == TIER_JIT ? "sm_90" : tier_target(), NULL, &h.context, &error));
  must(ups_type_new_struct(LIST(ups_field, {"n", TYPE(UINT32), 0}), sizeof(uint32_t), 0, &h.type, &error));
  must(ups_op_new_source(source, "add", NULL, &h.op, &error));
  must(ups_context_register(h.context, "add", h.op, &error));
  must(ups_iter_new_pointer(h.type, &h.iter, &error));
  const ups_scan_desc *desc = DESC(scan, .input = h.iter, .op = h.op, .output = h.iter);
  must(ups_plan_new_scan(h.context, desc, &h.plan, &error));
  must(ups_plan_new_scan(h.context, desc, &h.twin, &error));
  return h;
}

static void free_handle(handles *h, unsigned which) {
  switch (which) {
  case 0: ups_context_free(h->context), h->context = NULL; break;
  case 1: ups_type_free(h->type), h->type = NULL; break;
  case 2: ups_op_free(h->op), h->op = NULL; break;
  case 3: ups_iter_free(h->iter), h->iter = NULL; break;
  case 4: ups_plan_free(h->plan), h->plan = NULL; break;
  default: ups_plan_free(h->twin), h->twin = NULL;
  }
}

static void use_what_is_left(const handles *h, chain *own) {
  const ups_plan *plan = h->plan ? h->plan : h->twin;
  ups_slot slot = {.size = sizeof slot};
  if (h->iter) EXPECT(ups_type_size(ups_iter_type(h->iter)) == sizeof(uint32_t));
  if (!plan) return;
  EXPECT(succeeded(ups_plan_slot(plan, 0, &slot, &error)) && ups_type_size(slot.type) == sizeof(uint32_t));
  if (own->words) chain_step(own, plan, STEP_SCAN, own->count);
}

static void test_any_order(void) {
  tap_begin("handles are freed in any order, with work in flight");
  chain own = tier == TIER_JIT ? (chain){0} : chain_new(chain_length(), 1, stream_new());
  for (size_t round = 0; round < 12 && !tap_failing(); round++) {
    handles h = make_handles();
    if (has_driver()) hold(own.options.stream, 30);
    for (size_t i = 0; i < HANDLES; i++) {
      use_what_is_left(&h, &own);
      free_handle(&h, cover(round * HANDLES + i, 0, HANDLES));
    }
    if (own.words) chain_check(&own);
  }
  stream_free(own.options.stream);
  chain_free(&own);
}

static void test_unload(void) {
  tap_begin("a kernel is not unloaded before its work has ended");
  ups_plan *plan = step_plan(context, STEP_SCAN, UPS_NO_CACHE);
  chain own = chain_new(chain_length(), 1, stream_new());
  hold(own.options.stream, 100);
  chain_step(&own, plan, STEP_SCAN, own.count);
  ups_plan_free(plan);
  EXPECT(!let_go());
  chain_check(&own);
  stream_free(own.options.stream);
  chain_free(&own);
}

size_t __sanitizer_get_current_allocated_bytes(void) __attribute__((weak));

static size_t host_bytes(void) {
  if (__sanitizer_get_current_allocated_bytes) return __sanitizer_get_current_allocated_bytes();
  const struct mallinfo2 heap = mallinfo2();
  return heap.uordblks + heap.hblkhd;
}

// Runs take device memory from the pool alone. The GPU's free memory would count other processes too.
static size_t pool_bytes(int attribute) {
  uint64_t bytes = 0;
  if (has_driver()) CU(pool_get(((upsi_gpu *)context->device)->pool, attribute, &bytes));
  return bytes;
}

static void run_there_and_back(chain *own, ups_plan *const *plans, size_t runs, bool on_new_streams) {
  for (size_t run = 0; run < runs && !tap_failing(); run += 2) {
    if (on_new_streams) {
      worked(ups_context_wait(context, own->options.stream, &own_error));
      stream_free(own->options.stream);
      own->options.stream = stream_new();
    }
    chain_run(own, plans[STEP_SCAN], STEP_SCAN, own->count);
    chain_run(own, plans[STEP_DIFFERENCE], STEP_DIFFERENCE, own->count);
  }
  chain_check(own);
}

static void test_flat_memory(size_t runs, uint64_t count, bool on_new_streams) {
  tap_begin("memory stays flat over %zu runs of %zu items%s", runs, (size_t)count,
            on_new_streams ? ", on new streams" : "");
  ups_plan *plans[] = {step_plan(context, STEP_SCAN, 0), step_plan(context, STEP_DIFFERENCE, 0)};
  chain own = chain_new(count, 2, stream_new());
  run_there_and_back(&own, plans, runs / 20 + (on_new_streams ? 2 * UPSI_KEPT_STREAMS : 2), on_new_streams);
  const size_t host = host_bytes(), used = pool_bytes(POOL_BYTES_USED),
               reserved = pool_bytes(POOL_BYTES_RESERVED);
  run_there_and_back(&own, plans, runs, on_new_streams);
  // Less than the smallest allocation for each pair of runs, which leaves the driver's own lists some room.
  tap_expect(host_bytes() <= host + runs * 4, "host memory went from %zu to %zu", host, host_bytes());
  tap_expect(pool_bytes(POOL_BYTES_USED) == used && pool_bytes(POOL_BYTES_RESERVED) <= reserved,
             "the pool went from %zu of %zu bytes to %zu of %zu", used, reserved, pool_bytes(POOL_BYTES_USED),
             pool_bytes(POOL_BYTES_RESERVED));
  stream_free(own.options.stream);
  chain_free(&own);
  for (size_t i = 0; i < LENGTH(plans); i++) ups_plan_free(plans[i]);
}

static void in_child(void (*body)(ups_plan *), ups_plan *plan) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    body(plan);
    _exit(tap_failing());
  }
  int status = 0;
  EXPECT(child > 0 && waitpid(child, &status, 0) == child);
  tap_expect(status == 0, "the child ended with %#x", (unsigned)status);
}

static void scan_once(ups_plan *plan) {
  chain own = chain_new(chain_length(), 3, NULL);
  chain_step(&own, plan, STEP_SCAN, own.count);
  chain_check(&own);
  chain_free(&own);
}

static void use_new_context(ups_plan *inherited) {
  scan_once(inherited);
  ups_context *own = NULL;
  worked(ups_context_new("host", NULL, &own, &own_error));
  ups_plan *plan = step_plan(own, STEP_SCAN, 0);
  scan_once(plan);
  ups_plan_free(plan);
  ups_context_free(own);
}

static void compile_and_free_all(ups_plan *inherited) {
  ups_plan *plan = step_plan(context, STEP_SCAN, UPS_NO_CACHE);
  scan_once(plan);
  ups_plan_free(plan);
  ups_plan_free(inherited);
  ups_context_free(context);
}

static atomic_bool is_forking;

static void *keep_busy(void *plan) {
  while (is_forking) {
    use_new_context(plan);
    ups_plan_free(step_plan(context, STEP_SCAN, 0));
  }
  return NULL;
}

static void test_fork_on_cpu(ups_plan *plan) {
  tap_begin("the child of a fork runs, builds and frees, and the parent goes on");
  in_child(use_new_context, plan);
  in_child(compile_and_free_all, plan);
  scan_once(plan);

  tap_begin("fork while other threads are inside the library");
  pthread_t threads[2];
  is_forking = true;
  for (size_t i = 0; i < LENGTH(threads); i++)
    if (pthread_create(&threads[i], NULL, keep_busy, plan)) tap_bail("cannot start a thread");
  for (int round = 0; round < 100 && !tap_failing(); round++) in_child(use_new_context, plan);
  is_forking = false;
  for (size_t i = 0; i < LENGTH(threads); i++) pthread_join(threads[i], NULL);
}

static void find_gpu_refused(ups_plan *inherited) {
  ups_context *own = NULL;
  void *memory = NULL;
  refused(ups_plan_run(inherited, 0, LIST(ups_arg, {NULL, 0}, {NULL, 0}), NULL, &error), UPS_ERROR_NO_DEVICE,
          "fork");
  refused(ups_context_alloc(context, 1, &memory, &error), UPS_ERROR_NO_DEVICE, "fork");
  refused(ups_context_new("cuda", NULL, &own, &error), UPS_ERROR_NO_DEVICE, "fork");
  ups_plan_free(inherited);
  ups_context_free(context);
  must(ups_context_new(NULL, NULL, &context, &error));
  EXPECT(!strcmp(ups_context_info(context, UPS_CONTEXT_TARGET), "host"));
}

static void test_fork(void) {
  ups_plan *plan = step_plan(context, STEP_SCAN, 0);
  scan_once(plan);
  if (has_driver()) {
    tap_begin("the child of a fork is refused the GPU, and the parent keeps it");
    in_child(find_gpu_refused, plan);
    scan_once(plan);
  } else {
    test_fork_on_cpu(plan);
  }
  ups_plan_free(plan);
}

int main(void) {
  suite_begin();
  driver_begin();
  test_any_order();
  if (tier == TIER_JIT) return suite_end();
  const size_t million = keep_small ? 10000 : 1000000;
  if (tier == TIER_HOST) {
    test_flat_memory(million, 64, false);
    test_flat_memory(million / 500, chain_length(), false);
  } else {
    test_unload();
    const uint64_t count = tier == TIER_GPU ? 20000 : chain_length();
    test_flat_memory(tier == TIER_GPU ? million : 200, count, false);
    test_flat_memory(tier == TIER_GPU ? million / 50 : 100, count, true);
  }
  test_fork();
  return suite_end();
}
