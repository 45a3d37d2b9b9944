// Which buffers of a run may share memory.
#include "plan/bind.h"
#include <string.h>

// Whether `a_bytes` from `a` and `b_bytes` from `b` never meet, though each repeats every `period`.
static bool interleave(uintptr_t a, uint64_t a_bytes, uintptr_t b, uint64_t b_bytes, uint64_t period) {
  if (!period) return false;
  const uint64_t gap = (b % period + period - a % period) % period;
  return gap >= a_bytes && gap + b_bytes <= period;
}

// Strided arrays can interleave item by item or row by row, as columns of one matrix do.
static bool collide(const upsi_footprint *a, size_t a_size, const upsi_footprint *b, size_t b_size) {
  return a->low < b->high && b->low < a->high &&
         !interleave(a->origin, a_size, b->origin, b_size, upsi_gcd(a->lattice, b->lattice)) &&
         !interleave(a->low, a->row_bytes, b->low, b->row_bytes, upsi_gcd(a->row_pitch, b->row_pitch));
}

// Whether item i of the one is item i of the other, for every i.
static bool coincide(const upsi_slot *slots, const ups_arg *args, const upsi_binding *binding, size_t a,
                     size_t b) {
  const upsi_footprint *x = &binding->footprints[a], *y = &binding->footprints[b];
  const upsi_span s = binding->spans[a], t = binding->spans[b];
  if (slots[a].is_scattered || slots[b].is_scattered || slots[a].type->size != slots[b].type->size ||
      x->origin != y->origin || s.end - s.first != t.end - t.first)
    return false;
  const size_t rank = slots[a].iter->rank;
  if (rank <= 1 && slots[b].iter->rank <= 1) return x->step == y->step || s.end - s.first == 1;
  const size_t skipped = sizeof(int64_t); // the offset, which `origin` includes
  return rank == slots[b].iter->rank && !slots[a].reversed_by && !slots[b].reversed_by &&
         !memcmp((const char *)args[a + 1].data + skipped, (const char *)args[b + 1].data + skipped,
                 args[a + 1].size - skipped);
}

// Whether the iterator only passes on the items of its buffers.
static bool is_verbatim(const ups_iter *iter) {
  bool all = iter->kind == UPSI_POINTER || iter->kind == UPSI_STRIDED || iter->kind == UPSI_ZIP;
  for (size_t i = 0; i < iter->part_count; i++) all = all && is_verbatim(iter->parts[i]);
  return all;
}

// A block reads the key before its first, which the block before may have written by then. That is harmless
// if it wrote the same key back: if output `a` takes its items, as they are, from its own memory.
static bool moves_own_items(const upsi_job *job, const upsi_slot *slots, const ups_arg *args,
                            const upsi_binding *binding, size_t a) {
  const ups_iter *input = job->iter[UPSI_INPUT], *output = job->iter[UPSI_OUTPUT];
  if (!is_verbatim(input) || !is_verbatim(output) || !upsi_type_equal(input->type, output->type))
    return false;
  size_t twin = 0;
  for (size_t i = 0; i < a; i++)
    if (slots[i].role == UPSI_OUTPUT && slots[i].kind == UPS_SLOT_BUFFER)
      twin += 1 + (slots[twin].iter && slots[twin].iter->kind == UPSI_STRIDED);
  return slots[twin].role == UPSI_INPUT && coincide(slots, args, binding, a, twin);
}

static bool may_share(const upsi_job *job, const upsi_slot *slots, const ups_arg *args,
                      const upsi_binding *binding, size_t a, size_t b) {
  const upsi_role other = slots[b].role;
  if (slots[b].is_output || !coincide(slots, args, binding, a, b)) return false;
  if (slots[a].role == UPSI_TOTAL) return other == UPSI_INIT;
  if (slots[a].role != UPSI_OUTPUT || upsi_job_keeps_rest(job) || job->op[UPSI_SECOND_OP]) return false;
  if (job->algorithm != UPSI_PARTITION) return other == UPSI_INPUT;
  return other == UPSI_INPUT || other == UPSI_MASK ||
         (other == UPSI_KEYS && moves_own_items(job, slots, args, binding, a));
}

ups_status upsi_check_overlap(const upsi_program *program, const ups_arg *args, size_t scratch_size,
                              upsi_binding *binding, ups_error **error) {
  const upsi_slot *slots = program->generated.slots.slot;
  const size_t count = program->generated.slots.count;
  const upsi_footprint *memory = binding->footprints;
  const uintptr_t scratch = (uintptr_t)binding->run.scratch;
  for (size_t a = 0; a < count; a++) {
    if (scratch && scratch < memory[a].high && memory[a].low < scratch + scratch_size)
      return upsi_refuse(error, "scratch overlaps %s", slots[a].name.data);
    for (size_t b = 0; slots[a].is_output && b < count; b++) {
      if (a == b || !collide(&memory[a], slots[a].type->size, &memory[b], slots[b].type->size)) continue;
      if (!may_share(&program->job, slots, args, binding, a, b))
        return upsi_refuse(error, "%s overlaps %s in a way that this algorithm does not support",
                           slots[a].name.data, slots[b].name.data);
      binding->run.in_place |= slots[a].role == UPSI_OUTPUT;
    }
  }
  return UPS_OK;
}
