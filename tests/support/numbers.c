#include "numbers.h"
#include <math.h>

const char *scalar_name(int32_t kind) {
  static const char *const names[] = {"bool",     "int8",    "int16",  "int32",  "int64",
                                      "uint8",    "uint16",  "uint32", "uint64", "float16",
                                      "bfloat16", "float32", "float64"};
  return names[kind - UPS_BOOL];
}

bool scalar_is_float(int32_t kind) { return kind >= UPS_FLOAT16; }

uint64_t get_bits(int32_t kind, const void *items, uint64_t i) {
  switch (kind) {
  case UPS_INT8: return (uint64_t)((const int8_t *)items)[i];
  case UPS_INT16: return (uint64_t)((const int16_t *)items)[i];
  case UPS_INT32: return (uint64_t)((const int32_t *)items)[i];
  case UPS_BOOL:
  case UPS_UINT8: return ((const uint8_t *)items)[i];
  case UPS_UINT16: return ((const uint16_t *)items)[i];
  case UPS_UINT32: return ((const uint32_t *)items)[i];
  default: return ((const uint64_t *)items)[i];
  }
}

void set_bits(int32_t kind, void *items, uint64_t i, uint64_t bits) {
  switch (ups_type_size(ups_type_scalar(kind))) {
  case 1: ((uint8_t *)items)[i] = kind == UPS_BOOL ? bits != 0 : (uint8_t)bits; break;
  case 2: ((uint16_t *)items)[i] = (uint16_t)bits; break;
  case 4: ((uint32_t *)items)[i] = (uint32_t)bits; break;
  default: ((uint64_t *)items)[i] = bits;
  }
}

// The two half types differ only in where the exponent ends and the fraction starts.
static int fraction_bits(int32_t kind) { return kind == UPS_FLOAT16 ? 10 : 7; }
static int least_exponent(int32_t kind) { return kind == UPS_FLOAT16 ? -14 : -126; }
static int infinity_bits(int32_t kind) { return 0x7fff >> fraction_bits(kind) << fraction_bits(kind); }

static double from_half(int32_t kind, int bits) {
  int width = fraction_bits(kind), magnitude = bits & 0x7fff,
      binade = magnitude >> width ? (magnitude >> width) - 1 : 0;
  if (magnitude > infinity_bits(kind)) return NAN;
  double value = magnitude == infinity_bits(kind)
                     ? INFINITY
                     : ldexp(magnitude - (binade << width), binade + least_exponent(kind) - width);
  return bits >> 15 ? -value : value;
}

static uint16_t to_half(int32_t kind, double value) {
  if (isnan(value)) return 0x7fff;
  int width = fraction_bits(kind), least = least_exponent(kind);
  double magnitude = fmin(fabs(value), 1e300);
  int exponent = magnitude < ldexp(1, least) ? least : ilogb(magnitude);
  int bits = ((exponent - least) << width) + (int)nearbyint(ldexp(magnitude, width - exponent));
  return (uint16_t)((bits < infinity_bits(kind) ? bits : infinity_bits(kind)) |
                    (signbit(value) ? 0x8000 : 0));
}

double get_number(int32_t kind, const void *items, uint64_t i) {
  if (kind == UPS_FLOAT64) return ((const double *)items)[i];
  if (kind == UPS_FLOAT32) return ((const float *)items)[i];
  if (scalar_is_float(kind)) return from_half(kind, ((const uint16_t *)items)[i]);
  uint64_t bits = get_bits(kind, items, i);
  return kind == UPS_UINT64 ? (double)bits : (double)(int64_t)bits;
}

void set_number(int32_t kind, void *items, uint64_t i, double value) {
  if (kind == UPS_FLOAT64)
    ((double *)items)[i] = value;
  else if (kind == UPS_FLOAT32)
    ((float *)items)[i] = (float)value;
  else
    set_bits(kind, items, i, scalar_is_float(kind) ? to_half(kind, value) : (uint64_t)(int64_t)value);
}

bool same_number(double a, double b) { return a == b || (isnan(a) && isnan(b)); }
