// The start of every GPU plan's source.
#include "cuda/c_library.h"

#define UPS_FN static __forceinline__

#include "cuda/intrinsics.cuh"
#include "scalars.h"
