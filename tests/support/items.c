#include "items.h"
#include <stdio.h>
#include <string.h>

// Most operators compose maps x -> a x + b, with `a` made odd so that they can be undone. Those of three
// fields multiply unit triangular matrices.

SHARED_SOURCE(
    byte_source, typedef uint8_t byte_item; byte_item byte_combine(byte_item l, byte_item r) {
      unsigned a = r >> 4 | 1;
      return (byte_item)((l >> 4 | 1) * a << 4 | ((l * a + r) & 15));
    })

SHARED_SOURCE(
    short_source, typedef uint16_t short_item; short_item short_combine(short_item l, short_item r) {
      unsigned a = r >> 8 | 1;
      return (short_item)((l >> 8 | 1) * a << 8 | ((l * a + r) & 255));
    })

SHARED_SOURCE(
    three_bytes_source, typedef struct { uint8_t x, y, z; } three_bytes_item;
    three_bytes_item three_bytes_combine(three_bytes_item l, three_bytes_item r) {
      r.z += l.z + l.x * r.y;
      r.x += l.x;
      r.y += l.y;
      return r;
    })

SHARED_SOURCE(
    word_source, typedef uint32_t word_item; word_item word_combine(word_item l, word_item r) {
      uint32_t a = r >> 16 | 1;
      return (l >> 16 | 1) * a << 16 | ((l * a + r) & 65535);
    })

SHARED_SOURCE(
    packed_source,
    typedef struct __attribute__((packed)) {
      uint8_t sum;
      uint32_t b;
      uint16_t a;
    } packed_item;
    packed_item packed_combine(packed_item l, packed_item r) {
      uint32_t a = r.a | 1;
      r.sum += l.sum;
      r.b = (l.b & 0xffff0000) + (r.b & 0xffff0000) + ((l.b * a + r.b) & 65535);
      r.a = (uint16_t)((l.a | 1) * a);
      return r;
    })

SHARED_SOURCE(
    long_source, typedef uint64_t long_item; long_item long_combine(long_item l, long_item r) {
      uint64_t a = r >> 32 | 1;
      return (l >> 32 | 1) * a << 32 | (uint32_t)(l * a + r);
    })

#define AFFINE(name, field_type)                                                                             \
  SHARED_SOURCE(                                                                                             \
      name##_source, typedef struct { field_type b, a; } name##_item;                                        \
      name##_item name##_combine(name##_item l, name##_item r) {                                             \
        r.b += l.b * (r.a | 1);                                                                              \
        r.a = (l.a | 1) * (r.a | 1);                                                                         \
        return r;                                                                                            \
      })
AFFINE(pair, uint32_t)
AFFINE(wide_pair, uint64_t)

#define TRIANGULAR(name, field_type, attributes)                                                             \
  SHARED_SOURCE(                                                                                             \
      name##_source, typedef struct attributes { field_type x, y, z; } name##_item;                          \
      name##_item name##_combine(name##_item l, name##_item r) {                                             \
        r.z += l.z + l.x * r.y;                                                                              \
        r.x += l.x;                                                                                          \
        r.y += l.y;                                                                                          \
        return r;                                                                                            \
      })
TRIANGULAR(triple, uint32_t, )
TRIANGULAR(opaque, uint64_t, )
TRIANGULAR(aligned, uint64_t, __attribute__((aligned(16))))

SHARED_SOURCE(
    nested_source, typedef struct { uint32_t b, a; } nested_map; typedef struct {
      uint8_t sum;
      nested_map map;
      uint16_t sums[3];
    } nested_item;
    nested_item nested_combine(nested_item l, nested_item r) {
      r.sum += l.sum;
      r.map.b += l.map.b * (r.map.a | 1);
      r.map.a = (l.map.a | 1) * (r.map.a | 1);
      for (int i = 0; i < 3; i++) r.sums[i] += l.sums[i];
      return r;
    })

// An odd diagonal and an even corner keep the determinant odd.
SHARED_SOURCE(
    matrix_source, typedef struct { uint64_t m[2][2]; } matrix_item;
    static uint64_t matrix_at(const matrix_item *x, int i, int j) {
      return i == j ? x->m[i][j] | 1 : x->m[i][j] >> i << i;
    } matrix_item matrix_combine(matrix_item l, matrix_item r) {
      matrix_item p;
      for (int i = 0; i < 2; i++)
        for (int j = 0; j < 2; j++)
          p.m[i][j] = matrix_at(&l, i, 0) * matrix_at(&r, 0, j) + matrix_at(&l, i, 1) * matrix_at(&r, 1, j);
      return p;
    })

