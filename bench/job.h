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
  void *guide; // flags, keys, offsets, indices or the second part of a zip
  void *scratch;
  size_t scratch_size;
  int64_t length, inner; // of a scan along an axis
};
