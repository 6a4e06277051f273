#include "count/sheet.h"

#include "count/batch.h"

#define PRUNED_CELLS 16384
#define ROWS_AHEAD 24 /* whose cells are fetched; their starts are from twice as far */

static size_t pruned_room(size_t columns) { return PRUNED_CELLS + columns + HTK_SLACK; }

void htk_sheet_release(htk_budget *budget, htk_sheet *sheet) {
    HTK_DISCARD(budget, sheet->items);
    HTK_DISCARD(budget, sheet->column_of);
    HTK_DISCARD(budget, sheet->starts);
    HTK_DISCARD(budget, sheet->cells);
    HTK_DISCARD(budget, sheet->times);
    HTK_DISCARD(budget, sheet->lists);
    HTK_DISCARD(budget, sheet->list_ends);
    HTK_DISCARD(budget, sheet->members);
    HTK_DISCARD(budget, sheet->member_of);
    HTK_DISCARD(budget, sheet->pruned);
    memset(sheet, 0, sizeof *sheet);
}

htk_status htk_sheet_start(htk_sheet *sheet, const htk_workbench *bench, size_t cells) {
    htk_budget *budget = bench->miner->budget;
    size_t columns = bench->used.size;
    htk_sheet_forget_members(sheet);
    while (sheet->items.size) sheet->column_of.at[sheet->items.at[--sheet->items.size]] = 0;
    sheet->from = sheet->to = sheet->length = 0;
    sheet->times.size = sheet->lists.size = sheet->list_ends.size = 0;

    HTK_TRY(HTK_EXTEND(budget, sheet->column_of, bench->item_count));
    HTK_TRY(HTK_EXTEND(budget, sheet->member_of, columns));
    HTK_TRY(HTK_RESERVE(budget, sheet->items, columns));
    HTK_TRY(HTK_RESERVE(budget, sheet->members, columns + 1));
    HTK_TRY(
        HTK_RESERVE(budget, sheet->pruned, HTK_MOST_PRUNED_ROWS + 1 + 3 * pruned_room(columns)));
    HTK_TRY(HTK_RESERVE(budget, sheet->cells, cells + HTK_SLACK));
    HTK_TRY(HTK_RESERVE(budget, sheet->lists, cells + HTK_SLACK));
    for (size_t i = 0; i < columns; i++) {
        sheet->items.at[sheet->items.size++] = bench->used.at[i];
        sheet->column_of.at[bench->used.at[i]] = (uint32_t)sheet->items.size;
    }
    return HTK_OK;
}

static htk_status make_room(htk_sheet *sheet, const htk_workbench *bench) {
    htk_budget *budget = bench->miner->budget;
    size_t length = (size_t)sheet->length + bench->view.length;
    size_t cells = sheet->lists.size + bench->used_tids;
    if (cells > UINT32_MAX) return HTK_NO_MEMORY;
    HTK_TRY(HTK_RESERVE(budget, sheet->starts, length + 2));
    HTK_TRY(HTK_RESERVE(budget, sheet->cells, cells + HTK_SLACK));
    HTK_TRY(HTK_RESERVE(budget, sheet->lists, cells + HTK_SLACK));
    HTK_TRY(HTK_RESERVE(budget, sheet->list_ends, sheet->list_ends.size + sheet->items.size));
    return HTK_RESERVE(budget, sheet->times, bench->view.clock.times ? length : 0);
}

/* Appends the partition's lists, and counts the cells of each row r in sizes[r]. */
static void append_lists(htk_sheet *sheet, const htk_workbench *bench, uint32_t *sizes) {
    int32_t shift = (int32_t)sheet->length;
    for (size_t column = 0; column < sheet->items.size; column++) {
        htk_tidset set = bench->operands[sheet->items.at[column]].stored;
        int32_t *rows = sheet->lists.at + sheet->lists.size;
        const int32_t *tids = htk_tidset_list(bench->kernels, set, rows);
        for (size_t i = 0; i < set.count; i++) sizes[rows[i] = tids[i] + shift]++;
        sheet->lists.size += set.count;
        sheet->list_ends.at[sheet->list_ends.size++] = (uint32_t)sheet->lists.size;
    }
}

htk_status htk_sheet_append(htk_sheet *sheet, const htk_workbench *bench) {
    HTK_TRY(make_room(sheet, bench));
    htk_clock clock = bench->view.clock;
    uint32_t before = sheet->length, added = bench->view.length;
    int64_t from = clock.base + bench->range_room[0] - 1;
    if (!before) {
        sheet->base = clock.base;
        sheet->from = from;
        sheet->starts.at[0] = sheet->cells.at[0] = 0; /* read even if all rows are empty */
    }

    /* cursors[r] begins as the start of row r, and so ends as that of row r + 1. */
    uint32_t *cursors = sheet->starts.at, *cells = sheet->cells.at;
    size_t at = sheet->lists.size;
    memset(cursors + before + 1, 0, (added + 1) * sizeof *cursors);
    append_lists(sheet, bench, cursors + 1);
    for (uint32_t row = before + 1, total = (uint32_t)at; row <= before + added; row++)
        cursors[row] = total += cursors[row];
    const int32_t *rows = sheet->lists.at;
    const uint32_t *ends = sheet->list_ends.at + sheet->list_ends.size - sheet->items.size;
    for (uint32_t column = 0; column < sheet->items.size; column++)
        for (size_t end = ends[column]; at < end; at++) cells[cursors[rows[at]]++] = column;

    if (clock.times) {
        memcpy(sheet->times.at + before, clock.times, added * sizeof *clock.times);
        sheet->times.size += added;
    }
    sheet->length += added;
    sheet->to = from + bench->range.count;
    return HTK_OK;
}

