/* htkrimp: the top-k regular-frequent itemsets of a transaction stream. The one public header.
 *
 * Feed a miner (htk_miner_append, or a scanner for text), then query it:
 *
 *   htk_miner_summarize   every item's summary
 *   htk_select_seeds      the items that can be part of an answer; put them in label order
 *   htk_search_next       a batch of candidates       \
 *   htk_counter_*         its tally over a tid range   > repeat until no batch is left
 *   htk_search_absorb     the tally goes back         /
 *   htk_search_answers    the result
 *
 * The core starts no threads, prints nothing and has no mutable globals. A handle serves one
 * thread at a time. Counters only read their miner, so several may run at once while it is not fed.
 * Tids count from 1; a range (from, to] leaves out `from`. A time is a tick of the miner's clock,
 * and equals the tid when the stream has no times. */
#ifndef HTKRIMP_H
#define HTKRIMP_H

#include <stddef.h>
#include <stdint.h>

/* cdef begin */

typedef enum {
    HTK_OK,
    HTK_NO_MEMORY,      /* the budget or the machine ran out */
    HTK_IO_ERROR,       /* the spill file failed; errno says why */
    HTK_INVALID,        /* the input breaks the function's contract */
    HTK_NEEDS_SPILL,    /* call htk_miner_spill_to, then repeat the call */
    HTK_TIME_BACKWARDS, /* a time is earlier than the one before it */
    HTK_BAD_TEXT        /* see htk_scan_report */
} htk_status;

#define HTK_MAX_TIME 4611686018427387903 /* 2^62 - 1 either way, so that differences fit */
#define HTK_MAX_LABEL 1048576            /* bytes */

/* ---- Memory. Every handle draws on a budget, which must outlive it. ---- */

typedef struct htk_budget htk_budget;

htk_budget *htk_budget_new(size_t limit);
void htk_budget_free(htk_budget *budget);
/* Counts memory that the caller holds against the limit; a negative size gives it back. */
htk_status htk_budget_charge(htk_budget *budget, int64_t bytes);
/* Lets requests pass the limit by this much, until the next call. Spilling goes on as before. */
void htk_budget_overdraft(htk_budget *budget, size_t bytes);
size_t htk_budget_used(const htk_budget *budget);
size_t htk_budget_peak(const htk_budget *budget);
/* For testing what happens when memory runs out: grants `after` more requests, then refuses `count`
 * of them. Returns how many were refused since the last call. */
uint64_t htk_budget_refuse(htk_budget *budget, uint64_t after, uint64_t count);

/* ---- Summaries ---- */

/* The occurrences of an itemset in a stretch of the stream. */
typedef struct {
    int64_t support;
    int64_t first, last; /* times; meaningless while support is 0 */
    int64_t longest;     /* the longest gap between two occurrences */
} htk_summary;

/* Appends later[i] to into[places[i]]. An untimed shard's tids are moved up by `shift`. */
void htk_summaries_join(htk_summary *into, const uint32_t *places, const htk_summary *later,
                        size_t count, int64_t shift);
/* Sets into[i] to from[places[i]]. */
void htk_summaries_pick(htk_summary *into, const htk_summary *from, const uint32_t *places,
                        size_t count);
int64_t htk_summary_regularity(const htk_summary *summary, int64_t start, int64_t end);

/* ---- The miner ---- */

typedef enum { HTK_ISA_BEST, HTK_ISA_PORTABLE, HTK_ISA_AVX2, HTK_ISA_AVX512 } htk_isa;
typedef enum { HTK_NORMAL = 1, HTK_INTERVAL = 2, HTK_BITMAP = 4 } htk_form;

#define HTK_DIRECT_BY_COST -1

/* How the work is done. No answer depends on it. */
typedef struct {
    htk_isa isa;
    uint32_t forms;            /* the htk_form values allowed, or-ed; at least one array form */
    uint32_t partition_length; /* 0 lets the miner choose */
    int direct_length;         /* itemsets up to this length are counted directly, or by cost */
    int early_stop;            /* stop counting a candidate that cannot reach the k-th support */
    uint64_t hash_seed;        /* random, so that labels cannot be built to collide */
    int always_project;        /* for tests: intersect only within projections */
} htk_engine;

