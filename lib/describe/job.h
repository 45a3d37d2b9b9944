// A job is the description of a plan, in one form for every algorithm.
#ifndef UPSI_JOB_H
#define UPSI_JOB_H
#include "describe/describe.h"

// Saved plans hold the numbers of algorithms and roles.
enum { UPSI_SCAN = 1, UPSI_REDUCE = 2, UPSI_PARTITION = 3, UPSI_DIFFERENCE = 4, UPSI_COPY = 5 };

// In the order of their slots, but for a reduce, whose total comes before init. A transform or for-each is a
// copy whose input holds the operator.
typedef enum upsi_role {
  UPSI_INPUT,
  UPSI_OP,
  UPSI_SECOND_OP,
  UPSI_OUTPUT,
  UPSI_SECOND_OUTPUT,
  UPSI_REST,
  UPSI_COUNTS,
  UPSI_INIT,
  UPSI_TOTAL,
  UPSI_MASK, // a scan's heads, a partition's mask
  UPSI_KEYS,
  UPSI_SAME_KEY,
  UPSI_BEGINS,
  UPSI_ENDS,
  UPSI_ITEM_COUNT,
  UPSI_ROLES
} upsi_role;

typedef struct upsi_job {
  int32_t algorithm;
  uint64_t flags;
  const ups_type *accumulator; // as the caller gave it, so possibly NULL
  // A role has an iterator, an operator or neither.
  const ups_iter *iter[UPSI_ROLES];
  const ups_op *op[UPSI_ROLES];
} upsi_job;

// Checks the job and gives the type that its kernel works in, to free with ups_type_free.
ups_status upsi_job_check(const upsi_job *job, ups_type **item, ups_error **error);
void upsi_job_retain(const upsi_job *job);
void upsi_job_release(const upsi_job *job);

// The name of the role's field in the algorithm's public description; NULL if it has none.
const char *upsi_role_name(int32_t algorithm, upsi_role role);
bool upsi_role_is_op(upsi_role role);
bool upsi_role_is_output(upsi_role role);
// Whether the fold of nothing has a value.
bool upsi_job_has_empty_value(const upsi_job *job);
// Whether a partition stores the items that no predicate selects.
bool upsi_job_keeps_rest(const upsi_job *job);
// Which file under ops/cuda and ops/host does the job: "scan", "reduce", "lanes" (a scan or reduce along an
// axis), "segments" (a reduce by offsets), "partition", "difference" or "copy".
const char *upsi_job_kernel(const upsi_job *job);
#endif
