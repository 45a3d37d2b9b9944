#include "plan/wire.h"
#include <endian.h>
#include <string.h>

void upsi_put32(upsi_text *out, size_t number) {
  const uint32_t little = htole32((uint32_t)number);
  upsi_text_add(out, &little, sizeof little);
}

void upsi_put64(upsi_text *out, uint64_t number) {
  const uint64_t little = htole64(number);
  upsi_text_add(out, &little, sizeof little);
}

void upsi_put_bytes(upsi_text *out, const void *data, size_t size) {
  upsi_put32(out, size);
  char *to = upsi_text_extend(out, size + 1);
  if (to && size) memcpy(to, data, size);
  if (to) to[size] = 0;
}

void upsi_put_string(upsi_text *out, const char *string) { upsi_put_bytes(out, string, strlen(string)); }

static const char *take(upsi_reader *in, size_t size) {
  in->failed |= size > in->left;
  if (in->failed) return NULL;
  in->left -= size;
  return (in->at += size) - size;
}

uint32_t upsi_get32(upsi_reader *in) {
  uint32_t little = 0;
  const char *from = take(in, sizeof little);
  if (from) memcpy(&little, from, sizeof little);
  return le32toh(little);
}

uint64_t upsi_get64(upsi_reader *in) {
  const uint64_t low = upsi_get32(in);
  return low | (uint64_t)upsi_get32(in) << 32;
}

size_t upsi_get_count(upsi_reader *in, size_t most) {
  const size_t count = upsi_get32(in);
  in->failed |= count > most;
  return in->failed ? 0 : count;
}

ups_bytes upsi_get_bytes(upsi_reader *in) {
  const size_t size = upsi_get32(in);
  const char *data = take(in, size), *end = take(in, 1);
  in->failed |= end && *end;
  return in->failed ? (ups_bytes){"", 0} : (ups_bytes){data, size};
}

const char *upsi_get_string(upsi_reader *in) {
  const ups_bytes bytes = upsi_get_bytes(in);
  in->failed |= strlen(bytes.data) != bytes.size;
  return bytes.data;
}

bool upsi_text_holds(const upsi_text *text, ups_bytes bytes) {
  return text->size == bytes.size && (!bytes.size || !memcmp(text->data, bytes.data, bytes.size));
}
