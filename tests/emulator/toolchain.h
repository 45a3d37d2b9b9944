// The host's C++ compiler. What it builds is kept, by content, in a folder beside the emulator.
#ifndef EMULATOR_TOOLCHAIN_H
#define EMULATOR_TOOLCHAIN_H
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace emulator {

// Contents by relative path.
using Files = std::map<std::string, std::string>;

struct Build {
  bool succeeded = false;
  std::string output, log;
};

enum class Product { object, image };

// Runs the compiler, with the program's sanitizers, in a folder that holds `files`.
Build build(Product product, const Files &files, std::vector<std::string> arguments);

// The path of a file that holds `image`.
std::string store_image(std::string_view image);

// Objects in the guise of LTO-IR and of PTX. Unwrapping gives "" for anything else.
std::string wrap_lto_ir(std::string_view object);
std::string unwrap_lto_ir(std::string_view code);
std::string wrap_ptx(std::string_view object);
std::string unwrap_ptx(std::string_view code);

// How NVRTC and nvJitLink both hand a result over, unless there is a `failure`.
inline int give_size(int failure, const std::string &bytes, size_t *size) {
  if (!failure) *size = bytes.size();
  return failure;
}
inline int give(int failure, const std::string &bytes, void *to) {
  if (!failure) bytes.copy(static_cast<char *>(to), bytes.size());
  return failure;
}

} // namespace emulator
#endif
