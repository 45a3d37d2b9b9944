// Saving plans, and opening them on the same target and on others.
#include "saved.h"

static const ups_op *plus_three(void) {
  return source_op("uint32_t plus(uint32_t a, uint32_t b) { return a + b + 3; }", "plus", NULL);
}

static bool same_bytes(ups_bytes a, ups_bytes b) {
  return a.size == b.size && a.size && !memcmp(a.data, b.data, a.size);
}

// Opens a blob where no compiler works and nothing is cached.
static const ups_plan *open_without_tools(const char *target, ups_bytes blob) {
  use_new_cache();
  setenv("UPSWEEP_CC", "/nonexistent/cc", 1);
  const ups_plan *plan = open_blob(context_for(target, broken_toolkit(true)), blob);
  unsetenv("UPSWEEP_CC");
  return expect_origin(plan, "blob");
}

static void round_trip(void) {
  tap_begin("a saved plan runs with no compiler, and saves to the same bytes");
  const ups_bytes blob = save(scan_in(new_context(), plus_three(), 0));
  const ups_plan *plan = open_without_tools(one_target(), blob);
  expect_sums(plan, 3);
  EXPECT(same_bytes(save(plan), blob));

  tap_begin("an image of other kernels is built again from the description, through the caches");
  const ups_bytes stale = altered(blob, stamp_at(blob));
  ups_context *target = new_context();
  expect_sums(expect_origin(open_blob(target, stale), "compiler"), 3);
  expect_origin(open_blob(target, stale), "memory");
  expect_origin(open_blob(new_context(), stale), "disk");
  if (tier == TIER_JIT) return;

  tap_begin("so is an image that does not load");
  expect_sums(expect_origin(open_blob(new_context(), with_unloadable_image(blob)), "disk"), 3);
}

static void compiled_code(void) {
  tap_begin("a saved plan with an LTO-IR operator needs no linker");
  const ups_op *op =
      compiled_op(UPS_LTO_IR, "uint32_t plus(uint32_t a, uint32_t b) { return a + b; }", "plus", NULL);
  const ups_bytes blob = save(scan_in(new_context(), op, 0));
  expect_sums(open_without_tools(one_target(), blob), 0);

  tap_begin("the CPU refuses it");
  ups_plan *plan = NULL;
  refused(ups_plan_deserialize(context_for("host", NULL), blob.data, blob.size, &plan, &error),
          UPS_ERROR_UNSUPPORTED, "CPU");
}

static void ahead_of_time(void) {
  tap_begin("a plan that was compiled with no GPU runs with the driver alone");
  const char *every_family = tier == TIER_GPU ? "sm_75,sm_80,sm_90,sm_100,sm_120" : "sm_80,sm_90";
  const ups_bytes blob = save(scan_in(context_for(every_family, NULL), plus_three(), 0));
  expect_sums(open_without_tools(one_target(), blob), 3);

  tap_begin("an image serves the later GPUs of its major version, and no others");
  open_without_tools("sm_89,sm_90", blob);
  const ups_bytes narrow = save(scan_in(context_for("sm_86", NULL), plus_three(), 0));
  expect_origin(open_blob(context_for("sm_80", NULL), narrow), "compiler");
  expect_origin(open_blob(context_for("sm_89,sm_90", NULL), narrow), "compiler");
}

static void across_backends(void) {
  tap_begin("a plan that was saved on the CPU is built again for a GPU, and the other way round");
  use_new_cache();
  const ups_plan *plan = open_blob(new_context(), save(scan_in(context_for("host", NULL), plus_three(), 0)));
  expect_sums(expect_origin(plan, "compiler"), 3);
  uint32_t items[] = {1, 10, 100};
  const ups_arg args[] = {{items, sizeof items}, {items, sizeof items}};
  succeeded(ups_plan_run(open_blob(context_for("host", NULL), save(plan)), 3, args, 2, NULL, &error));
  EXPECT(items[0] == 1 && items[1] == 14 && items[2] == 117);
}

static ups_bytes description_of(const ups_iter *a, const ups_iter *b) {
  ups_plan *plan = NULL;
  must(ups_plan_new_transform(
      new_context(), DESC(transform, INPUTS(a, b), .op = OP(ADD), .output = pointer_to(TYPE(UINT32))), &plan,
      &error));
  const ups_bytes blob = save(keep(plan, free_plan));
  return (ups_bytes){(const char *)blob.data + DESCRIPTION_AT,
                     after_string(blob, DESCRIPTION_AT) - DESCRIPTION_AT};
}

static const ups_iter *mapped_by_long_source(void) {
  char *comment = memset(keep(allocate(10001), free), '/', 10000);
  const char *source = joined("uint32_t same(uint32_t x) { return x; }", comment);
  return MAP(source_op(source, "same", NULL), TYPE(UINT32), pointer_to(TYPE(UINT32)));
}

static void sharing(void) {
  tap_begin("equal parts are saved once, whether or not they are one object");
  const ups_iter *part = mapped_by_long_source();
  const ups_bytes shared = description_of(part, part);
  EXPECT(same_bytes(shared, description_of(part, mapped_by_long_source())));
  EXPECT(shared.size < 20000);
}

static uint32_t add(uint32_t a, uint32_t b) { return a + b; }
static uint32_t get(void *user, uint64_t i) { return user ? (uint32_t)i : 0; }

static void expect_unsaved(const ups_plan *plan, ups_status status, const char *word) {
  void *blob = &blob;
  size_t size = 1;
  refused(ups_plan_serialize(plan, &blob, &size, &error), status, word);
  EXPECT(!blob && !size);
}

static void refusals(void) {
  tap_begin("a plan that holds a host function is not saved");
  expect_unsaved(PLAN(transform, INPUTS(callback(TYPE(UINT32), (ups_function *)get, NULL)),
                      .op = OP(IDENTITY), .output = pointer_to(TYPE(UINT32))),
                 UPS_ERROR_UNSUPPORTED, "callback");
  if (tier == TIER_HOST)
    expect_unsaved(scan_in(context, function_op((ups_function *)add, NULL), 0), UPS_ERROR_UNSUPPORTED,
                   "host function");

  tap_begin("NULL arguments are refused");
  ups_plan *plan = NULL;
  expect_unsaved(NULL, UPS_ERROR_ARGUMENT, "plan");
  refused(ups_plan_deserialize(NULL, "", 0, &plan, &error), UPS_ERROR_ARGUMENT, "context");
  refused(ups_plan_deserialize(context, NULL, 64, &plan, &error), UPS_ERROR_ARGUMENT, "blob");
  refused(ups_plan_deserialize(context, "", 0, NULL, &error), UPS_ERROR_ARGUMENT, "plan");
  ups_blob_free(NULL);
}

int main(void) {
  suite_begin();
  round_trip();
  sharing();
  refusals();
  if (tier != TIER_HOST) {
    compiled_code();
    ahead_of_time();
    across_backends();
  }
  return suite_end();
}
