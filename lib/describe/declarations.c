#include "describe/declarations.h"
#include <stdlib.h>
#include <string.h>

// How far the reading of one file-scope declaration has come.
typedef struct declaration {
  size_t depth;      // of brackets of any kind
  size_t enum_depth; // inside an enum's braces, or 0
  upsi_token previous;
  upsi_token tag_keyword, tag; // until the token that shows whether a body follows
  upsi_token name;             // the declarator's, so far
  upsi_lexer parameters;       // if `name` is a function's
  size_t head_branch_depth;
  bool head_is_split; // by an #if, so that the parameters may not be the ones that count
  bool is_private, is_extern, in_initializer, in_body;
} declaration;

// Each branch of an #if continues from where the #if stood.
typedef struct branch {
  declaration start;
  bool is_dead; // #if 0, which need not hold C
} branch;

typedef struct scanner {
  upsi_declarations *found;
  const char *function;
  upsi_lexer lexer;
  declaration now;
  upsi_text branches;
  size_t linkage_blocks;
} scanner;

bool upsi_is_specifier(upsi_token token) {
  return upsi_token_in(token,
                       "const volatile restrict __restrict __restrict__ register static extern typedef "
                       "inline __inline __inline__ _Noreturn __extension__ __attribute__ _Alignas "
                       "alignas _Static_assert static_assert _Pragma asm __asm__ noexcept constexpr "
                       "__device__ __host__ __constant__ __forceinline__ __noinline__");
}

bool upsi_is_type_keyword(upsi_token token) {
  return upsi_token_in(token, "void char short int long float double signed unsigned bool _Bool _Complex "
                              "__int128 struct union enum typeof __typeof__");
}

static size_t branch_depth(const scanner *s) { return s->branches.size / sizeof(branch); }

static void report(scanner *s, upsi_finding_kind kind, upsi_token token) {
  upsi_text_add(&s->found->findings, &(upsi_finding){kind, token}, sizeof(upsi_finding));
  if (kind == UPSI_FOUND_NAME) upsi_text_add(&s->found->names, &token, sizeof token);
}

// `lexer` stands after a parenthesis that follows `previous`. Gives its partner if they form a `(type){`.
static upsi_token find_literal(upsi_token previous, upsi_lexer lexer) {
  const upsi_token none = {0};
  if (upsi_token_is(previous, "]")) return none; // a C++ lambda
  if (previous.kind == UPSI_TOKEN_WORD && !upsi_token_in(previous, "return sizeof else do")) return none;
  size_t type_names = 0;
  bool in_brackets = false, has_basic_type = false;
  upsi_token token;
  while (!upsi_token_is(token = upsi_lex(&lexer), ")")) {
    if (!token.kind || token.kind == UPSI_TOKEN_DIRECTIVE || upsi_token_is(token, "(")) return none;
    if (upsi_token_in(token, "[ ]")) in_brackets = *token.text == '[';
    if (in_brackets || upsi_token_in(token, "] * struct union enum") || upsi_is_specifier(token)) continue;
    if (token.kind != UPSI_TOKEN_WORD) return none;
    has_basic_type |= upsi_is_type_keyword(token);
    type_names += !upsi_is_type_keyword(token);
  }
  return type_names + has_basic_type == 1 && upsi_token_is(upsi_peek(lexer), "{") ? token : none;
}

static void read_literal(scanner *s, upsi_token previous, upsi_token token, upsi_lexer lexer) {
  if (!upsi_token_is(token, "(")) return;
  const upsi_token closing = find_literal(previous, lexer);
  if (!closing.kind) return;
  report(s, UPSI_FOUND_LITERAL, token);
  report(s, UPSI_FOUND_LITERAL, closing);
}

static void read_macro(scanner *s, upsi_lexer rest) {
  upsi_token token = upsi_lex(&rest), previous = {0};
  if (token.kind != UPSI_TOKEN_WORD) return;
  upsi_text_add(&s->found->macros, &token, sizeof token);
  if (rest.at < rest.end && *rest.at == '(')
    while (token.kind && !upsi_token_is(token, ")")) token = upsi_lex(&rest);
  for (; (token = upsi_lex(&rest)).kind; previous = token) read_literal(s, previous, token, rest);
}

