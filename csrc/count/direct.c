#include "count/direct.h"

#define LENGTHS 32 /* that rows are sorted by; longer rows go with the longest */

/* Where rows are ascending: the members from `first` up to `end` include all the nodes. */
typedef struct {
    uint32_t first, end;
} node_range;

static inline void add_ascending_pairs(const htk_matrix_row *matrix, const uint32_t *row,
                                       size_t length, node_range nodes) {
    while (--length && row[length] >= nodes.first) {
        if (row[length] >= nodes.end) continue;
        htk_matrix_row node = matrix[row[length]];
        if (node.room)
            htk_listing_add(node.supports, node.room, row, length);
        else
            for (size_t i = 0; node.supports && i < length; i++) node.supports[row[i]]++;
    }
}

/* To sort the row first would cost more than this does. */
static inline void add_pairs(const htk_matrix_row *matrix, const uint32_t *row, size_t length,
                             int lists) {
    for (size_t j = 1; j < length; j++)
        for (size_t i = 0; i < j; i++) {
            uint32_t later = HTK_MAX(row[i], row[j]);
            uint32_t earlier = row[i] ^ row[j] ^ later; /* HTK_MIN would become a branch */
            int64_t *supports = matrix[later].supports;
            if (lists && matrix[later].room)
                htk_listing_add(supports, matrix[later].room, &earlier, 1);
            else if (supports)
                supports[earlier]++;
        }
}

/* Rows go by length, so that their loops are predicted: a wrong guess costs as much as ten pairs.
 * `nodes` is NULL unless they are ascending. */
static inline void count_pairs(const htk_matrix_row *matrix, htk_pruned rows,
                               const node_range *nodes, int lists) {
    uint32_t places[LENGTHS + 1] = {0};
    uint16_t order[HTK_MOST_PRUNED_ROWS];
    uint8_t lengths[HTK_MOST_PRUNED_ROWS];
    for (uint32_t i = 0; i < rows.count; i++) {
        uint32_t end = rows.starts[i + 1], length = end - rows.starts[i];
        uint32_t has_node = !nodes || rows.members[end - (end > 0)] >= nodes->first;
        lengths[i] = (uint8_t)(HTK_MIN(length, LENGTHS - 1) * has_node);
        places[lengths[i] + 1]++;
    }
    for (size_t length = 1; length < LENGTHS; length++) places[length] += places[length - 1];
    for (uint32_t i = 0; i < rows.count; i++) order[places[lengths[i]]++] = (uint16_t)i;
    for (uint32_t i = places[1]; i < rows.count; i++) {
        uint32_t start = rows.starts[order[i]], length = rows.starts[order[i] + 1] - start;
        if (nodes)
            add_ascending_pairs(matrix, rows.members + start, length, *nodes);
        else
            add_pairs(matrix, rows.members + start, length, lists);
    }
}

static void count_pruned(htk_sheet *sheet, const htk_workbench *bench,
                         const htk_criterion *criterion, const htk_group *group, htk_tidset prefix,
                         const htk_matrix_row *matrix) {
    uint32_t last = 0;
    int lists = 0;
    /* One item may be a member twice, as the last of `include` is. It has the later number. */
    for (uint32_t i = 0; i < group->header.members; i++) {
        uint32_t column = bench->place[group->members[i]] - 1;
        sheet->member_of.at[column] = i + 1;
        last = HTK_MAX(last, column);
        lists |= matrix[i].room != 0;
    }
    const int32_t *rows = htk_tidset_list(bench->kernels, prefix, sheet->list.at);
    for (size_t left = prefix.count; left;) {
        htk_pruned pruned = htk_sheet_prune(sheet, bench->kernels, rows, left, last);
        for (uint32_t row = 0, i = 0; row < pruned.count; row++)
            for (; i < pruned.starts[row + 1]; i++) {
                htk_tally *tally = matrix[pruned.members[i]].tally;
                if (tally)
                    htk_tally_add(criterion, tally, htk_clock_time(bench->view.clock, rows[row]));
            }
        count_pairs(matrix, pruned, NULL, lists);
        rows += pruned.count;
        left -= pruned.count;
    }
    for (int64_t i = 0; i < group->header.members; i++)
        sheet->member_of.at[bench->place[group->members[i]] - 1] = 0;
}

void htk_direct_count(htk_sheet *sheet, const htk_workbench *bench, const htk_criterion *criterion,
                      const htk_group *group, htk_tidset prefix, const htk_matrix_row *matrix) {
    /* For the pairs of single items, the sheet's columns are usually the members as they are. */
    node_range nodes = {(uint32_t)group->header.members, (uint32_t)group->header.members};
    int rows_fit = !group->header.prefix_length;
    for (uint32_t i = nodes.end; rows_fit && i--;) {
        if (matrix[i].supports) nodes.first = i;
        rows_fit = !matrix[i].tally && bench->place[group->members[i]] == i + 1;
    }
    if (!rows_fit) {
        if (prefix.count) count_pruned(sheet, bench, criterion, group, prefix, matrix);
        return;
    }
    for (size_t done = 0; done < prefix.count; done += HTK_MOST_PRUNED_ROWS) {
        uint32_t size = (uint32_t)HTK_MIN(HTK_MOST_PRUNED_ROWS, prefix.count - done);
        const uint32_t *starts = sheet->ends.at + bench->range_room[0] - 1 + done;
        count_pairs(matrix, (htk_pruned){size, starts, sheet->cells.at}, &nodes, 1);
    }
}
