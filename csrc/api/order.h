/* Rows with times that may be out of order: listing them from text, and holding them back. */

/* A row's text is its group, which may be empty, and then its items. Each ends in HTK_JOINT. */
typedef struct {
    size_t count;
    const int64_t *times;
    int32_t *offsets;      /* the seconds by which each one's local time is ahead of UTC */
    const uint32_t *lines; /* before each in its block, if they were listed from one */
    const char *text;      /* of them all, end to end */
    const size_t *ends;    /* of each in `text` */
} htk_timed_rows;

typedef struct htk_lister htk_lister;

/* For a dialect with times. Its number_tag, if any, is put before each item. */
htk_status htk_lister_new(htk_budget *budget, const htk_dialect *dialect, htk_lister **lister);
void htk_lister_free(htk_lister *lister);
/* Takes `text` as htk_scanner_read does. `rows` is valid until the next call. */
htk_status htk_lister_read(htk_lister *lister, char *text, size_t size, htk_scan_report *report,
                           htk_timed_rows *rows);

typedef enum {
    HTK_LATE_REFUSED,
    HTK_LATE_SKIPPED,
    HTK_LATE_RETIMED, /* it gets the clock's time */
    HTK_LATE_PASSED   /* it goes at once, out of order, for a later hold to judge */
} htk_late_fate;

typedef struct {
    int64_t delay;      /* a row is held until the clock is this far past it */
    htk_late_fate late; /* of a row that comes later than that */
    int wary; /* a time far ahead waits for the next row. If it is alone, it gets the clock's */
} htk_hold_rules;

#define HTK_NEVER -4611686018427387904 /* before every time */

typedef struct {
    int64_t clock;   /* the newest time that is believed, or HTK_NEVER */
    int64_t doubted; /* the time far ahead that waits for the next row, or HTK_NEVER */
    int64_t rows;    /* that it has taken. Each one's number is how many came before it */
    int64_t late_rows, lone_rows; /* that it has skipped or given the clock's time */
} htk_hold_state;

typedef struct {
    int64_t time, offset, number;
    const char *text; /* valid until a row is put */
    size_t size;
} htk_held_row;

/* Lets rows go in time order, and equal times in the order that they came. */
typedef struct htk_hold htk_hold;

htk_status htk_hold_new(htk_budget *budget, const htk_hold_rules *rules, htk_hold **hold);
void htk_hold_free(htk_hold *hold);
/* Both are valid for the hold's lifetime. `late` and `wary` may be changed between calls. */
htk_hold_rules *htk_hold_rules_of(htk_hold *hold);
const htk_hold_state *htk_hold_state_of(const htk_hold *hold);
/* HTK_TIME_BACKWARDS refuses a late row. Take the rows that are ready before putting another. */
htk_status htk_hold_put(htk_hold *hold, int64_t time, int32_t offset, const char *text,
                        size_t size);
/* No row has come, and it is `now`. A row that is earlier than that may still follow. */
void htk_hold_wait(htk_hold *hold, int64_t now);
size_t htk_hold_size(const htk_hold *hold);
/* Makes every row ready. */
void htk_hold_flush(htk_hold *hold);
/* The first row if it is ready, else NULL. It stays the first until it is popped. */
const htk_held_row *htk_hold_peek(htk_hold *hold);
void htk_hold_pop(htk_hold *hold);

/* Puts `rows`, or flushes if that is NULL, and gives those that become ready as lines of HTK_JOINED
 * text, also after a failure: the time, then the row's text. `dates` are written as
 * HTK_ZONED_NUMBERS, and numbers that are `microseconds` as seconds. `*lines` is valid until the
 * next call. */
htk_status htk_hold_sort(htk_hold *hold, const htk_timed_rows *rows, int dates, int microseconds,
                         const char **lines, size_t *size);

/* Writes all that it holds as 64-bit words, unless `words` is NULL, and returns their number. */
size_t htk_hold_export(htk_hold *hold, int64_t *words);
/* Into a new hold, which may only be freed after a failure. Nothing that is passed is trusted. */
htk_status htk_hold_import(htk_hold *hold, const int64_t *words, size_t count);
