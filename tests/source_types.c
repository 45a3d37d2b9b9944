// The types in an operator's source are held against the plan's.
#include "source.h"
#include <stdio.h>

enum { MOST_SOURCE = 512 };

// Builds the identity on `t`, which the source declares, by value or through typed pointers.
static ups_status try_type(const char *declaration, const ups_type *type, bool by_pointer) {
  char source[MOST_SOURCE];
  snprintf(source, sizeof source, "%s\n%s", declaration,
           by_pointer ? "void f(const t *restrict x, t y[1]) { *y = *x; }" : "t f(const t x) { return x; }");
  return try_source(source, OPTIONS(.convention = by_pointer ? UPS_BY_POINTER : UPS_BY_VALUE), type);
}

// A complaint of NULL means that the two agree.
static void expect_type(const char *declaration, const ups_type *type, const char *complaint) {
  static size_t row;
  tap_begin("%s %s", complaint ? "refuses" : "accepts", declaration);
  const ups_status status = try_type(declaration, type, cover(row++, 0, 2));
  // A check by position can be left to the linker.
  if (complaint)
    refused(status, status == UPS_ERROR_LINK ? UPS_ERROR_LINK : UPS_ERROR_COMPILE, complaint);
  else
    succeeded(status);
}

#define FIELDS(size, ...) struct_of(size, 0, LIST(ups_field, __VA_ARGS__))

static void scalars(void) {
  expect_type("typedef long long t;", TYPE(INT64), NULL);
  expect_type("typedef bool t;", TYPE(BOOL), NULL);
  expect_type("typedef enum { A, B } t;", TYPE(INT32), NULL);
  expect_type("typedef float t;", TYPE(FLOAT16), NULL);
  expect_type("typedef double t;", TYPE(FLOAT32), "accumulator");
  expect_type("typedef float t;", TYPE(INT32), "parameter 1 of f must be int32");
  expect_type("typedef unsigned t;", TYPE(INT32), "int32");
  expect_type("typedef bool t;", TYPE(UINT8), "uint8");
  expect_type("typedef struct { int i; } t;", TYPE(INT32), "int32");
  expect_type("typedef char *t;", TYPE(UINT64), "uint64");
  tap_begin("a result of another type, or none");
  refused(try_source("double f(float x) { return x; }", NULL, TYPE(FLOAT32)), UPS_ERROR_COMPILE,
          "result of f");
  refused(try_source("void f(int8_t x) {}", NULL, TYPE(INT8)), UPS_ERROR_COMPILE, "result of f");
}

static void named_fields(void) {
  const ups_type *inner = FIELDS(8, {"x", TYPE(FLOAT32), 0}, {"h", array_of(TYPE(FLOAT16), 2), 4});
  const ups_type *outer = FIELDS(24, {"p", TYPE(UINT64), 0}, {"in", array_of(inner, 2), 8});
#define OUTER(p, fields) "typedef struct { " p " p; struct { " fields " } in[2]; } t;"
  expect_type(OUTER("const float *", "float x; uint16_t h[2];"), outer, NULL);
  expect_type(OUTER("double", "float x; uint16_t h[2];"), outer, "field p in");
  expect_type(OUTER("size_t", "int x; uint16_t h[2];"), outer, "field in[0].x in");
  expect_type(OUTER("size_t", "uint16_t h[2]; float x;"), outer, "must be at offset 8");
  expect_type(OUTER("size_t", "float x; uint16_t h[1];"), outer, "4 bytes");
  expect_type(OUTER("size_t", "float x; int16_t h[2];"), outer, "uint16_t");
  expect_type(OUTER("size_t", "float x; uint16_t h[4];"), outer, "24 bytes");
  expect_type(OUTER("size_t", "float y; uint16_t h[2];"), outer, "x");
  expect_type("typedef struct __attribute__((packed)) { char c; int i; } t;",
              FIELDS(5, {"c", TYPE(INT8), 0}, {"i", TYPE(INT32), 1}), NULL);
  expect_type("typedef union { double d; char c[16]; } t;", opaque_of(16, 8), NULL);
  expect_type("typedef struct { double d; } t;", opaque_of(16, 8), "16 bytes");
}

