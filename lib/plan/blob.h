// The envelope of a saved plan or a disk cache entry, laid out as docs/plans.md says.
#ifndef UPSI_BLOB_H
#define UPSI_BLOB_H
#include "backend.h"

typedef struct upsi_blob_image {
  const char *architecture;
  uint64_t stamp;
  ups_bytes code;
} upsi_blob_image;

// Borrows all that it points to.
typedef struct upsi_blob {
  int32_t algorithm;
  ups_bytes description;
  ups_bytes compiler; // empty outside the disk cache
  size_t image_count;
  upsi_blob_image images[UPSI_MAX_ARCHITECTURES];
} upsi_blob;

// `out` starts empty. Free it after a failure too.
ups_status upsi_blob_write(const upsi_blob *blob, upsi_text *out, ups_error **error);
// Checks the envelope, but not the description in it.
ups_status upsi_blob_read(ups_bytes bytes, upsi_blob *blob, ups_error **error);
// The best image that has this stamp and runs on `architecture`, or NULL.
const upsi_blob_image *upsi_blob_choose(const upsi_blob *blob, const char *architecture, uint64_t stamp);
#endif
