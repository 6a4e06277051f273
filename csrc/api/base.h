/* Statuses, limits, memory and summaries. */

typedef enum {
    HTK_OK,
    HTK_NO_MEMORY,      /* the budget or the machine ran out */
    HTK_IO_ERROR,       /* the spill file failed; errno says why */
    HTK_INVALID,        /* the input breaks the function's contract */
    HTK_NEEDS_SPILL,    /* call htk_miner_spill_to, then repeat the call */
    HTK_TIME_BACKWARDS, /* a time is earlier than the one before it */
    HTK_BAD_TEXT,       /* see htk_scan_report */
    HTK_MIXED_ZONES     /* a time's offset puts it in a bucket that has ended */
} htk_status;

#define HTK_MAX_TIME 4611686018427387903 /* 2^62 - 1 either way, so that differences fit */
#define HTK_MAX_LABEL 1048576            /* bytes */

/* ---- Memory. Every handle draws on a budget, which must outlive it. ---- */

typedef struct htk_budget htk_budget;

htk_budget *htk_budget_new(size_t limit);
void htk_budget_free(htk_budget *budget);
/* Frees any other handle, or does nothing with NULL. */
void htk_free(void *handle);
/* Counts memory that the caller holds against the limit; a negative size gives it back. */
htk_status htk_budget_charge(htk_budget *budget, int64_t bytes);
/* Lets requests pass the limit by this much, until the next call. Spilling goes on as before. */
void htk_budget_overdraft(htk_budget *budget, size_t bytes);
size_t htk_budget_used(const htk_budget *budget);
size_t htk_budget_peak(const htk_budget *budget);

/* ---- Calendars. Times that have offsets are microseconds. ---- */

/* From this time on, local clocks are `offset` seconds ahead of UTC. A table's first one holds for
 * earlier times too. */
typedef struct {
    int64_t from;
    int32_t offset;
    int32_t days_back; /* unless 0, zones are mixed: a time here was this many local days behind */
} htk_shift;

/* Steps of equal length, in the local time that `shifts` give. Step 0 starts at `anchor`. */
typedef struct {
    int64_t step, anchor;
    const htk_shift *shifts;
    size_t shift_count;
} htk_calendar;

/* Returns the number of the step that holds a time. Neighbouring steps have neighbouring numbers.
 */
int64_t htk_calendar_step(const htk_calendar *calendar, int64_t time);
/* Gives each of `count` times its offset. */
void htk_shifts_apply(const htk_shift *shifts, size_t shift_count, const int64_t *times,
                      int32_t *offsets, size_t count);

/* ---- Summaries ---- */

/* The occurrences of an itemset in a stretch of the stream. */
typedef struct {
    int64_t support;
    int64_t first, last; /* times; meaningless while support is 0 */
    int64_t longest;     /* the longest gap between two occurrences */
} htk_summary;
