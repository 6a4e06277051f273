#include "count/batch.h"

void htk_batch_join(const int64_t *batch, int64_t *into, const int64_t *later, int64_t shift) {
    const htk_batch_header *header = htk_batch_header_of(batch);
    size_t at = 0;
    for (int64_t node = 0; node < header->nodes; node++, at += (size_t)header->width)
        htk_tally_join(&header->criterion, (htk_tally *)(into + at),
                       (const htk_tally *)(later + at), shift);
    for (htk_branch branch = htk_batch_branches(batch); htk_branch_next(&branch);)
        for (const htk_node *node = branch.nodes; node < branch.nodes + branch.header.nodes;
             at += node++->room)
            if (htk_node_lists(node))
                htk_listing_add(into + at, node->room, (const void *)(later + at + 1),
                                (size_t)later[at]);
            else
                for (size_t i = at; i < at + node->room; i++)
                    into[i] = (into[i] | later[i]) < 0 ? HTK_GIVEN_UP : into[i] + later[i];
}

size_t htk_batch_room(const htk_itemsets *itemsets) {
    return HTK_WORDS(htk_batch_header) +
           (size_t)(itemsets->bounds[itemsets->count] - *itemsets->bounds) +
           itemsets->count * (HTK_WORDS(htk_branch_header) + HTK_WORDS(htk_node));
}

/* Each itemset is a branch whose one node is its last item. Supports are guessed at their highest.
 */
htk_batch htk_batch_of(const htk_criterion *criterion, int64_t transactions,
                       const htk_itemsets *itemsets, const int64_t *supports, int64_t *words) {
    htk_batch_header *header = (htk_batch_header *)words;
    *header = htk_empty_batch(criterion);
    header->criterion.limits = HTK_NO_LIMITS;
    header->branches = header->nodes = (int64_t)itemsets->count;
    int64_t *out = words + HTK_WORDS(htk_batch_header);
    uint32_t level = 0;
    for (size_t i = 0; i < itemsets->count; i++) {
        int64_t length = itemsets->bounds[i + 1] - itemsets->bounds[i], support = transactions;
        htk_branch_header *branch = (htk_branch_header *)out;
        out += HTK_WORDS(htk_branch_header);
        for (int64_t at = itemsets->bounds[i]; at < itemsets->bounds[i + 1]; at++) {
            *branch = (htk_branch_header){length - 1, 1, 1, 0, support};
            *out++ = itemsets->items[at];
            support = HTK_MIN(support, supports[itemsets->items[at]]);
        }
        *(htk_node *)out = (htk_node){.measured = 1, .support = support};
        out += HTK_WORDS(htk_node);
        level = HTK_MAX(level, (uint32_t)length);
    }
    return (htk_batch){words, (size_t)(out - words), htk_batch_tally_words(words), level};
}
