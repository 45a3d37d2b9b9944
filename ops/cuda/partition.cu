// Stable partition. Each thread takes its items into registers and sorts them into ways: selected, second
// selected, and the rest. Each warp puts its items back with every way in one run, learns how many of each
// came before it, and stores the runs.
//
// A select in place writes over items of earlier tiles. Each of those has staged its items before it
// publishes, and publishing then releases while awaiting acquires.
#include "cuda/look_back.cuh"

constexpr u32 WAYS = 1 + UPS_HAS_SECOND_OP; // not counting the rest
constexpr bool KEEPS_REST = UPS_HAS_REST || UPS_REST_BACKWARD;

struct counts {
  u64 of[WAYS];
};

UPS_FN void write_counts(arguments a, const counts &all) {
  for (u32 way = 0; way < WAYS; way++) ups_counts(a, way, all.of[way]);
}

// A warp's counts fit in 16 bits each, so one word holds both.
UPS_FN u32 count_of(u32 packed, u32 way) { return way ? packed >> 16 : packed & 0xffff; }

// One thread's items, in a queue of chunks. Its loops index no register, so for narrow items they can stay
// rolled, which makes builds several times quicker. The places past the last item count as part of the rest.
struct hand {
  typedef pack<item, CHUNK> chunk;
  struct entry {
    words<chunk> items;
    u32 chosen; // a bit per item, with each way's in its half
  } queue[MOST_CHUNKS];

  static constexpr u32 unrolled = CHUNK > 4 ? 1 : CHUNK == 4 ? (MOST_CHUNKS + 1) / 2 : MOST_CHUNKS;

  void advance() {
#pragma unroll
    for (u32 c = 1; c < MOST_CHUNKS; c++) queue[c - 1] = queue[c];
  }

  // Returns the packed counts.
  u32 take(const ups_launch &launch, arguments a, const tile &t) {
    u32 packed = 0;
#pragma unroll unrolled
    for (u32 k = 0; k < MOST_CHUNKS * CHUNK; k += CHUNK) {
      advance();
      if (k >= t.per_thread) continue;
      const chunk next = chunk::read(t.staged() + t.place(0) + k);
      pack<u8, CHUNK> mask;
      if (UPS_HAS_MASK) mask = mask.read(dynamic_shared() + launch.mask + t.place(0) + k);
      const u32 existing = left_of(t.thread_items, k, CHUNK);
      u32 chosen = 0;
#pragma unroll
      for (u32 i = 0; i < CHUNK; i++) {
        if (i >= existing) continue;
        if (UPS_HAS_MASK ? mask.item[i] : ups_op(a, next.item[i]))
          chosen |= 1 << i;
        else if (UPS_HAS_SECOND_OP && ups_second_op(a, next.item[i]))
          chosen |= 1 << (16 + i);
      }
      queue[MOST_CHUNKS - 1] = {words<chunk>::of(next), chosen};
      packed += count_bits(count_of(chosen, 0)) + (count_bits(count_of(chosen, 1)) << 16);
    }
    return packed;
  }

  // The three are places in the stage.
  void put_back(const tile &t, u32 first, u32 second, u32 rest) {
#pragma unroll unrolled
    for (u32 k = 0; k < MOST_CHUNKS * CHUNK; k += CHUNK) {
      if (k >= t.per_thread) break;
      const chunk next = queue[0].items.value();
      const u32 chosen = queue[0].chosen;
      advance();
#pragma unroll
      for (u32 i = 0; i < CHUNK; i++) {
        const bool is_first = chosen & 1 << i, is_second = UPS_HAS_SECOND_OP && chosen & 1 << (16 + i);
        if (KEEPS_REST || is_first || is_second)
          pack<item, 1>{next.item[i]}.write(t.staged() + (is_first ? first : is_second ? second : rest));
        if (is_first) first++;
        if (is_second) second++;
        if (!is_first && !is_second) rest += UPS_REST_BACKWARD ? -1 : 1;
      }
    }
  }
};

UPS_FN void run_block(const ups_launch &launch, arguments a) {
  const tile t(launch, a, blockIdx.x);
  if (!t.items) {
    if (t.index == 0 && threadIdx.x == 0) write_counts(a, {});
    return;
  }
  t.load(launch, a, t.index + launch.ahead);
  hand mine;
  const u32 own = mine.take(launch, a, t);
  const u32 through = warp_scan(own, 32, [](u32 x, u32 y) { return x + y; });
  const u32 all = shuffle_word(through, 31), earlier = through - own;
  auto &others = look_back<counts>::of(launch);
  if (lane_index() == 0)
    for (u32 way = 0; way < WAYS; way++) others.warp_total().of[way] = count_of(all, way);

  const u32 first = t.warp_offset(), second = first + count_of(all, 0), rest = second + count_of(all, 1);
  const u32 end = first + 32 * t.per_thread;
  const u32 earlier_rest = lane_index() * t.per_thread - count_of(earlier, 0) - count_of(earlier, 1);
  const auto add = [](counts x, const counts &y) {
    for (u32 way = 0; way < WAYS; way++) x.of[way] += y.of[way];
    return x;
  };
  const board b{launch.board, launch.epoch, !KEEPS_REST && !UPS_HAS_SECOND_OP && launch.in_place};
  const counts total = others.announce(b, t, add);
  mine.put_back(t, first + count_of(earlier, 0), second + count_of(earlier, 1),
                UPS_REST_BACKWARD ? end - 1 - earlier_rest : rest + earlier_rest);
  others.fetch(b, t, total, true, add);
  maybe<counts> before{{}, true};
  others.prepend_before(t, warp_index(), before, add);
  if (t.is_last && threadIdx.x == THREADS - 1) write_counts(a, add(before.value, others.warp_total()));
  if (!t.warp_items) return;

  const counts start = before.value;
  const u64 rest_start = t.first() + t.warp_offset() - start.of[0] - (WAYS - 1) * start.of[WAYS - 1];
  const u32 rest_items = t.warp_items - (rest - first);
  store_output(a, t.staged() + first, span{start.of[0], count_of(all, 0)});
  if constexpr (UPS_HAS_SECOND_OP)
    store_second_output(a, t.staged() + second, span{start.of[WAYS - 1], count_of(all, 1)});
  if constexpr (UPS_HAS_REST) store_rest(a, t.staged() + rest, span{rest_start, rest_items});
  if constexpr (UPS_REST_BACKWARD)
    store_output(a, t.staged() + end - rest_items, span{t.total - rest_start - rest_items, rest_items});
}
