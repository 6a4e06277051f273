/* A hold's insides. */
#ifndef HTK_HOLD_H
#define HTK_HOLD_H

#include "base/budget.h"

struct htk_hold {
    htk_budget *budget;
    htk_hold_rules rules;
    htk_hold_state state;
    int64_t clock_offset;
    int64_t now;         /* as htk_hold_wait was last told, until a row moves the clock */
    int64_t ready_until; /* no earlier row is waited for */
    int64_t let_go;      /* the time of the last row that was popped */

    /* The longest of the clock's steps in this run of them, and in the run before. */
    int64_t longest_step[2], steps;
    htk_held_row jump;  /* the row far ahead that waits for the next */
    int64_t after_late; /* the last row that was no jump was too late */

    HTK_VECTOR(htk_held_row) heap;
    HTK_VECTOR(char) text;
    size_t text_in_use;

    /* The batch that htk_hold_sort gives. */
    HTK_VECTOR(char) lines;
    HTK_VECTOR(int64_t) times;
    HTK_VECTOR(int32_t) offsets;
};

/* Takes the first row off `rows`, and puts it. */
htk_status htk_hold_put_first(htk_hold *hold, htk_timed_rows *rows);

#endif
