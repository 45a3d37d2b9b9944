#include "describe/source_macros.h"
#include "describe/describe.h"
#include <stdlib.h>

typedef struct macro {
  upsi_lexer definition; // what follows the name; all zero if it is not defined
  bool is_expanding;
} macro;

// What an #else has to undo. An entry with no macro stands for an #if.
typedef struct change {
  macro *macro;
  upsi_lexer before;
  size_t outer_if;
} change;

typedef struct expander {
  const upsi_text *names;
  macro *macros; // one per name
  upsi_text changes;
  size_t innermost_if; // the size of `changes` just after its entry
  size_t depth;
  size_t budget; // of bytes to read, since macros can multiply without end
  bool has_expanded, failed;
} expander;

// A use of a macro. The lists start after their opening parentheses.
typedef struct use {
  upsi_lexer parameters, arguments, body;
} use;

static upsi_token next(expander *e, upsi_lexer *lexer) {
  if (!e->budget) return (upsi_token){.text = lexer->at};
  const char *start = lexer->at;
  const upsi_token token = upsi_lex(lexer);
  const size_t cost = lexer->at - start + 1;
  e->budget -= cost < e->budget ? cost : e->budget;
  return token;
}

static macro *find(const expander *e, upsi_token name) {
  const upsi_token *entry = name.kind == UPSI_TOKEN_WORD ? upsi_set_find(e->names, name) : NULL;
  return entry ? e->macros + (entry - (const upsi_token *)e->names->data) : NULL;
}

static void record(expander *e, change entry) { upsi_text_add(&e->changes, &entry, sizeof entry); }

static void follow_directive(expander *e, upsi_token directive) {
  upsi_lexer rest;
  const upsi_token name = upsi_lex_directive(directive, &rest);
  const upsi_branching branching = e->changes.failed ? UPSI_NO_BRANCH : upsi_branching_of(name);
  macro *m = upsi_token_in(name, "define undef") ? find(e, upsi_lex(&rest)) : NULL;
  if (m) {
    record(e, (change){m, m->definition, 0});
    m->definition = upsi_token_is(name, "define") ? rest : (upsi_lexer){0};
  } else if (branching == UPSI_IF) {
    record(e, (change){.outer_if = e->innermost_if});
    e->innermost_if = e->changes.size;
  } else if (branching == UPSI_ENDIF && e->innermost_if) {
    e->innermost_if = ((change *)(e->changes.data + e->innermost_if))[-1].outer_if;
  } else if (branching == UPSI_ELSE) {
    for (; e->changes.size > e->innermost_if; e->changes.size -= sizeof(change)) {
      const change *last = (change *)(e->changes.data + e->changes.size) - 1;
      if (last->macro) last->macro->definition = last->before;
    }
  }
}

// Takes one entry off a list, or all that are left, and gives the token after it: a comma, the closing
// parenthesis, or whatever cut the list short.
static upsi_token take_entry(expander *e, upsi_lexer *list, bool takes_all, upsi_lexer *entry) {
  *entry = *list;
  for (size_t depth = 0;;) {
    const upsi_token token = next(e, list);
    entry->end = token.text;
    if (!token.kind || token.kind == UPSI_TOKEN_DIRECTIVE) return token;
    if (!depth && upsi_token_in(token, takes_all ? ")" : ", )")) return token;
    depth += upsi_token_is(token, "(") - upsi_token_is(token, ")");
  }
}

static bool find_argument(expander *e, use u, upsi_token word, upsi_lexer *argument) {
  if (!u.parameters.at || word.kind != UPSI_TOKEN_WORD) return false;
  for (upsi_lexer parameter;;) {
    const bool is_last = !upsi_token_is(take_entry(e, &u.parameters, false, &parameter), ",");
    const upsi_token name = upsi_lex(&parameter);
    const bool has_more = upsi_token_is(take_entry(e, &u.arguments, is_last, argument), ",");
    if (upsi_token_is(name, ".") ? upsi_token_is(word, "__VA_ARGS__") : !upsi_token_compare(name, word))
      return true;
    if (is_last || !has_more) return false;
  }
}

