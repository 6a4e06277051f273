/* Walking Python's objects, which CFFI could only do with a call for each. This folder alone knows
 * Python, by its limited API; htk_python_install adds its functions to the extension. */
#pragma once

#ifndef Py_LIMITED_API
#define Py_LIMITED_API 0x030B0000
#endif
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "store/miner.h"

/* ---- labels.c ---- */

/* What turns labels into ids: the tuple that Labels.vocabulary makes, whose parts are borrowed. */
typedef struct {
    htk_miner *miner;
    PyObject *ids, *objects, *resolve;
    PyObject *missing[2]; /* pandas' NA and NaT, or None */
} htk_vocabulary;

/* One transaction on its way in. */
typedef struct {
    PyObject *labels; /* a list or a tuple */
    PyObject *group;  /* NULL if the stream has none */
    int64_t time;     /* ignored if the stream has none */
    int32_t offset;
    size_t weight; /* about how many words it took, once it is in */
} htk_row;

/* Beside the htk_status values. */
enum {
    HTK_RAISED = -1,     /* a Python exception is set */
    HTK_NEEDS_LOCK = -2, /* a label may run Python code, which could let others at the miner */
};

int htk_labels_install(void);
/* A converter for PyArg_ParseTuple. */
int htk_vocabulary_from(PyObject *tuple, void *vocabulary);
/* Adds all of a row but its missing values, or nothing. A missing group is HTK_INVALID. */
int htk_row_append(const htk_vocabulary *vocabulary, htk_row *row, int locked);

/* ---- times.c ---- */

typedef enum { HTK_NO_TIME, HTK_NUMBER, HTK_NAIVE, HTK_AWARE } htk_time_kind; /* as in clock.py */

typedef struct {
    htk_time_kind kind;
    int64_t whole; /* the number, or a datetime's microseconds */
    double real;   /* a number that has a fraction; else 0 */
    int32_t offset;
} htk_moment;

/* The offset that a tzinfo gave last, and the local times for which it is known to hold. */
typedef struct {
    PyObject *zone;
    int64_t from, until;
    int32_t offset;
} htk_known_offset;

int htk_times_install(void);
/* 1 for an int, a float or a datetime that is in range, 0 for anything else, or HTK_RAISED. It may
 * run Python code. */
int htk_moment_of(PyObject *time, htk_known_offset *known, htk_moment *moment);
/* Whether it fits a clock with `scale` ticks in a number's unit. */
int htk_moment_ticks(const htk_moment *moment, int64_t scale, int64_t *ticks);

/* ---- What the module gets from gate.c, labels.c and rows.c ---- */

int htk_gate_install(PyObject *module);
typedef PyObject *htk_function(PyObject *module, PyObject *arguments);
htk_function htk_append, htk_intern, htk_decode, htk_make_tuples, htk_make_rows;
