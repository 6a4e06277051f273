#include "base/criterion.h"

static int64_t capped(htk_int128 value) { return (int64_t)HTK_MIN(value, HTK_NO_LIMIT); }

static int64_t divided_up(int64_t amount, int64_t unit) {
    return amount < 1 || unit < 1 ? 0 : (amount - 1) / unit + 1;
}

/* ---- Tolerance. A gap's excess is its length less max_gap, so only a lapse's is above 0. ---- */

/* These figures cover the gaps between occurrences. All zero is a run without a lapse. */
typedef struct {
    int64_t count, overtime;
    /* These are the largest sums of excesses: of the first gaps, the last, and any neighbours. */
    int64_t opening, closing, lateness;
} lapses;

static htk_int128 excess_of(const htk_criterion *criterion, int64_t from, int64_t to,
                            int64_t gaps) {
    return (htk_int128)to - from - (htk_int128)gaps * criterion->max_gap;
}

static void join_lapses(const htk_criterion *criterion, htk_tally *into, htk_summary next,
                        lapses later) {
    const htk_summary *seen = &into->seen;
    lapses *sofar = (lapses *)into->more;
    htk_int128 between = excess_of(criterion, seen->last, next.first, 1);
    htk_int128 up_to_next = excess_of(criterion, seen->first, next.first, seen->support);
    htk_int128 from_last = excess_of(criterion, seen->last, next.last, next.support);
    htk_int128 across = sofar->closing + between + later.opening;
    *sofar = (lapses){sofar->count + later.count + (between > 0),
                      capped((htk_int128)sofar->overtime + later.overtime + HTK_MAX(between, 0)),
                      capped(HTK_MAX(sofar->opening, up_to_next + later.opening)),
                      capped(HTK_MAX(later.closing, sofar->closing + from_last)),
                      capped(HTK_MAX(HTK_MAX(sofar->lateness, later.lateness), across))};
    into->given_up |= sofar->overtime > criterion->limits.overtime ||
                      sofar->lateness > criterion->limits.lateness;
}

/* Takes in the gaps from `from` and up to `to` too. Returns whether the lapses are past a limit. */
static int measure_lapses(const htk_criterion *criterion, const htk_tally *tally, int64_t from,
                          int64_t to, int64_t *measures) {
    const htk_summary *seen = &tally->seen;
    const lapses *inner = (const lapses *)tally->more;
    htk_int128 all = excess_of(criterion, from, to, seen->support + 1);
    htk_int128 first = seen->support ? excess_of(criterion, from, seen->first, 1) : all;
    htk_int128 last = seen->support ? excess_of(criterion, seen->last, to, 1) : 0;
    htk_int128 at_an_end = HTK_MAX(first + inner->opening, inner->closing + last);
    measures[HTK_OVERTIME] = capped(inner->overtime + HTK_MAX(first, 0) + HTK_MAX(last, 0));
    measures[HTK_LATENESS] = capped(HTK_MAX(HTK_MAX(inner->lateness, all), at_an_end));
    measures[HTK_ON_TIME] = HTK_MAX(seen->support - 1, 0) - inner->count;
    return measures[HTK_OVERTIME] > criterion->limits.overtime ||
           measures[HTK_LATENESS] > criterion->limits.lateness;
}

void htk_tally_check(const htk_criterion *criterion, htk_tally *tally, int64_t from, int64_t to) {
    int64_t measures[HTK_MEASURES];
    tally->given_up |=
        htk_silence_is_fatal(criterion, htk_regularity(&tally->seen, from, to)) ||
        (criterion->kind == HTK_TOLERANT && measure_lapses(criterion, tally, from, to, measures));
}

/* ---- Spells. A superset's lie inside its subset's, so their occurrences bound its score. ---- */

typedef struct {
    int64_t count, duration;
} run;

typedef struct {
    run head, tail; /* They may go on in the next range, and are the same if there is no lapse. */
    int64_t spells; /* So many lie between those two. */
    run in_spells;
} runs;

