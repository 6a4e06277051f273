/* A counter tallies a batch over a range of tids. */

typedef struct htk_counter htk_counter;

/* `ids` gives each seed's id in this miner, or HTK_IGNORED. */
htk_status htk_counter_new(const htk_miner *miner, const uint32_t *ids, uint32_t count,
                           htk_counter **counter);
/* Starts on a batch over the tids (from, to]. It must stay valid until the count is done. */
htk_status htk_counter_begin(htk_counter *counter, const int64_t *batch, int64_t from, int64_t to);
/* Counts for some milliseconds. `*tally` is NULL until the range is done, then valid until the
 * next htk_counter_begin. */
htk_status htk_counter_step(htk_counter *counter, int64_t **tally);
/* Makes `into` the tally of its own range and the next. `shift` is as in htk_tallies_join. */
void htk_batch_join(const int64_t *batch, int64_t *into, const int64_t *later, int64_t shift);

/* These make a batch that needs no search: its tally is those of the given itemsets, in order. Each
 * is one or more distinct seeds, whose `supports` serve for estimates. None is given up, even if it
 * fails. Neighbours that start alike share work. `words` has htk_batch_room of them. */
size_t htk_batch_room(const htk_itemsets *itemsets);
htk_batch htk_batch_of(const htk_criterion *criterion, int64_t transactions,
                       const htk_itemsets *itemsets, const int64_t *supports, int64_t *words);

/* A miner's memo keeps strict tallies of the tids up to `to`, which hold while its stream only
 * grows. With `saving`, this keeps what fits of a batch's tally. Without, it fills in a zeroed one
 * as far as it can, makes the batch ask only for the rest, and returns whether there is no rest. */
int htk_memo_copy(htk_miner *miner, const uint32_t *ids, int64_t *batch, int64_t *tally, int64_t to,
                  int saving);
