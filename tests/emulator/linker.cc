// nvJitLink, played by the host's linker. Like the real one, it does not compare signatures.
#include "api.h"
#include "faults.h"
#include "toolchain.h"

using namespace emulator;

namespace {

// nvJitLinkResult
enum { SUCCESS = 0, INVALID_INPUT = 3, INTERNAL = 6 };

int failure() { return injected_failure(INTERNAL, INTERNAL); }

struct Link {
  bool wants_ptx = false;
  Files objects;
  std::string log, cubin;
  const std::string ptx{'\0'};
  Counted counted;
};

Link &link(void *handle) { return *static_cast<Link *>(handle); }

} // namespace

int nvJitLinkCreate(void **handle, uint32_t option_count, const char **options) {
  if (const int result = failure()) return result;
  Link *self = new Link;
  for (const std::string_view option : std::vector(options, options + option_count))
    self->wants_ptx |= option == "-ptx";
  *handle = self;
  return SUCCESS;
}

int nvJitLinkDestroy(void **handle) {
  delete &link(*handle);
  *handle = nullptr;
  return failure();
}

int nvJitLinkAddData(void *handle, int format, const void *data, size_t size, const char *name) {
  if (const int result = failure()) return result;
  Link &self = link(handle);
  const std::string_view code(static_cast<const char *>(data), size);
  const std::string object = format == UPSI_NVJITLINK_INPUT_PTX ? unwrap_ptx(code) : unwrap_lto_ir(code);
  if (object.empty()) {
    self.log = std::string("error: bad input: ") + (name ? name : "") + '\0';
    return INVALID_INPUT;
  }
  self.objects.emplace(std::to_string(self.objects.size()) + ".o", object);
  return SUCCESS;
}

int nvJitLinkComplete(void *handle) {
  if (const int result = failure()) return result;
  Link &self = link(handle);
  if (self.wants_ptx) return SUCCESS;
  std::vector<std::string> names;
  for (const auto &[name, object] : self.objects) names.push_back(name);
  const Build built = build(Product::image, self.objects, names);
  if (!built.succeeded) {
    self.log = built.log + '\0';
    return INTERNAL;
  }
  self.cubin = built.output;
  return SUCCESS;
}

int nvJitLinkGetErrorLogSize(void *handle, size_t *size) {
  return give_size(failure(), link(handle).log, size);
}
int nvJitLinkGetErrorLog(void *handle, char *log) { return give(failure(), link(handle).log, log); }
int nvJitLinkGetLinkedCubinSize(void *handle, size_t *size) {
  return give_size(failure(), link(handle).cubin, size);
}
int nvJitLinkGetLinkedCubin(void *handle, void *cubin) { return give(failure(), link(handle).cubin, cubin); }
int nvJitLinkGetLinkedPtxSize(void *handle, size_t *size) {
  return give_size(failure(), link(handle).ptx, size);
}
int nvJitLinkGetLinkedPtx(void *handle, char *ptx) { return give(failure(), link(handle).ptx, ptx); }
