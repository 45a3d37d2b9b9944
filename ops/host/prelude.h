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

#include "host/float16.h"
#include "scalars.h"
