// What the library and a compiled loop know of each other.
#ifndef UPS_HOST_LAUNCH_H
#define UPS_HOST_LAUNCH_H
#include <stddef.h>
#include <stdint.h>

enum { UPS_CACHE_LINE = 64 };

// Lets the tasks of a batch through one at a time, in order of index. Starts as zeros.
typedef struct ups_turn {
  _Atomic uint32_t current, sleepers;
} ups_turn;

// Tasks start in order of index, and a worker finishes one before it starts another. So a task may wait for
// an earlier one, however few threads turn up.
typedef struct ups_batch {
  void (*task)(const void *args, void *job, uint64_t index, uint32_t worker);
  const void *args;
  void *job;
  uint64_t task_count;
  uint32_t workers; // `worker` is below this
} ups_batch;

typedef struct ups_host_launch {
  uint64_t outer, length, inner, segments;
  uint32_t threads;
  char *scratch; // starts on a cache line
  void (*run_batch)(const ups_batch *batch);
  void (*take_turn)(ups_turn *turn, uint64_t index);
  void (*end_turn)(ups_turn *turn);
} ups_host_launch;

// Every loop exports one of these as `ups_loop`.
typedef struct ups_host_loop {
  // Reads only the shape and the number of threads.
  size_t (*scratch_size)(const ups_host_launch *launch);
  void (*run)(const ups_host_launch *launch, const void *args);
} ups_host_loop;
#endif
