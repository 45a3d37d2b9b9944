#include "host/machine.h"
#include "host/pool.h"
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

// Enough for the first core's entry. Each further one would cost the kernel time to write.
enum { CPUINFO_BYTES = 6000, MAX_CORES = 8192 };

// The lines of /proc/cpuinfo that name a model or its instructions, on x86, Arm, POWER, RISC-V and s390.
static const char *const code_keys[] = {"vendor_id", "cpu family", "model",           "flags",
                                        "Features",  "cpu",        "CPU implementer", "CPU part",
                                        "isa",       "features",   "facilities"};

static bool has_key(const char *line, const char *key) {
  const size_t length = strlen(key);
  return !strncmp(line, key, length) && line[length + strspn(line + length, " \t")] == ':';
}

static ups_status read_first_core(char *text, ups_error **error) {
  const int file = open("/proc/cpuinfo", O_RDONLY | O_CLOEXEC);
  if (file < 0) return upsi_fail(error, UPS_ERROR_UNSUPPORTED, "cannot open /proc/cpuinfo: %m");
  ups_status status = UPS_OK;
  for (size_t size = 0; !status && !strstr(text, "\n\n");) {
    const ssize_t got = read(file, text + size, CPUINFO_BYTES - size);
    if (!got) break;
    if (got > 0)
      size += (size_t)got;
    else if (errno != EINTR)
      status = upsi_fail(error, UPS_ERROR_UNSUPPORTED, "cannot read /proc/cpuinfo: %m");
  }
  close(file);
  char *end = strstr(text, "\n\n");
  if (end) *end = 0;
  return status;
}

ups_status upsi_machine_describe(upsi_device *device, ups_error **error) {
  char text[CPUINFO_BYTES + 1] = "";
  UPSI_TRY(read_first_core(text, error));
  const unsigned long capabilities[] = {getauxval(AT_HWCAP), getauxval(AT_HWCAP2)};
  uint64_t crc = upsi_crc(0, capabilities, sizeof capabilities);
  snprintf(device->name, sizeof device->name, "CPU");
  char *rest = NULL;
  for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
    for (size_t i = 0; i < UPSI_COUNT(code_keys); i++)
      if (has_key(line, code_keys[i])) crc = upsi_crc(crc, line, strlen(line));
    if (has_key(line, "model name")) {
      const char *value = strchr(line, ':') + 1;
      snprintf(device->name, sizeof device->name, "%s", value + strspn(value, " "));
    }
  }
  snprintf(device->architectures[0], sizeof device->architectures[0], "host-%016" PRIx64, crc);
  device->architecture_count = 1;
  return UPS_OK;
}

ups_status upsi_machine_threads(uint32_t *threads, ups_error **error) {
  const char *setting = secure_getenv("UPSWEEP_THREADS");
  if (setting && *setting) {
    char *end = NULL;
    const long count = strtol(setting, &end, 10);
    if (*end || count < 1 || count > UPSI_MAX_THREADS)
      return upsi_refuse(error, "UPSWEEP_THREADS must be a number from 1 to %d", UPSI_MAX_THREADS);
    *threads = (uint32_t)count;
    return UPS_OK;
  }
  cpu_set_t cores[MAX_CORES / CPU_SETSIZE];
  const int count = sched_getaffinity(0, sizeof cores, cores) ? 1 : CPU_COUNT_S(sizeof cores, cores);
  *threads = count < UPSI_MAX_THREADS ? (uint32_t)count : UPSI_MAX_THREADS;
  return UPS_OK;
}
