// Scans a block of one lane whose items lie side by side. The block is cut into chains that advance together,
// so that one call of the operator need not wait for the one before. To keep memory busy, scanning fetches
// the block's output, and writing fetches the next block's input.
#include "host/prefetch.h"
#include "host/scan_block.h"

// Segments make chains branch, and wide items use up the registers.
enum { UPS_CHAINS = sizeof(ups_item) <= 16 && !UPS_HAS_MASK ? 4 : 1 };

typedef struct ups_lane {
  uint64_t item, length, stride;
} ups_lane;

typedef struct ups_chain {
  ups_item fold;   // since the start of the chain or of the segment
  bool ended;      // whether the latest item was the last of its segment
  uint64_t joined; // how many items belong to the segment that the chain starts in
} ups_chain;

UPS_FN ups_lane ups_lane_of(const ups_block *block) {
  return (ups_lane){block->strip.item, block->length, 1};
}

UPS_FN uint64_t ups_item_at(ups_lane lane, uint64_t step) {
  return lane.item + ups_row_at(lane.length, step) * lane.stride;
}

// Asking where segments end, not where they start, reads only keys that a scan in place has yet to overwrite.
UPS_FN bool ups_ends_segment(const ups_args *a, ups_lane lane, uint64_t step) {
  return UPS_HAS_MASK && step + 1 < lane.length && ups_mask(a, ups_item_at(lane, step) + !UPS_REVERSE);
}

// Takes in one item and gives its result.
UPS_FN ups_item ups_extend_chain(const ups_args *a, ups_chain *chain, ups_lane lane, uint64_t step,
                                 ups_item item, const ups_item *init) {
  const ups_item before = UPS_HAS_INIT && chain->ended ? *init : chain->fold;
  chain->fold = UPS_HAS_INIT || !chain->ended ? ups_op(a, before, item) : item;
  chain->ended = ups_ends_segment(a, lane, step);
  return UPS_EXCLUSIVE ? before : chain->fold;
}

// For a lane too short to be worth a buffer. Its items may lie apart.
UPS_FN void ups_scan_short_lane(const ups_args *a, ups_lane lane, uint64_t index) {
  ups_item init;
  if (UPS_HAS_INIT) init = ups_init(a, index);
  ups_chain chain = {.ended = true};
  uint64_t i = ups_item_at(lane, 0);
  ups_output(a, i, ups_extend_chain(a, &chain, lane, 0, ups_input(a, i), &init));
  for (uint64_t step = 1; step < lane.length; step++) {
    i = ups_item_at(lane, step);
    ups_output(a, i, ups_extend_chain(a, &chain, lane, step, ups_input(a, i), &init));
  }
  ups_total(a, index, chain.fold);
}

// Where in memory the `count` items from `step` on start.
UPS_FN uint64_t ups_lowest_item(ups_lane lane, uint64_t step, uint64_t count) {
  return ups_item_at(lane, UPS_REVERSE ? step + count - 1 : step);
}

// The last chain takes the items that are left over.
UPS_FN uint64_t ups_chain_rows(uint64_t rows, int k) {
  return rows / UPS_CHAINS + (k == UPS_CHAINS - 1 ? rows % UPS_CHAINS : 0);
}

