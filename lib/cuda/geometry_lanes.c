// Jobs along an axis. box.cuh explains slabs, strips, steps and bands.
#include "cuda/geometry.h"

enum { SECTOR_BYTES = 32, LINE_BYTES = 128 };

static bool is_reduce(const upsi_tuning *tuning) { return tuning->unit->job->algorithm == UPSI_REDUCE; }

// The largest even share of `extent` that is at most `limit`, as a multiple of `step` if that fits.
static uint64_t even_share(uint64_t extent, uint64_t limit, uint64_t step) {
  if (extent <= limit) return extent;
  if (limit < step) step = 1;
  return upsi_round_up(divide_up(extent, divide_up(extent, limit / step * step)), step);
}

// The fewest items, from `items` up, that make a multiple of 16 bytes when `others` are taken away; or just
// `items`, if that would waste too much.
static uint64_t in_step(uint64_t items, uint64_t others, size_t size) {
  for (uint64_t pad = 0; pad * size <= 24; pad++)
    if ((items + pad - others) * size % 16 == 0) return items + pad;
  return items;
}

// Threads that walk different slabs would meet in one bank if slabs were an even number of rows apart.
static uint64_t padded_slab(uint64_t rows, uint64_t columns, size_t size) {
  const uint64_t slab = rows * columns, pad = most(1, in_step(columns, 0, size));
  return columns * size < LINE_BYTES && slab % (2 * pad) == 0 ? slab + pad : slab;
}

// Wide strips use memory best, most of all if rows are ragged and share sectors with the next strip. But they
// make tiles short, and that costs look-back traffic unless there are many strips.
static size_t strip_bytes(const upsi_tuning *tuning, uint64_t kib_across, bool is_ragged) {
  if (kib_across >= (is_reduce(tuning) ? 32 : 128)) return is_ragged ? 1024 : 512;
  return is_ragged && kib_across >= 6 ? 512 : 256;
}

// The columns in a strip, where each takes `size` bytes of memory.
static uint64_t strip_columns(const upsi_tuning *tuning, const upsi_shape *shape, size_t size) {
  const uint64_t kib_across = shape->outer * shape->inner / KIB * size;
  return most(size > LINE_BYTES ? 1 : 4,
              strip_bytes(tuning, kib_across, shape->inner * size % SECTOR_BYTES) / size);
}

static void choose_tile(const upsi_tuning *tuning, const upsi_shape *shape, ups_launch *tile) {
  const size_t size = tuning->unit->item->size;
  const uint64_t length = most(1, shape->length), inner = shape->inner, lanes = shape->outer * inner;
  const uint64_t capacity =
      most(1, least(tuning->tile_bytes / size, most(lanes * length / SPREAD_BLOCKS, 4 * KIB / size)));
  const bool is_ragged = inner * size % SECTOR_BYTES;
  const uint64_t line = most(1, LINE_BYTES / size), sector = is_ragged ? 1 : most(1, SECTOR_BYTES / size);
  const uint64_t widest = least(tuning->threads, capacity); // a look-back needs a thread per column
  const uint64_t strip = least(strip_columns(tuning, shape, size), widest);

  uint64_t slabs = 1, rows = length, columns = inner;
  if (length * inner <= capacity) {
    slabs = least(shape->outer, most(1, capacity / padded_slab(length, inner, size)));
    slabs = even_share(shape->outer, slabs, slabs >= 32 ? 4 : 1);
  } else if (capacity / length >= strip) {
    columns = even_share(inner, capacity / length, inner / 8 >= line ? line : sector);
  } else {
    if (inner > least(strip + strip / 2, widest)) columns = even_share(inner, strip, sector);
    rows = even_share(length, capacity / columns, columns % 4 ? 4 : 1);
  }
  // With fewer rows than this, a thread has too few reads to overlap.
  tile->is_direct = is_reduce(tuning) && columns < inner && length >= 24;
  if (tile->is_direct) {
    const size_t read = least(size, tuning->unit->input_bytes ? tuning->unit->input_bytes : size);
    columns = even_share(inner, least(strip_columns(tuning, shape, read), widest),
                         is_ragged ? 1 : most(1, SECTOR_BYTES / read));
    const uint64_t one_wave = shape->outer * divide_up(inner, columns) * length / RESIDENT_BLOCKS;
    rows = even_share(length, least(most(one_wave, capacity / columns), UINT16_MAX), 1);
  }
  tile->slabs = (uint32_t)slabs;
  tile->rows = (uint32_t)rows;
  tile->columns = (uint32_t)columns;
  tile->row_pitch = (uint32_t)in_step(columns, inner, size);
  tile->slab_pitch = (uint32_t)(slabs > 1 ? padded_slab(rows, columns, size) : rows * tile->row_pitch);
}

