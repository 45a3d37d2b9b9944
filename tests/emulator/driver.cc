// The device, its primary context and its streams.
#include "driver.h"
#include "support.h"
#include <cstdio>
#include <mutex>

using namespace emulator;

namespace {

struct Stream {
  unsigned long long id;
};

std::mutex driver_lock;
bool initialized;
// Its address is the context's handle.
struct {
  unsigned retains;
} primary;
// With one context, a thread's stack of them is only a depth.
thread_local unsigned context_depth;
Handles<Stream> streams;
unsigned long long last_stream_id;

Stream *find_stream(void *handle) {
  constexpr uintptr_t STREAM_LEGACY = 1, STREAM_PER_THREAD = 2;
  static Stream legacy{++last_stream_id};
  thread_local Stream per_thread{++last_stream_id};
  switch (reinterpret_cast<uintptr_t>(handle)) {
  case 0:
  case STREAM_LEGACY: return &legacy;
  case STREAM_PER_THREAD: return &per_thread;
  default: return streams.find(handle);
  }
}

Result device_call(int device, const std::function<Result()> &body) {
  return driver_call(Needs::init, [&] { return device == 0 ? body() : INVALID_DEVICE; });
}

Result stream_call(void *handle, const std::function<Result(Stream &)> &body) {
  return driver_call(Needs::context, [&] {
    Stream *stream = find_stream(handle);
    return stream ? body(*stream) : INVALID_HANDLE;
  });
}

} // namespace

Result emulator::driver_call(Needs needs, const std::function<Result()> &body) {
  const std::lock_guard hold(driver_lock);
  if (needs != Needs::nothing && !initialized) return NOT_INITIALIZED;
  if (needs == Needs::context && (!context_depth || !primary.retains)) return INVALID_CONTEXT;
  return body();
}

Result emulator::submit(void *stream, const std::function<void()> &work) {
  if (!find_stream(stream)) return INVALID_HANDLE;
  work();
  return SUCCESS;
}

int cuInit(unsigned flags) {
  return driver_call(Needs::nothing, [&] { return flags ? INVALID_VALUE : answer(&initialized, true); });
}

int cuDriverGetVersion(int *version) {
  return driver_call(Needs::nothing, [&] { return answer(version, 13000); });
}

int cuGetErrorString(int result, const char **text) {
  switch (result) {
  case SUCCESS: return answer(text, "no error");
  case INVALID_VALUE: return answer(text, "invalid argument");
  case OUT_OF_MEMORY: return answer(text, "out of memory");
  case NOT_INITIALIZED: return answer(text, "initialization error");
  case INVALID_DEVICE: return answer(text, "invalid device ordinal");
  case INVALID_IMAGE: return answer(text, "device kernel image is invalid");
  case INVALID_CONTEXT: return answer(text, "invalid device context");
  case INVALID_HANDLE: return answer(text, "invalid resource handle");
  case NOT_FOUND: return answer(text, "named symbol not found");
  default: answer(text, nullptr); return INVALID_VALUE;
  }
}

int cuDeviceGet(int *device, int ordinal) {
  return device_call(ordinal, [&] { return answer(device, 0); });
}

int cuDeviceGetName(char *name, int size, int device) {
  return device_call(device, [&] {
    snprintf(name, size, "Upsweep GPU emulator");
    return SUCCESS;
  });
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
  return device_call(device, [&] {
    switch (attribute) {
    case UPSI_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return answer(value, 2);
    case UPSI_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return answer(value, 9);
    case UPSI_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return answer(value, 0);
    case UPSI_CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS: return answer(value, 0);
    // The library sizes its tiles by this.
    case UPSI_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR:
      return answer(value, setting("UPSWEEP_EMULATOR_SHARED", 4096));
    case UPSI_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
      return answer(value, MAX_SHARED_PER_BLOCK);
    default: return INVALID_VALUE;
    }
  });
}

int cuDevicePrimaryCtxRetain(void **context, int device) {
  return device_call(device, [&] {
    primary.retains++;
    return answer(context, &primary);
  });
}

int cuDevicePrimaryCtxRelease_v2(int device) {
  return device_call(device, [] {
    if (!primary.retains) return INVALID_CONTEXT;
    primary.retains--;
    return SUCCESS;
  });
}

int cuCtxGetCurrent(void **context) {
  return driver_call(Needs::init, [&] { return answer(context, context_depth ? &primary : nullptr); });
}

int cuCtxPushCurrent_v2(void *context) {
  return driver_call(Needs::init, [&] {
    if (context != &primary || !primary.retains) return INVALID_CONTEXT;
    context_depth++;
    return SUCCESS;
  });
}

int cuCtxPopCurrent_v2(void **context) {
  return driver_call(Needs::init, [&] {
    if (!context_depth) return INVALID_CONTEXT;
    context_depth--;
    if (context) *context = &primary;
    return SUCCESS;
  });
}

int cuCtxSynchronize() {
  return driver_call(Needs::context, [] { return SUCCESS; });
}

int cuStreamCreate(void **stream, unsigned) {
  return driver_call(Needs::context, [&] { return answer(stream, streams.add({++last_stream_id})); });
}

int cuStreamDestroy_v2(void *stream) {
  return driver_call(Needs::context, [&] { return streams.destroy(stream); });
}

int cuStreamSynchronize(void *handle) {
  return stream_call(handle, [](Stream &) { return SUCCESS; });
}

int cuStreamGetId(void *handle, unsigned long long *id) {
  return stream_call(handle, [&](Stream &stream) { return answer(id, stream.id); });
}

int cuStreamIsCapturing(void *handle, int *status) {
  return stream_call(handle, [&](Stream &) { return answer(status, 0); });
}

int cuThreadExchangeStreamCaptureMode(int *mode) {
  thread_local int thread_mode;
  return driver_call(Needs::init, [&] {
    std::swap(*mode, thread_mode);
    return SUCCESS;
  });
}
