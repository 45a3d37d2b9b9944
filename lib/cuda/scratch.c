// Where a run's board comes from.
#include "cuda/gpu.h"

// Scratch may be freed only when its runs have ended. Their streams may be gone by then, freeing a pool's
// memory does not wait, and waiting for the context would spoil any graph capture in progress. Freeing
// ordinary memory waits and spoils nothing, so one byte of it is kept for that.
ups_status upsi_scratch_open(upsi_gpu *gpu, ups_error **error) {
  return upsi_gpu_alloc(&gpu->device, 1, false, &gpu->sentinel, error);
}

void upsi_scratch_close(upsi_gpu *gpu) {
  upsi_gpu_visit visit;
  if (!gpu->sentinel || upsi_gpu_enter_relaxed(gpu, &visit, NULL)) return;
  gpu->driver.release((uintptr_t)gpu->sentinel);
  for (size_t i = 0; i < gpu->stream_count; i++)
    if (gpu->streams[i].memory) gpu->driver.release(gpu->streams[i].memory);
  if (gpu->pool) gpu->driver.pool_destroy(gpu->pool);
  upsi_gpu_leave_relaxed(gpu, &visit);
}

// A private pool, because the default one hands its memory back at every synchronisation.
static int create_pool(upsi_gpu *gpu) {
  const upsi_pool_properties properties = {.allocation_type = UPSI_CU_MEM_ALLOCATION_TYPE_PINNED,
                                           .location_type = UPSI_CU_MEM_LOCATION_TYPE_DEVICE,
                                           .location_id = gpu->ordinal};
  uint64_t kept_bytes = 64 << 20;
  void *pool = NULL;
  int result = gpu->driver.pool_create(&pool, &properties);
  if (result) return result;
  result = gpu->driver.pool_set(pool, UPSI_CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &kept_bytes);
  if (result)
    gpu->driver.pool_destroy(pool);
  else
    gpu->pool = pool;
  return result;
}

// Frees `*memory`, if any, and puts `size` new bytes there, if any, in the order of the stream.
static ups_status replace(upsi_gpu *gpu, void *stream, uint64_t *memory, size_t size, ups_error **error) {
  upsi_gpu_visit visit;
  UPSI_TRY(upsi_gpu_enter_relaxed(gpu, &visit, error));
  pthread_mutex_lock(&gpu->lock);
  int result = gpu->pool ? 0 : create_pool(gpu);
  pthread_mutex_unlock(&gpu->lock);
  if (!result && *memory) result = gpu->driver.release_async(*memory, stream);
  uint64_t fresh = 0;
  if (!result && size) result = gpu->driver.alloc_async(&fresh, size, gpu->pool, stream);
  // Memory that the driver failed to free is forgotten too: a second try could free somebody else's.
  *memory = result ? 0 : fresh;
  upsi_gpu_leave_relaxed(gpu, &visit);
  return upsi_gpu_check(gpu, result, "allocate scratch", error);
}

static ups_status clear(const upsi_gpu *gpu, void *stream, uint64_t memory, size_t size, ups_error **error) {
  return upsi_gpu_check(gpu, gpu->driver.clear_async(memory, 0, size, stream), "clear scratch", error);
}

static upsi_stream_scratch *find(upsi_gpu *gpu, unsigned long long stream_id) {
  for (size_t i = 0, count = gpu->stream_count; i < count; i++)
    if (gpu->streams[i].stream_id == stream_id) return &gpu->streams[i];
  return NULL;
}

// NULL once the table is full.
static upsi_stream_scratch *find_or_add(upsi_gpu *gpu, unsigned long long stream_id) {
  upsi_stream_scratch *kept = find(gpu, stream_id);
  if (kept) return kept;
  pthread_mutex_lock(&gpu->lock);
  if (!(kept = find(gpu, stream_id)) && gpu->stream_count < UPSI_KEPT_STREAMS) {
    kept = &gpu->streams[gpu->stream_count];
    *kept = (upsi_stream_scratch){.lock = PTHREAD_MUTEX_INITIALIZER, .stream_id = stream_id};
    gpu->stream_count++;
  }
  pthread_mutex_unlock(&gpu->lock);
  return kept;
}

static ups_status open_epoch(upsi_gpu *gpu, upsi_stream_scratch *kept, void *stream, size_t size,
                             ups_error **error) {
  if (size > kept->size) {
    const size_t grown = size + kept->size / 2;
    kept->size = 0;
    UPSI_TRY(replace(gpu, stream, &kept->memory, grown, error));
    kept->size = grown;
    kept->epoch = UINT32_MAX;
  }
  if (kept->epoch == UINT32_MAX) {
    UPSI_TRY(clear(gpu, stream, kept->memory, kept->size, error));
    kept->epoch = 0;
  }
  kept->epoch++;
  return UPS_OK;
}

ups_status upsi_lease_begin(upsi_gpu *gpu, const upsi_run *run, size_t size, bool capturing,
                            upsi_lease *lease, ups_error **error) {
  // A graph replays with the epoch that it was captured with, so it needs a board that it clears itself.
  if (!run->scratch && !capturing) {
    unsigned long long stream_id = 0;
    UPSI_TRY(
        upsi_gpu_check(gpu, gpu->driver.stream_id(run->stream, &stream_id), "identify the stream", error));
    lease->kept = find_or_add(gpu, stream_id);
  }
  if (lease->kept) {
    pthread_mutex_lock(&lease->kept->lock);
    UPSI_TRY(open_epoch(gpu, lease->kept, run->stream, size, error));
    lease->board = lease->kept->memory;
    lease->epoch = lease->kept->epoch;
    return UPS_OK;
  }
  if (!run->scratch) UPSI_TRY(replace(gpu, run->stream, &lease->transient, size, error));
  lease->board =
      run->scratch ? upsi_round_up((uintptr_t)run->scratch, UPSI_BOARD_ALIGNMENT) : lease->transient;
  lease->epoch = 1;
  return clear(gpu, run->stream, lease->board, size, error);
}

ups_status upsi_lease_end(upsi_gpu *gpu, const upsi_run *run, upsi_lease *lease, ups_error **error) {
  if (lease->kept) pthread_mutex_unlock(&lease->kept->lock);
  return lease->transient ? replace(gpu, run->stream, &lease->transient, 0, error) : UPS_OK;
}
