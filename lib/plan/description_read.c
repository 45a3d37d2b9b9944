// Rebuilds a job through the checking constructors. Nodes refer only to earlier ones, so nothing recurses.
// Whatever a node's kind does not have is dropped, and the last step, writing the job again, finds it
// missing.
#include "plan/description.h"
#include <stdlib.h>
#include <string.h>

enum { MOST_BLOBS = 1024 };

typedef struct node {
  uint32_t class;
  void *object;
} node;

typedef struct reader {
  upsi_reader in;
  ups_error **error;
  size_t node_count;
  node nodes[UPSI_MAX_NODES];
  union {
    ups_field fields[UPSI_MAX_STATE];
    ups_bytes code[MOST_BLOBS];
    const ups_iter *parts[UPSI_MAX_PARTS];
  };
} reader;

static ups_status malformed(const reader *r) {
  return upsi_refuse(r->error, "the blob's description is malformed");
}

// NULL for the number 0.
static void *get_node(reader *r, uint32_t class) {
  const size_t number = upsi_get_count(&r->in, r->node_count);
  if (number && r->nodes[number - 1].class == class) return r->nodes[number - 1].object;
  r->in.failed |= number != 0;
  return NULL;
}

static ups_status read_type(reader *r, int32_t kind, ups_type **type) {
  const size_t size = upsi_get32(&r->in);
  const size_t alignment = upsi_get32(&r->in);
  const size_t count = upsi_get_count(&r->in, UPSI_COUNT(r->fields));
  for (size_t i = 0; i < count; i++) r->fields[i].type = get_node(r, UPSI_TYPE_NODE);
  for (size_t i = 0; kind == UPSI_STRUCT && i < count; i++) {
    r->fields[i].offset = upsi_get32(&r->in);
    const char *name = upsi_get_string(&r->in);
    r->fields[i].name = *name ? name : NULL;
  }
  if (r->in.failed) return malformed(r);
  if (kind == UPSI_STRUCT) return ups_type_new_struct(r->fields, count, size, alignment, type, r->error);
  if (kind == UPSI_OPAQUE) return ups_type_new_opaque(size, alignment, type, r->error);
  if (kind == UPSI_ARRAY && count && r->fields[0].type)
    return ups_type_new_array(r->fields[0].type, size / r->fields[0].type->size, type, r->error);
  *type = (ups_type *)ups_type_scalar(kind);
  return *type ? UPS_OK : malformed(r);
}

// Whether ups_op_new_source could have left these. It works -D, -U and -I into the text.
static bool is_flat_source(ups_bytes text, ups_bytes flags) {
  const char *list = flags.data;
  size_t at = 0;
  for (; at < flags.size; at += strlen(list + at) + 1)
    if (list[at] == '-' && list[at + 1] && strchr("DUI", list[at + 1])) return false;
  return at == flags.size && strlen(text.data) == text.size;
}

static ups_status read_op(reader *r, int32_t form, ups_op **op) {
  const char *name = upsi_get_string(&r->in);
  ups_op_options options = {.state = get_node(r, UPSI_TYPE_NODE)};
  options.convention = (int32_t)upsi_get_count(&r->in, UPS_BY_POINTER);
  options.calling_thread_only = (int32_t)upsi_get_count(&r->in, 1);
  const ups_bytes flags = upsi_get_bytes(&r->in);
  const size_t count = upsi_get_count(&r->in, UPSI_COUNT(r->code));
  for (size_t i = 0; i < count; i++) r->code[i] = upsi_get_bytes(&r->in);
  if (form == UPSI_BUILTIN) {
    *op = (ups_op *)upsi_builtin_find(name);
    return *op ? UPS_OK : malformed(r);
  }
  const bool is_whole = form == UPSI_SOURCE ? count == 1 && is_flat_source(r->code[0], flags)
                        : form == UPSI_DECLARED
                            ? !count && !flags.size
                            : (form == UPS_LTO_IR || form == UPS_PTX) && count && !flags.size;
  if (r->in.failed || !is_whole) return malformed(r);
  return upsi_op_new(form, name, &options, r->code, count, flags, op, r->error);
}

