// What the parts of the fake driver share.
#ifndef EMULATOR_DRIVER_H
#define EMULATOR_DRIVER_H
#include "api.h"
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
  NOT_FOUND = 500,
};

constexpr int MAX_SHARED_PER_BLOCK = 65536;

enum class Needs { nothing, init, context };

// Every call of the driver passes through here, one at a time.
Result driver_call(Needs needs, const std::function<Result()> &body);

// Every piece of work for a stream passes through here. It runs at once.
Result submit(void *stream, const std::function<void()> &work);

// The live handles of one kind. They are forgotten at exit, so LeakSanitizer reports those never destroyed.
template <class Object> class Handles {
public:
  Object *add(Object object) { return *live.insert(new Object(object)).first; }
  Object *find(void *handle) const {
    Object *object = static_cast<Object *>(handle);
    return live.contains(object) ? object : nullptr;
  }
  Result destroy(void *handle) {
    if (!live.erase(static_cast<Object *>(handle))) return INVALID_HANDLE;
    delete static_cast<Object *>(handle);
    return SUCCESS;
  }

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
