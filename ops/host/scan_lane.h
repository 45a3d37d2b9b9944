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
                                 const ups_item *init) {
  const ups_item item = ups_input(a, ups_item_at(lane, step));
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
  ups_output(a, ups_item_at(lane, 0), ups_extend_chain(a, &chain, lane, 0, &init));
  for (uint64_t step = 1; step < lane.length; step++)
    ups_output(a, ups_item_at(lane, step), ups_extend_chain(a, &chain, lane, step, &init));
  ups_total(a, index, chain.fold);
}

// The last chain takes the items that are left over.
UPS_FN uint64_t ups_chain_rows(uint64_t rows, int k) {
  return rows / UPS_CHAINS + (k == UPS_CHAINS - 1 ? rows % UPS_CHAINS : 0);
}

// The first result of an exclusive chain is a filler.
UPS_SHARED void ups_buffer_chains(const ups_args *restrict a, const ups_block *restrict block,
                                  const ups_item *restrict init, ups_item *restrict buffer,
                                  ups_chain *restrict results) {
  const ups_lane lane = ups_lane_of(block);
  const uint64_t first = block->first, rows = block->rows, span = rows / UPS_CHAINS;
  ups_chain chains[UPS_CHAINS];
#pragma GCC unroll 4
  for (int k = 0; k < UPS_CHAINS; k++) {
    const uint64_t step = first + k * span;
    buffer[k * span] = ups_input(a, ups_item_at(lane, step));
    chains[k] = (ups_chain){buffer[k * span], ups_ends_segment(a, lane, step), ups_chain_rows(rows, k)};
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
        buffer[k * span + j] = ups_extend_chain(a, &chains[k], lane, first + k * span + j, init);
      }
    }
  }
  for (uint64_t j = UPS_CHAINS * span; j < rows; j++)
    buffer[j] = ups_extend_chain(a, &chains[UPS_CHAINS - 1], lane, first + j, init);
#pragma GCC unroll 4
  for (int k = 0; k < UPS_CHAINS; k++) results[k] = chains[k];
}

UPS_FN void ups_write_carried(const ups_args *a, ups_lane lane, uint64_t first, const ups_item *carry,
                              const ups_item *results, uint64_t count) {
  for (uint64_t j = 0; j < count; j++)
    ups_output(a, ups_item_at(lane, first + j), ups_op(a, *carry, results[j]));
}

// Writes a chain's results, of which the first `joined` still lack the carry.
UPS_SHARED void ups_write_chain(const ups_args *restrict a, const ups_block *restrict block, int k,
                                uint64_t joined, const ups_item *restrict carry) {
  const ups_lane lane = ups_lane_of(block);
  const uint64_t offset = block->rows / UPS_CHAINS * k, first = block->first + offset;
  const uint64_t rows = ups_chain_rows(block->rows, k);
  const ups_item *buffer = block->buffer + offset;
  if (UPS_EXCLUSIVE) ups_output(a, ups_item_at(lane, first), *carry);
  uint64_t j = UPS_EXCLUSIVE;
  for (; j + UPS_PREFETCH_ITEMS <= joined; j += UPS_PREFETCH_ITEMS) {
    ups_prefetch_input(a, ups_item_at(lane, first + j + block->ahead), UPS_PREFETCH_ITEMS);
    ups_write_carried(a, lane, first + j, carry, buffer + j, UPS_PREFETCH_ITEMS);
  }
  ups_write_carried(a, lane, first + j, carry, buffer + j, joined - j);
  for (j = joined; (UPS_HAS_MASK || !UPS_HAS_INIT) && j < rows; j++)
    ups_output(a, ups_item_at(lane, first + j), buffer[j]);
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
