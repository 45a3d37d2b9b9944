// Moves consecutive items between iterators and buffers. Finding an item of a strided array takes a division
// per axis, so this finds only the first of each run, within which the items are evenly spaced.
#ifndef UPS_HOST_RUNS_H
#define UPS_HOST_RUNS_H
#include "host/blocks.h"

#define UPS_IS_THERE(...) || 1
// With strided arrays, loops do better to pass items through a buffer than to call ups_input or ups_output.
enum {
  UPS_GATHERS = 0 UPS_INPUT_LAYOUTS(UPS_IS_THERE, a),
  UPS_SCATTERS = 0 UPS_OUTPUT_LAYOUTS(UPS_IS_THERE, a)
};

// Rewrites a layout as one axis, which the compiler then sees no need to divide by. Returns how many items
// from i on that is right for.
UPS_FN uint64_t ups_straighten(int64_t *layout, int rank, uint64_t i) {
  int64_t *extent = layout + 1, *stride = extent + rank;
  const uint64_t step = stride[rank - 1],
                 run = rank > 1 ? extent[rank - 1] - i % extent[rank - 1] : UINT64_MAX;
  uint64_t origin = layout[0] - i * step;
#pragma GCC unroll 32
  for (int axis = rank - 1; axis; axis--) {
    origin += i % extent[axis] * stride[axis], i /= extent[axis];
    extent[axis] = 1;
  }
  layout[0] = origin + i * stride[0], stride[0] = step;
  return run;
}

#define UPS_STRAIGHTEN(layout, rank, size)                                                                   \
  run = ups_fewer(run, ups_straighten(layout, rank, i)), is_dense &= layout[rank + 1] == size;
#define UPS_FIX_STRIDE(layout, rank, size) layout[rank + 1] = size;
#define UPS_EACH_LAYOUT(X, a)                                                                                \
  if (reads) {                                                                                               \
    UPS_INPUT_LAYOUTS(X, a)                                                                                  \
  }                                                                                                          \
  if (writes) {                                                                                              \
    UPS_OUTPUT_LAYOUTS(X, a)                                                                                 \
  }

UPS_FN void ups_move_run(const ups_args *a, bool reads, bool writes, ups_item *buffer, uint64_t first,
                         uint64_t count) {
  // Strides are signed, and the compiler follows their products only with a signed index.
  for (int64_t i = first, j = 0; i < (int64_t)(first + count); i++, j++) {
    const ups_item item = reads ? ups_input(a, i) : buffer[j];
    if (writes)
      ups_output(a, i, item);
    else
      buffer[j] = item;
  }
}

// From the input if `reads`, else from the buffer; to the output if `writes`, else to the buffer.
UPS_FN void ups_move(const ups_args *a, bool reads, bool writes, ups_item *buffer, uint64_t first,
                     uint64_t count) {
  if (!(reads && UPS_GATHERS) && !(writes && UPS_SCATTERS)) {
    ups_move_run(a, reads, writes, buffer, first, count);
    return;
  }
  for (uint64_t i = first, run; i < first + count; i += run) {
    ups_args straight = *a;
    ups_item *items = reads && writes ? NULL : buffer + (i - first);
    bool is_dense = true;
    run = first + count - i;
    UPS_EACH_LAYOUT(UPS_STRAIGHTEN, &straight)
    // A constant stride lets the loop vectorize.
    if (is_dense) {
      UPS_EACH_LAYOUT(UPS_FIX_STRIDE, &straight)
      ups_move_run(&straight, reads, writes, items, i, run);
    } else {
      ups_move_run(&straight, reads, writes, items, i, run);
    }
  }
}

UPS_SHARED void ups_read_items(const ups_args *restrict a, ups_item *restrict to, uint64_t first,
                               uint64_t count) {
  ups_move(a, true, false, to, first, count);
}

UPS_SHARED void ups_write_items(const ups_args *restrict a, const ups_item *restrict from, uint64_t first,
                                uint64_t count) {
  ups_move(a, false, true, (ups_item *)from, first, count);
}

// A stretch of the input, which is in a buffer if UPS_GATHERS.
typedef struct ups_window {
  const ups_item *items;
  uint64_t first;
} ups_window;

// The room that a window on `count` items needs.
#define UPS_WINDOW_ROOM(count) (UPS_GATHERS ? (count) : 1)

UPS_FN ups_window ups_open_window(const ups_args *a, ups_item *room, uint64_t first, uint64_t count) {
  if (UPS_GATHERS) ups_read_items(a, room, first, count);
  return (ups_window){room, first};
}

// As ups_input(a, i).
UPS_FN ups_item ups_seen(const ups_args *a, ups_window window, uint64_t i) {
  return UPS_GATHERS ? window.items[i - window.first] : ups_input(a, i);
}
#endif
