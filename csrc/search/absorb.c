/* These functions take in a round's tally: nodes become answers, and their extensions become
 * families. */
#include "search/search.h"

/* This is a node that was counted, with its extensions past the guards. */
typedef struct {
    htk_family *family;
    uint32_t index; /* This is its index among the family's members. */
    const htk_figures *figures;
    const int64_t *supports;
    const uint32_t *places; /* These are its extensions' indexes there. */
    uint32_t *kept, count;  /* These extensions have enough support. */
} visited;

/* Tells each earlier member how often it goes with the node. Only one that does so often enough has
 * to be guarded against it, which on sparse data is few of them. */
static htk_status add_companions(htk_search *search, const visited *node) {
    htk_family *family = node->family;
    htk_arena *arena = &search->frontier.arena;
    for (uint32_t at = 0; at < node->count; at++) {
        uint32_t i = node->kept[at];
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

/* Keeps the extensions that have at least this support. Returns how many were given up. */
static uint32_t keep_counted(visited *node, uint32_t extensions, int64_t least) {
    const int64_t *supports = node->supports;
    uint32_t size = 0, given_up = 0;
    for (uint32_t i = 0; i < extensions; i++) {
        if (supports[i] >= least) node->kept[size++] = i;
        if (supports[i] < 0) given_up++;
    }
    node->count = size;
    return given_up;
}

/* Does the same for a listing, which it adds up in `gathered`. */
static void keep_listed(visited *node, const int64_t *listing, int64_t least, int64_t *gathered) {
    uint32_t size = 0;
    for (int64_t i = 0; i < *listing; i++) {
        uint32_t extension = node->kept[size] = htk_listing_at(listing, i);
        size += ++gathered[extension] == least;
    }
    node->count = size;
    node->supports = gathered;
}

/* Takes the extensions that cost no transaction out of those that are kept, and returns them. */
static htk_items take_free_items(htk_search *search, visited *node) {
    uint32_t *items = search->added.at, size = 0, *kept = node->kept + node->count;
    int64_t support = node->figures->support;
    for (uint32_t at = node->count; at--;) { /* From the end they are mostly ascending. */
        uint32_t i = node->kept[at];
        htk_member *member = &node->family->members[node->places[i]];
        if (node->supports[i] != support) {
            *--kept = i;
            continue;
        }
        if (member->support == support && search->query.closed) member->flags |= HTK_SUBSUMED;
        htk_items_union(items, (htk_items){items, size++}, (htk_items){&member->item, 1});
    }
    node->kept = kept;
    node->count -= size;
    return (htk_items){items, size};
}

/* Drops the extensions that lead to no answer. `need` is that of the node's items. */
static void drop_hopeless(const htk_search *search, visited *node, int64_t need) {
    /* An itemset that needs more support can still show that another is not closed or maximal. */
    const htk_query *query = &search->query;
    int minds_needs = search->needs && !query->maximal;
    uint32_t size = 0;
    for (uint32_t at = 0; at < node->count; at++) {
        uint32_t i = node->kept[size] = node->kept[at];
        htk_member member = node->family->members[node->places[i]];
        if (minds_needs &&
            node->supports[i] < HTK_MAX(need, query->closed ? 0 : search->needs[member.item]))
            continue;
        size += !(member.flags & HTK_USELESS);
    }
    node->count = size;
}

static htk_status make_family(htk_search *search, visited *node, htk_items items, htk_items options,
                              htk_bundle *whole) {
    const htk_query *query = &search->query;
    if (items.size >= query->max_length) return HTK_OK;
    drop_hopeless(search, node, htk_search_need(search, items));
    if (!node->count || (uint64_t)items.size + options.size + node->count < query->min_length)
        return HTK_OK;

    htk_family *family = htk_family_new(&search->frontier, items, options, node->count);
    if (!family) return HTK_NO_MEMORY;
    if (search->root) {
        family->parent = node->family;
        family->origin = node->index;
        family->depth = node->family->depth + 1;
        unsigned used = family->depth * search->frontier.item_bits;
        uint64_t item = node->family->members[node->index].item + UINT64_C(1);
        family->path =
            node->family->path | (family->depth <= 64 && used <= 64 ? item << (64 - used) : 0);
    } else {
        search->root = family;
    }
    family->figures = *node->figures;
    family->whole = whole;
    for (uint32_t at = 0; at < node->count; at++) {
        uint32_t i = node->kept[at];
        family->members[at] =
            (htk_member){node->supports[i], node->family->members[node->places[i]].item, 0};
    }
    return htk_search_add(search, family);
}

static htk_status absorb_node(htk_search *search, visited *node, int guarded) {
    htk_family *family = node->family;
    htk_member member = family->members[node->index];
    if (member.flags & HTK_SUBSUMED)
        guarded = 1;
    else if (search->query.closed)
        HTK_TRY(add_companions(search, node));
    if (guarded && htk_takes_closures(search)) return HTK_OK;

    HTK_TRY(HTK_RESERVE(search->budget, search->added, node->count));
    htk_items items = htk_family_items(family), options = htk_family_options(family);
    HTK_TRY(htk_add_items(search, &search->itemset, &items, &options, member.item,
                          take_free_items(search, node)));
    htk_bundle *whole = NULL;
    if (!guarded)
        HTK_TRY(htk_search_offer(search, items, options, member.flags & HTK_LISTED ? 2 : 1,
                                 node->figures));
    if (search->query.maximal)
        HTK_TRY(htk_maximal_add(search, family->whole, items, options, node->figures, &whole));
    return make_family(search, node, items, options, whole);
}

/* A closed search must take in equally common members in the order of their visits, as one may
 * subsume the next. */
static int waits_its_turn(const htk_search *search, const htk_family *family, uint32_t index) {
    if (!search->query.closed || !search->pending.size) return 0;
    htk_pending_visit last = search->pending.at[search->pending.size - 1];
    return last.family == family &&
           family->members[last.member].support == family->members[index].support;
}

/* `counts` is the part of the tally with the node's guards and extensions. */
static htk_status absorb_visit(htk_search *search, const htk_planned_branch *plan,
                               const htk_node *asked, const int64_t *own, const int64_t *counts) {
    htk_family *family = plan->family;
    const uint32_t *places = search->places.at + plan->first_place;
    uint32_t index = places[asked->member - plan->guards];
    htk_figures figures = asked->measured ? htk_judge(&search->query.criterion, own)
                                          : htk_seed_figures(search, family->members[index].item);
    int passes = figures.verdict != HTK_REJECTED &&
                 htk_search_may_want(search, figures.score, figures.regularity);
    if (plan->lookahead) {
        if (passes) HTK_TRY(htk_maximal_take_lookahead(search, family, index, &figures));
        return htk_frontier_add(&search->frontier, family);
    }
    if (!passes) {
        search->stats.pruned_by_gap++;
        family->members[index].flags |= HTK_USELESS;
        return HTK_OK;
    }

    int guarded = 0, lists = htk_node_lists(asked);
    size_t room = lists ? htk_listing_room((size_t)*counts) : asked->room;
    if (room > asked->room || waits_its_turn(search, family, index))
        return HTK_PUSH(search->budget, search->pending,
                        (htk_pending_visit){family, index, (uint32_t)HTK_MIN(room, UINT32_MAX), 0});

    visited node = {family, index, &figures, counts + plan->guards, places, search->kept, 0};
    uint32_t extensions = asked->extensions - plan->guards, given_up = 0;
    int64_t threshold = htk_search_threshold(search);
    if (lists)
        keep_listed(&node, counts, threshold, search->gathered);
    else
        given_up = keep_counted(&node, extensions, threshold);
    for (uint32_t guard = 0; guard < plan->guards; guard++)
        guarded |= counts[guard] == figures.support;
    search->stats.pruned_by_gap += given_up;
    search->stats.pruned_by_support += extensions - node.count - given_up;
    htk_status status = absorb_node(search, &node, guarded);
    for (int64_t i = 0; lists && i < *counts; i++) search->gathered[htk_listing_at(counts, i)] = 0;
    return status;
}

htk_status htk_search_absorb(htk_search *search, const int64_t *tally) {
    const htk_batch_header *header = htk_batch_header_of(search->batch.at);
    size_t width = (size_t)header->width;
    search->stats.verified += header->nodes;
    search->stats.counted += header->extensions;
    const htk_keyed *order = search->order.at;
    for (htk_branch branch = htk_batch_branches(search->batch.at); htk_branch_next(&branch);
         order++) {
        const int64_t *counts = tally + branch.first_count;
        for (size_t i = 0; i < (size_t)branch.header.nodes; counts += branch.nodes[i++].room) {
            const int64_t *own = tally + (branch.first_node + i) * width;
            HTK_TRY(absorb_visit(search, order->value, &branch.nodes[i], own, counts));
        }
    }
    return HTK_OK;
}
