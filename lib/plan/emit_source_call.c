// Values cross between the core's types and the source's by memcpy, which neither breaks the aliasing rules
// nor survives optimization.
#include "plan/emit_source_call.h"
#include "plan/emit_source_layout.h"
#include <stdio.h>

// What the plan gives to one parameter.
typedef struct parameter {
  const ups_type *type;
  char core_name[32]; // of the pointer that ups_call has for it
  bool is_state, is_result, is_pointer;
} parameter;

static bool is_by_pointer(const upsi_signature *s) { return s->op->convention == UPS_BY_POINTER; }

static size_t parameter_count(const upsi_signature *s) {
  return !!s->op->state + s->argument_count + (s->result && is_by_pointer(s));
}

// An index one past the arguments gives the result, in either convention.
static parameter parameter_at(const upsi_signature *s, size_t index) {
  if (s->op->state && !index) return (parameter){s->op->state, "ups_state", true, false, true};
  index -= !!s->op->state;
  if (s->result && index == s->argument_count)
    return (parameter){s->result, "ups_result", false, true, is_by_pointer(s)};
  parameter argument = {.type = s->arguments[index], .is_pointer = is_by_pointer(s)};
  (void)snprintf(argument.core_name, sizeof argument.core_name, "ups_x%zu", index);
  return argument;
}

// Takes the next parameter off `list`. False if there is none.
static bool next_parameter(upsi_lexer *list, upsi_lexer *tokens) {
  *tokens = *list;
  size_t depth = 0;
  upsi_token token;
  while ((token = upsi_lex(list)).kind && (depth || !upsi_token_is(token, ",")))
    depth += upsi_token_in(token, "( [ {") - upsi_token_in(token, ") ] }");
  tokens->end = token.text;
  upsi_lexer rest = *tokens;
  const upsi_token first = upsi_lex(&rest);
  return first.kind && (!upsi_token_is(first, "void") || upsi_lex(&rest).kind);
}

static size_t count_declared(const upsi_prototype *prototype) {
  size_t count = 0;
  for (upsi_lexer list = prototype->parameters, tokens; next_parameter(&list, &tokens);) count++;
  return count;
}

static void describe_count(upsi_text *out, const upsi_signature *s, size_t declared) {
  upsi_print(out, "the operator %s has %zu parameter%s, but the plan passes %zu: %s%zu argument%s by %s%s",
             s->op->name, declared, declared == 1 ? "" : "s", parameter_count(s),
             s->op->state ? "the state, " : "", s->argument_count, s->argument_count == 1 ? "" : "s",
             is_by_pointer(s) ? "pointer" : "value",
             s->result && is_by_pointer(s) ? " and a pointer to the result" : "");
}

ups_status upsi_check_parameter_count(const upsi_source_call *call, ups_error **error) {
  if (!call->found.prototypes.size) return UPS_OK;
  size_t declared = 0;
  UPSI_EACH(upsi_prototype, prototype, call->found.prototypes) {
    declared = count_declared(prototype);
    if (declared == parameter_count(call->signature)) return UPS_OK;
  }
  upsi_text message = {0};
  describe_count(&message, call->signature, declared);
  const ups_status status =
      message.failed ? upsi_no_memory(error) : upsi_fail(error, UPS_ERROR_COMPILE, "%s", message.data);
  upsi_text_free(&message);
  return status;
}

// The last word that follows a type and is no keyword, tag or macro. An unnamed parameter gives the place
// for a name.
static upsi_token find_name(const upsi_source_call *call, upsi_lexer tokens) {
  upsi_token name = {0}, previous = {0}, token;
  bool has_type = false;
  for (; (token = upsi_lex(&tokens)).kind && !upsi_token_is(token, "["); previous = token) {
    if (upsi_token_is(token, "__attribute__") && name.kind) break;
    if (token.kind != UPSI_TOKEN_WORD || upsi_is_specifier(token)) continue;
    if (has_type && !upsi_is_type_keyword(token) && !upsi_token_in(previous, "struct union enum :") &&
        !upsi_set_find(&call->found.macros, token))
      name = token;
    has_type = true;
  }
  return name.kind ? name : (upsi_token){token.text, 0, UPSI_TOKEN_END};
}

