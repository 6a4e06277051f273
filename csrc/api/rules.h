/* Rules are made of a search's answers, which must be in the usual rank. */

/* Each part is 128 bits, the low word first. */
typedef struct {
    uint64_t numerator[2], denominator[2];
} htk_threshold;

typedef enum { HTK_BY_SUPPORT, HTK_BY_CONFIDENCE, HTK_BY_LIFT } htk_rule_rank;

typedef struct {
    int64_t k; /* This may be HTK_ALL. */
    int64_t transactions;
    htk_threshold min_confidence, min_lift;
    htk_rule_rank rank;
    uint32_t max_consequent;
    const uint8_t *consequents; /* This tells for each seed whether a consequent may hold it. */
    uint64_t hash_seed;
} htk_rule_query;

typedef struct {
    int done;
    /* The rest is set once it is done. */
    htk_itemsets wanted; /* These subsets were not among the answers; see htk_rules_supply. */
    int final;           /* There are k rules, and no later itemset can give a better one. */
    int64_t count, antecedent_items, consequent_items;
    int64_t low_confidence, low_lift;  /* So many rules failed for each reason. */
    double best_confidence, best_lift; /* These are the best of those that failed for it. */
} htk_rules_state;

typedef struct htk_rules htk_rules;

/* `supports` are the itemsets', and `seed_supports` the seeds'. `consequents` must outlive it. */
htk_status htk_rules_new(htk_budget *budget, const htk_rule_query *query,
                         const htk_itemsets *itemsets, const int64_t *supports,
                         const int64_t *seed_supports, uint32_t seed_count, htk_rules **rules);
/* The state stays valid, and up to date, for as long as the handle. */
const htk_rules_state *htk_rules_progress(const htk_rules *rules);
/* Works for some milliseconds. After a failure the handle may only be freed. */
htk_status htk_rules_step(htk_rules *rules);
/* Gives the supports of the wanted itemsets, one every `stride` words, and starts over. */
void htk_rules_supply(htk_rules *rules, const int64_t *supports, size_t stride);

/* Once the state is done and wants nothing, these give the rules, best first. A side is listed as
 * in htk_itemsets. htk_rules_pick gives each rule its union's value. */
void htk_rules_side(const htk_rules *rules, int consequent, int64_t *bounds, uint32_t *items,
                    int64_t *supports);
void htk_rules_ratios(const htk_rules *rules, double *confidences, double *lifts);
void htk_rules_pick(const htk_rules *rules, const int64_t *by_itemset, int64_t *by_rule);
