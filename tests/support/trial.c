#include "trial.h"
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { POISON = 0xA5, GUARD = 256, MOST_BUFFERS = 64, MOST_ARGS = 128, SHOWN_BYTES = 32 };

typedef struct buffer {
  unsigned char *host, *target; // the whole allocations
  size_t front, size, whole, item_size;
  const char *name;
  same_items *same;
  bool uploaded;
} buffer;

static struct trial {
  buffer buffers[MOST_BUFFERS];
  ups_arg args[MOST_ARGS];
  unsigned char values[8192];
  size_t buffer_count, arg_count, values_size, scratch_offset;
  uint64_t count;
  bool wants_scratch, ran;
  char note[256];
} trial;
static unsigned trials;

void *buffer_at(const ups_type *type, uint64_t count, size_t offset) {
  if (trial.buffer_count == MOST_BUFFERS) tap_bail("too many buffers");
  buffer *b = &trial.buffers[trial.buffer_count++];
  // Guards show stray writes but hide stray reads from the sanitizers, so every third trial goes without.
  size_t guard = trials % 3 == 2 && count ? 0 : GUARD;
  *b = (buffer){.front = guard + offset, .item_size = ups_type_size(type), .name = "a buffer"};
  b->size = count * b->item_size;
  b->whole = b->front + b->size + guard;
  b->host = aligned_alloc(GUARD, (b->whole / GUARD + 1) * GUARD);
  if (!b->host) tap_bail("out of memory");
  memset(b->host, POISON, b->whole);
  if (tier != TIER_JIT) must(ups_context_alloc(context, b->whole, (void **)&b->target, &error));
  return b->host + b->front;
}

void *buffer_of(const ups_type *type, uint64_t count) {
  size_t alignment = ups_type_alignment(type);
  return buffer_at(type, count, trials % 2 ? random_below(128 / alignment) * alignment : 0);
}

static buffer *find(const void *mirror) {
  for (buffer *b = trial.buffers; b < trial.buffers + trial.buffer_count; b++)
    if (b->host + b->front == mirror) return b;
  tap_bail("not the mirror of a buffer");
}

ups_arg buffer_arg(const void *mirror) {
  const buffer *b = find(mirror);
  return (ups_arg){b->target ? b->target + b->front : NULL, b->size};
}

void buffer_compare_with(const void *mirror, same_items *same) { find(mirror)->same = same; }

void buffer_fetch(void *mirror) {
  ups_arg from = buffer_arg(mirror);
  if (trial.ran) must(ups_context_copy(context, mirror, from.data, from.size, NULL, &error));
}

void pass_arg(ups_arg arg) {
  if (trial.arg_count == MOST_ARGS) tap_bail("too many arguments");
  trial.args[trial.arg_count++] = arg;
}

void *pass(void *mirror) {
  pass_arg(buffer_arg(mirror));
  return mirror;
}

void *pass_poisoned(const ups_type *type, uint64_t count) { return pass(buffer_of(type, count)); }

void *pass_random(const ups_type *type, uint64_t count) {
  void *mirror = pass_poisoned(type, count);
  random_fill(mirror, count * ups_type_size(type));
  return mirror;
}

void *pass_items(const ups_type *type, uint64_t count, const void *items) {
  return memcpy(pass_poisoned(type, count), items, count * ups_type_size(type));
}

void pass_value(const void *value, size_t size) {
  if (size > sizeof trial.values - trial.values_size) tap_bail("too many values");
  pass_arg((ups_arg){memcpy(trial.values + trial.values_size, value, size), size});
  trial.values_size += size;
}

uint64_t pass_count(uint64_t bound) {
  uint64_t choices[] = {0, bound, bound + 1000, random_below(bound), random_below(bound), random_size(bound)};
  uint64_t count = choices[random_below(LENGTH(choices))];
  pass_items(ups_type_scalar(UPS_UINT64), 1, &count);
  trial_note("count on the target %" PRIu64, count);
  return count < bound ? count : bound;
}

void use_scratch_at(size_t offset) {
  trial.wants_scratch = true;
  trial.scratch_offset = offset;
}

void trial_note(const char *text, ...) {
  size_t used = strlen(trial.note);
  used += used + 3 < sizeof trial.note ? (size_t)sprintf(trial.note + used, ", ") : 0;
  va_list values;
  va_start(values, text);
  vsnprintf(trial.note + used, sizeof trial.note - used, text, values);
  va_end(values);
}

static bool anything(const void *got, const void *expected) { return got && expected; }

static ups_run_options scratch_for(const ups_plan *plan, uint64_t count) {
  size_t size = 0, offset = trial.wants_scratch ? trial.scratch_offset : random_below(64);
  succeeded(ups_plan_scratch_size(plan, count, trial.args, trial.arg_count, &size, &error));
  unsigned char *mirror = buffer_at(ups_type_scalar(UPS_UINT8), size, offset);
  // Small words look like the tags of recent runs.
  for (size_t i = 0; i < size; i++) mirror[i] = trial.wants_scratch ? 0xFF : i % 4 ? 0 : random_below(3);
  find(mirror)->name = "scratch";
  buffer_compare_with(mirror, anything);
  trial_note("caller's scratch");
  return (ups_run_options){
      .size = sizeof(ups_run_options), .scratch = buffer_arg(mirror).data, .scratch_size = size};
}

