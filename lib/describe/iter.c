#include "describe/describe.h"
#include <stdlib.h>

const ups_type *ups_iter_type(const ups_iter *iter) { return iter ? iter->type : NULL; }

void ups_iter_free(ups_iter *iter) {
  if (!upsi_release(iter)) return;
  for (size_t i = 0; i < iter->part_count; i++) ups_iter_free((ups_iter *)iter->parts[i]);
  ups_type_free((ups_type *)iter->type);
  ups_type_free((ups_type *)iter->state);
  ups_op_free((ups_op *)iter->op);
  ups_op_free((ups_op *)iter->read);
  ups_op_free((ups_op *)iter->write);
  free(iter);
}

// Leaves `readable` and `writable` saying what every part can do.
static ups_status measure_parts(ups_iter *iter, ups_error **error) {
  const int32_t kind = iter->kind;
  const size_t count = iter->part_count;
  const bool takes_any = kind == UPSI_ZIP || kind == UPSI_TRANSFORM || kind == UPSI_EFFECT;
  const size_t wanted = kind == UPSI_PERMUTATION ? 2 : kind == UPSI_REVERSED || kind == UPSI_OUTPUT_TRANSFORM;
  if (takes_any ? !count || count > UPSI_MAX_PARTS : count != wanted)
    return upsi_refuse(error, "this iterator cannot have %zu parts", count);
  if (count && !iter->parts) return upsi_refuse(error, "the array of iterators is NULL");
  iter->readable = iter->writable = true;
  iter->depth = iter->node_count = 1;
  for (size_t i = 0; i < count; i++) {
    const ups_iter *part = iter->parts[i];
    if (!part) return upsi_refuse(error, "the iterator given as part %zu is NULL", i);
    iter->readable &= part->readable;
    iter->writable &= part->writable;
    iter->node_count += part->node_count;
    if (part->depth >= iter->depth) iter->depth = part->depth + 1;
  }
  if (iter->depth > UPSI_MAX_DEPTH)
    return upsi_refuse(error, "iterators may be nested at most %d deep", UPSI_MAX_DEPTH);
  if (iter->node_count > UPSI_MAX_PARTS)
    return upsi_refuse(error, "an iterator may have at most %d parts in all", UPSI_MAX_PARTS);
  return UPS_OK;
}

static ups_status new_item_type(const ups_iter *iter, ups_type **type, ups_error **error) {
  if (iter->kind == UPSI_ZIP) {
    const ups_type *types[UPSI_MAX_PARTS];
    for (size_t i = 0; i < iter->part_count; i++) types[i] = iter->parts[i]->type;
    return upsi_type_new_tuple(types, iter->part_count, type, error);
  }
  const bool reorders = iter->kind == UPSI_REVERSED || iter->kind == UPSI_PERMUTATION;
  *type = upsi_retain(reorders                    ? iter->parts[0]->type
                      : iter->kind == UPSI_EFFECT ? ups_type_scalar(UPS_BOOL)
                                                  : iter->type);
  return *type ? UPS_OK : upsi_refuse(error, "the iterator's type is NULL");
}

static ups_status check_custom(const ups_iter *iter, ups_error **error) {
  if (!iter->state) return upsi_refuse(error, "a custom iterator's state type is NULL");
  if (!iter->op) return upsi_refuse(error, "a custom iterator's advance is NULL");
  const ups_op *const ops[] = {iter->op, iter->read, iter->write};
  for (size_t i = 0; i < UPSI_COUNT(ops); i++)
    if (ops[i] && (ops[i]->convention != UPS_BY_POINTER || ops[i]->state))
      return upsi_refuse(error, "a custom iterator's operator \"%s\" must be UPS_BY_POINTER, with no state",
                         ops[i]->name);
  return UPS_OK;
}

// Applies the rules of the iterator's kind, and settles `readable` and `writable`.
static ups_status check_kind(ups_iter *iter, ups_error **error) {
  switch (iter->kind) {
  case UPSI_POINTER:
  case UPSI_REVERSED:
  case UPSI_ZIP: return UPS_OK;
  case UPSI_STRIDED:
    if (iter->rank && iter->rank <= UPSI_MAX_RANK) return UPS_OK;
    return upsi_refuse(error, "the rank must be from 1 to %d", UPSI_MAX_RANK);
  case UPSI_COUNTING:
    iter->writable = false;
    if (upsi_type_is_integer(iter->type) || iter->type->kind == UPS_FLOAT32 ||
        iter->type->kind == UPS_FLOAT64)
      return UPS_OK;
    return upsi_refuse(error, "a counting iterator cannot have type %s", iter->type->label);
  case UPSI_CONSTANT: iter->writable = false; return UPS_OK;
  case UPSI_DISCARD: iter->readable = false; return UPS_OK;
  case UPSI_PERMUTATION:
    iter->writable = iter->parts[0]->writable;
    if (iter->parts[1]->readable && upsi_type_is_integer(iter->parts[1]->type)) return UPS_OK;
    return upsi_refuse(error, "indices must be an input of an integer type");
  case UPSI_TRANSFORM:
  case UPSI_EFFECT:
    iter->writable = false;
    if (!iter->readable) return upsi_refuse(error, "one of the transform's inputs is output-only");
    return iter->op ? UPS_OK : upsi_refuse(error, "op is NULL");
  case UPSI_OUTPUT_TRANSFORM:
    iter->readable = false;
    if (!iter->writable) return upsi_refuse(error, "the transform's output is input-only");
    return iter->op ? UPS_OK : upsi_refuse(error, "op is NULL");
  case UPSI_CUSTOM:
    iter->readable = iter->read;
    iter->writable = iter->write;
    return check_custom(iter, error);
  case UPSI_CALLBACK:
    iter->readable = iter->get;
    iter->writable = iter->put;
    return UPS_OK;
  default: return upsi_refuse(error, "there is no iterator of kind %d", iter->kind);
  }
}

