/* These are a monitor's insides. Its own clock stands still while the stream is silent or idle; a
 * time that is not on that clock is called real. */
#pragma once

#include "base/dictionary.h"
#include "base/period.h"
#include "order/hold.h"

typedef struct {
    int64_t length;
    int64_t began; /* This is on the window's scale: a row's number, or the monitor's time. */
} htk_recent_gap;

/* A track is what is known of one item, or of the stream. It is all zero until that is seen. */
typedef struct {
    int64_t known;
    int64_t last, last_row;
    int64_t last_seen, offset; /* These are in real time. */
    int64_t stamp;             /* Its rows' own clock has reached this time. */
    int64_t period, limit;     /* They are as they last qualified. A limit of 0 means unwatched. */
    int64_t allowed;           /* This limits its present silence, which may be a rest. */
    int64_t score, pace; /* The score rises as runs keep to the week. A pace is an htk_pace. */
    int64_t proven;      /* It has been watched with a long life, and so stays watched. */
    int64_t silent, silent_at;
    int64_t older; /* This is the length of the gaps that have made way for recent ones. */

    htk_weeks *weeks;     /* Under schedules, it has these from its third occurrence on. */
    htk_recent_gap *gaps; /* They are a ring, whose capacity is a power of two. */
    uint32_t first, count, capacity;
    htk_standing standing; /* This goes by its recent gaps alone. */
    uint32_t place;        /* This is its place in the heap of deadlines, from 1, or else 0. */
} htk_track;

typedef struct {
    int64_t time; /* A silence that outlasts it is reported. */
    uint32_t id;
} htk_deadline;

struct htk_monitor {
    htk_budget *budget;
    htk_watch_rules rules;
    htk_hold *hold;

    /* `last` is the clock. The gaps are real, but for idle steps. The period is 0 until needed. */
    htk_track stream;
    int64_t step;      /* Under idle steps, the last row was in this one. */
    int64_t present;   /* The clock is known to have got this far since the last row. */
    int64_t loaded_at; /* The hold's clock showed this when the monitor was loaded. */

    htk_dictionary labels;
    HTK_VECTOR(htk_track) tracks; /* These are indexed by id. */
    size_t sweep_at;              /* A sweep is due at this many labels. */
    HTK_VECTOR(htk_deadline) heap;

    HTK_VECTOR(htk_event) events;
    HTK_VECTOR(char) label;
    HTK_VECTOR(uint32_t) row_ids;
};

/* ---- track.c ---- */

static inline htk_recent_gap *htk_track_gap(const htk_track *track, uint32_t place) {
    return &track->gaps[(track->first + place) & (track->capacity - 1)];
}

/* Makes room for one more gap, of the `most` that the track keeps. */
htk_status htk_track_make_room(htk_budget *budget, htk_track *track, uint32_t most);
/* Adds the gap that ends at this time and row, if it is above 0, and drops the stale ones. */
void htk_track_add_gap(htk_track *track, const htk_watch_rules *rules, uint32_t most,
                       int64_t length, int64_t time, int64_t row);
htk_rhythm htk_track_rhythm(const htk_track *track);
/* Brings `standing`, `period`, `limit` and `proven` up to date. */
void htk_track_review(htk_track *track, const htk_watch_rules *rules);

/* ---- schedule.c: for tracks that have weeks ---- */

/* Learns from the item's next row, and returns whether that ends a rest. */
int htk_schedule_learn(htk_track *track, const htk_held_row *row);
/* Sets the pace, and returns the limit, given the one that the rhythm alone has. 0 is none. */
int64_t htk_schedule_review(htk_track *track, const htk_watch_rules *rules, htk_rhythm rhythm,
                            int64_t limit);
/* Returns the longest silence from this real time that is not overdue. Any track will do. */
int64_t htk_schedule_limit(const htk_track *track, int64_t since);

/* ---- deadlines.c ---- */

/* Puts the item in the heap, moves it or takes it out, as its track says. The heap has room. */
void htk_monitor_schedule(htk_monitor *monitor, uint32_t id);

/* ---- monitor.c ---- */

/* Returns whether the track's item has been seen, and not forgotten since. */
int htk_monitor_remembers(const htk_monitor *monitor, const htk_track *track);
/* Gives a label's id, with a track and room for its deadline. */
htk_status htk_monitor_admit(htk_monitor *monitor, const char *label, size_t size, uint32_t *id);
