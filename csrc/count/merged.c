#include "count/merged.h"

#define LEAST_SHRINKAGE 8 /* Merging must leave so many times fewer rows. */
#define GROUP_BITS (64 * HTK_WORD_GROUP)

typedef struct {
    uint64_t items, weight;
} distinct_row;

static htk_status mark_rows(htk_merged *merged, const htk_layout *layout, uint32_t items,
                            const htk_criterion *criterion) {
    size_t last = layout->rows;
    HTK_TRY(HTK_RESERVE(layout->budget, merged->rows, last + 2));
    htk_marked_row *rows = merged->rows.at;
    for (size_t row = 1; !merged->rows.size && row <= last; row++)
        rows[row] = (htk_marked_row){UINT64_MAX, htk_clock_time(layout->clock, (int64_t)row)};
    merged->rows.size = last + 2;
    for (size_t word = 0; word <= last / 64; word++)
        for (uint32_t rank = merged->marked; rank < items; rank++)
            for (uint64_t lacking = ~layout->items.at[rank].bits[word]; lacking;
                 lacking &= lacking - 1) {
                size_t row = 64 * word + (size_t)HTK_TRAILING_ZEROS(lacking);
                rows[HTK_MIN(row, last + 1)].items &= ~(UINT64_C(1) << rank);
            }
    merged->marked = HTK_MAX(merged->marked, items);
    rows[0] = (htk_marked_row){UINT64_MAX, criterion->start};
    rows[last + 1] = (htk_marked_row){UINT64_MAX, criterion->end};
    return HTK_OK;
}

/* Leaves them at the start of a hash table of 2^bits. Returns 0 if they fill half of that. */
static size_t find_distinct(const htk_suspects *rows, distinct_row *table, int bits) {
    size_t count = 0, size = (size_t)1 << bits;
    for (size_t i = 1; i + 1 < rows->size; i++) {
        uint64_t items = rows->at[i].items;
        size_t at = (items ^ items >> 29) * UINT64_C(0x9E3779B97F4A7C15) >> (64 - bits);
        while (table[at].weight && table[at].items != items) at = (at + 1) & (size - 1);
        if (!table[at].weight++ && ++count > size / 2) return 0;
        table[at].items = items;
    }
    for (size_t at = 0, kept = 0; kept < count; at++)
        if (table[at].weight) table[kept++] = table[at];
    return count;
}

/* A row has a place for each bit of its weight, in the groups of words that have that weight. */
static htk_status write_bitmaps(htk_merged *merged, const htk_layout *layout, uint32_t items,
                                const distinct_row *rows, size_t count) {
    size_t places[32] = {0}, groups = 0;
    for (size_t i = 0; i < count; i++)
        for (uint64_t left = rows[i].weight; left; left &= left - 1)
            places[HTK_TRAILING_ZEROS(left)]++;
    for (uint8_t bit = 0; bit < 32; bit++) {
        size_t end = groups + (places[bit] + GROUP_BITS - 1) / GROUP_BITS;
        HTK_TRY(HTK_RESERVE(layout->budget, merged->weights, end));
        for (places[bit] = groups * GROUP_BITS; groups < end;) merged->weights.at[groups++] = bit;
    }
    size_t words = merged->words = groups * HTK_WORD_GROUP;
    HTK_TRY(HTK_RESERVE(layout->budget, merged->bitmaps, items * words + HTK_WORD_GROUP));
    uint64_t *bits = memset(htk_aligned(merged->bitmaps.at), 0, items * words * sizeof *bits);
    for (size_t i = 0; i < count; i++)
        for (uint64_t left = rows[i].weight; left; left &= left - 1) {
            size_t place = places[HTK_TRAILING_ZEROS(left)]++;
            for (uint32_t rank = 0; rank < items; rank++)
                bits[rank * words + place / 64] |= (rows[i].items >> rank & 1) << (place & 63);
        }
    for (uint32_t rank = 0; rank < items; rank++) {
        merged->items[rank] = layout->items.at[rank];
        merged->items[rank].bits = bits + rank * words;
    }
    return HTK_OK;
}

htk_status htk_merge_rows(htk_merged *merged, const htk_layout *layout, uint32_t items,
                          const htk_criterion *criterion) {
    HTK_TRY(mark_rows(merged, layout, items, criterion));
    int bits = HTK_BIT_WIDTH(layout->rows / LEAST_SHRINKAGE | 1) + 1;
    distinct_row *table = htk_allocate_zeroed(layout->budget, sizeof *table << bits);
    if (!table) return HTK_NO_MEMORY;
    size_t count = find_distinct(&merged->rows, table, bits);
    htk_status status = count ? write_bitmaps(merged, layout, items, table, count) : HTK_OK;
    htk_release(layout->budget, table);
    return status;
}

/* No branch depends on a row in these two, as it could not be predicted. */

int64_t htk_suspects_gap(const htk_suspects *suspects, uint64_t items) {
    int64_t longest = 0, last = suspects->at->time;
    for (const htk_marked_row *row = suspects->at; row < suspects->at + suspects->size; row++) {
        int64_t gap = (row->time - last) & -(int64_t) !(items & ~row->items);
        longest = HTK_MAX(longest, gap);
        last += gap;
    }
    return longest;
}

htk_status htk_suspects_narrow(htk_budget *budget, htk_suspects *out, const htk_suspects *suspects,
                               uint64_t items, uint64_t more, int64_t regularity) {
    /* A row that has all of `more` too is in every superset. What lies between two such rows is
     * left out if they are near enough. */
    size_t size = 1, kept = 1;
    int64_t last = suspects->at->time, left_out = 0;
    HTK_TRY(HTK_RESERVE(budget, *out, 2));
    htk_marked_row *rows = out->at;
    for (const htk_marked_row *next = suspects->at + 1, *end = suspects->at + suspects->size;
         next < end; next++) {
        if (HTK_UNLIKELY(size == out->capacity)) {
            HTK_TRY(HTK_RESERVE(budget, *out, size + 1));
            rows = out->at;
        }
        htk_marked_row row = *next;
        rows[size] = (htk_marked_row){row.items, row.time - left_out};
        size += !(items & ~row.items);
        int64_t is_sure = -(int64_t) !((items | more) & ~row.items), gap = row.time - last;
        int64_t is_near = is_sure & -(int64_t)(gap <= regularity);
        last += gap & is_sure;
        left_out += gap & is_near;
        size -= (size - kept) & (size_t)is_near;
        kept += (size - kept) & (size_t)is_sure;
    }
    out->at[0] = suspects->at[0];
    out->size = size;
    return HTK_OK;
}
