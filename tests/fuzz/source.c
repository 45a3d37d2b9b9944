// A libFuzzer target for the rewriting of C source. An input is a byte that picks the signature, the source,
// and then compile flags, each after a NUL. The operator is named `f`.
#include "describe/source.h"
#include "plan/emit_source.h"
#include <stdlib.h>
#include <string.h>

enum { MOST_FLAGS = 4 };
enum { BY_POINTER = 1, WITH_STATE = 2, IS_TEST = 4, IS_BINARY = 8, IS_COMPLEX = 16, NO_RESULT = 32 };

static void require(bool holds) {
  if (!holds) abort();
}

// Every failure comes with a message, and no success does.
static void check_outcome(ups_status status, ups_error *error) {
  require(status ? error && *ups_error_message(error) : !error);
  ups_error_free(error);
}

static void emit(upsi_text code, uint8_t choice) {
  const ups_type *type = ups_type_scalar(choice & IS_COMPLEX ? UPS_COMPLEX64 : UPS_INT64);
  const ups_op op = {.form = UPSI_SOURCE,
                     .convention = choice & BY_POINTER ? UPS_BY_POINTER : UPS_BY_VALUE,
                     .name = "f",
                     .state = choice & WITH_STATE ? type : NULL,
                     .code = &code,
                     .code_count = 1};
  const upsi_signature signature = {.op = &op,
                                    .arguments = (const ups_type *[]){type, type},
                                    .argument_count = choice & IS_BINARY ? 2 : 1,
                                    .result = choice & NO_RESULT ? NULL : type,
                                    .is_test = choice & IS_TEST};
  for (int is_cuda = 0; is_cuda < 2; is_cuda++) {
    upsi_text out = {0};
    ups_error *error = NULL;
    const ups_status status = upsi_emit_source(&out, &signature, 1, is_cuda, &error);
    check_outcome(status, error);
    upsi_text_free(&out);
  }
}

static void flatten_and_emit(const char *source, const ups_op_options *options, uint8_t choice) {
  upsi_text flat = {0}, flags = {0};
  ups_error *error = NULL;
  const ups_status status = upsi_source_flatten(source, options, &flat, &flags, &error);
  check_outcome(status, error);
  if (!status) {
    // The text ends its last line, and no line runs on into the next.
    require(strlen(flat.data) == flat.size && flat.data[flat.size - 1] == '\n');
    require(!strstr(flat.data, "\\\n") && !strchr(flat.data, '\r'));
    emit(flat, choice);
  }
  upsi_text_free(&flat);
  upsi_text_free(&flags);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (!size) return 0;
  upsi_text input = {0};
  upsi_text_add(&input, data + 1, size - 1);
  require(!input.failed);
  const char *flags[MOST_FLAGS + 1] = {0};
  size_t count = 0;
  for (size_t at = strlen(input.data) + 1; at < input.size && count < MOST_FLAGS;
       at += strlen(input.data + at) + 1)
    if (strncmp(input.data + at, "-I", 2) != 0) flags[count++] = input.data + at;
  // With no include folder and no absolute name, no file of the machine is read.
  if (!strstr(input.data, "\"/") && !strstr(input.data, "</") && !strstr(input.data, "\"\\") &&
      !strstr(input.data, "<\\"))
    flatten_and_emit(input.data, &(ups_op_options){.compile_flags = flags, .file_name = flags[0]}, *data);

  // A saved plan can bring any text, and a compiler can quote any.
  emit(input, *data);
  ups_error *error = NULL;
  upsi_error_set(&error, 0, input.data, "%s", input.data);
  require(upsi_explain_build_failure(UPS_ERROR_COMPILE, &error) == UPS_ERROR_COMPILE && error);
  ups_error_free(error);
  upsi_text_free(&input);
  return 0;
}
