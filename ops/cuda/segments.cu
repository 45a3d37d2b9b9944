// Reduce by begin and end offsets, in up to three launches.
//
// 0. Each warp folds a group of segments through a window of staged items. For a long segment it only marks
//    the whole windows inside, and the whole pieces, which are runs of windows on a fixed grid.
// 1. A block per piece publishes the totals of what is marked. Overlapping segments share them.
// 2. A warp folds each long segment from its two ragged ends and those totals.
//
// Every fold's shape follows from the offsets alone, so results are the same on every run.
#include "cuda/board.cuh"
#include "cuda/stage.cuh"

constexpr u32 SHORT_ITEMS = 64; // a lane folds this many alone

struct offsets {
  int64_t begin, end;
};

struct range {
  u64 begin, end;
};

struct worker {
  const ups_launch &launch;
  arguments a;
  item_join op;
  board marks;
  u64 length;
  u32 window;

  item *stage() const { return (item *)dynamic_shared() + warp_index() * window; }
  // A mark takes two words, and the total comes after it.
  u64 window_place(u64 index) const {
    return launch.window_marks + index * board::place_words<u32>(2 + board::value_words<item>);
  }
  u64 piece_place(u64 index) const {
    return launch.piece_marks + index * board::place_words<u32>(2 + board::value_words<item>);
  }
  bool is_long(range r) const { return r.end - r.begin > (u64)UPS_LONG_WINDOWS * window; }
  u64 group_end(u64 group) const { return least<u64>(launch.segments, (group + 1) * launch.group); }

  // Reading and cutting are apart, so that the wait for memory can be spent on other work.
  offsets read(u64 index, u64 end_index) const {
    return index < end_index ? offsets{ups_begins(a, index), ups_ends(a, index)} : offsets{};
  }
  range cut(offsets raw) const {
    const u64 end = ups_clamp(raw.end, length);
    return {ups_clamp(raw.begin, end), end};
  }

  void load(u64 first, u32 items) const {
    sync_warp();
    load_input(a, stage(), span{first, items});
    finish_copies();
    sync_warp();
  }

  // The warp folds get(0) to get(count - 1), and every lane has the result.
  template <class Get> item fold(u32 count, Get get) const {
    const u32 share = (count + 31) / 32 | 1, from = lane_index() * share, to = least(from + share, count);
    item x{};
    if (from < to) x = fold_on<4>(get(from), from + 1, to, get, op);
    const u32 busy = count_bits(ballot(from < to));
    return shuffle(warp_scan(x, busy, op), busy - 1);
  }
  item fold_staged(const item *items, u32 count) const {
    return fold(count, [=](u32 k) { return items[k]; });
  }

  // A long segment is a ragged end, windows, pieces, windows and a ragged end. This gives part `k` of the
  // five, in items, windows or pieces.
  range long_part(range r, u32 k) const {
    const u64 low = (r.begin + window - 1) / window, high = r.end / window;
    const u64 low_piece = (low + UPS_PIECE_WINDOWS - 1) / UPS_PIECE_WINDOWS,
              high_piece = high / UPS_PIECE_WINDOWS;
    const bool has_pieces = low_piece < high_piece;
    switch (k) {
    case 0: return {r.begin, low * window};
    case 1: return {low, has_pieces ? low_piece * UPS_PIECE_WINDOWS : high};
    case 2: return {low_piece, has_pieces ? high_piece : low_piece};
    case 3: return {has_pieces ? high_piece * UPS_PIECE_WINDOWS : high, high};
    default: return {high * window, r.end};
    }
  }
  u64 part_place(u32 k, u64 index) const { return k == 2 ? piece_place(index) : window_place(index); }

  void mark(range r) const {
#pragma unroll 1
    for (u32 k = 1; k < 4; k++) {
      const range part = long_part(r, k);
      for (u64 i = part.begin + lane_index(); i < part.end; i += 32) marks.publish(part_place(k, i), 0u);
    }
  }

  // Appends to each lane's x its range. `staged` is what the window holds; it reads on towards `horizon`.
  void fold_short(range mine, maybe<item> &x, range &staged, u64 horizon) const {
    while (const u32 pending = ballot(mine.begin < mine.end)) {
      const u64 next = shuffle(mine.begin, lowest_bit(pending));
      if (next < staged.begin || next >= staged.end) {
        const u64 first = next / 16 * 16, end = shuffle(mine.end, lowest_bit(pending));
        const bool is_crowded = count_bits(ballot(mine.begin < mine.end && mine.begin - first < window)) > 1;
        staged = {first, first + left_of(is_crowded && horizon > end ? horizon : end, first, window)};
        load(first, staged.end - first);
      }
      const u32 from = mine.begin - staged.begin;
      const u32 count =
          mine.begin < staged.begin ? 0 : left_of(least(mine.end, staged.end), mine.begin, window);
      mine.begin += count;
      if (count && count <= SHORT_ITEMS) {
        const item *items = stage() + from;
        x.append(fold_on<4>(
                     items[0], 1, count, [=](u32 k) { return items[k]; }, op),
                 op);
      }
      for (u32 large = ballot(count > SHORT_ITEMS); large; large &= large - 1) {
        const u32 owner = lowest_bit(large);
        const item part = fold_staged(stage() + shuffle_word(from, owner), shuffle_word(count, owner));
        if (lane_index() == owner) x.append(part, op);
      }
    }
  }

