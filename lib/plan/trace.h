// NVTX ranges, for a profiler that has named its library in NVTX_INJECTION64_PATH. They nest, per thread.
#ifndef UPSI_TRACE_H
#define UPSI_TRACE_H
#include <stdint.h>

typedef enum upsi_activity { UPSI_BUILDING, UPSI_RUNNING } upsi_activity;

void upsi_trace_begin(upsi_activity activity, int32_t algorithm);
void upsi_trace_end(void);
#endif