static void read_branch(scanner *s, upsi_branching branching, upsi_lexer rest) {
  if (branching == UPSI_IF) {
    upsi_lexer condition = rest;
    const branch opened = {s->now, upsi_token_is(upsi_lex(&condition), "0") && !upsi_lex(&condition).kind};
    upsi_text_add(&s->branches, &opened, sizeof opened);
  } else if (s->branches.size) {
    branch *top = (branch *)(s->branches.data + s->branches.size) - 1;
    if (branching == UPSI_ELSE || top->is_dead) s->now = top->start;
    top->is_dead = false;
    s->now.head_is_split |= s->now.head_branch_depth >= branch_depth(s);
    if (branching == UPSI_ENDIF) s->branches.size -= sizeof *top;
  }
  for (upsi_token token; (token = upsi_lex(&rest)).kind;)
    if (token.kind == UPSI_TOKEN_WORD) upsi_text_add(&s->found->tested, &token, sizeof token);
}

static void read_directive(scanner *s, upsi_token directive) {
  report(s, UPSI_FOUND_DIRECTIVE, directive);
  s->now.head_is_split |= !s->now.parameters.end;
  upsi_lexer rest;
  const upsi_token name = upsi_lex_directive(directive, &rest);
  if (upsi_token_in(name, "define undef")) read_macro(s, rest);
  if (upsi_branching_of(name)) read_branch(s, upsi_branching_of(name), rest);
}

static bool is_wanted(const scanner *s) {
  return s->now.parameters.end && upsi_token_is(s->now.name, s->function);
}

// Other prototypes, and extern variables, may belong to the C library.
static void end_declarator(scanner *s) {
  declaration *d = &s->now;
  const bool defines = d->parameters.at ? d->in_body || is_wanted(s) : !d->is_extern || d->in_initializer;
  if (d->name.kind && (defines || d->is_private)) report(s, UPSI_FOUND_NAME, d->name);
}

static void end_declaration(scanner *s, upsi_token last) {
  if (is_wanted(s) && !s->now.head_is_split) {
    const upsi_prototype prototype = {s->now.parameters, branch_depth(s) > 0};
    upsi_text_add(&s->found->prototypes, &prototype, sizeof prototype);
    report(s, UPSI_FOUND_FUNCTION, last);
  }
  s->now = (declaration){0};
}

// Tags and enumerators have file scope inside other types too. True if the token is dealt with.
static bool read_tagged_type(scanner *s, upsi_token token) {
  declaration *d = &s->now;
  const bool is_word = token.kind == UPSI_TOKEN_WORD;
  if (upsi_token_in(token, "struct union enum")) {
    d->tag_keyword = token;
    d->tag = (upsi_token){0};
    return true;
  }
  if (is_word && d->enum_depth && d->depth == d->enum_depth && upsi_token_in(d->previous, "{ ,"))
    report(s, UPSI_FOUND_NAME, token);
  if (!d->tag_keyword.kind) return false;
  if (upsi_token_is(token, "__attribute__")) {
    size_t depth = 0;
    do {
      token = upsi_lex(&s->lexer);
      depth += upsi_token_is(token, "(") - upsi_token_is(token, ")");
    } while (depth && token.kind);
    return true;
  }
  if (is_word && (!d->tag.kind || upsi_token_is(upsi_peek(s->lexer), "{"))) {
    d->tag = token;
    return true;
  }
  const bool has_body = upsi_token_is(token, "{");
  if (has_body) {
    if (d->tag.kind) report(s, UPSI_FOUND_NAME, d->tag);
    d->depth++;
    if (upsi_token_is(d->tag_keyword, "enum")) d->enum_depth = d->depth;
  }
  d->tag_keyword = (upsi_token){0};
  return has_body;
}

static bool read_linkage(scanner *s, upsi_token token) {
  if (upsi_token_is(token, "}") && s->linkage_blocks) {
    s->linkage_blocks--;
    report(s, UPSI_FOUND_SURPLUS, token);
    return true;
  }
  if (!upsi_token_is(token, "extern") || !upsi_token_is(upsi_peek(s->lexer), "\"C\"")) return false;
  report(s, UPSI_FOUND_SURPLUS, token);
  report(s, UPSI_FOUND_SURPLUS, upsi_lex(&s->lexer));
  if (upsi_token_is(upsi_peek(s->lexer), "{")) {
    s->linkage_blocks++;
    report(s, UPSI_FOUND_SURPLUS, upsi_lex(&s->lexer));
  }
  return true;
}

static void name_declarator(declaration *d, upsi_token name) {
  d->name = name;
  d->parameters = (upsi_lexer){0};
}

// Moves from the first parenthesis of `int (name)(int)` to that of the parameters.
static void read_enclosed_name(scanner *s) {
  upsi_lexer ahead = s->lexer;
  const upsi_token name = upsi_lex(&ahead);
  if (name.kind != UPSI_TOKEN_WORD || !upsi_token_is(upsi_lex(&ahead), ")") ||
      !upsi_token_is(upsi_lex(&ahead), "("))
    return;
  s->lexer = ahead;
  name_declarator(&s->now, s->now.previous = name);
}

