#include "error.h"
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct ups_error {
  int32_t vendor_code;
  const char *log;
  char message[1024];
};

// Stands in when there is no memory for the real error.
static ups_error no_memory = {0, "", "out of host memory"};

void upsi_error_set(ups_error **error, int32_t vendor_code, const char *log, const char *format, ...) {
  if (!error) return;
  const size_t log_size = strlen(log) + 1;
  ups_error *made = malloc(sizeof *made + log_size);
  *error = made ? made : &no_memory;
  if (!made) return;
  made->vendor_code = vendor_code;
  made->log = memcpy(made + 1, log, log_size);
  va_list values;
  va_start(values, format);
  (void)vsnprintf(made->message, sizeof made->message, format, values);
  va_end(values);
  // Users' names and paths may hold line breaks.
  for (char *at = made->message; (at = strpbrk(at, "\r\n"));) *at = ' ';
}

ups_status upsi_fail_with_log(ups_error **error, ups_status status, int32_t vendor_code, const char *log,
                              const char *what) {
  // The system linker names the cause before its line that says "error".
  static const char *const marks[] = {"undefined reference", "error:", "error #", "error ", "fatal"};
  const char *line = NULL;
  for (size_t i = 0; !line && i < UPSI_COUNT(marks); i++) line = strcasestr(log, marks[i]);
  if (!line) line = log;
  while (line > log && line[-1] != '\n') line--;
  upsi_error_set(error, vendor_code, log, "%s%s%.*s", what, *line ? ": " : "", (int)strcspn(line, "\n"),
                 line);
  return status;
}

ups_status upsi_copy_sized(void *to, size_t size, const void *from, const char *what, ups_error **error) {
  enum { MOST_BYTES = 4096 };
  memset(to, 0, size);
  if (!from) return UPS_OK;
  const size_t given = *(const size_t *)from;
  if (given < sizeof given || given > MOST_BYTES || given % sizeof given)
    return upsi_refuse(error, "%s.size is %zu; set it to sizeof(%s)", what, given, what);
  for (size_t i = size; i < given; i++)
    if (((const char *)from)[i])
      return upsi_refuse(error, "%s sets a field that this version of the library does not know", what);
  memcpy(to, from, given < size ? given : size);
  return UPS_OK;
}

const char *ups_error_message(const ups_error *error) { return error ? error->message : ""; }
const char *ups_error_log(const ups_error *error) { return error ? error->log : ""; }
int32_t ups_error_vendor_code(const ups_error *error) { return error ? error->vendor_code : 0; }

void ups_error_free(ups_error *error) {
  if (error != &no_memory) free(error);
}
