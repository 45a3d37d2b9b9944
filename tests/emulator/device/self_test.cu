// A kernel that does one right thing and, on request, one of several wrong things for the emulator to report.
#include "cuda/c_library.h"
#define UPS_FN static __forceinline__
#include "cuda/intrinsics.cuh"

struct Launch {
  u64 *board;
  char fault;
};
struct Args {
  u32 *items, *waits;
};

// Adds up the last item of each earlier block, which is copied through shared memory.
extern "C" __global__ void ups_kernel(const __grid_constant__ Launch launch,
                                      const __grid_constant__ Args args) {
  const u32 thread = threadIdx.x, block = blockIdx.x;
  u32 *tile = (u32 *)dynamic_shared(), *mine = args.items + block * blockDim.x + thread;
  const bool odd_one = block == 2 && thread == 40;

  if (launch.fault == 'e' && odd_one) return;
  if (launch.fault == 'p' && odd_one) prefetch_bytes(args.items, 1 << 30);
  if (launch.fault == 'a' && odd_one) prefetch_bytes(args.items + 1, 16);
  if (launch.fault == 'o' && odd_one) tile[blockDim.x] = 0;
  start_copy(tile + thread, mine);
  const bool landed_early = tile[thread] == *mine;
  finish_copies();
  if (launch.fault == 'b' && odd_one) sync_block();
  sync_block();
  if (launch.fault == 'w' && block == 0 && thread == 40) sync_warp();

  u64 word = 0;
  while (block && !((word = load_relaxed(launch.board + block - 1)) >> 32)) atomicAdd(args.waits, 1);
  const u32 sum = shuffle_word((u32)word + tile[blockDim.x - 1], 7);
  if (thread == 0 && launch.fault != 'd') store_relaxed(launch.board + block, (u64)1 << 32 | sum);
  const bool any_early = sync_block_any(landed_early);
  *mine = any_early ? 0 : sum + count_bits(ballot(thread % 4 == 0)) + shuffle_word_up(thread, 1);
}
