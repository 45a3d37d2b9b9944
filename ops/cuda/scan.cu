// Scan, whole or by segment. Each thread folds its items, learns the fold of all before them, and walks them
// again. A tile writes only what it has read, so scanning in place is safe. The last tile writes the total
// after every tile has published, and so after each has read the initial value: the two may share memory.
#include "cuda/look_back.cuh"

// The fold of some items, from the last head among them.
struct run {
  item value;
#if UPS_HAS_MASK
  u32 has_head;
#else
  static constexpr u32 has_head = 0;
#endif
};

UPS_FN void run_block(const ups_launch &launch, arguments a) {
  const item_join op{a};
  const tile t(launch, a, blockIdx.x);
  if (!t.items) {
    if (t.index == 0 && threadIdx.x == 0) ups_total(a, 0, ups_empty(a, 0));
    return;
  }
  auto &others = look_back<run>::of(launch);
  item &shared_init = *(item *)(&others + 1);
  if (UPS_HAS_INIT && threadIdx.x == THREADS - 1) shared_init = ups_init(a, 0);
  // Going backwards, a segment starts where the next item in memory is a head.
  t.load(launch, a, t.index + launch.ahead, UPS_REVERSE);
  const auto is_head = [&](u32 k) { return UPS_HAS_MASK && dynamic_shared()[launch.mask + t.place(k)]; };
  const auto join = [&](run earlier, const run &later) {
    if (later.has_head) return later;
    earlier.value = op(earlier.value, later.value);
    return earlier;
  };

  maybe<item> x{};
  run mine{};
  t.walk<false>(a, [&](const item &next, u32 k) {
#if UPS_HAS_MASK
    if (is_head(k)) x.present = false, mine.has_head = true;
#endif
    x.append(next, op);
  });
  mine.value = x.value;
  const u32 busy = t.busy_lanes();
  mine = warp_scan(mine, busy, join);
  if (lane_index() + 1 == busy) others.warp_total() = mine;
  maybe<run> before{shuffle_up(mine, 1), lane_index() > 0};
  const board b{launch.board, launch.epoch, false};
  others.fetch(b, t, others.announce(b, t, join), true, join);

  if (t.thread_items) {
    others.prepend_before(t, warp_index(), before, join);
    x = {before.value.value, before.present};
    const maybe<item> start{UPS_HAS_INIT ? shared_init : x.value, UPS_HAS_INIT};
    if (UPS_HAS_INIT) x.prepend(start.value, op);
    t.walk<true>(a, [&](item &next, u32 k) {
      if (is_head(k)) x = start;
      const item earlier = x.value;
      x.append(next, op);
      next = UPS_EXCLUSIVE ? earlier : x.value;
    });
    if (UPS_HAS_TOTAL && t.holds_last_item()) ups_total(a, 0, x.value);
  }
  t.store(a);
}
