#include "python/install.h"

#include "python/objects.h"

static PyMethodDef functions[] = {{"append", htk_append, METH_VARARGS, NULL},
                                  {"intern", htk_intern, METH_VARARGS, NULL},
                                  {"decode", htk_decode, METH_VARARGS, NULL},
                                  {"make_tuples", htk_make_tuples, METH_VARARGS, NULL},
                                  {"make_rows", htk_make_rows, METH_VARARGS, NULL},
                                  {NULL, NULL, 0, NULL}};

/* CFFI lets go of the interpreter's lock for each call, so this takes it again. */
int htk_python_install(const char *module_name) {
    PyGILState_STATE state = PyGILState_Ensure();
    PyObject *module = PyImport_ImportModule(module_name);
    int failed = !module || htk_times_install() || htk_labels_install() ||
                 htk_gate_install(module) || PyModule_AddFunctions(module, functions);
    if (failed) PyErr_WriteUnraisable(module);
    Py_XDECREF(module);
    PyGILState_Release(state);
    return !failed;
}
