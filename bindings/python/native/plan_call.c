// _native.PlanCall: the call of a plan. Written in Python, its keywords alone would double the overhead.
#include "native.h"

// The keywords, in the order that upsi_call takes them; then the plan's attributes.
enum { STREAM, INIT, STATE, OUT, KEYWORDS, MEMO = KEYWORDS, DEFAULT_STATE, NAMES };
static PyObject *names[NAMES];

static int keyword_index(PyObject *name) {
  for (int i = 0; i < KEYWORDS; i++)
    if (name == names[i]) return i;
  int i = 0;
  while (i < KEYWORDS && !(PyUnicode_Check(name) && !PyUnicode_Compare(name, names[i]))) i++;
  return i;
}

// Fills `known`, and returns the other keywords as a tuple of pairs.
static PyObject *sort_keywords(PyObject *keywords, PyObject **known) {
  PyObject *more = PyTuple_New(0), *name, *value;
  for (Py_ssize_t at = 0; more && keywords && PyDict_Next(keywords, &at, &name, &value);) {
    const int index = keyword_index(name);
    if (index < KEYWORDS) {
      known[index] = value;
      continue;
    }
    PyObject *added = Py_BuildValue("((OO))", name, value), *earlier = more;
    more = added ? PySequence_Concat(earlier, added) : NULL;
    Py_XDECREF(added);
    Py_DECREF(earlier);
  }
  return more;
}

static PyObject *call_plan(PyObject *plan, PyObject *data, PyObject *keywords) {
  PyObject *known[KEYWORDS] = {Py_None, Py_None, Py_None, Py_None}, *result = NULL;
  PyObject *more = sort_keywords(keywords, known);
  PyObject *memo = more ? PyObject_GetAttr(plan, names[MEMO]) : NULL, *state = NULL;
  if (memo)
    state = known[STATE] == Py_None ? PyObject_GetAttr(plan, names[DEFAULT_STATE]) : Py_NewRef(known[STATE]);
  if (state) {
    PyObject *const args[] = {memo, known[STREAM], data, known[INIT], state, known[OUT], more};
    result = upsi_call(NULL, args, sizeof args / sizeof(PyObject *));
  }
  Py_XDECREF(state);
  Py_XDECREF(memo);
  Py_XDECREF(more);
  return result;
}

bool upsi_add_plan_call(PyObject *module) {
  static const char *const texts[NAMES] = {"stream", "init", "state", "out", "_memo", "_state"};
  static PyType_Slot slots[] = {{Py_tp_call, (void *)call_plan}, {0}};
  static PyType_Spec spec = {"upsweep._native.PlanCall", .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
                             .slots = slots};
  for (int i = 0; i < NAMES; i++) {
    names[i] = PyUnicode_InternFromString(texts[i]);
    if (!names[i]) return false;
  }
  PyObject *type = PyType_FromSpec(&spec);
  const bool added = type && !PyModule_AddObjectRef(module, "PlanCall", type);
  Py_XDECREF(type);
  return added;
}
