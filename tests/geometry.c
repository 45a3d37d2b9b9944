// Whatever the shape, a launch fits the smallest GPU and its tiles cover the job. The other tests see only
// the limits of the GPU at hand.
#include "cuda/tuning.h"
#include "support/backend.h"
#include "support/tap.h"
#include <inttypes.h>

static const upsi_gpu_limits sm_75 = {64 << 10, 64 << 10};

static uint64_t random_extent(unsigned bits) { return 1 + random_below((uint64_t)1 << random_below(bits)); }

static bool covers(const upsi_tuning *tuning, const upsi_shape *shape, const upsi_geometry *geometry) {
  const ups_launch *l = &geometry->launch;
  if (tuning->unit->job->iter[UPSI_BEGINS]) return l->groups * l->group >= shape->segments;
  if (!(tuning->unit->job->flags & UPS_AXIS)) {
    const upsi_geometry shorter = upsi_cut(tuning, &(upsi_shape){1, random_below(shape->length), 1, 0});
    const bool has_places = !geometry->board_bytes || geometry->board_bytes >= (geometry->blocks[0] - 1) * 32;
    return geometry->blocks[0] * l->per_thread * tuning->threads >= shape->length && has_places &&
           shorter.board_bytes <= geometry->board_bytes;
  }
  const bool shares_lanes = l->bands > 1 || l->steps > 1 || l->is_direct;
  return (uint64_t)l->steps * l->rows >= shape->length && (uint64_t)l->strips * l->columns >= shape->inner &&
         geometry->blocks[0] / l->steps / l->strips * l->slabs >= shape->outer &&
         l->bands * l->band_rows >= l->rows &&
         (!shares_lanes || (size_t)l->bands * l->slabs * l->columns <= tuning->threads);
}

// A plain input is a pointer to items. Any other is a transform that reads a random number of bytes.
static void try_shapes(upsi_job with_input, const ups_type *item, bool is_plain) {
  const ups_iter input = {.kind = is_plain ? UPSI_POINTER : UPSI_TRANSFORM, .type = item};
  with_input.iter[UPSI_INPUT] = &input;
  const upsi_job *job = &with_input;
  const size_t read = is_plain ? item->size : random_below(48);
  const upsi_unit unit = {job,
                          item,
                          .input_bytes = read,
                          .input_grain = read & -read,
                          .gathers = !is_plain && !random_below(3),
                          .scatters = !random_below(4)};
  const upsi_tuning tuning = upsi_tune(&unit, &sm_75);
  for (int trial = 0; trial < 300 && !tap_failing(); trial++) {
    upsi_shape shape = {1, random_extent(31), 1, random_extent(31)};
    if (job->flags & UPS_AXIS)
      shape = (upsi_shape){random_extent(8), random_extent(16), random_extent(16), 0};
    const upsi_geometry geometry = upsi_cut(&tuning, &shape);
    tap_expect(geometry.shared_bytes <= (size_t)sm_75.shared_per_block && covers(&tuning, &shape, &geometry),
               "%zu bytes of shared memory for %" PRIu64 " x %" PRIu64 " x %" PRIu64 " items of %zu bytes",
               geometry.shared_bytes, shape.outer, shape.length, shape.inner, item->size);
  }
}

// Each hop of the running total waits for the one before, and for such items takes most of a millisecond.
static void wide_columns(void) {
  tap_begin("the running total down columns of the widest items makes few hops");
  const ups_type item = {.kind = UPSI_OPAQUE, .size = UPSI_MAX_ITEM, .alignment = 8};
  const ups_iter input = {.kind = UPSI_POINTER, .type = &item};
  const upsi_job job = {UPSI_SCAN, UPS_AXIS, .iter = {&input}};
  const upsi_unit unit = {&job, &item, .input_bytes = item.size};
  const upsi_tuning tuning = upsi_tune(&unit, &sm_75);
  const ups_launch launch = upsi_cut(&tuning, &(upsi_shape){1, 40000, 3, 0}).launch;
  EXPECT(launch.steps >> 2 * launch.look_back_bits < 100);
}

int main(void) {
  const ups_iter pointer = {.kind = UPSI_POINTER, .type = ups_type_scalar(UPS_INT32)};
  const struct {
    const char *name;
    upsi_job job;
  } jobs[] = {
      {"scan", {UPSI_SCAN, .iter = {&pointer}}},
      {"scan by heads", {UPSI_SCAN, .iter = {&pointer, [UPSI_MASK] = &pointer}}},
      {"reduce", {UPSI_REDUCE, .iter = {&pointer}}},
      {"scan along an axis", {UPSI_SCAN, UPS_AXIS, .iter = {&pointer}}},
      {"reduce along an axis", {UPSI_REDUCE, UPS_AXIS, .iter = {&pointer}}},
      {"reduce by offsets", {UPSI_REDUCE, .iter = {&pointer, [UPSI_BEGINS] = &pointer}}},
      {"partition", {UPSI_PARTITION, .iter = {&pointer}}},
      {"difference", {UPSI_DIFFERENCE, .iter = {&pointer}}},
      {"copy", {UPSI_COPY, .iter = {&pointer}}},
  };
  suite_begin();
  for (size_t i = 0; i < LENGTH(jobs); i++) {
    tap_begin("launches of %s fit sm_75, at every item size", jobs[i].name);
    for (size_t size = 1; size <= UPSI_MAX_ITEM; size++)
      for (int form = 0; form < (size <= 32 ? 16 : 2); form++)
        try_shapes(jobs[i].job, &(ups_type){.kind = UPSI_OPAQUE, .size = size, .alignment = 1}, !form);
  }
  wide_columns();
  return suite_end();
}
