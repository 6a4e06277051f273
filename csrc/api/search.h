/* The search knows no miner: items are seeds, numbered in label order. */

#define HTK_ALL 0

typedef struct {
    htk_criterion criterion;
    int64_t k; /* This may be HTK_ALL. */
    int64_t transactions;
    int64_t min_support; /* This applies to the score. */
    uint32_t min_length, max_length;
    const uint32_t *include; /* These are seeds, in ascending order. */
    uint32_t include_count;
    int64_t confidence[2]; /* Unless it is 0, this fraction is the least all-confidence. */
    int items_are_answers; /* Every item that can be part of an answer is one itself. */
    int closed, ties;
    int maximal;        /* No superset passes the criterion, min_support and max_length. */
    int by_regularity;  /* The lowest ranks first, and the score only breaks its ties. */
    size_t tally_limit; /* A round's tally should stay under so many words. */
    int64_t deep_from;  /* A search is deep once it needs so many visits. 0 is never. */
} htk_query;

/* Lists the indexes of the items' tallies that can be part of an answer. Zero one to exclude it.
 * `include` is not read. */
htk_status htk_select_seeds(htk_budget *budget, const htk_query *query, const int64_t *items,
                            size_t count, uint32_t *seeds, size_t *seed_count);
/* Gives each itemset's lift and all-confidence. Its items are indexes of tallies of this width. */
void htk_itemset_ratios(const htk_itemsets *itemsets, const int64_t *supports, const int64_t *items,
                        size_t width, int64_t transactions, double *lifts, double *confidences);

/* A batch is a flat array of words that can be sent to another process, and so is its tally. */
typedef struct {
    const int64_t *words; /* This is NULL when the search is over. */
    size_t size, tally_size;
    uint32_t level; /* Its longest counted itemsets have this length. */
} htk_batch;

typedef struct {
    int64_t rounds, counted, verified;
    int64_t pruned_by_support, pruned_by_gap, pruned_by_bound;
    int64_t answers, answer_items;
} htk_search_stats;

typedef struct htk_search htk_search;

/* `seeds` are the seeds' tallies. */
htk_status htk_search_new(htk_budget *budget, const htk_query *query, const int64_t *seeds,
                          uint32_t count, htk_search **search);
/* After a failure in either of these the search may only be freed. It has no memory as soon as its
 * answers are sure not to fit in the budget. */
htk_status htk_search_next(htk_search *search, htk_batch *batch);
htk_status htk_search_absorb(htk_search *search, const int64_t *tally);
const htk_search_stats *htk_search_progress(const htk_search *search);
/* Once the search is over, this writes stats.answers itemsets in rank order. Itemset i is
 * items[bounds[i]] up to items[bounds[i + 1]], and there are stats.answer_items in all. Unless the
 * criterion is strict, `measures` gets HTK_MEASURES for each. */
htk_status htk_search_answers(const htk_search *search, int64_t *scores, int64_t *regularities,
                              int64_t *measures, int64_t *bounds, uint32_t *items);

/* ---- Depth first. A deep search of an unspilled miner can skip its other rounds. ---- */

typedef struct htk_descent htk_descent;

/* Ask after htk_search_next has given a batch. It is true at most until a descent is tried. */
int htk_search_is_deep(const htk_search *search, const htk_miner *miner);
/* `ids` gives each seed's id in the miner. A descent that fails leaves the search and its batch as
 * they were. Once it is over, htk_search_next ends the search. */
htk_status htk_descent_new(htk_search *search, const htk_miner *miner, const htk_span *span,
                           const uint32_t *ids, uint32_t workers, htk_descent **descent);
/* Ends a pass that its workers are done with, and begins another unless the descent is `over`. */
htk_status htk_descent_next(htk_descent *descent, int *over);
/* Works for a millisecond or so. `*done` says that this worker has no more to do in the pass.
 * Workers, which are numbered from 0, may step at the same time. */
htk_status htk_descent_step(htk_descent *descent, uint32_t worker, int *done);
/* This must follow each step. One worker at a time may do this, while the others step. */
htk_status htk_descent_collect(htk_descent *descent, uint32_t worker);
