#include "cuda/tuning.h"
#include <stdlib.h>
#include <string.h>

static size_t knob(const char *name, size_t usual) { // TUNE
  const char *value = getenv(name);
  return value ? (size_t)atol(value) : usual;
}
#define KNOB(name, usual)                                                                                    \
  __extension__({                                                                                            \
    static long v = -2;                                                                                      \
    if (v == -2) v = (long)knob(name, (size_t)-1);                                                           \
    v == -1 ? (size_t)(usual) : (size_t)v;                                                                   \
  })

enum {
  KIB = 1024,
  // Farther ahead than this, prefetched lines are evicted from L2 before their use.
  PREFETCH_BYTES = 4096 * KIB,
  // About how many blocks a large GPU runs at once.
  RESIDENT_BLOCKS = 1024,
  SHARED_ALIGNMENT = 64
};

static uint64_t least(uint64_t a, uint64_t b) { return a < b ? a : b; }
static uint64_t most(uint64_t a, uint64_t b) { return a > b ? a : b; }
static uint64_t divide_up(uint64_t a, uint64_t b) { return a / b + (a % b != 0); }
static size_t words_of(size_t bytes) { return divide_up(bytes, 4); }
// As board::place_words has it.
static size_t place_bytes(size_t words) { return upsi_round_up(words, 4) * sizeof(uint64_t); }

// Adds to the block's shared memory, and returns the offset.
static uint32_t reserve(upsi_geometry *geometry, size_t bytes) {
  const size_t offset = upsi_round_up(geometry->shared_bytes, SHARED_ALIGNMENT);
  geometry->shared_bytes = offset + bytes;
  return (uint32_t)offset;
}

static uint32_t blocks_ahead(const upsi_tuning *tuning, size_t tile_items) {
  const size_t ahead = KNOB("K_AHEAD", PREFETCH_BYTES / KIB) * KIB;
  if (!ahead) return 1U << 30;
  return (uint32_t)most(1, ahead / most(1, tile_items * tuning->unit->input_bytes));
}

static bool has_mask(const upsi_job *job) { return job->iter[UPSI_MASK] || job->iter[UPSI_KEYS]; }

static uint64_t most_chunks(const upsi_tuning *tuning) {
  const size_t item_bytes = tuning->unit->item->size + has_mask(tuning->unit->job);
  return (most(1, tuning->tile_bytes / (tuning->threads * tuning->chunk * item_bytes)) - 1) | 1;
}

// Small jobs get small tiles, which spread over more multiprocessors, unless one tile will do.
static uint64_t chunks_for(const upsi_tuning *tuning, uint64_t length) {
  const uint64_t chunks = divide_up(length, tuning->threads * tuning->chunk);
  const uint64_t wanted =
      chunks <= KNOB("K_SINGLE", 5) ? chunks : most(KNOB("K_LEAST", 3), chunks / KNOB("K_SPREAD", 256));
  return least(wanted | 1, most_chunks(tuning));
}

static void cut_flat(const upsi_tuning *tuning, const upsi_shape *shape, upsi_geometry *geometry) {
  const upsi_job *job = tuning->unit->job;
  const ups_type *item = tuning->unit->item;
  const size_t per_thread = chunks_for(tuning, shape->length) * tuning->chunk, warps = tuning->threads / 32;
  const size_t tile = per_thread * tuning->threads;
  const uint64_t tiles = most(1, divide_up(shape->length, tile));

  // What tiles publish, and what the kernel keeps after its look_back struct.
  size_t published = item->size, kept = item->size;
  if (job->algorithm == UPSI_PARTITION) {
    const size_t ways = job->op[UPSI_SECOND_OP] ? 2 : 1;
    published = ways * sizeof(uint64_t);
    kept = warps * per_thread * ways * sizeof(uint32_t);
  } else if (has_mask(job)) {
    published = upsi_round_up(upsi_round_up(item->size, 4) + 4, item->alignment);
  }
  reserve(geometry, tile * item->size);
  geometry->launch.mask = reserve(geometry, has_mask(job) ? tile : 0);
  geometry->launch.extra = reserve(geometry, (3 + warps) * published + kept);
  geometry->launch.per_thread = (uint32_t)per_thread;
  geometry->launch.ahead = blocks_ahead(tuning, tile);
  geometry->blocks[0] = tiles;
  if (job->algorithm != UPSI_COPY) geometry->board_bytes = (tiles - 1) * place_bytes(words_of(published));
}

