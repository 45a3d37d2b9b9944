// The built-in operators, found by name, on values at the edges of their types.
#include "support/build.h"
#include "support/numbers.h"
#include "support/trial.h"
#include <complex.h>
#include <math.h>

static const char *const names[] = {
    [UPS_ADD] = "add", "sub",     "mul",           "div",        "min",    "max",       "bit_and",
    "bit_or",          "bit_xor", "logical_and",   "logical_or", "equal",  "not_equal", "less",
    "less_equal",      "greater", "greater_equal", "identity",   "negate", "bit_not",   "logical_not"};
static const uint64_t integer_edges[] = {0,
                                         1,
                                         2,
                                         7,
                                         127,
                                         128,
                                         255,
                                         32768,
                                         65535,
                                         INT32_MAX,
                                         1U << 31,
                                         INT64_MAX,
                                         (uint64_t)INT64_MIN,
                                         (uint64_t)-7,
                                         UINT64_MAX};
static const double float_edges[] = {0,      -0.0, 1,     -1,       0.1,      3,         -7.25, 1e-40,
                                     1e-310, 3e38, 1e308, 16777215, INFINITY, -INFINITY, NAN};
enum { EDGES = LENGTH(integer_edges), PAIRS = EDGES * EDGES };

// The operators that are spelled the same for every type. A comparison sees `x` and `y`.
#define COMMON_CASES(x, y)                                                                                   \
  case UPS_ADD: return a + b;                                                                                \
  case UPS_SUB: return a - b;                                                                                \
  case UPS_MUL: return a * b;                                                                                \
  case UPS_LOGICAL_AND: return a && b;                                                                       \
  case UPS_LOGICAL_OR: return a || b;                                                                        \
  case UPS_EQUAL: return a == b;                                                                             \
  case UPS_NOT_EQUAL: return a != b;                                                                         \
  case UPS_LESS: return (x) < (y);                                                                           \
  case UPS_LESS_EQUAL: return (x) <= (y);                                                                    \
  case UPS_GREATER: return (x) > (y);                                                                        \
  case UPS_GREATER_EQUAL: return (x) >= (y);                                                                 \
  case UPS_NEGATE: return -a;                                                                                \
  case UPS_LOGICAL_NOT: return !a

static uint64_t on_integers(int32_t op, int32_t kind, uint64_t a, uint64_t b) {
  bool is_signed = kind >= UPS_INT8 && kind <= UPS_INT64;
  uint64_t bias = is_signed ? (uint64_t)INT64_MIN : 0, x = a ^ bias, y = b ^ bias;
  switch (op) {
    COMMON_CASES(x, y);
  case UPS_DIV:
    return !b ? 0 : !is_signed ? a / b : b == UINT64_MAX ? -a : (uint64_t)((int64_t)a / (int64_t)b);
  case UPS_MIN: return x < y ? a : b;
  case UPS_MAX: return x < y ? b : a;
  case UPS_BIT_AND: return a & b;
  case UPS_BIT_OR: return a | b;
  case UPS_BIT_XOR: return a ^ b;
  case UPS_BIT_NOT: return kind == UPS_BOOL ? !a : ~a;
  default: return a;
  }
}

static double on_floats(int32_t op, double a, double b) {
  switch (op) {
    COMMON_CASES(a, b);
  case UPS_DIV: return a / b;
  case UPS_MIN: return isnan(a) || a < b ? a : b;
  case UPS_MAX: return isnan(a) || a > b ? a : b;
  default: return a;
  }
}

static void set_edge(int32_t kind, void *items, size_t i, size_t edge) {
  if (scalar_is_float(kind))
    set_number(kind, items, i, float_edges[edge]);
  else
    set_bits(kind, items, i, integer_edges[edge]);
}

static void expect_result(int32_t op, int32_t kind, const void *a, const void *b, size_t pair,
                          const void *results, size_t i) {
  void *expected = &(uint64_t){0};
  double x = get_number(kind, a, pair), y = get_number(kind, b, pair), got = get_number(kind, results, i);
  if (scalar_is_float(kind))
    set_number(kind, expected, 0, on_floats(op, x, y));
  else
    set_bits(kind, expected, 0, on_integers(op, kind, get_bits(kind, a, pair), get_bits(kind, b, pair)));
  tap_expect(scalar_is_float(kind) ? same_number(got, get_number(kind, expected, 0))
                                   : get_bits(kind, results, i) == get_bits(kind, expected, 0),
             "%s(%.17g, %.17g): got %.17g, expected %.17g", names[op], x, y, got,
             get_number(kind, expected, 0));
}

