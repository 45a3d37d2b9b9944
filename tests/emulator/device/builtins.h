// What NVRTC offers with no #include. Comes before every source.
#include "machine.h"
#include <math.h>
#include <stddef.h>

#define __CUDACC__ 1
#define __CUDACC_RTC__ 1
#define __CUDA_ARCH__ 900
#define __host__
#define __device__
#define __global__
#define __constant__
#define __grid_constant__
#define __launch_bounds__(...)
#define __shared__ __attribute__((unavailable("the emulator has only dynamic_shared()")))
#define __forceinline__ inline
#define __noinline__ __attribute__((noinline))
#define __align__(bytes) __attribute__((aligned(bytes)))

extern "C" {
__attribute__((weak, visibility("default"))) emulator::Kernel emulator_kernel;
int abs(int) noexcept;
long labs(long) noexcept;
long long llabs(long long) noexcept;
void *memcpy(void *, const void *, size_t) noexcept;
void *memset(void *, int, size_t) noexcept;
}

#define threadIdx (::emulator_kernel.machine->thread)
#define blockIdx (::emulator_kernel.machine->block)
#define blockDim (::emulator_kernel.machine->block_size)
#define gridDim (::emulator_kernel.machine->grid_size)

template <class A, class B> auto min(A a, B b) { return b < a ? b : a; }
template <class A, class B> auto max(A a, B b) { return a < b ? b : a; }

// Threads take turns, so a plain update is atomic.
template <class T, class Amount> T atomicAdd(T *sum, Amount amount) {
  const T before = *sum;
  *sum += amount;
  return before;
}
