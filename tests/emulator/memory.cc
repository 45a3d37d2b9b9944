// Device and pinned memory are heap blocks, so the sanitizers report overruns and leaks.
#include "memory.h"
#include "stream.h"
#include "support.h"
#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>

using namespace emulator;

namespace {

constexpr size_t CAPACITY = size_t{1} << 31, ALIGNMENT = 256;

enum class Kind { plain, pinned, pooled, graph };

struct Allocation {
  size_t size;
  Kind kind;
  Counted counted;
};
struct Pool {};

std::map<uint64_t, Allocation> allocations;
size_t bytes_in_use;
Handles<Pool> pools;

void *pointer(uint64_t address) { return reinterpret_cast<void *>(address); }

Result allocate(uint64_t *address, size_t size, Kind kind) {
  if (!address || !size) return INVALID_VALUE;
  if (size > CAPACITY - bytes_in_use) return OUT_OF_MEMORY;
  *address = reinterpret_cast<uint64_t>(allocate_junk(size, ALIGNMENT));
  allocations[*address] = {size, kind, {}};
  bytes_in_use += size;
  return SUCCESS;
}

bool is_kind(uint64_t address, Kind kind) {
  return allocations.contains(address) && allocations[address].kind == kind;
}

// Callers seldom look at the result of a release, so a wrong one ends the program.
Result release(uint64_t address, Kind kind) {
  if (!address) return SUCCESS;
  if (!is_kind(address, kind)) die("%p is not an allocation that this call can free", pointer(address));
  bytes_in_use -= allocations[address].size;
  allocations.erase(address);
  free(pointer(address));
  return SUCCESS;
}

void spoil(uint64_t address) { fill_with_junk(pointer(address), allocations[address].size); }

// The address is the graph's for life, but what it holds is lost between launches.
Result allocate_in_graph(uint64_t *address, size_t size, Graph &graph, void *stream) {
  if (const Result result = allocate(address, size, Kind::graph)) return result;
  graph.allocates = true;
  const std::shared_ptr<void> owner(pointer(*address), [at = *address](void *) { release(at, Kind::graph); });
  return submit(stream, [owner] { spoil(reinterpret_cast<uint64_t>(owner.get())); });
}

// A copy may also use memory that the driver does not know.
bool overruns(uint64_t address, size_t size) {
  return is_device_memory(pointer(address), 1) && !is_device_memory(pointer(address), size);
}

} // namespace

bool emulator::is_device_memory(const void *start, size_t size) {
  const auto address = reinterpret_cast<uint64_t>(start);
  const auto after = allocations.upper_bound(address);
  if (after == allocations.begin()) return false;
  const auto &[base, allocation] = *std::prev(after);
  return size <= allocation.size && address - base <= allocation.size - size;
}

int cuMemAlloc_v2(uint64_t *address, size_t size) {
  return driver_call(Needs::no_capture, [&] { return allocate(address, size, Kind::plain); });
}

// This waits for the GPU's work, unless the memory is a pool's.
int cuMemFree_v2(uint64_t address) {
  return releasing_call(Needs::no_capture, [&] {
    if (is_kind(address, Kind::pooled)) return release(address, Kind::pooled);
    finish_all_work();
    return release(address, Kind::plain);
  });
}

int cuMemAllocHost_v2(void **memory, size_t size) {
  return driver_call(Needs::no_capture, [&] {
    uint64_t address;
    const Result result = allocate(&address, size, Kind::pinned);
    return result ? result : answer(memory, pointer(address));
  });
}

int cuMemFreeHost(void *memory) {
  return releasing_call(Needs::no_capture, [&] {
    finish_all_work();
    return release(reinterpret_cast<uint64_t>(memory), Kind::pinned);
  });
}

int cuMemPoolCreate(void **pool, const void *properties) {
  return driver_call(Needs::no_capture, [&] {
    const auto &wanted = *static_cast<const upsi_pool_properties *>(properties);
    if (wanted.allocation_type != UPSI_CU_MEM_ALLOCATION_TYPE_PINNED ||
        wanted.location_type != UPSI_CU_MEM_LOCATION_TYPE_DEVICE || wanted.location_id != 0)
      return INVALID_VALUE;
    return answer(pool, pools.add({}));
  });
}

int cuMemPoolSetAttribute(void *pool, int attribute, void *value) {
  return driver_call(Needs::no_capture, [&] {
    return pools.find(pool) && attribute == UPSI_CU_MEMPOOL_ATTR_RELEASE_THRESHOLD && value ? SUCCESS
                                                                                            : INVALID_VALUE;
  });
}

// All pools count as one, which reserves no more than it uses.
int cuMemPoolGetAttribute(void *pool, int attribute, void *value) {
  return driver_call(Needs::no_capture, [&] {
    if (!pools.find(pool) || (attribute != POOL_BYTES_RESERVED && attribute != POOL_BYTES_USED))
      return INVALID_VALUE;
    uint64_t bytes = 0;
    for (const auto &[address, allocation] : allocations)
      if (allocation.kind == Kind::pooled) bytes += allocation.size;
    return answer(static_cast<uint64_t *>(value), bytes);
  });
}

int cuMemPoolDestroy(void *pool) {
  return releasing_call(Needs::no_capture, [&] { return pools.destroy(pool); });
}

int cuMemAllocFromPoolAsync(uint64_t *address, size_t size, void *pool, void *stream) {
  return driver_call(Needs::context, [&] {
    if (!pools.find(pool)) return INVALID_VALUE;
    if (Graph *graph = capturing_graph(stream)) return allocate_in_graph(address, size, *graph, stream);
    Result result = check_unsafe_call();
    if (!result) result = submit(stream, [] {});
    return result ? result : allocate(address, size, Kind::pooled);
  });
}

int cuMemFreeAsync(uint64_t address, void *stream) {
  return releasing_call(Needs::context, [&] {
    if (capturing_graph(stream))
      return is_kind(address, Kind::graph) ? submit(stream, [=] { spoil(address); }) : INVALID_VALUE;
    const Result result = check_unsafe_call();
    return result ? result : submit(stream, [=] { release(address, Kind::pooled); });
  });
}

int cuMemsetD8Async(uint64_t address, unsigned char byte, size_t size, void *stream) {
  return driver_call(Needs::context, [&] {
    if (size && !is_device_memory(pointer(address), size)) return INVALID_VALUE;
    return submit(stream, [=] { memset(pointer(address), byte, size); });
  });
}

int cuMemcpyAsync(uint64_t to, uint64_t from, size_t size, void *stream) {
  return driver_call(Needs::context, [&] {
    if (size && (!to || !from || overruns(to, size) || overruns(from, size))) return INVALID_VALUE;
    return submit(stream, [=] { memcpy(pointer(to), pointer(from), size); });
  });
}

int cuPointerGetAttribute(void *value, int attribute, uint64_t address) {
  return driver_call(Needs::context, [&] {
    if (attribute != UPSI_CU_POINTER_ATTRIBUTE_DEVICE_POINTER || !is_device_memory(pointer(address), 1))
      return INVALID_VALUE;
    memcpy(value, &address, sizeof address);
    return SUCCESS;
  });
}
