#include "store/builder.h"

static void add_column(htk_builder *builder, uint32_t id, htk_tidset set) {
    htk_column *column = &builder->columns.at[builder->columns.size++];
    column->id = id;
    column->set = set;
}

/* For few items, this sets bits in a matrix in one pass. Counts here add up comparisons, as a
 * branch for each id would be mispredicted. */
static htk_status transpose_by_matrix(htk_builder *builder, const htk_blueprint *blueprint) {
    size_t words = htk_bitmap_words(blueprint->rows);
    size_t stride = words | HTK_WORD_GROUP; /* An odd number of lines spreads over the cache. */
    size_t bytes = blueprint->id_limit * stride * sizeof(uint64_t);
    HTK_TRY(HTK_RESERVE(builder->budget, builder->transposed, bytes + HTK_CACHE_LINE));
    HTK_TRY(HTK_RESERVE(builder->budget, builder->columns, blueprint->id_limit));
    uint64_t *matrix = memset(htk_aligned(builder->transposed.at), 0, bytes);

    const uint32_t *ids = blueprint->ids;
    uint32_t tid = 1;
    for (size_t i = 0, count = blueprint->id_count; i < count; i++) {
        htk_bitmap_set(matrix + ids[i] * stride, tid);
        tid += ids[i] == HTK_END;
    }
    for (uint32_t id = 0; id < blueprint->id_limit; id++) {
        const uint64_t *bits = matrix + id * stride;
        uint32_t count = builder->kernels->and_count(bits, bits, words);
        if (count && id != HTK_IGNORED)
            add_column(builder, id, (htk_tidset){bits, (uint32_t)words, count, HTK_BITMAP});
    }
    return HTK_OK;
}

static size_t count_equal_neighbours(const int32_t *tids, size_t count) {
    uint32_t equal = 0;
    for (size_t i = 1; i < count; i++) equal += tids[i] == tids[i - 1];
    return equal;
}

static size_t drop_repeats(int32_t *tids, size_t count) {
    size_t kept = 1;
    for (size_t i = 1; i < count; i++) {
        tids[kept] = tids[i];
        kept += tids[kept] != tids[kept - 1];
    }
    return kept;
}

/* For many items, this is a counting sort, whose time does not depend on how many are absent. */
static htk_status transpose_by_sorting(htk_builder *builder, const htk_blueprint *blueprint) {
    htk_budget *budget = builder->budget;
    size_t id_count = blueprint->id_count, limit = blueprint->id_limit;
    if (id_count > UINT32_MAX) return HTK_NO_MEMORY;
    HTK_TRY(HTK_RESERVE(budget, builder->transposed, id_count * sizeof(int32_t)));
    HTK_TRY(HTK_RESERVE(budget, builder->present, HTK_MIN(id_count, limit) + 1));
    HTK_TRY(HTK_EXTEND(budget, builder->cursors, limit));

    const uint32_t *ids = blueprint->ids;
    uint32_t *cursors = builder->cursors.at, *present = builder->present.at;
    size_t items = 0;
    if (limit < id_count / 4) {
        for (size_t i = 0; i < id_count; i++) cursors[ids[i]]++;
        for (uint32_t id = 0; id < limit; id++) {
            present[items] = id;
            items += cursors[id] != 0;
        }
    } else {
        for (size_t i = 0; i < id_count; i++) {
            present[items] = ids[i];
            items += cursors[ids[i]]++ == 0;
        }
    }
    if (HTK_RESERVE(budget, builder->columns, items) != HTK_OK) {
        builder->cursors.size = 0;
        return HTK_NO_MEMORY;
    }
    uint32_t kept = 0, wanted = 0; /* The ignored labels' tids go last. */
    for (size_t i = 0; i < items; i++) {
        uint32_t id = present[kept] = present[i], count = cursors[id];
        if (id == HTK_IGNORED) continue;
        cursors[id] = wanted;
        wanted += count;
        kept++;
    }
    cursors[HTK_IGNORED] = wanted;
    int32_t *tids = (int32_t *)(void *)builder->transposed.at, tid = 1;
    for (size_t i = 0; i < id_count; i++) {
        uint32_t id = ids[i];
        tids[cursors[id]++] = tid;
        tid += id == HTK_END;
    }
    cursors[HTK_IGNORED] = 0;

    /* Rows seldom repeat an item, and one long loop shows that faster than a loop for each item. */
    size_t repeats = count_equal_neighbours(tids, wanted);
    for (size_t i = 0; i + 1 < kept; i++)
        repeats -= tids[cursors[present[i]]] == tids[cursors[present[i]] - 1];
    for (uint32_t i = 0, start = 0; i < kept; i++) {
        uint32_t id = present[i], end = cursors[id];
        size_t count = repeats ? drop_repeats(tids + start, end - start) : end - start;
        add_column(builder, id, htk_tidset_normal(tids + start, count));
        repeats -= end - start - count;
        cursors[id] = 0;
        start = end;
    }
    return HTK_OK;
}

