#include "count/layout.h"

static const htk_partition *partition_at(const htk_layout *layout, size_t index) {
    return htk_miner_partition(layout->miner, layout->first_partition + index);
}

static const htk_entry *directory_of(const htk_partition *partition) {
    return htk_block_directory(htk_partition_block(partition));
}

/* Returns a stored tidset, and gives the offset that turns its local tids into rows. */
static htk_tidset tidset_at(const htk_layout *layout, htk_address address, uint32_t *offset) {
    const htk_partition *partition = partition_at(layout, address.partition);
    *offset = (uint32_t)(partition->base - layout->clock.base);
    return htk_block_tidset(htk_partition_block(partition), directory_of(partition)[address.entry]);
}

/* Sorts the directories' entries by rank, of which there are `count`. */
static htk_status find_addresses(htk_layout *layout, size_t count) {
    htk_budget *budget = layout->budget;
    HTK_TRY(HTK_EXTEND(budget, layout->address_starts, count + 2));
    HTK_TRY(HTK_EXTEND(budget, layout->cell_starts, layout->partitions + 1));
    uint32_t *starts = layout->address_starts.at;
    size_t cells = 0;
    for (size_t i = 0; i < layout->partitions; layout->cell_starts.at[++i] = cells) {
        const htk_entry *directory = directory_of(partition_at(layout, i));
        for (uint32_t j = 0, end = partition_at(layout, i)->header.entries; j < end; j++) {
            uint32_t place = layout->ranks.at[directory[j].id];
            if (place) starts[place + 1]++;
            if (place && place <= layout->items.size) cells += directory[j].count;
        }
    }
    if (cells > INT32_MAX) return HTK_NO_MEMORY;
    for (size_t rank = 0; rank < count; rank++) starts[rank + 2] += starts[rank + 1];
    HTK_TRY(HTK_RESERVE(budget, layout->addresses, starts[count + 1]));
    for (uint32_t i = 0; i < layout->partitions; i++) {
        const htk_entry *directory = directory_of(partition_at(layout, i));
        for (uint32_t j = 0, end = partition_at(layout, i)->header.entries; j < end; j++) {
            uint32_t place = layout->ranks.at[directory[j].id];
            if (place) layout->addresses.at[starts[place]++] = (htk_address){i, j};
        }
    }
    return HTK_OK;
}

static htk_status copy_times(htk_layout *layout) {
    HTK_TRY(HTK_RESERVE(layout->budget, layout->times, layout->rows));
    layout->clock.times = layout->times.at;
    htk_view view = {0};
    for (size_t i = 0; i < layout->partitions; i++, layout->times.size += view.length) {
        HTK_TRY(htk_view_open(layout->budget, &view, &layout->miner->store, partition_at(layout, i),
                              NULL));
        memcpy(layout->times.at + layout->times.size, view.clock.times,
               view.length * sizeof *view.clock.times);
    }
    return HTK_OK;
}

/* Writes the bitmap of the rows that count and hold an item. */
static void write_bitmap(htk_layout *layout, size_t rank, uint64_t *out) {
    memset(out, 0, layout->words * sizeof *out);
    for (size_t i = layout->address_starts.at[rank]; i < layout->address_starts.at[rank + 1]; i++) {
        uint32_t offset;
        htk_address address = layout->addresses.at[i];
        htk_tidset set = tidset_at(layout, address, &offset);
        size_t words = partition_at(layout, address.partition)->header.length / 64 + 1;
        if (set.form != HTK_BITMAP) set = htk_tidset_to_bitmap(set, layout->spare.at, words);
        const uint64_t *bits = set.data;
        uint64_t *into = out + offset / 64;
        for (size_t j = 0; j < words; j++) into[j] |= bits[j] << (offset & 63);
        for (size_t j = 0; j < words; j++) into[j + 1] |= bits[j] >> 1 >> (~offset & 63);
    }
    layout->miner->kernels->and_into(out, out, layout->bitmaps.at, layout->words);
}

