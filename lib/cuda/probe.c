#include "cuda/probe.h"
#include "cuda/probe_ptx.h"
#include <endian.h>
#include <string.h>

// PTX passes a narrower scalar in a word.
enum { WORD = 4, POINTER = 8 };

void upsi_probe_write(const upsi_unit *unit, upsi_text *source) {
  for (size_t i = 0; i < unit->call_count; i++) {
    const ups_op *op = unit->calls[i].op;
    if (op->form != UPS_LTO_IR && op->form != UPSI_DECLARED) continue;
    upsi_print(source,
               "namespace ups_linked%zu { extern \"C\" void %s(); }\n"
               "extern \"C\" __global__ void ups_probe%zu(void **to) { *to = (void *)ups_linked%zu::%s; }\n",
               i, op->name, i, i, op->name);
  }
}

void upsi_probe_attach(upsi_text *image, const upsi_text *probe) {
  const uint32_t size = htole32((uint32_t)probe->size);
  upsi_text_add(image, probe->data, probe->size);
  upsi_text_add(image, &size, sizeof size);
}

ups_status upsi_probe_detach(const upsi_text *image, ups_bytes *kernel, ups_bytes *probe, ups_error **error) {
  uint32_t little = 0;
  if (image->size > sizeof little) memcpy(&little, image->data + image->size - sizeof little, sizeof little);
  const size_t size = le32toh(little);
  if (image->size <= sizeof little + size) return upsi_refuse(error, "the plan's unlinked code is malformed");
  *kernel = (ups_bytes){image->data, image->size - sizeof little - size};
  *probe = (ups_bytes){image->data + kernel->size, size};
  return UPS_OK;
}

#define MISFIT(call, format, ...)                                                                            \
  upsi_fail(error, UPS_ERROR_LINK, "the operator \"%s\" does not fit its use as %s: " format,                \
            (call)->op->name, (call)->op->convention == UPS_BY_VALUE ? "UPS_BY_VALUE" : "UPS_BY_POINTER",    \
            __VA_ARGS__)

static size_t in_words(size_t size) { return size < WORD ? WORD : size; }

static ups_status check_pointer(const upsi_signature *call, size_t position, const ups_type *type,
                                upsi_ptx_use use, bool is_result, ups_error **error) {
  if (use.is_float) return MISFIT(call, "parameter %zu is a double, not a pointer", position);
  // A predicate's answer has a word of 8 bytes to itself.
  const size_t room = is_result && call->is_test ? sizeof(uint64_t) : type->size;
  if (use.reached > room)
    return MISFIT(call, "it uses %zu bytes through parameter %zu, which points to %s (%zu bytes)",
                  use.reached, position, type->label, type->size);
  // A struct's padding need not be written.
  if (is_result && upsi_type_is_scalar(type) && use.written < type->size)
    return MISFIT(call,
                  "it stores %zu bytes through parameter %zu, which points to the result, %s (%zu bytes)",
                  use.written, position, type->label, type->size);
  return UPS_OK;
}

typedef enum purpose { STATE, ARGUMENT, RESULT } purpose;

// Takes the function's next parameter, which is to be given `type` or its address.
static ups_status check_parameter(const upsi_signature *call, upsi_ptx_function *function, size_t position,
                                  purpose what, const ups_type *type, ups_error **error) {
  upsi_ptx_parameter parameter;
  upsi_ptx_next_parameter(&function->parameters, &parameter);
  const bool is_pointer = what == STATE || call->op->convention == UPS_BY_POINTER;
  const size_t size = is_pointer ? POINTER : type->size;
  if (parameter.size && in_words(parameter.size) != in_words(size))
    return MISFIT(call, "parameter %zu has %zu bytes, and is given %s (%zu bytes)", position, parameter.size,
                  is_pointer ? "a pointer" : type->label, size);
  if (!is_pointer) return UPS_OK;
  return check_pointer(call, position, type, upsi_ptx_follow(function->body, parameter.name), what == RESULT,
                       error);
}

// A result that the kernel does not ask for is harmless, and numba gives one to every "void" function.
static ups_status check_result(const upsi_signature *call, upsi_span list, ups_error **error) {
  if (!upsi_signature_returns(call)) return UPS_OK;
  const ups_type *type = call->result;
  upsi_ptx_parameter result;
  if (upsi_ptx_next_parameter(&list, &result) &&
      (!result.size || in_words(result.size) == in_words(type->size)))
    return UPS_OK;
  return MISFIT(call, "it returns %zu bytes, where %s (%zu bytes) is needed", result.size, type->label,
                type->size);
}

static ups_status check_function(const upsi_signature *call, upsi_ptx_function function, ups_error **error) {
  const bool stores_result = call->result && !upsi_signature_returns(call);
  const size_t wanted = (call->op->state != NULL) + call->argument_count + stores_result;
  upsi_ptx_parameter parameter;
  size_t count = 0;
  for (upsi_span list = function.parameters; upsi_ptx_next_parameter(&list, &parameter);) count++;
  if (count != wanted)
    return MISFIT(call, "it has %zu parameter%s, and is given %zu (%s%zu argument%s%s)", count,
                  count == 1 ? "" : "s", wanted, call->op->state ? "the state, " : "", call->argument_count,
                  call->argument_count == 1 ? "" : "s", stores_result ? ", the result" : "");
  size_t position = 1;
  if (call->op->state) UPSI_TRY(check_parameter(call, &function, position++, STATE, call->op->state, error));
  for (size_t i = 0; i < call->argument_count; i++)
    UPSI_TRY(check_parameter(call, &function, position++, ARGUMENT, call->arguments[i], error));
  if (stores_result) UPSI_TRY(check_parameter(call, &function, position, RESULT, call->result, error));
  return check_result(call, function.result, error);
}

static ups_status check_in(const upsi_signature *call, const upsi_text *ptx, ups_error **error) {
  upsi_ptx_function function;
  if (!upsi_ptx_find((upsi_span){ptx->data, ptx->data + ptx->size}, call->op->name, &function)) return UPS_OK;
  return check_function(call, function, error);
}

ups_status upsi_probe_check(const upsi_unit *unit, const upsi_text *linked, ups_error **error) {
  for (size_t k = 0; k < unit->call_count; k++) {
    const upsi_signature *call = &unit->calls[k];
    if (call->op->form == UPS_LTO_IR && linked->size) UPSI_TRY(check_in(call, linked, error));
    for (size_t i = 0; call->op->form == UPS_PTX && i < call->op->code_count; i++)
      UPSI_TRY(check_in(call, &call->op->code[i], error));
  }
  return UPS_OK;
}
