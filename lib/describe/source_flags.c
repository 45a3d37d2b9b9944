#include "describe/source_flags.h"
#include "describe/describe.h"
#include "describe/lexer.h"
#include <string.h>

// Whether `text` is NAME or, where there may be parameters, NAME(a, b).
static bool is_macro_head(const char *text, size_t size, bool may_have_parameters) {
  upsi_lexer lexer = upsi_lexer_new(text, size);
  const upsi_token name = upsi_lex(&lexer);
  if (name.kind != UPSI_TOKEN_WORD) return false;
  return lexer.at == lexer.end || (may_have_parameters && *lexer.at == '(' && text[size - 1] == ')');
}

// Whether a directive that ends in `text` would end there.
static bool stays_on_its_line(const char *text) {
  upsi_lexer lexer = upsi_lexer_new(text, strlen(text));
  for (upsi_token token; (token = upsi_lex(&lexer)).kind;)
    if (token.kind == UPSI_TOKEN_OPEN_COMMENT) return false;
  while (lexer.end > text && (unsigned char)lexer.end[-1] <= ' ') lexer.end--;
  return !strpbrk(text, "\r\n") && (lexer.end == text || lexer.end[-1] != '\\');
}

static ups_status add_macro(char letter, const char *macro, upsi_text *directives, ups_error **error) {
  if (strlen(macro) + directives->size > UPSI_MAX_SOURCE)
    return upsi_refuse(error, "the -D and -U flags are longer than 16 MiB");
  const bool defines = letter == 'D';
  const int head = (int)strcspn(macro, defines ? "=" : "");
  if (!stays_on_its_line(macro))
    return upsi_refuse(error, "a -%c flag must be one line, with no open comment or final backslash", letter);
  if (!is_macro_head(macro, head, defines))
    return upsi_refuse(error, "the flag -%c%.100s does not name a macro", letter, macro);
  upsi_print(directives, "#undef %.*s\n", (int)strcspn(macro, "(="), macro);
  if (defines) upsi_print(directives, "#define %.*s %s\n", head, macro, macro[head] ? macro + head + 1 : "1");
  return UPS_OK;
}

static void add_entry(upsi_text *list, const char *entry) { upsi_text_add(list, entry, strlen(entry) + 1); }

ups_status upsi_sort_flags(const ups_op_options *options, upsi_text *directives, upsi_text *folders,
                           upsi_text *compile_flags, ups_error **error) {
  for (const char *const *folder = options->include_dirs; folder && *folder; folder++)
    add_entry(folders, *folder);
  for (const char *const *next = options->compile_flags; next && *next; next++) {
    const char *flag = *next;
    if (flag[0] != '-' || !flag[1] || !strchr("DUI", flag[1])) {
      add_entry(compile_flags, flag);
      continue;
    }
    const char *value = flag[2] ? flag + 2 : *++next;
    if (!value) return upsi_refuse(error, "the flag %s needs a value", flag);
    if (flag[1] == 'I')
      add_entry(folders, value);
    else
      UPSI_TRY(add_macro(flag[1], value, directives, error));
  }
  UPSI_TRY(upsi_text_status(folders, error));
  return upsi_text_status(compile_flags, error);
}
