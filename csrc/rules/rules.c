/* Each union in turn gives its rules, by moving ever more of its items to the consequent. That
 * lowers the confidence, so a rule that fails for it is not taken further.
 *
 * Rules are thus met in the order that breaks their ties. At most 2k are held: the k-th best of
 * them becomes a threshold that later ones must beat. */
#include <stdlib.h>

#include "base/dictionary.h"

#define TRIES_PER_STEP 200000
#define UNCOUNTED (-1)
#define ODD UINT64_C(0x9e3779b97f4a7c15)

/* Confidences and lifts are compared exactly. */
typedef struct {
    htk_uint128 numerator, denominator;
} fraction;

typedef struct {
    int64_t support, antecedent_support, consequent_support;
    uint32_t both, antecedent, consequent; /* These are indexes of entries. */
    uint32_t order;                        /* This is its place before a sort, and breaks ties. */
} rule;

/* A stem is a rule that may lead to others. Its antecedent's items from `next` on may be moved. */
typedef struct {
    uint32_t antecedent, consequent, next;
} stem;

typedef struct {
    uint64_t hash; /* It is the sum of its items', so that of a subset costs one subtraction. */
    int64_t support;
    uint32_t start, length; /* These locate its ascending items in `items`. */
} itemset;

struct htk_rules {
    htk_budget *budget;
    htk_rule_query query;
    fraction min_confidence, min_lift;
    htk_rules_state state;

    HTK_VECTOR(itemset) entries; /* Entry i is the seed i, and the unions follow. */
    HTK_VECTOR(uint32_t) items;
    HTK_VECTOR(uint32_t) slots; /* This hashes the entries, but no single item, so 0 is empty. */
    uint32_t first_union, next_union, end_of_unions, counted; /* These are indexes of entries. */
    HTK_VECTOR(int64_t) wanted_bounds;

    HTK_VECTOR(rule) kept;
    int full; /* If so, kept.at[k - 1] is the one to beat. */
    HTK_VECTOR(stem) stems;
    HTK_VECTOR(uint32_t) key; /* These items are being looked up. */
    size_t tries;
};

/* Returns below 0, 0 or above 0, as a is less than, equal to or more than b. */
static inline int compare(fraction a, fraction b) {
    /* This takes the steps of Euclid's algorithm until the cross products fit, as most do. */
    while ((a.numerator | a.denominator | b.numerator | b.denominator) >> 64) {
        htk_uint128 whole_a = a.numerator / a.denominator, whole_b = b.numerator / b.denominator;
        if (whole_a != whole_b) return whole_a > whole_b ? 1 : -1;
        htk_uint128 rest_a = a.numerator % a.denominator, rest_b = b.numerator % b.denominator;
        if (!rest_a || !rest_b) return rest_a ? 1 : rest_b ? -1 : 0;
        fraction inverse_of_a = {a.denominator, rest_a};
        a = (fraction){b.denominator, rest_b};
        b = inverse_of_a;
    }
    htk_uint128 left = (htk_uint128)(uint64_t)a.numerator * (uint64_t)b.denominator;
    htk_uint128 right = (htk_uint128)(uint64_t)b.numerator * (uint64_t)a.denominator;
    return left > right ? 1 : left < right ? -1 : 0;
}

static fraction confidence_of(const rule *it) {
    return (fraction){(htk_uint128)it->support, (htk_uint128)it->antecedent_support};
}

/* To compare two lifts, 1 will do for `transactions`. */
static fraction lift_of(const rule *it, int64_t transactions) {
    return (fraction){(htk_uint128)it->support * (uint64_t)transactions,
                      (htk_uint128)it->antecedent_support * (uint64_t)it->consequent_support};
}

static double confidence_value(const rule *it) {
    return (double)it->support / (double)it->antecedent_support;
}

static double lift_value(const rule *it, int64_t transactions) {
    return (double)it->support * (double)transactions /
           ((double)it->antecedent_support * (double)it->consequent_support);
}

/* ---- The best so far ---- */

static int by_confidence(const void *left, const void *right) {
    const rule *a = left, *b = right;
    int difference = compare(confidence_of(b), confidence_of(a));
    return difference ? difference : a->order < b->order ? -1 : 1;
}

