/* Tallies kept from one query to the next, in a hash table that is keyed by the sorted itemset. */
#include "base/dictionary.h"
#include "count/batch.h"

/* An entry, its key and its share of the table, which may have just grown. */
#define BYTES_PER_ENTRY 256
#define LONGEST_ITEMSET 64

typedef struct {
    htk_summary summary; /* of an extension, only the support */
    int64_t to;          /* the tid up to which it was counted */
    int64_t max_gap;     /* if counting stopped early: the gap that it was seen to exceed */
} memo_entry;

struct htk_memo {
    htk_dictionary keys;
    HTK_VECTOR(memo_entry) entries;
    size_t room; /* entries */
    int64_t recalled_to, to;
    HTK_VECTOR(int64_t) tally;
    HTK_VECTOR(uint8_t) known;
};

htk_status htk_memo_new(htk_budget *budget, size_t room, uint64_t hash_seed, htk_memo **out) {
    htk_memo *memo = *out = htk_allocate_zeroed(budget, sizeof *memo);
    if (!memo) return HTK_NO_MEMORY;
    memo->room = room / BYTES_PER_ENTRY;
    if (htk_dictionary_init(&memo->keys, budget, hash_seed) == HTK_OK) return HTK_OK;
    htk_memo_free(memo);
    *out = NULL;
    return HTK_NO_MEMORY;
}

void htk_memo_free(htk_memo *memo) {
    if (!memo) return;
    htk_budget *budget = memo->keys.budget;
    htk_dictionary_release(&memo->keys);
    HTK_DISCARD(budget, memo->entries);
    HTK_DISCARD(budget, memo->tally);
    HTK_DISCARD(budget, memo->known);
    htk_release(budget, memo);
}

int64_t htk_memo_begin(htk_memo *memo, int64_t to) {
    if (memo->keys.labels >= memo->room) htk_dictionary_clear(&memo->keys);
    memo->recalled_to = memo->keys.labels ? memo->to : 0;
    memo->to = to;
    return memo->recalled_to;
}

/* The entry of a node (`extension` < 0) or of one of its extensions. NULL if there is none and
 * none is added: a memo that cannot grow only makes the next query slower. */
static memo_entry *find(htk_memo *memo, const htk_group *group, const uint32_t *ids,
                        const htk_node *node, int64_t extension, int add) {
    uint32_t key[LONGEST_ITEMSET + 1] = {0}, id;
    size_t prefix_length = (size_t)group->header.prefix_length;
    size_t length = prefix_length + 1 + (extension >= 0);
    if (length > LONGEST_ITEMSET) return NULL;
    for (size_t i = 0; i < length; i++) {
        int64_t member = i == prefix_length ? node->member : extension;
        uint32_t item = ids[i < prefix_length ? group->prefix[i] : group->members[member]];
        size_t at = i;
        for (; at && key[at - 1] > item; at--) key[at] = key[at - 1];
        key[at] = item;
    }
    add = add && memo->keys.labels < memo->room &&
          HTK_RESERVE(memo->keys.budget, memo->entries, memo->keys.record_of.size + 1) == HTK_OK;
    size_t size = length * sizeof *key + (extension < 0); /* a node's key has a zero byte more */
    if (htk_dictionary_intern(&memo->keys, (const char *)key, size, add, &id) != HTK_OK)
        return NULL;
    return id == HTK_IGNORED ? NULL : &memo->entries.at[id];
}

static int usable(const htk_memo *memo, const memo_entry *entry, int64_t max_gap) {
    return entry && entry->to == memo->recalled_to && max_gap <= entry->max_gap;
}

static int recall_node(htk_memo *memo, const htk_group *group, const uint32_t *ids,
                       const htk_node *node, int64_t max_gap, htk_summary *summary,
                       int64_t *supports) {
    const memo_entry nothing = {{0, 0, 0, 0}, memo->recalled_to, INT64_MAX};
    const memo_entry *entry =
        node->floor == HTK_VERIFIED ? &nothing : find(memo, group, ids, node, -1, 0);
    if (!usable(memo, entry, max_gap)) return 0;
    for (int64_t i = 0; i < node->extensions && entry->summary.longest <= max_gap; i++) {
        const memo_entry *extension = find(memo, group, ids, node, i, 0);
        if (!usable(memo, extension, max_gap)) {
            memset(supports, 0, (size_t)i * sizeof *supports);
            return 0;
        }
        supports[i] = extension->summary.support;
    }
    *summary = entry->summary;
    return 1;
}

htk_status htk_memo_recall(htk_memo *memo, const int64_t *batch, const uint32_t *ids,
                           int64_t **tally, const uint8_t **known, size_t *missing) {
    const htk_batch_header *header = htk_batch_header_of(batch);
    HTK_TRY(HTK_RESERVE(memo->keys.budget, memo->tally, htk_tally_words(batch)));
    HTK_TRY(HTK_RESERVE(memo->keys.budget, memo->known, header->nodes));
    *tally = memset(memo->tally.at, 0, htk_tally_words(batch) * sizeof **tally);
    *known = memo->known.at;
    *missing = 0;
    for (htk_group group = htk_batch_groups(batch); htk_group_next(&group);) {
        int64_t *supports = *tally + group.first_count;
        for (size_t i = 0; i < (size_t)group.header.nodes;
             supports += group.nodes[i++].extensions) {
            size_t node = group.first_node + i;
            memo->known.at[node] =
                (uint8_t)recall_node(memo, &group, ids, &group.nodes[i], header->max_gap,
                                     (htk_summary *)*tally + node, supports);
            *missing += !memo->known.at[node];
        }
    }
    return HTK_OK;
}

void htk_memo_remember(htk_memo *memo, const int64_t *batch, const uint32_t *ids,
                       const int64_t *tally) {
    int64_t max_gap = htk_batch_header_of(batch)->max_gap;
    if (htk_tally_words(batch) > 2 * memo->room) return;
    for (htk_group group = htk_batch_groups(batch); htk_group_next(&group);) {
        const int64_t *supports = tally + group.first_count;
        for (size_t i = 0; i < (size_t)group.header.nodes;
             supports += group.nodes[i++].extensions) {
            htk_summary summary = ((const htk_summary *)tally)[group.first_node + i];
            int stopped = summary.longest > max_gap;
            memo_entry *entry = group.nodes[i].floor == HTK_VERIFIED
                                    ? NULL
                                    : find(memo, &group, ids, &group.nodes[i], -1, 1);
            if (entry)
                *entry = (memo_entry){summary, memo->to, stopped ? summary.longest - 1 : INT64_MAX};
            for (int64_t j = 0; j < group.nodes[i].extensions && !stopped; j++) {
                if (!(entry = find(memo, &group, ids, &group.nodes[i], j, 1))) break;
                *entry = (memo_entry){
                    {supports[j], 0, 0, 0}, memo->to, supports[j] < 0 ? max_gap : INT64_MAX};
            }
        }
    }
}
