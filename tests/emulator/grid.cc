// Runs a fibre per thread, on a clock of its own. The warp that is due first takes a turn, in which each lane
// that can run does so, in a random order, up to its next meeting or relaxed access. Random stalls hold early
// blocks back while later ones wait for them, and a polling warp backs off, so that waiting costs little.
#include "grid.h"
#include "fibre.h"
#include "memory.h"
#include "support.h"
#include <cstdlib>
#include <cstring>
#include <queue>
#include <utility>
#include <vector>

namespace emulator {
namespace {

// More than a group of groups of the look-back.
constexpr unsigned MAX_RESIDENT_BLOCKS = 20;
constexpr unsigned LONGEST_STALL_BITS = 14, LONGEST_BACK_OFF_BITS = 12;
// This many polling turns with no store, barrier or exit among them are a deadlock.
constexpr unsigned MAX_FRUITLESS_POLLS = 1 << 18;

void run_threads();

struct Copy {
  void *to;
  const void *from;
  unsigned size;
};

struct Thread {
  Fibre fibre{run_threads};
  std::vector<Copy> copies;
};

struct Block;

struct Warp {
  Block *block;
  unsigned first_thread;
  // Sets of lanes. One that is in none has exited.
  unsigned runnable, at_meeting, at_barrier;
  WarpCall call;
  // Lanes still read the words of one meeting while others bring theirs to the next.
  unsigned meetings, words[2][WARP_SIZE];
  unsigned polls;
};

struct Block {
  unsigned index, exited, at_barrier, barrier_line;
  bool vote, last_vote;
  unsigned char *shared;
  Warp warps[MAX_THREADS / WARP_SIZE];
  Thread threads[MAX_THREADS];
};

struct Turn {
  Warp *warp;
  unsigned lanes_left, lane, stride;
  bool polled, stores;
};

using Appointment = std::pair<uint64_t, Warp *>;

Grid grid;
Machine machine;
Random random;
Block resident[MAX_RESIDENT_BLOCKS];
std::priority_queue<Appointment, std::vector<Appointment>, std::greater<>> agenda;
uint64_t now;
unsigned next_block, fruitless_polls;
Turn turn;
Fibre launcher;

[[noreturn]] void fault(const char *what) {
  die("%s (thread %u of %u, block %u of %u)", what, machine.thread.x, grid.threads, machine.block.x,
      grid.blocks);
}

Thread &running_thread() { return turn.warp->block->threads[machine.thread.x]; }

// ---- Scheduling ----

unsigned stall() { return random.below(1 << LONGEST_STALL_BITS); }
unsigned pause() { return random.one_in(16) ? stall() : random.below(16); }
void schedule(Warp &warp, unsigned delay) { agenda.emplace(now + delay, &warp); }

void start_block(Block &block) {
  block.index = next_block++;
  block.exited = 0;
  block.shared = static_cast<unsigned char *>(allocate_junk(grid.shared_size, 128));
  const unsigned lateness = random.one_in(4) ? stall() : 0;
  for (unsigned first = 0; first < grid.threads; first += WARP_SIZE) {
    Warp &warp = block.warps[first / WARP_SIZE] = {};
    warp.block = &block;
    warp.first_thread = first;
    warp.runnable = ~0u >> (WARP_SIZE - std::min(grid.threads - first, WARP_SIZE));
    schedule(warp, lateness + pause());
  }
}

void begin_turn(Warp &warp) {
  turn = {&warp, warp.runnable, random.below(WARP_SIZE), random.below(WARP_SIZE) | 1, false, false};
  machine.block.x = warp.block->index;
  machine.shared = warp.block->shared;
}

void end_meeting(Warp &warp) {
  if (warp.at_meeting != ~0u) fault("some lanes of a warp miss a sync, shuffle or ballot");
  warp.runnable = std::exchange(warp.at_meeting, 0);
  warp.meetings++;
}

void end_barrier(Block &block) {
  if (block.exited) fault("some threads of a block have exited while others wait at a barrier");
  block.at_barrier = 0;
  block.last_vote = std::exchange(block.vote, false);
  for (unsigned first = 0; first < grid.threads; first += WARP_SIZE) {
    Warp &warp = block.warps[first / WARP_SIZE];
    warp.runnable = std::exchange(warp.at_barrier, 0);
    schedule(warp, pause());
  }
}

void end_block(Block &block) {
  free(block.shared);
  if (next_block < grid.blocks) start_block(block);
}

// Returns whether the same warp goes straight on.
bool end_turn() {
  Warp &warp = *turn.warp;
  Block &block = *warp.block;
  if (!warp.runnable && warp.at_meeting) end_meeting(warp);
  if (!warp.runnable) {
    fruitless_polls = 0;
    if (block.exited == grid.threads)
      end_block(block);
    else if (block.exited + block.at_barrier == grid.threads)
      end_barrier(block);
  } else if (turn.stores) {
    fruitless_polls = 0;
    schedule(warp, random.one_in(4) ? stall() : 0);
  } else if (turn.polled) {
    if (++fruitless_polls > MAX_FRUITLESS_POLLS) fault("deadlock: blocks wait for a word that none stores");
    schedule(warp, random.below(1 << std::min(++warp.polls, LONGEST_BACK_OFF_BITS)));
  } else if (random.one_in(8)) {
    schedule(warp, pause());
  } else {
    return true;
  }
  return false;
}

// False when the grid is done.
bool begin_next_turn() {
  if (agenda.empty()) return false;
  now = agenda.top().first;
  begin_turn(*agenda.top().second);
  agenda.pop();
  return true;
}

Fibre &next_fibre() {
  if (!turn.lanes_left) {
    if (end_turn())
      begin_turn(*turn.warp);
    else if (!begin_next_turn())
      return launcher;
  }
  do turn.lane = (turn.lane + turn.stride) % WARP_SIZE;
  while (!(turn.lanes_left >> turn.lane & 1));
  turn.lanes_left &= ~(1u << turn.lane);
  machine.thread.x = turn.warp->first_thread + turn.lane;
  return running_thread().fibre;
}

void yield() {
  Fibre &self = running_thread().fibre;
  self.switch_to(next_fibre());
}

// Takes the running lane out of its warp's turns, and returns its bit.
unsigned stop_lane() {
  turn.warp->runnable &= ~(1u << turn.lane);
  return 1u << turn.lane;
}

// ---- What threads do ----

void run_threads() {
  for (;;) {
    grid.kernel->run_thread(grid.launch, grid.args);
    if (!running_thread().copies.empty()) fault("a thread exits with copies unfinished");
    stop_lane();
    turn.warp->block->exited++;
    yield();
  }
}

const unsigned *meet_warp(WarpCall call, unsigned word) {
  Warp &warp = *turn.warp;
  if (warp.at_meeting && warp.call != call) fault("the lanes of a warp meet in different kinds of call");
  warp.call = call;
  warp.at_meeting |= stop_lane();
  unsigned *words = warp.words[warp.meetings % 2];
  words[turn.lane] = word;
  yield();
  return words;
}

bool meet_block(unsigned line, bool vote) {
  Block &block = *turn.warp->block;
  if (block.at_barrier++ && block.barrier_line != line) fault("threads wait at different barriers");
  block.barrier_line = line;
  block.vote |= vote;
  turn.warp->at_barrier |= stop_lane();
  yield();
  return block.last_vote;
}

void before_load() {
  turn.polled = true;
  yield();
}

void before_store() {
  turn.stores = true;
  yield();
}

bool is_aligned(const void *address, unsigned size) {
  return reinterpret_cast<uintptr_t>(address) % size == 0;
}
bool is_shared(const void *address) {
  return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(machine.shared) <
         grid.shared_size;
}

void start_copy(void *to, const void *from, unsigned size) {
  if (!is_aligned(to, size) || !is_aligned(from, size)) fault("start_copy is misaligned");
  if (!is_shared(to) || is_shared(from)) fault("start_copy does not go from global to shared memory");
  // A real copy may land at any time, so the old contents are gone already.
  memset(to, 0xcd, size);
  running_thread().copies.push_back({to, from, size});
}

void finish_copies() {
  std::vector<Copy> &copies = running_thread().copies;
  for (const Copy &copy : copies) memcpy(copy.to, copy.from, copy.size);
  copies.clear();
}

void prefetch(const void *from, unsigned size) {
  if (!is_aligned(from, 16) || size % 16) fault("prefetch_bytes is misaligned");
  if (!is_device_memory(from, size)) fault("prefetch_bytes leaves its allocation");
}

} // namespace

void run_grid(const Grid &launched) {
  static Random seeds{setting("UPSWEEP_EMULATOR_SEED", 1)};
  random = {seeds.next()};
  grid = launched;
  machine = {{},         {},          {grid.threads}, {grid.blocks}, nullptr,       meet_warp,
             meet_block, before_load, before_store,   start_copy,    finish_copies, prefetch};
  grid.kernel->machine = &machine;

  next_block = 0;
  const unsigned room = 1 + random.below(MAX_RESIDENT_BLOCKS);
  while (next_block < std::min(room, grid.blocks)) start_block(resident[next_block]);
  begin_next_turn();
  launcher.switch_to(next_fibre());
}

} // namespace emulator
