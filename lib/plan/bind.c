#include "plan/bind.h"
#include <inttypes.h>
#include <string.h>

static ups_status check_value(const upsi_slot *slot, ups_arg arg, ups_error **error) {
  if (!arg.data) return upsi_refuse(error, "the value for %s is NULL", slot->name.data);
  if (arg.size == slot->type->size) return UPS_OK;
  return upsi_refuse(error, "the value for %s has a size of %zu bytes, but the plan takes %zu",
                     slot->name.data, arg.size, slot->type->size);
}

ups_status upsi_bind_shape(const upsi_program *program, uint64_t count, const ups_arg *args, size_t arg_count,
                           upsi_shape *shape, ups_error **error) {
  const upsi_slots *slots = &program->generated.slots;
  *shape = (upsi_shape){.outer = 1, .length = count, .inner = 1};
  if (upsi_job_has_shape(&program->job)) {
    if (!args || arg_count != slots->count)
      return upsi_refuse(error, "the plan takes %zu arguments, with its shape last", slots->count);
    uint64_t value[2] = {0};
    const ups_arg arg = args[arg_count - 1];
    UPSI_TRY(check_value(&slots->slot[arg_count - 1], arg, error));
    memcpy(value, arg.data, arg.size);
    if (program->job.flags & UPS_AXIS)
      *shape = (upsi_shape){.outer = value[0], .length = count, .inner = value[1]};
    else
      shape->segments = value[0];
  }
  int64_t lanes = 0, items = 0;
  if (__builtin_mul_overflow(shape->outer, shape->inner, &lanes) ||
      __builtin_mul_overflow(lanes, count, &items) || shape->segments > INT64_MAX)
    return upsi_refuse(error, "the number of items in the count and shape overflows 63 bits");
  return UPS_OK;
}

static uint64_t items_of_role(const upsi_job *job, upsi_role role, const upsi_shape *shape) {
  const uint64_t lanes = shape->outer * shape->inner;
  switch (role) {
  case UPSI_COUNTS: return job->op[UPSI_SECOND_OP] ? 2 : 1;
  case UPSI_INIT: return lanes;
  case UPSI_TOTAL: return job->iter[UPSI_BEGINS] ? shape->segments : lanes;
  case UPSI_BEGINS:
  case UPSI_ENDS: return shape->segments;
  case UPSI_ITEM_COUNT: return 1;
  default: return lanes * shape->length;
  }
}

static ups_status check_reach(const upsi_slot *slot, upsi_span span, uint64_t items, ups_error **error) {
  if (span.first == span.end || span.end <= items) return UPS_OK;
  return upsi_refuse(error, "%s is too short: its size allows %" PRIu64 " items, and the run needs %" PRIu64,
                     slot->name.data, items, span.end);
}

static uint64_t magnitude(int64_t stride) { return stride < 0 ? -(uint64_t)stride : (uint64_t)stride; }

// Notes the axis with the longest stride as the rows. Returns whether each axis steps past all the shorter
// ones, which keeps the items apart.
static bool find_rows(const int64_t *extents, const int64_t *strides, size_t rank, size_t size,
                      upsi_footprint *memory) {
  bool apart = true;
  for (size_t axis = 0; axis < rank; axis++) {
    const uint64_t pitch = magnitude(strides[axis]);
    if (extents[axis] == 1) continue;
    uint64_t inside = size;
    for (size_t other = 0; other < rank; other++)
      if (other != axis && magnitude(strides[other]) <= pitch)
        inside += (uint64_t)(extents[other] - 1) * magnitude(strides[other]);
    apart &= pitch >= inside;
    if (pitch > memory->row_pitch) memory->row_pitch = pitch, memory->row_bytes = inside;
  }
  return apart;
}

// The number of items of a strided array, and the memory that they take.
static ups_status measure_strided(const upsi_slot *slot, ups_arg buffer, const int64_t *layout,
                                  uint64_t *items, upsi_footprint *memory, ups_error **error) {
  const size_t rank = slot->iter->rank;
  const int64_t *extents = layout + 1, *strides = extents + rank;
  *items = 0;
  for (size_t axis = 0; axis < rank; axis++)
    if (!extents[axis]) return UPS_OK;
  int64_t count = 1, low = layout[0], high = layout[0], reach = 0;
  bool outside = false;
  for (size_t axis = 0; axis < rank; axis++) {
    const int64_t stride = extents[axis] == 1 ? 0 : strides[axis];
    int64_t *edge = stride < 0 ? &low : &high;
    outside |= extents[axis] < 0 || __builtin_mul_overflow(count, extents[axis], &count) ||
               __builtin_mul_overflow(extents[axis] - 1, stride, &reach) ||
               __builtin_add_overflow(*edge, reach, edge);
    memory->lattice = upsi_gcd(memory->lattice, magnitude(stride));
  }
  if (outside || low < 0 || (uint64_t)high + slot->type->size > buffer.size)
    return upsi_refuse(error, "the layout of %s reaches outside its buffer of %zu bytes", slot->name.data,
                       buffer.size);
  if (!find_rows(extents, strides, rank, slot->type->size, memory) && slot->is_output)
    return upsi_refuse(error, "%s is an output whose strides make its items overlap", slot->name.data);
  *items = (uint64_t)count;
  memory->origin = (uintptr_t)buffer.data + (uint64_t)layout[0];
  memory->step = rank == 1 ? strides[0] : 0;
  memory->low = (uintptr_t)buffer.data + (uint64_t)low;
  memory->high = (uintptr_t)buffer.data + (uint64_t)high + slot->type->size;
  return UPS_OK;
}

