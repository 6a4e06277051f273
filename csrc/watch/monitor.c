#include "watch/monitor.h"

#define STREAM_PERIODS 3 /* After so many periods of silence, the stream is to blame. */
#define NEWEST_GAPS 16
#define FIRST_SWEEP 1024

htk_status htk_monitor_new(htk_budget *budget, const htk_watch_rules *rules, htk_hold *hold,
                           uint64_t hash_seed, htk_monitor **out) {
    htk_monitor *monitor = *out = htk_owner_new(budget, sizeof *monitor);
    if (!monitor) return HTK_NO_MEMORY;
    monitor->rules = *rules;
    monitor->hold = hold;
    monitor->loaded_at = HTK_NEVER;
    return htk_dictionary_init(&monitor->labels, monitor->budget, hash_seed);
}

/* ---- Remembering and forgetting ---- */

int htk_monitor_remembers(const htk_monitor *monitor, const htk_track *track) {
    int64_t forget_after = monitor->rules.forget_after;
    return track->known && (!forget_after || monitor->present - track->last < forget_after);
}

htk_status htk_monitor_admit(htk_monitor *monitor, const char *label, size_t size, uint32_t *id) {
    size_t ids = monitor->labels.record_of.size + 1;
    HTK_TRY(HTK_EXTEND(monitor->budget, monitor->tracks, ids));
    HTK_TRY(HTK_RESERVE(monitor->budget, monitor->heap, ids));
    return htk_dictionary_intern(&monitor->labels, label, size, 1, id);
}

static void forget(htk_monitor *monitor, uint32_t id) {
    htk_track *track = &monitor->tracks.at[id];
    htk_release(monitor->budget, track->gaps);
    htk_release(monitor->budget, track->weeks);
    *track = (htk_track){.place = track->place};
    htk_monitor_schedule(monitor, id);
}

size_t htk_monitor_forget(htk_monitor *monitor, const char *label, size_t size, int whole_group) {
    uint32_t id = HTK_FIRST_ID, end = (uint32_t)monitor->tracks.size, count = 0;
    if (!whole_group) {
        htk_dictionary_intern(&monitor->labels, label, HTK_MIN(size, HTK_MAX_LABEL), 0, &id);
        end = HTK_MIN(end, id + 1);
    }
    for (uint32_t its_size; id < end; id++) {
        const char *its = htk_dictionary_label(&monitor->labels, id, &its_size);
        if (!its || its_size < size || memcmp(its, label, size)) continue;
        if (htk_monitor_remembers(monitor, &monitor->tracks.at[id])) count++;
        forget(monitor, id);
    }
    return count;
}

/* Frees the labels of forgotten items, whenever there are twice as many labels as it last left. */
static htk_status sweep(htk_monitor *monitor) {
    if (monitor->labels.labels < HTK_MAX(monitor->sweep_at, FIRST_SWEEP)) return HTK_OK;
    size_t ids = monitor->labels.record_of.size, count;
    uint32_t *released = htk_allocate_zeroed(monitor->budget, ids * (sizeof *released + 1));
    if (!released) return HTK_NO_MEMORY;
    uint8_t *keep = (uint8_t *)(released + ids);
    for (uint32_t id = HTK_FIRST_ID; id < ids; id++) {
        keep[id] = (uint8_t)htk_monitor_remembers(monitor, &monitor->tracks.at[id]);
        if (!keep[id]) forget(monitor, id);
    }
    for (size_t i = 0; i < monitor->events.size; i++) keep[monitor->events.at[i].id] = 1;
    htk_status status = htk_dictionary_retain(&monitor->labels, keep, released, &count);
    htk_release(monitor->budget, released);
    monitor->sweep_at = 2 * monitor->labels.labels;
    return status;
}

/* ---- Events ---- */

static htk_status make_room_for_events(htk_monitor *monitor, size_t count) {
    return HTK_RESERVE(monitor->budget, monitor->events, monitor->events.size + count);
}

