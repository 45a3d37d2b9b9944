// Each algorithm's entry point, which only turns its description into a job.
#include "plan/program.h"

// Checks the arguments that every entry point has, and copies `desc` into a variable `d`.
#define READ_DESC(Desc)                                                                                      \
  UPSI_START(plan);                                                                                          \
  UPSI_REQUIRE(context);                                                                                     \
  UPSI_REQUIRE(desc);                                                                                        \
  Desc d;                                                                                                    \
  UPSI_TRY(upsi_copy_sized(&d, sizeof d, desc, #Desc, error))

ups_status ups_plan_new_scan(ups_context *context, const ups_scan_desc *desc, ups_plan **plan,
                             ups_error **error) {
  READ_DESC(ups_scan_desc);
  const upsi_job job = {UPSI_SCAN, d.flags, d.accumulator,
                        .iter = {[UPSI_INPUT] = d.input,
                                 [UPSI_OUTPUT] = d.output,
                                 [UPSI_INIT] = d.init,
                                 [UPSI_TOTAL] = d.total,
                                 [UPSI_MASK] = d.heads,
                                 [UPSI_KEYS] = d.keys,
                                 [UPSI_ITEM_COUNT] = d.count},
                        .op = {[UPSI_OP] = d.op, [UPSI_SAME_KEY] = d.same_key}};
  return upsi_plan_new(context, &job, plan, error);
}

ups_status ups_plan_new_reduce(ups_context *context, const ups_reduce_desc *desc, ups_plan **plan,
                               ups_error **error) {
  READ_DESC(ups_reduce_desc);
  const upsi_job job = {UPSI_REDUCE, d.flags, d.accumulator,
                        .iter = {[UPSI_INPUT] = d.input,
                                 [UPSI_INIT] = d.init,
                                 [UPSI_TOTAL] = d.output,
                                 [UPSI_BEGINS] = d.begins,
                                 [UPSI_ENDS] = d.ends,
                                 [UPSI_ITEM_COUNT] = d.count},
                        .op = {[UPSI_OP] = d.op}};
  return upsi_plan_new(context, &job, plan, error);
}

ups_status ups_plan_new_partition(ups_context *context, const ups_partition_desc *desc, ups_plan **plan,
                                  ups_error **error) {
  READ_DESC(ups_partition_desc);
  const upsi_job job = {
      UPSI_PARTITION, d.flags,
      .iter = {[UPSI_INPUT] = d.input,
               [UPSI_OUTPUT] = d.selected,
               [UPSI_SECOND_OUTPUT] = d.second_selected,
               [UPSI_REST] = d.rest,
               [UPSI_COUNTS] = d.counts,
               [UPSI_MASK] = d.mask,
               [UPSI_KEYS] = d.keys,
               [UPSI_ITEM_COUNT] = d.count},
      .op = {[UPSI_OP] = d.predicate, [UPSI_SECOND_OP] = d.second_predicate, [UPSI_SAME_KEY] = d.same_key}};
  return upsi_plan_new(context, &job, plan, error);
}

ups_status ups_plan_new_difference(ups_context *context, const ups_difference_desc *desc, ups_plan **plan,
                                   ups_error **error) {
  READ_DESC(ups_difference_desc);
  const upsi_job job = {
      UPSI_DIFFERENCE, d.flags, d.accumulator,
      .iter = {[UPSI_INPUT] = d.input, [UPSI_OUTPUT] = d.output, [UPSI_ITEM_COUNT] = d.count},
      .op = {[UPSI_OP] = d.op}};
  return upsi_plan_new(context, &job, plan, error);
}

ups_status ups_plan_new_transform(ups_context *context, const ups_transform_desc *desc, ups_plan **plan,
                                  ups_error **error) {
  READ_DESC(ups_transform_desc);
  const ups_iter draft = {.kind = d.output ? UPSI_TRANSFORM : UPSI_EFFECT,
                          .type = ups_iter_type(d.output),
                          .op = d.op,
                          .parts = d.inputs,
                          .part_count = d.input_count};
  ups_iter *input = NULL, *discard = NULL;
  UPSI_TRY(upsi_iter_new(&draft, &input, error));
  ups_status status = d.output ? UPS_OK : ups_iter_new_discard(input->type, &discard, error);
  const upsi_job job = {
      UPSI_COPY, d.flags,
      .iter = {
          [UPSI_INPUT] = input, [UPSI_OUTPUT] = d.output ? d.output : discard, [UPSI_ITEM_COUNT] = d.count}};
  if (!status) status = upsi_plan_new(context, &job, plan, error);
  ups_iter_free(input);
  ups_iter_free(discard);
  return status;
}
