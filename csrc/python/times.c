/* Turns numbers and datetimes into ticks. The limited API has nothing for datetimes, and asking one
 * for its fields costs more than all of a row's items. So they are read where CPython has always
 * kept them, if samples show that it still does. Otherwise Python converts each. */
#include "python/objects.h"

#include <math.h>

typedef struct {
    PyObject head;
    Py_hash_t hash;
    char has_zone;
    uint8_t year[2], month, day, hour, minute, second, microsecond[3], fold;
    PyObject *zone; /* This field exists only with `has_zone`. */
} datetime_fields;

typedef struct {
    PyObject head;
    Py_hash_t hash;
    int days, seconds, microseconds;
} timedelta_fields;

static PyTypeObject *datetime_type; /* It stays NULL if the fields are elsewhere. */
static PyObject *one_day, *utcoffset_name;

static int64_t local_time(const datetime_fields *time) {
    const uint8_t *micro = time->microsecond;
    int64_t days = htk_days_since_1970(time->year[0] << 8 | time->year[1], time->month, time->day);
    int64_t seconds = ((24 * days + time->hour) * 60 + time->minute) * 60 + time->second;
    return seconds * HTK_SECOND + (micro[0] << 16 | micro[1] << 8 | micro[2]);
}

/* Returns as htk_moment_of does: 0 for no offset, or one that is not whole seconds. */
static int ask_offset(PyObject *time, int32_t *offset) {
    PyObject *answer = PyObject_CallMethodObjArgs(time, utcoffset_name, NULL);
    if (!answer) return HTK_RAISED;
    const timedelta_fields *delta = (const timedelta_fields *)answer;
    int whole = answer != Py_None && !delta->microseconds; /* datetime has checked its type. */
    if (whole) *offset = 86400 * delta->days + delta->seconds;
    Py_DECREF(answer);
    return whole;
}

/* No zone changes twice in a day, so an offset that holds tomorrow holds until then. */
static int holds_for_a_day(PyObject *time, int32_t offset) {
    int32_t later = 0;
    PyObject *tomorrow = PyNumber_Add(time, one_day);
    int found = tomorrow ? ask_offset(tomorrow, &later) : HTK_RAISED;
    Py_XDECREF(tomorrow);
    if (found != HTK_RAISED) return found && later == offset;
    if (!PyErr_ExceptionMatches(PyExc_Exception)) return HTK_RAISED;
    PyErr_Clear(); /* A zone may refuse a time that does not exist. */
    return 0;
}

static int offset_of(PyObject *time, int64_t local, htk_known_offset *known, int32_t *offset) {
    const datetime_fields *fields = (const datetime_fields *)time;
    int same_zone = fields->zone == known->zone && !fields->fold;
    if (same_zone && local >= known->from && local <= known->until) {
        *offset = known->offset;
        return 1;
    }
    int found = ask_offset(time, offset);
    if (found != 1 || fields->fold) return found;
    /* Looking ahead pays only if the times share their tzinfo, and come often. */
    int lasting =
        same_zone && local - known->until < HTK_DAY / 4 ? holds_for_a_day(time, *offset) : 0;
    if (lasting == HTK_RAISED) return HTK_RAISED;
    int64_t until = lasting ? local + HTK_DAY : local;
    PyObject *earlier = known->zone;
    *known = (htk_known_offset){Py_NewRef(fields->zone), local, until, *offset};
    Py_XDECREF(earlier);
    return 1;
}

int htk_moment_of(PyObject *time, htk_known_offset *known, htk_moment *moment) {
    *moment = (htk_moment){HTK_NUMBER, 0, 0, 0};
    if (Py_TYPE(time) == datetime_type) {
        const datetime_fields *fields = (const datetime_fields *)time;
        int64_t local = local_time(fields);
        int found = fields->has_zone ? offset_of(time, local, known, &moment->offset) : 1;
        moment->kind = fields->has_zone ? HTK_AWARE : HTK_NAIVE;
        moment->whole = htk_wall_time(local, -moment->offset);
        return found;
    }
    if (PyLong_CheckExact(time)) {
        int overflow;
        moment->whole = PyLong_AsLongLongAndOverflow(time, &overflow);
        return !overflow;
    }
    double value = PyFloat_Check(time) ? PyFloat_AsDouble(time) : NAN;
    if (!(fabs(value) < (double)HTK_MAX_TIME)) return 0;
    moment->whole = (int64_t)value;
    if (value != (double)moment->whole) moment->real = value;
    return 1;
}

int htk_moment_ticks(const htk_moment *moment, int64_t scale, int64_t *ticks) {
    *ticks = moment->whole;
    if (scale == 1) return moment->real == 0; /* The miner checks the range. */
    if (*ticks >= HTK_MAX_TIME / HTK_SECOND || *ticks <= -HTK_MAX_TIME / HTK_SECOND) return 0;
    *ticks = moment->real == 0 ? *ticks * HTK_SECOND : llrint(moment->real * HTK_SECOND);
    return 1;
}

static int fields_are_in_place(PyObject *sample, PyObject *zone, PyObject *delta) {
    const datetime_fields *time = (const datetime_fields *)sample;
    const timedelta_fields *span = (const timedelta_fields *)delta;
    return time->has_zone == 1 && time->month == 3 && time->zone == zone && !time->fold &&
           local_time(time) == INT64_C(1709528767890123) && span->days == 1 && span->seconds == 2 &&
           span->microseconds == 3;
}

int htk_times_install(void) {
    PyObject *module = PyImport_ImportModule("datetime"), *zone = NULL, *sample = NULL,
             *delta = NULL;
    int made = module && (zone = PyObject_GetAttrString(module, "UTC")) &&
               (sample = PyObject_CallMethod(module, "datetime", "iiiiiiiO", 2024, 3, 4, 5, 6, 7,
                                             890123, zone)) &&
               (delta = PyObject_CallMethod(module, "timedelta", "iii", 1, 2, 3)) &&
               (one_day = PyObject_CallMethod(module, "timedelta", "i", 1)) &&
               (utcoffset_name = PyUnicode_InternFromString("utcoffset"));
    if (made && fields_are_in_place(sample, zone, delta))
        datetime_type = (PyTypeObject *)Py_NewRef((PyObject *)Py_TYPE(sample));
    Py_XDECREF(delta);
    Py_XDECREF(sample);
    Py_XDECREF(zone);
    Py_XDECREF(module);
    return made ? 0 : -1;
}
