#include "plan/bind.h"
#include "plan/trace.h"

static ups_status require_kernel(const ups_plan *plan, ups_error **error) {
  UPSI_REQUIRE(plan);
  if (plan->program->kernel) return UPS_OK;
  const ups_op *missing = upsi_program_missing_op(plan->program);
  if (missing)
    return upsi_fail(error, UPS_ERROR_LINK,
                     "the operator \"%s\" is only declared: give its code to ups_plan_link", missing->name);
  return upsi_fail(error, UPS_ERROR_NO_DEVICE, "the plan's context, for %s, only compiles",
                   plan->program->device->target);
}

ups_status ups_plan_scratch_size(const ups_plan *plan, uint64_t count, const ups_arg *args, size_t arg_count,
                                 size_t *size, ups_error **error) {
  UPSI_REQUIRE(size);
  *size = 0;
  UPSI_TRY(require_kernel(plan, error));
  upsi_shape shape;
  UPSI_TRY(upsi_bind_shape(plan->program, count, args, arg_count, &shape, error));
  *size = plan->program->device->backend->scratch_size(plan->program->kernel, &shape);
  return UPS_OK;
}

static ups_status accept_scratch(const upsi_program *program, const ups_run_options *options, upsi_run *run,
                                 size_t *used, ups_error **error) {
  if (!options->scratch)
    return options->scratch_size ? upsi_refuse(error, "scratch is NULL, but scratch_size is not 0") : UPS_OK;
  upsi_device *device = program->device;
  *used = device->backend->scratch_size(program->kernel, &run->shape);
  if (options->scratch_size < *used)
    return upsi_refuse(error, "scratch has %zu bytes, and the run needs %zu", options->scratch_size, *used);
  if (*used && !device->backend->can_reach(device, options->scratch, run->stream))
    return upsi_refuse(error, "scratch is not memory that %s can reach", device->target);
  run->scratch = *used ? options->scratch : NULL;
  return UPS_OK;
}

ups_status ups_plan_run(const ups_plan *plan, uint64_t count, const ups_arg *args, size_t arg_count,
                        const ups_run_options *options, ups_error **error) {
  UPSI_TRY(require_kernel(plan, error));
  const upsi_program *program = plan->program;
  const upsi_job *job = &program->job;
  if (arg_count != program->generated.slots.count)
    return upsi_refuse(error, "the plan has %zu slots, and the run gives %zu arguments",
                       program->generated.slots.count, arg_count);
  UPSI_REQUIRE(args);
  ups_run_options known;
  UPSI_TRY(upsi_copy_sized(&known, sizeof known, options, "ups_run_options", error));

  upsi_binding binding; // large, so only the parts in use are set
  upsi_run *run = &binding.run;
  *run = (upsi_run){.stream = known.stream};
  UPSI_TRY(upsi_bind_shape(program, count, args, arg_count, &run->shape, error));
  if (!count && job->iter[UPSI_TOTAL] && run->shape.outer && run->shape.inner &&
      !upsi_job_has_empty_value(job))
    return upsi_refuse(error, "the input is empty, so this operator needs init, an initial value");
  size_t scratch_size = 0;
  UPSI_TRY(accept_scratch(program, &known, run, &scratch_size, error));
  UPSI_TRY(upsi_bind(program, args, &binding, error));
  UPSI_TRY(upsi_check_overlap(program, args, scratch_size, &binding, error));
  upsi_trace_begin(UPSI_RUNNING, job->algorithm);
  const ups_status status = binding.has_callbacks
                                ? upsi_run_with_callbacks(program, args, &binding, error)
                                : program->device->backend->run(program->kernel, run, error);
  upsi_trace_end();
  return status;
}
