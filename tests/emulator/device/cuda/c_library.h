// Stands in for ops/cuda/c_library.h, with the host's C library behind it.
#include <float.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

#define restrict __restrict__
#define register
#define _Alignas alignas
#define _Alignof alignof
#define _Noreturn
#define _Static_assert static_assert

extern "C" int memcmp(const void *, const void *, size_t) noexcept;
