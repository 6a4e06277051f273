/* A result's arrays as tuples. One that can be in no cycle is hidden from the collector, which
 * would otherwise cost more than making it. */
#include "python/objects.h"

#define MOST_FIELDS 16

static int may_be_in_a_cycle(PyObject *object) {
    if (PyUnicode_CheckExact(object) || PyLong_CheckExact(object)) return 0;
    if (PyTuple_CheckExact(object)) return PyObject_GC_IsTracked(object);
    return PyType_IS_GC(Py_TYPE(object));
}

static PyObject *tuple_of(const uint32_t *items, Py_ssize_t count, PyObject *labels) {
    PyObject *tuple = PyTuple_New(count);
    int tracked = 0;
    for (Py_ssize_t i = 0; tuple && i < count; i++) {
        PyObject *label = PyList_GetItem(labels, items[i]);
        if (!label || PyTuple_SetItem(tuple, i, Py_NewRef(label)))
            Py_CLEAR(tuple);
        else
            tracked |= may_be_in_a_cycle(label);
    }
    if (tuple && count && !tracked) PyObject_GC_UnTrack(tuple);
    return tuple;
}

static PyObject *make_tuples(PyObject *module, PyObject *arguments) {
    Py_buffer bounds, items;
    PyObject *labels;
    (void)module;
    if (!PyArg_ParseTuple(arguments, "y*y*O!", &bounds, &items, &PyList_Type, &labels)) return NULL;
    const int64_t *ends = bounds.buf, most = items.len / (Py_ssize_t)sizeof(uint32_t);
    Py_ssize_t count = HTK_MAX(bounds.len / (Py_ssize_t)sizeof *ends - 1, 0);
    PyObject *tuples = PyList_New(count);
    for (Py_ssize_t i = 0; tuples && i < count; i++) {
        PyObject *tuple =
            0 <= ends[i] && ends[i] <= ends[i + 1] && ends[i + 1] <= most
                ? tuple_of((const uint32_t *)items.buf + ends[i], ends[i + 1] - ends[i], labels)
                : PyErr_Format(PyExc_IndexError, "an itemset is out of bounds");
        if (!tuple || PyList_SetItem(tuples, i, tuple)) Py_CLEAR(tuples);
    }
    PyBuffer_Release(&bounds);
    PyBuffer_Release(&items);
    return tuples;
}

/* Returns row `index` of `fields` as an instance of a named tuple. */
static PyObject *row_of(PyTypeObject *type, PyObject *const *fields, Py_ssize_t width,
                        Py_ssize_t index) {
    PyObject *row = PyTuple_New(width);
    int tracked = 0;
    for (Py_ssize_t i = 0; row && i < width; i++) {
        PyObject *value = PyList_GetItem(fields[i], index);
        if (!value || PyTuple_SetItem(row, i, Py_NewRef(value)))
            Py_CLEAR(row);
        else
            tracked |= may_be_in_a_cycle(value);
    }
    if (!row) return NULL;
    if (!tracked) PyObject_GC_UnTrack(row);
    Py_SET_TYPE(row, (PyTypeObject *)Py_NewRef((PyObject *)type)); /* it is laid out as a tuple */
    return row;
}

static PyObject *make_rows(PyObject *module, PyObject *arguments) {
    PyObject *type, *given, *fields[MOST_FIELDS];
    (void)module;
    if (!PyArg_ParseTuple(arguments, "O!O!", &PyType_Type, &type, &PyTuple_Type, &given))
        return NULL;
    Py_ssize_t width = Py_SIZE(given);
    if (!PyType_IsSubtype((PyTypeObject *)type, &PyTuple_Type) || !width || width > MOST_FIELDS)
        return PyErr_Format(PyExc_TypeError, "rows must be named tuples");
    for (Py_ssize_t i = 0; i < width; i++) fields[i] = PyTuple_GetItem(given, i);
    Py_ssize_t count = PyList_Size(fields[0]);
    PyObject *rows = count < 0 ? NULL : PyList_New(count);
    for (Py_ssize_t i = 0; rows && i < count; i++) {
        PyObject *row = row_of((PyTypeObject *)type, fields, width, i);
        if (!row || PyList_SetItem(rows, i, row)) Py_CLEAR(rows);
    }
    return rows;
}

int htk_rows_install(PyObject *module) {
    static PyMethodDef functions[] = {{"make_tuples", make_tuples, METH_VARARGS, NULL},
                                      {"make_rows", make_rows, METH_VARARGS, NULL},
                                      {NULL, NULL, 0, NULL}};
    return PyModule_AddFunctions(module, functions);
}
