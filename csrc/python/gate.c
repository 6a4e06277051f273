/* The gate leads from Python into a miner: it is a lock, and a short cut for ordinary rows.
 *
 * Leaving is C, as Ctrl-C can stop a Python function before its first line. The short cut is opened
 * by the lock's holder, and shut whenever the lock is acquired. It needs no lock while it runs no
 * Python code, since nothing else runs then. What it cannot take it hands back. */
#include "python/objects.h"

/* Rows of this weight pass between two returns to Python, which can then tidy and be stopped. */
#define ROOM 32768
#define ROW_WEIGHT 4

typedef struct {
    PyObject head;
    PyThread_type_lock lock;
    unsigned long holder; /* No thread has the id 0, which means that the lock is free. */

    PyObject *opening; /* `vocabulary` borrows from this tuple. NULL shuts the short cut. */
    htk_vocabulary vocabulary;
    int grouped, kind;
    long long scale;
    int in_zone; /* If it is set, times get `zone_offset`, and must be in this range. */
    int zone_offset;
    long long zone_since, zone_until;
    long long room;
    htk_known_offset known;
} gate;

static PyObject *copy_name, *plain_time_name, *split_name; /* The subclass has these methods. */

/* ---- The lock ---- */

static int try_lock(gate *self) {
    if (!PyThread_acquire_lock(self->lock, NOWAIT_LOCK)) return 0;
    self->holder = PyThread_get_thread_ident();
    return 1;
}

static int is_mine(const gate *self) { return self->holder == PyThread_get_thread_ident(); }

static void unlock(gate *self) {
    if (!is_mine(self)) return;
    self->holder = 0;
    PyThread_release_lock(self->lock);
}

static PyObject *gate_is_mine(gate *self, PyObject *Py_UNUSED(none)) {
    return PyBool_FromLong(is_mine(self));
}

static PyObject *gate_acquire(gate *self, PyObject *Py_UNUSED(none)) {
    for (int got = try_lock(self); !got;) {
        if (PyErr_CheckSignals()) return NULL;
        PyThreadState *state = PyEval_SaveThread();
        got = PyThread_acquire_lock_timed(self->lock, -1, 1) == PY_LOCK_ACQUIRED;
        PyEval_RestoreThread(state);
        if (got) self->holder = PyThread_get_thread_ident();
    }
    Py_CLEAR(self->opening);
    Py_RETURN_NONE;
}

static PyObject *gate_exit(gate *self, PyObject *Py_UNUSED(exception)) {
    unlock(self);
    Py_RETURN_NONE;
}

/* Makes the lock, before any other call and after a fork. Tells whether an old one was held. */
static PyObject *gate_renew(gate *self, PyObject *Py_UNUSED(none)) {
    PyThread_type_lock lock = PyThread_allocate_lock();
    if (!lock) return PyErr_NoMemory();
    int held = self->holder != 0;
    self->lock = lock;
    self->holder = 0;
    Py_CLEAR(self->opening);
    return PyBool_FromLong(held);
}

/* ---- The short cut ---- */

/* It stays open until the lock is next acquired. A Steady, if given, overrules times' offsets. */
static PyObject *gate_open(gate *self, PyObject *arguments) {
    PyObject *opening;
    Py_CLEAR(self->opening);
    self->in_zone = PyTuple_Size(arguments) > 4;
    if (!PyArg_ParseTuple(arguments, "O!piL|LLi", &PyTuple_Type, &opening, &self->grouped,
                          &self->kind, &self->scale, &self->zone_since, &self->zone_until,
                          &self->zone_offset) ||
        !htk_vocabulary_from(opening, &self->vocabulary))
        return NULL;
    self->opening = Py_NewRef(opening);
    self->room = ROOM;
    Py_RETURN_NONE;
}

static int is_open(const gate *self) { return self->opening && !self->holder; }

static PyObject *gate_is_open(gate *self, PyObject *Py_UNUSED(none)) {
    return PyBool_FromLong(is_open(self));
}