static ups_status check(ups_iter *iter, ups_error **error) {
  if (iter->type->size > UPSI_MAX_ITEM)
    return upsi_refuse(error, "items of %zu bytes are past the limit of %d", iter->type->size, UPSI_MAX_ITEM);
  UPSI_TRY(check_kind(iter, error));
  if (!iter->readable && !iter->writable)
    return upsi_refuse(error, "the iterator could be neither read nor written");
  return UPS_OK;
}

ups_status upsi_iter_new(const ups_iter *draft, ups_iter **iter, ups_error **error) {
  UPSI_START(iter);
  ups_iter checked = *draft;
  ups_type *type = NULL;
  UPSI_TRY(measure_parts(&checked, error));
  UPSI_TRY(new_item_type(&checked, &type, error));
  checked.type = type;
  const ups_status status = check(&checked, error);
  ups_iter *made = status ? NULL : malloc(sizeof *made + draft->part_count * sizeof(ups_iter *));
  if (!made) {
    ups_type_free(type);
    return status ? status : upsi_no_memory(error);
  }
  *made = checked;
  made->refs = 1;
  const ups_iter **parts = (const ups_iter **)(made + 1);
  for (size_t i = 0; i < draft->part_count; i++) parts[i] = upsi_retain(draft->parts[i]);
  made->parts = parts;
  upsi_retain(made->state);
  upsi_retain(made->op);
  upsi_retain(made->read);
  upsi_retain(made->write);
  *iter = made;
  return UPS_OK;
}

ups_status ups_iter_new_pointer(const ups_type *type, ups_iter **iter, ups_error **error) {
  return upsi_iter_new(&(ups_iter){.kind = UPSI_POINTER, .type = type}, iter, error);
}

ups_status ups_iter_new_strided(const ups_type *type, size_t rank, ups_iter **iter, ups_error **error) {
  return upsi_iter_new(&(ups_iter){.kind = UPSI_STRIDED, .type = type, .rank = rank}, iter, error);
}

ups_status ups_iter_new_counting(const ups_type *type, ups_iter **iter, ups_error **error) {
  return upsi_iter_new(&(ups_iter){.kind = UPSI_COUNTING, .type = type}, iter, error);
}

ups_status ups_iter_new_constant(const ups_type *type, ups_iter **iter, ups_error **error) {
  return upsi_iter_new(&(ups_iter){.kind = UPSI_CONSTANT, .type = type}, iter, error);
}

ups_status ups_iter_new_discard(const ups_type *type, ups_iter **iter, ups_error **error) {
  return upsi_iter_new(&(ups_iter){.kind = UPSI_DISCARD, .type = type}, iter, error);
}

ups_status ups_iter_new_reverse(const ups_iter *base, ups_iter **iter, ups_error **error) {
  return upsi_iter_new(&(ups_iter){.kind = UPSI_REVERSED, .parts = &base, .part_count = 1}, iter, error);
}

ups_status ups_iter_new_zip(const ups_iter *const *parts, size_t part_count, ups_iter **iter,
                            ups_error **error) {
  return upsi_iter_new(&(ups_iter){.kind = UPSI_ZIP, .parts = parts, .part_count = part_count}, iter, error);
}

ups_status ups_iter_new_permutation(const ups_iter *values, const ups_iter *indices, ups_iter **iter,
                                    ups_error **error) {
  const ups_iter *const parts[] = {values, indices};
  return upsi_iter_new(&(ups_iter){.kind = UPSI_PERMUTATION, .parts = parts, .part_count = 2}, iter, error);
}

ups_status ups_iter_new_transform(const ups_iter *const *inputs, size_t input_count, const ups_op *op,
                                  const ups_type *type, ups_iter **iter, ups_error **error) {
  const ups_iter draft = {
      .kind = UPSI_TRANSFORM, .type = type, .op = op, .parts = inputs, .part_count = input_count};
  return upsi_iter_new(&draft, iter, error);
}

ups_status ups_iter_new_output_transform(const ups_iter *output, const ups_op *op, const ups_type *type,
                                         ups_iter **iter, ups_error **error) {
  const ups_iter draft = {
      .kind = UPSI_OUTPUT_TRANSFORM, .type = type, .op = op, .parts = &output, .part_count = 1};
  return upsi_iter_new(&draft, iter, error);
}
