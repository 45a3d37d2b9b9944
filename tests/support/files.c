#include "files.h"
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int remove_one(const char *path, const struct stat *facts, int kind, struct FTW *walk) {
  (void)facts, (void)kind, (void)walk;
  return remove(path);
}

static void remove_folder(void *path) { nftw(path, remove_one, 4, FTW_DEPTH | FTW_PHYS); }

const char *new_folder(void) {
  char *path = (char *)joined(getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp", "/upsweep test-XXXXXX");
  if (!mkdtemp(path)) tap_bail("cannot make %s", path);
  return keep(path, remove_folder);
}

ups_bytes text_bytes(const char *text) { return (ups_bytes){text, strlen(text)}; }

void write_file(const char *path, ups_bytes bytes) {
  FILE *file = fopen(path, "wb");
  if (!file || fwrite(bytes.data, 1, bytes.size, file) != bytes.size || fclose(file))
    tap_bail("cannot write %s", path);
}

ups_bytes read_file(const char *path) {
  FILE *file = fopen(path, "rb");
  if (!file || fseek(file, 0, SEEK_END)) tap_bail("cannot open %s", path);
  const size_t size = (size_t)ftell(file);
  char *data = keep(allocate(size + 1), free);
  if (fseek(file, 0, SEEK_SET) || fread(data, 1, size, file) != size || fclose(file))
    tap_bail("cannot read %s", path);
  return (ups_bytes){data, size};
}
