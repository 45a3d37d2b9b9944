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
  // About how many blocks a large GPU runs at once.
  RESIDENT_BLOCKS = 1024,
  // A job is cut into at least about this many before its tiles reach their full size.
  SPREAD_BLOCKS = 384,
  SHARED_ALIGNMENT = 64
};

static uint64_t least(uint64_t a, uint64_t b) { return a < b ? a : b; }
static uint64_t most(uint64_t a, uint64_t b) { return a > b ? a : b; }
static uint64_t divide_up(uint64_t a, uint64_t b) { return a / b + (a % b != 0); }
// As board::value_words and board::place_words have them.
static size_t words_of(size_t bytes) { return bytes <= 4 ? 1 : divide_up(bytes, 8) * 2; }
static size_t place_bytes(size_t words) { return upsi_round_up(words, 4) * sizeof(uint64_t); }

// Adds to the block's shared memory, and returns the offset.
static uint32_t reserve(upsi_geometry *geometry, size_t bytes) {
  const size_t offset = upsi_round_up(geometry->shared_bytes, SHARED_ALIGNMENT);
  geometry->shared_bytes = offset + bytes;
  return (uint32_t)offset;
}

// More blocks than any grid has if there is to be no prefetch.
static uint32_t blocks_ahead(const upsi_tuning *tuning, size_t tile_items) {
  if (!tuning->prefetch_bytes) return INT32_MAX;
  return (uint32_t)most(1, tuning->prefetch_bytes / most(1, tile_items * tuning->unit->input_bytes));
}

static bool has_mask(const upsi_job *job) { return job->iter[UPSI_MASK] || job->iter[UPSI_KEYS]; }

static uint64_t most_chunks(const upsi_tuning *tuning) {
  const size_t item_bytes = tuning->unit->item->size + has_mask(tuning->unit->job);
  return (most(1, tuning->tile_bytes / (tuning->threads * tuning->chunk * item_bytes)) - 1) | 1;
}

// Small jobs get small tiles, which spread over more multiprocessors, unless one tile will do.
static uint64_t chunks_for(const upsi_tuning *tuning, uint64_t length) {
  const uint64_t chunks = divide_up(length, tuning->threads * tuning->chunk);
  const uint64_t wanted = chunks <= KNOB("K_SINGLE", 5)
                              ? chunks
                              : most(KNOB("K_LEAST", 3), chunks / KNOB("K_SPREAD", SPREAD_BLOCKS));
  return least(wanted | 1, most_chunks(tuning));
}

