/* Turns labels into ids and back. Text and whole numbers are keys of the core's dictionary. Any
 * other is looked up in a dict, which gives `==` its say, and a new one is handed to Python. */
#include "python/objects.h"

#include <math.h>
#include <stdio.h>

#define INT_TAG 0xFF /* UTF-8 never uses these two bytes. htkrimp/core/labels.py has them too. */
#define OBJECT_TAG 0xFE
#define AHEAD 2048 /* This is in bytes. Labels read in a row lie in a row, across pages. */
#define MISSING HTK_END
#define NO_KEY (-3)

static Py_ssize_t ascii_offset; /* The text of an ASCII str starts here, after its header. */

typedef struct {
    const htk_vocabulary *vocabulary;
    int admit, verbatim; /* With `verbatim`, a missing value is a label like any other. */
    size_t weight;
} walk;

static int text_id(walk *walk, const char *text, size_t size, uint32_t *id) {
    if (size > HTK_MAX_LABEL) return NO_KEY;
    *id = MISSING;
    if (!size && !walk->verbatim) return HTK_OK;
    char padded[8] = {0};
    if (size < sizeof padded) text = memcpy(padded, text, size);
    htk_miner *miner = walk->vocabulary->miner;
    walk->weight += size / 64;
    return htk_dictionary_intern(&miner->dictionary, text, size,
                                 walk->admit && !miner->state.closed, id);
}

static int number_id(walk *walk, PyObject *number, uint32_t *id) {
    int overflow;
    uint64_t value = (uint64_t)PyLong_AsLongLongAndOverflow(number, &overflow);
    char key[9];
    return overflow ? NO_KEY : text_id(walk, key, htk_number_label(key, value, INT_TAG), id);
}

/* Gives the id of a str, an int or a missing value, or returns NO_KEY. It calls no method. */
static int plain_id(walk *walk, PyObject *label, uint32_t *id) {
    if (PyLong_CheckExact(label)) return number_id(walk, label, id);
    if (PyUnicode_CheckExact(label)) {
        Py_ssize_t size;
        const char *text = PyUnicode_AsUTF8AndSize(label, &size);
        if (text) return text_id(walk, text, (size_t)size, id);
        PyErr_Clear(); /* It holds a lone surrogate. */
        return NO_KEY;
    }
    *id = MISSING;
    PyObject *const *markers = walk->vocabulary->missing;
    int missing = label == Py_None || label == markers[0] || label == markers[1] ||
                  (PyFloat_Check(label) && isnan(PyFloat_AsDouble(label)));
    return missing && !walk->verbatim ? HTK_OK : NO_KEY;
}

/* Returns the int that a float, bool or numpy integer equals, or NULL, perhaps with an error. */
static PyObject *whole_twin(PyObject *label) {
    if (PyFloat_Check(label)) {
        double value = PyFloat_AsDouble(label);
        return isfinite(value) && value == floor(value) ? PyLong_FromDouble(value) : NULL;
    }
    PyObject *twin = PyIndex_Check(label) ? PyNumber_Index(label) : NULL;
    if (twin && PyObject_Hash(twin) != PyObject_Hash(label)) Py_CLEAR(twin);
    if (PyErr_Occurred() && PyErr_ExceptionMatches(PyExc_TypeError)) PyErr_Clear();
    return twin;
}

/* Gives the id of a label that equals a str or an int without being one, or returns NO_KEY. */
static int twin_id(walk *walk, PyObject *label, uint32_t *id) {
    int is_text = PyUnicode_Check(label);
    PyObject *twin =
        is_text ? PyUnicode_AsEncodedString(label, "utf-8", "surrogatepass") : whole_twin(label);
    if (!twin) return PyErr_Occurred() ? HTK_RAISED : NO_KEY;
    size_t before = walk->vocabulary->miner->dictionary.labels;
    int status = is_text ? text_id(walk, PyBytes_AsString(twin), (size_t)PyBytes_Size(twin), id)
                         : number_id(walk, twin, id);
    Py_DECREF(twin);
    if (walk->vocabulary->miner->dictionary.labels == before) return status;
    PyObject *key = PyLong_FromUnsignedLong(*id); /* The label comes back as it first went in. */
    if (!key || PyDict_SetItem(walk->vocabulary->objects, key, label)) status = HTK_RAISED;
    Py_XDECREF(key);
    return status;
}

static int object_id(walk *walk, PyObject *label, uint32_t *id) {
    PyObject *found = Py_XNewRef(PyDict_GetItemWithError(walk->vocabulary->ids, label));
    if (!found && !PyErr_Occurred())
        found = PyObject_CallFunction(walk->vocabulary->resolve, "Oii", label, walk->admit,
                                      walk->verbatim);
    if (!found) return HTK_RAISED;
    *id = (uint32_t)PyLong_AsUnsignedLong(found);
    Py_DECREF(found);
    return HTK_OK;
}

