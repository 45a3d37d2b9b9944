// Finds and opens NVIDIA's libraries.
#include "cuda/vendor.h"
#include <dlfcn.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { OLDEST_MAJOR = 12 };

#define SYMBOL(member, symbol, parameters) #symbol,

// Fills a struct of function pointers, in the order of `symbols`. It is left alone on failure.
static ups_status open_table(const char *path, const char *const *symbols, size_t count, void *table,
                             ups_status status, ups_error **error) {
  void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL), *found[64];
  if (!library) return upsi_fail(error, status, "cannot open NVIDIA's library: %s", dlerror());
  for (size_t i = 0; i < count; i++) {
    char early_name[64]; // the first nvJitLink releases export only these
    (void)snprintf(early_name, sizeof early_name, "__%s_12_0", symbols[i]);
    if (!(found[i] = dlsym(library, symbols[i])) && !(found[i] = dlsym(library, early_name)))
      return upsi_fail(error, status, "%s has no %s: CUDA 12 or newer is needed", path, symbols[i]);
  }
  memcpy(table, found, count * sizeof *found);
  return UPS_OK;
}

ups_status upsi_driver_open(upsi_driver *driver, ups_error **error) {
  static const char *const symbols[] = {UPSI_DRIVER_FUNCTIONS(SYMBOL)};
  const char *path = secure_getenv("UPSWEEP_CUDA_DRIVER");
  if (!path || !*path) path = "libcuda.so.1";
  if (!dlopen(path, RTLD_NOW | RTLD_LOCAL))
    return upsi_fail(error, UPS_ERROR_NO_DEVICE, "there is no NVIDIA driver: %s", dlerror());
  return open_table(path, symbols, UPSI_COUNT(symbols), driver, UPS_ERROR_NO_DEVICE, error);
}

// Adds the first match of `pattern` below `folder`, which is taken literally, to `found`.
static bool match_below(const char *folder, size_t folder_size, const char *pattern, upsi_text *found) {
  upsi_text whole = {0};
  for (size_t i = 0; i < folder_size; i++)
    upsi_print(&whole, strchr("*?[\\", folder[i]) ? "\\%c" : "%c", folder[i]);
  upsi_print(&whole, "%s", pattern);
  glob_t matches = {0};
  const int result = whole.failed ? GLOB_NOSPACE : glob(whole.data, 0, NULL, &matches);
  if (!result) upsi_print(found, "%s", matches.gl_pathv[0]);
  found->failed |= result == GLOB_NOSPACE;
  globfree(&matches);
  upsi_text_free(&whole);
  return found->size || found->failed;
}

ups_status upsi_nvrtc_open(const char *path, upsi_nvrtc *nvrtc, ups_error **error) {
  static const char *const symbols[] = {UPSI_NVRTC_FUNCTIONS(SYMBOL)};
  // NVRTC opens its built-ins by name alone, which the system would not find in a wheel.
  upsi_text builtins = {0};
  if (match_below(path, (size_t)(strrchr(path, '/') - path), "/libnvrtc-builtins.so.*.*", &builtins) &&
      builtins.size)
    dlopen(builtins.data, RTLD_NOW | RTLD_LOCAL);
  const ups_status status = upsi_text_status(&builtins, error);
  upsi_text_free(&builtins);
  return status ? status
                : open_table(path, symbols, UPSI_COUNT(symbols), nvrtc, UPS_ERROR_UNSUPPORTED, error);
}

ups_status upsi_linker_open(const char *path, upsi_linker *linker, ups_error **error) {
  static const char *const symbols[] = {UPSI_LINKER_FUNCTIONS(SYMBOL)};
  return open_table(path, symbols, UPSI_COUNT(symbols), linker, UPS_ERROR_UNSUPPORTED, error);
}

static bool search(const char *folders, const char *below, const char *name, int newest_major,
                   upsi_text *path) {
  for (const char *at = folders ? folders : ""; *at; at += *at == ':') {
    const size_t size = strcspn(at, ":");
    for (int major = newest_major; size && major >= OLDEST_MAJOR; major--) {
      char pattern[128];
      (void)snprintf(pattern, sizeof pattern, "%s/lib%s.so.%d", below, name, major);
      if (match_below(at, size, pattern, path)) return true;
    }
    at += size;
  }
  return false;
}

ups_status upsi_toolkit_find(const char *name, const char *toolkit_path, int newest_major, upsi_text *path,
                             ups_error **error) {
  static const char wheels[] = "/lib/python*/site-packages/nvidia/*/lib";
  const struct {
    const char *folders, *below;
  } places[] = {
      {toolkit_path, ""},
      {secure_getenv("UPSWEEP_CUDA_PATH"), ""},
      {secure_getenv("LD_LIBRARY_PATH"), ""},
      {secure_getenv("CUDA_HOME"), "/lib*"},
      {secure_getenv("CUDA_PATH"), "/lib*"},
      {secure_getenv("VIRTUAL_ENV"), wheels},
      {secure_getenv("CONDA_PREFIX"), "/lib"},
      {secure_getenv("CONDA_PREFIX"), wheels},
      {"/usr/local/cuda:/opt/cuda:/usr:/usr/local", "/lib*"},
      {"/usr/lib", "/*-linux-*"},
      {"/usr/local", "/cuda-*/lib*"},
  };
  for (size_t i = 0; i < UPSI_COUNT(places); i++)
    if (search(places[i].folders, places[i].below, name, newest_major, path))
      return upsi_text_status(path, error);
  return upsi_fail(error, UPS_ERROR_UNSUPPORTED,
                   "cannot find NVIDIA's lib%s for CUDA %d: install the CUDA toolkit, or the wheels "
                   "nvidia-cuda-nvrtc and nvidia-nvjitlink, and name its folder in UPSWEEP_CUDA_PATH",
                   name, newest_major);
}
