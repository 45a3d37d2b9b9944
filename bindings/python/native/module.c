// The module upsweep._native. _native.pyi documents its functions.
#include "native.h"

#include <upsweep.h>

upsi_hooks upsi_python;

static PyObject *configure(PyObject *module, PyObject *args) {
  (void)module;
  upsi_hooks hooks;
  if (!PyArg_ParseTuple(args, "O!OO", &PyDict_Type, &hooks.readers, &hooks.raise_error, &hooks.stream_handle))
    return NULL;
  upsi_python =
      (upsi_hooks){Py_NewRef(hooks.readers), Py_NewRef(hooks.raise_error), Py_NewRef(hooks.stream_handle)};
  Py_RETURN_NONE;
}

static PyObject *address(PyObject *module, PyObject *array) {
  (void)module;
  uintptr_t found = 0;
  return upsi_address(array, &found) ? PyLong_FromUnsignedLongLong(found) : NULL;
}

static PyObject *launch(PyObject *module, PyObject *args) {
  (void)module;
  PyObject *frame, *patches, *list, *stream;
  long long length = 0;
  if (!PyArg_ParseTuple(args, "SSO!LO!", &frame, &patches, &PyList_Type, &list, &length, &PyLong_Type,
                        &stream))
    return NULL;
  void *handle = PyLong_AsVoidPtr(stream);
  upsi_arrays arrays;
  arrays.count = 0;
  arrays.length = length;
  bool ok = !PyErr_Occurred();
  for (Py_ssize_t i = 0; ok && i < PyList_Size(list); i++) {
    PyObject *array = PyList_GetItem(list, i);
    uintptr_t found = 0;
    ok = upsi_address(array, &found) && upsi_arrays_add(&arrays, array, found);
  }
  ok = ok && upsi_launch(frame, patches, &arrays, handle);
  upsi_arrays_clear(&arrays);
  return ok ? Py_NewRef(Py_None) : NULL;
}

static PyObject *arrays_in(PyObject *module, PyObject *argument) {
  (void)module;
  upsi_call_key signature = {0};
  PyObject *list = upsi_sign(&signature, argument) ? upsi_arrays_list(&signature.arrays) : NULL;
  upsi_arrays_clear(&signature.arrays);
  return list;
}

static PyMethodDef functions[] = {
    {"address", address, METH_O, NULL},
    {"arrays_in", arrays_in, METH_O, NULL},
    {"call", (PyCFunction)(void (*)(void))upsi_call, METH_FASTCALL, NULL},
    {"can_exchange", upsi_can_exchange, METH_O, NULL},
    {"configure", configure, METH_VARARGS, NULL},
    {"launch", launch, METH_VARARGS, NULL},
    {"read_capsule", upsi_read_capsule, METH_O, NULL},
    {0},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "upsweep._native", .m_size = -1,
                                 .m_methods = functions};

PyMODINIT_FUNC PyInit__native(void) {
  if (ups_version() < UPS_VERSION)
    return PyErr_Format(PyExc_ImportError, "libupsweep has version %u, and this package needs %d",
                        (unsigned)ups_version(), UPS_VERSION);
  PyObject *module = PyModule_Create(&definition);
  if (module && !upsi_add_plan_call(module)) Py_CLEAR(module);
  return module;
}
