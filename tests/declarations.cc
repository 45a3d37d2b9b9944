// Holds lib/cuda/vendor.h against NVIDIA's own headers.
#include <cstdio>

#if __has_include(<cuda.h>) && __has_include(<nvrtc.h>) && __has_include(<nvJitLink.h>)
#include <cstddef>
#include <cstring>
#include <cuda.h>
#include <nvJitLink.h>
#include <nvrtc.h>
#include <type_traits>
extern "C" {
#include "support/driver_calls.h"
}

static int tests;

static void check(bool holds, const char *what) {
  printf("%sok %d - %s\n", holds ? "" : "not ", ++tests, what);
}

// We say int for an enum, and void * for any pointer.
template <class Ours, class Theirs> constexpr bool stands_for() {
  if constexpr (std::is_void_v<Ours> || std::is_same_v<Ours, Theirs>)
    return true;
  else if constexpr (std::is_pointer_v<Ours> && std::is_pointer_v<Theirs>)
    return stands_for<std::remove_pointer_t<Ours>, std::remove_pointer_t<Theirs>>();
  else if constexpr (std::is_integral_v<Ours> && (std::is_integral_v<Theirs> || std::is_enum_v<Theirs>))
    return sizeof(Ours) == sizeof(Theirs);
  else
    return false;
}

template <class Ours, class Theirs> struct SameCall;
template <class... Ours, class Result, class... Theirs> struct SameCall<int(Ours...), Result(Theirs...)> {
  static constexpr bool holds() {
    if constexpr (sizeof...(Ours) == sizeof...(Theirs))
      return stands_for<int, Result>() && (stands_for<Ours, Theirs>() && ...);
    else
      return false;
  }
};

#define QUOTED(text) #text
// Where cuda.h has a newer version of a function, the plain name is a macro for it, and the symbol of that
// name is the old one.
#define CHECK_FUNCTION(member, symbol, parameters)                                                           \
  check(SameCall<int parameters, decltype(symbol)>::holds() && !strcmp(#symbol, QUOTED(symbol)), #symbol);
#define CHECK_CONSTANT(name, value) check(name == (value), #name);
#define CHECK_FIELD(Ours, ours, Theirs, theirs)                                                              \
  check(sizeof(Ours) == sizeof(Theirs) && offsetof(Ours, ours) == offsetof(Theirs, theirs) &&                \
            sizeof(Ours().ours) == sizeof(Theirs().theirs),                                                  \
        #Theirs "." #theirs)

int main() {
  UPSI_DRIVER_FUNCTIONS(CHECK_FUNCTION)
  TEST_DRIVER_FUNCTIONS(CHECK_FUNCTION)
  UPSI_NVRTC_FUNCTIONS(CHECK_FUNCTION)
  UPSI_LINKER_FUNCTIONS(CHECK_FUNCTION)
  UPSI_VENDOR_CONSTANTS(CHECK_CONSTANT)
  CHECK_FIELD(upsi_pool_properties, allocation_type, CUmemPoolProps, allocType);
  CHECK_FIELD(upsi_pool_properties, handle_types, CUmemPoolProps, handleTypes);
  CHECK_FIELD(upsi_pool_properties, location_type, CUmemPoolProps, location.type);
  CHECK_FIELD(upsi_pool_properties, location_id, CUmemPoolProps, location.id);
  CHECK_FIELD(upsi_launch_attribute, id, CUlaunchAttribute, id);
  CHECK_FIELD(upsi_launch_attribute, value, CUlaunchAttribute, value.programmaticStreamSerializationAllowed);
  CHECK_FIELD(upsi_launch_config, grid[0], CUlaunchConfig, gridDimX);
  CHECK_FIELD(upsi_launch_config, block[0], CUlaunchConfig, blockDimX);
  CHECK_FIELD(upsi_launch_config, shared_bytes, CUlaunchConfig, sharedMemBytes);
  CHECK_FIELD(upsi_launch_config, stream, CUlaunchConfig, hStream);
  CHECK_FIELD(upsi_launch_config, attributes, CUlaunchConfig, attrs);
  CHECK_FIELD(upsi_launch_config, attribute_count, CUlaunchConfig, numAttrs);
  printf("1..%d\n", tests);
}
#else
int main() { puts("1..0 # SKIP NVIDIA's headers are missing: configure with CUDA_HOME"); }
#endif
