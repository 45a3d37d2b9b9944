// The part of cub.cu that only the sweep suite uses.
#include <cuda_bf16.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/permutation_iterator.h>
#include <thrust/iterator/reverse_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/transform_output_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/tuple.h>

// ---- Iterators ----

template <class Function> auto tabulated(Function function) {
  return thrust::make_transform_iterator(thrust::counting_iterator<int>(0), function);
}

struct Times {
  int factor;
  __host__ __device__ int operator()(int i) const { return i * factor; }
};

struct Over {
  int divisor;
  __host__ __device__ int operator()(int i) const { return i / divisor; }
};

// A permutation of [0, count), because the factor is a prime above every count.
struct Scatter {
  int count;
  __host__ __device__ int operator()(int i) const { return i * int64{2654435761} % count; }
};

// Walks outer x length x inner one lane after the other.
struct ByLane {
  int length, inner;
  __host__ __device__ int operator()(int i) const {
    int lane = i / length;
    return (lane / inner * length + i % length) * inner + lane % inner;
  }
};

template <class T> struct Fetch {
  const T *items;
  __host__ __device__ T operator()(int i) const { return items[i]; }
};

template <class T> struct Convert {
  template <class From> __host__ __device__ T operator()(From item) const { return static_cast<T>(item); }
};

using Pair = thrust::tuple<uint8, int64>;

struct AddPairs {
  __host__ __device__ Pair operator()(Pair l, Pair r) const {
    return {combine_uint8(thrust::get<0>(l), thrust::get<0>(r)),
            combine_int64(thrust::get<1>(l), thrust::get<1>(r))};
  }
};

template <class Base> auto strided(Base base) {
  return thrust::make_permutation_iterator(base, tabulated(Times{3}));
}
template <class Base> auto reversed(Base base, int n) { return thrust::make_reverse_iterator(base + n); }
template <class Base> auto permuted(Base base, const Job *job) {
  return thrust::make_permutation_iterator(base, static_cast<int32 *>(job->guide));
}
template <class Base> auto inverted(Base base) {
  return thrust::make_transform_iterator(base, Call<invert_int32>{});
}
template <class Base> auto inverting(Base base) {
  return thrust::make_transform_output_iterator(base, Call<invert_int32>{});
}
template <class From, class T> auto widened(const Job *job) {
  return thrust::make_transform_iterator(static_cast<From *>(job->input), Convert<T>{});
}
template <class T> auto by_lane(T *items, ByLane order) {
  return thrust::make_permutation_iterator(items, tabulated(order));
}
inline auto pairs(uint8 *narrow, void *wide) {
  return thrust::make_zip_iterator(narrow, static_cast<int64 *>(wide));
}

JOB(scatter, int32, cub::DeviceTransform::Transform(thrust::counting_iterator<int>(0), out, n, Scatter{n}))

// ---- Widths ----

#define EVERY_ALGORITHM(T) FOLDS(T) SPLIT(T) DIFFERENCE(T) TRANSFORM(T)

SPLIT(int16)
EVERY_ALGORITHM(words3)
EVERY_ALGORITHM(words6)
EVERY_ALGORITHM(words20)
EVERY_ALGORITHM(words24)
EVERY_ALGORITHM(words48)
EVERY_ALGORITHM(words64)
EVERY_ALGORITHM(words100)
FOLDS(words256)
SPLIT(words256)
TRANSFORM(words256)

// ---- Variants ----

