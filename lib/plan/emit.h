// The pieces of the source generator. ops/generated.md says what they write.
#ifndef UPSI_EMIT_H
#define UPSI_EMIT_H
#include "plan/generate.h"

typedef struct upsi_emitter {
  upsi_generated *out;
  bool is_cuda;
  ups_error **error;
  // The source's three sections, which grow side by side: types and users' code, the members of ups_args, and
  // the functions that read them.
  upsi_text head, members, body;
  upsi_text emitted; // the names of the types and helpers that are in `head`
  size_t function_count, value_bytes;
  // The description's field that is being written, and the way from there to the current iterator.
  upsi_role role;
  upsi_text path;
} upsi_emitter;

// An identifier, returned by value.
typedef struct upsi_name {
  char text[80];
} upsi_name;

upsi_name upsi_name_of(const char *format, ...) UPSI_PRINTF(1, 2);
// True the first time that it sees `name`.
bool upsi_emit_once(upsi_emitter *e, const char *name);

// Each of these writes its definition unless it is there, and gives its name.
const char *upsi_emit_type(upsi_emitter *e, const ups_type *type);
// A function of one value; "" between equal types.
upsi_name upsi_emit_conversion(upsi_emitter *e, const ups_type *from, const ups_type *to);
upsi_name upsi_emit_builtin(upsi_emitter *e, int32_t builtin, const ups_type *type);
// How generated code reaches part `index` of a struct or an array: "f0" or "e[0]".
upsi_name upsi_member_name(const ups_type *type, size_t index);
// Whether code that visits each part is a loop. Written out, a long array takes the CPU's compiler many
// seconds; on a GPU, that is what keeps it in registers.
static inline bool upsi_emit_loops_over(const upsi_emitter *e, const ups_type *type) {
  return !e->is_cuda && type->kind == UPSI_ARRAY && type->length > 32;
}
#define UPSI_EACH_ELEMENT "for (size_t k = 0; k < %zu; k++) "

// Adds a pointer-sized member to ups_args and returns its offset.
size_t upsi_emit_word(upsi_emitter *e, const char *c_type, const char *name, size_t number);
// Adds a slot named after the current path and `leaf_name`, and its member s<index> of ups_args.
ups_status upsi_emit_slot(upsi_emitter *e, upsi_slot slot, const char *leaf_name, size_t *index);
// Adds the slot that is no member of ups_args.
ups_status upsi_emit_shape_slot(upsi_emitter *e, const upsi_job *job);

// The type as operators see it, which lives as long as the generated source.
ups_status upsi_emit_widened(upsi_emitter *e, const ups_type *type, const ups_type **widened);
// Writes ups_call<id>, as emit_source.h has it, for any operator but a built-in one. A host function's takes
// the function's address first. `callee` is the start of a call, up to the first argument after the state.
ups_status upsi_emit_call(upsi_emitter *e, upsi_signature signature, upsi_name *callee);
// Writes a function `R name(a, x0, x1, ...)` that applies any operator to values of the signature's types.
ups_status upsi_emit_op(upsi_emitter *e, upsi_signature signature, upsi_name *name);

// A function `T name(a, i, leaves...)` or `void name(a, i, T value, leaves...)` for an iterator, which owns
// the slots from `first_slot` up to `end_slot`.
typedef struct upsi_access {
  upsi_name name;
  size_t first_slot, end_slot;
} upsi_access;

ups_status upsi_emit_iter(upsi_emitter *e, const ups_iter *iter, bool writes, upsi_access *access);
bool upsi_slot_is_leaf(const upsi_slot *slot);
// Appends ", T *l3, T *l5" or ", l3, l5" for the access's leaves.
void upsi_emit_leaves(upsi_emitter *e, const upsi_access *access, bool with_types);
#endif
