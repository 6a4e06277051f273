#include "count/stretch.h"

#define MOST_ENTRIES ((size_t)1 << 16)

/* Appends the used items' entries, and adds up their counts. */
static htk_status pick_entries(htk_stretch *stretch, const htk_workbench *bench,
                               const htk_partition *partition, size_t *cells) {
    const htk_entry *directory;
    HTK_TRY(htk_store_directory(&bench->miner->store, partition, &stretch->directory, &directory));
    size_t first = stretch->entries.size, size = first, count = partition->header.entries;
    size_t most = first + HTK_MIN(count, bench->used.size);
    HTK_TRY(HTK_RESERVE(bench->miner->budget, stretch->entries, most + 1));
    htk_entry *picked = stretch->entries.at;
    for (size_t i = 0; i < count && size < most; i++) {
        picked[size] = directory[i];
        size += bench->wanted[directory[i].id] != 0;
    }
    stretch->entries.size = size;
    for (*cells = 0; first < size; first++) *cells += picked[first].count;
    return HTK_OK;
}

static int is_alike(const htk_stretch *stretch, size_t rows, size_t cells) {
    double length = 1 + (double)cells / (double)rows;
    double so_far = 1 + (double)stretch->cells / (double)stretch->rows;
    return length < 2 * so_far && so_far < 2 * length;
}

/* Takes in the entries that were last picked. */
static void add_partition(htk_stretch *stretch, const htk_workbench *bench, size_t rows,
                          size_t cells) {
    double each = 1 / (double)rows;
    for (size_t i = stretch->entry_starts.at[stretch->partitions]; i < stretch->entries.size; i++) {
        htk_entry entry = stretch->entries.at[i];
        htk_presence *presence =
            &stretch->presences.at[bench->place[bench->wanted[entry.id] - 1] - 1];
        presence->count += entry.count;
        presence->partitions++;
        presence->crowding += each * entry.count * entry.count;
    }
    stretch->entry_starts.at[++stretch->partitions] = stretch->entries.size;
    stretch->rows += rows;
    stretch->cells += cells;
    stretch->most_cells = HTK_MAX(stretch->most_cells, cells);
}

htk_status htk_stretch_survey(htk_stretch *stretch, const htk_workbench *bench, int64_t from,
                              int64_t to) {
    const htk_miner *miner = bench->miner;
    size_t most_entries = HTK_MIN(MOST_ENTRIES, htk_budget_limit(miner->budget) >> 12);
    stretch->presences.size = stretch->entries.size = 0;
    HTK_TRY(HTK_EXTEND(miner->budget, stretch->presences, bench->used.size));
    stretch->partitions = stretch->rows = stretch->cells = stretch->most_cells = 0;
    stretch->first_partition = htk_miner_partition_after(miner, from);

    for (stretch->to = from; stretch->to < to && stretch->entries.size <= most_entries;) {
        const htk_partition *partition =
            htk_miner_partition(miner, stretch->first_partition + stretch->partitions);
        if (!partition) return HTK_INVALID;
        size_t rows = partition->header.length, cells;
        HTK_TRY(HTK_EXTEND(miner->budget, stretch->entry_starts, stretch->partitions + 2));
        HTK_TRY(pick_entries(stretch, bench, partition, &cells));
        if (stretch->partitions && !is_alike(stretch, rows, cells)) break;
        add_partition(stretch, bench, rows, cells);
        stretch->to = HTK_MIN(partition->base + (int64_t)rows, to);
    }
    return HTK_OK;
}

const htk_entry *htk_stretch_entries(const htk_stretch *stretch, size_t index, size_t *count) {
    const size_t *starts = stretch->entry_starts.at + (index - stretch->first_partition);
    *count = starts[1] - starts[0];
    return stretch->entries.at + starts[0];
}

void htk_stretch_release(htk_budget *budget, htk_stretch *stretch) {
    HTK_DISCARD(budget, stretch->presences);
    HTK_DISCARD(budget, stretch->entries);
    HTK_DISCARD(budget, stretch->entry_starts);
    HTK_DISCARD(budget, stretch->directory);
}
