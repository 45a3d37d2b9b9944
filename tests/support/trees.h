// Nested iterators of uint32_t, each with a reference that reads and writes the mirrors of its buffers.
//
// A tree is spelled in prefix form, as in "reverse zip pointer counting". The leaves are pointer, strided,
// counting, constant, discard, custom, compiled (a custom iterator as LTO-IR, or as functions on the host)
// and callback; reverse, permutation and transform take one tree, and zip takes two.
#ifndef TEST_TREES_H
#define TEST_TREES_H
#include "build.h"
#include "trial.h"

typedef struct tree tree;
// Kept until suite_end.
tree *tree_parse(const char *text, bool is_output);
const ups_iter *tree_iter(const tree *t);
// Passes random arguments for `count` items.
void tree_pass(tree *t, uint64_t count);
uint32_t tree_get(const tree *t, uint64_t i);
void tree_put(tree *t, uint64_t i, uint32_t value);
// Expects of callbacks what verify() expects of buffers.
void tree_verify(tree *t);
#endif
