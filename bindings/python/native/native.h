// The call path. Python prepares a launch once for each signature of arguments, and this code replays it.
#ifndef UPSI_PYTHON_NATIVE_H
#define UPSI_PYTHON_NATIVE_H
#define Py_LIMITED_API 0x030B0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <stdbool.h>

enum { UPSI_MAX_ARRAYS = 512, UPSI_MAX_KEY = 32768 };

// Set by _native.configure.
typedef struct upsi_hooks {
  PyObject *readers;       // maps a type to (how, helper, extras)
  PyObject *raise_error;   // (status, address of a ups_error)
  PyObject *stream_handle; // (stream) -> int
} upsi_hooks;
extern upsi_hooks upsi_python;

// The arrays of a call, each listed once and owned, in the order in which its arguments name them.
typedef struct upsi_arrays {
  Py_ssize_t count;
  int64_t length; // of the 1-D arrays whose length is not in the key, or 0
  PyObject *object[UPSI_MAX_ARRAYS];
  uintptr_t address[UPSI_MAX_ARRAYS];
} upsi_arrays;

// All that decides how a call is launched, which is all about its arguments but their addresses and one
// length.
typedef struct upsi_call_key {
  upsi_arrays arrays;
  PyObject *pinned;       // optional: a list that receives the objects whose identity is in the key
  Py_ssize_t first_extra; // of those that apply to the array just read
  size_t depth, size;
  char key[UPSI_MAX_KEY];
} upsi_call_key;

// These return false, or NULL, with an exception set.

// signature.c
bool upsi_sign(upsi_call_key *signature, PyObject *argument);
bool upsi_sign_length(upsi_call_key *signature);
bool upsi_address(PyObject *array, uintptr_t *address);

// arrays.c
bool upsi_arrays_add(upsi_arrays *arrays, PyObject *array, uintptr_t address);
PyObject *upsi_arrays_list(const upsi_arrays *arrays);
void upsi_arrays_clear(upsi_arrays *arrays);

// launch.c
bool upsi_launch(PyObject *packed, PyObject *patches, const upsi_arrays *arrays, void *stream);

// call.c
PyObject *upsi_call(PyObject *module, PyObject *const *args, Py_ssize_t count);

// plan_call.c
bool upsi_add_plan_call(PyObject *module);

// dlpack.c
PyObject *upsi_read_capsule(PyObject *module, PyObject *capsule);
PyObject *upsi_can_exchange(PyObject *module, PyObject *capsule);
#endif
