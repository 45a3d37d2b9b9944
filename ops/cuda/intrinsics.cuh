// All that the kernels ask of the GPU beyond threadIdx.x, blockIdx.x, gridDim.x, __shared__ and math.
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned u32;
typedef uint64_t u64;

typedef uint4 bytes16;

// Look-back folds groups of 2^LOOK_BACK_BITS values, one per lane.
constexpr u32 LOOK_BACK_BITS = 5;

extern __shared__ __align__(128) u8 ups_dynamic_shared[];
UPS_FN u8 *dynamic_shared() { return ups_dynamic_shared; }

// A kernel may be started before the earlier work of its stream has ended, to hide the cost of the launch. It
// must call this before it touches global memory.
UPS_FN void await_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

// Each of these needs every thread of the block, or every lane of the warp.
UPS_FN void sync_block() { __syncthreads(); }
UPS_FN void sync_warp() { __syncwarp(); }
UPS_FN u32 ballot(bool vote) { return __ballot_sync(~0u, vote); }
UPS_FN u32 shuffle_word(u32 word, u32 from_lane) { return __shfl_sync(~0u, word, from_lane); }
// The lowest `distance` lanes get their own word back.
UPS_FN u32 shuffle_word_up(u32 word, u32 distance) { return __shfl_up_sync(~0u, word, distance); }

UPS_FN u32 count_bits(u32 bits) { return __popc(bits); }
UPS_FN u32 lowest_bit(u32 bits) { return __ffs(bits) - 1; }

// To global memory, in one instruction: the compiler may split an assignment whose parts it can see.
template <class Word> UPS_FN void store_whole(Word *to, const Word &w) {
  const u64 at = __cvta_generic_to_global(to);
  if constexpr (sizeof(Word) == 16)
    asm volatile("st.global.v4.u32 [%0], {%1, %2, %3, %4};" ::"l"(at), "r"(w.x), "r"(w.y), "r"(w.z),
                 "r"(w.w));
  else
    *to = w;
}

// From shared memory, likewise: the compiler would read the parts that are used one by one.
UPS_FN bytes16 load_shared(const bytes16 *from) {
  bytes16 w;
  asm volatile("ld.volatile.shared.v4.u32 {%0, %1, %2, %3}, [%4];"
               : "=r"(w.x), "=r"(w.y), "=r"(w.z), "=r"(w.w)
               : "r"((u32)__cvta_generic_to_shared(from))
               : "memory");
  return w;
}

// In whole registers: the compiler would swap narrow parts one by one.
UPS_FN void swap_if(bool swaps, bytes16 &a, bytes16 &b) {
  const auto swap = [=](u32 &x, u32 &y) {
    asm("{ .reg .pred p; .reg .b32 t; setp.ne.u32 p, %2, 0; selp.b32 t, %1, %0, p; selp.b32 %1, %0, %1, p;"
        "mov.b32 %0, t; }"
        : "+r"(x), "+r"(y)
        : "r"((u32)swaps));
  };
  swap(a.x, b.x), swap(a.y, b.y), swap(a.z, b.z), swap(a.w, b.w);
}

// Words that other blocks write and read while the kernel runs.
UPS_FN void store_relaxed(u64 *to, u64 word) {
  asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" ::"l"(__cvta_generic_to_global(to)), "l"(word)
               : "memory");
}
UPS_FN u64 load_relaxed(const u64 *from) {
  u64 word;
  asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];"
               : "=l"(word)
               : "l"(__cvta_generic_to_global(from))
               : "memory");
  return word;
}
// Two such words at a multiple of 16. Each is atomic; the pair need not be.
UPS_FN void store_relaxed_pair(u64 *to, u64 first, u64 second) {
  asm volatile("st.relaxed.gpu.global.v2.u64 [%0], {%1, %2};" ::"l"(__cvta_generic_to_global(to)), "l"(first),
               "l"(second)
               : "memory");
}
UPS_FN void load_relaxed_pair(const u64 *from, u64 *pair) {
  asm volatile("ld.relaxed.gpu.global.v2.u64 {%0, %1}, [%2];"
               : "=l"(pair[0]), "=l"(pair[1])
               : "l"(__cvta_generic_to_global(from))
               : "memory");
}
UPS_FN void fence() { asm volatile("fence.acq_rel.gpu;" ::: "memory"); }

// Starts a copy from global to shared memory. It has landed once this thread has called finish_copies().
template <class Word> UPS_FN void start_copy(Word *to, const Word *from) {
#if __CUDA_ARCH__ >= 800
  const u32 shared = __cvta_generic_to_shared(to);
  const u64 global = __cvta_generic_to_global(from);
  if constexpr (sizeof(Word) == 16)
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared), "l"(global) : "memory");
  else if constexpr (sizeof(Word) >= 4)
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(shared), "l"(global), "n"(sizeof(Word))
                 : "memory");
  else
#endif
    *to = *from;
}
UPS_FN void finish_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

// Asks for memory to be brought into L2. The address and the size are multiples of 16.
UPS_FN void prefetch_bytes(const void *from, u32 size) {
#if __CUDA_ARCH__ >= 900
  asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(__cvta_generic_to_global(from)), "r"(size));
#endif
}

UPS_FN float ups_from_float16(u16 bits) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return value;
}
UPS_FN u16 ups_to_float16(float value) {
  u16 bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
}
