#include "plan/emit_source_layout.h"
#include "plan/emit_source_call.h"
#include <string.h>

typedef struct checker {
  upsi_text *out;
  const char *c_type, *subject;
  upsi_text path; // from c_type to the part in hand, such as ".corner.x[0]"
} checker;

// The UPS_IS_* bits of ops/operator.h that may stand for a scalar.
static const char *kinds_of(const ups_type *type, bool is_field) {
  if (type->kind == UPS_BOOL) return "UPS_IS_BOOL | UPS_IS_UNSIGNED";
  if (type->kind == UPS_FLOAT32 || type->kind == UPS_FLOAT64) return "UPS_IS_FLOAT";
  const bool may_be_pointer = is_field && type->size == sizeof(void *);
  if (upsi_type_is_signed(type)) return may_be_pointer ? "UPS_IS_SIGNED | UPS_IS_POINTER" : "UPS_IS_SIGNED";
  return may_be_pointer ? "UPS_IS_UNSIGNED | UPS_IS_POINTER" : "UPS_IS_UNSIGNED";
}

static bool is_real(const ups_type *type) { return upsi_type_is_scalar(type) && !upsi_type_is_complex(type); }

// Calls `visit` on each real scalar in `type`, in order. False if there is an opaque part.
typedef void leaf_visitor(upsi_text *out, const ups_type *leaf, size_t offset, void *context);
static bool visit_leaves(upsi_text *out, const ups_type *type, size_t offset, leaf_visitor *visit,
                         void *context) {
  if (upsi_type_is_complex(type)) {
    const ups_type *half = ups_type_scalar(type->kind == UPS_COMPLEX64 ? UPS_FLOAT32 : UPS_FLOAT64);
    visit(out, half, offset, context);
    visit(out, half, offset + half->size, context);
  } else if (is_real(type)) {
    visit(out, type, offset, context);
  } else if (type->kind == UPSI_OPAQUE) {
    return false;
  } else {
    for (size_t i = 0; i < type->length; i++) {
      const ups_field part = upsi_type_part(type, i);
      if (!visit_leaves(out, part.type, offset + part.offset, visit, context)) return false;
    }
  }
  return true;
}

// A value that differs from its neighbours', and that another kind or width of scalar stores differently.
static void emit_sample_value(upsi_text *out, const ups_type *leaf, size_t offset) {
  if (leaf->kind == UPS_BOOL)
    upsi_print(out, "1");
  else if (leaf->kind == UPS_FLOAT32 || leaf->kind == UPS_FLOAT64)
    upsi_print(out, "%zu.3", offset);
  else
    upsi_print(out, "-%zu", 2 + offset % 101);
}

static void emit_initializer(upsi_text *out, const ups_type *leaf, size_t offset, void *context) {
  (void)context;
  upsi_print(out, "UPS_SAMPLE(%s, %s, ", kinds_of(leaf, true), leaf->c_name);
  emit_sample_value(out, leaf, offset);
  upsi_print(out, "), ");
}

static void emit_comparison(upsi_text *out, const ups_type *leaf, size_t offset, void *context) {
  (void)context;
  upsi_print(out, "    UPS_EXPECT(%s, %zu, ", leaf->c_name, offset);
  emit_sample_value(out, leaf, offset);
  upsi_print(out, ");\n");
}

static void emit_minus_one(upsi_text *out, const ups_type *leaf, size_t offset, void *filled) {
  const bool is_float = leaf->kind == UPS_FLOAT32 || leaf->kind == UPS_FLOAT64;
  upsi_print(out, is_float ? "0, " : "-1, ");
  memset((bool *)filled + offset, true, leaf->size);
}

// C can only tell from the bits that a field is too wide: all ones then reach into what should be padding.
static void emit_width_check(upsi_text *out, const ups_type *type) {
  bool filled[UPSI_MAX_STATE] = {0};
  upsi_print(out, "#ifndef __cplusplus\n    UPS_ONES_OF(");
  visit_leaves(out, type, 0, emit_minus_one, filled);
  upsi_print(out, ");\n");
  for (size_t i = 1; i < type->size; i++)
    if (filled[i - 1] && !filled[i]) upsi_print(out, "    UPS_EXPECT_PADDING(%zu);\n", i);
  upsi_print(out, "#endif\n");
}

