// The device and its contexts.
#include "driver.h"
#include "stream.h"
#include "support.h"
#include <cstdio>
#include <mutex>
#include <vector>

using namespace emulator;

namespace {

// Only the primary context can do work. Others are there to be current.
struct Context {
  unsigned retains;
};

std::mutex driver_lock;
bool initialized;
Context primary;
Handles<Context> contexts;
thread_local std::vector<void *> context_stack;

void *current_context() { return context_stack.empty() ? nullptr : context_stack.back(); }

Result checked_call(Needs needs, const std::function<Result()> &body) {
  const std::lock_guard hold(driver_lock);
  if (needs >= Needs::init && !initialized) return NOT_INITIALIZED;
  if (needs >= Needs::context && (current_context() != &primary || !primary.retains)) return INVALID_CONTEXT;
  const Result result = needs == Needs::no_capture ? check_unsafe_call() : SUCCESS;
  return result ? result : body();
}

Result failure() { return static_cast<Result>(injected_failure(OUT_OF_MEMORY, UNKNOWN)); }

Result device_call(int device, const std::function<Result()> &body) {
  return driver_call(Needs::init, [&] { return device == 0 ? body() : INVALID_DEVICE; });
}

} // namespace

Result emulator::driver_call(Needs needs, const std::function<Result()> &body) {
  const Result result = failure();
  return result ? result : checked_call(needs, body);
}

Result emulator::releasing_call(Needs needs, const std::function<Result()> &body) {
  const Result result = checked_call(needs, body);
  return result ? result : failure();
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
  case CAPTURE_UNSUPPORTED: return answer(text, "operation not permitted when stream is capturing");
  case CAPTURE_INVALIDATED: return answer(text, "operation failed due to a previous error during capture");
  case CAPTURE_IMPLICIT: return answer(text, "the legacy stream would depend on a capturing blocking stream");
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
    live_resources++;
    return answer(context, &primary);
  });
}

int cuDevicePrimaryCtxRelease_v2(int device) {
  return releasing_call(Needs::init, [&] {
    if (device != 0) return INVALID_DEVICE;
    if (!primary.retains) return INVALID_CONTEXT;
    if (!--primary.retains) unload_captured_modules();
    live_resources--;
    return SUCCESS;
  });
}

int cuCtxCreate_v4(void **context, void *, unsigned, int device) {
  return device_call(device, [&] { return answer(context, context_stack.emplace_back(contexts.add({}))); });
}

int cuCtxDestroy_v2(void *context) {
  return releasing_call(Needs::init, [&] {
    if (current_context() == context) context_stack.pop_back();
    return contexts.destroy(context);
  });
}

int cuCtxGetCurrent(void **context) {
  return driver_call(Needs::init, [&] { return answer(context, current_context()); });
}

int cuCtxPushCurrent_v2(void *context) {
  return driver_call(Needs::init, [&] {
    if (context == &primary ? !primary.retains : !contexts.find(context)) return INVALID_CONTEXT;
    context_stack.push_back(context);
    return SUCCESS;
  });
}

int cuCtxPopCurrent_v2(void **context) {
  return releasing_call(Needs::init, [&] {
    if (context_stack.empty()) return INVALID_CONTEXT;
    if (context) *context = context_stack.back();
    context_stack.pop_back();
    return SUCCESS;
  });
}
