// The plan handle.
#include "plan/context.h"
#include "plan/trace.h"
#include <stdlib.h>
#include <string.h>

// Takes over the reference to `program`, also on failure.
static ups_status wrap(upsi_program *program, upsi_origin origin, ups_plan **plan, ups_error **error) {
  *plan = malloc(sizeof **plan);
  if (!*plan) {
    upsi_program_free(program);
    return upsi_no_memory(error);
  }
  **plan = (ups_plan){program, origin};
  return UPS_OK;
}

ups_status upsi_plan_complete(upsi_program *program, const upsi_text *unlinked, ups_plan **plan,
                              ups_error **error) {
  upsi_origin origin = UPSI_FROM_COMPILER;
  upsi_trace_begin(UPSI_BUILDING, program->job.algorithm);
  const ups_status status = upsi_program_complete(program, unlinked, &origin, error);
  upsi_trace_end();
  if (!status) return wrap(program, origin, plan, error);
  upsi_program_free(program);
  return status;
}

ups_status upsi_plan_new(ups_context *context, const upsi_job *job, ups_plan **plan, ups_error **error) {
  upsi_description description = {0};
  const ups_status status = upsi_description_write(job, &description, error);
  upsi_program *program = status ? NULL : upsi_context_recall(context, &description);
  upsi_description_free(&description);
  UPSI_TRY(status);
  if (program) return wrap(program, UPSI_FROM_MEMORY, plan, error);
  UPSI_TRY(upsi_program_new(context->device, job, &program, error));
  UPSI_TRY(upsi_plan_complete(program, NULL, plan, error));
  if (upsi_program_is_cacheable(program)) upsi_context_remember(context, program);
  return UPS_OK;
}

void ups_plan_free(ups_plan *plan) {
  if (plan) upsi_program_free(plan->program);
  free(plan);
}

const char *ups_plan_info(const ups_plan *plan, int32_t question) {
  static const char *const origins[] = {[UPSI_FROM_MEMORY] = "memory",
                                        [UPSI_FROM_BLOB] = "blob",
                                        [UPSI_FROM_DISK] = "disk",
                                        [UPSI_FROM_COMPILER] = "compiler"};
  if (plan && question == UPS_PLAN_SOURCE) return plan->program->generated.unit.source;
  return plan && question == UPS_PLAN_ORIGIN ? origins[plan->origin] : NULL;
}

size_t ups_plan_slot_count(const ups_plan *plan) { return plan ? plan->program->generated.slots.count : 0; }

ups_status ups_plan_slot(const ups_plan *plan, size_t index, ups_slot *slot, ups_error **error) {
  UPSI_REQUIRE(plan);
  UPSI_REQUIRE(slot);
  if (index >= ups_plan_slot_count(plan))
    return upsi_refuse(error, "the plan has %zu slots, so there is no slot %zu", ups_plan_slot_count(plan),
                       index);
  if (slot->size < sizeof slot->size) return upsi_refuse(error, "set ups_slot.size to sizeof(ups_slot)");
  const upsi_slot *found = &plan->program->generated.slots.slot[index];
  const ups_slot answer = {slot->size, found->name.data, found->type, found->kind, found->is_output};
  memcpy(slot, &answer, slot->size < sizeof answer ? slot->size : sizeof answer);
  return UPS_OK;
}
