// Saving plans and opening them again.
#include "plan/blob.h"
#include "plan/context.h"
#include <stdlib.h>

ups_status ups_plan_serialize(const ups_plan *plan, void **blob, size_t *size, ups_error **error) {
  if (size) *size = 0;
  UPSI_START(blob);
  UPSI_REQUIRE(size);
  UPSI_REQUIRE(plan);
  const upsi_program *program = plan->program;
  if (program->description.addresses.size)
    return upsi_fail(error, UPS_ERROR_UNSUPPORTED,
                     "a plan that holds a host function or a callback cannot be saved: a function pointer "
                     "means nothing to another process");
  upsi_blob saved = {program->job.algorithm, upsi_bytes_of(&program->description.bytes),
                     .image_count = program->device->architecture_count};
  for (size_t i = 0; i < saved.image_count; i++)
    saved.images[i] = (upsi_blob_image){program->device->architectures[i], program->stamp,
                                        upsi_bytes_of(&program->images[i])};
  upsi_text out = {0};
  const ups_status status = upsi_blob_write(&saved, &out, error);
  if (status) upsi_text_free(&out);
  *blob = out.data;
  *size = out.size;
  return status;
}

void ups_blob_free(void *blob) { free(blob); }

static ups_status open_job(ups_context *context, const upsi_blob *saved, const upsi_job *job, ups_plan **plan,
                           ups_error **error) {
  if (job->algorithm != saved->algorithm)
    return upsi_refuse(error, "the blob's algorithm tag does not match its description");
  upsi_device *device = context->device;
  upsi_program *program = NULL;
  UPSI_TRY(upsi_program_new(device, job, &program, error));
  bool any_fits = false;
  for (size_t i = 0; i < device->architecture_count; i++) {
    const upsi_blob_image *image = upsi_blob_choose(saved, device->architectures[i], program->stamp);
    if (image) upsi_text_add(&program->images[i], image->code.data, image->code.size);
    any_fits |= image != NULL;
  }
  if (any_fits) return upsi_plan_complete(program, NULL, plan, error);
  upsi_program_free(program);
  return upsi_plan_new(context, job, plan, error);
}

ups_status ups_plan_deserialize(ups_context *context, const void *blob, size_t size, ups_plan **plan,
                                ups_error **error) {
  UPSI_START(plan);
  UPSI_REQUIRE(context);
  UPSI_REQUIRE(blob);
  upsi_blob saved;
  upsi_job job;
  UPSI_TRY(upsi_blob_read((ups_bytes){blob, size}, &saved, error));
  UPSI_TRY(upsi_description_read(saved.description, &job, error));
  const ups_status status = open_job(context, &saved, &job, plan, error);
  upsi_job_release(&job);
  return status;
}
