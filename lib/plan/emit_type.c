// Declares types and converts between them.
#include "plan/emit.h"
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

upsi_name upsi_name_of(const char *format, ...) {
  upsi_name name;
  va_list values;
  va_start(values, format);
  (void)vsnprintf(name.text, sizeof name.text, format, values);
  va_end(values);
  return name;
}

bool upsi_emit_once(upsi_emitter *e, const char *name) {
  const upsi_name entry = upsi_name_of("<%s>", name);
  if (e->emitted.failed || (e->emitted.data && strstr(e->emitted.data, entry.text))) return false;
  upsi_print(&e->emitted, "%s", entry.text);
  return true;
}

upsi_name upsi_member_name(const ups_type *type, size_t index) {
  return upsi_name_of(type->kind == UPSI_ARRAY ? "e[%zu]" : "f%zu", index);
}

static void declare_fields(upsi_text *out, const ups_type *type, bool natural) {
  size_t end = 0;
  for (size_t i = 0; i <= type->length; i++) {
    const size_t next = i < type->length ? type->fields[i].offset : type->size;
    if (!natural && next > end) upsi_print(out, " uint8_t gap%zu[%zu];", i, next - end);
    if (i == type->length) break;
    upsi_print(out, " %s f%zu;", type->fields[i].type->c_name, i);
    end = next + type->fields[i].type->size;
  }
}

const char *upsi_emit_type(upsi_emitter *e, const ups_type *type) {
  if (upsi_type_is_scalar(type) || !upsi_emit_once(e, type->c_name)) return type->c_name;
  for (size_t i = 0; i < type->length; i++) upsi_emit_type(e, upsi_type_part(type, i).type);
  const bool natural = type->kind == UPSI_OPAQUE ? type->alignment <= 8 : upsi_type_is_natural(type);
  upsi_print(&e->head, "typedef struct ");
  if (!natural) upsi_print(&e->head, "__attribute__((packed, aligned(%zu))) ", type->alignment);
  upsi_print(&e->head, "{");
  if (type->kind == UPSI_STRUCT) {
    declare_fields(&e->head, type, natural);
  } else if (type->kind == UPSI_ARRAY) {
    upsi_print(&e->head, " %s e[%zu];", type->fields[0].type->c_name, type->length);
  } else {
    // Wide words keep an opaque value out of byte-sized registers.
    const size_t word = type->alignment < 8 ? type->alignment : 8;
    upsi_print(&e->head, " uint%zu_t word[%zu];", word * 8, type->size / word);
  }
  upsi_print(&e->head, " } %s;\n", type->c_name);
  return type->c_name;
}

// `x` is real and not of a half type.
static void convert_real(upsi_text *out, const ups_type *from, const ups_type *to) {
  const bool from_float = from->kind >= UPS_FLOAT32;
  if (to->kind == UPS_BOOL) {
    upsi_print(out, "return x != 0;");
  } else if (upsi_type_is_complex(to)) {
    upsi_print(out, "%s y; y.re = x; y.im = 0; return y;", to->c_name);
  } else if (upsi_type_is_half(to)) {
    const bool is_exact = from->kind == UPS_FLOAT32 || from->size < 4;
    // Beyond 2^53, low bits that double would round away are kept as one sticky bit.
    const bool is_long = upsi_type_is_integer(from) && from->size == 8;
    upsi_print(out, "return ups_to_%s(%s(%s));", to->label, is_exact ? "(float)" : "ups_round_to_odd",
               is_long ? "fabs((double)x) < 0x1p53 || !(x & 2047) ? x : (x & ~2047) | 2048" : "x");
  } else if (from_float && upsi_type_is_integer(to)) {
    const size_t bits = to->size * 8;
    if (upsi_type_is_signed(to))
      upsi_print(out, "return x != x ? 0 : x >= 0x1p%zuf ? INT%zu_MAX : x <= -0x1p%zuf ? INT%zu_MIN : (%s)x;",
                 bits - 1, bits, bits - 1, bits, to->c_name);
    else
      upsi_print(out, "return x >= 0x1p%zuf ? UINT%zu_MAX : x > 0 ? (%s)x : 0;", bits, bits, to->c_name);
  } else {
    upsi_print(out, "return (%s)x;", to->c_name);
  }
}

static void convert_scalar(upsi_text *out, const ups_type *from, const ups_type *to) {
  if (upsi_type_is_complex(from) && to->kind == UPS_BOOL) {
    upsi_print(out, "return given.re != 0 || given.im != 0;");
  } else if (upsi_type_is_complex(from)) {
    upsi_print(out, "%s y; y.re = given.re; y.im = given.im; return y;", to->c_name);
  } else if (upsi_type_is_half(from)) {
    upsi_print(out, "const float x = ups_from_%s(given); ", from->label);
    convert_real(out, ups_type_scalar(UPS_FLOAT32), to);
  } else {
    upsi_print(out, "const %s x = given%s; ", from->c_name, from->kind == UPS_BOOL ? " != 0" : "");
    convert_real(out, from, to);
  }
}

upsi_name upsi_emit_conversion(upsi_emitter *e, const ups_type *from, const ups_type *to) {
  upsi_emit_type(e, from);
  upsi_emit_type(e, to);
  if (upsi_type_equal(from, to)) return (upsi_name){""};
  const upsi_name name = upsi_name_of("%s_to_%s", from->c_name, to->c_name);
  if (!upsi_emit_once(e, name.text)) return name;

  // The parts' own conversions go into `head` first.
  upsi_text body = {0};
  if (upsi_type_is_scalar(from)) {
    convert_scalar(&body, from, to);
  } else if (upsi_emit_loops_over(e, from) && upsi_emit_loops_over(e, to)) {
    upsi_print(&body, "%s y; " UPSI_EACH_ELEMENT "y.e[k] = %s(given.e[k]); return y;", to->c_name, to->length,
               upsi_emit_conversion(e, from->fields->type, to->fields->type).text);
  } else {
    upsi_print(&body, "%s y;", to->c_name);
    for (size_t i = 0; i < to->length; i++)
      upsi_print(&body, " y.%s = %s(given.%s);", upsi_member_name(to, i).text,
                 upsi_emit_conversion(e, upsi_type_part(from, i).type, upsi_type_part(to, i).type).text,
                 upsi_member_name(from, i).text);
    upsi_print(&body, " return y;");
  }
  e->head.failed |= body.failed;
  if (!body.failed)
    upsi_print(&e->head, "UPS_FN %s %s(%s given) { %s }\n", to->c_name, name.text, from->c_name, body.data);
  upsi_text_free(&body);
  return name;
}
