// A malloc that counts the library's blocks and fails on demand. It takes the place of the C library's,
// passes on to that or to a sanitizer's, and meddles only with calls from the library's own code. In the
// support library it would be linked into every test.
#ifndef TEST_ALLOCATOR_H
#define TEST_ALLOCATOR_H
#include "support/backend.h"
#include <errno.h>
#include <link.h>
#include <stdatomic.h>
#include <stdlib.h>

#define UNCHECKED __attribute__((no_sanitize("address", "thread")))
#define REPLACEMENT UNCHECKED __attribute__((visibility("default")))
#define NEXT(name) (__interceptor_##name ? __interceptor_##name : __libc_##name)
#define DECLARE_NEXT(name, result, ...)                                                                      \
  result __interceptor_##name(__VA_ARGS__) __attribute__((weak));                                            \
  result __libc_##name(__VA_ARGS__)
DECLARE_NEXT(malloc, void *, size_t);
DECLARE_NEXT(calloc, void *, size_t, size_t);
DECLARE_NEXT(realloc, void *, void *, size_t);
DECLARE_NEXT(memalign, void *, size_t, size_t);
DECLARE_NEXT(free, void, void *);

void __lsan_ignore_object(const void *block) __attribute__((weak));

typedef struct code {
  uintptr_t start, size;
} code;

static code library, loader;
static atomic_long allocations_left = -1;
// The blocks that the library holds, with gaps.
static _Atomic uintptr_t blocks[1024];
static atomic_size_t most_blocks;
#define CALLED_BY(code) ((uintptr_t)__builtin_return_address(0) - (code).start < (code).size)

// Widens a `code` that starts at a function to the whole segment.
static int find_code(struct dl_phdr_info *object, size_t size, void *argument) {
  code *found = argument;
  (void)size;
  for (size_t i = 0; i < object->dlpi_phnum; i++) {
    const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
    const uintptr_t start = object->dlpi_addr + segment->p_vaddr;
    if (segment->p_type == PT_LOAD && found->start - start < segment->p_memsz)
      *found = (code){start, segment->p_memsz};
  }
  return 0;
}

UNCHECKED static bool is_refused(bool by_library) {
  if (!by_library || allocations_left-- != 0) return false;
  errno = ENOMEM;
  return true;
}

UNCHECKED static void *note(void *block, bool by_library) {
  for (size_t i = 0; block && by_library; i++) {
    if (i == LENGTH(blocks)) abort();
    if (!atomic_compare_exchange_strong(&blocks[i], &(uintptr_t){0}, (uintptr_t)block)) continue;
    for (size_t most = most_blocks; most <= i;) atomic_compare_exchange_strong(&most_blocks, &most, i + 1);
    break;
  }
  return block;
}

UNCHECKED static void forget(void *block) {
  for (size_t i = 0, count = block ? most_blocks : 0; i < count; i++)
    if (blocks[i] == (uintptr_t)block) blocks[i] = 0;
}

REPLACEMENT void *malloc(size_t size) {
  void *block = is_refused(CALLED_BY(library)) ? NULL : NEXT(malloc)(size);
  // LeakSanitizer knows thread-local storage by its caller, which this function hides.
  if (CALLED_BY(loader) && __lsan_ignore_object) __lsan_ignore_object(block);
  return note(block, CALLED_BY(library));
}

REPLACEMENT void *calloc(size_t count, size_t size) {
  return is_refused(CALLED_BY(library)) ? NULL : note(NEXT(calloc)(count, size), CALLED_BY(library));
}

REPLACEMENT void *realloc(void *block, size_t size) {
  if (is_refused(CALLED_BY(library))) return NULL;
  forget(block);
  return note(NEXT(realloc)(block, size), CALLED_BY(library));
}

REPLACEMENT int posix_memalign(void **block, size_t alignment, size_t size) {
  void *made = is_refused(CALLED_BY(library)) ? NULL : NEXT(memalign)(alignment, size);
  if (made) *block = note(made, CALLED_BY(library));
  return made ? 0 : ENOMEM;
}

REPLACEMENT void free(void *block) {
  forget(block);
  NEXT(free)(block);
}

static bool fail_allocation_after(long allocations, bool out_of_memory) {
  (void)out_of_memory;
  return atomic_exchange(&allocations_left, allocations) < 0;
}

static long live_blocks(void) {
  long count = 0;
  for (size_t i = 0; i < most_blocks; i++) count += blocks[i] != 0;
  return count;
}

// Until this is called, nothing is counted or refused.
static void watch_allocations(void) {
  library.start = (uintptr_t)ups_version;
  loader.start = _r_debug.r_brk;
  dl_iterate_phdr(find_code, &library);
  dl_iterate_phdr(find_code, &loader);
}
#endif
