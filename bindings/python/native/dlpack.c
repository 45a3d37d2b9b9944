// Lets Python look into DLPack's capsules.
#include "native.h"

#include "dlpack.h"

static PyObject *tuple_of(const int64_t *values, int32_t count) {
  PyObject *tuple = PyTuple_New(count);
  for (int32_t i = 0; tuple && i < count; i++) {
    PyObject *value = PyLong_FromLongLong(values[i]);
    if (!value || PyTuple_SetItem(tuple, i, value)) Py_CLEAR(tuple);
  }
  return tuple;
}

// The capsule is left unconsumed, so its own destructor releases the export.
PyObject *upsi_read_capsule(PyObject *module, PyObject *capsule) {
  (void)module;
  const dl_versioned_tensor *versioned = NULL;
  if (PyCapsule_IsValid(capsule, "dltensor_versioned"))
    versioned = PyCapsule_GetPointer(capsule, "dltensor_versioned");
  if (versioned && versioned->major != DL_MAJOR_VERSION)
    return PyErr_Format(PyExc_TypeError, "the array uses DLPack %u, which is too new", versioned->major);
  const dl_tensor *t = versioned ? &versioned->tensor : PyCapsule_GetPointer(capsule, "dltensor");
  if (!t) return NULL;
  return Py_BuildValue("K(ii)(iii)NNN", (unsigned long long)(uintptr_t)t->data + t->byte_offset,
                       t->device_kind, t->device_index, t->type_code, t->type_bits, t->type_lanes,
                       tuple_of(t->shape, t->rank),
                       t->strides ? tuple_of(t->strides, t->rank) : Py_NewRef(Py_None),
                       PyBool_FromLong(versioned && versioned->flags & DL_READ_ONLY));
}

PyObject *upsi_can_exchange(PyObject *module, PyObject *capsule) {
  (void)module;
  if (!PyCapsule_IsValid(capsule, DL_EXCHANGE_CAPSULE)) Py_RETURN_FALSE;
  const dl_exchange *exchange = PyCapsule_GetPointer(capsule, DL_EXCHANGE_CAPSULE);
  return PyBool_FromLong(exchange->major == DL_MAJOR_VERSION && exchange->borrow);
}
