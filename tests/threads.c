// Many threads on the same handles. races.sh also runs this under ThreadSanitizer.
#include "cuda/gpu.h"
#include "plan/context.h"
#include "support/chain.h"
#include "support/driver.h"
#include <pthread.h>

enum { THREADS = 16, STREAMS_EACH = UPSI_KEPT_STREAMS / THREADS + 3 };

static ups_plan *plans[STEPS];
static void *shared_stream;
static pthread_barrier_t everyone;

typedef struct worker {
  void (*body)(unsigned index);
  unsigned index;
  pthread_t thread;
} worker;

static void *work(void *argument) {
  const worker *self = argument;
  pthread_barrier_wait(&everyone);
  self->body(self->index);
  return NULL;
}

static void on_all_threads(void (*body)(unsigned index)) {
  worker workers[THREADS];
  for (unsigned i = 0; i < THREADS; i++) {
    workers[i] = (worker){.body = body, .index = i};
    if (pthread_create(&workers[i].thread, NULL, work, &workers[i])) tap_bail("cannot start a thread");
  }
  for (unsigned i = 0; i < THREADS; i++) pthread_join(workers[i].thread, NULL);
}

// Each run is longer than the last, so scratch grows while earlier runs still use it.
static void run_steps(chain *own, unsigned first) {
  const unsigned runs = tier == TIER_GPU ? 24 : 3;
  for (unsigned run = 1; run <= runs; run++)
    chain_run(own, plans[(first + run) % STEPS], (first + run) % STEPS, own->count * run / runs);
  for (unsigned run = 1; run <= runs; run++)
    chain_expect(own, (first + run) % STEPS, own->count * run / runs);
}

static void run_on(void *stream, unsigned index) {
  chain own = chain_new(chain_length(), index, stream);
  pthread_barrier_wait(&everyone);
  run_steps(&own, index);
  chain_check(&own);
  chain_free(&own);
}

static void use_default_stream(unsigned index) { run_on(NULL, index); }
static void use_shared_stream(unsigned index) { run_on(shared_stream, index); }
static void use_per_thread_stream(unsigned index) { run_on(STREAM_PER_THREAD, index); }

// A stream is destroyed with its runs in flight, while the next one, often with the same handle, starts.
static void replace_streams(unsigned index) {
  chain own[STREAMS_EACH];
  for (unsigned i = 0; i < STREAMS_EACH; i++)
    own[i] = chain_new(chain_length(), index * STREAMS_EACH + i, NULL);
  pthread_barrier_wait(&everyone);
  for (unsigned i = 0; i < STREAMS_EACH; i++) {
    own[i].options.stream = stream_new();
    for (step kind = 0; kind < STEPS; kind++) chain_run(&own[i], plans[kind], kind, own[i].count);
    stream_free(own[i].options.stream);
    own[i].options.stream = NULL;
  }
  CU(context_push(primary_context));
  CU(context_wait());
  CU(context_pop(&(void *){NULL}));
  for (unsigned i = 0; i < STREAMS_EACH; i++) {
    for (step kind = 0; kind < STEPS; kind++) chain_expect(&own[i], kind, own[i].count);
    chain_check(&own[i]);
    chain_free(&own[i]);
  }
}

static void try_plan(ups_plan *plan, step kind, unsigned index) {
  if (plan && tier != TIER_JIT) {
    chain own = chain_new(chain_length(), index, NULL);
    chain_step(&own, plan, kind, own.count);
    chain_check(&own);
    chain_free(&own);
  }
  ups_plan_free(plan);
}

static ups_context *fresh;

// The first four threads race to compile two plans, and the rest find them in the cache.
static void build_together(unsigned index) {
  if (index >= 4) pthread_barrier_wait(&everyone);
  ups_plan *plan = step_plan(fresh, index % 2, 0);
  if (index < 4) pthread_barrier_wait(&everyone);
  try_plan(plan, index % 2, index);
}

static void open_and_close(unsigned index) {
  ups_context *own = NULL;
  if (!worked(ups_context_new(ups_context_info(fresh, UPS_CONTEXT_TARGET), NULL, &own, &own_error))) return;
  ups_plan *plan = step_plan(own, index % 2, 0);
  ups_context_free(own);
  try_plan(plan, index % 2, index);
}

static void rename_operators(unsigned index) {
  for (int round = 0; round < 50; round++) {
    ups_op *made = NULL, *found = NULL;
    worked(ups_op_new_declared(index % 2 ? "odd" : "even", NULL, &made, &own_error));
    worked(ups_context_register(fresh, "contested", made, &own_error));
    ups_op_free(made);
    worked(ups_context_lookup(fresh, "contested", &found, &own_error));
    ups_op_free(found);
  }
}

static void test_streams(void) {
  shared_stream = stream_new();
  tap_begin("%d threads share plans and one stream", THREADS);
  on_all_threads(use_shared_stream);
  stream_free(shared_stream);

  tap_begin("%d threads share plans and the handle of the per-thread stream", THREADS);
  on_all_threads(use_per_thread_stream);
  tap_expect(((upsi_gpu *)context->device)->stream_count == 2 + THREADS, "each thread has its own scratch");

  tap_begin("%d threads share plans on %d streams that come and go", THREADS, THREADS * STREAMS_EACH);
  on_all_threads(replace_streams);
}

int main(void) {
  suite_begin();
  driver_begin();
  pthread_barrier_init(&everyone, NULL, THREADS);
  must(ups_context_new(tier == TIER_JIT ? "sm_90" : tier_target(), NULL, &fresh, &error));

  tap_begin("threads build the same plans in one context");
  on_all_threads(build_together);
  tap_begin("threads open and close contexts of their own");
  on_all_threads(open_and_close);
  tap_begin("threads register and look up one name");
  on_all_threads(rename_operators);
  ups_context_free(fresh);
  if (tier == TIER_JIT) return suite_end();

  tap_begin("%d threads share plans and the default stream", THREADS);
  for (step kind = 0; kind < STEPS; kind++) plans[kind] = step_plan(context, kind, 0);
  on_all_threads(use_default_stream);
  if (has_driver()) test_streams();
  for (step kind = 0; kind < STEPS; kind++) ups_plan_free(plans[kind]);
  return suite_end();
}