static int deserves_bitmap(const htk_blueprint *blueprint, htk_tidset set) {
    size_t words = htk_bitmap_words(blueprint->rows), few_runs = words / 8;
    if (!(blueprint->forms & HTK_BITMAP)) return 0;
    if ((size_t)set.count * HTK_BITMAP_DENSITY < words * 64) return 0;
    if (!(blueprint->forms & HTK_INTERVAL)) return 1;
    if (set.form == HTK_BITMAP) return htk_bitmap_runs(set.data, words, few_runs) > few_runs;
    const int32_t *tids = set.data;
    size_t runs = 1;
    for (size_t i = 1; i < set.count && runs <= few_runs; i++) runs += tids[i] != tids[i - 1] + 1;
    return runs > few_runs;
}

/* Leaves column->set as an encoded array or a bitmap; only array to bitmap is left for later. */
static void choose_container(htk_builder *builder, const htk_blueprint *blueprint,
                             htk_column *column) {
    htk_tidset set = column->set;
    if (deserves_bitmap(blueprint, set)) {
        column->form = HTK_BITMAP;
        return;
    }
    int32_t *tids = (int32_t *)(uintptr_t)set.data; /* The builder owns this memory. */
    if (set.form == HTK_BITMAP) {
        tids = builder->list.at + builder->list.size;
        htk_tidset_list(builder->kernels, set, tids);
    }
    column->set = htk_tidset_encode(tids, set.count, blueprint->forms);
    column->form = column->set.form;
    if (set.form == HTK_BITMAP) builder->list.size += column->set.size;
}

static void summarize(const htk_builder *builder, const htk_blueprint *blueprint, htk_clock clock,
                      htk_column *column) {
    int64_t known = 0; /* Another thread may be raising it, and any value that it had will do. */
    if (blueprint->items && column->set.count > 1) /* Reading it is likely to miss the cache. */
        known = HTK_ATOMIC_LOAD(&blueprint->items[column->id].summary.longest);
    column->summary = htk_tidset_summarize(builder->kernels, column->set, clock, known);
    column->dropped =
        blueprint->max_gap &&
        htk_regularity(&column->summary, htk_clock_time(clock, 1),
                       htk_clock_time(clock, (int64_t)blueprint->rows)) > blueprint->max_gap;
}

static void write_block(const htk_builder *builder, const htk_blueprint *blueprint,
                        const htk_partition *partition, size_t bitmaps) {
    htk_partition_header header = partition->header;
    size_t head = htk_partition_head_bytes(header), words = htk_bitmap_words(blueprint->rows);
    char *block = htk_partition_block(partition);
    memset(block + head - HTK_CACHE_LINE, 0, HTK_CACHE_LINE);
    memcpy(block, &header, sizeof header);
    if (header.timed)
        memcpy(htk_block_times(block, header), blueprint->times, header.length * sizeof(int64_t));

    htk_entry *entries[2] = {htk_block_directory(block), htk_block_directory(block) + bitmaps};
    size_t offsets[2] = {head, head + bitmaps * words * sizeof(uint64_t)};
    for (size_t i = 0; i < builder->columns.size; i++) {
        const htk_column *column = &builder->columns.at[i];
        if (column->dropped) continue;
        int is_array = column->form != HTK_BITMAP;
        void *place = block + offsets[is_array];
        htk_tidset set = column->set;
        if (set.form == column->form)
            memcpy(place, set.data, htk_tidset_bytes(set));
        else
            set = htk_tidset_to_bitmap(set, place, words);
        *entries[is_array]++ =
            (htk_entry){column->id, set.count, (uint32_t)(offsets[is_array] / sizeof(int32_t)),
                        set.size << HTK_FORM_BITS | set.form};
        offsets[is_array] += htk_tidset_bytes(set);
    }
}

htk_status htk_builder_build(htk_builder *builder, const htk_blueprint *blueprint,
                             htk_partition *partition) {
    if (blueprint->rows > HTK_MAX_PARTITION_LENGTH) return HTK_NO_MEMORY;
    size_t words = htk_bitmap_words(blueprint->rows);
    builder->columns.size = builder->list.size = 0;
    int few_items = blueprint->id_limit * words <= blueprint->id_count / 2;
    HTK_TRY(few_items ? transpose_by_matrix(builder, blueprint)
                      : transpose_by_sorting(builder, blueprint));
    if (few_items) {
        size_t listed = HTK_SLACK; /* It is sized at once, as the columns will point into it. */
        for (size_t i = 0; i < builder->columns.size; i++) {
            htk_tidset set = builder->columns.at[i].set;
            if (!deserves_bitmap(blueprint, set)) listed += set.count;
        }
        HTK_TRY(HTK_RESERVE(builder->budget, builder->list, listed));
    }

    htk_partition_header header = {(uint32_t)blueprint->rows, 0, blueprint->times != NULL};
    htk_clock clock = htk_clock_of(0, blueprint->times, blueprint->rows);
    size_t bitmaps = 0, ints = 0;
    for (size_t i = 0; i < builder->columns.size; i++) {
        htk_column *column = &builder->columns.at[i];
        summarize(builder, blueprint, clock, column);
        if (column->dropped) continue;
        choose_container(builder, blueprint, column);
        header.entries++;
        if (column->form == HTK_BITMAP)
            bitmaps++;
        else
            ints += column->set.size;
    }
    size_t bytes = htk_partition_head_bytes(header) + bitmaps * words * sizeof(uint64_t) +
                   ints * sizeof(int32_t);
    HTK_TRY(htk_partition_allocate(builder->budget, partition, bytes));
    partition->header = header;
    write_block(builder, blueprint, partition, bitmaps);
    return HTK_OK;
}
