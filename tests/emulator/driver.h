// What the parts of the fake driver share.
#ifndef EMULATOR_DRIVER_H
#define EMULATOR_DRIVER_H
#include "api.h"
#include "faults.h"
#include <functional>
#include <set>

namespace emulator {

// CUresult
enum Result {
  SUCCESS = 0,
  INVALID_VALUE = 1,
  OUT_OF_MEMORY = UPSI_CUDA_ERROR_OUT_OF_MEMORY,
  NOT_INITIALIZED = 3,
  INVALID_DEVICE = 101,
  INVALID_IMAGE = 200,
  INVALID_CONTEXT = 201,
  INVALID_HANDLE = 400,
  ILLEGAL_STATE = 401,
  NOT_FOUND = 500,
  NOT_SUPPORTED = 801,
  CAPTURE_UNSUPPORTED = 900,
  CAPTURE_INVALIDATED = 901,
  CAPTURE_IMPLICIT = 906,
  CAPTURE_WRONG_THREAD = 908,
  UNKNOWN = 999,
};

constexpr int MAX_SHARED_PER_BLOCK = 65536;

// Each includes those before it. With no_capture, the call is one of those that a capture makes unsafe.
enum class Needs { nothing, init, context, no_capture };

// Every call of the driver passes through here, one at a time.
Result driver_call(Needs needs, const std::function<Result()> &body);
// For a call that gives something back, which it does even when it is made to fail.
Result releasing_call(Needs needs, const std::function<Result()> &body);

// The primary context takes with it the modules that a graph has used, as they cannot be unloaded sooner.
void unload_captured_modules();

// The live handles of one kind. They are forgotten at exit, so LeakSanitizer reports those never destroyed.
template <class Object> class Handles {
public:
  Object *add(Object object) {
    live_resources++;
    return *live.insert(new Object(object)).first;
  }
  Object *find(void *handle) const {
    Object *object = static_cast<Object *>(handle);
    return live.contains(object) ? object : nullptr;
  }
  Result destroy(void *handle) {
    if (!live.erase(static_cast<Object *>(handle))) return INVALID_HANDLE;
    delete static_cast<Object *>(handle);
    live_resources--;
    return SUCCESS;
  }
  std::set<Object *> all() const { return live; }

private:
  std::set<Object *> live;
};

template <class T, class Value> Result answer(T *to, Value value) {
  if (!to) return INVALID_VALUE;
  *to = value;
  return SUCCESS;
}

} // namespace emulator
#endif
