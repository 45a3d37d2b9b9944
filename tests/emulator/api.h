// The functions that the emulator exports: those of vendor.h, and a few that only tests call.
#ifndef EMULATOR_API_H
#define EMULATOR_API_H

#ifdef __cplusplus
extern "C" {
#endif
#include "cuda/vendor.h"

#pragma GCC visibility push(default)
#define DECLARE(member, symbol, parameters) int symbol parameters;
UPSI_DRIVER_FUNCTIONS(DECLARE)
UPSI_NVRTC_FUNCTIONS(DECLARE)
UPSI_LINKER_FUNCTIONS(DECLARE)
#undef DECLARE
int cuStreamCreate(void **stream, unsigned flags);
int cuStreamDestroy_v2(void *stream);
int nvrtcGetPTXSize(void *program, size_t *size);
int nvrtcGetPTX(void *program, char *ptx);
#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
