// Transform and for-each: the input iterator holds the operator.
#include "cuda/tile.cuh"

KERNEL {
  const tile t(launch, &args, blockIdx.x);
  t.load(launch, &args, t.index + launch.ahead);
  t.store(&args);
}
