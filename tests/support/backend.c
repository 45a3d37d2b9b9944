#include "backend.h"
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KIB ((uint64_t)1 << 10)
#define MIB ((uint64_t)1 << 20)
enum { EMULATOR_MOST_ITEMS = 100000 };

static const struct {
  const char *name, *target;
  uint64_t random_sizes, most_bytes[2];
} tiers[] = {
    [TIER_HOST] = {"host", "host", 24, {4 * MIB, 20 * MIB}},
    [TIER_GPU] = {"gpu", "cuda", 20, {16 * MIB, 80 * MIB}},
    [TIER_EMULATOR] = {"emulator", "cuda", 10, {128 * KIB, 280 * KIB}},
    [TIER_JIT] = {"jit", "sm_75,sm_90,sm_120", 0, {KIB, KIB}},
};
static const char *const architectures[] = {"sm_75", "sm_90", "sm_120"};

typedef struct kept {
  struct kept *next;
  void *object;
  void (*release)(void *);
} kept;

test_tier tier;
bool keep_small;
ups_context *context;
ups_error *error;
static ups_context *architecture_contexts[LENGTH(architectures)];
static kept *all_kept;
static uint64_t seed = 1, draws;

static bool is_set(const char *variable) {
  const char *value = getenv(variable);
  return value && !strcmp(value, "1");
}

static bool skips_fail(void) { return tier == TIER_GPU && is_set("UPSWEEP_TEST_REQUIRE_GPU"); }

static test_tier tier_named(const char *name) {
  for (size_t i = 0; i < LENGTH(tiers); i++)
    if (!strcmp(name, tiers[i].name)) return (test_tier)i;
  tap_bail("UPSWEEP_TEST_TIER must be host, gpu, emulator or jit");
}

void suite_begin(void) {
  const char *name = getenv("UPSWEEP_TEST_TIER"), *seed_text = getenv("UPSWEEP_TEST_SEED");
  if (name && *name) tier = tier_named(name);
  if (seed_text && *seed_text) seed = strtoull(seed_text, NULL, 0);
  keep_small = is_set("UPSWEEP_TEST_SMALL");

  ups_status status = ups_context_new(tier_target(), NULL, &context, &error);
  bool absent = status == UPS_ERROR_NO_DEVICE || status == UPS_ERROR_UNSUPPORTED;
  if (absent && (tier == TIER_GPU || tier == TIER_JIT) && !skips_fail())
    tap_skip_all(ups_error_message(error));
  must(status);
  tap_note("tier %s on %s, seed %" PRIu64, tiers[tier].name, ups_context_info(context, UPS_CONTEXT_DEVICE),
           seed);
}

int suite_end(void) {
  while (all_kept) {
    kept *first = all_kept;
    all_kept = first->next;
    first->release(first->object);
    free(first);
  }
  for (size_t i = 0; i < LENGTH(architectures); i++) ups_context_free(architecture_contexts[i]);
  ups_context_free(context);
  return tap_done();
}

const char *tier_target(void) { return tiers[tier].target; }

ups_context *plan_context(void) {
  static size_t plans;
  if (tier != TIER_JIT) return context;
  unsigned i = cover(plans++, UINT16_MAX, LENGTH(architectures));
  if (!architecture_contexts[i])
    must(ups_context_new(architectures[i], NULL, &architecture_contexts[i], &error));
  tap_note("for %s", architectures[i]);
  return architecture_contexts[i];
}

void *allocate(size_t size) {
  void *memory = calloc(size ? size : 1, 1);
  if (!memory) tap_bail("out of memory");
  return memory;
}

void *keep(void *object, void (*release)(void *)) {
  kept *entry = allocate(sizeof *entry);
  *entry = (kept){all_kept, object, release};
  all_kept = entry;
  return object;
}

const char *joined(const char *first, const char *second) {
  char *both = NULL;
  if (asprintf(&both, "%s%s", first, second) < 0) tap_bail("out of memory");
  return keep(both, free);
}

static const char *message(void) { return error ? ups_error_message(error) : "(no error object)"; }

static bool forget_error(bool result) {
  ups_error_free(error);
  error = NULL;
  return result;
}

void must(ups_status status) {
  if (!succeeded(status)) tap_bail("a call that the tests depend on failed");
}

bool succeeded(ups_status status) {
  return forget_error(tap_expect(status == UPS_OK && !error, "status %d: %s\n%s", status, message(),
                                 error ? ups_error_log(error) : ""));
}

bool refused(ups_status status, ups_status expected, const char *word) {
  bool right = status == expected && error && strstr(message(), word) && !strchr(message(), '\n');
  return forget_error(tap_expect(right, "expected status %d and \"%s\", got status %d: %s", expected, word,
                                 status, message()));
}

// SplitMix64's output for one position of the seed's sequence.
static uint64_t random_at(uint64_t position) {
  uint64_t x = seed + position * 0x9e3779b97f4a7c15U;
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9U;
  x = (x ^ x >> 27) * 0x94d049bb133111ebU;
  return x ^ x >> 31;
}

uint64_t random_bits(void) { return random_at(++draws); }

uint64_t random_below(uint64_t limit) { return limit ? random_bits() % limit : 0; }

void random_fill(void *bytes, size_t size) {
  unsigned char *to = bytes;
  for (; size >= sizeof(uint64_t); size -= sizeof(uint64_t), to += sizeof(uint64_t))
    memcpy(to, &(uint64_t){random_bits()}, sizeof(uint64_t));
  memcpy(to, &(uint64_t){random_bits()}, size);
}

uint64_t random_size(uint64_t most) {
  if (most < 2) return 1;
  uint64_t magnitude = random_below(64 - (uint64_t)__builtin_clzll(most)), power = (uint64_t)1 << magnitude;
  // A tile is a small number times a power of two.
  uint64_t step = power >> random_below(magnitude < 4 ? magnitude + 1 : 5);
  uint64_t size = power + random_below(power);
  if (random_below(4)) size = size / step * step + random_below(3) - 1;
  return size == 0 || size > most ? 1 + random_below(most) : size;
}

unsigned cover(size_t row, unsigned column, unsigned choices) {
  uint64_t round = ((uint64_t)column + 1) << 40 | row / choices << 20;
  // The rank of the row's random key among those of its round.
  unsigned rank = 0;
  for (unsigned other = 0; other < choices; other++)
    rank += random_at(round + other) < random_at(round + row % choices);
  return rank;
}

uint64_t most_items(size_t item_size, reach how_far) {
  uint64_t bytes = tiers[tier].most_bytes[how_far];
  if (keep_small && bytes > 160 * KIB) bytes = 160 * KIB;
  uint64_t items = bytes / item_size;
  return tier == TIER_EMULATOR && items > EMULATOR_MOST_ITEMS ? EMULATOR_MOST_ITEMS : items;
}

bool next_size(uint64_t step, uint64_t *size, size_t item_size, reach how_far) {
  uint64_t last = 3 + (keep_small ? 4 : tiers[tier].random_sizes), most = most_items(item_size, how_far);
  if (step < 3)
    *size = step;
  else if (step < last)
    *size = random_size(most_items(item_size, USUAL) / 4);
  else
    *size = most - random_below(most / 16);
  return step <= last && tier != TIER_JIT && !tap_failing();
}