// The buffer is in the order of memory, so it can be the window too. The first result of an exclusive chain
// is a filler.
UPS_SHARED void ups_buffer_chains(const ups_args *restrict a, const ups_block *restrict block,
                                  const ups_item *restrict init, ups_item *restrict buffer,
                                  ups_chain *restrict results) {
  const ups_lane lane = ups_lane_of(block);
  const uint64_t first = block->first, rows = block->rows, span = rows / UPS_CHAINS;
  const ups_window input = ups_open_window(a, buffer, ups_lowest_item(lane, first, rows), rows);
  ups_chain chains[UPS_CHAINS];
#define UPS_EXTEND(k, row)                                                                                   \
  buffer[ups_row_at(rows, row)] = ups_extend_chain(                                                          \
      a, &chains[k], lane, first + (row), ups_seen(a, input, ups_item_at(lane, first + (row))), init)
#pragma GCC unroll 4
  for (int k = 0; k < UPS_CHAINS; k++) {
    const uint64_t step = first + k * span;
    const ups_item item = buffer[ups_row_at(rows, k * span)] = ups_seen(a, input, ups_item_at(lane, step));
    chains[k] = (ups_chain){item, ups_ends_segment(a, lane, step), ups_chain_rows(rows, k)};
  }
  for (uint64_t j = 1; j < span;) {
    for (int k = 0; k < UPS_CHAINS; k++) {
      ups_prefetch_input(a, ups_item_at(lane, first + k * span + j + 4 * UPS_PREFETCH_ITEMS),
                         UPS_PREFETCH_ITEMS);
      ups_prefetch_output(a, ups_item_at(lane, first + UPS_CHAINS * j + k * UPS_PREFETCH_ITEMS),
                          UPS_PREFETCH_ITEMS);
    }
    for (const uint64_t end = ups_fewer(span, j + UPS_PREFETCH_ITEMS); j < end; j++) {
#pragma GCC unroll 4
      for (int k = 0; k < UPS_CHAINS; k++) {
        if (chains[k].ended) chains[k].joined = ups_fewer(chains[k].joined, j);
        UPS_EXTEND(k, k * span + j);
      }
    }
  }
  for (uint64_t j = UPS_CHAINS * span; j < rows; j++) UPS_EXTEND(UPS_CHAINS - 1, j);
#pragma GCC unroll 4
  for (int k = 0; k < UPS_CHAINS; k++) results[k] = chains[k];
}

UPS_FN void ups_write_carried(const ups_args *a, uint64_t first, const ups_item *carry,
                              const ups_item *results, uint64_t count) {
  for (uint64_t j = 0; j < count; j++) ups_output(a, first + j, ups_op(a, *carry, results[j]));
}

// Writes a chain's results, of which the first `joined` still lack the carry.
UPS_SHARED void ups_write_chain(const ups_args *restrict a, const ups_block *restrict block, int k,
                                uint64_t joined, const ups_item *restrict carry) {
  const ups_lane lane = ups_lane_of(block);
  const uint64_t step = block->first + block->rows / UPS_CHAINS * k, rows = ups_chain_rows(block->rows, k);
  const uint64_t lowest = ups_lowest_item(lane, block->first, block->rows);
  const ups_item *buffer = block->buffer;
  if (UPS_EXCLUSIVE) ups_output(a, ups_item_at(lane, step), *carry);
  uint64_t left = joined - UPS_EXCLUSIVE, i = ups_lowest_item(lane, step + UPS_EXCLUSIVE, left);
  for (; left >= UPS_PREFETCH_ITEMS; left -= UPS_PREFETCH_ITEMS, i += UPS_PREFETCH_ITEMS) {
    ups_prefetch_input(a, UPS_REVERSE ? i - block->ahead : i + block->ahead, UPS_PREFETCH_ITEMS);
    ups_write_carried(a, i, carry, buffer + (i - lowest), UPS_PREFETCH_ITEMS);
  }
  if (left) ups_write_carried(a, i, carry, buffer + (i - lowest), left);
  if ((UPS_HAS_MASK || !UPS_HAS_INIT) && joined < rows) {
    i = ups_lowest_item(lane, step + joined, rows - joined);
    ups_write_items(a, buffer + (i - lowest), i, rows - joined);
  }
}

UPS_SHARED void ups_scan_lane_block(const ups_args *restrict a, const ups_block *restrict block) {
  ups_item init, carries[UPS_CHAINS];
  ups_chain chains[UPS_CHAINS];
  if (UPS_HAS_INIT) init = ups_init(a, block->strip.lane);
  ups_buffer_chains(a, block, &init, block->buffer, chains);

  ups_take_turn(block);
  ups_chain *carry = block->carry;
  if (!block->first) carry->ended = true;
  for (int k = 0; k < UPS_CHAINS; k++) {
    const bool is_one_segment = chains[k].joined == ups_chain_rows(block->rows, k);
    if (UPS_HAS_INIT || !carry->ended)
      carries[k] = UPS_HAS_INIT && carry->ended ? init : carry->fold;
    else
      chains[k].joined = 0;
    carry->fold = is_one_segment && chains[k].joined ? ups_op(a, carries[k], chains[k].fold) : chains[k].fold;
    carry->ended = chains[k].ended;
    UPS_KEEP_SCALAR();
  }
  if (ups_is_last_block(block)) ups_total(a, block->strip.lane, carry->fold);
  ups_end_turn(block);

  for (int k = 0; k < UPS_CHAINS; k++) ups_write_chain(a, block, k, chains[k].joined, &carries[k]);
}
