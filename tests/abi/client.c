/* A client that is both C99 and C++11, and that passes every struct that starts with `size`. It is built
 * against the header as it is, one whose structs are shorter, and one with `added` at their ends (NEWER). */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <upsweep.h>

enum { COUNT = 4, POISON = 0xa5 };
static ups_error *error;
static ups_context *context;
static ups_iter *numbers;

static void require(int holds, const char *what) {
  if (holds) return;
  fprintf(stderr, "failed: %s\n%s\n", what, ups_error_message(error));
  exit(EXIT_FAILURE);
}
#define REQUIRE(condition) require(condition, #condition)

/* Declares `name`, a pointer to an empty struct that is followed by bytes that the library must leave alone.
 */
#define SIZED(type, name)                                                                                    \
  struct {                                                                                                   \
    type value;                                                                                              \
    unsigned char after[64];                                                                                 \
  } name##_memory;                                                                                           \
  type *const name = &name##_memory.value;                                                                   \
  memset(&name##_memory, POISON, sizeof name##_memory);                                                      \
  memset(name, 0, sizeof(type));                                                                             \
  name->size = sizeof(type)

/* Makes a call that reads the struct `name`. */
#ifdef NEWER
#define PASS(name, call)                                                                                     \
  name->added = 1;                                                                                           \
  REQUIRE((call) == UPS_ERROR_ARGUMENT && strstr(ups_error_message(error), "does not know"));                \
  ups_error_free(error);                                                                                     \
  error = NULL;                                                                                              \
  name->added = 0;                                                                                           \
  REQUIRE((call) == UPS_OK)
#else
#define PASS(name, call) REQUIRE((call) == UPS_OK)
#endif

static ups_op *new_op(const char *source, int32_t convention) {
  ups_op *op;
  SIZED(ups_op_options, options);
  options->convention = convention;
  PASS(options, ups_op_new_source(source, "f", options, &op, &error));
  return op;
}

/* Runs the plan from 1, 2, 4, 7 into zeros, and frees it. */
static void expect(ups_plan *plan, int32_t a, int32_t b, int32_t c, int32_t d) {
  int32_t input[COUNT] = {1, 2, 4, 7}, output[COUNT] = {0};
  const ups_arg args[] = {{input, sizeof input}, {output, sizeof output}};
  SIZED(ups_run_options, options);
  PASS(options, ups_plan_run(plan, COUNT, args, 2, options, &error));
  REQUIRE(output[0] == a && output[1] == b && output[2] == c && output[3] == d);

  SIZED(ups_slot, slot);
  REQUIRE(ups_plan_slot(plan, 1, slot, &error) == UPS_OK);
  REQUIRE(slot->size == sizeof *slot && slot->type == ups_type_scalar(UPS_INT32));
  REQUIRE(slot_memory.after[0] == POISON);
#ifdef NEWER
  REQUIRE(slot->added == 0);
#endif
  ups_plan_free(plan);
}

static void use_folds(void) {
  ups_plan *plan;
  SIZED(ups_scan_desc, scan);
  scan->input = scan->output = numbers;
  scan->op = ups_op_builtin(UPS_ADD);
  PASS(scan, ups_plan_new_scan(context, scan, &plan, &error));
  expect(plan, 1, 3, 7, 14);

  SIZED(ups_reduce_desc, reduce);
  reduce->input = reduce->output = numbers;
  reduce->op = ups_op_builtin(UPS_MUL);
  PASS(reduce, ups_plan_new_reduce(context, reduce, &plan, &error));
  expect(plan, 56, 0, 0, 0);
}

static void use_maps(void) {
  ups_plan *plan;
  ups_op *is_even = new_op("int f(int x) { return x % 2 == 0; }", UPS_BY_VALUE);
  SIZED(ups_partition_desc, partition);
  partition->input = partition->selected = numbers;
  partition->predicate = is_even;
  PASS(partition, ups_plan_new_partition(context, partition, &plan, &error));
  expect(plan, 2, 4, 0, 0);
  ups_op_free(is_even);

  SIZED(ups_difference_desc, difference);
  difference->input = difference->output = numbers;
  difference->op = ups_op_builtin(UPS_SUB);
  PASS(difference, ups_plan_new_difference(context, difference, &plan, &error));
  expect(plan, 1, 1, 2, 3);

  const ups_iter *inputs[] = {numbers};
  SIZED(ups_transform_desc, transform);
  transform->inputs = inputs;
  transform->input_count = 1;
  transform->op = ups_op_builtin(UPS_NEGATE);
  transform->output = numbers;
  PASS(transform, ups_plan_new_transform(context, transform, &plan, &error));
  expect(plan, -1, -2, -4, -7);
}

static void use_custom_iterator(void) {
  ups_iter *iter;
  ups_op *advance = new_op("void f(int *at, const unsigned long *n) { *at += *n; }", UPS_BY_POINTER);
  ups_op *read = new_op("void f(int *at, int *item) { *item = *at; }", UPS_BY_POINTER);
  SIZED(ups_custom_desc, custom);
  custom->type = custom->state = ups_type_scalar(UPS_INT32);
  custom->advance = advance;
  custom->read = read;
  PASS(custom, ups_iter_new_custom(custom, &iter, &error));
  int32_t state = 0;
  REQUIRE(ups_iter_advance(iter, &state, 1, NULL) != UPS_OK); /* no host_advance was given */
  ups_iter_free(iter);
  ups_op_free(read);
  ups_op_free(advance);
}

int main(void) {
  SIZED(ups_context_options, options);
  PASS(options, ups_context_new("host", options, &context, &error));
  REQUIRE(ups_iter_new_pointer(ups_type_scalar(UPS_INT32), &numbers, &error) == UPS_OK);
  use_folds();
  use_maps();
  use_custom_iterator();
  ups_iter_free(numbers);
  ups_context_free(context);

  REQUIRE(ups_version() == UPS_VERSION);
  printf("%d.%d.%d\n", UPS_VERSION / 10000, UPS_VERSION / 100 % 100, UPS_VERSION % 100);
  return 0;
}
