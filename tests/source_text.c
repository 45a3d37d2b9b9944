// The text of an operator: how it was saved, its flags, its included files and their limits.
#include "source.h"
#include "support/files.h"
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#define RETURNS(value) "int64_t f(int64_t x) { return " value "; }"

enum { MIB = 1 << 20, MOST_DEPTH = 32 };

static const char *folder;
static const ups_op_options *in_folder;

static const char *path_of(const char *name) { return joined(folder, joined("/", name)); }

PRINTF_LIKE(2) static void write_text(const char *name, const char *format, ...) {
  char *text = NULL;
  va_list values;
  va_start(values, format);
  if (vasprintf(&text, format, values) < 0) tap_bail("out of memory");
  va_end(values);
  write_file(path_of(name), text_bytes(text));
  free(text);
}

static const char *header_name(const char *stem, int number) {
  char *name = keep(allocate(NAME_MAX), free);
  snprintf(name, NAME_MAX, "%s%d.h", stem, number);
  return name;
}

static void expect_refusal(const char *source, const ups_op_options *options, ups_status status,
                           const char *word) {
  refused(try_source(source, options, TYPE(INT64)), status, word);
}

// Expects the first error at that line of a file whose name ends in `name`.
static void expect_error_at(const char *source, const ups_op_options *options, const char *name, int line) {
  const ups_status status = try_source(source, options, TYPE(INT64));
  char place[NAME_MAX];
  snprintf(place, sizeof place, tier == TIER_HOST ? "%s:%d:" : "%s(%d)", name, line);
  refused(status, UPS_ERROR_COMPILE, place);
}

static const struct {
  const char *name, *source;
} forms[] = {
    {"a byte order mark", "\xEF\xBB\xBF#define N 7\n" RETURNS("N")},
    {"CRLF", "#define N \\\r\n 7\r\n// note\r\n" RETURNS("N") "\r\n"},
    {"CR", "#define N 7\r// note\r" RETURNS("N") "\r"},
    {"UTF-8 and Latin-1 comments", "// \xE2\x88\x91\n/* caf\xE9 */" RETURNS("7")},
    {"a final comment with no newline", RETURNS("7") "// end"},
    {"a final backslash", RETURNS("7") "\n#define N \\"},
    {"a final comment that ends in backslashes", RETURNS("7") "// \\\\\n"},
    {"splices in words and comments", "// a \\\n b\nint64_t \\ \nf(int6\\\n4_t x) { return 7; }"},
    {"directives in comments and strings",
     "/*\n#include <none>\n#if\n*/\nstatic const char s[] = \"\\\"/*{\", c = '\"';\n" RETURNS(
         "sizeof s + 2")},
};

static void saved_forms(void) {
  for (size_t i = 0; i < LENGTH(forms); i++) {
    tap_begin("source with %s", forms[i].name);
    expect_result(forms[i].source, NULL, 7);
  }
  tap_begin("source that would swallow what follows it");
  expect_refusal(RETURNS("7") "\n/* open", NULL, UPS_ERROR_COMPILE, "operator.c:2: the comment has no end");
  expect_refusal(RETURNS("7") "\n#if 0\n", NULL, UPS_ERROR_COMPILE, "operator.c:2: #if has no #endif");
  expect_refusal(RETURNS("7") "\n#else\n", NULL, UPS_ERROR_COMPILE, "#else has no #if");
  tap_begin("empty source, and UTF-16");
  expect_refusal("", NULL, UPS_ERROR_COMPILE, "no function named f");
  expect_refusal("\xFF\xFEi", NULL, UPS_ERROR_COMPILE, "UTF-16");
}

static void flags(void) {
  tap_begin("-D and -U apply in order");
  const char *const *macros = STRINGS("-DA", "-D", "B=1", "-DB=20", "-DC", "-U", "C", "-DTWICE(v)=(2 * (v))",
                                      "-DEMPTY=", "-DTEXT=\"a = b\"");
  expect_result("#ifdef C\n#error\n#endif\n" RETURNS("EMPTY A + B + TWICE(x) + sizeof TEXT"),
                OPTIONS(.compile_flags = macros), 33);
  static const char *const bad[] = {"-DA=1\n#error", "-DA=1\r2", "-DA=/*", "-DA=\\", "-D=1",
                                    "-DA B",         "-UA=1",    "-D1",    "-D"};
  tap_begin("a flag that is more or less than a macro is refused");
  for (size_t i = 0; i < LENGTH(bad); i++)
    expect_refusal(RETURNS("7"), OPTIONS(.compile_flags = STRINGS(bad[i])), UPS_ERROR_ARGUMENT, "flag");
  tap_begin("a file name stays a name");
  expect_result(RETURNS("7"), OPTIONS(.file_name = "a\"\n#error \\"), 7);
}

