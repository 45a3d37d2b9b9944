// Runs captured in CUDA graphs, and what the library may do while a capture is open.
#include "support/build.h"
#include "support/chain.h"
#include "support/driver.h"
#include <pthread.h>

static ups_plan *plans[STEPS];

// A chain with a stream of its own.
static chain open_chain(void) { return chain_new(chain_length(), (uint32_t)random_bits(), stream_new()); }

static void close_chain(chain *self) {
  chain_check(self);
  stream_free(self->options.stream);
  chain_free(self);
}

static void begin_capture(const chain *self) { CU(capture_begin(self->options.stream, CAPTURE_GLOBAL)); }

// The graph, ready to launch; NULL if the capture was spoilt.
static void *end_capture(const chain *self) {
  void *graph = NULL, *instance = NULL;
  if (!CU(capture_end(self->options.stream, &graph))) return NULL;
  CU(instantiate(&instance, graph, 0));
  CU(graph_free(graph));
  return instance;
}

// Launches a graph of one STEP_SCAN a few times, and ends both it and the chain.
static void replay_and_close(void *instance, chain *self) {
  for (int i = 0; instance && i < 3; i++) {
    CU(instance_launch(instance, self->options.stream));
    chain_expect(self, STEP_SCAN, self->count);
  }
  close_chain(self);
  if (instance) CU(instance_free(instance));
}

static void *capture_scan(const chain *self, const ups_plan *plan) {
  begin_capture(self);
  chain_run(self, plan, STEP_SCAN, self->count);
  return end_capture(self);
}

static void test_first_run(void) {
  tap_begin("the first run of a plan and its context can be captured");
  chain own = open_chain();
  replay_and_close(capture_scan(&own, plans[STEP_SCAN]), &own);
}

static void test_replays(bool own_scratch) {
  const int replays = tier == TIER_GPU ? 1000 : 100;
  tap_begin("%d replays beside ordinary runs, with the %s scratch", replays,
            own_scratch ? "caller's" : "library's");
  chain replayed = open_chain(), beside = open_chain();
  for (step kind = 0; own_scratch && kind < STEPS; kind++) chain_own_scratch(&replayed, plans[kind]);
  const uint64_t count = tier == TIER_GPU ? replayed.count / 4 : replayed.count;
  begin_capture(&replayed);
  chain_run(&replayed, plans[STEP_SCAN], STEP_SCAN, count);
  chain_run(&replayed, plans[STEP_WIDE_SCAN], STEP_WIDE_SCAN, count);
  void *instance = end_capture(&replayed);
  // The host's work comes last, so that the two streams really are busy at once.
  for (int i = 0; instance && i < replays && !tap_failing(); i++) {
    CU(instance_launch(instance, replayed.options.stream));
    chain_run(&beside, plans[i % STEPS], i % STEPS, count);
    if (i % 2) chain_run(&replayed, plans[i % STEPS], i % STEPS, count * i / replays);
  }
  for (int i = 0; i < replays; i++) {
    chain_expect(&replayed, STEP_SCAN, count);
    chain_expect(&replayed, STEP_WIDE_SCAN, count);
    chain_expect(&beside, i % STEPS, count);
    if (i % 2) chain_expect(&replayed, i % STEPS, count * i / replays);
  }
  close_chain(&replayed);
  close_chain(&beside);
  if (instance) CU(instance_free(instance));
}

static void test_two_instances(void) {
  tap_begin("with the caller's scratch, a graph can be instantiated twice");
  chain own = open_chain();
  void *graph = NULL, *instances[2] = {NULL};
  chain_own_scratch(&own, plans[STEP_SCAN]);
  begin_capture(&own);
  chain_run(&own, plans[STEP_SCAN], STEP_SCAN, own.count);
  CU(capture_end(own.options.stream, &graph));
  for (size_t i = 0; graph && i < LENGTH(instances); i++) CU(instantiate(&instances[i], graph, 0));
  if (graph) CU(graph_free(graph));
  if (instances[0]) CU(instance_free(instances[0]));
  replay_and_close(instances[1], &own);
}

// A plan that alone keeps its context alive.
static ups_plan *lone_plan(void) {
  ups_context *own = NULL;
  worked(ups_context_new(tier_target(), NULL, &own, &own_error));
  ups_plan *plan = step_plan(own, STEP_SCAN, 0);
  ups_context_free(own);
  return plan;
}

static void test_freed_plan(void) {
  tap_begin("a graph outlives its plan and context, which are freed with an ordinary run in flight");
  chain own = open_chain();
  ups_plan *plan = lone_plan();
  void *instance = capture_scan(&own, plan);
  hold(own.options.stream, 100);
  chain_step(&own, plan, STEP_SCAN, own.count);
  ups_plan_free(plan);
  tap_expect(!let_go(), "the scratch was freed before the run that uses it");
  replay_and_close(instance, &own);
}

