#include "plan/memory_cache.h"
#include <string.h>

// The index of the program, or the count.
static size_t position(const upsi_memory_cache *cache, const upsi_description *description) {
  size_t i = 0;
  for (; i < cache->count; i++) {
    const upsi_description *kept = &cache->programs[i]->description;
    if (upsi_text_holds(&kept->addresses, upsi_bytes_of(&description->addresses)) &&
        upsi_text_holds(&kept->bytes, upsi_bytes_of(&description->bytes)))
      break;
  }
  return i;
}

// Overwrites the entry at `gap`.
static void put_first(upsi_memory_cache *cache, size_t gap, upsi_program *program) {
  memmove(cache->programs + 1, cache->programs, gap * sizeof *cache->programs);
  cache->programs[0] = program;
}

upsi_program *upsi_memory_cache_find(upsi_memory_cache *cache, const upsi_description *description) {
  const size_t found = position(cache, description);
  if (found == cache->count) return NULL;
  put_first(cache, found, cache->programs[found]);
  return upsi_retain(cache->programs[0]);
}

static size_t weight(const upsi_program *program) {
  size_t bytes = program->description.bytes.size + program->generated.source.size;
  for (size_t i = 0; i < program->device->architecture_count; i++) bytes += program->images[i].size;
  return bytes;
}

void upsi_memory_cache_add(upsi_memory_cache *cache, upsi_program *program, upsi_memory_cache *evicted) {
  // Another thread may have built the same program meanwhile.
  if (position(cache, &program->description) < cache->count) return;
  size_t kept = 0;
  for (size_t bytes = weight(program); kept < cache->count && kept < UPSI_KEPT_PROGRAMS - 1; kept++)
    if ((bytes += weight(cache->programs[kept])) > UPSI_KEPT_BYTES) break;
  while (cache->count > kept) evicted->programs[evicted->count++] = cache->programs[--cache->count];
  put_first(cache, cache->count++, upsi_retain(program));
}

void upsi_memory_cache_clear(upsi_memory_cache *cache) {
  while (cache->count) upsi_program_free(cache->programs[--cache->count]);
}
