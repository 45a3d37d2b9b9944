#ifndef EMULATOR_MEMORY_H
#define EMULATOR_MEMORY_H
#include <cstddef>

namespace emulator {

// Whether the range lies within one allocation of the driver's.
bool is_device_memory(const void *start, size_t size);

} // namespace emulator
#endif
