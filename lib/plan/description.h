// A job as bytes, laid out as docs/plans.md says. Equal jobs give equal bytes, however their parts are
// shared.
#ifndef UPSI_DESCRIPTION_H
#define UPSI_DESCRIPTION_H
#include "describe/job.h"
#include "plan/wire.h"

// Saved plans hold the numbers of the classes of node.
enum { UPSI_TYPE_NODE = 1, UPSI_OP_NODE = 2, UPSI_ITER_NODE = 3, UPSI_MAX_NODES = 8192 };

typedef struct upsi_description {
  upsi_text bytes;
  upsi_text addresses; // of the host functions, one for each use
  // A compiler flag may name a file, whose contents `bytes` does not cover.
  bool names_files;
} upsi_description;

// Start from {0}, and free the result after a failure too.
ups_status upsi_description_write(const upsi_job *job, upsi_description *description, ups_error **error);
void upsi_description_free(upsi_description *description);

// Refuses bytes that no job made through upsweep.h gives, short of upsi_job_check. Release the job
// afterwards.
ups_status upsi_description_read(ups_bytes bytes, upsi_job *job, ups_error **error);

// Whether an iterator of this kind is given its type. The others work it out from their parts.
static inline bool upsi_kind_is_typed(int32_t kind) {
  return kind != UPSI_REVERSED && kind != UPSI_ZIP && kind != UPSI_PERMUTATION && kind != UPSI_EFFECT;
}
#endif