// The largest even share of `extent` that is at most `limit`, as a multiple of `step` if that fits.
static uint64_t even_share(uint64_t extent, uint64_t limit, uint64_t step) {
  if (extent <= limit) return extent;
  if (limit < step) step = 1;
  return upsi_round_up(divide_up(extent, divide_up(extent, limit / step * step)), step);
}

// Threads that walk different slabs would meet in one bank if slabs were an even number of rows apart.
static uint64_t padded_slab(uint64_t rows, uint64_t columns, size_t size) {
  const uint64_t slab = rows * columns, unit = columns * size < 16 && 16 % size == 0 ? 16 / size : columns;
  return columns * size < 128 && slab % (2 * unit) == 0 ? slab + unit : slab;
}

static void choose_box(const upsi_tuning *tuning, const upsi_shape *shape, ups_launch *box) {
  const size_t size = tuning->unit->item->size;
  const uint64_t length = most(1, shape->length), inner = shape->inner;
  const uint64_t spread = shape->outer * inner * length / KNOB("K_SPREAD", 256);
  const uint64_t capacity = most(1, least(tuning->tile_bytes, most(spread, 4 * KIB / size) * size) / size);
  // Runs of a line or more keep memory efficient, and tall tiles keep the look-back's traffic small.
  const uint64_t line = most(1, 128 / size), sector = most(1, 32 / size);
  const uint64_t strip = least(least(most(4, KNOB("K_STRIP", 256) / size), tuning->threads), capacity);
  uint64_t slabs = 1, rows = length, columns = inner;
  if (length * inner <= capacity) {
    slabs = least(shape->outer, most(1, capacity / padded_slab(length, inner, size)));
    slabs = even_share(shape->outer, slabs, slabs >= 32 ? 4 : 1);
  } else if (capacity / length >= most(1, KNOB("K_WHOLE", 128) / size)) {
    columns = even_share(inner, capacity / length, inner / 8 >= line ? line : sector);
  } else {
    if (inner > least(strip * KNOB("K_FULL", 6) / 4, least(tuning->threads, capacity)))
      columns = even_share(inner, strip, sector);
    rows = even_share(length, capacity / columns, columns % 4 ? 4 : 1);
  }
  box->slabs = (uint32_t)slabs;
  box->rows = (uint32_t)rows;
  box->columns = (uint32_t)columns;
  box->slab_pitch = (uint32_t)(slabs > 1 ? padded_slab(rows, columns, size) : rows * columns);
}

// The fewest bits that keep the chain through the running total off the critical path.
static uint32_t look_back_bits(const upsi_tuning *tuning, uint64_t steps, uint64_t strips, size_t row_bytes) {
  const uint64_t in_flight = least(steps, RESIDENT_BLOCKS / strips) * 4 / KNOB("K_HOPS", 8);
  uint32_t bits = 0;
  while (bits < 5 && 1U << 2 * bits < in_flight && (row_bytes << (bits + 2)) <= tuning->tile_bytes / 4)
    bits++;
  return bits;
}

static void cut_lanes(const upsi_tuning *tuning, const upsi_shape *shape, upsi_geometry *geometry) {
  if (!shape->outer || !shape->inner) return;
  const size_t size = tuning->unit->item->size;
  ups_launch *l = &geometry->launch;
  choose_box(tuning, shape, l);
  const uint64_t steps = most(1, divide_up(shape->length, l->rows)),
                 strips = divide_up(shape->inner, l->columns);
  const uint64_t bands = most(1, least(tuning->threads / l->slabs / l->columns, shape->length));
  // An odd number of rows puts neighbouring bands in different banks.
  l->band_rows = (uint32_t)divide_up(l->rows, bands) | (l->columns * size < 128);
  l->bands = (uint32_t)divide_up(l->rows, l->band_rows);
  l->steps = (uint32_t)steps;
  l->strips = (uint32_t)strips;
  l->ahead = blocks_ahead(tuning, (size_t)l->slabs * l->rows * l->columns);
  geometry->blocks[0] = divide_up(shape->outer, l->slabs) * steps * strips;

  size_t kept = l->bands > 1 || steps > 1 ? tuning->threads : 0;
  if (steps > 1) {
    l->look_back_bits = look_back_bits(tuning, steps, strips, l->columns * size);
    kept += (size_t)l->columns << (l->look_back_bits + 1);
    geometry->board_bytes = geometry->blocks[0] * place_bytes(l->columns * words_of(size));
  }
  reserve(geometry, (size_t)l->slabs * l->slab_pitch * size);
  l->extra = reserve(geometry, kept * size);
}

