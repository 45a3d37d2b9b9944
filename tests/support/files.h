// Temporary folders and whole files. Results are kept until suite_end, and a failure ends the program.
#ifndef TEST_FILES_H
#define TEST_FILES_H
#include "backend.h"

// An empty folder, which suite_end removes with all that is in it.
const char *new_folder(void);
ups_bytes text_bytes(const char *text);
void write_file(const char *path, ups_bytes bytes);
// A zero byte follows the contents.
ups_bytes read_file(const char *path);
#endif
