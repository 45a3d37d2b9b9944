// Blobs that are damaged, ill-formed or past a limit.
#include "saved.h"
#include <sys/mman.h>
#include <sys/resource.h>

static void expect_refusal(ups_bytes blob, ups_status status, const char *word) {
  ups_plan *plan = (ups_plan *)&plan;
  refused(ups_plan_deserialize(context, blob.data, blob.size, &plan, &error), status, word);
  EXPECT(!plan);
}

static void damage(void) {
  const ups_plan *plan = scan_in(new_context(), OP(ADD), 0);
  const ups_bytes blob = save(plan);
  if (!blob.size) tap_bail("there is no blob to damage");
  // The emulator's images are large, and checking one takes time in proportion.
  const size_t step = tier == TIER_EMULATOR || keep_small ? 1 + blob.size / 500 : 1;
  unsigned char *copy = memcpy(keep(allocate(blob.size + 1), free), blob.data, blob.size);

  tap_begin("every truncation is refused, and so is a byte too many");
  for (size_t size = 0; size < blob.size && !tap_failing(); size += size < 512 ? 1 : step) {
    // At the end of its allocation, where a sanitizer sees a read too far.
    void *part = memcpy(allocate(size), blob.data, size);
    expect_refusal((ups_bytes){part, size}, UPS_ERROR_ARGUMENT, "truncated");
    free(part);
  }
  expect_refusal((ups_bytes){copy, blob.size + 1}, UPS_ERROR_ARGUMENT, "damaged");

  tap_begin("every flipped byte is refused");
  for (size_t at = 0; at < blob.size && !tap_failing(); at += at < 512 ? 1 : step) {
    const unsigned char bits = (unsigned char)(1 + random_below(255));
    copy[at] ^= bits;
    expect_refusal((ups_bytes){copy, blob.size}, UPS_ERROR_ARGUMENT,
                   at < FORMAT_AT ? "not a saved plan" : "damaged");
    copy[at] ^= bits;
  }

  tap_begin("a later format and a wrong algorithm tag are refused");
  expect_refusal(altered(blob, FORMAT_AT), UPS_ERROR_UNSUPPORTED, "format version 254");
  expect_refusal(altered(blob, ALGORITHM_AT), UPS_ERROR_ARGUMENT, "algorithm");

  tap_begin("the context and the plan work as before");
  expect_sums(plan, 0);
  expect_sums(expect_origin(open_blob(new_context(), (ups_bytes){copy, blob.size}), "blob"), 0);
}

// ---- Blobs that are written here, from the layout in docs/plans.md ----

enum { TYPE_NODE = 1, OP_NODE, ITER_NODE };
enum { STRUCT_TYPE = 32, ARRAY_TYPE, OPAQUE_TYPE };
enum { BUILTIN = 3, SOURCE, DECLARED, FUNCTION };
enum { POINTER = 1, STRIDED, REVERSE = 6, ZIPPED, OUTPUT_TRANSFORM = 10, CALLBACK = 12, EFFECT };
enum { SCAN = 1, COPY = 5, ROOM = 20 << 20 };
// The nodes that start() writes.
enum { WORD = 1, WORDS = 2, ADD = 3, NEXT = 4 };

static unsigned char *draft;
static size_t draft_size;

static void put_all(const uint32_t *numbers, size_t count) {
  for (size_t i = 0; i < count; i++, draft_size += 4) store_number(draft + draft_size, numbers[i], 4);
}
#define PUT(...) put_all(LIST(uint32_t, __VA_ARGS__))

static void put_bytes(ups_bytes bytes) {
  PUT((uint32_t)bytes.size);
  memcpy(draft + draft_size, bytes.data, bytes.size);
  draft_size += bytes.size;
  draft[draft_size++] = 0;
}

// `code` is left out if it is NULL.
static void put_op(uint32_t form, const char *name, ups_bytes flags, const char *code) {
  PUT(OP_NODE, form);
  put_bytes(text_bytes(name));
  PUT(0, UPS_BY_VALUE, 0);
  put_bytes(flags);
  PUT(code != NULL);
  if (code) put_bytes(text_bytes(code));
}

