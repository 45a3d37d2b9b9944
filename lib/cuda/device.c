// Opening and closing a target, and the backend's table.
#include "cuda/gpu.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { OLDEST_ARCHITECTURE = 75, NEWEST_TOOLKIT = 13 };

static void close_gpu(upsi_device *device) {
  upsi_gpu *gpu = (upsi_gpu *)device;
  if (gpu->context) {
    upsi_scratch_close(gpu);
    upsi_gpu_stop(gpu);
  }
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
    .can_reach = upsi_gpu_can_reach,
    .alloc = upsi_gpu_alloc,
    .release = upsi_gpu_release,
    .copy = upsi_gpu_copy,
    .wait = upsi_gpu_wait,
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
  UPSI_TRY(upsi_gpu_start(gpu, index, error));
  UPSI_TRY(query(gpu, error));
  void *context = NULL;
  UPSI_TRY(upsi_gpu_check(gpu, gpu->driver.context_retain(&context, gpu->ordinal), "open the GPU", error));
  gpu->context = context;
  gpu->device.can_run = true;
  (void)snprintf(gpu->device.target, sizeof gpu->device.target, "cuda:%d", index);
  return upsi_scratch_open(gpu, error);
}

ups_status upsi_cuda_open(const char *target, const char *toolkit_path, upsi_device **device,
                          ups_error **error) {
  upsi_gpu *gpu = malloc(sizeof *gpu);
  if (!gpu) return upsi_no_memory(error);
  *gpu = (upsi_gpu){.device = {.refs = 1, .backend = &backend},
                    .newest_toolkit = NEWEST_TOOLKIT,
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
