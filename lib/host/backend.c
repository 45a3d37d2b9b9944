// The CPU backend: its device, its loaded loops and its memory.
#include "backend.h"
#include "host/compiler.h"
#include "host/image.h"
#include "host/machine.h"
#include "host/pool.h"
#include "host/turn.h"
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

typedef struct host_device {
  upsi_device base;
  uint32_t threads;
} host_device;

typedef struct host_kernel {
  void *library;
  const ups_host_loop *loop;
  uint32_t threads;
} host_kernel;

static void close_device(upsi_device *device) {
  upsi_pool_release();
  free(device);
}

static void unload(upsi_kernel *kernel) {
  host_kernel *self = (host_kernel *)kernel;
  if (self->library) upsi_image_close(self->library);
  free(self);
}

static ups_status load(upsi_device *device, const upsi_unit *unit, const upsi_text *image,
                       upsi_kernel **kernel, ups_error **error) {
  host_kernel *self = calloc(1, sizeof *self);
  if (!self) return upsi_no_memory(error);
  self->threads = ((host_device *)device)->threads;
  for (size_t i = 0; i < unit->call_count; i++)
    if (unit->calls[i].op->calling_thread_only) self->threads = 1;
  ups_status status = upsi_image_open(image, &self->library, error);
  if (!status) self->loop = dlsym(self->library, "ups_loop");
  if (!status && !self->loop) status = upsi_fail(error, UPS_ERROR_LINK, "the compiled plan holds no loop");
  if (status)
    unload((upsi_kernel *)self);
  else
    *kernel = (upsi_kernel *)self;
  return status;
}

static ups_host_launch describe_launch(const host_kernel *self, const upsi_shape *shape) {
  return (ups_host_launch){.outer = shape->outer,
                           .length = shape->length,
                           .inner = shape->inner,
                           .segments = shape->segments,
                           .threads = self->threads,
                           .run_batch = upsi_pool_run,
                           .take_turn = upsi_turn_take,
                           .end_turn = upsi_turn_end};
}

// With room to move the start up to a cache line.
static size_t scratch_size(const upsi_kernel *kernel, const upsi_shape *shape) {
  const host_kernel *self = (const host_kernel *)kernel;
  const ups_host_launch launch = describe_launch(self, shape);
  const size_t size = self->loop->scratch_size(&launch);
  return size ? size + UPS_CACHE_LINE - 1 : 0;
}

static ups_status run_loop(const upsi_kernel *kernel, const upsi_run *run, ups_error **error) {
  const host_kernel *self = (const host_kernel *)kernel;
  const size_t own_size = run->scratch ? 0 : scratch_size(kernel, &run->shape);
  char *own = own_size ? malloc(own_size) : NULL;
  if (own_size && !own) return upsi_no_memory(error);
  char *scratch = run->scratch ? run->scratch : own;
  ups_host_launch launch = describe_launch(self, &run->shape);
  if (scratch) launch.scratch = scratch + -(uintptr_t)scratch % UPS_CACHE_LINE;
  self->loop->run(&launch, run->args);
  free(own);
  return UPS_OK;
}

static bool can_reach(upsi_device *device, const void *memory, void *stream) {
  (void)device, (void)memory, (void)stream;
  return true;
}

static ups_status alloc(upsi_device *device, size_t size, bool host_visible, void **memory,
                        ups_error **error) {
  (void)device, (void)host_visible;
  return posix_memalign(memory, UPSI_MAX_ALIGNMENT, size) ? upsi_no_memory(error) : UPS_OK;
}

static void release(upsi_device *device, void *memory, bool host_visible) {
  (void)device, (void)host_visible;
  free(memory);
}

static ups_status copy(upsi_device *device, void *to, const void *from, size_t size, void *stream,
                       ups_error **error) {
  (void)device, (void)stream, (void)error;
  if (size) memmove(to, from, size);
  return UPS_OK;
}

static ups_status wait_for_work(upsi_device *device, void *stream, ups_error **error) {
  (void)device, (void)stream, (void)error;
  return UPS_OK;
}

static const upsi_backend host_backend = {.close = close_device,
                                          .identify_compiler = upsi_host_identify_compiler,
                                          .finish_source = upsi_host_finish_source,
                                          .compile = upsi_host_compile,
                                          .load = load,
                                          .unload = unload,
                                          .scratch_size = scratch_size,
                                          .run = run_loop,
                                          .can_reach = can_reach,
                                          .alloc = alloc,
                                          .release = release,
                                          .copy = copy,
                                          .wait = wait_for_work};

ups_status upsi_host_open(upsi_device **device, ups_error **error) {
  host_device *self = malloc(sizeof *self);
  if (!self) return upsi_no_memory(error);
  *self = (host_device){.base = {.refs = 1, .backend = &host_backend, .target = "host", .can_run = true}};
  ups_status status = upsi_machine_describe(&self->base, error);
  if (!status) status = upsi_machine_threads(&self->threads, error);
  if (!status) status = upsi_pool_retain(error);
  if (status)
    free(self);
  else
    *device = &self->base;
  return status;
}
