// What the host decides for one launch. Every kernel takes a ups_launch and a ups_args, runs on a
// one-dimensional grid, and has only dynamic shared memory: the staged items, then the rest from `extra`.
#ifndef UPS_LAUNCH_H
#define UPS_LAUNCH_H

// In a reduce by offsets, a window is what one warp stages. A segment of more than UPS_LONG_WINDOWS is shared
// among blocks, each of which takes a piece of UPS_PIECE_WINDOWS.
enum { UPS_LONG_WINDOWS = 16, UPS_PIECE_WINDOWS = 32 };

// 2^63 / d, rounded up, with which a kernel divides by d in three instructions.
typedef uint64_t ups_reciprocal;

typedef struct ups_launch {
  uint64_t outer, length, inner, segments;
  // Values that blocks pass to later blocks. A word counts only if its upper half is `epoch`.
  uint64_t *board;
  uint32_t epoch;
  uint32_t in_place;
  uint32_t per_thread;  // items, in an odd number of chunks so that threads start in different banks
  uint32_t ahead;       // how many blocks ahead to prefetch
  uint32_t extra, mask; // offsets in shared memory: the kernel's own values, and the staged mask

  // lanes.cu. A tile is slabs x rows x columns, cut into `bands` of `band_rows` rows.
  uint32_t slabs, rows, columns, bands, band_rows, slab_pitch, row_pitch, steps, strips, look_back_bits,
      is_direct;
  ups_reciprocal by_slabs, by_columns, by_band_rows, by_steps, by_strips;

  // segments.cu. A warp takes `group` segments. The board holds a word per group, then the marks.
  uint32_t phase, group;
  uint64_t groups, window_marks, piece_marks;
} ups_launch;
#endif
