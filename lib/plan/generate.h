// From a job to its source text and its slots.
#ifndef UPSI_GENERATE_H
#define UPSI_GENERATE_H
#include "backend.h"
#include "plan/slots.h"

typedef struct upsi_generated {
  upsi_unit unit;
  upsi_slots slots;
  upsi_text source;
  // What `unit` points into: an array of upsi_signature, and one of the ups_type pointers that they use.
  upsi_text calls, types;
} upsi_generated;

// Checks the job, which must outlive the result. Free the result after a failure too.
ups_status upsi_generate(const upsi_job *job, const upsi_backend *backend, upsi_generated *generated,
                         ups_error **error);
void upsi_generated_free(upsi_generated *generated);
#endif
