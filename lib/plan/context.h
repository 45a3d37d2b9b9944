#ifndef UPSI_CONTEXT_H
#define UPSI_CONTEXT_H
#include "backend.h"
#include <pthread.h>

struct ups_context {
  upsi_device *device;
  pthread_mutex_t lock; // over the members below
  struct upsi_named_op *named;
};
#endif
