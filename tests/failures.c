// Each allocation of the library's fails in turn, and on the emulator so does each call of the driver, NVRTC
// and nvJitLink. The result is an error or the right answer, nothing leaks, and the library goes on working.
#include "allocator.h"
#include "cuda/gpu.h"
#include "plan/context.h"
#include "support/build.h"
#include "support/chain.h"
#include "support/driver.h"
#include "support/files.h"
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// ---- What is held ----

static const char *folder;
static long (*live_resources)(void);

// Gives each match of a pattern to `action`, if any, and counts them.
static long for_files(const char *start, const char *pattern, int (*action)(const char *)) {
  char whole[PATH_MAX];
  snprintf(whole, sizeof whole, "%s/%s", start, pattern);
  glob_t found = {0};
  glob(whole, 0, NULL, &found);
  const size_t count = found.gl_pathc;
  for (size_t i = 0; action && i < count; i++) action(found.gl_pathv[i]);
  globfree(&found);
  return (long)count;
}

typedef struct holdings {
  long blocks, descriptors, temporary_files, driver_resources;
} holdings;

static holdings take_stock(void) {
  return (holdings){live_blocks(), for_files("/proc/self/fd", "*", NULL),
                    for_files(folder, "upsweep-*", NULL), live_resources ? live_resources() : 0};
}

// ---- The stages ----
// Each frees what it makes, and returns the status of the first call to fail.

#define TRY(call) (status = status ? status : (call))

static const char *target;
static ups_context *owner;
static ups_plan *plan_at_hand;
static chain data;
static void *saved;
static size_t saved_size;
static const ups_op *lto_ir, *ptx;

// A run that fails may or may not have been queued, so it writes elsewhere and is compared only if it
// succeeds.
static chain scanned;
static bool has_scanned;

static ups_status scan_with(const ups_plan *plan, const ups_run_options *options) {
  const size_t size = data.count * sizeof *data.words;
  if (tier == TIER_JIT) return UPS_OK;
  const ups_status status = ups_plan_run(
      plan, data.count, LIST(ups_arg, {data.words, size}, {scanned.words, size}), options, &error);
  has_scanned |= !status;
  return status;
}

static ups_status open_context(void) {
  ups_context *other = NULL;
  const ups_context_options options = {sizeof options, "/nonexistent"};
  const ups_status status = ups_context_new(target, &options, &other, &error);
  EXPECT(!other == !!status);
  ups_context_free(other);
  return status;
}

static ups_status use_memory(void) {
  void *memory = NULL;
  uint32_t back = 0;
  ups_status status = ups_context_alloc(owner, sizeof back, &memory, &error);
  TRY(ups_context_copy(owner, memory, &(uint32_t){7}, sizeof back, NULL, &error));
  TRY(ups_context_wait(owner, NULL, &error));
  TRY(ups_context_copy(owner, &back, memory, sizeof back, NULL, &error));
  EXPECT(status || back == 7);
  ups_context_release(owner, memory);
  return status;
}

static ups_status name_operators(void) {
  ups_op *op = NULL;
  ups_status status = ups_context_lookup(owner, "affine_f32", &op, &error);
  TRY(ups_context_register(owner, "mine", op, &error));
  TRY(ups_context_register(owner, "mine", OP(ADD), &error));
  ups_op_free(op);
  return status;
}

// The description of a STEP_SCAN that takes the long way round: most kinds of type, iterator and source.
typedef struct description {
  ups_type *types[3];
  ups_op *ops[5];
  ups_iter *iters[12];
} description;

static const char rich_source[] =
    "#include <stdint.h>\n#include \"word.h\"\n"
    "#define DEFINE(name) static uint32_t name##_of(word a, word b) { return a.n[0] + b.n[0] + ZERO; }\n"
    "DEFINE(sum)\n"
    "word add(word a, word b) { return (word){{sum_of(a, b)}}; }\n"
    "struct three { uint32_t item, zero, also_zero; };\n"
    "word wrap(struct three x) { return (word){{x.item + x.zero + x.also_zero}}; }\n"
    "uint32_t unwrap(word a) { return a.n[0]; }\n";
static const char cursor_source[] = "#include <stdint.h>\n"
                                    "void advance(uint64_t *at, const uint64_t *by) { *at += *by; }\n"
                                    "void read(uint64_t *at, uint32_t *item) { *item = *at >> 40; }\n";

