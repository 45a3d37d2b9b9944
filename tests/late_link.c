// Plans that are compiled with operators only declared, and completed later.
#include "saved.h"

static const char plus_source[] = "uint32_t plus(uint32_t a, uint32_t b) { return a + b + 5; }";

static void expect_link_refused(const ups_plan *plan, const ups_op *op, ups_status status, const char *word) {
  ups_plan *linked = (ups_plan *)&linked;
  refused(ups_plan_link(plan, op, &linked, &error), status, word);
  EXPECT(!linked);
}

static void one_operator(void) {
  tap_begin("a plan with a declared operator does not run");
  use_new_cache();
  const ups_plan *open = scan_in(new_context(), declared_op("plus", NULL), 0);
  refused(ups_plan_run(open, 0, (ups_arg[2]){0}, 2, NULL, &error), UPS_ERROR_LINK,
          "\"plus\" is only declared");

  const ups_plan *opened = open_blob(context_for(one_target(), broken_toolkit(false)), save(open));
  for (int32_t format = UPS_LTO_IR; format <= UPS_PTX; format++) {
    tap_begin("it is saved, opened and given its %s with no NVRTC", format == UPS_PTX ? "PTX" : "LTO-IR");
    const ups_op *op = compiled_op(format, plus_source, "plus", NULL);
    const ups_plan *linked = expect_origin(link_with(opened, op), "compiler");
    expect_sums(linked, 5);
    expect_sums(expect_origin(link_with(opened, op), "disk"), 5);
    expect_sums(expect_origin(open_blob(new_context(), save(linked)), "blob"), 5);
    expect_link_refused(linked, op, UPS_ERROR_ARGUMENT, "no declared operator \"plus\"");
  }

  tap_begin("one plan takes other code of the same name");
  const char *other = "uint32_t plus(uint32_t a, uint32_t b) { return a + b + 6; }";
  expect_sums(link_with(open, compiled_op(UPS_LTO_IR, other, "plus", NULL)), 6);

  tap_begin("code that is not what was declared is refused");
  expect_link_refused(open, compiled_op(UPS_LTO_IR, plus_source, "minus", NULL), UPS_ERROR_ARGUMENT,
                      "\"minus\"");
  expect_link_refused(open,
                      compiled_op(UPS_LTO_IR, plus_source, "plus", OPTIONS(.convention = UPS_BY_POINTER)),
                      UPS_ERROR_ARGUMENT, "convention");
  expect_link_refused(open, compiled_op(UPS_LTO_IR, plus_source, "plus", OPTIONS(.state = TYPE(INT8))),
                      UPS_ERROR_ARGUMENT, "no state");
  expect_link_refused(open, compiled_op(UPS_LTO_IR, "void other(void) {}", "plus", NULL), UPS_ERROR_LINK,
                      "plus");
  expect_link_refused(open, source_op(plus_source, "plus", NULL), UPS_ERROR_ARGUMENT, "LTO-IR or PTX");
  expect_link_refused(open, NULL, UPS_ERROR_ARGUMENT, "op");
  expect_link_refused(NULL, OP(ADD), UPS_ERROR_ARGUMENT, "plan");
  if (tier == TIER_EMULATOR) return; // only the real linker knows prototypes

  tap_begin("a signature that does not fit is found with no NVRTC");
  expect_link_refused(
      opened, compiled_op(UPS_LTO_IR, "double plus(double a, double b) { return a + b; }", "plus", NULL),
      UPS_ERROR_LINK, "\"plus\" does not fit");
}

static void inside_iterators(void) {
  tap_begin("operators inside iterators are linked one at a time, with a save in between");
  const char *source = "void step(uint32_t *at, const uint64_t *n) { *at += *n; }\n"
                       "void peek(uint32_t *at, uint32_t *item) { *item = *at; }\n"
                       "uint32_t scale(const uint32_t *factor, uint32_t x) { return *factor * x; }";
  const ups_type *word = TYPE(UINT32);
  const ups_op_options *by_pointer = OPTIONS(.convention = UPS_BY_POINTER),
                       *with_state = OPTIONS(.state = word);
  const ups_iter *numbers =
      custom(DESC(custom, .type = word, .state = word, .advance = declared_op("step", by_pointer),
                  .read = declared_op("peek", by_pointer)));
  const ups_plan *plan =
      PLAN(transform, INPUTS(MAP(declared_op("scale", with_state), word, numbers)), .op = OP(IDENTITY),
           .output = output_through(declared_op("scale", with_state), word, pointer_to(word)));
  expect_link_refused(plan, compiled_op(UPS_LTO_IR, source, "scale", OPTIONS(.state = TYPE(INT32))),
                      UPS_ERROR_ARGUMENT, "another type of state");
  plan = link_with(plan, compiled_op(UPS_LTO_IR, source, "scale", with_state));
  plan = link_with(open_blob(new_context(), save(plan)), compiled_op(UPS_LTO_IR, source, "peek", by_pointer));
  refused(ups_plan_run(plan, 0, NULL, 0, NULL, &error), UPS_ERROR_LINK, "\"step\" is only declared");
  plan = link_with(plan, compiled_op(UPS_LTO_IR, source, "step", by_pointer));

  PASS(uint32_t, 7);
  PASS(uint32_t, 3);
  uint32_t *items = pass_poisoned(word, 100);
  PASS(uint32_t, 5);
  run(plan, 100);
  for (uint32_t i = 0; i < 100; i++) items[i] = (7 + i) * 3 * 5;
  verify();
}

static void on_the_cpu(void) {
  tap_begin("the CPU has no declared operators");
  const ups_iter *words = pointer_to(TYPE(UINT32));
  ups_plan *plan = NULL;
  refused(ups_plan_new_scan(context,
                            DESC(scan, .input = words, .op = declared_op("plus", NULL), .output = words),
                            &plan, &error),
          UPS_ERROR_UNSUPPORTED, "CPU");
  expect_link_refused(scan_in(context, OP(ADD), 0), code_op(UPS_PTX, text_bytes(".version 7.0"), "add", NULL),
                      UPS_ERROR_ARGUMENT, "no declared operator");
}

int main(void) {
  suite_begin();
  if (tier == TIER_HOST) {
    on_the_cpu();
  } else {
    one_operator();
    inside_iterators();
  }
  return suite_end();
}
