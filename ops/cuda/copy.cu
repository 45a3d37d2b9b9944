// Transform and for-each: the input iterator holds the operator.
#include "cuda/tile.cuh"

// How many items come before the first leaf reaches a multiple of 16 bytes, if it ever does.
template <class T, int Step, class... Others>
UPS_FN u32 items_to_align(leaf<T, Step, false> first, Others...) {
  constexpr u32 grain = sizeof(T) % 16 ? sizeof(T) & -sizeof(T) : 16, period = 16 / grain;
  constexpr u32 odd = sizeof(T) / grain, inverse = odd * odd * odd % period;
  const u32 skew = (u64)first.at(Step > 0 ? 0 : -1) / grain;
  return (Step > 0 ? -skew : skew) * inverse % period;
}
UPS_FN u32 items_to_align() { return 0; }

// No result depends on where tiles begin, so they begin where the input can be read in whole words.
UPS_FN void run_block(const ups_launch &launch, arguments a) {
  const auto to_align = [](int, auto... leaves) { return items_to_align(leaves...); };
  const tile t(launch, a, blockIdx.x, to_align(0 UPS_INPUT_LEAVES(LEAF, a)));
  if (t.index == 0 && threadIdx.x < t.skipped) ups_output(a, threadIdx.x, ups_input(a, threadIdx.x));
  t.load(launch, a, t.index + launch.ahead);
  t.store(a);
}
