#include "host/workspace.h"
#include "embedded.h"
#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static ups_status cannot_write(const char *path, ups_error **error) {
  return upsi_fail(error, errno == ENOMEM ? UPS_ERROR_MEMORY : UPS_ERROR_UNSUPPORTED,
                   "cannot write %s for the C compiler (%m): set TMPDIR to a folder with room", path);
}

static ups_status write_file(const char *path, const char *text, ups_error **error) {
  FILE *file = fopen(path, "we");
  if (!file) return cannot_write(path, error);
  const bool written = fputs(text, file) >= 0;
  return !fclose(file) && written ? UPS_OK : cannot_write(path, error);
}

static ups_status name_file(const upsi_workspace *space, upsi_text *path, const char *name,
                            ups_error **error) {
  upsi_print(path, "%s/%s", space->folder.data, name);
  return upsi_text_status(path, error);
}

// A NULL text makes a folder.
static ups_status add_entry(const upsi_workspace *space, const char *name, const char *text,
                            ups_error **error) {
  upsi_text path = {0};
  ups_status status = name_file(space, &path, name, error);
  if (!status && text) status = write_file(path.data, text, error);
  if (!status && !text && mkdir(path.data, 0700)) status = cannot_write(path.data, error);
  upsi_text_free(&path);
  return status;
}

static ups_status make_folder(upsi_text *folder, ups_error **error) {
  const char *parent = secure_getenv("TMPDIR");
  if (!parent || !*parent) parent = "/tmp";
  // A relative path starts with "./", so that the compiler cannot take it for an option.
  upsi_print(folder, "%s%s/upsweep-XXXXXX", *parent == '/' ? "" : "./", parent);
  ups_status status = upsi_text_status(folder, error);
  if (!status && !mkdtemp(folder->data)) status = cannot_write(folder->data, error);
  if (status) upsi_text_free(folder);
  return status;
}

ups_status upsi_workspace_open(upsi_workspace *space, const char *source, ups_error **error) {
  *space = (upsi_workspace){0};
  UPSI_TRY(make_folder(&space->folder, error));
  UPSI_TRY(name_file(space, &space->source, "plan.c", error));
  UPSI_TRY(name_file(space, &space->image, "plan.so", error));
  UPSI_TRY(name_file(space, &space->log, "log", error));
  UPSI_TRY(add_entry(space, "host", NULL, error));
  for (size_t i = 0; i < upsi_file_count; i++) {
    const upsi_file *file = &upsi_files[i];
    if (!strncmp(file->name, "host/", strlen("host/")) || !strchr(file->name, '/'))
      UPSI_TRY(add_entry(space, file->name, file->text, error));
  }
  return write_file(space->source.data, source, error);
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *walk) {
  (void)facts, (void)kind, (void)walk;
  (void)remove(path);
  return 0;
}

void upsi_workspace_close(upsi_workspace *space) {
  if (space->folder.data) nftw(space->folder.data, remove_entry, 2, FTW_DEPTH | FTW_PHYS);
  upsi_text_free(&space->folder);
  upsi_text_free(&space->source);
  upsi_text_free(&space->image);
  upsi_text_free(&space->log);
}
