#include "plan/cache_folder.h"
#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { MOST_BYTES = 256 << 20, MOST_FILES = 2048, STALE_SECONDS = 3600, KEY_DIGITS = 16 };
static const char entry_suffix[] = ".plan", temporary_suffix[] = ".part";

typedef struct file_name {
  char text[KEY_DIGITS + sizeof entry_suffix];
} file_name;

static file_name name_of(uint64_t key, const char *suffix) {
  file_name name;
  (void)snprintf(name.text, sizeof name.text, "%016" PRIx64 "%s", key, suffix);
  return name;
}

static bool has_suffix(const char *name, const char *suffix) {
  return strspn(name, "0123456789abcdef") == KEY_DIGITS && !strcmp(name + KEY_DIGITS, suffix);
}

static bool find_path(char path[PATH_MAX]) {
  const char *chosen = secure_getenv("UPSWEEP_CACHE_DIR"), *caches = secure_getenv("XDG_CACHE_HOME"),
             *home = secure_getenv("HOME");
  const int size = chosen && *chosen          ? snprintf(path, PATH_MAX, "%s", chosen)
                   : caches && *caches == '/' ? snprintf(path, PATH_MAX, "%s/upsweep", caches)
                   : home && *home == '/'     ? snprintf(path, PATH_MAX, "%s/.cache/upsweep", home)
                                              : PATH_MAX;
  return size < PATH_MAX;
}

static void make_folders(char *path) {
  for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
    *slash = 0;
    mkdir(path, S_IRWXU);
  }
  mkdir(path, S_IRWXU);
}

// Entries are code, so nobody else may be able to write them. Gives -1 if somebody is.
static int open_private(int folder, const char *path, int flags, mode_t kind) {
  const int file = openat(folder, path, flags | O_RDONLY | O_CLOEXEC);
  if (file < 0) return -1;
  struct stat facts;
  if (!fstat(file, &facts) && (facts.st_mode & S_IFMT) == kind && facts.st_uid == geteuid() &&
      !(facts.st_mode & (S_IWGRP | S_IWOTH)))
    return file;
  close(file);
  return -1;
}

static int open_folder(bool create) {
  char path[PATH_MAX];
  if (!find_path(path)) return -1;
  if (create) make_folders(path);
  return open_private(AT_FDCWD, path, O_DIRECTORY, S_IFDIR);
}

bool upsi_cache_folder_read(uint64_t key, upsi_text *contents) {
  const int folder = open_folder(false);
  if (folder < 0) return false;
  const int file = open_private(folder, name_of(key, entry_suffix).text, O_NOFOLLOW | O_NONBLOCK, S_IFREG);
  close(folder);
  if (file < 0) return false;
  const bool is_read = upsi_text_read(contents, file, MOST_BYTES);
  futimens(file, NULL); // trimming takes the files that were used longest ago
  close(file);
  return is_read;
}

typedef struct listed {
  file_name name;
  struct timespec used;
  off_t size;
} listed;

static int newest_first(const void *left, const void *right) {
  const struct timespec a = ((const listed *)left)->used, b = ((const listed *)right)->used;
  if (a.tv_sec != b.tv_sec) return a.tv_sec < b.tv_sec ? 1 : -1;
  return (a.tv_nsec < b.tv_nsec) - (a.tv_nsec > b.tv_nsec);
}

// Lists the library's own files, and removes those that a dead writer left.
static void list_files(DIR *folder, upsi_text *list) {
  const time_t stale = time(NULL) - STALE_SECONDS;
  for (const struct dirent *found; (found = readdir(folder));) {
    const bool is_temporary = has_suffix(found->d_name, temporary_suffix);
    struct stat facts;
    if ((!is_temporary && !has_suffix(found->d_name, entry_suffix)) ||
        fstatat(dirfd(folder), found->d_name, &facts, AT_SYMLINK_NOFOLLOW))
      continue;
    listed file = {.used = facts.st_mtim, .size = facts.st_size};
    memcpy(file.name.text, found->d_name, sizeof file.name.text);
    if (is_temporary && facts.st_mtime < stale)
      unlinkat(dirfd(folder), file.name.text, 0);
    else
      upsi_text_add(list, &file, sizeof file);
  }
}

// Leaves room for one more file of `size` bytes.
static void trim(DIR *folder, size_t size) {
  upsi_text list = {0};
  list_files(folder, &list);
  const listed *files = (const listed *)list.data;
  const size_t count = list.size / sizeof *files;
  if (count) qsort(list.data, count, sizeof *files, newest_first);
  size_t kept = 0;
  for (off_t room = MOST_BYTES - (off_t)size; kept < count && kept < MOST_FILES - 1; kept++)
    if ((room -= files[kept].size) < 0) break;
  for (size_t i = kept; i < count; i++) unlinkat(dirfd(folder), files[i].name.text, 0);
  upsi_text_free(&list);
}

// A file that a crash leaves incomplete fails its checksum, so there is no need to sync.
static void replace(int folder, uint64_t key, const upsi_text *contents) {
  uint64_t random = 0;
  if (getrandom(&random, sizeof random, GRND_NONBLOCK) != sizeof random) return;
  const file_name temporary = name_of(random, temporary_suffix);
  const int file = openat(folder, temporary.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (file < 0) return;
  const bool is_written = write(file, contents->data, contents->size) == (ssize_t)contents->size;
  if (close(file) || !is_written || renameat(folder, temporary.text, folder, name_of(key, entry_suffix).text))
    unlinkat(folder, temporary.text, 0);
}

void upsi_cache_folder_write(uint64_t key, const upsi_text *contents) {
  // Writing past the process's limit on file size would kill it.
  struct rlimit limit;
  if (getrlimit(RLIMIT_FSIZE, &limit) || limit.rlim_cur < contents->size) return;
  const int descriptor = open_folder(true);
  if (descriptor < 0) return;
  DIR *folder = fdopendir(descriptor);
  if (!folder) {
    close(descriptor);
    return;
  }
  trim(folder, contents->size);
  replace(descriptor, key, contents);
  closedir(folder);
}
