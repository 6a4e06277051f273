/* This is kDCI's direct counting. Instead of intersecting tidsets, it goes through the transactions
 * that hold a branch's prefix, prunes each to the branch's members, and adds its pairs to a
 * triangular matrix, which is the branch's part of the tally. With an empty prefix that is DC2.
 * With one item it is a slab of DC3. */
#include "count/counter.h"

#define BATCH_ROWS 4096
#define LENGTHS 32 /* Rows are sorted by length, and all longer ones count as this long. */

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

/* Counts rows that need no pruning. They go by length, so that their loops are predicted: a wrong
 * guess costs as much as ten pairs. */
static void count_whole_rows(const htk_matrix_row *matrix, const uint32_t *cells,
                             const uint32_t *starts, uint32_t count, uint32_t first, uint32_t end) {
    uint32_t places[LENGTHS + 1] = {0};
    uint16_t order[BATCH_ROWS];
    uint8_t lengths[BATCH_ROWS];
    for (uint32_t i = 0; i < count; i++) {
        uint32_t length = starts[i + 1] - starts[i], last = cells[HTK_MAX(starts[i + 1], 1) - 1];
        lengths[i] = last >= first ? (uint8_t)HTK_MIN(length, LENGTHS - 1) : 0;
        places[lengths[i] + 1]++;
    }
    for (size_t length = 1; length < LENGTHS; length++) places[length] += places[length - 1];
    for (uint32_t i = 0; i < count; i++) order[places[lengths[i]]++] = (uint16_t)i;
    for (uint32_t i = places[1]; i < count; i++)
        add_pairs(matrix, cells + starts[order[i]], starts[order[i] + 1] - starts[order[i]], first,
                  end);
}

/* Adds a row that is in no order, as to sort it would cost more than this does. */
static inline void add_unsorted_pairs(const htk_matrix_row *matrix, const uint32_t *row,
                                      size_t length) {
    for (size_t j = 1; j < length; j++)
        for (size_t i = 0; i < j; i++) {
            uint32_t later = HTK_MAX(row[i], row[j]);
            uint32_t earlier = row[i] ^ row[j] ^ later; /* HTK_MIN would become a branch. */
            if (matrix[later].room)
                htk_listing_add(matrix[later].supports, matrix[later].room, &earlier, 1);
            else if (matrix[later].supports)
                matrix[later].supports[earlier]++;
        }
}

/* Writes the members that a row holds, and returns their number. */
static size_t prune(const htk_sheet *sheet, int32_t row, uint32_t *out) {
    size_t length = 0;
    for (uint32_t at = sheet->ends.at[row - 1], end = sheet->ends.at[row]; at < end; at++) {
        uint32_t place = sheet->member_of.at[sheet->cells.at[at]];
        out[length] = place - 1;
        length += place != 0; /* A branch here would be mispredicted. */
    }
    return length;
}

static void count_pruned_rows(htk_counter *counter, const htk_branch *branch, htk_tidset prefix) {
    const htk_workbench *bench = &counter->bench;
    const htk_matrix_row *matrix = counter->sheet.matrix.at;
    htk_sheet *sheet = &counter->sheet;
    uint32_t members = (uint32_t)branch->header.members, *row = sheet->pruned.at;
    for (uint32_t i = 0; i < members; i++)
        sheet->member_of.at[bench->place[branch->members[i]] - 1] = i + 1;
    const int32_t *tids = htk_tidset_list(bench->kernels, prefix, sheet->room.list.at);
    for (size_t i = 0; i < prefix.count; i++) {
        size_t length = prune(sheet, tids[i], row);
        for (size_t j = 0; j < length; j++)
            if (matrix[row[j]].tally)
                htk_tally_add(&counter->batch->criterion, matrix[row[j]].tally,
                              htk_clock_time(bench->view.clock, tids[i]));
        add_unsorted_pairs(matrix, row, length);
    }
    for (uint32_t i = 0; i < members; i++)
        sheet->member_of.at[bench->place[branch->members[i]] - 1] = 0;
}

static void count_rows(htk_counter *counter, const htk_branch *branch, htk_tidset prefix) {
    const htk_matrix_row *matrix = counter->sheet.matrix.at;
    /* For the pairs of single items, the sheet's columns are usually the members as they are. */
    uint32_t end = (uint32_t)branch->header.members, first = end;
    int rows_fit = !branch->header.prefix_length;
    for (uint32_t i = end; rows_fit && i--;) {
        if (matrix[i].supports) first = i;
        rows_fit = !matrix[i].tally && counter->bench.place[branch->members[i]] == i + 1;
    }
    if (!rows_fit) count_pruned_rows(counter, branch, prefix);
    const uint32_t *starts = counter->sheet.ends.at + counter->bench.range_room[0] - 1;
    for (uint32_t done = 0; rows_fit && done < prefix.count; done += BATCH_ROWS)
        count_whole_rows(matrix, counter->sheet.cells.at, starts + done,
                         HTK_MIN(BATCH_ROWS, prefix.count - done), first, end);
}

static htk_status fill_sheet(htk_sheet *sheet, const htk_workbench *bench) {
    htk_budget *budget = bench->budget;
    if (bench->used_tids > UINT32_MAX) return HTK_NO_MEMORY;
    HTK_TRY(HTK_RESERVE(budget, sheet->ends, bench->view.length + 1));
    HTK_TRY(HTK_RESERVE(budget, sheet->cells, bench->used_tids + 1));
    HTK_TRY(HTK_EXTEND(budget, sheet->member_of, bench->used.size));
    HTK_TRY(HTK_RESERVE(budget, sheet->pruned, bench->used.size + 1));
    sheet->ends.at[0] = sheet->cells.at[0] = 0; /* That cell is read even if all rows are empty. */
    htk_row_table table = {sheet->ends.at, sheet->cells.at, sizeof *sheet->cells.at};
    return htk_transpose(budget, bench->kernels, bench->view.block, bench->wanted, UINT32_MAX,
                         &sheet->room, table, 0);
}

htk_status htk_count_directly(htk_counter *counter, const htk_branch *branch, htk_tidset prefix) {
    if (!counter->has_sheet) HTK_TRY(fill_sheet(&counter->sheet, &counter->bench));
    counter->has_sheet = 1;
    HTK_TRY(HTK_RESERVE(counter->bench.budget, counter->sheet.matrix, branch->header.members));
    htk_matrix_row *matrix = counter->sheet.matrix.at;
    int64_t *supports = counter->tally.at + branch->first_count;
    memset(matrix, 0, (size_t)branch->header.members * sizeof *matrix);
    for (int64_t i = 0; i < branch->header.nodes; supports += branch->nodes[i++].room)
        if (htk_node_is_wanted(counter, branch, i))
            matrix[branch->nodes[i].member] = (htk_matrix_row){
                branch->nodes[i].measured ? htk_node_tally(counter, branch, i) : NULL,
                branch->nodes[i].extensions ? supports : NULL,
                htk_node_lists(&branch->nodes[i]) ? branch->nodes[i].room : 0};
    count_rows(counter, branch, prefix);
    for (int64_t i = 0; i < branch->header.nodes; i++) {
        htk_tally *tally = matrix[branch->nodes[i].member].tally;
        if (tally)
            htk_tally_check(&counter->batch->criterion, tally, counter->first_time,
                            counter->last_time);
    }
    return HTK_OK;
}
