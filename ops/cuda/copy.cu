// Transform and for-each: the input iterator holds the operator.
#include "cuda/tile.cuh"

UPS_FN void run_block(const ups_launch &launch, arguments a) {
  const tile t(launch, a, blockIdx.x);
  t.load(launch, a, t.index + launch.ahead);
  t.store(a);
}
