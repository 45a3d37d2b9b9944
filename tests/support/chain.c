#include "chain.h"
#include "build.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

_Thread_local ups_error *own_error;

bool worked(ups_status status) {
  tap_expect(status == UPS_OK, "status %d: %s", status, ups_error_message(own_error));
  ups_error_free(own_error);
  own_error = NULL;
  return status == UPS_OK;
}

ups_plan *step_plan(ups_context *owner, step kind, uint64_t flags) {
  ups_iter *items = NULL;
  ups_plan *plan = NULL;
  worked(ups_iter_new_pointer(kind == STEP_WIDE_SCAN ? TYPE(UINT64) : TYPE(UINT32), &items, &own_error));
  if (kind == STEP_DIFFERENCE)
    worked(ups_plan_new_difference(
        owner, DESC(difference, .input = items, .op = OP(SUB), .output = items, .flags = flags), &plan,
        &own_error));
  else
    worked(ups_plan_new_scan(owner,
                             DESC(scan, .input = items, .op = OP(ADD), .output = items, .flags = flags),
                             &plan, &own_error));
  ups_iter_free(items);
  return plan;
}

uint64_t chain_length(void) { return tier == TIER_EMULATOR ? 10000 : tier == TIER_GPU ? 600000 : 100000; }

chain chain_new(uint64_t count, uint32_t seed, void *stream) {
  const size_t size = count * sizeof(uint32_t);
  chain made = {NULL, allocate(size), count, {.size = sizeof made.options, .stream = stream}};
  for (uint64_t i = 0; i < count; i++) made.expected[i] = seed = seed * 747796405 + 2891336453U;
  void *memory = NULL;
  if (!worked(ups_context_alloc(context, size, &memory, &own_error)) ||
      !worked(ups_context_copy(context, memory, made.expected, size, stream, &own_error)))
    tap_bail("cannot fill a buffer");
  made.words = memory;
  return made;
}

void chain_free(chain *self) {
  ups_context_release(context, self->words);
  ups_context_release(context, self->options.scratch);
  free(self->expected);
}

void chain_own_scratch(chain *self, const ups_plan *plan) {
  size_t size = 0;
  worked(ups_plan_scratch_size(plan, self->count, NULL, 0, &size, &own_error));
  if (size <= self->options.scratch_size) return;
  ups_context_release(context, self->options.scratch);
  self->options.scratch_size = size;
  worked(ups_context_alloc(context, self->options.scratch_size, &self->options.scratch, &own_error));
}

bool chain_run(const chain *self, const ups_plan *plan, step kind, uint64_t count) {
  const ups_arg all = {self->words, self->count * sizeof(uint32_t)};
  return worked(ups_plan_run(plan, kind == STEP_WIDE_SCAN ? count / 2 : count, LIST(ups_arg, all, all),
                             &self->options, &own_error));
}

void chain_expect(chain *self, step kind, uint64_t count) {
  uint32_t *words = self->expected;
  for (uint64_t i = 1; kind == STEP_SCAN && i < count; i++) words[i] += words[i - 1];
  for (uint64_t i = count; kind == STEP_DIFFERENCE && i > 1; i--) words[i - 1] -= words[i - 2];
  for (uint64_t i = 0, sum = 0, pair; kind == STEP_WIDE_SCAN && i + 2 <= count; i += 2) {
    memcpy(&pair, words + i, sizeof pair);
    sum += pair;
    memcpy(words + i, &sum, sizeof sum);
  }
}

void chain_step(chain *self, const ups_plan *plan, step kind, uint64_t count) {
  if (chain_run(self, plan, kind, count)) chain_expect(self, kind, count);
}

bool chain_check(const chain *self) {
  const size_t size = self->count * sizeof(uint32_t);
  uint32_t *words = allocate(size);
  uint64_t right = 0;
  if (worked(ups_context_copy(context, words, self->words, size, self->options.stream, &own_error)))
    while (right < self->count && words[right] == self->expected[right]) right++;
  free(words);
  return tap_expect(right == self->count, "word %" PRIu64 " of %" PRIu64 " is wrong", right, self->count);
}