// Each of these happens in the middle of a capture, with the help of a chain and a plan made before it.
typedef struct bystander {
  void (*act)(struct bystander *self);
  chain own;
  ups_plan *plan;
} bystander;

static void allocate_and_release(bystander *self) {
  chain other = chain_new(self->own.count, 1, self->own.options.stream);
  chain_check(&other);
  chain_free(&other);
}

static void run_with_new_scratch(bystander *self) {
  chain_step(&self->own, self->plan, STEP_SCAN, self->own.count / 2);
  chain_step(&self->own, self->plan, STEP_SCAN, self->own.count);
  chain_check(&self->own);
}

static void build_and_free(bystander *self) {
  (void)self;
  ups_plan_free(step_plan(context, STEP_SCAN, UPS_NO_CACHE));
}

static void open_run_and_close(bystander *self) {
  ups_plan *plan = lone_plan();
  chain_step(&self->own, plan, STEP_SCAN, self->own.count);
  ups_plan_free(plan);
}

static void *act(void *self) {
  ((bystander *)self)->act(self);
  return NULL;
}

static void test_bystander(const char *name, void (*action)(bystander *), bool on_other_thread) {
  tap_begin("a capture survives when %s thread %s", on_other_thread ? "another" : "its own", name);
  chain captured = open_chain();
  bystander other = {action, open_chain(), lone_plan()};
  begin_capture(&captured);
  chain_run(&captured, plans[STEP_SCAN], STEP_SCAN, captured.count);
  pthread_t thread;
  if (!on_other_thread)
    action(&other);
  else if (EXPECT(!pthread_create(&thread, NULL, act, &other)))
    pthread_join(thread, NULL);
  int mode = CAPTURE_GLOBAL;
  CU(exchange_capture_mode(&mode));
  tap_expect(mode == CAPTURE_GLOBAL, "the thread's capture mode was left as %d", mode);
  replay_and_close(end_capture(&captured), &captured);
  close_chain(&other.own);
  ups_plan_free(other.plan);
}

static uint32_t count_call(void *calls, uint64_t i) { return (uint32_t)i + ++*(uint32_t *)calls; }

static void test_refusals(void) {
  tap_begin("what would have to wait is refused, and the capture survives");
  const ups_plan *plan = PLAN(scan, .input = callback(TYPE(UINT32), (ups_function *)count_call, NULL),
                              .op = OP(ADD), .output = pointer_to(TYPE(UINT32)));
  chain own = open_chain();
  uint32_t calls = 0;
  begin_capture(&own);
  refused(ups_plan_run(plan, 4, LIST(ups_arg, {&calls, 4}, {own.words, 16}), &own.options, &error),
          UPS_ERROR_ARGUMENT, "capturing");
  refused(ups_context_copy(context, &calls, own.words, sizeof calls, own.options.stream, &error),
          UPS_ERROR_ARGUMENT, "capturing");
  refused(ups_context_wait(context, own.options.stream, &error), UPS_ERROR_ARGUMENT, "capturing");
  EXPECT(calls == 0);
  chain_run(&own, plans[STEP_SCAN], STEP_SCAN, own.count);
  replay_and_close(end_capture(&own), &own);
}

static void test_legacy_stream(void) {
  tap_begin("while a blocking stream captures, the default stream is refused, and the capture survives");
  void *stream = NULL;
  CU(stream_new(&stream, STREAM_BLOCKING));
  chain own = chain_new(chain_length(), 1, stream);
  const ups_arg all = {own.words, own.count * sizeof *own.words};
  begin_capture(&own);
  refused(ups_plan_run(plans[STEP_SCAN], own.count, LIST(ups_arg, all, all), NULL, &error), UPS_ERROR_DEVICE,
          "capturing");
  refused(ups_context_wait(context, NULL, &error), UPS_ERROR_DEVICE, "capturing");
  chain_run(&own, plans[STEP_SCAN], STEP_SCAN, own.count);
  replay_and_close(end_capture(&own), &own);
}

int main(void) {
  suite_begin();
  if (!has_driver()) return suite_end();
  driver_begin();
  for (step kind = 0; kind < STEPS; kind++) plans[kind] = step_plan(context, kind, 0);
  test_first_run();
  test_replays(false);
  test_replays(true);
  test_two_instances();
  test_freed_plan();
  test_refusals();
  test_legacy_stream();
  for (int elsewhere = 0; elsewhere < 2; elsewhere++) {
    test_bystander("allocates, copies and releases", allocate_and_release, elsewhere);
    test_bystander("runs on another stream", run_with_new_scratch, elsewhere);
    test_bystander("builds and frees a plan", build_and_free, elsewhere);
    test_bystander("opens, uses and closes a context", open_run_and_close, elsewhere);
  }
  for (step kind = 0; kind < STEPS; kind++) ups_plan_free(plans[kind]);
  return suite_end();
}
