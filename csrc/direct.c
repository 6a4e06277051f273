#include "direct.h"

/* Turns the used items' tidsets back into rows, each in the order in which the items were used. */
static htk_status make_rows(htk_direct *direct, const htk_workbench *bench) {
    htk_budget *budget = bench->miner->budget;
    size_t length = bench->view.length, item_limit = 0;
    for (size_t i = 0; i < bench->used.size; i++)
        item_limit = HTK_MAX(item_limit, (size_t)bench->used.at[i] + 1);
    if (bench->used_tids > UINT32_MAX) return HTK_NO_MEMORY;
    HTK_TRY(HTK_RESERVE(budget, direct->starts, length + 2));
    HTK_TRY(HTK_RESERVE(budget, direct->items, bench->used_tids + 1));
    HTK_TRY(HTK_RESERVE(budget, direct->pruned, bench->used.size + 1));
    HTK_TRY(HTK_RESERVE(budget, direct->member_of, item_limit));
    while (direct->member_of.size < item_limit) direct->member_of.at[direct->member_of.size++] = 0;

    /* cursors[tid] ends up as the start of row tid + 1. */
    uint32_t *cursors = memset(direct->starts.at, 0, (length + 2) * sizeof *cursors);
    uint32_t *items = direct->items.at;
    for (int filling = 0; filling < 2; filling++) {
        for (size_t i = 0; i < bench->used.size; i++) {
            uint32_t item = bench->used.at[i];
            htk_tidset set = bench->operands[item].stored;
            const int32_t *tids;
            HTK_TRY(htk_workbench_list(bench, set, &direct->list, &tids));
            if (filling)
                for (size_t j = 0; j < set.count; j++) items[cursors[tids[j]]++] = item;
            else
                for (size_t j = 0; j < set.count; j++) cursors[tids[j] + 1]++;
        }
        for (size_t tid = 1; !filling && tid <= length; tid++) cursors[tid + 1] += cursors[tid];
    }
    direct->has_rows = 1;
    return HTK_OK;
}

static inline void sort_short(uint32_t *values, size_t count) {
    for (size_t i = 1; i < count; i++) {
        uint32_t value = values[i];
        size_t at = i;
        for (; at && values[at - 1] > value; at--) values[at] = values[at - 1];
        values[at] = value;
    }
}

htk_status htk_direct_count(htk_direct *direct, const htk_workbench *bench, const htk_group *group,
                            htk_tidset set, const htk_matrix_row *matrix) {
    if (!direct->has_rows) HTK_TRY(make_rows(direct, bench));
    const int32_t *tids;
    HTK_TRY(htk_workbench_list(bench, set, &direct->list, &tids));
    const uint32_t *starts = direct->starts.at, *items = direct->items.at;
    uint32_t *member_of = direct->member_of.at, *pruned = direct->pruned.at;
    for (uint32_t i = 0; i < group->header.members; i++) member_of[group->members[i]] = i + 1;

    for (size_t i = 0; i < set.count; i++) {
        size_t size = 0;
        for (size_t at = starts[tids[i] - 1], end = starts[tids[i]]; at < end; at++) {
            uint32_t place = member_of[items[at]];
            pruned[size] = place - 1;
            size += place != 0;
        }
        sort_short(pruned, size);
        int64_t time = htk_clock_time(bench->view.clock, tids[i]);
        for (size_t j = 0; j < size; j++) {
            htk_matrix_row row = matrix[pruned[j]];
            if (row.summary) htk_summary_add(row.summary, time);
            if (row.supports)
                for (size_t earlier = 0; earlier < j; earlier++) row.supports[pruned[earlier]]++;
        }
    }
    for (int64_t i = 0; i < group->header.members; i++) member_of[group->members[i]] = 0;
    return HTK_OK;
}

void htk_direct_release(htk_budget *budget, htk_direct *direct) {
    HTK_DISCARD(budget, direct->starts);
    HTK_DISCARD(budget, direct->items);
    HTK_DISCARD(budget, direct->member_of);
    HTK_DISCARD(budget, direct->pruned);
    HTK_DISCARD(budget, direct->list);
}
