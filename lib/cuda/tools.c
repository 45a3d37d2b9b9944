#include "cuda/tools.h"
#include <string.h>
#include <sys/stat.h>

// With the GPU's lock held. The linker is looked for beside NVRTC first, since it must be no older.
static ups_status locate(upsi_gpu *gpu, bool is_linker, ups_error **error) {
  upsi_text *path = is_linker ? &gpu->linker_path : &gpu->nvrtc_path, folders = {0};
  if (path->size) return UPS_OK;
  if (is_linker && !locate(gpu, false, NULL))
    upsi_print(&folders, "%.*s:", (int)(strrchr(gpu->nvrtc_path.data, '/') - gpu->nvrtc_path.data),
               gpu->nvrtc_path.data);
  upsi_text_add(&folders, gpu->toolkit_path.data, gpu->toolkit_path.size);
  ups_status status = upsi_text_status(&folders, error);
  if (!status)
    status =
        upsi_toolkit_find(is_linker ? "nvJitLink" : "nvrtc", folders.data, gpu->newest_toolkit, path, error);
  if (status) upsi_text_free(path);
  upsi_text_free(&folders);
  return status;
}

ups_status upsi_gpu_identify_compiler(upsi_device *device, upsi_text *identity, ups_error **error) {
  upsi_gpu *gpu = (upsi_gpu *)device;
  pthread_mutex_lock(&gpu->lock);
  // Many plans need only one of the two.
  const bool is_short =
      locate(gpu, false, NULL) == UPS_ERROR_MEMORY || locate(gpu, true, NULL) == UPS_ERROR_MEMORY;
  const char *const paths[] = {gpu->nvrtc_path.data, gpu->linker_path.data};
  struct stat file;
  for (size_t i = 0; i < UPSI_COUNT(paths); i++)
    if (paths[i] && !stat(paths[i], &file))
      upsi_print(identity, "%s %lld %lld.%ld\n", paths[i], (long long)file.st_size,
                 (long long)file.st_mtim.tv_sec, file.st_mtim.tv_nsec);
  pthread_mutex_unlock(&gpu->lock);
  return is_short ? upsi_no_memory(error) : UPS_OK;
}

ups_status upsi_gpu_open_nvrtc(upsi_gpu *gpu, ups_error **error) {
  pthread_mutex_lock(&gpu->lock);
  ups_status status = locate(gpu, false, error);
  if (!status && !gpu->nvrtc.create) status = upsi_nvrtc_open(gpu->nvrtc_path.data, &gpu->nvrtc, error);
  pthread_mutex_unlock(&gpu->lock);
  return status;
}

ups_status upsi_gpu_open_linker(upsi_gpu *gpu, ups_error **error) {
  pthread_mutex_lock(&gpu->lock);
  ups_status status = locate(gpu, true, error);
  if (!status && !gpu->linker.create) status = upsi_linker_open(gpu->linker_path.data, &gpu->linker, error);
  pthread_mutex_unlock(&gpu->lock);
  return status;
}

typedef struct errand {
  ups_status (*step)(const upsi_build *);
  const upsi_build *build;
  ups_status status;
} errand;

static void *run_errand(void *argument) {
  errand *e = argument;
  e->status = e->step(e->build);
  return NULL;
}

ups_status upsi_with_large_stack(ups_status (*step)(const upsi_build *), const upsi_build *build) {
  errand e = {step, build, UPS_OK};
  pthread_attr_t attributes;
  pthread_t thread;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 64 << 20);
  const int result = pthread_create(&thread, &attributes, run_errand, &e);
  pthread_attr_destroy(&attributes);
  if (result)
    return upsi_fail(build->error, UPS_ERROR_MEMORY, "cannot start the compiler's thread: %s",
                     strerror(result));
  pthread_join(thread, NULL);
  return e.status;
}

int upsi_fetch(void *handle, int (*get_size)(void *, size_t *), int (*get)(void *, char *), upsi_text *text) {
  size_t size = 0;
  const int result = get_size(handle, &size);
  text->size = 0;
  char *room = upsi_text_extend(text, result ? 0 : size);
  return result || !room || !size ? result : get(handle, room);
}
