// Moves items between the plan's iterators and shared memory. Neighbouring threads touch neighbouring memory,
// 16 bytes at a time where the addresses allow. Which way is taken never changes a result.
#pragma once
#include "cuda/warp.cuh"

// Consecutive items, moved by one warp.
struct span {
  static constexpr u32 team = 32, runs = 1, pitch = 0, stage_pitch = 0;
  u64 first;
  u32 items;

  // Calls visit(0, unit) for this thread's share of the units from `from` up to `to`.
  template <u32 Unrolled, class Visit> void share(u32 from, u32 to, Visit visit) const {
#pragma unroll Unrolled
    for (u32 unit = from + lane_index(); unit < to; unit += 32) visit(0, unit);
  }
};

// Runs of consecutive items, moved by the whole block. Pitches are from the start of one run to the next.
struct patch {
  static constexpr u32 team = THREADS;
  u64 first;
  u32 items, runs;
  u64 pitch;
  u32 stage_pitch;

  template <u32 Unrolled, class Visit> void share(u32 from, u32 to, Visit visit) const {
    const u32 width = to - from;
    if (!width) return;
    u32 run = threadIdx.x / width, unit = threadIdx.x % width;
    const u32 run_step = THREADS / width, unit_step = THREADS % width;
#pragma unroll Unrolled
    for (u32 k = threadIdx.x; k < width * runs; k += THREADS) {
      visit(run, from + unit);
      run += run_step, unit += unit_step;
      if (unit >= width) unit -= width, run++;
    }
  }
};

template <u32 Size> struct word_of { typedef bytes16 type; };
template <> struct word_of<8> { typedef u64 type; };
template <> struct word_of<4> { typedef u32 type; };
template <> struct word_of<2> { typedef u16 type; };
template <> struct word_of<1> { typedef u8 type; };

// N items that are read and written in the widest words that divide them.
template <class T, u32 N> struct pack {
  static constexpr u32 bytes = N * sizeof(T), alignment = bytes % 16 ? bytes & -bytes : 16;
  static constexpr u32 word_count = bytes / alignment;
  typedef typename word_of<alignment>::type word;
  T item[N];

  static pack read(const T *from) {
    pack p;
    if constexpr (word_count > 8) {
      for (u32 i = 0; i < N; i++) p.item[i] = from[i];
    } else {
      word w[word_count];
      for (u32 i = 0; i < word_count; i++) w[i] = ((const word *)from)[i];
      memcpy(&p, w, bytes);
    }
    return p;
  }
  void write(T *to) const {
    if constexpr (word_count > 8) {
      for (u32 i = 0; i < N; i++) to[i] = item[i];
    } else {
      word w[word_count];
      memcpy(w, this, bytes);
      for (u32 i = 0; i < word_count; i++) ((word *)to)[i] = w[i];
    }
  }
  static bool fits(const T *first, u64 pitch) { return ((u64)first | pitch * sizeof(T)) % alignment == 0; }
};

// See "Wide access" in generated.md.
template <class T, int Step> struct leaf {
  static constexpr u32 size = sizeof(T);
  T *origin;

  T *at(u64 i) const { return origin + Step * (int64_t)i; }
  // Where the n items from i on start in memory.
  T *lowest(u64 i, u32 n) const { return at(Step > 0 ? i : i + n - 1); }
  template <u32 N> using items = pack<T, N>;
  template <u32 N> static T *pick(items<N> &p, u32 k) { return &p.item[Step > 0 ? k : N - 1 - k]; }
};
#define LEAF(T, origin, step)                                                                                \
  , leaf<T, step> { origin }

// Enough items to give every leaf 16 bytes, if that takes no more than 64 bytes of any type.
template <class T, class... Leaf> constexpr u32 pack_items() {
  u32 n = 1;
  while (((n * Leaf::size % 16) || ...) && 2 * n * sizeof(T) <= 64 && ((2 * n * Leaf::size <= 64) && ...))
    n *= 2;
  return n;
}

