// Which buffers of a run may share memory.
#include "plan/bind.h"
#include <string.h>

static bool collide(const upsi_footprint *a, size_t a_size, const upsi_footprint *b, size_t b_size) {
  if (a->low >= b->high || b->low >= a->high) return false;
  // Strided arrays can interleave, as two columns of one matrix do.
  const uint64_t period = upsi_gcd(a->lattice, b->lattice);
  if (!period) return true;
  const uint64_t gap = (b->origin % period + period - a->origin % period) % period;
  return gap < a_size || gap + b_size > period;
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

static bool may_coincide(const upsi_job *job, const upsi_slot *output, const upsi_slot *other) {
  if (other->is_output) return false;
  if (output->role == UPSI_TOTAL) return other->role == UPSI_INIT;
  return output->role == UPSI_OUTPUT && other->role == UPSI_INPUT && !upsi_job_keeps_rest(job) &&
         !job->op[UPSI_SECOND_OP];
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
      if (!may_coincide(&program->job, &slots[a], &slots[b]) || !coincide(slots, args, binding, a, b))
        return upsi_refuse(error, "%s overlaps %s in a way that this algorithm does not support",
                           slots[a].name.data, slots[b].name.data);
      binding->run.in_place |= slots[a].role == UPSI_OUTPUT;
    }
  }
  return UPS_OK;
}