SHARED_SOURCE(
    kibibyte_source, typedef struct { uint64_t a, b[127]; } kibibyte_item;
    kibibyte_item kibibyte_combine(kibibyte_item l, kibibyte_item r) {
      for (int i = 0; i < 127; i++) r.b[i] += l.b[i] * (r.a | 1);
      r.a = (l.a | 1) * (r.a | 1);
      return r;
    })

// The other forms of a kind's operator, and its predicate.
#define OTHER_FORMS(k)                                                                                       \
  SHARED_SOURCE(                                                                                             \
      k##_forms,                                                                                             \
      void k##_combine_by_pointer(const void *a, const void *b, void *result) {                              \
        *(k##_item *)result = k##_combine(*(const k##_item *)a, *(const k##_item *)b);                       \
      } k##_item k##_around(const k##_item *state, k##_item a, k##_item b) {                                 \
        return k##_combine(k##_combine(a, *state), b);                                                       \
      } void k##_around_by_pointer(void *state, const void *a, const void *b, void *result) {                \
        *(k##_item *)result =                                                                                \
            k##_around((const k##_item *)state, *(const k##_item *)a, *(const k##_item *)b);                 \
      } bool k##_below(const uint32_t *limit, k##_item a) {                                                  \
        return *(const uint8_t *)&a < *limit;                                                                \
      } void k##_below_by_pointer(void *limit, const void *a, void *result) {                                \
        *(uint8_t *)result = *(const uint8_t *)a < *(const uint32_t *)limit;                                 \
      })

OTHER_FORMS(byte)
OTHER_FORMS(short)
OTHER_FORMS(three_bytes)
OTHER_FORMS(word)
OTHER_FORMS(packed)
OTHER_FORMS(long)
OTHER_FORMS(pair)
OTHER_FORMS(triple)
OTHER_FORMS(wide_pair)
OTHER_FORMS(nested)
OTHER_FORMS(opaque)
OTHER_FORMS(matrix)
OTHER_FORMS(aligned)
OTHER_FORMS(kibibyte)

#define TWO_FIELDS(c_type, type) STRUCT(c_type, FIELD(c_type, b, type), FIELD(c_type, a, type))
#define THREE_FIELDS(c_type, type)                                                                           \
  STRUCT(c_type, FIELD(c_type, x, type), FIELD(c_type, y, type), FIELD(c_type, z, type))

static const ups_type *byte_type(void) { return TYPE(UINT8); }
static const ups_type *short_type(void) { return TYPE(UINT16); }
static const ups_type *word_type(void) { return TYPE(UINT32); }
static const ups_type *long_type(void) { return TYPE(UINT64); }
static const ups_type *pair_type(void) { return TWO_FIELDS(pair_item, TYPE(UINT32)); }
static const ups_type *wide_pair_type(void) { return TWO_FIELDS(wide_pair_item, TYPE(UINT64)); }
static const ups_type *three_bytes_type(void) { return THREE_FIELDS(three_bytes_item, TYPE(UINT8)); }
static const ups_type *triple_type(void) { return THREE_FIELDS(triple_item, TYPE(UINT32)); }
static const ups_type *aligned_type(void) { return THREE_FIELDS(aligned_item, TYPE(UINT64)); }
static const ups_type *opaque_type(void) { return opaque_of(sizeof(opaque_item), _Alignof(opaque_item)); }
static const ups_type *packed_type(void) {
  return struct_of(sizeof(packed_item), 0,
                   LIST(ups_field, FIELD(packed_item, sum, TYPE(UINT8)), FIELD(packed_item, b, TYPE(UINT32)),
                        FIELD(packed_item, a, TYPE(UINT16))));
}
static const ups_type *nested_type(void) {
  return STRUCT(nested_item, FIELD(nested_item, sum, TYPE(UINT8)), FIELD(nested_item, map, pair_type()),
                FIELD(nested_item, sums, array_of(TYPE(UINT16), 3)));
}
static const ups_type *matrix_type(void) {
  return STRUCT(matrix_item, FIELD(matrix_item, m, array_of(array_of(TYPE(UINT64), 2), 2)));
}
static const ups_type *kibibyte_type(void) {
  return STRUCT(kibibyte_item, FIELD(kibibyte_item, a, TYPE(UINT64)),
                FIELD(kibibyte_item, b, array_of(TYPE(UINT64), 127)));
}

static bool same_aligned(const void *got, const void *expected) {
  return !memcmp(got, expected, 3 * sizeof(uint64_t));
}

static bool same_nested(const void *got, const void *expected) {
  const nested_item *a = got, *b = expected;
  return a->sum == b->sum && a->map.a == b->map.a && a->map.b == b->map.b &&
         !memcmp(a->sums, b->sums, sizeof a->sums);
}

