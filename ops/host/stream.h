// Writes the output a piece at a time, and a large one past the cache. That spares memory the reading of each
// line that is about to be overwritten, which is a third of a copy's traffic.
#ifndef UPS_HOST_STREAM_H
#define UPS_HOST_STREAM_H
#include "host/prefetch.h"

// A smaller output may still be in the cache when it is next used.
enum { UPS_STREAMED_ITEMS = UPS_ITEMS_IN(32 << 20), UPS_PIECE_BYTES = UPS_PREFETCH_ITEMS * sizeof(ups_item) };

#ifdef __AVX__
enum { UPS_CAN_STREAM = UPS_OUTPUT_IS_PLAIN && UPS_CACHE_LINE % sizeof(ups_item) == 0 };

UPS_FN void ups_stream_piece(void *to, const void *from) {
  typedef long long vector __attribute__((vector_size(32), aligned(1)));
  for (size_t k = 0; k < UPS_PIECE_BYTES / sizeof(vector); k++)
    __asm__("vmovntdq {%1, %0|%0, %1}" : "=m"(((vector *)to)[k]) : "x"(((const vector *)from)[k]));
}

UPS_FN void ups_store_fence(void) { __asm__ volatile("sfence" ::: "memory"); }
#else
enum { UPS_CAN_STREAM = 0 };
UPS_FN void ups_stream_piece(void *to, const void *from) {}
UPS_FN void ups_store_fence(void) {}
#endif

#define UPS_ADDRESS_OF(type, pointer, ...) +(uintptr_t)(pointer)
// The items of an input or output that is plain.
UPS_FN ups_item *ups_plain_input(const ups_args *a) {
  return (ups_item *)(0 UPS_INPUT_LEAVES(UPS_ADDRESS_OF, a));
}
UPS_FN ups_item *ups_plain_output(const ups_args *a) {
  return (ups_item *)(0 UPS_OUTPUT_LEAVES(UPS_ADDRESS_OF, a));
}

#define UPS_IS_OUTPUT(type, pointer, ...) || (void *)(pointer) == ups_plain_output(a)
UPS_FN bool ups_is_in_place(const ups_args *a) { return false UPS_INPUT_LEAVES(UPS_IS_OUTPUT, a); }

// Work in place has the lines in cache already.
UPS_FN bool ups_should_stream(const ups_args *a, uint64_t items) {
  return UPS_CAN_STREAM && items >= UPS_STREAMED_ITEMS && !ups_is_in_place(a) &&
         (uintptr_t)ups_plain_output(a) % sizeof(ups_item) == 0;
}

// How many items from `first` on come before a cache line starts, if that matters.
UPS_FN uint64_t ups_items_to_line(const ups_args *a, bool streams, uint64_t first) {
  return streams ? -(uintptr_t)(ups_plain_output(a) + first) % UPS_CACHE_LINE / sizeof(ups_item) : 0;
}

// Writes `value`, an expression of j, to item first + j for each j below count. Meanwhile it prefetches the
// input that is `ahead` items further on.
#define UPS_WRITE_EACH(a, streams, first, count, value, ahead)                                               \
  for (uint64_t j = 0, single = ups_fewer(count, ups_items_to_line(a, streams, first));; single = (count)) { \
    for (; j < single; j++) ups_output(a, (first) + j, value);                                               \
    if (j == (count)) break;                                                                                 \
    while (UPS_CAN_STREAM && (streams) && j + UPS_PREFETCH_ITEMS <= (count)) {                               \
      ups_item piece[UPS_PREFETCH_ITEMS], *to = ups_plain_output(a) + ((first) + j);                         \
      ups_prefetch_input(a, (first) + j + (ahead), UPS_PREFETCH_ITEMS);                                      \
      for (uint64_t k = 0; k < UPS_PREFETCH_ITEMS; k++, j++) piece[k] = value;                               \
      ups_stream_piece(to, piece);                                                                           \
    }                                                                                                        \
    while (j + UPS_PREFETCH_ITEMS <= (count)) {                                                              \
      ups_prefetch_input(a, (first) + j + (ahead), UPS_PREFETCH_ITEMS);                                      \
      ups_prefetch_output(a, (first) + j + UPS_PREFETCH_DISTANCE, UPS_PREFETCH_ITEMS);                       \
      for (uint64_t k = 0; k < UPS_PREFETCH_ITEMS; k++, j++) ups_output(a, (first) + j, value);              \
    }                                                                                                        \
  }

// A task calls this after its last write, since no lock orders streamed stores.
UPS_FN void ups_end_writes(bool streams) {
  if (streams) ups_store_fence();
}
#endif
