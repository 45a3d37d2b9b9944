// Expands a source's own macros, well enough to see the names that they declare. The compiler never gets
// this.
#ifndef UPSI_SOURCE_MACROS_H
#define UPSI_SOURCE_MACROS_H
#include "describe/declarations.h"

// `macros` is the set of the source's macro names. Directives stay where they are, and a macro means its
// latest definition outside the other branches of an #if. `expanded` stays empty if there is nothing to
// expand, or too much.
ups_status upsi_expand_macros(const upsi_text *source, const upsi_text *macros, upsi_text *expanded,
                              ups_error **error);
#endif