static void close_run(const htk_criterion *criterion, runs *all, run ended) {
    if (!htk_is_spell(criterion, ended.count, ended.duration)) return;
    all->spells++;
    all->in_spells.count += ended.count;
    all->in_spells.duration += ended.duration;
}

static void join_runs(const htk_criterion *criterion, htk_tally *into, htk_summary next,
                      runs later) {
    runs *all = (runs *)into->more;
    int tail_is_head = all->head.count == into->seen.support;
    int head_is_tail = later.head.count == next.support;
    int64_t gap = next.first - into->seen.last;
    all->spells += later.spells;
    all->in_spells.count += later.in_spells.count;
    all->in_spells.duration += later.in_spells.duration;
    if (gap > criterion->max_gap) {
        if (!tail_is_head) close_run(criterion, all, all->tail);
        if (!head_is_tail) close_run(criterion, all, later.head);
        all->tail = later.tail;
        return;
    }
    run both = {all->tail.count + later.head.count, all->tail.duration + gap + later.head.duration};
    if (tail_is_head) all->head = both;
    if (!tail_is_head && !head_is_tail) close_run(criterion, all, both);
    all->tail = head_is_tail ? both : later.tail;
}

static void judge_spells(const htk_criterion *criterion, const htk_tally *tally,
                         htk_figures *figures) {
    runs all = *(const runs *)tally->more;
    close_run(criterion, &all, all.head);
    if (all.head.count < tally->seen.support) close_run(criterion, &all, all.tail);
    figures->score = all.in_spells.count;
    figures->measures[HTK_SPELL_COUNT] = all.spells;
    figures->measures[HTK_SPELL_DURATION] = all.in_spells.duration;
    figures->measures[HTK_OCCURRENCES] = tally->seen.support;
    if (figures->score < htk_least_score(criterion))
        figures->verdict = HTK_REJECTED;
    else if (all.spells < criterion->min_spells || all.in_spells.duration > criterion->max_duration)
        figures->verdict = HTK_ON_THE_WAY;
}

/* ---- Every kind ---- */

htk_criterion htk_strict(int64_t start, int64_t end, int64_t max_gap) {
    htk_limits limits = {max_gap, HTK_NO_LIMIT, HTK_NO_LIMIT};
    return (htk_criterion){HTK_STRICT, start, end, max_gap, .limits = limits};
}

htk_criterion htk_tolerant(int64_t start, int64_t end, int64_t max_gap, int64_t overtime,
                           int64_t slack, int64_t min_on_time) {
    htk_limits limits = {capped((htk_int128)max_gap + HTK_MIN(overtime, slack)), overtime, slack};
    return (htk_criterion){HTK_TOLERANT, start, end, max_gap, limits, .min_on_time = min_on_time};
}

htk_criterion htk_in_spells(int64_t start, int64_t end, int64_t max_gap, int64_t min_count,
                            int64_t min_duration, int64_t min_spells, int64_t max_duration) {
    htk_criterion criterion = {HTK_IN_SPELLS, start, end, max_gap, .limits = HTK_NO_LIMITS};
    int64_t needed = capped((htk_int128)divided_up(min_duration, max_gap) + 1);
    criterion.min_count = HTK_MAX(min_count, needed);
    criterion.min_duration = min_duration;
    criterion.min_spells = min_spells;
    criterion.max_duration = max_duration;
    return criterion;
}

size_t htk_tally_width(const htk_criterion *criterion) {
    return HTK_WORDS(htk_tally) + (criterion->kind == HTK_TOLERANT    ? HTK_WORDS(lapses)
                                   : criterion->kind == HTK_IN_SPELLS ? HTK_WORDS(runs)
                                                                      : 0);
}

