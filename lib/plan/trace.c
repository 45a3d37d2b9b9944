// Speaks the protocol of NVTX 3 (nvtxDetail/nvtxTypes.h): the profiler's entry point asks for tables of
// addresses, and stores its own functions there.
#include "plan/trace.h"
#include "describe/job.h"
#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

enum { NVTX_VERSION = 3, CALLBACKS_TABLE = 1, VERSION_TABLE = 3 };
enum { CORE_MODULE = 1, MODULES = 7, MOST_FUNCTIONS = 16, RANGE_PUSH = 9, RANGE_POP = 11 };

// A profiler fills every module's table, though only two functions are ever called.
static ups_function *functions[MODULES][MOST_FUNCTIONS];
static ups_function **addresses[MODULES][MOST_FUNCTIONS + 1];
static int (*push)(const char *), (*pop)(void);

static int get_module(int module, ups_function ****table, unsigned *size) {
  static const unsigned sizes[MODULES] = {0, 16, 9, 15, 7, 16, 7};
  if (module < CORE_MODULE || module >= MODULES) return 0;
  for (unsigned i = 1; i < sizes[module]; i++) addresses[module][i] = &functions[module][i];
  if (table) *table = addresses[module];
  if (size) *size = sizes[module];
  return 1;
}

static void ignore_version(uint32_t version) { (void)version; }

static const void *get_export_table(uint32_t id) {
  static const struct {
    size_t size;
    int (*get_module)(int, ups_function ****, unsigned *);
  } callbacks = {sizeof callbacks, get_module};
  static const struct {
    size_t size;
    uint32_t version, reserved;
    void (*set_profiler_version)(uint32_t);
  } version = {sizeof version, NVTX_VERSION, 0, ignore_version};
  return id == CALLBACKS_TABLE ? (const void *)&callbacks : id == VERSION_TABLE ? &version : NULL;
}

static void attach(void) {
  const char *path = secure_getenv("NVTX_INJECTION64_PATH");
  void *library = path && *path ? dlopen(path, RTLD_LAZY) : NULL;
  int (*initialize)(const void *(*)(uint32_t)) = library ? dlsym(library, "InitializeInjectionNvtx2") : NULL;
  ups_function *const *core = functions[CORE_MODULE];
  if (!initialize || !initialize(get_export_table) || !core[RANGE_PUSH] || !core[RANGE_POP]) return;
  push = (int (*)(const char *))core[RANGE_PUSH];
  pop = (int (*)(void))core[RANGE_POP];
}

void upsi_trace_begin(upsi_activity activity, int32_t algorithm) {
#define LABELS(name)                                                                                         \
  { [UPSI_BUILDING] = "upsweep: build " name, [UPSI_RUNNING] = "upsweep: " name }
  static const char *const labels[][2] = {[UPSI_SCAN] = LABELS("scan"),
                                          [UPSI_REDUCE] = LABELS("reduce"),
                                          [UPSI_PARTITION] = LABELS("partition"),
                                          [UPSI_DIFFERENCE] = LABELS("difference"),
                                          [UPSI_COPY] = LABELS("transform")};
  // Every run comes after a build.
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  if (activity == UPSI_BUILDING) pthread_once(&once, attach);
  if (push) push(labels[algorithm][activity]);
}

void upsi_trace_end(void) {
  if (pop) pop();
}
