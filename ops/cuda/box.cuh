// A block's tile of an outer x length x inner array, and each thread's part of it.
//
// A tile holds whole lanes where they fit: several slabs, which are indices of `outer`, or a strip of one
// slab's columns. Otherwise it is one step along a strip. A thread walks one band of one lane's rows.
#pragma once
#include "cuda/stage.cuh"

// Exact below 2^31. Real divisions would cost a thread more than its items do.
UPS_FN u32 quotient(u32 n, ups_reciprocal by) { return (n * (by >> 32) + ((u64)n * (u32)by >> 32)) >> 31; }
UPS_FN u32 modulo(u32 n, u32 divisor, ups_reciprocal by) { return n - quotient(n, by) * divisor; }

struct box {
  u64 first_lane;
  u32 step, slabs, rows, columns;
  patch memory;
  item *stage;

  box(const ups_launch &l, arguments a, u32 block) {
    const u32 line = quotient(block, l.by_strips);
    step = modulo(line, l.steps, l.by_steps);
    const u64 slab = (u64)quotient(line, l.by_steps) * l.slabs, row = (u64)step * l.rows;
    const u64 column = (u64)modulo(block, l.strips, l.by_strips) * l.columns;
    slabs = left_of(l.outer, slab, l.slabs);
    rows = left_of(l.length, row, l.rows);
    columns = left_of(l.inner, column, l.columns);
    first_lane = slab * l.inner + column;
    const u64 first = (slab * l.length + (UPS_REVERSE ? l.length - row - rows : row)) * l.inner + column;
    if (l.strips > 1)
      memory = {first, columns, rows, l.inner, l.row_pitch};
    else if (l.slab_pitch == l.rows * l.columns)
      memory = {first, slabs * rows * columns, 1, 0, 0};
    else
      memory = {first, rows * columns, slabs, l.length * l.inner, l.slab_pitch};
    stage = (item *)(dynamic_shared() + input_skew(a, first)); // so that it is copied in whole blocks
  }

  // One run takes a fraction of the arithmetic.
  template <class Use> void with_region(Use use) const {
    if (memory.runs == 1)
      use(team_span<THREADS>{memory.first, memory.items});
    else
      use(memory);
  }
};

// One band of one lane of a tile.
struct band {
  u64 lane;
  u32 index, column, rows;
  item *first;
  int pitch;
  bool exists, is_last;

  band(const ups_launch &l, const box &b, u32 band_index, u32 slab, u32 at_column, bool is_lane)
      : lane(b.first_lane + slab * l.inner + at_column), index(band_index), column(at_column) {
    const u32 row = index * l.band_rows;
    exists = is_lane && (row < b.rows || index == 0);
    rows = exists ? left_of(b.rows, row, l.band_rows) : 0;
    is_last = exists && row + rows == b.rows;
    first =
        b.stage + (int)(slab * l.slab_pitch + (UPS_REVERSE ? b.rows - 1 - row : row) * l.row_pitch + column);
    pitch = UPS_REVERSE ? -(int)l.row_pitch : (int)l.row_pitch;
  }

  bool is_first() const { return exists && index == 0; }

  // What the band starts from, if it is the first of its lane.
  maybe<item> start(arguments a, const box &b) const {
    if (is_first() && b.step == 0 && (UPS_HAS_INIT || !b.rows)) return {ups_empty(a, lane), true};
    return {};
  }

  // Appends the band's items to x. A scan leaves its results in their place.
  template <bool Scans> void walk(maybe<item> &x, item_join op) const {
    if (!rows) return;
    const auto visit = [&](item &next) {
      const item earlier = x.value;
      x.append(next, op);
      if (Scans) next = UPS_EXCLUSIVE ? earlier : x.value;
    };
    visit(*first);
    constexpr u32 unrolled = sizeof(item) <= 8 ? 4 : 1;
#pragma unroll unrolled
    for (int k = 1; k < (int)rows; k++) visit(first[k * pitch]);
  }
};
