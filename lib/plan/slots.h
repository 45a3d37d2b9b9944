// The values that a run supplies, and where each goes in the kernel's ups_args.
#ifndef UPSI_SLOTS_H
#define UPSI_SLOTS_H
#include "describe/job.h"

// With the launch's own values, this fits the 4 KiB of parameters that every GPU takes.
enum { UPSI_MAX_ARGS = 3840, UPSI_MAX_SLOTS = 256 };

typedef struct upsi_slot {
  int32_t kind;
  const ups_type *type; // retained
  upsi_text name;
  upsi_role role;
  const ups_iter *iter; // whose slot this is; NULL for an operator's state and for the shape
  bool is_output;
  // Reached through a permutation, so that the kernel has to check each index against the limit.
  bool is_scattered;
  // The slot that holds the length of the nearest reverse iterator around this one; 0 if there is none.
  size_t reversed_by;
  // In ups_args: the value or address; the limit if scattered; for an output callback, the address of the
  // flags that say which items were written.
  size_t offset, limit_offset, written_offset;
} upsi_slot;

typedef struct upsi_slots {
  upsi_slot *slot;
  size_t count;
  // A ups_args that holds the host functions, and zeros for the rest.
  upsi_text args;
} upsi_slots;

static inline bool upsi_job_has_shape(const upsi_job *job) {
  return job->flags & UPS_AXIS || job->iter[UPSI_BEGINS];
}
#endif
