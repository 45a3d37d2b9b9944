// Scan and reduce along the middle of outer x length x inner.
//
// A tile holds whole lanes where they fit. Otherwise it is one step along a strip of columns, and looks back
// at the earlier steps as board.cuh explains. A thread walks one band of one lane's rows. Only the first step
// reads the initial value and only the last writes the total, so the two may share memory.
// A reduce over wide rows is `direct`: with nothing to keep for a second walk, it stages nothing.
#include "cuda/board.cuh"
#include "cuda/stage.cuh"

constexpr bool IS_SCAN = UPS_HAS_OUTPUT;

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
  const u32 wanted = IS_SCAN || is_last ? all : passed_on;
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
    constexpr u32 batch = sizeof(item) <= 4 ? POLLS : sizeof(item) <= 8 ? 2 : 1;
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

// The two functions below are for the whole block, with one band to a thread, and x holding its start.

// Turns x into the fold of all before the band.
UPS_FN void scan_bands(const ups_launch &l, const box &b, const band &me, maybe<item> &x, item_join op) {
  item *partial = (item *)(dynamic_shared() + l.extra), *carried = partial + THREADS;
  const u32 lanes = l.slabs * l.columns;
  maybe<item> mine = x;
  me.walk<false>(mine, op);
#pragma unroll 1
  for (u32 distance = 1; distance < l.bands; distance *= 2) {
    partial[threadIdx.x] = mine.value;
    sync_block();
    if (me.rows && me.index >= distance) mine.value = op(partial[threadIdx.x - distance * lanes], mine.value);
    sync_block();
  }
  partial[threadIdx.x] = mine.value;
  if (l.steps > 1) {
    const maybe<item> steps = look_back(l, b, me.is_last, me.column, mine.value, op);
    if (steps.present) carried[me.column] = steps.value;
  }
  sync_block();
  if (me.rows && me.index) x = {partial[threadIdx.x - lanes], true};
  if (me.rows && b.step) x.prepend(carried[me.column], op);
}

// Turns the first band's x into the fold of its lane up to the end of the tile.
UPS_FN void reduce_bands(const ups_launch &l, const box &b, const band &me, maybe<item> &x, item_join op) {
  if (!l.is_direct) {
    me.walk<false>(x, op);
  } else if (me.rows) {
    const u64 first = b.memory.first + (u64)me.index * l.band_rows * l.inner + me.column;
    const auto get = [&](u32 row) { return ups_input(op.a, first + row * l.inner); };
    x.append(fold_on<DIRECT>(get(0), 1, me.rows, get, op), op);
  }
  constexpr u32 BITS = 3, RADIX = 1 << BITS;
  item *partial = (item *)(dynamic_shared() + l.extra) + threadIdx.x;
  const u32 lanes = l.slabs * l.columns, bands = quotient(b.rows + l.band_rows - 1, l.by_band_rows);
  bool is_left = me.rows;
#pragma unroll 1
  for (u32 shift = 0; 1u << shift < bands; shift += BITS) {
    if (is_left && (me.index >> shift) % RADIX) *partial = x.value, is_left = false;
    sync_block();
    if (!is_left) continue;
    const u32 count = least(((bands - 1 - me.index) >> shift) + 1, RADIX);
    x.value = fold_on<RADIX>(
        x.value, 1, count, [&](u32 k) { return partial[k * lanes << shift]; }, op);
  }
  if (l.steps == 1) return;
  const maybe<item> steps = look_back(l, b, me.is_first(), me.column, x.value, op);
  if (steps.present) x.prepend(steps.value, op);
}

UPS_FN void run_block(const ups_launch &launch, arguments a) {
  const item_join op{a};
  const box b(launch, a, blockIdx.x);
  if (b.rows && (IS_SCAN || !launch.is_direct)) {
    // A prefetch per row of a strip costs more than it gains.
    if (threadIdx.x == 0 && launch.strips == 1 && launch.ahead < gridDim.x - blockIdx.x) {
      const box later(launch, a, blockIdx.x + launch.ahead);
      prefetch_inputs(a, later.memory.first, later.slabs * later.rows * later.columns);
    }
    b.with_region([&](const auto &region) { load_input(a, b.stage, region); });
    finish_copies();
    sync_block();
  }

  if (launch.bands == 1 && launch.steps == 1 && !launch.is_direct) {
    share<1>(patch{0, 0, b.slabs}, b.columns, [&](u32 slab, u32 column) {
      const band me(launch, b, 0, slab, column, true);
      maybe<item> x = me.start(a, b);
      me.walk<IS_SCAN>(x, op);
      ups_total(a, me.lane, x.value);
    });
  } else {
    const u32 line = quotient(threadIdx.x, launch.by_columns),
              slab = modulo(line, launch.slabs, launch.by_slabs),
              column = modulo(threadIdx.x, launch.columns, launch.by_columns);
    const band me(launch, b, quotient(line, launch.by_slabs), slab, column,
                  slab < b.slabs && column < b.columns);
    maybe<item> x = me.start(a, b);
    if constexpr (IS_SCAN) {
      scan_bands(launch, b, me, x, op);
      me.walk<true>(x, op);
    } else {
      reduce_bands(launch, b, me, x, op);
    }
    if ((IS_SCAN ? me.is_last : me.is_first()) && b.step + 1 == launch.steps) ups_total(a, me.lane, x.value);
  }
  if (!IS_SCAN || !b.rows) return;
  sync_block();
  b.with_region([&](const auto &region) { store_output(a, b.stage, region); });
}
