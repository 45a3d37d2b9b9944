// Compiled device code, as a language binding would bring it.
#ifndef TEST_NVRTC_H
#define TEST_NVRTC_H
#include "backend.h"

// CUDA source, in which plain functions are device functions, as UPS_LTO_IR or UPS_PTX for compute_75. The
// result is kept until suite_end. NVRTC comes from the folders of UPSWEEP_CUDA_PATH, or else from the loader.
ups_bytes nvrtc_compile(int32_t format, const char *source);
#endif
