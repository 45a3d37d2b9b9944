// The scalar types and their helpers, for both backends.
typedef uint8_t ups_bool;
typedef int8_t ups_int8;
typedef int16_t ups_int16;
typedef int32_t ups_int32;
typedef int64_t ups_int64;
typedef uint8_t ups_uint8;
typedef uint16_t ups_uint16;
typedef uint32_t ups_uint32;
typedef uint64_t ups_uint64;
typedef uint16_t ups_float16;
typedef uint16_t ups_bfloat16;
typedef float ups_float32;
typedef double ups_float64;
typedef struct {
  float re, im;
} ups_complex64;
typedef struct {
  double re, im;
} ups_complex128;

UPS_FN uint64_t ups_clamp(int64_t value, uint64_t limit) {
  return value < 0 ? 0 : (uint64_t)value < limit ? (uint64_t)value : limit;
}

UPS_FN int64_t ups_saturate(uint64_t value) { return value > INT64_MAX ? INT64_MAX : (int64_t)value; }

typedef union {
  float value;
  uint32_t bits;
} ups_float_bits;

UPS_FN float ups_from_bfloat16(uint16_t bits) {
  ups_float_bits wide;
  wide.bits = (uint32_t)bits << 16;
  return wide.value;
}

UPS_FN uint16_t ups_to_bfloat16(float value) {
  ups_float_bits wide;
  wide.value = value;
  return value != value ? 0x7fc0 : (uint16_t)((wide.bits + 0x7fff + (wide.bits >> 16 & 1)) >> 16);
}

// Rounds an inexact result to the odd neighbour, so that rounding it again to a half type is not off by one.
UPS_FN float ups_round_to_odd(double value) {
  ups_float_bits narrow;
  narrow.value = (float)value;
  if (narrow.value != value && value == value)
    narrow.bits = (narrow.bits - (value < 0 ? narrow.value < value : narrow.value > value)) | 1;
  return narrow.value;
}
