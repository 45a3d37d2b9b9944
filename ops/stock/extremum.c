// The smallest or largest value and its index. The earliest wins a tie, and NaN beats every number.
#include <stdbool.h>
#include <stdint.h>

typedef struct {
  int64_t index;
  T value;
} entry;

static entry choose(entry earlier, entry later, bool earlier_holds) {
  const bool keeps = earlier_holds | (earlier.value != earlier.value);
#ifdef __CUDA_ARCH__
  return keeps ? earlier : later;
#else
  // A CPU's compiler would branch, and on random data guess wrong half the time.
  const int64_t indices[] = {later.index, earlier.index};
  const T values[] = {later.value, earlier.value};
  return (entry){indices[keeps], values[keeps]};
#endif
}

entry argmin(entry earlier, entry later) { return choose(earlier, later, earlier.value <= later.value); }
entry argmax(entry earlier, entry later) { return choose(earlier, later, earlier.value >= later.value); }
