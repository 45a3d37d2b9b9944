#include "support.h"
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <sanitizer/common_interface_defs.h>

#pragma weak __sanitizer_start_switch_fiber

namespace emulator {

bool checks_addresses() { return __sanitizer_start_switch_fiber != nullptr; }

void die(const char *format, ...) {
  va_list values;
  va_start(values, format);
  fputs("emulator: ", stderr);
  vfprintf(stderr, format, values);
  fputc('\n', stderr);
  va_end(values);
  __sanitizer_print_stack_trace();
  abort();
}

uint64_t setting(const char *name, uint64_t if_unset) {
  const char *text = getenv(name);
  if (!text) return if_unset;
  char *end;
  const uint64_t value = strtoull(text, &end, 0);
  if (end == text || *end) die("%s is not a number", name);
  return value;
}

void fill_with_junk(void *memory, size_t size) {
  // The upper half of each word is a small number, so that a board that was never cleared shows false epochs.
  static Random random{1};
  for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
    const uint64_t word = (random.next() & 0x3ffffffff) | 0x80808080;
    if (size - at >= sizeof word)
      memcpy(static_cast<char *>(memory) + at, &word, sizeof word);
    else
      memset(static_cast<char *>(memory) + at, static_cast<int>(word), size - at);
  }
}

void *allocate_junk(size_t size, size_t alignment) {
  void *memory;
  if (posix_memalign(&memory, alignment, size)) die("out of memory");
  fill_with_junk(memory, size);
  return memory;
}

} // namespace emulator
