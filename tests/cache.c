// Which plans the caches hand out again, and which they must not.
#include "saved.h"
#include <pthread.h>
#include <stdatomic.h>
#include <sys/stat.h>

static const ups_op *plus(const char *extra, const ups_op_options *options) {
  return source_op(joined("uint32_t plus(uint32_t a, uint32_t b) { return a + b + ", joined(extra, "; }")),
                   "plus", options);
}

static void repeats(void) {
  tap_begin("a repeat comes from memory, and in another context from disk");
  use_new_cache();
  ups_context *first = new_context(), *second = new_context();
  const ups_plan *built = expect_origin(scan_in(first, plus("1", NULL), 0), "compiler");
  expect_sums(expect_origin(scan_in(first, plus("1", NULL), 0), "memory"), 1);
  const ups_plan *fetched = expect_origin(scan_in(second, plus("1", NULL), 0), "disk");
  expect_sums(fetched, 1);
  expect_origin(scan_in(second, plus("1", NULL), 0), "memory");
  expect_origin(built, "compiler");
  EXPECT(built && fetched &&
         !strcmp(ups_plan_info(built, UPS_PLAN_SOURCE), ups_plan_info(fetched, UPS_PLAN_SOURCE)));

  tap_begin("other source, or other flags, make another plan");
  expect_sums(expect_origin(scan_in(first, plus("2", NULL), 0), "compiler"), 2);
  expect_origin(scan_in(first, plus("1", NULL), UPS_FAST_MATH), "compiler");

  tap_begin("UPS_NO_CACHE neither reads nor writes");
  expect_sums(expect_origin(scan_in(first, plus("1", NULL), UPS_NO_CACHE), "compiler"), 1);
  const char *folder = use_new_cache();
  expect_origin(scan_in(first, plus("1", NULL), UPS_NO_CACHE), "compiler");
  EXPECT(rmdir(folder) == 0);
}

static void every_algorithm(void) {
  tap_begin("every algorithm is cached");
  use_new_cache();
  const ups_iter *words = pointer_to(TYPE(UINT32));
  ups_context *targets[] = {new_context(), NULL, new_context()};
  targets[1] = targets[0];
  const char *const origins[] = {"compiler", "memory", "disk"};
  for (size_t i = 0; i < LENGTH(targets); i++) {
    ups_plan *plans[4] = {0};
    succeeded(ups_plan_new_reduce(targets[i], DESC(reduce, .input = words, .op = OP(ADD), .output = words),
                                  &plans[0], &error));
    succeeded(ups_plan_new_partition(
        targets[i], DESC(partition, .input = words, .mask = words, .selected = words), &plans[1], &error));
    succeeded(ups_plan_new_difference(
        targets[i], DESC(difference, .input = words, .op = OP(SUB), .output = words), &plans[2], &error));
    succeeded(ups_plan_new_transform(
        targets[i], DESC(transform, INPUTS(words), .op = OP(NEGATE), .output = words), &plans[3], &error));
    for (size_t k = 0; k < LENGTH(plans); k++) expect_origin(keep(plans[k], free_plan), origins[i]);
  }
}

static void changed_include(void) {
  tap_begin("a changed include file makes another plan");
  const char *folder = new_folder(), *header = joined(folder, "/extra.h");
  const char *source =
      "#include \"extra.h\"\nuint32_t plus(uint32_t a, uint32_t b) { return a + b + EXTRA; }";
  const ups_op_options *options = OPTIONS(.include_dirs = (const char *[]){folder, NULL});
  ups_context *target = new_context();
  write_file(header, text_bytes("#define EXTRA 3\n"));
  expect_sums(scan_in(target, source_op(source, "plus", options), 0), 3);
  write_file(header, text_bytes("#define EXTRA 4\n"));
  expect_sums(expect_origin(scan_in(target, source_op(source, "plus", options), 0), "compiler"), 4);
  if (tier != TIER_HOST) return;

  tap_begin("so does a changed file that only a compiler flag names");
  const ups_op *op = plus("EXTRA", OPTIONS(.compile_flags = (const char *[]){"-include", header, NULL}));
  expect_sums(scan_in(target, op, 0), 4);
  write_file(header, text_bytes("#define EXTRA 5\n"));
  expect_sums(scan_in(target, op, 0), 5);
}

static void changed_c_compiler(void) {
  tap_begin("a changed C compiler builds afresh");
  const char *script = joined(new_folder(), "/cc");
  setenv("UPSWEEP_CC", script, 1);
  write_file(script, text_bytes("#!/bin/sh\nexec cc -DEXTRA=6 \"$@\"\n"));
  chmod(script, S_IRWXU);
  expect_sums(scan_in(new_context(), plus("EXTRA", NULL), 0), 6);
  expect_origin(scan_in(new_context(), plus("EXTRA", NULL), 0), "disk");
  write_file(script, text_bytes("#!/bin/sh\nexec cc -DEXTRA=70 \"$@\"\n"));
  expect_sums(expect_origin(scan_in(new_context(), plus("EXTRA", NULL), 0), "compiler"), 70);
  unsetenv("UPSWEEP_CC");
}

static void changed_nvrtc(void) {
  tap_begin("another NVRTC is asked afresh");
  const ups_iter *words = pointer_to(TYPE(UINT32));
  scan_in(new_context(), OP(ADD), 0);
  ups_plan *plan = NULL;
  refused(ups_plan_new_scan(context_for(one_target(), broken_toolkit(false)),
                            DESC(scan, .input = words, .op = OP(ADD), .output = words), &plan, &error),
          UPS_ERROR_UNSUPPORTED, "libnvrtc");
}

