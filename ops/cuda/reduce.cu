// Reduce, in operand order. Most tiles publish their total and end; those that end a group pass its total on,
// and the last one folds what is left.
#include "cuda/look_back.cuh"
#if STAGES_LEAVES
#include "cuda/leaves.cuh"
#endif

UPS_FN void run_block(const ups_launch &launch, arguments a) {
  const item_join op{a};
  const tile t(launch, a, blockIdx.x);
  if (!t.items) {
    if (t.index == 0 && threadIdx.x == 0) ups_total(a, 0, ups_empty(a, 0));
    return;
  }
  maybe<item> x{};
#if STAGES_LEAVES
  t.prefetch(a, t.index + launch.ahead);
  x.value = fold_leaves(t, op UPS_INPUT_LEAVES(LEAF, a));
#else
  t.load(launch, a, t.index + launch.ahead);
  t.walk<false>(a, [&](const item &next, u32) { x.append(next, op); });
#endif
  const u32 busy = t.busy_lanes();
  const item mine = warp_scan(x.value, busy, op);
  auto &others = look_back<item>::of(launch);
  if (lane_index() + 1 == busy) others.warp_total() = mine;
  const board b{launch.board, launch.epoch, false};
  others.fetch(b, t, others.announce(b, t, op), t.is_last, op);
  if (!t.is_last || threadIdx.x) return;
  x.present = false;
  others.prepend_before(t, t.busy_warps(), x, op);
  ups_total(a, 0, UPS_HAS_INIT ? op(ups_init(a, 0), x.value) : x.value);
}
