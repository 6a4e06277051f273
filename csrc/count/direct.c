/* kDCI's direct counting. Instead of intersecting tidsets, it goes through the transactions that
 * hold a group's prefix, prunes each to the group's members, and adds its pairs to a triangular
 * matrix, which is the group's part of the tally. With an empty prefix that is DC2. With one item
 * it is a slab of DC3. */
#include "count/counter.h"

/* Adds a row of members to the matrix, of which those from `first` up to `end` have all the nodes.
 * The row is ascending. */
static inline void add_pairs(const htk_matrix_row *matrix, const uint32_t *row, size_t length,
                             uint32_t first, uint32_t end) {
    while (--length && row[length] >= first) {
        if (row[length] >= end) continue;
        htk_matrix_row node = matrix[row[length]];
        if (node.room)
            htk_listing_add(node.supports, node.room, row, length);
        else
            for (size_t i = 0; node.supports && i < length; i++) node.supports[row[i]]++;
    }
}

/* Writes the members that a row holds in ascending order, which they mostly have already. */
static size_t prune(const htk_sheet *sheet, int32_t row, uint32_t *out) {
    size_t length = 0;
    for (uint32_t at = sheet->ends.at[row - 1], end = sheet->ends.at[row]; at < end; at++) {
        uint32_t place = sheet->member_of.at[sheet->cells.at[at]];
        out[length] = place - 1;
        length += place != 0; /* a branch here would be mispredicted */
    }
    for (size_t i = 1; i < length; i++) {
        uint32_t member = out[i];
        size_t at = i;
        for (; at && out[at - 1] > member; at--) out[at] = out[at - 1];
        out[at] = member;
    }
    return length;
}

static void count_pruned_rows(htk_counter *counter, const htk_group *group, htk_tidset prefix) {
    const htk_workbench *bench = &counter->bench;
    const htk_matrix_row *matrix = counter->matrix.at;
    htk_sheet *sheet = &counter->sheet;
    uint32_t members = (uint32_t)group->header.members, *row = sheet->pruned.at;
    /* One item may be a member twice, as the last of `include` is. It has the later number. */
    for (uint32_t i = 0; i < members; i++)
        sheet->member_of.at[bench->place[group->members[i]] - 1] = i + 1;
    const int32_t *tids = htk_tidset_list(bench->kernels, prefix, sheet->list.at);
    for (size_t i = 0; i < prefix.count; i++) {
        size_t length = prune(sheet, tids[i], row);
        for (size_t j = 0; j < length; j++)
            if (matrix[row[j]].tally)
                htk_tally_add(&counter->batch->criterion, matrix[row[j]].tally,
                              htk_clock_time(bench->view.clock, tids[i]));
        if (length) add_pairs(matrix, row, length, 0, members);
    }
    for (uint32_t i = 0; i < members; i++)
        sheet->member_of.at[bench->place[group->members[i]] - 1] = 0;
}

void htk_count_directly(htk_counter *counter, const htk_group *group, htk_tidset prefix) {
    const htk_matrix_row *matrix = counter->matrix.at;
    /* For the pairs of single items, the sheet's columns are usually the members as they are. */
    uint32_t end = (uint32_t)group->header.members, first = end;
    int rows_fit = !group->header.prefix_length;
    for (uint32_t i = end; rows_fit && i--;) {
        if (matrix[i].supports) first = i;
        rows_fit = !matrix[i].tally && counter->bench.place[group->members[i]] == i + 1;
    }
    if (!rows_fit) count_pruned_rows(counter, group, prefix);
    const uint32_t *starts = counter->sheet.ends.at + counter->bench.range_room[0] - 1;
    for (uint32_t i = 0; rows_fit && i < prefix.count; i++) {
        size_t length = starts[i + 1] - starts[i];
        if (length > 1) add_pairs(matrix, counter->sheet.cells.at + starts[i], length, first, end);
    }
}
