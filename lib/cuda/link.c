// nvJitLink: from the kernel's LTO-IR and the operators' code to a cubin.
#include "cuda/tools.h"
#include <stdio.h>
#include <string.h>

// Whether `code` is also in an earlier place, since one blob linked twice is an error.
static bool is_repeat(const upsi_unit *unit, size_t call, size_t index) {
  const upsi_text *code = &unit->calls[call].op->code[index];
  for (size_t i = 0; i <= call; i++) {
    const ups_op *op = unit->calls[i].op;
    for (size_t k = 0; k < (i < call ? op->code_count : index); k++)
      if (op->code[k].size == code->size && !memcmp(op->code[k].data, code->data, code->size)) return true;
  }
  return false;
}

static int add_operators(const upsi_linker *linker, void *handle, const upsi_unit *unit) {
  int result = 0;
  for (size_t i = 0; i < unit->call_count; i++) {
    const ups_op *op = unit->calls[i].op;
    const int input = op->form == UPS_PTX ? UPSI_NVJITLINK_INPUT_PTX : UPSI_NVJITLINK_INPUT_LTOIR;
    for (size_t k = 0; !result && op->form != UPSI_SOURCE && k < op->code_count; k++)
      if (!is_repeat(unit, i, k))
        result =
            linker->add(handle, input, op->code[k].data, op->code[k].size + (op->form == UPS_PTX), op->name);
  }
  return result;
}

static int create(const upsi_build *build, void **handle) {
  char architecture[64];
  (void)snprintf(architecture, sizeof architecture, "-arch=%s", build->architecture);
  const char *options[8] = {architecture, "-lto"};
  uint32_t count = 2;
  if (build->unit->job->flags & UPS_FAST_MATH) {
    options[count++] = "-ftz=1";
    options[count++] = "-prec-div=0";
    options[count++] = "-prec-sqrt=0";
  } else {
    options[count++] = "-fma=0";
  }
  const upsi_linker *linker = &build->gpu->linker;
  options[count] = "-no-cache";
  // Releases that have no cache refuse the option.
  if (upsi_build_skips_cache(build) && !linker->create(handle, count + 1, options)) return 0;
  if (*handle) linker->destroy(handle);
  return linker->create(handle, count, options);
}

static ups_status run_linker(const upsi_build *build) {
  const upsi_linker *linker = &build->gpu->linker;
  void *handle = NULL;
  upsi_text log = {0}, what = {0};
  int result = create(build, &handle);
  if (!result)
    result = linker->add(handle, UPSI_NVJITLINK_INPUT_LTOIR, build->image->data, build->image->size, "plan");
  if (!result) result = add_operators(linker, handle, build->unit);
  if (!result) result = linker->complete(handle);
  if (!result)
    result = upsi_fetch(handle, linker->cubin_size, (int (*)(void *, char *))linker->cubin, build->image);
  const bool has_log = handle && !upsi_fetch(handle, linker->log_size, linker->log, &log) && !log.failed;

  ups_status status = upsi_text_status(&log, build->error);
  // A wrong prototype in PTX gives a cubin and success, and says so only in the log.
  if (!status && (result || (has_log && strstr(log.data, "error")))) {
    upsi_print(&what, "nvJitLink (%s) could not link the plan", build->gpu->linker_path.data);
    status = what.failed ? upsi_no_memory(build->error)
                         : upsi_fail_with_log(build->error, UPS_ERROR_LINK, result, has_log ? log.data : "",
                                              what.data);
  }
  if (handle) linker->destroy(&handle);
  upsi_text_free(&log);
  upsi_text_free(&what);
  return status ? status : upsi_text_status(build->image, build->error);
}

ups_status upsi_gpu_link(upsi_device *device, const upsi_unit *unit, const char *architecture,
                         upsi_text *image, ups_error **error) {
  const upsi_build build = {(upsi_gpu *)device, unit, architecture, image, error};
  UPSI_TRY(upsi_gpu_open_linker(build.gpu, error));
  return upsi_with_large_stack(run_linker, &build);
}
