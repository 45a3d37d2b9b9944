// Reduce by offsets. Workers take groups of segments and leave out the huge ones, which they then share, one
// at a time. How a segment is folded depends on its length alone.
#include "host/fold.h"

enum { UPS_HUGE_SEGMENT = 16 * UPS_BLOCK_ITEMS, UPS_MAX_GROUP = 1024 };

typedef struct ups_segments_job {
  uint64_t length, segments, group;
  ups_item empty; // also the init, read before any total can overwrite it
  _Atomic bool has_huge;
} ups_segments_job;

typedef struct ups_huge_job {
  ups_range segment;
  uint64_t pieces;
  ups_item *folds;
} ups_huge_job;

static size_t ups_segments_scratch(const ups_host_launch *launch) {
  return launch->length < UPS_HUGE_SEGMENT ? 0 : ups_room_for(UPS_MAX_PIECES);
}

UPS_FN ups_range ups_segment_at(const ups_args *a, uint64_t length, uint64_t index) {
  const uint64_t end = ups_clamp(ups_ends(a, index), length);
  return (ups_range){ups_clamp(ups_begins(a, index), end), end};
}

UPS_FN bool ups_is_huge(ups_range segment) { return segment.end - segment.first >= UPS_HUGE_SEGMENT; }

UPS_FN void ups_write_segment(const ups_args *a, const ups_segments_job *job, uint64_t index, ups_item fold) {
  ups_total(a, index, UPS_HAS_INIT ? ups_op(a, job->empty, fold) : fold);
}

static void ups_reduce_group(const void *restrict a, void *data, uint64_t task, uint32_t worker) {
  ups_segments_job *job = data;
  const uint64_t length = job->length;
  const ups_range group = ups_range_at(job->segments, job->group, task);
  for (uint64_t index = group.first; index < group.end; index++) {
    const ups_range segment = ups_segment_at(a, length, index);
    if (ups_is_huge(segment))
      job->has_huge = true;
    else if (segment.first == segment.end)
      ups_total(a, index, job->empty);
    else
      ups_write_segment(a, job, index, ups_fold(a, segment));
  }
}

static void ups_fold_piece(const void *restrict a, void *data, uint64_t task, uint32_t worker) {
  const ups_huge_job *job = data;
  const uint64_t first = job->segment.first;
  const ups_range piece = ups_piece_at(job->segment.end - first, job->pieces, task);
  job->folds[task] = ups_fold(a, (ups_range){first + piece.first, first + piece.end});
}

UPS_FN ups_item ups_fold_huge(const ups_host_launch *launch, const ups_args *a, ups_range segment) {
  const uint64_t count = segment.end - segment.first;
  ups_huge_job job = {segment, ups_piece_count(count), (ups_item *)launch->scratch};
  launch->run_batch(&(ups_batch){ups_fold_piece, a, &job, job.pieces, ups_workers_for(launch, count)});
  return ups_fold_array(a, job.folds, job.pieces);
}

static void ups_reduce_segments(const ups_host_launch *launch, const void *a) {
  const uint64_t length = ups_run_length(launch, a), segments = launch->segments;
  if (!segments) return;
  const uint32_t workers = ups_workers_for(launch, length > segments ? length : segments);
  ups_segments_job job = {length, segments, ups_within(segments / (16 * workers), UPS_MAX_GROUP),
                          ups_empty(a, 0)};
  launch->run_batch(&(ups_batch){ups_reduce_group, a, &job, ups_divide_up(segments, job.group), workers});
  if (!job.has_huge) return;
  for (uint64_t index = 0; index < segments; index++) {
    const ups_range segment = ups_segment_at(a, length, index);
    if (ups_is_huge(segment)) ups_write_segment(a, &job, index, ups_fold_huge(launch, a, segment));
  }
}

UPS_EXPORT_LOOP(ups_segments_scratch, ups_reduce_segments);
