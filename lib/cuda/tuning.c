// The sizes of every kernel's blocks, as measured on an H100.
#include "cuda/geometry.h"
#include <string.h>

// What a row asks of a job. CONVERTS is any input but a pointer to items.
enum { ANY, CONVERTS = 1, GATHERS = 2, SCATTERS = 4, REDUCES = 8 };

// The first row that fits the kernel, the job and the item's size applies.
// - Farther ahead than these prefetches, L2 evicts lines before their use.
// - With no count of resident blocks, the compiler saves registers by waiting for one read at a time.
// - Gathers and scatters need the L1 cache that smaller tiles leave.
static const struct row {
  const char *kernel;
  unsigned traits;
  size_t largest_item, threads, resident_blocks, tile_kib, prefetch_kib;
  upsi_cutter *cut;
} table[] = {
    {"lanes", CONVERTS | REDUCES, 8, 256, 4, 48, 0, upsi_cut_lanes},
    {"lanes", CONVERTS | REDUCES, 16, 256, 4, 32, 0, upsi_cut_lanes},
    {"lanes", REDUCES, 8, 256, 4, 48, 2048, upsi_cut_lanes},
    {"lanes", CONVERTS, 8, 256, 5, 32, 0, upsi_cut_lanes},
    {"lanes", CONVERTS, 32, 256, 0, 32, 0, upsi_cut_lanes},
    {"lanes", ANY, 8, 256, 6, 32, 2048, upsi_cut_lanes},
    {"lanes", ANY, 32, 256, 0, 32, 2048, upsi_cut_lanes},
    {"lanes", ANY, 128, 64, 0, 32, 2048, upsi_cut_lanes},
    {"lanes", ANY, UPSI_MAX_ITEM, 32, 1, 15, 2048, upsi_cut_lanes},
    {"segments", CONVERTS, 8, 128, 4, 23, 0, upsi_cut_segments},
    {"segments", ANY, 8, 128, 6, 23, 0, upsi_cut_segments},
    {"segments", ANY, 128, 128, 0, 23, 0, upsi_cut_segments},
    {"segments", ANY, UPSI_MAX_ITEM, 32, 0, 15, 0, upsi_cut_segments},
    {"partition", ANY, 2, 256, 0, 31, 2048, upsi_cut_flat},
    {"partition", CONVERTS, 8, 128, 8, 23, 0, upsi_cut_flat},
    {"partition", CONVERTS, 16, 64, 8, 25, 0, upsi_cut_flat},
    {"partition", CONVERTS, 32, 128, 0, 39, 0, upsi_cut_flat},
    {"partition", ANY, 32, 128, 0, 39, 2048, upsi_cut_flat},
    {"partition", ANY, 256, 128, 0, 56, 2048, upsi_cut_flat},
    {"copy", ANY, 32, 128, 0, 11, 0, upsi_cut_flat},
    {"scan", SCATTERS, 8, 256, 0, 15, 0, upsi_cut_flat},
    {NULL, GATHERS, 8, 128, 6, 15, 0, upsi_cut_flat},
    {"difference", CONVERTS, 8, 128, 8, 23, 0, upsi_cut_flat},
    {"difference", ANY, 32, 128, 5, 39, 1024, upsi_cut_flat},
    {"reduce", CONVERTS, 32, 128, 6, 31, 0, upsi_cut_flat},
    {"scan", CONVERTS, 8, 128, 6, 31, 1024, upsi_cut_flat},
    {"scan", CONVERTS, 16, 128, 5, 44, 1024, upsi_cut_flat},
    {NULL, ANY, 2, 128, 6, 31, 2048, upsi_cut_flat},
    {NULL, ANY, 8, 128, 0, 31, 2048, upsi_cut_flat},
    {NULL, ANY, 16, 128, 0, 44, 2048, upsi_cut_flat},
    {NULL, ANY, 128, 128, 0, 56, 2048, upsi_cut_flat},
    {NULL, ANY, 256, 64, 0, 56, 2048, upsi_cut_flat},
    {NULL, ANY, UPSI_MAX_ITEM, 32, 1, 56, 2048, upsi_cut_flat},
};

// Items per thread where nothing is staged. A thread spends about as many calls on its neighbours' totals.
enum { UNSTAGED_ITEMS = 31 };

static unsigned traits_of(const upsi_unit *unit) {
  const upsi_job *job = unit->job;
  const ups_iter *input = job->iter[UPSI_INPUT];
  const bool is_plain =
      input->kind == UPSI_POINTER && input->type->size == unit->item->size && !job->iter[UPSI_KEYS];
  return (is_plain ? 0 : CONVERTS) | (unit->gathers ? GATHERS : 0) | (unit->scatters ? SCATTERS : 0) |
         (job->algorithm == UPSI_REDUCE ? REDUCES : 0);
}