static int by_lift(const void *left, const void *right) {
    const rule *a = left, *b = right;
    int difference = compare(lift_of(b, 1), lift_of(a, 1));
    return difference ? difference : a->order < b->order ? -1 : 1;
}

static void sort_and_cut(htk_rules *rules) {
    size_t k = (size_t)rules->query.k;
    if (rules->query.rank != HTK_BY_SUPPORT && rules->kept.size) {
        for (size_t i = 0; i < rules->kept.size; i++) rules->kept.at[i].order = (uint32_t)i;
        qsort(rules->kept.at, rules->kept.size, sizeof(rule),
              rules->query.rank == HTK_BY_LIFT ? by_lift : by_confidence);
    }
    rules->full = k != HTK_ALL && rules->kept.size >= k;
    if (!rules->full) return;
    rules->kept.size = k;
    const rule *kth = &rules->kept.at[k - 1];
    rules->state.final =
        rules->query.rank == HTK_BY_SUPPORT ||
        (rules->query.rank == HTK_BY_CONFIDENCE && kth->support == kth->antecedent_support);
}

static int beats_kth(const htk_rules *rules, const rule *it) {
    if (!rules->full) return 1;
    const rule *kth = &rules->kept.at[rules->query.k - 1];
    if (rules->query.rank == HTK_BY_LIFT) return compare(lift_of(it, 1), lift_of(kth, 1)) > 0;
    return !rules->state.final && compare(confidence_of(it), confidence_of(kth)) > 0;
}

static htk_status keep(htk_rules *rules, rule it) {
    if (rules->kept.size == UINT32_MAX) return HTK_NO_MEMORY;
    HTK_TRY(HTK_PUSH(rules->budget, rules->kept, it));
    if (rules->kept.size == (size_t)rules->query.k * (rules->full ? 2 : 1)) sort_and_cut(rules);
    return HTK_OK;
}

/* ---- Itemsets ---- */

static htk_status add(htk_rules *rules, const uint32_t *items, uint32_t length, uint64_t hash,
                      int64_t support) {
    size_t start = rules->items.size;
    if (start + length > UINT32_MAX) return HTK_NO_MEMORY;
    for (uint32_t i = 0; i < length; i++) HTK_TRY(HTK_PUSH(rules->budget, rules->items, items[i]));
    return HTK_PUSH(rules->budget, rules->entries,
                    (itemset){hash, support, (uint32_t)start, length});
}

/* Returns the slot that has these items, or the empty one where they belong. */
static inline uint32_t *slot_of(const htk_rules *rules, const uint32_t *items, uint32_t length,
                                uint64_t hash) {
    for (size_t at = hash;; at++) {
        uint32_t *slot = &rules->slots.at[at & (rules->slots.size - 1)], same = 0;
        if (!*slot) return slot;
        const itemset *it = &rules->entries.at[*slot];
        if (it->hash != hash || it->length != length) continue;
        while (same < length && rules->items.at[it->start + same] == items[same]) same++;
        if (same == length) return slot;
    }
}

/* Makes the table anew, less than half full. */
static htk_status index_entries(htk_rules *rules) {
    rules->slots.size = 0;
    HTK_TRY(HTK_EXTEND(rules->budget, rules->slots,
                       (size_t)2 << HTK_BIT_WIDTH(rules->entries.size | 1)));
    for (uint32_t entry = 0; entry < rules->entries.size; entry++) {
        itemset it = rules->entries.at[entry];
        if (it.length > 1) *slot_of(rules, rules->items.at + it.start, it.length, it.hash) = entry;
    }
    return HTK_OK;
}

/* Finds the entry of the first `length` items of `rules->key`. A missing one is added, as
 * UNCOUNTED. */
static inline htk_status find(htk_rules *rules, uint32_t length, uint64_t hash, uint32_t *entry) {
    *entry = *rules->key.at;
    if (length == 1) return HTK_OK;
    uint32_t *slot = slot_of(rules, rules->key.at, length, hash);
    if ((*entry = *slot)) return HTK_OK;
    *entry = *slot = (uint32_t)rules->entries.size;
    HTK_TRY(add(rules, rules->key.at, length, hash, UNCOUNTED));
    return 2 * rules->entries.size < rules->slots.size ? HTK_OK : index_entries(rules);
}

/* ---- One union ---- */

