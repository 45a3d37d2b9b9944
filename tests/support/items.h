// Item types of many layouts, each with an exact operator that is associative and not commutative. Any bytes
// are a valid item, and no operand is ever forgotten, so one wrong item spoils all that follows it.
#ifndef TEST_ITEMS_H
#define TEST_ITEMS_H
#include "build.h"
#include "trial.h"

enum { MOST_ITEM_BYTES = 1024 };
typedef struct any_item {
  _Alignas(64) unsigned char bytes[MOST_ITEM_BYTES];
} any_item;

// How an operator reaches the library. The host has neither compiled form, and takes a function instead.
enum { BY_POINTER = 1, WITH_STATE = 2, AS_LTO_IR = 4, AS_PTX = 8, FORMS = 12 };

typedef struct item_kind {
  const char *name, *source, *forms_source;
  size_t size;
  const ups_type *(*type)(void);
  same_items *same; // NULL unless there is padding
  // Indexed by BY_POINTER | WITH_STATE.
  ups_function *combine[4], *below[2];
} item_kind;

enum {
  BYTE,
  SHORT,
  THREE_BYTES,
  WORD,
  PACKED,
  LONG,
  PAIR,
  TRIPLE,
  WIDE_PAIR,
  NESTED,
  OPAQUE,
  MATRIX,
  ALIGNED,
  KIBIBYTE,
  ITEM_KINDS
};
extern const item_kind item_kinds[ITEM_KINDS];

// For the name of a test.
const char *form_name(const item_kind *kind, unsigned form);
// The kind's operator. WITH_STATE, it is a * state * b for an item `state`.
const ups_op *combine_op(const item_kind *kind, unsigned form);
// Whether an item's first byte is below a uint32_t state.
const ups_op *below_op(const item_kind *kind, unsigned form);
// The reference for combine_op; `state` may be NULL, and `result` may be an operand.
void combine(const item_kind *kind, const void *state, const void *a, const void *b, void *result);
// If the form has state, passes a random one and returns it; else NULL.
const void *pass_state(const item_kind *kind, unsigned form);
// A buffer of the kind's items, random or poisoned, that is compared without its padding.
unsigned char *pass_kind(const item_kind *kind, uint64_t count, bool random);
#endif
