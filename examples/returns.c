// Discounted returns, G[t] = reward[t] + gamma (1 - done[t]) G[t+1], over time x environments.
// Usage: returns [TARGET], where the target is "host", "cuda" or "cuda:N".
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <upsweep.h>

enum { STEPS = 900, ENVIRONMENTS = 70 };

static const char step_source[] = "typedef struct { float a, b; } step;\n"
                                  "step step_of(const float *gamma, float reward, bool done) {\n"
                                  "  return (step){done ? 0 : *gamma, reward};\n"
                                  "}\n";

static float reward[STEPS][ENVIRONMENTS], returns[STEPS][ENVIRONMENTS];
static bool done[STEPS][ENVIRONMENTS];
static ups_error *error;

static void must(ups_status status) {
  if (status == UPS_OK) return;
  fprintf(stderr, "%s\n%s", ups_error_message(error), ups_error_log(error));
  exit(EXIT_FAILURE);
}

// Its slots are the rewards, the done flags, gamma, the returns and the shape.
static ups_plan *new_plan(ups_context *context) {
  const ups_type *real = ups_type_scalar(UPS_FLOAT32);
  const ups_op_options with_gamma = {.size = sizeof with_gamma, .state = real};
  ups_iter *reals, *flags, *dropped, *steps, *only_b;
  ups_op *step_of, *affine;
  ups_plan *plan;
  must(ups_op_new_source(step_source, "step_of", &with_gamma, &step_of, &error));
  must(ups_context_lookup(context, "affine_f32", &affine, &error));
  must(ups_iter_new_pointer(real, &reals, &error));
  must(ups_iter_new_pointer(ups_type_scalar(UPS_BOOL), &flags, &error));
  must(ups_iter_new_discard(real, &dropped, &error));
  must(ups_iter_new_zip((const ups_iter *[]){dropped, reals}, 2, &only_b, &error));
  const ups_iter *inputs[] = {reals, flags};
  must(ups_iter_new_transform(inputs, 2, step_of, ups_iter_type(only_b), &steps, &error));

  const ups_scan_desc scan = {
      .size = sizeof scan, .input = steps, .op = affine, .output = only_b, .flags = UPS_AXIS | UPS_REVERSE};
  must(ups_plan_new_scan(context, &scan, &plan, &error));
  ups_iter *iters[] = {reals, flags, dropped, steps, only_b};
  for (size_t i = 0; i < sizeof iters / sizeof iters[0]; i++) ups_iter_free(iters[i]);
  ups_op_free(step_of);
  ups_op_free(affine);
  return plan;
}

static ups_arg upload(ups_context *context, const void *data, size_t size) {
  ups_arg buffer = {.size = size};
  must(ups_context_alloc(context, size, &buffer.data, &error));
  must(ups_context_copy(context, buffer.data, data, size, NULL, &error));
  return buffer;
}

static int count_wrong(double gamma) {
  int wrong = 0;
  for (int e = 0; e < ENVIRONMENTS; e++) {
    double expected = 0;
    for (int t = STEPS - 1; t >= 0; t--) {
      expected = reward[t][e] + gamma * !done[t][e] * expected;
      wrong += !(returns[t][e] >= 0.9999 * expected && returns[t][e] <= 1.0001 * expected);
    }
  }
  return wrong;
}

int main(int argc, char **argv) {
  for (int t = 0; t < STEPS; t++)
    for (int e = 0; e < ENVIRONMENTS; e++) {
      reward[t][e] = (float)((t * t + e) % 7);
      done[t][e] = t % (5 + 9 * e) == 4;
    }
  ups_context *context;
  must(ups_context_new(argc > 1 ? argv[1] : NULL, NULL, &context, &error));
  ups_plan *plan = new_plan(context);
  const ups_arg rewards = upload(context, reward, sizeof reward), flags = upload(context, done, sizeof done),
                output = upload(context, returns, sizeof returns);

  float gamma = 0.99F;
  uint64_t shape[] = {1, ENVIRONMENTS};
  const ups_arg args[] = {rewards, flags, {&gamma, sizeof gamma}, output, {shape, sizeof shape}};
  must(ups_plan_run(plan, STEPS, args, sizeof args / sizeof args[0], NULL, &error));
  must(ups_context_copy(context, returns, output.data, output.size, NULL, &error));

  const int wrong = count_wrong(gamma);
  printf("%s: %d returns differ from a serial loop\n", ups_context_info(context, UPS_CONTEXT_TARGET), wrong);
  ups_context_release(context, rewards.data);
  ups_context_release(context, flags.data);
  ups_context_release(context, output.data);
  ups_plan_free(plan);
  ups_context_free(context);
  return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
