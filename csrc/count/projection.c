#include "count/projection.h"

#include "count/batch.h"

void htk_projection_release(htk_budget *budget, htk_projection *projection) {
    HTK_DISCARD(budget, projection->rows);
    HTK_DISCARD(budget, projection->times);
    HTK_DISCARD(budget, projection->list);
}

htk_status htk_projection_begin(htk_projection *projection, htk_budget *budget,
                                const htk_sheet *sheet, int64_t lead) {
    projection->lead = lead;
    projection->begin = projection->end = 0;
    return htk_sheet_list(sheet, budget, lead, &projection->rows);
}

static void fill_bitmaps(htk_sheet *sheet, const uint32_t *rows, uint32_t length, uint64_t *bitmaps,
                         size_t words) {
    memset(bitmaps, 0, sheet->members.size * words * sizeof *bitmaps);
    for (uint32_t done = 0; sheet->members.size && done < length;) {
        htk_pruned pruned = htk_sheet_prune(sheet, rows + done, length - done);
        for (size_t i = 0, cells = pruned.starts[pruned.count]; i < cells; i++)
            htk_bitmap_set(bitmaps + pruned.members[i] * words, done + pruned.owners[i] + 1);
        done += pruned.count;
    }
}

htk_status htk_projection_open(htk_projection *projection, htk_sheet *sheet, htk_workbench *bench) {
    size_t members = sheet->members.size;
    size_t fitting = htk_workbench_bitmap_bytes(bench) / (members + 1) * 8;
    fitting = HTK_MAX(fitting, 64 * HTK_WORD_GROUP - 1);
    projection->begin = projection->end;
    uint32_t length = (uint32_t)HTK_MIN(projection->rows.size - projection->begin, fitting);
    projection->end += length;

    const uint32_t *rows = projection->rows.at + projection->begin;
    HTK_TRY(HTK_RESERVE(bench->miner->budget, projection->times, length));
    htk_clock clock = htk_sheet_clock(sheet);
    for (uint32_t i = 0; i < length; i++) projection->times.at[i] = htk_clock_time(clock, rows[i]);

    uint64_t *bitmaps;
    HTK_TRY(htk_workbench_open_blank(bench, length, projection->times.at, members, &bitmaps));
    fill_bitmaps(sheet, rows, length, bitmaps, bench->words);
    if (projection->lead != HTK_NO_LEAD)
        bench->operands[projection->lead] = (htk_operand){bench->range, NULL};
    for (size_t i = 0; i < members; i++, bitmaps += bench->words) {
        uint32_t count = bench->kernels->and_count(bitmaps, bitmaps, bench->words);
        bench->operands[sheet->members.at[i]] =
            (htk_operand){{bitmaps, (uint32_t)bench->words, count, HTK_BITMAP}, bitmaps};
    }
    return HTK_OK;
}

htk_status htk_projection_rows(htk_projection *projection, const htk_workbench *bench,
                               htk_tidset set, const uint32_t **rows) {
    const uint32_t *all = *rows = projection->rows.at + projection->begin;
    if (set.count == bench->view.length) return HTK_OK;
    HTK_TRY(HTK_RESERVE(bench->miner->budget, projection->list,
                        (set.count + HTK_SLACK) * sizeof(int32_t)));
    uint32_t *chosen = (uint32_t *)(void *)projection->list.at;
    const int32_t *tids = htk_tidset_list(bench->kernels, set, (int32_t *)chosen);
    for (size_t i = 0; i < set.count; i++) chosen[i] = all[tids[i] - 1];
    *rows = chosen;
    return HTK_OK;
}
