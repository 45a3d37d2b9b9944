#include "describe/source_file.h"
#include <string.h>

// Blanks out a backslash that ends the line, with nothing but spaces after it, and says where it was.
static char *take_backslash(const char *line, char *end) {
  while (end > line && (end[-1] == ' ' || end[-1] == '\t')) end--;
  if (end == line || end[-1] != '\\') return NULL;
  *--end = ' ';
  return end;
}

// `to` has room for size + 1 bytes. Returns the end of what it wrote.
static char *copy_lines(char *to, const char *from, size_t size) {
  const char *joined_line = to, *line = to;
  size_t newlines = 0;
  for (size_t i = 0; i <= size; i++) {
    if (i < size && from[i] != '\n' && from[i] != '\r') {
      *to++ = from[i];
      continue;
    }
    if (i + 1 < size && from[i] == '\r' && from[i + 1] == '\n') i++;
    newlines += i < size || to > joined_line;
    char *backslash = take_backslash(line, to);
    if (!backslash || i == size) {
      // Joining can leave another backslash last, which the compiler must not take for a splice.
      while ((backslash = take_backslash(joined_line, to))) to = backslash;
      for (; newlines; newlines--) *to++ = '\n';
      joined_line = to;
    }
    line = to = backslash ? backslash : to;
  }
  return to;
}

bool upsi_is_pragma_once(upsi_token directive) {
  upsi_lexer rest;
  return upsi_token_is(upsi_lex_directive(directive, &rest), "pragma") &&
         upsi_token_is(upsi_lex(&rest), "once");
}

// The X of a start like `#ifndef X` or `#if !defined(X)`, and then `#define X`.
static upsi_token opening_guard(upsi_lexer lexer) {
  const upsi_token none = {0}, test = upsi_lex(&lexer), definition = upsi_lex(&lexer);
  if (test.kind != UPSI_TOKEN_DIRECTIVE || definition.kind != UPSI_TOKEN_DIRECTIVE) return none;
  upsi_lexer rest;
  if (!upsi_token_is(upsi_lex_directive(definition, &rest), "define")) return none;
  const upsi_token macro = upsi_lex(&rest), name = upsi_lex_directive(test, &rest);
  if (!upsi_token_is(name, "ifndef") && !(upsi_token_is(name, "if") && upsi_token_is(upsi_lex(&rest), "!") &&
                                          upsi_token_is(upsi_lex(&rest), "defined")))
    return none;
  for (upsi_token token; (token = upsi_lex(&rest)).kind;)
    if (!upsi_token_in(token, "( )") && upsi_token_compare(token, macro)) return none;
  return macro;
}

// Finds the guards, and refuses what would swallow the text that comes after the file.
static ups_status survey(upsi_source_file *file, const char *name, ups_error **error) {
  upsi_lexer lexer = upsi_lexer_new(file->text.data, file->text.size), rest;
  file->guard = opening_guard(lexer);
  size_t depth = 0, outermost_line = 0;
  for (upsi_token token; (token = upsi_lex(&lexer)).kind;) {
    if (token.kind == UPSI_TOKEN_OPEN_COMMENT)
      return upsi_fail(error, UPS_ERROR_COMPILE, "%s:%zu: the comment has no end", name, lexer.line);
    if (token.kind != UPSI_TOKEN_DIRECTIVE) continue;
    file->once |= !depth && upsi_is_pragma_once(token);
    const upsi_token word = upsi_lex_directive(token, &rest);
    const upsi_branching branching = upsi_branching_of(word);
    if (branching == UPSI_IF && !depth++) outermost_line = lexer.line;
    if (branching != UPSI_ELSE && branching != UPSI_ENDIF) continue;
    if (!depth)
      return upsi_fail(error, UPS_ERROR_COMPILE, "%s:%zu: #%.*s has no #if", name, lexer.line,
                       UPSI_SPELL(word));
    if (depth == 1 && upsi_peek(lexer).kind) file->guard = (upsi_token){0};
    depth -= branching == UPSI_ENDIF;
  }
  if (depth) return upsi_fail(error, UPS_ERROR_COMPILE, "%s:%zu: #if has no #endif", name, outermost_line);
  return UPS_OK;
}

ups_status upsi_source_file_init(upsi_source_file *file, const char *name, const char *bytes, size_t size,
                                 ups_error **error) {
  *file = (upsi_source_file){0};
  if (memchr(bytes, 0, size) || (size && (unsigned char)*bytes >= 0xFE))
    return upsi_fail(error, UPS_ERROR_COMPILE, "%s is binary or UTF-16; save it as UTF-8", name);
  const size_t mark = size >= 3 && !memcmp(bytes, "\xEF\xBB\xBF", 3) ? 3 : 0;
  char *start = upsi_text_extend(&file->text, size + 1);
  if (!start) return upsi_no_memory(error);
  file->text.size = copy_lines(start, bytes + mark, size - mark) - start;
  start[file->text.size] = 0;
  return survey(file, name, error);
}
