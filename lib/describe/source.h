// Turns an operator's C source into a text that stands alone.
#ifndef UPSI_SOURCE_H
#define UPSI_SOURCE_H
#include "describe/describe.h"

// Appends to `text` the source with its included files and its -D and -U flags worked in, under #line
// directives that keep the user's names and numbers. The flags that are left go to `compile_flags`, each
// followed by a NUL.
ups_status upsi_source_flatten(const char *source, const ups_op_options *options, upsi_text *text,
                               upsi_text *compile_flags, ups_error **error);
#endif
