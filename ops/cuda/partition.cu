// Stable partition. A warp goes through its staged items 32 at a time, noting which are selected; learns how
// many were selected before it; and goes through them again, storing each in its place.
//
// A select in place writes over items of earlier tiles. Each of those has staged its items before it
// publishes, and publishing then releases while awaiting acquires.
#include "cuda/look_back.cuh"

constexpr u32 WAYS = 1 + UPS_HAS_SECOND_OP;

struct counts {
  u64 of[WAYS];
};

// Which of 32 consecutive items go to each of the selected outputs.
struct alignas(4 * WAYS) votes {
  u32 of[WAYS];
};

UPS_FN void write_counts(arguments a, const counts &all) {
  for (u32 way = 0; way < WAYS; way++) ups_counts(a, way, all.of[way]);
}

KERNEL {
  const arguments a = &args;
  const tile t(launch, a, blockIdx.x);
  if (!t.items) {
    if (t.index == 0 && threadIdx.x == 0) write_counts(a, {});
    return;
  }
  t.load(launch, a, t.index + launch.ahead);
  auto &others = look_back<counts>::of(launch);
  const item *part = t.staged() + t.warp_offset();
  const u8 *mask = dynamic_shared() + launch.mask + t.warp_offset();
  votes *rows = (votes *)(&others + 1) + warp_index() * t.per_thread;
  const u32 lane = lane_index(), row_count = (t.warp_items + 31) / 32;

  u32 selected[WAYS] = {};
#pragma unroll 4
  for (u32 row = 0; row < row_count; row++) {
    const u32 j = row * 32 + lane;
    const bool first = j < t.warp_items && (UPS_HAS_MASK ? mask[j] : ups_op(a, part[j]));
    votes v{ballot(first)};
    if (UPS_HAS_SECOND_OP) v.of[WAYS - 1] = ballot(j < t.warp_items && !first && ups_second_op(a, part[j]));
    if (lane == 0) rows[row] = v;
    for (u32 way = 0; way < WAYS; way++) selected[way] += count_bits(v.of[way]);
  }
  if (lane == 0)
    for (u32 way = 0; way < WAYS; way++) others.warp_total().of[way] = selected[way];

  const auto add = [](counts x, const counts &y) {
    for (u32 way = 0; way < WAYS; way++) x.of[way] += y.of[way];
    return x;
  };
  const bool is_select = !UPS_HAS_REST && !UPS_REST_BACKWARD && !UPS_HAS_SECOND_OP;
  others.run({launch.board, launch.epoch, is_select && launch.in_place}, t, true, add);
  maybe<counts> before{{}, true};
  others.prepend_before(t, warp_index(), before, add);
  if (t.is_last && threadIdx.x == THREADS - 1) write_counts(a, add(before.value, others.warp_total()));

  const counts start = before.value;
  const u64 rest_start = t.first() + t.warp_offset() - start.of[0] - (WAYS - 1) * start.of[WAYS - 1];
  const u32 me = 1u << lane;
  u32 passed[WAYS] = {};
#pragma unroll 4
  for (u32 row = 0; row < row_count; row++) {
    const votes v = rows[row];
    const u32 j = row * 32 + lane;
    u32 rank[WAYS], rest_rank = j;
    for (u32 way = 0; way < WAYS; way++) {
      rest_rank -= rank[way] = passed[way] + count_bits(v.of[way] & (me - 1));
      passed[way] += count_bits(v.of[way]);
    }
    const item x = part[j];
    const bool first = v.of[0] & me, second = UPS_HAS_SECOND_OP && v.of[WAYS - 1] & me;
    if (UPS_REST_BACKWARD) {
      if (j < t.warp_items)
        ups_output(a, first ? start.of[0] + rank[0] : t.total - 1 - rest_start - rest_rank, x);
      continue;
    }
    if (first) ups_output(a, start.of[0] + rank[0], x);
    if (second) ups_second_output(a, start.of[WAYS - 1] + rank[WAYS - 1], x);
    if (UPS_HAS_REST && !first && !second && j < t.warp_items) ups_rest(a, rest_start + rest_rank, x);
  }
}
