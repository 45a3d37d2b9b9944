// Numbers the slots and lays out ups_args.
#include "plan/emit.h"
#include <stdlib.h>
#include <string.h>

static size_t place(upsi_emitter *e, size_t size, size_t alignment) {
  upsi_text *args = &e->out->slots.args;
  const size_t offset = upsi_round_up(args->size, alignment), added = offset + size - args->size;
  char *room = upsi_text_extend(args, added);
  if (room) memset(room, 0, added);
  return offset;
}

size_t upsi_emit_word(upsi_emitter *e, const char *c_type, const char *name, size_t number) {
  upsi_print(&e->members, "  %s%s%zu;\n", c_type, name, number);
  return place(e, sizeof(uint64_t), sizeof(uint64_t));
}

static ups_status add_slot(upsi_emitter *e, upsi_slot slot, const char *leaf_name) {
  upsi_slots *slots = &e->out->slots;
  if (slots->count == UPSI_MAX_SLOTS)
    return upsi_refuse(e->error, "a plan may have at most %d slots", UPSI_MAX_SLOTS);
  upsi_slot *grown = realloc(slots->slot, (slots->count + 1) * sizeof slot);
  if (!grown) return upsi_no_memory(e->error);
  slots->slot = grown;
  slot.role = e->role;
  upsi_retain(slot.type);
  upsi_text_add(&slot.name, e->path.data, e->path.size);
  upsi_print(&slot.name, "%s", leaf_name);
  grown[slots->count++] = slot;
  return upsi_text_status(&slot.name, e->error);
}

ups_status upsi_emit_slot(upsi_emitter *e, upsi_slot slot, const char *leaf_name, size_t *index) {
  const size_t number = *index = e->out->slots.count;
  const char *type = upsi_emit_type(e, slot.type);
  if (slot.kind == UPS_SLOT_VALUE) {
    upsi_print(&e->members, "  %s s%zu;\n", type, number);
    slot.offset = place(e, slot.type->size, slot.type->alignment);
    e->value_bytes += slot.type->size;
  } else {
    slot.offset = upsi_emit_word(e, upsi_name_of("%s *", type).text, "s", number);
    if (slot.is_scattered) slot.limit_offset = upsi_emit_word(e, "uint64_t ", "limit", number);
    if (slot.kind == UPS_SLOT_CALLBACK && slot.is_output)
      slot.written_offset = upsi_emit_word(e, "uint8_t *", "written", number);
  }
  if (e->value_bytes > UPSI_MAX_STATE)
    return upsi_refuse(e->error, "the plan's state and other values are past the limit of %d bytes per run",
                       UPSI_MAX_STATE);
  return add_slot(e, slot, leaf_name);
}

ups_status upsi_emit_shape_slot(upsi_emitter *e, const upsi_job *job) {
  const ups_type *extent = ups_type_scalar(UPS_UINT64);
  ups_type *pair = NULL;
  if (job->flags & UPS_AXIS) UPSI_TRY(ups_type_new_array(extent, 2, &pair, e->error));
  e->path.size = 0;
  const ups_status status =
      add_slot(e, (upsi_slot){.kind = UPS_SLOT_VALUE, .type = pair ? pair : extent}, "shape");
  ups_type_free(pair);
  return status;
}
