// One function per iterator, which reads or writes item i through those of its parts.
#include "plan/emit.h"
#include <stdlib.h>

typedef struct node {
  const ups_iter *iter;
  bool writes, is_scattered;
  upsi_access *access, *parts;
} node;

// Gaps may hold the caller's other fields, as in a view of part of a record. Only the padding of a natural
// struct behind a pointer is written over, as C's assignment would.
static bool skips_gaps(const upsi_slot *slot) {
  return slot->is_output && upsi_type_has_gaps(slot->type, slot->iter->kind == UPSI_STRIDED);
}

bool upsi_slot_is_leaf(const upsi_slot *slot) {
  // The indices of a permutation are read even in an output.
  return slot->iter && slot->iter->kind == UPSI_POINTER && !slot->is_scattered &&
         slot->is_output == upsi_role_is_output(slot->role) && !skips_gaps(slot);
}

void upsi_emit_leaves(upsi_emitter *e, const upsi_access *access, bool with_types) {
  for (size_t i = access->first_slot; i < access->end_slot; i++) {
    const upsi_slot *slot = &e->out->slots.slot[i];
    if (!upsi_slot_is_leaf(slot)) continue;
    upsi_print(&e->body, ", %s%sl%zu", with_types ? slot->type->c_name : "", with_types ? " *" : "", i);
  }
}

// Starts the node's function, which must wait until all its slots and helpers are there.
static void open_function(upsi_emitter *e, const node *n) {
  const char *type = upsi_emit_type(e, n->iter->type);
  n->access->name = upsi_name_of("ups_%s%zu", n->writes ? "write" : "read", e->function_count++);
  n->access->end_slot = e->out->slots.count;
  upsi_print(&e->body, "UPS_FN %s %s(const ups_args *a, uint64_t i", n->writes ? "void" : type,
             n->access->name.text);
  if (n->writes) upsi_print(&e->body, ", %s value", type);
  upsi_emit_leaves(e, n->access, true);
  upsi_print(&e->body, ") {\n  ");
}

// `arguments` are those between `a` and the leaves.
static void call_part(upsi_emitter *e, const node *n, size_t part, const char *arguments) {
  upsi_print(&e->body, "%s(a, %s", n->parts[part].name.text, arguments);
  upsi_emit_leaves(e, &n->parts[part], false);
  upsi_print(&e->body, ")");
}

static ups_status add_value(upsi_emitter *e, const node *n, const ups_type *type, const char *name,
                            size_t *slot) {
  const upsi_slot value = {
      .kind = UPS_SLOT_VALUE, .type = type, .iter = n->iter, .is_scattered = n->is_scattered};
  return upsi_emit_slot(e, value, name, slot);
}

static ups_status add_layout(upsi_emitter *e, const node *n, size_t *slot) {
  ups_type *layout = NULL;
  UPSI_TRY(ups_type_new_array(ups_type_scalar(UPS_INT64), 1 + 2 * n->iter->rank, &layout, e->error));
  const ups_status status = add_value(e, n, layout, ".layout", slot);
  ups_type_free(layout);
  return status;
}

// Copies each part of `value` that has no gap, below `member`, to its place in `*to`.
static void write_fields(upsi_emitter *e, const ups_type *type, upsi_text *member) {
  if (!upsi_type_has_gaps(type, true)) {
    upsi_print(&e->body, ";\n  (*to)%s = value%s", member->data, member->data);
    return;
  }
  const size_t size = member->size;
  for (size_t i = 0; i < type->length; i++) {
    upsi_print(member, ".%s", upsi_member_name(type, i).text);
    if ((e->body.failed |= member->failed)) return;
    write_fields(e, upsi_type_part(type, i).type, member);
    member->size = size;
  }
}

