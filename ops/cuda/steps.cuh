// The look-back along a strip, for all its columns at once and in the order that board.cuh explains.
#pragma once
#include "cuda/board.cuh"
#include "cuda/box.cuh"

// For the whole block. One thread leads each column: it has the tile's total in `own`, and gets the fold of
// the earlier steps.
UPS_FN maybe<item> look_back(const ups_launch &l, const box &b, bool leads, u32 led_column, const item &own,
                             item_join op) {
  item *fetched = (item *)(dynamic_shared() + l.extra) + THREADS + l.columns;
  const board earlier{l.board, l.epoch, false};
  const ancestry self{b.step, l.look_back_bits};
  const auto place = [&](u32 step, u32 column) {
    return (u64)(blockIdx.x - (b.step - step) * l.strips) * board::place_words<item>(l.columns) +
           column * board::value_words<item>;
  };
  const bool is_last = b.step + 1 == l.steps;
  const u32 tiles = self.count(0), groups = self.count(1), all = tiles + groups + self.count(2);
  // What the published value takes in comes first, so that later tiles wait no longer than they must.
  const u32 passed_on = is_last || self.rank() == 0 ? 0 : self.rank() == 1 ? tiles : all;
  const u32 wanted = UPS_HAS_OUTPUT || is_last ? all : passed_on;
  maybe<item> before{};
  if (!wanted && !leads) return before;
#pragma unroll 1
  for (u32 round = 0, from = 0, to = passed_on; round < 2; round++, from = to, to = wanted) {
    const auto source = [&](u32 at) {
      const u32 k = quotient(at, l.by_columns), level = (k >= tiles) + (k >= tiles + groups);
      const u32 back = 1 + k - (level == 0 ? 0 : level == 1 ? tiles : tiles + groups);
      return place(self.source(level, back), modulo(at, l.columns, l.by_columns));
    };
    // Several values are asked for at once, since most are there already.
    constexpr u32 batch = sizeof(item) <= 8 ? 2 : 1;
#pragma unroll 1
    for (u32 first = from * l.columns + threadIdx.x; first < to * l.columns; first += batch * THREADS) {
      u64 places[batch];
      u32 missing = 0;
      for (u32 k = 0, at = first; k < batch; k++, at += THREADS) {
        places[k] = source(at);
        missing |= (at < to * l.columns && modulo(at, l.columns, l.by_columns) < b.columns) << k;
      }
      while (missing) {
        board::reading<item> seen[batch];
        for (u32 k = 0; k < batch; k++)
          if (missing >> k & 1) seen[k] = earlier.read<item>(places[k]);
        for (u32 k = 0; k < batch; k++)
          if (missing >> k & 1 && earlier.is_current(seen[k]))
            fetched[first + k * THREADS] = seen[k].value(), missing ^= 1 << k;
      }
    }
    if (from < to) sync_block();
    if (!leads) continue;
    constexpr u32 unrolled = sizeof(item) <= 8 ? 4 : 1;
#pragma unroll unrolled
    for (u32 k = from; k < to; k++) before.prepend(fetched[k * l.columns + led_column], op);
    if (round == 0 && !is_last)
      earlier.publish(place(b.step, led_column), before.present ? op(before.value, own) : own);
  }
  return before;
}
