// Device and pinned memory are heap blocks, so the sanitizers report overruns and leaks.
#include "memory.h"
#include "driver.h"
#include "support.h"
#include <cstdlib>
#include <cstring>
#include <map>

using namespace emulator;

namespace {

constexpr size_t CAPACITY = size_t{1} << 31, ALIGNMENT = 256;

struct Allocation {
  size_t size;
  bool pinned;
};
struct Pool {};

std::map<uint64_t, Allocation> allocations;
size_t bytes_in_use;
Handles<Pool> pools;

void *pointer(uint64_t address) { return reinterpret_cast<void *>(address); }

Result allocate(uint64_t *address, size_t size, bool pinned) {
  if (!address || !size) return INVALID_VALUE;
  if (size > CAPACITY - bytes_in_use) return OUT_OF_MEMORY;
  *address = reinterpret_cast<uint64_t>(allocate_junk(size, ALIGNMENT));
  allocations[*address] = {size, pinned};
  bytes_in_use += size;
  return SUCCESS;
}

// Callers seldom look at the result of a release, so a wrong one ends the program.
Result release(uint64_t address, bool pinned) {
  if (!address) return SUCCESS;
  const auto found = allocations.find(address);
  if (found == allocations.end() || found->second.pinned != pinned)
    die("%p is not an allocation of %s memory", pointer(address), pinned ? "pinned" : "device");
  bytes_in_use -= found->second.size;
  allocations.erase(found);
  free(pointer(address));
  return SUCCESS;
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
  return driver_call(Needs::context, [&] { return allocate(address, size, false); });
}

int cuMemFree_v2(uint64_t address) {
  return driver_call(Needs::context, [&] { return release(address, false); });
}

int cuMemAllocHost_v2(void **memory, size_t size) {
  return driver_call(Needs::context, [&] {
    uint64_t address;
    const Result result = allocate(&address, size, true);
    return result ? result : answer(memory, pointer(address));
  });
}

int cuMemFreeHost(void *memory) {
  return driver_call(Needs::context, [&] { return release(reinterpret_cast<uint64_t>(memory), true); });
}

int cuMemPoolCreate(void **pool, const void *properties) {
  return driver_call(Needs::context, [&] {
    const auto &wanted = *static_cast<const upsi_pool_properties *>(properties);
    if (wanted.allocation_type != UPSI_CU_MEM_ALLOCATION_TYPE_PINNED ||
        wanted.location_type != UPSI_CU_MEM_LOCATION_TYPE_DEVICE || wanted.location_id != 0)
      return INVALID_VALUE;
    return answer(pool, pools.add({}));
  });
}

int cuMemPoolSetAttribute(void *pool, int attribute, void *value) {
  return driver_call(Needs::context, [&] {
    return pools.find(pool) && attribute == UPSI_CU_MEMPOOL_ATTR_RELEASE_THRESHOLD && value ? SUCCESS
                                                                                            : INVALID_VALUE;
  });
}

int cuMemPoolDestroy(void *pool) {
  return driver_call(Needs::context, [&] { return pools.destroy(pool); });
}

int cuMemAllocFromPoolAsync(uint64_t *address, size_t size, void *pool, void *stream) {
  return driver_call(Needs::context, [&] {
    if (!pools.find(pool)) return INVALID_VALUE;
    const Result result = submit(stream, [] {});
    return result ? result : allocate(address, size, false);
  });
}

int cuMemFreeAsync(uint64_t address, void *stream) {
  return driver_call(Needs::context, [&] { return submit(stream, [=] { release(address, false); }); });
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