static htk_track *track_of(htk_monitor *monitor, uint32_t id) {
    return id == HTK_END ? &monitor->stream : &monitor->tracks.at[id];
}

/* Makes the event of a silence, or with `row` of its end. */
static htk_event event_of(htk_monitor *monitor, uint32_t id, const htk_held_row *row) {
    const htk_track *track = track_of(monitor, id);
    return (htk_event){
        .back = row != NULL,
        .time = row ? row->time : track->silent_at,
        .offset = row ? row->offset : track->offset,
        .last_seen = track->last_seen,
        .period = track->period,
        .id = id,
        .pace = (htk_pace)track->pace,
    };
}

/* The caller has made room for the event. */
static void report(htk_monitor *monitor, uint32_t id, const htk_held_row *row) {
    monitor->events.at[monitor->events.size++] = event_of(monitor, id, row);
}

size_t htk_monitor_take_events(htk_monitor *monitor, const htk_event **events) {
    size_t count = monitor->events.size;
    for (size_t i = 0; i < count; i++) {
        htk_event *event = &monitor->events.at[i];
        event->label = htk_dictionary_label(&monitor->labels, event->id, &event->size);
    }
    *events = monitor->events.at;
    monitor->events.size = 0;
    return count;
}

/* ---- Time passing ---- */

static int64_t in_steps(const htk_monitor *monitor, int64_t time, int64_t offset) {
    const htk_watch_rules *rules = &monitor->rules;
    return htk_wall_time(time, rules->local_steps ? (int32_t)offset : 0) - rules->idle_anchor;
}

static int64_t step_of(const htk_monitor *monitor, int64_t time, int64_t offset) {
    return htk_floor_divide(in_steps(monitor, time, offset), monitor->rules.idle_step);
}

/* Returns how far into its step a track was last seen. */
static int64_t phase_of(const htk_monitor *monitor, const htk_track *track) {
    int64_t step = monitor->rules.idle_step;
    return step ? (in_steps(monitor, track->last_seen, track->offset) % step + step) % step : 0;
}

/* Returns the real time at which a track's deadline comes, unless the clock stops before it. */
static int64_t real_time(const htk_monitor *monitor, const htk_track *track, int64_t deadline) {
    const htk_track *stream = &monitor->stream;
    htk_int128 time = (htk_int128)stream->last_seen - phase_of(monitor, stream) +
                      (deadline - stream->last) + phase_of(monitor, track);
    return (int64_t)HTK_MAX(HTK_MIN(time, HTK_MAX_TIME), stream->last_seen);
}

static int64_t clock_plus(const htk_monitor *monitor, htk_int128 elapsed) {
    return (int64_t)HTK_MIN(monitor->stream.last + HTK_MAX(elapsed, 0), HTK_MAX_TIME);
}

/* A stream that has lately been silent twice has slowed down, as when most of its hosts have died.
 * To blame it each time would stop the clock, and they would never fall due. */
static int64_t stream_period(const htk_track *stream) {
    int64_t period = htk_track_rhythm(stream).period, longest = 0, second = 0;
    for (uint32_t i = HTK_MAX(stream->count, NEWEST_GAPS) - NEWEST_GAPS; i < stream->count; i++) {
        second = HTK_MAX(second, HTK_MIN(longest, htk_track_gap(stream, i)->length));
        longest = HTK_MAX(longest, htk_track_gap(stream, i)->length);
    }
    return HTK_MIN(second / STREAM_PERIODS >= period ? second : period, HTK_MAX_TIME);
}

/* Reports the stream if it has been silent for too long by `time`, on the monitor's clock. */
static int blames_stream(htk_monitor *monitor, int64_t time) {
    htk_track *stream = &monitor->stream;
    if (!stream->period) stream->period = stream_period(stream);
    if (!stream->period || (time - stream->last) / STREAM_PERIODS < stream->period) return 0;
    stream->silent = 1;
    stream->silent_at = (int64_t)HTK_MIN(
        stream->last_seen + (htk_int128)STREAM_PERIODS * stream->period, HTK_MAX_TIME);
    monitor->present = stream->last;
    report(monitor, HTK_END, NULL);
    return 1;
}

