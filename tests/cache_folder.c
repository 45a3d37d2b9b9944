// The disk cache among other processes, and in folders that are damaged, unsafe or full.
#include "saved.h"
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>

static enum { WORKS, FILLS_UP, IS_FATAL } next_entry;

// Stands in for the C library's, to stop half-way through a cache entry.
__attribute__((visibility("default"))) ssize_t write(int file, const void *data, size_t size) {
  if (next_entry == WORKS || size < 8 || memcmp(data, "UPSWEEP", 8) != 0)
    return syscall(SYS_write, file, data, size);
  const ssize_t written = syscall(SYS_write, file, data, size / 2);
  if (next_entry == IS_FATAL) raise(SIGKILL);
  return written;
}

// Builds the plan in a new context and runs it.
static const ups_plan *use_plan(void) {
  const ups_plan *plan = scan_in(new_context(), OP(ADD), 0);
  expect_sums(plan, 0);
  return plan;
}

static size_t count_files(const char *folder, const char *pattern, const char **first) {
  glob_t found = {0};
  glob(joined(folder, pattern), 0, NULL, &found);
  const size_t count = found.gl_pathc;
  if (first && !count) tap_bail("the cache has no entry");
  if (first) *first = joined(found.gl_pathv[0], "");
  globfree(&found);
  return count;
}

// Fills a new cache, and gives the path of its one entry.
static const char *new_entry(const char **folder) {
  const char *path = NULL;
  *folder = use_new_cache();
  expect_origin(use_plan(), "compiler");
  EXPECT(count_files(*folder, "/*", &path) == 1);
  return path;
}

static bool has_loaded(const char *library) {
  FILE *maps = fopen("/proc/self/maps", "r");
  bool found = false;
  for (char line[1024]; maps && fgets(line, sizeof line, maps);) found |= strstr(line, library) != NULL;
  if (maps) fclose(maps);
  return found;
}

static int play(const char *part) {
  dup2(STDERR_FILENO, STDOUT_FILENO);
  suite_begin();
  if (!strcmp(part, "victim")) next_entry = IS_FATAL;
  const ups_plan *plan = use_plan();
  if (!strcmp(part, "reader")) {
    expect_origin(plan, "disk");
    EXPECT(!has_loaded("libnvrtc") && !has_loaded("libnvJitLink"));
  }
  _exit(tap_failing());
}

// Runs this program again, since a GPU does not survive fork.
static pid_t start(const char *part) {
  pid_t child = -1;
  posix_spawn(&child, "/proc/self/exe", NULL, NULL, (char *[]){"cache_folder", (char *)part, NULL}, environ);
  return child;
}

static void processes(void) {
  tap_begin("a second process gets the plan from disk, and opens no compiler");
  const char *folder = NULL;
  new_entry(&folder);
  EXPECT(outcome_of(start("reader")) == 0);

  tap_begin("16 processes fill one cache at once");
  folder = joined(new_folder(), "/not/there");
  setenv("UPSWEEP_CACHE_DIR", folder, 1);
  pid_t children[16];
  for (size_t i = 0; i < LENGTH(children); i++) children[i] = start("writer");
  for (size_t i = 0; i < LENGTH(children); i++) EXPECT(outcome_of(children[i]) == 0);
  EXPECT(count_files(folder, "/*", NULL) == 1);
  expect_origin(use_plan(), "disk");
}

static void set_age(const char *path, time_t seconds) {
  const struct timespec then = {time(NULL) - seconds, 0};
  if (utimensat(AT_FDCWD, path, (struct timespec[]){then, then}, 0)) tap_bail("cannot age %s", path);
}

static void interrupted_writes(void) {
  tap_begin("a writer that is killed half-way leaves no entry, and its file goes once it is old");
  const char *folder = use_new_cache(), *left = NULL;
  EXPECT(outcome_of(start("victim")) == -SIGKILL);
  EXPECT(count_files(folder, "/*.part", &left) == 1 && count_files(folder, "/*.plan", NULL) == 0);
  set_age(left, 7200);
  expect_origin(use_plan(), "compiler");
  EXPECT(count_files(folder, "/*.part", NULL) == 0);
  expect_origin(use_plan(), "disk");

  tap_begin("a full disk costs only the entry");
  folder = use_new_cache();
  next_entry = FILLS_UP;
  expect_origin(use_plan(), "compiler");
  next_entry = WORKS;
  EXPECT(count_files(folder, "/*", NULL) == 0);
}

static void expect_replaced(void) {
  expect_origin(use_plan(), "compiler");
  expect_origin(use_plan(), "disk");
}

