#include "search/worker.h"

#include "store/measure.h"

#define VISIT_COST 100

/* Tells whether the list could admit an itemset with no better figures and at least this length. */
static int can_enter(const htk_search *search, int64_t score, int64_t regularity, uint32_t length) {
    const htk_toplist *list = &search->answers;
    if (score < search->query.min_support) return 0;
    int chance = htk_toplist_chance(list, score, regularity);
    return chance ? chance > 0 : HTK_MAX(length, search->query.min_length) <= list->kth.length;
}

/* Tells the same of the parent with this item, which has these figures, and with another member. */
static int can_extend(htk_search *search, const htk_frame *parent, uint32_t item,
                      const htk_figures *figures) {
    const htk_toplist *list = &search->answers;
    htk_rank best = {figures->score, figures->regularity, parent->items.size + 2, search->first.at};
    if (!parent->useful || best.length > search->query.max_length) return 0;
    if (htk_toplist_chance(list, best.score, best.regularity) ||
        best.length < search->query.min_length)
        return can_enter(search, best.score, best.regularity, best.length);
    htk_insert_item(search->first.at, parent->items.at, parent->items.size, item);
    htk_insert_item(search->first.at, best.items, best.length - 1, parent->lowest);
    return htk_toplist_admits(list, best);
}

/* Tells whether an itemset is of no use if a guard is in all of its transactions, nor what it leads
 * to. */
static int wants_only_closed(const htk_search *search) {
    const htk_query *query = &search->query;
    return query->maximal ? query->max_length >= search->seed_count : query->closed;
}

static int has_guards(const htk_search *search) {
    return search->query.closed || wants_only_closed(search);
}

/* Returns the items of some columns, as in a marked row. */
static uint64_t marks_of(const htk_worker *worker, const htk_bit_column *columns, size_t count) {
    uint64_t marks = 0;
    for (size_t i = 0; worker->merged && i < count; i++)
        marks |=
            UINT64_C(1) << (worker->layout->ranks.at[worker->layout->ids[columns[i].item]] - 1);
    return marks;
}

/* Lists the rows that a bitmap of the parent's picks, unless they are a good part of the span. */
static htk_status list_rows(htk_worker *worker, const htk_frame *parent, htk_bit_column column,
                            htk_tid_list *rows) {
    const htk_kernels *kernels = worker->layout->miner->kernels;
    rows->size = 0;
    if (!parent->rows && (size_t)column.count * HTK_DENSE >= worker->layout->rows) return HTK_OK;
    HTK_TRY(HTK_RESERVE(worker->search.budget, *rows, column.count + 64 * HTK_WORD_GROUP));
    rows->size = column.count;
    if (parent->rows && (parent->words < HTK_WORD_GROUP || column.count > 2 * parent->words)) {
        kernels->select(rows->at, parent->rows, column.bits, (parent->width + 63) / 64);
        return HTK_OK;
    }
    kernels->extract(rows->at, column.bits, parent->words);
    for (size_t i = 0; parent->rows && i < column.count; i++)
        rows->at[i] = parent->rows[rows->at[i]];
    return HTK_OK;
}

/* Finds the figures of a frame that has its marks and its rows, and whose regularity is at least
 * `floor`. The column is its bitmap in the parent. */
static void measure(htk_worker *worker, const htk_frame *parent, htk_bit_column column,
                    int64_t floor, htk_frame *frame) {
    const htk_criterion *criterion = &worker->search.query.criterion;
    const htk_tid_list *rows = &frame->own_rows;
    htk_tidset set = {column.bits, (uint32_t)parent->words, column.count, HTK_BITMAP};
    if (rows->size) set = htk_tidset_normal(rows->at, rows->size);
    htk_tally *tally = (htk_tally *)worker->tally.at;
    *tally = (htk_tally){{0}, 0};
    if (htk_minds_lapses(criterion)) memset(tally, 0, worker->tally.size * sizeof(int64_t));
    if (worker->merged) {
        int64_t gap = htk_suspects_gap(&parent->suspects, frame->marks);
        tally->seen =
            (htk_summary){set.count, criterion->start, criterion->end, HTK_MAX(floor, gap)};
    } else {
        htk_measure(worker->layout->miner->kernels, criterion, tally, set, worker->layout->clock,
                    floor);
    }
    worker->search.stats.verified++;
    worker->cost += (int64_t)(parent->words + rows->size / 4 + parent->suspects.size);
    frame->figures = htk_judge(criterion, worker->tally.at);
}

