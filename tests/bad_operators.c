// Operators that do not compile, do not link, or do not suit their plan or target.
#include "support/build.h"
#include <stdio.h>
#include <string.h>
#include <unistd.h>

// Builds a scan, and expects that to fail and to print nothing. The error is left for the caller.
static ups_status build_quietly(const ups_type *type, const ups_op *op) {
  FILE *capture = tmpfile();
  int out = dup(STDOUT_FILENO), err = dup(STDERR_FILENO);
  if (!capture || out < 0 || err < 0) tap_bail("cannot capture the output");
  const ups_scan_desc *desc = DESC(scan, .input = pointer_to(type), .op = op, .output = pointer_to(type));
  ups_context *target = plan_context();
  ups_plan *plan = NULL;
  dup2(fileno(capture), STDOUT_FILENO);
  dup2(fileno(capture), STDERR_FILENO);
  ups_status status = ups_plan_new_scan(target, desc, &plan, &error);
  fflush(NULL);
  dup2(out, STDOUT_FILENO);
  dup2(err, STDERR_FILENO);
  EXPECT(!plan);
  EXPECT(lseek(fileno(capture), 0, SEEK_END) == 0);
  ups_plan_free(plan);
  close(out);
  close(err);
  fclose(capture);
  return status;
}

static void syntax_error(void) {
  tap_begin("a syntax error is reported at the user's file and line");
  ups_op *op = NULL;
  must(ups_op_new_source("int add(int a, int b) {\n  int sum = a + b;\n  return sum +;\n}\n", "add",
                         OPTIONS(.file_name = "mine.c"), &op, &error));
  ups_status status = build_quietly(TYPE(INT32), op);
  const char *log = ups_error_log(error);
  tap_expect(strstr(log, "mine.c:3") || strstr(log, "mine.c(3)"), "the log is:\n%s", log);
  EXPECT(ups_error_vendor_code(error) != 0);
  refused(status, UPS_ERROR_COMPILE, "mine.c");
  ups_op_free(op);
}

static void unsuitable_source(void) {
  tap_begin("source without the named function");
  refused(build_quietly(TYPE(INT32), source_op("int add(int a, int b) { return a + b; }", "nonesuch", NULL)),
          UPS_ERROR_COMPILE, "nonesuch");

  tap_begin("a function with too few parameters");
  refused(build_quietly(TYPE(INT32), source_op("int lonely(int a) { return a; }", "lonely", NULL)),
          UPS_ERROR_COMPILE, "lonely");

  tap_begin("a struct whose layout is not the one described");
  const ups_type *described =
      struct_of(8, 0, LIST(ups_field, {"low", TYPE(INT32), 0}, {"high", TYPE(INT32), 4}));
  const char *swapped = "typedef struct { int high, low; } two;\ntwo last(two a, two b) { return b; }";
  refused(build_quietly(described, source_op(swapped, "last", NULL)), UPS_ERROR_COMPILE, "low");
}

static void unsuitable_code(void) {
  const char *source = "int add(int a, int b) { return a + b; }";
  for (int32_t format = UPS_LTO_IR; format <= UPS_PTX; format++) {
    tap_begin("%s without the named function", format == UPS_PTX ? "PTX" : "LTO-IR");
    refused(build_quietly(TYPE(INT32), compiled_op(format, source, "nonesuch", NULL)), UPS_ERROR_LINK,
            "nonesuch");
  }
  if (tier == TIER_EMULATOR) return; // only the real linker knows prototypes
  for (int32_t format = UPS_LTO_IR; format <= UPS_PTX; format++) {
    tap_begin("%s that takes values, given as taking pointers", format == UPS_PTX ? "PTX" : "LTO-IR");
    refused(
        build_quietly(TYPE(INT32), compiled_op(format, source, "add", OPTIONS(.convention = UPS_BY_POINTER))),
        UPS_ERROR_LINK, "add");
  }
}

static int add(int a, int b) { return a + b; }

static void wrong_target(void) {
  tap_begin("an operator of a form that the target cannot call");
  ups_op *op = NULL;
  must(tier == TIER_HOST ? ups_op_new_code(UPS_PTX, ".version 7.0", 12, "add", NULL, &op, &error)
                         : ups_op_new_function((ups_function *)add, NULL, &op, &error));
  refused(build_quietly(TYPE(INT32), op), UPS_ERROR_UNSUPPORTED, tier == TIER_HOST ? "CPU" : "GPU");
  ups_op_free(op);
}

int main(void) {
  suite_begin();
  syntax_error();
  unsuitable_source();
  if (tier != TIER_HOST) unsuitable_code();
  wrong_target();
  return suite_end();
}
