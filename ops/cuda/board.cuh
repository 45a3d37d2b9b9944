// Passes values from block to block through global memory.
//
// Each 8-byte word holds 4 bytes of the value and the run's epoch, so a reader knows from the word alone that
// it is current: there is no flag to order against, and nothing to clear between runs. A block waits only for
// blocks of lower index, which the GPU starts first.
#pragma once
#include "cuda/warp.cuh"

struct board {
  u64 *base;
  u32 epoch;
  // Whether publishing releases, and awaiting acquires, the block's other memory accesses.
  bool ordered;

  // Values of more than one word go in pairs, since fewer accesses make a much quicker handover.
  template <class V> static constexpr u32 value_words = sizeof(V) <= 4 ? 1 : (sizeof(V) + 7) / 8 * 2;
  // Words per place for `count` values. Giving each writer its own 32-byte sector keeps readers out of its
  // way.
  template <class V> static u32 place_words(u32 count = 1) { return (count * value_words<V> + 3) / 4 * 4; }

  template <class V> void publish(u64 at, const V &value) const {
    const auto w = words<V>::of(value);
    const auto tagged = [&](u32 i) { return (u64)epoch << 32 | (i < w.count ? w.word[i] : 0); };
    constexpr u32 unrolled = words<V>::unrolled;
    if (ordered) fence();
    if (w.count == 1) return store_relaxed(base + at, tagged(0));
#pragma unroll unrolled
    for (u32 i = 0; i < w.count; i += 2) store_relaxed_pair(base + at + i, tagged(i), tagged(i + 1));
  }

  // A value's words as they were found, current or not.
  template <class V> struct reading {
    u64 word[value_words<V>];

    V value() const {
      words<V> w;
      for (u32 i = 0; i < w.count; i++) w.word[i] = (u32)word[i];
      return w.value();
    }
  };

  template <class V> reading<V> read(u64 at) const {
    reading<V> seen;
    constexpr u32 unrolled = words<V>::unrolled;
    if constexpr (value_words<V> == 1)
      seen.word[0] = load_relaxed(base + at);
    else
#pragma unroll unrolled
      for (u32 i = 0; i < value_words<V>; i += 2) load_relaxed_pair(base + at + i, seen.word + i);
    return seen;
  }

  template <class V> bool is_current(const reading<V> &seen) const {
    bool current = true;
    for (u32 i = 0; i < words<V>::count; i++) current &= seen.word[i] >> 32 == epoch;
    return current;
  }

  // For a whole warp, which stays together: lanes that left a loop one by one would make the shuffles after
  // it many times slower. Lanes that do not wait get `value` back.
  template <class V> V await(bool waits, u64 at, V value) const {
    do {
      if (!waits) continue;
      const reading<V> seen = read<V>(at);
      value = seen.value();
      waits = !is_current(seen);
    } while (ballot(waits));
    if (ordered) fence();
    return value;
  }

  // These two are for what an earlier launch of the same run may have published.
  bool is_published(u64 at) const { return base[at] >> 32 == epoch; }
  template <class V> V collect(u64 at) const { return ((const reading<V> *)(base + at))->value(); }
};

// Where a tile stands among those before it. Tiles form groups of 2^bits, and groups form blocks of 2^bits.
// Each tile publishes one value: its own total; its group's, if it ends a group; or the fold of everything so
// far, if it ends a block of groups. Its prefix is then three folds whose shape depends on its index alone,
// which is why results are the same on every run.
struct ancestry {
  u32 index, bits;

  // The values to fold at level 0 (tiles), 1 (groups) and 2 (everything earlier).
  u32 count(u32 level) const {
    const u32 above = index >> level * bits;
    return level < 2 ? above & ((1u << bits) - 1) : above > 0;
  }
  // The tile that publishes the value `back` places before this one at that level; `back` starts at 1.
  u32 source(u32 level, u32 back) const { return (((index >> level * bits) - back + 1) << level * bits) - 1; }
  // The level at which later tiles use this one's value.
  u32 rank() const {
    const u32 full = (1u << bits) - 1;
    return count(0) < full ? 0 : count(1) < full ? 1 : 2;
  }
};
