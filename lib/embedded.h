// The files under ops/, which scripts/embed turns into C.
#ifndef UPSI_EMBEDDED_H
#define UPSI_EMBEDDED_H
#include <stddef.h>

typedef struct upsi_file {
  const char *name; // below ops/, such as "cuda/scan.cu"
  const char *text;
} upsi_file;

extern const upsi_file upsi_files[];
extern const size_t upsi_file_count;
// Changes whenever any of the files does.
extern const char upsi_files_revision[];
#endif
