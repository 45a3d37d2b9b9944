// One file of an operator's source, made ready for the lexer.
#ifndef UPSI_SOURCE_FILE_H
#define UPSI_SOURCE_FILE_H
#include "describe/lexer.h"

typedef struct upsi_source_file {
  upsi_text text;
  upsi_token guard; // the macro of an include guard around the whole file, if there is one
  bool once;        // it has #pragma once
} upsi_source_file;

// Drops a byte order mark, makes every line end in a newline and joins spliced lines. The lines after a
// joined one keep their numbers. Free `file->text` whatever the status.
ups_status upsi_source_file_init(upsi_source_file *file, const char *name, const char *bytes, size_t size,
                                 ups_error **error);
bool upsi_is_pragma_once(upsi_token directive);
#endif
