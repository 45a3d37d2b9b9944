#include "host/process.h"
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define DEFAULT_PATH "/usr/local/bin:/usr/bin:/bin"

// Keeps a path that ran out of memory too, for the caller to report.
static bool keep_if_executable(upsi_text *path) {
  struct stat facts;
  if (path->failed || (!stat(path->data, &facts) && S_ISREG(facts.st_mode) && !access(path->data, X_OK)))
    return true;
  upsi_text_free(path);
  return false;
}

void upsi_process_find(const char *name, upsi_text *path) {
  if (strchr(name, '/')) {
    upsi_print(path, "%s", name);
    keep_if_executable(path);
    return;
  }
  const char *folder = secure_getenv("PATH");
  for (folder = folder ? folder : DEFAULT_PATH; *folder; folder += *folder == ':') {
    const int length = (int)strcspn(folder, ":");
    if (!length) continue;
    upsi_print(path, "%.*s/%s", length, folder, name);
    if (keep_if_executable(path)) return;
    folder += length;
  }
}

static void add_pointer(upsi_text *list, const char *pointer) {
  upsi_text_add(list, (const void *)&pointer, sizeof pointer);
}

// The compiler needs a PATH to find the assembler and the linker.
static void list_environment(upsi_text *list) {
  add_pointer(list, "LC_ALL=C");
  if (!getenv("PATH")) add_pointer(list, "PATH=" DEFAULT_PATH);
  for (char **entry = environ; entry && *entry; entry++)
    if (strncmp(*entry, "LC_ALL=", strlen("LC_ALL=")) != 0) add_pointer(list, *entry);
  add_pointer(list, NULL);
}

// These return an errno value.
static int redirect(posix_spawn_file_actions_t *actions, const char *log) {
  int failure = posix_spawn_file_actions_addopen(actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  if (!failure)
    failure = posix_spawn_file_actions_addopen(actions, STDOUT_FILENO, log, O_WRONLY | O_CREAT, 0600);
  return failure ? failure : posix_spawn_file_actions_adddup2(actions, STDOUT_FILENO, STDERR_FILENO);
}

static int spawn(char *const *arguments, char *const *environment, const char *log, pid_t *child) {
  posix_spawnattr_t attributes;
  posix_spawn_file_actions_t actions;
  int failure = posix_spawnattr_init(&attributes);
  if (failure) return failure;
  // A compiler that inherited an ignored SIGCHLD could not wait for its own children.
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigaddset(&signals, SIGCHLD);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  failure = posix_spawn_file_actions_init(&actions);
  if (!failure) {
    failure = redirect(&actions, log);
    if (!failure) failure = posix_spawn(child, arguments[0], &actions, &attributes, arguments, environment);
    posix_spawn_file_actions_destroy(&actions);
  }
  posix_spawnattr_destroy(&attributes);
  return failure;
}

static int wait_for(pid_t child) {
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

ups_status upsi_process_run(const upsi_text *words, const char *log, int *exit_code, ups_error **error) {
  UPSI_TRY(upsi_text_status(words, error));
  upsi_text arguments = {0}, environment = {0};
  for (size_t at = 0; at < words->size; at += strlen(words->data + at) + 1)
    add_pointer(&arguments, words->data + at);
  add_pointer(&arguments, NULL);
  list_environment(&environment);
  pid_t child = 0;
  const int failure = arguments.failed || environment.failed
                          ? ENOMEM
                          : spawn((char **)arguments.data, (char **)environment.data, log, &child);
  upsi_text_free(&arguments);
  upsi_text_free(&environment);
  if (failure) {
    errno = failure;
    return upsi_fail(error, failure == ENOMEM ? UPS_ERROR_MEMORY : UPS_ERROR_UNSUPPORTED,
                     "cannot start %s: %m", words->data);
  }
  *exit_code = wait_for(child);
  return UPS_OK;
}
