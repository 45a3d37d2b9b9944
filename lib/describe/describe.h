// Types, operators and iterators: immutable, reference-counted data that is valid once made.
#ifndef UPSI_DESCRIBE_H
#define UPSI_DESCRIBE_H
#include "error.h"
#include "text.h"
#include <stdatomic.h>

enum {
  UPSI_MAX_ITEM = 1024,
  UPSI_MAX_STATE = 2048,
  UPSI_MAX_ALIGNMENT = 64,
  UPSI_MAX_DEPTH = 32,
  UPSI_MAX_RANK = 32,
  UPSI_MAX_PARTS = 256,
  UPSI_MAX_SOURCE = 16 << 20,
  UPSI_MAX_BLOB = 256 << 20
};

// The first member of every shared object. A count of 0 marks a static object, which is never freed.
typedef atomic_size_t upsi_refs;
// Returns its argument, which may be NULL.
void *upsi_retain(const void *object);
// True if that was the last reference.
bool upsi_release(const void *object);

bool upsi_is_identifier(const char *name);

static inline size_t upsi_round_up(size_t size, size_t step) { return (size + step - 1) / step * step; }

// Kinds of type, after the scalars of upsweep.h.
enum { UPSI_STRUCT = 32, UPSI_ARRAY = 33, UPSI_OPAQUE = 34 };

struct ups_type {
  upsi_refs refs;
  int32_t kind;
  size_t size, alignment, depth;
  const char *label; // for messages: "float32", "struct"
  char c_name[24];   // in generated code; two types are equal if these are
  // A struct has `length` fields. An array has one, repeated `length` times.
  size_t length;
  ups_field *fields;
};

bool upsi_type_equal(const ups_type *a, const ups_type *b);
bool upsi_type_is_scalar(const ups_type *type);
bool upsi_type_is_integer(const ups_type *type); // not bool
bool upsi_type_is_signed(const ups_type *type);  // a signed integer
bool upsi_type_is_half(const ups_type *type);
bool upsi_type_is_complex(const ups_type *type);
// A struct whose fields have no names.
bool upsi_type_is_tuple(const ups_type *type);
// Whether C would lay the struct out like this with no attribute and no filler.
bool upsi_type_is_natural(const ups_type *type);
// Whether any byte belongs to no field. The padding of a natural struct counts only if asked.
bool upsi_type_has_gaps(const ups_type *type, bool counts_padding);
// Part `index` of a struct or an array.
ups_field upsi_type_part(const ups_type *type, size_t index);
bool upsi_type_converts(const ups_type *from, const ups_type *to);
// The scalar that better holds the values of both; `b` on a tie, or if either is no scalar.
const ups_type *upsi_type_wider(const ups_type *a, const ups_type *b);
ups_status upsi_type_new_tuple(const ups_type *const *parts, size_t count, ups_type **type,
                               ups_error **error);
// The type for an operator to work in between two that convert: the wider, with float32 in place of the half
// types, and likewise for each part if `to` is a tuple.
ups_status upsi_type_new_working(const ups_type *from, const ups_type *to, ups_type **working,
                                 ups_error **error);

// Forms of operator, after UPS_LTO_IR and UPS_PTX.
enum { UPSI_BUILTIN = 3, UPSI_SOURCE = 4, UPSI_DECLARED = 5, UPSI_FUNCTION = 6 };

struct ups_op {
  upsi_refs refs;
  int32_t form, builtin, convention;
  bool calling_thread_only;
  const char *name;
  const ups_type *state;
  // Source is one text, with its includes and macro flags already worked in. Compiled code is the operator's
  // blob and then the extra ones. A NUL follows each.
  upsi_text *code;
  size_t code_count;
  upsi_text compile_flags; // what is left for the compiler, each followed by a NUL
  ups_function *function;
};

// Makes any operator but a built-in one from its stored parts. Of `options`, it reads the state, the
// convention and calling_thread_only.
ups_status upsi_op_new(int32_t form, const char *name, const ups_op_options *options, const ups_bytes *code,
                       size_t code_count, ups_bytes compile_flags, ups_op **op, ups_error **error);
// NULL if none has that name.
const ups_op *upsi_builtin_find(const char *name);
// Whether a built-in operator takes `count` arguments of `type`.
bool upsi_builtin_accepts(int32_t builtin, const ups_type *type, size_t count);
// The scalar in which a built-in operator turns arguments of `type` into a `result`, losing as little as can
// be.
const ups_type *upsi_builtin_working_type(int32_t builtin, const ups_type *type, const ups_type *result);
// Whether a built-in operator answers yes or no.
bool upsi_builtin_is_test(int32_t builtin);

// Saved plans hold these numbers.
enum {
  UPSI_POINTER = 1,
  UPSI_STRIDED = 2,
  UPSI_COUNTING = 3,
  UPSI_CONSTANT = 4,
  UPSI_DISCARD = 5,
  UPSI_REVERSED = 6,
  UPSI_ZIP = 7,
  UPSI_PERMUTATION = 8, // parts: values, indices
  UPSI_TRANSFORM = 9,
  UPSI_OUTPUT_TRANSFORM = 10,
  UPSI_CUSTOM = 11,
  UPSI_CALLBACK = 12,
  UPSI_EFFECT = 13 // for-each: a transform whose operator has no result
};

struct ups_iter {
  upsi_refs refs;
  int32_t kind;
  const ups_type *type;
  const ups_type *state;           // custom
  size_t rank;                     // strided
  const ups_op *op, *read, *write; // a custom iterator's `op` is its advance
  ups_function *get, *put, *host_advance;
  const ups_iter *const *parts;
  size_t part_count;
  // Worked out by upsi_iter_new.
  bool readable, writable;
  size_t depth, node_count;
};

// Checks `draft` and copies it. A reverse, zip, permutation or effect gets its type from its parts.
ups_status upsi_iter_new(const ups_iter *draft, ups_iter **iter, ups_error **error);
#endif
