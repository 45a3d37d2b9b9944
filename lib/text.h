// A growing buffer for text or bytes. Start from {0}. Running out of memory sets `failed` and makes later
// calls do nothing, so a writer checks once, at the end. Once anything is added, a NUL follows `data`.
#ifndef UPSI_TEXT_H
#define UPSI_TEXT_H
#include "error.h"
#include <stdbool.h>

typedef struct upsi_text {
  char *data;
  size_t size, capacity;
  bool failed;
} upsi_text;

// Adds `size` bytes for the caller to fill. NULL on failure.
char *upsi_text_extend(upsi_text *text, size_t size);
void upsi_text_add(upsi_text *text, const void *bytes, size_t size);
void upsi_print(upsi_text *text, const char *format, ...) UPSI_PRINTF(2, 3);
// Appends a whole file. False, with errno set, if it cannot be read or is longer than `limit` (EFBIG).
bool upsi_text_read(upsi_text *text, int descriptor, size_t limit);
ups_status upsi_text_status(const upsi_text *text, ups_error **error);
void upsi_text_free(upsi_text *text);

// CRC-64/XZ, continued from `crc`; start from 0.
uint64_t upsi_crc(uint64_t crc, const void *bytes, size_t size);
#endif
