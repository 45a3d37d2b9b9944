// The smallest or largest value and its index. The earliest wins a tie, and NaN beats every number.
#include <stdbool.h>
#include <stdint.h>

typedef struct {
  int64_t index;
  T value;
} entry;

static entry choose(entry earlier, entry later, bool earlier_holds) {
  const bool keeps = earlier_holds | (earlier.value != earlier.value);
  return (entry){keeps ? earlier.index : later.index, keeps ? earlier.value : later.value};
}

entry argmin(entry earlier, entry later) { return choose(earlier, later, earlier.value <= later.value); }
entry argmax(entry earlier, entry later) { return choose(earlier, later, earlier.value >= later.value); }
