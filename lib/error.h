// Making errors. Each helper returns the status, so a failure reads `return upsi_fail(...)`.
#ifndef UPSI_ERROR_H
#define UPSI_ERROR_H
#include <upsweep.h>

#define UPSI_PRINTF(string, first) __attribute__((format(printf, string, first)))
#define UPSI_COUNT(array) (sizeof(array) / sizeof *(array))

// Returns from the caller if `call` fails.
#define UPSI_TRY(call)                                                                                       \
  do {                                                                                                       \
    const ups_status tried = (call);                                                                         \
    if (tried) return tried;                                                                                 \
  } while (0)

void upsi_error_set(ups_error **error, int32_t vendor_code, const char *log, const char *format, ...)
    UPSI_PRINTF(4, 5);

// Macros, so that the static analyser sees which status comes back.
#define upsi_fail(error, status, ...) (upsi_error_set(error, 0, "", __VA_ARGS__), (status))
#define upsi_refuse(error, ...) upsi_fail(error, UPS_ERROR_ARGUMENT, __VA_ARGS__)
#define upsi_no_memory(error) upsi_fail(error, UPS_ERROR_MEMORY, "out of host memory")

// Opens a function that makes a handle: refuses a NULL `result`, and clears it for the failures to come.
#define UPSI_START(result)                                                                                   \
  do {                                                                                                       \
    if (!(result)) return upsi_refuse(error, "the address for the resulting " #result " is NULL");           \
    *(result) = NULL;                                                                                        \
  } while (0)

#define UPSI_REQUIRE(pointer)                                                                                \
  do {                                                                                                       \
    if (!(pointer)) return upsi_refuse(error, #pointer " is NULL");                                          \
  } while (0)

// A compiler or linker failed: the message is `what` and the first error line of `log`.
ups_status upsi_fail_with_log(ups_error **error, ups_status status, int32_t vendor_code, const char *log,
                              const char *what);

// Copies a size-prefixed struct of any header version into `to`. NULL gives zeros.
ups_status upsi_copy_sized(void *to, size_t size, const void *from, const char *what, ups_error **error);
#endif
