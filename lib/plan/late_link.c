// Gives declared operators their code, by copying the job with that code in their place.
#include "plan/program.h"
#include <string.h>

static bool stands_for(const ups_op *code, const ups_op *op) {
  return op && op->form == UPSI_DECLARED && !strcmp(op->name, code->name);
}

static const ups_op *replace_op(const ups_op *op, const ups_op *code) {
  return stands_for(code, op) ? code : op;
}

static ups_status replace_in_iter(const ups_iter *iter, const ups_op *code, ups_iter **copy,
                                  ups_error **error) {
  ups_iter *parts[UPSI_MAX_PARTS] = {0};
  ups_status status = UPS_OK;
  for (size_t i = 0; !status && i < iter->part_count; i++)
    status = replace_in_iter(iter->parts[i], code, &parts[i], error);
  const ups_iter draft = {.kind = iter->kind,
                          .type = iter->type,
                          .state = iter->state,
                          .rank = iter->rank,
                          .op = replace_op(iter->op, code),
                          .read = replace_op(iter->read, code),
                          .write = replace_op(iter->write, code),
                          .get = iter->get,
                          .put = iter->put,
                          .parts = (const ups_iter *const *)parts,
                          .part_count = iter->part_count};
  if (!status) status = upsi_iter_new(&draft, copy, error);
  for (size_t i = 0; i < iter->part_count; i++) ups_iter_free(parts[i]);
  return status;
}

static ups_status check_declaration(const ups_op *declared, const ups_op *code, ups_error **error) {
  if (declared->convention != code->convention)
    return upsi_refuse(error, "the operator \"%s\" was declared with the other convention", code->name);
  if (declared->state && code->state ? upsi_type_equal(declared->state, code->state)
                                     : declared->state == code->state)
    return UPS_OK;
  return upsi_refuse(error, "the operator \"%s\" was declared with %s state", code->name,
                     !declared->state ? "no"
                     : code->state    ? "another type of"
                                      : "a");
}

// An operator that the plan never calls, such as the `write` of an input, counts for nothing.
static ups_status check_declarations(const upsi_unit *unit, const ups_op *code, ups_error **error) {
  bool is_wanted = false;
  for (size_t i = 0; i < unit->call_count; i++) {
    if (!stands_for(code, unit->calls[i].op)) continue;
    UPSI_TRY(check_declaration(unit->calls[i].op, code, error));
    is_wanted = true;
  }
  return is_wanted ? UPS_OK : upsi_refuse(error, "the plan has no declared operator \"%s\"", code->name);
}

ups_status ups_plan_link(const ups_plan *plan, const ups_op *op, ups_plan **linked, ups_error **error) {
  UPSI_START(linked);
  UPSI_REQUIRE(plan);
  UPSI_REQUIRE(op);
  if (op->form != UPS_LTO_IR && op->form != UPS_PTX)
    return upsi_refuse(error, "the operator to link must be LTO-IR or PTX, from ups_op_new_code");
  const upsi_program *open = plan->program;
  UPSI_TRY(check_declarations(&open->generated.unit, op, error));

  upsi_job job = {open->job.algorithm, open->job.flags, upsi_retain(open->job.accumulator), {0}, {0}};
  ups_status status = UPS_OK;
  for (upsi_role role = 0; !status && role < UPSI_ROLES; role++) {
    ups_iter *iter = NULL;
    if (open->job.iter[role]) status = replace_in_iter(open->job.iter[role], op, &iter, error);
    job.iter[role] = iter;
    job.op[role] = upsi_retain(replace_op(open->job.op[role], op));
  }
  upsi_program *program = NULL;
  if (!status) status = upsi_program_new(open->device, &job, &program, error);
  upsi_job_release(&job);
  // A declared operator and its code give the same source, so the kernel's LTO-IR still holds.
  return status ? status : upsi_plan_complete(program, open->images, linked, error);
}
