// Several items at once, in the widest accesses that their memory allows.
#pragma once
#include "cuda/warp.cuh"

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
    if constexpr (word_count > 16) {
      for (u32 i = 0; i < N; i++) p.item[i] = from[i];
    } else {
      word w[word_count];
      for (u32 i = 0; i < word_count; i++) w[i] = ((const word *)from)[i];
      memcpy(&p, w, bytes);
    }
    return p;
  }
  template <bool Global = false> void write(T *to) const {
    if constexpr (word_count > 16) {
      for (u32 i = 0; i < N; i++) to[i] = item[i];
    } else {
      word w[word_count];
      memcpy(w, this, bytes);
      for (u32 i = 0; i < word_count; i++)
        if (Global)
          store_whole((word *)to + i, w[i]);
        else
          ((word *)to)[i] = w[i];
    }
  }

  // These two are for shared memory in which neighbouring lanes have neighbouring packs. Packs of two or four
  // words would meet in a bank, so each lane takes its words in an order of its own.
  static constexpr bool is_turned = alignment == 16 && (word_count == 2 || word_count == 4);
  static u32 turn() { return lane_index() * word_count / 8 % word_count; }
  static void reorder(bytes16 *w) {
    for (u32 bit = 1; bit < word_count; bit *= 2)
      for (u32 i = 0; i < word_count; i++)
        if (!(i & bit)) swap_if(turn() & bit, w[i], w[i | bit]);
  }
  static pack read_staged(const T *from) {
    if constexpr (!is_turned) {
      return read(from);
    } else {
      pack p;
      bytes16 w[word_count];
      for (u32 i = 0; i < word_count; i++) w[i] = load_shared((const bytes16 *)from + (i ^ turn()));
      reorder(w);
      memcpy(&p, w, bytes);
      return p;
    }
  }
  void write_staged(T *to) const {
    if constexpr (!is_turned) {
      write(to);
    } else {
      bytes16 w[word_count];
      memcpy(w, this, bytes);
      reorder(w);
      for (u32 i = 0; i < word_count; i++) ((bytes16 *)to)[i ^ turn()] = w[i];
    }
  }

  static bool fits(const T *first, u64 pitch) { return ((u64)first | pitch * sizeof(T)) % alignment == 0; }
};

// See "Wide access" in generated.md.
template <class T, int Step, bool Lags> struct leaf {
  static constexpr u32 size = sizeof(T);
  T *base;
  u64 origin;

  T *at(u64 i) const { return base + (int64_t)(Step > 0 ? origin + i : origin - i); }
  // Where the n items from i on start in memory.
  T *lowest(u64 i, u32 n) const { return at(Step > 0 ? i : i + n - 1); }
  template <u32 N> bool fits(u64 i, u64 pitch) const { return pack<T, N>::fits(lowest(i, N), pitch); }

  // N items in registers, in the order of memory, beside the one before them if the leaf lags.
  template <u32 N> struct copy {
    T item[N + Lags];
    words<pack<T, N>> arriving; // narrow items would each take a register while they wait

    T *lowest() { return item + (Lags && Step > 0); }
    T *at(u32 k) { return lowest() + (Step > 0 ? k : N - 1 - k); }
    void read(const leaf &from, u64 i) {
      arriving = arriving.of(pack<T, N>::read(from.lowest(i, N)));
      if (Lags && i) at(0)[-Step] = *from.at(i - 1);
    }
    void unpack() {
      const auto items = arriving.value();
      for (u32 k = 0; k < N; k++) lowest()[k] = items.item[k];
    }
    void write(const leaf &to, u64 i) {
      pack<T, N> items;
      for (u32 k = 0; k < N; k++) items.item[k] = lowest()[k];
      items.template write<true>(to.lowest(i, N));
    }
  };
};
// clang-format off
#define LEAF(T, base, origin, step, lags) , leaf<T, step, lags>{base, origin}
// clang-format on

// Enough items to give every leaf, or with none the stage, 16 bytes, if that takes no more than 64 bytes of
// any type.
template <class T, class... Leaf> constexpr u32 pack_items() {
  u32 n = sizeof...(Leaf) ? 1 : CHUNK;
  while (((n * Leaf::size % 16) || ...) && 2 * n * sizeof(T) <= 64 && ((2 * n * Leaf::size <= 64) && ...))
    n *= 2;
  return n;
}
