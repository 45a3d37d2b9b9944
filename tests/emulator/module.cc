// Modules and launches. An image is a shared object, and a module's handle is also that of its one function.
#include "grid.h"
#include "stream.h"
#include "support.h"
#include "toolchain.h"
#include <climits>
#include <cstring>
#include <dlfcn.h>
#include <link.h>

using namespace emulator;

namespace {

struct Module {
  void *library;
  Kernel *kernel;
  unsigned max_shared_size = 48 << 10;
  bool was_captured = false;
};

Handles<Module> modules;

// The driver is not told an image's size. The section headers come last.
size_t image_size(const void *image) {
  ElfW(Ehdr) header;
  memcpy(&header, image, sizeof header);
  return header.e_shoff + size_t{header.e_shnum} * header.e_shentsize;
}

Result module_call(void *handle, const std::function<Result(Module &)> &body) {
  return driver_call(Needs::context, [&] {
    Module *module = modules.find(handle);
    return module ? body(*module) : INVALID_HANDLE;
  });
}

Result unload(void *handle) {
  finish_all_work();
  if (const Module *module = modules.find(handle)) dlclose(module->library);
  return modules.destroy(handle);
}

// A launch's own copy of a parameter, aligned for any item.
auto copy_parameter(const void *value, size_t size) {
  struct alignas(64) Piece {
    char bytes[64];
  };
  std::vector<Piece> copy(size / sizeof(Piece) + 1);
  memcpy(copy.data(), value, size);
  return copy;
}

} // namespace

void emulator::unload_captured_modules() {
  for (Module *module : modules.all())
    if (module->was_captured) unload(module);
}

int cuModuleLoadData(void **module, const void *image) {
  return driver_call(Needs::no_capture, [&] {
    const char *bytes = static_cast<const char *>(image);
    if (strncmp(bytes, ELFMAG, SELFMAG) != 0) return INVALID_IMAGE;
    void *library = dlopen(store_image({bytes, image_size(image)}).c_str(), RTLD_NOW);
    if (!library) return INVALID_IMAGE;
    return answer(module, modules.add({library, static_cast<Kernel *>(dlsym(library, "emulator_kernel"))}));
  });
}

int cuModuleUnload(void *handle) {
  return releasing_call(Needs::no_capture, [&] { return unload(handle); });
}

int cuModuleGetFunction(void **function, void *handle, const char *name) {
  return module_call(handle, [&](Module &module) {
    return strcmp(name, "ups_kernel") == 0 && module.kernel->run_thread ? answer(function, handle)
                                                                        : NOT_FOUND;
  });
}

int cuFuncGetAttribute(int *value, int attribute, void *function) {
  return module_call(function, [&](Module &module) {
    switch (attribute) {
    case UPSI_CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES: return answer(value, 0);
    case UPSI_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES: return answer(value, module.max_shared_size);
    default: return INVALID_VALUE;
    }
  });
}

int cuFuncSetAttribute(void *function, int attribute, int value) {
  return module_call(function, [&](Module &module) {
    if (attribute != UPSI_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES || value < 0 ||
        value > MAX_SHARED_PER_BLOCK)
      return INVALID_VALUE;
    return answer(&module.max_shared_size, value);
  });
}

int cuLaunchKernelEx(const void *configuration, void *function, void **parameters, void **extra) {
  const auto &config = *static_cast<const upsi_launch_config *>(configuration);
  const unsigned blocks = config.grid[0], threads = config.block[0], shared_size = config.shared_bytes;
  return module_call(function, [&](Module &module) {
    const bool is_flat =
        config.grid[1] == 1 && config.grid[2] == 1 && config.block[1] == 1 && config.block[2] == 1;
    if (!is_flat || !blocks || blocks > INT_MAX || !threads || threads > MAX_THREADS ||
        shared_size > module.max_shared_size || !parameters || extra)
      return INVALID_VALUE;
    Kernel *kernel = module.kernel;
    const auto launch = copy_parameter(parameters[0], kernel->launch_size);
    const auto args = copy_parameter(parameters[1], kernel->args_size);
    module.was_captured |= capturing_graph(config.stream) != nullptr;
    return submit(config.stream, [=] {
      if (!modules.find(function)) die("a graph launches a kernel whose module is unloaded");
      run_grid({kernel, blocks, threads, shared_size, launch.data(), args.data()});
    });
  });
}