/* Returns the status of adding a row, which is HTK_INVALID if it has to go the long way. */
static int pass(gate *self, PyObject *labels, PyObject *group, const htk_moment *moment,
                int locked) {
    htk_row row = {labels, group, 0, moment->offset, 0};
    if ((group != NULL) != self->grouped || group == Py_None) return HTK_INVALID;
    if (!is_open(self) || self->room < 0 || (int)moment->kind != self->kind ||
        !htk_moment_ticks(moment, self->scale, &row.time))
        return HTK_INVALID;
    if (self->in_zone) {
        if (moment->kind == HTK_NAIVE) row.time = htk_wall_time(row.time, -self->zone_offset);
        if (row.time < self->zone_since || row.time >= self->zone_until) return HTK_INVALID;
        row.offset = self->zone_offset;
    }
    if (locked && !try_lock(self)) return HTK_INVALID;
    PyObject *opening = Py_NewRef(self->opening);
    int status = htk_row_append(&self->vocabulary, &row, locked);
    self->room -= (long long)row.weight + ROW_WEIGHT;
    Py_DECREF(opening);
    if (locked) unlock(self);
    return status;
}

/* Replaces `*object` by what one of the subclass's methods makes of it. */
static int convert(gate *self, PyObject *method, PyObject **object) {
    PyObject *made = PyObject_CallMethodObjArgs(&self->head, method, *object, NULL);
    if (!made) return 0;
    Py_DECREF(*object);
    *object = made;
    return 1;
}

/* Returns 1 if the row was added, 0 if it has to go the long way, or HTK_RAISED. */
static int take(gate *self, PyObject **items, PyObject **time, PyObject *group, int timed) {
    if (PyAnySet_CheckExact(*items)) {
        PyObject *list = PySequence_List(*items);
        if (!list) return HTK_RAISED;
        Py_DECREF(*items);
        *items = list;
    } else if (!PyList_CheckExact(*items) && !PyTuple_CheckExact(*items)) {
        if (!convert(self, copy_name, items)) return HTK_RAISED;
    }
    if (!is_open(self)) return 0; /* The long way needs a first time as it was given. */
    htk_moment moment = {HTK_NO_TIME, 0, 0, 0};
    if (timed) {
        int known = htk_moment_of(*time, &self->known, &moment);
        if (!known && !convert(self, plain_time_name, time)) return HTK_RAISED;
        if (!known) known = htk_moment_of(*time, &self->known, &moment);
        if (known != 1) return known;
    }
    int status = pass(self, *items, group, &moment, 0);
    if (status == HTK_NEEDS_LOCK) {
        int may_be_timed = PyTuple_CheckExact(*items) && Py_SIZE(*items) == 2;
        if (may_be_timed && !convert(self, copy_name, items)) return HTK_RAISED;
        status = pass(self, *items, group, &moment, 1);
    }
    if (status != HTK_RAISED) return status == HTK_OK;
    if (!PyErr_ExceptionMatches(PyExc_TypeError) && !PyErr_ExceptionMatches(PyExc_MemoryError))
        return HTK_RAISED;
    PyErr_Clear(); /* The long way names an unhashable item, and keeps a row that has no room. */
    return 0;
}

/* Returns None if it was added, and else the items, the time and any group, for the long way. */
static PyObject *offer(gate *self, PyObject *items, PyObject *time, PyObject *group, int timed) {
    Py_INCREF(items);
    Py_INCREF(time);
    int taken = take(self, &items, &time, group, timed);
    PyObject *outcome = !taken      ? PyTuple_Pack(group ? 3 : 2, items, time, group)
                        : taken > 0 ? Py_NewRef(Py_None)
                                    : NULL;
    Py_DECREF(items);
    Py_DECREF(time);
    return outcome;
}