/* What the stream means. A zero switches the setting off. */
typedef struct {
    int timed;
    int64_t max_gap;     /* items with a longer gap are dropped; ignored under a window or every */
    int64_t window_rows; /* only this many of the newest transactions count */
    int64_t window_time; /* only transactions less than this much older than the newest count */
    int64_t every;       /* times are floored to multiples, and equal ones are one transaction */
} htk_stream;

typedef struct {
    int64_t transactions;
    int64_t finalized; /* transactions up to here are in partitions, the rest in the open one */
    int64_t expired;   /* transactions up to here have left the window and are forgotten */
    int64_t origin;    /* the first transaction's time, or 0 in an untimed stream */
    int64_t newest;    /* the last transaction's time */
    int64_t closed_at; /* when `closed`: the time after which new labels were ignored */
    int closed;
    int sweep_due;       /* see htk_miner_sweep */
    uint32_t ids;        /* every id is below this */
    uint64_t appends;    /* calls that added transactions */
    uint64_t partitions; /* finalized ones that are held */
    uint64_t spilled;    /* bytes in the spill file */
    uint64_t open_ids;   /* the length of htk_miner_open_rows */
} htk_state;

/* Two ids belong to no label. HTK_END closes each row, so its summary is the stream's own. */
#define HTK_END 0
#define HTK_IGNORED 1
#define HTK_FIRST_ID 2

typedef enum {
    HTK_TRACKED,
    HTK_DROPPED, /* its tidsets are incomplete from `since` on, but its summary is exact */
    HTK_UNKNOWN  /* a joined shard ignored it from `since` on: its summary is incomplete too */
} htk_tracking;

typedef struct {
    htk_summary summary; /* over the finalized partitions */
    int64_t since;
    int64_t tracking; /* an htk_tracking */
} htk_item;

typedef struct htk_miner htk_miner;

int htk_isa_supported(htk_isa isa);

htk_status htk_miner_new(htk_budget *budget, const htk_engine *engine, htk_miner **miner);
void htk_miner_free(htk_miner *miner);
/* Only before the first transaction. */
htk_status htk_miner_configure(htk_miner *miner, const htk_engine *engine,
                               const htk_stream *stream);
/* Valid, and kept up to date, for the miner's lifetime. */
const htk_state *htk_miner_state(const htk_miner *miner);

/* Where htk_miner_intern puts its output. Both arrays have room for every label. */
typedef struct {
    uint32_t *ids;   /* HTK_IGNORED for a label that is unknown and was not admitted */
    uint32_t *fresh; /* the positions of the labels that got a new id, also after a failure */
    size_t fresh_count;
} htk_interned;

/* Labels are byte strings, end to end in `text`, with HTK_TEXT_PADDING readable bytes after it.
 * Without `sizes` each ends in a zero byte. With `admit` zero, labels are only looked up. */
htk_status htk_miner_intern(htk_miner *miner, const char *text, size_t size, const uint32_t *sizes,
                            size_t count, int admit, htk_interned *out);
/* A number's label is its 6 low bytes (8 unless 0 <= number < 2^48), lowest first, then `tag`. */
htk_status htk_miner_intern_numbers(htk_miner *miner, const int64_t *numbers, size_t count,
                                    uint8_t tag, int admit, htk_interned *out);
/* Returns the labels' total size. Unless NULL, `text` gets them, each followed by a zero byte, and
 * `sizes` their sizes, with UINT32_MAX for an id that is not in use. */
size_t htk_miner_labels(const htk_miner *miner, const uint32_t *ids, size_t count, char *text,
                        uint32_t *sizes);
/* From now on unknown labels are ignored. */
void htk_miner_stop_admitting(htk_miner *miner);

/* Adds all of the rows or none. `ids` holds them end to end, `lengths` their lengths; without
 * `lengths` each row ends in HTK_END. `times` is NULL exactly when the stream is untimed. */
