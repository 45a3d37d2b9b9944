// A loop that goes through a buffer would leave memory idle half the time, reading and then writing. These
// ask for a span of items early. It may lie outside the arrays.
#ifndef UPS_HOST_PREFETCH_H
#define UPS_HOST_PREFETCH_H
#include "host/blocks.h"

enum {
  // Asking for much more at once stalls the loop.
  UPS_PREFETCH_ITEMS = UPS_ITEMS_IN(128),
  // Far enough ahead for a loop that runs at the speed of memory.
  UPS_PREFETCH_DISTANCE = UPS_ITEMS_IN(4 << 10)
};

UPS_FN void ups_prefetch_bytes(uintptr_t address, uint64_t size, int step) {
  for (uint64_t byte = 0; byte < size; byte += UPS_CACHE_LINE)
    __builtin_prefetch((void *)(address + step * byte));
}

// Prefetches `count` items of one leaf, from `first`.
#define UPS_PREFETCH_LEAF(type, pointer, origin, step, ...)                                                  \
  ups_prefetch_bytes((uintptr_t)(pointer) + ((origin) + (step)*first) * sizeof(type), count * sizeof(type),  \
                     step);

UPS_FN void ups_prefetch_input(const ups_args *a, uint64_t first, uint64_t count) {
  UPS_INPUT_LEAVES(UPS_PREFETCH_LEAF, a);
}

UPS_FN void ups_prefetch_mask(const ups_args *a, uint64_t first, uint64_t count) {
  UPS_MASK_LEAVES(UPS_PREFETCH_LEAF, a);
}

UPS_FN void ups_prefetch_output(const ups_args *a, uint64_t first, uint64_t count) {
  UPS_OUTPUT_LEAVES(UPS_PREFETCH_LEAF, a);
}
#endif
