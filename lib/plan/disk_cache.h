// Keeps a program's images between processes, each as a blob of its own. `index` picks the architecture.
#ifndef UPSI_DISK_CACHE_H
#define UPSI_DISK_CACHE_H
#include "plan/program.h"

// Fills the image, which is empty, if there is a sound entry for it.
void upsi_disk_cache_fetch(upsi_program *program, size_t index, const upsi_text *compiler);
void upsi_disk_cache_store(const upsi_program *program, size_t index, const upsi_text *compiler);
#endif