htk_status htk_miner_append(htk_miner *miner, const uint32_t *ids, size_t id_count,
                            const uint32_t *lengths, const int64_t *times, size_t rows);
/* Finalizes full partitions, forgets those that left the window, and spills while more than half
 * of the budget is in use. Call it after feeding and between rounds. A failure loses nothing. */
htk_status htk_miner_settle(htk_miner *miner);
/* Hands over an empty file, which the caller closes after htk_miner_free. */
void htk_miner_spill_to(htk_miner *miner, int descriptor);
/* Frees the ids of labels that left the window and lists them in `released` (state.ids slots).
 * Call it when state.sweep_due is set and no id is on its way to htk_miner_append. */
htk_status htk_miner_sweep(htk_miner *miner, uint32_t *released, size_t *count);

/* ---- Moving one miner's content into another: shards and checkpoints ---- */

/* state.ids of them, until the miner is next changed. */
const htk_item *htk_miner_items(const htk_miner *miner);
/* state.open_ids ids, each row ending in HTK_END, and the rows' times. */
const uint32_t *htk_miner_open_rows(const htk_miner *miner, const int64_t **times);
size_t htk_miner_partition_size(const htk_miner *miner, size_t index);
htk_status htk_miner_partition_copy(const htk_miner *miner, size_t index, void *bytes);

typedef struct {
    htk_state later;     /* the state of the miner that is read */
    const uint32_t *ids; /* for each of its ids, ours */
    int64_t time_scale;  /* its times are multiplied by this */
    int64_t shift;       /* set by htk_join_begin */
} htk_join;

/* Intern the later miner's labels, then call these in order: begin, items (ids `first` onwards),
 * each partition, and rows. Nothing that is passed in is trusted. After a failure the miner may
 * only be freed. */
htk_status htk_join_begin(htk_miner *miner, htk_join *join);
htk_status htk_join_items(htk_miner *miner, const htk_join *join, const htk_item *items,
                          uint32_t first, uint32_t count);
htk_status htk_join_partition(htk_miner *miner, const htk_join *join, const void *bytes,
                              size_t size);
htk_status htk_join_rows(htk_miner *miner, const htk_join *join, const uint32_t *ids,
                         size_t id_count, const int64_t *times, size_t rows);

/* ---- Reading text ---- */

#define HTK_TEXT_PADDING 128

typedef enum {
    HTK_WORDS, /* cells are parted by runs of whitespace */
    HTK_CSV,   /* by `delimiter`; they may be quoted, are trimmed, and a line break reads as " " */
    HTK_SPMF,  /* words, with comments, @ITEM names, and "|time" or ":utilities" after the items */
    HTK_JOINED /* each ends in HTK_JOINT, so a line without one is blank or bad. No quotes */
} htk_syntax;

#define HTK_JOINT 30
#define HTK_FIELD_END 31

/* What a column holds. A column with no role is skipped. */
typedef enum {
    HTK_ROLE_ITEM = 1,
    HTK_ROLE_FLAG = 2, /* true or false: whether the column's name is an item of the row */
    HTK_ROLE_TIME = 4,
    HTK_ROLE_FIELD = 8 /* see htk_stager */
} htk_role;

typedef enum { HTK_NO_TIMES, HTK_NUMBERS, HTK_NAIVE_DATES, HTK_ZONED_DATES } htk_times;

/* All zero is whitespace-separated items. What it points to must outlive whatever is given it. */
typedef struct {
    int keep_blank; /* a blank line is an empty transaction */
    htk_syntax syntax;
    uint8_t delimiter;
    uint8_t item_separator; /* unless 0, an item cell is a list */
    const uint8_t *roles;   /* for the first `columns` cells; later ones are items */
    size_t columns;
    /* NULL, or `columns` names, each ending in a zero byte, then 8 readable bytes. Needed for
     * flags. A row that repeats them is skipped. */
    const char *names;
    int rectangular;    /* a row with fewer cells, or more that are not empty, is bad */
    int skip_bad_rows;  /* count a bad row, and go on */
    htk_times times;    /* dates are ISO 8601, and become microseconds */
    int microseconds;   /* numeric times are multiplied by a million, and may have fractions */
    int allow_late;     /* see htk_scanner_order */
    uint8_t number_tag; /* unless 0, items are integers, keyed as by htk_miner_intern_numbers */
} htk_dialect;

