// The user's private, bounded folder of cache files. Nothing here reports a failure: a cache may always miss.
#ifndef UPSI_CACHE_FOLDER_H
#define UPSI_CACHE_FOLDER_H
#include "text.h"

// Whether the file of that key was there, could be trusted, and is now in `contents`.
bool upsi_cache_folder_read(uint64_t key, upsi_text *contents);
// Other processes see the whole file or none of it.
void upsi_cache_folder_write(uint64_t key, const upsi_text *contents);
#endif
