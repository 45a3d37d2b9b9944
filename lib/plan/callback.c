// Iterators that call host functions.
#include "host/thunk.h"
#include "plan/bind.h"
#include <string.h>

ups_status ups_iter_new_custom(const ups_custom_desc *desc, ups_iter **iter, ups_error **error) {
  UPSI_START(iter);
  UPSI_REQUIRE(desc);
  ups_custom_desc d;
  UPSI_TRY(upsi_copy_sized(&d, sizeof d, desc, "ups_custom_desc", error));
  if (d.host_advance && d.state) UPSI_TRY(upsi_thunk_check(d.state, error));
  const ups_iter draft = {.kind = UPSI_CUSTOM,
                          .type = d.type,
                          .state = d.state,
                          .op = d.advance,
                          .read = d.read,
                          .write = d.write,
                          .host_advance = d.host_advance};
  return upsi_iter_new(&draft, iter, error);
}

ups_status ups_iter_advance(const ups_iter *iter, void *state, int64_t n, ups_error **error) {
  UPSI_REQUIRE(iter);
  UPSI_REQUIRE(state);
  if (!iter->host_advance) return upsi_refuse(error, "the iterator has no host_advance");
  return upsi_thunk_advance(iter->state, iter->host_advance, state, n, error);
}

ups_status ups_iter_new_callback(const ups_type *type, ups_function *get, ups_function *put, ups_iter **iter,
                                 ups_error **error) {
  UPSI_START(iter);
  UPSI_REQUIRE(type);
  UPSI_TRY(upsi_thunk_check(type, error));
  return upsi_iter_new(&(ups_iter){.kind = UPSI_CALLBACK, .type = type, .get = get, .put = put}, iter, error);
}

// Where the kernel and the thunks see item 0 of a callback, and its flag, given memory for the span alone.
typedef struct staging {
  char *memory, *items, *written;
} staging;

static ups_status stage(upsi_device *device, const upsi_slot *slot, upsi_span span, void *user,
                        upsi_binding *binding, staging *staged, ups_error **error) {
  const size_t size = slot->type->size, count = span.end - span.first;
  if (count > SIZE_MAX / (size + 1)) return upsi_no_memory(error);
  void *memory = NULL;
  UPSI_TRY(device->backend->alloc(device, count * (size + slot->is_output), true, &memory, error));
  staged->memory = memory;
  staged->items = staged->memory - span.first * size;
  memcpy(binding->args + slot->offset, &staged->items, sizeof staged->items);
  if (!slot->is_output)
    return upsi_thunk_get(slot->type, slot->iter->get, user, staged->items, span.first, span.end, error);
  staged->written = (char *)memset(staged->memory + count * size, 0, count) - span.first;
  memcpy(binding->args + slot->written_offset, &staged->written, sizeof staged->written);
  return UPS_OK;
}

ups_status upsi_run_with_callbacks(const upsi_program *program, const ups_arg *args, upsi_binding *binding,
                                   ups_error **error) {
  upsi_device *device = program->device;
  const upsi_slots *slots = &program->generated.slots;
  const upsi_span *spans = binding->spans;
  staging staged[UPSI_MAX_SLOTS] = {0};
  // Waiting first refuses a stream that is capturing, before a graph can hold on to the staging memory.
  ups_status status = device->backend->wait(device, binding->run.stream, error);
  for (size_t i = 0; !status && i < slots->count; i++)
    if (slots->slot[i].kind == UPS_SLOT_CALLBACK && spans[i].first < spans[i].end)
      status = stage(device, &slots->slot[i], spans[i], args[i].data, binding, &staged[i], error);
  if (!status) status = device->backend->run(program->kernel, &binding->run, error);
  if (!status) status = device->backend->wait(device, binding->run.stream, error);
  for (size_t i = 0; i < slots->count; i++) {
    const upsi_slot *slot = &slots->slot[i];
    if (!staged[i].memory) continue;
    if (!status && slot->is_output)
      status = upsi_thunk_put(slot->type, slot->iter->put, args[i].data, staged[i].items,
                              (const uint8_t *)staged[i].written, spans[i].first, spans[i].end, error);
    device->backend->release(device, staged[i].memory, true);
  }
  return status;
}
