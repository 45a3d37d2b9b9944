// Scans a block of a strip several lanes wide. The lanes are independent, so each step is a loop over a row.
#include "host/scan_block.h"

UPS_FN uint64_t ups_row_start(const ups_block *block, uint64_t row) {
  return block->strip.item + ups_row_at(block->length, block->first + row) * block->inner;
}

UPS_FN void ups_extend_row(const ups_args *a, ups_item *restrict to, const ups_item *restrict above,
                           uint64_t item, uint64_t width) {
  for (uint64_t c = 0; c < width; c++) to[c] = ups_op(a, above[c], ups_input(a, item + c));
}

UPS_SHARED void ups_write_row(const ups_args *restrict a, const ups_item *restrict from, uint64_t item,
                              uint64_t width) {
  for (uint64_t c = 0; c < width; c++) ups_output(a, item + c, from[c]);
}

UPS_SHARED void ups_write_carried_rows(const ups_args *restrict a, const ups_block *restrict block,
                                       const ups_item *restrict carry, const ups_item *restrict scanned) {
  const uint64_t width = block->strip.width;
  for (uint64_t row = UPS_EXCLUSIVE; row < block->rows; row++, scanned += width) {
    const uint64_t item = ups_row_start(block, row);
    for (uint64_t c = 0; c < width; c++) ups_output(a, item + c, ups_op(a, carry[c], scanned[c]));
  }
}

UPS_SHARED void ups_scan_columns_block(const ups_args *restrict a, const ups_block *restrict block) {
  const uint64_t width = block->strip.width;
  const bool has_carry = UPS_HAS_INIT || block->first;
  ups_item *carry = block->buffer, *scanned = carry + width, *last = scanned;
  ups_read_row(a, scanned, ups_row_start(block, 0), width);
  for (uint64_t row = 1; row < block->rows; row++, last += width)
    ups_extend_row(a, last + width, last, ups_row_start(block, row), width);
  if (UPS_HAS_INIT && !block->first) ups_read_inits(a, carry, block->strip);

  ups_take_turn(block);
  if (block->first) memcpy(carry, block->carry, width * sizeof *carry);
  if (UPS_HAS_TOTAL || !ups_is_last_block(block)) {
    if (has_carry)
      ups_combine_rows(a, block->carry, carry, last, width);
    else
      memcpy(block->carry, last, width * sizeof *carry);
  }
  if (UPS_HAS_TOTAL && ups_is_last_block(block)) ups_write_totals(a, block->carry, block->strip);
  ups_end_turn(block);

  if (UPS_EXCLUSIVE) ups_write_row(a, carry, ups_row_start(block, 0), width);
  if (has_carry) ups_write_carried_rows(a, block, carry, scanned);
  for (uint64_t row = 0; !has_carry && row < block->rows; row++)
    ups_write_row(a, scanned + row * width, ups_row_start(block, row), width);
}
