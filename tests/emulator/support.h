#ifndef EMULATOR_SUPPORT_H
#define EMULATOR_SUPPORT_H
#include <cstddef>
#include <cstdint>

namespace emulator {

// Reports a fault of the kernel or of the emulator's surroundings, and ends the program.
[[noreturn]] void die(const char *format, ...) __attribute__((format(printf, 1, 2)));

// Whether the program has AddressSanitizer. One that has ThreadSanitizer instead gets plain kernels.
bool checks_addresses();

// The number in an environment variable.
uint64_t setting(const char *name, uint64_t if_unset);

// SplitMix64
struct Random {
  uint64_t state;

  uint64_t next() {
    uint64_t bits = state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
  }
  unsigned below(unsigned limit) { return (next() >> 32) * limit >> 32; }
  bool one_in(unsigned times) { return below(times) == 0; }
};

void fill_with_junk(void *memory, size_t size);
// Exactly `size` bytes of junk, so that AddressSanitizer sees any overrun. Release it with free().
void *allocate_junk(size_t size, size_t alignment);

} // namespace emulator
#endif
