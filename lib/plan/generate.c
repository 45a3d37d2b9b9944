// Writes the functions that stand for a job's roles, and puts the source together.
#include "plan/emit.h"
#include <stdlib.h>

// What kernels call each role, and its type there; 0 stands for ups_item.
static const struct port {
  const char *name;
  int32_t kind;
} ports[UPSI_ROLES] = {
    [UPSI_INPUT] = {"input", 0},
    [UPSI_OP] = {"op", 0},
    [UPSI_SECOND_OP] = {"second_op", 0},
    [UPSI_OUTPUT] = {"output", 0},
    [UPSI_SECOND_OUTPUT] = {"second_output", 0},
    [UPSI_REST] = {"rest", 0},
    [UPSI_COUNTS] = {"counts", UPS_UINT64},
    [UPSI_INIT] = {"init", 0},
    [UPSI_TOTAL] = {"total", 0},
    [UPSI_MASK] = {"mask", UPS_BOOL},
    [UPSI_KEYS] = {"keys", 0},
    [UPSI_SAME_KEY] = {"same_key", 0},
    [UPSI_BEGINS] = {"begins", UPS_INT64},
    [UPSI_ENDS] = {"ends", UPS_INT64},
    [UPSI_ITEM_COUNT] = {"count", UPS_INT64},
};

static upsi_name shouted(upsi_role role) {
  upsi_name name = upsi_name_of("%s", ports[role].name);
  for (char *at = name.text; *at; at++) *at = (char)(*at >= 'a' ? *at - 'a' + 'A' : *at);
  return name;
}

static int leaf_step(const upsi_emitter *e, const upsi_slot *slot) {
  return slot->reversed_by ? -leaf_step(e, &e->out->slots.slot[slot->reversed_by]) : 1;
}

// Writes where in the leaf's memory item `index` is.
static void write_leaf_index(upsi_emitter *e, const upsi_slot *slot, const char *index) {
  if (slot->reversed_by) {
    upsi_print(&e->body, "((a)->s%zu - 1 - ", slot->reversed_by);
    write_leaf_index(e, &e->out->slots.slot[slot->reversed_by], index);
  }
  upsi_print(&e->body, "%s", slot->reversed_by ? ")" : index);
}

// Writes `T ups_<name><suffix>(a, i[, value]`, leaving the parameters open.
static void open_port(upsi_emitter *e, upsi_role role, const ups_type *type, const char *suffix) {
  const bool writes = upsi_role_is_output(role);
  upsi_print(&e->body, "UPS_FN %s ups_%s%s(const ups_args *a, uint64_t i", writes ? "void" : type->c_name,
             ports[role].name, suffix);
  if (writes) upsi_print(&e->body, ", %s value", type->c_name);
}

// Lists the strided arrays that are read or written at the port's own index.
static void write_layouts(upsi_emitter *e, upsi_role role, const upsi_access *access) {
  upsi_print(&e->body, "#define UPS_%s_LAYOUTS(X, a)", shouted(role).text);
  for (size_t i = access->first_slot; i < access->end_slot; i++) {
    const upsi_slot *slot = &e->out->slots.slot[i];
    if (slot->kind == UPS_SLOT_BUFFER && slot->iter->kind == UPSI_STRIDED && !slot->is_scattered &&
        !slot->reversed_by)
      upsi_print(&e->body, " X((a)->s%zu.e, %zu, %zu)", i + 1, slot->iter->rank, slot->type->size);
  }
  upsi_print(&e->body, "\n");
}

// Tells the backend and its kernels how the port reaches memory.
static void describe_port(upsi_emitter *e, upsi_role role, const upsi_access *access) {
  upsi_unit *unit = &e->out->unit;
  bool has_leaves = false, has_state = false, has_others = false;
  for (size_t i = access->first_slot; i < access->end_slot; i++) {
    const upsi_slot *slot = &e->out->slots.slot[i];
    const bool is_leaf = upsi_slot_is_leaf(slot);
    has_leaves |= is_leaf;
    has_state |= !slot->iter;
    has_others |= slot->iter && !is_leaf && (slot->kind != UPS_SLOT_VALUE || slot->iter->kind == UPSI_CUSTOM);
    if (!is_leaf || (role != UPSI_INPUT && role != UPSI_MASK)) continue;
    const size_t size = slot->type->size, grain = size & -size;
    unit->input_bytes += size;
    if (grain > unit->input_grain) unit->input_grain = grain;
  }
  // An operator that is given only an index and state most likely reads an array through that state.
  if (role == UPSI_INPUT) unit->gathers = has_others || (has_state && !has_leaves);
  if (role == UPSI_OUTPUT) unit->scatters = has_others;
  upsi_print(&e->body, "#define UPS_%s_IS_COMPUTED %d\n", shouted(role).text,
             !has_leaves && !has_state && !has_others);
}

