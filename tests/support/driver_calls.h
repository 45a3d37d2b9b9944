// The driver's functions that tests call and the library does not, in the form of lib/cuda/vendor.h.
#ifndef TEST_DRIVER_CALLS_H
#define TEST_DRIVER_CALLS_H
#include "cuda/vendor.h"

// clang-format off
#define TEST_DRIVER_FUNCTIONS(X) \
  X(context_new, cuCtxCreate_v4, (void **, void *, unsigned, int)) \
  X(context_free, cuCtxDestroy_v2, (void *)) \
  X(context_wait, cuCtxSynchronize, (void)) \
  X(pool_get, cuMemPoolGetAttribute, (void *, int, void *)) \
  X(stream_new, cuStreamCreate, (void **, unsigned)) \
  X(stream_free, cuStreamDestroy_v2, (void *)) \
  X(call_host, cuLaunchHostFunc, (void *, void (*)(void *), void *)) \
  X(capture_begin, cuStreamBeginCapture_v2, (void *, int)) \
  X(capture_end, cuStreamEndCapture, (void *, void **)) \
  X(graph_free, cuGraphDestroy, (void *)) \
  X(instantiate, cuGraphInstantiateWithFlags, (void **, void *, unsigned long long)) \
  X(instance_launch, cuGraphLaunch, (void *, void *)) \
  X(instance_free, cuGraphExecDestroy, (void *))
// clang-format on

enum { STREAM_BLOCKING = 0, STREAM_NON_BLOCKING = 1 };
enum { CAPTURE_GLOBAL = 0, CAPTURE_RELAXED = 2 };
enum { POOL_BYTES_RESERVED = 5, POOL_BYTES_USED = 7 };
#define STREAM_PER_THREAD ((void *)2)
#endif
