// Loading and launching.
#include "cuda/gpu.h"
#include <stdlib.h>

void upsi_gpu_unload(upsi_kernel *kernel) {
  const upsi_gpu *gpu = kernel->gpu;
  upsi_gpu_visit visit;
  if (kernel->module && !kernel->was_captured && !upsi_gpu_enter_relaxed(gpu, &visit, NULL)) {
    gpu->driver.module_unload(kernel->module);
    upsi_gpu_leave_relaxed(gpu, &visit);
  }
  free(kernel);
}

static ups_status load_module(upsi_kernel *kernel, const upsi_text *image, ups_error **error) {
  const upsi_gpu *gpu = kernel->gpu;
  upsi_gpu_visit visit;
  UPSI_TRY(upsi_gpu_enter_relaxed(gpu, &visit, error));
  void *module = NULL;
  int result = gpu->driver.module_load(&module, image->data), own_shared = 0;
  if (!result) result = gpu->driver.module_function(&kernel->function, kernel->module = module, "ups_kernel");
  if (!result)
    result = gpu->driver.function_attribute(&own_shared, UPSI_CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
                                            kernel->function);
  if (!result)
    result = gpu->driver.function_set(kernel->function, UPSI_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                      gpu->limits.shared_per_block - own_shared);
  upsi_gpu_leave_relaxed(gpu, &visit);
  return upsi_gpu_check(gpu, result, "load the kernel", error);
}

static bool runs_users_code(const ups_iter *iter) {
  if (!iter) return false;
  bool runs = iter->op && iter->op->form != UPSI_BUILTIN;
  for (size_t i = 0; i < iter->part_count; i++) runs = runs || runs_users_code(iter->parts[i]);
  return runs;
}

ups_status upsi_gpu_load(upsi_device *device, const upsi_unit *unit, const upsi_text *image,
                         upsi_kernel **kernel, ups_error **error) {
  upsi_gpu *gpu = (upsi_gpu *)device;
  upsi_kernel *made = malloc(sizeof *made);
  if (!made) return upsi_no_memory(error);
  *made = (upsi_kernel){.gpu = gpu, .tuning = upsi_tune(unit, &gpu->limits)};
  for (upsi_role role = 0; role < UPSI_ROLES; role++)
    made->hides_memory |= runs_users_code(unit->job->iter[role]);
  const ups_status status = load_module(made, image, error);
  if (status)
    upsi_gpu_unload(made);
  else
    *kernel = made;
  return status;
}

size_t upsi_gpu_scratch_size(const upsi_kernel *kernel, const upsi_shape *shape) {
  const size_t size = upsi_cut(&kernel->tuning, shape).board_bytes;
  return size ? size + UPSI_BOARD_ALIGNMENT : 0;
}

static ups_status launch_all(const upsi_kernel *kernel, const upsi_run *run, bool capturing,
                             upsi_geometry *geometry, ups_error **error) {
  const upsi_gpu *gpu = kernel->gpu;
  ups_launch *launch = &geometry->launch;
  void *parameters[] = {launch, (void *)run->args};
  // See await_earlier_kernels. Graphs have no launch cost to hide, and early drivers cannot capture this.
  upsi_launch_attribute early_start = {UPSI_CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                                       .value = 1};
  upsi_launch_config config = {
      {0, 1, 1},    {(unsigned)kernel->tuning.threads, 1, 1}, (unsigned)geometry->shared_bytes, run->stream,
      &early_start, gpu->starts_early && !capturing};
  int result = 0;
  for (; !result && launch->phase < UPSI_COUNT(geometry->blocks); launch->phase++) {
    config.grid[0] = (unsigned)geometry->blocks[launch->phase];
    if (config.grid[0]) result = gpu->driver.launch(&config, kernel->function, parameters, NULL);
  }
  return upsi_gpu_check(gpu, result, "launch the kernel", error);
}

static ups_status run_in_context(const upsi_kernel *kernel, const upsi_run *run, upsi_geometry *geometry,
                                 ups_error **error) {
  upsi_gpu *gpu = kernel->gpu;
  int capturing = 0;
  UPSI_TRY(
      upsi_gpu_check(gpu, gpu->driver.stream_capturing(run->stream, &capturing), "use the stream", error));
  if (capturing) ((upsi_kernel *)kernel)->was_captured = true;
  upsi_lease lease = {0};
  ups_status status = UPS_OK;
  if (geometry->board_bytes)
    status = upsi_lease_begin(gpu, run, geometry->board_bytes, capturing, &lease, error);
  geometry->launch.board = upsi_pointer(lease.board);
  geometry->launch.epoch = lease.epoch;
  geometry->launch.in_place = run->in_place || kernel->hides_memory;
  if (!status) status = launch_all(kernel, run, capturing, geometry, error);
  const ups_status ended = upsi_lease_end(gpu, run, &lease, status ? NULL : error);
  return status ? status : ended;
}

ups_status upsi_gpu_run(const upsi_kernel *kernel, const upsi_run *run, ups_error **error) {
  upsi_geometry geometry = upsi_cut(&kernel->tuning, &run->shape);
  if (geometry.blocks[0] > INT32_MAX || geometry.blocks[1] > INT32_MAX)
    return upsi_refuse(error, "the job has too many items for one run on a GPU");
  bool pushed = false;
  UPSI_TRY(upsi_gpu_enter(kernel->gpu, &pushed, error));
  const ups_status status = run_in_context(kernel, run, &geometry, error);
  upsi_gpu_leave(kernel->gpu, pushed);
  return status;
}