static void emit_parameter_type(const upsi_source_call *call, upsi_lexer tokens, size_t index) {
  const upsi_token name = find_name(call, tokens);
  const size_t place = name.text - call->signature->op->code->data;
  bool in_brackets = false;
  upsi_print(call->out, " typedef");
  for (upsi_token token = {.kind = UPSI_TOKEN_WORD}; token.kind;) {
    const char *after_previous = tokens.at;
    token = upsi_lex(&tokens);
    in_brackets |= upsi_token_is(token, "[");
    if (token.text == name.text) upsi_print(call->out, " " UPSI_SOURCE_PREFIX "_at%zu ", call->id, place);
    // Only a parameter may be `register`, or have the brackets of `a[static restrict 3]`.
    const bool is_dropped = (name.kind && token.text == name.text) ||
                            upsi_token_in(token, "register restrict __restrict __restrict__") ||
                            (in_brackets && upsi_is_specifier(token));
    const bool is_apart = token.text != after_previous || token.kind == UPSI_TOKEN_WORD;
    if (!is_dropped) upsi_print(call->out, "%s%.*s", is_apart ? " " : "", UPSI_SPELL(token));
  }
  upsi_print(call->out, "; typedef UPS_PLAIN(" UPSI_SOURCE_PREFIX "_at%zu) " UPSI_SOURCE_PREFIX "_type%zu;",
             call->id, place, call->id, index);
}

void upsi_emit_parameter_types(const upsi_source_call *call, const upsi_prototype *prototype) {
  const size_t declared = count_declared(prototype);
  if (declared == parameter_count(call->signature)) {
    upsi_lexer list = prototype->parameters, tokens;
    for (size_t i = 0; next_parameter(&list, &tokens); i++) emit_parameter_type(call, tokens, i);
  } else if (prototype->is_conditional) {
    upsi_print(call->out, " UPS_ASSERT(0, \"" UPSI_CHECK_MARK);
    describe_count(call->out, call->signature, declared);
    upsi_print(call->out, "\");");
  }
}

static bool is_void_pointer(const upsi_source_call *call, size_t index) {
  UPSI_EACH(upsi_prototype, prototype, call->found.prototypes) {
    upsi_lexer list = prototype->parameters, tokens;
    for (size_t i = 0; i <= index; i++) next_parameter(&list, &tokens);
    for (upsi_token token; (token = upsi_lex(&tokens)).kind;)
      if (upsi_token_is(token, "void")) return true;
  }
  return false;
}

// A yes or no, which the source may give as any scalar.
static bool is_answer(const upsi_signature *s, const parameter *p) {
  return p->is_result && (s->is_test || p->type->kind == UPS_BOOL);
}

// Names the type of what parameter `index` holds or points to ups_u<index>, and checks it.
static void emit_check(const upsi_source_call *call, const parameter *p, size_t index) {
  upsi_text *out = call->out;
  char c_type[32], subject[160];
  (void)snprintf(c_type, sizeof c_type, "ups_u%zu", index);
  if (p->is_result || p->is_state)
    (void)snprintf(subject, sizeof subject, "the %s of %.100s", p->is_state ? "state" : "result",
                   call->signature->op->name);
  else
    (void)snprintf(subject, sizeof subject, "parameter %zu of %.100s", index + 1, call->signature->op->name);
  if (p->is_pointer) {
    upsi_print(out,
               "  UPS_ASSERT(UPS_KIND(*(ups_p%zu *)0) == UPS_IS_POINTER, \"" UPSI_CHECK_MARK
               "%s must be a pointer\");\n",
               index, subject);
    if (is_void_pointer(call, index)) return;
  }
  upsi_print(out, "  typedef UPS_TYPE_OF(%s*(ups_p%zu *)0) %s;\n", p->is_pointer ? "*" : "", index, c_type);
  if (p->is_state)
    upsi_print(out,
               "  UPS_ASSERT(__alignof__(%s) <= %zu, \"" UPSI_CHECK_MARK
               "%s needs more than the alignment of %zu that its type describes\");\n",
               c_type, p->type->alignment, subject, p->type->alignment);
  if (is_answer(call->signature, p))
    upsi_print(out,
               "  UPS_ASSERT(UPS_KIND(*(%s *)0) & ~UPS_IS_POINTER, \"" UPSI_CHECK_MARK
               "%s must be a bool or a number\");\n",
               c_type, subject);
  else
    upsi_emit_layout_check(out, c_type, p->type, subject,
                           p->is_state ? ""
                                       : "; change the source, or the accumulator or item type of the plan");
}

