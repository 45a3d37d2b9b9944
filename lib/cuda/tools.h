// What compiling and linking share.
#ifndef UPSI_TOOLS_H
#define UPSI_TOOLS_H
#include "cuda/gpu.h"

typedef struct upsi_build {
  upsi_gpu *gpu;
  const upsi_unit *unit;
  const char *architecture;
  ups_bytes input; // source to compile, or LTO-IR to link
  upsi_text *output;
  ups_error **error;
  bool is_probe;
} upsi_build;

// NVIDIA's cache starts the driver, which a context that only compiles must not do: its process may fork.
static inline bool upsi_build_skips_cache(const upsi_build *build) {
  return build->unit->job->flags & UPS_NO_CACHE || !build->gpu->device.can_run;
}

// Each finds and opens its library the first time.
ups_status upsi_gpu_open_nvrtc(upsi_gpu *gpu, ups_error **error);
ups_status upsi_gpu_open_linker(upsi_gpu *gpu, ups_error **error);

// Runs `step` on `build`, and at the same time on `probe_input` unless that is empty. A probe that fails
// gives nothing. Each gets a new thread: NVIDIA's compilers need more stack than a coroutine or a task may
// have.
ups_status upsi_build_with_probe(ups_status (*step)(const upsi_build *), const upsi_build *build,
                                 ups_bytes probe_input, upsi_text *probe_output);

// Replaces `text` by a result that a tool gives in two calls. Returns the tool's code; see also text->failed.
int upsi_fetch(void *handle, int (*get_size)(void *, size_t *), int (*get)(void *, char *), upsi_text *text);
#endif
