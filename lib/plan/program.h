// A program is a job with its code. Plans are handles on programs, which the cache shares among them.
#ifndef UPSI_PROGRAM_H
#define UPSI_PROGRAM_H
#include "plan/generate.h"

typedef struct upsi_program {
  upsi_refs refs;
  upsi_device *device;
  upsi_job job;
  upsi_generated generated;
  // One per architecture of the device: final code, or LTO-IR while an operator is only declared.
  upsi_text images[UPSI_MAX_ARCHITECTURES];
  upsi_kernel *kernel; // NULL if the program cannot run
} upsi_program;

struct ups_plan {
  upsi_program *program;
  const char *origin;
};

// Checks the job and generates its source. The images are empty.
ups_status upsi_program_new(upsi_device *device, const upsi_job *job, upsi_program **program,
                            ups_error **error);
// Compiles and links each image that is empty. `unlinked`, if not NULL, has what the compiler would give.
ups_status upsi_program_build(upsi_program *program, const upsi_text *unlinked, ups_error **error);
// Readies a built program to run, if its device and its operators allow.
ups_status upsi_program_load(upsi_program *program, ups_error **error);
// The first operator that is only declared, or NULL.
const ups_op *upsi_program_missing_op(const upsi_program *program);
void upsi_program_free(upsi_program *program);

// Takes over the reference to `program`, also on failure.
ups_status upsi_plan_wrap(upsi_program *program, const char *origin, ups_plan **plan, ups_error **error);
// The plan for a job, from the cache or the compiler.
ups_status upsi_plan_new(ups_context *context, const upsi_job *job, ups_plan **plan, ups_error **error);

void upsi_device_free(upsi_device *device);
#endif