// Pointers, strided arrays, and callbacks, whose items pass through memory.
static ups_status write_memory(upsi_emitter *e, const node *n) {
  const ups_iter *iter = n->iter;
  const char *type = iter->type->c_name;
  const upsi_slot memory = {.kind = iter->kind == UPSI_CALLBACK ? UPS_SLOT_CALLBACK : UPS_SLOT_BUFFER,
                            .type = iter->type,
                            .iter = iter,
                            .is_output = n->writes,
                            .is_scattered = n->is_scattered};
  size_t slot = 0, layout = 0;
  UPSI_TRY(upsi_emit_slot(e, memory, "", &slot));
  if (iter->kind == UPSI_STRIDED) UPSI_TRY(add_layout(e, n, &layout));
  open_function(e, n);
  upsi_name item = upsi_name_of(upsi_slot_is_leaf(&e->out->slots.slot[slot]) ? "*l%zu" : "a->s%zu[i]", slot);
  if (iter->kind == UPSI_STRIDED) {
    upsi_print(&e->body, "const int64_t *layout = a->s%zu.e;\n  int64_t at = layout[0];\n  ", layout);
    for (size_t axis = iter->rank; axis > 1; axis--)
      upsi_print(&e->body, "at += (int64_t)(i %% layout[%zu]) * layout[%zu];\n  i /= layout[%zu];\n  ", axis,
                 iter->rank + axis, axis);
    upsi_print(&e->body, "at += (int64_t)i * layout[%zu];\n  ", iter->rank + 1);
    item = upsi_name_of("*(%s *)((char *)a->s%zu + at)", type, slot);
  }
  if (iter->kind == UPSI_CALLBACK && n->writes) upsi_print(&e->body, "a->written%zu[i] = 1;\n  ", slot);
  if (!skips_gaps(&e->out->slots.slot[slot])) {
    upsi_print(&e->body, n->writes ? "%s = value" : "return %s", item.text);
    return UPS_OK;
  }
  upsi_text member = {0};
  upsi_print(&e->body, "%s *to = &%s", type, item.text);
  write_fields(e, iter->type, &member);
  upsi_text_free(&member);
  return UPS_OK;
}

static ups_status write_sequence(upsi_emitter *e, const node *n) {
  const ups_type *type = n->iter->type;
  const bool counts = n->iter->kind == UPSI_COUNTING;
  size_t slot = 0;
  UPSI_TRY(add_value(e, n, type, counts ? ".start" : "", &slot));
  open_function(e, n);
  if (counts)
    upsi_print(&e->body, "return (%s)((%s)a->s%zu + i)", type->c_name,
               upsi_type_is_integer(type) ? "uint64_t" : "double", slot);
  else
    upsi_print(&e->body, "return a->s%zu", slot);
  return UPS_OK;
}

static ups_status write_reverse(upsi_emitter *e, const node *n) {
  size_t length = 0;
  UPSI_TRY(add_value(e, n, ups_type_scalar(UPS_UINT64), ".length", &length));
  for (size_t i = n->access->first_slot; i < length; i++)
    if (!e->out->slots.slot[i].reversed_by) e->out->slots.slot[i].reversed_by = length;
  open_function(e, n);
  if (!n->writes) upsi_print(&e->body, "return ");
  call_part(e, n, 0, upsi_name_of("a->s%zu - 1 - i%s", length, n->writes ? ", value" : "").text);
  return UPS_OK;
}

static void write_zip(upsi_emitter *e, const node *n) {
  open_function(e, n);
  if (!n->writes) upsi_print(&e->body, "%s value;\n  ", n->iter->type->c_name);
  for (size_t i = 0; i < n->iter->part_count; i++) {
    if (!n->writes) upsi_print(&e->body, "value.f%zu = ", i);
    call_part(e, n, i, n->writes ? upsi_name_of("i, value.f%zu", i).text : "i");
    upsi_print(&e->body, ";\n  ");
  }
  upsi_print(&e->body, n->writes ? "return" : "return value");
}

static void write_permutation(upsi_emitter *e, const node *n) {
  open_function(e, n);
  upsi_print(&e->body, "i = (uint64_t)");
  call_part(e, n, 1, "i");
  upsi_print(&e->body, ";\n  if (!%s_has(a, i)) ", n->parts[0].name.text);
  if (n->writes)
    upsi_print(&e->body, "return;\n  ");
  else
    upsi_print(&e->body, "{ %s none = {0}; return none; }\n  return ", n->iter->type->c_name);
  call_part(e, n, 0, n->writes ? "i, value" : "i");
}

static ups_status write_transform(upsi_emitter *e, const node *n) {
  const ups_iter *iter = n->iter;
  const ups_type *types[UPSI_MAX_PARTS];
  for (size_t i = 0; i < iter->part_count; i++) types[i] = iter->parts[i]->type;
  upsi_signature signature = {.op = iter->op, .arguments = types, .argument_count = iter->part_count};
  if (n->writes) {
    signature.arguments = &iter->type;
    signature.result = iter->parts[0]->type;
  } else if (iter->kind == UPSI_TRANSFORM) {
    signature.result = iter->type;
  }
  signature.is_test = signature.result && signature.result->kind == UPS_BOOL;
  upsi_name apply;
  UPSI_TRY(upsi_emit_op(e, signature, &apply));
  open_function(e, n);
  if (n->writes) {
    call_part(e, n, 0, upsi_name_of("i, %s(a, value)", apply.text).text);
    return UPS_OK;
  }
  upsi_print(&e->body, "return %s(a", apply.text);
  for (size_t i = 0; i < iter->part_count; i++) {
    upsi_print(&e->body, ", ");
    call_part(e, n, i, "i");
  }
  upsi_print(&e->body, ")");
  return UPS_OK;
}

