// NVRTC, played by the host's C++ compiler, with the files of device/ in place of the library's own.
#include "api.h"
#include "faults.h"
#include "toolchain.h"
#include <regex.h>
extern "C" {
#include "embedded.h"
}

using namespace emulator;

namespace {

// nvrtcResult
enum { SUCCESS = 0, OUT_OF_MEMORY = UPSI_NVRTC_ERROR_OUT_OF_MEMORY, COMPILATION = 6, INTERNAL = 11 };

int failure() { return injected_failure(OUT_OF_MEMORY, INTERNAL); }

struct Program {
  Files files;
  std::string log, cubin, lto_ir, ptx;
  Counted counted;
};

Program &program(void *handle) { return *static_cast<Program *>(handle); }

// Turns "name:2:5: " into "name(2): ".
std::string in_nvrtc_style(std::string log) {
  regex_t position;
  regcomp(&position, ":([0-9]+):[0-9]+: ", REG_EXTENDED);
  regmatch_t match[2];
  for (size_t at = 0; regexec(&position, &log[at], 2, match, 0) == 0; at += match[0].rm_so) {
    const std::string line = log.substr(at + match[1].rm_so, match[1].rm_eo - match[1].rm_so);
    log.replace(at + match[0].rm_so, match[0].rm_eo - match[0].rm_so, "(" + line + "): ");
  }
  regfree(&position);
  return log;
}

} // namespace

int nvrtcVersion(int *major, int *minor) {
  if (const int result = failure()) return result;
  *major = 13;
  *minor = 0;
  return SUCCESS;
}

int nvrtcCreateProgram(void **handle, const char *source, const char *name, int header_count,
                       const char *const *headers, const char *const *header_names) {
  if (const int result = failure()) return result;
  Files files;
  for (int i = 0; i < header_count; i++) files[std::string("include/") + header_names[i]] = headers[i];
  for (size_t i = 0; i < upsi_file_count; i++)
    files[std::string("include/") + upsi_files[i].name] = upsi_files[i].text;
  files["source.cc"] = std::string("#include \"builtins.h\"\n#line 1 \"") +
                       (name ? name : "default_program") + "\"\n" + source + "\n#include \"enrol.h\"\n";
  *handle = new Program{files, {'\0'}, "", "", "", {}};
  return SUCCESS;
}

int nvrtcDestroyProgram(void **handle) {
  delete &program(*handle);
  *handle = nullptr;
  return failure();
}

int nvrtcCompileProgram(void *handle, int option_count, const char *const *options) {
  if (const int result = failure()) return result;
  std::vector<std::string> arguments = {"-iquote", "include", "source.cc"};
  Product product = Product::image;
  for (const std::string_view option : std::vector(options, options + option_count)) {
    if (option.starts_with("-D") || option.starts_with("-U")) arguments.emplace_back(option);
    if (option == "-dlto" || option == "--dlink-time-opt" || option == "-rdc=true" ||
        option == "--relocatable-device-code=true")
      product = Product::object;
  }

  Program &self = program(handle);
  const Build built = build(product, self.files, arguments);
  self.log = in_nvrtc_style(built.log) + '\0';
  if (!built.succeeded) return COMPILATION;
  self.cubin = built.output;
  if (product == Product::object) {
    self.lto_ir = wrap_lto_ir(built.output);
    self.ptx = wrap_ptx(built.output) + '\0';
  }
  return SUCCESS;
}

int nvrtcGetProgramLogSize(void *handle, size_t *size) {
  return give_size(failure(), program(handle).log, size);
}
int nvrtcGetProgramLog(void *handle, char *log) { return give(failure(), program(handle).log, log); }
int nvrtcGetCUBINSize(void *handle, size_t *size) {
  return give_size(failure(), program(handle).cubin, size);
}
int nvrtcGetCUBIN(void *handle, char *cubin) { return give(failure(), program(handle).cubin, cubin); }
int nvrtcGetLTOIRSize(void *handle, size_t *size) {
  return give_size(failure(), program(handle).lto_ir, size);
}
int nvrtcGetLTOIR(void *handle, char *lto_ir) { return give(failure(), program(handle).lto_ir, lto_ir); }
int nvrtcGetPTXSize(void *handle, size_t *size) { return give_size(failure(), program(handle).ptx, size); }
int nvrtcGetPTX(void *handle, char *ptx) { return give(failure(), program(handle).ptx, ptx); }
