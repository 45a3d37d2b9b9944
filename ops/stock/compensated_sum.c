// A sum that keeps what rounding took from it: the total is sum + error. One value x is {x, 0}.
#include <math.h>

typedef struct {
  T sum, error;
} total;

// The rounded sum and its exact error, by Knuth's two-sum. An infinite sum has no error.
static total add_exactly(T a, T b) {
  const T sum = a + b, from_b = sum - a;
  const T error = (a - (sum - from_b)) + (b - from_b);
  return (total){sum, isfinite(error) ? error : 0};
}

total compensated_sum(total earlier, total later) {
  const total joined = add_exactly(earlier.sum, later.sum);
  // Folding the errors back in keeps them small, so that they do not round in turn.
  return add_exactly(joined.sum, joined.error + (earlier.error + later.error));
}
