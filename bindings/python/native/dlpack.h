// The part of the DLPack 1.x ABI that the extension reads.
#ifndef UPSI_PYTHON_DLPACK_H
#define UPSI_PYTHON_DLPACK_H
#include <stdint.h>

enum { DL_MAJOR_VERSION = 1, DL_READ_ONLY = 1, DL_CUDA = 2, DL_COMPLEX = 5 };

typedef struct dl_tensor {
  void *data;
  int32_t device_kind, device_index, rank;
  uint8_t type_code, type_bits;
  uint16_t type_lanes;
  int64_t *shape, *strides; // strides count items, and are NULL for C order
  uint64_t byte_offset;
} dl_tensor;

typedef struct dl_versioned_tensor {
  uint32_t major, minor;
  void *manager, *deleter;
  uint64_t flags;
  dl_tensor tensor;
} dl_versioned_tensor;

// What an array type publishes as __dlpack_c_exchange_api__. A failure sets a Python exception.
typedef struct dl_exchange {
  uint32_t major, minor;
  void *older, *allocate, *export_owned, *import;
  int (*borrow)(void *array, dl_tensor *tensor); // may be NULL
  int (*current_stream)(int32_t device_kind, int32_t device_index, void **stream);
} dl_exchange;

#define DL_EXCHANGE_CAPSULE "dlpack_exchange_api"
#endif
