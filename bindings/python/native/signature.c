// Turns a call's arguments into a key and a list of arrays.
#include "native.h"

#include "dlpack.h"
#include <string.h>

// How to read an object of some type. _library.Reader says what each one's helper is.
enum { BY_IDENTITY, BY_SUBSTITUTE, NUMPY_ARRAY, EXCHANGED_ARRAY, DESCRIBED_ARRAY };

enum { MAX_DEPTH = 128 };

// Shorter arrays have meanings of their own, such as a value to broadcast or a partition's two counts.
enum { MIN_FREE_LENGTH = 3 };

static bool put(upsi_call_key *s, const void *data, size_t size) {
  if (size > sizeof s->key - s->size) {
    PyErr_SetString(PyExc_ValueError, "the arguments have too many parts");
    return false;
  }
  if (size) memcpy(s->key + s->size, data, size);
  s->size += size;
  return true;
}

static bool put_number(upsi_call_key *s, char tag, int64_t number) {
  return put(s, &tag, 1) && put(s, &number, sizeof number);
}

// Whether a 1-D array has the call's free length, which the first such array sets.
static bool has_free_length(upsi_call_key *s, int64_t extent) {
  if (!s->arrays.length && extent >= MIN_FREE_LENGTH) s->arrays.length = extent;
  return extent && extent == s->arrays.length;
}

static bool put_layout(upsi_call_key *s, int rank, const int64_t *shape, const int64_t *strides) {
  const size_t size = (size_t)rank * sizeof *shape;
  const bool is_free = rank == 1 && has_free_length(s, *shape);
  const uint8_t form[] = {(uint8_t)rank, is_free, !strides};
  return put(s, form, sizeof form) && put(s, shape, is_free ? 0 : size) &&
         put(s, strides, strides ? size : 0);
}

static bool put_text(upsi_call_key *s, char tag, const char *text, Py_ssize_t size) {
  return text && put_number(s, tag, size) && put(s, text, (size_t)size);
}

static bool put_identity(upsi_call_key *s, PyObject *object) {
  return put_number(s, '@', (intptr_t)object) && (!s->pinned || !PyList_Append(s->pinned, object));
}

// Takes over `object`, which may be NULL after a failure.
static bool sign_owned(upsi_call_key *s, PyObject *object) {
  const bool ok = object && upsi_sign(s, object);
  Py_XDECREF(object);
  return ok;
}

static bool sign_items(upsi_call_key *s, PyObject *tuple, Py_ssize_t first) {
  const Py_ssize_t size = PyTuple_Size(tuple);
  if (s->depth == MAX_DEPTH) {
    PyErr_SetString(PyExc_ValueError, "the arguments are nested too deeply");
    return false;
  }
  s->depth++;
  bool ok = put_number(s, '(', size);
  for (Py_ssize_t i = first; ok && i < size; i++) ok = upsi_sign(s, PyTuple_GetItem(tuple, i));
  s->depth--;
  return ok;
}

// In the three readers below, `s` is NULL when only the address is wanted.

static bool read_numpy(upsi_call_key *s, PyObject *array, uintptr_t *address) {
  Py_buffer view;
  if (PyObject_GetBuffer(array, &view, PyBUF_STRIDES)) return false;
  *address = (uintptr_t)view.buf;
  // The low bits of the address tell whether the items are aligned.
  const uint8_t traits[] = {(uint8_t)view.readonly, *address & 7};
  const bool ok = !s || (put(s, traits, sizeof traits) && put_layout(s, view.ndim, view.shape, view.strides));
  PyBuffer_Release(&view);
  return ok;
}

static bool read_exchanged(upsi_call_key *s, PyObject *capsule, PyObject *array, uintptr_t *address) {
  const dl_exchange *exchange = PyCapsule_GetPointer(capsule, DL_EXCHANGE_CAPSULE);
  dl_tensor t;
  if (!exchange) return false;
  if (exchange->borrow(array, &t)) {
    PyErr_SetString(PyExc_TypeError, "the tensor is not a dense array of numbers in memory");
    return false;
  }
  *address = (uintptr_t)t.data + t.byte_offset;
  if (s) s->first_extra = t.type_code != DL_COMPLEX;
  const uint8_t traits[] = {(uint8_t)t.device_kind, (uint8_t)t.device_index, t.type_code, t.type_bits};
  return !s || (put(s, traits, sizeof traits) && put_layout(s, t.rank, t.shape, t.strides));
}