// With no names to go by, this fills the source's struct in order and looks where the values went.
static void check_by_position(const checker *c, const ups_type *type) {
  upsi_text values = {0};
  if (type->size <= UPSI_MAX_STATE && visit_leaves(&values, type, 0, emit_initializer, NULL) && values.size) {
    upsi_print(c->out, "  {\n    typedef UPS_TYPE_OF((*(%s *)0)%s) ups_part;\n", c->c_type, c->path.data);
    upsi_print(c->out, "    UPS_SAMPLE_OF(%s);\n", values.data);
    visit_leaves(c->out, type, 0, emit_comparison, NULL);
    emit_width_check(c->out, type);
    upsi_print(c->out, "  }\n");
  }
  c->out->failed |= values.failed;
  upsi_text_free(&values);
}

// Starts the message of an assertion about the part in hand.
static void emit_subject(const checker *c) {
  upsi_print(c->out, ", \"" UPSI_CHECK_MARK "%s%s%s%s ", c->path.size ? "field " : "",
             c->path.data + (c->path.size > 0), c->path.size ? " in " : "", c->subject);
}

static void check(checker *c, const ups_type *type, size_t offset, const char *advice);

static void check_part(checker *c, ups_field part, size_t offset) {
  const size_t outer = c->path.size;
  if (part.name)
    upsi_print(&c->path, ".%s", part.name);
  else
    upsi_print(&c->path, "[0]");
  if (c->path.failed) return;
  upsi_print(c->out, "  UPS_ASSERT(offsetof(%s, %s) == %zu", c->c_type, c->path.data + 1, offset);
  emit_subject(c);
  upsi_print(c->out, "must be at offset %zu, as its type describes\");\n", offset);
  check(c, part.type, offset, "");
  c->path.data[c->path.size = outer] = 0;
}

static void check(checker *c, const ups_type *type, size_t offset, const char *advice) {
  const bool is_field = c->path.size;
  upsi_print(c->out, "  UPS_ASSERT(sizeof((*(%s *)0)%s) == %zu", c->c_type, c->path.data, type->size);
  if (is_real(type)) {
    upsi_print(c->out, " && UPS_KIND((*(%s *)0)%s) & (%s)", c->c_type, c->path.data,
               kinds_of(type, is_field));
    emit_subject(c);
    upsi_print(c->out, "must be %s%s%s\");\n", upsi_type_is_half(type) ? "uint16_t, the bits of a " : "",
               type->label, advice);
    return;
  }
  emit_subject(c);
  upsi_print(c->out, "must be %zu bytes long, as its type (%s) describes\");\n", type->size, type->label);
  if (type->kind == UPSI_OPAQUE) return;
  if (upsi_type_is_complex(type) || type->length > 1) {
    upsi_print(c->out, "  UPS_ASSERT(!UPS_KIND((*(%s *)0)%s)", c->c_type, c->path.data);
    emit_subject(c);
    upsi_print(c->out, "must hold the parts of its type (%s), not one number\");\n", type->label);
  }
  if (type->kind == UPSI_ARRAY && is_field)
    check_part(c, (ups_field){NULL, type->fields->type, 0}, offset);
  else if (type->kind != UPSI_STRUCT || upsi_type_is_tuple(type))
    check_by_position(c, type);
  else
    for (size_t i = 0; i < type->length; i++) check_part(c, type->fields[i], offset + type->fields[i].offset);
}

void upsi_emit_layout_check(upsi_text *out, const char *c_type, const ups_type *type, const char *subject,
                            const char *advice) {
  checker c = {out, c_type, subject, {0}};
  upsi_print(&c.path, ".");
  if (!c.path.failed) {
    c.path.data[c.path.size = 0] = 0;
    check(&c, type, 0, advice);
  }
  out->failed |= c.path.failed;
  upsi_text_free(&c.path);
}
