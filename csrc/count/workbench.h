/* A workbench intersects within one partition at a time. It finds the tidsets of the items that are
 * asked for, makes bitmaps of those that are used enough, and picks the cheapest way to
 * intersect. */
#pragma once

#include "store/miner.h"

typedef struct {
    htk_tidset stored;
    const uint64_t *bitmap; /* This is the stored one, one made for this partition, or NULL. */
} htk_operand;

/* An intersection puts its result here. All zero is an empty one. */
typedef HTK_VECTOR(char) htk_scratch;

typedef struct {
    htk_budget *budget; /* This is a pool, so a struct that starts with a workbench is an owner. */
    const htk_miner *miner;
    const htk_kernels *kernels;
    const uint32_t *ids;   /* This gives each item's id in the miner. */
    htk_operand *operands; /* Each item has one. */
    uint32_t *wanted;      /* This gives the `place` of each id's item. */
    /* These are the wanted items, in the order in which they were asked for. */
    HTK_VECTOR(uint32_t) used;
    uint32_t *place; /* This gives each item's index in `used` + 1, or 0. */

    htk_view view;
    htk_tidset range; /* These tids count, so they are the empty itemset's. */
    int32_t range_room[2];
    size_t words;        /* A bitmap of this partition has so many words. */
    uint32_t dense_from; /* From this count on a set is faster as a bitmap. */
    size_t used_tids;    /* The used items' tidsets hold so many tids in all. */

    HTK_VECTOR(char) bitmaps; /* The first is a spare, for when the rest are taken. */
    size_t bitmaps_made, bitmap_room;
} htk_workbench;

/* The workbench is zeroed but for its budget. Items are indexes into `ids`, which outlives it. */
htk_status htk_workbench_init(htk_workbench *bench, const htk_miner *miner, const uint32_t *ids,
                              size_t count);

void htk_workbench_forget_items(htk_workbench *bench);
static inline void htk_workbench_use(htk_workbench *bench, uint32_t item) {
    if (bench->place[item]) return;
    bench->used.at[bench->used.size++] = item;
    bench->place[item] = (uint32_t)bench->used.size;
    if (bench->ids[item] != HTK_IGNORED) bench->wanted[bench->ids[item]] = bench->place[item];
}

/* Moves to the part of a partition that lies in (from, to]. */
htk_status htk_workbench_open(htk_workbench *bench, const htk_partition *partition, int64_t from,
                              int64_t to);

/* The result may point into `room`, or into the partition. */
htk_status htk_workbench_intersect(htk_workbench *bench, htk_tidset set, uint32_t item,
                                   htk_scratch *room, htk_tidset *result);
uint32_t htk_workbench_count_slowly(htk_workbench *bench, htk_tidset set, uint32_t item);

static inline uint32_t htk_workbench_count(htk_workbench *bench, htk_tidset set, uint32_t item) {
    const uint64_t *bitmap = bench->operands[item].bitmap;
    if (bitmap && set.form == HTK_BITMAP)
        return bench->kernels->and_count(set.data, bitmap, bench->words);
    if (bitmap && set.form == HTK_NORMAL)
        return bench->kernels->filter_count(set.data, set.size, bitmap);
    return htk_workbench_count_slowly(bench, set, item);
}
