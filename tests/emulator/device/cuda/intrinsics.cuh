// Stands in for ops/cuda/intrinsics.cuh, which says what each function does.
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned u32;
typedef uint64_t u64;

struct __align__(16) bytes16 {
  u32 word[4];
};

// Groups of four bring every level of the look-back into play within a few dozen tiles.
constexpr u32 LOOK_BACK_BITS = 2;

// Checks on the emulator's own data would only slow the build.
#define EMULATOR_FN static inline __attribute__((no_sanitize("address", "undefined")))

EMULATOR_FN u8 *dynamic_shared() { return emulator_kernel.machine->shared; }

EMULATOR_FN bool sync_block_any(bool vote, u32 line = __builtin_LINE()) {
  return emulator_kernel.machine->meet_block(line, vote);
}
EMULATOR_FN void sync_block(u32 line = __builtin_LINE()) { sync_block_any(false, line); }
EMULATOR_FN void sync_warp() { emulator_kernel.machine->meet_warp(emulator::WarpCall::sync, 0); }
EMULATOR_FN u32 ballot(bool vote) {
  const u32 *votes = emulator_kernel.machine->meet_warp(emulator::WarpCall::ballot, vote);
  u32 bits = 0;
  for (u32 lane = 0; lane < emulator::WARP_SIZE; lane++) bits |= votes[lane] << lane;
  return bits;
}
EMULATOR_FN u32 shuffle_word(u32 word, u32 from_lane) {
  const u32 *words = emulator_kernel.machine->meet_warp(emulator::WarpCall::shuffle, word);
  return words[from_lane % emulator::WARP_SIZE];
}
EMULATOR_FN u32 shuffle_word_up(u32 word, u32 distance) {
  const u32 *words = emulator_kernel.machine->meet_warp(emulator::WarpCall::shuffle_up, word);
  const u32 lane = threadIdx.x % emulator::WARP_SIZE;
  return lane < distance ? word : words[lane - distance];
}

UPS_FN u32 count_bits(u32 bits) { return __builtin_popcount(bits); }
UPS_FN u32 lowest_bit(u32 bits) { return __builtin_ffs(bits) - 1; }

template <class Word> UPS_FN void store_whole(Word *to, const Word &w) { *to = w; }
UPS_FN bytes16 load_shared(const bytes16 *from) { return *from; }
UPS_FN void swap_if(bool swaps, bytes16 &a, bytes16 &b) {
  if (const bytes16 first = a; swaps) a = b, b = first;
}

UPS_FN void store_relaxed(u64 *to, u64 word) {
  emulator_kernel.machine->before_store();
  *to = word;
}
UPS_FN u64 load_relaxed(const u64 *from) {
  emulator_kernel.machine->before_load();
  return *from;
}
UPS_FN void store_relaxed_pair(u64 *to, u64 first, u64 second) {
  if ((u64)to % 16) __builtin_trap();
  store_relaxed(to, first);
  store_relaxed(to + 1, second);
}
UPS_FN void load_relaxed_pair(const u64 *from, u64 *pair) {
  if ((u64)from % 16) __builtin_trap();
  for (int i = 0; i < 2; i++) pair[i] = load_relaxed(from + i);
}
UPS_FN void fence() {}
UPS_FN void await_earlier_kernels() {}

template <class Word> EMULATOR_FN void start_copy(Word *to, const Word *from) {
  emulator_kernel.machine->start_copy(to, from, sizeof(Word));
}
EMULATOR_FN void finish_copies() { emulator_kernel.machine->finish_copies(); }

EMULATOR_FN void prefetch_bytes(const void *from, u32 size) { emulator_kernel.machine->prefetch(from, size); }

UPS_FN float ups_from_float16(u16 bits) { return __builtin_bit_cast(_Float16, bits); }
UPS_FN u16 ups_to_float16(float value) { return __builtin_bit_cast(u16, static_cast<_Float16>(value)); }
