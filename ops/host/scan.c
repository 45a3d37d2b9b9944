// Scan, flat or along an axis. With strips to spare, each worker takes whole ones. Otherwise they take a
// block at a time and pass the carry on in turn. The arithmetic is the same either way.
#include "host/scan_columns.h"
#include "host/scan_lane.h"
#ifdef UPS_HOST_SUMMAND
#include "host/scan_sums.h"
#endif

typedef struct ups_scan_job {
  const ups_host_launch *launch;
  ups_strips strips;
  size_t carry_room, worker_room;
  alignas(UPS_CACHE_LINE) ups_turn turn;
} ups_scan_job;

// Scratch holds a carry and a buffer for each worker. Workers that take turns all use the first carry.
UPS_FN ups_scan_job ups_plan_scan(const ups_host_launch *launch, uint64_t length) {
  const ups_strips strips = ups_cut_strips(launch, length);
  const size_t carry_room = ups_room_for(strips.width) + UPS_CACHE_LINE;
  const size_t buffer_room = ups_room_for((strips.block_rows + 1) * strips.width);
  return (ups_scan_job){launch, strips, carry_room, carry_room + buffer_room};
}

static size_t ups_scan_scratch(const ups_host_launch *launch) {
  const ups_scan_job job = ups_plan_scan(launch, launch->length);
  return ups_has_short_lanes(&job.strips) ? 0 : job.strips.workers * job.worker_room;
}

UPS_SHARED void ups_scan_block(const ups_args *a, ups_scan_job *job, uint64_t strip, uint64_t index,
                               uint32_t worker, ups_turn *turn) {
  const ups_strips *strips = &job->strips;
  char *scratch = job->launch->scratch, *own = scratch + worker * job->worker_room;
  const ups_range rows = ups_piece_at(strips->length, strips->blocks, index);
  const ups_block block = {.launch = job->launch,
                           .strip = ups_strip_at(strips, strip),
                           .length = strips->length,
                           .inner = strips->inner,
                           .first = rows.first,
                           .rows = rows.end - rows.first,
                           .ahead = (rows.end - rows.first) * (turn ? strips->workers : 1),
                           .buffer = (ups_item *)(own + job->carry_room),
                           .carry = turn ? scratch : own,
                           .turn = turn,
                           .ticket = strip * strips->blocks + index};
  if (ups_has_columns(strips))
    ups_scan_columns_block(a, &block);
  else
#ifdef UPS_HOST_SUMMAND
    ups_scan_sums_block(a, &block, strips->lanes * strips->length);
#else
    ups_scan_lane_block(a, &block);
#endif
}

static void ups_scan_in_turn(const void *a, void *data, uint64_t task, uint32_t worker) {
  ups_scan_job *job = data;
  ups_scan_block(a, job, task / job->strips.blocks, task % job->strips.blocks, worker, &job->turn);
}

static void ups_scan_whole_strips(const void *a, void *data, uint64_t task, uint32_t worker) {
  ups_scan_job *job = data;
  const ups_range group = ups_group_at(&job->strips, task);
  for (uint64_t strip = group.first; strip < group.end; strip++)
    for (uint64_t index = 0; index < job->strips.blocks; index++)
      ups_scan_block(a, job, strip, index, worker, NULL);
}

static void ups_scan_short_lanes(const void *restrict a, void *data, uint64_t task, uint32_t worker) {
  const ups_strips *strips = &((ups_scan_job *)data)->strips;
  const uint64_t length = strips->length, inner = UPS_HOST_AXIS ? strips->inner : 1;
  const ups_range group = ups_group_at(strips, task);
  for (uint64_t outer = group.first; outer < group.end; outer++)
    for (uint64_t c = 0; c < inner; c++)
      ups_scan_short_lane(a, (ups_lane){outer * length * inner + c, length, inner}, outer * inner + c);
}

static void ups_scan(const ups_host_launch *launch, const void *a) {
  ups_scan_job job = ups_plan_scan(launch, ups_run_length(launch, a));
  const ups_strips *strips = &job.strips;
  if (!strips->count) {
    ups_write_empty_totals(a, strips->lanes);
    return;
  }
  ups_batch batch = {ups_scan_whole_strips, a, &job, ups_group_count(strips), strips->workers};
  if (ups_has_short_lanes(strips)) {
    batch.task = ups_scan_short_lanes;
  } else if (strips->workers > 1 && strips->blocks > 1 && strips->count < 8 * strips->workers) {
    batch.task = ups_scan_in_turn;
    batch.task_count = strips->count * strips->blocks;
  }
  launch->run_batch(&batch);
}

UPS_EXPORT_LOOP(ups_scan_scratch, ups_scan);
