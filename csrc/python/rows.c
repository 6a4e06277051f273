/* Makes tuples of a result's arrays. One that can be in no cycle is hidden from the collector,
 * which would otherwise cost more than making it. */
#include "python/objects.h"

#define MOST_FIELDS 16

static int may_be_in_a_cycle(PyObject *object) {
    if (PyUnicode_CheckExact(object) || PyLong_CheckExact(object)) return 0;
    if (PyTuple_CheckExact(object)) return PyObject_GC_IsTracked(object);
    return PyType_IS_GC(Py_TYPE(object));
}

/* Takes its values from the list `labels` by `items`, or else from each of `fields` at `index`. */
static inline PyObject *tuple_of(Py_ssize_t count, PyObject *labels, const uint32_t *items,
                                 PyObject *const *fields, Py_ssize_t index) {
    PyObject *tuple = PyTuple_New(count);
    int tracked = 0;
    for (Py_ssize_t i = 0; tuple && i < count; i++) {
        PyObject *value =
            labels ? PyList_GetItem(labels, items[i]) : PyList_GetItem(fields[i], index);
        if (!value || PyTuple_SetItem(tuple, i, Py_NewRef(value)))
            Py_CLEAR(tuple);
        else
            tracked |= may_be_in_a_cycle(value);
    }
    if (tuple && count && !tracked) PyObject_GC_UnTrack(tuple);
    return tuple;
}

PyObject *htk_make_tuples(PyObject *Py_UNUSED(module), PyObject *arguments) {
    Py_buffer bounds, items;
    PyObject *labels;
    if (!PyArg_ParseTuple(arguments, "y*y*O!", &bounds, &items, &PyList_Type, &labels)) return NULL;
    const int64_t *ends = bounds.buf, most = items.len / (Py_ssize_t)sizeof(uint32_t);
    Py_ssize_t count = HTK_MAX(bounds.len / (Py_ssize_t)sizeof *ends - 1, 0);
    PyObject *tuples = PyList_New(count);
    for (Py_ssize_t i = 0; tuples && i < count; i++) {
        PyObject *tuple = 0 <= ends[i] && ends[i] <= ends[i + 1] && ends[i + 1] <= most
                              ? tuple_of(ends[i + 1] - ends[i], labels,
                                         (const uint32_t *)items.buf + ends[i], NULL, 0)
                              : PyErr_Format(PyExc_IndexError, "an itemset is out of bounds");
        if (!tuple || PyList_SetItem(tuples, i, tuple)) Py_CLEAR(tuples);
    }
    PyBuffer_Release(&bounds);
    PyBuffer_Release(&items);
    return tuples;
}

PyObject *htk_make_rows(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *type, *given, *fields[MOST_FIELDS];
    if (!PyArg_ParseTuple(arguments, "O!O!", &PyType_Type, &type, &PyTuple_Type, &given))
        return NULL;
    Py_ssize_t width = Py_SIZE(given);
    if (!PyType_IsSubtype((PyTypeObject *)type, &PyTuple_Type) || !width || width > MOST_FIELDS)
        return PyErr_Format(PyExc_TypeError, "rows must be named tuples");
    for (Py_ssize_t i = 0; i < width; i++) fields[i] = PyTuple_GetItem(given, i);
    Py_ssize_t count = PyList_Size(fields[0]);
    PyObject *rows = count < 0 ? NULL : PyList_New(count);
    for (Py_ssize_t i = 0; rows && i < count; i++) {
        PyObject *row = tuple_of(width, NULL, NULL, fields, i);
        /* A named tuple is laid out as a tuple. */
        if (row) Py_SET_TYPE(row, (PyTypeObject *)Py_NewRef(type));
        if (!row || PyList_SetItem(rows, i, row)) Py_CLEAR(rows);
    }
    return rows;
}
