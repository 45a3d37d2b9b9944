// Sums a block of one lane of integers. Their grouping cannot change a result, so unlike a chain this can
// scan within vector registers.
#include "host/scan_block.h"
#include "host/stream.h"

enum { UPS_SUM_TILE = UPS_ITEMS_IN(2 << 10) };

// Unsigned arithmetic wraps.
typedef UPS_HOST_SUMMAND ups_summand;

UPS_SHARED ups_summand ups_buffer_summands(const ups_args *restrict a, ups_item *restrict buffer,
                                           uint64_t first, uint64_t count) {
  const ups_window input = ups_open_window(a, buffer, first, count);
  ups_summand sum = 0;
  for (uint64_t j = 0; j < count; j++) sum += buffer[j] = ups_seen(a, input, first + j);
  return sum;
}

// Clang, which calls itself GCC 4, and older releases of GCC get a plain loop.
UPS_SHARED ups_summand ups_sum_tile(ups_summand *restrict to, const ups_item *restrict from, uint64_t count,
                                    ups_summand sum) {
#if __GNUC__ >= 10
#pragma omp simd reduction(inscan, + : sum)
#endif
  for (uint64_t j = 0; j < count; j++) {
    sum += (ups_summand)from[j];
#if __GNUC__ >= 10
#pragma omp scan inclusive(sum)
#endif
    to[j] = sum;
  }
  return sum;
}

UPS_SHARED void ups_scan_sums_block(const ups_args *restrict a, const ups_block *restrict block,
                                    uint64_t all_items) {
  const uint64_t first = block->strip.item + block->first, rows = block->rows;
  const ups_summand own = ups_buffer_summands(a, block->buffer, first, rows);
  ups_summand sum = block->first ? 0 : ups_init(a, block->strip.lane), *carry = block->carry;

  ups_take_turn(block);
  if (block->first) sum = *carry;
  *carry = sum + own;
  if (ups_is_last_block(block)) ups_total(a, block->strip.lane, *carry);
  ups_end_turn(block);

  // Each block ends with a fence, which a short one would not repay.
  const bool streams = rows >= UPS_BLOCK_ITEMS / 2 && ups_should_stream(a, all_items);
  ups_summand sums[UPS_SUM_TILE];
  for (uint64_t done = 0, count; done < rows; done += count) {
    const uint64_t place = first + done, head = ups_items_to_line(a, streams, place);
    const ups_item *items = block->buffer + done;
    count = ups_fewer(rows - done, head ? head : UPS_SUM_TILE);
    sum = ups_sum_tile(sums, items, count, sum);
    UPS_WRITE_EACH(a, streams, place, count, sums[j] - (UPS_EXCLUSIVE ? (ups_summand)items[j] : 0),
                   block->ahead);
  }
  ups_end_writes(streams);
}