// One plan applies them all, as a zip of transforms.
static void every_operator(int32_t kind) {
  tap_begin("every built-in operator on %s", scalar_name(kind));
  const ups_type *type = ups_type_scalar(kind);
  const ups_iter *operands[] = {pointer_to(type), pointer_to(type)}, *parts[LENGTH(names)];
  void *a = buffer_of(type, PAIRS), *b = buffer_of(type, PAIRS);
  for (size_t i = 0; i < PAIRS; i++) {
    set_edge(kind, a, i, i / EDGES);
    set_edge(kind, b, i, i % EDGES);
  }
  int32_t ops[LENGTH(names)];
  size_t count = 0;
  for (int32_t op = UPS_ADD; op <= UPS_LOGICAL_NOT; op++) {
    if (scalar_is_float(kind) && ((op >= UPS_BIT_AND && op <= UPS_BIT_XOR) || op == UPS_BIT_NOT)) continue;
    ups_op *found = NULL;
    must(ups_context_lookup(context, names[op], &found, &error));
    ops[count] = op;
    parts[count++] = transformed(found, type, operands, op < UPS_IDENTITY ? 2 : 1);
    ups_op_free(found);
    pass(a);
    if (op < UPS_IDENTITY) pass(b);
  }
  const ups_iter *all = zipped(parts, count);
  void *results = pass_poisoned(ups_iter_type(all), PAIRS);
  bool ran =
      run(PLAN(transform, INPUTS(all), .op = OP(IDENTITY), .output = pointer_to(ups_iter_type(all))), PAIRS);
  buffer_fetch(results);
  for (size_t i = 0; ran && i < PAIRS * count; i++)
    expect_result(ops[i % count], kind, a, b, i / count, results, i);
  verify();
}

static bool same_double(const void *a, const void *b) {
  return same_number(*(const double *)a, *(const double *)b);
}
static bool same_float(const void *a, const void *b) {
  return same_number(*(const float *)a, *(const float *)b);
}

static void scan_with_nan(int32_t op, int32_t kind) {
  tap_begin("a %s scan of %s stays NaN from the first NaN on", names[op], scalar_name(kind));
  const ups_type *type = ups_type_scalar(kind);
  const ups_plan *plan =
      PLAN(scan, .input = pointer_to(type), .op = ups_op_builtin(op), .output = pointer_to(type));
  FOR_SIZES(n, ups_type_size(type), USUAL) {
    void *input = pass_poisoned(type, n), *output = pass_poisoned(type, n);
    buffer_compare_with(output, kind == UPS_FLOAT32 ? same_float : same_double);
    // No item is on the side of 0 that would hide a 0 used as an identity.
    for (uint64_t i = 0, nan_at = random_below(n); i < n; i++)
      set_number(kind, input, i,
                 i == nan_at ? NAN : (op == UPS_MIN ? 1 : -1) * (double)(1 + random_below(n)));
    run(plan, n);
    for (uint64_t i = 0; i < n; i++)
      set_number(
          kind, output, i,
          on_floats(op, get_number(kind, input, i), get_number(kind, i ? output : input, i ? i - 1 : 0)));
    verify();
  }
}

static void parity(void) {
  tap_begin("a not_equal scan of bool gives the parity");
  const ups_iter *flags = pointer_to(TYPE(BOOL));
  const ups_plan *plan = PLAN(scan, .input = flags, .op = OP(NOT_EQUAL), .output = flags);
  FOR_SIZES(n, sizeof(bool), USUAL) {
    bool *items = pass(pass_poisoned(TYPE(BOOL), n));
    for (uint64_t i = 0; i < n; i++) items[i] = random_below(2);
    run(plan, n);
    for (uint64_t i = 1; i < n; i++) items[i] ^= items[i - 1];
    verify();
  }
}

static bool same_complex(const void *a, const void *b) {
  return *(const double complex *)a == *(const double complex *)b;
}

