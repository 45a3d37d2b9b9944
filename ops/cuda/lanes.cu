// Scan and reduce along the middle of outer x length x inner.
//
// A tile holds whole lanes where they fit. Otherwise it is one step along a strip of columns, and looks back
// at the earlier steps as board.cuh explains. A thread walks one band of one lane's rows. Only the first step
// reads the initial value and only the last writes the total, so the two may share memory.
// A reduce over wide rows is `direct`: with nothing to keep for a second walk, it stages nothing.
#include "cuda/board.cuh"
#include "cuda/stage.cuh"

constexpr bool IS_SCAN = UPS_HAS_OUTPUT;

struct box {
  u64 first_lane;
  u32 step, slabs, rows, columns;
  patch memory;
  item *stage;

  box(const ups_launch &l, arguments a, u32 block) {
    const u32 line = block / l.strips;
    step = line % l.steps;
    const u64 slab = (u64)(line / l.steps) * l.slabs, row = (u64)step * l.rows;
    const u64 column = (u64)(block % l.strips) * l.columns;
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
    stage = in_step_with((item *)dynamic_shared(), first UPS_INPUT_LEAVES(LEAF, a));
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

  // What the band starts from, if it is the first of its lane.
  maybe<item> start(arguments a, const box &b) const {
    if (exists && index == 0 && b.step == 0 && (UPS_HAS_INIT || !b.rows)) return {ups_empty(a, lane), true};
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

// For the whole block. Gives the last band of each column, whose `own` is the tile's total, the fold of the
// earlier steps.
UPS_FN maybe<item> look_back(const ups_launch &l, const box &b, const band &me, const item &own,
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
#pragma unroll 1
  for (u32 round = 0, from = 0, to = passed_on; round < 2; round++, from = to, to = wanted) {
    for (u32 at = from * l.columns + threadIdx.x; at < to * l.columns; at += THREADS) {
      const u32 k = at / l.columns, column = at % l.columns, level = (k >= tiles) + (k >= tiles + groups);
      const u32 back = 1 + k - (level == 0 ? 0 : level == 1 ? tiles : tiles + groups);
      if (column < b.columns) fetched[at] = earlier.await<item>(place(self.source(level, back), column));
    }
    if (from < to) sync_block();
    if (!me.is_last) continue;
    constexpr u32 unrolled = sizeof(item) <= 8 ? 4 : 1;
#pragma unroll unrolled
    for (u32 k = from; k < to; k++) before.prepend(fetched[k * l.columns + me.column], op);
    if (round == 0 && !is_last)
      earlier.publish(place(b.step, me.column), before.present ? op(before.value, own) : own);
  }
  return before;
}

// For the whole block, with one band to a thread. Turns x from the initial value, if any, into the fold of
// all before the band or, in a reduce's last band, of all up to its end.
UPS_FN void join_bands(const ups_launch &l, const box &b, const band &me, maybe<item> &x, item_join op) {
  item *partial = (item *)(dynamic_shared() + l.extra), *carried = partial + THREADS;
  const u32 lanes = l.slabs * l.columns;
  maybe<item> mine{x.value, x.present && me.index == 0};
  if (IS_SCAN || !l.is_direct) {
    me.walk<false>(mine, op);
  } else if (me.rows) {
    const u64 first = b.memory.first + (u64)me.index * l.band_rows * l.inner + me.column;
    const auto get = [&](u32 row) { return ups_input(op.a, first + row * l.inner); };
    mine.append(fold_on<DIRECT>(get(0), 1, me.rows, get, op), op);
  }
#pragma unroll 1
  for (u32 distance = 1; distance < l.bands; distance *= 2) {
    if (distance > 1) sync_block();
    partial[threadIdx.x] = mine.value;
    sync_block();
    if (me.rows && me.index >= distance) mine.value = op(partial[threadIdx.x - distance * lanes], mine.value);
  }
  maybe<item> steps{};
  if (l.steps > 1) steps = look_back(l, b, me, mine.value, op);
  if (IS_SCAN) {
    sync_block();
    partial[threadIdx.x] = mine.value;
    if (steps.present) carried[me.column] = steps.value;
    sync_block();
    if (!me.rows) return;
    if (me.index) x = {partial[threadIdx.x - lanes], true};
    if (b.step) x.prepend(carried[me.column], op);
  } else {
    x = mine;
    if (steps.present) x.prepend(steps.value, op);
  }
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
    load_input(a, b.stage, b.memory);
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
    const u32 line = threadIdx.x / launch.columns, slab = line % launch.slabs,
              column = threadIdx.x % launch.columns;
    const band me(launch, b, line / launch.slabs, slab, column, slab < b.slabs && column < b.columns);
    maybe<item> x = me.start(a, b);
    join_bands(launch, b, me, x, op);
    if (IS_SCAN) me.walk<true>(x, op);
    if (me.is_last && b.step + 1 == launch.steps) ups_total(a, me.lane, x.value);
  }
  if (!IS_SCAN || !b.rows) return;
  sync_block();
  store_output(a, b.stage, b.memory);
}