htk_status htk_layout_init(htk_layout *layout, const htk_miner *miner, const htk_span *span,
                           const uint32_t *ids, const uint32_t *include, uint32_t include_count) {
    htk_budget *budget = layout->budget;
    layout->miner = miner;
    layout->ids = ids;
    layout->first_partition = htk_miner_partition_after(miner, span->from);
    layout->partitions =
        htk_miner_partition_after(miner, span->to - 1) + 1 - layout->first_partition;
    int64_t base = layout->clock.base = partition_at(layout, 0)->base;
    if (span->to - base > INT32_MAX / 2) return HTK_NO_MEMORY;
    layout->rows = (uint32_t)(span->to - base);
    layout->words = htk_bitmap_words(layout->rows + 64);
    layout->all_rows_count = span->from == base && !include_count;
    if (miner->stream.timed) HTK_TRY(copy_times(layout));

    uint32_t count = (uint32_t)layout->items.size;
    HTK_TRY(HTK_EXTEND(budget, layout->ranks, miner->state.ids));
    for (uint32_t rank = 0; rank < count; rank++) {
        layout->ranks.at[ids[layout->items.at[rank].item]] = rank + 1;
        if ((int64_t)layout->items.at[rank].count * HTK_DENSE >= layout->rows) layout->dense++;
    }
    for (uint32_t i = 0; i < include_count; i++) layout->ranks.at[ids[include[i]]] = count + i + 1;
    HTK_TRY(find_addresses(layout, (size_t)count + include_count));

    HTK_TRY(HTK_RESERVE(budget, layout->spare, layout->words));
    HTK_TRY(
        HTK_RESERVE(budget, layout->bitmaps, (layout->dense + 2) * layout->words + HTK_WORD_GROUP));
    uint64_t *counted = memset(layout->bitmaps.at, 0, layout->words * sizeof *counted);
    htk_bitmap_set_range(counted, (uint32_t)(span->from - base) + 1, layout->rows);
    for (uint32_t i = 0; i < include_count; i++) {
        write_bitmap(layout, count + i, counted + layout->words);
        memcpy(counted, counted + layout->words, layout->words * sizeof *counted);
    }
    return HTK_OK;
}

void htk_layout_make_bitmaps(htk_layout *layout, uint32_t count) {
    uint64_t *bits = htk_aligned(layout->bitmaps.at + 2 * layout->words);
    for (uint32_t rank = 0; rank < count; rank++, bits += layout->words) {
        if (!layout->items.at[rank].bits) write_bitmap(layout, rank, bits);
        layout->items.at[rank].bits = bits;
    }
}

htk_status htk_layout_reserve_rows(htk_layout *layout) {
    htk_budget *budget = layout->budget;
    htk_row_table *table = &layout->table;
    table->cell_bytes = layout->items.size <= UINT16_MAX ? 2 : 4;
    size_t bytes =
        (layout->cell_starts.at[layout->partitions] + HTK_ROW_SLACK) * table->cell_bytes +
        (layout->rows + 1) * sizeof *table->ends;
    /* At least as much has to be left for the answers. */
    if (htk_budget_used(budget) + 2 * bytes > htk_budget_limit(budget)) return HTK_NO_MEMORY;
    if (!(table->ends = htk_allocate(budget, bytes))) return HTK_NO_MEMORY;
    table->ends[0] = 0;
    table->cells = table->ends + layout->rows + 1;
    return HTK_OK;
}

htk_status htk_layout_transpose(htk_layout *layout, size_t index, htk_layout_room *room) {
    const htk_partition *partition = partition_at(layout, index);
    htk_row_table part = layout->table;
    part.ends += partition->base - layout->clock.base;
    return htk_transpose(room->budget, layout->miner->kernels, htk_partition_block(partition),
                         layout->ranks.at, layout->items.size, &room->transposing, part,
                         (uint32_t)layout->cell_starts.at[index]);
}

htk_status htk_layout_list(const htk_layout *layout, uint32_t rank, htk_layout_room *room,
                           htk_tid_list *rows) {
    const htk_kernels *kernels = layout->miner->kernels;
    rows->size = 0;
    const htk_address *addresses = layout->addresses.at;
    size_t begin = layout->address_starts.at[rank], end = layout->address_starts.at[rank + 1];
    uint32_t offset;
    /* No load in this loop waits for another turn's, so the cache misses overlap. */
    for (size_t i = begin; i < end; i++)
        HTK_PREFETCH(tidset_at(layout, addresses[i], &offset).data);
    for (size_t i = begin; i < end; i++) {
        htk_tidset set = tidset_at(layout, addresses[i], &offset);
        HTK_TRY(HTK_RESERVE(room->budget, *rows, rows->size + set.count + 64 * HTK_WORD_GROUP));
        int32_t *out = rows->at + rows->size;
        const int32_t *tids = htk_tidset_list(kernels, set, out);
        for (size_t j = 0; j < set.count; j++) out[j] = tids[j] + (int32_t)offset;
        rows->size += layout->all_rows_count
                          ? set.count
                          : kernels->filter(out, out, set.count, layout->bitmaps.at);
    }
    return HTK_OK;
}

