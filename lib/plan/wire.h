// The numbers and byte strings that saved plans are made of. Numbers are little-endian.
#ifndef UPSI_WIRE_H
#define UPSI_WIRE_H
#include "text.h"

void upsi_put32(upsi_text *out, size_t number);
void upsi_put64(upsi_text *out, uint64_t number);
// The length, the bytes and a NUL.
void upsi_put_bytes(upsi_text *out, const void *data, size_t size);
void upsi_put_string(upsi_text *out, const char *string);

// Reading past the end sets `failed` and gives zeros and empty strings from then on, so a reader checks once.
typedef struct upsi_reader {
  const char *at;
  size_t left;
  bool failed;
} upsi_reader;

uint32_t upsi_get32(upsi_reader *in);
uint64_t upsi_get64(upsi_reader *in);
// A number of things to come. More than `most` fails.
size_t upsi_get_count(upsi_reader *in, size_t most);
// These point into the input.
ups_bytes upsi_get_bytes(upsi_reader *in);
const char *upsi_get_string(upsi_reader *in);

bool upsi_text_holds(const upsi_text *text, ups_bytes bytes);
static inline ups_bytes upsi_bytes_of(const upsi_text *text) { return (ups_bytes){text->data, text->size}; }
#endif
