#include "tap.h"
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char current[512];
static bool current_failed, any_failed;
static int tests;

// Fills the array `text` from the caller's variable arguments.
#define FORMAT(text, format)                                                                                 \
  do {                                                                                                       \
    va_list values;                                                                                          \
    va_start(values, format);                                                                                \
    vsnprintf(text, sizeof(text), format, values);                                                           \
    va_end(values);                                                                                          \
  } while (0)

static void end_current(void) {
  if (current[0]) printf("%sok %d - %s\n", current_failed ? "not " : "", ++tests, current);
  fflush(stdout);
  current[0] = 0;
  current_failed = false;
}

void tap_note(const char *text, ...) {
  char lines[4096];
  FORMAT(lines, text);
  for (const char *line = lines; *line;) {
    int length = (int)strcspn(line, "\n");
    printf("# %.*s\n", length, line);
    line += length + (line[length] == '\n');
  }
  fflush(stdout);
}

void tap_begin(const char *name, ...) {
  end_current();
  FORMAT(current, name);
  tap_note("%s", current); // names the culprit if the program hangs or crashes
}

bool tap_expect(bool holds, const char *why, ...) {
  if (holds) return true;
  char text[4096];
  FORMAT(text, why);
  tap_note("FAILED: %s", text);
  current_failed = any_failed = true;
  return false;
}

bool tap_failing(void) { return current_failed; }

bool tap_ok(bool holds, const char *name, ...) {
  end_current();
  FORMAT(current, name);
  current_failed = !holds;
  any_failed |= !holds;
  end_current();
  return holds;
}

void tap_skip(const char *name, const char *reason) {
  end_current();
  printf("ok %d - %s # SKIP %s\n", ++tests, name, reason);
}

void tap_skip_all(const char *reason) {
  printf("1..0 # SKIP %s\n", reason);
  exit(EXIT_SUCCESS);
}

void tap_bail(const char *why, ...) {
  char text[4096];
  FORMAT(text, why);
  printf("Bail out! %s\n", text);
  exit(EXIT_FAILURE);
}

int tap_done(void) {
  end_current();
  printf("1..%d\n", tests);
  fflush(stdout);
  return any_failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