static void complex_product(void) {
  tap_begin("a product scan of complex64 powers of i into complex128");
  const ups_plan *plan = PLAN(scan, .input = pointer_to(TYPE(COMPLEX64)), .op = OP(MUL),
                              .output = pointer_to(TYPE(COMPLEX128)), .init = constant(TYPE(INT32)));
  static const float complex powers[] = {1, I, -1, -I};
  FOR_SIZES(n, sizeof(double complex), USUAL) {
    float complex *input = pass_poisoned(TYPE(COMPLEX64), n);
    double complex *output = pass_poisoned(TYPE(COMPLEX128), n);
    buffer_compare_with(output, same_complex);
    for (uint64_t i = 0; i < n; i++) input[i] = powers[random_below(LENGTH(powers))];
    PASS(int32_t, 3);
    run(plan, n);
    for (uint64_t i = 0; i < n; i++) output[i] = (i ? output[i - 1] : 3) * input[i];
    verify();
  }
}

static void complex_arithmetic(void) {
  tap_begin("the built-in operators on complex64");
  static const int32_t ops[] = {UPS_NEGATE, UPS_ADD, UPS_SUB, UPS_MUL, UPS_DIV, UPS_EQUAL, UPS_NOT_EQUAL};
  static const double complex expected[] = {-6 - 8 * I, 7 + 9 * I, 5 + 7 * I, -2 + 14 * I, 7 + I, 0, 1};
  const ups_iter *operands[] = {constant(TYPE(COMPLEX64)), constant(TYPE(COMPLEX64))}, *parts[LENGTH(ops)];
  for (size_t i = 0; i < LENGTH(ops); i++) {
    parts[i] = transformed(ups_op_builtin(ops[i]), TYPE(COMPLEX128), operands, i ? 2 : 1);
    PASS(float, 6, 8);
    if (i) PASS(float, 1, 1);
  }
  const ups_iter *all = zipped(parts, LENGTH(ops));
  double complex *output = pass_poisoned(TYPE(COMPLEX128), LENGTH(ops));
  buffer_compare_with(output, same_complex);
  run(PLAN(transform, INPUTS(all), .op = OP(IDENTITY), .output = pointer_to(ups_iter_type(all))), 1);
  for (size_t i = 0; i < LENGTH(ops); i++) output[i] = expected[i];
  verify();
}

static void long_arrays(void) {
  tap_begin("arrays of 37 items convert, subtract and compare item by item");
  const size_t length = 37, n = 50;
  const ups_type *narrow = array_of(TYPE(UINT8), length), *wide = array_of(TYPE(UINT16), length);
  const ups_iter *bytes = pointer_to(narrow), *words = MAP(OP(IDENTITY), wide, bytes);
  const uint8_t *x = pass_random(narrow, n);
  uint8_t *y = pass_items(narrow, n, x);
  for (size_t i = 0; i < length; i++) y[i * length + i]++;
  uint16_t *differences = pass_poisoned(wide, n);
  run(PLAN(transform, INPUTS(words, words), .op = OP(SUB), .output = pointer_to(wide)), n);
  for (size_t i = 0; i < n * length; i++) differences[i] = (uint16_t)(x[i] - y[i]);
  verify();
  for (int32_t op = UPS_EQUAL; op <= UPS_NOT_EQUAL; op++) {
    y = pass_items(narrow, n, pass_random(narrow, n));
    for (size_t i = 0; i < length; i++) y[i * length + i]++;
    bool *answers = pass_poisoned(TYPE(BOOL), n);
    run(PLAN(transform, INPUTS(bytes, bytes), .op = ups_op_builtin(op), .output = pointer_to(TYPE(BOOL))), n);
    for (size_t i = 0; i < n; i++) answers[i] = (i >= length) == (op == UPS_EQUAL);
    verify();
  }
}

int main(void) {
  static const int32_t kinds[] = {UPS_BOOL,   UPS_INT8,    UPS_UINT16,  UPS_INT32,  UPS_INT64,
                                  UPS_UINT64, UPS_FLOAT16, UPS_FLOAT32, UPS_FLOAT64};
  suite_begin();
  for (size_t i = 0; i < LENGTH(kinds); i++) every_operator(kinds[i]);
  scan_with_nan(UPS_MIN, UPS_FLOAT32);
  scan_with_nan(UPS_MAX, UPS_FLOAT64);
  parity();
  complex_product();
  complex_arithmetic();
  long_arrays();
  return suite_end();
}