static void positions(void) {
  const ups_type *pair = FIELDS(16, {NULL, TYPE(INT32), 0}, {NULL, TYPE(INT64), 8});
  expect_type("typedef struct { int a; long long b; } t;", pair, NULL);
  expect_type("typedef struct { int a; const char *b; } t;", pair, NULL);
  expect_type("typedef struct { float a; int64_t b; } t;", pair, "same order");
  expect_type("typedef struct { int64_t a; int b; } t;", pair, "same order");
  expect_type("typedef struct { int64_t a, b; } t;", pair, "same order");
  expect_type("typedef struct { unsigned a; int64_t b; } t;", pair, "same order");
  expect_type("typedef struct { int a, extra; int64_t b; } t;", pair, "same order");
  expect_type("typedef struct { int a; int b __attribute__((aligned(8))); } t;", pair, "same order");
  const ups_type *mixed = FIELDS(24, {NULL, TYPE(BOOL), 0}, {NULL, TYPE(UINT16), 2},
                                 {NULL, array_of(TYPE(FLOAT32), 3), 4}, {NULL, TYPE(COMPLEX64), 16});
  expect_type("typedef struct { bool a; uint16_t b; float c[3]; struct { float x, y; } d; } t;", mixed, NULL);
  const ups_type *large = FIELDS(1024, {NULL, TYPE(INT8), 0}, {NULL, array_of(TYPE(FLOAT32), 255), 4});
  expect_type("typedef struct { int8_t a; float b[255]; } t;", large, NULL);
  expect_type("typedef struct { double re, im; } t;", TYPE(COMPLEX128), NULL);
  expect_type("typedef struct { int re, im; } t;", TYPE(COMPLEX64), "same order");
  expect_type("typedef double t;", TYPE(COMPLEX64), "not one number");
  expect_type("typedef struct { int re, im; } u; typedef struct { u z; } t;",
              FIELDS(8, {"z", TYPE(COMPLEX64), 0}), "same order");
}

static void parameters(void) {
  const ups_op_options *stateful = OPTIONS(.state = TYPE(INT32));
  tap_begin("the wrong number of parameters");
  refused(try_source("int f(void) { return 0; }", NULL, TYPE(INT32)), UPS_ERROR_COMPILE,
          "has 0 parameters, but the plan passes 1");
  refused(try_source("int f(int x) { return x; }", stateful, TYPE(INT32)), UPS_ERROR_COMPILE, "the state");
  refused(try_source("#if 1\nint f(int x, int y) { return x; }\n#else\nint f(int x) { return x; }\n#endif",
                     NULL, TYPE(INT32)),
          UPS_ERROR_COMPILE, "has 2 parameters");
  tap_begin("state of the wrong type, or by value");
  refused(try_source("int f(const float *s, int x) { return x; }", stateful, TYPE(INT32)), UPS_ERROR_COMPILE,
          "state of f must be int32");
  refused(try_source("int f(int s, int x) { return x; }", stateful, TYPE(INT32)), UPS_ERROR_COMPILE,
          "must be a pointer");
  tap_begin("void pointers");
  expect_result("void f(const void *x, void *y) { *(int64_t *)y = 0; *(int64_t *)y -= *(const int64_t *)x; }",
                OPTIONS(.convention = UPS_BY_POINTER), -3);
}

// Each is true of 256 and false of 0.
static const struct {
  const char *source;
  int32_t convention;
} predicates[] = {
    {"int f(int x) { return x; }", UPS_BY_VALUE},
    {"double f(int x) { return x ? 0.25 : -0.0; }", UPS_BY_VALUE},
    {"void f(const int *x, bool *y) { *y = *x; }", UPS_BY_POINTER},
    {"void f(const int *x, int *y) { *y = *x; }", UPS_BY_POINTER},
    {"void f(void *x, void *y) { *(uint8_t *)y = *(int *)x / 2; }", UPS_BY_POINTER},
    {"void f(void *x, void *y) { *(int *)y = *(int *)x; }", UPS_BY_POINTER},
};

static void answers(void) {
  const ups_iter *items = pointer_to(TYPE(INT32));
  for (size_t i = 0; i < LENGTH(predicates); i++) {
    tap_begin("the predicate %s", predicates[i].source);
    const ups_op *op = exact_op(predicates[i].source, OPTIONS(.convention = predicates[i].convention));
    pass_items(TYPE(INT32), 2, (int32_t[]){0, 256});
    int32_t *selected = pass_poisoned(TYPE(INT32), 2);
    if (run(PLAN(partition, .input = items, .predicate = op, .selected = items), 2)) *selected = 256;
    verify();
  }
}

int main(void) {
  suite_begin();
  scalars();
  named_fields();
  positions();
  parameters();
  answers();
  return suite_end();
}
