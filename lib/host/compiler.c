#include "host/compiler.h"
#include "host/process.h"
#include "host/workspace.h"
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const common_flags[] = {
    "-std=gnu11", "-O3",
#if defined __x86_64__ || defined __i386__ || defined __s390x__
    "-march=native",
#elif defined __aarch64__ || defined __powerpc64__
    "-mcpu=native",
#endif
    // These change no value, and let more loops vectorize.
    "-fno-math-errno", "-fno-trapping-math", "-fopenmp-simd",
    // An operator sees the plan's items through its own declarations of their types.
    "-fno-strict-aliasing", "-Werror=return-type", "-Werror=implicit-function-declaration",
    "-Werror=implicit-int", "-Werror=incompatible-pointer-types", "-Werror=int-conversion", "-Wno-psabi",
    "-pipe", "-shared", "-fPIC", "-fvisibility=hidden", "-Wl,-z,defs",
    // One of the start files, which an operator's -ffast-math would bring in, changes the floating-point mode
    // of the thread that loads it.
    "-nostartfiles"};

static const char *const exact_flags[] = {"-ffp-contract=off"};
// Not -ffast-math: built-in operators test for NaN, and regrouping would let alignment change a result.
static const char *const fast_flags[] = {"-ffp-contract=fast", "-freciprocal-math"};

static ups_status find_compiler(upsi_text *path, ups_error **error) {
  const char *chosen = secure_getenv("UPSWEEP_CC");
  const bool is_chosen = chosen && *chosen;
  upsi_process_find(is_chosen ? chosen : "cc", path);
  UPSI_TRY(upsi_text_status(path, error));
  if (path->size) return UPS_OK;
  return upsi_fail(error, UPS_ERROR_UNSUPPORTED,
                   "the C compiler \"%s\"%s was not found: install gcc or clang (on Debian or Ubuntu, "
                   "apt install gcc libc6-dev), or set UPSWEEP_CC to one",
                   is_chosen ? chosen : "cc", is_chosen ? " that UPSWEEP_CC names" : "");
}

ups_status upsi_host_identify_compiler(upsi_device *device, upsi_text *identity, ups_error **error) {
  (void)device;
  upsi_text path = {0};
  ups_status status = find_compiler(&path, error);
  char *resolved = status ? NULL : realpath(path.data, NULL);
  struct stat facts;
  if (resolved && !stat(resolved, &facts))
    upsi_print(identity, "%s %jd %jd.%ld", resolved, (intmax_t)facts.st_size, (intmax_t)facts.st_mtim.tv_sec,
               facts.st_mtim.tv_nsec);
  else if (!status)
    status = upsi_fail(error, errno == ENOMEM ? UPS_ERROR_MEMORY : UPS_ERROR_UNSUPPORTED,
                       "cannot examine the C compiler %s: %m", path.data);
  free(resolved);
  upsi_text_free(&path);
  return status;
}

// Whether the job is one for scan_sums.h.
static bool sums_integers(const upsi_unit *unit) {
  const upsi_job *job = unit->job;
  return job->algorithm == UPSI_SCAN && job->op[UPSI_OP]->builtin == UPS_ADD &&
         upsi_type_is_integer(unit->item) && !(job->flags & UPS_REVERSE) && !job->iter[UPSI_MASK] &&
         !job->iter[UPSI_KEYS];
}

// Whether the compiler can tell that order does not matter to a reduce. Wider inputs wait for memory, and
// gain more from a tree's prefetching.
static bool folds_in_any_order(const upsi_unit *unit) {
  if (unit->job->algorithm != UPSI_REDUCE || !upsi_type_is_integer(unit->item)) return false;
  if (!unit->input_bytes || unit->input_bytes > 2) return false;
  const int32_t builtin = unit->job->op[UPSI_OP]->builtin;
  return builtin == UPS_ADD || builtin == UPS_MIN || builtin == UPS_MAX;
}

