// The parts of NVIDIA's driver, NVRTC and nvJitLink that the library calls, declared here so that it builds
// with no toolkit. Handles are void *, device addresses are uint64_t and enums are int. Each list holds
// X(member, exported symbol, parameters) for functions that return a result code, with 0 for success.
#ifndef UPSI_VENDOR_H
#define UPSI_VENDOR_H
#include "text.h"

// clang-format off
#define UPSI_DRIVER_FUNCTIONS(X) \
  X(init, cuInit, (unsigned)) \
  X(version, cuDriverGetVersion, (int *)) \
  X(error_string, cuGetErrorString, (int, const char **)) \
  X(device_get, cuDeviceGet, (int *, int)) \
  X(device_name, cuDeviceGetName, (char *, int, int)) \
  X(device_attribute, cuDeviceGetAttribute, (int *, int, int)) \
  X(context_retain, cuDevicePrimaryCtxRetain, (void **, int)) \
  X(context_release, cuDevicePrimaryCtxRelease_v2, (int)) \
  X(context_current, cuCtxGetCurrent, (void **)) \
  X(context_push, cuCtxPushCurrent_v2, (void *)) \
  X(context_pop, cuCtxPopCurrent_v2, (void **)) \
  X(module_load, cuModuleLoadData, (void **, const void *)) \
  X(module_unload, cuModuleUnload, (void *)) \
  X(module_function, cuModuleGetFunction, (void **, void *, const char *)) \
  X(function_attribute, cuFuncGetAttribute, (int *, int, void *)) \
  X(function_set, cuFuncSetAttribute, (void *, int, int)) \
  X(launch, cuLaunchKernelEx, (const void *, void *, void **, void **)) \
  X(alloc, cuMemAlloc_v2, (uint64_t *, size_t)) \
  X(release, cuMemFree_v2, (uint64_t)) \
  X(alloc_pinned, cuMemAllocHost_v2, (void **, size_t)) \
  X(release_pinned, cuMemFreeHost, (void *)) \
  X(pool_create, cuMemPoolCreate, (void **, const void *)) \
  X(pool_set, cuMemPoolSetAttribute, (void *, int, void *)) \
  X(pool_destroy, cuMemPoolDestroy, (void *)) \
  X(alloc_async, cuMemAllocFromPoolAsync, (uint64_t *, size_t, void *, void *)) \
  X(release_async, cuMemFreeAsync, (uint64_t, void *)) \
  X(clear_async, cuMemsetD8Async, (uint64_t, unsigned char, size_t, void *)) \
  X(copy_async, cuMemcpyAsync, (uint64_t, uint64_t, size_t, void *)) \
  X(pointer_attribute, cuPointerGetAttribute, (void *, int, uint64_t)) \
  X(stream_wait, cuStreamSynchronize, (void *)) \
  X(stream_id, cuStreamGetId, (void *, unsigned long long *)) \
  X(stream_capturing, cuStreamIsCapturing, (void *, int *)) \
  X(exchange_capture_mode, cuThreadExchangeStreamCaptureMode, (int *))

#define UPSI_NVRTC_FUNCTIONS(X) \
  X(version, nvrtcVersion, (int *, int *)) \
  X(create, nvrtcCreateProgram, (void **, const char *, const char *, int, const char *const *, \
                                 const char *const *)) \
  X(destroy, nvrtcDestroyProgram, (void **)) \
  X(compile, nvrtcCompileProgram, (void *, int, const char *const *)) \
  X(log_size, nvrtcGetProgramLogSize, (void *, size_t *)) \
  X(log, nvrtcGetProgramLog, (void *, char *)) \
  X(cubin_size, nvrtcGetCUBINSize, (void *, size_t *)) \
  X(cubin, nvrtcGetCUBIN, (void *, char *)) \
  X(lto_ir_size, nvrtcGetLTOIRSize, (void *, size_t *)) \
  X(lto_ir, nvrtcGetLTOIR, (void *, char *))

