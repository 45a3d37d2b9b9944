#include "trees.h"
#include <stdlib.h>
#include <string.h>

SHARED_SOURCE(
    glue_source, typedef struct { uint32_t first, second; } both;
    uint32_t scramble(const uint32_t *state, uint32_t x) {
      return x * 2654435761U + *state;
    } uint32_t join(both x) { return 3 * x.first + x.second; } both split(uint32_t x) {
      both halves = {x, ~x};
      return halves;
    })

SHARED_SOURCE(
    cursor_source,
    typedef struct {
      uint32_t *at;
      uint64_t step;
    } cursor;
    void cursor_advance(cursor *c, const uint64_t *offset) {
      c->at += *offset * c->step;
    } void cursor_read(cursor *c, uint32_t *result) {
      *result = *c->at;
    } void cursor_write(cursor *c, const uint32_t *value) { *c->at = *value; })

typedef enum tree_kind {
  POINTER,
  STRIDED,
  COUNTING,
  CONSTANT,
  DISCARD,
  CUSTOM,
  COMPILED,
  CALLBACK,
  REVERSE,
  PERMUTATION,
  TRANSFORM,
  ZIPPED
} tree_kind;
static const char *const words[] = {"pointer",  "strided",  "counting", "constant",    "discard",   "custom",
                                    "compiled", "callback", "reverse",  "permutation", "transform", "zip"};
enum { RANK = 3 };

struct tree {
  tree_kind kind;
  bool is_output;
  tree *parts[2];
  // What the last tree_pass chose.
  uint64_t count, step;
  uint32_t value, *items, *called; // `called` is what a callback's functions work on
  int32_t *indices;
  struct {
    int64_t first, extents[RANK], strides[RANK];
  } layout;
};

static tree *parse(const char **text, bool is_output) {
  size_t length = strcspn(*text, " "), kind = 0;
  while (strlen(words[kind]) != length || strncmp(words[kind], *text, length) != 0)
    if (++kind == LENGTH(words)) tap_bail("no iterator at \"%s\"", *text);
  *text += length + ((*text)[length] == ' ');
  tree *t = keep(allocate(sizeof *t), free);
  *t = (tree){.kind = (tree_kind)kind, .is_output = is_output};
  if (kind >= REVERSE) t->parts[0] = parse(text, is_output);
  if (kind == ZIPPED) t->parts[1] = parse(text, is_output);
  return t;
}

tree *tree_parse(const char *text, bool is_output) { return parse(&text, is_output); }

static uint32_t get_item(void *user, uint64_t i) { return ((uint32_t *)user)[i]; }
static void put_item(void *user, uint64_t i, uint32_t value) { ((uint32_t *)user)[i] = value; }

static const ups_op *cursor_op(const tree *t, const char *name, ups_function *function) {
  const ups_op_options *options = OPTIONS(.convention = UPS_BY_POINTER);
  if (t->kind == CUSTOM) return source_op(cursor_source, name, options);
  return tier == TIER_HOST ? function_op(function, options)
                           : compiled_op(UPS_LTO_IR, cursor_source, name, options);
}

static const ups_iter *cursor_iter(const tree *t) {
  return custom(
      DESC(custom, .type = TYPE(UINT32), .state = opaque_of(sizeof(cursor), _Alignof(cursor)),
           .advance = cursor_op(t, "cursor_advance", (ups_function *)cursor_advance),
           .read = t->is_output ? NULL : cursor_op(t, "cursor_read", (ups_function *)cursor_read),
           .write = t->is_output ? cursor_op(t, "cursor_write", (ups_function *)cursor_write) : NULL));
}

static const ups_iter *through(const tree *t, const char *name, const ups_type *state, const ups_iter *base) {
  const ups_op *op = source_op(glue_source, name, OPTIONS(.state = state));
  return t->is_output ? output_through(op, TYPE(UINT32), base) : MAP(op, TYPE(UINT32), base);
}

const ups_iter *tree_iter(const tree *t) {
  const ups_type *word = TYPE(UINT32);
  switch (t->kind) {
  case POINTER: return pointer_to(word);
  case STRIDED: return strided(word, RANK);
  case COUNTING: return counting(word);
  case CONSTANT: return constant(word);
  case DISCARD: return discard(word);
  case CUSTOM:
  case COMPILED: return cursor_iter(t);
  case CALLBACK:
    return callback(word, t->is_output ? NULL : (ups_function *)get_item,
                    t->is_output ? (ups_function *)put_item : NULL);
  case REVERSE: return reversed(tree_iter(t->parts[0]));
  case PERMUTATION: return permuted(tree_iter(t->parts[0]), pointer_to(TYPE(INT32)));
  case TRANSFORM: return through(t, "scramble", word, tree_iter(t->parts[0]));
  default:
    return through(t, t->is_output ? "split" : "join", NULL,
                   ZIP(tree_iter(t->parts[0]), tree_iter(t->parts[1])));
  }
}

