// float16 conversions in plain arithmetic, which every compiler has and can vectorize.
typedef union ups_float_word {
  float value;
  uint32_t bits;
} ups_float_word;

// The difference between the two exponent biases, in the place of a float's exponent.
#define UPS_FLOAT16_REBIAS ((127u - 15u) << 23)

UPS_FN float ups_from_float16(uint16_t half) {
  const uint32_t magnitude = half & 0x7fffu;
  const ups_float_word subnormal = {.value = (float)(int32_t)magnitude * 0x1p-24f};
  const uint32_t normal = (magnitude << 13) + UPS_FLOAT16_REBIAS;
  const uint32_t bits = magnitude < 0x400    ? subnormal.bits
                        : magnitude < 0x7c00 ? normal
                                             : normal | 0x7f800000;
  return (ups_float_word){.bits = bits | (half & 0x8000u) << 16}.value;
}

// Rounds to nearest, ties to even.
UPS_FN uint16_t ups_to_float16(float value) {
  const uint32_t bits = (ups_float_word){.value = value}.bits, magnitude = bits & 0x7fffffff;
  const uint32_t smallest_normal = 0x38800000, overflow = 0x47800000, infinity = 0x7f800000;
  // Floats just above 0.5 are as far apart as float16's subnormals, so the addition does the rounding.
  const uint32_t subnormal = (ups_float_word){.value = fabsf(value) + 0.5f}.bits & 0x7ff;
  const uint32_t normal = (magnitude - UPS_FLOAT16_REBIAS + 0xfff + (magnitude >> 13 & 1)) >> 13;
  const uint32_t finite = magnitude < smallest_normal ? subnormal : normal;
  const uint32_t half = magnitude < overflow ? finite : magnitude <= infinity ? 0x7c00 : 0x7e00;
  return (uint16_t)(half | (bits >> 16 & 0x8000));
}
