// What the code around a C source operator needs, in C for the CPU and in C++ for the GPU.
#ifndef UPS_OPERATOR_H
#define UPS_OPERATOR_H

// Kinds of type, as bits. An enum counts as either kind of integer, since compilers differ.
enum { UPS_IS_BOOL = 1, UPS_IS_SIGNED = 2, UPS_IS_UNSIGNED = 4, UPS_IS_FLOAT = 8, UPS_IS_POINTER = 16 };

#ifdef __cplusplus
template <class T> struct ups_plain { typedef T type; };
template <class T> struct ups_plain<const T> : ups_plain<T> {};
template <class T> struct ups_plain<T &> : ups_plain<T> {};
template <class T> struct ups_plain<T[]> : ups_plain<T *> {};
template <class T, size_t N> struct ups_plain<T[N]> : ups_plain<T *> {};
template <class T, size_t N> struct ups_plain<const T[N]> : ups_plain<const T *> {};
template <class T> struct ups_plain<const T[]> : ups_plain<const T *> {};

template <class T> constexpr int ups_kind = __is_enum(T) ? UPS_IS_SIGNED | UPS_IS_UNSIGNED : 0;
template <class T> constexpr int ups_kind<T &> = ups_kind<T>;
template <class T> constexpr int ups_kind<const T> = ups_kind<T>;
template <class T> constexpr int ups_kind<T *> = UPS_IS_POINTER;
#define UPS_NUMBER(T, kind) template <> constexpr int ups_kind<T> = kind
#define UPS_INTEGERS(T)                                                                                      \
  UPS_NUMBER(signed T, UPS_IS_SIGNED);                                                                       \
  UPS_NUMBER(unsigned T, UPS_IS_UNSIGNED)
UPS_NUMBER(bool, UPS_IS_BOOL);
UPS_NUMBER(char, CHAR_MIN ? UPS_IS_SIGNED : UPS_IS_UNSIGNED);
UPS_INTEGERS(char);
UPS_INTEGERS(short);
UPS_INTEGERS(int);
UPS_INTEGERS(long);
UPS_INTEGERS(long long);
UPS_NUMBER(float, UPS_IS_FLOAT);
UPS_NUMBER(double, UPS_IS_FLOAT);

template <class T> constexpr bool ups_is_void = false;
template <> constexpr bool ups_is_void<void> = true;

// The type of a compound literal, as one word that braces can follow.
template <class T> using ups_literal = T;

#define UPS_PLAIN(T) ups_plain<T>::type
#define UPS_TYPE_OF(value) ups_plain<decltype(value)>::type
#define UPS_KIND(value) ups_kind<decltype(value)>
#define UPS_IS_VOID(T) ups_is_void<T>
#define UPS_ASSERT static_assert
#define UPS_COPY ::memcpy
#define UPS_PASS ::memcpy
#define UPS_FLATTEN

// Initializes the next scalar of a struct, and only one of the given kinds and size.
template <int KINDS, class Value> struct ups_sample {
  Value value;
  // clang-format off
  template <class T> requires(ups_kind<T> != 0) operator T() const {
    static_assert(ups_kind<T> & KINDS && sizeof(T) == sizeof(Value), "ups_fields_do_not_match_by_position");
    return (T)value;
  }
};
#define UPS_SAMPLE(kinds, T, value) ups_sample<kinds, T>{(T)(value)}
// clang-format on
#define UPS_SAMPLE_OF(...) const ups_part ups_filled = {__VA_ARGS__}

// Operators live inside this namespace, where the names without a suffix work in double, as in C.
namespace ups_c {
#define UPS_DOUBLE(name)                                                                                     \
  inline double name(double x) { return ::name(x); }
#define UPS_DOUBLE2(name)                                                                                    \
  inline double name(double x, double y) { return ::name(x, y); }
// clang-format off
UPS_DOUBLE(acos) UPS_DOUBLE(acosh) UPS_DOUBLE(asin) UPS_DOUBLE(asinh) UPS_DOUBLE(atan) UPS_DOUBLE(atanh)
UPS_DOUBLE(cbrt) UPS_DOUBLE(ceil) UPS_DOUBLE(cos) UPS_DOUBLE(cosh) UPS_DOUBLE(erf) UPS_DOUBLE(erfc)
UPS_DOUBLE(exp) UPS_DOUBLE(exp2) UPS_DOUBLE(expm1) UPS_DOUBLE(fabs) UPS_DOUBLE(floor) UPS_DOUBLE(lgamma)
UPS_DOUBLE(log) UPS_DOUBLE(log10) UPS_DOUBLE(log1p) UPS_DOUBLE(log2) UPS_DOUBLE(logb) UPS_DOUBLE(nearbyint)
UPS_DOUBLE(rint) UPS_DOUBLE(round) UPS_DOUBLE(sin) UPS_DOUBLE(sinh) UPS_DOUBLE(sqrt) UPS_DOUBLE(tan)
UPS_DOUBLE(tanh) UPS_DOUBLE(tgamma) UPS_DOUBLE(trunc)
UPS_DOUBLE2(atan2) UPS_DOUBLE2(copysign) UPS_DOUBLE2(fdim) UPS_DOUBLE2(fmax) UPS_DOUBLE2(fmin)
UPS_DOUBLE2(fmod) UPS_DOUBLE2(hypot) UPS_DOUBLE2(nextafter) UPS_DOUBLE2(pow) UPS_DOUBLE2(remainder)
inline double fma(double x, double y, double z) { return ::fma(x, y, z); }
// clang-format on
inline double frexp(double x, int *exponent) { return ::frexp(x, exponent); }
inline double ldexp(double x, int exponent) { return ::ldexp(x, exponent); }
inline double scalbn(double x, int exponent) { return ::scalbn(x, exponent); }
inline int abs(int x) { return ::abs(x); }
} // namespace ups_c

