/* The benchmarks' items and operators. Upsweep gets this text as C source or as LTO-IR, and CUB includes it.
 */
#include <stdbool.h>
#include <stdint.h>

#ifndef OPERATOR
#define OPERATOR
#endif

typedef uint8_t uint8;
typedef int16_t int16;
typedef int32_t int32;
typedef int64_t int64;

/* Integer arithmetic is done unsigned, so that it wraps. */
#define INTEGER_OPERATORS(T, U)                                                                              \
  OPERATOR T combine_##T(T l, T r) { return (T)((U)l + (U)r); }                                              \
  OPERATOR T subtract_##T(T l, T r) { return (T)((U)l - (U)r); }                                             \
  OPERATOR T invert_##T(T x) { return (T)~x; }                                                               \
  OPERATOR bool bit0_##T(T x) { return (x & 1) != 0; }                                                       \
  OPERATOR bool bit1_##T(T x) { return (x & 2) != 0; }

INTEGER_OPERATORS(uint8, uint8_t)
INTEGER_OPERATORS(int16, uint16_t)
INTEGER_OPERATORS(int32, uint32_t)
INTEGER_OPERATORS(int64, uint64_t)

/* The map h -> a h + b. */
#define AFFINE(T, F)                                                                                         \
  typedef struct {                                                                                           \
    F a, b;                                                                                                  \
  } T;                                                                                                       \
  OPERATOR T combine_##T(T l, T r) {                                                                         \
    T both = {l.a * r.a, l.b * r.a + r.b};                                                                   \
    return both;                                                                                             \
  }

AFFINE(affine8, float)
AFFINE(affine16, double)

typedef struct {
  float count, mean, m2;
} welford12;

OPERATOR welford12 combine_welford12(welford12 l, welford12 r) {
  float count = l.count + r.count, delta = r.mean - l.mean, weight = r.count / count;
  welford12 both = {count, l.mean + delta * weight, l.m2 + r.m2 + delta * delta * l.count * weight};
  return both;
}

typedef struct {
  double a, b, c, d;
} matrix32;

OPERATOR matrix32 combine_matrix32(matrix32 l, matrix32 r) {
  matrix32 product = {l.a * r.a + l.b * r.c, l.a * r.b + l.b * r.d, l.c * r.a + l.d * r.c,
                      l.c * r.b + l.d * r.d};
  return product;
}

/* Wide items that stay random however often they are differenced in place. */
#define WORDS(T, U, length)                                                                                  \
  typedef struct {                                                                                           \
    U word[length];                                                                                          \
  } T;                                                                                                       \
  OPERATOR T combine_##T(T l, T r) {                                                                         \
    for (int i = 0; i < length; i++) l.word[i] += r.word[i];                                                 \
    return l;                                                                                                \
  }                                                                                                          \
  OPERATOR T subtract_##T(T l, T r) {                                                                        \
    for (int i = 0; i < length; i++) l.word[i] -= r.word[i];                                                 \
    return l;                                                                                                \
  }                                                                                                          \
  OPERATOR T invert_##T(T x) {                                                                               \
    for (int i = 0; i < length; i++) x.word[i] = ~x.word[i];                                                 \
    return x;                                                                                                \
  }                                                                                                          \
  OPERATOR bool bit0_##T(T x) { return (x.word[0] & 1) != 0; }                                               \
  OPERATOR bool bit1_##T(T x) { return (x.word[0] & 2) != 0; }

WORDS(words3, uint8_t, 3)
WORDS(words6, uint16_t, 3)
WORDS(words12, uint32_t, 3)
WORDS(words16, uint64_t, 2)
WORDS(words20, uint32_t, 5)
WORDS(words24, uint64_t, 3)
WORDS(words32, uint64_t, 4)
WORDS(words48, uint32_t, 12)
WORDS(words64, uint64_t, 8)
WORDS(words100, uint32_t, 25)
WORDS(words256, uint64_t, 32)
WORDS(words1024, uint64_t, 128)
