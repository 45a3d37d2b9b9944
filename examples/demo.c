// Solves the recurrence h[i] = a[i] * h[i - 1] + b[i] in parallel, as a scan that composes its steps.
// Usage: demo [TARGET], where the target is "host", "cuda" or "cuda:N".
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <upsweep.h>

typedef struct step {
  uint32_t a, b;
} step;

static const char operator_source[] = "#include <stdint.h>\n"
                                      "typedef struct { uint32_t a, b; } step;\n"
                                      "step compose(step first, step then) {\n"
                                      "  return (step){first.a * then.a, first.b * then.a + then.b};\n"
                                      "}\n";

enum { COUNT = 1 << 24, RUNS = 10 };
static const size_t bytes = COUNT * sizeof(step);
static ups_error *error;

static void must(ups_status status) {
  if (status == UPS_OK) return;
  fprintf(stderr, "%s\n%s", ups_error_message(error), ups_error_log(error));
  exit(EXIT_FAILURE);
}

static double seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static ups_plan *new_scan(ups_context *context) {
  const ups_type *word = ups_type_scalar(UPS_UINT32);
  const ups_field fields[] = {{"a", word, offsetof(step, a)}, {"b", word, offsetof(step, b)}};
  ups_type *type;
  ups_iter *steps;
  ups_op *op;
  ups_plan *plan;
  must(ups_type_new_struct(fields, 2, sizeof(step), 0, &type, &error));
  must(ups_iter_new_pointer(type, &steps, &error));
  must(ups_op_new_source(operator_source, "compose", NULL, &op, &error));
  const ups_scan_desc scan = {.size = sizeof scan, .input = steps, .op = op, .output = steps};
  must(ups_plan_new_scan(context, &scan, &plan, &error));
  ups_op_free(op);
  ups_iter_free(steps);
  ups_type_free(type);
  return plan;
}

// Scans `steps`, and returns the seconds that one run takes.
static double run_scan(ups_context *context, const ups_plan *plan, step *steps) {
  void *input, *output;
  must(ups_context_alloc(context, bytes, &input, &error));
  must(ups_context_alloc(context, bytes, &output, &error));
  must(ups_context_copy(context, input, steps, bytes, NULL, &error));
  const ups_arg args[] = {{input, bytes}, {output, bytes}};
  must(ups_plan_run(plan, COUNT, args, 2, NULL, &error));
  must(ups_context_copy(context, steps, output, bytes, NULL, &error));

  const double start = seconds();
  for (int run = 0; run < RUNS; run++) must(ups_plan_run(plan, COUNT, args, 2, NULL, &error));
  must(ups_context_wait(context, NULL, &error));
  const double elapsed = seconds() - start;

  ups_context_release(context, input);
  ups_context_release(context, output);
  return elapsed / RUNS;
}

static step step_at(uint32_t i) { return (step){i * 2654435761U | 1, i ^ i >> 7}; }

static size_t count_wrong(const step *scanned) {
  size_t wrong = 0;
  uint32_t product = 1, h = 0;
  for (uint32_t i = 0; i < COUNT; i++) {
    product *= step_at(i).a;
    h = step_at(i).a * h + step_at(i).b;
    wrong += scanned[i].a != product || scanned[i].b != h;
  }
  return wrong;
}

int main(int argc, char **argv) {
  ups_context *context;
  must(ups_context_new(argc > 1 ? argv[1] : NULL, NULL, &context, &error));
  printf("Scan:    h[i] = a[i] * h[i - 1] + b[i], on %d items of %zu bytes\n", COUNT, sizeof(step));
  printf("Target:  %s (%s)\n", ups_context_info(context, UPS_CONTEXT_TARGET),
         ups_context_info(context, UPS_CONTEXT_DEVICE));

  const double start = seconds();
  ups_plan *plan = new_scan(context);
  printf("Build:   %.0f ms (code from: %s)\n", 1e3 * (seconds() - start),
         ups_plan_info(plan, UPS_PLAN_ORIGIN));

  static step steps[COUNT];
  for (uint32_t i = 0; i < COUNT; i++) steps[i] = step_at(i);
  const double run = run_scan(context, plan, steps);
  printf("Run:     %.3f ms, %.1f GB/s read and written\n", 1e3 * run, 2e-9 * (double)bytes / run);

  const size_t wrong = count_wrong(steps);
  printf("Check:   %s: %zu items differ from a serial loop\n", wrong ? "FAILED" : "ok", wrong);
  ups_plan_free(plan);
  ups_context_free(context);
  return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
