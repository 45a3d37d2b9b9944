// Adjacent difference, over the pairs of neighbours. The items at which pieces meet are read before any
// piece starts, and a piece reads each tile before it writes there, so this works in place.
#include "host/prefetch.h"

enum { UPS_DIFFERENCE_ITEMS = UPS_ITEMS_IN(1 << 10) };

typedef struct ups_difference_job {
  uint64_t pairs, pieces;
  ups_item *edges; // the first item of each piece, and then the very last item
} ups_difference_job;

static size_t ups_difference_scratch(const ups_host_launch *launch) {
  return ups_room_for(ups_piece_count(launch->length) + 1);
}

static void ups_difference_piece(const void *restrict a, void *data, uint64_t task, uint32_t worker) {
  const ups_difference_job job = *(ups_difference_job *)data;
  const ups_range piece = ups_piece_at(job.pairs, job.pieces, task);
  ups_item tile[1 + UPS_DIFFERENCE_ITEMS];
  tile[0] = job.edges[task];
  for (uint64_t first = piece.first, count; first < piece.end; first += count) {
    count = ups_fewer(piece.end - first, UPS_DIFFERENCE_ITEMS);
    ups_prefetch_input(a, first + UPS_PREFETCH_DISTANCE, UPS_DIFFERENCE_ITEMS);
    ups_prefetch_output(a, first + UPS_PREFETCH_DISTANCE, UPS_DIFFERENCE_ITEMS);
    const bool is_last = first + count == piece.end;
    for (uint64_t j = 1; j <= count - is_last; j++) tile[j] = ups_input(a, first + j);
    if (is_last) tile[count] = job.edges[task + 1];
    for (uint64_t j = 0; j < count; j++)
      ups_output(a, first + j + !UPS_RIGHT, ups_op(a, tile[j + !UPS_RIGHT], tile[j + UPS_RIGHT]));
    tile[0] = tile[count];
  }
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