static int any_id(walk *walk, PyObject *label, int locked, uint32_t *id) {
    Py_INCREF(label); /* Python code may take it out of its list. */
    int status = plain_id(walk, label, id);
    if (status == NO_KEY) status = locked ? twin_id(walk, label, id) : HTK_NEEDS_LOCK;
    if (status == NO_KEY) status = object_id(walk, label, id);
    Py_DECREF(label);
    return status;
}

/* Gives the id of a group's label: see core/labels.py. Most are spelled here, for speed. */
static int group_id(walk *walk, PyObject *group, int locked, uint32_t *id) {
    char label[256] = "\xEF\xB7\x90\xEF\xB7\x91"; /* These marks say "group" and "integer". */
    if (PyLong_CheckExact(group)) {
        int overflow,
            size = sprintf(label + 6, "%lld", PyLong_AsLongLongAndOverflow(group, &overflow));
        if (!overflow) return text_id(walk, label, 6 + (size_t)size, id);
    } else if (PyUnicode_CheckExact(group)) {
        Py_ssize_t size;
        const char *text = PyUnicode_AsUTF8AndSize(group, &size);
        if (!text) PyErr_Clear(); /* It holds a lone surrogate. */
        if (!text || !size || (size_t)size > sizeof label - 3) return HTK_INVALID;
        memcpy(label + 3, text, (size_t)size);
        return text_id(walk, label, 3 + (size_t)size, id);
    }
    if (!locked) return HTK_NEEDS_LOCK;
    PyObject *pair = Py_BuildValue("CO", HTK_GROUP_MARK, group);
    int status = pair ? object_id(walk, pair, id) : HTK_RAISED;
    Py_XDECREF(pair);
    return status == HTK_OK && *id == MISSING ? HTK_INVALID : status;
}

/* Returns the id of a known label that is its own key, as most are, or else HTK_IGNORED. */
static inline uint32_t short_id(htk_table table, PyObject *label) {
    if (PyLong_CheckExact(label)) {
        int overflow; /* An overflow gives -1. */
        uint64_t number = (uint64_t)PyLong_AsLongLongAndOverflow(label, &overflow);
        if (number >> 8 * HTK_SHORT_NUMBER) return HTK_IGNORED;
        return htk_table_find(table, number | (uint64_t)INT_TAG << 8 * HTK_SHORT_NUMBER);
    }
    if (!PyUnicode_CheckExact(label)) return HTK_IGNORED;
    HTK_PREFETCH((char *)((uintptr_t)label + AHEAD));
    Py_ssize_t size;
    const char *text = PyUnicode_AsUTF8AndSize(label, &size);
    if (!text) return MISSING;
    if ((uintptr_t)text - (uintptr_t)label != (uintptr_t)ascii_offset ||
        (size_t)size - 1 >= HTK_SHORT_LABEL || !text[size - 1])
        return HTK_IGNORED;
    /* The word that ends with the text starts in the header, and needs no branch on the size. */
    return htk_table_find(table, htk_load_word(text + size - 8) >> 8 * (8 - size));
}

/* Writes the ids of the first `*count` labels that are not missing, and how many those are. */
static int walk_labels(walk *walk, PyObject *labels, int locked, uint32_t *ids, size_t *count) {
    PyObject *(*label_at)(PyObject *, Py_ssize_t) =
        PyList_CheckExact(labels) ? PyList_GetItem : PyTuple_GetItem;
    htk_miner *miner = walk->vocabulary->miner;
    htk_table table = miner->dictionary.table;
    size_t kept = 0;
    for (Py_ssize_t i = 0, end = (Py_ssize_t)*count; i < end; i++) {
        PyObject *label = label_at(labels, i);
        uint32_t id = short_id(table, label);
        if (HTK_UNLIKELY(id < HTK_FIRST_ID)) {
            if (id == MISSING) { /* It is not UTF-8, and the exception may have run a collection. */
                PyErr_Clear();
                if (!locked) return HTK_NEEDS_LOCK;
                if (!(label = label_at(labels, i))) return HTK_RAISED;
            }
            int status = any_id(walk, label, locked, &id);
            if (status != HTK_OK) return status;
            table = miner->dictionary.table;
            end = HTK_MIN(end, Py_SIZE(labels));
            if (id == MISSING) continue;
        }
        ids[kept++] = id;
    }
    *count = kept;
    int covered = miner->items.size == miner->dictionary.record_of.size;
    return covered ? HTK_OK : htk_miner_cover_labels(miner);
}

