// Writes each distinct type, operator and iterator once, after the nodes that it refers to.
#include "plan/description.h"
#include <string.h>

// Each use of a source operator is compiled apart, so a short description could ask for a huge source.
enum { MOST_SOURCE_USED = 4 * UPSI_MAX_SOURCE };

typedef struct node {
  const void *object;
  size_t offset, size;
} node;

typedef struct writer {
  upsi_description *result;
  upsi_text *out;
  upsi_text nodes;
  // The numbers of the parts of the nodes that are under way, innermost last.
  upsi_text parts;
  size_t source_used;
  bool too_large;
} writer;

static size_t node_count(const writer *w) { return w->nodes.size / sizeof(node); }

// Nodes are numbered from 1, so 0 means that the object is not written yet.
static uint32_t find(const writer *w, const void *object) {
  const node *nodes = (const node *)w->nodes.data;
  for (size_t i = 0; i < node_count(w); i++)
    if (nodes[i].object == object) return (uint32_t)i + 1;
  return 0;
}

// Numbers the node that was written from `offset` on, or takes it back if an earlier one is the same.
static uint32_t finish(writer *w, const void *object, size_t offset) {
  if (w->out->failed) return 0;
  const node made = {object, offset, w->out->size - offset};
  node *nodes = (node *)w->nodes.data;
  for (size_t i = 0; i < node_count(w); i++) {
    if (nodes[i].size != made.size ||
        memcmp(w->out->data + nodes[i].offset, w->out->data + offset, made.size) != 0)
      continue;
    nodes[i].object = object;
    w->out->size = offset;
    return (uint32_t)i + 1;
  }
  upsi_text_add(&w->nodes, &made, sizeof made);
  w->too_large |= node_count(w) > UPSI_MAX_NODES;
  return (uint32_t)node_count(w);
}

static size_t start(writer *w, size_t class, int32_t kind) {
  const size_t offset = w->out->size;
  upsi_put32(w->out, class);
  upsi_put32(w->out, (size_t)kind);
  return offset;
}

// Moves the numbers from `mark` on into the node.
static void put_parts(writer *w, size_t mark) {
  upsi_put32(w->out, (w->parts.size - mark) / sizeof(uint32_t));
  if (w->parts.size > mark) upsi_text_add(w->out, w->parts.data + mark, w->parts.size - mark);
  w->parts.size = mark;
}

static uint32_t write_type(writer *w, const ups_type *type) {
  if (!type || w->too_large) return 0;
  const uint32_t known = find(w, type);
  if (known) return known;
  const size_t mark = w->parts.size, count = type->kind == UPSI_ARRAY ? 1 : type->length;
  for (size_t i = 0; i < count; i++) upsi_put32(&w->parts, write_type(w, type->fields[i].type));
  const size_t offset = start(w, UPSI_TYPE_NODE, type->kind);
  upsi_put32(w->out, type->size);
  upsi_put32(w->out, type->alignment);
  put_parts(w, mark);
  for (size_t i = 0; type->kind == UPSI_STRUCT && i < count; i++) {
    upsi_put32(w->out, type->fields[i].offset);
    upsi_put_string(w->out, type->fields[i].name ? type->fields[i].name : "");
  }
  return finish(w, type, offset);
}

static bool may_name_file(const char *flag) {
  return flag[0] != '-' || (flag[1] && strchr("ilLB", flag[1])) || strpbrk(flag, "/@,") ||
         strstr(flag, "include");
}

static void note_address(writer *w, ups_function *function) {
  upsi_text_add(&w->result->addresses, &function, sizeof function);
}

static uint32_t write_op(writer *w, const ups_op *op) {
  if (!op || w->too_large) return 0;
  if (op->form == UPSI_FUNCTION) note_address(w, op->function);
  if (op->form == UPSI_SOURCE) w->source_used += op->code[0].size;
  const uint32_t known = find(w, op);
  if (known) return known;
  size_t bytes = w->out->size + op->compile_flags.size;
  for (size_t i = 0; i < op->code_count; i++) bytes += op->code[i].size;
  w->too_large |= bytes > UPSI_MAX_BLOB;
  if (w->too_large) return 0;

  const uint32_t state = write_type(w, op->state);
  const size_t offset = start(w, UPSI_OP_NODE, op->form);
  upsi_put_string(w->out, op->name);
  upsi_put32(w->out, state);
  upsi_put32(w->out, (size_t)op->convention);
  upsi_put32(w->out, op->calling_thread_only);
  const upsi_text *flags = &op->compile_flags;
  upsi_put_bytes(w->out, flags->data, flags->size);
  upsi_put32(w->out, op->code_count);
  for (size_t i = 0; i < op->code_count; i++) upsi_put_bytes(w->out, op->code[i].data, op->code[i].size);
  for (size_t at = 0; at < flags->size; at += strlen(flags->data + at) + 1)
    w->result->names_files |= may_name_file(flags->data + at);
  return finish(w, op, offset);
}

// Visits a shared iterator at each use, for the sake of its addresses. There are at most UPSI_MAX_PARTS uses.
static uint32_t write_iter(writer *w, const ups_iter *iter) {
  if (!iter || w->too_large) return 0;
  if (iter->kind == UPSI_CALLBACK) {
    note_address(w, iter->get);
    note_address(w, iter->put);
  }
  const size_t mark = w->parts.size;
  for (size_t i = 0; i < iter->part_count; i++) upsi_put32(&w->parts, write_iter(w, iter->parts[i]));
  const uint32_t type = upsi_kind_is_typed(iter->kind) ? write_type(w, iter->type) : 0;
  const uint32_t state = write_type(w, iter->state);
  const uint32_t op = write_op(w, iter->op);
  const uint32_t read = write_op(w, iter->read);
  const size_t fields[] = {type, iter->rank, op, state, read, write_op(w, iter->write)};
  const size_t offset = start(w, UPSI_ITER_NODE, iter->kind);
  for (size_t i = 0; i < UPSI_COUNT(fields); i++) upsi_put32(w->out, fields[i]);
  put_parts(w, mark);
  return finish(w, iter, offset);
}

ups_status upsi_description_write(const upsi_job *job, upsi_description *description, ups_error **error) {
  writer w = {description, &description->bytes, .too_large = false};
  const uint32_t accumulator = write_type(&w, job->accumulator);
  // Unused roles at the end are left out, so that a new role does not change any description.
  size_t roles = UPSI_ROLES;
  while (roles && !job->op[roles - 1] && !job->iter[roles - 1]) roles--;
  for (upsi_role role = 0; role < roles; role++)
    upsi_put32(&w.parts,
               upsi_role_is_op(role) ? write_op(&w, job->op[role]) : write_iter(&w, job->iter[role]));
  start(&w, 0, job->algorithm);
  upsi_put64(w.out, job->flags);
  upsi_put32(w.out, accumulator);
  put_parts(&w, 0);
  const bool failed = w.out->failed || w.nodes.failed || w.parts.failed || description->addresses.failed;
  upsi_text_free(&w.nodes);
  upsi_text_free(&w.parts);
  if (failed) return upsi_no_memory(error);
  if (w.source_used > MOST_SOURCE_USED)
    return upsi_refuse(error,
                       "the plan's source, counted at each use of an operator, is past the limit of 64 MiB");
  if (!w.too_large) return UPS_OK;
  return upsi_refuse(error, "the description is past the limit of 256 MiB, or of %d distinct parts",
                     UPSI_MAX_NODES);
}

void upsi_description_free(upsi_description *description) {
  upsi_text_free(&description->bytes);
  upsi_text_free(&description->addresses);
}
