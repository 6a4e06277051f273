/* Looks at a miner's stream: its items, and the way of one itemset through it. */

/* A span is the transactions that a query sees: all, or the window. */
typedef struct {
    int64_t from, to;
    int64_t start, end; /* These are the first and last one's times, or if untimed, from and to. */
} htk_span;

/* Makes the open partition countable. The functions below need this call, and no feeding since. */
htk_status htk_miner_prepare(htk_miner *miner, htk_span *span);
/* Gives a tid's time, in a stream that has times. */
htk_status htk_miner_time_of(const htk_miner *miner, int64_t tid, int64_t *time);
/* From now on a transaction's time is its step's number times the step. The
 * steps that hold one of the span's are numbered from `*number` + 1, and it ends as the last one's.
 * The calendar must last until htk_miner_keep_idle, which htk_miner_prepare calls too. */
htk_status htk_miner_skip_idle(htk_miner *miner, const htk_span *span, const htk_calendar *calendar,
                               int64_t *number);
void htk_miner_keep_idle(htk_miner *miner);
/* Fills state.ids tallies. An item that is not tracked well enough for the criterion is given up,
 * with support 0. */
htk_status htk_miner_tally(const htk_miner *miner, const htk_span *span,
                           const htk_criterion *criterion, int64_t *items);

/* Returns the nearest tid at which a partition ends, where threads do best to split a range. */
int64_t htk_miner_boundary_near(const htk_miner *miner, int64_t tid);

typedef struct {
    uint64_t normal_ints, interval_ints, bitmap_bytes;
} htk_storage;

void htk_miner_storage(const htk_miner *miner, htk_storage *storage);

/* Itemset i is items[bounds[i]] up to items[bounds[i + 1]]. */
typedef struct {
    size_t count;
    const int64_t *bounds;
    const uint32_t *items;
} htk_itemsets;

/* These are one itemset's tids in one partition (there are state.partitions, then the open one). */
typedef struct {
    int64_t base;        /* A local tid plus this is the stream's. */
    const int32_t *tids; /* They are local, in hybrid form, and last until the next call. */
    size_t size;
} htk_tids;

/* A gap's length is in times, and its ends are dates. They differ only if idle time is skipped. */
typedef struct {
    int64_t length, begin, end;
} htk_gap;

/* A trace is what htk_tracer_follow gathers, partition by partition and shard by shard. */
typedef struct {
    int64_t start, end;           /* The bins lie between these dates. */
    int64_t last_time, last_date; /* These are the last occurrence's, or the stream's start. */
    int64_t first_date, support;
    int64_t shortest; /* No gap above 0 between two occurrences is shorter. */
    int64_t gap_room, gap_count, bin_count;
} htk_trace;

typedef struct {
    int64_t start, end, count; /* These are its first and last dates, and its occurrences. */
    int64_t first_time, last_time;
} htk_spell;

typedef struct htk_tracer htk_tracer;

/* A tracer follows itemsets of these distinct ids. An untimed shard's tids move up by `shift`. */
htk_status htk_tracer_new(const htk_miner *miner, const htk_span *span, const uint32_t *ids,
                          size_t count, int64_t shift, htk_tracer **tracer);
/* Lists the itemset of all the tracer's ids. Outside the span, `tids` is empty, with base -1. */
htk_status htk_tracer_tids(htk_tracer *tracer, size_t partition, htk_tids *tids);
/* Follows that itemset. `gaps` gets the longest before its last occurrence, longest and then
 * earliest first, and `bins` its occurrences in equal stretches of time. */
htk_status htk_tracer_follow(htk_tracer *tracer, size_t partition, htk_trace *trace, htk_gap *gaps,
                             int64_t *bins);
/* Lists the spells of itemset i from spells[next[i]] up to spells[ends[i]], and moves next[i] on.
 * Start with zeroed spells, as many as the criterion's tally counted. */
htk_status htk_tracer_spells(htk_tracer *tracer, size_t partition, const htk_criterion *criterion,
                             const htk_itemsets *itemsets, htk_spell *spells, int64_t *next,
                             const int64_t *ends);
/* Lists occurrences in the same way: of each id or, in one list, of all together. They are dates if
 * `passed` is NULL, and else the transactions' numbers, which go on from it and move it on. */
htk_status htk_tracer_occurrences(htk_tracer *tracer, size_t partition, size_t lists,
                                  int64_t *passed, int64_t *places, int64_t *next,
                                  const int64_t *ends);
