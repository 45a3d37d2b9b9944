#include "describe/lexer.h"
#include <string.h>

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

static bool is_word_character(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$' ||
         (unsigned char)c >= 0x80;
}

static bool looks_at(const upsi_lexer *lexer, const char pair[2]) {
  return lexer->end - lexer->at >= 2 && lexer->at[0] == pair[0] && lexer->at[1] == pair[1];
}

// Stays put if the comment never ends.
static bool skip_block_comment(upsi_lexer *lexer) {
  upsi_lexer inside = *lexer;
  for (inside.at += 2; !looks_at(&inside, "*/"); inside.at++) {
    if (inside.at == inside.end) return false;
    inside.line += *inside.at == '\n';
  }
  inside.at += 2;
  *lexer = inside;
  return true;
}

// Stops at a newline.
static void skip_blanks(upsi_lexer *lexer) {
  while (lexer->at < lexer->end) {
    if (looks_at(lexer, "//")) {
      while (lexer->at < lexer->end && *lexer->at != '\n') lexer->at++;
    } else if (looks_at(lexer, "/*")) {
      if (!skip_block_comment(lexer)) return;
    } else if ((unsigned char)*lexer->at <= ' ' && *lexer->at != '\n') {
      lexer->at++;
    } else {
      return;
    }
  }
}

// A quote with no partner, as in the prose of a skipped branch, takes the rest of its line.
static void skip_quoted(upsi_lexer *lexer, char quote) {
  bool escaped = false;
  while (lexer->at < lexer->end && *lexer->at != '\n') {
    const char c = *lexer->at++;
    if (c == quote && !escaped) return;
    escaped = c == '\\' && !escaped;
  }
}

static upsi_token_kind skip_token(upsi_lexer *lexer) {
  if (looks_at(lexer, "/*")) {
    lexer->at = lexer->end;
    return UPSI_TOKEN_OPEN_COMMENT;
  }
  const char first = *lexer->at++;
  if (first == '"' || first == '\'') {
    skip_quoted(lexer, first);
    return UPSI_TOKEN_QUOTED;
  }
  if (!is_word_character(first)) return UPSI_TOKEN_MARK;
  while (lexer->at < lexer->end && (is_word_character(*lexer->at) || (is_digit(first) && *lexer->at == '.')))
    lexer->at++;
  return is_digit(first) ? UPSI_TOKEN_NUMBER : UPSI_TOKEN_WORD;
}

static upsi_token lex_in_line(upsi_lexer *lexer) {
  skip_blanks(lexer);
  upsi_token token = {lexer->at, 0, UPSI_TOKEN_END};
  if (lexer->at < lexer->end && *lexer->at != '\n') token.kind = skip_token(lexer);
  token.size = (int)(lexer->at - token.text);
  return token;
}

upsi_token upsi_lex_directive(upsi_token directive, upsi_lexer *rest) {
  const int sign = *directive.text == '#' ? 1 : 2;
  *rest = (upsi_lexer){.at = directive.text + sign, .end = directive.text + directive.size};
  return lex_in_line(rest);
}

static void follow_line_directive(upsi_lexer *lexer, upsi_token directive) {
  upsi_lexer rest;
  if (!upsi_token_is(upsi_lex_directive(directive, &rest), "line")) return;
  const upsi_token number = lex_in_line(&rest), file = lex_in_line(&rest);
  if (number.kind != UPSI_TOKEN_NUMBER) return;
  size_t line = 0;
  for (int i = 0; i < number.size && is_digit(number.text[i]); i++) line = line * 10 + (number.text[i] - '0');
  lexer->line = line - 1; // the directive's own newline is still to come
  if (file.kind == UPSI_TOKEN_QUOTED) lexer->file = file;
}

static upsi_token lex_whole_directive(upsi_lexer *lexer) {
  const char *start = lexer->at;
  for (upsi_token token; (token = lex_in_line(lexer)).kind;)
    if (token.kind == UPSI_TOKEN_OPEN_COMMENT) return token;
  const upsi_token directive = {start, (int)(lexer->at - start), UPSI_TOKEN_DIRECTIVE};
  follow_line_directive(lexer, directive);
  return directive;
}

upsi_lexer upsi_lexer_new(const char *text, size_t size) {
  return (upsi_lexer){text, text + size, true, 1, {"", 0, UPSI_TOKEN_END}};
}

upsi_token upsi_lex(upsi_lexer *lexer) {
  for (skip_blanks(lexer); lexer->at < lexer->end && *lexer->at == '\n'; skip_blanks(lexer)) {
    lexer->at++;
    lexer->line++;
    lexer->at_line_start = true;
  }
  const bool is_directive =
      lexer->at_line_start && lexer->at < lexer->end && (*lexer->at == '#' || looks_at(lexer, "%:"));
  lexer->at_line_start = false;
  return is_directive ? lex_whole_directive(lexer) : lex_in_line(lexer);
}

upsi_token upsi_peek(upsi_lexer lexer) { return upsi_lex(&lexer); }

bool upsi_token_is(upsi_token token, const char *text) {
  return token.size && *token.text == *text && (size_t)token.size == strlen(text) &&
         !memcmp(token.text, text, token.size);
}

bool upsi_token_in(upsi_token token, const char *list) {
  if (!token.size || !*token.text) return false;
  for (const char *at = list; (at = strchr(at, *token.text)); at++)
    if ((at == list || at[-1] == ' ') && strcspn(at, " ") == (size_t)token.size &&
        !memcmp(at, token.text, token.size))
      return true;
  return false;
}

int upsi_token_compare(upsi_token a, upsi_token b) {
  if (a.size != b.size) return a.size - b.size;
  return a.size ? memcmp(a.text, b.text, a.size) : 0;
}

upsi_branching upsi_branching_of(upsi_token name) {
  if (upsi_token_in(name, "if ifdef ifndef")) return UPSI_IF;
  if (upsi_token_in(name, "else elif elifdef elifndef")) return UPSI_ELSE;
  return upsi_token_is(name, "endif") ? UPSI_ENDIF : UPSI_NO_BRANCH;
}
