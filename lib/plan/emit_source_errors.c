// Turns what a compiler said about a source operator into what its author needs to know.
#include "plan/emit_source.h"
#include "plan/emit_source_call.h"
#include <string.h>

static const char by_position[] = "an operator's struct does not match a zipped, unnamed or complex type: it "
                                  "needs the same scalar types in "
                                  "the same order";

// The first entry whose symptom is in the message, or in the source line that the log quotes under it.
static const struct {
  const char *symptom, *advice;
} hints[] = {
    {"void *\" cannot be", "cast a void pointer before use, or give the parameter its type"},
};

// Takes out the namespaces and prefixes that keep sources apart.
static void add_without_prefixes(upsi_text *out, const char *text) {
  upsi_text_add(out, "", 0);
  for (const char *at; (at = strstr(text, "ups_"));) {
    upsi_text_add(out, text, at - text);
    const size_t digits = at[4] == 's' ? strspn(at + 5, "0123456789") : 0;
    const char *end = digits ? at + 5 + digits : at[4] == 'c' ? at + 5 : at;
    if (!strncmp(end, "::", 2)) {
      text = end + 2;
    } else if (digits && *end == '_') {
      text = end + 1;
    } else {
      upsi_text_add(out, at, 4);
      text = at + 4;
    }
  }
  upsi_print(out, "%s", text);
}

static void explain(upsi_text *out, const char *message, const char *log) {
  const char *check = strstr(message, UPSI_CHECK_MARK);
  if (check) {
    check += strlen(UPSI_CHECK_MARK);
    upsi_print(out, "%.*s", (int)strcspn(check, "\""), check);
  } else if (strstr(message, "ups_fields_do_not_match_by_position") || strstr(message, "sign-conversion")) {
    upsi_print(out, "%s", by_position);
  } else {
    upsi_print(out, "%s", message);
    (void)log;
    for (size_t i = 0; i < UPSI_COUNT(hints); i++)
      if (strstr(message, hints[i].symptom)) upsi_print(out, " (%s)", hints[i].advice);
  }
}

ups_status upsi_explain_build_failure(ups_status status, ups_error **error) {
  if ((status != UPS_ERROR_COMPILE && status != UPS_ERROR_LINK) || !error || !*error) return status;
  upsi_text first_line = {0}, log = {0}, message = {0};
  add_without_prefixes(&first_line, ups_error_message(*error));
  add_without_prefixes(&log, ups_error_log(*error));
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
