// How a job is cut into blocks. Only the job and its shape count, never addresses or the load on the GPU.
#ifndef UPSI_TUNING_H
#define UPSI_TUNING_H
#include "backend.h"

#include "../../ops/cuda/launch.h"

typedef struct upsi_gpu_limits {
  int shared_per_multiprocessor, shared_per_block;
} upsi_gpu_limits;

typedef struct upsi_geometry {
  ups_launch launch;
  uint64_t blocks[3]; // of each launch; 0 for none
  size_t shared_bytes, board_bytes;
} upsi_geometry;

// What a tile keeps in shared memory: its items, the leaves that they are made from, or neither.
typedef enum upsi_staging { UPSI_STAGES_ITEMS, UPSI_STAGES_LEAVES, UPSI_STAGES_NOTHING } upsi_staging;

typedef struct upsi_tuning upsi_tuning;
typedef void upsi_cutter(const upsi_tuning *tuning, const upsi_shape *shape, upsi_geometry *geometry);

struct upsi_tuning {
  upsi_cutter *cut;
  const upsi_unit *unit;
  size_t threads;
  size_t resident_blocks; // per multiprocessor, which bounds the kernel's registers; 0 for no bound
  size_t chunk;           // items that a thread reads from shared memory at once
  size_t most_chunks;     // per thread; odd
  upsi_staging staging;
  size_t staged_bytes; // per item
  size_t tile_bytes, prefetch_bytes;
};

// With NULL for `limits`, tiles are as large as on any GPU.
upsi_tuning upsi_tune(const upsi_unit *unit, const upsi_gpu_limits *limits);
// Per thread, on any GPU.
size_t upsi_most_registers(const upsi_unit *unit);
void upsi_finish_gpu_source(const upsi_unit *unit, upsi_text *source);
upsi_geometry upsi_cut(const upsi_tuning *tuning, const upsi_shape *shape);
#endif
