// Adjacent difference, over the pairs of neighbours. The items at which pieces meet are read before any
// piece starts, and a piece reads each tile before it writes there, so this works in place.
#include "host/runs.h"
#include "host/stream.h"

enum { UPS_DIFFERENCE_ITEMS = UPS_ITEMS_IN(1 << 10) };

typedef struct ups_difference_job {
  uint64_t pairs, pieces;
  ups_item *edges; // the first item of each piece, and then the very last item
} ups_difference_job;

static size_t ups_difference_scratch(const ups_host_launch *launch) {
  return ups_room_for(ups_piece_count(launch->length) + 1);
}

UPS_SHARED void ups_write_pairs(const ups_args *restrict a, bool streams, const ups_item *restrict items,
                                uint64_t first, uint64_t count) {
  UPS_WRITE_EACH(a, streams, first + !UPS_RIGHT, count,
                 ups_op(a, items[j + !UPS_RIGHT], items[j + UPS_RIGHT]), UPS_PREFETCH_DISTANCE);
}

static void ups_difference_piece(const void *restrict a, void *data, uint64_t task, uint32_t worker) {
  const ups_difference_job job = *(ups_difference_job *)data;
  const ups_range piece = ups_piece_at(job.pairs, job.pieces, task);
  const bool streams = ups_should_stream(a, job.pairs);
  const bool needs_tile = !UPS_INPUT_IS_PLAIN || !UPS_OUTPUT_IS_PLAIN || ups_is_in_place(a);
  ups_item tile[1 + UPS_DIFFERENCE_ITEMS];
  tile[0] = job.edges[task];
  for (uint64_t first = piece.first, count; first < piece.end; first += count) {
    const uint64_t place = first + !UPS_RIGHT, head = ups_items_to_line(a, streams, place);
    count = ups_fewer(piece.end - first, !needs_tile ? UINT64_MAX : head ? head : UPS_DIFFERENCE_ITEMS);
    const bool is_last = first + count == piece.end;
    if (needs_tile) {
      ups_move(a, true, false, tile + 1, first + 1, count - is_last);
      if (is_last) tile[count] = job.edges[task + 1];
    }
    ups_write_pairs(a, streams, needs_tile ? tile : ups_plain_input(a) + first, first, count);
    if (needs_tile) tile[0] = tile[count];
  }
  ups_end_writes(streams);
}

static void ups_difference(const ups_host_launch *launch, const void *a) {
  const uint64_t length = ups_run_length(launch, a), pairs = length - 1;
  if (!length) return;
  ups_difference_job job = {pairs, ups_piece_count(pairs), (ups_item *)launch->scratch};
  for (uint64_t piece = 0; piece < job.pieces; piece++) {
    job.edges[piece] = ups_input(a, ups_piece_at(pairs, job.pieces, piece).first);
    UPS_KEEP_SCALAR();
  }
  job.edges[job.pieces] = ups_input(a, pairs);
  ups_output(a, UPS_RIGHT ? pairs : 0, job.edges[UPS_RIGHT ? job.pieces : 0]);
  launch->run_batch(&(ups_batch){ups_difference_piece, a, &job, job.pieces, ups_workers_for(launch, length)});
}

UPS_EXPORT_LOOP(ups_difference_scratch, ups_difference);
