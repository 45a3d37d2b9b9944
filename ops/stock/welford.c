// Joins the count, the mean and the sum of squared deviations of two samples. One value x is {1, x, 0}.
#include <stdint.h>

typedef struct {
  int64_t count;
  T mean, m2;
} moments;

moments welford(moments earlier, moments later) {
  const int64_t count = (int64_t)((uint64_t)earlier.count + (uint64_t)later.count);
  const T delta = later.mean - earlier.mean;
  const T shift = delta * ((T)later.count / (T)count);
  const T mean = earlier.mean + shift, m2 = earlier.m2 + later.m2 + delta * shift * (T)earlier.count;
  // With no branch, work that depends on the counts alone can be done once for many items.
  const int has_both = (earlier.count != 0) & (later.count != 0);
  const T one_mean = later.count ? later.mean : earlier.mean, one_m2 = later.count ? later.m2 : earlier.m2;
  return (moments){count, has_both ? mean : one_mean, has_both ? m2 : one_m2};
}
