// Sources share one translation unit. C++ keeps their names apart with namespaces; in C, macros rename them.
#include "plan/emit_source.h"
#include "describe/source_macros.h"
#include "plan/emit_source_call.h"

// Macros that a C source is compiled under. Without `inline` every function has a definition to link to.
static const char *const emptied_words[] = {"inline",     "__forceinline__", "__noinline__",
                                            "__device__", "__host__",        "__constant__"};

// `action` is "push" or "pop". Popping also brings back a macro of the prelude's that the source replaced.
static void emit_macro_stack(const upsi_source_call *call, const char *action) {
  UPSI_EACH(upsi_token, macro, call->found.macros) {
    upsi_print(call->out, "#pragma %s_macro(\"%.*s\")\n", action, UPSI_SPELL(*macro));
  }
}

// NVRTC has no macro stack, so this and the next undefine what is new and read the C library again.
static void note_cuda_macros(const upsi_source_call *call) {
  UPSI_EACH(upsi_token, macro, call->found.macros) {
    upsi_print(call->out, "#ifdef %.*s\n#define " UPSI_SOURCE_PREFIX "had_%.*s\n#endif\n", UPSI_SPELL(*macro),
               call->id, UPSI_SPELL(*macro));
  }
}

static void restore_cuda_macros(const upsi_source_call *call) {
  UPSI_EACH(upsi_token, macro, call->found.macros) {
    upsi_print(call->out,
               "#ifdef " UPSI_SOURCE_PREFIX
               "had_%.*s\n#include \"cuda/c_library.h\"\n#else\n#undef %.*s\n#endif\n",
               call->id, UPSI_SPELL(*macro), UPSI_SPELL(*macro));
  }
}

// The renaming macro would change what an #ifdef of the name sees.
static bool can_rename(const upsi_source_call *call, upsi_token name) {
  return !upsi_set_find(&call->found.tested, name) && !upsi_token_is(name, "defined");
}

// Runs the source's macro and branch directives alone, to learn which of its declarations are compiled.
static void emit_rehearsal(const upsi_source_call *call, const upsi_declarations *found) {
  if (!found->names.size) return;
  upsi_lexer lexer = upsi_lexer_new(found->source->data, found->source->size), rest;
  emit_macro_stack(call, "push");
  UPSI_EACH(upsi_finding, finding, found->findings) {
    const upsi_token token = finding->token;
    if (finding->kind == UPSI_FOUND_NAME && can_rename(call, token))
      upsi_print(call->out, "#ifndef %.*s\n#define " UPSI_SOURCE_PREFIX "has_%.*s\n#endif\n",
                 UPSI_SPELL(token), call->id, UPSI_SPELL(token));
    if (finding->kind != UPSI_FOUND_DIRECTIVE) continue;
    const upsi_token name = upsi_lex_directive(token, &rest);
    if (!upsi_branching_of(name) && !upsi_token_in(name, "define undef")) continue;
    while (lexer.at <= token.text) upsi_lex(&lexer);
    upsi_print(call->out, "#line %zu %.*s\n%.*s\n", lexer.line, UPSI_SPELL(lexer.file), UPSI_SPELL(token));
  }
  emit_macro_stack(call, "pop");
}

static void emit_emptied_words(const upsi_source_call *call, const char *directive) {
  for (size_t i = 0; i < UPSI_COUNT(emptied_words); i++)
    upsi_print(call->out, "#%s %s\n", directive, emptied_words[i]);
}

static void emit_renames(const upsi_source_call *call, const upsi_declarations *found, bool defines) {
  UPSI_EACH(upsi_token, name, found->names) {
    upsi_print(call->out, "#ifdef " UPSI_SOURCE_PREFIX "has_%.*s\n#%s %.*s", call->id, UPSI_SPELL(*name),
               defines ? "define" : "undef", UPSI_SPELL(*name));
    if (defines) upsi_print(call->out, " " UPSI_SOURCE_PREFIX "_%.*s", call->id, UPSI_SPELL(*name));
    upsi_print(call->out, "\n#endif\n");
  }
}

