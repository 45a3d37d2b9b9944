// A green emulator tier means something only if the emulator makes blocks wait and reports faulty kernels.
#include "../support/tap.h"
#include "api.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BLOCKS = 200, THREADS = 256, ITEMS = BLOCKS * THREADS };

static void must(int result) {
  if (result) tap_bail("the emulator returned %d", result);
}

static void *load_module(void) {
  void *program, *module;
  size_t size;
  must(nvrtcCreateProgram(&program, "#include \"self_test.cu\"", "main.cu", 0, NULL, NULL));
  must(nvrtcCompileProgram(program, 0, NULL));
  must(nvrtcGetCUBINSize(program, &size));
  char *cubin = malloc(size);
  must(!cubin || nvrtcGetCUBIN(program, cubin));
  must(cuModuleLoadData(&module, cubin));
  must(nvrtcDestroyProgram(&program));
  free(cubin);
  return module;
}

typedef struct device_data {
  uint32_t items[ITEMS], waits;
  uint64_t board[BLOCKS];
} device_data;

static void launch(void *function, device_data *data, char fault) {
  memset(data, 0, sizeof *data);
  for (uint32_t i = 0; i < ITEMS; i++) data->items[i] = i;
  struct {
    uint64_t *board;
    char fault;
  } launch = {data->board, fault};
  uint32_t *args[] = {data->items, &data->waits};
  const upsi_launch_config config = {
      {BLOCKS, 1, 1}, {THREADS, 1, 1}, .shared_bytes = THREADS * sizeof(uint32_t)};
  must(cuLaunchKernelEx(&config, function, (void *[]){&launch, args}, NULL));
}

static bool is_right(const device_data *data) {
  uint32_t sum = 0;
  for (uint32_t i = 0; i < ITEMS; i++) {
    uint32_t thread = i % THREADS;
    if (thread == 0) sum += i + THREADS - 1;
    if (data->items[i] != sum + 8 + thread - (thread % 32 != 0)) return false;
  }
  return true;
}

static bool dies_saying(void *function, device_data *data, char fault, const char *words) {
  FILE *log = tmpfile();
  must(!log);
  pid_t child = fork();
  if (child == 0) {
    dup2(fileno(log), STDERR_FILENO);
    launch(function, data, fault);
    _exit(0);
  }
  int status = 0;
  must(child < 0 || waitpid(child, &status, 0) < 0);
  char text[4096] = "";
  must(pread(fileno(log), text, sizeof text - 1, 0) < 0);
  fclose(log);
  return status != 0 && strstr(text, words);
}

int main(void) {
  void *context, *function;
  uint64_t address;
  must(cuInit(0));
  must(cuDevicePrimaryCtxRetain(&context, 0));
  tap_ok(cuMemAlloc_v2(&address, 1) != 0, "a call with no current context fails");
  must(cuCtxPushCurrent_v2(context));
  tap_ok(cuPointerGetAttribute(&address, UPSI_CU_POINTER_ATTRIBUTE_DEVICE_POINTER, (uintptr_t)&context) != 0,
         "the device cannot reach plain host memory");

  void *module = load_module(), *data;
  must(cuModuleGetFunction(&function, module, "ups_kernel"));
  must(cuMemAllocHost_v2(&data, sizeof(device_data)));

  tap_begin("a chain of blocks gives the right result, and has to wait for it");
  uint32_t waits = 0;
  for (int run = 0; run < 8; run++) {
    launch(function, data, 0);
    EXPECT(is_right(data));
    waits += ((device_data *)data)->waits;
  }
  EXPECT(waits > 0);

  static const struct {
    char fault;
    const char *words;
  } faults[] = {{'e', "have exited"},
                {'b', "different barriers"},
                {'w', "different kinds of call"},
                {'p', "leaves its allocation"},
                {'a', "misaligned"},
                {'o', "heap-buffer-overflow"},
                {'d', "deadlock"}};
  for (size_t i = 0; i < LENGTH(faults); i++) {
    tap_begin("a faulty kernel is reported: %s", faults[i].words);
    EXPECT(dies_saying(function, data, faults[i].fault, faults[i].words));
  }

  must(cuMemFreeHost(data));
  must(cuModuleUnload(module));
  return tap_done();
}
