// What the tests of caches, saved plans and late linking share.
#ifndef TEST_SAVED_H
#define TEST_SAVED_H
#include "support/build.h"
#include "support/files.h"
#include "support/trial.h"
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

// A sanitizer's run-time library defines this.
extern void __sanitizer_print_stack_trace(void) __attribute__((weak, visibility("default")));
#define IS_SANITIZED (__sanitizer_print_stack_trace != NULL)

static inline void free_context(void *object) { ups_context_free(object); }
static inline void free_plan(void *object) { ups_plan_free(object); }
static inline void free_op(void *object) { ups_op_free(object); }

// ---- Files ----

static inline const char *use_new_cache(void) {
  const char *folder = new_folder();
  setenv("UPSWEEP_CACHE_DIR", folder, 1);
  return folder;
}

// Automake sets srcdir. Without it, tests run from the top of the source tree.
static inline const char *fixture_path(const char *name) {
  return joined(getenv("srcdir") ? getenv("srcdir") : ".", joined("/tests/fixtures/", name));
}

// The exit status of a child, or minus the signal that ended it.
static inline int outcome_of(pid_t child) {
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) != child) tap_bail("cannot start or wait for a process");
  return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

// ---- Contexts ----

static inline ups_context *context_for(const char *target, const char *toolkit_path) {
  ups_context *made = NULL;
  must(ups_context_new(target, &(ups_context_options){sizeof(ups_context_options), toolkit_path}, &made,
                       &error));
  return keep(made, free_context);
}

// The tier's target, with one architecture.
static inline const char *one_target(void) { return tier == TIER_JIT ? "sm_90" : tier_target(); }
// Its memory cache is empty.
static inline ups_context *new_context(void) { return context_for(one_target(), NULL); }

// A toolkit path at which NVRTC, and if asked nvJitLink, is an empty file, so that any use of it fails.
static inline const char *broken_toolkit(bool linker_too) {
  static const char *const names[] = {"/libnvrtc.so.12", "/libnvrtc.so.13", "/libnvJitLink.so.12",
                                      "/libnvJitLink.so.13"};
  const char *folder = new_folder();
  for (size_t i = 0; i < (linker_too ? 4 : 2); i++) write_file(joined(folder, names[i]), text_bytes(""));
  return folder;
}

// ---- Plans ----

// These give NULL, and fail the current test, if the library refuses.
static inline const ups_plan *scan_in(ups_context *target, const ups_op *op, uint64_t flags) {
  const ups_iter *words = pointer_to(TYPE(UINT32));
  ups_plan *plan = NULL;
  succeeded(ups_plan_new_scan(target, DESC(scan, .input = words, .op = op, .output = words, .flags = flags),
                              &plan, &error));
  return keep(plan, free_plan);
}

static inline ups_bytes save(const ups_plan *plan) {
  void *blob = NULL;
  size_t size = 0;
  succeeded(ups_plan_serialize(plan, &blob, &size, &error));
  return (ups_bytes){keep(blob, ups_blob_free), size};
}

static inline const ups_plan *open_blob(ups_context *target, ups_bytes blob) {
  ups_plan *plan = NULL;
  succeeded(ups_plan_deserialize(target, blob.data, blob.size, &plan, &error));
  return keep(plan, free_plan);
}

static inline const ups_plan *link_with(const ups_plan *plan, const ups_op *op) {
  ups_plan *linked = NULL;
  succeeded(ups_plan_link(plan, op, &linked, &error));
  return keep(linked, free_plan);
}

static inline const ups_op *declared_op(const char *name, const ups_op_options *options) {
  ups_op *op = NULL;
  must(ups_op_new_declared(name, options, &op, &error));
  return keep(op, free_op);
}

static inline const ups_op *code_op(int32_t format, ups_bytes code, const char *name,
                                    const ups_op_options *options) {
  ups_op *op = NULL;
  must(ups_op_new_code(format, code.data, code.size, name, options, &op, &error));
  return keep(op, free_op);
}

static inline const ups_plan *expect_origin(const ups_plan *plan, const char *expected) {
  const char *origin = plan ? ups_plan_info(plan, UPS_PLAN_ORIGIN) : "nowhere";
  tap_expect(!strcmp(origin, expected), "the plan came from %s, not from %s", origin, expected);
  return plan;
}

// Runs a scan of uint32 whose operator is a + b + extra.
static inline void expect_sums(const ups_plan *plan, uint32_t extra) {
  enum { COUNT = 5000 };
  uint32_t *items = pass(pass_random(TYPE(UINT32), COUNT));
  run(plan, COUNT);
  for (size_t i = 1; i < COUNT; i++) items[i] += items[i - 1] + extra;
  verify();
}

// ---- The saved form, as docs/plans.md gives it ----

enum { FORMAT_AT = 8, ALGORITHM_AT = 12, SIZE_AT = 16, DESCRIPTION_AT = 24, CHECKSUM_SIZE = 8 };

static inline void store_number(unsigned char *to, uint64_t number, size_t size) {
  for (size_t i = 0; i < size; i++) to[i] = (unsigned char)(number >> 8 * i);
}

// The offset past the byte string at `at`.
static inline size_t after_string(ups_bytes blob, size_t at) {
  const unsigned char *length = (const unsigned char *)blob.data + at;
  return at + 4 + (length[0] | length[1] << 8 | length[2] << 16 | (size_t)length[3] << 24) + 1;
}

// The offset of the first image's stamp, which its code follows.
static inline size_t stamp_at(ups_bytes blob) {
  return after_string(blob, after_string(blob, after_string(blob, DESCRIPTION_AT)) + 4);
}

// Writes the size and the checksum.
static inline ups_bytes seal(unsigned char *blob, size_t size) {
  store_number(blob + SIZE_AT, size, 8);
  uint64_t crc = UINT64_MAX;
  for (size_t i = 0; i < size - CHECKSUM_SIZE; i++) {
    crc ^= blob[i];
    for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (-(crc & 1) & 0xC96C5795D7870F42U);
  }
  store_number(blob + size - CHECKSUM_SIZE, ~crc, CHECKSUM_SIZE);
  return (ups_bytes){blob, size};
}

// A sound copy, with one byte inverted.
static inline ups_bytes altered(ups_bytes blob, size_t at) {
  unsigned char *copy = memcpy(keep(allocate(blob.size), free), blob.data, blob.size);
  copy[at] ^= 0xFF;
  return seal(copy, blob.size);
}

static inline ups_bytes with_unloadable_image(ups_bytes blob) {
  return altered(blob, stamp_at(blob) + 8 + 4);
}
#endif
