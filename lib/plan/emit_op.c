// Calls operators of every form.
#include "plan/emit.h"
#include "plan/emit_source.h"
#include <stdlib.h>
#include <string.h>

ups_status upsi_emit_widened(upsi_emitter *e, const ups_type *type, const ups_type **widened) {
  ups_type *made = NULL;
  UPSI_TRY(upsi_type_new_working(type, type, &made, e->error));
  upsi_text_add(&e->out->types, &made, sizeof(ups_type *));
  if (e->out->types.failed) {
    ups_type_free(made);
    return upsi_no_memory(e->error);
  }
  upsi_emit_type(e, *widened = made);
  return UPS_OK;
}

// Keeps the signature, with its own copy of the argument list.
static ups_status record(upsi_emitter *e, upsi_signature signature) {
  const size_t bytes = signature.argument_count * sizeof(ups_type *);
  void *arguments = malloc(bytes + 1);
  if (!arguments) return upsi_no_memory(e->error);
  signature.arguments = memcpy(arguments, signature.arguments, bytes);
  upsi_text_add(&e->out->calls, &signature, sizeof signature);
  if (e->out->calls.failed) free(arguments);
  return upsi_text_status(&e->out->calls, e->error);
}

// Whether a C compiler passes the generated type in the same registers as the user's own.
static bool passes_by_value(const ups_type *type) {
  for (size_t i = 0; i < type->length; i++)
    if (!passes_by_value(upsi_type_part(type, i).type)) return false;
  return type->length ? upsi_type_is_natural(type) : type->kind != UPSI_OPAQUE && !upsi_type_is_half(type);
}

static ups_status check_form(const upsi_emitter *e, const upsi_signature *signature) {
  const ups_op *op = signature->op;
  if (op->form != UPSI_SOURCE && e->is_cuda == (op->form == UPSI_FUNCTION))
    return upsi_fail(e->error, UPS_ERROR_UNSUPPORTED,
                     e->is_cuda
                         ? "%s: a host function cannot run on a GPU; give C source, LTO-IR or PTX"
                         : "%s: LTO-IR and PTX cannot run on the CPU; give C source or a host function",
                     e->path.data);
  if (op->form != UPSI_FUNCTION || op->convention != UPS_BY_VALUE) return UPS_OK;
  bool passes = !signature->result || passes_by_value(signature->result);
  for (size_t i = 0; i < signature->argument_count; i++) passes &= passes_by_value(signature->arguments[i]);
  if (passes) return UPS_OK;
  return upsi_fail(e->error, UPS_ERROR_UNSUPPORTED,
                   "%s: a host function cannot take an opaque, packed or half-precision struct by value; use "
                   "UPS_BY_POINTER",
                   e->path.data);
}

static const char *prototype_type(const ups_type *type) {
  return !type ? "void" : type->kind == UPS_BOOL ? "bool" : type->c_name;
}

static void write_prototype(upsi_text *out, const upsi_signature *signature, const char *name) {
  const bool by_value = signature->op->convention == UPS_BY_VALUE;
  upsi_print(out, "%s %s(%s", prototype_type(by_value ? signature->result : NULL), name,
             signature->op->state ? "void *, " : "");
  for (size_t i = 0; i < signature->argument_count; i++)
    upsi_print(out, "%s%s", i ? ", " : "", by_value ? prototype_type(signature->arguments[i]) : "void *");
  upsi_print(out, "%s);", !by_value && signature->result ? ", void *" : "");
}

