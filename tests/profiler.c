// The NVTX ranges that a profiler sees.
#include "saved.h"

int main(void) {
  suite_begin();
  const char *folder = new_folder(), *library = joined(folder, "/profiler.so"), *log = joined(folder, "/log");
  const char *const command[] = {"cc", "-shared", "-fPIC", "-o", library, fixture_path("profiler.c"), NULL};
  pid_t compiler = -1;
  if (posix_spawnp(&compiler, "cc", NULL, NULL, (char *const *)command, environ)) {
    tap_skip("NVTX ranges", "there is no cc to build a profiler with");
    return suite_end();
  }
  if (outcome_of(compiler)) tap_bail("the profiler does not compile");
  setenv("NVTX_INJECTION64_PATH", library, 1);
  setenv("PROFILER_LOG", log, 1);

  tap_begin("a profiler sees a range for each build, also a failed one, and for each run");
  ups_context *target = new_context();
  expect_sums(scan_in(target, OP(ADD), 0), 0);
  const ups_iter *words = pointer_to(TYPE(UINT32));
  const ups_op *broken = source_op("int f(int a, int b) { return a +; }", "f", NULL);
  ups_plan *plan = NULL;
  refused(
      ups_plan_new_reduce(target, DESC(reduce, .input = words, .op = broken, .output = words), &plan, &error),
      UPS_ERROR_COMPILE, "");
  // NVIDIA's libraries may add ranges of their own.
  const char *seen = read_file(log).data, *const expected[] = {"[upsweep: build scan", "[upsweep: scan",
                                                               "[upsweep: build reduce"};
  size_t found = 0;
  int depth = 0;
  for (const char *at = seen; *at; at++) {
    if (!strncmp(at, "[upsweep", strlen("[upsweep"))) {
      found += tier == TIER_JIT && found == 1; // that tier runs nothing
      EXPECT(!depth && found < LENGTH(expected) && !strncmp(at, expected[found], strlen(expected[found])));
      found++;
    }
    depth += (*at == '[') - (*at == ']');
  }
  tap_expect(found == LENGTH(expected) && !depth, "the ranges were %s", seen);
  return suite_end();
}