// Dimensions lie in memory in a rotated order, some backwards, with gaps; an input's may repeat one item.
static void pass_strided(tree *t) {
  int64_t *extents = t->layout.extents, span = 1 + (int64_t)random_below(2);
  extents[2] = (int64_t)random_size(t->count);
  extents[1] = (int64_t)random_size(t->count / extents[2]);
  extents[0] = ((int64_t)t->count + extents[1] * extents[2] - 1) / (extents[1] * extents[2]);
  t->layout.first = 0;
  for (uint64_t turn = random_below(RANK), i = 0; i < RANK; i++) {
    uint64_t d = (turn + RANK - i) % RANK;
    int64_t sign = !t->is_output && random_below(8) == 0 ? 0 : random_below(3) ? 1 : -1;
    t->layout.strides[d] = sign * span * (int64_t)sizeof(uint32_t);
    if (sign < 0 && t->count) t->layout.first -= (extents[d] - 1) * t->layout.strides[d];
    span *= extents[d];
  }
  t->items = pass_random(TYPE(UINT32), (uint64_t)span);
  pass_value(&t->layout, sizeof t->layout);
}

static void pass_indices(tree *t) {
  t->indices = pass_poisoned(TYPE(INT32), t->count);
  for (uint64_t i = 0; i < t->count; i++) {
    uint64_t other = random_below(i + 1);
    t->indices[i] = t->indices[other];
    t->indices[other] = (int32_t)i;
  }
  const int32_t outside[] = {-1, (int32_t)t->count, INT32_MAX, INT32_MIN};
  for (size_t i = 0; i < LENGTH(outside) && t->count > 8 && t->parts[0]->kind == POINTER; i++)
    t->indices[random_below(t->count)] = outside[i];
}

void tree_pass(tree *t, uint64_t count) {
  size_t size = count * sizeof(uint32_t);
  for (size_t i = 0; i < 2 && t->parts[i]; i++) tree_pass(t->parts[i], count);
  t->count = count;
  t->step = 1;
  // A counting iterator that starts here wraps.
  t->value = random_below(2) ? (uint32_t)random_bits() : UINT32_MAX - (uint32_t)(count / 2);
  switch (t->kind) {
  case POINTER: t->items = pass_random(TYPE(UINT32), count); break;
  case STRIDED: pass_strided(t); break;
  case CUSTOM:
  case COMPILED:
    t->step += random_below(2);
    t->items = buffer_of(TYPE(UINT32), count * t->step);
    random_fill(t->items, size * t->step);
    PASS(cursor, {buffer_arg(t->items).data, t->step});
    break;
  case CALLBACK:
    t->items = allocate(size);
    random_fill(t->items, size);
    t->called = memcpy(allocate(size), t->items, size);
    pass_arg((ups_arg){t->called, count});
    break;
  case REVERSE: PASS(uint64_t, count); break;
  case PERMUTATION: pass_indices(t); break;
  case COUNTING:
  case CONSTANT:
  case TRANSFORM: PASS(uint32_t, t->value); break;
  default: break;
  }
}

static uint32_t *place(const tree *t, uint64_t i) {
  if (t->kind != STRIDED) return &t->items[i * t->step];
  int64_t offset = t->layout.first;
  for (int d = RANK - 1; d >= 0; i /= t->layout.extents[d--])
    offset += (int64_t)(i % t->layout.extents[d]) * t->layout.strides[d];
  return &t->items[offset / (int64_t)sizeof(uint32_t)];
}

uint32_t tree_get(const tree *t, uint64_t i) {
  if (i >= t->count) return 0;
  switch (t->kind) {
  case COUNTING: return t->value + (uint32_t)i;
  case CONSTANT: return t->value;
  case REVERSE: return tree_get(t->parts[0], t->count - 1 - i);
  case PERMUTATION: return tree_get(t->parts[0], (uint64_t)t->indices[i]);
  case TRANSFORM: return scramble(&t->value, tree_get(t->parts[0], i));
  case ZIPPED: return join((both){tree_get(t->parts[0], i), tree_get(t->parts[1], i)});
  default: return *place(t, i);
  }
}

void tree_put(tree *t, uint64_t i, uint32_t value) {
  if (i >= t->count) return;
  switch (t->kind) {
  case DISCARD: break;
  case REVERSE: tree_put(t->parts[0], t->count - 1 - i, value); break;
  case PERMUTATION: tree_put(t->parts[0], (uint64_t)t->indices[i], value); break;
  case TRANSFORM: tree_put(t->parts[0], i, scramble(&t->value, value)); break;
  case ZIPPED:
    tree_put(t->parts[0], i, split(value).first);
    tree_put(t->parts[1], i, split(value).second);
    break;
  default: *place(t, i) = value;
  }
}

void tree_verify(tree *t) {
  for (size_t i = 0; i < 2 && t->parts[i]; i++) tree_verify(t->parts[i]);
  if (t->kind != CALLBACK) return;
  for (size_t i = 0; i < t->count; i++)
    if (!tap_expect(t->called[i] == t->items[i], "callback item %zu of %zu: got %u, expected %u", i,
                    (size_t)t->count, t->called[i], t->items[i]))
      break;
  free(t->items);
  free(t->called);
}
