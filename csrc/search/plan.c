/* These functions plan a round: they choose the members to visit, and write the batch. */
#include "search/search.h"

/* A round may cost this much however little has been done, as one takes some time by itself. */
#define LEAST_ROUND_COST 30000.0
#define FEWEST_VISITS 16
#define MOST_VISITS 65536
#define SMALL_TALLY (1 << 17)
#define FIRST_LARGE_TALLY (1 << 20)
#define LISTED_ROW_MARGIN 3 /* A rare item's rows tend to be long ones. */
#define LISTING_GAIN 4      /* A listing must take so many times less room than the supports. */

/* Tells whether the list would admit the best that the member could lead to, with `extra` more of
 * the family's options and its first `partners` members. */
static int can_enter(htk_search *search, const htk_family *family, uint32_t index,
                     uint32_t partners, uint32_t extra) {
    const htk_member *member = &family->members[index];
    const htk_toplist *list = &search->answers;
    htk_rank best = htk_best_case(search, &family->figures, *member);
    uint64_t length = (uint64_t)family->length + 1 + extra;
    if (extra > partners + family->options || length > search->query.max_length) return 0;
    int chance = htk_toplist_chance(list, best.score, best.regularity);
    if (chance) return chance > 0;
    if (length != list->kth.length) return length < list->kth.length;

    /* In a tie with the k-th answer the labels decide, and the best case has the lowest that are
     * left. */
    uint32_t *lowest = search->added.at, found = HTK_MIN(extra, family->options);
    memcpy(lowest, htk_family_options(family).at, found * sizeof *lowest);
    for (uint32_t i = partners; extra && i--;) {
        if (found < extra || family->members[i].item < lowest[found - 1]) {
            found = htk_insert_item(lowest, lowest, found, family->members[i].item);
            found = HTK_MIN(found, extra);
        } else { /* The rest of the run is higher still. */
            i = htk_family_count(family, i, family->members[i].support + 1);
        }
    }
    uint32_t *items = search->first.at;
    htk_items own = {items, htk_insert_item(items, family->items, family->length, member->item)};
    own = htk_items_union(items, own, (htk_items){lowest, found});
    return htk_toplist_admits(list, (htk_rank){best.score, best.regularity, own.size, items});
}

static htk_status add_visit(htk_search *search, htk_pending_visit asked) {
    htk_family *family = asked.family;
    size_t visit = search->visits.size;
    HTK_TRY(
        HTK_PUSH(search->budget, search->visits, (htk_visit){asked.member, asked.room, SIZE_MAX}));
    if (family->branch >= search->branches.size ||
        search->branches.at[family->branch].family != family) {
        family->branch = search->branches.size;
        return HTK_PUSH(search->budget, search->branches,
                        (htk_planned_branch){family, visit, visit, 1, 0, asked.lookahead, 0});
    }
    htk_planned_branch *branch = &search->branches.at[family->branch];
    branch->last_visit = search->visits.at[branch->last_visit].next = visit;
    branch->visits++;
    return HTK_OK;
}

/* Returns the words of tally for a member's extensions. Those of a rare item among many are listed,
 * so that pairs that never occur cost nothing. */
static uint32_t room_for(const htk_search *search, const htk_family *family, uint32_t index) {
    if (family->depth) return UINT32_MAX;
    double cells = (double)family->members[index].support * search->row_length;
    size_t room = htk_listing_room((size_t)HTK_MIN(LISTED_ROW_MARGIN * cells, UINT32_MAX));
    return LISTING_GAIN * room < index ? (uint32_t)room : UINT32_MAX;
}

