/* A monitor tells which items have fallen silent, and which are back. See docs/watching.md. */

#define HTK_RECENT_GAPS 64          /* An item's rhythm comes from so many. */
#define HTK_RECENT_STREAM_GAPS 1024 /* A busy stream has many in a short time. */

/* A zero switches the setting off. */
typedef struct {
    htk_rhythm_limits limits;
    int64_t window_rows, window_time; /* See htk_stream. A gap counts if it began in the window. */
    int64_t forget_after;
    int64_t idle_step, idle_anchor; /* Steps with no row take no time. */
    int local_steps;                /* They are cut in each row's local time. */
    int schedules;   /* Items may rest. This needs microseconds, and a limit in periods. */
    int missed_runs; /* A slow item that is punctual may not miss a run. This needs schedules. */
} htk_watch_rules;

typedef enum {
    HTK_TOO_NEW, /* It has no period yet, or a life that is shorter than the limit. */
    HTK_UNSTEADY,
    HTK_TOO_SLOW, /* Its period is longer than the limit. */
    HTK_WATCHED,
    HTK_SILENT
} htk_standing;

typedef enum { HTK_BY_PERIOD, HTK_WITH_RESTS, HTK_BY_WEEK, HTK_BY_MONTH } htk_pace;

/* This is an event, or an entry of the listing, whose `time` is the deadline or HTK_NEVER. */
typedef struct {
    int back; /* Unless it is back, it has fallen silent. */
    int64_t time, offset, last_seen, period;
    const char *label; /* It is the group, HTK_JOINT and the item, or NULL for the whole stream. */
    uint32_t size, id; /* The id is the monitor's own for the label. */
    htk_standing standing;
    htk_pace pace;
} htk_event;

typedef struct htk_monitor htk_monitor;

/* Rows reach it through `hold`, which must outlive it. */
htk_status htk_monitor_new(htk_budget *budget, const htk_watch_rules *rules, htk_hold *hold,
                           uint64_t hash_seed, htk_monitor **monitor);
/* Takes rows off the front of `rows` into the hold, and follows those that are ready. With no rows
 * it does the second alone, as is needed after htk_hold_wait or htk_hold_flush. No row is lost by a
 * failure after it was put, and a row that is added twice changes nothing. */
htk_status htk_monitor_add(htk_monitor *monitor, htk_timed_rows *rows);
/* Gives the events since the last call. Labels are valid until the monitor changes. */
size_t htk_monitor_take_events(htk_monitor *monitor, const htk_event **events);
/* Lists the first item from `id` on, or the stream if that is silent. Returns 0 at the end. */
int htk_monitor_list(htk_monitor *monitor, uint32_t id, int only_silent, htk_event *entry);
/* Forgets the item with this label, or with `whole_group` all whose labels start so. Eight bytes
 * after the label must be readable. Returns how many there were. */
size_t htk_monitor_forget(htk_monitor *monitor, const char *label, size_t size, int whole_group);

/* These work as a hold's do, and leave out the hold and the events. 0.2.0's words are old. */
size_t htk_monitor_export(htk_monitor *monitor, int64_t *words);
htk_status htk_monitor_import(htk_monitor *monitor, const int64_t *words, size_t count, int is_old);