int htk_row_append(const htk_vocabulary *vocabulary, htk_row *row, int locked) {
    size_t count = (size_t)Py_SIZE(row->labels), groups = row->group ? 1 : 0;
    uint32_t *ids = htk_miner_begin_row(vocabulary->miner, groups + count);
    if (!ids) return HTK_NO_MEMORY;
    walk walk = {vocabulary, 1, 0, count};
    int status = row->group ? group_id(&walk, row->group, locked, ids) : HTK_OK;
    if (status == HTK_OK) status = walk_labels(&walk, row->labels, locked, ids + groups, &count);
    row->weight = walk.weight;
    if (status != HTK_OK) return status;
    return htk_miner_end_row(vocabulary->miner, groups + count, row->time, row->offset);
}

int htk_vocabulary_from(PyObject *tuple, void *out) {
    htk_vocabulary *vocabulary = out;
    unsigned long long address;
    if (!PyArg_ParseTuple(tuple, "KO!O!OOO", &address, &PyDict_Type, &vocabulary->ids, &PyDict_Type,
                          &vocabulary->objects, &vocabulary->resolve, &vocabulary->missing[0],
                          &vocabulary->missing[1]))
        return 0;
    vocabulary->miner = (htk_miner *)(uintptr_t)address;
    return 1;
}

static PyObject *status_object(int status) {
    return status == HTK_RAISED ? NULL : PyLong_FromLong(status);
}

PyObject *htk_append(PyObject *Py_UNUSED(module), PyObject *arguments) {
    htk_vocabulary vocabulary;
    htk_row row = {0};
    long long time;
    if (!PyArg_ParseTuple(arguments, "O&O!Li", htk_vocabulary_from, &vocabulary, &PyList_Type,
                          &row.labels, &time, &row.offset))
        return NULL;
    row.time = time;
    return status_object(htk_row_append(&vocabulary, &row, 1));
}

PyObject *htk_intern(PyObject *Py_UNUSED(module), PyObject *arguments) {
    htk_vocabulary vocabulary;
    walk walk = {&vocabulary, 0, 1, 0};
    PyObject *labels;
    Py_buffer ids;
    if (!PyArg_ParseTuple(arguments, "O&O!pw*", htk_vocabulary_from, &vocabulary, &PyTuple_Type,
                          &labels, &walk.admit, &ids))
        return NULL;
    size_t count = HTK_MIN((size_t)Py_SIZE(labels), (size_t)ids.len / sizeof(uint32_t));
    int status = walk_labels(&walk, labels, 1, ids.buf, &count);
    PyBuffer_Release(&ids);
    return status_object(status);
}

/* An object's key comes as bytes, and an id that is not in use as "". */
static PyObject *label_of(const htk_miner *miner, uint32_t id) {
    uint32_t size = 0;
    const char *key = htk_dictionary_label(&miner->dictionary, id, &size);
    int tag = size ? (uint8_t)key[size - 1] : 0;
    if (tag == OBJECT_TAG) return PyBytes_FromStringAndSize(key, size);
    if (tag != INT_TAG) return PyUnicode_DecodeUTF8(size ? key : "", size, "surrogatepass");
    int64_t number = 0;
    memcpy(&number, key, HTK_MIN(size - 1, sizeof number));
    return PyLong_FromLongLong(number);
}

PyObject *htk_decode(PyObject *Py_UNUSED(module), PyObject *arguments) {
    htk_vocabulary vocabulary;
    Py_buffer ids;
    if (!PyArg_ParseTuple(arguments, "O&y*", htk_vocabulary_from, &vocabulary, &ids)) return NULL;
    Py_ssize_t count = ids.len / (Py_ssize_t)sizeof(uint32_t);
    PyObject *labels = PyList_New(count);
    for (Py_ssize_t i = 0; labels && i < count; i++) {
        PyObject *label = label_of(vocabulary.miner, ((const uint32_t *)ids.buf)[i]);
        if (!label || PyList_SetItem(labels, i, label)) Py_CLEAR(labels);
    }
    PyBuffer_Release(&ids);
    return labels;
}

int htk_labels_install(void) {
    PyObject *sample = PyUnicode_FromString("ascii");
    if (!sample) return -1;
    uintptr_t offset = (uintptr_t)PyUnicode_AsUTF8AndSize(sample, NULL) - (uintptr_t)sample;
    if (offset >= sizeof(PyObject) && offset <= 8 * sizeof(PyObject))
        ascii_offset = (Py_ssize_t)offset;
    Py_DECREF(sample);
    return 0;
}
