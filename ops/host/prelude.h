// The start of every CPU plan's source.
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

#define UPS_FN static inline __attribute__((always_inline))

#include "host/float16.h"
#include "scalars.h"