static void cut_flat(const upsi_tuning *tuning, const upsi_shape *shape, upsi_geometry *geometry) {
  const upsi_job *job = tuning->unit->job;
  const ups_type *item = tuning->unit->item;
  const size_t per_thread = chunks_for(tuning, shape->length) * tuning->chunk, warps = tuning->threads / 32;
  const size_t tile = per_thread * tuning->threads;
  const uint64_t tiles = most(1, divide_up(shape->length, tile));

  size_t published = item->size;
  if (job->algorithm == UPSI_PARTITION) {
    published = (job->op[UPSI_SECOND_OP] ? 2 : 1) * sizeof(uint64_t);
  } else if (has_mask(job)) {
    published = upsi_round_up(upsi_round_up(item->size, 4) + 4, item->alignment);
  }
  reserve(geometry, tile * item->size);
  geometry->launch.mask = reserve(geometry, has_mask(job) ? tile : 0);
  geometry->launch.extra = reserve(geometry, (3 + warps) * published + item->size); // look_back, then init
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

// The fewest items, from `items` up, that make a multiple of 16 bytes when `others` are taken away; or just
// `items`, if that would waste too much.
static uint64_t in_step(uint64_t items, uint64_t others, size_t size) {
  for (uint64_t pad = 0; pad * size <= 48; pad++)
    if ((items + pad - others) * size % 16 == 0) return items + pad;
  return items;
}

// Threads that walk different slabs would meet in one bank if slabs were an even number of rows apart.
static uint64_t padded_slab(uint64_t rows, uint64_t columns, size_t size) {
  const uint64_t slab = rows * columns, pad = in_step(columns, 0, size);
  return columns * size < 128 && slab % (2 * pad) == 0 ? slab + pad : slab;
}

// Wide strips use memory best, most of all if rows start anywhere in a line. But they make tiles short, and
// that costs look-back traffic unless there are many strips.
static uint64_t strip_columns(const upsi_tuning *tuning, const upsi_shape *shape) {
  const size_t size = tuning->unit->item->size;
  const uint64_t kib_across = shape->outer * shape->inner / KIB * size;
  const bool is_ragged = shape->inner * size % 32;
  const size_t bytes = kib_across >= KNOB("K_W1", tuning->unit->job->algorithm == UPSI_REDUCE ? 32 : 128)
                           ? (is_ragged ? 1024 : 512)
                       : is_ragged && kib_across >= KNOB("K_W2", 6) ? 512
                                                                    : KNOB("K_STRIP", 256);
  return least(most(4, bytes / size), tuning->threads);
}

static void choose_box(const upsi_tuning *tuning, const upsi_shape *shape, ups_launch *box) {
  const size_t size = tuning->unit->item->size;
  const uint64_t length = most(1, shape->length), inner = shape->inner;
  const uint64_t spread = shape->outer * inner * length / KNOB("K_SPREAD", SPREAD_BLOCKS);
  const uint64_t capacity = most(1, least(tuning->tile_bytes / size, most(spread, 4 * KIB / size)));
  const uint64_t line = most(1, 128 / size), sector = inner * size % 32 ? 1 : most(1, 32 / size);
  const uint64_t strip = least(strip_columns(tuning, shape), capacity);
  uint64_t slabs = 1, rows = length, columns = inner;
  if (length * inner <= capacity) {
    slabs = least(shape->outer, most(1, capacity / padded_slab(length, inner, size)));
    slabs = even_share(shape->outer, slabs, slabs >= 32 ? 4 : 1);
  } else if (capacity / length >= strip) {
    columns = even_share(inner, capacity / length, inner / 8 >= line ? line : sector);
  } else {
    if (inner > least(strip * KNOB("K_FULL", 6) / 4, least(tuning->threads, capacity)))
      columns = even_share(inner, strip, sector);
    rows = even_share(length, capacity / columns, columns % 4 ? 4 : 1);
  }
  if (tuning->unit->job->algorithm == UPSI_REDUCE && columns < inner && length >= KNOB("K_DMIN", 8)) {
    box->is_direct = true;
    columns = even_share(inner, strip, sector);
    const uint64_t wanted =
        shape->outer * divide_up(inner, columns) * length / (KNOB("K_DWAVES", 2) * RESIDENT_BLOCKS);
    rows = even_share(length, least(most(wanted, capacity / columns), UINT16_MAX), 1);
  }
  box->slabs = (uint32_t)slabs;
  box->rows = (uint32_t)rows;
  box->columns = (uint32_t)columns;
  box->row_pitch = (uint32_t)in_step(columns, inner, size);
  box->slab_pitch = (uint32_t)(slabs > 1 ? padded_slab(rows, columns, size) : rows * box->row_pitch);
}

// The fewest bits that keep the chain through the running total off the critical path.
static uint32_t look_back_bits(const upsi_tuning *tuning, uint64_t steps, uint64_t strips, size_t row_bytes) {
  const uint64_t in_flight = least(steps, RESIDENT_BLOCKS / strips) * 4 / KNOB("K_HOPS", 16);
  uint32_t bits = 0;
  while (bits < 5 && 1U << 2 * bits < in_flight &&
         (row_bytes << (bits + 2)) <= tuning->tile_bytes / KNOB("K_FETCH", 2))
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
  const uint64_t one = (uint64_t)1 << 63;
  l->by_slabs = divide_up(one, l->slabs);
  l->by_columns = divide_up(one, l->columns);
  l->by_band_rows = divide_up(one, l->band_rows);
  l->by_steps = divide_up(one, steps);
  l->by_strips = divide_up(one, strips);
  l->ahead = blocks_ahead(tuning, (size_t)l->slabs * l->rows * l->columns);
  geometry->blocks[0] = divide_up(shape->outer, l->slabs) * steps * strips;

  size_t kept = l->bands > 1 || steps > 1 || l->is_direct ? tuning->threads : 0;
  if (steps > 1) {
    l->look_back_bits = look_back_bits(tuning, steps, strips, l->columns * size);
    kept += (size_t)l->columns << (l->look_back_bits + 1);
    geometry->board_bytes = geometry->blocks[0] * place_bytes(l->columns * words_of(size));
  }
  if (!l->is_direct)
    reserve(geometry, (size_t)l->slabs * l->slab_pitch * size + 16); // the kernel may shift the tile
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
                 mark_words = place_bytes(2 + words_of(size)) / sizeof(uint64_t);
  l->window_marks = upsi_round_up(l->groups, 4);
  l->piece_marks = l->window_marks + pieces * UPS_PIECE_WINDOWS * mark_words;
  geometry->board_bytes = (l->piece_marks + pieces * mark_words) * sizeof(uint64_t);
  geometry->blocks[1] = pieces;
  geometry->blocks[2] = least(geometry->blocks[0], RESIDENT_BLOCKS);
}

// The first row that names the kernel and allows the item's size applies. Prefetching helps the kernels that
// wait for other blocks and take their input in as it is; farther ahead, L2 evicts lines before their use.
static const struct row {
  const char *kernel;
  size_t largest_item, threads, tile_kib, prefetch_kib;
  void (*cut)(const upsi_tuning *, const upsi_shape *, upsi_geometry *);
} table[] = {
    {"lanes", 32, 256, 32, 2048, cut_lanes},
    {"lanes", 128, 64, 32, 2048, cut_lanes},
    {"lanes", UPSI_MAX_ITEM, 32, 16, 2048, cut_lanes},
    {"segments", 128, 128, 23, 0, cut_segments},
    {"segments", UPSI_MAX_ITEM, 32, 15, 0, cut_segments},
    {"partition", 2, 256, 31, 2048, cut_flat},
    {"partition", 32, 128, 39, 2048, cut_flat},
    {"copy", 32, 128, 11, 0, cut_flat},
    {"difference", 32, 128, 31, 0, cut_flat},
    {"", 8, 128, 31, 2048, cut_flat},
    {"", 16, 128, 44, 2048, cut_flat},
    {"", 256, 128, 56, 2048, cut_flat},
    {"", UPSI_MAX_ITEM, 32, 56, 2048, cut_flat},
};

upsi_tuning upsi_tune(const upsi_unit *unit, const upsi_gpu_limits *limits) {
  const upsi_job *job = unit->job;
  const size_t size = unit->item->size;
  const struct row *row = table;
  while (size > row->largest_item || (*row->kernel && strcmp(row->kernel, upsi_job_kernel(job)) != 0)) row++;
  upsi_tuning tuning = {
      row->cut, unit, KNOB("K_THREADS", row->threads), 1, row->tile_kib * KIB, row->prefetch_kib * KIB};
  if (job->algorithm == UPSI_PARTITION && has_mask(job))
    tuning.tile_bytes = least(tuning.tile_bytes, 33 * KIB);
  if (job->iter[UPSI_INPUT]->kind != UPSI_POINTER || job->iter[UPSI_KEYS]) tuning.prefetch_bytes = 0;
  tuning.tile_bytes = KNOB("K_TILE", tuning.tile_bytes / KIB) * KIB;
  tuning.prefetch_bytes = KNOB("K_AHEAD", tuning.prefetch_bytes / KIB) * KIB;
  while (tuning.chunk * size % 16 && 2 * tuning.chunk * size <= 64) tuning.chunk *= 2;
  if (limits) tuning.tile_bytes = least(tuning.tile_bytes, (uint64_t)limits->shared_per_multiprocessor / 2);
  return tuning;
}

void upsi_finish_gpu_source(const upsi_unit *unit, upsi_text *source) {
  const upsi_tuning tuning = upsi_tune(unit, NULL);
  upsi_print(source, "constexpr u32 BLOCKS = %zu, UNROLL = %zu, DIRECT = %zu, PRE = %zu, POLLS = %zu;\n",
             KNOB("K_BLOCKS", tuning.cut == cut_flat || unit->item->size > 8 ? 0 : 6), KNOB("K_UNROLL", 0),
             KNOB("K_DIRECT", 8), KNOB("K_PRE", 1), KNOB("K_POLLS", 2));
  upsi_print(source,
             "constexpr u32 THREADS = %zu, CHUNK = %zu, MOST_CHUNKS = %zu;\n#include \"cuda/%s.cu\"\n",
             tuning.threads, tuning.chunk, (size_t)most_chunks(&tuning), upsi_job_kernel(unit->job));
}

upsi_geometry upsi_cut(const upsi_tuning *tuning, const upsi_shape *shape) {
  upsi_geometry geometry = {
      .launch = {shape->outer, shape->length, shape->inner, shape->segments, .board = NULL}};
  tuning->cut(tuning, shape, &geometry);
  return geometry;
}
