/* Keeps one item's recent gaps, and judges whether they make it worth watching. */
#include "watch/monitor.h"

#define PROVEN_PERIODS 10

htk_status htk_track_make_room(htk_budget *budget, htk_track *track, uint32_t most) {
    if (track->count < track->capacity || track->count == most) return HTK_OK;
    uint32_t capacity = HTK_MAX(4 * track->capacity, 4);
    htk_recent_gap *gaps = htk_allocate(budget, capacity * sizeof *gaps);
    if (!gaps) return HTK_NO_MEMORY;
    for (uint32_t i = 0; i < track->count; i++) gaps[i] = *htk_track_gap(track, i);
    htk_release(budget, track->gaps);
    track->gaps = gaps;
    track->capacity = capacity;
    track->first = 0;
    return HTK_OK;
}

static int64_t drop_oldest(htk_track *track) {
    track->count--;
    return track->gaps[track->first++ & (track->capacity - 1)].length;
}

void htk_track_add_gap(htk_track *track, const htk_watch_rules *rules, uint32_t most,
                       int64_t length, int64_t time, int64_t row) {
    if (!length) return;
    if (track->count == most) track->older += drop_oldest(track);
    int64_t began = rules->window_rows ? track->last_row : track->last;
    *htk_track_gap(track, track->count++) = (htk_recent_gap){length, began};
    int64_t window = rules->window_rows + rules->window_time, now = rules->window_rows ? row : time;
    while (window && track->count && now - htk_track_gap(track, 0)->began >= window) {
        drop_oldest(track);
        track->older = 0;
    }
}

htk_rhythm htk_track_rhythm(const htk_track *track) {
    int64_t lengths[HTK_RECENT_STREAM_GAPS];
    for (uint32_t i = 0; i < track->count; i++) lengths[i] = htk_track_gap(track, i)->length;
    return htk_rhythm_of(lengths, track->count);
}

/* The older gaps count toward the life, or a quick item would never reach a long limit. They have
 * no say in the steadiness, so that is asked apart. */
void htk_track_review(htk_track *track, const htk_watch_rules *rules) {
    htk_rhythm_limits only_steady = rules->limits, only_limit = rules->limits;
    only_steady.periods[0] = only_steady.periods[1] = 1;
    only_limit.steadiness[0] = 0;
    htk_rhythm rhythm = htk_track_rhythm(track);
    int steady = htk_allowed_silence(rhythm, &only_steady) != 0;
    rhythm.life += track->older;
    int64_t limit = steady ? htk_allowed_silence(rhythm, &only_limit) : 0;
    track->standing = !steady && track->count > 2 ? HTK_UNSTEADY : HTK_TOO_NEW;
    if (steady && only_limit.gap && rhythm.period > only_limit.gap) track->standing = HTK_TOO_SLOW;
    if (track->weeks) limit = htk_schedule_review(track, rules, rhythm, limit);
    if (!limit && track->proven) return;
    track->limit = HTK_MIN(limit, HTK_MAX_TIME);
    track->period = HTK_MIN(rhythm.period, HTK_MAX_TIME);
    track->proven |= limit && rhythm.life / PROVEN_PERIODS >= rhythm.period;
}
