// Sorts an operator's compile flags into those for its own preprocessing and those for the compiler.
#ifndef UPSI_SOURCE_FLAGS_H
#define UPSI_SOURCE_FLAGS_H
#include "text.h"

// -D and -U become lines of `directives`. The include folders and the remaining flags are each followed by a
// NUL.
ups_status upsi_sort_flags(const ups_op_options *options, upsi_text *directives, upsi_text *folders,
                           upsi_text *compile_flags, ups_error **error);
#endif
