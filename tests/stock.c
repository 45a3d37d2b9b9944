// The values of the stock operators.
#include "source.h"
#include <float.h>
#include <math.h>
#include <stdio.h>

enum { MOST_ITEMS = 8, MOST_FIELDS = 3 };

// Every field is written as a double here. `count` and `index` are int64; the others have the suffix's type.
typedef struct example {
  const char *op, *about;
  const char *fields[MOST_FIELDS];
  bool integers_too;
  size_t count;
  double in[MOST_ITEMS][MOST_FIELDS], scanned[MOST_ITEMS][MOST_FIELDS];
} example;

// clang-format off
static const example examples[] = {
    {"affine", "composes in order", {"a", "b"}, false, 3,
     {{2, 1}, {3, 5}, {0.5, -1}}, {{2, 1}, {6, 8}, {3, 3}}},
    {"logaddexp", "keeps -inf, and does not overflow", {NULL}, false, 6,
     {{-INFINITY}, {-INFINITY}, {0}, {0}, {1000}, {1000}},
     {{-INFINITY}, {-INFINITY}, {0}, {M_LN2}, {1000}, {1000 + M_LN2}}},
    {"logaddexp", "keeps inf, then NaN", {NULL}, false, 6,
     {{1}, {INFINITY}, {INFINITY}, {-INFINITY}, {NAN}, {INFINITY}},
     {{1}, {INFINITY}, {INFINITY}, {INFINITY}, {NAN}, {NAN}}},
    {"argmin", "keeps the earliest", {"index", "value"}, true, 4,
     {{0, 5}, {1, -2}, {2, -2}, {3, 7}}, {{0, 5}, {1, -2}, {1, -2}, {1, -2}}},
    {"argmax", "keeps the earliest", {"index", "value"}, true, 4,
     {{0, -5}, {1, 2}, {2, 2}, {3, 7}}, {{0, -5}, {1, 2}, {1, 2}, {3, 7}}},
    {"argmin", "keeps the first NaN", {"index", "value"}, false, 4,
     {{0, 5}, {1, NAN}, {2, -9}, {3, NAN}}, {{0, 5}, {1, NAN}, {1, NAN}, {1, NAN}}},
    {"argmax", "keeps the first NaN", {"index", "value"}, false, 3,
     {{0, NAN}, {1, 9}, {2, NAN}}, {{0, NAN}, {0, NAN}, {0, NAN}}},
    {"welford", "skips empty samples", {"count", "mean", "m2"}, false, 6,
     {{0, 0, 0}, {0, 0, 0}, {1, 2, 0}, {1, 4, 0}, {0, NAN, NAN}, {2, 7, 8}},
     {{0, 0, 0}, {0, 0, 0}, {1, 2, 0}, {2, 3, 2}, {2, 3, 2}, {4, 5, 26}}},
    {"compensated_sum", "keeps what rounding drops", {"sum", "error"}, false, 4,
     {{1, 0}, {0x1p60, 0}, {1, 0}, {-0x1p60, 0}}, {{1, 0}, {0x1p60, 1}, {0x1p60, 2}, {2, 0}}},
    {"compensated_sum", "keeps inf", {"sum", "error"}, false, 3,
     {{1, 0}, {INFINITY, 0}, {1, 0}}, {{1, 0}, {INFINITY, 0}, {INFINITY, 0}}},
};
// clang-format on

static const struct {
  const char *suffix;
  int32_t kind;
  double tolerance;
} variants[] = {{"f32", UPS_FLOAT32, 2 * FLT_EPSILON},
                {"f64", UPS_FLOAT64, 2 * DBL_EPSILON},
                {"i32", UPS_INT32, 0},
                {"i64", UPS_INT64, 0}};

static void store(const ups_type *type, void *to, double value) {
  if (type == TYPE(FLOAT32)) *(float *)to = (float)value;
  if (type == TYPE(FLOAT64)) *(double *)to = value;
  if (type == TYPE(INT32)) *(int32_t *)to = (int32_t)value;
  if (type == TYPE(INT64)) *(int64_t *)to = (int64_t)value;
}

static double load(const ups_type *type, const void *from) {
  if (type == TYPE(FLOAT32)) return *(const float *)from;
  if (type == TYPE(FLOAT64)) return *(const double *)from;
  return type == TYPE(INT32) ? *(const int32_t *)from : (double)*(const int64_t *)from;
}

// Fills `fields`, of which a scalar has one, and returns the item's type.
static const ups_type *describe(const example *e, const ups_type *scalar, ups_field *fields, size_t *count) {
  size_t size = 0;
  for (*count = 0; *count < MOST_FIELDS && (e->fields[*count] || !*count); ++*count) {
    const char *name = e->fields[*count];
    const bool is_int64 = name && (!strcmp(name, "index") || !strcmp(name, "count"));
    fields[*count] = (ups_field){name, is_int64 ? TYPE(INT64) : scalar, size};
    size += ups_type_size(fields[*count].type);
  }
  const size_t alignment = ups_type_size(fields->type);
  return fields->name ? struct_of((size + alignment - 1) / alignment * alignment, 0, fields, *count) : scalar;
}

static void scan_example(const example *e, const char *name, const ups_type *scalar, double tolerance) {
  ups_op *op = NULL;
  must(ups_context_lookup(context, name, &op, &error));
  keep(op, free_operator);
  ups_field fields[MOST_FIELDS];
  size_t field_count;
  const ups_type *type = describe(e, scalar, fields, &field_count);
  const size_t size = ups_type_size(type);
  char *in = pass_poisoned(type, e->count), *out = pass_poisoned(type, e->count);
  for (size_t i = 0; i < e->count; i++)
    for (size_t f = 0; f < field_count; f++)
      store(fields[f].type, in + i * size + fields[f].offset, e->in[i][f]);
  if (run(PLAN(scan, .input = pointer_to(type), .op = op, .output = pointer_to(type)), e->count)) {
    buffer_fetch(out);
    for (size_t i = 0; i < e->count; i++)
      for (size_t f = 0; f < field_count; f++) {
        const double got = load(fields[f].type, out + i * size + fields[f].offset), want = e->scanned[i][f];
        const bool close = isfinite(want) && fabs(got - want) <= tolerance * fabs(want);
        tap_expect(close || got == want || (isnan(got) && isnan(want)), "item %zu, field %zu is %a, not %a",
                   i, f, got, want);
      }
  }
  verify();
}

int main(void) {
  suite_begin();
  for (const example *e = examples; e < examples + LENGTH(examples); e++)
    for (size_t v = 0; v < LENGTH(variants) && (e->integers_too || variants[v].tolerance); v++) {
      char name[32];
      snprintf(name, sizeof name, "%s_%s", e->op, variants[v].suffix);
      tap_begin("%s %s", name, e->about);
      scan_example(e, name, ups_type_scalar(variants[v].kind), variants[v].tolerance);
    }
  tap_begin("other names are unknown");
  static const char *const unknown[] = {"affine", "affine_i32", "affine_f32x"};
  for (size_t i = 0; i < LENGTH(unknown); i++) {
    ups_op *op = NULL;
    refused(ups_context_lookup(context, unknown[i], &op, &error), UPS_ERROR_ARGUMENT, unknown[i]);
  }
  return suite_end();
}
