#ifndef EMULATOR_FIBRE_H
#define EMULATOR_FIBRE_H
#include <cstddef>

namespace emulator {

// A stack and the place where it stopped. A fibre with no body stands for the thread that switches from it.
class Fibre {
public:
  // `body` never returns. It gets its stack when it first runs, and keeps it for the life of the process.
  explicit Fibre(void (*body)() = nullptr) : unstarted_body(body) {}

  // Called on the running fibre. Returns when another switches back.
  void switch_to(Fibre &next);

private:
  void allocate_stack();
  [[noreturn]] void start();
  [[noreturn]] void resume();
  static void enter();
  void finish_switch();

  void *registers[5];
  void (*unstarted_body)();
  const void *stack = nullptr;
  size_t stack_size = 0;
  void *sanitizer_stack = nullptr;
};

} // namespace emulator
#endif
