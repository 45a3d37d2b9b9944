#include "text.h"
#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char *upsi_text_extend(upsi_text *text, size_t size) {
  if (size > SIZE_MAX / 4 - text->size) text->failed = true;
  if (text->failed) return NULL;
  const size_t needed = text->size + size + 1;
  if (needed > text->capacity) {
    const size_t capacity = needed + text->capacity + 64;
    char *data = realloc(text->data, capacity);
    text->failed = !data;
    if (!data) return NULL;
    text->data = data;
    text->capacity = capacity;
  }
  text->size += size;
  text->data[text->size] = 0;
  return text->data + text->size - size;
}

void upsi_text_add(upsi_text *text, const void *bytes, size_t size) {
  char *to = upsi_text_extend(text, size);
  if (to && size) memcpy(to, bytes, size);
}

void upsi_print(upsi_text *text, const char *format, ...) {
  va_list values;
  va_start(values, format);
  const size_t size = (size_t)vsnprintf(NULL, 0, format, values);
  va_end(values);
  char *to = upsi_text_extend(text, size);
  va_start(values, format);
  if (to) (void)vsnprintf(to, size + 1, format, values);
  va_end(values);
}

bool upsi_text_read(upsi_text *text, int descriptor, size_t limit) {
  char piece[8192];
  for (size_t total = 0;;) {
    const ssize_t got = read(descriptor, piece, sizeof piece);
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) return false;
    total += (size_t)got;
    if (total <= limit) upsi_text_add(text, piece, (size_t)got);
    if (total > limit || text->failed) {
      errno = text->failed ? ENOMEM : EFBIG;
      return false;
    }
    if (!got) return true;
  }
}

ups_status upsi_text_status(const upsi_text *text, ups_error **error) {
  return text->failed ? upsi_no_memory(error) : UPS_OK;
}

void upsi_text_free(upsi_text *text) {
  free(text->data);
  *text = (upsi_text){0};
}

// Row k advances a byte that has k more after it, so that eight can be taken at once.
static uint64_t crc_table[8][256];

static void fill_crc_table(void) {
  for (unsigned byte = 0; byte < 256; byte++) {
    uint64_t crc = byte;
    for (int row = 0; row < 8; row++) {
      for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1 ? 0xC96C5795D7870F42U : 0);
      crc_table[row][byte] = crc;
    }
  }
}

uint64_t upsi_crc(uint64_t crc, const void *bytes, size_t size) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, fill_crc_table);
  const uint8_t *at = bytes;
  crc = ~crc;
  for (; size >= 8; size -= 8, at += 8) {
    uint64_t next = 0;
#pragma GCC unroll 8
    for (int i = 0; i < 8; i++) next ^= crc_table[7 - i][(uint8_t)(crc >> 8 * i) ^ at[i]];
    crc = next;
  }
  for (; size; size--) crc = crc >> 8 ^ crc_table[0][(uint8_t)crc ^ *at++];
  return ~crc;
}
