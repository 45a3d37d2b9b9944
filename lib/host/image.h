// Loading a shared library that is in memory.
#ifndef UPSI_HOST_IMAGE_H
#define UPSI_HOST_IMAGE_H
#include "text.h"

// `library` is for dlsym and upsi_image_close.
ups_status upsi_image_open(const upsi_text *image, void **library, ups_error **error);
void upsi_image_close(void *library);
#endif
