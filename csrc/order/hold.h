/* Opens a hold's insides to the parts of the core that work on it. */
#pragma once

#include "base/budget.h"
#include "base/calendar.h"

struct htk_hold {
    htk_budget *budget;
    htk_hold_rules rules;
    htk_hold_state state;
    int64_t clock_offset;
    int64_t now;         /* htk_hold_wait sets this, and a row that moves the clock clears it. */
    int64_t ready_until; /* No earlier row is waited for. */
    int64_t let_go;      /* The last row that was popped had this time. */

    /* These are the longest of the clock's steps in this run of them, and in the run before. */
    int64_t longest_step[2], steps;
    HTK_VECTOR(htk_held_row) waiting; /* A jump waits here, and with many clocks later rows too. */
    int64_t suspect; /* The group with this hash last had a row retimed. 0 stands for none. */

    HTK_VECTOR(htk_held_row) heap;
    HTK_VECTOR(char) text;

    /* These hold the batch that htk_hold_sort gives. */
    HTK_VECTOR(char) lines;
    HTK_VECTOR(int64_t) times;
    HTK_VECTOR(int32_t) offsets;
};

/* Tells whether a time is wrong beside another, as only it is in the future, in any zone. */
static inline int htk_hold_is_future(const htk_hold *hold, int64_t time, int64_t other) {
    int64_t now = hold->rules.wall_clock;
    return hold->rules.many_clocks && other <= now && time > now + HTK_DAY;
}

static inline void htk_drop_first_row(htk_timed_rows *rows, size_t size) {
    *rows = (htk_timed_rows){rows->count - 1, rows->times + 1, rows->offsets + 1,
                             rows->text + size + 1, rows->size - size - 1};
}

/* Takes back every time after this one. */
void htk_hold_rewind(htk_hold *hold, int64_t time);
/* Takes the first row off `rows`, and puts it. */
htk_status htk_hold_put_first(htk_hold *hold, htk_timed_rows *rows);
