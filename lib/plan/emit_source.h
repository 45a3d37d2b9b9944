// Puts a C source operator into the generated source.
#ifndef UPSI_EMIT_SOURCE_H
#define UPSI_EMIT_SOURCE_H
#include "backend.h"

// Appends the operator's source, kept apart from every other source in the unit; checks of its parameters
// against `signature`; and, whatever the operator's convention, a function
//
//   UPS_FN void ups_call<id>([const S *state,] T0 *x0, T1 *x1, ... [, R *result])
//
// on the core's types, which are already declared under their c_name. The arguments are private copies.
ups_status upsi_emit_source(upsi_text *out, const upsi_signature *signature, size_t id, bool is_cuda,
                            ups_error **error);

// If the build failed in a way that this layer can explain, replaces *error by one that says how to write the
// source. Takes the names that upsi_emit_source gave out of the message and the log. `error` may be NULL.
ups_status upsi_explain_build_failure(ups_status status, ups_error **error);
#endif