typedef enum {
    HTK_TEXT_FINE,
    HTK_TEXT_ZERO_BYTE,
    HTK_TEXT_LONG_LABEL,
    HTK_TEXT_OPEN_QUOTE,
    HTK_TEXT_LATE_NAME, /* an @ITEM line for an item that is already in use */
    HTK_TEXT_FRACTION,  /* read on from `offset` with `microseconds` */
    HTK_TEXT_BACKWARDS,
    HTK_TEXT_RAGGED, /* this one and those after it are bad rows */
    HTK_TEXT_BAD_FLAG,
    HTK_TEXT_BAD_TIME
} htk_text_fault;

typedef struct {
    int64_t lines; /* read in full; a fault is on the next one */
    int64_t rows;
    int64_t blank_lines, bad_rows, headers; /* that were skipped */
    int64_t late_rows;
    htk_text_fault fault;
    size_t offset;  /* where the faulty row starts */
    size_t column;  /* the faulty cell's index, or a ragged row's length */
    char value[48]; /* the start of the faulty cell */
    int64_t time;   /* the one that steps back, or else the first */
} htk_scan_report;

/* The size of the whole rows that `text` starts with. A last carriage return ends no row. */
size_t htk_text_cut(const htk_dialect *dialect, const char *text, size_t size);
int htk_text_is_ascii(const char *text, size_t size);

typedef struct htk_scanner htk_scanner;

/* With `alone` zero, htk_scanner_read may run while other scanners read or are taken from. SPMF
 * names are known only to the scanner that read them. */
htk_status htk_scanner_new(htk_miner *miner, const htk_dialect *dialect, int alone,
                           htk_scanner **scanner);
void htk_scanner_free(htk_scanner *scanner);
/* Reads whole lines. The scanner may overwrite `text` and the HTK_TEXT_PADDING bytes after it.
 * After HTK_BAD_TEXT the rows before the fault can still be taken. */
htk_status htk_scanner_read(htk_scanner *scanner, char *text, size_t size, htk_scan_report *report);
/* For rows with times, just before htk_scanner_take. A time that steps back becomes the newest one
 * under `allow_late`; else it is HTK_BAD_TEXT, and only the rows before it are left to take. */
htk_status htk_scanner_order(htk_scanner *scanner, htk_scan_report *report);
/* Adds what was read to the miner, all of it or nothing. One scanner at a time, in stream order. */
htk_status htk_scanner_take(htk_scanner *scanner);

/* Rewrites a table for a database to sort, a line for each row: its line number and its fields,
 * each ending in HTK_FIELD_END, then its items, each ending in HTK_JOINT. With `merge`, neighbours
 * that have the same fields share a line. */
typedef struct htk_stager htk_stager;

htk_status htk_stager_new(htk_budget *budget, const htk_dialect *dialect, int merge,
                          htk_stager **stager);
void htk_stager_free(htk_stager *stager);
/* Takes `text` as htk_scanner_read does. `*staged` is valid until the next call. */
htk_status htk_stager_read(htk_stager *stager, char *text, size_t size, int64_t first_line,
                           htk_scan_report *report, const char **staged, size_t *staged_size);

/* ---- Looking at the stream ---- */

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

/* ---- Search. It knows no miner: items are seeds, numbered in label order. ---- */

#define HTK_ALL 0

typedef struct {
    int64_t k; /* or HTK_ALL, which goes level by level */
    int64_t transactions, start, end;
    int64_t max_gap, min_support;
    uint32_t min_length, max_length;
    const uint32_t *include; /* seeds, ascending */
    uint32_t include_count;
    int closed, ties;
    int overdue;        /* find the minimal overdue itemsets instead of the regular ones */
    size_t tally_limit; /* words that a round's tally should stay under */
} htk_query;

/* Lists the indexes of the summaries that can be part of an answer. Zero an item's support to
 * exclude it. Of `include`, only the count is read. */
