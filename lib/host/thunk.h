// Calls of a binding's host functions in their natural signatures, through libffi.
#ifndef UPSI_THUNK_H
#define UPSI_THUNK_H
#include "describe/describe.h"

// UPS_ERROR_UNSUPPORTED unless a C function can truly take and return `type` by value.
ups_status upsi_thunk_check(const ups_type *type, ups_error **error);
// items[i] = get(user, i) for each i from `first` up to `end`, in order.
ups_status upsi_thunk_get(const ups_type *type, ups_function *get, void *user, void *items, uint64_t first,
                          uint64_t end, ups_error **error);
// put(user, i, items[i]) for each such i at which written[i] is nonzero, in order.
ups_status upsi_thunk_put(const ups_type *type, ups_function *put, void *user, const void *items,
                          const uint8_t *written, uint64_t first, uint64_t end, ups_error **error);
// *state = advance(*state, n). `state` may have any alignment.
ups_status upsi_thunk_advance(const ups_type *type, ups_function *advance, void *state, int64_t n,
                              ups_error **error);
#endif
