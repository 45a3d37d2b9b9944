// One call of CUB, or one copy. device.py has the same struct.
#pragma once

#include <cstddef>
#include <cstdint>

#define EXPORT extern "C" __attribute__((visibility("default")))

struct Job {
  int64_t count;
  void *input;
  void *output;
  void *second_output;
  void *rest;
  int64_t *counts;
  void *guide; // flags, keys or offsets
  void *scratch;
  size_t scratch_size;
};
