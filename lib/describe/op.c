#include "describe/source.h"
#include <stdlib.h>
#include <string.h>

enum { MOST_BLOBS = 1024 };

void ups_op_free(ups_op *op) {
  if (!upsi_release(op)) return;
  for (size_t i = 0; i < op->code_count; i++) upsi_text_free(&op->code[i]);
  upsi_text_free(&op->compile_flags);
  ups_type_free((ups_type *)op->state);
  free(op);
}

static ups_status check_code(int32_t form, const ups_bytes *code, size_t count, ups_error **error) {
  static const uint8_t lto_magic[] = {0xed, 0x43, 0x4e, 0x7f};
  size_t room = form == UPSI_SOURCE ? UPSI_MAX_SOURCE : UPSI_MAX_BLOB;
  for (size_t i = 0; i < count; i++) {
    if (!code[i].data || !code[i].size) return upsi_refuse(error, "the operator's code is NULL or empty");
    if (code[i].size > room) return upsi_refuse(error, "the operator's code is past the limit on its size");
    room -= code[i].size;
    const bool is_lto_ir =
        code[i].size > sizeof lto_magic && !memcmp(code[i].data, lto_magic, sizeof lto_magic);
    if (is_lto_ir != (form == UPS_LTO_IR))
      return upsi_refuse(error, is_lto_ir ? "the code is LTO-IR: pass it as UPS_LTO_IR"
                                          : "the code is not LTO-IR, as NVRTC makes with -dlto");
  }
  return UPS_OK;
}

ups_status upsi_op_new(int32_t form, const char *name, const ups_op_options *options, const ups_bytes *code,
                       size_t code_count, ups_bytes compile_flags, ups_op **op, ups_error **error) {
  UPSI_REQUIRE(name);
  if (!upsi_is_identifier(name))
    return upsi_refuse(error, "the operator's name \"%s\" is not a C identifier", name);
  if (options->convention != UPS_BY_VALUE && options->convention != UPS_BY_POINTER)
    return upsi_refuse(error, "the convention must be UPS_BY_VALUE or UPS_BY_POINTER");
  UPSI_TRY(check_code(form, code, code_count, error));

  const size_t name_size = strlen(name) + 1;
  ups_op *made = calloc(1, sizeof *made + code_count * sizeof *made->code + name_size);
  if (!made) return upsi_no_memory(error);
  *made = (ups_op){.refs = 1,
                   .form = form,
                   .convention = options->convention,
                   .calling_thread_only = options->calling_thread_only != 0,
                   .state = upsi_retain(options->state),
                   .code = (upsi_text *)(made + 1),
                   .code_count = code_count};
  made->name = memcpy(made->code + code_count, name, name_size);
  upsi_text_add(&made->compile_flags, compile_flags.data, compile_flags.size);
  bool failed = made->compile_flags.failed;
  for (size_t i = 0; i < code_count; i++) {
    upsi_text_add(&made->code[i], code[i].data, code[i].size);
    failed |= made->code[i].failed;
  }
  if (failed) {
    ups_op_free(made);
    return upsi_no_memory(error);
  }
  *op = made;
  return UPS_OK;
}

// Refuses options that the form of operator would ignore.
static ups_status read_options(int32_t form, const ups_op_options *given, ups_op_options *options,
                               ups_error **error) {
  UPSI_TRY(upsi_copy_sized(options, sizeof *options, given, "ups_op_options", error));
  if (form != UPSI_SOURCE && (options->include_dirs || options->compile_flags))
    return upsi_refuse(error, "include_dirs and compile_flags are for source operators");
  if (form != UPS_LTO_IR && form != UPS_PTX && options->extra_code_count)
    return upsi_refuse(error, "extra_code is for LTO-IR and PTX operators");
  return UPS_OK;
}

ups_status ups_op_new_source(const char *source, const char *name, const ups_op_options *options, ups_op **op,
                             ups_error **error) {
  UPSI_START(op);
  UPSI_REQUIRE(source);
  ups_op_options known;
  UPSI_TRY(read_options(UPSI_SOURCE, options, &known, error));
  upsi_text text = {0}, flags = {0};
  ups_status status = upsi_source_flatten(source, &known, &text, &flags, error);
  if (!status && (text.failed || flags.failed)) status = upsi_no_memory(error);
  if (!status)
    status = upsi_op_new(UPSI_SOURCE, name, &known, &(ups_bytes){text.data, text.size}, 1,
                         (ups_bytes){flags.data, flags.size}, op, error);
  upsi_text_free(&text);
  upsi_text_free(&flags);
  return status;
}

ups_status ups_op_new_code(int32_t format, const void *code, size_t size, const char *name,
                           const ups_op_options *options, ups_op **op, ups_error **error) {
  UPSI_START(op);
  if (format != UPS_LTO_IR && format != UPS_PTX)
    return upsi_refuse(error, "the format must be UPS_LTO_IR or UPS_PTX");
  ups_op_options known;
  UPSI_TRY(read_options(format, options, &known, error));
  const size_t extras = known.extra_code_count;
  if (extras >= MOST_BLOBS || (extras && !known.extra_code))
    return upsi_refuse(error, "extra_code must be an array of fewer than %d blobs", MOST_BLOBS);
  ups_bytes *blobs = malloc((extras + 1) * sizeof *blobs);
  if (!blobs) return upsi_no_memory(error);
  blobs[0] = (ups_bytes){code, size};
  for (size_t i = 0; i < extras; i++) blobs[i + 1] = known.extra_code[i];
  const ups_status status = upsi_op_new(format, name, &known, blobs, extras + 1, (ups_bytes){0}, op, error);
  free(blobs);
  return status;
}

ups_status ups_op_new_declared(const char *name, const ups_op_options *options, ups_op **op,
                               ups_error **error) {
  UPSI_START(op);
  ups_op_options known;
  UPSI_TRY(read_options(UPSI_DECLARED, options, &known, error));
  return upsi_op_new(UPSI_DECLARED, name, &known, NULL, 0, (ups_bytes){0}, op, error);
}

ups_status ups_op_new_function(ups_function *function, const ups_op_options *options, ups_op **op,
                               ups_error **error) {
  UPSI_START(op);
  UPSI_REQUIRE(function);
  ups_op_options known;
  UPSI_TRY(read_options(UPSI_FUNCTION, options, &known, error));
  UPSI_TRY(upsi_op_new(UPSI_FUNCTION, "host_function", &known, NULL, 0, (ups_bytes){0}, op, error));
  (*op)->function = function;
  return UPS_OK;
}
