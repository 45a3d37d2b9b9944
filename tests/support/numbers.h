// Real scalars of any kind, as doubles or as bits.
#ifndef TEST_NUMBERS_H
#define TEST_NUMBERS_H
#include <stdbool.h>
#include <upsweep.h>

const char *scalar_name(int32_t kind);
bool scalar_is_float(int32_t kind);
// Item i of an integer or bool kind, extended by its sign if it has one.
uint64_t get_bits(int32_t kind, const void *items, uint64_t i);
// Wraps; a bool becomes 0 or 1.
void set_bits(int32_t kind, void *items, uint64_t i, uint64_t bits);
double get_number(int32_t kind, const void *items, uint64_t i);
// Rounds to the nearest float, ties to even. An integer kind wraps, and takes only values that fit in
// int64_t.
void set_number(int32_t kind, void *items, uint64_t i, double value);
// Whether two floats are equal or both NaN.
bool same_number(double a, double b);
#endif
