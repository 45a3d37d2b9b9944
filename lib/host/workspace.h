// A private temporary folder that holds one build's files.
#ifndef UPSI_WORKSPACE_H
#define UPSI_WORKSPACE_H
#include "text.h"

typedef struct upsi_workspace {
  upsi_text folder;
  // Paths in the folder. Only the source exists at first, beside the files that it includes.
  upsi_text source, image, log;
} upsi_workspace;

// Close the workspace even if this fails.
ups_status upsi_workspace_open(upsi_workspace *space, const char *source, ups_error **error);
// Removes the folder with all that is in it.
void upsi_workspace_close(upsi_workspace *space);
#endif