/* Appends to the frame's columns those of `columns` that have enough support with `mask`. */
static uint32_t count_columns(htk_worker *worker, const htk_frame *parent, const uint64_t *mask,
                              const htk_bit_column *columns, size_t count, uint32_t least,
                              htk_frame *frame) {
    uint32_t kept = worker->layout->miner->kernels->keep_frequent(
        frame->columns.at + frame->columns.size, columns, count, mask, parent->words,
        worker->merged ? worker->merged->weights.at : NULL, least);
    frame->columns.size += kept;
    worker->search.stats.counted += (int64_t)count;
    worker->search.stats.pruned_by_support += (int64_t)(count - kept);
    worker->cost += (int64_t)(count * (2 + parent->words / 8));
    return kept;
}

/* Tells whether a guard is in all the transactions of one of the parent's members. The items that
 * are too rare to have columns are looked for in the member's rows. */
static int is_guarded(const htk_worker *worker, const htk_frame *parent, htk_bit_column column,
                      const htk_tid_list *rows) {
    const htk_layout *layout = worker->layout;
    for (size_t i = parent->next; i < parent->columns.size; i++)
        if (parent->columns.at[i].count >= column.count &&
            layout->miner->kernels->is_subset(column.bits, parent->columns.at[i].bits,
                                              parent->words))
            return 1;
    uint32_t rank = HTK_MAX(worker->lead + 1, layout->dense);
    return rank < worker->leads && layout->items.at[rank].count >= column.count &&
           htk_layout_share_item(layout, rank, rows);
}

/* Gives the frame its items and its options, and leaves it the other members, in order. */
static htk_status arrange(htk_worker *worker, const htk_frame *parent, htk_bit_column column,
                          htk_frame *frame) {
    htk_budget *budget = worker->search.budget;
    htk_bit_column *columns = frame->columns.at;
    uint32_t count = frame->members, costless = 0;
    HTK_TRY(HTK_RESERVE(budget, worker->room.transposing.order, 2 * (size_t)count + 1));
    HTK_TRY(HTK_RESERVE(budget, worker->search.added, count + 1));
    htk_keyed *order = worker->room.transposing.order.at;
    for (uint32_t i = 0; i < count; i++)
        order[i] = (htk_keyed){~columns[i].count, ~columns[i].item, (void *)columns[i].bits};
    htk_sort(order, order + count, count);
    while (costless < count && order[costless].major == ~column.count) costless++;
    for (uint32_t i = 0; i < costless; i++)
        worker->search.added.at[i] = ~(uint32_t)order[costless - 1 - i].minor;
    for (uint32_t i = costless; i < count; i++)
        *columns++ =
            (htk_bit_column){order[i].value, ~(uint32_t)order[i].minor, ~(uint32_t)order[i].major};
    frame->columns.size = frame->members -= costless;

    frame->items = parent->items;
    frame->options = parent->options;
    worker->cost += 2 * ((int64_t)parent->items.size + 1 + parent->options.size + costless);
    return htk_add_items(&worker->search, &frame->itemset, &frame->items, &frame->options,
                         column.item, (htk_items){worker->search.added.at, costless});
}

/* Makes the frame's columns, which are still the parent's, its own, and adds its guards. */
static htk_status narrow(htk_worker *worker, const htk_frame *parent, const uint64_t *mask,
                         uint32_t least, htk_frame *frame) {
    const htk_kernels *kernels = worker->layout->miner->kernels;
    size_t rows = frame->own_rows.size;
    int projects = rows && parent->words > 1 && rows * kernels->least_shrinkage <= parent->width;
    frame->width = projects ? rows : parent->width;
    frame->rows = projects ? frame->own_rows.at : parent->rows;
    size_t words = frame->words = projects ? htk_projected_words(rows) : parent->words;
    /* A long bitmap is only tested, so unless it is projected it serves as it is, uncounted. */
    const htk_bit_column *guard = parent->columns.at + parent->next;
    size_t guards = has_guards(&worker->search) ? parent->columns.size - parent->next : 0;
    if (projects || words <= HTK_WORD_GROUP)
        count_columns(worker, parent, mask, guard, guards, least, frame);
    else
        while (guards--) frame->columns.at[frame->columns.size++] = *guard++;
    size_t own = projects ? frame->columns.size : frame->members, total = own * words;
    HTK_TRY(HTK_RESERVE(worker->search.budget, frame->bits, total + HTK_WORD_GROUP + 1));
    uint64_t *out = htk_aligned(frame->bits.at);
    if (projects) memset(out, 0, total * sizeof *out);
    for (size_t i = 0; i < own; frame->columns.at[i++].bits = out, out += words) {
        const uint64_t *bits = frame->columns.at[i].bits;
        if (projects)
            kernels->project(out, bits, mask, (parent->width + 63) / 64);
        else if (words >= HTK_WORD_GROUP)
            kernels->and_into(out, bits, mask, words);
        else
            for (size_t j = 0; j < words; j++) out[j] = bits[j] & mask[j];
    }
    worker->cost += (int64_t)(own * parent->words / 2);
    if (!worker->merged) return HTK_OK;
    worker->cost += (int64_t)(2 * parent->suspects.size);
    return htk_suspects_narrow(worker->search.budget, &frame->suspects, &parent->suspects,
                               frame->marks, marks_of(worker, frame->columns.at, frame->members),
                               frame->figures.regularity);
}

