#define _POSIX_C_SOURCE 200809L

#include "store/store.h"

#include "base/system.h"

/* Reading through a hole this small takes less time than a second call. */
#define READ_THROUGH 4096

static htk_status transfer(int descriptor, int writing, char *memory, size_t bytes,
                           int64_t offset) {
    while (bytes) {
        int64_t done = htk_transfer_at(descriptor, writing, memory, bytes, offset);
        if (done < 0 && errno == EINTR) continue;
        if (done == 0) errno = EIO;
        if (done <= 0) return HTK_IO_ERROR;
        memory += done;
        bytes -= (size_t)done;
        offset += done;
    }
    return HTK_OK;
}

static htk_status spill_next(htk_store *store) {
    htk_partition *partition = &store->partitions.at[store->spilled];
    int64_t size = (int64_t)partition->bytes;
    htk_extent *hole = NULL;
    for (size_t i = 0; i < store->holes.size && !hole; i++)
        if (store->holes.at[i].size >= size) hole = &store->holes.at[i];

    partition->spill_offset = hole ? hole->offset : store->file_size;
    HTK_TRY(transfer(store->descriptor, 1, htk_partition_block(partition), partition->bytes,
                     partition->spill_offset));
    if (hole)
        *hole = (htk_extent){hole->offset + size, hole->size - size};
    else
        store->file_size += size;
    htk_partition_release(store->budget, partition);
    store->spilled++;
    return HTK_OK;
}

htk_status htk_store_spill(htk_store *store, size_t used) {
    while (htk_budget_used(store->budget) > used && store->spilled < store->partitions.size)
        HTK_TRY(store->descriptor < 0 ? HTK_NEEDS_SPILL : spill_next(store));
    return HTK_OK;
}

/* `holes` must have room for one more. */
static void add_hole(htk_store *store, htk_extent hole) {
    htk_extent *holes = store->holes.at;
    size_t at = store->holes.size++, kept = 0;
    for (; at && holes[at - 1].offset > hole.offset; at--) holes[at] = holes[at - 1];
    holes[at] = hole;
    for (size_t i = 0; i < store->holes.size; i++) {
        if (kept && holes[kept - 1].offset + holes[kept - 1].size == holes[i].offset)
            holes[kept - 1].size += holes[i].size;
        else if (holes[i].size)
            holes[kept++] = holes[i];
    }
    store->holes.size = kept;
}

htk_status htk_store_expire(htk_store *store, size_t count) {
    if (!count) return HTK_OK;
    size_t in_file = HTK_MIN(count, store->spilled);
    HTK_TRY(HTK_RESERVE(store->budget, store->holes, store->holes.size + in_file));
    htk_partition *partitions = store->partitions.at;
    for (size_t i = 0; i < count; i++) {
        if (i < in_file)
            add_hole(store, (htk_extent){partitions[i].spill_offset, (int64_t)partitions[i].bytes});
        htk_partition_release(store->budget, &partitions[i]);
    }
    store->spilled -= in_file;
    store->partitions.size -= count;
    memmove(partitions, partitions + count, store->partitions.size * sizeof *partitions);
    return HTK_OK;
}

htk_status htk_store_read(const htk_store *store, const htk_partition *partition, size_t offset,
                          size_t bytes, char *out) {
    if (!partition->memory)
        return transfer(store->descriptor, 0, out, bytes,
                        partition->spill_offset + (int64_t)offset);
    memcpy(out, htk_partition_block(partition) + offset, bytes);
    return HTK_OK;
}

static htk_status read_wanted(const htk_store *store, const htk_partition *partition,
                              const uint32_t *wanted, char *block) {
    size_t begin = htk_partition_head_bytes(partition->header), end = begin;
    HTK_TRY(htk_store_read(store, partition, 0, begin, block));
    const htk_entry *directory = htk_block_directory(block);
    for (size_t i = 0; i < partition->header.entries; i++) {
        if (wanted && !wanted[directory[i].id]) continue;
        size_t offset = directory[i].offset * sizeof(int32_t);
        if (offset > end + READ_THROUGH) {
            HTK_TRY(htk_store_read(store, partition, begin, end - begin, block + begin));
            begin = offset;
        }
        end = offset + htk_tidset_bytes(htk_block_tidset(block, directory[i]));
    }
    return htk_store_read(store, partition, begin, end - begin, block + begin);
}

/* Returns the row after the last that is in this row's step. */
static size_t end_of_step(const htk_calendar *calendar, const int64_t *dates, size_t row,
                          size_t length, int64_t step) {
    size_t stride = 1;
    for (; row + stride < length && htk_calendar_step(calendar, dates[row + stride]) == step;
         stride *= 2)
        row += stride;
    while (stride /= 2)
        if (row + stride < length && htk_calendar_step(calendar, dates[row + stride]) == step)
            row += stride;
    return row + 1;
}

int64_t htk_number_steps(htk_steps steps, const htk_partition *partition, const int64_t *dates,
                         int64_t *times) {
    size_t length = partition->header.length;
    size_t row = (size_t)HTK_MAX(steps.from - partition->base, 0);
    if (times) memset(times, 0, row * sizeof *times);
    int64_t number = partition->first_step - 1;
    for (size_t end; row < length; row = end) {
        int64_t step = htk_calendar_step(steps.calendar, dates[row]);
        end = end_of_step(steps.calendar, dates, row, length, step);
        if (steps.busy)
            number = (int64_t)htk_last_up_to(steps.busy, sizeof step, steps.busy_count, step);
        number++;
        for (size_t i = row; times && i < end; i++) times[i] = number * steps.calendar->step;
    }
    return number;
}

htk_status htk_view_open(htk_budget *budget, htk_view *view, const htk_store *store,
                         const htk_partition *partition, const uint32_t *wanted) {
    size_t block = partition->memory ? 0 : HTK_ROUND_UP(partition->bytes, sizeof(int64_t));
    size_t times = store->steps.calendar ? partition->header.length * sizeof(int64_t) : 0;
    if (block || times) HTK_TRY(HTK_RESERVE(budget, view->buffer, block + times + HTK_CACHE_LINE));
    view->block = block ? htk_aligned(view->buffer.at) : htk_partition_block(partition);
    if (block) HTK_TRY(read_wanted(store, partition, wanted, view->block));
    view->directory = htk_block_directory(view->block);
    view->entries = partition->header.entries;
    view->length = partition->header.length;
    const int64_t *dates = htk_block_times(view->block, partition->header);
    view->clock = view->dates = (htk_clock){partition->base, dates, partition->pace};
    if (times) {
        int64_t *numbered = (int64_t *)htk_aligned(view->buffer.at) + block / sizeof(int64_t);
        htk_number_steps(store->steps, partition, dates, numbered);
        view->clock = (htk_clock){.times = numbered};
    }
    return HTK_OK;
}
