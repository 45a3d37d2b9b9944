// Ordinary C means the same on every backend, and sources in one plan do not meet.
#include "source.h"

#define F "int64_t f(int64_t x) "

static const struct {
  const char *name, *source;
  int64_t expected;
} features[] = {
    {"the standard headers",
     "#include <stdint.h>\n#include <stdbool.h>\n#include <stddef.h>\n#include <math.h>\n#include <float.h>\n"
     "#include <limits.h>\n#include <string.h>\n#include <stdlib.h>\n#include <stdalign.h>\n"
     "#include <assert.h>\n" F "{ return x + (NULL == (void *)0) * true; }",
     4},
    {"integer limits",
     "#if INT_MAX != 2147483647 || UINT64_MAX != 18446744073709551615U\n#error\n#endif\n" F
     "{ return (INT64_MIN < -INT64_MAX) + (UINT32_MAX + 1 == 0) + (LLONG_MAX == INT64_MAX) + (SIZE_MAX > x) +"
     " (INT8_MIN == -128) + (CHAR_BIT == 8) + (UINT64_C(1) << 40 >> 39); }",
     8},
    {"uint64_t as unsigned long",
     "static unsigned long get(unsigned long *p) { return *p; }\n" F "{ uint64_t y = x; return get(&y); }",
     3},
    {"float limits and constants",
     "static const float top = INFINITY, none = NAN;\n" F
     "{ float one = x / 3; return (one + FLT_EPSILON > one) + (one + FLT_EPSILON / 2 == one) +"
     " !!isinf(FLT_MAX * x) + (top > DBL_MAX) + !!isnan(none) + (M_PI == 3.14159265358979323846) +"
     " !isnormal(FLT_MIN / x) + (fpclassify(DBL_MIN * x) == FP_NORMAL); }",
     8},
    {"math on a float works in double, and abs on an int",
     F "{ float y = x; return sizeof(sqrt(y)) + sizeof(pow(y, y)) + sizeof(sqrtf(y)) + sizeof(abs(x)) +"
       " (fmax(y, 5) == 5) + (sqrt(x * x) == 3) + llabs(-x); }",
     29},
    {"C11 keywords and offsetof",
     "typedef struct { char c; _Alignas(16) int i[2]; } s;\n_Static_assert(offsetof(s, i[1]) == 20, \"\");\n"
     "static _Bool odd(const int64_t *restrict p) { register int64_t y = *p; return y & 1; }\n" F
     "{ return odd(&x) + _Alignof(s); }",
     17},
    {"compound literals",
     "struct p { int64_t a, b; };\ntypedef struct { struct p p; unsigned char c; } q;\n"
     "#define ORIGIN (struct p){0, 7}\n#define MAKE(type, v) (type){v}\n"
     "static int64_t sum(struct p p) { return p.a + p.b; }\n" F
     "{ q v = (q){(struct p){x, 2}, x + 256}; if (x) { v.p = (const struct p) /* c */\n { v.p.b, 10 }; }\n"
     "  return sum(v.p) + v.c + sum(ORIGIN) + MAKE(unsigned int, x) + (int[]){1, 2, 3, 100}[x]; }",
     125},
    {"a compound literal after a cast", "typedef struct { float v; } s;\n" F "{ return (int64_t)(s){x}.v; }",
     3},
    {"unusual declarators",
     "static int g(const int a[static 1]) { return *a; }\nstatic int (*const h[1])(const int *) = {g};\n"
     "int64_t (f)(int64_t x) { int y = x; return h[0](&y); }",
     3},
    {"conversions in braces",
     "typedef struct { unsigned u; float f; int i; } s;\n" F
     "{ s v = {-1, 0.1 * x, 2.5}; return v.u + (int64_t)(v.f * 10) + v.i; }",
     4294967300},
    {"designated initializers",
     "typedef struct { int64_t a, b, c; } s;\n" F
     "{ s v = {.a = x, .c = 4}; v = (s){.b = v.a + v.b + v.c}; return v.a + v.b; }",
     7},
    {"tables, enums, unions and function pointers",
     "enum { N = 4 };\nstatic const short table[N] = {2, 3, 5, 7}, other = 1;\nconst float half = 0.5f;\n"
     "static int twice(int y) { return 2 * y; }\ntypedef int (*unary)(int);\n" F
     "{ union { float f; uint32_t u; } v; v.f = half; unary g = twice; return g(table[x]) + other + (v.u >> "
     "23); }",
     141},
    {"every kind of inline",
     "inline int a(int y) { return y > 0 ? a(y - 1) + 1 : 0; }\nstatic inline int b(int y) { return y; }\n"
     "extern inline int c(int y) { return y; }\ninline " F "{ return a(x) + b(x) + c(x); }",
     9},
    {"memory functions and bit counts",
     F "{ int64_t y, z; memcpy(&y, &x, 8); memset(&z, 0, 8);\n"
       "  return !memcmp(&x, &y, 8) + z + __builtin_popcountll(x) + __builtin_clz(x) + __builtin_ctzll(x << "
       "40); }",
     73},
    {"names that the libraries and the kernels use",
     "typedef struct { float x, y; } float2;\ntypedef int u32;\nstatic const int y1 = 2, index = 1;\n"
     "static int64_t max(int64_t a, int64_t b) { return a < b ? a : b; }\n"
     "static double round(double v) { return v + 10; }\n" F
     "{ return max(x, (int64_t)y1) + index + round(0.5); }",
     13},
    {"a field and a function of one name",
     "#ifndef S\n#define S\ntypedef struct { int64_t sum; } s;\n#endif\n#if 1\n"
     "static int64_t sum(s v) { return v.sum; }\n#endif\n" F "{ return sum((s){x}); }",
     3},
    {"declarations in branches that are not taken",
     "#ifdef _MSC_VER\ntypedef __int64 int64_t;\nstatic float fabsf(float v) { return 0; }\n#endif\n"
     "#if 0\nit's { not C\n#endif\n#ifndef twice\nstatic int twice(int y) { return 2 * y; }\n#endif\n" F
     "{ return twice(fabsf(-x)); }",
     6},
    {"a definition per branch",
     "#if 0 + 0\nfloat f(float x, float y) { return x; }\n#elif 1\nlong long f(const long long x) {\n"
     "  return 5;\n}\n#else\nchar f(char x) { return 1; }\n#endif",
     5},
    {"a function from a macro, with a prototype",
     "#define DEFINE(name, T) T name(T x) { return x * x; }\nint64_t f(int64_t);\nDEFINE(f, int64_t)", 9},
    {"attributes and comments in the head",
     "#define UNUSED __attribute__((unused))\n#define T signed long int\n"
     "__attribute__((const)) static T f(T);\nstatic T\nf /* ( */ (register T x UNUSED // , int y)\n) { "
     "return 8; }",
     8},
    {"CUDA's qualifiers and C linkage",
     "extern \"C\" {\n__device__ __forceinline__ int64_t g(int64_t x) { return -x; }\n}\n"
     "extern \"C\" __host__ __device__ " F "{ return g(x); }",
     -3},
};