static ups_status write_custom(upsi_emitter *e, const node *n) {
  const ups_iter *iter = n->iter;
  const ups_type *seen = NULL;
  size_t slot = 0;
  UPSI_TRY(add_value(e, n, iter->state, ".state", &slot));
  UPSI_TRY(upsi_emit_widened(e, iter->type, &seen));
  const ups_type *const moving[] = {iter->state, ups_type_scalar(UPS_UINT64)}, *const at[] = {iter->state,
                                                                                              seen};
  upsi_name advance, access;
  UPSI_TRY(upsi_emit_call(e, (upsi_signature){iter->op, moving, 2, .changes_first = true}, &advance));
  const upsi_signature reading = {iter->read, at, 1, seen, .changes_first = true};
  const upsi_signature writing = {iter->write, at, 2, .changes_first = true};
  UPSI_TRY(upsi_emit_call(e, n->writes ? writing : reading, &access));
  open_function(e, n);
  upsi_print(&e->body, "%s state = a->s%zu;\n  %s&state, &i);\n  %s item", iter->state->c_name, slot,
             advance.text, seen->c_name);
  if (n->writes) upsi_print(&e->body, " = %s(value)", upsi_emit_conversion(e, iter->type, seen).text);
  upsi_print(&e->body, ";\n  %s&state, &item)", access.text);
  if (!n->writes)
    upsi_print(&e->body, ";\n  return %s(item)", upsi_emit_conversion(e, seen, iter->type).text);
  return UPS_OK;
}

// Each writer leaves its last statement open.
static ups_status write_node(upsi_emitter *e, const node *n) {
  switch (n->iter->kind) {
  case UPSI_COUNTING:
  case UPSI_CONSTANT: return write_sequence(e, n);
  case UPSI_DISCARD: open_function(e, n); return UPS_OK;
  case UPSI_REVERSED: return write_reverse(e, n);
  case UPSI_ZIP: write_zip(e, n); return UPS_OK;
  case UPSI_PERMUTATION: write_permutation(e, n); return UPS_OK;
  case UPSI_TRANSFORM:
  case UPSI_OUTPUT_TRANSFORM:
  case UPSI_EFFECT: return write_transform(e, n);
  case UPSI_CUSTOM: return write_custom(e, n);
  default: return write_memory(e, n);
  }
}

// For an iterator under a permutation: whether it has an item i.
static void write_bounds(upsi_emitter *e, const node *n) {
  const int32_t kind = n->iter->kind;
  const size_t first = n->access->first_slot, last = n->access->end_slot - 1;
  upsi_print(&e->body, "UPS_FN bool %s_has(const ups_args *a, uint64_t i) { return ", n->access->name.text);
  if (kind == UPSI_REVERSED) {
    upsi_print(&e->body, "i < a->s%zu && %s_has(a, a->s%zu - 1 - i)", last, n->parts[0].name.text, last);
  } else if (kind == UPSI_POINTER || kind == UPSI_STRIDED || kind == UPSI_CALLBACK) {
    upsi_print(&e->body, "i < a->limit%zu", first);
  } else {
    // A permutation is as long as its indices.
    for (size_t i = kind == UPSI_PERMUTATION; i < n->iter->part_count; i++)
      upsi_print(&e->body, "%s_has(a, i) && ", n->parts[i].name.text);
    upsi_print(&e->body, "1");
  }
  upsi_print(&e->body, "; }\n");
}

static ups_status write_tree(upsi_emitter *e, node n) {
  n.access->first_slot = e->out->slots.count;
  n.parts = calloc(n.iter->part_count + 1, sizeof *n.parts);
  if (!n.parts) return upsi_no_memory(e->error);
  const bool permutes = n.iter->kind == UPSI_PERMUTATION;
  const size_t path_size = e->path.size;
  ups_status status = upsi_text_status(&e->path, e->error);
  for (size_t i = 0; !status && i < n.iter->part_count; i++) {
    upsi_print(&e->path, ".%zu", i);
    const bool is_indices = permutes && i == 1;
    status = write_tree(e, (node){n.iter->parts[i], n.writes && !is_indices,
                                  n.is_scattered || (permutes && !is_indices), .access = &n.parts[i]});
    e->path.data[e->path.size = path_size] = 0;
  }
  if (!status) status = write_node(e, &n);
  upsi_print(&e->body, ";\n}\n");
  if (!status && n.is_scattered) write_bounds(e, &n);
  free(n.parts);
  return status;
}

ups_status upsi_emit_iter(upsi_emitter *e, const ups_iter *iter, bool writes, upsi_access *access) {
  return write_tree(e, (node){iter, writes, false, .access = access});
}