// The running total passes through one tile in 4^bits, and about eight such hops can hide behind the tiles in
// flight. More bits than that needs would only fetch more.
static uint32_t look_back_bits(const upsi_tuning *tuning, uint64_t steps, uint64_t strips, size_t row_bytes) {
  const uint64_t wanted = least(steps, RESIDENT_BLOCKS / most(1, strips)) / 8;
  // Wide items make a hop so slow that fewer hops are worth as much room as the tile has.
  const size_t size = tuning->unit->item->size,
               room = size > LINE_BYTES ? tuning->tile_bytes + size : tuning->tile_bytes / 2;
  uint32_t bits = 0;
  while (1U << 2 * bits < wanted && row_bytes << (bits + 2) <= room) bits++;
  // In a reduce, no tile waits but the last of a group. For narrow rows large groups cost next to nothing.
  while (is_reduce(tuning) && row_bytes <= SECTOR_BYTES && 1U << bits < least(steps, 32)) bits++;
  return bits;
}

static ups_reciprocal reciprocal(uint64_t divisor) { return divide_up((uint64_t)1 << 63, divisor); }

void upsi_cut_lanes(const upsi_tuning *tuning, const upsi_shape *shape, upsi_geometry *geometry) {
  if (!shape->outer || !shape->inner || (!shape->length && !tuning->unit->job->iter[UPSI_TOTAL])) return;
  const size_t size = tuning->unit->item->size;
  ups_launch *l = &geometry->launch;
  choose_tile(tuning, shape, l);
  const uint64_t steps = most(1, divide_up(shape->length, l->rows));
  const uint64_t strips = divide_up(shape->inner, l->columns),
                 lanes = most(1, (uint64_t)l->slabs * l->columns);
  geometry->blocks[0] = divide_up(shape->outer, l->slabs) * steps * strips;
  l->steps = (uint32_t)steps;
  l->strips = (uint32_t)strips;
  // An odd number of rows puts neighbouring bands in different banks.
  l->band_rows =
      (uint32_t)divide_up(l->rows, most(1, tuning->threads / lanes)) | (l->columns * size < LINE_BYTES);
  l->bands = (uint32_t)divide_up(l->rows, l->band_rows);
  l->by_slabs = reciprocal(l->slabs);
  l->by_columns = reciprocal(l->columns);
  l->by_band_rows = reciprocal(l->band_rows);
  l->by_steps = reciprocal(steps);
  l->by_strips = reciprocal(strips);
  // A prefetch per row of a strip costs more than it gains, and so does one for a reduce of ragged slabs.
  const bool prefetches = strips == 1 && !(is_reduce(tuning) && shape->length * shape->inner * size % 16);
  l->ahead = prefetches ? blocks_ahead(tuning, lanes * l->rows) : NO_PREFETCH;

  size_t kept = l->bands > 1 || steps > 1 || l->is_direct ? tuning->threads : 0;
  if (steps > 1) {
    l->look_back_bits = look_back_bits(tuning, steps, strips, l->columns * size);
    kept += (size_t)l->columns << (l->look_back_bits + 1);
    geometry->board_bytes =
        geometry->blocks[0] * place_words(l->columns * value_words(size)) * sizeof(uint64_t);
  }
  const size_t skew = 16; // by which the kernel may shift the tile
  reserve(geometry, l->is_direct ? 0 : (size_t)l->slabs * l->slab_pitch * size + skew);
  l->extra = reserve(geometry, kept * size);
}
