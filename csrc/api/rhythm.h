/* Finds periods, what is overdue, and holes. */

/* The definitions are in docs/rhythms.md. A rhythm is all zero if no gap is above 0. */
typedef struct {
    int64_t life, period;
    int64_t steady;                /* So much of the life is in gaps of 0.8 to 1.2 periods. */
    int64_t gaps, steady_gaps;     /* So many gaps make up `life` and `steady`. */
    int64_t most_under, most_over; /* The steady gaps stray this far from the period. */
} htk_rhythm;

/* Limits say what a rhythm must be like to be trusted, and how long a silence it then allows.
 * Fractions are a numerator and a denominator, so that every comparison is exact. */
typedef struct {
    int64_t gap;           /* This is the limit, unless there is a number of periods. */
    int64_t periods[2];    /* This is the limit in periods, unless its numerator is 0. */
    int64_t steadiness[2]; /* A rhythm must be at least this steady. */
} htk_rhythm_limits;

/* A sieve finds a rhythm in constant memory, from the same occurrences shown to it several times.
 * Each pass narrows the range in which the period lies, and the last adds up the steady gaps. */
typedef struct {
    htk_rhythm rhythm;
    int64_t seen, first, last, longest, above_zero; /* These cover the present pass. */
    int64_t low, high, below; /* These are the range, and the sum of the gaps under it. */
    int64_t outage;           /* The last pass has yet to pass over this gap. */
    int64_t shift, sums[512]; /* The gaps are summed in equal parts of the range. */
} htk_sieve;

/* Starts a sieve for gaps of which none is above `longest`. */
void htk_sieve_begin(htk_sieve *sieve, int64_t longest);
/* Shows a sieve the occurrences, in one partition, of the itemset of all the tracer's ids. */
htk_status htk_tracer_sieve(htk_tracer *tracer, size_t partition, htk_sieve *sieve);
/* Returns whether the rhythm is now known. */
int htk_sieve_end_pass(htk_sieve *sieve);

/* Asks for the itemsets that have a limit and no subset that is an answer. */
typedef struct {
    int64_t k; /* This may be HTK_ALL. Those that tie with the k-th in support come too. */
    int64_t min_support;
    uint32_t max_length; /* It is 1 unless `overdue`. */
    htk_rhythm_limits limits;
    int overdue; /* Only those come that at `now` have been silent for longer than their limit. */
    int64_t now;
    int census; /* Every item that may have three gaps is measured, whatever `min_support`. */
    const htk_calendar *local; /* Its step is a microsecond. It is NULL unless itemsets may rest. */
    /* Nothing bounds the number of itemsets of three or more. They may take about so many
     * nanoseconds in a short stream, and more in a long one. */
    int64_t most_work;
} htk_rhythm_query;

typedef struct {
    int done;
    uint32_t gave_up_at; /* Unless it is 0, this length had too many candidates. */
    int64_t counted, measured;
    int64_t items, judged; /* In a census, so many occur, and so many have three gaps or more. */
    int64_t answers, answer_items; /* These are set once it is done. */
} htk_rhythm_progress;

typedef struct {
    int64_t support, silence, period;
    int64_t last_seen; /* This is a date. */
    double steadiness;
    int64_t life, gaps, steady_gaps, spread; /* The spread is that of the steady gaps. */
} htk_rhythm_row;

typedef struct htk_rhythms htk_rhythms;

/* `items` are the miner's strict tallies, and must outlive the handle. Zero one to exclude it. */
htk_status htk_rhythms_new(const htk_miner *miner, const htk_span *span,
                           const htk_rhythm_query *query, const int64_t *items,
                           htk_rhythms **rhythms);
/* Judges some more candidates. After a failure the handle may only be freed. */
htk_status htk_rhythms_step(htk_rhythms *rhythms);
const htk_rhythm_progress *htk_rhythms_progress(const htk_rhythms *rhythms);
/* Copies the answers in rank order, with ids for labels. Itemset i has the ids items[bounds[i]] up
 * to items[bounds[i + 1]]. */
void htk_rhythms_answers(const htk_rhythms *rhythms, htk_rhythm_row *rows, int64_t *bounds,
                         uint32_t *items);

/* A hole lies between the occurrences a and b, which count from 0. */
typedef struct {
    int64_t a, b, seen, expected, depth;
} htk_hole;

/* Takes the ascending numbers of the transactions that hold an itemset, and gives its holes of at
 * most `longest` transactions, deepest first. `*found` is at first the room for them, of which
 * 2 * count / min_depth + 1 is always enough. */
htk_status htk_find_holes(htk_budget *budget, const int64_t *numbers, int64_t count,
                          int64_t min_depth, int64_t longest, htk_hole *holes, size_t *found);