static ups_status describe(description *d) {
  ups_type **array = &d->types[0], **word = &d->types[1], **opaque = &d->types[2];
  ups_op **ops = d->ops;
  ups_iter **its = d->iters;
  const ups_op_options *options =
      OPTIONS(.file_name = "rich.c", .include_dirs = (const char *[]){folder, NULL},
              .compile_flags = (const char *[]){"-DZERO=0", NULL});
  ups_status status = ups_type_new_array(TYPE(UINT32), 1, array, &error);
  TRY(ups_type_new_struct(LIST(ups_field, {"n", *array, 0}), sizeof(uint32_t), 0, word, &error));
  TRY(ups_type_new_opaque(sizeof(uint64_t), sizeof(uint64_t), opaque, &error));
  TRY(ups_op_new_source(rich_source, "add", options, &ops[0], &error));
  TRY(ups_op_new_source(rich_source, "wrap", options, &ops[1], &error));
  TRY(ups_op_new_source(rich_source, "unwrap", options, &ops[2], &error));
  TRY(ups_op_new_source(cursor_source, "advance", OPTIONS(.convention = UPS_BY_POINTER), &ops[3], &error));
  TRY(ups_op_new_source(cursor_source, "read", OPTIONS(.convention = UPS_BY_POINTER), &ops[4], &error));
  TRY(ups_iter_new_pointer(TYPE(UINT32), &its[0], &error));
  TRY(ups_iter_new_counting(TYPE(UINT64), &its[1], &error));
  TRY(ups_iter_new_permutation(its[0], its[1], &its[2], &error));
  TRY(ups_iter_new_constant(TYPE(UINT32), &its[3], &error));
  TRY(ups_iter_new_reverse(its[3], &its[4], &error));
  TRY(ups_iter_new_custom(
      &(ups_custom_desc){sizeof(ups_custom_desc), TYPE(UINT32), *opaque, ops[3], .read = ops[4]}, &its[5],
      &error));
  TRY(ups_iter_new_zip(LIST(const ups_iter *, its[2], its[4], its[5]), &its[6], &error));
  TRY(ups_iter_new_transform(LIST(const ups_iter *, its[6]), ops[1], *word, &its[7], &error));
  TRY(ups_iter_new_strided(TYPE(UINT32), 1, &its[8], &error));
  TRY(ups_iter_new_output_transform(its[8], ops[2], *word, &its[9], &error));
  TRY(ups_iter_new_discard(*word, &its[10], &error));
  return status;
}

static void free_description(const description *d) {
  for (size_t i = 0; i < LENGTH(d->types); i++) ups_type_free(d->types[i]);
  for (size_t i = 0; i < LENGTH(d->ops); i++) ups_op_free(d->ops[i]);
  for (size_t i = 0; i < LENGTH(d->iters); i++) ups_iter_free(d->iters[i]);
}

static description rich;

static ups_status only_describe(void) {
  description d = {0};
  const ups_status status = describe(&d);
  free_description(&d);
  return status;
}

static ups_status build_rich(ups_context *where, ups_plan **plan) {
  return ups_plan_new_scan(
      where,
      DESC(scan, .input = rich.iters[7], .op = rich.ops[0], .output = rich.iters[9], .total = rich.iters[10]),
      plan, &error);
}

static ups_status run_rich_and_free(ups_status status, ups_plan *plan) {
  const size_t size = data.count * sizeof *data.words;
  uint64_t zero = 0, length = data.count;
  int64_t layout[] = {0, (int64_t)length, sizeof(uint32_t)};
  EXPECT(!plan == !!status);
  if (tier != TIER_JIT) {
    TRY(ups_plan_run(plan, data.count,
                     LIST(ups_arg, {data.words, size}, {&zero, 8}, {&zero, 4}, {&length, 8}, {&zero, 8},
                          {scanned.words, size}, {layout, sizeof layout}),
                     NULL, &error));
    has_scanned = !status;
  }
  ups_plan_free(plan);
  return status;
}

static ups_status build_from_caches(void) {
  ups_plan *first = NULL, *second = NULL;
  ups_status status = build_rich(owner, &first);
  TRY(build_rich(owner, &second));
  ups_plan_free(first);
  return run_rich_and_free(status, second);
}

