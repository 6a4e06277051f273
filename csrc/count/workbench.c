#include "count/workbench.h"

#define MOST_BITMAP_BYTES ((size_t)16 << 20)

htk_status htk_workbench_init(htk_workbench *bench, const htk_miner *miner, const uint32_t *ids,
                              size_t count) {
    htk_budget *budget = bench->budget;
    bench->miner = miner;
    bench->kernels = miner->kernels;
    bench->ids = ids;
    for (size_t i = 0; i < count; i++)
        if (ids[i] >= miner->state.ids) return HTK_INVALID;
    bench->operands = htk_allocate(budget, count * sizeof *bench->operands);
    bench->wanted = htk_allocate_zeroed(budget, miner->state.ids * sizeof *bench->wanted);
    bench->place = htk_allocate_zeroed(budget, count * sizeof *bench->place);
    if (!bench->operands || !bench->wanted || !bench->place) return HTK_NO_MEMORY;
    return HTK_RESERVE(budget, bench->used, count);
}

void htk_workbench_forget_items(htk_workbench *bench) {
    while (bench->used.size) {
        uint32_t item = bench->used.at[--bench->used.size];
        bench->place[item] = 0;
        bench->wanted[bench->ids[item]] = 0;
    }
}

htk_status htk_workbench_open(htk_workbench *bench, const htk_partition *partition, int64_t from,
                              int64_t to) {
    const htk_miner *miner = bench->miner;
    htk_view *view = &bench->view;
    HTK_TRY(htk_view_open(bench->budget, view, &miner->store, partition, bench->wanted));
    uint32_t after = (uint32_t)HTK_MAX(from - partition->base, 0);
    uint32_t last = (uint32_t)HTK_MIN(to - partition->base, view->length);
    bench->range =
        after < last ? htk_tidset_range(bench->range_room, after, last) : HTK_EMPTY_TIDSET;
    bench->words = htk_bitmap_words(view->length);
    bench->dense_from = (uint32_t)((double)bench->words * bench->kernels->word_cost) + 1;

    for (size_t i = 0; i < bench->used.size; i++)
        bench->operands[bench->used.at[i]] = (htk_operand){HTK_EMPTY_TIDSET, NULL};
    size_t arrays = 0;
    bench->used_tids = 0;
    const htk_entry *entries = view->directory;
    for (size_t i = 0; i < view->entries; i++) {
        uint32_t place = bench->wanted[entries[i].id];
        if (!place) continue;
        htk_tidset set = htk_block_tidset(view->block, entries[i]);
        bench->operands[bench->used.at[place - 1]] =
            (htk_operand){set, set.form == HTK_BITMAP ? set.data : NULL};
        bench->used_tids += set.count;
        arrays += set.form != HTK_BITMAP;
    }

    size_t bytes = bench->words * sizeof(uint64_t);
    size_t most = HTK_MIN(MOST_BITMAP_BYTES, htk_budget_limit(miner->budget) / 32) / bytes;
    bench->bitmaps_made = 0;
    bench->bitmap_room = miner->engine.forms & HTK_BITMAP ? HTK_MIN(arrays, most) : 0;
    return HTK_RESERVE(bench->budget, bench->bitmaps,
                       (bench->bitmap_room + 1) * bytes + HTK_CACHE_LINE);
}

/* Once there is no room to keep it, the bitmap lasts only until the next one is made. */
static const uint64_t *make_bitmap(htk_workbench *bench, htk_operand *operand) {
    uint64_t *room = htk_aligned(bench->bitmaps.at);
    if (bench->bitmaps_made < bench->bitmap_room)
        operand->bitmap = room += ++bench->bitmaps_made * bench->words;
    return htk_tidset_to_bitmap(operand->stored, room, bench->words).data;
}

/* Returns the item in the form that is best intersected with `*set`. If just one of the two is a
 * bitmap, that is the one to be returned, and `*set` becomes the other, as a normal array. */