static bool sign_traits(upsi_call_key *s, PyObject *traits) {
  PyObject *shape = PyTuple_GetItem(traits, 1);
  if (PyTuple_Size(shape) == 1 && has_free_length(s, PyLong_AsLongLong(PyTuple_GetItem(shape, 0))))
    return put(s, "L", 1) && sign_items(s, traits, 2);
  return !PyErr_Occurred() && sign_items(s, traits, 1);
}

static bool read_described(upsi_call_key *s, PyObject *describe, PyObject *array, uintptr_t *address) {
  PyObject *traits = PyObject_CallFunctionObjArgs(describe, array, NULL);
  if (!traits) return false;
  *address = (uintptr_t)PyLong_AsVoidPtr(PyTuple_GetItem(traits, 0));
  const bool ok = (*address || !PyErr_Occurred()) && (!s || sign_traits(s, traits));
  Py_DECREF(traits);
  return ok;
}

static long how_to_read(PyObject *reader) { return PyLong_AsLong(PyTuple_GetItem(reader, 0)); }

static bool read_array(upsi_call_key *s, PyObject *reader, PyObject *array, uintptr_t *address) {
  PyObject *helper = PyTuple_GetItem(reader, 1);
  switch (how_to_read(reader)) {
  case NUMPY_ARRAY: return read_numpy(s, array, address);
  case EXCHANGED_ARRAY: return read_exchanged(s, helper, array, address);
  default: return read_described(s, helper, array, address);
  }
}

static bool sign_array(upsi_call_key *s, PyObject *reader, PyObject *array) {
  for (Py_ssize_t i = 0; i < s->arrays.count; i++)
    if (s->arrays.object[i] == array) return put_number(s, '=', i);
  uintptr_t address = 0;
  s->first_extra = 0;
  if (!put_identity(s, reader) || !read_array(s, reader, array, &address)) return false;
  PyObject *extras = PyTuple_GetItem(reader, 2);
  for (Py_ssize_t i = s->first_extra, count = PyTuple_Size(extras); i < count; i++)
    if (!sign_owned(s, PyObject_CallFunctionObjArgs(PyTuple_GetItem(extras, i), array, NULL))) return false;
  return upsi_arrays_add(&s->arrays, array, address);
}

static PyObject *reader_of(PyObject *object) {
  PyObject *type = (PyObject *)Py_TYPE(object), *reader = PyDict_GetItemWithError(upsi_python.readers, type);
  return reader || PyErr_Occurred() ? Py_XNewRef(reader) : PyObject_GetItem(upsi_python.readers, type);
}

static bool sign_by_reader(upsi_call_key *s, PyObject *object) {
  PyObject *reader = reader_of(object);
  if (!reader) return false;
  bool ok = false;
  switch (how_to_read(reader)) {
  case BY_IDENTITY: ok = put_identity(s, object); break;
  case BY_SUBSTITUTE:
    ok = put_identity(s, reader) &&
         sign_owned(s, PyObject_CallFunctionObjArgs(PyTuple_GetItem(reader, 1), object, NULL));
    break;
  default: ok = sign_array(s, reader, object);
  }
  Py_DECREF(reader);
  return ok;
}

bool upsi_sign(upsi_call_key *signature, PyObject *argument) {
  if (argument == Py_None) return put(signature, "N", 1);
  if (PyBool_Check(argument)) return put(signature, argument == Py_True ? "T" : "F", 1);
  if (PyTuple_CheckExact(argument)) return sign_items(signature, argument, 0);
  if (PyLong_CheckExact(argument)) {
    int overflow = 0;
    const long long value = PyLong_AsLongLongAndOverflow(argument, &overflow);
    if (!overflow) return put_number(signature, 'i', value);
  }
  if (PyFloat_CheckExact(argument)) {
    const double value = PyFloat_AsDouble(argument);
    return put(signature, "f", 1) && put(signature, &value, sizeof value);
  }
  if (PyUnicode_CheckExact(argument)) {
    Py_ssize_t size = 0;
    const char *text = PyUnicode_AsUTF8AndSize(argument, &size);
    return put_text(signature, 's', text, size);
  }
  if (PyBytes_CheckExact(argument))
    return put_text(signature, 'b', PyBytes_AsString(argument), PyBytes_Size(argument));
  return sign_by_reader(signature, argument);
}

bool upsi_sign_length(upsi_call_key *signature) {
  return put_number(signature, '#', signature->arrays.length);
}

bool upsi_address(PyObject *array, uintptr_t *address) {
  PyObject *reader = reader_of(array);
  const bool ok = reader && read_array(NULL, reader, array, address);
  Py_XDECREF(reader);
  return ok;
}