static void bad_entries(void) {
  tap_begin("a bad entry is a miss, and is replaced");
  const char *folder = NULL, *path = new_entry(&folder);
  const ups_bytes good = read_file(path);
  unsigned char *flipped = memcpy(keep(allocate(good.size), free), good.data, good.size);
  flipped[random_below(good.size)] ^= 1;
  const ups_bytes bad[] = {{good.data, 0},
                           {good.data, good.size - 1},
                           {flipped, good.size},
                           // Sound entries of other keys: by description, compiler, architecture and stamp.
                           altered(good, DESCRIPTION_AT + 4),
                           altered(good, after_string(good, DESCRIPTION_AT) + 4),
                           altered(good, stamp_at(good) - 2),
                           altered(good, stamp_at(good)),
                           with_unloadable_image(good)};
  for (size_t i = 0; i < LENGTH(bad) - (tier == TIER_JIT); i++) { // that tier loads nothing
    write_file(path, bad[i]);
    expect_replaced();
  }
  EXPECT(!unlink(path) && !mkfifo(path, S_IRUSR | S_IWUSR));
  expect_replaced();
}

static void unsafe_folders(void) {
  tap_begin("what another user could have written is not loaded");
  const char *folder = NULL, *path = new_entry(&folder);
  const mode_t open_modes[] = {S_IWGRP, S_IWOTH | S_ISVTX};
  for (size_t i = 0; i < LENGTH(open_modes); i++) {
    chmod(folder, S_IRWXU | open_modes[i]);
    expect_origin(use_plan(), "compiler");
  }
  chmod(folder, S_IRWXU);
  chmod(path, S_IRUSR | S_IWUSR | S_IWOTH);
  expect_replaced();
  if (!chown(folder, geteuid() + 1, (gid_t)-1)) { // only root can
    expect_origin(use_plan(), "compiler");
    EXPECT(!chown(folder, geteuid(), (gid_t)-1));
  }

  tap_begin("a read-only folder serves what it has, and other plans still build");
  chmod(folder, S_IRUSR | S_IXUSR);
  expect_origin(use_plan(), "disk");
  expect_sums(expect_origin(scan_in(new_context(), OP(ADD), UPS_FAST_MATH), "compiler"), 0);
  chmod(folder, S_IRWXU);

  tap_begin("a folder that cannot be made is no error");
  setenv("UPSWEEP_CACHE_DIR", joined(path, "/below/a/file"), 1);
  expect_origin(use_plan(), "compiler");
}

static void default_places(void) {
  tap_begin("the folder is made, private, under XDG_CACHE_HOME or else HOME");
  const char *home = new_folder();
  unsetenv("UPSWEEP_CACHE_DIR");
  setenv("HOME", home, 1);
  const char *const settings[][2] = {{joined(home, "/caches"), "/caches/upsweep"}, {"", "/.cache/upsweep"}};
  for (size_t i = 0; i < LENGTH(settings); i++) {
    setenv("XDG_CACHE_HOME", settings[i][0], 1);
    use_plan();
    struct stat facts;
    const char *folder = joined(home, settings[i][1]);
    EXPECT(count_files(folder, "/*.plan", NULL) == 1);
    EXPECT(!stat(folder, &facts) && (facts.st_mode & ACCESSPERMS) == S_IRWXU);
  }
}

// The file is sparse, so it takes no room.
static const char *add_old_file(const char *folder, const char *name, off_t size, time_t age) {
  const char *path = joined(folder, name);
  write_file(path, text_bytes(""));
  if (truncate(path, size)) tap_bail("cannot size %s", path);
  set_age(path, age);
  return path;
}

static void bounds(void) {
  tap_begin("past 256 MiB the entries that were used longest ago go, and other files stay");
  const char *folder = NULL, *used = new_entry(&folder);
  const char *oldest = add_old_file(folder, "/000000000000000a.plan", 200 << 20, 2000);
  const char *newer = add_old_file(folder, "/000000000000000b.plan", 200 << 20, 1000);
  const char *foreign = add_old_file(folder, "/holiday.plan", 300 << 20, 9000);
  set_age(used, 3000);
  expect_origin(use_plan(), "disk");
  scan_in(new_context(), OP(ADD), UPS_FAST_MATH);
  EXPECT(access(oldest, F_OK) && !access(newer, F_OK) && !access(used, F_OK) && !access(foreign, F_OK));

  tap_begin("the folder holds at most 2048 entries");
  folder = use_new_cache();
  for (int i = 0; i < 2100; i++) {
    char name[32];
    snprintf(name, sizeof name, "/%016x.plan", i);
    add_old_file(folder, name, 0, 100);
  }
  expect_replaced();
  EXPECT(count_files(folder, "/*", NULL) == 2048);
}

int main(int argc, char **argv) {
  if (argc > 1) return play(argv[1]);
  suite_begin();
  processes();
  interrupted_writes();
  bad_entries();
  unsafe_folders();
  bounds();
  default_places();
  return suite_end();
}