/* Tries the frame with as many of its first members at once as have enough support. If that is
 * regular, they lead to nothing but its subsets, and need no visits. `spare` is the next frame. */
static htk_status look_ahead(htk_worker *worker, htk_frame *frame, htk_frame *spare) {
    htk_search *search = &worker->search;
    uint32_t length = frame->items.size + frame->options.size, taken = 1;
    HTK_TRY(HTK_RESERVE(search->budget, spare->bits, frame->words));
    HTK_TRY(HTK_RESERVE(search->budget, spare->columns, 1));
    htk_bit_column all = frame->columns.at[0];
    for (; taken < frame->members && length + taken + 1 < search->query.max_length; taken++) {
        const htk_bit_column *next = &frame->columns.at[taken];
        spare->columns.size = 0;
        if (!count_columns(worker, frame, all.bits, next, 1, (uint32_t)search->query.min_support,
                           spare))
            break;
        for (size_t i = 0; i < frame->words; i++) spare->bits.at[i] = all.bits[i] & next->bits[i];
        all = (htk_bit_column){spare->bits.at, 0, spare->columns.at->count};
    }
    if (taken < 2) return HTK_OK;
    HTK_TRY(list_rows(worker, frame, all, &spare->own_rows));
    spare->marks = frame->marks | marks_of(worker, frame->columns.at, taken);
    measure(worker, frame, all, frame->figures.regularity, spare);
    if (spare->figures.verdict == HTK_REJECTED) return HTK_OK;
    HTK_TRY(HTK_RESERVE(search->budget, spare->itemset, frame->items.size + taken));
    htk_items items = frame->items;
    for (; frame->next < taken; frame->next++)
        items = htk_items_union(spare->itemset.at, items,
                                (htk_items){&frame->columns.at[frame->next].item, 1});
    frame->useful = taken;
    frame->has_superset = 1;
    return htk_maximal_add(search, NULL, items, frame->options, &spare->figures, NULL);
}

static htk_status leave(htk_worker *worker, const htk_frame *frame) {
    if (!worker->search.query.maximal || frame->has_superset) return HTK_OK;
    return htk_maximal_add(&worker->search, NULL, frame->items, frame->options, &frame->figures,
                           NULL);
}

/* Counts the extensions of a member that has passed, offers it, and steps down to it if it has any
 * with the support that it needs. */
static htk_status expand(htk_worker *worker, htk_frame *parent, htk_bit_column column,
                         int64_t need) {
    htk_search *search = &worker->search;
    const htk_query *query = &search->query;
    htk_frame *frame = parent + 1;
    const htk_figures *figures = &frame->figures;
    int guarded = has_guards(search) && is_guarded(worker, parent, column, &frame->own_rows);
    if (guarded && wants_only_closed(search)) return HTK_OK;
    HTK_TRY(HTK_RESERVE(search->budget, search->first, parent->items.size + 2));
    /* A closed search counts even at max_length, as that shows whether the itemset is closed. */
    int extends = has_guards(search) || can_extend(search, parent, column.item, figures);
    uint32_t least = (uint32_t)HTK_MAX(htk_search_threshold(search), need);
    frame->columns.size = frame->members = frame->next = frame->useful = 0;
    frame->has_superset = 0;
    frame->lowest = UINT32_MAX;
    HTK_TRY(HTK_RESERVE(search->budget, frame->columns, column.bits ? parent->columns.size : 1));
    if (!extends) {
        search->stats.pruned_by_bound += parent->useful;
    } else if (column.bits) {
        frame->members = count_columns(worker, parent, column.bits, parent->columns.at,
                                       parent->useful, least, frame);
    } else {
        HTK_TRY(htk_layout_project(worker->layout, worker->lead, &frame->own_rows, least,
                                   &worker->room, &frame->columns, &frame->bits));
        frame->members = (uint32_t)frame->columns.size;
        frame->rows = frame->own_rows.at;
        frame->words = htk_projected_words(frame->width = column.count);
        search->stats.counted += frame->members;
        worker->cost += (int64_t)(4 * worker->room.cells.size);
    }

    HTK_TRY(arrange(worker, parent, column, frame));
    if (!guarded) HTK_TRY(htk_search_offer(search, frame->items, frame->options, 1, figures));
    uint64_t longest = (uint64_t)frame->items.size + frame->options.size + frame->members;
    if (!frame->members || frame->items.size >= query->max_length || longest < query->min_length)
        return leave(worker, frame);
    if (column.bits) HTK_TRY(narrow(worker, parent, column.bits, least, frame));
    worker->depth++;
    return query->maximal ? look_ahead(worker, frame, frame + 1) : HTK_OK;
}

