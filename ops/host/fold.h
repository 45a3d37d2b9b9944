// Folds items that lie side by side. A tile is folded as a tree of neighbours, which keeps the order, leaves
// no chain of calls that wait for each other, and vectorizes.
#include "host/prefetch.h"
#include "host/runs.h"

enum {
  // A tile stays in the level 1 cache, and fits on any stack.
  UPS_TILE_ITEMS = UPS_ITEMS_IN(2 << 10),
  UPS_TREE_LEAVES = 4 * UPS_TILE_ITEMS,
  // Fewer items than this are folded one by one, as are items so wide that a tile holds few.
  UPS_TREE_MINIMUM = 32
};

UPS_FN ups_item ups_fold_four(const ups_args *a, ups_item w, ups_item x, ups_item y, ups_item z) {
  return ups_op(a, ups_op(a, w, x), ups_op(a, y, z));
}

UPS_FN ups_item ups_fold_array(const ups_args *a, const ups_item *items, uint64_t count) {
  ups_item fold = items[0];
  for (uint64_t j = 1; j < count; j++) {
    fold = ups_op(a, fold, items[j]);
    UPS_KEEP_SCALAR();
  }
  return fold;
}

UPS_SHARED void ups_fold_level(const ups_args *restrict a, ups_item *restrict to,
                               const ups_item *restrict from, uint64_t count) {
  for (uint64_t j = 0; j < count; j++)
    to[j] = ups_fold_four(a, from[4 * j], from[4 * j + 1], from[4 * j + 2], from[4 * j + 3]);
}

// Folds 4 * count items.
UPS_SHARED ups_item ups_fold_tree(const ups_args *restrict a, uint64_t first, uint64_t count) {
  ups_item wide[UPS_TILE_ITEMS], narrow[UPS_TILE_ITEMS / 4 + 3], *level = wide, *next = narrow;
  ups_item room[UPS_WINDOW_ROOM(UPS_TREE_LEAVES)];
  const ups_window in = ups_open_window(a, room, first, 4 * count);
  // Such a fold vectorizes as it stands, without a tree's shuffles.
  if (UPS_HOST_ANY_ORDER) {
    ups_item fold = ups_seen(a, in, first);
    for (uint64_t i = first + 1; i < first + 4 * count; i++) fold = ups_op(a, fold, ups_seen(a, in, i));
    return fold;
  }
  for (uint64_t j = 0, i = first; j < count;) {
    ups_prefetch_input(a, i + 2 * UPS_PREFETCH_DISTANCE, 4 * UPS_PREFETCH_ITEMS);
    for (const uint64_t end = ups_fewer(count, j + UPS_PREFETCH_ITEMS); j < end; j++, i += 4)
      wide[j] = ups_fold_four(a, ups_seen(a, in, i), ups_seen(a, in, i + 1), ups_seen(a, in, i + 2),
                              ups_seen(a, in, i + 3));
  }
  while (count >= UPS_TREE_MINIMUM / 2) {
    ups_item *const from = level;
    ups_fold_level(a, next, from, count / 4);
    for (uint64_t j = 0; j < count % 4; j++) {
      next[count / 4 + j] = from[count / 4 * 4 + j];
      UPS_KEEP_SCALAR();
    }
    count = count / 4 + count % 4, level = next, next = from;
  }
  return ups_fold_array(a, level, count);
}

// Extends `fold` by `count` items that are `stride` apart.
UPS_FN ups_item ups_fold_singly(const ups_args *a, ups_item fold, uint64_t first, uint64_t count,
                                uint64_t stride) {
  for (uint64_t j = 0; j < count; j++) {
    fold = ups_op(a, fold, ups_input(a, first + j * stride));
    UPS_KEEP_SCALAR();
  }
  return fold;
}

UPS_FN bool ups_is_worth_a_tree(ups_range range) {
  return UPS_TILE_ITEMS >= UPS_TREE_MINIMUM / 2 && range.end - range.first >= UPS_TREE_MINIMUM;
}

// Takes a tree's worth of items from the start of the range.
UPS_FN ups_item ups_take_tree(const ups_args *a, ups_range *range) {
  const uint64_t first = range->first, count = ups_fewer(range->end - first, UPS_TREE_LEAVES) / 4;
  range->first += 4 * count;
  return ups_fold_tree(a, first, count);
}

// The range is not empty.
UPS_FN ups_item ups_fold(const ups_args *a, ups_range range) {
  ups_item fold = ups_is_worth_a_tree(range) ? ups_take_tree(a, &range) : ups_input(a, range.first++);
  while (ups_is_worth_a_tree(range)) fold = ups_op(a, fold, ups_take_tree(a, &range));
  return ups_fold_singly(a, fold, range.first, range.end - range.first, 1);
}
