/* Taking in a round's tally: nodes become answers, and their extensions become families. */
#include "search/search.h"

/* A node that was counted, with its extensions past the guards. */
typedef struct {
    htk_family *family;
    uint32_t index; /* among the family's members */
    const htk_figures *figures;
    const int64_t *supports;
    const uint32_t *places; /* each extension's index among the family's members */
    uint32_t extensions;
} visited;

/* Adds to an itemset the extensions that are in all of its transactions. */
static uint32_t close_itemset(const visited *node, uint32_t *items, uint32_t length) {
    for (uint32_t i = 0; i < node->extensions; i++) {
        if (node->supports[i] != node->figures->support) continue;
        htk_member *member = &node->family->members[node->places[i]];
        if (member->support == node->figures->support) member->flags |= HTK_SUBSUMED;
        length = htk_insert_item(items, items, length, member->item);
    }
    return length;
}

/* Tells each earlier member how often it goes with the node. Only one that does so often enough has
 * to be guarded against it, which on sparse data is few of them. */
static htk_status add_companions(htk_search *search, const visited *node) {
    htk_family *family = node->family;
    htk_arena *arena = &search->frontier.arena;
    int64_t threshold = htk_search_threshold(search);
    for (uint32_t i = 0; i < node->extensions; i++) {
        if (node->supports[i] < threshold) continue;
        if (!family->companions) {
            family->companions =
                htk_arena_take(search->budget, arena, family->size * sizeof *family->companions);
            if (!family->companions) return HTK_NO_MEMORY;
            for (uint32_t member = 0; member < family->size; member++)
                family->companions[member] = (htk_companions){{NULL}};
        }
        htk_companion *companion = htk_arena_take(search->budget, arena, sizeof *companion);
        if (!companion) return HTK_NO_MEMORY;
        const htk_companion **first =
            &family->companions[node->places[i]].by_class[htk_companion_class(node->supports[i])];
        *companion = (htk_companion){*first, family->members[node->index].item,
                                     (uint32_t)HTK_MIN(node->supports[i], UINT32_MAX)};
        *first = companion;
    }
    family->members[node->index].flags |= HTK_ACCOUNTED;
    return HTK_OK;
}

/* Lists the supports in [least, most], and counts those that were given up. */
static uint32_t list_between(const int64_t *supports, uint32_t count, int64_t least, int64_t most,
                             uint32_t *kept, uint32_t *given_up) {
    uint32_t size = *given_up = 0;
    for (size_t from = 0; from < count; from += 8) {
        if (from + 8 <= count) { /* on sparse data nearly all are too low, eight at a time */
            uint64_t signs = 0;
            for (size_t i = from; i < from + 8; i++)
                signs |= ((uint64_t)least - 1 - (uint64_t)supports[i]) | (uint64_t)supports[i];
            if (!(signs >> 63)) continue;
        }
        for (size_t i = from; i < HTK_MIN(from + 8, count); i++) {
            kept[size] = (uint32_t)i;
            size += (supports[i] >= least) & (supports[i] <= most);
            *given_up += supports[i] < 0;
        }
    }
    return size;
}

