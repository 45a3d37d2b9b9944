// An outer x length x inner array, seen as strips: neighbouring lanes that are worked on side by side, a row
// at a time. A flat job is one strip of one lane.
#ifndef UPS_HOST_STRIPS_H
#define UPS_HOST_STRIPS_H
#include "host/runs.h"

enum { UPS_STRIP_WIDTH = UPS_ITEMS_IN(4 << 10), UPS_SHORT_ITEMS = 64 };

typedef struct ups_strips {
  uint64_t length, inner, lanes;
  uint64_t width; // of all but the last strip of each outer index
  uint64_t per_outer, count;
  uint64_t block_rows, blocks; // the most rows in a block, and the blocks of one strip
  uint64_t group;              // how many strips make up a block, if they are that small
  uint32_t workers;
} ups_strips;

typedef struct ups_strip {
  uint64_t lane, item; // the first of each
  uint64_t width;
} ups_strip;

// With no items there are no strips, though there may be lanes.
UPS_FN ups_strips ups_cut_strips(const ups_host_launch *launch, uint64_t length) {
  const uint64_t outer = UPS_HOST_AXIS ? launch->outer : 1, inner = UPS_HOST_AXIS ? launch->inner : 1;
  ups_strips strips = {.length = length, .inner = inner, .lanes = outer * inner};
  if (!length || !strips.lanes) return strips;
  strips.width = ups_fewer(inner, UPS_STRIP_WIDTH);
  strips.per_outer = ups_divide_up(inner, UPS_STRIP_WIDTH);
  strips.count = outer * strips.per_outer;
  strips.block_rows = ups_fewer(length, UPS_BLOCK_ITEMS / strips.width);
  strips.blocks = ups_divide_up(length, strips.block_rows);
  strips.group = UPS_BLOCK_ITEMS / (strips.block_rows * strips.width);
  strips.workers = ups_workers_for(launch, strips.lanes * length);
  return strips;
}

UPS_FN bool ups_has_columns(const ups_strips *strips) { return UPS_HOST_AXIS && strips->inner > 1; }

// Whether there is so little to each outer index that plain loops, a lane at a time, are quickest.
UPS_FN bool ups_has_short_lanes(const ups_strips *strips) {
  return strips->length * strips->inner < UPS_SHORT_ITEMS && strips->per_outer == 1;
}

UPS_FN ups_strip ups_strip_at(const ups_strips *strips, uint64_t index) {
  if (!ups_has_columns(strips)) return (ups_strip){index, index * strips->length, 1};
  const uint64_t outer = index / strips->per_outer, column = index % strips->per_outer * UPS_STRIP_WIDTH;
  return (ups_strip){outer * strips->inner + column, outer * strips->length * strips->inner + column,
                     ups_fewer(strips->inner - column, UPS_STRIP_WIDTH)};
}

UPS_FN uint64_t ups_group_count(const ups_strips *strips) {
  return ups_divide_up(strips->count, strips->group);
}

UPS_FN ups_range ups_group_at(const ups_strips *strips, uint64_t index) {
  return ups_range_at(strips->count, strips->group, index);
}

UPS_FN void ups_write_empty_totals(const ups_args *a, uint64_t lanes) {
  for (uint64_t lane = 0; UPS_HAS_TOTAL && lane < lanes; lane++) {
    ups_total(a, lane, ups_empty(a, lane));
    UPS_KEEP_SCALAR();
  }
}

UPS_SHARED void ups_prepend_row(const ups_args *restrict a, const ups_item *restrict earlier,
                                ups_item *restrict row, uint64_t width) {
  for (uint64_t c = 0; c < width; c++) row[c] = ups_op(a, earlier[c], row[c]);
}

UPS_SHARED void ups_read_inits(const ups_args *restrict a, ups_item *restrict to, ups_strip strip) {
  for (uint64_t c = 0; c < strip.width; c++) to[c] = ups_init(a, strip.lane + c);
}

UPS_SHARED void ups_write_totals(const ups_args *restrict a, const ups_item *restrict from, ups_strip strip) {
  for (uint64_t c = 0; c < strip.width; c++) ups_total(a, strip.lane + c, from[c]);
}
#endif
