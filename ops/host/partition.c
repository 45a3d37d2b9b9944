// Partition. A block sorts its items into lists in scratch; then, in its turn, it learns where each list goes
// and moves those places on; then it writes the lists. It writes only over items of its own or of earlier
// blocks, which have all been read by then, so select works in place.
#include "host/prefetch.h"
#include "host/runs.h"

enum { UPS_SELECTED, UPS_SECOND, UPS_REJECTED, UPS_LISTS };
enum {
  UPS_KEEPS_REST = UPS_HAS_REST || UPS_REST_BACKWARD,
  UPS_STORED_LISTS = 1 + UPS_HAS_SECOND_OP + UPS_KEEPS_REST,
  // Storing a small item in every list costs less than a branch that cannot be predicted.
  UPS_STORES_BLINDLY = sizeof(ups_item) <= 32,
  UPS_BUNCH_ITEMS = UPS_STORES_BLINDLY ? 256 : UPS_ITEMS_IN(8 << 10)
};

typedef struct ups_lengths {
  uint64_t of[UPS_LISTS];
} ups_lengths;

typedef struct ups_partition_job {
  const ups_host_launch *launch;
  uint64_t length;
  alignas(UPS_CACHE_LINE) ups_turn turn;
  ups_lengths written;
  // The mask of a block's first item may compare keys that the block before overwrites, so that block reads
  // it.
  bool next_mask;
} ups_partition_job;

UPS_FN size_t ups_list_room(uint64_t length) { return ups_room_for(ups_fewer(length, UPS_BLOCK_ITEMS)); }

static size_t ups_partition_scratch(const ups_host_launch *launch) {
  return ups_workers_for(launch, launch->length) * UPS_STORED_LISTS * ups_list_room(launch->length);
}

UPS_FN void ups_append_if(bool belongs, ups_item *list, uint64_t *length, ups_item item) {
  if (UPS_STORES_BLINDLY || belongs) list[*length] = item;
  *length += belongs;
}

// Returns how many flags are set.
UPS_FN uint64_t ups_read_mask(const ups_args *a, bool *flags, uint64_t first, uint64_t count) {
  uint16_t set = 0;
  ups_prefetch_mask(a, first + UPS_PREFETCH_DISTANCE, UPS_BUNCH_ITEMS);
  for (uint64_t j = 0; j < count; j++) set += flags[j] = ups_mask(a, first + j);
  return set;
}

// A select in which nearly all flags agree, so that branches on eight of them at once can be predicted.
UPS_FN uint64_t ups_select_by_eights(const ups_args *a, ups_window input, const bool *flags, ups_item *list,
                                     uint64_t length) {
  for (uint64_t j = 0, eight; j < UPS_BUNCH_ITEMS; j += 8) {
    const uint64_t i = input.first + j;
    ups_prefetch_input(a, i + UPS_PREFETCH_DISTANCE, 8);
    memcpy(&eight, flags + j, sizeof eight);
    if (eight == 0x0101010101010101) {
      for (int k = 0; k < 8; k++) list[length++] = ups_seen(a, input, i + k);
    } else if (eight) {
      for (int k = 0; k < 8; k++) ups_append_if(flags[j + k], list, &length, ups_seen(a, input, i + k));
    }
  }
  return length;
}

UPS_SHARED ups_lengths ups_fill_lists(const ups_args *restrict a, ups_range block,
                                      ups_item *restrict selected, ups_item *restrict second,
                                      ups_item *restrict rejected) {
  ups_lengths lengths = {{0}};
  ups_item room[UPS_WINDOW_ROOM(UPS_BUNCH_ITEMS)];
  bool flags[UPS_BUNCH_ITEMS];
  for (uint64_t first = block.first; first < block.end; first += UPS_BUNCH_ITEMS) {
    const uint64_t count = ups_fewer(block.end - first, UPS_BUNCH_ITEMS);
    const uint64_t set = UPS_HAS_MASK ? ups_read_mask(a, flags, first, count) : 0;
    const bool is_lopsided = UPS_HAS_MASK && !UPS_KEEPS_REST && 32 * ups_fewer(set, count - set) <= count;
    if (is_lopsided && !set) continue;
    const ups_window input = ups_open_window(a, room, first, count);
    if (UPS_STORES_BLINDLY && is_lopsided && count == UPS_BUNCH_ITEMS) {
      lengths.of[UPS_SELECTED] = ups_select_by_eights(a, input, flags, selected, lengths.of[UPS_SELECTED]);
      continue;
    }
    for (uint64_t j = 0; j < count;) {
      ups_prefetch_input(a, first + j + UPS_PREFETCH_DISTANCE, UPS_PREFETCH_ITEMS);
      for (const uint64_t end = ups_fewer(count, j + UPS_PREFETCH_ITEMS); j < end; j++) {
        const ups_item item = ups_seen(a, input, first + j);
#if UPS_HAS_MASK
        const bool is_selected = flags[j], is_second = false;
#elif UPS_HAS_SECOND_OP
        const bool is_selected = ups_op(a, item), is_second = !is_selected && ups_second_op(a, item);
#else
        const bool is_selected = ups_op(a, item), is_second = false;
#endif
        ups_append_if(is_selected, selected, &lengths.of[UPS_SELECTED], item);
        if (UPS_HAS_SECOND_OP) ups_append_if(is_second, second, &lengths.of[UPS_SECOND], item);
        if (UPS_KEEPS_REST)
          ups_append_if(!is_selected & !is_second, rejected, &lengths.of[UPS_REJECTED], item);
      }
    }
  }
  return lengths;
}