static ups_status build_other_algorithms(void) {
  const ups_iter *words = rich.iters[0], *numbers = rich.iters[1];
  ups_plan *plans[3] = {NULL};
  ups_status status = ups_plan_new_partition(owner,
                                             DESC(partition, .input = words, .keys = rich.iters[7],
                                                  .selected = words, .counts = words, .count = numbers),
                                             &plans[0], &error);
  TRY(ups_plan_new_reduce(owner,
                          DESC(reduce, .input = words, .op = OP(MAX), .output = words, .init = rich.iters[3],
                               .begins = numbers, .ends = numbers),
                          &plans[1], &error));
  TRY(ups_plan_new_transform(owner, DESC(transform, INPUTS(words, words), .op = OP(MUL), .output = words),
                             &plans[2], &error));
  for (size_t i = 0; i < LENGTH(plans); i++) ups_plan_free(plans[i]);
  return status;
}

static ups_status save(void) {
  void *blob = NULL;
  size_t size = 0;
  const ups_status status = ups_plan_serialize(plan_at_hand, &blob, &size, &error);
  EXPECT(!blob == !!status);
  ups_blob_free(blob);
  return status;
}

static ups_status open_blob(void) {
  ups_plan *plan = NULL;
  const ups_status status = ups_plan_deserialize(owner, saved, saved_size, &plan, &error);
  return run_rich_and_free(status, plan);
}

static ups_status build_scan(const ups_op *op, uint64_t flags, ups_plan **plan) {
  return ups_plan_new_scan(
      owner, DESC(scan, .input = rich.iters[0], .op = op, .output = rich.iters[0], .flags = flags), plan,
      &error);
}

static ups_status scan_and_free(ups_status status, ups_plan *plan) {
  EXPECT(!plan == !!status);
  TRY(scan_with(plan, NULL));
  ups_plan_free(plan);
  return status;
}

static void use_cache(const char *name) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/%s", folder, name);
  setenv("UPSWEEP_CACHE_DIR", path, 1);
}

static ups_status compile_and_store(void) {
  ups_plan *plan = NULL;
  use_cache("empty");
  const ups_status status = build_scan(OP(ADD), UPS_FAST_MATH, &plan);
  use_cache("cache");
  for_files(folder, "empty/*", unlink);
  return scan_and_free(status, plan);
}

static ups_status fail_to_compile(void) {
  ups_op *op = NULL;
  ups_plan *plan = NULL;
  ups_status status =
      ups_op_new_source("unsigned add(unsigned a, unsigned b) { return c; }", "add", NULL, &op, &error);
  TRY(build_scan(op, 0, &plan));
  EXPECT(status && !plan);
  ups_op_free(op);
  if (status != UPS_ERROR_COMPILE) return status;
  refused(status, status, "");
  return UPS_OK;
}

static ups_status link_late(const ups_op *op) {
  ups_op *declared = NULL;
  ups_plan *open = NULL, *linked = NULL;
  ups_status status = ups_op_new_declared("add", NULL, &declared, &error);
  TRY(build_scan(declared, 0, &open));
  TRY(ups_plan_link(open, op, &linked, &error));
  ups_op_free(declared);
  ups_plan_free(open);
  return scan_and_free(status, linked);
}

static ups_status link_lto_ir(void) { return link_late(lto_ir); }

static ups_status build_with_ptx(void) {
  ups_plan *plan = NULL;
  const ups_status status = build_scan(ptx, UPS_NO_CACHE, &plan);
  return scan_and_free(status, plan);
}

static uint32_t add(uint32_t a, uint32_t b) { return a + b; }

static ups_status build_with_function(void) {
  ups_op *op = NULL;
  ups_plan *plan = NULL;
  ups_status status = ups_op_new_function((ups_function *)add, NULL, &op, &error);
  TRY(build_scan(op, 0, &plan));
  ups_op_free(op);
  return scan_and_free(status, plan);
}

static ups_status run_and_grow(void) {
  const ups_arg half = {scanned.words, data.count / 2 * sizeof *data.words};
  ups_status status = ups_plan_run(plan_at_hand, data.count / 2, LIST(ups_arg, half, half), NULL, &error);
  TRY(scan_with(plan_at_hand, NULL));
  return status;
}

static ups_status run_with_own_scratch(void) { return scan_with(plan_at_hand, &data.options); }