// Buffers and callbacks. `backward` says that the role's item 0 is the last of the span.
static ups_status bind_items(const upsi_program *program, size_t index, ups_arg arg, bool backward,
                             upsi_binding *binding, ups_error **error) {
  const upsi_slot *slot = &program->generated.slots.slot[index];
  const size_t size = slot->type->size;
  upsi_span *span = &binding->spans[index];
  upsi_footprint *memory = &binding->footprints[index];
  const bool is_strided = slot->iter->kind == UPSI_STRIDED;
  uint64_t items = slot->kind == UPS_SLOT_CALLBACK ? arg.size : arg.size / size;
  if (is_strided)
    UPSI_TRY(
        measure_strided(slot, arg, (const int64_t *)(binding->args + slot[1].offset), &items, memory, error));
  if (slot->is_scattered) {
    *span = (upsi_span){0, span->first == span->end ? 0 : items};
    memcpy(binding->args + slot->limit_offset, &items, sizeof items);
  }
  if (slot->kind == UPS_SLOT_BUFFER && !arg.data && span->first < span->end)
    return upsi_refuse(error, "the buffer for %s is NULL", slot->name.data);
  UPSI_TRY(check_reach(slot, *span, items, error));
  binding->has_callbacks |= slot->kind == UPS_SLOT_CALLBACK;
  if (slot->kind == UPS_SLOT_CALLBACK || span->first == span->end) {
    *memory = (upsi_footprint){0};
    return UPS_OK;
  }

  memcpy(binding->args + slot->offset, &arg.data, sizeof arg.data);
  const uintptr_t base = (uintptr_t)arg.data;
  if (!is_strided)
    *memory = (upsi_footprint){
        base + span->first * size, base + span->end * size, base, (int64_t)size, size, size, size};
  if ((memory->origin | memory->lattice) & (slot->type->alignment - 1))
    return upsi_refuse(error, "%s is not aligned to the %zu bytes that its type needs", slot->name.data,
                       slot->type->alignment);
  memory->origin += (backward ? span->end - 1 : span->first) * (uint64_t)memory->step;
  if (backward) memory->step = (int64_t) - (uint64_t)memory->step;
  upsi_device *device = program->device;
  if (!device->backend->can_reach(device, (const char *)arg.data + (memory->low - base), binding->run.stream))
    return upsi_refuse(error, "%s is not memory that %s can reach; use ups_context_alloc", slot->name.data,
                       device->target);
  return UPS_OK;
}

ups_status upsi_bind(const upsi_program *program, const ups_arg *args, upsi_binding *binding,
                     ups_error **error) {
  const upsi_slots *slots = &program->generated.slots;
  memcpy(binding->args, slots->args.data, slots->args.size);
  binding->run.args = binding->args;
  binding->has_callbacks = false;
  // For the length of a reverse iterator, this and the span describe what lies inside it.
  bool backward[UPSI_MAX_SLOTS];
  // Last to first, since lengths and layouts follow the slots that they govern.
  for (size_t i = slots->count; i--;) {
    const upsi_slot *slot = &slots->slot[i];
    upsi_span *span = &binding->spans[i];
    binding->footprints[i] = (upsi_footprint){0};
    if (i + 1 == slots->count && upsi_job_has_shape(&program->job)) continue;
    *span = slot->reversed_by ? binding->spans[slot->reversed_by]
                              : (upsi_span){0, items_of_role(&program->job, slot->role, &binding->run.shape)};
    backward[i] = slot->reversed_by && backward[slot->reversed_by];
    if (slot->kind != UPS_SLOT_VALUE) {
      UPSI_TRY(bind_items(program, i, args[i], backward[i], binding, error));
      continue;
    }
    UPSI_TRY(check_value(slot, args[i], error));
    memcpy(binding->args + slot->offset, args[i].data, args[i].size);
    if (!slot->iter || slot->iter->kind != UPSI_REVERSED || slot->is_scattered) continue;
    uint64_t length;
    memcpy(&length, args[i].data, sizeof length);
    UPSI_TRY(check_reach(slot, *span, length, error));
    *span = (upsi_span){length - span->end, length - span->first};
    backward[i] = !backward[i];
  }
  return UPS_OK;
}
