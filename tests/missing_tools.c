// A machine with no driver and no C compiler. The same on every tier.
#include "support/build.h"
#include <stdlib.h>
#include <string.h>

int main(void) {
  setenv("UPSWEEP_CUDA_DRIVER", "/nonexistent/libcuda.so.1", 1);
  setenv("UPSWEEP_CC", "/nonexistent/cc", 1);

  tap_begin("with no driver, a GPU is refused");
  refused(ups_context_new("cuda", NULL, &context, &error), UPS_ERROR_NO_DEVICE, "driver");
  EXPECT(!context);

  tap_begin("with no driver, the default target is the CPU");
  must(ups_context_new(NULL, NULL, &context, &error));
  EXPECT(!strcmp(ups_context_info(context, UPS_CONTEXT_TARGET), "host"));

  tap_begin("with no C compiler, the error says what to install");
  const ups_iter *numbers = pointer_to(TYPE(INT32));
  ups_plan *plan = NULL;
  ups_status status = ups_plan_new_scan(
      context, DESC(scan, .input = numbers, .op = OP(ADD), .output = numbers, .flags = UPS_NO_CACHE), &plan,
      &error);
  EXPECT(strstr(ups_error_message(error), "/nonexistent/cc"));
  refused(status, UPS_ERROR_UNSUPPORTED, "install");
  EXPECT(!plan);
  return suite_end();
}
