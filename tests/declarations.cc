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
#include "cuda/vendor.h"
}

static int tests;

static void check(bool holds, const char *what) {
  printf("%sok %d - %s\n", holds ? "" : "not ", ++tests, what);
}

// We say int for an enum, and void * for any pointer.
template <class Ours, class Theirs> constexpr bool stands_for() {
  if constexpr (std::is_void_v<Ours>)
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
#define CHECK_FIELD(ours, theirs)                                                                            \
  check(offsetof(upsi_pool_properties, ours) == offsetof(CUmemPoolProps, theirs) &&                          \
            stands_for<decltype(upsi_pool_properties::ours), decltype(CUmemPoolProps().theirs)>(),           \
        "CUmemPoolProps." #theirs)

int main() {
  UPSI_DRIVER_FUNCTIONS(CHECK_FUNCTION)
  UPSI_NVRTC_FUNCTIONS(CHECK_FUNCTION)
  UPSI_LINKER_FUNCTIONS(CHECK_FUNCTION)
  UPSI_VENDOR_CONSTANTS(CHECK_CONSTANT)
  check(sizeof(upsi_pool_properties) == sizeof(CUmemPoolProps), "the size of CUmemPoolProps");
  CHECK_FIELD(allocation_type, allocType);
  CHECK_FIELD(handle_types, handleTypes);
  CHECK_FIELD(location_type, location.type);
  CHECK_FIELD(location_id, location.id);
  printf("1..%d\n", tests);
}
#else
int main() { puts("1..0 # SKIP NVIDIA's headers are missing: configure with CUDA_HOME"); }
#endif