static inline htk_tidset pair_up(htk_workbench *bench, htk_tidset *set, uint32_t item) {
    htk_operand *operand = &bench->operands[item];
    htk_tidset stored = operand->stored, given = *set;
    int can_keep = bench->bitmaps_made < bench->bitmap_room;
    int pays = given.form == HTK_BITMAP
                   ? stored.form == HTK_INTERVAL || (can_keep && stored.count >= bench->dense_from)
                   : can_keep && (size_t)given.count + stored.count > bench->words / 16;
    if (!operand->bitmap && !pays) {
        *set = stored;
        return given;
    }
    const uint64_t *bits = operand->bitmap ? operand->bitmap : make_bitmap(bench, operand);
    /* An interval array meets a bitmap as a bitmap, in the spare, which the other cannot be using.
     */
    if (given.form == HTK_INTERVAL)
        *set = htk_tidset_to_bitmap(given, htk_aligned(bench->bitmaps.at), bench->words);
    return (htk_tidset){bits, (uint32_t)bench->words, stored.count, HTK_BITMAP};
}

uint32_t htk_workbench_count_slowly(htk_workbench *bench, htk_tidset set, uint32_t item) {
    if (!set.count || !bench->operands[item].stored.count) return 0;
    htk_tidset other = pair_up(bench, &set, item);
    if (other.form != HTK_BITMAP) return htk_tidset_intersect_count(set, other);
    if (set.form == HTK_NORMAL) return bench->kernels->filter_count(set.data, set.size, other.data);
    return bench->kernels->and_count(set.data, other.data, bench->words);
}

/* Returns the item's own tidset, as a bitmap if what follows is faster on one. */
static htk_tidset whole_item(htk_workbench *bench, uint32_t item) {
    htk_operand *operand = &bench->operands[item];
    if (operand->stored.count < bench->dense_from && operand->stored.form == HTK_NORMAL)
        return operand->stored;
    if (!operand->bitmap && bench->bitmaps_made < bench->bitmap_room) make_bitmap(bench, operand);
    if (!operand->bitmap) return operand->stored;
    return (htk_tidset){operand->bitmap, (uint32_t)bench->words, operand->stored.count, HTK_BITMAP};
}

htk_status htk_workbench_intersect(htk_workbench *bench, htk_tidset set, uint32_t item,
                                   htk_scratch *room, htk_tidset *result) {
    if (set.count == bench->view.length) {
        *result = whole_item(bench, item);
        return HTK_OK;
    }
    *result = HTK_EMPTY_TIDSET;
    if (!set.count || !bench->operands[item].stored.count) return HTK_OK;
    htk_tidset other = pair_up(bench, &set, item);

    int both_bitmaps = set.form == HTK_BITMAP;
    size_t bitmap_bytes = both_bitmaps ? bench->words * sizeof(uint64_t) : 0;
    size_t ints = both_bitmaps ? bench->dense_from : HTK_MIN(set.count, other.count);
    HTK_TRY(HTK_RESERVE(bench->budget, *room,
                        HTK_CACHE_LINE + bitmap_bytes + (ints + HTK_SLACK) * sizeof(int32_t)));
    uint64_t *bits = htk_aligned(room->at);
    int32_t *tids = (int32_t *)(bits + bitmap_bytes / sizeof *bits);

    if (both_bitmaps) {
        uint32_t count = bench->kernels->and_into(bits, set.data, other.data, bench->words);
        if (count >= bench->dense_from)
            *result = (htk_tidset){bits, (uint32_t)bench->words, count, HTK_BITMAP};
        else if (count)
            *result = htk_tidset_normal(tids, bench->kernels->extract(tids, bits, bench->words));
    } else if (other.form == HTK_BITMAP) {
        *result =
            htk_tidset_normal(tids, bench->kernels->filter(tids, set.data, set.size, other.data));
    } else {
        *result = htk_tidset_intersect(set, other, bench->miner->engine.forms, tids);
    }
    return HTK_OK;
}
