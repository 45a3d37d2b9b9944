// The parts of C and its standard headers that NVRTC lacks, with the types of a 64-bit Linux host. It is
// included again after a source that changes one of its macros.
#define restrict __restrict__
#define register
#define _Bool bool
#define _Static_assert static_assert
#define _Alignas(what) __attribute__((aligned(ups_alignment<what>())))
#define _Alignof alignof
#define _Noreturn

#define offsetof(type, member) ((size_t)__INTADDR__(&((type *)0)->member))

#define INT8_MIN (-128)
#define INT8_MAX 127
#define UINT8_MAX 255
#define INT16_MIN (-32768)
#define INT16_MAX 32767
#define UINT16_MAX 65535
#define INT32_MIN (-INT32_MAX - 1)
#define INT32_MAX 0x7fffffff
#define UINT32_MAX 0xffffffffU
#define INT64_MIN (-INT64_MAX - 1)
#define INT64_MAX 0x7fffffffffffffffL
#define UINT64_MAX 0xffffffffffffffffUL
#define INTPTR_MIN INT64_MIN
#define INTPTR_MAX INT64_MAX
#define UINTPTR_MAX UINT64_MAX
#define INTMAX_MIN INT64_MIN
#define INTMAX_MAX INT64_MAX
#define UINTMAX_MAX UINT64_MAX
#define PTRDIFF_MIN INT64_MIN
#define PTRDIFF_MAX INT64_MAX
#define SIZE_MAX UINT64_MAX
#define INT8_C(x) x
#define INT16_C(x) x
#define INT32_C(x) x
#define INT64_C(x) x##L
#define UINT8_C(x) x
#define UINT16_C(x) x
#define UINT32_C(x) x##U
#define UINT64_C(x) x##UL

#define CHAR_BIT 8
#define CHAR_MIN ('\377' < 0 ? -128 : 0)
#define CHAR_MAX ('\377' < 0 ? 127 : 255)
#define SCHAR_MIN INT8_MIN
#define SCHAR_MAX INT8_MAX
#define UCHAR_MAX UINT8_MAX
#define SHRT_MIN INT16_MIN
#define SHRT_MAX INT16_MAX
#define USHRT_MAX UINT16_MAX
#define INT_MIN INT32_MIN
#define INT_MAX INT32_MAX
#define UINT_MAX UINT32_MAX
#define LONG_MIN INT64_MIN
#define LONG_MAX INT64_MAX
#define ULONG_MAX UINT64_MAX
#define LLONG_MIN (-LLONG_MAX - 1)
#define LLONG_MAX 0x7fffffffffffffffLL
#define ULLONG_MAX 0xffffffffffffffffULL

#define FLT_RADIX 2
#define FLT_EVAL_METHOD 0
#define FLT_DIG 6
#define FLT_MANT_DIG 24
#define FLT_MIN_EXP (-125)
#define FLT_MAX_EXP 128
#define FLT_MIN_10_EXP (-37)
#define FLT_MAX_10_EXP 38
#define FLT_EPSILON 0x1p-23f
#define FLT_TRUE_MIN 0x1p-149f
#define FLT_MIN 0x1p-126f
#define FLT_MAX 0x1.fffffep127f
#define DBL_DIG 15
#define DBL_MANT_DIG 53
#define DBL_MIN_EXP (-1021)
#define DBL_MAX_EXP 1024
#define DBL_MIN_10_EXP (-307)
#define DBL_MAX_10_EXP 308
#define DBL_EPSILON 0x1p-52
#define DBL_TRUE_MIN 0x1p-1074
#define DBL_MIN 0x1p-1022
#define DBL_MAX 0x1.fffffffffffffp1023

#define INFINITY ups_infinity
#define HUGE_VALF INFINITY
#define HUGE_VAL ((double)INFINITY)
#define NAN ups_nan
#define M_E 2.718281828459045
#define M_LOG2E 1.4426950408889634
#define M_LOG10E 0.4342944819032518
#define M_LN2 0.6931471805599453
#define M_LN10 2.302585092994046
#define M_PI 3.141592653589793
#define M_PI_2 (M_PI / 2)
#define M_PI_4 (M_PI / 4)
#define M_1_PI 0.3183098861837907
#define M_2_PI (M_1_PI * 2)
#define M_2_SQRTPI 1.1283791670955126
#define M_SQRT2 1.4142135623730951
#define M_SQRT1_2 (M_SQRT2 / 2)

#define isnormal(x) (fpclassify(x) == FP_NORMAL)
#define isgreater(a, b) ((a) > (b))
#define isgreaterequal(a, b) ((a) >= (b))
#define isless(a, b) ((a) < (b))
#define islessequal(a, b) ((a) <= (b))
#define isunordered(a, b) (isnan(a) | isnan(b))

#define __builtin_popcount __popc
#define __builtin_popcountl __popcll
#define __builtin_popcountll __popcll
#define __builtin_clz __clz
#define __builtin_clzl __clzll
#define __builtin_clzll __clzll
#define __builtin_ctz(x) (__ffs(x) - 1)
#define __builtin_ctzl(x) (__ffsll(x) - 1)
#define __builtin_ctzll(x) (__ffsll(x) - 1)

#ifndef UPS_C_LIBRARY_H
#define UPS_C_LIBRARY_H
typedef signed char int8_t, int_least8_t, int_fast8_t;
typedef short int16_t, int_least16_t;
typedef int int32_t, int_least32_t;
typedef long int64_t, int_least64_t, int_fast16_t, int_fast32_t, int_fast64_t, intptr_t, intmax_t;
typedef unsigned char uint8_t, uint_least8_t, uint_fast8_t;
typedef unsigned short uint16_t, uint_least16_t;
typedef unsigned uint32_t, uint_least32_t;
typedef unsigned long uint64_t, uint_least64_t, uint_fast16_t, uint_fast32_t, uint_fast64_t, uintptr_t,
    uintmax_t;
typedef float float_t;
typedef double double_t;

constexpr float ups_infinity = __builtin_bit_cast(float, 0x7f800000),
                ups_nan = __builtin_bit_cast(float, 0x7fc00000);

template <class T> constexpr size_t ups_alignment() { return alignof(T); }
template <size_t N> constexpr size_t ups_alignment() { return N; }

enum { FP_NAN, FP_INFINITE, FP_ZERO, FP_SUBNORMAL, FP_NORMAL };
template <class T> inline int fpclassify(T x) {
  if (x != x) return FP_NAN;
  if (x == 0) return FP_ZERO;
  return isinf(x) ? FP_INFINITE : fabs(x) < (sizeof x == 4 ? FLT_MIN : DBL_MIN) ? FP_SUBNORMAL : FP_NORMAL;
}

inline int memcmp(const void *a, const void *b, size_t size) {
  for (size_t i = 0; i < size; i++)
    if (int difference = ((const uint8_t *)a)[i] - ((const uint8_t *)b)[i]) return difference;
  return 0;
}
#endif
