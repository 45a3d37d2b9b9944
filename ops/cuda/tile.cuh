// A block's tile of a flat job. Each warp stages a part of it, in which each thread owns consecutive items.
// Under STAGES_NOTHING items are so wide that a thread does better to read and write its own.
#pragma once
#include "cuda/stage.cuh"

// Under UPS_REVERSE items count from the end of memory, and each warp's part is staged as its mirror image.
struct tile {
  u64 total;   // items in the whole job
  u32 skipped; // items before the first tile
  u32 index, per_thread;
  u32 items, warp_items, thread_items;
  bool is_last;

  tile(const ups_launch &launch, arguments a, u32 tile_index, u32 skip = 0)
      : index(tile_index), per_thread(launch.per_thread) {
    total = UPS_HAS_COUNT ? ups_clamp(ups_count(a, 0), launch.length) : launch.length;
    skipped = least<u64>(skip, total);
    items = left_of(total, first(), capacity());
    is_last = first() + items == total;
    warp_items = left_of(items, warp_offset(), 32 * per_thread);
    thread_items = left_of(items, threadIdx.x * per_thread, per_thread);
  }

  u32 capacity() const { return THREADS * per_thread; }
  u64 first() const { return skipped + (u64)index * capacity(); }
  u32 warp_offset() const { return warp_index() * 32 * per_thread; }
  u32 busy_lanes() const { return count_bits(ballot(thread_items > 0)); }
  u32 busy_warps() const { return is_last ? (items + 32 * per_thread - 1) / (32 * per_thread) : WARPS; }
  bool holds_last_item() const {
    return is_last && threadIdx.x * per_thread + thread_items == items && thread_items;
  }

  u64 in_memory(u64 from, u32 count) const { return UPS_REVERSE ? total - from - count : from; }
  span warp_span() const { return {in_memory(first() + warp_offset(), warp_items), warp_items}; }
  template <class T> T *warp_stage(T *stage) const {
    return stage + warp_offset() + (UPS_REVERSE ? 32 * per_thread - warp_items : 0);
  }
  // Where in a stage the thread's item k is.
  u32 place(u32 k) const {
    const u32 at = lane_index() * per_thread + k;
    return warp_offset() + (UPS_REVERSE ? 32 * per_thread - 1 - at : at);
  }

  static item *staged() { return (item *)dynamic_shared(); }

  void prefetch(arguments a, u32 tile_index) const {
    const u64 ahead = skipped + (u64)tile_index * capacity();
    // Skewed input arrives slowly enough that prefetching only crowds L2.
    if (threadIdx.x == 0 && ahead + capacity() <= total && input_is_aligned(a, in_memory(ahead, capacity())))
      prefetch_inputs(a, in_memory(ahead, capacity()), capacity());
  }

  // Stages the warp's part. The mask is read `mask_shift` items further on in memory.
  void load(const ups_launch &launch, arguments a, u32 prefetched_tile, u32 mask_shift = 0) const {
    prefetch(a, prefetched_tile);
    if (!warp_items) return;
    span part = warp_span();
    if constexpr (!STAGES_NOTHING) load_input(a, warp_stage(staged()), part);
    if constexpr (UPS_HAS_MASK) {
      part = {part.first + mask_shift, left_of(total, part.first + mask_shift, part.items)};
      load_mask(a, warp_stage(dynamic_shared() + launch.mask), part);
    }
    finish_copies();
    sync_warp();
  }

  void store(arguments a) const {
    sync_warp();
    if (!STAGES_NOTHING && warp_items) store_output(a, warp_stage(staged()), warp_span());
  }

  // Calls visit(item, k) on the thread's items in order, and keeps what it changes if `Writes`.
#if STAGES_NOTHING
  template <bool Writes, class Visit> void walk(arguments a, Visit visit) const {
#pragma unroll 1
    for (u32 k = 0; k < thread_items; k++) {
      const u64 i = in_memory(first() + threadIdx.x * per_thread + k, 1);
      item x = ups_input(a, i);
      visit(x, k);
      if (Writes) ups_output(a, i, x);
    }
  }
#else
  template <bool Writes, class Visit> void walk(arguments, Visit visit) const {
    constexpr u32 unrolled = CHUNK < 8 && CHUNK * sizeof(item) <= 16 ? 2 : 1;
    u32 k = 0;
#pragma unroll unrolled
    for (; k < thread_items / CHUNK * CHUNK; k += CHUNK) {
      item *at = staged() + place(UPS_REVERSE ? k + CHUNK - 1 : k);
      auto chunk = pack<item, CHUNK>::read(at);
#pragma unroll
      for (u32 i = 0; i < CHUNK; i++) visit(chunk.item[UPS_REVERSE ? CHUNK - 1 - i : i], k + i);
      if (Writes) chunk.write(at);
    }
#pragma unroll 1
    for (; CHUNK > 1 && k < thread_items; k++) visit(staged()[place(k)], k);
  }
#endif
};
