/* Batches of rows with times, and the hold that puts them in order. */

/* A row's text is its group, which may be empty, and then its items. Each ends in HTK_JOINT. */
typedef struct {
    size_t count;
    int64_t *times;
    int32_t *offsets; /* the seconds by which each one's local time is ahead of UTC */
    const char *text; /* a line for each */
    size_t size;
} htk_timed_rows;

/* Multiplies or divides each time and then adds `shift`, if all stay whole and within range.
 * Returns whether they do. HTK_NEVER stays as it is. */
int htk_rescale_times(int64_t *times, size_t count, int64_t multiplier, int64_t divisor,
                      int64_t shift);
/* The earliest and the latest time, without HTK_NEVER. Returns how many there are. */
size_t htk_time_range(const int64_t *times, size_t count, int64_t range[2]);

typedef enum {
    HTK_LATE_REFUSED,
    HTK_LATE_SKIPPED,
    HTK_LATE_RETIMED /* it gets the clock's time */
} htk_late_fate;

typedef struct {
    int64_t delay;      /* a row is held until the clock is this far past it */
    htk_late_fate late; /* of a row that comes later than that */
    int checks_jumps;   /* a time far ahead waits for the next row. If it is alone, it gets the
                           clock's */
    int many_clocks; /* Rows may have wrong clocks, so a smaller jump waits, and for more rows. */
    int64_t wall_clock; /* for htk_hold_settle, and for `many_clocks` */
} htk_hold_rules;

#define HTK_NEVER -4611686018427387904 /* before every time */

typedef struct {
    int64_t clock; /* the newest time that is accepted, or HTK_NEVER */
    int64_t rows;  /* that it has taken. Each one's number is how many came before it */
    int64_t late_rows, lone_rows; /* that it has skipped or given the clock's time */
    int64_t repeats;              /* that a monitor has passed over since it was loaded */
} htk_hold_state;

typedef struct {
    int64_t time, offset, number;
    const char *text; /* valid until a row is put */
    size_t size;
    int64_t stamp; /* the time that it came with */
} htk_held_row;

/* Lets rows go in time order, and equal times in the order that they came. */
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
/* The first row if it is ready, else NULL. It stays the first until it is popped. */
const htk_held_row *htk_hold_peek(htk_hold *hold);
void htk_hold_pop(htk_hold *hold);

/* Any of the htk_hold_size rows, in no order; and a way to give it another text. */
htk_held_row *htk_hold_row(htk_hold *hold, size_t index);
htk_status htk_hold_rewrite(htk_hold *hold, size_t index, const char *text, size_t size);

/* Takes rows off the front of `rows`, and gives those that become ready, also after a failure.
 * `ready` is valid until the next call. */
htk_status htk_hold_sort(htk_hold *hold, htk_timed_rows *rows, htk_timed_rows *ready);

/* Writes all that it holds as 64-bit words, unless `words` is NULL, and returns their number. */
size_t htk_hold_export(htk_hold *hold, int64_t *words);
/* Into a new hold, which may only be freed after a failure. Nothing that is passed is trusted. */
htk_status htk_hold_import(htk_hold *hold, const int64_t *words, size_t count);