static void architectures(void) {
  tap_begin("each architecture has its own entry");
  use_new_cache();
  scan_in(context_for("sm_80", NULL), OP(ADD), 0);
  expect_origin(scan_in(context_for("sm_80,sm_86", NULL), OP(ADD), 0), "compiler");
  expect_origin(scan_in(context_for("sm_86,sm_80", NULL), OP(ADD), 0), "disk");
}

static uint32_t one(uint32_t x) { return x + 1; }
static uint32_t ten(uint32_t x) { return x + 10; }

// Adds `expected` to an item by way of three functions.
static void add_through(const ups_op *a, const ups_op *b, const ups_op *c, const char *origin,
                        uint32_t expected) {
  const ups_type *word = TYPE(UINT32);
  const ups_plan *plan = PLAN(transform, INPUTS(MAP(b, word, MAP(a, word, pointer_to(word)))), .op = c,
                              .output = pointer_to(word));
  uint32_t *item = pass(pass_random(word, 1));
  run(expect_origin(plan, origin), 1);
  *item += expected;
  verify();
}

static void host_functions(void) {
  tap_begin("plans with other host functions share code on disk, and keep their own functions");
  use_new_cache();
  const ups_op *adds_one = function_op((ups_function *)one, NULL),
               *adds_ten = function_op((ups_function *)ten, NULL);
  add_through(adds_one, adds_ten, adds_one, "compiler", 12);
  add_through(adds_one, adds_ten, adds_ten, "disk", 21);
  add_through(function_op((ups_function *)one, NULL), adds_ten, adds_one, "memory", 12);
}

static uint32_t get_user(void *user, uint64_t i) { return (uint32_t)i + *(uint32_t *)user; }
static uint32_t get_twice_user(void *user, uint64_t i) { return (uint32_t)i + 2 * *(uint32_t *)user; }

static void callbacks(void) {
  tap_begin("plans with other callbacks keep their own");
  ups_function *const getters[] = {(ups_function *)get_user, (ups_function *)get_twice_user};
  for (uint32_t i = 0, user = 7; i < LENGTH(getters); i++) {
    const ups_plan *plan = PLAN(transform, INPUTS(callback(TYPE(UINT32), getters[i], NULL)),
                                .op = OP(IDENTITY), .output = pointer_to(TYPE(UINT32)));
    pass_arg((ups_arg){&user, 1});
    uint32_t *item = pass_poisoned(TYPE(UINT32), 1);
    run(plan, 1);
    *item = (i + 1) * user;
    verify();
  }
}

// Host functions that differ in address alone give many plans for one run of the compiler. None is called.
static const ups_plan *numbered_plan(ups_context *target, size_t number) {
  static char addresses[300];
  return scan_in(target, function_op((ups_function *)(addresses + number), NULL), 0);
}

static void bounded_memory(void) {
  tap_begin("a context keeps the 256 plans that were used last");
  ups_context *target = new_context();
  for (size_t i = 0; i < 256; i++) numbered_plan(target, i);
  expect_origin(numbered_plan(target, 0), "memory");
  numbered_plan(target, 256);
  expect_origin(numbered_plan(target, 0), "memory");
  expect_origin(numbered_plan(target, 2), "memory");
  expect_origin(numbered_plan(target, 1), "disk");
}

typedef struct request {
  ups_context *target;
  const ups_scan_desc *desc;
  atomic_bool stop;
  atomic_int failures;
} request;

static bool is_served(const request *wanted) {
  ups_plan *plan = NULL;
  const ups_status status = ups_plan_new_scan(wanted->target, wanted->desc, &plan, NULL);
  ups_plan_free(plan);
  return !status;
}

static void *keep_asking(void *argument) {
  request *wanted = argument;
  do wanted->failures += !is_served(wanted);
  while (!wanted->stop);
  return NULL;
}

static void threads_and_fork(void) {
  tap_begin("threads ask for one plan at once, and a child that is forked meanwhile gets it too");
  use_new_cache();
  const ups_iter *words = pointer_to(TYPE(UINT32));
  request wanted = {new_context(), DESC(scan, .input = words, .op = OP(ADD), .output = words), false, 0};
  pthread_t threads[3];
  for (size_t i = 0; i < LENGTH(threads); i++) pthread_create(&threads[i], NULL, keep_asking, &wanted);
  EXPECT(is_served(&wanted));
  // A sanitizer's allocator is not safe across such a fork.
  for (int i = 0; (tier == TIER_HOST || tier == TIER_JIT) && !IS_SANITIZED && i < 100 && !tap_failing();
       i++) {
    const pid_t child = fork();
    if (!child) {
      alarm(30);
      _exit(!is_served(&wanted));
    }
    EXPECT(outcome_of(child) == 0);
  }
  wanted.stop = true;
  for (size_t i = 0; i < LENGTH(threads); i++) pthread_join(threads[i], NULL);
  EXPECT(!wanted.failures);
  expect_sums(expect_origin(scan_in(wanted.target, OP(ADD), 0), "memory"), 0);
}

int main(void) {
  suite_begin();
  repeats();
  every_algorithm();
  changed_include();
  callbacks();
  threads_and_fork();
  if (tier == TIER_HOST) {
    changed_c_compiler();
    host_functions();
    bounded_memory();
  } else {
    changed_nvrtc();
  }
  if (tier == TIER_JIT) architectures();
  return suite_end();
}