/* Visits the parent's next member, and says whether it is useful to the later ones. Only a first
 * item that is not dense has no bitmap: its rows are listed from the store, and its columns are
 * made from the layout's rows. */
static htk_status visit(htk_worker *worker, htk_frame *parent, htk_bit_column column, int *useful) {
    htk_search *search = &worker->search;
    const htk_query *query = &search->query;
    htk_frame *frame = parent + 1;
    htk_rank best =
        htk_best_case(search, &parent->figures, (htk_member){column.count, column.item, 0});
    int64_t need = 0;
    uint32_t length = parent->items.size + 1;
    if (!(*useful = can_enter(search, best.score, best.regularity, length))) return HTK_OK;
    if ((uint64_t)length + parent->options.size + parent->useful < query->min_length) return HTK_OK;
    if (search->needs && !query->maximal) {
        need = HTK_MAX(htk_search_need(search, parent->items), search->needs[column.item]);
        /* A rarer one may still show what is not closed. */
        *useful = column.count >= need || query->closed;
        if (column.count < need) return HTK_OK;
    }

    HTK_TRY(column.bits
                ? list_rows(worker, parent, column, &frame->own_rows)
                : htk_layout_list(worker->layout, worker->lead, &worker->room, &frame->own_rows));
    frame->marks = parent->marks | marks_of(worker, &column, 1);
    if (worker->depth == 1 && !query->include_count)
        frame->figures = htk_seed_figures(search, column.item);
    else
        measure(worker, parent, column, best.regularity, frame);
    const htk_figures *figures = &frame->figures;
    *useful = figures->verdict != HTK_REJECTED &&
              can_enter(search, figures->score, figures->regularity, length);
    if (!*useful) {
        search->stats.pruned_by_gap++;
        return HTK_OK;
    }
    parent->has_superset = 1;

    return expand(worker, parent, column, need);
}

htk_status htk_worker_begin(htk_worker *worker, uint32_t lead, uint32_t lowest) {
    htk_search *search = &worker->search;
    const htk_layout *layout = worker->layout;
    HTK_TRY(HTK_EXTEND(search->budget, worker->frames, 3));
    HTK_TRY(HTK_EXTEND(search->budget, worker->tally, htk_tally_width(&search->query.criterion)));

    /* The first frame borrows the layout's columns, and is left as soon as it has had its visit. */
    htk_frame *root = worker->frames.at;
    *root = (htk_frame){.figures = search->root->figures,
                        .items = htk_family_items(search->root),
                        .options = htk_family_options(search->root),
                        .columns = {layout->items.at, HTK_MIN(worker->leads, layout->dense), 0},
                        .next = lead + 1,
                        .useful = lead,
                        .lowest = lowest,
                        .width = layout->rows + (size_t)1,
                        .words = layout->words};
    if (worker->merged) {
        root->columns.at = (htk_bit_column *)worker->merged->items;
        root->words = worker->merged->words;
        root->suspects = worker->merged->rows;
    }
    worker->lead = lead;
    worker->depth = 1;
    worker->cost += VISIT_COST;
    int useful;
    htk_status status = visit(worker, root, root->columns.at[lead], &useful);
    *root = (htk_frame){0};
    if (worker->depth == 1) worker->depth = 0;
    return status;
}

htk_status htk_worker_advance(htk_worker *worker) {
    HTK_TRY(HTK_EXTEND(worker->search.budget, worker->frames, worker->depth + 2));
    htk_frame *frame = &worker->frames.at[worker->depth - 1];
    if (frame->next == frame->members) {
        worker->depth = worker->depth > 2 ? worker->depth - 1 : 0;
        return leave(worker, frame);
    }
    htk_bit_column column = frame->columns.at[frame->next++];
    int useful;
    worker->cost += VISIT_COST;
    HTK_TRY(visit(worker, frame, column, &useful));
    if (!useful) return HTK_OK;
    frame->columns.at[frame->useful++] = column;
    frame->lowest = HTK_MIN(frame->lowest, column.item);
    return HTK_OK;
}
