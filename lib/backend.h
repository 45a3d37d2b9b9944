// What the plan layer asks of the CPU and of CUDA. ops/generated.md describes the source that it hands over.
#ifndef UPSI_BACKEND_H
#define UPSI_BACKEND_H
#include "describe/job.h"

// What a host function, or a symbol in compiled code, is called with. Types are as the operator sees them.
typedef struct upsi_signature {
  const ups_op *op;
  const ups_type *const *arguments; // after the state
  size_t argument_count;
  const ups_type *result; // NULL if there is none
  // A predicate, which in source may return any scalar.
  bool is_test;
  // Part of a custom iterator: the operator gets the caller's first argument itself, and may change it.
  bool changes_first;
} upsi_signature;

// A job, turned into source.
typedef struct upsi_unit {
  const upsi_job *job;
  const ups_type *item;
  const char *source;
  // Every use of an operator that is not built in.
  const upsi_signature *calls;
  size_t call_count;
  // The bytes per item that the inputs read from plain pointers, and the largest power of 2 that divides the
  // size of any one of those.
  size_t input_bytes, input_grain;
  // For tuning: whether the input, and the output, seem to reach memory that is not a leaf's.
  bool gathers, scatters;
} upsi_unit;

// The unit's first operator of that form, or NULL.
static inline const ups_op *upsi_unit_find_op(const upsi_unit *unit, int32_t form) {
  for (size_t i = 0; i < unit->call_count; i++)
    if (unit->calls[i].op->form == form) return unit->calls[i].op;
  return NULL;
}

typedef struct upsi_shape {
  uint64_t outer, length, inner; // 1, count, 1 with no axis
  uint64_t segments;
} upsi_shape;

typedef struct upsi_run {
  upsi_shape shape;
  const void *args; // a ups_args, aligned for any type
  bool in_place;
  void *stream;
  void *scratch; // NULL, or at least scratch_size() bytes at any alignment
} upsi_run;

enum { UPSI_MAX_ARCHITECTURES = 24 };

typedef struct upsi_backend upsi_backend;

// The first member of each backend's own device struct.
typedef struct upsi_device {
  upsi_refs refs;
  const upsi_backend *backend;
  char target[256], name[256];
  // What it compiles for: "sm_90", or the CPU's features. A device that can run has exactly one.
  char architectures[UPSI_MAX_ARCHITECTURES][40];
  size_t architecture_count;
  bool can_run;
} upsi_device;

typedef struct upsi_kernel upsi_kernel;

struct upsi_backend {
  bool is_cuda;
  void (*close)(upsi_device *device);

  // Appends text that changes when the compiler does. Quick: it neither starts nor loads the compiler.
  ups_status (*identify_compiler)(upsi_device *device, upsi_text *identity, ups_error **error);
  // Appends the backend's constants and the #include of the job's kernel to the generated source.
  void (*finish_source)(const upsi_unit *unit, upsi_text *source);
  ups_status (*compile)(upsi_device *device, const upsi_unit *unit, const char *architecture,
                        upsi_text *image, ups_error **error);
  // Joins the result of `compile` with the unit's LTO-IR and PTX, in place. Called only if there is some, so
  // NULL on the CPU.
  ups_status (*link)(upsi_device *device, const upsi_unit *unit, const char *architecture, upsi_text *image,
                     ups_error **error);
  // `unit` and `device` outlive the kernel; `image` need not.
  ups_status (*load)(upsi_device *device, const upsi_unit *unit, const upsi_text *image, upsi_kernel **kernel,
                     ups_error **error);
  void (*unload)(upsi_kernel *kernel);

  size_t (*scratch_size)(const upsi_kernel *kernel, const upsi_shape *shape);
  // The arguments have been checked. The shape may be empty.
  ups_status (*run)(const upsi_kernel *kernel, const upsi_run *run, ups_error **error);
  // Whether work on `stream` can use `memory`.
  bool (*can_reach)(upsi_device *device, const void *memory, void *stream);

  // Memory that is `host_visible` can be used by both the host and the device.
  ups_status (*alloc)(upsi_device *device, size_t size, bool host_visible, void **memory, ups_error **error);
  void (*release)(upsi_device *device, void *memory, bool host_visible);
  ups_status (*copy)(upsi_device *device, void *to, const void *from, size_t size, void *stream,
                     ups_error **error);
  ups_status (*wait)(upsi_device *device, void *stream, ups_error **error);
};

// Each returns a device with one reference.
ups_status upsi_host_open(upsi_device **device, ups_error **error);
// `target` is "cuda", "cuda:N" or a list of architectures.
ups_status upsi_cuda_open(const char *target, const char *toolkit_path, upsi_device **device,
                          ups_error **error);
#endif
