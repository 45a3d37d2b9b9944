// The built-in operators, as functions of x and y on one type.
#include "plan/emit.h"

// `wrap` is an unsigned type for integers, in which overflow is defined, and the type itself for floats.
static const char *const real_forms[] = {
    [UPS_ADD] = "(wrap)x + (wrap)y",
    [UPS_SUB] = "(wrap)x - (wrap)y",
    [UPS_MUL] = "(wrap)x * (wrap)y",
    [UPS_DIV] = "x / y",
    [UPS_MIN] = "(x <= y) | (x != x) ? x : y",
    [UPS_MAX] = "(x >= y) | (x != x) ? x : y",
    [UPS_BIT_AND] = "x & y",
    [UPS_BIT_OR] = "x | y",
    [UPS_BIT_XOR] = "x ^ y",
    [UPS_LOGICAL_AND] = "(x != 0) & (y != 0)",
    [UPS_LOGICAL_OR] = "(x != 0) | (y != 0)",
    [UPS_EQUAL] = "x == y",
    [UPS_NOT_EQUAL] = "x != y",
    [UPS_LESS] = "x < y",
    [UPS_LESS_EQUAL] = "x <= y",
    [UPS_GREATER] = "x > y",
    [UPS_GREATER_EQUAL] = "x >= y",
    [UPS_NEGATE] = "-(wrap)x",
    [UPS_BIT_NOT] = "~x",
    [UPS_LOGICAL_NOT] = "x == 0",
};

static const char *const complex_forms[] = {
    [UPS_ADD] = "x.re += y.re; x.im += y.im; return x;",
    [UPS_SUB] = "x.re -= y.re; x.im -= y.im; return x;",
    [UPS_MUL] = "const real re = x.re * y.re - x.im * y.im; x.im = x.re * y.im + x.im * y.re; x.re = re; "
                "return x;",
    // Smith's method, in which no square can overflow.
    [UPS_DIV] =
        "const real a = x.re, b = x.im, c = y.re, d = y.im; "
        "if (c == 0 && d == 0) { x.re = a / (c * c); x.im = b / (c * c); } "
        "else if (fabs(c) >= fabs(d)) { const real r = d / c, n = c + d * r; x.re = (a + b * r) / n; x.im = "
        "(b - a * r) / n; } "
        "else { const real r = c / d, n = d + c * r; x.re = (a * r + b) / n; x.im = (b * r - a) / n; } "
        "return x;",
    [UPS_EQUAL] = "return x.re == y.re && x.im == y.im;",
    [UPS_NOT_EQUAL] = "return x.re != y.re || x.im != y.im;",
    [UPS_NEGATE] = "x.re = -x.re; x.im = -x.im; return x;",
};

static const char *real_form(int32_t builtin, const ups_type *type) {
  if (builtin == UPS_BIT_NOT && type->kind == UPS_BOOL) return real_forms[UPS_LOGICAL_NOT];
  if (builtin != UPS_DIV || type->kind >= UPS_FLOAT32) return real_forms[builtin];
  return upsi_type_is_signed(type) ? "y == 0 ? 0 : y == -1 ? -(wrap)x : (wrap)(x / y)" : "y == 0 ? 0 : x / y";
}

static void write_half(upsi_emitter *e, upsi_text *body, int32_t builtin, const ups_type *type) {
  const ups_type *wide = ups_type_scalar(UPS_FLOAT32);
  const upsi_name widen = upsi_emit_conversion(e, type, wide), inner = upsi_emit_builtin(e, builtin, wide);
  const upsi_name narrow = upsi_emit_conversion(e, wide, upsi_builtin_is_test(builtin) ? wide : type);
  upsi_print(body, "return %s(%s(%s(x), %s(y)));", narrow.text, inner.text, widen.text, widen.text);
}

static void write_parts(upsi_emitter *e, upsi_text *body, int32_t builtin, const ups_type *type) {
  const bool is_test = upsi_builtin_is_test(builtin);
  for (size_t i = 0; i < type->length; i++) {
    const upsi_name member = upsi_member_name(type, i);
    const upsi_name part = upsi_emit_builtin(e, builtin, upsi_type_part(type, i).type);
    if (is_test)
      upsi_print(body, "%s", !i ? "return " : builtin == UPS_EQUAL ? " & " : " | ");
    else
      upsi_print(body, "x.%s = ", member.text);
    upsi_print(body, "%s(x.%s, y.%s)%s", part.text, member.text, member.text, is_test ? "" : "; ");
  }
  upsi_print(body, is_test ? ";" : "return x;");
}

static void write_loop(upsi_emitter *e, upsi_text *body, int32_t builtin, const ups_type *type) {
  const upsi_name part = upsi_emit_builtin(e, builtin, type->fields->type);
  if (upsi_builtin_is_test(builtin))
    upsi_print(body, "ups_bool all = %d; " UPSI_EACH_ELEMENT "all %c= %s(x.e[k], y.e[k]); return all;",
               builtin == UPS_EQUAL, type->length, builtin == UPS_EQUAL ? '&' : '|', part.text);
  else
    upsi_print(body, "UPS_UPDATE_ARRAY(x.e, y.e, %s); return x;", part.text);
}

// An operator of one argument ignores y.
upsi_name upsi_emit_builtin(upsi_emitter *e, int32_t builtin, const ups_type *type) {
  const char *c_name = upsi_emit_type(e, type);
  const upsi_name name = upsi_name_of("%s_%s", c_name, ups_op_builtin(builtin)->name);
  if (!upsi_emit_once(e, name.text)) return name;

  const bool gives_bool = upsi_builtin_is_test(builtin) || type->kind == UPS_BOOL;
  upsi_text body = {0};
  if (builtin == UPS_IDENTITY) {
    upsi_print(&body, "return x;");
  } else if (upsi_emit_loops_over(e, type)) {
    write_loop(e, &body, builtin, type);
  } else if (!upsi_type_is_scalar(type)) {
    write_parts(e, &body, builtin, type);
  } else if (upsi_type_is_half(type)) {
    write_half(e, &body, builtin, type);
  } else if (upsi_type_is_complex(type)) {
    upsi_print(&body, "typedef ups_float%zu real; %s", type->size * 4, complex_forms[builtin]);
  } else {
    const char *wrap = type->kind >= UPS_FLOAT32 ? c_name : type->size == 8 ? "uint64_t" : "uint32_t";
    if (type->kind == UPS_BOOL) upsi_print(&body, "x = x != 0; y = y != 0; "); // memory may hold any byte
    upsi_print(&body, "typedef %s wrap; return (%s)(%s);", wrap, gives_bool ? "bool" : c_name,
               real_form(builtin, type));
  }
  e->head.failed |= body.failed;
  if (!body.failed)
    upsi_print(&e->head, "UPS_FN %s %s(%s x, %s y) { %s }\n", gives_bool ? "ups_bool" : c_name, name.text,
               c_name, c_name, body.data);
  upsi_text_free(&body);
  return name;
}
