// The built-in operators: their names and the types that they take.
#include "describe/describe.h"
#include <string.h>

#define BUILTIN(KIND, text) [KIND] = {.form = UPSI_BUILTIN, .builtin = (KIND), .name = (text)}

static const ups_op builtins[] = {
    BUILTIN(UPS_ADD, "add"),
    BUILTIN(UPS_SUB, "sub"),
    BUILTIN(UPS_MUL, "mul"),
    BUILTIN(UPS_DIV, "div"),
    BUILTIN(UPS_MIN, "min"),
    BUILTIN(UPS_MAX, "max"),
    BUILTIN(UPS_BIT_AND, "bit_and"),
    BUILTIN(UPS_BIT_OR, "bit_or"),
    BUILTIN(UPS_BIT_XOR, "bit_xor"),
    BUILTIN(UPS_LOGICAL_AND, "logical_and"),
    BUILTIN(UPS_LOGICAL_OR, "logical_or"),
    BUILTIN(UPS_EQUAL, "equal"),
    BUILTIN(UPS_NOT_EQUAL, "not_equal"),
    BUILTIN(UPS_LESS, "less"),
    BUILTIN(UPS_LESS_EQUAL, "less_equal"),
    BUILTIN(UPS_GREATER, "greater"),
    BUILTIN(UPS_GREATER_EQUAL, "greater_equal"),
    BUILTIN(UPS_IDENTITY, "identity"),
    BUILTIN(UPS_NEGATE, "negate"),
    BUILTIN(UPS_BIT_NOT, "bit_not"),
    BUILTIN(UPS_LOGICAL_NOT, "logical_not"),
};

const ups_op *ups_op_builtin(int32_t kind) {
  return kind >= UPS_ADD && kind <= UPS_LOGICAL_NOT ? &builtins[kind] : NULL;
}

const ups_op *upsi_builtin_find(const char *name) {
  for (size_t kind = UPS_ADD; kind < UPSI_COUNT(builtins); kind++)
    if (!strcmp(builtins[kind].name, name)) return &builtins[kind];
  return NULL;
}

bool upsi_builtin_is_test(int32_t builtin) {
  return (builtin >= UPS_LOGICAL_AND && builtin <= UPS_GREATER_EQUAL) || builtin == UPS_LOGICAL_NOT;
}

bool upsi_builtin_accepts(int32_t builtin, const ups_type *type, size_t count) {
  if (count != (builtin >= UPS_IDENTITY ? 1U : 2U)) return false;
  if (builtin == UPS_IDENTITY) return true;
  const bool is_equality = builtin == UPS_EQUAL || builtin == UPS_NOT_EQUAL;
  if (!upsi_type_is_scalar(type)) {
    for (size_t i = 0; i < type->length; i++)
      if (!upsi_builtin_accepts(builtin, upsi_type_part(type, i).type, count)) return false;
    return type->length && (is_equality || !upsi_builtin_is_test(builtin));
  }
  if (upsi_type_is_complex(type)) return builtin <= UPS_DIV || builtin == UPS_NEGATE || is_equality;
  const bool is_bitwise = (builtin >= UPS_BIT_AND && builtin <= UPS_BIT_XOR) || builtin == UPS_BIT_NOT;
  return !is_bitwise || type->kind <= UPS_UINT64;
}

const ups_type *upsi_builtin_working_type(int32_t builtin, const ups_type *type, const ups_type *result) {
  if ((builtin > UPS_DIV && builtin != UPS_NEGATE) || !upsi_type_is_scalar(type) ||
      !upsi_type_is_scalar(result))
    return type;
  if (!upsi_type_is_integer(type)) return upsi_type_wider(result, type);
  if (result->kind <= UPS_UINT64) return builtin == UPS_DIV ? type : upsi_type_wider(result, type);
  // Large integers that are close together must not be rounded before they are subtracted.
  if (builtin == UPS_DIV) return ups_type_scalar(UPS_FLOAT64);
  return type->kind == UPS_UINT64 ? type : ups_type_scalar(UPS_INT64);
}
