#include "host/thunk.h"
#include <ffi.h>
#include <stdlib.h>
#include <string.h>

// libffi's description of a struct, an array or a complex number.
typedef struct aggregate {
  struct aggregate *next;
  ffi_type type;
  ffi_type *elements[]; // ends with NULL
} aggregate;

// A prepared call with up to three arguments.
typedef struct thunk {
  aggregate *aggregates;
  ffi_type *parameters[3];
  ffi_cif cif;
} thunk;

// libffi moves whole registers, so a value needs room past its end.
typedef union value_buffer {
  max_align_t alignment;
  ffi_arg word;
  char bytes[UPSI_MAX_STATE + 2 * sizeof(ffi_arg)];
} value_buffer;

static ffi_type *const scalars[] = {
    [UPS_BOOL] = &ffi_type_uint8,    [UPS_INT8] = &ffi_type_sint8,    [UPS_INT16] = &ffi_type_sint16,
    [UPS_INT32] = &ffi_type_sint32,  [UPS_INT64] = &ffi_type_sint64,  [UPS_UINT8] = &ffi_type_uint8,
    [UPS_UINT16] = &ffi_type_uint16, [UPS_UINT32] = &ffi_type_uint32, [UPS_UINT64] = &ffi_type_uint64,
    [UPS_FLOAT32] = &ffi_type_float, [UPS_FLOAT64] = &ffi_type_double};

static ups_status cannot_pass(const char *what, ups_error **error) {
  return upsi_fail(error, UPS_ERROR_UNSUPPORTED, "a host function cannot take or return %s by value", what);
}

ups_status upsi_thunk_check(const ups_type *type, ups_error **error) {
  if (type->size > UPSI_MAX_STATE) return cannot_pass("more than 2 KiB", error);
  if (type->kind == UPSI_OPAQUE) return cannot_pass("an opaque type", error);
  if (upsi_type_is_half(type)) return cannot_pass(type->label, error);
  if (type->kind == UPSI_ARRAY) return upsi_thunk_check(type->fields[0].type, error);
  if (type->kind != UPSI_STRUCT) return UPS_OK;
  if (!upsi_type_is_natural(type)) return cannot_pass("a packed, padded or over-aligned struct", error);
  for (size_t i = 0; i < type->length; i++) UPSI_TRY(upsi_thunk_check(type->fields[i].type, error));
  return UPS_OK;
}

// NULL if memory runs out. Arrays and complex numbers travel as structs of their parts.
static ffi_type *describe(thunk *call, const ups_type *type) {
  const bool is_complex = upsi_type_is_complex(type);
  if (upsi_type_is_scalar(type) && !is_complex) return scalars[type->kind];
  const size_t count = is_complex ? 2 : type->length;
  aggregate *node = calloc(1, sizeof *node + (count + 1) * sizeof(ffi_type *));
  if (!node) return NULL;
  node->next = call->aggregates;
  call->aggregates = node;
  node->type = (ffi_type){.type = FFI_TYPE_STRUCT, .elements = node->elements};
  for (size_t i = 0; i < count; i++) {
    if (is_complex)
      node->elements[i] = type->kind == UPS_COMPLEX64 ? &ffi_type_float : &ffi_type_double;
    else
      node->elements[i] =
          type->kind == UPSI_ARRAY && i ? node->elements[0] : describe(call, type->fields[i].type);
    if (!node->elements[i]) return NULL;
  }
  return &node->type;
}

// The signature is the result and then the parameters; NULL stands for `type`.
static ups_status prepare(thunk *call, const ups_type *type, ffi_type *const *signature, unsigned count,
                          ups_error **error) {
  ffi_type *value = describe(call, type);
  if (!value) return upsi_no_memory(error);
  for (unsigned i = 0; i < count; i++) call->parameters[i] = signature[1 + i] ? signature[1 + i] : value;
  if (ffi_prep_cif(&call->cif, FFI_DEFAULT_ABI, count, signature[0] ? signature[0] : value, call->parameters))
    return cannot_pass(type->label, error);
  return UPS_OK;
}

static void finish(thunk *call) {
  for (aggregate *node = call->aggregates, *next; node; node = next) {
    next = node->next;
    free(node);
  }
}

// libffi widens an integer result to a whole ffi_arg.
static void store_result(void *to, const ups_type *type, const value_buffer *result) {
  const bool is_widened =
      (type->kind == UPS_BOOL || upsi_type_is_integer(type)) && type->size < sizeof(ffi_arg);
  const bool is_at_end = is_widened && __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
  memcpy(to, result->bytes + (is_at_end ? sizeof(ffi_arg) - type->size : 0), type->size);
}

// Each call below gets a fresh array of arguments, because ffi_call may write to it.

ups_status upsi_thunk_get(const ups_type *type, ups_function *get, void *user, void *items, uint64_t first,
                          uint64_t end, ups_error **error) {
  thunk call = {0};
  const ups_status status =
      prepare(&call, type, (ffi_type *[]){NULL, &ffi_type_pointer, &ffi_type_uint64}, 2, error);
  for (uint64_t i = first; !status && i < end; i++) {
    value_buffer result;
    ffi_call(&call.cif, get, &result, (void *[]){(void *)&user, &i});
    store_result((char *)items + i * type->size, type, &result);
  }
  finish(&call);
  return status;
}

ups_status upsi_thunk_put(const ups_type *type, ups_function *put, void *user, const void *items,
                          const uint8_t *written, uint64_t first, uint64_t end, ups_error **error) {
  thunk call = {0};
  const ups_status status = prepare(
      &call, type, (ffi_type *[]){&ffi_type_void, &ffi_type_pointer, &ffi_type_uint64, NULL}, 3, error);
  for (uint64_t i = first; !status && i < end; i++) {
    if (!written[i]) continue;
    value_buffer value;
    memcpy(&value, (const char *)items + i * type->size, type->size);
    ffi_call(&call.cif, put, NULL, (void *[]){(void *)&user, &i, &value});
  }
  finish(&call);
  return status;
}

ups_status upsi_thunk_advance(const ups_type *type, ups_function *advance, void *state, int64_t n,
                              ups_error **error) {
  thunk call = {0};
  const ups_status status = prepare(&call, type, (ffi_type *[]){NULL, NULL, &ffi_type_sint64}, 2, error);
  if (!status) {
    value_buffer value, result;
    memcpy(&value, state, type->size);
    ffi_call(&call.cif, advance, &result, (void *[]){&value, &n});
    store_result(state, type, &result);
  }
  finish(&call);
  return status;
}
