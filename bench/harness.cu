// Device memory, random data, result checks and the timed loops. Everything uses the default stream, and
// every export returns a cudaError_t unless it says otherwise. device.py calls these.
#include <cuda_bf16.h>
#include <cuda_runtime.h>
#include <upsweep.h>

#include "job.h"

template <class Body> __global__ void each_index(int64_t count, Body body) {
  int64_t stride = int64_t{gridDim.x} * blockDim.x;
  for (int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x; i < count; i += stride) body(i);
}

template <class Body> int for_each(int64_t count, Body body) {
  each_index<<<4096, 256>>>(count, body);
  return cudaGetLastError();
}

// ---- Memory ----

EXPORT const char *error_text(int error) { return cudaGetErrorString(static_cast<cudaError_t>(error)); }
EXPORT int finish() { return cudaDeviceSynchronize(); }
EXPORT int allocate(void **memory, int64_t size) { return cudaMalloc(memory, size); }
EXPORT int set_bytes(void *memory, int64_t value, int64_t size) { return cudaMemset(memory, value, size); }
EXPORT int download(void *host, void *memory, int64_t size) {
  return cudaMemcpy(host, memory, size, cudaMemcpyDeviceToHost);
}

// ---- Timed loops ----

// A job whose count is in bytes.
EXPORT int copy_bytes(const Job *job) {
  return cudaMemcpyAsync(job->output, job->input, job->count, cudaMemcpyDeviceToDevice);
}

EXPORT int repeat_job(int (*run)(const Job *), const Job *job, int64_t calls) {
  int error = 0;
  while (calls-- && !error) error = run(job);
  return error;
}

// Returns a ups_status.
EXPORT ups_status repeat_plan(decltype(&ups_plan_run) run, const ups_plan *plan, uint64_t count,
                              const ups_arg *args, size_t arg_count, int64_t calls, ups_error **error) {
  ups_status status = UPS_OK;
  while (calls-- && !status) status = run(plan, count, args, arg_count, nullptr, error);
  return status;
}

// ---- Random data ----

// SplitMix64, with a stream of 2^40 values per seed.
__device__ static uint64_t random_bits(int64_t seed, int64_t i) {
  uint64_t x = static_cast<uint64_t>((seed << 40) + i) * 0x9e3779b97f4a7c15;
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
  x = (x ^ x >> 27) * 0x94d049bb133111eb;
  return x ^ x >> 31;
}

__device__ static bool happens(uint64_t bits, double chance) { return (bits >> 32) < chance * 0x1p32; }

// Bytes that are odd with the given chance.
EXPORT int fill_bytes(uint8_t *bytes, int64_t count, int64_t seed, double chance) {
  return for_each(count, [=] __device__(int64_t i) {
    uint64_t bits = random_bits(seed, i);
    bytes[i] = (bits & 0xfe) | happens(bits, chance);
  });
}

// Little-endian integers that are 1 with the given chance, else 0.
EXPORT int fill_flags(uint8_t *bytes, int64_t count, int64_t width, int64_t seed, double chance) {
  if (int error = set_bytes(bytes, 0, count * width)) return error;
  return for_each(count,
                  [=] __device__(int64_t i) { bytes[i * width] = happens(random_bits(seed, i), chance); });
}

// Floats of any width, as doubles. A width of 2 is bfloat16, which is only written.
struct Floats {
  void *data;
  int64_t width;

  __device__ double operator[](int64_t i) const {
    return width == 4 ? static_cast<float *>(data)[i] : static_cast<double *>(data)[i];
  }
  __device__ void set(int64_t i, double value) const {
    if (width == 2) static_cast<__nv_bfloat16 *>(data)[i] = value;
    if (width == 4) static_cast<float *>(data)[i] = value;
    if (width == 8) static_cast<double *>(data)[i] = value;
  }
};

// Sets every `step`th float to one of the `choices` values first, first + gap, ...
EXPORT int fill_floats(void *data, int64_t count, int64_t width, int64_t step, int64_t seed, int64_t first,
                       int64_t gap, int64_t choices) {
  Floats floats{data, width};
  return for_each(count, [=] __device__(int64_t i) {
    int64_t choice = (random_bits(seed, i) >> 32) * choices >> 32;
    floats.set(i * step, first + gap * choice);
  });
}

// Head flags, and offsets with one entry more than there are segments, from keys that go up in steps of 1.
EXPORT int describe_segments(const int32_t *keys, int64_t count, uint8_t *heads, int64_t *offsets) {
  return for_each(count, [=] __device__(int64_t i) {
    int64_t segment = keys[i] - keys[0];
    bool is_head = i == 0 || keys[i] != keys[i - 1];
    heads[i] = is_head;
    if (is_head) offsets[segment] = i;
    if (i == count - 1) offsets[segment + 1] = count;
  });
}

// ---- Checks ----
// Each lowers *first_wrong to the index of the first item or float that is wrong.

using Index = unsigned long long;

__device__ static void note_wrong(Index *first_wrong, Index i) {
  if (i < *first_wrong) atomicMin(first_wrong, i);
}

// A `direction` of -1 walks `expected` backwards from the item that it points at.
EXPORT int check_bytes(Index *first_wrong, const uint8_t *actual, const uint8_t *expected, int64_t count,
                       int64_t width, int64_t direction) {
  return for_each(count, [=] __device__(int64_t i) {
    bool same = true;
    for (int64_t k = 0; k < width; k++) same &= actual[i * width + k] == expected[i * direction * width + k];
    if (!same) note_wrong(first_wrong, i);
  });
}

EXPORT int check_floats(Index *first_wrong, void *actual_data, void *expected_data, int64_t count,
                        int64_t width, double tolerance) {
  Floats actual{actual_data, width}, expected{expected_data, width};
  return for_each(count, [=] __device__(int64_t i) {
    if (!(fabs(actual[i] - expected[i]) <= tolerance * (1 + fabs(expected[i])))) note_wrong(first_wrong, i);
  });
}

// Whether h = a h + b holds exactly at each step along the middle of outer x length x inner. With no `a`,
// that is a cumulative sum.
EXPORT int check_recurrence(Index *first_wrong, void *h_data, void *a_data, void *b_data, int64_t count,
                            int64_t width, int64_t length, int64_t inner) {
  Floats h{h_data, width}, a{a_data, width}, b{b_data, width};
  return for_each(count, [=] __device__(int64_t i) {
    double before = i / inner % length ? h[i - inner] : 0;
    if (h[i] != (a.data ? a[i] : 1) * before + b[i]) note_wrong(first_wrong, i);
  });
}
