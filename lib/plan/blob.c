#include "plan/blob.h"
#include "plan/wire.h"
#include <stdlib.h>
#include <string.h>

static const char magic[8] = "UPSWEEP";
enum { FORMAT = 1, HEADER_SIZE = 24, CRC_SIZE = 8, COUNT_SIZE = 4, STAMP_SIZE = 8, STRING_OVERHEAD = 5 };

static ups_status check_size(size_t size, ups_error **error) {
  if (size <= UPSI_MAX_BLOB) return UPS_OK;
  return upsi_refuse(error, "a blob of %zu bytes is past the limit of 256 MiB", size);
}

static size_t size_of(const upsi_blob *blob) {
  size_t size = HEADER_SIZE + STRING_OVERHEAD + blob->description.size + STRING_OVERHEAD +
                blob->compiler.size + COUNT_SIZE + CRC_SIZE;
  for (const upsi_blob_image *image = blob->images; image < blob->images + blob->image_count; image++)
    size += STRING_OVERHEAD + strlen(image->architecture) + STAMP_SIZE + STRING_OVERHEAD + image->code.size;
  return size;
}

ups_status upsi_blob_write(const upsi_blob *blob, upsi_text *out, ups_error **error) {
  const size_t size = size_of(blob);
  UPSI_TRY(check_size(size, error));
  // One allocation of the right size, since the caller of ups_plan_serialize keeps it.
  upsi_text_extend(out, size);
  out->size = 0;
  upsi_text_add(out, magic, sizeof magic);
  upsi_put32(out, FORMAT);
  upsi_put32(out, (size_t)blob->algorithm);
  upsi_put64(out, size);
  upsi_put_bytes(out, blob->description.data, blob->description.size);
  upsi_put_bytes(out, blob->compiler.data, blob->compiler.size);
  upsi_put32(out, blob->image_count);
  for (const upsi_blob_image *image = blob->images; image < blob->images + blob->image_count; image++) {
    upsi_put_string(out, image->architecture);
    upsi_put64(out, image->stamp);
    upsi_put_bytes(out, image->code.data, image->code.size);
  }
  upsi_put64(out, upsi_crc(0, out->data, out->size));
  return upsi_text_status(out, error);
}

static ups_status read_header(ups_bytes bytes, upsi_reader *in, int32_t *algorithm, ups_error **error) {
  const char *data = bytes.data;
  UPSI_TRY(check_size(bytes.size, error));
  if (bytes.size < HEADER_SIZE + CRC_SIZE)
    return upsi_refuse(error, "the blob is truncated: %zu bytes are too few for a saved plan", bytes.size);
  if (memcmp(data, magic, sizeof magic) != 0) return upsi_refuse(error, "the blob is not a saved plan");
  const size_t covered = bytes.size - CRC_SIZE;
  *in = (upsi_reader){data + sizeof magic, covered - sizeof magic, false};
  const uint32_t format = upsi_get32(in);
  *algorithm = (int32_t)upsi_get32(in);
  const uint64_t size = upsi_get64(in);
  if (size != bytes.size)
    return upsi_refuse(error, "the blob is truncated or damaged: it has %zu bytes, and says %llu", bytes.size,
                       (unsigned long long)size);
  if (upsi_get64(&(upsi_reader){data + covered, CRC_SIZE, false}) != upsi_crc(0, data, covered))
    return upsi_refuse(error, "the blob is damaged: its checksum is wrong");
  if (format == FORMAT) return UPS_OK;
  return upsi_fail(error, UPS_ERROR_UNSUPPORTED,
                   "the blob has format version %u, and this release of the library reads version %d", format,
                   FORMAT);
}

ups_status upsi_blob_read(ups_bytes bytes, upsi_blob *blob, ups_error **error) {
  upsi_reader in;
  UPSI_TRY(read_header(bytes, &in, &blob->algorithm, error));
  blob->description = upsi_get_bytes(&in);
  blob->compiler = upsi_get_bytes(&in);
  blob->image_count = upsi_get_count(&in, UPSI_COUNT(blob->images));
  for (upsi_blob_image *image = blob->images; image < blob->images + blob->image_count; image++) {
    image->architecture = upsi_get_string(&in);
    image->stamp = upsi_get64(&in);
    image->code = upsi_get_bytes(&in);
  }
  return in.failed || in.left ? upsi_refuse(error, "the blob's sections are malformed") : UPS_OK;
}

// 86 for "sm_86"; 0 for anything else.
static long capability(const char *architecture) {
  char *end = NULL;
  const long number = strncmp(architecture, "sm_", 3) ? 0 : strtol(architecture + 3, &end, 10);
  return end && *end ? 0 : number;
}

const upsi_blob_image *upsi_blob_choose(const upsi_blob *blob, const char *architecture, uint64_t stamp) {
  const long wanted = capability(architecture);
  const upsi_blob_image *best = NULL;
  for (const upsi_blob_image *image = blob->images; image < blob->images + blob->image_count; image++) {
    if (image->stamp != stamp) continue;
    if (!strcmp(image->architecture, architecture)) return image;
    // A GPU runs the code of an earlier minor version.
    const long offered = capability(image->architecture);
    if (wanted && offered / 10 == wanted / 10 && offered < wanted &&
        (!best || offered > capability(best->architecture)))
      best = image;
  }
  return best;
}
