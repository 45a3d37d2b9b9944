// A turn usually comes within microseconds, so a waiter spins. If the line stops moving, the thread at its
// head has lost its core, and the waiter sleeps to give it one. Sleeping while it moves would be catching:
// waking a thread takes so long that all those behind it would fall asleep too.
#include "host/turn.h"
#include <limits.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { SPIN_NANOSECONDS = 50000 };

static int64_t nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

// Sleepers listen on one of 32 channels, so that ending a turn wakes few but the next in line.
static void futex(ups_turn *turn, int operation, uint32_t value, uint32_t ticket) {
  syscall(SYS_futex, &turn->current, operation | FUTEX_PRIVATE_FLAG, value, NULL, NULL, 1U << ticket % 32);
}

static uint32_t serving(ups_turn *turn) { return atomic_load_explicit(&turn->current, memory_order_acquire); }

static bool spin_until(ups_turn *turn, uint32_t ticket) {
  for (uint32_t seen; (seen = serving(turn)) != ticket;)
    for (const int64_t deadline = nanoseconds() + SPIN_NANOSECONDS; serving(turn) == seen;)
      if (nanoseconds() >= deadline) return false;
  return true;
}

// Tickets wrap, which is safe: only as many are out as there are threads.
void upsi_turn_take(ups_turn *turn, uint64_t index) {
  const uint32_t ticket = (uint32_t)index;
  if (spin_until(turn, ticket)) return;
  atomic_fetch_add(&turn->sleepers, 1);
  for (uint32_t current; (current = atomic_load(&turn->current)) != ticket;)
    futex(turn, FUTEX_WAIT_BITSET, current, ticket);
  atomic_fetch_sub(&turn->sleepers, 1);
}

void upsi_turn_end(ups_turn *turn) {
  const uint32_t next = atomic_fetch_add(&turn->current, 1) + 1;
  if (atomic_load(&turn->sleepers)) futex(turn, FUTEX_WAKE_BITSET, INT_MAX, next);
}