/* Copies each row as far as the item of this rank, which so marks its end. */
static htk_status gather(const htk_layout *layout, uint32_t rank, const htk_tid_list *rows,
                         htk_layout_room *room) {
    HTK_TRY(HTK_RESERVE(room->budget, room->starts, rows->size + 1));
    size_t longest = rank + (size_t)1 + HTK_ROW_SLACK;
    room->cells.size = room->starts.at[0] = 0;
    for (size_t done = 0; done < rows->size; room->cells.size = room->starts.at[done]) {
        HTK_TRY(HTK_RESERVE(room->budget, room->cells, room->cells.size + longest));
        done += layout->miner->kernels->gather(room->cells.at, room->starts.at + done,
                                               room->cells.capacity - longest, layout->table,
                                               rows->at + done, rows->size - done, rank);
    }
    return HTK_OK;
}

/* Lists the gathered items that are frequent, and gives them columns without bits. */
static htk_status count_gathered(const htk_layout *layout, uint32_t rank, uint32_t least,
                                 htk_layout_room *room, htk_bit_columns *columns) {
    htk_budget *budget = room->budget;
    HTK_TRY(HTK_EXTEND(budget, room->counts, rank + 1));
    HTK_TRY(HTK_RESERVE(budget, room->frequent, rank + 1));
    HTK_TRY(HTK_RESERVE(budget, *columns, HTK_MIN(rank, room->cells.size / least)));
    const uint32_t *cells = room->cells.at, *end = cells + room->cells.size;
    uint32_t *counts = room->counts.at, *frequent = room->frequent.at, found = 0;
    for (const uint32_t *cell = cells; cell < end; cell++)
        if (++counts[*cell] == least && *cell != rank) frequent[found++] = *cell;
    for (uint32_t i = 0; i < found; i++)
        columns->at[i] =
            (htk_bit_column){NULL, layout->items.at[frequent[i]].item, counts[frequent[i]]};
    columns->size = found;
    if (rank < 8 * room->cells.size)
        memset(counts, 0, (rank + 1) * sizeof *counts);
    else
        for (const uint32_t *cell = cells; cell < end; cell++) counts[*cell] = 0;
    return HTK_OK;
}

htk_status htk_layout_project(const htk_layout *layout, uint32_t rank, const htk_tid_list *rows,
                              uint32_t least, htk_layout_room *room, htk_bit_columns *columns,
                              htk_words *bits) {
    htk_budget *budget = room->budget;
    HTK_TRY(gather(layout, rank, rows, room));
    HTK_TRY(count_gathered(layout, rank, least, room, columns));
    size_t found = columns->size, words = htk_projected_words(rows->size);
    if (!found) return HTK_OK;
    HTK_TRY(HTK_EXTEND(budget, room->open_words, rank + 1));
    HTK_TRY(HTK_RESERVE(budget, *bits, found * words + HTK_WORD_GROUP));
    uint64_t *out = htk_aligned(bits->at), *open = room->open_words.at;
    const uint32_t *frequent = room->frequent.at, *cell = room->cells.at;
    for (size_t i = 0; i < found; i++) {
        columns->at[i].bits = out + i * words;
        open[frequent[i]] = 0;
    }
    /* The rare items get bits too, which are never read, so that no branch has to tell them. */
    for (size_t word = 0; word < words; word++) {
        const uint32_t *end = room->cells.at + room->starts.at[HTK_MIN(64 * word + 64, rows->size)];
        for (uint64_t bit = 1; cell < end; cell++) {
            open[*cell] |= bit;
            bit <<= *cell == rank;
        }
        for (size_t i = 0; i < found; i++) {
            out[i * words + word] = open[frequent[i]];
            open[frequent[i]] = 0;
        }
    }
    return HTK_OK;
}

static int row_holds(htk_row_table table, int32_t row, uint32_t rank) {
    size_t at = table.ends[row - 1];
    for (size_t left = table.ends[row] - at; left > 1; left -= left / 2)
        at += htk_cell_at(table, at + left / 2) <= rank ? left / 2 : 0;
    return htk_cell_at(table, at) == rank;
}

int htk_layout_share_item(const htk_layout *layout, uint32_t rank, const htk_tid_list *rows) {
    htk_row_table table = layout->table;
    for (size_t at = table.ends[*rows->at]; at-- > table.ends[*rows->at - 1];) {
        uint32_t item = htk_cell_at(table, at);
        if (item < rank) break;
        if (layout->items.at[item].count < rows->size) continue;
        size_t left = rows->size - 1;
        while (left && row_holds(table, rows->at[left], item)) left--;
        if (!left) return 1;
    }
    return 0;
}
