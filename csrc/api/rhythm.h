/* Periods, and what is overdue. */

/* The definitions are in docs/rhythms.md. All zero where no gap is above 0. */
typedef struct {
    int64_t life, period;
    int64_t steady; /* the part of the life in gaps from 0.8 to 1.2 periods long */
} htk_rhythm;

/* What a rhythm must be like to be trusted, and how long a silence it then allows. Fractions are
 * a numerator and a denominator, so that every comparison is exact. */
typedef struct {
    int64_t gap;           /* the limit, unless there is a number of periods */
    int64_t periods[2];    /* the limit in periods; a numerator of 0 for none */
    int64_t steadiness[2]; /* the least that passes */
} htk_patience;

/* An itemset, and how it recurs. */
typedef struct {
    const uint32_t *items; /* ids */
    uint32_t length;
    htk_summary summary;
    htk_rhythm rhythm;
    int64_t last_seen; /* as it was fed, where summary.last is on the query's clock */
} htk_recurrence;

/* Fills in the rest of one whose items are set, and differ. The miner must be prepared. */
htk_status htk_recurrence_measure(const htk_miner *miner, const htk_span *span,
                                  htk_recurrence *itemset);

/* Asks for the itemsets that have a limit and no subset that is an answer. */
typedef struct {
    int64_t k; /* or HTK_ALL. Those that tie with the k-th in support come too */
    int64_t min_support;
    uint32_t max_length; /* 1 unless `overdue` */
    htk_patience patience;
    int overdue; /* only those that at `now` have been silent for longer than their limit */
    int64_t now;
} htk_rhythm_query;

typedef struct {
    int done;
    uint32_t gave_up_at; /* the length at which there were too many candidates, or 0 */
    int64_t counted, measured;
    const htk_recurrence *answers; /* once done: in rank order, with ids for labels */
    size_t count;
} htk_rhythm_progress;

typedef struct htk_rhythms htk_rhythms;

/* `items` are the miner's strict tallies, and must outlive it. Zero one to exclude it. */
htk_status htk_rhythms_new(const htk_miner *miner, const htk_span *span,
                           const htk_rhythm_query *query, const int64_t *items,
                           htk_rhythms **rhythms);
void htk_rhythms_free(htk_rhythms *rhythms);
/* Judges some more candidates. After a failure it may only be freed. */
htk_status htk_rhythms_step(htk_rhythms *rhythms);
const htk_rhythm_progress *htk_rhythms_progress(const htk_rhythms *rhythms);