/* Visits a member if it, or what it leads to, can be an answer. Gives the words of tally needed. */
static htk_status consider(htk_search *search, htk_family *family, uint32_t index, size_t *words) {
    const htk_query *query = &search->query;
    htk_rank best = htk_best_case(search, &family->figures, family->members[index]);
    if (!htk_search_may_want(search, best.score, best.regularity))
        family->members[index].flags |= HTK_USELESS;
    uint32_t flags = family->members[index].flags, length = family->length + 1;
    uint32_t lacking = query->min_length > length ? query->min_length - length : 0;
    int expand = 0, visit = 0,
        leads_on = !(flags & (HTK_USELESS | (query->maximal ? 0 : HTK_SUBSUMED)));
    if (leads_on && query->closed) {
        /* Its extensions are counted even at max_length: they show whether it is closed. */
        visit = expand = can_enter(search, family, index, index, lacking);
    } else if (leads_on) {
        expand = index && can_enter(search, family, index, index, HTK_MAX(lacking, 1));
        visit =
            expand || can_enter(search, family, index, 0, HTK_MAX(lacking, !!(flags & HTK_LISTED)));
    }
    if (!expand) search->stats.pruned_by_bound += index;
    uint32_t room = expand ? room_for(search, family, index) : 0;
    *words = visit ? htk_tally_width(&query->criterion) + HTK_MIN(room, index) : 0;
    if (visit && family->depth) *words += search->guards_per_node;
    return visit ? add_visit(search, (htk_pending_visit){family, index, room, 0}) : HTK_OK;
}

/* Rounds grow with the work that has brought the search forward, so few are needed, and little is
 * spent on itemsets that a strictly best-first search would not have visited. */
static double round_cost_limit(htk_search *search) {
    if (search->frontier.by_level) return 1e300;
    int64_t support = htk_frontier_support(&search->frontier);
    if (support != search->last_support) search->spent_on_progress = search->spent;
    search->last_support = support;
    const htk_toplist *list = &search->answers;
    double unsettled = HTK_MIN(list->amount.itemsets, (double)search->offered) - search->certain;
    unsettled = HTK_MAX(unsettled, 0);
    double grown = HTK_MAX(search->spent_on_progress / 3, search->spent / 8);
    return LEAST_ROUND_COST + search->pass_cost + grown + 8 * unsettled;
}

/* A round makes no more visits than it should take to fill the list, going by how many visits an
 * answer has taken. Ties can make that estimate far too low, so it also grows with the visits so
 * far. */
static size_t round_visit_limit(const htk_search *search) {
    /* A round goes through all the seeds. */
    double most = HTK_MAX(MOST_VISITS, search->seed_count / 8);
    if (search->frontier.by_level) return (size_t)most;
    double wanted = (double)search->query.k, verified = (double)search->stats.verified;
    if (search->query.ties) wanted = HTK_MAX(wanted, search->answers.amount.itemsets);
    /* By regularity no answer is certain early, and the first visits tighten the gap for the rest.
     */
    if (search->query.by_regularity) wanted /= 4;
    double visits =
        (wanted - search->certain) * HTK_MAX(1, verified / (double)(search->offered + 1));
    return (size_t)HTK_MIN(most, HTK_MAX(visits, FEWEST_VISITS + verified / 4));
}

static double visit_cost(const htk_search *search, const htk_family *family, int64_t support,
                         size_t words) {
    double bitmap = 16 + (double)search->query.transactions / 256;
    double intersecting = (double)words * HTK_MIN(bitmap, 16 + (double)support);
    if (family->depth)
        return 200 + 3 * HTK_MIN(bitmap, 16 + (double)family->figures.support) + intersecting;
    /* Counting pairs directly is mostly a pass over the stream, so one round should do them all. */
    return 200 +
           HTK_MIN(intersecting, (double)words / 2 + (double)support * search->row_length / 16);
}

static htk_status choose_visits(htk_search *search) {
    htk_frontier *frontier = &search->frontier;
    double cost_limit = round_cost_limit(search), cost = 0;
    size_t visit_limit = round_visit_limit(search), tally = 0;
    /* A tally that outgrows the cache pays only if it saves passes over a long stream. */
    double worth =
        HTK_MIN(search->pass_cost / 2, (double)(FIRST_LARGE_TALLY + 2 * search->stats.counted));
    size_t tally_limit = HTK_MIN(search->query.tally_limit, SMALL_TALLY + (size_t)worth);
    for (htk_family *family; (family = htk_frontier_peek(frontier));) {
        int64_t threshold = htk_search_threshold(search);
        if (!frontier->by_level && htk_frontier_support(frontier) < threshold) break;
        if (search->visits.size) {
            if (cost >= cost_limit || search->visits.size >= visit_limit || tally >= tally_limit)
                break;
            if (frontier->by_level && family->depth != search->branches.at[0].family->depth) break;
        }
        uint32_t index;
        size_t words;
        HTK_TRY(htk_frontier_take(frontier, threshold, &index));
        HTK_TRY(consider(search, family, index, &words));
        if (words) cost += visit_cost(search, family, family->members[index].support, words);
        tally += words;
    }
    search->spent += cost;
    return HTK_OK;
}