#else
enum ups_other_enum { UPS_OTHER_ENUM };
#define UPS_SAME(A, B) __builtin_types_compatible_p(A, B)

#define UPS_PLAIN(T) UPS_TYPE_OF(*(T *)0)
// The comma drops qualifiers, and turns an array into a pointer.
#define UPS_TYPE_OF(value) __typeof__((void)0, value)
// clang-format off
#define UPS_KIND(value)                                                                                      \
  _Generic(value,                                                                                            \
      _Bool: UPS_IS_BOOL,                                                                                    \
      char: CHAR_MIN ? UPS_IS_SIGNED : UPS_IS_UNSIGNED,                                                      \
      signed char: UPS_IS_SIGNED, short: UPS_IS_SIGNED, int: UPS_IS_SIGNED, long: UPS_IS_SIGNED,             \
      long long: UPS_IS_SIGNED,                                                                              \
      unsigned char: UPS_IS_UNSIGNED, unsigned short: UPS_IS_UNSIGNED, unsigned long: UPS_IS_UNSIGNED,       \
      unsigned long long: UPS_IS_UNSIGNED,                                                                   \
      unsigned: UPS_IS_UNSIGNED | (UPS_SAME(__typeof__(value), enum ups_other_enum) ? 0 : UPS_IS_SIGNED),    \
      float: UPS_IS_FLOAT, double: UPS_IS_FLOAT,                                                             \
      default: __builtin_classify_type(value) == __builtin_classify_type((void *)0) &&                       \
               UPS_SAME(__typeof__(value), UPS_TYPE_OF(value)) ? UPS_IS_POINTER : 0)
// clang-format on
#define UPS_IS_VOID(T) UPS_SAME(T, void)
#define UPS_ASSERT _Static_assert
#define UPS_COPY __builtin_memcpy
// Copies a value, if not its padding. gcc turns the memcpy of a small struct into integer moves, which it
// then cannot vectorize.
#define UPS_PASS(to, from, size)                                                                             \
  (*(to) = (union {                                                                                          \
             __typeof__(*(from)) source;                                                                     \
             __typeof__(*(to)) target;                                                                       \
           }){*(from)}                                                                                       \
               .target)
#define UPS_FLATTEN __attribute__((__flatten__))

#define UPS_SAMPLE(kinds, T, value) (T)(value)
// An integer may stand for a pointer here, but not for an integer of the other sign.
// clang-format off
#define UPS_SAMPLE_OF(...)                                                                                   \
  _Pragma("GCC diagnostic push")                                                                             \
  _Pragma("GCC diagnostic ignored \"-Wint-conversion\"")                                                     \
  _Pragma("GCC diagnostic error \"-Wsign-conversion\"")                                                      \
  static const ups_part ups_filled = {__VA_ARGS__};                                                          \
  _Pragma("GCC diagnostic pop")
#define UPS_ONES_OF(...)                                                                                     \
  _Pragma("GCC diagnostic push")                                                                             \
  _Pragma("GCC diagnostic ignored \"-Wint-conversion\"")                                                     \
  static const ups_part ups_ones = {__VA_ARGS__};                                                            \
  _Pragma("GCC diagnostic pop")
// clang-format on
#define UPS_EXPECT_PADDING(offset) UPS_REFUSE(ups_ones, ups_uint16, offset - 1, == 0xffff)
#endif

UPS_FN bool ups_has_bits(const unsigned char *bytes) {
  uint64_t word;
  UPS_COPY(&word, bytes, sizeof word);
  return word != 0;
}

// A build with little optimization must not fail for that.
#if defined __GNUC__
#define UPS_IS_KNOWN(condition) (__builtin_constant_p(condition) && (condition))
#elif defined __CUDACC_DEBUG__
#define UPS_IS_KNOWN(condition) false
#else
#define UPS_IS_KNOWN(condition) (condition)
#endif

// Never defined: a call that the optimizer cannot remove fails the build.
void ups_fields_do_not_match_by_position(void);
#define UPS_REFUSE(object, T, offset, test)                                                                  \
  {                                                                                                          \
    T ups_bits;                                                                                              \
    UPS_COPY(&ups_bits, (const char *)&object + offset, sizeof ups_bits);                                    \
    if (UPS_IS_KNOWN(ups_bits test)) ups_fields_do_not_match_by_position();                                  \
  }
#define UPS_EXPECT(T, offset, value) UPS_REFUSE(ups_filled, T, offset, != (T)(value))
#endif