static int is_due(const htk_monitor *monitor, int64_t time) {
    return monitor->heap.size && monitor->heap.at->time < time;
}

/* Reports what falls due before the clock shows `time`, which is `real`. */
static htk_status run_until(htk_monitor *monitor, int64_t time, int64_t real) {
    while (!monitor->stream.silent && is_due(monitor, time)) {
        HTK_TRY(make_room_for_events(monitor, 1));
        htk_deadline due = *monitor->heap.at;
        if (blames_stream(monitor, due.time)) break;
        htk_track *track = &monitor->tracks.at[due.id];
        track->silent = 1;
        track->silent_at = HTK_MIN(real_time(monitor, track, due.time), real);
        htk_monitor_schedule(monitor, due.id);
        report(monitor, due.id, NULL);
    }
    if (!monitor->stream.silent) monitor->present = time;
    return HTK_OK;
}

/* Lets time pass, as no row has come up to the real time `now`. */
static htk_status wait_until(htk_monitor *monitor, int64_t now) {
    const htk_track *stream = &monitor->stream;
    if (!stream->known || stream->silent || now <= stream->last_seen) return HTK_OK;
    int64_t waited = now - stream->last_seen;
    /* Rows that have dates alone may come at any hour of their day. */
    if (monitor->rules.missed_runs && stream->last_seen % HTK_DAY == 0 &&
        htk_track_rhythm(stream).period % HTK_DAY == 0)
        waited -= waited % HTK_DAY;
    if (!monitor->rules.idle_step) return run_until(monitor, clock_plus(monitor, waited), now);
    /* These steps are idle so far, and count against no item. They do against the stream. */
    htk_int128 steps = (htk_int128)step_of(monitor, now, stream->offset) - monitor->step;
    int64_t time = clock_plus(monitor, steps * monitor->rules.idle_step);
    HTK_TRY(make_room_for_events(monitor, 1));
    if (is_due(monitor, time)) blames_stream(monitor, time - 1);
    return HTK_OK;
}

int htk_monitor_list(htk_monitor *monitor, uint32_t id, int only_silent, htk_event *entry) {
    for (; id == HTK_END || id < monitor->tracks.size; id++) {
        const htk_track *track = track_of(monitor, id);
        if (!track->silent && (only_silent || id == HTK_END)) continue;
        if (!htk_monitor_remembers(monitor, track)) continue;
        *entry = event_of(monitor, id, NULL);
        entry->label = htk_dictionary_label(&monitor->labels, id, &entry->size);
        entry->standing = track->silent ? HTK_SILENT : track->limit ? HTK_WATCHED : track->standing;
        if (!track->silent) entry->time = HTK_NEVER;
        if (track->place && !monitor->stream.silent)
            entry->time = real_time(monitor, track, monitor->heap.at[track->place - 1].time);
        return 1;
    }
    return 0;
}

/* ---- Rows ---- */

/* Lists the ids of the row's items, each with room for a gap. */
static htk_status admit_items(htk_monitor *monitor, const htk_held_row *row) {
    const char *end = row->text + row->size, *joint = memchr(row->text, HTK_JOINT, row->size);
    monitor->row_ids.size = 0;
    if (!joint) return HTK_OK;
    size_t group = (size_t)(joint + 1 - row->text);
    HTK_TRY(HTK_RESERVE(monitor->budget, monitor->label, row->size + sizeof(uint64_t)));
    memset(monitor->label.at + row->size, 0, sizeof(uint64_t));
    memcpy(monitor->label.at, row->text, row->size);
    for (const char *item = joint + 1; (joint = memchr(item, HTK_JOINT, (size_t)(end - item)));
         item = joint + 1) {
        size_t size = (size_t)(joint - item);
        if (!size) continue;
        memcpy(monitor->label.at + group, item, size);
        uint32_t id;
        HTK_TRY(htk_monitor_admit(monitor, monitor->label.at, HTK_MIN(group + size, HTK_MAX_LABEL),
                                  &id));
        htk_track *track = &monitor->tracks.at[id];
        if (!htk_monitor_remembers(monitor, track))
            forget(monitor, id);
        else
            HTK_TRY(htk_track_make_room(monitor->budget, track, HTK_RECENT_GAPS));
        if (track->count && !track->weeks && monitor->rules.schedules &&
            !(track->weeks = htk_allocate_zeroed(monitor->budget, sizeof *track->weeks)))
            return HTK_NO_MEMORY;
        HTK_TRY(HTK_PUSH(monitor->budget, monitor->row_ids, id));
    }
    return HTK_OK;
}

