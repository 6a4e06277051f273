/* The memo keeps tallies by itemset, so that the next query counts only the tids that are new. */
#include "count/batch.h"
#include "store/miner.h"

#define LONGEST_ITEMSET 32
#define ENTRY_BYTES 160 /* An entry takes about this much, with its key. */

/* Returns the entry of a node (`extension` < 0) or of one of its extensions, if there is room. */
static htk_memo_entry *entry_of(htk_miner *miner, const uint32_t *ids, const htk_branch *branch,
                                const htk_node *node, int64_t extension) {
    uint32_t key[LONGEST_ITEMSET + 1] = {0}, id;
    size_t prefix = (size_t)branch->header.prefix_length, length = prefix + (extension < 0 ? 1 : 2);
    if (length > LONGEST_ITEMSET) return NULL;
    for (size_t i = 0, at; i < length; i++) {
        int64_t member = i == prefix ? node->member : extension;
        uint32_t item = ids[i < prefix ? branch->prefix[i] : branch->members[member]];
        for (at = i; at && key[at - 1] > item; at--) key[at] = key[at - 1];
        key[at] = item;
    }
    size_t size = length * sizeof *key + (extension < 0 ? 1 : 0); /* This sets a node apart. */
    if (htk_dictionary_intern(&miner->memo_keys, (char *)key, size, 1, &id) != HTK_OK) return NULL;
    return HTK_EXTEND(miner->budget, miner->memo, id + 1) == HTK_OK ? &miner->memo.at[id] : NULL;
}

/* Copies a node's part of a tally, whose `own` words and `supports` lie apart. */
static int copy_node(htk_miner *miner, const uint32_t *ids, const htk_branch *branch,
                     const htk_node *node, htk_tally *own, int64_t *supports, htk_memo_entry now,
                     int saving) {
    if (htk_node_lists(node)) return 0;
    for (int64_t i = node->measured ? -1 : 0; i < node->extensions; i++) {
        htk_memo_entry *entry = entry_of(miner, ids, branch, node, i);
        void *words = i < 0 ? (void *)own : supports + i;
        if (!entry || (!saving && (entry->to != now.to || entry->gap < now.gap))) return 0;
        size_t size = i < 0 ? sizeof *own : sizeof *supports;
        memcpy(saving ? entry->words : words, saving ? words : entry->words, size);
        entry->to = now.to;
        if (saving) entry->gap = (i < 0 ? own->given_up : supports[i] < 0) ? now.gap : HTK_NO_LIMIT;
        if (own->given_up) break; /* Its extensions were not counted to the end. */
    }
    return 1;
}

int htk_memo_copy(htk_miner *miner, const uint32_t *ids, int64_t *batch, int64_t *tally, int64_t to,
                  int saving) {
    size_t room = HTK_MIN(htk_budget_limit(miner->budget) / 16, (size_t)32 << 20) / ENTRY_BYTES;
    if (htk_batch_tally_words(batch) > room) return 0;
    if (!miner->memo.size || miner->memo.size + htk_batch_tally_words(batch) > room) {
        miner->memo.size = 0;
        htk_dictionary_release(&miner->memo_keys);
        if (htk_dictionary_init(&miner->memo_keys, miner->budget, miner->engine.hash_seed))
            return 0;
    }
    htk_memo_entry now = {to, htk_batch_header_of(batch)->criterion.limits.gap, {0}};
    int complete = 1;
    for (htk_branch branch = htk_batch_branches(batch); htk_branch_next(&branch);) {
        htk_node *node = (htk_node *)(uintptr_t)branch.nodes;
        int64_t *supports = tally + branch.first_count;
        for (size_t i = 0; i < (size_t)branch.header.nodes; i++, supports += node++->room) {
            htk_tally *own = htk_tally_at(tally, HTK_WORDS(htk_tally), branch.first_node + i);
            int known = copy_node(miner, ids, &branch, node, own, supports, now, saving);
            if (!saving && known) node->measured = node->extensions = 0;
            if (saving || known) continue;
            complete = 0;
            memset(own, 0, sizeof *own);
            memset(supports, 0, node->room * sizeof *supports);
        }
    }
    return complete;
}
