// The threads that every CPU context of the process shares.
#ifndef UPSI_POOL_H
#define UPSI_POOL_H
#include "../../ops/host/launch.h"
#include "error.h"

enum { UPSI_MAX_THREADS = 1024 };

// Threads start when a batch first needs them, and end with the last release.
ups_status upsi_pool_retain(ups_error **error);
void upsi_pool_release(void);
// Runs every task, on the calling thread and on whichever of the pool's are free. Needs a retained pool.
void upsi_pool_run(const ups_batch *batch);
#endif
