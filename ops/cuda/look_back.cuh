// Finds the fold of everything before each warp of a flat job, in the fixed order that board.cuh explains.
#pragma once
#include "cuda/board.cuh"
#include "cuda/tile.cuh"

// Lives in shared memory.
template <class V> struct look_back {
  // In operand order: levels 2, 1 and 0, then each warp's total.
  V part[3 + WARPS];

  static look_back &of(const ups_launch &launch) { return *(look_back *)(dynamic_shared() + launch.extra); }
  V &warp_total() { return part[3 + warp_index()]; }

  // Prepends to `fold` all that comes before warp `warp`.
  template <class Join> void prepend_before(const tile &t, u32 warp, maybe<V> &fold, Join join) const {
    const ancestry self{t.index, LOOK_BACK_BITS};
#pragma unroll 1
    for (u32 i = 3 + warp; i--;)
      if (i >= 3 || self.count(2 - i)) fold.prepend(part[i], join);
  }

  // The whole block calls this once each busy warp has set its total, and gives the result to fetch().
  template <class Join> V announce(const board &b, const tile &t, Join join) const {
    sync_block();
    V own = part[3];
    if (warp_index() == 0 && !t.is_last) {
#pragma unroll 1
      for (u32 i = 1; i < WARPS; i++) own = join(own, part[3 + i]);
      if (ancestry{t.index, LOOK_BACK_BITS}.rank() == 0 && threadIdx.x == 0)
        b.publish(t.index * (u64)board::place_words<V>(), own);
    }
    return own;
  }

  // A tile that does not need its own prefix fetches only what it must pass on.
  template <class Join>
  void fetch(const board &b, const tile &t, const V &own, bool needs_prefix, Join join) {
    const ancestry self{t.index, LOOK_BACK_BITS};
    const u64 stride = board::place_words<V>();
    const u32 rank = self.rank(), levels = needs_prefix || rank == 2 ? 3 : rank;
#pragma unroll 1
    for (u32 level = warp_index(); level < levels; level += WARPS) {
      const u32 count = self.count(level);
      V x = b.await(lane_index() < count, self.source(level, count - lane_index()) * stride, own);
      const bool passes_on = level == 0 && rank == 1 && !t.is_last;
      x = warp_scan(x, count + passes_on, join);
      if (passes_on && lane_index() == count) b.publish(t.index * stride, x);
      if (lane_index() + 1 == count) part[2 - level] = x;
    }
    sync_block();
    if (rank == 2 && !t.is_last && threadIdx.x == 0) {
      maybe<V> all{own, true};
      prepend_before(t, 0, all, join);
      b.publish(t.index * stride, all.value);
    }
  }
};
