#include "cuda/tools.h"
#include <string.h>
#include <sys/stat.h>

// Guards every GPU's paths and tables of functions, which are set once. The child of a fork may go on
// compiling, so fork takes the lock too; nothing slow is done under it.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void lock_tools(void) { pthread_mutex_lock(&lock); }
static void unlock_tools(void) { pthread_mutex_unlock(&lock); }
__attribute__((constructor)) static void watch_forks(void) {
  pthread_atfork(lock_tools, unlock_tools, unlock_tools);
}

// Each such member starts with a pointer, which is NULL until then.
static bool is_set(const void *member) {
  void *first = NULL;
  lock_tools();
  memcpy(&first, member, sizeof first);
  unlock_tools();
  return first;
}

// False if another thread was first.
static bool set_once(void *member, const void *value, size_t size) {
  void *first = NULL;
  lock_tools();
  memcpy(&first, member, sizeof first);
  if (!first) memcpy(member, value, size);
  unlock_tools();
  return !first;
}

// The linker is looked for beside NVRTC first, since it must be no older.
static ups_status locate(upsi_gpu *gpu, bool is_linker, ups_error **error) {
  upsi_text *kept = is_linker ? &gpu->linker_path : &gpu->nvrtc_path, folders = {0}, path = {0};
  if (is_set(kept)) return UPS_OK;
  const ups_status nvrtc = is_linker ? locate(gpu, false, NULL) : UPS_ERROR_UNSUPPORTED;
  if (nvrtc == UPS_ERROR_MEMORY) return upsi_no_memory(error);
  if (!nvrtc)
    upsi_print(&folders, "%.*s:", (int)(strrchr(gpu->nvrtc_path.data, '/') - gpu->nvrtc_path.data),
               gpu->nvrtc_path.data);
  upsi_text_add(&folders, gpu->toolkit_path.data, gpu->toolkit_path.size);
  ups_status status = upsi_text_status(&folders, error);
  if (!status)
    status =
        upsi_toolkit_find(is_linker ? "nvJitLink" : "nvrtc", folders.data, gpu->newest_toolkit, &path, error);
  if (status || !set_once(kept, &path, sizeof path)) upsi_text_free(&path);
  upsi_text_free(&folders);
  return status;
}

// Many plans need only one of the two tools, so a missing one is left out.
ups_status upsi_gpu_identify_compiler(upsi_device *device, upsi_text *identity, ups_error **error) {
  upsi_gpu *gpu = (upsi_gpu *)device;
  const upsi_text *const paths[] = {&gpu->nvrtc_path, &gpu->linker_path};
  for (size_t i = 0; i < UPSI_COUNT(paths); i++) {
    const ups_status status = locate(gpu, paths[i] == &gpu->linker_path, NULL);
    if (status == UPS_ERROR_MEMORY) return upsi_no_memory(error);
    struct stat file;
    if (!status && !stat(paths[i]->data, &file))
      upsi_print(identity, "%s %lld %lld.%ld\n", paths[i]->data, (long long)file.st_size,
                 (long long)file.st_mtim.tv_sec, file.st_mtim.tv_nsec);
  }
  return UPS_OK;
}

ups_status upsi_gpu_open_nvrtc(upsi_gpu *gpu, ups_error **error) {
  if (is_set(&gpu->nvrtc)) return UPS_OK;
  upsi_nvrtc nvrtc;
  UPSI_TRY(locate(gpu, false, error));
  UPSI_TRY(upsi_nvrtc_open(gpu->nvrtc_path.data, &nvrtc, error));
  set_once(&gpu->nvrtc, &nvrtc, sizeof nvrtc);
  return UPS_OK;
}

ups_status upsi_gpu_open_linker(upsi_gpu *gpu, ups_error **error) {
  if (is_set(&gpu->linker)) return UPS_OK;
  upsi_linker linker;
  UPSI_TRY(locate(gpu, true, error));
  UPSI_TRY(upsi_linker_open(gpu->linker_path.data, &linker, error));
  set_once(&gpu->linker, &linker, sizeof linker);
  return UPS_OK;
}

typedef struct errand {
  ups_status (*step)(const upsi_build *);
  upsi_build build;
  ups_status status;
  bool is_started;
  pthread_t thread;
} errand;

static void *run_errand(void *argument) {
  errand *e = argument;
  e->status = e->step(&e->build);
  return NULL;
}

static void start(errand *e) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 64 << 20);
  const int result = pthread_create(&e->thread, &attributes, run_errand, e);
  pthread_attr_destroy(&attributes);
  e->is_started = !result;
  if (result)
    e->status = upsi_fail(e->build.error, UPS_ERROR_MEMORY, "cannot start the compiler's thread: %s",
                          strerror(result));
}

ups_status upsi_build_with_probe(ups_status (*step)(const upsi_build *), const upsi_build *build,
                                 ups_bytes probe_input, upsi_text *probe_output) {
  errand kernel = {.step = step, .build = *build};
  errand probe = {
      .step = step,
      .build = {build->gpu, build->unit, build->architecture, probe_input, probe_output, NULL, true}};
  start(&kernel);
  if (probe_input.size) start(&probe);
  if (kernel.is_started) pthread_join(kernel.thread, NULL);
  if (probe.is_started) pthread_join(probe.thread, NULL);
  if (probe.status) upsi_text_free(probe_output);
  return !kernel.status && probe.status == UPS_ERROR_MEMORY ? upsi_no_memory(build->error) : kernel.status;
}

int upsi_fetch(void *handle, int (*get_size)(void *, size_t *), int (*get)(void *, char *), upsi_text *text) {
  size_t size = 0;
  const int result = get_size(handle, &size);
  text->size = 0;
  char *room = upsi_text_extend(text, result ? 0 : size);
  return result || !room || !size ? result : get(handle, room);
}