static ups_status run_with_full_table(void) {
  upsi_gpu *gpu = (upsi_gpu *)owner->device;
  const size_t count = atomic_exchange(&gpu->stream_count, UPSI_KEPT_STREAMS);
  const ups_status status = scan_with(plan_at_hand, NULL);
  gpu->stream_count = count;
  return status;
}

static ups_status open_run_and_close(void) {
  ups_context *other = NULL;
  ups_plan *plan = NULL;
  ups_status status = ups_context_new(target, NULL, &other, &error);
  TRY(ups_plan_new_scan(other, DESC(scan, .input = rich.iters[0], .op = OP(ADD), .output = rich.iters[0]),
                        &plan, &error));
  ups_context_free(other);
  return scan_and_free(status, plan);
}

typedef struct boxed {
  uint32_t n[1];
} boxed;

static boxed get(void *user, uint64_t i) { return (void)user, (boxed){{(uint32_t)i}}; }
static void put(void *last, uint64_t i, boxed item) { (void)i, *(uint32_t *)last = item.n[0]; }

static ups_status run_callbacks(void) {
  ups_iter *both = NULL;
  ups_plan *plan = NULL;
  uint32_t last = 0;
  ups_status status =
      ups_iter_new_callback(rich.types[1], (ups_function *)get, (ups_function *)put, &both, &error);
  TRY(ups_plan_new_scan(owner, DESC(scan, .input = both, .op = OP(ADD), .output = both), &plan, &error));
  TRY(ups_plan_run(plan, 5, LIST(ups_arg, {NULL, 5}, {&last, 5}), NULL, &error));
  EXPECT(status || last == 10);
  ups_iter_free(both);
  ups_plan_free(plan);
  return status;
}

// ---- The sweep ----

typedef struct fault {
  const char *name;
  // Returns whether the failure that was set before took place.
  bool (*fail_after)(long calls, bool out_of_memory);
  bool out_of_memory;
} fault;

static void check_scanned(void) {
  if (!has_scanned) return;
  chain_check(&scanned);
  must(ups_context_copy(context, scanned.words, data.words, data.count * sizeof *data.words, NULL, &error));
  has_scanned = false;
}

static void check_error(const fault *kind, ups_status status, bool failed) {
  if (!status || !failed)
    succeeded(status);
  else
    refused(status, kind->fail_after == fail_allocation_after ? UPS_ERROR_MEMORY : status, " ");
}

typedef struct stage {
  const char *name;
  ups_status (*body)(void);
  int tiers;
  // Only in stages that give nothing back, which cannot be done if the driver refuses to enter the context.
  bool has_no_current_context;
} stage;

// In a context of its own, since one keeps what it has found out. Returns whether a call was made to fail.
static bool attempt(const stage *self, const fault *kind, long calls) {
  void *current = NULL;
  must(ups_context_new(target, NULL, &owner, &error));
  plan_at_hand = step_plan(owner, STEP_SCAN, 0);
  if (self->has_no_current_context) CU(context_pop(&current));
  kind->fail_after(calls, kind->out_of_memory);
  const ups_status status = self->body();
  const bool failed = kind->fail_after(-1, false);
  check_error(kind, status, failed);
  if (self->has_no_current_context) {
    EXPECT(CU(context_current(&current)) && !current);
    CU(context_push(primary_context));
  }
  check_scanned();

  succeeded(scan_with(plan_at_hand, NULL));
  check_scanned();
  ups_plan_free(plan_at_hand);
  ups_context_free(owner);
  return failed;
}

// Returns the number of calls that were made to fail.
static long sweep(const stage *self, const fault *kind) {
  attempt(self, kind, -1);
  const holdings before = take_stock();
  long calls = 0;
  for (bool failed = true; failed && !tap_failing(); calls++) {
    failed = attempt(self, kind, calls);
    const holdings after = take_stock();
    EXPECT(after.blocks == before.blocks);
    EXPECT(after.descriptors == before.descriptors);
    EXPECT(after.temporary_files == before.temporary_files);
    EXPECT(after.driver_resources == before.driver_resources);
  }
  if (calls > 1 || tap_failing())
    tap_note("%s: %s %ld", kind->name, tap_failing() ? "FAILED at" : "survived", calls - 1);
  return calls - 1;
}

