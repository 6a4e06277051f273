#include "count/direct.h"

#define STRETCH 4096 /* rows that are counted together */
#define LENGTHS 32   /* that rows are sorted by; longer rows go with the longest */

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

/* Rows of members: row i is members[starts[i]] up to members[starts[i + 1]]. */
typedef struct {
    const uint32_t *starts, *members;
    uint32_t count;
    int ascending;
    uint32_t first_node; /* no member below it is a node */
} stretch;

static inline void add_ascending_pairs(const htk_matrix_row *matrix, const uint32_t *row,
                                       size_t length, uint32_t first_node) {
    while (--length && row[length] >= first_node) {
        int64_t *supports = matrix[row[length]].supports;
        for (size_t i = 0; supports && i < length; i++) supports[row[i]]++;
    }
}

/* To sort the row first would cost more than this does. One loop, so that its end is one guess. */
static inline void add_pairs(const htk_matrix_row *matrix, const uint32_t *row, size_t length) {
    for (size_t i = 0, j = 1; j < length;) {
        int64_t *supports = matrix[HTK_MAX(row[i], row[j])].supports;
        if (supports) supports[HTK_MIN(row[i], row[j])]++;
        size_t more = ++i < j;
        i &= -more;
        j += !more;
    }
}

/* Rows go by length, so that their loops are predicted: a wrong guess costs as much as ten pairs.
 */
static void count_pairs(const htk_matrix_row *matrix, stretch rows) {
    uint32_t places[LENGTHS + 1] = {0};
    uint16_t order[STRETCH];
    uint8_t lengths[STRETCH];
    for (uint32_t i = 0; i < rows.count; i++) {
        uint32_t end = rows.starts[i + 1], length = end - rows.starts[i];
        uint32_t has_node = !rows.ascending || rows.members[end - (end > 0)] >= rows.first_node;
        lengths[i] = (uint8_t)(HTK_MIN(length, LENGTHS - 1) * has_node);
        places[lengths[i] + 1]++;
    }
    for (size_t length = 1; length < LENGTHS; length++) places[length] += places[length - 1];
    for (uint32_t i = 0; i < rows.count; i++) order[places[lengths[i]]++] = (uint16_t)i;
    for (uint32_t i = places[1]; i < rows.count; i++) {
        uint32_t start = rows.starts[order[i]], length = rows.starts[order[i] + 1] - start;
        if (rows.ascending)
            add_ascending_pairs(matrix, rows.members + start, length, rows.first_node);
        else
            add_pairs(matrix, rows.members + start, length);
    }
}

/* Cuts the rows of `tids` down to the members, and adds them to the members' summaries. */
static void prune_rows(htk_direct *direct, const htk_workbench *bench, const htk_matrix_row *matrix,
                       const int32_t *tids, uint32_t count, uint32_t *starts) {
    const uint32_t *row_starts = direct->starts.at, *items = direct->items.at;
    const uint32_t *member_of = direct->member_of.at, last_member = direct->last_member;
    uint32_t *members = direct->pruned.at, *their_tids = members + direct->pruned.capacity / 2;
    uint32_t size = starts[0] = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (i + 16 < count) __builtin_prefetch(&row_starts[tids[i + 16]]);
        if (i + 8 < count) __builtin_prefetch(&items[row_starts[tids[i + 8] - 1]]);
        uint32_t tid = (uint32_t)tids[i], end = row_starts[tid];
        for (uint32_t at = row_starts[tid - 1]; at < end && items[at] <= last_member; at++) {
            uint32_t place = member_of[items[at]];
            members[size] = place - 1;
            their_tids[size] = tid;
            size += place != 0;
        }
        starts[i + 1] = size;
    }
    htk_clock clock = bench->view.clock;
    for (uint32_t i = 0; i < size; i++) {
        htk_summary *summary = matrix[members[i]].summary;
        if (summary) htk_summary_add(summary, htk_clock_time(clock, their_tids[i]));
    }
}

static htk_status count_pruned(htk_direct *direct, const htk_workbench *bench,
                               const htk_group *group, htk_tidset set,
                               const htk_matrix_row *matrix) {
    uint32_t members = (uint32_t)group->header.members, *member_of = direct->member_of.at;
    const int32_t *tids;
    HTK_TRY(htk_workbench_list(bench, set, &direct->list, &tids));
    size_t most = HTK_MIN(bench->used_tids, (size_t)HTK_MIN(set.count, STRETCH) * members);
    HTK_TRY(HTK_RESERVE(bench->miner->budget, direct->pruned, 2 * (most + 1)));

    direct->last_member = 0;
    for (uint32_t i = 0; i < members; i++) {
        uint32_t place = bench->place[group->members[i]] - 1;
        member_of[place] = i + 1;
        direct->last_member = HTK_MAX(direct->last_member, place);
    }
    for (uint32_t done = 0; done < set.count; done += STRETCH) {
        uint32_t starts[STRETCH + 1], count = HTK_MIN(STRETCH, set.count - done);
        prune_rows(direct, bench, matrix, tids + done, count, starts);
        count_pairs(matrix, (stretch){starts, direct->pruned.at, count, 0, 0});
    }
    for (uint32_t i = 0; i < members; i++) member_of[bench->place[group->members[i]] - 1] = 0;
    return HTK_OK;
}

htk_status htk_direct_count(htk_direct *direct, const htk_workbench *bench, const htk_group *group,
                            htk_tidset set, const htk_matrix_row *matrix) {
    if (!direct->has_rows) HTK_TRY(make_rows(direct, bench));
    /* For the pairs of single items, the rows are usually just what is needed. */
    uint32_t members = (uint32_t)group->header.members, first_node = members;
    int rows_fit = !group->header.prefix_length && members == bench->used.size;
    for (uint32_t i = members; rows_fit && i--;) {
        if (matrix[i].supports) first_node = i;
        rows_fit = !matrix[i].summary && bench->place[group->members[i]] == i + 1;
    }
    if (!rows_fit) return count_pruned(direct, bench, group, set, matrix);

    const uint32_t *starts = direct->starts.at + bench->range_room[0] - 1;
    for (uint32_t done = 0; done < set.count; done += STRETCH)
        count_pairs(matrix, (stretch){starts + done, direct->items.at,
                                      HTK_MIN(STRETCH, set.count - done), 1, first_node});
    return HTK_OK;
}

void htk_direct_release(htk_budget *budget, htk_direct *direct) {
    HTK_DISCARD(budget, direct->starts);
    HTK_DISCARD(budget, direct->items);
    HTK_DISCARD(budget, direct->member_of);
    HTK_DISCARD(budget, direct->pruned);
    HTK_DISCARD(budget, direct->list);
}
