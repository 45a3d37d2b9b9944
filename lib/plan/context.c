#include "plan/context.h"
#include "plan/stock.h"
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct upsi_named_op {
  struct upsi_named_op *next;
  ups_op *op;
  char name[];
};

// One lock serves every context, so that fork can take it. It is never held for more than a look-up.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void lock_contexts(void) { pthread_mutex_lock(&lock); }
static void unlock_contexts(void) { pthread_mutex_unlock(&lock); }
__attribute__((constructor)) static void watch_forks(void) {
  pthread_atfork(lock_contexts, unlock_contexts, unlock_contexts);
}

uint32_t ups_version(void) { return UPS_VERSION; }

static ups_status open_device(const char *target, const char *toolkit_path, upsi_device **device,
                              ups_error **error) {
  if (!target) {
    const ups_status status = upsi_cuda_open("cuda", toolkit_path, device, NULL);
    if (status == UPS_ERROR_NO_DEVICE) return upsi_host_open(device, error);
    // A GPU that is there and fails is worth an error, which the second try gives.
    return status ? upsi_cuda_open("cuda", toolkit_path, device, error) : UPS_OK;
  }
  if (!strcmp(target, "host")) return upsi_host_open(device, error);
  return upsi_cuda_open(target, toolkit_path, device, error);
}

ups_status ups_context_new(const char *target, const ups_context_options *options, ups_context **context,
                           ups_error **error) {
  UPSI_START(context);
  ups_context_options known;
  UPSI_TRY(upsi_copy_sized(&known, sizeof known, options, "ups_context_options", error));
  upsi_device *device = NULL;
  UPSI_TRY(open_device(target, known.toolkit_path, &device, error));
  *context = malloc(sizeof **context);
  if (!*context) {
    upsi_device_free(device);
    return upsi_no_memory(error);
  }
  **context = (ups_context){.device = device};
  return UPS_OK;
}

void ups_context_free(ups_context *context) {
  if (!context) return;
  for (struct upsi_named_op *entry = context->named, *next; entry; entry = next) {
    next = entry->next;
    ups_op_free(entry->op);
    free(entry);
  }
  upsi_memory_cache_clear(&context->cache);
  upsi_device_free(context->device);
  free(context);
}

const char *ups_context_info(const ups_context *context, int32_t question) {
  if (context && question == UPS_CONTEXT_TARGET) return context->device->target;
  return context && question == UPS_CONTEXT_DEVICE ? context->device->name : NULL;
}

static ups_status require_memory(const ups_context *context, ups_error **error) {
  UPSI_REQUIRE(context);
  if (context->device->can_run) return UPS_OK;
  return upsi_fail(error, UPS_ERROR_NO_DEVICE, "the context for %s only compiles", context->device->target);
}

ups_status ups_context_alloc(ups_context *context, size_t size, void **memory, ups_error **error) {
  UPSI_START(memory);
  UPSI_TRY(require_memory(context, error));
  return size ? context->device->backend->alloc(context->device, size, false, memory, error) : UPS_OK;
}

void ups_context_release(ups_context *context, void *memory) {
  if (memory && !require_memory(context, NULL))
    context->device->backend->release(context->device, memory, false);
}

ups_status ups_context_copy(ups_context *context, void *to, const void *from, size_t size, void *stream,
                            ups_error **error) {
  UPSI_TRY(require_memory(context, error));
  if (!size) return UPS_OK;
  UPSI_REQUIRE(to);
  UPSI_REQUIRE(from);
  return context->device->backend->copy(context->device, to, from, size, stream, error);
}

ups_status ups_context_wait(ups_context *context, void *stream, ups_error **error) {
  UPSI_TRY(require_memory(context, error));
  return context->device->backend->wait(context->device, stream, error);
}

// The link that points at the entry for `name`, or the NULL one at the end of the list.
static struct upsi_named_op **find_name(ups_context *context, const char *name) {
  struct upsi_named_op **link = &context->named;
  while (*link && strcmp((*link)->name, name) != 0) link = &(*link)->next;
  return link;
}

ups_status ups_context_register(ups_context *context, const char *name, const ups_op *op, ups_error **error) {
  UPSI_REQUIRE(context);
  UPSI_REQUIRE(name);
  UPSI_REQUIRE(op);
  struct upsi_named_op *entry = malloc(sizeof *entry + strlen(name) + 1);
  if (!entry) return upsi_no_memory(error);
  entry->op = upsi_retain(op);
  memcpy(entry->name, name, strlen(name) + 1);
  lock_contexts();
  struct upsi_named_op **link = find_name(context, name), *replaced = *link;
  entry->next = replaced ? replaced->next : NULL;
  *link = entry;
  unlock_contexts();
  if (replaced) ups_op_free(replaced->op);
  free(replaced);
  return UPS_OK;
}

ups_status ups_context_lookup(ups_context *context, const char *name, ups_op **op, ups_error **error) {
  UPSI_START(op);
  UPSI_REQUIRE(context);
  UPSI_REQUIRE(name);
  lock_contexts();
  const struct upsi_named_op *entry = *find_name(context, name);
  *op = upsi_retain(entry ? entry->op : upsi_builtin_find(name));
  unlock_contexts();
  if (!*op) UPSI_TRY(upsi_stock_new(name, op, error));
  return *op ? UPS_OK : upsi_refuse(error, "no operator has the name \"%s\"", name);
}

upsi_program *upsi_context_recall(ups_context *context, const upsi_description *description) {
  lock_contexts();
  upsi_program *program = upsi_memory_cache_find(&context->cache, description);
  unlock_contexts();
  return program;
}

void upsi_context_remember(ups_context *context, upsi_program *program) {
  upsi_memory_cache evicted = {0};
  lock_contexts();
  upsi_memory_cache_add(&context->cache, program, &evicted);
  unlock_contexts();
  upsi_memory_cache_clear(&evicted);
}
