// The rules that a description must meet before any code is generated for it.
#include "describe/job.h"

// What each algorithm's public description calls the roles that it has.
static const struct algorithm {
  const char *name, *roles[UPSI_ROLES];
  uint64_t flags;
} algorithms[] = {
    [UPSI_SCAN] = {"scan",
                   {"input", "op", [UPSI_OUTPUT] = "output", [UPSI_INIT] = "init", "total", "heads", "keys",
                    "same_key", [UPSI_ITEM_COUNT] = "count"},
                   UPS_EXCLUSIVE | UPS_REVERSE | UPS_AXIS},
    [UPSI_REDUCE] = {"reduce",
                     {"input", "op", [UPSI_INIT] = "init", "output", [UPSI_BEGINS] = "begins", "ends",
                      "count"},
                     UPS_AXIS},
    [UPSI_PARTITION] = {"partition",
                        {"input", "predicate", "second_predicate", "selected", "second_selected", "rest",
                         "counts", [UPSI_MASK] = "mask", "keys", "same_key", [UPSI_ITEM_COUNT] = "count"},
                        UPS_REST_BACKWARD},
    [UPSI_DIFFERENCE] = {"difference",
                         {"input", "op", [UPSI_OUTPUT] = "output", [UPSI_ITEM_COUNT] = "count"},
                         UPS_RIGHT},
    [UPSI_COPY] = {"copy", {"inputs", [UPSI_OUTPUT] = "output", [UPSI_ITEM_COUNT] = "count"}, 0},
};

const char *upsi_role_name(int32_t algorithm, upsi_role role) { return algorithms[algorithm].roles[role]; }

bool upsi_role_is_op(upsi_role role) {
  return role == UPSI_OP || role == UPSI_SECOND_OP || role == UPSI_SAME_KEY;
}

bool upsi_role_is_output(upsi_role role) {
  return (role >= UPSI_OUTPUT && role <= UPSI_COUNTS) || role == UPSI_TOTAL;
}

const char *upsi_job_kernel(const upsi_job *job) {
  if (job->flags & UPS_AXIS) return "lanes";
  return job->iter[UPSI_BEGINS] ? "segments" : algorithms[job->algorithm].name;
}

bool upsi_job_has_empty_value(const upsi_job *job) {
  const ups_op *op = job->op[UPSI_OP];
  return job->iter[UPSI_INIT] || (op && (op->builtin == UPS_ADD || op->builtin == UPS_MUL));
}

static bool discards(const ups_iter *iter) {
  bool all = iter->kind == UPSI_DISCARD || iter->kind == UPSI_ZIP;
  for (size_t i = 0; i < iter->part_count; i++) all = all && discards(iter->parts[i]);
  return all;
}

bool upsi_job_keeps_rest(const upsi_job *job) {
  const ups_iter *rest = job->iter[UPSI_REST];
  return (rest && !discards(rest)) || job->flags & UPS_REST_BACKWARD;
}

void upsi_job_retain(const upsi_job *job) {
  upsi_retain(job->accumulator);
  for (upsi_role role = 0; role < UPSI_ROLES; role++) {
    upsi_retain(job->iter[role]);
    upsi_retain(job->op[role]);
  }
}

void upsi_job_release(const upsi_job *job) {
  ups_type_free((ups_type *)job->accumulator);
  for (upsi_role role = 0; role < UPSI_ROLES; role++) {
    ups_iter_free((ups_iter *)job->iter[role]);
    ups_op_free((ups_op *)job->op[role]);
  }
}

static bool has(const upsi_job *job, upsi_role role) { return job->iter[role] || job->op[role]; }

static upsi_role main_output(const upsi_job *job) {
  return job->algorithm == UPSI_REDUCE ? UPSI_TOTAL : UPSI_OUTPUT;
}

static ups_status require(const upsi_job *job, upsi_role role, ups_error **error) {
  return has(job, role) ? UPS_OK : upsi_refuse(error, "%s is NULL", upsi_role_name(job->algorithm, role));
}

static ups_status check_partition(const upsi_job *job, ups_error **error) {
  if (has(job, UPSI_OP) + has(job, UPSI_MASK) + has(job, UPSI_KEYS) != 1)
    return upsi_refuse(error, "give exactly one of predicate, mask and keys");
  if (job->flags & UPS_REST_BACKWARD && (has(job, UPSI_REST) || has(job, UPSI_SECOND_OP)))
    return upsi_refuse(error, "UPS_REST_BACKWARD cannot be used with rest or second_predicate");
  return UPS_OK;
}

static ups_status check_fold(const upsi_job *job, ups_error **error) {
  if (job->flags & UPS_EXCLUSIVE && !has(job, UPSI_INIT))
    return upsi_refuse(error, "an exclusive scan needs init, an initial value");
  const int cuts = has(job, UPSI_MASK) + has(job, UPSI_KEYS) + has(job, UPSI_BEGINS);
  if (cuts > 1) return upsi_refuse(error, "give heads or keys, not both");
  if (job->flags & UPS_AXIS && (cuts || has(job, UPSI_ITEM_COUNT)))
    return upsi_refuse(error, "UPS_AXIS cannot be used with heads, keys, begins or count");
  if (has(job, UPSI_TOTAL) && (has(job, UPSI_BEGINS) || has(job, UPSI_ITEM_COUNT)) &&
      !upsi_job_has_empty_value(job))
    return upsi_refuse(error, "with count or begins the input may be empty, so this operator needs init, an "
                              "initial value");
  return UPS_OK;
}

