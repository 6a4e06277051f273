#include "python/install.h"

#include "python/objects.h"

/* CFFI lets go of the interpreter's lock for each call, so this takes it again. */
int htk_python_install(const char *module_name) {
    PyGILState_STATE state = PyGILState_Ensure();
    PyObject *module = PyImport_ImportModule(module_name);
    int failed = !module || htk_times_install() || htk_labels_install(module) ||
                 htk_gate_install(module) || htk_rows_install(module);
    if (failed) PyErr_WriteUnraisable(module);
    Py_XDECREF(module);
    PyGILState_Release(state);
    return !failed;
}