UPS_FN void ups_write_list(const ups_args *a, int list, const ups_item *items, uint64_t count, uint64_t place,
                           uint64_t length) {
  for (uint64_t j = 0; j < count; j++) {
    if (list == UPS_SELECTED)
      ups_output(a, place + j, items[j]);
    else if (list == UPS_SECOND)
      ups_second_output(a, place + j, items[j]);
    else if (UPS_REST_BACKWARD)
      ups_output(a, length - 1 - (place + j), items[j]);
    else
      ups_rest(a, place + j, items[j]);
  }
}

static void ups_partition_block(const void *restrict a, void *data, uint64_t task, uint32_t worker) {
  ups_partition_job *job = data;
  const uint64_t length = job->length;
  const size_t room = ups_list_room(length);
  char *own = job->launch->scratch + worker * UPS_STORED_LISTS * room;
  ups_item *selected = (ups_item *)own, *second = (ups_item *)(own + room);
  ups_item *rejected = (ups_item *)(own + (1 + UPS_HAS_SECOND_OP) * room);

  // Under a mask the first item waits for the turn, and is then written alone.
  ups_range block = ups_range_at(length, UPS_BLOCK_ITEMS, task);
  ups_item first;
  if (UPS_HAS_MASK) first = ups_input(a, block.first++);
  const ups_lengths lengths = ups_fill_lists(a, block, selected, second, rejected);
  const bool next_mask = UPS_HAS_MASK && block.end < length && ups_mask(a, block.end);

  job->launch->take_turn(&job->turn, task);
  ups_lengths places = job->written;
  const int first_list = job->next_mask ? UPS_SELECTED : UPS_REJECTED;
  places.of[first_list] += UPS_HAS_MASK;
  for (int list = 0; list < UPS_LISTS; list++) job->written.of[list] = places.of[list] + lengths.of[list];
  job->next_mask = next_mask;
  job->launch->end_turn(&job->turn);

  if (UPS_HAS_MASK) ups_write_list(a, first_list, &first, 1, places.of[first_list] - 1, length);
  ups_write_list(a, UPS_SELECTED, selected, lengths.of[UPS_SELECTED], places.of[UPS_SELECTED], length);
  if (UPS_HAS_SECOND_OP)
    ups_write_list(a, UPS_SECOND, second, lengths.of[UPS_SECOND], places.of[UPS_SECOND], length);
  if (UPS_KEEPS_REST)
    ups_write_list(a, UPS_REJECTED, rejected, lengths.of[UPS_REJECTED], places.of[UPS_REJECTED], length);
}

static void ups_partition(const ups_host_launch *launch, const void *a) {
  const uint64_t length = ups_run_length(launch, a);
  ups_partition_job job = {launch, length, .next_mask = UPS_HAS_MASK && length && ups_mask(a, 0)};
  launch->run_batch(&(ups_batch){ups_partition_block, a, &job, ups_divide_up(length, UPS_BLOCK_ITEMS),
                                 ups_workers_for(launch, length)});
  ups_counts(a, 0, job.written.of[UPS_SELECTED]);
  if (UPS_HAS_SECOND_OP) ups_counts(a, 1, job.written.of[UPS_SECOND]);
}

UPS_EXPORT_LOOP(ups_partition_scratch, ups_partition);
