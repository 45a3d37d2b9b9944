#include "host/image.h"
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

// A fork in the middle of dlopen or dlclose would leave the child's loader locked for ever.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void lock_loader(void) { pthread_mutex_lock(&lock); }
static void unlock_loader(void) { pthread_mutex_unlock(&lock); }
__attribute__((constructor)) static void watch_forks(void) {
  pthread_atfork(lock_loader, unlock_loader, unlock_loader);
}

static ups_status cannot_load(ups_error **error) {
  return upsi_fail(error, errno == ENOMEM ? UPS_ERROR_MEMORY : UPS_ERROR_LINK,
                   "cannot load the compiled plan: %m");
}

static bool write_all(int file, const upsi_text *image) {
  for (size_t done = 0; done < image->size;) {
    const ssize_t written = write(file, image->data + done, image->size - done);
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) done += (size_t)written;
  }
  return true;
}

// dlopen answers a path that it has seen with the library that it loaded then, and descriptors get reused.
// So the path spells out the file's inode number, which no other loaded file has, in "./" and "/". It avoids
// "self", which a debugger would take to mean the debugger.
static ups_status name_file(int file, upsi_text *path, ups_error **error) {
  struct stat facts;
  if (fstat(file, &facts)) return cannot_load(error);
  char *folder = realpath("/proc/thread-self/fd", NULL);
  if (!folder) return cannot_load(error);
  upsi_print(path, "%s/", folder);
  free(folder);
  for (ino_t bits = facts.st_ino; bits; bits >>= 1) upsi_print(path, "%s", bits & 1 ? "./" : "/");
  upsi_print(path, "%d", file);
  return upsi_text_status(path, error);
}

ups_status upsi_image_open(const upsi_text *image, void **library, ups_error **error) {
  const int file = memfd_create("upsweep-plan", MFD_CLOEXEC);
  if (file < 0) return cannot_load(error);
  upsi_text path = {0};
  ups_status status = write_all(file, image) ? name_file(file, &path, error) : cannot_load(error);
  if (!status) {
    lock_loader();
    *library = dlopen(path.data, RTLD_NOW | RTLD_LOCAL);
    unlock_loader();
    if (!*library) status = upsi_fail(error, UPS_ERROR_LINK, "cannot load the compiled plan: %s", dlerror());
  }
  upsi_text_free(&path);
  close(file);
  return status;
}

void upsi_image_close(void *library) {
  lock_loader();
  dlclose(library);
  unlock_loader();
}