static void set_up(void) {
  folder = new_folder();
  setenv("TMPDIR", folder, 1);
  use_cache("cache");
  write_file(joined(folder, "/word.h"), text_bytes("typedef struct { uint32_t n[1]; } word;\n"));

  target = tier == TIER_JIT ? "sm_90" : tier_target();
  must(describe(&rich));
  ups_plan *plan = NULL;
  must(ups_context_new(target, NULL, &owner, &error));
  must(build_rich(owner, &plan));
  must(ups_plan_serialize(plan, &saved, &saved_size, &error));
  ups_plan_free(plan);
  if (tier != TIER_JIT) {
    const uint64_t count = tier == TIER_EMULATOR ? chain_length() / 2 : chain_length() / 8;
    data = chain_new(count, 1, NULL);
    scanned = chain_new(count, 1, NULL);
    chain_expect(&scanned, STEP_SCAN, count);
    chain_own_scratch(&data, plan = step_plan(owner, STEP_SCAN, 0));
    ups_plan_free(plan);
  }
  ups_context_free(owner);
  if (tier == TIER_HOST) return;
  static const char source[] = "uint32_t add(uint32_t a, uint32_t b) { return a + b; }";
  lto_ir = compiled_op(UPS_LTO_IR, source, "add", NULL);
  ptx = compiled_op(UPS_PTX, source, "add", NULL);
}

static void tear_down(void) {
  chain_free(&data);
  chain_free(&scanned);
  ups_blob_free(saved);
  free_description(&rich);
}

int main(void) {
  enum { HOST = 1 << TIER_HOST, GPU = 1 << TIER_GPU, EMULATOR = 1 << TIER_EMULATOR, JIT = 1 << TIER_JIT };
  enum { RUNNING = HOST | GPU | EMULATOR, ALL = RUNNING | JIT };
  // A real driver cannot be made to fail, and compiling for each failure takes too long on a real GPU.
  static const stage stages[] = {
      {"opening a context", open_context, .tiers = ALL},
      {"using memory", use_memory, .tiers = HOST | EMULATOR},
      {"naming operators", name_operators, .tiers = HOST | EMULATOR},
      {"describing", only_describe, .tiers = HOST | EMULATOR},
      {"compiling and storing", compile_and_store, .tiers = ALL & ~GPU},
      {"reporting a compile error", fail_to_compile, .tiers = ALL & ~GPU},
      {"building from the caches", build_from_caches, .tiers = HOST | EMULATOR},
      {"building the other algorithms", build_other_algorithms, .tiers = HOST | EMULATOR},
      {"saving", save, .tiers = ALL},
      {"opening a blob", open_blob, .tiers = HOST | EMULATOR},
      {"linking LTO-IR late", link_lto_ir, .tiers = EMULATOR | JIT},
      {"building with PTX", build_with_ptx, .tiers = EMULATOR},
      {"building with a host function", build_with_function, .tiers = HOST},
      {"running, and growing scratch", run_and_grow, .tiers = HOST | EMULATOR},
      {"running with the caller's scratch", run_with_own_scratch, .tiers = EMULATOR},
      {"running on a stream that keeps no scratch", run_with_full_table, .tiers = EMULATOR},
      {"running with no current context", run_and_grow, EMULATOR, .has_no_current_context = true},
      {"a context's whole life", open_run_and_close, .tiers = RUNNING},
      {"running with callbacks", run_callbacks, .tiers = RUNNING},
  };
  watch_allocations();
  suite_begin();
  driver_begin();
  set_up();
  fault faults[] = {{"allocations", fail_allocation_after, true},
                    {"calls of NVIDIA's, out of memory", NULL, true},
                    {"calls of NVIDIA's, failing otherwise", NULL, false}};
  if (tier == TIER_EMULATOR) {
    faults[1].fail_after = faults[2].fail_after = driver_symbol("emulator_fail_after");
    live_resources = driver_symbol("emulator_live_resources");
  }
  for (size_t i = 0; i < LENGTH(stages); i++) {
    if (!(stages[i].tiers >> tier & 1)) continue;
    tap_begin("%s", stages[i].name);
    long failures = 0;
    for (size_t k = 0; k < LENGTH(faults) && faults[k].fail_after && !tap_failing(); k++)
      failures += sweep(&stages[i], &faults[k]);
    EXPECT(failures > 0);
  }
  tear_down();
  return suite_end();
}