static htk_status find_antecedent(htk_rules *rules, itemset longer, size_t moved, uint32_t *entry) {
    const uint32_t *items = rules->items.at + longer.start;
    for (size_t i = 0; i + 1 < longer.length; i++) rules->key.at[i] = items[i < moved ? i : i + 1];
    return find(rules, longer.length - 1, longer.hash - rules->entries.at[items[moved]].hash,
                entry);
}

static htk_status find_consequent(htk_rules *rules, itemset shorter, uint32_t item,
                                  uint32_t *entry) {
    memcpy(rules->key.at, rules->items.at + shorter.start, shorter.length * sizeof item);
    rules->key.at[shorter.length] = item;
    return find(rules, shorter.length + 1, shorter.hash + rules->entries.at[item].hash, entry);
}

static htk_status judge(htk_rules *rules, rule it) {
    htk_rules_state *state = &rules->state;
    int64_t transactions = rules->query.transactions;
    if (compare(lift_of(&it, transactions), rules->min_lift) >= 0)
        return beats_kth(rules, &it) ? keep(rules, it) : HTK_OK;
    state->low_lift++;
    state->best_lift = HTK_MAX(state->best_lift, lift_value(&it, transactions));
    return HTK_OK;
}

/* Tries the rule that has one item more in its consequent than `from`, which at first has none. */
static htk_status move_item(htk_rules *rules, uint32_t both, stem from, uint32_t moved) {
    itemset longer = rules->entries.at[from.antecedent];
    uint32_t item = rules->items.at[longer.start + moved];
    if (!rules->query.consequents[item]) return HTK_OK;
    rules->tries++;
    rule it = {.support = rules->entries.at[both].support, .both = both, .consequent = item};
    HTK_TRY(find_antecedent(rules, longer, moved, &it.antecedent));
    it.antecedent_support = rules->entries.at[it.antecedent].support;
    if (it.antecedent_support == UNCOUNTED) return HTK_OK;
    if (compare(confidence_of(&it), rules->min_confidence) < 0) {
        rules->state.low_confidence++;
        rules->state.best_confidence = HTK_MAX(rules->state.best_confidence, confidence_value(&it));
        return HTK_OK;
    }
    it.consequent_support = it.support; /* Neither it nor any that it leads to does better. */
    if (!beats_kth(rules, &it)) return HTK_OK;

    if (from.antecedent != both)
        HTK_TRY(find_consequent(rules, rules->entries.at[from.consequent], item, &it.consequent));
    it.consequent_support = rules->entries.at[it.consequent].support;
    if (rules->entries.at[it.consequent].length < rules->query.max_consequent)
        HTK_TRY(HTK_PUSH(rules->budget, rules->stems, (stem){it.antecedent, it.consequent, moved}));
    return it.consequent_support == UNCOUNTED ? HTK_OK : judge(rules, it);
}

/* Makes a union's rules breadth first: by the consequent's length and then by its items. */
static htk_status make_rules(htk_rules *rules, uint32_t both) {
    rules->stems.size = 0;
    stem from = {.antecedent = both};
    for (size_t taken = 0;; from = rules->stems.at[taken++]) {
        uint32_t length = rules->entries.at[from.antecedent].length;
        for (uint32_t moved = from.next; length > 1 && moved < length; moved++)
            HTK_TRY(move_item(rules, both, from, moved));
        if (taken == rules->stems.size) return HTK_OK;
    }
}

/* ---- From start to end ---- */

static fraction fraction_of(htk_threshold threshold) {
    return (fraction){(htk_uint128)threshold.numerator[1] << 64 | threshold.numerator[0],
                      (htk_uint128)threshold.denominator[1] << 64 | threshold.denominator[0]};
}

static void start(htk_rules *rules) {
    rules->state = (htk_rules_state){0};
    rules->next_union = rules->first_union;
    rules->counted = (uint32_t)rules->entries.size;
    rules->kept.size = 0;
    rules->full = 0;
}

