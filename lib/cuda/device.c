// Opening a GPU, its memory, and the backend's table.
#include "cuda/gpu.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { OLDEST_ARCHITECTURE = 75, NEWEST_TOOLKIT = 13 };

// The driver cannot be used in a child of the process that started it.
static unsigned fork_count;
static void count_fork(void) { fork_count++; }
static void watch_forks(void) { pthread_atfork(NULL, NULL, count_fork); }

ups_status upsi_gpu_check(const upsi_gpu *gpu, int result, const char *what, ups_error **error) {
  if (!result) return UPS_OK;
  const char *reason = NULL;
  gpu->driver.error_string(result, &reason);
  upsi_error_set(error, result, "", "the driver could not %s: %s", what, reason ? reason : "unknown error");
  return result == UPSI_CUDA_ERROR_OUT_OF_MEMORY ? UPS_ERROR_MEMORY : UPS_ERROR_DEVICE;
}

ups_status upsi_gpu_enter(const upsi_gpu *gpu, bool *pushed, ups_error **error) {
  if (gpu->fork_count != fork_count)
    return upsi_fail(error, UPS_ERROR_NO_DEVICE, "a GPU that was opened before fork cannot be used after it");
  void *current = NULL;
  UPSI_TRY(upsi_gpu_check(gpu, gpu->driver.context_current(&current), "find the current context", error));
  *pushed = current != gpu->context;
  return *pushed ? upsi_gpu_check(gpu, gpu->driver.context_push(gpu->context), "enter its context", error)
                 : UPS_OK;
}

void upsi_gpu_leave(const upsi_gpu *gpu, bool pushed) {
  void *ours = NULL;
  if (pushed) gpu->driver.context_pop(&ours);
}

ups_status upsi_gpu_enter_relaxed(const upsi_gpu *gpu, upsi_gpu_visit *visit, ups_error **error) {
  UPSI_TRY(upsi_gpu_enter(gpu, &visit->pushed, error));
  visit->capture_mode = UPSI_CU_STREAM_CAPTURE_MODE_RELAXED;
  visit->relaxed = !gpu->driver.exchange_capture_mode(&visit->capture_mode);
  return UPS_OK;
}

void upsi_gpu_leave_relaxed(const upsi_gpu *gpu, upsi_gpu_visit *visit) {
  if (visit->relaxed) gpu->driver.exchange_capture_mode(&visit->capture_mode);
  upsi_gpu_leave(gpu, visit->pushed);
}

