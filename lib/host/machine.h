// What the CPU backend needs to know of the machine.
#ifndef UPSI_MACHINE_H
#define UPSI_MACHINE_H
#include "backend.h"

// Sets the device's name, and its architecture: a name that differs between CPUs that run different code.
ups_status upsi_machine_describe(upsi_device *device, ups_error **error);
// UPSWEEP_THREADS, else the number of cores that the calling thread may use.
ups_status upsi_machine_threads(uint32_t *threads, ups_error **error);
#endif