static const ups_bytes no_flags = {"", 0};

static void start(void) {
  memcpy(draft, "UPSWEEP", 8);
  draft_size = DESCRIPTION_AT + 4;
  PUT(TYPE_NODE, UPS_UINT32, 4, 4, 0);
  PUT(ITER_NODE, POINTER, WORD, 0, 0, 0, 0, 0, 0);
  put_op(BUILTIN, "add", no_flags, NULL);
}

static ups_bytes finish(uint32_t algorithm, uint32_t op, uint32_t output) {
  PUT(0, algorithm, 0, 0, 0, 4, WORDS, op, 0, output);
  store_number(draft + FORMAT_AT, 1, 4);
  store_number(draft + ALGORITHM_AT, algorithm, 4);
  store_number(draft + DESCRIPTION_AT, draft_size - DESCRIPTION_AT - 4, 4);
  draft[draft_size++] = 0;
  put_bytes(no_flags);
  PUT(0);
  return seal(draft, draft_size + CHECKSUM_SIZE);
}

// Ends a scan with that operator and output, expects it to be refused, and starts the next.
static void expect_bad_scan(uint32_t op, uint32_t output, const char *word) {
  expect_refusal(finish(SCAN, op, output), UPS_ERROR_ARGUMENT, word);
  start();
}

static void ill_formed(void) {
  tap_begin("a blob with no image, written from the documented layout, runs");
  start();
  expect_sums(open_blob(new_context(), finish(SCAN, ADD, WORDS)), 0);

  tap_begin("references ahead or to the wrong class, and unused nodes, are refused");
  start();
  expect_bad_scan(ADD, NEXT, "malformed");
  expect_bad_scan(WORDS, WORDS, "malformed");
  PUT(ITER_NODE, REVERSE, 0, 0, 0, 0, 0, 0, 1, NEXT);
  expect_bad_scan(ADD, NEXT, "malformed");
  PUT(TYPE_NODE, UPS_INT8, 1, 1, 0);
  expect_bad_scan(ADD, WORDS, "malformed");

  tap_begin("what no constructor makes is refused");
  const uint32_t iterators[][10] = {
      {ITER_NODE, POINTER, WORD, 2, 0, 0, 0, 0, 0},        {ITER_NODE, STRIDED, WORD, 1, ADD, 0, 0, 0, 0},
      {ITER_NODE, STRIDED, WORD, 1, 0, WORD, 0, 0, 0},     {ITER_NODE, CALLBACK, WORD, 0, 0, 0, 0, 0, 0},
      {ITER_NODE, REVERSE, WORD, 0, 0, 0, 0, 0, 1, WORDS}, {ITER_NODE, EFFECT, 0, 0, ADD, 0, 0, 0, 1, WORDS}};
  for (size_t i = 0; i < LENGTH(iterators); i++) {
    put_all(iterators[i], 9 + iterators[i][8]);
    expect_bad_scan(ADD, NEXT, "malformed");
  }
  const struct {
    uint32_t form;
    ups_bytes flags;
    const char *code;
  } ops[] = {{FUNCTION, no_flags, NULL}, {SOURCE, no_flags, NULL},  {DECLARED, no_flags, "x"},
             {UPS_PTX, no_flags, NULL},  {BUILTIN, no_flags, NULL}, {UPS_PTX, {"-O", 3}, "x"},
             {SOURCE, {"-O", 2}, "x"},   {SOURCE, {"-Ix", 4}, "x"}};
  for (size_t i = 0; i < LENGTH(ops); i++) {
    put_op(ops[i].form, "f", ops[i].flags, ops[i].code);
    PUT(ITER_NODE, OUTPUT_TRANSFORM, WORD, 0, NEXT, 0, 0, 0, 1, WORDS);
    expect_bad_scan(ADD, NEXT + 1, "malformed");
  }
  put_op(DECLARED, "f(); int g", no_flags, NULL);
  expect_bad_scan(NEXT, WORDS, "identifier");
  expect_refusal(finish(COPY, ADD, WORDS), UPS_ERROR_ARGUMENT, "malformed");
  start();
  expect_refusal(finish(99, ADD, WORDS), UPS_ERROR_ARGUMENT, "no algorithm 99");
}

