#include "faults.h"
#include "api.h"

static std::atomic<long> calls_left{-1};
static std::atomic<bool> lacks_memory;
std::atomic<long> emulator::live_resources;

int emulator::injected_failure(int out_of_memory, int other) {
  if (calls_left-- != 0) return 0;
  return lacks_memory ? out_of_memory : other;
}

bool emulator_fail_after(long calls, bool out_of_memory) {
  lacks_memory = out_of_memory;
  return calls_left.exchange(calls) < 0;
}

long emulator_live_resources() { return emulator::live_resources; }
