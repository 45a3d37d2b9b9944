/* The scans that one would write by hand, for the cpu suite to time. */
#include "operators.h"
#include <stddef.h>

#define PLAIN_SCAN(T)                                                                                        \
  void scan_##T(const T *restrict input, T *restrict output, size_t count) {                                 \
    T fold = output[0] = input[0];                                                                           \
    for (size_t i = 1; i < count; i++) output[i] = fold = combine_##T(fold, input[i]);                       \
  }

PLAIN_SCAN(uint8)
PLAIN_SCAN(int16)
PLAIN_SCAN(int32)
PLAIN_SCAN(int64)
PLAIN_SCAN(affine8)
PLAIN_SCAN(welford12)
PLAIN_SCAN(affine16)
PLAIN_SCAN(matrix32)