static void cut_segments(const upsi_tuning *tuning, const upsi_shape *shape, upsi_geometry *geometry) {
  if (!shape->segments) return;
  const size_t size = tuning->unit->item->size, warps = tuning->threads / 32;
  ups_launch *l = &geometry->launch;
  l->per_thread = (uint32_t)(most_chunks(tuning) * tuning->chunk);
  const uint64_t window = 32 * (uint64_t)l->per_thread;
  const uint64_t group =
      most(1, least(KNOB("K_GROUP", 256), shape->segments / (KNOB("K_WAVES", 32) * RESIDENT_BLOCKS)));
  l->group = (uint32_t)(group > 32 ? group / 32 * 32 : group);
  l->groups = divide_up(shape->segments, l->group);
  reserve(geometry, warps * window * size);
  l->extra = reserve(geometry, UPS_PIECE_WINDOWS * size);
  geometry->blocks[0] = divide_up(l->groups, warps);
  if (shape->length <= UPS_LONG_WINDOWS * window) return;

  const uint64_t pieces = divide_up(shape->length, UPS_PIECE_WINDOWS * window),
                 mark_words = 1 + words_of(size);
  l->window_marks = l->groups;
  l->piece_marks = l->window_marks + pieces * UPS_PIECE_WINDOWS * mark_words;
  geometry->board_bytes = (l->piece_marks + pieces * mark_words) * sizeof(uint64_t);
  geometry->blocks[1] = pieces;
  geometry->blocks[2] = least(geometry->blocks[0], RESIDENT_BLOCKS);
}

// The first row that names the kernel and allows the item's size applies.
static const struct row {
  const char *kernel;
  size_t largest_item, threads, tile_bytes;
  void (*cut)(const upsi_tuning *, const upsi_shape *, upsi_geometry *);
} table[] = {
    {"lanes", 32, 256, 32 * KIB, cut_lanes},
    {"lanes", 128, 64, 32 * KIB, cut_lanes},
    {"lanes", UPSI_MAX_ITEM, 32, 16 * KIB, cut_lanes},
    {"segments", 128, 128, 15 * KIB, cut_segments},
    {"segments", UPSI_MAX_ITEM, 32, 15 * KIB, cut_segments},
    {"", 8, 128, 31 * KIB, cut_flat},
    {"", 16, 128, 44 * KIB, cut_flat},
    {"", 256, 128, 56 * KIB, cut_flat},
    {"", UPSI_MAX_ITEM, 32, 56 * KIB, cut_flat},
};

upsi_tuning upsi_tune(const upsi_unit *unit, const upsi_gpu_limits *limits) {
  const size_t size = unit->item->size;
  const struct row *row = table;
  while (size > row->largest_item || (*row->kernel && strcmp(row->kernel, upsi_job_kernel(unit->job)) != 0))
    row++;
  upsi_tuning tuning = {row->cut, unit, KNOB("K_THREADS", row->threads), 1,
                        KNOB("K_TILE", row->tile_bytes / KIB) * KIB};
  while (tuning.chunk * size % 16 && 2 * tuning.chunk * size <= 64) tuning.chunk *= 2;
  if (limits) tuning.tile_bytes = least(tuning.tile_bytes, (uint64_t)limits->shared_per_multiprocessor / 2);
  return tuning;
}

upsi_geometry upsi_cut(const upsi_tuning *tuning, const upsi_shape *shape) {
  upsi_geometry geometry = {
      .launch = {shape->outer, shape->length, shape->inner, shape->segments, .board = NULL}};
  tuning->cut(tuning, shape, &geometry);
  return geometry;
}
