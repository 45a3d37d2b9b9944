#ifndef EMULATOR_GRID_H
#define EMULATOR_GRID_H
#include "device/machine.h"

namespace emulator {

constexpr unsigned MAX_THREADS = 256;

struct Grid {
  Kernel *kernel;
  unsigned blocks, threads, shared_size;
  const void *launch, *args;
};

// Runs the grid to its end. One at a time.
void run_grid(const Grid &grid);

} // namespace emulator
#endif