// Given ups_<name>_at, writes ups_<name> and the lists of leaves and layouts.
static void finish_port(upsi_emitter *e, upsi_role role, const ups_type *type, const upsi_access *access) {
  const upsi_slot *slots = e->out->slots.slot;
  const bool writes = upsi_role_is_output(role);
  open_port(e, role, type, "");
  upsi_print(&e->body, ") { %sups_%s_at(a, i%s", writes ? "" : "return ", ports[role].name,
             writes ? ", value" : "");
  for (size_t i = access->first_slot; i < access->end_slot; i++) {
    if (!upsi_slot_is_leaf(&slots[i])) continue;
    upsi_print(&e->body, ", a->s%zu + ", i);
    write_leaf_index(e, &slots[i], "i");
  }
  upsi_print(&e->body, "); }\n#define UPS_%s_LEAVES(X, a)", shouted(role).text);
  for (size_t i = access->first_slot; i < access->end_slot; i++) {
    if (!upsi_slot_is_leaf(&slots[i])) continue;
    upsi_print(&e->body, " X(%s, (a)->s%zu, ", slots[i].type->c_name, i);
    write_leaf_index(e, &slots[i], "0");
    upsi_print(&e->body, ", %d, %d)", leaf_step(e, &slots[i]),
               role == UPSI_MASK && e->out->unit.job->iter[UPSI_KEYS]);
  }
  upsi_print(&e->body, "\n");
  write_layouts(e, role, access);
  describe_port(e, role, access);
}

static void write_absent_port(upsi_emitter *e, upsi_role role, const ups_type *type) {
  open_port(e, role, type, "_at");
  if (upsi_role_is_output(role))
    upsi_print(&e->body, ") {}\n");
  else
    upsi_print(&e->body, ") { %s none = {0}; return none; }\n", type->c_name);
  finish_port(e, role, type, &(upsi_access){0});
}

static ups_status write_port(upsi_emitter *e, const ups_iter *iter, const ups_type *type,
                             upsi_access *access) {
  const bool writes = upsi_role_is_output(e->role);
  UPSI_TRY(upsi_emit_iter(e, iter, writes, access));
  open_port(e, e->role, type, "_at");
  upsi_emit_leaves(e, access, true);
  if (writes) {
    upsi_print(&e->body, ") { (%s(a, i, %s(value)", access->name.text,
               upsi_emit_conversion(e, type, iter->type).text);
  } else {
    // A huge unsigned offset is past the end, not before the start.
    const bool saturates = ports[e->role].kind == UPS_INT64 && iter->type->kind == UPS_UINT64;
    upsi_print(&e->body, ") { return %s(%s(a, i",
               saturates ? "ups_saturate" : upsi_emit_conversion(e, iter->type, type).text,
               access->name.text);
  }
  upsi_emit_leaves(e, access, false);
  upsi_print(&e->body, ")); }\n");
  finish_port(e, e->role, type, access);
  return UPS_OK;
}

static void enter_role(upsi_emitter *e, upsi_role role) {
  const char *name = upsi_role_name(e->out->unit.job->algorithm, role);
  e->role = role;
  e->path.size = 0;
  upsi_print(&e->path, "%s", name ? name : "");
}