template <bool Loads, class T, class Region> UPS_FN void move_plain(T *stage, T *memory, const Region &r) {
  typedef typename word_of<alignof(T)>::type word;
  constexpr u32 ratio = sizeof(bytes16) / sizeof(word);
  memory += r.first;
  const auto move = [&]<class Word>(Word *, u32 from, u32 to) {
    r.template share<4>(from, to, [&](u32 run, u32 unit) {
      Word *near = (Word *)(stage + run * r.stage_pitch) + unit,
           *far = (Word *)(memory + run * r.pitch) + unit;
      if (Loads)
        start_copy(near, far);
      else
        *far = *near;
    });
  };
  const bool aligned = pack<T, 16>::fits(stage, r.stage_pitch) && pack<T, 16>::fits(memory, r.pitch);
  const u32 bytes = r.items * sizeof(T), wide = aligned ? bytes / 16 : 0;
  move((bytes16 *)0, 0, wide);
  move((word *)0, wide * ratio, bytes / sizeof(word));
}

// `at` is ups_input_at or ups_output_at with the arguments bound.
template <bool Loads, class T, class Region, class At, class... Leaf>
UPS_FN void move_through(T *stage, const Region &r, At at, Leaf... leaves) {
  constexpr u32 N = pack_items<T, Leaf...>();
  u32 done = 0;
  if constexpr (sizeof...(Leaf) > 0) {
    if (pack<T, N>::fits(stage, r.stage_pitch) &&
        (Leaf::template items<N>::fits(leaves.lowest(r.first, N), r.pitch) && ...)) {
      done = r.items / N * N;
      r.template share<(N < 16 ? 4 : 2)>(0, done / N, [&](u32 run, u32 unit) {
        const u64 i = r.first + run * r.pitch + unit * N;
        T *near = stage + run * r.stage_pitch + unit * N;
        [&](typename Leaf::template items<N>... far) {
          pack<T, N> values;
          if (!Loads) values = values.read(near);
#pragma unroll
          for (u32 k = 0; k < N; k++) at(i + k, values.item[k], Leaf::pick(far, k)...);
          if (Loads)
            values.write(near);
          else
            (far.write(leaves.lowest(i, N)), ...);
        }((Loads ? Leaf::template items<N>::read(leaves.lowest(i, N))
                 : typename Leaf::template items<N>{})...);
      });
    }
  }
  r.template share<(sizeof(T) <= 32 ? 4 : 1)>(done, r.items, [&](u32 run, u32 k) {
    const u64 i = r.first + run * r.pitch + k;
    at(i, stage[run * r.stage_pitch + k], leaves.at(i)...);
  });
}

template <bool Loads, bool Plain, class T, class Region, class At, class... Leaf>
UPS_FN void move(T *stage, const Region &r, At at, Leaf... leaves) {
  if constexpr (Plain)
    move_plain<Loads>(stage, leaves.origin..., r);
  else
    move_through<Loads>(stage, r, at, leaves...);
}

// Loads are done after finish_copies() and a barrier of the team.
template <class Region> UPS_FN void load_input(arguments a, item *stage, const Region &r) {
  const auto at = [=](u64 i, item &x, auto... p) { x = ups_input_at(a, i, p...); };
  move<true, UPS_INPUT_IS_PLAIN>(stage, r, at UPS_INPUT_LEAVES(LEAF, a));
}

template <class Region> UPS_FN void load_mask(arguments a, u8 *stage, const Region &r) {
  const auto at = [=](u64 i, u8 &x, auto... p) { x = ups_mask_at(a, i, p...); };
  move<true, UPS_MASK_IS_PLAIN>(stage, r, at UPS_MASK_LEAVES(LEAF, a));
}

template <class Region> UPS_FN void store_output(arguments a, item *stage, const Region &r) {
  const auto at = [=](u64 i, item &x, auto... p) { ups_output_at(a, i, x, p...); };
  move<false, UPS_OUTPUT_IS_PLAIN>(stage, r, at UPS_OUTPUT_LEAVES(LEAF, a));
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
