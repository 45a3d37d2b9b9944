// Failures on request, and a count of what has not been given back.
#ifndef EMULATOR_FAULTS_H
#define EMULATOR_FAULTS_H
#include <atomic>

namespace emulator {

// Counts a call, and gives one of the two results if it is the one to fail; else 0.
int injected_failure(int out_of_memory, int other);

extern std::atomic<long> live_resources;

// A member that makes its owner count as a live resource.
struct Counted {
  Counted() { live_resources++; }
  Counted(const Counted &) : Counted() {}
  Counted &operator=(const Counted &) = default;
  ~Counted() { live_resources--; }
};

} // namespace emulator
#endif
