// What the host decides for one launch. Every kernel is
//   extern "C" __global__ void ups_kernel(const __grid_constant__ ups_launch, const __grid_constant__ ups_args)
// on a one-dimensional grid.
#ifndef UPS_LAUNCH_H
#define UPS_LAUNCH_H

typedef struct ups_launch {
  uint64_t outer, length, inner, segments;
  // Values that blocks pass to later blocks. A word counts only if its upper half is `epoch`.
  uint64_t *board;
  uint32_t epoch;
} ups_launch;
#endif
