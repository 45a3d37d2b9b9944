// nvJitLink: from the kernel's LTO-IR and the operators' code to a cubin.
#include "cuda/probe.h"
#include "cuda/probe_ptx.h"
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

// PTX prototypes must match exactly, so a result that the kernel does not ask for has to go.
static void fit_ptx(const upsi_unit *unit, const upsi_text *code, upsi_text *fitted) {
  fitted->size = 0;
  upsi_text_add(fitted, code->data, code->size);
  for (size_t i = 0; i < unit->call_count && !fitted->failed; i++)
    if (unit->calls[i].op->form == UPS_PTX && !upsi_signature_returns(&unit->calls[i]))
      upsi_ptx_drop_result(fitted->data, fitted->size, unit->calls[i].op->name);
}

// The linker gives no PTX if it is given any, so the probe gets only the LTO-IR.
static int add_operators(const upsi_build *build, void *handle, upsi_text *ptx) {
  const upsi_linker *linker = &build->gpu->linker;
  int result = 0;
  for (size_t i = 0; i < build->unit->call_count; i++) {
    const ups_op *op = build->unit->calls[i].op;
    for (size_t k = 0; !result && op->form != UPSI_SOURCE && k < op->code_count; k++) {
      if (is_repeat(build->unit, i, k)) continue;
      if (op->form == UPS_LTO_IR) {
        result =
            linker->add(handle, UPSI_NVJITLINK_INPUT_LTOIR, op->code[k].data, op->code[k].size, op->name);
      } else if (!build->is_probe) {
        fit_ptx(build->unit, &op->code[k], ptx);
        result = ptx->failed
                     ? -1
                     : linker->add(handle, UPSI_NVJITLINK_INPUT_PTX, ptx->data, ptx->size + 1, op->name);
      }
    }
  }
  return result;
}

static int create(const upsi_build *build, void **handle) {
  char architecture[64], registers[32];
  (void)snprintf(architecture, sizeof architecture, "-arch=%s", build->architecture);
  const char *options[8] = {architecture, "-lto"};
  uint32_t count = 2;
  if (build->is_probe) options[count++] = "-ptx";
  if (build->unit->job->flags & UPS_FAST_MATH) {
    options[count++] = "-ftz=1";
    options[count++] = "-prec-div=0";
    options[count++] = "-prec-sqrt=0";
  } else {
    options[count++] = "-fma=0";
  }
  // PTX is compiled apart, and the linker refuses a function that takes more registers than the kernel.
  if (upsi_unit_find_op(build->unit, UPS_PTX)) {
    (void)snprintf(registers, sizeof registers, "-maxrregcount=%zu", upsi_most_registers(build->unit));
    options[count++] = registers;
  }
  const upsi_linker *linker = &build->gpu->linker;
  options[count] = "-no-cache";
  // Releases that have no cache refuse the option.
  if (upsi_build_skips_cache(build) && !linker->create(handle, count + 1, options)) return 0;
  if (*handle) linker->destroy(handle);
  return linker->create(handle, count, options);
}

static ups_status explain(const upsi_build *build, int result, const char *log) {
  static const char unresolved[] = "Unresolved extern function '";
  const char *symbol = strstr(log, unresolved);
  if (symbol) {
    symbol += strlen(unresolved);
    upsi_error_set(
        build->error, result, log,
        "no operator's code defines the function \"%.*s\": it must be extern \"C\", and not inline",
        (int)strcspn(symbol, "'"), symbol);
    return UPS_ERROR_LINK;
  }
  char what[512];
  (void)snprintf(what, sizeof what, "nvJitLink (%.400s) could not link the plan",
                 build->gpu->linker_path.data);
  // The assembler's complaint says more than the linker's own line about it.
  const char *cause = strstr(log, "; error ");
  if (!cause) cause = strstr(log, " fatal ");
  if (!cause) return upsi_fail_with_log(build->error, UPS_ERROR_LINK, result, log, what);
  while (cause > log && cause[-1] != '\n') cause--;
  upsi_error_set(build->error, result, log, "%s: %.*s", what, (int)strcspn(cause, "\n"), cause);
  return UPS_ERROR_LINK;
}

static ups_status run_linker(const upsi_build *build) {
  const upsi_linker *linker = &build->gpu->linker;
  void *handle = NULL;
  upsi_text log = {0}, ptx = {0};
  int result = create(build, &handle);
  if (!result)
    result = linker->add(handle, UPSI_NVJITLINK_INPUT_LTOIR, build->input.data, build->input.size, "plan");
  if (!result) result = add_operators(build, handle, &ptx);
  if (!result) result = linker->complete(handle);
  if (!result && build->is_probe)
    result = upsi_fetch(handle, linker->ptx_size, linker->ptx, build->output);
  else if (!result)
    result = upsi_fetch(handle, linker->cubin_size, (int (*)(void *, char *))linker->cubin, build->output);
  const bool has_log = handle && !upsi_fetch(handle, linker->log_size, linker->log, &log) && !log.failed;

  ups_status status =
      log.failed || ptx.failed || build->output->failed ? upsi_no_memory(build->error) : UPS_OK;
  // A wrong prototype in PTX gives a cubin and success, and says so only in the log.
  if (!status && (result || (has_log && strstr(log.data, "error"))))
    status = explain(build, result, has_log ? log.data : "");
  if (handle) linker->destroy(&handle);
  upsi_text_free(&log);
  upsi_text_free(&ptx);
  return status;
}

ups_status upsi_gpu_link(upsi_device *device, const upsi_unit *unit, const char *architecture,
                         upsi_text *image, ups_error **error) {
  upsi_text cubin = {0}, probe_ptx = {0};
  ups_error *complaint = NULL;
  upsi_build build = {(upsi_gpu *)device, unit, architecture, {0}, &cubin, &complaint, false};
  ups_bytes probe;
  UPSI_TRY(upsi_gpu_open_linker(build.gpu, error));
  UPSI_TRY(upsi_probe_detach(image, &build.input, &probe, error));
  const ups_status linked = upsi_build_with_probe(run_linker, &build, probe, &probe_ptx);
  // A misfit says more than the linker does about it.
  const ups_status checked = upsi_probe_check(unit, &probe_ptx, error);
  if (linked && !checked && error)
    *error = complaint;
  else
    ups_error_free(complaint);
  upsi_text_free(&probe_ptx);
  upsi_text_free(image);
  *image = cubin;
  return checked ? checked : linked;
}
