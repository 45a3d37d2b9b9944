// ucontext starts a fibre. From then on the compiler's own setjmp switches it, which makes no system call and
// which AddressSanitizer does not intercept.
#include "fibre.h"
#include "support.h"
#include <sanitizer/common_interface_defs.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <utility>

#pragma weak __sanitizer_start_switch_fiber
#pragma weak __sanitizer_finish_switch_fiber

namespace emulator {

static Fibre *leaving, *arriving;

void Fibre::allocate_stack() {
  constexpr size_t GUARD = 64 << 10, ROOM = 256 << 10, CACHE_LINE = 64;
  void *mapping = mmap(nullptr, GUARD + ROOM, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (mapping == MAP_FAILED || mprotect(mapping, GUARD, PROT_NONE)) die("cannot map a thread's stack");
  // Stacks that all began at the same offset would compete for the same cache lines.
  static unsigned stacks;
  stack = static_cast<char *>(mapping) + GUARD;
  stack_size = ROOM - stacks++ * 5 % 256 * CACHE_LINE;
}

void Fibre::finish_switch() {
  if (checks_addresses())
    __sanitizer_finish_switch_fiber(sanitizer_stack, &leaving->stack, &leaving->stack_size);
}

void Fibre::enter() {
  arriving->finish_switch();
  std::exchange(arriving->unstarted_body, nullptr)();
}

__attribute__((noinline)) void Fibre::start() {
  static ucontext_t context;
  getcontext(&context);
  context.uc_stack.ss_sp = const_cast<void *>(stack);
  context.uc_stack.ss_size = stack_size;
  makecontext(&context, enter, 0);
  setcontext(&context);
  die("cannot start a thread");
}

// The jump may not share a function with its __builtin_setjmp.
__attribute__((noinline)) void Fibre::resume() { __builtin_longjmp(registers, 1); }

void Fibre::switch_to(Fibre &next) {
  if (&next == this) return;
  if (next.unstarted_body) next.allocate_stack();
  leaving = this;
  arriving = &next;
  if (checks_addresses()) __sanitizer_start_switch_fiber(&sanitizer_stack, next.stack, next.stack_size);
  if (__builtin_setjmp(registers) == 0) next.unstarted_body ? next.start() : next.resume();
  finish_switch();
}

} // namespace emulator
