// Moves items between the plan's iterators and shared memory. Neighbouring threads touch neighbouring memory,
// 16 bytes at a time where the addresses allow. Which way is taken never changes a result.
#pragma once
#include "cuda/pack.cuh"
#include "cuda/region.cuh"

// The 16 bytes at an address that is aligned only for a Word. It may touch the rest of their first and last
// four-byte words.
template <class Word> UPS_FN bytes16 read_shifted(const u8 *from) {
  const u32 skew = sizeof(Word) < 4 ? (u64)from % 4 : 0;
  const u32 *near = (const u32 *)(from - skew);
  const u32 w[5] = {near[0], near[1], near[2], near[3], skew ? near[4] : 0};
  const auto word = [&](u32 i) { return (u32)(((u64)w[i + 1] << 32 | w[i]) >> 8 * skew); };
  return {word(0), word(1), word(2), word(3)};
}

// Copies bytes: the body of each run in blocks that are aligned where they land, and its two edges in words.
template <bool Loads, class T, class Region> UPS_FN void move_plain(T *stage, T *memory, const Region &r) {
  typedef typename word_of<alignof(T)>::type word;
  memory += r.first;
  const u32 bytes = r.items * sizeof(T);
  const auto side = [&](bool is_near, u32 run) {
    return is_near ? (u8 *)(stage + run * r.stage_pitch) : (u8 *)(memory + run * r.pitch);
  };
  const auto copy = [&]<class Word>(Word, u32 run, u32 at) {
    Word *to = (Word *)(side(Loads, run) + at), *from = (Word *)(side(!Loads, run) + at);
    if (Loads)
      start_copy(to, from);
    else
      *to = *from;
  };
  const bool in_step = (((u64)stage - (u64)memory) | (r.stage_pitch - r.pitch) * sizeof(T)) % 16 == 0;
  if (Loads && !in_step && sizeof(word) >= 4)
    return share<1>(r, bytes / sizeof(word), [&](u32 run, u32 k) { copy(word{}, run, k * sizeof(word)); });

  const u32 margin = Loads && !in_step ? 4 : 0; // keeps read_shifted inside the caller's buffer
  const auto head = [&](u32 run) { return (u32) - ((u64)side(Loads, run) + margin) % 16 + margin; };
  const auto blocks = [&](u32 run) { return left_of<u32>(bytes, head(run) + margin, bytes) / 16; };
  const auto each_block = [&](auto move) {
    share<(Loads && sizeof(word) < 4 ? 4 : 1)>(r, Region::has_runs ? bytes / 16 : blocks(0),
                                               [&](u32 run, u32 k) {
                                                 if (!Region::has_runs || k < blocks(run))
                                                   move(run, head(run) + 16 * k);
                                               });
  };
  if (in_step)
    each_block([&](u32 run, u32 at) { copy(bytes16{}, run, at); });
  else if constexpr (!Loads || sizeof(word) < 4)
    each_block([&](u32 run, u32 at) {
      *(bytes16 *)(side(Loads, run) + at) = read_shifted<word>(side(!Loads, run) + at);
    });
  if (in_step && ((u64)stage | r.stage_pitch * sizeof(T) | bytes) % 16 == 0) return;
  share<1>(r, 2 * (16 + margin - 1) / sizeof(word), [&](u32 run, u32 k) {
    const u32 at = k * sizeof(word) + (k * sizeof(word) < head(run) ? 0 : 16 * blocks(run));
    if (at < bytes) copy(word{}, run, at);
  });
}

constexpr u32 BATCH_BYTES = 128; // what a thread asks for before it waits

// Moves `Batch` packs per thread, with all the reads issued before the first is used.
template <u32 Batch, bool Loads, u32 N, class T, class Region, class At, class... Leaf>
UPS_FN void move_packs(T *stage, const Region &r, typename Region::cursor &c, At at, Leaf... leaves) {
  const bool wanted = c.more();
  const u64 i = r.first + c.run * r.pitch + c.unit * N;
  const u32 place = c.run * r.stage_pitch + c.unit * N;
  c.next();
  [&](typename Leaf::template copy<N>... far) {
    if (Loads && wanted) (far.read(leaves, i), ...);
    if constexpr (Batch > 1) move_packs<Batch - 1, Loads, N>(stage, r, c, at, leaves...);
    if (!wanted) return;
    pack<T, N> values;
    if (Loads)
      (far.unpack(), ...);
    else
      values = values.read_staged(stage + place);
#pragma unroll
    for (u32 k = 0; k < N; k++) at(i + k, values.item[k], far.at(k)...);
    if (Loads)
      values.write_staged(stage + place);
    else
      (far.write(leaves, i), ...);
  }(typename Leaf::template copy<N>{}...);
}

// Guarded reads do not overlap, so a thread with no more to read takes the region's first item again. That
// will not do where the input holds the operator of a transform, which is called once per index.
constexpr bool MAY_REREAD = UPS_HAS_OP || UPS_HAS_MASK;

