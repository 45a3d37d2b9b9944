// _native.call: finds the entry for a call's signature, and replays it.
#include "native.h"

#include "dlpack.h"

// The first fields of _call.Entry.
enum { FRAME, PATCHES, ALLOCATIONS, RESULT, STREAM_SOURCE, DEVICE_INDEX, IS_DIRECT, RUN };

static bool read_arguments(upsi_call_key *s, PyObject *const *args, Py_ssize_t count, PyObject *pinned) {
  upsi_arrays_clear(&s->arrays);
  s->depth = s->size = 0;
  s->pinned = pinned;
  for (Py_ssize_t i = 0; i < count; i++)
    if (!upsi_sign(s, args[i])) return false;
  return true;
}

// An entry that holds for one length only has that length after its key.
static PyObject *find(PyObject *memo, upsi_call_key *s, bool with_length) {
  if (with_length && !upsi_sign_length(s)) return NULL;
  PyObject *key = PyBytes_FromStringAndSize(s->key, (Py_ssize_t)s->size);
  // The reference is ours because another thread may empty the memo during the run.
  PyObject *entry = key ? Py_XNewRef(PyDict_GetItemWithError(memo, key)) : NULL;
  Py_XDECREF(key);
  return entry || with_length || PyErr_Occurred() ? entry : find(memo, s, true);
}

// Reads the arguments again, this time keeping alive what the key names by address, and asks for an entry.
static PyObject *prepare(PyObject *memo, upsi_call_key *s, PyObject *const *args, Py_ssize_t count) {
  PyObject *pinned = PyList_New(0), *entry = NULL;
  PyObject *arguments = pinned && read_arguments(s, args, count, pinned) ? PyTuple_New(count) : NULL;
  for (Py_ssize_t i = 0; arguments && i < count; i++) PyTuple_SetItem(arguments, i, Py_NewRef(args[i]));
  if (arguments)
    entry = PyObject_CallMethod(memo, "add", "y#LONO", s->key, (Py_ssize_t)s->size,
                                (long long)s->arrays.length, pinned, upsi_arrays_list(&s->arrays), arguments);
  Py_XDECREF(arguments);
  Py_XDECREF(pinned);
  return entry;
}

static bool find_stream(PyObject *entry, PyObject *given, void **stream) {
  PyObject *source = PyTuple_GetItem(entry, STREAM_SOURCE);
  if (given == Py_None && source == Py_None) return true;
  if (given == Py_None && PyCapsule_CheckExact(source)) {
    const dl_exchange *exchange = PyCapsule_GetPointer(source, DL_EXCHANGE_CAPSULE);
    const long index = PyLong_AsLong(PyTuple_GetItem(entry, DEVICE_INDEX));
    return exchange && !exchange->current_stream(DL_CUDA, (int32_t)index, stream);
  }
  PyObject *handle = given == Py_None ? PyObject_CallNoArgs(source)
                                      : PyObject_CallFunctionObjArgs(upsi_python.stream_handle, given, NULL);
  if (handle) *stream = PyLong_AsVoidPtr(handle);
  Py_XDECREF(handle);
  return !PyErr_Occurred();
}

// An allocation is a function and its argument: a shape, or what to add to the free length to get one.
static bool allocate(PyObject *allocation, upsi_arrays *arrays) {
  PyObject *shape = PyTuple_GetItem(allocation, 1);
  shape = PyLong_CheckExact(shape) ? Py_BuildValue("(L)", arrays->length + PyLong_AsLongLong(shape))
                                   : Py_NewRef(shape);
  PyObject *array = shape ? PyObject_CallFunctionObjArgs(PyTuple_GetItem(allocation, 0), shape, NULL) : NULL;
  Py_XDECREF(shape);
  uintptr_t address = 0;
  const bool ok = array && upsi_address(array, &address) && upsi_arrays_add(arrays, array, address);
  Py_XDECREF(array);
  return ok;
}

// A pattern is None, the index of an array, or a tuple of patterns.
static PyObject *fill(PyObject *pattern, const upsi_arrays *arrays) {
  if (pattern == Py_None) return Py_NewRef(Py_None);
  if (PyLong_CheckExact(pattern)) return Py_NewRef(arrays->object[PyLong_AsSsize_t(pattern)]);
  const Py_ssize_t size = PyTuple_Size(pattern);
  PyObject *result = PyTuple_New(size);
  for (Py_ssize_t i = 0; result && i < size; i++) {
    PyObject *part = fill(PyTuple_GetItem(pattern, i), arrays);
    if (!part || PyTuple_SetItem(result, i, part)) Py_CLEAR(result);
  }
  return result;
}

static PyObject *replay(PyObject *entry, upsi_arrays *arrays, PyObject *given_stream) {
  PyObject *allocations = PyTuple_GetItem(entry, ALLOCATIONS);
  const Py_ssize_t count = PyTuple_Size(allocations);
  // Allocating for a stream that is not the current one takes the array library's Python interface.
  if (PyTuple_GetItem(entry, IS_DIRECT) != Py_True || (count && given_stream != Py_None))
    return PyObject_CallFunction(PyTuple_GetItem(entry, RUN), "NLO", upsi_arrays_list(arrays),
                                 (long long)arrays->length, given_stream);
  void *stream = NULL;
  bool ok = find_stream(entry, given_stream, &stream);
  for (Py_ssize_t i = 0; ok && i < count; i++) ok = allocate(PyTuple_GetItem(allocations, i), arrays);
  ok = ok && upsi_launch(PyTuple_GetItem(entry, FRAME), PyTuple_GetItem(entry, PATCHES), arrays, stream);
  return ok ? fill(PyTuple_GetItem(entry, RESULT), arrays) : NULL;
}

PyObject *upsi_call(PyObject *module, PyObject *const *args, Py_ssize_t count) {
  (void)module;
  if (count < 2 || !PyDict_Check(args[0]))
    return PyErr_Format(PyExc_TypeError, "call takes a memo and a stream");
  upsi_call_key signature; // large, so only the parts in use are set
  signature.arrays.count = 0;
  PyObject *entry =
      read_arguments(&signature, args + 2, count - 2, NULL) ? find(args[0], &signature, false) : NULL;
  if (!entry && !PyErr_Occurred()) entry = prepare(args[0], &signature, args + 2, count - 2);
  PyObject *result = entry ? replay(entry, &signature.arrays, args[1]) : NULL;
  Py_XDECREF(entry);
  upsi_arrays_clear(&signature.arrays);
  return result;
}
