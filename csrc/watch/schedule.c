/* The calendar adds two things to an item's period: its rests, and runs that it must not miss. */
#include "watch/monitor.h"

/* A run at the time that the last weeks foretold scores 1, and any other costs more. Items that
 * come by chance stay far from the score at which one keeps to the week. */
#define MISS_COST 4
#define WEEKLY_SCORE 12
#define TOP_SCORE 16

/* Returns whether a gap is long beside the usual ones, and does more than part two short bursts. */
static int interrupts(const htk_track *track, int64_t gap) {
    int64_t count = 0, sum = 0;
    for (uint32_t i = 0; i < track->count; i++) {
        int64_t length = htk_track_gap(track, i)->length;
        if (length >= gap - gap / 6) continue;
        count++;
        sum += length;
    }
    return 2 * count >= track->count && (sum > gap / 100 || count == HTK_RECENT_GAPS);
}

int htk_schedule_learn(htk_track *track, const htk_held_row *row) {
    int64_t from = htk_wall_time(track->last_seen, (int32_t)track->offset);
    int64_t to = htk_wall_time(row->time, (int32_t)row->offset);
    int64_t gap = (int64_t)HTK_MIN((htk_int128)to - from, HTK_MAX_TIME);
    htk_weeks_mark(track->weeks, from);
    int64_t wait = gap > 3 * HTK_SLOT ? htk_weeks_wait(track->weeks, from, gap / 4) : 0;
    if (wait) {
        track->score += gap > wait - HTK_SLOT && gap < wait + 2 * HTK_SLOT ? 1 : -MISS_COST;
        track->score = HTK_MIN(HTK_MAX(track->score, 0), TOP_SCORE);
    }
    int rest = wait > gap - gap / 4 && wait - gap < gap / 4 && interrupts(track, gap);
    if (rest && track->pace == HTK_BY_PERIOD) track->pace = HTK_WITH_RESTS;
    htk_weeks_mark(track->weeks, to);
    return rest;
}

/* Returns the limit of an item that comes once a month, or else 0. One that keeps to a weekday,
 * such as the first or the last Monday, takes five weeks if four would end in the wrong week. */
static int64_t monthly_limit(const htk_track *track) {
    int64_t months = 0, on_weekday = 0;
    for (uint32_t i = 0; i < track->count; i++) {
        int64_t days = (htk_track_gap(track, i)->length + HTK_DAY / 2) / HTK_DAY;
        if (days >= 26 && days <= 35) months++;
        if (days == 28 || days == 35) on_weekday++;
    }
    if (months < 3 || 4 * months < 3 * track->count) return 0;
    if (on_weekday < months) return 5 * HTK_WEEK - HTK_DAY / 2;
    int64_t day = htk_wall_time(track->last_seen, (int32_t)track->offset) / HTK_DAY;
    int week = htk_day_of_month(day) / 7;
    int nth_moves = week < 4 && htk_day_of_month(day + 28) / 7 != week;
    int last_moves = htk_day_of_month(day + 7) < 7 && htk_day_of_month(day + 35) >= 7;
    return (nth_moves || last_moves ? 5 : 4) * HTK_WEEK + HTK_GRACE;
}

int64_t htk_schedule_review(htk_track *track, const htk_watch_rules *rules, htk_rhythm rhythm,
                            int64_t limit) {
    int64_t period = rhythm.period, stray = HTK_MAX(rhythm.most_under, rhythm.most_over), month;
    int slow = period > HTK_LEEWAY, steady = limit != 0;
    int punctual = steady && rhythm.steady_gaps >= 3 && stray <= period / 8;
    int exact = punctual && stray <= HTK_LEEWAY && rhythm.gaps - rhythm.steady_gaps <= 2;
    /* A quick item is never held to the week for a passing upset, as its own limit is shorter. */
    int quick = (steady && !slow) || (track->proven && track->period <= HTK_LEEWAY);
    htk_int128 periods = (htk_int128)period * rules->limits.periods[0] / rules->limits.periods[1];
    int64_t least = rules->missed_runs ? HTK_GRACE : (int64_t)HTK_MIN(periods, HTK_MAX_TIME);
    if (slow && (month = monthly_limit(track))) {
        track->pace = HTK_BY_MONTH;
        return rules->missed_runs ? month : least;
    }
    if (track->score >= WEEKLY_SCORE && period && !exact && !quick) {
        track->pace = HTK_BY_WEEK;
        return least;
    }
    if (steady && track->pace != HTK_WITH_RESTS) track->pace = HTK_BY_PERIOD;
    if (punctual && slow && rules->missed_runs)
        return period + HTK_MAX(HTK_GRACE, stray + stray / 4);
    return limit;
}

int64_t htk_schedule_limit(const htk_track *track, int64_t since) {
    if (!track->limit || !track->weeks) return track->limit;
    int64_t time = htk_wall_time(since, (int32_t)track->offset);
    if (track->pace != HTK_BY_WEEK)
        return htk_weeks_limit(track->weeks, time, track->period, track->limit);
    int64_t wait = htk_weeks_wait(track->weeks, time, HTK_LEEWAY);
    return HTK_MAX(track->limit, (wait ? wait : HTK_WEEK) + HTK_GRACE);
}
