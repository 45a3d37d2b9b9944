// A GPU's memory, as callers use it.
#include "cuda/gpu.h"

ups_status upsi_gpu_alloc(upsi_device *device, size_t size, bool host_visible, void **memory,
                          ups_error **error) {
  const upsi_gpu *gpu = (upsi_gpu *)device;
  upsi_gpu_visit visit;
  UPSI_TRY(upsi_gpu_enter_relaxed(gpu, &visit, error));
  uint64_t address = 0;
  const int result =
      host_visible ? gpu->driver.alloc_pinned(memory, size) : gpu->driver.alloc(&address, size);
  if (!result && !host_visible) *memory = upsi_pointer(address);
  upsi_gpu_leave_relaxed(gpu, &visit);
  return upsi_gpu_check(gpu, result, "allocate memory", error);
}

void upsi_gpu_release(upsi_device *device, void *memory, bool host_visible) {
  const upsi_gpu *gpu = (upsi_gpu *)device;
  upsi_gpu_visit visit;
  if (upsi_gpu_enter_relaxed(gpu, &visit, NULL)) return;
  if (host_visible)
    gpu->driver.release_pinned(memory);
  else
    gpu->driver.release((uintptr_t)memory);
  upsi_gpu_leave_relaxed(gpu, &visit);
}

ups_status upsi_gpu_copy(upsi_device *device, void *to, const void *from, size_t size, void *stream,
                         ups_error **error) {
  const upsi_gpu *gpu = (upsi_gpu *)device;
  upsi_gpu_visit visit;
  UPSI_TRY(upsi_gpu_enter_relaxed(gpu, &visit, error));
  int capturing = 0, result = gpu->driver.stream_capturing(stream, &capturing);
  if (!result && !capturing && size)
    result = gpu->driver.copy_async((uintptr_t)to, (uintptr_t)from, size, stream);
  if (!result && !capturing) result = gpu->driver.stream_wait(stream);
  upsi_gpu_leave_relaxed(gpu, &visit);
  if (!result && capturing)
    return upsi_refuse(error, "this call has to wait for its stream, which is capturing a graph");
  return upsi_gpu_check(gpu, result, size ? "copy" : "finish the stream's work", error);
}

ups_status upsi_gpu_wait(upsi_device *device, void *stream, ups_error **error) {
  return upsi_gpu_copy(device, NULL, NULL, 0, stream, error);
}

bool upsi_gpu_can_reach(upsi_device *device, const void *memory, void *stream) {
  const upsi_gpu *gpu = (upsi_gpu *)device;
  bool pushed = false;
  // If the context cannot be entered, the launch will say why.
  if (gpu->reaches_pageable_memory || upsi_gpu_enter(gpu, &pushed, NULL)) return true;
  uint64_t mapped = 0;
  int capturing = 0;
  // What a graph allocates is not mapped until the graph runs.
  const bool reaches =
      !gpu->driver.pointer_attribute(&mapped, UPSI_CU_POINTER_ATTRIBUTE_DEVICE_POINTER, (uintptr_t)memory) ||
      (!gpu->driver.stream_capturing(stream, &capturing) && capturing);
  upsi_gpu_leave(gpu, pushed);
  return reaches;
}
