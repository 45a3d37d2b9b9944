// The grid, shared memory and board of each kernel.
#ifndef UPSI_GEOMETRY_H
#define UPSI_GEOMETRY_H
#include "cuda/tuning.h"

upsi_cutter upsi_cut_flat, upsi_cut_lanes, upsi_cut_segments;

#define KIB ((size_t)1024)
// About how many blocks a large GPU runs at once.
#define RESIDENT_BLOCKS ((size_t)1024)
// A job is cut into about this many blocks before its tiles grow to their full size.
#define SPREAD_BLOCKS ((size_t)384)
// As `ahead`: more blocks than any grid has.
#define NO_PREFETCH ((uint32_t)INT32_MAX)

static inline uint64_t least(uint64_t a, uint64_t b) { return a < b ? a : b; }
static inline uint64_t most(uint64_t a, uint64_t b) { return a > b ? a : b; }
static inline uint64_t divide_up(uint64_t a, uint64_t b) { return a ? (a - 1) / most(1, b) + 1 : 0; }

// As board::value_words and board::place_words have them.
static inline size_t value_words(size_t bytes) { return bytes <= 4 ? 1 : divide_up(bytes, 8) * 2; }
static inline size_t place_words(size_t words) { return upsi_round_up(words, 4); }

static inline bool has_mask(const upsi_job *job) { return job->iter[UPSI_MASK] || job->iter[UPSI_KEYS]; }

// Adds to the block's shared memory, and returns the offset.
static inline uint32_t reserve(upsi_geometry *geometry, size_t bytes) {
  const size_t offset = upsi_round_up(geometry->shared_bytes, UPSI_MAX_ALIGNMENT);
  geometry->shared_bytes = offset + bytes;
  return (uint32_t)offset;
}

static inline uint32_t blocks_ahead(const upsi_tuning *tuning, size_t tile_items) {
  if (!tuning->prefetch_bytes) return NO_PREFETCH;
  return (uint32_t)most(1, tuning->prefetch_bytes / most(1, tile_items * tuning->unit->input_bytes));
}
#endif