// For an operator that is compiled apart: a symbol to link, or a host function.
static void write_foreign_call(upsi_text *out, const upsi_signature *signature, size_t id) {
  const ups_op *op = signature->op;
  const bool by_value = op->convention == UPS_BY_VALUE, is_function = op->form == UPSI_FUNCTION;
  if (is_function) {
    upsi_print(out, "typedef ");
    write_prototype(out, signature, upsi_name_of("ups_function%zu", id).text);
    upsi_print(out, "\nUPS_FN void ups_call%zu(ups_function%zu *function, ", id, id);
  } else {
    upsi_print(out, "namespace ups_linked%zu { extern \"C\" ", id);
    write_prototype(out, signature, op->name);
    upsi_print(out, " }\nUPS_FN void ups_call%zu(", id);
  }
  if (op->state) upsi_print(out, "const void *state, ");
  for (size_t i = 0; i < signature->argument_count; i++)
    upsi_print(out, "%s%s *x%zu", i ? ", " : "", signature->arguments[i]->c_name, i);
  if (signature->result) upsi_print(out, ", %s *result", signature->result->c_name);
  // A predicate that stores an int where a bool belongs still gives the right answer through `wide`.
  const bool widens = signature->is_test && !by_value;
  upsi_print(out, ") {\n  %s",
             widens                          ? "uint64_t wide = 0;\n  "
             : by_value && signature->result ? "*result = "
                                             : "");
  if (is_function)
    upsi_print(out, "function(");
  else
    upsi_print(out, "ups_linked%zu::%s(", id, op->name);
  if (op->state) upsi_print(out, "(void *)state, ");
  for (size_t i = 0; i < signature->argument_count; i++)
    upsi_print(out, "%s%sx%zu", i ? ", " : "", by_value ? "*" : "", i);
  upsi_print(out, "%s);\n}\n",
             widens                           ? ", &wide);\n  *result = (wide != 0"
             : !by_value && signature->result ? ", result"
                                              : "");
}

ups_status upsi_emit_call(upsi_emitter *e, upsi_signature signature, upsi_name *callee) {
  const ups_op *op = signature.op;
  UPSI_TRY(upsi_text_status(&e->path, e->error));
  UPSI_TRY(check_form(e, &signature));
  UPSI_TRY(record(e, signature));
  const size_t id = e->function_count++;
  upsi_name address = {""}, state = {""};
  if (op->state) {
    size_t slot = 0;
    UPSI_TRY(upsi_emit_slot(e, (upsi_slot){.kind = UPS_SLOT_VALUE, .type = op->state}, ".state", &slot));
    state = upsi_name_of("&a->s%zu, ", slot);
  }
  if (op->form == UPSI_FUNCTION) {
    upsi_text *args = &e->out->slots.args;
    const size_t offset = upsi_emit_word(e, upsi_name_of("ups_function%zu *", id).text, "function", id);
    if (!args->failed) memcpy(args->data + offset, &op->function, sizeof op->function);
    address = upsi_name_of("a->function%zu, ", id);
  }
  *callee = upsi_name_of("ups_call%zu(%s%s", id, address.text, state.text);
  if (op->form == UPSI_SOURCE) return upsi_emit_source(&e->head, &signature, id, e->is_cuda, e->error);
  write_foreign_call(&e->head, &signature, id);
  return UPS_OK;
}

// The one type in which a built-in operator works on its arguments; NULL if none would give right answers.
// NOLINTBEGIN(clang-analyzer-core.NullDereference): an operator has at least one argument
static const ups_type *common_type(const upsi_signature *signature) {
  const int32_t builtin = signature->op->builtin;
  const ups_type *first = signature->arguments[0],
                 *last = signature->arguments[signature->argument_count - 1];
  const ups_type *common = upsi_type_wider(first, last), *other = common == first ? last : first;
  if (!upsi_type_is_scalar(common)) return upsi_type_equal(first, last) ? common : NULL;
  if (upsi_type_is_integer(common) && upsi_type_is_integer(other) &&
      upsi_type_is_signed(common) != upsi_type_is_signed(other)) {
    const bool wraps = builtin <= UPS_MUL || (builtin >= UPS_BIT_AND && builtin <= UPS_LOGICAL_OR);
    if (!wraps && (first->kind == UPS_UINT64 || last->kind == UPS_UINT64)) return NULL;
    common = ups_type_scalar(UPS_INT64);
  } else if (upsi_type_is_integer(other) && other->size >= 4 && !upsi_type_is_integer(common)) {
    common = upsi_type_wider(ups_type_scalar(UPS_FLOAT64), common);
  }
  return signature->result ? upsi_builtin_working_type(builtin, common, signature->result) : common;
}
// NOLINTEND(clang-analyzer-core.NullDereference)

