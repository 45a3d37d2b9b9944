// Reduce, flat or along an axis. When there are few strips, each is cut into pieces that are folded apart
// and then joined in order.
#include "host/fold.h"
#include "host/strips.h"

// Reading several rows together keeps more of memory busy.
enum { UPS_ROWS_AT_ONCE = sizeof(ups_item) <= 16 ? 4 : 1 };

typedef struct ups_reduce_job {
  ups_strips strips;
  uint64_t pieces; // of one strip
  char *rows;      // one for each piece, or with whole strips for each worker
  size_t row_room;
} ups_reduce_job;

UPS_FN ups_reduce_job ups_plan_reduce(const ups_host_launch *launch, uint64_t length) {
  const ups_strips strips = ups_cut_strips(launch, length);
  const uint64_t pieces = strips.count ? ups_within(UPS_MAX_PIECES / strips.count, strips.blocks) : 1;
  return (ups_reduce_job){strips, pieces, launch->scratch, ups_room_for(strips.width)};
}

static size_t ups_reduce_scratch(const ups_host_launch *launch) {
  const ups_reduce_job job = ups_plan_reduce(launch, launch->length);
  if (job.pieces > 1) return job.strips.count * job.pieces * job.row_room;
  return ups_has_columns(&job.strips) ? job.strips.workers * job.row_room : 0;
}

UPS_FN ups_item *ups_scratch_row(const ups_reduce_job *job, uint64_t index) {
  return (ups_item *)(job->rows + index * job->row_room);
}

UPS_FN ups_item ups_after_init(const ups_args *a, uint64_t index, ups_item fold) {
  return UPS_HAS_INIT ? ups_op(a, ups_init(a, index), fold) : fold;
}

UPS_SHARED void ups_fold_rows(const ups_args *restrict a, ups_item *restrict folds, ups_strip strip,
                              uint64_t inner, ups_range rows) {
  ups_item room[UPS_WINDOW_ROOM(UPS_STRIP_WIDTH)];
  uint64_t row = rows.first;
  for (; !UPS_GATHERS && row + UPS_ROWS_AT_ONCE <= rows.end; row += UPS_ROWS_AT_ONCE)
    for (uint64_t c = 0; c < strip.width; c++) {
      ups_item fold = folds[c];
#pragma GCC unroll 4
      for (int k = 0; k < UPS_ROWS_AT_ONCE; k++)
        fold = ups_op(a, fold, ups_input(a, strip.item + (row + k) * inner + c));
      folds[c] = fold;
    }
  for (; row < rows.end; row++) {
    const ups_window input = ups_open_window(a, room, strip.item + row * inner, strip.width);
    for (uint64_t c = 0; c < strip.width; c++)
      folds[c] = ups_op(a, folds[c], ups_seen(a, input, input.first + c));
  }
}

// The piece that starts a strip takes in its init.
UPS_SHARED void ups_fold_piece(const ups_args *restrict a, const ups_strips *strips, ups_strip strip,
                               ups_range rows, ups_item *folds) {
  const bool has_init = UPS_HAS_INIT && !rows.first;
  if (!ups_has_columns(strips)) {
    const ups_item fold = ups_fold(a, (ups_range){strip.item + rows.first, strip.item + rows.end});
    *folds = has_init ? ups_after_init(a, strip.lane, fold) : fold;
    return;
  }
  if (has_init)
    ups_read_inits(a, folds, strip);
  else
    ups_read_items(a, folds, strip.item + rows.first++ * strips->inner, strip.width);
  ups_fold_rows(a, folds, strip, strips->inner, rows);
}

static void ups_reduce_piece(const void *a, void *data, uint64_t task, uint32_t worker) {
  const ups_reduce_job *job = data;
  ups_fold_piece(a, &job->strips, ups_strip_at(&job->strips, task / job->pieces),
                 ups_piece_at(job->strips.length, job->pieces, task % job->pieces),
                 ups_scratch_row(job, task));
}

UPS_FN void ups_write_folds(const ups_args *a, const ups_item *folds, ups_strip strip) {
  if (UPS_HOST_AXIS && strip.width > 1)
    ups_write_totals(a, folds, strip);
  else
    ups_total(a, strip.lane, *folds);
}

UPS_FN void ups_join_pieces(const ups_args *a, const ups_reduce_job *job, uint64_t index) {
  const ups_strip strip = ups_strip_at(&job->strips, index);
  ups_item *folds = ups_scratch_row(job, index * job->pieces);
  for (uint64_t piece = 1; piece < job->pieces; piece++) {
    ups_item *later = ups_scratch_row(job, index * job->pieces + piece);
    ups_prepend_row(a, folds, later, strip.width);
    folds = later;
  }
  ups_write_folds(a, folds, strip);
}

static void ups_reduce_whole_strips(const void *a, void *data, uint64_t task, uint32_t worker) {
  const ups_reduce_job *job = data;
  const ups_range group = ups_group_at(&job->strips, task);
  ups_item fold, *folds = ups_has_columns(&job->strips) ? ups_scratch_row(job, worker) : &fold;
  for (uint64_t index = group.first; index < group.end; index++) {
    const ups_strip strip = ups_strip_at(&job->strips, index);
    ups_fold_piece(a, &job->strips, strip, (ups_range){0, job->strips.length}, folds);
    ups_write_folds(a, folds, strip);
  }
}

static void ups_reduce_short_lanes(const void *restrict a, void *data, uint64_t task, uint32_t worker) {
  const ups_strips *strips = &((ups_reduce_job *)data)->strips;
  const uint64_t length = strips->length, inner = strips->inner;
  const ups_range group = ups_group_at(strips, task);
  for (uint64_t outer = group.first; outer < group.end; outer++)
    for (uint64_t c = 0; c < inner; c++) {
      const uint64_t lane = outer * inner + c, item = outer * length * inner + c;
      const ups_item first = ups_after_init(a, lane, ups_input(a, item));
      ups_total(a, lane, ups_fold_singly(a, first, item + inner, length - 1, inner));
    }
}

static void ups_reduce(const ups_host_launch *launch, const void *a) {
  ups_reduce_job job = ups_plan_reduce(launch, ups_run_length(launch, a));
  const ups_strips *strips = &job.strips;
  if (!strips->count) {
    ups_write_empty_totals(a, strips->lanes);
  } else if (job.pieces > 1) {
    launch->run_batch(&(ups_batch){ups_reduce_piece, a, &job, strips->count * job.pieces, strips->workers});
    for (uint64_t index = 0; index < strips->count; index++) ups_join_pieces(a, &job, index);
  } else {
    const bool is_short = UPS_HOST_AXIS && ups_has_short_lanes(strips);
    launch->run_batch(&(ups_batch){is_short ? ups_reduce_short_lanes : ups_reduce_whole_strips, a, &job,
                                   ups_group_count(strips), strips->workers});
  }
}

UPS_EXPORT_LOOP(ups_reduce_scratch, ups_reduce);
