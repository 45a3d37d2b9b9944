// Folds a tile whose input is made from leaves and values alone. The leaves are staged as they lie in memory,
// and items are made as they are walked, so a tile of narrow leaves holds many items however wide those are.
#pragma once
#include "cuda/tile.cuh"

// One warp's part of a leaf, in shared memory.
template <class Leaf> struct staged_leaf;
template <class T, int Step> struct staged_leaf<leaf<T, Step, false>> {
  T *mine; // the thread's items, in the order of memory
  u32 per_thread;

  // Takes its memory from `room`.
  staged_leaf(const tile &t, leaf<T, Step, false> from, u8 *&room) : per_thread(t.per_thread) {
    T *part = (T *)room + t.warp_offset();
    room += t.capacity() * sizeof(T);
    mine = part + (Step > 0 ? lane_index() : 31 - lane_index()) * per_thread;
    if (t.warp_items)
      move_plain<true>(part + (Step > 0 ? 0 : 32 * per_thread - t.warp_items),
                       from.lowest(t.warp_span().first, t.warp_items), span{0, t.warp_items});
  }

  template <u32 N> struct copy : pack<T, N> {
    T *at(u32 k) { return this->item + (Step > 0 ? k : N - 1 - k); }
  };
  // The thread's items from k on.
  template <u32 N> copy<N> read(u32 k) const {
    return {pack<T, N>::read(mine + (Step > 0 ? k : per_thread - k - N))};
  }
};

// The fold of the thread's items.
template <class... Leaf> UPS_FN item fold_leaves(const tile &t, item_join op, Leaf... leaves) {
  const u64 first = t.first() + threadIdx.x * t.per_thread;
  maybe<item> x{};
  const auto walk = [&](staged_leaf<Leaf>... parts) {
    finish_copies();
    sync_warp();
    // A chunk is folded by itself first, which lets the compiler use what it knows of single items.
    const auto append = [&]<u32 N>(u32 k) {
      [&](auto... near) {
        item fold = ups_input_at(op.a, first + k, near.at(0)...);
#pragma unroll
        for (u32 i = 1; i < N; i++) fold = op(fold, ups_input_at(op.a, first + k + i, near.at(i)...));
        x.append(fold, op);
      }(parts.template read<N>(k)...);
    };
    u32 k = 0;
#pragma unroll 1
    for (; k + CHUNK <= t.thread_items; k += CHUNK) append.template operator()<CHUNK>(k);
#pragma unroll 1
    for (; CHUNK > 1 && k < t.thread_items; k++) append.template operator()<1>(k);
  };
  u8 *room = dynamic_shared();
  walk(staged_leaf<Leaf>(t, leaves, room)...);
  return x.value;
}
