// Scans and reductions of every form, held against one serial reference.
#ifndef TEST_FOLDS_H
#define TEST_FOLDS_H
#include "items.h"

// Beside UPS_EXCLUSIVE, UPS_REVERSE and UPS_AXIS.
enum {
  REDUCE = 1 << 8,
  HOST_INIT = 1 << 9,
  DEVICE_INIT = 1 << 10,
  TOTAL = 1 << 11,
  HEADS = 1 << 12,
  KEYS = 1 << 13,
  RISING_KEYS = 1 << 14, // with a same_key that is not symmetric
  DEVICE_COUNT = 1 << 15
};

typedef struct fold {
  const item_kind *kind;
  unsigned form, options;
  const ups_plan *plan;
} fold;

typedef struct shape {
  uint64_t outer, length, inner;
} shape;
#define FLAT(length) ((shape){1, length, 1})

uint64_t item_index(shape s, uint64_t lane, uint64_t position);
void pass_shape(shape s);
// Extents from 1 to thousands, odd and prime ones among them, with a product of at most `most`.
shape random_shape(uint64_t most);
// Trials on shapes with zero extents, on random ones, and on a few close to most_items.
void fold_shapes(const fold *f, reach how_far);

// For a row of a table: inclusive or exclusive, the source of the initial value, the direction and the total.
unsigned cover_scan_options(size_t row);
// Starts a test and builds its plan.
fold fold_begin(const item_kind *kind, unsigned form, unsigned options);
// One run on random items. A scan may be in place, and its total may replace its initial value.
void fold_trial(const fold *f, shape s);

// Random marks for the starts of segments, from dense to absent. A mark is any byte but 0.
void random_heads(unsigned char *heads, uint64_t count);
// Passes uint16_t keys whose runs start at the marks. Within a run they are equal, or else rise by one.
void pass_keys(const unsigned char *heads, uint64_t count, bool rising);
// The same_key for keys that rise.
const ups_op *rising_keys_op(void);
#endif
