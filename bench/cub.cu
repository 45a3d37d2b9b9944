// CUB's side of the flat and sweep suites, compiled once per release of CUB. Each export queues one job on
// the default stream and returns a cudaError_t. Counts are passed as int, which gives CUB its fastest
// kernels.
#include <cub/device/device_adjacent_difference.cuh>
#include <cub/device/device_partition.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cub/device/device_select.cuh>
#include <cub/device/device_transform.cuh>
#include <cub/version.cuh>

#include "job.h"

#define OPERATOR __host__ __device__ inline
#include "operators.h"

using float32 = float;
using float64 = double;

template <auto function> struct Call;
template <class Result, class... Items, Result (*function)(Items...)> struct Call<function> {
  __host__ __device__ Result operator()(Items... items) const { return function(items...); }
};

#define JOB(name, T, call)                                                                                   \
  EXPORT int name##_##T(const Job *job) {                                                                    \
    [[maybe_unused]] void *scratch = job->scratch;                                                           \
    [[maybe_unused]] size_t size = job->scratch_size;                                                        \
    [[maybe_unused]] T *in = static_cast<T *>(job->input);                                                   \
    [[maybe_unused]] T *out = static_cast<T *>(job->output);                                                 \
    int n = static_cast<int>(job->count);                                                                    \
    return call;                                                                                             \
  }

#define SUM(T) JOB(sum, T, cub::DeviceScan::InclusiveSum(scratch, size, in, out, n))

#define FOLDS(T)                                                                                             \
  JOB(scan, T, cub::DeviceScan::InclusiveScan(scratch, size, in, out, Call<combine_##T>{}, n))               \
  JOB(reduce, T, cub::DeviceReduce::Reduce(scratch, size, in, out, n, Call<combine_##T>{}, T{}))

#define SPLIT(T)                                                                                             \
  JOB(predicate, T, cub::DevicePartition::If(scratch, size, in, out, job->counts, n, Call<bit0_##T>{}))

#define PARTITIONS(T)                                                                                        \
  JOB(select, T, cub::DeviceSelect::If(scratch, size, in, out, job->counts, n, Call<bit0_##T>{}))            \
  SPLIT(T)                                                                                                   \
  JOB(flags, T,                                                                                              \
      cub::DevicePartition::Flagged(scratch, size, in, static_cast<uint8 *>(job->guide), out, job->counts,   \
                                    n))                                                                      \
  JOB(three_way, T,                                                                                          \
      cub::DevicePartition::If(scratch, size, in, out, static_cast<T *>(job->second_output),                 \
                               static_cast<T *>(job->rest), job->counts, n, Call<bit0_##T>{},                \
                               Call<bit1_##T>{}))

#define DIFFERENCE(T)                                                                                        \
  JOB(difference, T,                                                                                         \
      cub::DeviceAdjacentDifference::SubtractLeftCopy(scratch, size, in, out, n, Call<subtract_##T>{}))

#define TRANSFORM(T) JOB(transform, T, cub::DeviceTransform::Transform(in, out, n, Call<invert_##T>{}))

#define MAPS(T)                                                                                              \
  DIFFERENCE(T)                                                                                              \
  JOB(difference_in_place, T,                                                                                \
      cub::DeviceAdjacentDifference::SubtractLeft(scratch, size, out, n, Call<subtract_##T>{}))              \
  TRANSFORM(T)

EXPORT int version() { return CUB_VERSION; }

SUM(int32)
SUM(float32)
SUM(float64)

FOLDS(uint8)
FOLDS(int16)
FOLDS(int32)
FOLDS(int64)
FOLDS(affine8)
FOLDS(welford12)
FOLDS(affine16)
FOLDS(matrix32)

PARTITIONS(uint8)
PARTITIONS(int32)
PARTITIONS(int64)
PARTITIONS(words16)

MAPS(uint8)
MAPS(int16)
MAPS(int32)
MAPS(int64)
MAPS(words12)
MAPS(words16)
MAPS(words32)

JOB(scan_by_key, int32,
    cub::DeviceScan::InclusiveScanByKey(scratch, size, static_cast<int32 *>(job->guide), in, out,
                                        Call<combine_int32>{}, n))

// `n` is the number of segments.
JOB(reduce_by_offsets, int32,
    cub::DeviceSegmentedReduce::Reduce(scratch, size, in, out, n, static_cast<int64 *>(job->guide),
                                       static_cast<int64 *>(job->guide) + 1, Call<combine_int32>{}, 0))

#include "sweep.cuh"
