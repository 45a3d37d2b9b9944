// Flat scans over pointers: every kind of item, form of operator and option.
#include "support/folds.h"
#include <string.h>

static void kinds_and_options(void) {
  for (size_t row = 0; row < ITEM_KINDS + 10; row++) {
    bool first_round = row < ITEM_KINDS;
    const item_kind *kind = &item_kinds[first_round ? row : cover(row, 0, KIBIBYTE)];
    unsigned count = cover(row, 1, 6) ? 0 : DEVICE_COUNT;
    fold f = fold_begin(kind, cover(row, 2, FORMS), cover_scan_options(row) | count);
    bool large = row == BYTE || row == TRIPLE || row == MATRIX;
    FOR_SIZES(n, kind->size, large ? LARGE : USUAL) fold_trial(&f, FLAT(n));
  }
}

static void tile_edges(void) {
  fold f = fold_begin(&item_kinds[WORD], 0, 0);
  FOR_SIZES(n, sizeof(uint32_t), LARGE) fold_trial(&f, FLAT(n));
  uint64_t most = tier == TIER_JIT ? 0 : tier == TIER_EMULATOR || keep_small ? 2048 : 16384;
  for (uint64_t edge = 128; edge <= most && !tap_failing(); edge += edge < 2048 ? 128 : 512)
    for (uint64_t n = edge - 1; n <= edge + 1; n++) fold_trial(&f, FLAT(n));
}

static void chunks(void) {
  const item_kind *kind = &item_kinds[WIDE_PAIR];
  fold f = fold_begin(kind, 0, UPS_EXCLUSIVE | DEVICE_INIT | TOTAL);
  trial_note("one of many chunks, whose total is the next one's init");
  uint64_t n = most_items(kind->size, USUAL);
  unsigned char *input = buffer_of(kind->type(), n), *output = buffer_of(kind->type(), n),
                *carry = buffer_of(kind->type(), 1);
  random_fill(input, n * kind->size);
  for (uint64_t done = 0, length = 0; done < n; done += length, length = random_size((n - done + 1) / 2)) {
    pass_arg((ups_arg){(char *)buffer_arg(input).data + done * kind->size, length * kind->size});
    pass_arg((ups_arg){(char *)buffer_arg(output).data + done * kind->size, length * kind->size});
    pass(pass(carry));
    if (!run(f.plan, length)) break;
  }
  for (uint64_t at = 0; at < n * kind->size; at += kind->size) {
    memcpy(output + at, carry, kind->size);
    combine(kind, NULL, carry, input + at, carry);
  }
  verify();
}

static void registered_name(void) {
  tap_begin("scan with a registered operator, after its name has passed to another");
  const item_kind *kind = &item_kinds[PAIR];
  ups_op *found = NULL;
  must(ups_context_register(context, "mine", OP(MAX), &error));
  must(ups_context_register(context, "mine", combine_op(kind, 0), &error));
  must(ups_context_lookup(context, "mine", &found, &error));
  must(ups_context_register(context, "mine", OP(ADD), &error));
  const ups_iter *items = pointer_to(kind->type());
  fold f = {.kind = kind, .plan = PLAN(scan, .input = items, .op = found, .output = items)};
  ups_op_free(found);
  FOR_SIZES(n, kind->size, USUAL) fold_trial(&f, FLAT(n));
}

static void gpu_scratch_size(void) {
  static const int kinds[] = {BYTE, WORD, MATRIX};
  for (size_t i = 0; i < LENGTH(kinds); i++) {
    const item_kind *kind = &item_kinds[kinds[i]];
    tap_begin("the scratch of a scan of %s is at most a hundredth of an input above 16 MiB", kind->name);
    const ups_iter *items = pointer_to(kind->type());
    const ups_plan *plan = PLAN(scan, .input = items, .op = combine_op(kind, 0), .output = items);
    for (uint64_t bytes = (16 << 20) + 32; plan && bytes < (uint64_t)1 << 36; bytes += bytes / 4) {
      size_t size = SIZE_MAX;
      succeeded(ups_plan_scratch_size(plan, bytes / kind->size, NULL, 0, &size, &error));
      if (!tap_expect(size <= bytes / 100, "%zu bytes of scratch for %zu of input", size, (size_t)bytes))
        break;
    }
  }
}

static void host_scratch_size(void) {
  tap_begin("the scratch of a scan on the CPU stops growing with the input");
  const ups_iter *words = pointer_to(TYPE(UINT32));
  const ups_plan *plan = PLAN(scan, .input = words, .op = OP(ADD), .output = words);
  size_t large = 0, larger = 0;
  succeeded(ups_plan_scratch_size(plan, (uint64_t)1 << 28, NULL, 0, &large, &error));
  succeeded(ups_plan_scratch_size(plan, (uint64_t)1 << 34, NULL, 0, &larger, &error));
  EXPECT(large == larger);
}

int main(void) {
  suite_begin();
  tile_edges();
  kinds_and_options();
  chunks();
  registered_name();
  if (tier == TIER_GPU) gpu_scratch_size();
  if (tier == TIER_HOST) host_scratch_size();
  return suite_end();
}
