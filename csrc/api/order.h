/* Declares batches of rows with times, and the hold that puts them in order. */

/* A row's text is its group, which may be empty, and then its items. Each ends in HTK_JOINT. Empty
 * items count for nothing, so equal rows may differ in text. */
typedef struct {
    size_t count;
    int64_t *times;
    int32_t *offsets; /* Each row's local time is so many seconds ahead of UTC. */
    const char *text; /* Each row has a line. */
    size_t size;
} htk_timed_rows;

/* Takes each time from one scale to another, 1 or HTK_SECOND, and adds `shift`, if all stay whole
 * and within range. Returns whether they do. HTK_NEVER stays as it is. */
int htk_rescale_times(int64_t *times, size_t count, int64_t from, int64_t to, int64_t shift);
/* Gives the earliest and the latest time, without HTK_NEVER. Returns how many times there are. */
size_t htk_time_range(const int64_t *times, size_t count, int64_t range[2]);

typedef enum {
    HTK_LATE_REFUSED,
    HTK_LATE_SKIPPED,
    HTK_LATE_RETIMED /* The row gets the clock's time. */
} htk_late_fate;

typedef struct {
    int64_t delay;      /* A row is held until the clock is this far past it. */
    htk_late_fate late; /* A row that comes later than that has this fate. */
    int checks_jumps;   /* A time far ahead waits for the next row. A lone one gets the clock's. */
    int many_clocks; /* Rows may have wrong clocks, so a smaller jump waits, and for more rows. */
    int64_t wall_clock; /* htk_hold_settle and `many_clocks` tell the future by this. */
} htk_hold_rules;

#define HTK_NEVER -4611686018427387904 /* This comes before every time. */

typedef struct {
    int64_t clock; /* The clock is the newest time that is accepted, or HTK_NEVER. */
    int64_t rows;  /* It has taken so many. Each one's number is how many came before it. */
    int64_t late_rows, lone_rows; /* It has skipped these, or given them the clock's time. */
    int64_t repeats;              /* A monitor has passed over so many since it was loaded. */
} htk_hold_state;

typedef struct {
    int64_t time, offset, number;
    const char *text; /* The text is valid until a row is put. */
    size_t size;
    int64_t stamp; /* The row came with this time. */
} htk_held_row;

/* A hold lets rows go in time order, and equal times in the order that they came. */
typedef struct htk_hold htk_hold;

htk_status htk_hold_new(htk_budget *budget, const htk_hold_rules *rules, htk_hold **hold);
/* Both are valid for the hold's lifetime. The rules but `delay` may be changed between calls. */
htk_hold_rules *htk_hold_rules_of(htk_hold *hold);
const htk_hold_state *htk_hold_state_of(const htk_hold *hold);
/* HTK_TIME_BACKWARDS refuses a late row. Take the rows that are ready before putting another. */
htk_status htk_hold_put(htk_hold *hold, int64_t time, int32_t offset, const char *text,
                        size_t size);
/* No row has come, and it is `now`. A row that is earlier than that may still follow. */
void htk_hold_wait(htk_hold *hold, int64_t now);
/* No more rows come for now, so jumps are accepted unless they end in the future. One that is far
 * ahead and alone, or of the group that was last off, is accepted only with `lone`. */
void htk_hold_settle(htk_hold *hold, int lone);
size_t htk_hold_size(const htk_hold *hold);
/* Makes every row ready. */
void htk_hold_flush(htk_hold *hold);
/* Returns the first row if it is ready, else NULL. It stays the first until it is popped. */
const htk_held_row *htk_hold_peek(htk_hold *hold);
void htk_hold_pop(htk_hold *hold);

/* The first returns any of the htk_hold_size rows, in no order. The second replaces its text. */
htk_held_row *htk_hold_row(htk_hold *hold, size_t index);
htk_status htk_hold_rewrite(htk_hold *hold, size_t index, const char *text, size_t size);

/* Takes rows off the front of `rows`, and gives those that become ready, also after a failure.
 * `ready` is valid until the next call. */
htk_status htk_hold_sort(htk_hold *hold, htk_timed_rows *rows, htk_timed_rows *ready);

/* Writes all that it holds as 64-bit words, unless `words` is NULL, and returns their number. */
size_t htk_hold_export(htk_hold *hold, int64_t *words);
/* Reads into a new hold, which may only be freed after a failure. The words are not trusted. */
htk_status htk_hold_import(htk_hold *hold, const int64_t *words, size_t count);