static void read_opening(scanner *s, upsi_token token) {
  declaration *d = &s->now;
  if (*token.text == '(' && !d->in_initializer) {
    // As in `int (*name)(int)`, where the name is still to come.
    if (upsi_token_is(upsi_peek(s->lexer), "*")) return;
    if (!upsi_is_specifier(d->previous)) read_enclosed_name(s);
    if (d->name.kind && d->previous.text == d->name.text) {
      d->parameters = (upsi_lexer){.at = s->lexer.at};
      d->head_branch_depth = branch_depth(s);
      d->head_is_split = false;
    }
  } else if (*token.text == '{' && !d->in_initializer) {
    d->in_body = true;
    end_declarator(s);
  }
  d->depth = 1;
}

static void read_outermost(scanner *s, upsi_token token) {
  declaration *d = &s->now;
  if (read_linkage(s, token)) return;
  if (upsi_token_in(token, "( [ {")) {
    read_opening(s, token);
  } else if (upsi_token_is(token, "=")) {
    d->in_initializer = true;
  } else if (upsi_token_is(token, ",")) {
    end_declarator(s);
    name_declarator(d, (upsi_token){0});
    d->in_initializer = false;
  } else if (upsi_token_is(token, ";")) {
    end_declarator(s);
    end_declaration(s, token);
  } else if (upsi_is_specifier(token)) {
    d->is_private |= upsi_token_in(token, "static typedef");
    d->is_extern |= upsi_token_is(token, "extern");
  } else if (token.kind == UPSI_TOKEN_WORD && !d->in_initializer) {
    // A macro after the parameters is an attribute.
    const bool is_attribute = upsi_token_is(d->previous, ")") && is_wanted(s);
    if (!is_attribute) name_declarator(d, upsi_is_type_keyword(token) ? (upsi_token){0} : token);
  }
}

static void read_nested(scanner *s, upsi_token token) {
  declaration *d = &s->now;
  if (upsi_token_is(d->previous, "[") && upsi_token_in(token, "static const restrict"))
    report(s, UPSI_FOUND_SURPLUS, token);
  d->depth += upsi_token_in(token, "( [ {");
  if (!upsi_token_in(token, ") ] }")) return;
  if (d->depth == d->enum_depth) d->enum_depth = 0;
  if (--d->depth) return;
  if (d->parameters.at && !d->parameters.end) d->parameters.end = token.text;
  if (d->in_body) end_declaration(s, token);
}

static void read_token(scanner *s, upsi_token token) {
  if (s->now.depth || s->now.in_initializer) read_literal(s, s->now.previous, token, s->lexer);
  if (s->now.in_body || !read_tagged_type(s, token)) (s->now.depth ? read_nested : read_outermost)(s, token);
  s->now.previous = token;
}

static int compare_tokens(const void *a, const void *b) {
  return upsi_token_compare(*(const upsi_token *)a, *(const upsi_token *)b);
}

static void make_set(upsi_text *set) {
  upsi_token *tokens = (upsi_token *)set->data;
  const size_t count = set->size / sizeof *tokens;
  if (!count) return;
  qsort(tokens, count, sizeof *tokens, compare_tokens);
  size_t kept = 1;
  for (size_t i = 1; i < count; i++)
    if (upsi_token_compare(tokens[i], tokens[kept - 1])) tokens[kept++] = tokens[i];
  set->size = kept * sizeof *tokens;
}

const upsi_token *upsi_set_find(const upsi_text *set, upsi_token name) {
  return set->size ? bsearch(&name, set->data, set->size / sizeof name, sizeof name, compare_tokens) : NULL;
}

ups_status upsi_declarations_read(upsi_declarations *found, const upsi_text *source, const char *function,
                                  ups_error **error) {
  found->source = source;
  scanner s = {.found = found, .function = function, .lexer = upsi_lexer_new(source->data, source->size)};
  for (upsi_token token; (token = upsi_lex(&s.lexer)).kind;)
    (token.kind == UPSI_TOKEN_DIRECTIVE ? read_directive : read_token)(&s, token);
  const bool failed = s.branches.failed || found->findings.failed || found->prototypes.failed ||
                      found->names.failed || found->macros.failed || found->tested.failed;
  upsi_text_free(&s.branches);
  if (failed) return upsi_no_memory(error);
  make_set(&found->names);
  make_set(&found->macros);
  make_set(&found->tested);
  found->is_unfinished = s.now.depth;
  return UPS_OK;
}

void upsi_declarations_free(upsi_declarations *found) {
  upsi_text_free(&found->findings);
  upsi_text_free(&found->prototypes);
  upsi_text_free(&found->names);
  upsi_text_free(&found->macros);
  upsi_text_free(&found->tested);
}