/* A row that comes again, as when a log is read again after a restart, ends no silence. */
static int is_repeat(const htk_track *track, const htk_held_row *row) {
    return track->known && track->last_seen == row->time;
}

static void mark_seen(htk_monitor *monitor, uint32_t id, const htk_held_row *row, int64_t number) {
    htk_track *track = track_of(monitor, id);
    track->last_row = number;
    if (!track->known || row->stamp > track->stamp || track->stamp > track->last_seen)
        track->stamp = row->stamp;
    if (is_repeat(track, row)) return;
    if (track->silent) report(monitor, id, row);
    track->known = 1;
    track->silent = 0;
    track->last = monitor->present;
    track->last_seen = row->time;
    track->offset = row->offset;
}

/* The stream is back at this real time, and rests have kept to the calendar meanwhile. The outage
 * may have hidden a run, so a slow item that it kept from falling due gets a fresh start. */
static void resume(htk_monitor *monitor, int64_t time) {
    for (uint32_t id = HTK_FIRST_ID; id < monitor->tracks.size; id++) {
        htk_track *track = &monitor->tracks.at[id];
        if (!track->place || !track->weeks) continue;
        int64_t away = HTK_MIN(monitor->present - track->last, time - track->last_seen);
        int64_t limit = htk_schedule_limit(track, track->last_seen);
        int hidden = monitor->rules.missed_runs && track->period > HTK_LEEWAY && away < limit &&
                     time - track->last_seen > limit - 2 * HTK_GRACE;
        limit = hidden ? away + htk_schedule_limit(track, time)
                       : htk_schedule_limit(track, time - away);
        track->allowed = HTK_MIN(limit, HTK_MAX_TIME);
        htk_monitor_schedule(monitor, id);
    }
}

/* All that can fail comes first, and can be done again. */
static htk_status follow(htk_monitor *monitor, const htk_held_row *row) {
    const htk_watch_rules *rules = &monitor->rules;
    htk_track *stream = &monitor->stream;
    int64_t step = rules->idle_step ? step_of(monitor, row->time, row->offset) : 0;
    if (!stream->known) {
        stream->last = stream->last_seen = row->time;
        monitor->step = step;
    }
    int64_t gap = row->time - stream->last_seen;
    if (rules->idle_step) gap = step > monitor->step ? rules->idle_step : 0;
    int64_t time = clock_plus(monitor, gap), number = stream->last_row + 1;
    /* Idle steps take no time, so the outage has none to take out. */
    if (rules->idle_step && stream->silent && !is_repeat(stream, row)) {
        HTK_TRY(make_room_for_events(monitor, 1));
        report(monitor, HTK_END, row);
        stream->silent = 0;
    }
    HTK_TRY(run_until(monitor, time, row->time));
    HTK_TRY(sweep(monitor));
    HTK_TRY(admit_items(monitor, row));
    HTK_TRY(htk_track_make_room(monitor->budget, stream, HTK_RECENT_STREAM_GAPS));
    HTK_TRY(make_room_for_events(monitor, monitor->row_ids.size + 1));

    if (rules->idle_step) gap = time - stream->last;
    htk_track_add_gap(stream, rules, HTK_RECENT_STREAM_GAPS, gap, monitor->present, number);
    monitor->step = HTK_MAX(step, monitor->step);
    if (stream->silent && !is_repeat(stream, row)) resume(monitor, row->time);
    mark_seen(monitor, HTK_END, row, number);
    if (gap) stream->period = 0;
    for (size_t i = 0; i < monitor->row_ids.size; i++) {
        uint32_t id = monitor->row_ids.at[i];
        htk_track *track = &monitor->tracks.at[id];
        gap = track->known ? monitor->present - track->last : 0;
        if (!(track->weeks && htk_schedule_learn(track, row)))
            htk_track_add_gap(track, rules, HTK_RECENT_GAPS, gap, monitor->present, number);
        mark_seen(monitor, id, row, number);
        if (gap) htk_track_review(track, rules);
        if (gap) track->allowed = htk_schedule_limit(track, row->time);
        htk_monitor_schedule(monitor, id);
    }
    return HTK_OK;
}