static PyObject *gate_add(gate *self, PyObject *const *given, Py_ssize_t count) {
    if (count != 3) return PyErr_Format(PyExc_TypeError, "add takes items, a time and a group");
    return offer(self, given[0], given[1], given[2] == Py_None ? NULL : given[2],
                 given[1] != Py_None);
}

static PyObject *offer_timed(gate *self, PyObject **row) {
    int plain = PyTuple_CheckExact(*row) && (Py_SIZE(*row) == 2 || Py_SIZE(*row) == 3);
    if (!plain && !convert(self, split_name, row)) return NULL;
    PyObject *group = Py_SIZE(*row) == 3 ? PyTuple_GetItem(*row, 2) : NULL;
    return offer(self, PyTuple_GetItem(*row, 1), PyTuple_GetItem(*row, 0), group, 1);
}

/* Adds rows until the iterator ends, or until one has to be handed back. */
static PyObject *gate_pour(gate *self, PyObject *arguments) {
    PyObject *iterator, *next;
    int timed;
    if (!PyArg_ParseTuple(arguments, "Op", &iterator, &timed)) return NULL;
    if (!PyIter_Check(iterator)) return PyErr_Format(PyExc_TypeError, "pour takes an iterator");
    while ((next = PyIter_Next(iterator))) {
        PyObject *outcome = timed ? offer_timed(self, &next) : offer(self, next, Py_None, NULL, 0);
        Py_DECREF(next);
        if (outcome != Py_None) return outcome;
        Py_DECREF(outcome);
    }
    return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}

/* ---- The type ---- */

static int gate_traverse(gate *self, visitproc visit, void *arg) {
    Py_VISIT(Py_TYPE(&self->head));
    Py_VISIT(self->opening);
    Py_VISIT(self->known.zone);
    return 0;
}

static int gate_clear(gate *self) {
    Py_CLEAR(self->opening);
    Py_CLEAR(self->known.zone);
    return 0;
}

static void gate_dealloc(gate *self) {
    PyTypeObject *type = Py_TYPE(&self->head);
    PyObject_GC_UnTrack(self);
    gate_clear(self);
    if (self->lock) PyThread_free_lock(self->lock);
    PyObject_GC_Del(self);
    Py_DECREF((PyObject *)type);
}

#define METHOD(name, function, flags)                                                              \
    { name, (PyCFunction)(void (*)(void))function, flags, NULL }
#define SLOT(name, function)                                                                       \
    { name, (void *)(uintptr_t)function }

int htk_gate_install(PyObject *module) {
    static PyMethodDef methods[] = {METHOD("is_mine", gate_is_mine, METH_NOARGS),
                                    METHOD("acquire", gate_acquire, METH_NOARGS),
                                    METHOD("__exit__", gate_exit, METH_VARARGS),
                                    METHOD("renew", gate_renew, METH_NOARGS),
                                    METHOD("open", gate_open, METH_VARARGS),
                                    METHOD("is_open", gate_is_open, METH_NOARGS),
                                    METHOD("add", gate_add, METH_FASTCALL),
                                    METHOD("pour", gate_pour, METH_VARARGS),
                                    {NULL, NULL, 0, NULL}};
    PyType_Slot slots[] = {SLOT(Py_tp_dealloc, gate_dealloc),
                           SLOT(Py_tp_traverse, gate_traverse),
                           SLOT(Py_tp_clear, gate_clear),
                           {Py_tp_methods, methods},
                           {0, NULL}};
    PyType_Spec spec = {"htkrimp._native.Gate", sizeof(gate), 0,
                        Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC, slots};
    int named = (copy_name = PyUnicode_InternFromString("_copy")) &&
                (plain_time_name = PyUnicode_InternFromString("_plain_time")) &&
                (split_name = PyUnicode_InternFromString("_split"));
    PyObject *type = named ? PyType_FromSpec(&spec) : NULL;
    int status = type ? PyModule_AddObjectRef(module, "Gate", type) : -1;
    Py_XDECREF(type);
    return status;
}
