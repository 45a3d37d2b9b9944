// Adjacent difference. In place, a tile cannot read its neighbour's memory: the neighbour, which starts
// first, publishes the one item that is needed. So working in place takes no more than copying does.
#include "cuda/board.cuh"
#include "cuda/tile.cuh"

UPS_FN void run_block(const ups_launch &launch, arguments a) {
  const tile t(launch, a, UPS_RIGHT ? gridDim.x - 1 - blockIdx.x : blockIdx.x);
  if (!t.items) return;
  const u32 giver = UPS_RIGHT ? 0 : THREADS - 1, taker = THREADS - 1 - giver;
  // The thread's items from `from` up to `to` have a neighbour; `edge` is the one that another thread owns.
  const u32 from = !UPS_RIGHT && t.index == 0 && threadIdx.x == 0;
  const u32 to = t.thread_items - (UPS_RIGHT && t.holds_last_item());
  const bool has_edge = UPS_RIGHT ? to == t.per_thread : to && !from,
             takes = has_edge && threadIdx.x == taker;
  item edge{};
  if (takes && !launch.in_place) edge = ups_input(a, UPS_RIGHT ? t.first() + t.items : t.first() - 1);

  t.load(launch, a, UPS_RIGHT ? t.index - launch.ahead : t.index + launch.ahead);
  item *mine = t.staged() + t.place(0);
  if (launch.in_place) {
    const board b{launch.board, launch.epoch, false};
    const u64 stride = board::place_words<item>();
    if (threadIdx.x == giver && (UPS_RIGHT ? t.index > 0 : !t.is_last))
      b.publish(blockIdx.x * stride, mine[UPS_RIGHT ? 0 : t.per_thread - 1]);
    edge = b.await(takes, (blockIdx.x - 1) * stride, edge);
  }
  sync_block();
  if (has_edge && threadIdx.x != taker) edge = mine[UPS_RIGHT ? (int)t.per_thread : -1];
  sync_block();

#pragma unroll 1
  for (u32 k = 0; k < to; k += CHUNK) {
    const auto in = pack<item, CHUNK>::read(mine + k);
    const item outside = UPS_RIGHT && k + CHUNK < t.per_thread ? mine[k + CHUNK] : edge;
    auto out = in;
#pragma unroll
    for (u32 i = 0; i < CHUNK; i++) {
      const u32 other = UPS_RIGHT ? i + 1 : i - 1;
      if ((i || k >= from) && k + i < to)
        out.item[i] = ups_op(a, in.item[i], other < CHUNK ? in.item[other] : outside);
    }
    out.write(mine + k);
    if (!UPS_RIGHT) edge = in.item[CHUNK - 1];
  }
  t.store(a);
}