int htk_sheet_holds(const htk_sheet *sheet, const htk_workbench *bench, int64_t from, int64_t to) {
    if (!sheet->length || sheet->from != from || sheet->to != to) return 0;
    for (size_t i = 0; i < bench->used.size; i++)
        if (!sheet->column_of.at[bench->used.at[i]]) return 0;
    return 1;
}

htk_status htk_sheet_list(const htk_sheet *sheet, htk_budget *budget, int64_t item,
                          htk_indexes *rows) {
    int32_t after = (int32_t)(sheet->from - sheet->base), last = (int32_t)(sheet->to - sheet->base);
    HTK_TRY(HTK_RESERVE(budget, *rows, sheet->length));
    uint32_t *out = rows->at;
    if (item == HTK_NO_LEAD) {
        for (int32_t row = after + 1; row <= last; row++) *out++ = (uint32_t)row;
    } else {
        const uint32_t *ends = sheet->list_ends.at;
        for (size_t i = sheet->column_of.at[item] - 1; i < sheet->list_ends.size;
             i += sheet->items.size) {
            const int32_t *begin = sheet->lists.at + (i ? ends[i - 1] : 0);
            const int32_t *end = sheet->lists.at + ends[i];
            while (begin < end && *begin <= after) begin++;
            while (begin < end && end[-1] > last) end--;
            memcpy(out, begin, (size_t)(end - begin) * sizeof *out);
            out += end - begin;
        }
    }
    rows->size = (size_t)(out - rows->at);
    return HTK_OK;
}

void htk_sheet_forget_members(htk_sheet *sheet) {
    while (sheet->members.size)
        sheet->member_of.at[sheet->column_of.at[sheet->members.at[--sheet->members.size]] - 1] = 0;
    sheet->last_member = 0;
}

/* Copies a row as far as its columns are at most `last`, and returns how far that is. Nearly all
 * rows take one turn of the loop, where one for each cell would be mispredicted for each row. */
static inline uint32_t copy_row(const uint32_t *cells, int32_t length, int32_t last, uint32_t owner,
                                uint32_t *out, uint32_t *owners) {
    typedef int32_t four HTK_LANES_OF_BYTES(16);
    for (int32_t done = 0;; done += HTK_SLACK) {
        four inside = {0}, same = inside + (int32_t)owner, some;
        for (int32_t i = 0; i < HTK_SLACK; i += 4) {
            memcpy(&some, cells + done + i, sizeof some);
            memcpy(out + done + i, &some, sizeof some);
            memcpy(owners + done + i, &same, sizeof same);
            inside -= (some <= last) & ((four){0, 1, 2, 3} + i < length - done);
        }
        int32_t count = inside[0] + inside[1] + inside[2] + inside[3];
        if (count < HTK_SLACK) return (uint32_t)(done + count);
    }
}

htk_pruned htk_sheet_prune(htk_sheet *sheet, const uint32_t *rows, size_t count) {
    const uint32_t *row_starts = sheet->starts.at, *cells = sheet->cells.at;
    const uint32_t *member_of = sheet->member_of.at;
    size_t room = pruned_room(sheet->items.size);
    uint32_t *starts = sheet->pruned.at, *members = starts + HTK_MOST_PRUNED_ROWS + 1;
    uint32_t *owners = members + room, *kept_before = owners + room;
    uint32_t taken = 0, size = starts[0] = 0, kept = 0;
    int32_t last = (int32_t)sheet->last_member;
    for (; taken < HTK_MIN(count, HTK_MOST_PRUNED_ROWS) && size < PRUNED_CELLS; taken++) {
        if (taken + 2 * ROWS_AHEAD < count) HTK_PREFETCH(&row_starts[rows[taken + 2 * ROWS_AHEAD]]);
        if (taken + ROWS_AHEAD < count) {
            const uint32_t *ahead = cells + row_starts[rows[taken + ROWS_AHEAD] - 1];
            HTK_PREFETCH(ahead);
            HTK_PREFETCH(ahead + HTK_SLACK - 1);
        }
        uint32_t start = row_starts[rows[taken] - 1];
        starts[taken + 1] = size +=
            copy_row(cells + start, (int32_t)(row_starts[rows[taken]] - start), last, taken,
                     members + size, owners + size);
    }
    for (size_t i = 0; i < size; i++) {
        uint32_t place = member_of[members[i]], owner = owners[i];
        kept_before[i] = kept;
        members[kept] = place - 1;
        owners[kept] = owner;
        kept += place != 0;
    }
    kept_before[size] = kept;
    for (size_t i = 1; i <= taken; i++) starts[i] = kept_before[starts[i]];
    return (htk_pruned){taken, starts, members, owners};
}
