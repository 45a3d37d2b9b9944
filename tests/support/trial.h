// One run of a plan, held against a reference.
//
// A buffer is memory of the target, with a mirror on the host. In two trials of three it lies between
// poisoned guard zones. Tests see only the mirror: they fill it, call run(), have the reference work on the
// mirrors, and call verify(). Whatever the reference did not write, the plan must have left alone: inputs,
// guards and the unused parts of outputs.
#ifndef TEST_TRIAL_H
#define TEST_TRIAL_H
#include "backend.h"

// A poisoned buffer that starts `offset` bytes past an aligned address.
void *buffer_at(const ups_type *type, uint64_t count, size_t offset);
// The same at a random offset that suits the type. In half the trials, all such buffers are aligned.
void *buffer_of(const ups_type *type, uint64_t count);
// The buffer as the target sees it.
ups_arg buffer_arg(const void *mirror);
// Replaces the comparison of bytes, for items with padding or NaN, unless `same` is NULL.
typedef bool same_items(const void *got, const void *expected);
void buffer_compare_with(const void *mirror, same_items *same);
// Copies the target's contents into the mirror, and so accepts them.
void buffer_fetch(void *mirror);

// These add the next argument of the run. Those with a result return the mirror.
void *pass(void *mirror);
void *pass_poisoned(const ups_type *type, uint64_t count);
void *pass_random(const ups_type *type, uint64_t count);
void *pass_items(const ups_type *type, uint64_t count, const void *items);
void pass_arg(ups_arg arg);
void pass_value(const void *value, size_t size);
#define PASS(type, ...) pass_value((type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}))
// Passes a uint64_t on the target that is at most `bound`, or else above it, and returns the count it means.
uint64_t pass_count(uint64_t bound);

// Large runs aside, one in four gets the caller's scratch, full of junk. This makes the next get it, as 0xFF
// at `offset`.
void use_scratch_at(size_t offset);
// Adds to the report of a failure.
PRINTF_LIKE(1) void trial_note(const char *text, ...);

// Uploads the buffers that are new and runs the plan on the arguments passed so far. False if the plan is
// NULL, if the run failed, and on the jit tier.
bool run(const ups_plan *plan, uint64_t count);
// As run(), but expects a refusal, and then verifies.
void run_refused(const ups_plan *plan, uint64_t count, ups_status expected, const char *word);
// If there was a run, expects every buffer to equal its mirror. Frees the buffers.
void verify(void);
#endif
