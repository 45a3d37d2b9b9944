// A program is a job with its code. Plans are handles on programs, which the cache shares among them.
#ifndef UPSI_PROGRAM_H
#define UPSI_PROGRAM_H
#include "plan/description.h"
#include "plan/generate.h"

// Where code came from, from the least work to the most.
typedef enum upsi_origin { UPSI_FROM_MEMORY, UPSI_FROM_BLOB, UPSI_FROM_DISK, UPSI_FROM_COMPILER } upsi_origin;

typedef struct upsi_program {
  upsi_refs refs;
  upsi_device *device;
  upsi_job job;
  upsi_description description;
  upsi_generated generated;
  // Covers the generated source, the files that it includes and the library's release, which launches it.
  uint64_t stamp;
  // One per architecture of the device: final code, or LTO-IR while an operator is only declared.
  upsi_text images[UPSI_MAX_ARCHITECTURES];
  upsi_kernel *kernel; // NULL if the program cannot run
} upsi_program;

struct ups_plan {
  upsi_program *program;
  upsi_origin origin;
};

// Checks the job and generates its source. The images are empty.
ups_status upsi_program_new(upsi_device *device, const upsi_job *job, upsi_program **program,
                            ups_error **error);
// Gets each image that is empty, or does not load, from the disk cache or the compiler, and readies the
// program to run if its device and its operators allow. `unlinked`, if not NULL, has what the compiler would
// give.
ups_status upsi_program_complete(upsi_program *program, const upsi_text *unlinked, upsi_origin *origin,
                                 ups_error **error);
bool upsi_program_is_cacheable(const upsi_program *program);
// The first operator that is only declared, or NULL.
const ups_op *upsi_program_missing_op(const upsi_program *program);
void upsi_program_free(upsi_program *program);

// Completes a new program and makes its plan. Takes over the reference to `program`, also on failure.
ups_status upsi_plan_complete(upsi_program *program, const upsi_text *unlinked, ups_plan **plan,
                              ups_error **error);
// The plan for a job, from the caches or the compiler.
ups_status upsi_plan_new(ups_context *context, const upsi_job *job, ups_plan **plan, ups_error **error);

void upsi_device_free(upsi_device *device);
#endif
