// Holds the types that an operator's source declares against their descriptions, when the plan is compiled.
#ifndef UPSI_EMIT_SOURCE_LAYOUT_H
#define UPSI_EMIT_SOURCE_LAYOUT_H
#include "describe/describe.h"

// Appends statements that check the source's type `c_type`. Messages start with `subject`, and that of a
// wrong scalar ends with `advice`.
void upsi_emit_layout_check(upsi_text *out, const char *c_type, const ups_type *type, const char *subject,
                            const char *advice);
#endif
