// Puts a call's addresses into a frame that _frame.py packed, and runs it.
#include "native.h"

#include <string.h>
#include <upsweep.h>

enum { MAX_ARGS = 2048, THE_FRAME = -1, THE_LENGTH = -2 };

typedef struct frame {
  const ups_plan *plan;
  uint64_t count, arg_count;
  void *scratch;
  uint64_t scratch_size;
  ups_arg args[MAX_ARGS]; // the values follow the last argument
} frame;

// The word at `offset` grows by `factor` times the address of array number `base`, THE_FRAME or THE_LENGTH.
typedef struct patch {
  int64_t offset, base, factor;
} patch;

static void relocate(frame *f, PyObject *patches, const upsi_arrays *arrays) {
  const char *at = PyBytes_AsString(patches), *end = at + PyBytes_Size(patches);
  for (patch p; at < end; at += sizeof p) {
    uint64_t word;
    memcpy(&p, at, sizeof p);
    memcpy(&word, (char *)f + p.offset, sizeof word);
    word += (uint64_t)p.factor * (p.base == THE_FRAME    ? (uintptr_t)f
                                  : p.base == THE_LENGTH ? (uint64_t)arrays->length
                                                         : arrays->address[p.base]);
    memcpy((char *)f + p.offset, &word, sizeof word);
  }
}

bool upsi_launch(PyObject *packed, PyObject *patches, const upsi_arrays *arrays, void *stream) {
  frame f;
  const size_t size = (size_t)PyBytes_Size(packed);
  if (size > sizeof f) {
    PyErr_SetString(PyExc_ValueError, "the call has too many arrays and values");
    return false;
  }
  memcpy(&f, PyBytes_AsString(packed), size);
  relocate(&f, patches, arrays);
  const ups_run_options options = {sizeof options, stream, f.scratch, f.scratch_size};
  ups_error *error = NULL;
  PyThreadState *thread = PyEval_SaveThread();
  const ups_status status = ups_plan_run(f.plan, f.count, f.args, f.arg_count, &options, &error);
  PyEval_RestoreThread(thread);
  if (status)
    Py_XDECREF(PyObject_CallFunction(upsi_python.raise_error, "iN", status, PyLong_FromVoidPtr(error)));
  return !status;
}
