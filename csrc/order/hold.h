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

/* A hold or a monitor is saved as words. One function writes and reads each, so they agree. */
typedef struct {
    int64_t *out;      /* Unless it is NULL, words are written here. */
    const int64_t *in; /* Unless it is NULL, they are read from here. */
    size_t done, count;
    int is_old; /* 0.2.0 wrote them. */
} htk_saved;

/* A word that is read must lie in the range. */
static inline htk_status htk_pass_word(htk_saved *words, int64_t *value, int64_t least,
                                       int64_t most) {
    if (words->out) words->out[words->done] = *value;
    if (words->in) {
        if (words->done == words->count) return HTK_INVALID;
        if (words->in[words->done] < least || words->in[words->done] > most) return HTK_INVALID;
        *value = words->in[words->done];
    }
    words->done++;
    return HTK_OK;
}

static inline htk_status htk_pass_time(htk_saved *words, int64_t *time) {
    return htk_pass_word(words, time, HTK_NEVER, HTK_MAX_TIME);
}

static inline htk_status htk_pass_amount(htk_saved *words, int64_t *amount) {
    return htk_pass_word(words, amount, 0, HTK_MAX_TIME);
}

static inline htk_status htk_pass_offset(htk_saved *words, int64_t *offset) {
    return htk_pass_word(words, offset, -86399, 86399);
}

/* Passes the size, then the bytes and at least one zero. Text that is read stays where it is. */
static inline htk_status htk_pass_text(htk_saved *words, const char **text, size_t *size) {
    int64_t bytes = (int64_t)*size;
    HTK_TRY(htk_pass_amount(words, &bytes));
    size_t length = (size_t)bytes / 8 + 1;
    if (words->out) {
        words->out[words->done + length - 1] = 0;
        if (bytes) memcpy(words->out + words->done, *text, *size);
    }
    if (words->in) {
        if (length > words->count - words->done) return HTK_INVALID;
        *text = (const char *)(words->in + words->done);
        *size = (size_t)bytes;
    }
    words->done += length;
    return HTK_OK;
}
