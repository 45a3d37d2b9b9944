#include "toolchain.h"
#include "support.h"
#include <charconv>
#include <dlfcn.h>
#include <fcntl.h>
#include <filesystem>
#include <fstream>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace emulator {
namespace {

namespace fs = std::filesystem;

// clang-format off
const std::vector<std::string> COMMON_FLAGS = {
    "-std=c++20", "-Og", "-g1", "-pipe", "-fPIC", "-fvisibility=hidden", "-o", "output",
    "-fno-sanitize-recover=all", "-fno-diagnostics-show-caret",
    // As NVRTC behaves under the library's options.
    "-ffp-contract=off", "-fno-strict-aliasing", "-Wno-narrowing", "-Werror=return-type",
    "-fno-exceptions", "-fno-rtti", "-fno-threadsafe-statics",
    // The C library's own headers, which are far smaller than those of C++.
    "-nostdinc++", "-U_GNU_SOURCE", "-D_DEFAULT_SOURCE"};
// clang-format on

constexpr std::string_view LTO_IR_START = "\xed\x43\x4e\x7f";
constexpr std::string_view PTX_START = ".version 9.0\n.target sm_90\n.address_size 64\n// ";

const fs::path cache_folder = [] {
  Dl_info self;
  dladdr(reinterpret_cast<void *>(build), &self);
  return fs::absolute(self.dli_fname).parent_path() / "kernels";
}();

fs::path cache_entry(std::string_view key, const char *extension) {
  return cache_folder / (std::to_string(std::hash<std::string_view>()(key)) + extension);
}

struct WorkFolder {
  fs::path path;

  WorkFolder() {
    fs::create_directories(cache_folder);
    std::string name = cache_folder / "work-XXXXXX";
    if (!mkdtemp(name.data())) die("cannot create %s", name.c_str());
    path = name;
  }
  ~WorkFolder() { fs::remove_all(path); }
};

std::string read_file(const fs::path &path) {
  std::string contents(fs::file_size(path), '\0');
  if (!std::ifstream(path).read(contents.data(), contents.size())) die("cannot read %s", path.c_str());
  return contents;
}

void write_file(const fs::path &path, std::string_view contents) {
  fs::create_directories(path.parent_path());
  if (!(std::ofstream(path) << contents << std::flush)) die("cannot write %s", path.c_str());
}

// All that the compiler says goes to the file "log".
bool run_compiler(const fs::path &folder, const std::vector<std::string> &arguments) {
  std::vector<const char *> command = {"env", "LC_ALL=C", "c++"};
  for (const std::string &argument : arguments) command.push_back(argument.c_str());
  command.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "log", O_WRONLY | O_CREAT, 0600);
  pid_t child;
  int status;
  if (posix_spawnp(&child, command[0], &actions, nullptr, const_cast<char **>(command.data()), environ) ||
      TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
    die("cannot run c++");
  posix_spawn_file_actions_destroy(&actions);
  return status == 0;
}

} // namespace

Build build(Product product, const Files &files, std::vector<std::string> arguments) {
  arguments.insert(arguments.end(), COMMON_FLAGS.begin(), COMMON_FLAGS.end());
  if (checks_addresses()) arguments.push_back("-fsanitize=address,undefined");
  if (product == Product::object)
    arguments.push_back("-c");
  else
    arguments.insert(arguments.end(), {"-shared", "-Wl,-z,defs"});

  std::string key = __VERSION__;
  for (const std::string &argument : arguments) key += '\0' + argument;
  for (const auto &[name, contents] : files) key += '\0' + name + '\0' + contents;
  const fs::path entry = cache_entry(key, ".built");
  if (fs::exists(entry)) return {true, read_file(entry), ""};

  const WorkFolder work;
  for (const auto &[name, contents] : files) write_file(work.path / name, contents);
  if (!run_compiler(work.path, arguments)) return {false, "", read_file(work.path / "log")};
  fs::rename(work.path / "output", entry);
  return {true, read_file(entry), ""};
}

std::string store_image(std::string_view image) {
  const fs::path entry = cache_entry(image, ".so");
  if (!fs::exists(entry)) {
    const WorkFolder work;
    write_file(work.path / "image", image);
    fs::rename(work.path / "image", entry);
  }
  return entry;
}

std::string wrap_lto_ir(std::string_view object) { return std::string(LTO_IR_START).append(object); }

std::string unwrap_lto_ir(std::string_view code) {
  return std::string(code.starts_with(LTO_IR_START) ? code.substr(LTO_IR_START.size()) : "");
}

std::string wrap_ptx(std::string_view object) {
  constexpr char DIGITS[] = "0123456789abcdef";
  std::string code(PTX_START);
  for (const unsigned char byte : object) code += {DIGITS[byte / 16], DIGITS[byte % 16]};
  return code;
}

std::string unwrap_ptx(std::string_view code) {
  std::string object;
  if (!code.starts_with(PTX_START)) return object;
  for (size_t at = PTX_START.size(); at + 2 <= code.size(); at += 2) {
    unsigned char byte;
    if (std::from_chars(&code[at], &code[at] + 2, byte, 16).ec != std::errc()) break;
    object += static_cast<char>(byte);
  }
  return object;
}

} // namespace emulator
