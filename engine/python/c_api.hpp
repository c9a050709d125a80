// The little of Python's stable ABI that the worker needs. The interpreter that loads the worker
// defines it, so opbench builds with no Python, and one build serves every version.
#pragma once

#include <sys/types.h>

#include <memory>

// NOLINTBEGIN(readability-identifier-naming)
struct PyObject;

extern "C" {
void Py_DecRef(PyObject* object);
PyObject* PyObject_Call(PyObject* callable, PyObject* arguments, PyObject* keywords);
PyObject* PyObject_CallFunctionObjArgs(PyObject* callable, ...);
PyObject* PyObject_CallMethod(PyObject* object, const char* name, const char* format, ...);
PyObject* PyTuple_GetItem(PyObject* tuple, ssize_t index);
ssize_t PyDict_Size(PyObject* dict);
char* PyBytes_AsString(PyObject* bytes);
void PyErr_Fetch(PyObject** type, PyObject** value, PyObject** traceback);
void PyErr_NormalizeException(PyObject** type, PyObject** value, PyObject** traceback);
void PyErr_Print();
int PyException_SetTraceback(PyObject* exception, PyObject* traceback);
PyObject* PyCapsule_New(void* pointer, const char* name, void (*destructor)(PyObject*));
int PyCapsule_IsValid(PyObject* capsule, const char* name);
void* PyCapsule_GetPointer(PyObject* capsule, const char* name);
}
// NOLINTEND(readability-identifier-naming)

namespace opbench::engine::python {

struct Release {
  void operator()(PyObject* object) const { Py_DecRef(object); }
};

/// Owns one reference.
using Object = std::unique_ptr<PyObject, Release>;

}  // namespace opbench::engine::python
