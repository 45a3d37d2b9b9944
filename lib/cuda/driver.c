// Getting into the driver and out again, with the calling thread left as it was found.
#include "cuda/gpu.h"

// In the child of a process that started it, the driver fails, or hangs on a lock of a thread that is gone.
static atomic_bool is_started;
static bool is_inherited;
static void note_fork(void) { is_inherited = is_started; }
__attribute__((constructor)) static void watch_forks(void) { pthread_atfork(NULL, NULL, note_fork); }

static ups_status refuse_after_fork(ups_error **error) {
  if (!is_inherited) return UPS_OK;
  return upsi_fail(error, UPS_ERROR_NO_DEVICE, "a GPU cannot be used after fork if one was opened before it");
}

ups_status upsi_gpu_check(const upsi_gpu *gpu, int result, const char *what, ups_error **error) {
  if (!result) return UPS_OK;
  const char *reason = NULL;
  gpu->driver.error_string(result, &reason);
  upsi_error_set(error, result, "", "the driver could not %s: %s", what, reason ? reason : "unknown error");
  return result == UPSI_CUDA_ERROR_OUT_OF_MEMORY ? UPS_ERROR_MEMORY : UPS_ERROR_DEVICE;
}

ups_status upsi_gpu_start(upsi_gpu *gpu, int index, ups_error **error) {
  UPSI_TRY(refuse_after_fork(error));
  UPSI_TRY(upsi_driver_open(&gpu->driver, error));
  is_started = true;
  int result = gpu->driver.init(0);
  if (!result) result = gpu->driver.device_get(&gpu->ordinal, index);
  if (upsi_gpu_check(gpu, result, "find that GPU", error)) return UPS_ERROR_NO_DEVICE;
  return UPS_OK;
}

void upsi_gpu_stop(const upsi_gpu *gpu) {
  if (!is_inherited) gpu->driver.context_release(gpu->ordinal);
}

ups_status upsi_gpu_enter(const upsi_gpu *gpu, bool *pushed, ups_error **error) {
  UPSI_TRY(refuse_after_fork(error));
  void *current = NULL;
  *pushed = gpu->driver.context_current(&current) || current != gpu->context;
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