static void includes(void) {
  mkdir(path_of("sub"), S_IRWXU);
  write_text("sub/outer.h", "\xEF\xBB\xBF#include \"inner.h\"\r\n#include <inner.h>");
  write_text("sub/inner.h", "#define NEAR 10");
  write_text("inner.h", "#define FAR 1");
  tap_begin("includes are found beside their file, then in the folders");
  expect_result("# include \"sub/outer.h\" // note\n" RETURNS("NEAR + FAR"), in_folder, 11);
  expect_result("#include <inner.h>\n" RETURNS("FAR"), OPTIONS(.compile_flags = STRINGS("-I", folder)), 1);

  write_text("once.h", "#pragma once\n#include \"sub/../once.h\"\nstatic const int one = 1;");
  write_text("a.h", "#ifndef A_H\n#define A_H\n#include \"b.h\"\nstatic const int a = 20;\n#endif");
  write_text("b.h", "#if !defined(B_H)\n#define B_H\n#include \"a.h\"\nstatic const int b = 300;\n#endif");
  tap_begin("guarded files may include each other, and be included in a skipped branch first");
  expect_result("#if 0\n#include \"once.h\"\n#include \"a.h\"\n#endif\n#if 1\n#include \"once.h\"\n#endif\n"
                "#include \"once.h\"\n#include \"b.h\"\n#include \"a.h\"\n" RETURNS("one + a + b"),
                in_folder, 321);

  write_text("term.h", "#ifndef TERM\n#define TERM 1\n#endif\n+ TERM");
  write_text("guarded.h", "#ifndef GUARD\n#define GUARD\n+ 10\n#endif");
  tap_begin("a file counts each time, unless its guard is defined");
  expect_result(RETURNS("\n#include \"term.h\"\n#include \"term.h\"\n#include \"guarded.h\"\n"
                        "#include \"guarded.h\"\n#undef GUARD\n#include \"guarded.h\"\n"),
                in_folder, 22);

  tap_begin("an include that cannot be expanded matters only where it is compiled");
  expect_result("#ifdef NO\n#include <none.h>\n#include NO\n#endif\n"
                "#if __has_include(\"inner.h\") && !__has_include(<stdio.h>)\n" RETURNS("7") "\n#endif",
                in_folder, 7);
  expect_refusal("#include <stdio.h>\n" RETURNS("7"), in_folder, UPS_ERROR_COMPILE,
                 "cannot find \"stdio.h\"");
  expect_refusal("#include \"sub\"\n" RETURNS("7"), in_folder, UPS_ERROR_COMPILE, "cannot find");
  expect_refusal("#define H <math.h>\n#include H\n" RETURNS("7"), NULL, UPS_ERROR_COMPILE, "not a macro");

  tap_begin("files are read when the operator is made");
  const ups_op *op = exact_op("#include \"inner.h\"\n" RETURNS("FAR"), in_folder);
  write_text("inner.h", "#define FAR 2");
  expect_from_three(pointer_to(TYPE(INT64)), op, 1);
}

static void line_numbers(void) {
  write_text("lines.h", "\n\n\n\n\n\n\n\n");
  write_text("broken.h", "\n\nint broken = ;");
  tap_begin("errors are at the user's lines");
  expect_error_at("#define A \\\r\n1\r\n/*\r\n*/\r\n" RETURNS("none"),
                  OPTIONS(.compile_flags = STRINGS("-DB"), .file_name = "my op.c"), "my op.c", 5);
  expect_error_at("#include \"lines.h\"\n" RETURNS("none"), in_folder, "operator.c", 2);
  expect_error_at("#if 0\n#include \"lines.h\"\n#else\n" RETURNS("none") "\n#endif", in_folder, "operator.c",
                  4);
  expect_error_at("#include \"broken.h\"\n" RETURNS("7"), in_folder, "broken.h", 3);
  expect_error_at("#line 40 \"model.py\"\n#include \"lines.h\"\n" RETURNS("none"), in_folder, "model.py", 41);
  expect_error_at("\n#if 1 +\n#endif\n" RETURNS("7"), NULL, "operator.c", 2);
}

static void limits(void) {
  write_text("deep0.h", "\n");
  write_text("wide0.h", "\n");
  write_text("tidy0.h", "\n");
  for (int i = 1; i <= MOST_DEPTH; i++) {
    write_text(header_name("deep", i), "#include \"deep%d.h\"", i - 1);
    write_text(header_name("wide", i), "#include \"wide%d.h\"\n#include \"wide%d.h\"", i - 1, i - 1);
    write_text(
        header_name("tidy", i),
        "#ifndef T%d\n#define T%d\n#include \"tidy%d.h\"\n#if 1\n#endif\n#include \"tidy%d.h\"\n#endif", i, i,
        i - 1, i - 1);
  }
  tap_begin("includes nest 32 deep and no more");
  expect_result("#include \"deep31.h\"\n#include \"tidy31.h\"\n" RETURNS("7"), in_folder, 7);
  expect_refusal("#include \"deep32.h\"\n", in_folder, UPS_ERROR_ARGUMENT, "32 deep");
  tap_begin("includes that double at each level");
  expect_refusal("#include \"wide31.h\"\n", in_folder, UPS_ERROR_ARGUMENT, "includes files more than");

  tap_begin("source over 16 MiB, alone or with its includes");
  char *blanks = memset(keep(allocate(16 * MIB + 2), free), ' ', 16 * MIB + 1);
  expect_refusal(blanks, NULL, UPS_ERROR_ARGUMENT, "16 MiB");
  write_text("big.h", "%.*s", 9 * MIB, blanks);
  expect_refusal("#include \"big.h\"\n#include \"big.h\"\n", in_folder, UPS_ERROR_ARGUMENT, "16 MiB");
}

int main(void) {
  suite_begin();
  // Its name must never become code.
  folder = joined(new_folder(), "/upsweep \"*\\\n#error x");
  if (mkdir(folder, S_IRWXU)) tap_bail("cannot make a folder");
  in_folder = OPTIONS(.include_dirs = STRINGS("/nonexistent", folder));
  saved_forms();
  flags();
  includes();
  line_numbers();
  limits();
  return suite_end();
}