htk_status htk_select_seeds(htk_budget *budget, const htk_query *query, const htk_summary *items,
                            size_t count, uint32_t *seeds, size_t *seed_count);
/* The k-th smallest regularity among the items that occur (the largest, if there are fewer), how
 * many occur, and how many of those are not regular. */
htk_status htk_survey_items(htk_budget *budget, const htk_query *query, const htk_summary *items,
                            size_t count, int64_t *gap, int64_t *occurring, int64_t *irregular);

/* A batch is a flat array of words that can be sent to another process, and so is its tally. */
typedef struct {
    const int64_t *words; /* NULL when the search is over */
    size_t size, tally_size;
    uint32_t level; /* the length of its longest counted itemsets */
} htk_batch;

typedef struct {
    int64_t rounds, counted, verified;
    int64_t pruned_by_support, pruned_by_gap, pruned_by_bound;
    int64_t answers, answer_items;
} htk_search_stats;

typedef struct htk_search htk_search;

htk_status htk_search_new(htk_budget *budget, const htk_query *query, const htk_summary *seeds,
                          uint32_t count, htk_search **search);
void htk_search_free(htk_search *search);
/* After a failure in either of these the search may only be freed. */
htk_status htk_search_next(htk_search *search, htk_batch *batch);
htk_status htk_search_absorb(htk_search *search, const int64_t *tally);
const htk_search_stats *htk_search_progress(const htk_search *search);
/* Once it is over: stats.answers itemsets in rank order. Itemset i is items[bounds[i]] up to
 * items[bounds[i + 1]], and there are stats.answer_items in all. */
void htk_search_answers(const htk_search *search, int64_t *supports, int64_t *regularities,
                        int64_t *bounds, uint32_t *items);

/* For the first `count` of those answers: which one is the same less its last item (from 1, or 0
 * for the empty itemset), and that item. HTK_INVALID if some answer's is not among them. */
htk_status htk_answers_link(htk_budget *budget, const int64_t *bounds, const uint32_t *items,
                            uint32_t count, uint32_t *stems, uint32_t *tips);

/* ---- Counting ---- */

typedef struct htk_counter htk_counter;

/* `ids` gives each seed's id in this miner, or HTK_IGNORED. */
htk_status htk_counter_new(const htk_miner *miner, const uint32_t *ids, uint32_t count,
                           htk_counter **counter);
void htk_counter_free(htk_counter *counter);
/* Starts on a batch over the tids (from, to]. `known`, if given, is from htk_memo_recall. Both
 * must stay valid until the count is done. */
htk_status htk_counter_begin(htk_counter *counter, const int64_t *batch, const uint8_t *known,
                             int64_t from, int64_t to);
/* Counts for some milliseconds. `*tally` is NULL until the range is done, then valid until the
 * next htk_counter_begin. */
htk_status htk_counter_step(htk_counter *counter, int64_t **tally);
/* Makes `into` the tally of its own range and the next. `shift` is as in htk_summaries_join. */
void htk_tally_join(const int64_t *batch, int64_t *into, const int64_t *later, int64_t shift);

/* Tallies from the last query on a stream without a window, so that the next counts only what is
 * new. It keeps what fits in `room` bytes. */
typedef struct htk_memo htk_memo;

htk_status htk_memo_new(htk_budget *budget, size_t room, uint64_t hash_seed, htk_memo **memo);
void htk_memo_free(htk_memo *memo);
/* Starts a query on tids up to `to`, and returns the tid up to which tallies can be recalled. */
int64_t htk_memo_begin(htk_memo *memo, int64_t to);
/* Gives the tally of what is known, and marks that for htk_counter_begin. Both are valid until the
 * next recall. `*missing` is how much is still to count over the recalled range. */
htk_status htk_memo_recall(htk_memo *memo, const int64_t *batch, const uint32_t *ids,
                           int64_t **tally, const uint8_t **known, size_t *missing);
void htk_memo_remember(htk_memo *memo, const int64_t *batch, const uint32_t *ids,
                       const int64_t *tally);

/* cdef end */

#endif