static htk_status follow_ready(htk_monitor *monitor) {
    htk_hold *hold = monitor->hold;
    for (const htk_held_row *row; (row = htk_hold_peek(hold)); htk_hold_pop(hold))
        HTK_TRY(follow(monitor, row));
    return wait_until(monitor, hold->ready_until);
}

/* The clock is in the future and `time` is not, so it goes back to the last row that was not. */
static void rewind_clock(htk_monitor *monitor, int64_t time) {
    int64_t right = HTK_NEVER;
    for (uint32_t id = HTK_FIRST_ID; id < monitor->tracks.size; id++) {
        const htk_track *track = track_of(monitor, id);
        if (track->known && track->last_seen <= monitor->hold->rules.wall_clock)
            right = HTK_MAX(right, track->last_seen);
    }
    if (right == HTK_NEVER) right = time;
    for (uint32_t id = HTK_END; id == HTK_END || id < monitor->tracks.size; id++) {
        htk_track *track = track_of(monitor, id);
        if (track->last_seen > right) track->last_seen = track->stamp = right;
    }
    if (monitor->loaded_at == monitor->hold->state.clock) monitor->loaded_at = right;
    htk_hold_rewind(monitor->hold, right);
    resume(monitor, right);
}

/* Passes over the first row if the state has had it. The stamps of each item tell that, as its
 * clock may be slow or fast. */
static htk_status skip_repeat(htk_monitor *monitor, htk_timed_rows *rows) {
    const char *end = memchr(rows->text, '\n', rows->size);
    if (!end) return HTK_INVALID;
    htk_held_row row = {
        .time = *rows->times, .text = rows->text, .size = (size_t)(end - rows->text)};
    HTK_TRY(admit_items(monitor, &row));
    int early = row.time < monitor->loaded_at, has_right_clock = 0;
    for (size_t i = 0; i < monitor->row_ids.size; i++) {
        const htk_track *track = track_of(monitor, monitor->row_ids.at[i]);
        if (track->known ? row.time > track->stamp : !early) return HTK_OK;
        has_right_clock |= track->known && track->stamp == track->last_seen;
    }
    if (!early && !monitor->row_ids.size) return HTK_OK;
    if (has_right_clock) monitor->hold->waiting.size = 0; /* They will come again. */
    monitor->hold->state.repeats++;
    htk_drop_first_row(rows, row.size);
    return HTK_OK;
}

htk_status htk_monitor_add(htk_monitor *monitor, htk_timed_rows *rows) {
    htk_hold *hold = monitor->hold;
    HTK_TRY(follow_ready(monitor));
    for (size_t count; rows && (count = rows->count);) {
        if (htk_hold_is_future(hold, hold->state.clock, *rows->times))
            rewind_clock(monitor, *rows->times);
        if (hold->rules.many_clocks && hold->state.clock == monitor->loaded_at)
            HTK_TRY(skip_repeat(monitor, rows));
        if (rows->count == count) HTK_TRY(htk_hold_put_first(hold, rows));
        HTK_TRY(follow_ready(monitor));
    }
    return HTK_OK;
}