#define FUNCTION(name) (ups_function *)(name)
#define KIND(k)                                                                                              \
  .name = #k, .source = k##_source, .forms_source = k##_forms, .size = sizeof(k##_item), .type = k##_type,   \
  .combine = {FUNCTION(k##_combine), FUNCTION(k##_combine_by_pointer), FUNCTION(k##_around),                 \
              FUNCTION(k##_around_by_pointer)},                                                              \
  .below = {FUNCTION(k##_below), FUNCTION(k##_below_by_pointer)}
const item_kind item_kinds[ITEM_KINDS] = {
    [BYTE] = {KIND(byte)},
    [SHORT] = {KIND(short)},
    [THREE_BYTES] = {KIND(three_bytes)},
    [WORD] = {KIND(word)},
    [PACKED] = {KIND(packed)},
    [LONG] = {KIND(long)},
    [PAIR] = {KIND(pair)},
    [TRIPLE] = {KIND(triple)},
    [WIDE_PAIR] = {KIND(wide_pair)},
    [NESTED] = {KIND(nested), .same = same_nested},
    [OPAQUE] = {KIND(opaque)},
    [MATRIX] = {KIND(matrix)},
    [ALIGNED] = {KIND(aligned), .same = same_aligned},
    [KIBIBYTE] = {KIND(kibibyte)},
};

static bool is_compiled(unsigned form) { return form & (AS_LTO_IR | AS_PTX); }

// How an item is passed by value depends on its fields. Nobody has described an opaque item's, and a host
// function also needs them laid out with no attribute.
static unsigned possible_form(const item_kind *kind, unsigned form) {
  bool has_attribute = kind == &item_kinds[PACKED] || kind == &item_kinds[ALIGNED];
  bool needs_pointers = kind == &item_kinds[OPAQUE] || (has_attribute && tier == TIER_HOST);
  return needs_pointers && is_compiled(form) ? form | BY_POINTER : form;
}

const char *form_name(const item_kind *kind, unsigned form) {
  static char name[64];
  const char *compiled = tier == TIER_HOST ? "function" : form & AS_PTX ? "PTX" : "LTO-IR";
  snprintf(name, sizeof name, "%s (%s by %s%s)", kind->name, is_compiled(form) ? compiled : "source",
           possible_form(kind, form) & BY_POINTER ? "pointer" : "value", form & WITH_STATE ? ", state" : "");
  return name;
}

static const ups_op *op_in_form(const item_kind *kind, unsigned form, const char *role, const ups_type *state,
                                ups_function *function) {
  const ups_op_options *options =
      OPTIONS(.state = state, .convention = form & BY_POINTER ? UPS_BY_POINTER : UPS_BY_VALUE);
  if (is_compiled(form) && tier == TIER_HOST) return function_op(function, options);
  char name[64], source[4096];
  snprintf(name, sizeof name, "%s_%s%s", kind->name, role, form & BY_POINTER ? "_by_pointer" : "");
  snprintf(source, sizeof source, "%s\n%s", kind->source, kind->forms_source);
  if (is_compiled(form)) return compiled_op(form & AS_PTX ? UPS_PTX : UPS_LTO_IR, source, name, options);
  return source_op(source, name, options);
}

const ups_op *combine_op(const item_kind *kind, unsigned form) {
  form = possible_form(kind, form);
  bool has_state = form & WITH_STATE;
  return op_in_form(kind, form, has_state ? "around" : "combine", has_state ? kind->type() : NULL,
                    kind->combine[form & (BY_POINTER | WITH_STATE)]);
}

const ups_op *below_op(const item_kind *kind, unsigned form) {
  form = possible_form(kind, form);
  return op_in_form(kind, form, "below", TYPE(UINT32), kind->below[form & BY_POINTER]);
}

void combine(const item_kind *kind, const void *state, const void *a, const void *b, void *result) {
  if (state)
    ((void (*)(void *, const void *, const void *, void *))kind->combine[BY_POINTER | WITH_STATE])(
        (void *)state, a, b, result);
  else
    ((void (*)(const void *, const void *, void *))kind->combine[BY_POINTER])(a, b, result);
}

const void *pass_state(const item_kind *kind, unsigned form) {
  static any_item state;
  if (!(form & WITH_STATE)) return NULL;
  random_fill(&state, kind->size);
  pass_value(&state, kind->size);
  return &state;
}

unsigned char *pass_kind(const item_kind *kind, uint64_t count, bool random) {
  static const ups_type *types[ITEM_KINDS];
  const ups_type **type = &types[kind - item_kinds];
  if (!*type) *type = kind->type();
  void *mirror = random ? pass_random(*type, count) : pass_poisoned(*type, count);
  buffer_compare_with(mirror, kind->same);
  return mirror;
}
