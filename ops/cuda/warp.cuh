// Values of any type across the lanes of a warp.
#pragma once
#include "cuda/launch.h"

typedef ups_item item;
typedef const ups_args *arguments;
constexpr u32 WARPS = THREADS / 32;

// Each kernel's file defines this.
UPS_FN void run_block(const ups_launch &launch, arguments a);

extern "C" __global__ void __launch_bounds__(THREADS, RESIDENT_BLOCKS)
    ups_kernel(const __grid_constant__ ups_launch launch, const __grid_constant__ ups_args args) {
  await_earlier_kernels();
  run_block(launch, &args);
}

UPS_FN u32 lane_index() { return threadIdx.x % 32; }
UPS_FN u32 warp_index() { return threadIdx.x / 32; }
template <class T> UPS_FN constexpr T least(T x, T y) { return x < y ? x : y; }
// How many of `count` things are left after `skipped`, up to `most`.
template <class T> UPS_FN u32 left_of(T count, decltype(+count) skipped, u32 most) {
  return count > skipped ? least<T>(count - skipped, most) : 0;
}

// A fold that may be of nothing, since operators have no identity.
template <class V> struct maybe {
  V value;
  bool present = false;

  template <class Join> void append(const V &later, Join join) {
    value = present ? join(value, later) : later;
    present = true;
  }
  template <class Join> void prepend(const V &earlier, Join join) {
    value = present ? join(earlier, value) : earlier;
    present = true;
  }
};

template <class V> struct words {
  static constexpr u32 count = (sizeof(V) + 3) / 4, unrolled = count <= 64 ? count : 1;
  u32 word[count];

  static words of(const V &value) {
    words w;
    w.word[count - 1] = 0;
    memcpy(w.word, &value, sizeof value);
    return w;
  }
  V value() const {
    V v;
    memcpy(&v, word, sizeof v);
    return v;
  }
};

template <class V, class Move> UPS_FN V move_words(const V &value, Move move) {
  auto w = words<V>::of(value);
  constexpr u32 unrolled = words<V>::unrolled;
#pragma unroll unrolled
  for (u32 i = 0; i < w.count; i++) w.word[i] = move(w.word[i]);
  return w.value();
}

template <class V> UPS_FN V shuffle(const V &value, u32 from_lane) {
  return move_words(value, [=](u32 word) { return shuffle_word(word, from_lane); });
}

template <class V> UPS_FN V shuffle_up(const V &value, u32 distance) {
  return move_words(value, [=](u32 word) { return shuffle_word_up(word, distance); });
}

// The inclusive scan of the first `busy` lanes. The operator never sees the values of the others.
template <class V, class Join> UPS_FN V warp_scan(V x, u32 busy, Join join) {
#pragma unroll 1
  for (u32 distance = 1; distance < busy; distance *= 2) {
    const V earlier = shuffle_up(x, distance);
    if (lane_index() >= distance && lane_index() < busy) x = join(earlier, x);
  }
  return x;
}

// Appends get(from) to get(to - 1). Going in guarded batches lets the reads of one overlap, and keeps lanes
// with different counts together.
template <u32 Batch, class V, class Get, class Join>
UPS_FN V fold_on(V x, u32 from, u32 to, Get get, Join join) {
  constexpr u32 batch = Batch * 4 < sizeof(V) ? 1 : sizeof(V) > 4 ? Batch * 4 / sizeof(V) : Batch;
#pragma unroll 1
  for (; from < to; from += batch) {
    V next[batch];
#pragma unroll
    for (u32 k = 0; k < batch; k++)
      if (from + k < to) next[k] = get(from + k);
#pragma unroll
    for (u32 k = 0; k < batch; k++)
      if (from + k < to) x = join(x, next[k]);
  }
  return x;
}

// The plan's operator, as a Join.
struct item_join {
  arguments a;
  template <class V> V operator()(const V &earlier, const V &later) const {
    return ups_op(a, earlier, later);
  }
};
