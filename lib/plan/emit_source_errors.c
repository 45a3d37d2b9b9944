// Turns what a compiler said about a source operator into what its author needs to know.
#include "plan/emit_source.h"
#include "plan/emit_source_call.h"
#include <string.h>

static const char by_position[] = "an operator's struct does not match a zipped, unnamed or complex type: it "
                                  "needs the same scalar types in "
                                  "the same order";

#define USE_A_CAST "converts void pointers and enums only with a cast"
#define KEEP_THE_ORDER "takes designators only for fields, one level at a time and in the order of the struct"

typedef struct hint {
  const char *symptom, *advice;
} hint;

// The symptom is part of NVRTC's message.
static const hint message_hints[] = {
    {"cannot be used to initialize an entity", USE_A_CAST},
    {"cannot be assigned to an entity", USE_A_CAST},
    {"is incompatible with parameter", USE_A_CAST},
    {"return value type does not match", USE_A_CAST},
    {"out-of-order initializers", KEEP_THE_ORDER},
    {"designators are nonstandard", KEEP_THE_ORDER},
    {"incomplete type",
     "needs arrays to have a length, and a struct that is used outside another to be declared outside it"},
    {"must have a constant value", "needs arrays to have a constant length"},
};

// The symptom is a list of words, one of which is on the line at fault.
static const hint word_hints[] = {
    {"_Generic", "has no _Generic: write a function for each type"},
    {"_Complex", "has no _Complex: use a struct of two numbers"},
    {"_Float16", "has no _Float16: use float, which is how operators get half types"},
    {"typeof __typeof__", "has no typeof: name the type"},
    {"and catch class concept delete explicit export friend mutable namespace new not operator or private "
     "protected public requires template this throw try typename using virtual xor",
     "has keywords such as new, class and this: use another name"},
};

// Takes out what was added to the source: parts of lines, and the namespaces and prefixes of names.
static void add_without_additions(upsi_text *out, const char *text) {
  while (*text) {
    const size_t digits = strncmp(text, "ups_s", 5) ? 0 : strspn(text + 5, "0123456789");
    const char *after_number = text + (digits ? 5 + digits : 0);
    if (!strncmp(text, UPSI_INSERTION_MARK, strlen(UPSI_INSERTION_MARK)))
      text += strcspn(text, "\n");
    else if (!strncmp(text, "ups_c::", 7))
      text += 7;
    else if (digits && *after_number == '_')
      text = after_number + 1;
    else if (digits && !strncmp(after_number, "::", 2))
      text = after_number + 2;
    else
      upsi_text_add(out, text++, 1);
  }
  upsi_text_add(out, "", 0);
}

// What C++ lacks, if that is why NVRTC failed. Its log quotes the line at fault under each error.
static const char *find_advice(const char *message, const char *log) {
  static const char error_mark[] = "): error";
  const char *first = strstr(log, error_mark), *line = first ? strchr(first, '\n') : NULL;
  if (!line || line[1] != ' ') return NULL;
  for (size_t i = 0; i < UPSI_COUNT(message_hints); i++)
    if (strstr(message, message_hints[i].symptom)) return message_hints[i].advice;
  upsi_lexer lexer = upsi_lexer_new(line + 1, strcspn(line + 1, "\n"));
  for (upsi_token token, previous = {0}; (token = upsi_lex(&lexer)).kind; previous = token) {
    for (size_t i = 0; i < UPSI_COUNT(word_hints); i++)
      if (upsi_token_in(token, word_hints[i].symptom)) return word_hints[i].advice;
    if (upsi_token_is(previous, "(") && upsi_token_is(token, "{"))
      return "has no statement expressions: write a helper function";
    if (upsi_token_is(previous, "&") && upsi_token_is(token, "ups_literal"))
      return "gives a compound literal no address: put it in a variable";
  }
  return NULL;
}

static bool failed_by_position(const char *message) {
  const bool is_generated =
      strstr(message, " plan:") || strstr(message, " plan(") || strstr(message, "operator.h:");
  return strstr(message, "ups_fields_do_not_match_by_position") ||
         (is_generated && (strstr(message, "sign-conversion") || strstr(message, "too many initializer")));
}

static void explain(upsi_text *out, const char *message, const char *log) {
  const char *check = strstr(message, UPSI_CHECK_MARK), *advice = find_advice(message, log);
  if (check) {
    check += strlen(UPSI_CHECK_MARK);
    upsi_print(out, "%.*s", (int)strcspn(check, "\""), check);
  } else if (failed_by_position(message)) {
    upsi_print(out, "%s", by_position);
  } else {
    upsi_print(out, "%s", message);
    if (advice) upsi_print(out, " (the GPU's compiler reads C as C++, which %s)", advice);
  }
}

ups_status upsi_explain_build_failure(ups_status status, ups_error **error) {
  if ((status != UPS_ERROR_COMPILE && status != UPS_ERROR_LINK) || !error || !*error) return status;
  upsi_text first_line = {0}, log = {0}, message = {0};
  add_without_additions(&first_line, ups_error_message(*error));
  add_without_additions(&log, ups_error_log(*error));
  if (first_line.data && log.data) explain(&message, first_line.data, log.data);
  if (message.data && !first_line.failed && !log.failed && !message.failed) {
    ups_error *plain = *error;
    *error = NULL;
    upsi_error_set(error, ups_error_vendor_code(plain), log.data, "%s", message.data);
    ups_error_free(plain);
  }
  upsi_text_free(&first_line);
  upsi_text_free(&log);
  upsi_text_free(&message);
  return status;
}