// Each token gets a line of its own, unless it is pasted to the one before.
static void add_token(upsi_text *out, upsi_token token, bool is_pasted) {
  if (upsi_token_is(token, "#")) return;
  upsi_text_add(out, "\n", !is_pasted);
  upsi_text_add(out, token.text, token.size);
}

static void expand(expander *e, upsi_lexer lexer, upsi_text *out);

static void substitute(expander *e, use u, upsi_text *out) {
  size_t signs = 0; // the # before the token: one makes a string, and two paste
  for (upsi_token token; (token = next(e, &u.body)).kind; signs = upsi_token_is(token, "#") ? signs + 1 : 0) {
    upsi_lexer argument, ahead = u.body;
    if (!find_argument(e, u, token, &argument)) {
      add_token(out, token, signs == 2);
    } else if (signs == 1) {
      upsi_print(out, "\n\"\"");
    } else if (!signs && !upsi_token_is(next(e, &ahead), "#")) {
      expand(e, argument, out);
    } else {
      upsi_text_add(out, "\n", !signs);
      bool is_first = true;
      for (upsi_token part; (part = next(e, &argument)).kind; is_first = false)
        add_token(out, part, is_first);
    }
  }
}

// Moves `lexer` past the arguments. False if the macro needs some and has none.
static bool read_use(expander *e, const macro *m, upsi_lexer *lexer, use *u) {
  *u = (use){.body = m->definition};
  if (u->body.at == u->body.end || *u->body.at != '(') return true;
  upsi_lexer ahead = *lexer;
  if (!upsi_token_is(next(e, &ahead), "(")) return false;
  u->arguments = ahead;
  upsi_lexer list;
  if (!upsi_token_is(take_entry(e, &ahead, true, &list), ")")) return false;
  u->body.at++;
  u->parameters = u->body;
  take_entry(e, &u->body, true, &list);
  *lexer = ahead;
  return true;
}

static void expand(expander *e, upsi_lexer lexer, upsi_text *out) {
  e->depth++;
  for (upsi_token token; (token = next(e, &lexer)).kind;) {
    if (token.kind == UPSI_TOKEN_DIRECTIVE && e->depth > 1) continue; // only pasting can have made it
    if (token.kind == UPSI_TOKEN_DIRECTIVE) follow_directive(e, token);
    macro *m = find(e, token);
    use u;
    if (!m || !m->definition.at || m->is_expanding || e->depth > UPSI_MAX_DEPTH ||
        !read_use(e, m, &lexer, &u)) {
      add_token(out, token, false);
      continue;
    }
    upsi_text replacement = {0};
    substitute(e, u, &replacement);
    e->has_expanded = m->is_expanding = true;
    if (replacement.size) expand(e, upsi_lexer_new(replacement.data, replacement.size), out);
    m->is_expanding = false;
    e->failed |= replacement.failed;
    upsi_text_free(&replacement);
  }
  e->depth--;
}

ups_status upsi_expand_macros(const upsi_text *source, const upsi_text *macros, upsi_text *expanded,
                              ups_error **error) {
  if (!macros->size) return UPS_OK;
  expander e = {.names = macros, .budget = UPSI_MAX_SOURCE};
  if (!(e.macros = calloc(macros->size / sizeof(upsi_token), sizeof(macro)))) return upsi_no_memory(error);
  expand(&e, upsi_lexer_new(source->data, source->size), expanded);
  const bool failed = e.failed || e.changes.failed || expanded->failed;
  if (!e.has_expanded || !e.budget) upsi_text_free(expanded);
  upsi_text_free(&e.changes);
  free(e.macros);
  return failed ? upsi_no_memory(error) : UPS_OK;
}