static ups_status alloc(upsi_device *device, size_t size, bool host_visible, void **memory,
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

static void release(upsi_device *device, void *memory, bool host_visible) {
  const upsi_gpu *gpu = (upsi_gpu *)device;
  upsi_gpu_visit visit;
  if (upsi_gpu_enter_relaxed(gpu, &visit, NULL)) return;
  if (host_visible)
    gpu->driver.release_pinned(memory);
  else
    gpu->driver.release((uintptr_t)memory);
  upsi_gpu_leave_relaxed(gpu, &visit);
}

static ups_status copy(upsi_device *device, void *to, const void *from, size_t size, void *stream,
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

static ups_status wait_for(upsi_device *device, void *stream, ups_error **error) {
  return copy(device, NULL, NULL, 0, stream, error);
}

static bool can_reach(upsi_device *device, const void *memory, void *stream) {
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

static void close_gpu(upsi_device *device) {
  upsi_gpu *gpu = (upsi_gpu *)device;
  upsi_gpu_visit visit;
  if (gpu->context && !upsi_gpu_enter_relaxed(gpu, &visit, NULL)) {
    if (gpu->stream_count) gpu->driver.context_wait();
    for (size_t i = 0; i < gpu->stream_count; i++)
      if (gpu->streams[i].memory) gpu->driver.release(gpu->streams[i].memory);
    if (gpu->pool) gpu->driver.pool_destroy(gpu->pool);
    upsi_gpu_leave_relaxed(gpu, &visit);
  }
  if (gpu->context && gpu->fork_count == fork_count) gpu->driver.context_release(gpu->ordinal);
  upsi_text_free(&gpu->toolkit_path);
  upsi_text_free(&gpu->nvrtc_path);
  upsi_text_free(&gpu->linker_path);
  free(gpu);
}

static const upsi_backend backend = {
    .is_cuda = true,
    .close = close_gpu,
    .identify_compiler = upsi_gpu_identify_compiler,
    .finish_source = upsi_finish_gpu_source,
    .compile = upsi_gpu_compile,
    .link = upsi_gpu_link,
    .load = upsi_gpu_load,
    .unload = upsi_gpu_unload,
    .scratch_size = upsi_gpu_scratch_size,
    .run = upsi_gpu_run,
    .can_reach = can_reach,
    .alloc = alloc,
    .release = release,
    .copy = copy,
    .wait = wait_for,
};

// Reads `prefix` and up to four digits, and moves past them; -1 if they are not there.
static int read_number(const char **at, const char *prefix) {
  if (strncmp(*at, prefix, strlen(prefix)) != 0) return -1;
  *at += strlen(prefix);
  const size_t digits = strspn(*at, "0123456789");
  const long number = digits && digits <= 4 ? strtol(*at, NULL, 10) : -1;
  *at += digits;
  return (int)number;
}

static ups_status add_architecture(upsi_device *device, int number, ups_status too_old, ups_error **error) {
  if (number < OLDEST_ARCHITECTURE)
    return upsi_fail(error, too_old, "sm_%d is older than sm_%d, the oldest GPU that works", number,
                     OLDEST_ARCHITECTURE);
  if (device->architecture_count == UPSI_MAX_ARCHITECTURES)
    return upsi_refuse(error, "a target has at most %d architectures", UPSI_MAX_ARCHITECTURES);
  (void)snprintf(device->architectures[device->architecture_count++], sizeof *device->architectures, "sm_%d",
                 number);
  return UPS_OK;
}

static ups_status refuse_target(const char *target, ups_error **error) {
  return upsi_refuse(
      error, "the target \"%s\" is not \"host\", \"cuda\", \"cuda:N\" or a list such as \"sm_80,sm_90\"",
      target);
}

static ups_status name_architectures(upsi_device *device, const char *target, ups_error **error) {
  const char *at = target;
  do {
    const int number = read_number(&at, at == target ? "sm_" : ",sm_");
    if (number < 0) return refuse_target(target, error);
    UPSI_TRY(add_architecture(device, number, UPS_ERROR_UNSUPPORTED, error));
  } while (*at);
  (void)snprintf(device->target, sizeof device->target, "%s", target);
  (void)snprintf(device->name, sizeof device->name, "no GPU (compiles for %s)", target);
  return UPS_OK;
}

static ups_status query(upsi_gpu *gpu, ups_error **error) {
  const upsi_driver *driver = &gpu->driver;
  int major = 0, minor = 0, version = 0;
  const struct {
    int *value, attribute;
  } questions[] = {
      {&major, UPSI_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR},
      {&minor, UPSI_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR},
      {&gpu->reaches_pageable_memory, UPSI_CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS},
      {&gpu->limits.shared_per_multiprocessor, UPSI_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR},
      {&gpu->limits.shared_per_block, UPSI_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN},
  };
  int result = driver->version(&version);
  if (!result) result = driver->device_name(gpu->device.name, sizeof gpu->device.name, gpu->ordinal);
  for (size_t i = 0; !result && i < UPSI_COUNT(questions); i++)
    result = driver->device_attribute(questions[i].value, questions[i].attribute, gpu->ordinal);
  UPSI_TRY(upsi_gpu_check(gpu, result, "describe the GPU", error));
  gpu->starts_early = major >= 9;
  // A driver cannot load the code of a newer major release.
  if (version / 1000 < gpu->newest_toolkit) gpu->newest_toolkit = version / 1000;
  return add_architecture(&gpu->device, major * 10 + minor, UPS_ERROR_NO_DEVICE, error);
}

static ups_status attach(upsi_gpu *gpu, const char *target, ups_error **error) {
  const char *at = target;
  const int index = strcmp(target, "cuda") ? read_number(&at, "cuda:") : 0;
  if (index < 0 || (at != target && *at)) return refuse_target(target, error);
  UPSI_TRY(upsi_driver_open(&gpu->driver, error));
  int result = gpu->driver.init(0);
  if (!result) result = gpu->driver.device_get(&gpu->ordinal, index);
  if (upsi_gpu_check(gpu, result, "find that GPU", error)) return UPS_ERROR_NO_DEVICE;
  UPSI_TRY(query(gpu, error));
  void *context = NULL;
  UPSI_TRY(upsi_gpu_check(gpu, gpu->driver.context_retain(&context, gpu->ordinal), "open the GPU", error));
  gpu->context = context;
  gpu->device.can_run = true;
  (void)snprintf(gpu->device.target, sizeof gpu->device.target, "cuda:%d", index);
  return UPS_OK;
}

ups_status upsi_cuda_open(const char *target, const char *toolkit_path, upsi_device **device,
                          ups_error **error) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, watch_forks);
  upsi_gpu *gpu = malloc(sizeof *gpu);
  if (!gpu) return upsi_no_memory(error);
  *gpu = (upsi_gpu){.device = {.refs = 1, .backend = &backend},
                    .newest_toolkit = NEWEST_TOOLKIT,
                    .fork_count = fork_count,
                    .lock = PTHREAD_MUTEX_INITIALIZER};
  if (toolkit_path) upsi_print(&gpu->toolkit_path, "%s", toolkit_path);
  ups_status status = upsi_text_status(&gpu->toolkit_path, error);
  if (!status)
    status = strncmp(target, "cuda", 4) ? name_architectures(&gpu->device, target, error)
                                        : attach(gpu, target, error);
  if (status)
    close_gpu(&gpu->device);
  else
    *device = &gpu->device;
  return status;
}
