// The programs that a context has built lately. The caller does the locking.
#ifndef UPSI_MEMORY_CACHE_H
#define UPSI_MEMORY_CACHE_H
#include "plan/program.h"

enum { UPSI_KEPT_PROGRAMS = 256, UPSI_KEPT_BYTES = 64 << 20 };

// Start from {0}.
typedef struct upsi_memory_cache {
  size_t count;
  upsi_program *programs[UPSI_KEPT_PROGRAMS]; // the last to be used comes first
} upsi_memory_cache;

// A new reference, or NULL.
upsi_program *upsi_memory_cache_find(upsi_memory_cache *cache, const upsi_description *description);
// Moves what no longer fits to `evicted`, which starts empty: unloading is too slow to do under a lock.
void upsi_memory_cache_add(upsi_memory_cache *cache, upsi_program *program, upsi_memory_cache *evicted);
void upsi_memory_cache_clear(upsi_memory_cache *cache);
#endif