#define SCAN(name, T, from, to)                                                                              \
  JOB(scan_##name, T, cub::DeviceScan::InclusiveScan(scratch, size, from, to, Call<combine_##T>{}, n))

// The initial value has 7 in every byte.
template <class T> T sevens() {
  T item;
  memset(&item, 7, sizeof item);
  return item;
}

#define SCAN_VARIANTS(T)                                                                                     \
  SCAN(backward, T, reversed(in, n), reversed(out, n))                                                       \
  JOB(scan_exclusive, T,                                                                                     \
      cub::DeviceScan::ExclusiveScan(scratch, size, in, out, Call<combine_##T>{}, sevens<T>(), n))

SCAN_VARIANTS(uint8)
SCAN_VARIANTS(int16)
SCAN_VARIANTS(int32)
SCAN_VARIANTS(words6)

#define WIDENING(From, T)                                                                                    \
  JOB(scan_widening, T, cub::DeviceScan::InclusiveSum(scratch, size, widened<From, T>(job), out, n))         \
  JOB(reduce_widening, T, cub::DeviceReduce::Sum(scratch, size, widened<From, T>(job), out, n))

WIDENING(uint8, int64)
WIDENING(__nv_bfloat16, float32)

#define UNIQUE(Key, T)                                                                                       \
  JOB(select_unique, Key,                                                                                    \
      cub::DeviceSelect::UniqueByKey(scratch, size, in, static_cast<T *>(job->guide), out,                   \
                                     static_cast<T *>(job->second_output), job->counts, n))

UNIQUE(uint8, int64)
UNIQUE(int32, int32)

// ---- Nestings ----

#define READING(name, from)                                                                                  \
  SCAN(name, int32, from, out)                                                                               \
  JOB(reduce_##name, int32,                                                                                  \
      cub::DeviceReduce::Reduce(scratch, size, from, out, n, Call<combine_int32>{}, 0))                      \
  JOB(select_##name, int32,                                                                                  \
      cub::DeviceSelect::If(scratch, size, from, out, job->counts, n, Call<bit0_int32>{}))                   \
  JOB(difference_##name, int32,                                                                              \
      cub::DeviceAdjacentDifference::SubtractLeftCopy(scratch, size, from, out, n, Call<subtract_int32>{}))

#define WRITING(name, to)                                                                                    \
  SCAN(name, int32, in, to)                                                                                  \
  JOB(transform_##name, int32, cub::DeviceTransform::Transform(in, to, n, Call<invert_int32>{}))

READING(strided_in, strided(in))
READING(reverse_in, reversed(in, n))
READING(permutation_in, permuted(in, job))
READING(transform_in, inverted(in))
READING(counting_in, thrust::counting_iterator<int32>(0))
READING(custom_in, tabulated(Fetch<int32>{in}))
READING(nested_in, inverted(reversed(strided(in), n)))

WRITING(strided_out, strided(out))
WRITING(reverse_out, reversed(out, n))
WRITING(permutation_out, permuted(out, job))
WRITING(transform_out, inverting(out))

JOB(scan_zip, uint8,
    cub::DeviceScan::InclusiveScan(scratch, size, pairs(in, job->guide), pairs(out, job->second_output),
                                   AddPairs{}, n))
JOB(reduce_zip, uint8,
    cub::DeviceReduce::Reduce(scratch, size, pairs(in, job->guide), pairs(out, job->second_output), n,
                              AddPairs{}, Pair{}))

// ---- Axes ----

template <class T> int sum_lanes(const Job *job, int count, ByLane order) {
  size_t size = job->scratch_size;
  return cub::DeviceScan::InclusiveSumByKey(job->scratch, size, tabulated(Over{order.length}),
                                            by_lane(static_cast<T *>(job->input), order),
                                            by_lane(static_cast<T *>(job->output), order), count);
}

#define AXES(T)                                                                                              \
  JOB(scan_rows, T,                                                                                          \
      cub::DeviceScan::InclusiveScanByKey(scratch, size, tabulated(Over{int(job->length)}), in, out,         \
                                          Call<combine_##T>{}, n))                                           \
  JOB(reference_scan_axis, T, sum_lanes<T>(job, n, {int(job->length), int(job->inner)}))

AXES(uint8)
AXES(int16)

// ---- References for items that are too wide for CUB's tiles: they work on words or indices, and are not
// timed ----

template <class T, auto subtract> struct DifferenceAt {
  const T *items;
  __host__ __device__ T operator()(int i) const { return i ? subtract(items[i], items[i - 1]) : items[0]; }
};

struct IsOddAt {
  const words1024 *items;
  __host__ __device__ bool operator()(int i) const { return items[i].word[0] & 1; }
};

#define DIFFERENCE_BY_INDEX(T)                                                                               \
  JOB(reference_difference, T,                                                                               \
      cub::DeviceTransform::Transform(thrust::counting_iterator<int>(0), out, n,                             \
                                      DifferenceAt<T, subtract_##T>{in}))

constexpr int kWords = sizeof(words1024) / sizeof(uint64_t);

DIFFERENCE_BY_INDEX(words256)
DIFFERENCE_BY_INDEX(words1024)
JOB(reference_scan, words1024, sum_lanes<uint64_t>(job, n *kWords, {n, kWords}))
JOB(reference_scan_axis, words1024,
    sum_lanes<uint64_t>(job, n *kWords, {int(job->length), int(job->inner) * kWords}))
JOB(reference_reduce, words1024,
    cub::DeviceSegmentedReduce::Sum(scratch, size, by_lane(in->word, {n, kWords}), out->word, kWords,
                                    tabulated(Times{n}), tabulated(Times{n}) + 1))
JOB(reference_predicate, words1024,
    cub::DevicePartition::If(scratch, size, thrust::counting_iterator<int>(0),
                             thrust::make_transform_output_iterator(out, Fetch<words1024>{in}), job->counts,
                             n, IsOddAt{in}))
TRANSFORM(words1024)
