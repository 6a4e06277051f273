#include "store/partition.h"

htk_status htk_partition_allocate(htk_budget *budget, htk_partition *partition, size_t bytes) {
    *partition = (htk_partition){.bytes = bytes};
    if (bytes / sizeof(int32_t) > UINT32_MAX) return HTK_NO_MEMORY;
    partition->memory = htk_allocate(budget, bytes + HTK_CACHE_LINE);
    return partition->memory ? HTK_OK : HTK_NO_MEMORY;
}

void htk_partition_release(htk_budget *budget, htk_partition *partition) {
    htk_release(budget, partition->memory);
    partition->memory = NULL;
}

void htk_partition_place(htk_partition *partition, int64_t base) {
    char *block = htk_partition_block(partition);
    htk_partition_header header = partition->header;
    htk_clock clock = htk_clock_of(base, htk_block_times(block, header), header.length);
    partition->base = base;
    partition->pace = clock.pace;
    partition->first_time = htk_clock_time(clock, 1);
    partition->last_time = htk_clock_time(clock, header.length);

    htk_storage *storage = &partition->storage;
    const htk_entry *directory = htk_block_directory(block);
    for (size_t i = 0; i < header.entries; i++) {
        if (directory[i].id < HTK_FIRST_ID) continue;
        htk_tidset set = htk_block_tidset(block, directory[i]);
        storage->normal_ints += set.form == HTK_NORMAL ? set.size : 0;
        storage->interval_ints += set.form == HTK_INTERVAL ? set.size : 0;
        storage->bitmap_bytes += set.form == HTK_BITMAP ? htk_tidset_bytes(set) : 0;
    }
}

int htk_partition_valid(const htk_kernels *kernels, htk_partition *partition, uint32_t ids) {
    char *block = htk_partition_block(partition);
    htk_partition_header header;
    if (partition->bytes < sizeof header) return 0;
    memcpy(&header, block, sizeof header);
    size_t end = htk_partition_head_bytes(header);
    if (!header.length || header.length > HTK_MAX_PARTITION_LENGTH || header.timed > 1) return 0;
    if (end > partition->bytes) return 0;

    const htk_entry *directory = htk_block_directory(block);
    for (size_t i = 0; i < header.entries; i++) {
        if (directory[i].id >= ids || directory[i].offset * sizeof(int32_t) != end) return 0;
        htk_tidset set = htk_block_tidset(block, directory[i]);
        if (set.form == HTK_BITMAP && end % HTK_CACHE_LINE) return 0;
        end += htk_tidset_bytes(set);
        if (end > partition->bytes || !htk_tidset_valid(kernels, set, header.length)) return 0;
    }
    partition->header = header;
    return end == partition->bytes;
}

htk_status htk_transpose(htk_budget *budget, const htk_kernels *kernels, char *block,
                         const uint32_t *places, size_t columns, htk_transposing *room,
                         htk_row_table table, uint32_t at) {
    const htk_partition_header *header = (const void *)block;
    const htk_entry *directory = htk_block_directory(block);
    uint32_t *ends = table.ends, length = header->length;
    HTK_TRY(HTK_RESERVE(budget, room->list, length + HTK_SLACK));
    room->order.size = 0;
    for (const htk_entry *entry = directory; entry < directory + header->entries; entry++) {
        uint32_t column = places ? places[entry->id] - 1 : entry->id;
        if (column < columns)
            HTK_TRY(HTK_PUSH(budget, room->order, (htk_keyed){column, 0, (void *)entry}));
    }
    size_t count = room->order.size;
    HTK_TRY(HTK_RESERVE(budget, room->order, 2 * count + 1));
    htk_keyed *order = room->order.at;
    htk_sort(order, order + count, count);

    memset(ends + 1, 0, length * sizeof *ends);
    for (size_t i = 0; i < count; i++) {
        htk_tidset set = htk_block_tidset(block, *(const htk_entry *)order[i].value);
        const int32_t *rows = htk_tidset_list(kernels, set, room->list.at);
        for (size_t j = 0; j < set.count; j++) ends[rows[j]]++;
    }
    /* Each row's end begins as its start, and moves on with each cell. */
    for (uint32_t row = 1; row <= length; row++) {
        uint32_t size = ends[row];
        ends[row] = at;
        at += size;
    }
    for (size_t i = 0; i < count; i++) {
        htk_tidset set = htk_block_tidset(block, *(const htk_entry *)order[i].value);
        const int32_t *rows = htk_tidset_list(kernels, set, room->list.at);
        uint32_t column = (uint32_t)order[i].major;
        for (size_t j = 0; j < set.count; j++)
            if (table.cell_bytes == 2)
                ((uint16_t *)table.cells)[ends[rows[j]]++] = (uint16_t)column;
            else
                ((uint32_t *)table.cells)[ends[rows[j]]++] = column;
    }
    return HTK_OK;
}
