#include "nvrtc.h"
#include <dlfcn.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *open_last_match(const char *folder, int folder_length, const char *pattern) {
  char path[4096];
  snprintf(path, sizeof path, "%.*s/%s", folder_length, folder, pattern);
  glob_t found = {0};
  void *library = glob(path, 0, NULL, &found) ? NULL : dlopen(found.gl_pathv[found.gl_pathc - 1], RTLD_NOW);
  globfree(&found);
  return library;
}

static void *open_in(const char *folder, int folder_length) {
  // NVRTC asks the loader for its built-ins by name, which finds them here only if they are loaded already.
  open_last_match(folder, folder_length, "libnvrtc-builtins.so.*.*");
  return open_last_match(folder, folder_length, "libnvrtc.so.1[23]");
}

static void *symbol(const char *name) {
  static void *library;
  for (const char *folders = getenv("UPSWEEP_CUDA_PATH"); !library && folders && *folders;) {
    int length = (int)strcspn(folders, ":");
    if (length) library = open_in(folders, length);
    folders += length + (folders[length] == ':');
  }
  if (!library) library = dlopen("libnvrtc.so.13", RTLD_NOW);
  if (!library) library = dlopen("libnvrtc.so.12", RTLD_NOW);
  void *address = library ? dlsym(library, name) : NULL;
  if (!address) tap_bail("cannot load %s: set UPSWEEP_CUDA_PATH to the folder of libnvrtc", name);
  return address;
}

// Reads one of a program's results, which each have a function for the size and one for the bytes.
static ups_bytes result(void *program, const char *size_function, const char *bytes_function) {
  int (*get_size)(void *, size_t *) = symbol(size_function);
  int (*get_bytes)(void *, char *) = symbol(bytes_function);
  size_t size = 0;
  if (get_size(program, &size)) tap_bail("%s failed", size_function);
  char *bytes = keep(allocate(size + 1), free);
  if (get_bytes(program, bytes)) tap_bail("%s failed", bytes_function);
  return (ups_bytes){bytes, size};
}

ups_bytes nvrtc_compile(int32_t format, const char *source) {
  int (*create)(void **, const char *, const char *, int, const char *const *, const char *const *) =
      symbol("nvrtcCreateProgram");
  int (*compile)(void *, int, const char *const *) = symbol("nvrtcCompileProgram");
  int (*destroy)(void **) = symbol("nvrtcDestroyProgram");
  const char *flags[] = {"-arch=compute_75", "-default-device", "-rdc=true", "-dlto"};

  void *program = NULL;
  if (create(&program, source, "operator.cu", 0, NULL, NULL)) tap_bail("nvrtcCreateProgram failed");
  if (compile(program, format == UPS_LTO_IR ? 4 : 3, flags)) {
    tap_note("%s", (const char *)result(program, "nvrtcGetProgramLogSize", "nvrtcGetProgramLog").data);
    tap_bail("a test's device code does not compile");
  }
  ups_bytes code = format == UPS_LTO_IR ? result(program, "nvrtcGetLTOIRSize", "nvrtcGetLTOIR")
                                        : result(program, "nvrtcGetPTXSize", "nvrtcGetPTX");
  destroy(&program);
  return code;
}
