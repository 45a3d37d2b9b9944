// Scans a block of a strip several lanes wide. The lanes are independent, so each step is a loop over a row.
#include "host/scan_block.h"

// A loop over a row of so few lanes costs more than its work, so loops then run down each lane.
enum { UPS_FEW_LANES = 4 };

UPS_FN uint64_t ups_row_start(const ups_block *block, uint64_t row) {
  return block->strip.item + ups_row_at(block->length, block->first + row) * block->inner;
}

UPS_FN bool ups_has_few_lanes(const ups_block *block) { return block->strip.width <= UPS_FEW_LANES; }

UPS_FN void ups_extend_row(const ups_args *a, ups_item *restrict to, const ups_item *restrict above,
                           uint64_t item, uint64_t width) {
  const ups_window input = ups_open_window(a, to, item, width);
  for (uint64_t c = 0; c < width; c++) to[c] = ups_op(a, above[c], ups_seen(a, input, item + c));
}

UPS_SHARED void ups_buffer_rows(const ups_args *restrict a, const ups_block *restrict block,
                                ups_item *restrict scanned) {
  const uint64_t width = block->strip.width;
  ups_read_items(a, scanned, ups_row_start(block, 0), width);
  if (ups_has_few_lanes(block)) {
    for (uint64_t c = 0; c < width; c++) {
      ups_item fold = scanned[c];
      for (uint64_t row = 1; row < block->rows; row++)
        scanned[row * width + c] = fold = ups_op(a, fold, ups_input(a, ups_row_start(block, row) + c));
    }
    return;
  }
  for (uint64_t row = 1; row < block->rows; row++, scanned += width)
    ups_extend_row(a, scanned + width, scanned, ups_row_start(block, row), width);
}

UPS_SHARED void ups_write_carried_rows(const ups_args *restrict a, const ups_block *restrict block,
                                       const ups_item *restrict carry, ups_item *restrict scanned) {
  const uint64_t width = block->strip.width;
  if (ups_has_few_lanes(block)) {
    for (uint64_t c = 0; c < width; c++)
      for (uint64_t row = UPS_EXCLUSIVE; row < block->rows; row++) {
        const ups_item item = scanned[(row - UPS_EXCLUSIVE) * width + c];
        ups_output(a, ups_row_start(block, row) + c, ups_op(a, carry[c], item));
        UPS_KEEP_SCALAR();
      }
    return;
  }
  for (uint64_t row = UPS_EXCLUSIVE; row < block->rows; row++, scanned += width) {
    const uint64_t item = ups_row_start(block, row);
    if (UPS_SCATTERS) {
      ups_prepend_row(a, carry, scanned, width);
      ups_write_items(a, scanned, item, width);
    } else {
      for (uint64_t c = 0; c < width; c++) ups_output(a, item + c, ups_op(a, carry[c], scanned[c]));
    }
  }
}

UPS_SHARED void ups_scan_columns_block(const ups_args *restrict a, const ups_block *restrict block) {
  const uint64_t width = block->strip.width;
  const bool has_carry = UPS_HAS_INIT || block->first;
  ups_item *carry = block->buffer, *scanned = carry + width;
  ups_buffer_rows(a, block, scanned);
  if (UPS_HAS_INIT && !block->first) ups_read_inits(a, carry, block->strip);

  ups_take_turn(block);
  if (block->first) memcpy(carry, block->carry, width * sizeof *carry);
  if (UPS_HAS_TOTAL || !ups_is_last_block(block)) {
    memcpy(block->carry, scanned + (block->rows - 1) * width, width * sizeof *carry);
    if (has_carry) ups_prepend_row(a, carry, block->carry, width);
  }
  if (UPS_HAS_TOTAL && ups_is_last_block(block)) ups_write_totals(a, block->carry, block->strip);
  ups_end_turn(block);

  if (UPS_EXCLUSIVE) ups_write_items(a, carry, ups_row_start(block, 0), width);
  if (has_carry) ups_write_carried_rows(a, block, carry, scanned);
  for (uint64_t row = 0; !has_carry && row < block->rows; row++)
    ups_write_items(a, scanned + row * width, ups_row_start(block, row), width);
}