// `at` is ups_input_at or one of its kind, with the arguments bound.
template <bool Loads, bool Computed, class T, class Region, class At, class... Leaf>
UPS_FN void move_through(T *stage, const Region &r, At at, Leaf... leaves) {
  constexpr u32 N = pack_items<T, Leaf...>();
  u32 done = 0;
  if constexpr (sizeof...(Leaf) > 0 || (Loads && Computed)) {
    constexpr u32 bytes = N * (Leaf::size + ... + 0),
                  fitting = bytes && bytes < BATCH_BYTES ? BATCH_BYTES / bytes : 1;
    constexpr u32 most = !Loads ? 1 : N < 8 ? 8 : 4; // more would slow the build
    if (pack<T, N>::fits(stage, r.stage_pitch) && (leaves.template fits<N>(r.first, r.pitch) && ...)) {
      done = r.items / N * N;
#pragma unroll 1
      for (typename Region::cursor c(r, done / N); c.more();)
        move_packs<(fitting < most ? fitting : most), Loads, N>(stage, r, c, at, leaves...);
    }
  }
  // The compiler cannot tell that reads through an iterator miss the stage, so it would not overlap them.
  constexpr u32 batch = sizeof(T) > 32 ? 1 : Loads && sizeof(T) <= 4 ? 12 : Loads && sizeof(T) <= 8 ? 6 : 4;
#pragma unroll 1
  for (typename Region::cursor c(r, r.items - done); c.more();) {
    T held[batch];
    auto again = c;
    const auto near = [&](const auto &k) -> T & { return stage[k.run * r.stage_pitch + done + k.unit]; };
    const auto far = [&](const auto &k, T &x) {
      const u64 i = r.first + (k.more() ? k.run * r.pitch + done + k.unit : 0);
      at(i, x, leaves.at(i)...);
    };
#pragma unroll
    for (u32 k = 0; k < batch; k++, c.next())
      if ((Loads && MAY_REREAD) || c.more()) Loads ? far(c, held[k]) : (void)(held[k] = near(c));
#pragma unroll
    for (u32 k = 0; k < batch; k++, again.next())
      if (again.more()) Loads ? (void)(near(again) = held[k]) : far(again, held[k]);
  }
}

template <bool Loads, bool Plain, bool Computed, class T, class Region, class At, class... Leaf>
UPS_FN void move(T *stage, const Region &r, At at, Leaf... leaves) {
  if constexpr (Plain)
    move_plain<Loads>(stage, leaves.base..., r);
  else
    move_through<Loads, Computed>(stage, r, at, leaves...);
}

#define LOADER(name, NAME, T)                                                                                \
  template <class Region> UPS_FN void load_##name(arguments a, T *stage, const Region &r) {                  \
    const auto at = [=](u64 i, T &x, auto... p) { x = ups_##name##_at(a, i, p...); };                        \
    move<true, UPS_##NAME##_IS_PLAIN, UPS_##NAME##_IS_COMPUTED>(stage, r, at UPS_##NAME##_LEAVES(LEAF, a));  \
  }
#define STORER(name, NAME)                                                                                   \
  template <class Region> UPS_FN void store_##name(arguments a, item *stage, const Region &r) {              \
    const auto at = [=](u64 i, item &x, auto... p) { ups_##name##_at(a, i, x, p...); };                      \
    move<false, UPS_##NAME##_IS_PLAIN, UPS_##NAME##_IS_COMPUTED>(stage, r, at UPS_##NAME##_LEAVES(LEAF, a)); \
  }

// Loads are done after finish_copies() and a barrier of the threads that shared them.
LOADER(input, INPUT, item)
LOADER(mask, MASK, u8)
STORER(output, OUTPUT)
STORER(second_output, SECOND_OUTPUT)
STORER(rest, REST)

// How far a plain input's item i is past a multiple of 16 bytes; 0 for any other input.
UPS_FN u32 input_skew(arguments a, u64 i) {
  const auto skew = [=](int, auto... leaves) { return ((u64)leaves.at(i) + ... + 0) % 16; };
  return UPS_INPUT_IS_PLAIN ? skew(0 UPS_INPUT_LEAVES(LEAF, a)) : 0;
}

// Whether every leaf of the input can be read in whole words from item i on.
UPS_FN bool input_is_aligned(arguments a, u64 i) {
  const auto aligned = [=](int, auto... leaves) { return (((u64)leaves.lowest(i, 16) % 16 == 0) && ...); };
  return aligned(0 UPS_INPUT_LEAVES(LEAF, a));
}

template <class... Leaf> UPS_FN void prefetch_leaves(u64 first, u32 items, Leaf... leaves) {
  const auto prefetch = [](u64 address, u32 bytes) {
    const u64 low = (address + 15) / 16 * 16, high = (address + bytes) / 16 * 16;
    if (low < high) prefetch_bytes((const void *)low, high - low);
  };
  (prefetch((u64)leaves.lowest(first, items), items * Leaf::size), ...);
}

// One thread asks for all of these items.
UPS_FN void prefetch_inputs(arguments a, u64 first, u32 items) {
  prefetch_leaves(first, items UPS_INPUT_LEAVES(LEAF, a) UPS_MASK_LEAVES(LEAF, a));
}
