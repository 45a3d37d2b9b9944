// Splits C into tokens. The text has plain newlines and no line splices; any bytes are safe to read.
#ifndef UPSI_LEXER_H
#define UPSI_LEXER_H
#include "text.h"

typedef enum upsi_token_kind {
  UPSI_TOKEN_END,
  UPSI_TOKEN_WORD,
  UPSI_TOKEN_NUMBER,
  UPSI_TOKEN_QUOTED,
  UPSI_TOKEN_MARK,      // one character of punctuation
  UPSI_TOKEN_DIRECTIVE, // all of one, without its newline
  UPSI_TOKEN_OPEN_COMMENT
} upsi_token_kind;

typedef struct upsi_token {
  const char *text;
  int size;
  upsi_token_kind kind;
} upsi_token;

// The arguments of "%.*s".
#define UPSI_SPELL(token) (token).size, (token).text

// A plain value: to look ahead, read from a copy.
typedef struct upsi_lexer {
  const char *at, *end;
  bool at_line_start;
  // Where `at` is, by the #line directives so far. The name has its quotes.
  size_t line;
  upsi_token file;
} upsi_lexer;

upsi_lexer upsi_lexer_new(const char *text, size_t size);
upsi_token upsi_lex(upsi_lexer *lexer);
upsi_token upsi_peek(upsi_lexer lexer);
// Gives the directive's name, and a lexer for what follows the name.
upsi_token upsi_lex_directive(upsi_token directive, upsi_lexer *rest);

bool upsi_token_is(upsi_token token, const char *text);
// `list` has a space between its entries.
bool upsi_token_in(upsi_token token, const char *list);
int upsi_token_compare(upsi_token a, upsi_token b);

typedef enum upsi_branching { UPSI_NO_BRANCH, UPSI_IF, UPSI_ELSE, UPSI_ENDIF } upsi_branching;
// What the directive of this name does to conditional groups.
upsi_branching upsi_branching_of(upsi_token name);
#endif
