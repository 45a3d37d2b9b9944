// Scan and reduce along the middle of outer x length x inner. Bands are folded, then joined within the tile,
// then with the earlier steps of the strip. Only the first step reads the initial value and only the last
// writes the total, so the two may share memory. A reduce over wide rows is `direct`: with nothing to keep
// for a second walk, it stages nothing.
#include "cuda/steps.cuh"

constexpr bool IS_SCAN = UPS_HAS_OUTPUT;
// What an item takes in registers while it is on its way.
#define ADD_SIZE(T, ...) +sizeof(T)
constexpr u32 LEAF_BYTES = 0 UPS_INPUT_LEAVES(ADD_SIZE, ),
              READ_BYTES = LEAF_BYTES ? LEAF_BYTES : sizeof(item);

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
    u64 i = b.memory.first + (u64)me.index * l.band_rows * l.inner + me.column - l.inner;
    const auto next = [&](u32) { return ups_input(op.a, i += l.inner); };
    constexpr u32 BATCH = sizeof(item) > 32 || READ_BYTES > 32 ? 1 : least<u32>(64 / READ_BYTES, 16);
    // Whole batches need no guards, which would cost more than the reads. Each is folded by itself first,
    // which lets the compiler use what it knows of single items.
    const u32 ragged = me.rows % BATCH;
    if (ragged)
      x.append(fold_on<(BATCH < 8 ? BATCH : 8) * words<item>::count>(next(0), 1, ragged, next, op), op);
#pragma unroll 1
    for (u32 row = ragged; row < me.rows; row += BATCH) {
      item batch[BATCH];
#pragma unroll
      for (u32 k = 0; k < BATCH; k++) batch[k] = next(k);
#pragma unroll
      for (u32 distance = 1; distance < BATCH; distance *= 2)
#pragma unroll
        for (u32 k = 0; k + distance < BATCH; k += 2 * distance) batch[k] = op(batch[k], batch[k + distance]);
      x.append(batch[0], op);
    }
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
    if (threadIdx.x == 0 && launch.ahead < gridDim.x - blockIdx.x) {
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
    const u32 line = quotient(threadIdx.x, launch.by_columns);
    const u32 slab = modulo(line, launch.slabs, launch.by_slabs);
    const u32 column = modulo(threadIdx.x, launch.columns, launch.by_columns);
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
