/* The memo keeps tallies from one query to the next, in a hash table that is keyed by the sorted
 * itemset. */
#include "base/dictionary.h"
#include "count/batch.h"

/* An entry's key takes this much with its share of the table, which may have just grown. */
#define BYTES_PER_KEY 184
#define LONGEST_ITEMSET 64

typedef struct {
    int64_t to;        /* The entry was counted up to this tid. */
    htk_limits limits; /* It was counted under these limits. */
    int64_t words[];   /* These are a node's tally, or an extension's support. */
} memo_entry;

struct htk_memo {
    htk_budget *budget;
    htk_dictionary keys;
    htk_criterion criterion;
    HTK_VECTOR(int64_t) entries;
    size_t width, entry_words;
    size_t bytes, room; /* The memo may take so many bytes, which hold so many entries. */
    int64_t recalled_to, to;
    HTK_VECTOR(int64_t) tally;
    HTK_VECTOR(uint8_t) known;
};

htk_status htk_memo_new(htk_budget *budget, size_t room, uint64_t hash_seed, htk_memo **out) {
    htk_memo *memo = *out = htk_owner_new(budget, sizeof *memo);
    if (!memo) return HTK_NO_MEMORY;
    memo->bytes = room;
    return htk_dictionary_init(&memo->keys, memo->budget, hash_seed);
}

int64_t htk_memo_begin(htk_memo *memo, const htk_criterion *criterion, int64_t to) {
    if (memo->keys.labels >= memo->room || !htk_tallies_alike(criterion, &memo->criterion))
        htk_dictionary_clear(&memo->keys);
    memo->criterion = *criterion;
    memo->width = htk_tally_width(criterion);
    memo->entry_words = HTK_WORDS(memo_entry) + memo->width;
    memo->room = memo->bytes / (BYTES_PER_KEY + memo->entry_words * sizeof(int64_t));
    memo->recalled_to = memo->keys.labels ? memo->to : 0;
    memo->to = to;
    return memo->recalled_to;
}

/* Returns the entry of a node (`extension` < 0) or of one of its extensions, or NULL if there is
 * none and none is added: a memo that cannot grow only makes the next query slower. */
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
          HTK_RESERVE(memo->budget, memo->entries,
                      (memo->keys.record_of.size + 1) * memo->entry_words) == HTK_OK;
    size_t size = length * sizeof *key + (extension < 0); /* A node's key has a zero byte more. */
    if (htk_dictionary_intern(&memo->keys, (const char *)key, size, add, &id) != HTK_OK)
        return NULL;
    return id == HTK_IGNORED ? NULL : (memo_entry *)(memo->entries.at + id * memo->entry_words);
}

static int is_given_up(const int64_t *tally) { return ((const htk_tally *)tally)->given_up != 0; }

static int usable(const htk_memo *memo, const memo_entry *entry, int given_up, htk_limits limits) {
    /* What was given up would be again, unless a limit is now wider. */
    int wider = limits.gap > entry->limits.gap || limits.overtime > entry->limits.overtime ||
                limits.lateness > entry->limits.lateness;
    return entry->to == memo->recalled_to && !(given_up && wider);
}

static int recall_node(htk_memo *memo, const htk_group *group, const uint32_t *ids,
                       const htk_node *node, htk_limits limits, int64_t *tally, int64_t *supports) {
    if (htk_node_lists(node)) return 0;
    const memo_entry *entry = node->measured ? find(memo, group, ids, node, -1, 0) : NULL;
    int given_up = entry && is_given_up(entry->words);
    if (node->measured && !(entry && usable(memo, entry, given_up, limits))) return 0;
    for (int64_t i = 0; i < node->extensions && !given_up; i++) {
        const memo_entry *extension = find(memo, group, ids, node, i, 0);
        if (!extension || !usable(memo, extension, *extension->words < 0, limits)) {
            memset(supports, 0, (size_t)i * sizeof *supports);
            return 0;
        }
        supports[i] = *extension->words;
    }
    if (entry) memcpy(tally, entry->words, memo->width * sizeof *tally);
    return 1;
}

htk_status htk_memo_recall(htk_memo *memo, const int64_t *batch, const uint32_t *ids,
                           int64_t **tally, const uint8_t **known, size_t *missing) {
    const htk_batch_header *header = htk_batch_header_of(batch);
    HTK_TRY(HTK_RESERVE(memo->budget, memo->tally, htk_batch_tally_words(batch)));
    HTK_TRY(HTK_RESERVE(memo->budget, memo->known, header->nodes));
    *tally = memset(memo->tally.at, 0, htk_batch_tally_words(batch) * sizeof **tally);
    *known = memo->known.at;
    *missing = 0;
    for (htk_group group = htk_batch_groups(batch); htk_group_next(&group);) {
        int64_t *supports = *tally + group.first_count;
        for (size_t i = 0; i < (size_t)group.header.nodes; supports += group.nodes[i++].room) {
            size_t node = group.first_node + i;
            memo->known.at[node] =
                (uint8_t)recall_node(memo, &group, ids, &group.nodes[i], header->criterion.limits,
                                     *tally + node * memo->width, supports);
            *missing += !memo->known.at[node];
        }
    }
    return HTK_OK;
}

static void keep(const htk_memo *memo, memo_entry *entry, htk_limits limits, const int64_t *words,
                 size_t count) {
    if (!entry) return;
    entry->to = memo->to;
    entry->limits = limits;
    memcpy(entry->words, words, count * sizeof *words);
}

void htk_memo_remember(htk_memo *memo, const int64_t *batch, const uint32_t *ids,
                       const int64_t *tally) {
    htk_limits limits = htk_batch_header_of(batch)->criterion.limits;
    if (htk_batch_tally_words(batch) > 2 * memo->room) return;
    for (htk_group group = htk_batch_groups(batch); htk_group_next(&group);) {
        const int64_t *supports = tally + group.first_count;
        for (size_t i = 0; i < (size_t)group.header.nodes; supports += group.nodes[i++].room) {
            const htk_node *node = &group.nodes[i];
            if (htk_node_lists(node)) continue;
            const int64_t *own = tally + (group.first_node + i) * memo->width;
            if (node->measured)
                keep(memo, find(memo, &group, ids, node, -1, 1), limits, own, memo->width);
            for (int64_t j = 0; j < node->extensions && !is_given_up(own); j++)
                keep(memo, find(memo, &group, ids, node, j, 1), limits, supports + j, 1);
        }
    }
}
