// The list of a call's arrays.
#include "native.h"

bool upsi_arrays_add(upsi_arrays *arrays, PyObject *array, uintptr_t address) {
  if (arrays->count == UPSI_MAX_ARRAYS) {
    PyErr_SetString(PyExc_ValueError, "the call has too many arrays");
    return false;
  }
  arrays->object[arrays->count] = Py_NewRef(array);
  arrays->address[arrays->count++] = address;
  return true;
}

void upsi_arrays_clear(upsi_arrays *arrays) {
  arrays->length = 0;
  while (arrays->count) Py_DECREF(arrays->object[--arrays->count]);
}

PyObject *upsi_arrays_list(const upsi_arrays *arrays) {
  PyObject *list = PyList_New(arrays->count);
  for (Py_ssize_t i = 0; list && i < arrays->count; i++)
    PyList_SetItem(list, i, Py_NewRef(arrays->object[i]));
  return list;
}
