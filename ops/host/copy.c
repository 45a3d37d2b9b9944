// Transform and for-each, whose operator is part of the input.
#include "host/runs.h"
#include "host/stream.h"

typedef struct ups_copy_job {
  uint64_t length, pieces;
} ups_copy_job;

static size_t ups_copy_scratch(const ups_host_launch *launch) { return 0; }

static void ups_copy_piece(const void *restrict a, void *data, uint64_t task, uint32_t worker) {
  const ups_copy_job *job = data;
  const ups_range piece = ups_piece_at(job->length, job->pieces, task);
  const uint64_t first = piece.first, count = piece.end - first;
  if (UPS_GATHERS || !ups_should_stream(a, job->length)) {
    ups_move(a, true, true, NULL, first, count);
  } else {
    UPS_WRITE_EACH(a, true, first, count, ups_input(a, first + j), UPS_PREFETCH_DISTANCE);
    ups_end_writes(true);
  }
}

static void ups_copy(const ups_host_launch *launch, const void *a) {
  const uint64_t length = ups_run_length(launch, a);
  ups_copy_job job = {length, ups_piece_count(length)};
  launch->run_batch(&(ups_batch){ups_copy_piece, a, &job, job.pieces, ups_workers_for(launch, length)});
}

UPS_EXPORT_LOOP(ups_copy_scratch, ups_copy);