static htk_status make_family(htk_search *search, const visited *node, const uint32_t *items,
                              uint32_t length) {
    const htk_query *query = &search->query;
    int64_t support = node->figures->support, threshold = htk_search_threshold(search);
    /* An extension that costs no transaction is in the closure, and makes nothing minimal. */
    int64_t most = support - (query->closed || OVERDUE(search));
    uint32_t *kept = search->kept, given_up;
    uint32_t size =
        list_between(node->supports, node->extensions, threshold, most, kept, &given_up);
    search->stats.pruned_by_gap += given_up;
    search->stats.pruned_by_support += node->extensions - size - given_up;
    if (!size || length >= query->max_length || (uint64_t)length + size < query->min_length)
        return HTK_OK;

    htk_family *family = htk_family_new(&search->frontier, length, size);
    if (!family) return HTK_NO_MEMORY;
    family->parent = node->family;
    family->origin = node->index;
    family->depth = node->family->depth + 1;
    unsigned used = family->depth * search->frontier.item_bits;
    uint64_t item = node->family->members[node->index].item + UINT64_C(1);
    family->path =
        node->family->path | (family->depth <= 64 && used <= 64 ? item << (64 - used) : 0);
    family->figures = *node->figures;

    for (uint32_t i = 0; i < length; i++) family->items[i] = items[i];
    for (uint32_t i = 0; i < size; i++)
        family->members[i] = (htk_member){node->supports[kept[i]],
                                          node->family->members[node->places[kept[i]]].item, 0};

    /* With the node's transactions an extension has its gaps too, and needs no visit to be listed.
     * That is what keeps a flood of ties short: the list fills, and its k-th entry prunes. */
    for (uint32_t i = 0; i < size; i++) {
        if (family->members[i].support != support) continue;
        family->members[i].flags = HTK_LISTED;
        htk_insert_item(search->extended, items, length, family->members[i].item);
        HTK_TRY(htk_search_offer(search, search->extended, length + 1, node->figures));
    }
    return htk_frontier_add(&search->frontier, family);
}

static htk_status absorb_node(htk_search *search, const visited *node, int guarded) {
    htk_member *member = &node->family->members[node->index];
    const htk_figures *figures = node->figures;
    if (figures->verdict == HTK_REJECTED ||
        !htk_search_may_want(search, figures->score, figures->regularity)) {
        search->stats.pruned_by_gap++;
        member->flags |= HTK_USELESS;
        return HTK_OK;
    }
    if (member->flags & HTK_SUBSUMED) return HTK_OK;
    if (search->query.closed) HTK_TRY(add_companions(search, node));
    if (guarded) return HTK_OK;
    uint32_t *items = search->itemset;
    uint32_t length =
        htk_insert_item(items, node->family->items, node->family->length, member->item);
    if (search->query.closed) length = close_itemset(node, items, length);
    if (!(member->flags & HTK_LISTED)) HTK_TRY(htk_search_offer(search, items, length, figures));
    if (figures->verdict == HTK_WANTED && OVERDUE(search)) {
        member->flags |= HTK_USELESS;
        return HTK_OK;
    }
    return make_family(search, node, items, length);
}

htk_status htk_search_absorb(htk_search *search, const int64_t *tally) {
    const htk_batch_header *header = htk_batch_header_of(search->batch.at);
    size_t width = (size_t)header->width;
    search->stats.verified += header->nodes;
    search->stats.counted += header->extensions;
    if (!search->started) {
        search->started = 1;
        htk_figures figures = htk_judge(&header->criterion, tally);
        if (figures.verdict == HTK_REJECTED || figures.score < search->query.min_support)
            return HTK_OK;
        return htk_search_start(search, &figures, tally + width);
    }

    int64_t given_up = 0;
    const htk_keyed *order = search->order.at;
    for (htk_group group = htk_batch_groups(search->batch.at); htk_group_next(&group); order++) {
        const htk_planned_group *plan = order->value;
        const uint32_t *places = search->places.at + plan->first_place;
        const int64_t *supports = tally + group.first_count;
        for (size_t i = 0; i < (size_t)group.header.nodes;
             supports += group.nodes[i++].extensions) {
            uint32_t index = places[group.nodes[i].member - plan->guards];
            const int64_t *own = tally + (group.first_node + i) * width;
            given_up += ((const htk_tally *)own)->given_up;
            htk_figures figures =
                group.nodes[i].measured
                    ? htk_judge(&header->criterion, own)
                    : *htk_known_figures(search, plan->family, plan->family->members[index]);
            int guarded = 0;
            for (uint32_t guard = 0; guard < plan->guards; guard++)
                guarded |= supports[guard] == figures.support;
            visited node = {plan->family, index,
                            &figures,     supports + plan->guards,
                            places,       (uint32_t)group.nodes[i].extensions - plan->guards};
            HTK_TRY(absorb_node(search, &node, guarded));
        }
    }
    search->given_up = 100 * given_up / header->nodes;
    return HTK_OK;
}