static void blobs_past_limits(void) {
  tap_begin("a blob of more than 256 MiB is refused unread");
  const size_t size = (256 << 20) + 1;
  void *unreadable = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (EXPECT(unreadable != MAP_FAILED)) {
    expect_refusal((ups_bytes){unreadable, size}, UPS_ERROR_ARGUMENT, "256 MiB");
    munmap(unreadable, size);
  }

  tap_begin("a description past a limit is refused");
  start();
  PUT(TYPE_NODE, OPAQUE_TYPE, 1025, 1, 0, ITER_NODE, POINTER, NEXT, 0, 0, 0, 0, 0, 0);
  expect_bad_scan(ADD, NEXT + 1, "limit of 1024");
  PUT(TYPE_NODE, ARRAY_TYPE, UINT32_MAX, 4, 1, WORD);
  expect_bad_scan(ADD, WORDS, "limit of 2048");
  for (uint32_t i = 0; i < 100000; i++) PUT(TYPE_NODE, ARRAY_TYPE, 4, 4, 1, i ? NEXT + i - 1 : WORD);
  expect_bad_scan(ADD, WORDS, "32 deep");
  for (uint32_t i = 0; i < 100000; i++)
    PUT(ITER_NODE, REVERSE, 0, 0, 0, 0, 0, 0, 1, i ? NEXT + i - 1 : WORDS);
  expect_bad_scan(ADD, WORDS, "32 deep");
  for (uint32_t i = 0, last = WORDS; i < 30; last = NEXT + i++)
    PUT(ITER_NODE, ZIPPED, 0, 0, 0, 0, 0, 0, 2, last, last);
  expect_bad_scan(ADD, WORDS, "256 parts");
  for (uint32_t i = 0; i < 100000; i++) PUT(TYPE_NODE, OPAQUE_TYPE, 1, 1, 0);
  expect_bad_scan(ADD, WORDS, "malformed");
  PUT(TYPE_NODE, STRUCT_TYPE, 4, 4, UINT32_MAX);
  expect_bad_scan(ADD, WORDS, "malformed");
}

static void source_past_limits(void) {
  tap_begin("too much source is refused, in one piece or by way of many uses");
  const size_t size = (16 << 20) + 1;
  char *text = memset(keep(allocate(size + 1), free), ' ', size);
  start();
  put_op(SOURCE, "f", no_flags, text);
  expect_bad_scan(NEXT, WORDS, "limit");
  ups_op *op = NULL;
  refused(ups_op_new_source(text, "f", NULL, &op, &error), UPS_ERROR_ARGUMENT, "16 MiB");

  text[3 << 20] = 0;
  const ups_op *large = source_op(joined("uint32_t f(uint32_t x) { return x; }", text), "f", NULL);
  const ups_iter *words = pointer_to(TYPE(UINT32)), *chain = words;
  for (int i = 0; i < 30; i++) chain = MAP(large, TYPE(UINT32), chain);
  ups_plan *plan = NULL;
  refused(
      ups_plan_new_scan(context, DESC(scan, .input = chain, .op = OP(ADD), .output = words), &plan, &error),
      UPS_ERROR_ARGUMENT, "64 MiB");
}

int main(void) {
  suite_begin();
  draft = keep(allocate(ROOM), free);
  damage();
  ill_formed();
  // The driver and sanitizers reserve far more address space than they use.
  if (tier == TIER_HOST && !IS_SANITIZED && setrlimit(RLIMIT_AS, &(struct rlimit){1 << 30, 1 << 30}))
    tap_bail("cannot cap the memory");
  blobs_past_limits();
  source_past_limits();
  return suite_end();
}