htk_status htk_rules_new(htk_budget *budget, const htk_rule_query *query,
                         const htk_itemsets *itemsets, const int64_t *supports,
                         const int64_t *seed_supports, uint32_t seed_count, htk_rules **out) {
    htk_rules *rules = *out = htk_owner_new(budget, sizeof *rules);
    if (!rules) return HTK_NO_MEMORY;
    rules->query = *query;
    rules->min_confidence = fraction_of(query->min_confidence);
    rules->min_lift = fraction_of(query->min_lift);
    if (query->k < 0 || !rules->min_confidence.denominator || !rules->min_lift.denominator)
        return HTK_INVALID;
    HTK_TRY(HTK_RESERVE(rules->budget, rules->key, seed_count));
    HTK_TRY(HTK_RESERVE(rules->budget, rules->entries, seed_count + itemsets->count));
    HTK_TRY(
        HTK_RESERVE(rules->budget, rules->items, seed_count + itemsets->bounds[itemsets->count]));
    for (uint32_t seed = 0; seed < seed_count; seed++)
        HTK_TRY(add(rules, &seed, 1, htk_mix(htk_mix(query->hash_seed + seed, ODD), ODD),
                    seed_supports[seed]));
    for (size_t i = 0; i < itemsets->count; i++) {
        const uint32_t *items = itemsets->items + itemsets->bounds[i];
        uint32_t length = (uint32_t)(itemsets->bounds[i + 1] - itemsets->bounds[i]);
        uint64_t hash = 0;
        for (uint32_t at = 0; at < length; at++) hash += rules->entries.at[items[at]].hash;
        HTK_TRY(add(rules, items, length, hash, supports[i]));
    }
    rules->first_union = seed_count;
    rules->end_of_unions = (uint32_t)rules->entries.size;
    start(rules);
    return index_entries(rules);
}

const htk_rules_state *htk_rules_progress(const htk_rules *rules) { return &rules->state; }

htk_status htk_rules_step(htk_rules *rules) {
    htk_rules_state *state = &rules->state;
    for (rules->tries = 0; rules->next_union < rules->end_of_unions && !state->final;
         rules->tries++) {
        if (rules->tries >= TRIES_PER_STEP) return HTK_OK;
        HTK_TRY(make_rules(rules, rules->next_union++));
    }
    sort_and_cut(rules);
    state->done = 1;
    state->count = (int64_t)rules->kept.size;
    state->antecedent_items = state->consequent_items = 0;
    for (size_t i = 0; i < rules->kept.size; i++) {
        state->antecedent_items += rules->entries.at[rules->kept.at[i].antecedent].length;
        state->consequent_items += rules->entries.at[rules->kept.at[i].consequent].length;
    }
    size_t wanted = rules->entries.size - rules->counted;
    HTK_TRY(HTK_RESERVE(rules->budget, rules->wanted_bounds, wanted + 1));
    int64_t *bounds = rules->wanted_bounds.at;
    for (size_t i = 0; i < wanted; i++) bounds[i] = rules->entries.at[rules->counted + i].start;
    bounds[wanted] = (int64_t)rules->items.size;
    state->wanted = (htk_itemsets){wanted, bounds, rules->items.at};
    return HTK_OK;
}

void htk_rules_supply(htk_rules *rules, const int64_t *supports, size_t stride) {
    for (size_t i = rules->counted; i < rules->entries.size; i++, supports += stride)
        rules->entries.at[i].support = *supports;
    start(rules);
}

void htk_rules_side(const htk_rules *rules, int consequent, int64_t *bounds, uint32_t *items,
                    int64_t *supports) {
    bounds[0] = 0;
    for (size_t i = 0; i < rules->kept.size; i++) {
        const rule *it = &rules->kept.at[i];
        itemset side = rules->entries.at[consequent ? it->consequent : it->antecedent];
        for (size_t at = 0; at < side.length; at++) *items++ = rules->items.at[side.start + at];
        bounds[i + 1] = bounds[i] + side.length;
        supports[i] = consequent ? it->consequent_support : it->antecedent_support;
    }
}

void htk_rules_ratios(const htk_rules *rules, double *confidences, double *lifts) {
    for (size_t i = 0; i < rules->kept.size; i++) {
        confidences[i] = confidence_value(&rules->kept.at[i]);
        lifts[i] = lift_value(&rules->kept.at[i], rules->query.transactions);
    }
}

void htk_rules_pick(const htk_rules *rules, const int64_t *by_itemset, int64_t *by_rule) {
    for (size_t i = 0; i < rules->kept.size; i++)
        by_rule[i] = by_itemset[rules->kept.at[i].both - rules->first_union];
}