/* Writes the items whose intersection gives the family's transactions: the included ones, and those
 * that were chosen on the way to it, without any that a closure added. */
static void write_prefix(const htk_search *search, const htk_family *family, uint32_t length,
                         int64_t *prefix) {
    for (; family->parent; family = family->parent)
        prefix[--length] = family->parent->members[family->origin].item;
    while (length--) prefix[length] = search->query.include[length];
}

/* Branches that start alike go together, so that the counter can share their intersections. */
static htk_status order_branches(htk_search *search) {
    size_t count = search->branches.size;
    HTK_TRY(HTK_RESERVE(search->budget, search->order, 2 * count));
    for (size_t i = 0; i < count; i++)
        search->order.at[i] =
            (htk_keyed){search->branches.at[i].family->path, 0, &search->branches.at[i]};
    htk_sort(search->order.at, search->order.at + count, count);
    search->order.size = count;
    return HTK_OK;
}

/* Writes the items that were passed over on the way to a family. If one of them is in all of a
 * member's transactions, the member and all that it leads to are not closed. */
static uint32_t write_guards(const htk_family *family, int64_t support, int64_t *guards) {
    const uint32_t settled = HTK_USELESS | HTK_SUBSUMED | HTK_ACCOUNTED;
    uint32_t count = 0, least = (uint32_t)HTK_MIN(support, UINT32_MAX);
    for (; family->parent; family = family->parent) {
        htk_family *parent = family->parent;
        for (int size = htk_companion_class(support);
             parent->companions && size < HTK_COMPANION_CLASSES; size++) {
            const htk_companion *companion = parent->companions[family->origin].by_class[size];
            for (; companion; companion = companion->next)
                if (companion->support >= least) guards[count++] = companion->item;
        }
        const htk_member *members = parent->members;
        while (parent->unaccounted < parent->size && members[parent->unaccounted].flags & settled)
            parent->unaccounted++;
        for (uint32_t i = HTK_MAX(family->origin + 1, parent->unaccounted);
             i < parent->size && members[i].support >= support; i++)
            if (!(members[i].flags & settled)) guards[count++] = members[i].item;
    }
    return count;
}

static htk_status write_branch(htk_search *search, htk_planned_branch *branch, htk_batch *batch) {
    const htk_family *family = branch->family;
    const htk_visit *visits = search->visits.at;
    uint32_t last = 0;
    for (size_t i = branch->first_visit; i != SIZE_MAX; i = visits[i].next)
        last = HTK_MAX(last, visits[i].member);
    uint32_t own = search->root ? search->query.include_count + family->depth : family->length;
    uint32_t length = own + branch->lookahead;
    size_t most = HTK_WORDS(htk_branch_header) + length +
                  (search->query.closed ? search->seed_count : last + 1) +
                  branch->visits * HTK_WORDS(htk_node);
    HTK_TRY(HTK_RESERVE(search->budget, search->batch, search->batch.size + most));
    HTK_TRY(HTK_RESERVE(search->budget, search->places, search->places.size + last + 1));

    int64_t *header = search->batch.at + search->batch.size,
            *prefix = header + HTK_WORDS(htk_branch_header);
    int64_t *members = prefix + length;
    write_prefix(search, family, own, prefix);
    for (uint32_t i = 0; i < branch->lookahead; i++) prefix[own + i] = family->members[i].item;
    if (search->query.closed && !branch->lookahead)
        branch->guards = write_guards(family, family->members[last].support, members);
    uint32_t count = branch->guards, *places = search->kept;
    branch->first_place = search->places.size;
    for (uint32_t i = branch->lookahead; i <= last; i++) {
        if (family->members[i].flags & HTK_USELESS) continue;
        search->places.at[search->places.size++] = i;
        places[i] = count;
        members[count++] = family->members[i].item;
    }

    htk_batch_header *totals = (htk_batch_header *)search->batch.at;
    htk_node *node = (htk_node *)(members + count);
    int64_t extensions = 0;
    for (size_t i = branch->first_visit; i != SIZE_MAX; i = visits[i].next, node++) {
        htk_member member = family->members[visits[i].member];
        uint32_t place = places[visits[i].member];
        *node = (htk_node){.member = place,
                           .measured = length > 0, /* A single item has its figures already. */
                           .extensions = visits[i].room ? place : 0,
                           .room = HTK_MIN(visits[i].room, place),
                           .support = member.support,
                           .slack = member.support - htk_search_threshold(search),
                           .floor = htk_best_case(search, &family->figures, member).regularity};
        extensions += node->room;
    }
    *(htk_branch_header *)header =
        (htk_branch_header){length, count, branch->visits, extensions, family->figures.support};
    totals->extensions += extensions;
    totals->branches++;
    totals->nodes += branch->visits;
    search->guards_per_node += (size_t)branch->guards * branch->visits;
    batch->level = HTK_MAX(batch->level, length + 2);
    search->batch.size = (size_t)((int64_t *)node - search->batch.at);
    return HTK_OK;
}

