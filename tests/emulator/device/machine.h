// All that a compiled kernel and the emulator know of each other. Includes nothing, as operators may declare
// the standard names themselves.
#ifndef EMULATOR_MACHINE_H
#define EMULATOR_MACHINE_H

namespace emulator {

constexpr unsigned WARP_SIZE = 32;

struct Index {
  unsigned x = 0;
};

enum class WarpCall { sync, ballot, shuffle, shuffle_up };

// The running thread's view of the GPU.
struct Machine {
  Index thread, block, block_size, grid_size;
  unsigned char *shared;

  // Waits for the whole warp, and returns the word that each lane brought.
  const unsigned *(*meet_warp)(WarpCall call, unsigned word);
  // Waits for the whole block at source line `line`, and returns whether any thread voted.
  bool (*meet_block)(unsigned line, bool vote);
  // These let other threads run first.
  void (*before_load)();
  void (*before_store)();
  void (*start_copy)(void *to, const void *from, unsigned size);
  void (*finish_copies)();
  void (*prefetch)(const void *from, unsigned size);
};

// A module exports one of these as `emulator_kernel`.
struct Kernel {
  unsigned launch_size, args_size;
  void (*run_thread)(const void *launch, const void *args);
  const Machine *machine;
};

} // namespace emulator
#endif
