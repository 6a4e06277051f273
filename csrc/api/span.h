/* Looking at a miner's stream: its items, and the way of one itemset through it. */

/* The transactions that a query sees: all, or the window. */
typedef struct {
    int64_t from, to;
    int64_t start, end; /* the first and last one's times; from and to, if there are no times */
} htk_span;

/* Makes the open partition countable. Every function below needs this call, and no feeding since.
 */
htk_status htk_miner_prepare(htk_miner *miner, htk_span *span);
/* Fills state.ids summaries. An HTK_UNKNOWN item, which cannot be regular, gets support 0. */
htk_status htk_miner_summarize(const htk_miner *miner, const htk_span *span, htk_summary *items);

/* The nearest tid at which a partition ends: where threads do best to split a range. */
int64_t htk_miner_boundary_near(const htk_miner *miner, int64_t tid);

typedef struct {
    uint64_t normal_ints, interval_ints, bitmap_bytes;
} htk_storage;

void htk_miner_storage(const htk_miner *miner, htk_storage *storage);

/* One itemset's tids in one partition (there are state.partitions, then the open one). */
typedef struct {
    int64_t base; /* a local tid plus this is the stream's */
    const int32_t
        *tids; /* local, in the thesis's hybrid form; valid until the tracer's next call */
    size_t size;
} htk_tids;

typedef struct {
    int64_t begin, end;
} htk_gap;

/* What htk_tracer_follow gathers, partition by partition. Zero it, then set what is wanted. */
typedef struct {
    int64_t start, end; /* the times between which gaps and bins lie */
    htk_summary summary;
    htk_gap *gaps; /* the longest before the last occurrence: longest first, then earliest */
    size_t gap_room, gap_count;
    int64_t *bins; /* occurrences in equal stretches of time */
    size_t bin_count;
} htk_trace;

typedef struct htk_tracer htk_tracer;

htk_status htk_tracer_new(const htk_miner *miner, const htk_span *span, const uint32_t *ids,
                          size_t count, htk_tracer **tracer);
void htk_tracer_free(htk_tracer *tracer);
/* `tids` is left empty, with base -1, for a partition that is outside the span. */
htk_status htk_tracer_tids(htk_tracer *tracer, size_t partition, htk_tids *tids);
htk_status htk_tracer_follow(htk_tracer *tracer, size_t partition, htk_trace *trace);
