// NVRTC: from source to a cubin, or to LTO-IR if there is other code to link.
#include "cuda/probe.h"
#include "cuda/tools.h"
#include "embedded.h"
#include <stdio.h>
#include <string.h>

enum { MOST_FILES = 128 };

static bool needs_link(const upsi_unit *unit) {
  return upsi_unit_find_op(unit, UPS_LTO_IR) || upsi_unit_find_op(unit, UPS_PTX) ||
         upsi_unit_find_op(unit, UPSI_DECLARED);
}

static void add(upsi_text *options, const char *option) { upsi_text_add(options, &option, sizeof option); }

// Fills an array of strings.
static void list_options(const upsi_build *build, const char *architecture, upsi_text *options) {
  const upsi_unit *unit = build->unit;
  int major = 0, minor = 0;
  build->gpu->nvrtc.version(&major, &minor);
  const int version = major * 100 + minor;
  add(options, architecture);
  add(options, "-std=c++20");
  add(options, "-default-device");
  add(options, "--device-int128");
  add(options, "--diag-error=940");             // a missing return
  add(options, "--diag-suppress=177,550,2361"); // unused names; narrowing in braces, which C allows
  // Fusing multiply and add could round differently in two inlined copies of one operator.
  add(options, unit->job->flags & UPS_FAST_MATH ? "--use_fast_math" : "--fmad=false");
  if (version >= 1204) add(options, "--minimal");
  if (version >= 1208) add(options, "--modify-stack-limit=false");
  if (version >= 1209 && upsi_build_skips_cache(build)) add(options, "--no-cache");
  if (needs_link(unit)) {
    add(options, "-dlto");
    add(options, "-rdc=true");
  }
  for (size_t i = 0; i < unit->call_count; i++) {
    const upsi_text *flags = &unit->calls[i].op->compile_flags;
    for (size_t at = 0; at < flags->size; at += strlen(flags->data + at) + 1) add(options, flags->data + at);
  }
}

static ups_status run_nvrtc(const upsi_build *build) {
  // The probe is small, so its thread has time to open the linker while the kernel is compiled.
  if (build->is_probe && !upsi_unit_find_op(build->unit, UPSI_DECLARED))
    upsi_gpu_open_linker(build->gpu, NULL);
  const upsi_nvrtc *nvrtc = &build->gpu->nvrtc;
  const char *names[MOST_FILES], *texts[MOST_FILES];
  int count = 0;
  for (; count < MOST_FILES && (size_t)count < upsi_file_count; count++) {
    names[count] = upsi_files[count].name;
    texts[count] = upsi_files[count].text;
  }
  char architecture[64];
  (void)snprintf(architecture, sizeof architecture, "-arch=%s", build->architecture);
  upsi_text options = {0}, log = {0};
  list_options(build, architecture, &options);
  void *program = NULL;
  int result = options.failed ? UPSI_NVRTC_ERROR_OUT_OF_MEMORY
                              : nvrtc->create(&program, build->input.data, "plan.cu", count, texts, names);
  if (!result)
    result = nvrtc->compile(program, (int)(options.size / sizeof(char *)), (const char *const *)options.data);
  if (!result && needs_link(build->unit))
    result = upsi_fetch(program, nvrtc->lto_ir_size, nvrtc->lto_ir, build->output);
  else if (!result)
    result = upsi_fetch(program, nvrtc->cubin_size, nvrtc->cubin, build->output);

  ups_status status = UPS_OK;
  if (result) {
    const bool has_log = program && !upsi_fetch(program, nvrtc->log_size, nvrtc->log, &log) && !log.failed;
    status = result == UPSI_NVRTC_ERROR_OUT_OF_MEMORY
                 ? upsi_no_memory(build->error)
                 : upsi_fail_with_log(build->error, UPS_ERROR_COMPILE, result, has_log ? log.data : "",
                                      "NVRTC could not compile the plan");
  }
  if (program) nvrtc->destroy(&program);
  upsi_text_free(&options);
  upsi_text_free(&log);
  return status ? status : upsi_text_status(build->output, build->error);
}

ups_status upsi_gpu_compile(upsi_device *device, const upsi_unit *unit, const char *architecture,
                            upsi_text *image, ups_error **error) {
  const upsi_build build = {
      (upsi_gpu *)device, unit, architecture, {unit->source, strlen(unit->source)}, image, error, false};
  UPSI_TRY(upsi_gpu_open_nvrtc(build.gpu, error));
  upsi_text probe_source = {0}, probe = {0};
  upsi_probe_write(unit, &probe_source);
  ups_status status = upsi_text_status(&probe_source, error);
  if (!status)
    status =
        upsi_build_with_probe(run_nvrtc, &build, (ups_bytes){probe_source.data, probe_source.size}, &probe);
  if (!status && needs_link(unit)) upsi_probe_attach(image, &probe);
  upsi_text_free(&probe_source);
  upsi_text_free(&probe);
  return status;
}
