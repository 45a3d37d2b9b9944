// The system's C compiler. These are entries of the CPU's upsi_backend.
#ifndef UPSI_HOST_COMPILER_H
#define UPSI_HOST_COMPILER_H
#include "backend.h"

ups_status upsi_host_identify_compiler(upsi_device *device, upsi_text *identity, ups_error **error);
void upsi_host_finish_source(const upsi_unit *unit, upsi_text *source);
// The image is a shared library.
ups_status upsi_host_compile(upsi_device *device, const upsi_unit *unit, const char *architecture,
                             upsi_text *image, ups_error **error);
#endif