// C that NVRTC cannot take, and a word of the advice.
static const struct {
  const char *source, *advice;
} unbridged[] = {
    {F "{ void *v = &x; int64_t *p = v; return *p; }", "cast"},
    {F "{ void *v = &x; int64_t *p; p = v; return *p; }", "cast"},
    {"typedef struct { int a, b; } s;\n" F "{ s v = {.b = 1, .a = 2}; return v.a; }", "order of"},
    {F "{ int t[4] = {[3] = 1}; return t[x]; }", "order of"},
    {"typedef struct { struct { int b; } a; } s;\n" F "{ s v = {.a.b = 1}; return v.a.b; }", "order of"},
    {"enum e { A };\n" F "{ enum e v = x; return v; }", "cast"},
    {F "{ int64_t new = x; return new; }", "keyword"},
    {F "{ int64_t class = x; return class; }", "keyword"},
    {"struct a { struct b { int i; } m; };\n" F "{ struct b v = {1}; return v.i; }", "outside"},
    {F "{ int t[x]; t[0] = 1; return t[0]; }", "constant length"},
    {F "{ return _Generic(x, default: 1); }", "_Generic"},
    {F "{ float _Complex z = x; return z; }", "struct of two"},
    {F "{ _Float16 h = x; return h; }", "float"},
    {F "{ typeof(x) y = x; return y; }", "name the type"},
    {F "{ return ({ x; }); }", "helper function"},
    {"typedef struct { int a; } s;\n" F "{ const s *p = &(s){1}; return p->a; }", "variable"},
};