void upsi_host_finish_source(const upsi_unit *unit, upsi_text *source) {
  upsi_print(source, "#define UPS_HOST_ANY_ORDER %d\n", folds_in_any_order(unit));
  if (sums_integers(unit)) upsi_print(source, "#define UPS_HOST_SUMMAND uint%zu_t\n", 8 * unit->item->size);
  upsi_print(source, "#define UPS_HOST_AXIS %d\n#include \"host/%s.c\"\n", (unit->job->flags & UPS_AXIS) != 0,
             upsi_job_kernel(unit->job));
}

static void add_words(upsi_text *command, const char *const *words, size_t count) {
  for (size_t i = 0; i < count; i++) upsi_text_add(command, words[i], strlen(words[i]) + 1);
}

static void write_command(upsi_text *command, const char *compiler, const upsi_unit *unit,
                          const upsi_workspace *space) {
  add_words(command, &compiler, 1);
  add_words(command, common_flags, UPSI_COUNT(common_flags));
  if (unit->job->flags & UPS_FAST_MATH)
    add_words(command, fast_flags, UPSI_COUNT(fast_flags));
  else
    add_words(command, exact_flags, UPSI_COUNT(exact_flags));
  const char *const files[] = {"-iquote",         space->folder.data, "-o",
                               space->image.data, space->source.data, "-lm"};
  add_words(command, files, UPSI_COUNT(files));
  for (size_t i = 0; i < unit->call_count; i++) {
    const upsi_text *flags = &unit->calls[i].op->compile_flags;
    if (flags->size) upsi_text_add(command, flags->data, flags->size);
  }
}

static bool read_file(const upsi_text *path, upsi_text *text) {
  const int file = open(path->data, O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  const bool is_read = upsi_text_read(text, file, UPSI_MAX_BLOB);
  close(file);
  return is_read && text->size;
}

// Takes the workspace's path, which means nothing to the user, out of the log.
static void drop_folder(char *log, const upsi_text *folder) {
  char *to = log;
  for (const char *from = log; *from; *to++ = *from++)
    if (!strncmp(from, folder->data, folder->size) && from[folder->size] == '/' && from[folder->size + 1])
      from += folder->size + 1;
  *to = 0;
}

static ups_status report_failure(const upsi_workspace *space, int exit_code, ups_error **error) {
  upsi_text log = {0};
  const bool has_log = read_file(&space->log, &log);
  if (has_log) drop_folder(log.data, &space->folder);
  const char *text = has_log ? log.data : "";
  ups_status status = upsi_text_status(&log, error);
  if (!status && (strstr(text, "undefined reference to") || strstr(text, "undefined symbol:")))
    status = upsi_fail_with_log(error, UPS_ERROR_LINK, exit_code, text, "the linker failed");
  if (!status)
    status = upsi_fail_with_log(error, UPS_ERROR_COMPILE, exit_code, text, "the C compiler failed");
  upsi_text_free(&log);
  return status;
}

static ups_status build(const char *compiler, const upsi_unit *unit, const upsi_workspace *space,
                        upsi_text *image, ups_error **error) {
  upsi_text command = {0};
  write_command(&command, compiler, unit, space);
  int exit_code = 0;
  const ups_status status = upsi_process_run(&command, space->log.data, &exit_code, error);
  upsi_text_free(&command);
  if (status) return status;
  if (!exit_code && read_file(&space->image, image)) return UPS_OK;
  UPSI_TRY(upsi_text_status(image, error));
  return report_failure(space, exit_code, error);
}

ups_status upsi_host_compile(upsi_device *device, const upsi_unit *unit, const char *architecture,
                             upsi_text *image, ups_error **error) {
  (void)device, (void)architecture;
  upsi_text compiler = {0};
  upsi_workspace space = {0};
  ups_status status = find_compiler(&compiler, error);
  if (!status) status = upsi_workspace_open(&space, unit->source, error);
  if (!status) status = build(compiler.data, unit, &space, image, error);
  upsi_workspace_close(&space);
  upsi_text_free(&compiler);
  return status;
}