static bool fits(const struct row *row, const upsi_unit *unit) {
  return unit->item->size <= row->largest_item && !(row->traits & ~traits_of(unit)) &&
         (!row->kernel || !strcmp(row->kernel, upsi_job_kernel(unit->job)));
}

static upsi_staging staging_of(const upsi_unit *unit) {
  const char *kernel = upsi_job_kernel(unit->job);
  const bool is_reduce = !strcmp(kernel, "reduce");
  if (unit->item->size > 256 && (is_reduce || !strcmp(kernel, "scan"))) return UPSI_STAGES_NOTHING;
  const bool is_small = unit->item->size <= 32 && unit->input_bytes <= 32;
  return is_reduce && is_small && (traits_of(unit) & (CONVERTS | GATHERS)) == CONVERTS ? UPSI_STAGES_LEAVES
                                                                                       : UPSI_STAGES_ITEMS;
}

// The fewest items that make whole 16-byte words (of one leaf, at least), within what registers can hold.
static size_t chunk_of(const upsi_unit *unit, upsi_staging staging) {
  const size_t size = unit->item->size;
  const bool by_leaves = staging == UPSI_STAGES_LEAVES;
  const size_t grain = by_leaves ? most(1, unit->input_grain) : size;
  const size_t held = by_leaves ? most(unit->input_bytes, size / 2) : size;
  size_t chunk = 1;
  while (chunk * grain % 16 && 2 * chunk * held <= 64) chunk *= 2;
  return chunk;
}

upsi_tuning upsi_tune(const upsi_unit *unit, const upsi_gpu_limits *limits) {
  const upsi_job *job = unit->job;
  const size_t size = unit->item->size;
  const struct row *row = table;
  while (!fits(row, unit)) row++;
  const upsi_staging staging = staging_of(unit);
  const size_t chunk = chunk_of(unit, staging);
  const size_t staged = staging == UPSI_STAGES_ITEMS    ? size
                        : staging == UPSI_STAGES_LEAVES ? unit->input_bytes
                                                        : 0;
  size_t tile_bytes = row->tile_kib * KIB;
  if (job->algorithm == UPSI_PARTITION && has_mask(job)) tile_bytes = least(tile_bytes, 33 * KIB);
  if (limits) tile_bytes = least(tile_bytes, (uint64_t)limits->shared_per_multiprocessor / 2);
  const size_t chunks = staging == UPSI_STAGES_NOTHING
                            ? UNSTAGED_ITEMS
                            : tile_bytes / (row->threads * chunk * most(1, staged + has_mask(job)));
  return (upsi_tuning){.cut = row->cut,
                       .unit = unit,
                       .threads = row->threads,
                       .resident_blocks = row->resident_blocks,
                       .chunk = chunk,
                       .most_chunks = (most(1, chunks) - 1) | 1,
                       .staging = staging,
                       .staged_bytes = staged,
                       .tile_bytes = tile_bytes,
                       .prefetch_bytes = staged ? row->prefetch_kib * KIB : 0};
}

size_t upsi_most_registers(const upsi_unit *unit) {
  enum { PER_MULTIPROCESSOR = 65536, QUARTERS = 4, GRAIN = 8, PER_THREAD = 255 };
  const upsi_tuning tuning = upsi_tune(unit, NULL);
  const size_t warps = most(1, divide_up(tuning.threads / 32 * tuning.resident_blocks, QUARTERS));
  return least(PER_MULTIPROCESSOR / QUARTERS / (warps * 32) / GRAIN * GRAIN, PER_THREAD);
}

void upsi_finish_gpu_source(const upsi_unit *unit, upsi_text *source) {
  const upsi_tuning tuning = upsi_tune(unit, NULL);
  upsi_print(source, "constexpr u32 THREADS = %zu, RESIDENT_BLOCKS = %zu, CHUNK = %zu, MOST_CHUNKS = %zu;\n",
             tuning.threads, tuning.resident_blocks, tuning.chunk, tuning.most_chunks);
  upsi_print(source, "#define STAGES_LEAVES %d\n#define STAGES_NOTHING %d\n",
             tuning.staging == UPSI_STAGES_LEAVES, tuning.staging == UPSI_STAGES_NOTHING);
  upsi_print(source, "#include \"cuda/%s.cu\"\n", upsi_job_kernel(unit->job));
}

upsi_geometry upsi_cut(const upsi_tuning *tuning, const upsi_shape *shape) {
  upsi_geometry geometry = {
      .launch = {shape->outer, shape->length, shape->inner, shape->segments, .board = NULL}};
  tuning->cut(tuning, shape, &geometry);
  return geometry;
}