// Copies the source, with edits that keep every token on its line.
static void emit_text(const upsi_source_call *call, bool is_cuda) {
  const upsi_text *source = call->signature->op->code;
  const upsi_prototype *prototype = (const upsi_prototype *)call->found.prototypes.data;
  const char *copied = source->data;
  UPSI_EACH(upsi_finding, finding, call->found.findings) {
    const upsi_token token = finding->token;
    const upsi_finding_kind kind = finding->kind;
    if (kind != UPSI_FOUND_FUNCTION && kind != UPSI_FOUND_SURPLUS && !(kind == UPSI_FOUND_LITERAL && is_cuda))
      continue;
    if (token.text < copied) continue;
    upsi_text_add(call->out, copied, token.text - copied);
    copied = token.text + token.size;
    if (kind == UPSI_FOUND_FUNCTION) {
      upsi_print(call->out, "%.*s" UPSI_INSERTION_MARK, UPSI_SPELL(token));
      upsi_emit_parameter_types(call, prototype++);
    } else if (kind == UPSI_FOUND_LITERAL) {
      upsi_print(call->out, *token.text == '(' ? " ups_literal<" : ">");
    } else {
      upsi_print(call->out, "%*s", token.size, "");
    }
  }
  upsi_text_add(call->out, copied, source->data + source->size - copied);
  upsi_print(call->out, "\n");
}

// Makes line numbers those of the generated source again, in which `out` follows the prelude's #include.
static void emit_line_reset(upsi_text *out) {
  size_t line = 3;
  for (size_t i = 0; i < out->size; i++) line += out->data[i] == '\n';
  upsi_print(out, "#line %zu \"plan\"\n", line);
}

// An assertion leaves the first word to the compiler, which knows better if the cause is a syntax error.
static void emit_call_or_refusal(const upsi_source_call *call) {
  const char *name = call->signature->op->name;
  if (call->found.is_unfinished)
    upsi_print(call->out, "UPS_ASSERT(0, \"" UPSI_CHECK_MARK "the source of %s ends inside brackets\");\n",
               name);
  else if (!call->found.prototypes.size)
    upsi_print(call->out,
               "UPS_ASSERT(0, \"" UPSI_CHECK_MARK "the source has no function named %s; if a macro or an #if "
               "puts its head together, add a prototype\");\n",
               name);
  else
    upsi_emit_source_call(call);
}

static void emit_for_cuda(const upsi_source_call *call) {
  note_cuda_macros(call);
  upsi_print(call->out, "namespace ups_c::" UPSI_SOURCE_PREFIX " {\n", call->id);
  emit_text(call, true);
  emit_line_reset(call->out);
  restore_cuda_macros(call);
  emit_call_or_refusal(call);
  upsi_print(call->out, "}\nusing ups_c::" UPSI_SOURCE_PREFIX "::ups_call%zu;\n", call->id, call->id);
}

// `by_macros` is what the source declares once its macros are expanded.
static void emit_renamed(const upsi_source_call *call, const upsi_declarations *by_macros) {
  emit_emptied_words(call, "define");
  emit_rehearsal(call, &call->found);
  emit_rehearsal(call, by_macros);
  emit_renames(call, &call->found, true);
  emit_renames(call, by_macros, true);
  emit_macro_stack(call, "push");
  emit_text(call, false);
  emit_line_reset(call->out);
  emit_macro_stack(call, "pop");
  emit_emptied_words(call, "undef");
  emit_call_or_refusal(call);
  emit_renames(call, &call->found, false);
  emit_renames(call, by_macros, false);
}

static ups_status emit_for_host(const upsi_source_call *call, ups_error **error) {
  upsi_text expanded = {0};
  upsi_declarations by_macros = {0};
  ups_status status = upsi_expand_macros(call->found.source, &call->found.macros, &expanded, error);
  if (!status && expanded.size)
    status = upsi_declarations_read(&by_macros, &expanded, call->signature->op->name, error);
  if (!status) emit_renamed(call, &by_macros);
  upsi_declarations_free(&by_macros);
  upsi_text_free(&expanded);
  return status;
}

ups_status upsi_emit_source(upsi_text *out, const upsi_signature *signature, size_t id, bool is_cuda,
                            ups_error **error) {
  upsi_source_call call = {.out = out, .signature = signature, .id = id};
  ups_status status = upsi_declarations_read(&call.found, signature->op->code, signature->op->name, error);
  if (!status) status = upsi_check_parameter_count(&call, error);
  if (!status) {
    upsi_print(out, "#include \"operator.h\"\n");
    if (is_cuda)
      emit_for_cuda(&call);
    else
      status = emit_for_host(&call, error);
  }
  upsi_declarations_free(&call.found);
  return status ? status : upsi_text_status(out, error);
}
