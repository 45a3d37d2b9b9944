// Checks a run's arguments against its plan and puts them where the kernel reads them.
#ifndef UPSI_BIND_H
#define UPSI_BIND_H
#include "plan/program.h"
#include <stdalign.h>

// The indices at which a run uses one slot's iterator.
typedef struct upsi_span {
  uint64_t first, end;
} upsi_span;

// The memory of a buffer that a run uses.
typedef struct upsi_footprint {
  uintptr_t low, high; // equal if it uses none
  uintptr_t origin;    // of the role's item 0
  int64_t step;        // in bytes from one item to the next; 0 if there is no one step
  uint64_t lattice;    // every item lies a multiple of this from `origin`
  // The items also lie in the first `row_bytes` after `low` and after each multiple of `row_pitch` from it.
  uint64_t row_pitch, row_bytes;
} upsi_footprint;

typedef struct upsi_binding {
  alignas(UPSI_MAX_ALIGNMENT) char args[UPSI_MAX_ARGS + UPSI_MAX_ALIGNMENT];
  upsi_run run;
  bool has_callbacks;
  upsi_span spans[UPSI_MAX_SLOTS];
  upsi_footprint footprints[UPSI_MAX_SLOTS];
} upsi_binding;

ups_status upsi_bind_shape(const upsi_program *program, uint64_t count, const ups_arg *args, size_t arg_count,
                           upsi_shape *shape, ups_error **error);
// Fills in `binding`, whose run has its shape and its stream.
ups_status upsi_bind(const upsi_program *program, const ups_arg *args, upsi_binding *binding,
                     ups_error **error);
// Refuses outputs and scratch that overlap what they must not, and notes whether the run is in place.
ups_status upsi_check_overlap(const upsi_program *program, const ups_arg *args, size_t scratch_size,
                              upsi_binding *binding, ups_error **error);
ups_status upsi_run_with_callbacks(const upsi_program *program, const ups_arg *args, upsi_binding *binding,
                                   ups_error **error);

static inline uint64_t upsi_gcd(uint64_t a, uint64_t b) { return b ? upsi_gcd(b, a % b) : a; }
#endif
