// The start of every CPU plan's source.

// This pass turns an operator's selections, such as those of max, into branches that do not vectorize. Before
// GCC 12 the pragma would also discard options of the command line.
#if __GNUC__ >= 12 && !defined __clang__
#pragma GCC optimize("no-tree-pre")
#endif

#include <assert.h>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdalign.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define UPS_FN static inline __attribute__((always_inline, unused))

// x[k] = op(x[k], y[k]) over two arrays. Pieces at constant offsets let the compiler drop the copies of the
// structs that hold them, which it keeps for a plain loop.
#define UPS_UPDATE_ARRAY(x, y, op)                                                                           \
  enum { LENGTH = sizeof x / sizeof *x, PIECE = (32 + sizeof *x - 1) / sizeof *x };                          \
  _Pragma("GCC unroll 32") for (size_t at = 0; at + PIECE <= LENGTH; at += PIECE) {                          \
    __typeof__(*x) left[PIECE], right[PIECE];                                                                \
    memcpy(left, x + at, sizeof left), memcpy(right, y + at, sizeof right);                                  \
    _Pragma("GCC unroll 1") for (size_t k = 0; k < PIECE; k++) left[k] = op(left[k], right[k]);              \
    memcpy(x + at, left, sizeof left);                                                                       \
  }                                                                                                          \
  for (size_t k = LENGTH / PIECE * PIECE; k < LENGTH; k++) x[k] = op(x[k], y[k])

#include "host/float16.h"
#include "scalars.h"