static ups_status check_roles(const upsi_job *job, ups_error **error) {
  // The second of each pair must be there if the first is.
  static const upsi_role pairs[][2] = {{UPSI_SECOND_OP, UPSI_OP},
                                       {UPSI_SECOND_OP, UPSI_SECOND_OUTPUT},
                                       {UPSI_SECOND_OUTPUT, UPSI_SECOND_OP},
                                       {UPSI_SAME_KEY, UPSI_KEYS},
                                       {UPSI_BEGINS, UPSI_ENDS},
                                       {UPSI_ENDS, UPSI_BEGINS}};
  const struct algorithm *algorithm = &algorithms[job->algorithm];
  if (job->flags & ~(algorithm->flags | UPS_FAST_MATH | UPS_NO_CACHE))
    return upsi_refuse(error, "flags has a bit that does not apply to this algorithm");
  for (upsi_role role = 0; role < UPSI_ROLES; role++)
    if (has(job, role) && !algorithm->roles[role])
      return upsi_refuse(error, "the description has a field that %s does not take", algorithm->name);
  UPSI_TRY(require(job, UPSI_INPUT, error));
  UPSI_TRY(require(job, main_output(job), error));
  for (size_t i = 0; i < UPSI_COUNT(pairs); i++)
    if (has(job, pairs[i][0])) UPSI_TRY(require(job, pairs[i][1], error));
  if (job->algorithm == UPSI_PARTITION) return check_partition(job, error);
  if (job->algorithm != UPSI_COPY) UPSI_TRY(require(job, UPSI_OP, error));
  return check_fold(job, error);
}

static ups_status check_iterator(const upsi_job *job, upsi_role role, const ups_type *item,
                                 ups_error **error) {
  const ups_iter *iter = job->iter[role];
  const char *name = upsi_role_name(job->algorithm, role);
  const bool writes = upsi_role_is_output(role);
  if (writes ? !iter->writable : !iter->readable)
    return upsi_refuse(error, "%s is an %s-only iterator", name, writes ? "input" : "output");
  if (role == UPSI_KEYS) return UPS_OK;
  if (role == UPSI_COUNTS || role >= UPSI_BEGINS) {
    if (upsi_type_is_integer(iter->type)) return UPS_OK;
    return upsi_refuse(error, "%s must have an integer type, not %s", name, iter->type->label);
  }
  const ups_type *other = role == UPSI_MASK ? ups_type_scalar(UPS_BOOL) : item;
  if (writes ? upsi_type_converts(other, iter->type) : upsi_type_converts(iter->type, other)) return UPS_OK;
  return upsi_refuse(error,
                     "%s has type %s (%zu bytes), which does not convert %s the %s type %s (%zu bytes)", name,
                     iter->type->label, iter->type->size, writes ? "from" : "to",
                     role == UPSI_MASK ? "flag" : "input or accumulator", other->label, other->size);
}

static ups_status new_item_type(const upsi_job *job, ups_type **item, ups_error **error) {
  const ups_type *input = job->iter[UPSI_INPUT]->type, *output = job->iter[main_output(job)]->type;
  if (job->algorithm == UPSI_PARTITION || job->algorithm == UPSI_COPY) {
    *item = upsi_retain(input);
    return UPS_OK;
  }
  const int32_t builtin = job->op[UPSI_OP]->builtin;
  const ups_type *given = job->accumulator;
  // If the two do not convert, the input's type lets the error name the output.
  if (!given && !upsi_type_converts(input, output)) given = input;
  if (!given && builtin && job->algorithm == UPSI_DIFFERENCE)
    given = upsi_builtin_working_type(builtin, input, output);
  return upsi_type_new_working(given ? given : input, given ? given : output, item, error);
}

ups_status upsi_job_check(const upsi_job *job, ups_type **item, ups_error **error) {
  if (job->algorithm < UPSI_SCAN || job->algorithm > UPSI_COPY)
    return upsi_refuse(error, "there is no algorithm %d", job->algorithm);
  UPSI_TRY(check_roles(job, error));
  ups_type *type = NULL;
  UPSI_TRY(new_item_type(job, &type, error));
  ups_status status = UPS_OK;
  if (type->size > UPSI_MAX_ITEM)
    status =
        upsi_refuse(error, "an accumulator of %zu bytes is past the limit of %d", type->size, UPSI_MAX_ITEM);
  for (upsi_role role = 0; !status && role < UPSI_ROLES; role++)
    if (job->iter[role]) status = check_iterator(job, role, type, error);
  if (status)
    ups_type_free(type);
  else
    *item = type;
  return status;
}
