// Comes after every source, and fills in emulator_kernel if that source defines ups_kernel.
namespace emulator {

// ::ups_kernel finds this one only where there is no other.
namespace no_kernel {
constexpr int ups_kernel = 0;
}

template <auto kernel> static bool enrol(...) { return false; }

template <auto kernel, class Launch, class Args> static bool enrol(void (*)(Launch, Args)) {
  emulator_kernel.launch_size = sizeof(Launch);
  emulator_kernel.args_size = sizeof(Args);
  emulator_kernel.run_thread = [](const void *launch, const void *args) {
    kernel(*static_cast<const Launch *>(launch), *static_cast<const Args *>(args));
  };
  return true;
}

} // namespace emulator

using namespace emulator::no_kernel;
static const bool emulator_enrolled = emulator::enrol<::ups_kernel>(::ups_kernel);
