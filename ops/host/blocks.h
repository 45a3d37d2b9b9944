// How work is cut up. Every size that shapes a result follows from the item type and the shape alone; the
// number of threads decides only who does what.
#ifndef UPS_HOST_BLOCKS_H
#define UPS_HOST_BLOCKS_H
#include "host/launch.h"

// How many items it takes to fill `bytes`.
#define UPS_ITEMS_IN(bytes) (((bytes) + sizeof(ups_item) - 1) / sizeof(ups_item))
// The same for a share of the work: a narrow item takes as long as a 4-byte one.
#define UPS_WORK_IN(bytes) (sizeof(ups_item) < 4 ? (bytes) / 4 : UPS_ITEMS_IN(bytes))

enum {
  // A block and its copy stay in the level 2 cache. A power of two would put its parts in the same sets.
  UPS_BLOCK_ITEMS = UPS_WORK_IN(129 << 10),
  // Less work than this does not repay waking a thread.
  UPS_WORKER_ITEMS = 2 * UPS_BLOCK_ITEMS,
  // Work that need not stay in cache is cut into at most this many pieces.
  UPS_MAX_PIECES = 256
};

// A function that is compiled once, which keeps builds short.
#define UPS_SHARED static __attribute__((noinline, unused))
// Keeps the compiler from vectorizing a loop that would gain nothing from it.
#define UPS_KEEP_SCALAR() __asm__ volatile("")

#define UPS_EXPORT_LOOP(scratch_size, run)                                                                   \
  __attribute__((visibility("default"))) const ups_host_loop ups_loop = {scratch_size, run}

UPS_FN uint64_t ups_fewer(uint64_t x, uint64_t y) { return x < y ? x : y; }
// Cuts x to 1..limit.
UPS_FN uint64_t ups_within(uint64_t x, uint64_t limit) { return x ? ups_fewer(x, limit) : 1; }
UPS_FN uint64_t ups_divide_up(uint64_t x, uint64_t y) { return x / y + (x % y != 0); }

typedef struct ups_range {
  uint64_t first, end;
} ups_range;

// Part `index` of `count` things that are taken `size` at a time.
UPS_FN ups_range ups_range_at(uint64_t count, uint64_t size, uint64_t index) {
  return (ups_range){index * size, index * size + ups_fewer(count - index * size, size)};
}

// Part `index` of `count` things that are cut evenly into `pieces`.
UPS_FN ups_range ups_piece_at(uint64_t count, uint64_t pieces, uint64_t index) {
  const uint64_t size = count / pieces, longer = count % pieces,
                 first = size * index + ups_fewer(longer, index);
  return (ups_range){first, first + size + (index < longer)};
}

UPS_FN uint64_t ups_piece_count(uint64_t items) {
  return ups_fewer(ups_divide_up(items, UPS_BLOCK_ITEMS), UPS_MAX_PIECES);
}

// The scratch for `count` items, in whole cache lines so that workers share none.
UPS_FN size_t ups_room_for(uint64_t count) {
  return ups_divide_up(count * sizeof(ups_item), UPS_CACHE_LINE) * UPS_CACHE_LINE;
}

UPS_FN uint32_t ups_workers_for(const ups_host_launch *launch, uint64_t items) {
  return ups_within(items / UPS_WORKER_ITEMS, launch->threads);
}

UPS_FN uint64_t ups_run_length(const ups_host_launch *launch, const ups_args *a) {
  return UPS_HAS_COUNT ? ups_clamp(ups_count(a, 0), launch->length) : launch->length;
}
#endif