static void name_after_slot(buffer *b, const ups_plan *plan) {
  ups_slot slot = {.size = sizeof slot};
  for (size_t i = 0; i < trial.arg_count; i++)
    if (trial.args[i].data == b->target + b->front && ups_plan_slot(plan, i, &slot, NULL) == UPS_OK)
      b->name = slot.name;
}

static ups_status launch(const ups_plan *plan, uint64_t count, const ups_run_options *options) {
  for (buffer *b = trial.buffers; b < trial.buffers + trial.buffer_count; b++) {
    name_after_slot(b, plan);
    if (!b->uploaded) must(ups_context_copy(context, b->target, b->host, b->whole, NULL, &error));
    b->uploaded = true;
  }
  trial.count = count;
  trial.ran = true;
  return ups_plan_run(plan, count, trial.args, trial.arg_count, options, &error);
}

static void describe_trial(void) {
  tap_note("in a run on %" PRIu64 " items%s", trial.count, trial.note);
  for (const buffer *b = trial.buffers; b < trial.buffers + trial.buffer_count; b++)
    tap_note("  %s: %zu items of %zu bytes, %zu bytes off alignment", b->name, b->size / b->item_size,
             b->item_size, b->front % GUARD);
}

bool run(const ups_plan *plan, uint64_t count) {
  trial.ran = false;
  if (plan && tier != TIER_JIT) {
    bool affordable = trial.buffer_count < MOST_BUFFERS / 2 && count <= most_items(1, LARGE) / 4;
    bool own_scratch = trial.wants_scratch || (affordable && random_below(4) == 0);
    ups_run_options options = own_scratch ? scratch_for(plan, count) : (ups_run_options){0};
    trial.ran = succeeded(launch(plan, count, own_scratch ? &options : NULL));
    if (!trial.ran) describe_trial();
  }
  // The library must have copied the values by now.
  memset(trial.values, POISON, trial.values_size);
  trial.arg_count = trial.values_size = 0;
  trial.wants_scratch = false;
  return trial.ran;
}

void run_refused(const ups_plan *plan, uint64_t count, ups_status expected, const char *word) {
  if (plan && tier != TIER_JIT) refused(launch(plan, count, NULL), expected, word);
  verify();
}

static void note_bytes(const char *label, const unsigned char *bytes, size_t size) {
  char text[3 * SHOWN_BYTES + 1] = "";
  for (size_t i = 0; i < size && i < SHOWN_BYTES; i++) sprintf(text + 3 * i, " %02x", bytes[i]);
  tap_note("  %-8s%s", label, text);
}

static bool guard_is_intact(const buffer *b, const unsigned char *got, size_t from, size_t to) {
  while (from < to && got[from] == POISON) from++;
  return tap_expect(from == to, "%s: a write outside it, at byte %td", b->name, (ptrdiff_t)(from - b->front));
}

static bool items_match(const buffer *b, const unsigned char *got, const unsigned char *expected) {
  size_t size = b->item_size, wrong = 0, first = 0, last = 0;
  for (size_t at = 0; at < b->size; at += size) {
    if (!memcmp(got + at, expected + at, size) || (b->same && b->same(got + at, expected + at))) continue;
    if (!wrong++) first = at;
    last = at;
  }
  if (tap_expect(!wrong, "%s: %zu wrong items, from index %zu to %zu", b->name, wrong, first / size,
                 last / size))
    return true;
  size_t skipped = 0;
  while (size - skipped > SHOWN_BYTES && got[first + skipped] == expected[first + skipped]) skipped++;
  tap_note("  the first of them, from its byte %zu (%02x is poison):", skipped, POISON);
  note_bytes("got", got + first + skipped, size - skipped);
  note_bytes("expected", expected + first + skipped, size - skipped);
  return false;
}

static bool matches_mirror(const buffer *b) {
  unsigned char *got = aligned_alloc(GUARD, (b->whole / GUARD + 1) * GUARD);
  if (!got) tap_bail("out of memory");
  if (!succeeded(ups_context_copy(context, got, b->target, b->whole, NULL, &error))) {
    describe_trial();
    tap_bail("the device is lost");
  }
  bool matches = !memcmp(got, b->host, b->whole) || (items_match(b, got + b->front, b->host + b->front) &&
                                                     guard_is_intact(b, got, 0, b->front) &&
                                                     guard_is_intact(b, got, b->front + b->size, b->whole));
  free(got);
  return matches;
}

void verify(void) {
  bool all_match = true;
  for (size_t i = 0; trial.ran && i < trial.buffer_count; i++) all_match &= matches_mirror(&trial.buffers[i]);
  if (!all_match) describe_trial();
  for (buffer *b = trial.buffers; b < trial.buffers + trial.buffer_count; b++) {
    if (b->target) ups_context_release(context, b->target);
    free(b->host);
  }
  memset(&trial, 0, sizeof trial);
  trials++;
}
