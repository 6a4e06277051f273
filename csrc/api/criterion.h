/* A criterion is what it takes to be regular. It says what a tally holds and how it is judged. */

#define HTK_NO_LIMIT 9223372036854775807

typedef enum { HTK_STRICT, HTK_TOLERANT, HTK_IN_SPELLS } htk_kind;

/* An itemset that is past one of these in any part of the stream fails, as its supersets do. */
typedef struct {
    int64_t gap, overtime, lateness;
} htk_limits;

/* Make one with a function below. */
typedef struct {
    int64_t kind;       /* This is an htk_kind. */
    int64_t start, end; /* Gaps lie between these times. */
    int64_t max_gap;    /* A longer gap is a lapse. */
    htk_limits limits;
    int64_t min_on_time;
    int64_t min_count, min_duration; /* Each spell must reach these. */
    int64_t min_spells, max_duration;
} htk_criterion;

/* No gap may be a lapse. */
htk_criterion htk_strict(int64_t start, int64_t end, int64_t max_gap);
/* Lapses may pass max_gap by `overtime` in all, and by `slack` less what shorter gaps make up for.
 * At least `min_on_time` gaps between occurrences must be no lapses. */
htk_criterion htk_tolerant(int64_t start, int64_t end, int64_t max_gap, int64_t overtime,
                           int64_t slack, int64_t min_on_time);
/* At least `min_spells` runs without a lapse are spells: they have `min_count` occurrences and last
 * `min_duration`. Together they last at most `max_duration`. */
htk_criterion htk_in_spells(int64_t start, int64_t end, int64_t max_gap, int64_t min_count,
                            int64_t min_duration, int64_t min_spells, int64_t max_duration);

/* An itemset's tally over a range of tids is this many words. All zero is that of no tids, and the
 * first word is the support. */
size_t htk_tally_width(const htk_criterion *criterion);
/* Appends the i-th of `later` to the one at places[i]. Untimed tids move up by `shift`. */
void htk_tallies_join(const htk_criterion *criterion, int64_t *into, const uint32_t *places,
                      const int64_t *later, size_t count, int64_t shift);
/* Sets the i-th of `into` to the one at places[i]. */
void htk_tallies_pick(const htk_criterion *criterion, int64_t *into, const int64_t *from,
                      const uint32_t *places, size_t count);

typedef enum {
    HTK_REJECTED, /* Every superset is rejected too. */
    HTK_WANTED,
    HTK_ON_THE_WAY /* It is not an answer, but a superset may be. */
} htk_verdict;

#define HTK_MEASURES 3
enum { HTK_OVERTIME, HTK_LATENESS, HTK_ON_TIME };              /* Tolerance has these. */
enum { HTK_SPELL_COUNT, HTK_SPELL_DURATION, HTK_OCCURRENCES }; /* Spells have these. */

/* A tally of the whole stream comes to these. No superset has a better score or regularity. */
typedef struct {
    int64_t support;
    int64_t score; /* It ranks by this: its support, or the part of that in spells. */
    int64_t regularity;
    int64_t measures[HTK_MEASURES]; /* A strict criterion has none. */
    htk_verdict verdict;
} htk_figures;

htk_figures htk_judge(const htk_criterion *criterion, const int64_t *tally);
