/* Walks Python's objects, which CFFI could only do with a call for each. This folder alone knows
 * Python, by its limited API; htk_python_install adds its functions to the extension. */
#pragma once

#ifndef Py_LIMITED_API
#define Py_LIMITED_API 0x030B0000
#endif
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "store/miner.h"

/* ---- labels.c ---- */

/* A vocabulary turns labels into ids. It borrows from the tuple that Labels.vocabulary makes. */
typedef struct {
    htk_miner *miner;
    PyObject *ids, *objects, *resolve;
    PyObject *missing[2]; /* These are pandas' NA and NaT, or None. */
} htk_vocabulary;

/* A row is one transaction on its way in. */
typedef struct {
    PyObject *labels; /* The labels are a list or a tuple. */
    PyObject *group;  /* It is NULL if the stream has no groups. */
    int64_t time;     /* An untimed stream ignores it. */
    int32_t offset;
    size_t weight; /* Once the row is in, it has taken about so many words. */
} htk_row;

/* These are returned beside the htk_status values. */
enum {
    HTK_RAISED = -1,     /* A Python exception is set. */
    HTK_NEEDS_LOCK = -2, /* A label may run Python code, which could let others at the miner. */
};

int htk_labels_install(void);
/* This is a converter for PyArg_ParseTuple. */
int htk_vocabulary_from(PyObject *tuple, void *vocabulary);
/* Adds all of a row but its missing values, or nothing. A missing group is HTK_INVALID. */
int htk_row_append(const htk_vocabulary *vocabulary, htk_row *row, int locked);

/* ---- times.c ---- */

typedef enum { HTK_NO_TIME, HTK_NUMBER, HTK_NAIVE, HTK_AWARE } htk_time_kind; /* See clock.py. */

typedef struct {
    htk_time_kind kind;
    int64_t whole; /* This is the number, or a datetime's microseconds. */
    double real;   /* This is the number if it has a fraction, and else 0. */
    int32_t offset;
} htk_moment;

/* This is the offset that a tzinfo gave last, with the local times for which it surely holds. */
typedef struct {
    PyObject *zone;
    int64_t from, until;
    int32_t offset;
} htk_known_offset;

int htk_times_install(void);
/* Returns 1 for an int, a float or a datetime that is in range, 0 for anything else, or HTK_RAISED.
 * It may run Python code. */
int htk_moment_of(PyObject *time, htk_known_offset *known, htk_moment *moment);
/* Returns whether the moment fits a clock with `scale` ticks in a number's unit. */
int htk_moment_ticks(const htk_moment *moment, int64_t scale, int64_t *ticks);

/* ---- What the module gets from gate.c, labels.c and rows.c ---- */

int htk_gate_install(PyObject *module);
typedef PyObject *htk_function(PyObject *module, PyObject *arguments);
htk_function htk_append, htk_intern, htk_decode, htk_make_tuples, htk_make_rows;
