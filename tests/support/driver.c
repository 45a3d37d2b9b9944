#include "driver.h"
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

struct test_driver driver;
void *primary_context;

bool has_driver(void) { return tier == TIER_GPU || tier == TIER_EMULATOR; }

void *driver_symbol(const char *name) {
  static void *library;
  const char *path = getenv("UPSWEEP_CUDA_DRIVER");
  if (!library) library = dlopen(path && *path ? path : "libcuda.so.1", RTLD_NOW);
  void *address = library ? dlsym(library, name) : NULL;
  if (!address) tap_bail("the driver has no %s", name);
  return address;
}

bool driver_succeeded(int result, const char *call) {
  return tap_expect(!result, "%s gave %d", call, result);
}

static void leave_primary(void *popped) {
  CU(context_pop(&popped));
  CU(context_release(0));
}

void driver_begin(void) {
  if (!has_driver()) return;
#define FIND(member, symbol, parameters) driver.member = driver_symbol(#symbol);
  UPSI_DRIVER_FUNCTIONS(FIND)
  TEST_DRIVER_FUNCTIONS(FIND)
  if (!CU(context_retain(&primary_context, 0)) || !CU(context_push(primary_context)))
    tap_bail("cannot enter the primary context");
  keep(NULL, leave_primary);
}

// The calling thread need not have a context, and is left with none if so.
void *stream_new(void) {
  void *stream = NULL, *popped;
  if (!has_driver()) return NULL;
  CU(context_push(primary_context));
  CU(stream_new(&stream, STREAM_NON_BLOCKING));
  CU(context_pop(&popped));
  return stream;
}

void stream_free(void *stream) {
  void *popped;
  if (!has_driver()) return;
  CU(context_push(primary_context));
  CU(stream_free(stream));
  CU(context_pop(&popped));
}

static atomic_int milliseconds_left;

static void count_down(void *unused) {
  (void)unused;
  while (atomic_fetch_sub(&milliseconds_left, 1) > 1) usleep(1000);
}

void hold(void *stream, unsigned milliseconds) {
  milliseconds_left = (int)milliseconds;
  CU(call_host(stream, count_down, NULL));
}

bool let_go(void) { return atomic_exchange(&milliseconds_left, 0) > 0; }
