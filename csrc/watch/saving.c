/* Saves and loads a monitor as words: the stream's track, then each item's label and track. What
 * is read is held to all that keeps the sums of times within range. */
#include "watch/monitor.h"

static htk_status pass_gaps(htk_budget *budget, htk_saved *words, htk_track *track, uint32_t most,
                            int64_t span) {
    int64_t count = track->count;
    HTK_TRY(htk_pass_word(words, &track->older, 0, span));
    HTK_TRY(htk_pass_word(words, &count, 0, most));
    span -= track->older;
    for (uint32_t i = 0; i < count; i++) {
        if (words->in) HTK_TRY(htk_track_make_room(budget, track, most));
        if (words->in) track->count++;
        htk_recent_gap *gap = htk_track_gap(track, i);
        HTK_TRY(htk_pass_word(words, &gap->length, 1, span));
        HTK_TRY(htk_pass_time(words, &gap->began));
        span -= gap->length;
    }
    return HTK_OK;
}

/* `newest` is the latest that it can have been seen, by both clocks. */
static htk_status pass_track(htk_saved *words, htk_track *track, const htk_track *newest) {
    HTK_TRY(htk_pass_word(words, &track->known, 0, 1));
    HTK_TRY(htk_pass_word(words, &track->proven, 0, 1));
    HTK_TRY(htk_pass_word(words, &track->silent, 0, 1));
    HTK_TRY(htk_pass_word(words, &track->last, -HTK_MAX_TIME, newest->last));
    HTK_TRY(htk_pass_word(words, &track->last_seen, -HTK_MAX_TIME, newest->last_seen));
    HTK_TRY(htk_pass_amount(words, &track->last_row));
    HTK_TRY(htk_pass_offset(words, &track->offset));
    HTK_TRY(htk_pass_amount(words, &track->period));
    HTK_TRY(htk_pass_amount(words, &track->limit));
    return htk_pass_time(words, &track->silent_at);
}

static htk_status pass_schedule(htk_monitor *monitor, htk_saved *words, htk_track *track) {
    int64_t has_weeks = track->weeks != NULL, most = 2 * (HTK_MAX_TIME / HTK_SLOT);
    if (words->is_old) {
        track->allowed = track->limit;
        track->stamp = track->last_seen;
        return HTK_OK;
    }
    HTK_TRY(htk_pass_time(words, &track->stamp));
    HTK_TRY(htk_pass_amount(words, &track->allowed));
    HTK_TRY(htk_pass_amount(words, &track->score));
    HTK_TRY(htk_pass_word(words, &track->pace, HTK_BY_PERIOD, HTK_BY_MONTH));
    HTK_TRY(htk_pass_word(words, &has_weeks, 0, monitor->rules.schedules));
    if (!has_weeks) return HTK_OK;
    if (words->in && !(track->weeks = htk_allocate(monitor->budget, sizeof *track->weeks)))
        return HTK_NO_MEMORY;
    HTK_TRY(htk_pass_word(words, &track->weeks->first, -most, most));
    for (size_t i = 0; i < HTK_RING_WORDS; i++)
        HTK_TRY(htk_pass_word(words, (int64_t *)&track->weeks->came[i], INT64_MIN, INT64_MAX));
    return htk_pass_word(words, &track->weeks->last, -most, most);
}

static htk_status pass_item(htk_monitor *monitor, htk_saved *words, uint32_t id) {
    uint32_t label_size = 0;
    const char *label = htk_dictionary_label(&monitor->labels, id, &label_size);
    size_t size = label_size;
    HTK_TRY(htk_pass_text(words, &label, &size));
    if (words->in) {
        HTK_TRY(htk_monitor_admit(monitor, label, size, &id));
        if (monitor->tracks.at[id].known) return HTK_INVALID;
    }
    htk_track *track = &monitor->tracks.at[id];
    HTK_TRY(pass_track(words, track, &monitor->stream));
    if (!track->known || !monitor->stream.known) return HTK_INVALID;
    HTK_TRY(pass_gaps(monitor->budget, words, track, HTK_RECENT_GAPS, track->last + HTK_MAX_TIME));
    if (words->in && !track->limit) htk_track_review(track, &monitor->rules);
    HTK_TRY(pass_schedule(monitor, words, track));
    if (words->in) htk_monitor_schedule(monitor, id);
    return HTK_OK;
}

static htk_status pass_monitor(htk_monitor *monitor, htk_saved *words) {
    htk_track *stream = &monitor->stream;
    const htk_track newest = {.last = HTK_MAX_TIME, .last_seen = HTK_MAX_TIME};
    HTK_TRY(pass_track(words, stream, &newest));
    if (stream->known && stream->last_seen != monitor->hold->let_go) return HTK_INVALID;
    int64_t end = monitor->rules.idle_step ? stream->last : stream->last_seen;
    HTK_TRY(pass_gaps(monitor->budget, words, stream, HTK_RECENT_STREAM_GAPS, end + HTK_MAX_TIME));
    if (!stream->known && (stream->count || stream->older || stream->silent)) return HTK_INVALID;
    HTK_TRY(htk_pass_word(words, &monitor->step, INT64_MIN, INT64_MAX));
    HTK_TRY(htk_pass_word(words, &monitor->present, stream->last, HTK_MAX_TIME));
    if (!stream->silent) stream->period = 0;
    while (words->in && words->done < words->count) HTK_TRY(pass_item(monitor, words, HTK_END));
    for (uint32_t id = HTK_FIRST_ID; !words->in && id < monitor->tracks.size; id++)
        if (htk_monitor_remembers(monitor, &monitor->tracks.at[id])) pass_item(monitor, words, id);
    return HTK_OK;
}

size_t htk_monitor_export(htk_monitor *monitor, int64_t *out) {
    htk_saved words = {.out = out};
    pass_monitor(monitor, &words);
    return words.done;
}

htk_status htk_monitor_import(htk_monitor *monitor, const int64_t *in, size_t count, int is_old) {
    htk_saved words = {.in = in, .count = count, .is_old = is_old};
    monitor->loaded_at = monitor->hold->state.clock;
    return pass_monitor(monitor, &words);
}