htk_status htk_search_check_size(const htk_search *search, int all_stay) {
    const htk_toplist *list = &search->answers;
    htk_amount least = list->amount;
    if (!all_stay) least.items = least.itemsets = HTK_MIN(least.itemsets, (double)search->query.k);
    double bytes = (double)list->arena.total + least.items * sizeof(uint32_t) +
                   least.itemsets * (double)((3 + list->measures) * sizeof(int64_t));
    return bytes > (double)htk_budget_limit(search->budget) ? HTK_NO_MEMORY : HTK_OK;
}

/* Until the list is full it prunes nothing, and one late merge takes less time than many. */
static htk_status update_answers(htk_search *search) {
    htk_toplist *list = &search->answers;
    int64_t support = htk_frontier_support(&search->frontier);
    if (list->amount.itemsets >= (double)list->k) {
        HTK_TRY(htk_toplist_merge(list));
        if (list->ties && htk_toplist_threshold(list) >= support)
            HTK_TRY(htk_search_check_size(search, 1));
    }
    /* can_enter needs this room. */
    HTK_TRY(HTK_RESERVE(search->budget, search->first, list->kth.length));
    HTK_TRY(HTK_RESERVE(search->budget, search->added, list->kth.length));
    htk_search_tighten(search);
    search->certain = htk_toplist_above(list, support);
    return HTK_OK;
}

static htk_status finish(htk_search *search) {
    htk_toplist *list = &search->answers;
    htk_frontier_release(&search->frontier); /* The last merge and the result can use its memory. */
    HTK_DISCARD(search->budget, search->batch);
    if (search->query.maximal) HTK_TRY(htk_maximal_finish(search));
    HTK_TRY(htk_toplist_merge(list));
    HTK_DISCARD(search->budget, list->spare);
    HTK_TRY(htk_search_check_size(search, 1));
    search->stats.answers = (int64_t)list->amount.itemsets;
    search->stats.answer_items = (int64_t)list->amount.items;
    return HTK_OK;
}

/* Best first, pending visits get a round to themselves: the frontier does not show their supports.
 */
static htk_status plan_visits(htk_search *search) {
    HTK_TRY(htk_search_check_size(search, search->query.k == HTK_ALL));
    for (size_t i = 0; i < search->pending.size; i++)
        HTK_TRY(add_visit(search, search->pending.at[i]));
    search->pending.size = 0;
    if (search->frontier.by_level) return choose_visits(search);
    if (search->visits.size || !htk_frontier_peek(&search->frontier)) return HTK_OK;
    HTK_TRY(update_answers(search));
    return choose_visits(search);
}

htk_status htk_search_next(htk_search *search, htk_batch *batch) {
    memset(batch, 0, sizeof *batch);
    search->visits.size = search->branches.size = search->places.size = 0;
    HTK_TRY(HTK_RESERVE(search->budget, search->batch, HTK_WORDS(htk_batch_header)));
    search->batch.size = HTK_WORDS(htk_batch_header);
    HTK_TRY(plan_visits(search));
    if (!search->visits.size) return finish(search);
    *(htk_batch_header *)search->batch.at = htk_empty_batch(&search->query.criterion);
    HTK_TRY(order_branches(search));
    search->guards_per_node = 0;
    for (size_t i = 0; i < search->order.size; i++)
        HTK_TRY(write_branch(search, search->order.at[i].value, batch));
    search->guards_per_node /= search->visits.size;
    batch->words = search->batch.at;
    batch->size = search->batch.size;
    batch->tally_size = htk_batch_tally_words(batch->words);
    search->stats.rounds++;
    return HTK_OK;
}