static const char neighbour[] =
    "#define STEP 1\n#define a oops\n#undef a\n#undef M_PI\n#define M_PI 30\n#define ups_item oops\n"
    "typedef struct node { struct leaf { int v; } leaf; } node;\nenum color { RED, GREEN = RED + K } shade;\n"
    "union bits { int i; };\nconst int table[2] = {0, GREEN}, *const last = table + 1;\n"
    "int helper(int);\n" F "{ return x * 10 + helper(STEP); }\nint helper(int i) { return table[i]; }";

static const char generated[] =
    "#define PASTE(a, b) a##b\n#define JOIN(a, b) PASTE(a, b)\n#define SUFFIX _i64\n#define NAME plain\n"
    "#define DEFINE(name, ...) typedef struct { __VA_ARGS__; } name##_t; \\\n"
    "  static const char name##_text[] = #name; int get_##name(name##_t v) { return v.b; }\n"
    "DEFINE(pair, int a, b)\n#define COLORS(X) X(RED) X(GREEN)\n#define ENTRY(c) IS_##c,\n"
    "enum { COLORS(ENTRY) };\nconst int NAME = 2;\nint JOIN(twice, SUFFIX)(int y) { return plain * y; }\n"
    "#ifdef NO\n#define size(y) abs(y)\n#else\nstatic int size(int y) { return abs(y); }\n#endif\n" F
    "{ return twice_i64(get_pair((pair_t){0, size(x)})) + IS_GREEN; }";

static void neighbours(void) {
  tap_begin("names that macros declare, twice");
  const ups_op *templated = exact_op(generated, NULL);
  expect_from_three(MAP(templated, TYPE(INT64), pointer_to(TYPE(INT64))), templated, 15);

  const ups_op *first = exact_op(neighbour, OPTIONS(.compile_flags = STRINGS("-DK=4")));
  const ups_op *second = exact_op(neighbour, OPTIONS(.compile_flags = STRINGS("-DK=5")));
  const ups_iter *after_first = MAP(first, TYPE(INT64), pointer_to(TYPE(INT64)));
  tap_begin("two operators with all the same names");
  expect_from_three(after_first, second, 345);
  tap_begin("one operator twice");
  expect_from_three(after_first, first, 344);
  if (tier == TIER_EMULATOR) return; // its C library cannot be read twice, and has no assert
  tap_begin("macros and flags stay in their source");
  expect_from_three(
      after_first,
      exact_op("#if defined STEP || defined K\n#error\n#endif\n" F "{ assert(x); return x + M_PI; }", NULL),
      37);
}

static void faults(void) {
  tap_begin("a missing return is an error");
  refused(try_source(F "{ x++; }", NULL, TYPE(INT64)), UPS_ERROR_COMPILE, "return");
  tap_begin("a function from a macro needs a prototype");
  refused(
      try_source("#define DEFINE(name) int64_t name(int64_t x) { return x; }\nDEFINE(f)", NULL, TYPE(INT64)),
      UPS_ERROR_COMPILE, "prototype");
  tap_begin("so does a head that depends on a branch");
  refused(try_source("#if 1\nfloat f(float x)\n#else\n" F "\n#endif\n{ return x; }", NULL, TYPE(INT64)),
          UPS_ERROR_COMPILE, "prototype");
  tap_begin("a missing brace");
  refused(try_source(F "{ return x;", NULL, TYPE(INT64)), UPS_ERROR_COMPILE, "inside brackets");

  tap_begin("messages use the source's own names");
  ups_status status =
      try_source("struct pair { int a; };\n" F "{ struct pair p = {1}; return p.b; }", NULL, TYPE(INT64));
  tap_expect(!strstr(ups_error_log(error), "ups_s"), "the log is:\n%s", ups_error_log(error));
  refused(status, UPS_ERROR_COMPILE, "pair");
}

int main(void) {
  suite_begin();
  for (size_t i = 0; i < LENGTH(features); i++) {
    tap_begin("%s", features[i].name);
    expect_result(features[i].source, NULL, features[i].expected);
  }
  neighbours();
  faults();
  for (size_t i = 0; i < LENGTH(unbridged) && (tier == TIER_JIT || tier == TIER_GPU); i++) {
    tap_begin("advice on C that the GPU's compiler lacks (%zu): %s", i, unbridged[i].advice);
    refused(try_source(unbridged[i].source, NULL, TYPE(INT64)), UPS_ERROR_COMPILE, unbridged[i].advice);
  }
  return suite_end();
}
