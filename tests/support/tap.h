// Output in the Test Anything Protocol, with the plan at the end.
#ifndef TEST_TAP_H
#define TEST_TAP_H
#include <stdbool.h>

#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))
#define LENGTH(array) (sizeof(array) / sizeof *(array))

// Starts a test, which lasts until the next one starts and passes if all its expectations hold.
PRINTF_LIKE(1) void tap_begin(const char *name, ...);
// Unless `holds`, fails the current test and prints why. Returns `holds`.
PRINTF_LIKE(2) bool tap_expect(bool holds, const char *why, ...);
#define EXPECT(condition) tap_expect(condition, "%s:%d: %s", __FILE__, __LINE__, #condition)
bool tap_failing(void);

// A whole test with one expectation. Returns `holds`.
PRINTF_LIKE(2) bool tap_ok(bool holds, const char *name, ...);
void tap_skip(const char *name, const char *reason);
// A comment, of any number of lines.
PRINTF_LIKE(1) void tap_note(const char *text, ...);

_Noreturn void tap_skip_all(const char *reason);
PRINTF_LIKE(1) _Noreturn void tap_bail(const char *why, ...);
// Prints the plan and returns the program's exit status.
int tap_done(void);
#endif
