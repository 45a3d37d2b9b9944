// The sizes of every kernel's blocks, as measured on an H100.
#include "cuda/geometry.h"
#include <string.h>

// The first row that names the kernel and allows the item's size applies. Farther ahead than these
// prefetches, L2 evicts lines before their use.
static const struct row {
  const char *kernel;
  size_t largest_item, threads, resident_blocks, tile_kib, prefetch_kib;
  upsi_cutter *cut;
} table[] = {
    {"lanes", 8, 256, 6, 32, 2048, upsi_cut_lanes},
    {"lanes", 32, 256, 0, 32, 2048, upsi_cut_lanes},
    {"lanes", 128, 64, 0, 32, 2048, upsi_cut_lanes},
    {"lanes", UPSI_MAX_ITEM, 32, 0, 16, 2048, upsi_cut_lanes},
    {"segments", 8, 128, 6, 23, 0, upsi_cut_segments},
    {"segments", 128, 128, 0, 23, 0, upsi_cut_segments},
    {"segments", UPSI_MAX_ITEM, 32, 0, 15, 0, upsi_cut_segments},
    {"partition", 2, 256, 0, 31, 2048, upsi_cut_flat},
    {"partition", 32, 128, 0, 39, 2048, upsi_cut_flat},
    {"copy", 32, 128, 0, 11, 0, upsi_cut_flat},
    {"difference", 32, 128, 0, 39, 1024, upsi_cut_flat},
    {NULL, 8, 128, 0, 31, 2048, upsi_cut_flat},
    {NULL, 16, 128, 0, 44, 2048, upsi_cut_flat},
    {NULL, 256, 128, 0, 56, 2048, upsi_cut_flat},
    {NULL, UPSI_MAX_ITEM, 32, 0, 56, 2048, upsi_cut_flat},
};

upsi_tuning upsi_tune(const upsi_unit *unit, const upsi_gpu_limits *limits) {
  const upsi_job *job = unit->job;
  const size_t size = unit->item->size;
  const struct row *row = table;
  while (size > row->largest_item || (row->kernel && strcmp(row->kernel, upsi_job_kernel(job)) != 0)) row++;

  // Items that are converted on their way in need more registers. They also arrive over a longer time, so
  // that prefetching them only crowds L2.
  const ups_iter *input = job->iter[UPSI_INPUT];
  const bool is_plain = input->kind == UPSI_POINTER && input->type->size == size && !job->iter[UPSI_KEYS];
  size_t chunk = 1, tile_bytes = row->tile_kib * KIB;
  while (chunk * size % 16 && 2 * chunk * size <= 64) chunk *= 2;
  if (job->algorithm == UPSI_PARTITION && has_mask(job)) tile_bytes = least(tile_bytes, 33 * KIB);
  if (job->flags & UPS_AXIS && !is_plain && size <= 8) tile_bytes = 48 * KIB; // for fewer resident blocks
  if (limits) tile_bytes = least(tile_bytes, (uint64_t)limits->shared_per_multiprocessor / 2);
  const size_t chunks = tile_bytes / (row->threads * chunk * (size + has_mask(job)));
  return (upsi_tuning){.cut = row->cut,
                       .unit = unit,
                       .threads = row->threads,
                       .resident_blocks = is_plain ? row->resident_blocks : least(row->resident_blocks, 4),
                       .chunk = chunk,
                       .most_chunks = (most(1, chunks) - 1) | 1,
                       .tile_bytes = tile_bytes,
                       .prefetch_bytes = is_plain ? row->prefetch_kib * KIB : 0};
}

void upsi_finish_gpu_source(const upsi_unit *unit, upsi_text *source) {
  const upsi_tuning tuning = upsi_tune(unit, NULL);
  upsi_print(source, "constexpr u32 THREADS = %zu, RESIDENT_BLOCKS = %zu, CHUNK = %zu, MOST_CHUNKS = %zu;\n",
             tuning.threads, tuning.resident_blocks, tuning.chunk, tuning.most_chunks);
  upsi_print(source, "#include \"cuda/%s.cu\"\n", upsi_job_kernel(unit->job));
}

upsi_geometry upsi_cut(const upsi_tuning *tuning, const upsi_shape *shape) {
  upsi_geometry geometry = {
      .launch = {shape->outer, shape->length, shape->inner, shape->segments, .board = NULL}};
  tuning->cut(tuning, shape, &geometry);
  return geometry;
}
