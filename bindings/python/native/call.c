// _native.call: finds the entry for a call's signature, and replays it.
#include "native.h"

#include "dlpack.h"

// The first fields of _call.Entry.
enum { FRAME, PATCHES, ALLOCATORS, RESULT, STREAM_SOURCE, DEVICE_INDEX, IS_DIRECT, RUN };

static PyObject *make_key(upsi_call_key *s, PyObject *const *args, Py_ssize_t count, PyObject *pinned) {
  upsi_arrays_clear(&s->arrays);
  s->depth = s->size = 0;
  s->pinned = pinned;
  for (Py_ssize_t i = 0; i < count; i++)
    if (!upsi_sign(s, args[i])) return NULL;
  return PyBytes_FromStringAndSize(s->key, (Py_ssize_t)s->size);
}

// Reads the arguments again, this time keeping alive what the key names by address, and asks for an entry.
static PyObject *prepare(PyObject *memo, upsi_call_key *s, PyObject *const *args, Py_ssize_t count) {
  PyObject *pinned = PyList_New(0), *key = pinned ? make_key(s, args, count, pinned) : NULL;
  PyObject *arrays = key ? upsi_arrays_list(&s->arrays) : NULL,
           *arguments = arrays ? PyTuple_New(count) : NULL;
  for (Py_ssize_t i = 0; arguments && i < count; i++) PyTuple_SetItem(arguments, i, Py_NewRef(args[i]));
  PyObject *entry =
      arguments ? PyObject_CallMethod(memo, "add", "OOOO", key, pinned, arrays, arguments) : NULL;
  Py_XDECREF(arguments);
  Py_XDECREF(arrays);
  Py_XDECREF(key);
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

static bool allocate(PyObject *allocator, upsi_arrays *arrays) {
  PyObject *array = PyObject_CallNoArgs(allocator);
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
  PyObject *allocators = PyTuple_GetItem(entry, ALLOCATORS);
  const Py_ssize_t count = PyTuple_Size(allocators);
  // Allocating for a stream that is not the current one takes the array library's Python interface.
  if (PyTuple_GetItem(entry, IS_DIRECT) != Py_True || (count && given_stream != Py_None))
    return PyObject_CallFunction(PyTuple_GetItem(entry, RUN), "NO", upsi_arrays_list(arrays), given_stream);
  void *stream = NULL;
  bool ok = find_stream(entry, given_stream, &stream);
  for (Py_ssize_t i = 0; ok && i < count; i++) ok = allocate(PyTuple_GetItem(allocators, i), arrays);
  ok = ok && upsi_launch(PyTuple_GetItem(entry, FRAME), PyTuple_GetItem(entry, PATCHES), arrays, stream);
  return ok ? fill(PyTuple_GetItem(entry, RESULT), arrays) : NULL;
}

PyObject *upsi_call(PyObject *module, PyObject *const *args, Py_ssize_t count) {
  (void)module;
  if (count < 2 || !PyDict_Check(args[0]))
    return PyErr_Format(PyExc_TypeError, "call takes a memo and a stream");
  upsi_call_key signature; // large, so only the parts in use are set
  signature.arrays.count = 0;
  PyObject *key = make_key(&signature, args + 2, count - 2, NULL);
  // The reference is ours because another thread may empty the memo during the run.
  PyObject *entry = key ? Py_XNewRef(PyDict_GetItemWithError(args[0], key)) : NULL;
  if (key && !entry) entry = prepare(args[0], &signature, args + 2, count - 2);
  PyObject *result = entry ? replay(entry, &signature.arrays, args[1]) : NULL;
  Py_XDECREF(entry);
  Py_XDECREF(key);
  upsi_arrays_clear(&signature.arrays);
  return result;
}
