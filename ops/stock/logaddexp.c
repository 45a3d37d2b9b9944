// log(exp(a) + exp(b)), without overflow.
#include <math.h>

T logaddexp(T a, T b) {
  const T larger = a > b ? a : b;
  // Equal infinities have no difference to take.
  const T gap = a == b ? 0 : a > b ? b - a : a - b;
  return larger + (sizeof(T) == sizeof(float) ? log1pf(expf(gap)) : (T)log1p(exp(gap)));
}
