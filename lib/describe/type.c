#include "describe/describe.h"
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SCALAR(KIND, name, bytes, aligned)                                                                   \
  [KIND] = {.kind = (KIND), .size = (bytes), .alignment = (aligned), .label = #name, .c_name = "ups_" #name}

static const ups_type scalars[] = {
    SCALAR(UPS_BOOL, bool, 1, 1),
    SCALAR(UPS_INT8, int8, 1, 1),
    SCALAR(UPS_INT16, int16, 2, 2),
    SCALAR(UPS_INT32, int32, 4, 4),
    SCALAR(UPS_INT64, int64, 8, 8),
    SCALAR(UPS_UINT8, uint8, 1, 1),
    SCALAR(UPS_UINT16, uint16, 2, 2),
    SCALAR(UPS_UINT32, uint32, 4, 4),
    SCALAR(UPS_UINT64, uint64, 8, 8),
    SCALAR(UPS_FLOAT16, float16, 2, 2),
    SCALAR(UPS_BFLOAT16, bfloat16, 2, 2),
    SCALAR(UPS_FLOAT32, float32, 4, 4),
    SCALAR(UPS_FLOAT64, float64, 8, 8),
    SCALAR(UPS_COMPLEX64, complex64, 8, 4),
    SCALAR(UPS_COMPLEX128, complex128, 16, 8),
};

const ups_type *ups_type_scalar(int32_t kind) {
  return kind >= UPS_BOOL && kind <= UPS_COMPLEX128 ? &scalars[kind] : NULL;
}

size_t ups_type_size(const ups_type *type) { return type ? type->size : 0; }
size_t ups_type_alignment(const ups_type *type) { return type ? type->alignment : 0; }

bool upsi_type_equal(const ups_type *a, const ups_type *b) { return !strcmp(a->c_name, b->c_name); }
bool upsi_type_is_scalar(const ups_type *type) { return type->kind <= UPS_COMPLEX128; }
bool upsi_type_is_integer(const ups_type *type) { return type->kind >= UPS_INT8 && type->kind <= UPS_UINT64; }
bool upsi_type_is_signed(const ups_type *type) { return type->kind >= UPS_INT8 && type->kind <= UPS_INT64; }
bool upsi_type_is_half(const ups_type *type) {
  return type->kind == UPS_FLOAT16 || type->kind == UPS_BFLOAT16;
}
bool upsi_type_is_tuple(const ups_type *type) { return type->kind == UPSI_STRUCT && !type->fields[0].name; }

bool upsi_type_is_complex(const ups_type *type) {
  return type->kind == UPS_COMPLEX64 || type->kind == UPS_COMPLEX128;
}

ups_field upsi_type_part(const ups_type *type, size_t index) {
  if (type->kind == UPSI_STRUCT) return type->fields[index];
  return (ups_field){.type = type->fields[0].type, .offset = index * type->fields[0].type->size};
}

bool upsi_type_is_natural(const ups_type *type) {
  size_t end = 0, alignment = 1;
  for (size_t i = 0; i < type->length; i++) {
    const ups_field part = upsi_type_part(type, i);
    if (part.offset != upsi_round_up(end, part.type->alignment)) return false;
    end = part.offset + part.type->size;
    if (part.type->alignment > alignment) alignment = part.type->alignment;
  }
  return type->alignment == alignment && type->size == upsi_round_up(end, alignment);
}

bool upsi_type_has_gaps(const ups_type *type, bool counts_padding) {
  size_t used = 0;
  for (size_t i = 0; i < type->length; i++) {
    const ups_type *part = upsi_type_part(type, i).type;
    if (upsi_type_has_gaps(part, counts_padding)) return true;
    used += part->size;
  }
  return type->length && used < type->size && (counts_padding || !upsi_type_is_natural(type));
}

bool upsi_type_converts(const ups_type *from, const ups_type *to) {
  if (upsi_type_equal(from, to)) return true;
  if (upsi_type_is_scalar(from) && upsi_type_is_scalar(to))
    return !upsi_type_is_complex(from) || upsi_type_is_complex(to) || to->kind == UPS_BOOL;
  if (!from->length || from->length != to->length) return false;
  for (size_t i = 0; i < from->length; i++)
    if (!upsi_type_converts(upsi_type_part(from, i).type, upsi_type_part(to, i).type)) return false;
  return true;
}

static size_t width_rank(const ups_type *type) {
  const size_t family = upsi_type_is_complex(type)  ? 3
                        : type->kind >= UPS_FLOAT16 ? 2
                                                    : type->kind != UPS_BOOL;
  return family * 32 + type->size;
}

const ups_type *upsi_type_wider(const ups_type *a, const ups_type *b) {
  if (!upsi_type_is_scalar(a) || !upsi_type_is_scalar(b)) return b;
  const ups_type *wider = width_rank(a) > width_rank(b) ? a : b;
  const bool has_double = a->kind == UPS_FLOAT64 || b->kind == UPS_FLOAT64;
  return wider->kind == UPS_COMPLEX64 && has_double ? &scalars[UPS_COMPLEX128] : wider;
}

static size_t stored_fields(const ups_type *type) { return type->kind == UPSI_ARRAY ? 1 : type->length; }

void ups_type_free(ups_type *type) {
  if (!type || !upsi_release(type)) return;
  for (size_t i = 0; i < stored_fields(type); i++) ups_type_free((ups_type *)type->fields[i].type);
  free(type);
}

// Copies `draft`, with its fields and their names, into one allocation, and names it after its contents.
static ups_status finish(const ups_type *draft, const ups_field *fields, ups_type **type, ups_error **error) {
  const size_t size = draft->size, alignment = draft->alignment, count = stored_fields(draft);
  if (!size || size > UPSI_MAX_STATE)
    return upsi_refuse(error, "a type's size must be from 1 to the limit of %d bytes", UPSI_MAX_STATE);
  if (!alignment || alignment > UPSI_MAX_ALIGNMENT || (alignment & (alignment - 1)) || size % alignment)
    return upsi_refuse(error, "alignment %zu must be a power of two, at most %d, that divides the size %zu",
                       alignment, UPSI_MAX_ALIGNMENT, size);
  size_t name_bytes = 0, depth = 0;
  for (size_t i = 0; i < count; i++) {
    if (fields[i].name) name_bytes += strlen(fields[i].name) + 1;
    if (fields[i].type->depth > depth) depth = fields[i].type->depth;
  }
  if (depth >= UPSI_MAX_DEPTH)
    return upsi_refuse(error, "types may be nested at most %d deep", UPSI_MAX_DEPTH);

  ups_type *made = malloc(sizeof *made + count * sizeof *fields + name_bytes);
  if (!made) return upsi_no_memory(error);
  *made = *draft;
  made->refs = 1;
  made->depth = depth + 1;
  made->fields = (ups_field *)(made + 1);
  char *names = (char *)(made->fields + count);
  const uint64_t header[] = {(uint64_t)draft->kind, size, alignment, draft->length};
  uint64_t crc = upsi_crc(0, header, sizeof header);
  for (size_t i = 0; i < count; i++) {
    made->fields[i] = (ups_field){NULL, upsi_retain(fields[i].type), fields[i].offset};
    crc = upsi_crc(crc, &fields[i].offset, sizeof fields[i].offset);
    crc = upsi_crc(crc, fields[i].type->c_name, strlen(fields[i].type->c_name) + 1);
    if (!fields[i].name) continue;
    const size_t name_size = strlen(fields[i].name) + 1;
    made->fields[i].name = memcpy(names, fields[i].name, name_size);
    crc = upsi_crc(crc, names, name_size);
    names += name_size;
  }
  (void)snprintf(made->c_name, sizeof made->c_name, "ups_t%016" PRIx64, crc);
  *type = made;
  return UPS_OK;
}

static ups_status check_field(const ups_field *fields, size_t i, size_t size, ups_error **error) {
  const ups_field field = fields[i];
  if (!field.type) return upsi_refuse(error, "the type of field %zu is NULL", i);
  if (!field.name != !fields[0].name) return upsi_refuse(error, "give every field a name, or none");
  if (field.name && !upsi_is_identifier(field.name))
    return upsi_refuse(error, "the name of field %zu, \"%s\", is not a C identifier", i, field.name);
  for (size_t earlier = 0; field.name && earlier < i; earlier++)
    if (!strcmp(field.name, fields[earlier].name))
      return upsi_refuse(error, "two fields have the name \"%s\"", field.name);
  if (i && field.offset < fields[i - 1].offset + fields[i - 1].type->size)
    return upsi_refuse(error, "field %zu at offset %zu overlaps or precedes the one before", i, field.offset);
  if (field.offset > size || field.type->size > size - field.offset)
    return upsi_refuse(error, "field %zu at offset %zu ends past the struct's size of %zu bytes", i,
                       field.offset, size);
  return UPS_OK;
}

ups_status ups_type_new_struct(const ups_field *fields, size_t field_count, size_t size, size_t alignment,
                               ups_type **type, ups_error **error) {
  UPSI_START(type);
  if (!field_count || field_count > UPSI_MAX_STATE)
    return upsi_refuse(error, "a struct has from 1 to %d fields", UPSI_MAX_STATE);
  UPSI_REQUIRE(fields);
  size_t strictest = 1;
  bool packed = false;
  for (size_t i = 0; i < field_count; i++) {
    UPSI_TRY(check_field(fields, i, size, error));
    const size_t wanted = fields[i].type->alignment;
    packed |= (fields[i].offset | size) % wanted != 0;
    if (wanted > strictest) strictest = wanted;
  }
  if (!alignment) alignment = packed ? 1 : strictest;
  const ups_type draft = {
      .kind = UPSI_STRUCT, .size = size, .alignment = alignment, .label = "struct", .length = field_count};
  return finish(&draft, fields, type, error);
}

ups_status ups_type_new_array(const ups_type *element, size_t length, ups_type **type, ups_error **error) {
  UPSI_START(type);
  UPSI_REQUIRE(element);
  const ups_type draft = {.kind = UPSI_ARRAY,
                          .size = length > UPSI_MAX_STATE ? SIZE_MAX : length * element->size,
                          .alignment = element->alignment,
                          .label = "array",
                          .length = length};
  return finish(&draft, &(ups_field){.type = element}, type, error);
}

ups_status ups_type_new_opaque(size_t size, size_t alignment, ups_type **type, ups_error **error) {
  UPSI_START(type);
  const ups_type draft = {.kind = UPSI_OPAQUE, .size = size, .alignment = alignment, .label = "opaque"};
  return finish(&draft, NULL, type, error);
}

ups_status upsi_type_new_tuple(const ups_type *const *parts, size_t count, ups_type **type,
                               ups_error **error) {
  ups_field *fields = calloc(count + 1, sizeof *fields);
  if (!fields) return upsi_no_memory(error);
  size_t end = 0, alignment = 1;
  for (size_t i = 0; i < count; i++) {
    fields[i] = (ups_field){NULL, parts[i], upsi_round_up(end, parts[i]->alignment)};
    end = fields[i].offset + parts[i]->size;
    if (parts[i]->alignment > alignment) alignment = parts[i]->alignment;
  }
  const ups_status status =
      ups_type_new_struct(fields, count, upsi_round_up(end, alignment), alignment, type, error);
  free(fields);
  return status;
}

ups_status upsi_type_new_working(const ups_type *from, const ups_type *to, ups_type **working,
                                 ups_error **error) {
  if (!upsi_type_is_tuple(to)) {
    const ups_type *wider = upsi_type_wider(from, to);
    *working = upsi_retain(upsi_type_is_half(wider) ? &scalars[UPS_FLOAT32] : wider);
    return UPS_OK;
  }
  ups_type **parts = calloc(to->length, sizeof(ups_type *));
  if (!parts) return upsi_no_memory(error);
  ups_status status = UPS_OK;
  bool changed = false;
  for (size_t i = 0; !status && i < to->length; i++) {
    status = upsi_type_new_working(upsi_type_part(from, i).type, to->fields[i].type, &parts[i], error);
    changed |= parts[i] != to->fields[i].type;
  }
  if (!status && changed)
    status = upsi_type_new_tuple((const ups_type *const *)parts, to->length, working, error);
  else if (!status)
    *working = upsi_retain(to);
  for (size_t i = 0; i < to->length; i++) ups_type_free(parts[i]);
  free(parts);
  return status;
}
