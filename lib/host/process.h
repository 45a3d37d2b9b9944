// Running another program, with no shell.
#ifndef UPSI_PROCESS_H
#define UPSI_PROCESS_H
#include "text.h"

// Sets `path` to the executable file that `name` means: itself if it has a slash, else the first on PATH.
// Leaves it empty if there is none.
void upsi_process_find(const char *name, upsi_text *path);

// Runs `words`, each followed by a NUL and the first a path, and waits. The program has no input, speaks
// English, and writes both its outputs to the file `log`. `exit_code` is 128 + N after signal N. It is 0 if
// the caller's own handling of SIGCHLD took it away, so check what the program left as well.
ups_status upsi_process_run(const upsi_text *words, const char *log, int *exit_code, ups_error **error);
#endif