#define UPSI_LINKER_FUNCTIONS(X) \
  X(create, nvJitLinkCreate, (void **, uint32_t, const char **)) \
  X(destroy, nvJitLinkDestroy, (void **)) \
  X(add, nvJitLinkAddData, (void *, int, const void *, size_t, const char *)) \
  X(complete, nvJitLinkComplete, (void *)) \
  X(log_size, nvJitLinkGetErrorLogSize, (void *, size_t *)) \
  X(log, nvJitLinkGetErrorLog, (void *, char *)) \
  X(cubin_size, nvJitLinkGetLinkedCubinSize, (void *, size_t *)) \
  X(cubin, nvJitLinkGetLinkedCubin, (void *, void *)) \
  X(ptx_size, nvJitLinkGetLinkedPtxSize, (void *, size_t *)) \
  X(ptx, nvJitLinkGetLinkedPtx, (void *, char *))

// X(NVIDIA's name, value); the library spells each with UPSI_ in front.
#define UPSI_VENDOR_CONSTANTS(X) \
  X(CUDA_ERROR_OUT_OF_MEMORY, 2) \
  X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75) \
  X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76) \
  X(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, 81) \
  X(CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, 88) \
  X(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97) \
  X(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, 1) \
  X(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8) \
  X(CU_POINTER_ATTRIBUTE_DEVICE_POINTER, 3) \
  X(CU_MEM_ALLOCATION_TYPE_PINNED, 1) \
  X(CU_MEM_LOCATION_TYPE_DEVICE, 1) \
  X(CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, 4) \
  X(CU_STREAM_CAPTURE_MODE_RELAXED, 2) \
  X(CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, 6) \
  X(NVRTC_ERROR_OUT_OF_MEMORY, 1) \
  X(NVJITLINK_INPUT_PTX, 2) \
  X(NVJITLINK_INPUT_LTOIR, 3)
// clang-format on

#define UPSI_CONSTANT(name, value) UPSI_##name = (value),
enum { UPSI_VENDOR_CONSTANTS(UPSI_CONSTANT) };
#undef UPSI_CONSTANT

// CUmemPoolProps
typedef struct upsi_pool_properties {
  int allocation_type, handle_types, location_type, location_id;
  void *reserved[9];
} upsi_pool_properties;

// CUlaunchAttribute
typedef struct upsi_launch_attribute {
  int id, padding, value, unused;
  uint64_t more_unused[7];
} upsi_launch_attribute;

// CUlaunchConfig
typedef struct upsi_launch_config {
  unsigned grid[3], block[3], shared_bytes;
  void *stream;
  upsi_launch_attribute *attributes;
  unsigned attribute_count;
} upsi_launch_config;

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define UPSI_MEMBER(member, symbol, parameters) int(*member) parameters;
typedef struct upsi_driver {
  UPSI_DRIVER_FUNCTIONS(UPSI_MEMBER)
} upsi_driver;
typedef struct upsi_nvrtc {
  UPSI_NVRTC_FUNCTIONS(UPSI_MEMBER)
} upsi_nvrtc;
typedef struct upsi_linker {
  UPSI_LINKER_FUNCTIONS(UPSI_MEMBER)
} upsi_linker;
#undef UPSI_MEMBER

// Opens libcuda.so.1, or the file that UPSWEEP_CUDA_DRIVER names. Libraries stay open for ever.
ups_status upsi_driver_open(upsi_driver *driver, ups_error **error);

// Finds lib<name>.so.<major> without opening it, for the newest major up to `newest_major`. The folders of
// `toolkit_path` come first, then those of UPSWEEP_CUDA_PATH.
ups_status upsi_toolkit_find(const char *name, const char *toolkit_path, int newest_major, upsi_text *path,
                             ups_error **error);
ups_status upsi_nvrtc_open(const char *path, upsi_nvrtc *nvrtc, ups_error **error);
ups_status upsi_linker_open(const char *path, upsi_linker *linker, ups_error **error);
#endif