  void fold_group(u64 group) const {
    const u64 first = group * launch.group, end = group_end(group);
    const int64_t horizon = ups_ends(a, end - 1);
    if (lane_index() == 0)
      prefetch_leaves(first, end - first UPS_BEGINS_LEAVES(LEAF, a) UPS_ENDS_LEAVES(LEAF, a));
    range staged{};
    offsets next = read(first + lane_index(), end);
    for (u64 batch = first; batch < end; batch += 32) {
      const range mine = cut(next);
      next = read(batch + 32 + lane_index(), end);
      for (u32 longs = ballot(is_long(mine)); longs; longs &= longs - 1) {
        mark(shuffle(mine, lowest_bit(longs)));
        if (lane_index() == 0) marks.publish(group, 0u);
      }
      maybe<item> x{ups_empty(a, 0), UPS_HAS_INIT};
      fold_short(is_long(mine) ? range{} : mine, x, staged, ups_clamp(horizon, length));
      if (batch + lane_index() < end && !is_long(mine)) ups_total(a, batch + lane_index(), x.value);
    }
  }

  void fold_piece(u64 piece) const {
    item *totals = (item *)(dynamic_shared() + launch.extra);
    const u64 first = piece * UPS_PIECE_WINDOWS;
    const bool whole = marks.is_published(piece_place(piece));
    const u32 wanted = ballot(whole || marks.is_published(window_place(first + lane_index())));
#pragma unroll 1
    for (u32 k = warp_index(); k < UPS_PIECE_WINDOWS; k += WARPS) {
      if (!(wanted >> k & 1)) continue;
      load((first + k) * window, window);
      const item total = fold_staged(stage(), window);
      if (lane_index() == 0) marks.publish(window_place(first + k) + 2, totals[k] = total);
    }
    sync_block();
    if (!whole || warp_index()) return;
    const item total = warp_scan(totals[lane_index()], 32, op);
    if (lane_index() == 31) marks.publish(piece_place(piece) + 2, total);
  }

  void fold_long(u64 index, range r) const {
    maybe<item> x{ups_init(a, 0), UPS_HAS_INIT};
#pragma unroll 1
    for (u32 k = 0; k < 5; k++) {
      const range part = long_part(r, k);
      const u64 count = part.end - part.begin;
      if (!count) continue;
      const bool is_ragged = k == 0 || k == 4;
      if (is_ragged) load(part.begin, count);
      const auto total_of = [&](u32 i) { return marks.collect<item>(part_place(k, part.begin + i) + 2); };
      x.append(is_ragged ? fold_staged(stage(), count) : fold(count, total_of), op);
    }
    sync_warp();
    if (lane_index() == 0) ups_total(a, index, x.value);
  }

  // Neighbouring groups go to different warps, since long segments tend to come together.
  void finish_groups(u64 warp, u64 warps) const {
    for (u64 base = warp; base < launch.groups; base += 32 * warps) {
      const u64 probed = base + lane_index() * warps;
      for (u32 found = ballot(probed < launch.groups && marks.is_published(probed)); found;
           found &= found - 1) {
        const u64 group = base + lowest_bit(found) * warps, end = group_end(group);
        for (u64 batch = group * launch.group; batch < end; batch += 32) {
          const range mine = cut(read(batch + lane_index(), end));
          for (u32 longs = ballot(is_long(mine)); longs; longs &= longs - 1)
            fold_long(batch + lowest_bit(longs), shuffle(mine, lowest_bit(longs)));
        }
      }
    }
  }
};

UPS_FN void run_block(const ups_launch &launch, arguments a) {
  const u64 length = UPS_HAS_COUNT ? ups_clamp(ups_count(a, 0), launch.length) : launch.length;
  const worker w{launch, a, {a}, {launch.board, launch.epoch, false}, length, 32 * launch.per_thread};
  const u64 warp = (u64)blockIdx.x * WARPS + warp_index();
  if (launch.phase == 1)
    w.fold_piece(blockIdx.x);
  else if (launch.phase == 2)
    w.finish_groups(warp, (u64)gridDim.x * WARPS);
  else if (warp < launch.groups)
    w.fold_group(warp);
}
