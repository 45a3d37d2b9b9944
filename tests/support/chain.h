// A buffer that runs keep changing in place, and its twin on the host. Every step can be undone, so one wrong
// item in any run shows at the end. Threads may each work on a chain of their own.
#ifndef TEST_CHAIN_H
#define TEST_CHAIN_H
#include "backend.h"

// STEP_DIFFERENCE undoes STEP_SCAN. STEP_WIDE_SCAN takes the words in pairs, and so lays scratch out
// otherwise.
typedef enum step { STEP_SCAN, STEP_DIFFERENCE, STEP_WIDE_SCAN, STEPS } step;
// NULL after failing the current test.
ups_plan *step_plan(ups_context *owner, step kind, uint64_t flags);

typedef struct chain {
  uint32_t *words, *expected;
  uint64_t count;
  ups_run_options options;
} chain;

// A count of words that spans several tiles.
uint64_t chain_length(void);
// In the memory of `context`.
chain chain_new(uint64_t count, uint32_t seed, void *stream);
// Leaves the stream alone, and frees the scratch.
void chain_free(chain *self);
// From now on, runs get scratch of the caller's that is enough for `plan`, and for those given before.
void chain_own_scratch(chain *self, const ups_plan *plan);

// A step on the first `count` words of the buffer, of the twin, and of both.
bool chain_run(const chain *self, const ups_plan *plan, step kind, uint64_t count);
void chain_expect(chain *self, step kind, uint64_t count);
void chain_step(chain *self, const ups_plan *plan, step kind, uint64_t count);
// Waits for the stream. Fails the current test unless the buffer and its twin agree.
bool chain_check(const chain *self);

// As `error` and succeeded(), for any thread.
extern _Thread_local ups_error *own_error;
bool worked(ups_status status);
#endif
