/* A hold's insides. */
#ifndef HTK_HOLD_H
#define HTK_HOLD_H

#include "base/budget.h"

typedef struct {
    int64_t time, offset, number;
    size_t at, size; /* of its text */
} htk_hold_entry;

struct htk_hold {
    htk_budget *budget;
    htk_hold_rules rules;
    htk_hold_state state;
    int64_t clock_offset;
    int64_t now;         /* as htk_hold_wait was last told, until a row moves the clock */
    int64_t ready_until; /* no earlier row is waited for */
    int64_t let_go;      /* the time of the last row that was popped */

    /* The longest of the clock's steps in this spell of them, and in the spell before. */
    int64_t longest_step[2], steps;
    htk_hold_entry doubted;
    int64_t after_late; /* the last row that was not doubted was too late */

    HTK_VECTOR(htk_hold_entry) heap;
    HTK_VECTOR(char) text;
    size_t text_in_use;
    htk_held_row first;
    HTK_VECTOR(char) lines; /* that htk_hold_sort gives */
};

/* Puts one of `rows`. */
htk_status htk_hold_put_row(htk_hold *hold, const htk_timed_rows *rows, size_t place);

#endif