static ups_status read_iter(reader *r, int32_t kind, ups_iter **iter) {
  ups_iter draft = {.kind = kind, .type = get_node(r, UPSI_TYPE_NODE), .parts = r->parts};
  draft.rank = upsi_get_count(&r->in, kind == UPSI_STRIDED ? UPSI_MAX_RANK : 0);
  draft.op = get_node(r, UPSI_OP_NODE);
  draft.state = get_node(r, UPSI_TYPE_NODE);
  draft.read = get_node(r, UPSI_OP_NODE);
  draft.write = get_node(r, UPSI_OP_NODE);
  draft.part_count = upsi_get_count(&r->in, UPSI_COUNT(r->parts));
  for (size_t i = 0; i < draft.part_count; i++) {
    r->parts[i] = get_node(r, UPSI_ITER_NODE);
    r->in.failed |= !r->parts[i] || r->parts[i]->kind == UPSI_EFFECT;
  }
  const bool is_custom = kind == UPSI_CUSTOM;
  const bool has_op =
      is_custom || kind == UPSI_TRANSFORM || kind == UPSI_OUTPUT_TRANSFORM || kind == UPSI_EFFECT;
  if (r->in.failed || kind == UPSI_CALLBACK || (draft.op && !has_op) ||
      (!is_custom && (draft.state || draft.read || draft.write)))
    return malformed(r);
  return upsi_iter_new(&draft, iter, r->error);
}

static ups_status read_node(reader *r, uint32_t class) {
  const int32_t kind = (int32_t)upsi_get_count(&r->in, INT32_MAX);
  if (class > UPSI_ITER_NODE || r->node_count == UPSI_MAX_NODES) return malformed(r);
  ups_type *type = NULL;
  ups_op *op = NULL;
  ups_iter *iter = NULL;
  UPSI_TRY(class == UPSI_TYPE_NODE ? read_type(r, kind, &type)
           : class == UPSI_OP_NODE ? read_op(r, kind, &op)
                                   : read_iter(r, kind, &iter));
  r->nodes[r->node_count++] = (node){class, type ? (void *)type : op ? (void *)op : iter};
  return UPS_OK;
}

// Whether one of the entry points in algorithms.c makes jobs of this form.
static bool has_entry_point(const upsi_job *job) {
  const ups_iter *input = job->iter[UPSI_INPUT], *output = job->iter[UPSI_OUTPUT];
  const bool is_copy = job->algorithm == UPSI_COPY;
  for (upsi_role role = is_copy ? UPSI_INPUT + 1 : UPSI_INPUT; role < UPSI_ROLES; role++)
    if (job->iter[role] && job->iter[role]->kind == UPSI_EFFECT) return false;
  if (job->accumulator && (is_copy || job->algorithm == UPSI_PARTITION)) return false;
  if (!is_copy) return true;
  return input && output && upsi_type_equal(input->type, output->type) &&
         (input->kind == UPSI_TRANSFORM || (input->kind == UPSI_EFFECT && output->kind == UPSI_DISCARD));
}

// The job borrows from the reader's nodes.
static ups_status read_job(reader *r, upsi_job *job) {
  for (uint32_t class; (class = upsi_get32(&r->in));) UPSI_TRY(read_node(r, class));
  *job = (upsi_job){.algorithm = (int32_t)upsi_get_count(&r->in, INT32_MAX)};
  job->flags = upsi_get64(&r->in);
  job->accumulator = get_node(r, UPSI_TYPE_NODE);
  const size_t roles = upsi_get_count(&r->in, UPSI_ROLES);
  for (upsi_role role = 0; role < roles; role++)
    if (upsi_role_is_op(role))
      job->op[role] = get_node(r, UPSI_OP_NODE);
    else
      job->iter[role] = get_node(r, UPSI_ITER_NODE);
  return r->in.failed || !has_entry_point(job) ? malformed(r) : UPS_OK;
}

static void free_reader(reader *r) {
  for (const node *n = r->nodes; n < r->nodes + r->node_count; n++) {
    if (n->class == UPSI_TYPE_NODE) ups_type_free(n->object);
    if (n->class == UPSI_OP_NODE) ups_op_free(n->object);
    if (n->class == UPSI_ITER_NODE) ups_iter_free(n->object);
  }
  free(r);
}

ups_status upsi_description_read(ups_bytes bytes, upsi_job *job, ups_error **error) {
  reader *r = malloc(sizeof *r);
  if (!r) return upsi_no_memory(error);
  r->in = (upsi_reader){bytes.data, bytes.size, false};
  r->error = error;
  r->node_count = 0;
  upsi_description again = {0};
  ups_status status = read_job(r, job);
  if (!status) status = upsi_description_write(job, &again, error);
  if (!status && !upsi_text_holds(&again.bytes, bytes)) status = malformed(r);
  if (!status) upsi_job_retain(job);
  upsi_description_free(&again);
  free_reader(r);
  return status;
}
