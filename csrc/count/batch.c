#include "count/batch.h"

static void add_supports(int64_t *into, const int64_t *later, size_t count) {
    for (size_t i = 0; i < count; i++)
        into[i] = (into[i] | later[i]) < 0 ? HTK_GIVEN_UP : into[i] + later[i];
}

void htk_batch_join(const int64_t *batch, int64_t *into, const int64_t *later, int64_t shift) {
    const htk_batch_header *header = htk_batch_header_of(batch);
    size_t at = 0;
    for (int64_t node = 0; node < header->nodes; node++, at += (size_t)header->width)
        htk_tally_join(&header->criterion, (htk_tally *)(into + at),
                       (const htk_tally *)(later + at), shift);
    for (htk_group group = htk_batch_groups(batch); htk_group_next(&group);)
        for (const htk_node *node = group.nodes; node < group.nodes + group.header.nodes;
             at += node++->room)
            if (htk_node_lists(node))
                htk_listing_add(into + at, node->room, (const void *)(later + at + 1),
                                (size_t)later[at]);
            else
                add_supports(into + at, later + at, node->room);
}

size_t htk_batch_room(const htk_itemsets *itemsets) {
    return HTK_WORDS(htk_batch_header) +
           (size_t)(itemsets->bounds[itemsets->count] - *itemsets->bounds) +
           itemsets->count * (HTK_WORDS(htk_group_header) + HTK_WORDS(htk_node));
}

/* How many itemsets, from this one on, differ only in an ever higher last item. */
static size_t count_siblings(const htk_itemsets *itemsets, size_t first) {
    const int64_t *bounds = itemsets->bounds;
    size_t length = (size_t)(bounds[first + 1] - bounds[first]), next = first + 1;
    for (; next < itemsets->count && (size_t)(bounds[next + 1] - bounds[next]) == length; next++) {
        const uint32_t *items = itemsets->items + bounds[next], *before = items - length;
        if (items[length - 1] <= before[length - 1] ||
            memcmp(items, before, (length - 1) * sizeof *items))
            break;
    }
    return next - first;
}

/* Returns where the next group starts. Supports are guessed at their highest. */
static int64_t *write_siblings(int64_t *out, const uint32_t *items, size_t length, size_t count,
                               const int64_t *supports, int64_t transactions) {
    htk_group_header *header = (htk_group_header *)out;
    *header =
        (htk_group_header){(int64_t)length - 1, (int64_t)count, (int64_t)count, 0, transactions};
    out += HTK_WORDS(htk_group_header);
    for (size_t i = 0; i + 1 < length; i++) {
        *out++ = items[i];
        header->support = HTK_MIN(header->support, supports[items[i]]);
    }
    htk_node *nodes = (htk_node *)(out + count);
    for (uint32_t i = 0; i < count; i++) {
        out[i] = items[(i + 1) * length - 1];
        int64_t support = HTK_MIN(header->support, supports[out[i]]);
        nodes[i] = (htk_node){.member = i, .measured = 1, .support = support};
    }
    return (int64_t *)(nodes + count);
}

htk_batch htk_batch_of(const htk_criterion *criterion, int64_t transactions,
                       const htk_itemsets *itemsets, const int64_t *supports, int64_t *words) {
    htk_batch_header *header = (htk_batch_header *)words;
    *header = htk_empty_batch(criterion);
    int64_t *out = words + HTK_WORDS(htk_batch_header);
    uint32_t level = 0;
    for (size_t i = 0, count; i < itemsets->count; i += count, header->groups++) {
        size_t length = (size_t)(itemsets->bounds[i + 1] - itemsets->bounds[i]);
        count = count_siblings(itemsets, i);
        out = write_siblings(out, itemsets->items + itemsets->bounds[i], length, count, supports,
                             transactions);
        level = HTK_MAX(level, (uint32_t)length);
    }
    header->nodes = (int64_t)itemsets->count;
    return (htk_batch){words, (size_t)(out - words), htk_batch_tally_words(words), level};
}