// Keys reach the kernel as a mask that is set where a run of equal keys starts.
static ups_status write_keys(upsi_emitter *e, const upsi_job *job) {
  const ups_type *key = job->iter[UPSI_KEYS]->type, *flag = ups_type_scalar(UPS_BOOL);
  const ups_op *same = job->op[UPSI_SAME_KEY];
  upsi_access keys;
  upsi_name apply;
  enter_role(e, UPSI_KEYS);
  UPSI_TRY(write_port(e, job->iter[UPSI_KEYS], key, &keys));
  if (same) enter_role(e, UPSI_SAME_KEY);
  const upsi_signature signature = {same ? same : ups_op_builtin(UPS_EQUAL), (const ups_type *[]){key, key},
                                    2, flag, .is_test = true};
  UPSI_TRY(upsi_emit_op(e, signature, &apply));
  open_port(e, UPSI_MASK, flag, "_at");
  upsi_emit_leaves(e, &keys, true);
  upsi_print(&e->body, ") { return !i || !%s(a, ups_keys_at(a, i - 1", apply.text);
  for (size_t i = keys.first_slot; i < keys.end_slot; i++) {
    const upsi_slot *slot = &e->out->slots.slot[i];
    if (upsi_slot_is_leaf(slot)) upsi_print(&e->body, ", l%zu - (%d)", i, leaf_step(e, slot));
  }
  upsi_print(&e->body, "), ups_keys_at(a, i");
  upsi_emit_leaves(e, &keys, false);
  upsi_print(&e->body, ")); }\n");
  finish_port(e, UPSI_MASK, flag, &keys);
  return UPS_OK;
}

static ups_status write_operator(upsi_emitter *e, const upsi_job *job, const ups_type *item) {
  const bool is_test = job->algorithm == UPSI_PARTITION;
  upsi_name apply = {""};
  if (job->op[e->role]) {
    const upsi_signature signature = {job->op[e->role], (const ups_type *[]){item, item}, is_test ? 1 : 2,
                                      is_test ? ups_type_scalar(UPS_BOOL) : item, .is_test = is_test};
    UPSI_TRY(upsi_emit_op(e, signature, &apply));
  }
  const char *name = ports[e->role].name;
  if (is_test)
    upsi_print(&e->body, "UPS_FN bool ups_%s(const ups_args *a, ups_item x) { return %s%s; }\n", name,
               apply.text, *apply.text ? "(a, x)" : "0");
  else if (*apply.text)
    upsi_print(&e->body,
               "UPS_FN ups_item ups_%s(const ups_args *a, ups_item x, ups_item y) { return %s(a, x, y); }\n",
               name, apply.text);
  return UPS_OK;
}

static ups_status write_role(upsi_emitter *e, const upsi_job *job, upsi_role role) {
  const ups_type *item = e->out->unit.item;
  const ups_iter *iter = job->iter[role];
  if (role == UPSI_KEYS || role == UPSI_SAME_KEY) return UPS_OK;
  const bool has_keys = role == UPSI_MASK && job->iter[UPSI_KEYS];
  const bool drops = role == UPSI_REST && !upsi_job_keeps_rest(job);
  upsi_print(&e->body, "#define UPS_HAS_%s %d\n", shouted(role).text,
             (iter && !drops) || job->op[role] || has_keys);
  enter_role(e, role);
  if (upsi_role_is_op(role)) return write_operator(e, job, item);
  const ups_type *type = ports[role].kind ? ups_type_scalar(ports[role].kind) : item;
  upsi_print(&e->body, "#define UPS_%s_IS_PLAIN %d\n", shouted(role).text,
             iter && iter->kind == UPSI_POINTER && upsi_type_equal(iter->type, type) &&
                 !(upsi_role_is_output(role) && upsi_type_has_gaps(type, false)));
  if (has_keys) return write_keys(e, job);
  upsi_access access;
  if (iter) return write_port(e, iter, type, &access);
  write_absent_port(e, role, type);
  return UPS_OK;
}

// Sets every scalar in the variable `path` to 1.
static void write_ones(upsi_emitter *e, const ups_type *type) {
  if (upsi_type_is_scalar(type))
    upsi_print(&e->body, "  %s = %s(1);\n", e->path.data,
               upsi_emit_conversion(e, ups_type_scalar(UPS_UINT8), type).text);
  const size_t path_size = e->path.size;
  for (size_t i = 0; i < type->length && !e->path.failed; i++) {
    upsi_print(&e->path, ".%s", upsi_member_name(type, i).text);
    write_ones(e, upsi_type_part(type, i).type);
    e->path.size = path_size;
  }
}

