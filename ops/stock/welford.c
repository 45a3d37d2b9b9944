// Joins the count, the mean and the sum of squared deviations of two samples. One value x is {1, x, 0}.
#include <stdint.h>

typedef struct {
  int64_t count;
  T mean, m2;
} moments;

moments welford(moments earlier, moments later) {
  if (!later.count) return earlier;
  if (!earlier.count) return later;
  const int64_t count = (int64_t)((uint64_t)earlier.count + (uint64_t)later.count);
  const T delta = later.mean - earlier.mean;
  const T shift = delta * ((T)later.count / (T)count);
  return (moments){count, earlier.mean + shift, earlier.m2 + later.m2 + delta * shift * (T)earlier.count};
}
