// Sets of items, and how threads share the work on one. A cursor goes through one thread's share of
// `width` units in each run, such that neighbouring threads get neighbouring units.
#pragma once
#include "cuda/warp.cuh"

// Consecutive items, shared by `Team` threads.
template <u32 Team> struct team_span {
  static constexpr bool has_runs = false;
  static constexpr u32 runs = 1, pitch = 0, stage_pitch = 0;
  u64 first;
  u32 items;

  struct cursor {
    static constexpr u32 run = 0;
    u32 unit, width;

    cursor(const team_span &, u32 units) : unit(threadIdx.x % Team), width(units) {}
    bool more() const { return unit < width; }
    void next() { unit += Team; }
  };
};

typedef team_span<32> span;

// Runs of consecutive items, shared by the whole block. Pitches are from the start of one run to the next.
struct patch {
  static constexpr bool has_runs = true;
  u64 first;
  u32 items, runs;
  u64 pitch;
  u32 stage_pitch;

  struct cursor {
    u32 width, run, unit, run_step, unit_step, visited, all;

    cursor(const patch &p, u32 units) : width(units + !units), visited(threadIdx.x), all(units * p.runs) {
      run = threadIdx.x / width, unit = threadIdx.x % width;
      run_step = THREADS / width, unit_step = THREADS % width;
    }
    bool more() const { return visited < all; }
    void next() {
      visited += THREADS, run += run_step, unit += unit_step;
      if (unit >= width) unit -= width, run++;
    }
  };
};

template <u32 Unrolled, class Region, class Visit>
UPS_FN void share(const Region &r, u32 width, Visit visit) {
#pragma unroll Unrolled
  for (typename Region::cursor c(r, width); c.more(); c.next()) visit(c.run, c.unit);
}
