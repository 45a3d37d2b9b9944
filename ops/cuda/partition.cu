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

template <u32 Words> struct bits_for { typedef unsigned __int128 type; };
template <> struct bits_for<2> { typedef u64 type; };
template <> struct bits_for<1> { typedef u32 type; };

// One thread's items. The places past the last count as part of the rest.
struct hand {
  typedef pack<item, CHUNK> chunk;
  words<chunk> queue[MOST_CHUNKS];
  typename bits_for<(MOST_CHUNKS * CHUNK + 31) / 32>::type chosen[WAYS] = {}; // a bit per item
  static_assert(MOST_CHUNKS * CHUNK <= 128);

  // Returns the packed counts.
  u32 take(const ups_launch &launch, arguments a, const tile &t) {
    const item *mine = t.staged() + t.place(0);
    u32 packed = 0;
#pragma unroll 1
    for (int k = t.per_thread - CHUNK; k >= 0; k -= CHUNK) {
      const chunk next = chunk::read(mine + k);
      pack<u8, CHUNK> mask;
      if (UPS_HAS_MASK) mask = mask.read(dynamic_shared() + launch.mask + t.place(0) + k);
      const int existing = (int)t.thread_items - k;
      u32 bits[2] = {};
#pragma unroll
      for (int i = 0; i < (int)CHUNK; i++) {
        if (i >= existing) continue;
        if (UPS_HAS_MASK ? mask.item[i] : ups_op(a, next.item[i]))
          bits[0] |= 1 << i;
        else if (UPS_HAS_SECOND_OP && ups_second_op(a, next.item[i]))
          bits[1] |= 1 << i;
      }
      for (u32 way = 0; way < WAYS; way++) {
        chosen[way] = chosen[way] << CHUNK | bits[way];
        packed += count_bits(bits[way]) << 16 * way;
      }
    }
#pragma unroll
    for (u32 c = 0; c < MOST_CHUNKS; c++)
      if (c * CHUNK < t.per_thread) queue[c] = words<chunk>::of(chunk::read(mine + c * CHUNK));
    return packed;
  }

  // The three are places in the stage. Moving the queue up between rounds lets the loop stay rolled with no
  // indexed register, which halves the time of a build.
  void put_back(const tile &t, u32 first, u32 second, u32 rest) {
    constexpr u32 ROUND = least(MOST_CHUNKS, 20 / CHUNK);
#pragma unroll 1
    for (u32 k = 0; k < t.per_thread; k += ROUND * CHUNK) {
#pragma unroll
      for (u32 c = 0; c < ROUND; c++) {
        if (k + c * CHUNK >= t.per_thread) break;
        const chunk next = queue[c].value();
#pragma unroll
        for (u32 i = 0; i < CHUNK; i++) {
          const u32 bit = 1 << (c * CHUNK + i);
          const bool is_first = (u32)chosen[0] & bit,
                     is_second = UPS_HAS_SECOND_OP && (u32)chosen[WAYS - 1] & bit;
          if (KEEPS_REST || is_first || is_second)
            pack<item, 1>{next.item[i]}.write(t.staged() + (is_first ? first : is_second ? second : rest));
          if (is_first) first++;
          if (is_second) second++;
          if (!is_first && !is_second) rest += UPS_REST_BACKWARD ? -1 : 1;
        }
      }
#pragma unroll
      for (u32 c = ROUND; c < MOST_CHUNKS; c++) queue[c - ROUND] = queue[c];
      for (u32 way = 0; way < WAYS; way++) chosen[way] >>= ROUND * CHUNK;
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
  const span runs[3] = {{start.of[0], count_of(all, 0)},
                        {start.of[WAYS - 1], count_of(all, 1)},
                        {UPS_REST_BACKWARD ? t.total - rest_start - rest_items : rest_start, rest_items}};
#if UPS_OUTPUT_IS_PLAIN && UPS_SECOND_OUTPUT_IS_PLAIN && UPS_REST_IS_PLAIN
  // One copy of the mover builds faster than three.
#define BASE(T, base, ...) base
#pragma unroll 1
  for (u32 way = 0, from = first; way < 3; way++) {
    const span run = way == 0 ? runs[0] : way == 1 ? runs[1] : runs[2];
    item *to = way == 0   ? UPS_OUTPUT_LEAVES(BASE, a)
               : way == 1 ? UPS_SECOND_OUTPUT_LEAVES(BASE, a)
                          : UPS_REST_LEAVES(BASE, a);
    move_plain<false>(t.staged() + from, to, run);
    from += run.items;
  }
#else
  store_output(a, t.staged() + first, runs[0]);
  if constexpr (UPS_HAS_SECOND_OP) store_second_output(a, t.staged() + second, runs[1]);
  if constexpr (UPS_HAS_REST) store_rest(a, t.staged() + rest, runs[2]);
  if constexpr (UPS_REST_BACKWARD) store_output(a, t.staged() + end - rest_items, runs[2]);
#endif
}
