// The functions that the emulator exports: those of vendor.h, and a few that only tests call.
#ifndef EMULATOR_API_H
#define EMULATOR_API_H

#ifdef __cplusplus
extern "C" {
#endif
#include "../support/driver_calls.h"

#pragma GCC visibility push(default)
#define DECLARE(member, symbol, parameters) int symbol parameters;
UPSI_DRIVER_FUNCTIONS(DECLARE)
TEST_DRIVER_FUNCTIONS(DECLARE)
UPSI_NVRTC_FUNCTIONS(DECLARE)
UPSI_LINKER_FUNCTIONS(DECLARE)
#undef DECLARE
int nvrtcGetPTXSize(void *program, size_t *size);
int nvrtcGetPTX(void *program, char *ptx);

// Makes the call after the next `calls` fail, for want of memory or for no clear reason; none if negative. A
// call that gives something back does so before it fails. Returns whether the failure set earlier took place.
bool emulator_fail_after(long calls, bool out_of_memory);
// Allocations, handles and references to the primary context that have not been given back.
long emulator_live_resources(void);
#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