static ups_status write_builtin_body(upsi_emitter *e, const upsi_signature *given,
                                     const upsi_signature *seen) {
  const int32_t builtin = seen->op->builtin;
  const size_t count = seen->argument_count;
  const ups_type *common = common_type(seen), *first = given->arguments[0],
                 *last = given->arguments[count - 1];
  if (!common)
    return upsi_refuse(e->error,
                       "%s: the built-in operator \"%s\" has no one type that holds both its arguments, %s "
                       "and %s; convert one with UPS_IDENTITY",
                       e->path.data, seen->op->name, first->label, last->label);
  const ups_type *result = upsi_builtin_is_test(builtin) ? ups_type_scalar(UPS_BOOL) : common;
  if (!upsi_builtin_accepts(builtin, common, count) || !upsi_type_converts(first, common) ||
      !upsi_type_converts(last, common))
    return upsi_refuse(e->error, "%s: the built-in operator \"%s\" does not take %zu argument%s of type %s",
                       e->path.data, seen->op->name, count, count == 1 ? "" : "s", common->label);
  if (!given->result || !upsi_type_converts(result, given->result))
    return upsi_refuse(e->error, "%s: the built-in operator \"%s\" gives type %s, where %s is needed",
                       e->path.data, seen->op->name, result->label,
                       given->result ? given->result->label : "no result");
  upsi_print(&e->body, "  return %s(%s(%s(x0), %s(x%zu)));\n",
             upsi_emit_conversion(e, result, given->result).text, upsi_emit_builtin(e, builtin, common).text,
             upsi_emit_conversion(e, first, common).text, upsi_emit_conversion(e, last, common).text,
             count - 1);
  return UPS_OK;
}

static ups_status write_call_body(upsi_emitter *e, const upsi_signature *given, const upsi_signature *seen) {
  upsi_name callee;
  UPSI_TRY(upsi_emit_call(e, *seen, &callee));
  for (size_t i = 0; i < seen->argument_count; i++)
    upsi_print(&e->body, "  %s y%zu = %s(x%zu);\n", seen->arguments[i]->c_name, i,
               upsi_emit_conversion(e, given->arguments[i], seen->arguments[i]).text, i);
  if (seen->result) upsi_print(&e->body, "  %s result;\n", seen->result->c_name);
  upsi_print(&e->body, "  %s", callee.text);
  for (size_t i = 0; i < seen->argument_count; i++) upsi_print(&e->body, "%s&y%zu", i ? ", " : "", i);
  if (seen->result)
    upsi_print(&e->body, ", &result);\n  return %s(result);\n",
               upsi_emit_conversion(e, seen->result, given->result).text);
  else
    upsi_print(&e->body, ");\n  return 0;\n");
  return UPS_OK;
}

ups_status upsi_emit_op(upsi_emitter *e, upsi_signature signature, upsi_name *name) {
  UPSI_TRY(upsi_text_status(&e->path, e->error));
  const ups_type *widened[UPSI_MAX_PARTS] = {0};
  upsi_signature seen = signature;
  seen.arguments = widened;
  if (signature.result) UPSI_TRY(upsi_emit_widened(e, signature.result, &seen.result));
  *name = upsi_name_of("ups_apply%zu", e->function_count++);
  upsi_print(&e->body, "UPS_FN %s %s(const ups_args *a",
             signature.result ? upsi_emit_type(e, signature.result) : "ups_bool", name->text);
  for (size_t i = 0; i < signature.argument_count; i++) {
    UPSI_TRY(upsi_emit_widened(e, signature.arguments[i], &widened[i]));
    upsi_print(&e->body, ", %s x%zu", upsi_emit_type(e, signature.arguments[i]), i);
  }
  upsi_print(&e->body, ") {\n");
  UPSI_TRY((signature.op->form == UPSI_BUILTIN ? write_builtin_body : write_call_body)(e, &signature, &seen));
  upsi_print(&e->body, "}\n");
  return UPS_OK;
}