/* `more` is that of the later tally. */
static void join(const htk_criterion *criterion, htk_tally *into, htk_summary next,
                 const void *more) {
    if (!into->seen.support && next.support)
        memcpy(into->more, more, htk_tally_width(criterion) * sizeof(int64_t) - sizeof *into);
    else if (next.support && criterion->kind == HTK_TOLERANT)
        join_lapses(criterion, into, next, *(const lapses *)more);
    else if (next.support && criterion->kind == HTK_IN_SPELLS)
        join_runs(criterion, into, next, *(const runs *)more);
    htk_summary_join(&into->seen, next);
}

void htk_tally_join_run(const htk_criterion *criterion, htk_tally *tally, htk_summary next) {
    run whole = {next.support, next.last - next.first};
    if (criterion->kind == HTK_TOLERANT)
        join(criterion, tally, next, &(lapses){0});
    else
        join(criterion, tally, next, &(runs){.head = whole, .tail = whole});
}

int htk_tally_complete(const htk_criterion *criterion, htk_tally *tally) {
    htk_summary seen = tally->seen;
    if (htk_silence_is_fatal(criterion, seen.longest)) return tally->given_up = 1;
    tally->seen = (htk_summary){0};
    if (seen.longest > criterion->max_gap) return 0;
    htk_tally_join_run(criterion, tally, seen);
    return 1;
}

void htk_tally_join(const htk_criterion *criterion, htk_tally *into, const htk_tally *later,
                    int64_t shift) {
    join(criterion, into, htk_summary_shifted(later->seen, shift), later->more);
    into->given_up |= later->given_up;
}

void htk_tallies_join(const htk_criterion *criterion, int64_t *into, const uint32_t *places,
                      const int64_t *later, size_t count, int64_t shift) {
    size_t width = htk_tally_width(criterion);
    for (size_t i = 0; i < count; i++)
        htk_tally_join(criterion, htk_tally_at(into, width, places[i]),
                       (const htk_tally *)(later + i * width), shift);
}

void htk_tallies_pick(const htk_criterion *criterion, int64_t *into, const int64_t *from,
                      const uint32_t *places, size_t count) {
    size_t width = htk_tally_width(criterion);
    for (size_t i = 0; i < count; i++)
        memcpy(into + i * width, from + places[i] * width, width * sizeof *into);
}

int64_t htk_least_score(const htk_criterion *criterion) {
    if (criterion->kind == HTK_IN_SPELLS)
        return HTK_MAX(capped((htk_int128)criterion->min_spells * criterion->min_count), 1);
    /* s occurrences leave s + 1 gaps, which have to span the stream. */
    int64_t span = criterion->end - criterion->start;
    int64_t least = HTK_MAX(divided_up(span, criterion->limits.gap) - 1, 1);
    if (criterion->kind != HTK_TOLERANT) return least;
    int64_t forgiven = HTK_MIN(criterion->limits.overtime, criterion->limits.lateness);
    least = HTK_MAX(least, divided_up(span - forgiven, criterion->max_gap) - 1);
    return HTK_MAX(least, capped((htk_int128)criterion->min_on_time + 1));
}

htk_figures htk_judge(const htk_criterion *criterion, const int64_t *words) {
    const htk_tally *tally = (const htk_tally *)words;
    int64_t support = tally->seen.support;
    int64_t regularity = htk_regularity(&tally->seen, criterion->start, criterion->end);
    int fails = tally->given_up || support < 1 || htk_silence_is_fatal(criterion, regularity);
    htk_verdict verdict = fails ? HTK_REJECTED : HTK_WANTED;
    /* Figures that are made in place save a copy, which would cost more than the rest. */
    if (!htk_minds_lapses(criterion))
        return (htk_figures){support, support, regularity, {0}, verdict};
    htk_figures figures = {support, support, regularity, {0}, verdict};
    if (criterion->kind == HTK_IN_SPELLS)
        judge_spells(criterion, tally, &figures);
    else if (measure_lapses(criterion, tally, criterion->start, criterion->end, figures.measures) ||
             figures.measures[HTK_ON_TIME] < criterion->min_on_time)
        fails = 1;
    if (fails) figures.verdict = HTK_REJECTED;
    return figures;
}
