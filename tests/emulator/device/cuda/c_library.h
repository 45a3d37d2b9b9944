// Stands in for ops/cuda/c_library.h, with the host's C library behind it.
#include <float.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

#define restrict __restrict__
#define register
#define _Alignas(what) alignas(what)
#define _Alignof(type) alignof(type)
#define _Static_assert static_assert
