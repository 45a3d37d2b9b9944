// The checks of a source operator's parameters, and the function that calls it.
#ifndef UPSI_EMIT_SOURCE_CALL_H
#define UPSI_EMIT_SOURCE_CALL_H
#include "backend.h"
#include "describe/declarations.h"

// Starts the names that belong to one source. The id fills it in.
#define UPSI_SOURCE_PREFIX "ups_s%zu"
// Starts the text of an assertion whose message is all that the user needs.
#define UPSI_CHECK_MARK "upsweep: "
// Comes before the text that is added to a line of the source.
#define UPSI_INSERTION_MARK " /* ups_added */"

// One use of a source operator.
typedef struct upsi_source_call {
  upsi_text *out;
  const upsi_signature *signature;
  size_t id;
  upsi_declarations found;
} upsi_source_call;

// Refuses a source in which every prototype has the wrong number of parameters.
ups_status upsi_check_parameter_count(const upsi_source_call *call, ups_error **error);
// Names the types of the parameters, for upsi_emit_source_call. Adds no line, and goes right after the
// prototype.
void upsi_emit_parameter_types(const upsi_source_call *call, const upsi_prototype *prototype);
// Goes where the source's names can be seen, and its macros no longer.
void upsi_emit_source_call(const upsi_source_call *call);
#endif
