// The steps that every plan goes through: generate, compile, link, load.
#include "plan/program.h"
#include "embedded.h"
#include "plan/disk_cache.h"
#include "plan/emit_source.h"
#include <stdlib.h>
#include <string.h>

void upsi_device_free(upsi_device *device) {
  if (upsi_release(device)) device->backend->close(device);
}

void upsi_program_free(upsi_program *program) {
  if (!upsi_release(program)) return;
  if (program->kernel) program->device->backend->unload(program->kernel);
  for (size_t i = 0; i < UPSI_COUNT(program->images); i++) upsi_text_free(&program->images[i]);
  upsi_generated_free(&program->generated);
  upsi_description_free(&program->description);
  upsi_job_release(&program->job);
  upsi_device_free(program->device);
  free(program);
}

static uint64_t stamp_of(const upsi_text *source) {
  const uint64_t release = upsi_crc(UPS_VERSION, upsi_files_revision, strlen(upsi_files_revision));
  return upsi_crc(release, source->data, source->size);
}

ups_status upsi_program_new(upsi_device *device, const upsi_job *job, upsi_program **program,
                            ups_error **error) {
  upsi_program *made = calloc(1, sizeof *made);
  if (!made) return upsi_no_memory(error);
  made->refs = 1;
  made->device = upsi_retain(device);
  made->job = *job;
  upsi_job_retain(job);
  ups_status status = upsi_description_write(job, &made->description, error);
  if (!status) status = upsi_generate(&made->job, device->backend, &made->generated, error);
  if (status) {
    upsi_program_free(made);
    return status;
  }
  made->stamp = stamp_of(&made->generated.source);
  *program = made;
  return UPS_OK;
}

bool upsi_program_is_cacheable(const upsi_program *program) {
  return !(program->job.flags & UPS_NO_CACHE) && !program->description.names_files;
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

static ups_status load(upsi_program *program, ups_error **error) {
  upsi_device *device = program->device;
  if (!device->can_run || upsi_program_missing_op(program)) return UPS_OK;
  return device->backend->load(device, &program->generated.unit, &program->images[0], &program->kernel,
                               error);
}

// Loads an image that was built elsewhere, if there is one. It is emptied if that fails, as it does when the
// driver is older than the image's toolkit.
static ups_status adopt(upsi_program *program, upsi_text *image, ups_error **error) {
  UPSI_TRY(upsi_text_status(image, error));
  const ups_status status = image->size ? load(program, NULL) : UPS_OK;
  if (status == UPS_ERROR_MEMORY) return upsi_fail(error, status, "out of memory to load the plan's code");
  if (status) upsi_text_free(image);
  return UPS_OK;
}

// An empty `compiler` leaves the disk cache out.
static ups_status fetch_or_build(upsi_program *program, size_t index, const upsi_text *unlinked,
                                 const upsi_text *compiler, upsi_origin *origin, ups_error **error) {
  upsi_text *image = &program->images[index];
  if (compiler->size) upsi_disk_cache_fetch(program, index, compiler);
  UPSI_TRY(adopt(program, image, error));
  if (*origin < UPSI_FROM_DISK) *origin = UPSI_FROM_DISK;
  if (image->size) return UPS_OK;

  *origin = UPSI_FROM_COMPILER;
  const ups_status status = build_image(program, index, unlinked, error);
  if (status == UPS_ERROR_COMPILE || status == UPS_ERROR_LINK)
    return upsi_explain_build_failure(status, error);
  UPSI_TRY(status);
  UPSI_TRY(load(program, error));
  if (compiler->size) upsi_disk_cache_store(program, index, compiler);
  return UPS_OK;
}

ups_status upsi_program_complete(upsi_program *program, const upsi_text *unlinked, upsi_origin *origin,
                                 ups_error **error) {
  upsi_device *device = program->device;
  upsi_text compiler = {0};
  ups_status status = UPS_OK;
  *origin = UPSI_FROM_BLOB;
  for (size_t i = 0; !status && i < device->architecture_count; i++) {
    status = adopt(program, &program->images[i], error);
    if (status || program->images[i].size) continue;
    if (!compiler.size && upsi_program_is_cacheable(program))
      status = device->backend->identify_compiler(device, &compiler, error);
    if (!status) status = upsi_text_status(&compiler, error);
    if (!status) status = fetch_or_build(program, i, unlinked, &compiler, origin, error);
  }
  upsi_text_free(&compiler);
  return status;
}
