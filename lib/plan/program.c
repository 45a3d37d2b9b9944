// The steps that every plan goes through: generate, compile, link, load.
#include "plan/program.h"
#include "plan/emit_source.h"
#include <stdlib.h>

void upsi_device_free(upsi_device *device) {
  if (upsi_release(device)) device->backend->close(device);
}

void upsi_program_free(upsi_program *program) {
  if (!upsi_release(program)) return;
  if (program->kernel) program->device->backend->unload(program->kernel);
  for (size_t i = 0; i < UPSI_COUNT(program->images); i++) upsi_text_free(&program->images[i]);
  upsi_generated_free(&program->generated);
  upsi_job_release(&program->job);
  upsi_device_free(program->device);
  free(program);
}

ups_status upsi_program_new(upsi_device *device, const upsi_job *job, upsi_program **program,
                            ups_error **error) {
  upsi_program *made = calloc(1, sizeof *made);
  if (!made) return upsi_no_memory(error);
  made->refs = 1;
  made->device = upsi_retain(device);
  made->job = *job;
  upsi_job_retain(job);
  const ups_status status = upsi_generate(&made->job, device->backend, &made->generated, error);
  if (status)
    upsi_program_free(made);
  else
    *program = made;
  return status;
}

const ups_op *upsi_program_missing_op(const upsi_program *program) {
  return upsi_unit_find_op(&program->generated.unit, UPSI_DECLARED);
}

static ups_status build_image(upsi_program *program, size_t index, const upsi_text *unlinked,
                              ups_error **error) {
  upsi_device *device = program->device;
  const upsi_unit *unit = &program->generated.unit;
  const char *architecture = device->architectures[index];
  upsi_text *image = &program->images[index];
  if (unlinked)
    upsi_text_add(image, unlinked[index].data, unlinked[index].size);
  else
    UPSI_TRY(device->backend->compile(device, unit, architecture, image, error));
  UPSI_TRY(upsi_text_status(image, error));
  const bool has_code = upsi_unit_find_op(unit, UPS_LTO_IR) || upsi_unit_find_op(unit, UPS_PTX);
  if (!has_code || upsi_program_missing_op(program)) return UPS_OK;
  return device->backend->link(device, unit, architecture, image, error);
}

ups_status upsi_program_build(upsi_program *program, const upsi_text *unlinked, ups_error **error) {
  ups_status status = UPS_OK;
  for (size_t i = 0; !status && i < program->device->architecture_count; i++)
    if (!program->images[i].size) status = build_image(program, i, unlinked, error);
  return status == UPS_ERROR_COMPILE || status == UPS_ERROR_LINK ? upsi_explain_build_failure(status, error)
                                                                 : status;
}

ups_status upsi_program_load(upsi_program *program, ups_error **error) {
  upsi_device *device = program->device;
  if (!device->can_run || upsi_program_missing_op(program)) return UPS_OK;
  return device->backend->load(device, &program->generated.unit, &program->images[0], &program->kernel,
                               error);
}