// Declares ups_v<index>, which the operator gets in place of the core's value.
static void emit_copy_in(const upsi_source_call *call, const parameter *p, size_t index) {
  if (p->is_state) return; // too big to copy, and only read
  if (is_answer(call->signature, p)) {
    // Behind a void pointer there is room for any scalar, and any bit that is set means yes.
    if (is_void_pointer(call, index))
      upsi_print(call->out, "  unsigned char ups_v%zu[8] __attribute__((__aligned__(8))) = {0};\n", index);
    else
      upsi_print(call->out, "  ups_u%zu ups_v%zu = (ups_u%zu)0;\n", index, index, index);
    return;
  }
  if (p->is_pointer) {
    // No type of this size is aligned more strictly.
    const size_t alignment = (p->type->size | UPSI_MAX_ALIGNMENT) & -(p->type->size | UPSI_MAX_ALIGNMENT);
    upsi_print(call->out, "  %s ups_v%zu __attribute__((__aligned__(%zu)));\n", p->type->c_name, index,
               alignment);
  } else {
    upsi_print(call->out, "  ups_p%zu ups_v%zu;\n", index, index);
  }
  if (!p->is_result)
    upsi_print(call->out, "  UPS_PASS(&ups_v%zu, %s, %zu);\n", index, p->core_name, p->type->size);
}

static void emit_invocation(const upsi_source_call *call) {
  upsi_print(call->out, "%s(", call->signature->op->name);
  for (size_t i = 0; i < parameter_count(call->signature); i++) {
    const parameter p = parameter_at(call->signature, i);
    upsi_print(call->out, "%s", i ? ", " : "");
    if (p.is_pointer) upsi_print(call->out, "(ups_p%zu)(void *)", i);
    if (p.is_state)
      upsi_print(call->out, "ups_state");
    else
      upsi_print(call->out, "%sups_v%zu", p.is_pointer ? "&" : "", i);
  }
  upsi_print(call->out, ")");
}

static void emit_copy_out(const upsi_source_call *call, size_t index) {
  const parameter p = parameter_at(call->signature, index);
  if (!is_answer(call->signature, &p))
    upsi_print(call->out, "  UPS_PASS(%s, &ups_v%zu, %zu);\n", p.core_name, index, p.type->size);
  else if (p.is_pointer && is_void_pointer(call, index))
    upsi_print(call->out, "  *ups_result = ups_has_bits(ups_v%zu);\n", index);
  else
    upsi_print(call->out, "  *ups_result = ups_v%zu != 0;\n", index);
}

static void emit_head(const upsi_source_call *call) {
  const upsi_signature *s = call->signature;
  const size_t count = !!s->op->state + s->argument_count + !!s->result;
  upsi_print(call->out, "UPS_FLATTEN UPS_FN void ups_call%zu(", call->id);
  for (size_t i = 0; i < count; i++) {
    const parameter p = parameter_at(s, i);
    upsi_print(call->out, "%s%s%s *%s", i ? ", " : "", p.is_state ? "const " : "", p.type->c_name,
               p.core_name);
  }
  upsi_print(call->out, ") {\n");
}

void upsi_emit_source_call(const upsi_source_call *call) {
  const upsi_signature *s = call->signature;
  const size_t count = parameter_count(s), first = !!s->op->state, result = first + s->argument_count;
  emit_head(call);
  for (size_t i = 0; i < count; i++) {
    const parameter p = parameter_at(s, i);
    upsi_print(call->out, "  typedef " UPSI_SOURCE_PREFIX "_type%zu ups_p%zu;\n", call->id, i, i);
    emit_check(call, &p, i);
    emit_copy_in(call, &p, i);
  }
  upsi_print(call->out, "  ");
  if (s->result && !is_by_pointer(s)) {
    const parameter p = parameter_at(s, result);
    upsi_print(call->out, "typedef UPS_TYPE_OF(");
    emit_invocation(call);
    upsi_print(call->out, ") ups_p%zu;\n", result);
    upsi_print(call->out,
               "  UPS_ASSERT(!UPS_IS_VOID(ups_p%zu), \"" UPSI_CHECK_MARK
               "the result of %s must be %s, not void\");\n",
               result, s->op->name, s->result->label);
    emit_check(call, &p, result);
    upsi_print(call->out, "  ups_p%zu ups_v%zu = ", result, result);
  }
  emit_invocation(call);
  upsi_print(call->out, ";\n");
  if (s->changes_first) emit_copy_out(call, first);
  if (s->result) emit_copy_out(call, result);
  upsi_print(call->out, "}\n");
}
