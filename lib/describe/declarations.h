// What a C source declares at file scope, as far as its tokens show. Every branch of an #if is read.
#ifndef UPSI_DECLARATIONS_H
#define UPSI_DECLARATIONS_H
#include "describe/lexer.h"

typedef enum upsi_finding_kind {
  UPSI_FOUND_DIRECTIVE,
  UPSI_FOUND_NAME,     // of a function, variable, type, tag or enumerator that the source itself defines
  UPSI_FOUND_FUNCTION, // the last token of a prototype or definition of the wanted function
  UPSI_FOUND_SURPLUS,  // to leave out: `extern "C"` and its braces, or the hint in `a[static 3]`
  UPSI_FOUND_LITERAL   // either parenthesis around the type of a compound literal
} upsi_finding_kind;

typedef struct upsi_finding {
  upsi_finding_kind kind;
  upsi_token token;
} upsi_finding;

// A prototype or definition of the wanted function.
typedef struct upsi_prototype {
  upsi_lexer parameters; // what is between the parentheses
  bool is_conditional;
} upsi_prototype;

// Each text after the first is an array. Start from {0}.
typedef struct upsi_declarations {
  const upsi_text *source;
  upsi_text findings;   // upsi_finding; all but the names are in the order of the source
  upsi_text prototypes; // upsi_prototype, one per UPSI_FOUND_FUNCTION
  // Sorted sets of upsi_token: the names found, those in #define and #undef, and those in conditions.
  upsi_text names, macros, tested;
  bool is_unfinished; // the source ends inside brackets
} upsi_declarations;

// Loops over a text that holds an array.
#define UPSI_EACH(type, item, text)                                                                          \
  for (const type *item = (const type *)(text).data;                                                         \
       (item) && (const char *)(item) < (text).data + (text).size; (item)++)

// The result points into `source`. Free it whatever the status.
ups_status upsi_declarations_read(upsi_declarations *found, const upsi_text *source, const char *function,
                                  ups_error **error);
void upsi_declarations_free(upsi_declarations *found);
// NULL if the set lacks the name.
const upsi_token *upsi_set_find(const upsi_text *set, upsi_token name);

// Words that name no type and nothing of the source's: storage classes, qualifiers and the like.
bool upsi_is_specifier(upsi_token token);
bool upsi_is_type_keyword(upsi_token token);
#endif
