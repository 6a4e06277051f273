#include "direct.h"

/* Turns the used items' tidsets back into rows, of their places in `used`, ascending. */
static htk_status make_rows(htk_direct *direct, const htk_workbench *bench) {
    htk_budget *budget = bench->miner->budget;
    size_t length = bench->view.length, listed = HTK_SLACK, used = bench->used.size;
    for (size_t i = 0; i < used; i++) {
        htk_tidset set = bench->operands[bench->used.at[i]].stored;
        listed += set.form == HTK_NORMAL ? 0 : set.count;
    }
    if (bench->used_tids > UINT32_MAX) return HTK_NO_MEMORY;
    HTK_TRY(HTK_RESERVE(budget, direct->starts, length + 2));
    HTK_TRY(HTK_RESERVE(budget, direct->items, bench->used_tids + 1));
    HTK_TRY(HTK_RESERVE(budget, direct->list, listed * sizeof(int32_t)));
    HTK_TRY(HTK_RESERVE(budget, direct->pruned, used + 1));
    HTK_TRY(HTK_RESERVE(budget, direct->member_of, used));
    while (direct->member_of.size < used) direct->member_of.at[direct->member_of.size++] = 0;

    /* cursors[tid] ends up as the start of row tid + 1. */
    uint32_t *cursors = memset(direct->starts.at, 0, (length + 2) * sizeof *cursors);
    uint32_t *items = direct->items.at;
    items[0] = 0; /* read even if all rows are empty */
    int32_t *room = (int32_t *)(void *)direct->list.at;
    for (size_t i = 0; i < used; i++) {
        htk_tidset set = bench->operands[bench->used.at[i]].stored;
        const int32_t *tids = htk_tidset_list(bench->kernels, set, room);
        for (size_t j = 0, count = set.count; j < count; j++) cursors[tids[j] + 1]++;
        if (tids == room) room += set.count;
    }
    for (uint32_t tid = 1, total = 0; tid <= length; tid++)
        cursors[tid + 1] = total += cursors[tid + 1];
    room = (int32_t *)(void *)direct->list.at;
    for (uint32_t i = 0; i < used; i++) {
        htk_tidset set = bench->operands[bench->used.at[i]].stored;
        const int32_t *tids = set.form == HTK_NORMAL ? set.data : room;
        for (size_t j = 0, count = set.count; j < count; j++) items[cursors[tids[j]]++] = i;
        if (tids == room) room += set.count;
    }
    direct->has_rows = 1;
    return HTK_OK;
}

/* `members` is ascending, and none below `first_node` is a node. */
static inline void add_pairs(const htk_matrix_row *matrix, const uint32_t *members, size_t count,
                             uint32_t first_node) {
    while (count-- > 1 && members[count] >= first_node) {
        int64_t *supports = matrix[members[count]].supports;
        for (size_t earlier = 0; supports && earlier < count; earlier++)
            supports[members[earlier]]++;
    }
}

/* The rows that there are, as they are. They go by length, so that the loops are predicted. */
static void count_whole_rows(htk_direct *direct, const htk_workbench *bench,
                             const htk_matrix_row *matrix, uint32_t first_node) {
    enum { LENGTHS = 32, STRETCH = 4096 };
    const uint32_t *starts = direct->starts.at, *items = direct->items.at;
    uint32_t end = (uint32_t)bench->range_room[0] + bench->range.count;
    for (uint32_t from = (uint32_t)bench->range_room[0]; from < end; from += STRETCH) {
        uint32_t places[LENGTHS + 1] = {0}, tids[STRETCH], count = HTK_MIN(STRETCH, end - from);
        uint8_t lengths[STRETCH];
        for (uint32_t i = 0; i < count; i++) {
            uint32_t stop = starts[from + i], length = stop - starts[from + i - 1];
            uint32_t has_node = items[stop - (stop > 0)] >= first_node;
            lengths[i] = (uint8_t)(HTK_MIN(length, LENGTHS - 1) * has_node);
            places[lengths[i] + 1]++;
        }
        for (size_t length = 1; length < LENGTHS; length++) places[length] += places[length - 1];
        for (uint32_t i = 0; i < count; i++) tids[places[lengths[i]]++] = from + i;
        for (uint32_t i = places[1]; i < count; i++)
            add_pairs(matrix, items + starts[tids[i] - 1], starts[tids[i]] - starts[tids[i] - 1],
                      first_node);
    }
}

htk_status htk_direct_count(htk_direct *direct, const htk_workbench *bench, const htk_group *group,
                            htk_tidset set, const htk_matrix_row *matrix) {
    if (!direct->has_rows) HTK_TRY(make_rows(direct, bench));
    uint32_t members = (uint32_t)group->header.members, first_node = members;
    int whole_rows = !group->header.prefix_length && members == bench->used.size;
    for (uint32_t i = members; i--;) {
        if (matrix[i].summary || matrix[i].supports) first_node = i;
        whole_rows &= !matrix[i].summary && bench->place[group->members[i]] == i + 1;
    }
    if (whole_rows) {
        count_whole_rows(direct, bench, matrix, first_node);
        return HTK_OK;
    }

    const int32_t *tids;
    HTK_TRY(htk_workbench_list(bench, set, &direct->list, &tids));
    const uint32_t *starts = direct->starts.at, *items = direct->items.at;
    uint32_t *member_of = direct->member_of.at, *pruned = direct->pruned.at;
    uint32_t last_used = 0;
    for (uint32_t i = 0; i < members; i++) {
        uint32_t place = bench->place[group->members[i]] - 1;
        member_of[place] = i + 1;
        last_used = HTK_MAX(last_used, place);
    }
    for (size_t i = 0; i < set.count; i++) {
        if (i + 8 < set.count) __builtin_prefetch(&starts[tids[i + 8]]);
        if (i + 4 < set.count) __builtin_prefetch(&items[starts[tids[i + 4] - 1]]);
        size_t size = 0;
        for (size_t at = starts[tids[i] - 1], end = starts[tids[i]];
             at < end && items[at] <= last_used; at++) {
            uint32_t place = member_of[items[at]];
            pruned[size] = place - 1;
            size += place != 0;
        }
        /* Members are in another order than rows are, and sorting would cost more than this. */
        int64_t time = htk_clock_time(bench->view.clock, tids[i]);
        for (size_t j = 0; j < size; j++) {
            uint32_t member = pruned[j];
            if (matrix[member].summary) htk_summary_add(matrix[member].summary, time);
            for (size_t k = 0; k < j; k++) {
                int64_t *supports = matrix[HTK_MAX(member, pruned[k])].supports;
                if (supports) supports[HTK_MIN(member, pruned[k])]++;
            }
        }
    }
    for (uint32_t i = 0; i < members; i++) member_of[bench->place[group->members[i]] - 1] = 0;
    return HTK_OK;
}

void htk_direct_release(htk_budget *budget, htk_direct *direct) {
    HTK_DISCARD(budget, direct->starts);
    HTK_DISCARD(budget, direct->items);
    HTK_DISCARD(budget, direct->member_of);
    HTK_DISCARD(budget, direct->pruned);
    HTK_DISCARD(budget, direct->list);
}