static ups_status write_roles(upsi_emitter *e, const upsi_job *job) {
  const ups_type *item = e->out->unit.item;
  upsi_print(&e->body, "typedef %s ups_item;\n", upsi_emit_type(e, item));
  upsi_print(&e->body, "#define UPS_EXCLUSIVE %d\n#define UPS_REVERSE %d\n", !!(job->flags & UPS_EXCLUSIVE),
             !!(job->flags & UPS_REVERSE));
  upsi_print(&e->body, "#define UPS_RIGHT %d\n#define UPS_REST_BACKWARD %d\n", !!(job->flags & UPS_RIGHT),
             !!(job->flags & UPS_REST_BACKWARD));
  // A reduce's total is its output, whose slots come before those of init.
  const bool total_leads = job->algorithm == UPSI_REDUCE;
  for (upsi_role role = 0; role < UPSI_ROLES; role++) {
    if (total_leads && role == UPSI_INIT) UPSI_TRY(write_role(e, job, UPSI_TOTAL));
    if (!total_leads || role != UPSI_TOTAL) UPSI_TRY(write_role(e, job, role));
  }

  upsi_print(&e->body, "UPS_FN ups_item ups_empty(const ups_args *a, uint64_t i) {\n"
                       "  ups_item value = ups_init(a, i);\n");
  if (!job->iter[UPSI_INIT] && job->op[UPSI_OP] && job->op[UPSI_OP]->builtin == UPS_MUL) {
    e->path.size = 0;
    upsi_print(&e->path, "value");
    write_ones(e, item);
  }
  upsi_print(&e->body, "  return value;\n}\n");
  return upsi_job_has_shape(job) ? upsi_emit_shape_slot(e, job) : UPS_OK;
}

static ups_status assemble(upsi_emitter *e, const upsi_backend *backend) {
  upsi_generated *out = e->out;
  if (e->head.failed || e->members.failed || e->body.failed || e->emitted.failed || e->path.failed ||
      out->slots.args.failed)
    return upsi_no_memory(e->error);
  if (out->slots.args.size > UPSI_MAX_ARGS)
    return upsi_refuse(e->error, "the plan's addresses and values are past the limit of %d bytes",
                       UPSI_MAX_ARGS);
  upsi_print(&out->source, "#include \"%s/prelude.h\"\n", e->is_cuda ? "cuda" : "host");
  upsi_text_add(&out->source, e->head.data, e->head.size);
  upsi_print(&out->source, "typedef struct {\n%s} ups_args;\n%s", e->members.data, e->body.data);
  out->unit.calls = (const upsi_signature *)out->calls.data;
  out->unit.call_count = out->calls.size / sizeof(upsi_signature);
  backend->finish_source(&out->unit, &out->source);
  out->unit.source = out->source.data;
  return upsi_text_status(&out->source, e->error);
}

ups_status upsi_generate(const upsi_job *job, const upsi_backend *backend, upsi_generated *generated,
                         ups_error **error) {
  ups_type *item = NULL;
  UPSI_TRY(upsi_job_check(job, &item, error));
  generated->unit = (upsi_unit){.job = job, .item = item};
  upsi_emitter e = {.out = generated, .is_cuda = backend->is_cuda, .error = error};
  ups_status status = write_roles(&e, job);
  if (!status) status = assemble(&e, backend);
  upsi_text *const texts[] = {&e.head, &e.members, &e.body, &e.emitted, &e.path};
  for (size_t i = 0; i < UPSI_COUNT(texts); i++) upsi_text_free(texts[i]);
  return status;
}

void upsi_generated_free(upsi_generated *generated) {
  for (size_t i = 0; i < generated->slots.count; i++) {
    ups_type_free((ups_type *)generated->slots.slot[i].type);
    upsi_text_free(&generated->slots.slot[i].name);
  }
  for (size_t i = 0; i < generated->calls.size / sizeof(upsi_signature); i++)
    free((void *)((upsi_signature *)generated->calls.data)[i].arguments);
  for (size_t i = 0; i < generated->types.size / sizeof(ups_type *); i++)
    ups_type_free(((ups_type **)generated->types.data)[i]);
  ups_type_free((ups_type *)generated->unit.item);
  free(generated->slots.slot);
  upsi_text *const texts[] = {&generated->slots.args, &generated->source, &generated->calls,
                              &generated->types};
  for (size_t i = 0; i < UPSI_COUNT(texts); i++) upsi_text_free(texts[i]);
}
