// One block of a scan. It is scanned on its own into a buffer; then, in its turn, it extends the carry that
// the block before it left; then it writes op(that carry, buffered item). Each item is read once, and before
// the turn, so no block overwrites what it or an earlier block has yet to read.
#ifndef UPS_HOST_SCAN_BLOCK_H
#define UPS_HOST_SCAN_BLOCK_H
#include "host/strips.h"

typedef struct ups_block {
  const ups_host_launch *launch;
  ups_strip strip;
  uint64_t length, inner;
  uint64_t first, rows; // in the order of the scan
  uint64_t ahead;       // how many rows on this worker's next block is likely to be
  ups_item *buffer;     // has room for one row more than the block
  void *carry;          // a row, or for a single lane a ups_chain
  ups_turn *turn;       // NULL if one worker has the whole strip
  uint64_t ticket;
} ups_block;

// The row that the scan reaches after `step` others.
UPS_FN uint64_t ups_row_at(uint64_t length, uint64_t step) { return UPS_REVERSE ? length - 1 - step : step; }

UPS_FN void ups_take_turn(const ups_block *block) {
  if (block->turn) block->launch->take_turn(block->turn, block->ticket);
}

UPS_FN void ups_end_turn(const ups_block *block) {
  if (block->turn) block->launch->end_turn(block->turn);
}

UPS_FN bool ups_is_last_block(const ups_block *block) { return block->first + block->rows == block->length; }
#endif
