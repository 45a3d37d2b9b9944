// Jobs on one long sequence.
#include "cuda/geometry.h"

enum { FEWEST_CHUNKS = 3, MOST_LONE_CHUNKS = 5 };

// Small jobs get small tiles, which spread over more multiprocessors, unless one small tile will do.
static uint64_t chunks_per_thread(const upsi_tuning *tuning, uint64_t chunks) {
  const uint64_t wanted = chunks <= MOST_LONE_CHUNKS ? chunks : most(FEWEST_CHUNKS, chunks / SPREAD_BLOCKS);
  return least(wanted | 1, tuning->most_chunks);
}

// The most tiles of this or any shorter job, so that scratch that serves one run serves all shorter ones.
static uint64_t most_tiles(const upsi_tuning *tuning, uint64_t chunks) {
  const uint64_t spread = SPREAD_BLOCKS * (FEWEST_CHUNKS + 1) / FEWEST_CHUNKS;
  const uint64_t small = chunks <= MOST_LONE_CHUNKS ? 1 : least(divide_up(chunks, FEWEST_CHUNKS), spread);
  return most(small, divide_up(chunks, tuning->most_chunks));
}

// The size of what a tile publishes.
static size_t published_bytes(const upsi_unit *unit) {
  const upsi_job *job = unit->job;
  if (job->algorithm == UPSI_PARTITION) return (job->op[UPSI_SECOND_OP] ? 2 : 1) * sizeof(uint64_t);
  if (!has_mask(job)) return unit->item->size;
  return upsi_round_up(upsi_round_up(unit->item->size, 4) + sizeof(uint32_t), unit->item->alignment);
}

void upsi_cut_flat(const upsi_tuning *tuning, const upsi_shape *shape, upsi_geometry *geometry) {
  const upsi_job *job = tuning->unit->job;
  const size_t size = tuning->unit->item->size, published = published_bytes(tuning->unit);
  const uint64_t chunks = divide_up(shape->length, tuning->threads * tuning->chunk);
  const size_t per_thread = chunks_per_thread(tuning, chunks) * tuning->chunk;
  const size_t tile = per_thread * tuning->threads, warps = tuning->threads / 32;
  reserve(geometry, tile * tuning->staged_bytes);
  geometry->launch.mask = reserve(geometry, has_mask(job) ? tile : 0);
  geometry->launch.extra = reserve(geometry, (3 + warps) * published + size); // look_back, then init
  geometry->launch.per_thread = (uint32_t)per_thread;
  geometry->launch.ahead = blocks_ahead(tuning, tile);
  geometry->blocks[0] = most(1, divide_up(shape->length, tile));
  if (job->algorithm != UPSI_COPY)
    geometry->board_bytes =
        (most_tiles(tuning, chunks) - 1) * place_words(value_words(published)) * sizeof(uint64_t);
}

void upsi_cut_segments(const upsi_tuning *tuning, const upsi_shape *shape, upsi_geometry *geometry) {
  if (!shape->segments) return;
  const size_t size = tuning->unit->item->size, warps = tuning->threads / 32;
  ups_launch *l = &geometry->launch;
  l->per_thread = (uint32_t)(tuning->most_chunks * tuning->chunk);
  const uint64_t window = 32 * (uint64_t)l->per_thread;
  // Large groups share their windows, and many groups even out the work.
  const uint64_t group = most(1, least(256, shape->segments / (32 * RESIDENT_BLOCKS)));
  l->group = (uint32_t)(group > 32 ? group / 32 * 32 : group);
  l->groups = divide_up(shape->segments, l->group);
  reserve(geometry, warps * window * size);
  l->extra = reserve(geometry, UPS_PIECE_WINDOWS * size);
  geometry->blocks[0] = divide_up(l->groups, warps);
  if (shape->length <= UPS_LONG_WINDOWS * window) return;

  const uint64_t pieces = divide_up(shape->length, UPS_PIECE_WINDOWS * window);
  const size_t mark_words = place_words(2 + value_words(size));
  l->window_marks = place_words(l->groups);
  l->piece_marks = l->window_marks + pieces * UPS_PIECE_WINDOWS * mark_words;
  geometry->board_bytes = (l->piece_marks + pieces * mark_words) * sizeof(uint64_t);
  geometry->blocks[1] = pieces;
  geometry->blocks[2] = least(geometry->blocks[0], RESIDENT_BLOCKS);
}
