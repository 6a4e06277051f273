/* Declares statuses, limits, memory, calendars and summaries. */

typedef enum {
    HTK_OK,
    HTK_NO_MEMORY,      /* The budget or the machine ran out. */
    HTK_IO_ERROR,       /* The spill file failed, and errno says why. */
    HTK_INVALID,        /* The input breaks the function's contract. */
    HTK_NEEDS_SPILL,    /* Call htk_miner_spill_to, then repeat the call. */
    HTK_TIME_BACKWARDS, /* A time is earlier than the one before it. */
    HTK_BAD_TEXT,       /* See htk_scan_report. */
    HTK_MIXED_ZONES     /* A time's offset puts it in a bucket that has ended. */
} htk_status;

#define HTK_MAX_TIME 4611686018427387903 /* Within 2^62 - 1 of zero, differences fit. */
#define HTK_MAX_LABEL 1048576            /* The size is in bytes. */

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
    int32_t days_back; /* Unless 0, zones are mixed: a time here was so many local days behind. */
} htk_shift;

/* A calendar has equal steps, in the local time that `shifts` give. Step 0 starts at `anchor`. */
typedef struct {
    int64_t step, anchor;
    const htk_shift *shifts;
    size_t shift_count;
} htk_calendar;

/* Returns the number of the step that holds a time. Steps are numbered consecutively. */
int64_t htk_calendar_step(const htk_calendar *calendar, int64_t time);
/* Gives each of `count` times its offset. */
void htk_shifts_apply(const htk_shift *shifts, size_t shift_count, const int64_t *times,
                      int32_t *offsets, size_t count);

/* ---- Summaries ---- */

/* A summary describes the occurrences of an itemset in a stretch of the stream. */
typedef struct {
    int64_t support;
    int64_t first, last; /* These times mean nothing while the support is 0. */
    int64_t longest;     /* No gap between two occurrences is longer. */
} htk_summary;
