#ifndef UPSI_CONTEXT_H
#define UPSI_CONTEXT_H
#include "plan/memory_cache.h"

struct ups_context {
  upsi_device *device;
  // These belong to context.c, which guards them with its lock.
  struct upsi_named_op *named;
  upsi_memory_cache cache;
};

// A new reference to the program in the context's cache, or NULL.
upsi_program *upsi_context_recall(ups_context *context, const upsi_description *description);
void upsi_context_remember(ups_context *context, upsi_program *program);
#endif
