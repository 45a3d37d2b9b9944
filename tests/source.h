// What the tests of C source operators share.
#ifndef TEST_SOURCE_H
#define TEST_SOURCE_H
#include "support/build.h"
#include "support/trial.h"
#include <string.h>

#define STRINGS(...) ((const char *const[]){__VA_ARGS__, NULL})

static inline void free_operator(void *op) { ups_op_free(op); }

// The function `f` of exactly this text. NULL, and a failed test, if it is refused.
static inline const ups_op *exact_op(const char *source, const ups_op_options *options) {
  ups_op *op = NULL;
  succeeded(ups_op_new_source(source, "f", options, &op, &error));
  return keep(op, free_operator);
}

// Expects `input`, an int64 iterator over one pointer, to turn 3 into `expected`.
static inline void expect_from_three(const ups_iter *input, const ups_op *op, int64_t expected) {
  pass_items(TYPE(INT64), 1, &(int64_t){3});
  int64_t *out = pass_poisoned(TYPE(INT64), 1);
  if (op && run(PLAN(transform, INPUTS(input), .op = op, .output = pointer_to(TYPE(INT64))), 1))
    *out = expected;
  verify();
}

// Expects f(3) of a source that works on int64.
static inline void expect_result(const char *source, const ups_op_options *options, int64_t expected) {
  expect_from_three(pointer_to(TYPE(INT64)), exact_op(source, options), expected);
}

// Makes the operator `f`, and a transform by it from `type` to `type`. The error is left for the caller.
static inline ups_status try_source(const char *source, const ups_op_options *options, const ups_type *type) {
  const ups_iter *items = pointer_to(type);
  ups_op *op = NULL;
  ups_plan *plan = NULL;
  ups_status status = ups_op_new_source(source, "f", options, &op, &error);
  if (!status)
    status = ups_plan_new_transform(plan_context(), DESC(transform, INPUTS(items), .op = op, .output = items),
                                    &plan, &error);
  ups_plan_free(plan);
  ups_op_free(op);
  return status;
}
#endif
