// Reads what PTX text shows of a function. Text that is not understood counts as showing nothing.
#ifndef UPSI_PROBE_PTX_H
#define UPSI_PROBE_PTX_H
#include <stdbool.h>
#include <stddef.h>

typedef struct upsi_span {
  const char *at, *end;
} upsi_span;

// The first two include their parentheses. A part that the function lacks is empty.
typedef struct upsi_ptx_function {
  upsi_span result, parameters, body;
} upsi_ptx_function;

typedef struct upsi_ptx_parameter {
  upsi_span name;
  size_t size; // 0 if unknown
} upsi_ptx_parameter;

// What a function does with the memory that a parameter points to, in bytes from its start.
typedef struct upsi_ptx_use {
  size_t reached; // by loads and stores that every call makes
  size_t written; // by any store; SIZE_MAX if the pointer could not be followed
  bool is_float;  // the parameter is no pointer at all
} upsi_ptx_use;

// Finds the definition of `name`.
bool upsi_ptx_find(upsi_span text, const char *name, upsi_ptx_function *function);
// Takes the next parameter off a function's `parameters` or `result`.
bool upsi_ptx_next_parameter(upsi_span *list, upsi_ptx_parameter *parameter);
upsi_ptx_use upsi_ptx_follow(upsi_span body, upsi_span parameter);
// Makes the function `name` return nothing, by overwriting parts of `text` with spaces.
void upsi_ptx_drop_result(char *text, size_t size, const char *name);
#endif
