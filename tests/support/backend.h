// The backend that a test program runs on, and its seeded choices. The environment sets them:
//   UPSWEEP_TEST_TIER         host (the default), gpu, emulator, or jit, which builds plans and runs none
//   UPSWEEP_TEST_REQUIRE_GPU  1 makes the gpu tier fail, and not skip, where there is no GPU
//   UPSWEEP_TEST_SEED         a number
//   UPSWEEP_TEST_SMALL        1 keeps inputs small enough for a race checker
#ifndef TEST_BACKEND_H
#define TEST_BACKEND_H
#include "tap.h"
#include <upsweep.h>

typedef enum test_tier { TIER_HOST, TIER_GPU, TIER_EMULATOR, TIER_JIT } test_tier;
extern test_tier tier;
extern bool keep_small;
extern ups_context *context;

// Opens `context`, or ends the program as skipped.
void suite_begin(void);
// Frees all that was kept and returns the program's exit status.
int suite_end(void);
// The tier's target, for a test that opens a context of its own.
const char *tier_target(void);
// `context`, except on the jit tier, where calls take one architecture after another.
ups_context *plan_context(void);
// Has suite_end call `release` on `object`, which it returns.
void *keep(void *object, void (*release)(void *));
// Zeroed memory, to free with free().
void *allocate(size_t size);
// One text after the other, kept until suite_end.
const char *joined(const char *first, const char *second);

// Give &error to a call, and its status to one of the next three, which free the error.
extern ups_error *error;
// Bails out if the call failed.
void must(ups_status status);
// Fails the current test if the call failed.
bool succeeded(ups_status status);
// Fails the current test unless the call gave `expected`, with a message of one line that holds `word`.
bool refused(ups_status status, ups_status expected, const char *word);

uint64_t random_bits(void);
uint64_t random_below(uint64_t limit);
void random_fill(void *bytes, size_t size);
// From 1 to `most`, spread evenly over the magnitudes, and mostly at or beside a size that a tile could have.
uint64_t random_size(uint64_t most);
// One of `choices` for a row of a table of tests. Each run of that many rows gets every choice once, in an
// order that depends on the seed and on `column`.
unsigned cover(size_t row, unsigned column, unsigned choices);

// USUAL inputs fill the largest tiles and span several groups of them. LARGE ones reach the top level of the
// look-back.
typedef enum reach { USUAL, LARGE } reach;
// The most items of that size that this tier should work on.
uint64_t most_items(size_t item_size, reach how_far);
// Sets `size` for a step of FOR_SIZES. False after the last step, after a failure, and on the jit tier.
bool next_size(uint64_t step, uint64_t *size, size_t item_size, reach how_far);
// Loops over 0, 1, 2, random sizes and one close to most_items.
#define FOR_SIZES(n, item_size, how_far)                                                                     \
  for (uint64_t n = 0, n##_step = 0; next_size(n##_step, &(n), item_size, how_far); n##_step++)
#endif
