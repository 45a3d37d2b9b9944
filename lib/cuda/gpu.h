// The CUDA backend's own structs.
#ifndef UPSI_GPU_H
#define UPSI_GPU_H
#include "backend.h"
#include "cuda/tuning.h"
#include "cuda/vendor.h"
#include <pthread.h>

// The library's scratch for one stream. It only ever holds zeros and words tagged with earlier epochs.
typedef struct upsi_stream_scratch {
  pthread_mutex_t lock; // held from choosing an epoch until the launch is queued
  unsigned long long stream_id;
  uint64_t memory;
  size_t size;
  uint32_t epoch;
} upsi_stream_scratch;

// The driver does not say when a stream is destroyed, so scratch is kept for this many and no more.
enum { UPSI_KEPT_STREAMS = 64 };

typedef struct upsi_gpu {
  upsi_device device;
  upsi_driver driver;
  int ordinal, newest_toolkit, reaches_pageable_memory;
  bool starts_early; // kernels can, from sm_90 on
  void *context;
  upsi_gpu_limits limits;
  upsi_text toolkit_path;

  // These belong to tools.c.
  upsi_text nvrtc_path, linker_path;
  upsi_nvrtc nvrtc;
  upsi_linker linker;

  // These belong to scratch.c.
  pthread_mutex_t lock; // over making the pool and adding a stream
  void *pool, *sentinel;
  atomic_size_t stream_count;
  upsi_stream_scratch streams[UPSI_KEPT_STREAMS];
} upsi_gpu;

struct upsi_kernel {
  upsi_gpu *gpu;
  upsi_tuning tuning;
  bool hides_memory; // an iterator runs a user's code, so a run may be in place though no check shows it
  void *module, *function;
  // A graph may launch the module at any later time, so it is never unloaded.
  atomic_bool was_captured;
};

static inline void *upsi_pointer(uint64_t address) {
  return (void *)(uintptr_t)address; // NOLINT(performance-no-int-to-ptr)
}

// driver.c. This turns the driver's result into a status.
ups_status upsi_gpu_check(const upsi_gpu *gpu, int result, const char *what, ups_error **error);
// Fills in the driver's functions and the ordinal.
ups_status upsi_gpu_start(upsi_gpu *gpu, int index, ups_error **error);
// Gives up the GPU's context.
void upsi_gpu_stop(const upsi_gpu *gpu);
// Makes the GPU's context current, until upsi_gpu_leave.
ups_status upsi_gpu_enter(const upsi_gpu *gpu, bool *pushed, ups_error **error);
void upsi_gpu_leave(const upsi_gpu *gpu, bool pushed);

// As upsi_gpu_enter, for calls that a graph capture, on any thread, would otherwise forbid.
typedef struct upsi_gpu_visit {
  bool pushed, relaxed;
  int capture_mode;
} upsi_gpu_visit;
ups_status upsi_gpu_enter_relaxed(const upsi_gpu *gpu, upsi_gpu_visit *visit, ups_error **error);
void upsi_gpu_leave_relaxed(const upsi_gpu *gpu, upsi_gpu_visit *visit);

// memory.c
ups_status upsi_gpu_alloc(upsi_device *device, size_t size, bool host_visible, void **memory,
                          ups_error **error);
void upsi_gpu_release(upsi_device *device, void *memory, bool host_visible);
ups_status upsi_gpu_copy(upsi_device *device, void *to, const void *from, size_t size, void *stream,
                         ups_error **error);
ups_status upsi_gpu_wait(upsi_device *device, void *stream, ups_error **error);
bool upsi_gpu_can_reach(upsi_device *device, const void *memory, void *stream);

// tools.c, compile.c and link.c
ups_status upsi_gpu_identify_compiler(upsi_device *device, upsi_text *identity, ups_error **error);
ups_status upsi_gpu_compile(upsi_device *device, const upsi_unit *unit, const char *architecture,
                            upsi_text *image, ups_error **error);
ups_status upsi_gpu_link(upsi_device *device, const upsi_unit *unit, const char *architecture,
                         upsi_text *image, ups_error **error);

// kernel.c
ups_status upsi_gpu_load(upsi_device *device, const upsi_unit *unit, const upsi_text *image,
                         upsi_kernel **kernel, ups_error **error);
void upsi_gpu_unload(upsi_kernel *kernel);
size_t upsi_gpu_scratch_size(const upsi_kernel *kernel, const upsi_shape *shape);
ups_status upsi_gpu_run(const upsi_kernel *kernel, const upsi_run *run, ups_error **error);

// scratch.c
ups_status upsi_scratch_open(upsi_gpu *gpu, ups_error **error);
// Waits for the GPU's work. Also for scratch that failed to open.
void upsi_scratch_close(upsi_gpu *gpu);

// A lease is a board for one run, from before its launches until after them.
typedef struct upsi_lease {
  uint64_t board, transient;
  uint32_t epoch;
  upsi_stream_scratch *kept;
} upsi_lease;
// End the lease after a failure too.
ups_status upsi_lease_begin(upsi_gpu *gpu, const upsi_run *run, size_t size, bool capturing,
                            upsi_lease *lease, ups_error **error);
ups_status upsi_lease_end(upsi_gpu *gpu, const upsi_run *run, upsi_lease *lease, ups_error **error);
enum { UPSI_BOARD_ALIGNMENT = 32 };
#endif
