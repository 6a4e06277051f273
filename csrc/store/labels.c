/* The miner's labels: admitting them, reading them back, and freeing those that left the window. */
#include "store/miner.h"

#define FEWEST_LABELS_TO_SWEEP 1024

htk_status htk_miner_cover_labels(htk_miner *miner) {
    size_t ids = miner->dictionary.record_of.size;
    if (ids == miner->items.size) return HTK_OK;
    HTK_TRY(HTK_EXTEND(miner->budget, miner->items, ids));
    miner->state.ids = (uint32_t)ids;
    return HTK_OK;
}

void htk_miner_stop_admitting(htk_miner *miner) {
    if (miner->state.closed) return;
    miner->state.closed = 1;
    miner->state.closed_at = miner->state.newest;
}

/* The way for a label that is long or was not found at once. */
static htk_status intern_slowly(htk_miner *miner, const char *label, size_t size, int admit,
                                htk_interned *out, size_t position) {
    size_t before = miner->dictionary.labels;
    HTK_TRY(htk_dictionary_intern(&miner->dictionary, label, size, admit && !miner->state.closed,
                                  &out->ids[position]));
    if (miner->dictionary.labels > before) out->fresh[out->fresh_count++] = (uint32_t)position;
    return HTK_OK;
}

static size_t count_zeros(const char *text, size_t size) {
    size_t zeros = 0;
    for (size_t block = 0; block < size; block += 240) { /* narrow sums vectorize best */
        uint8_t in_block = 0;
        for (size_t i = block, end = HTK_MIN(block + 240, size); i < end; i++)
            in_block = (uint8_t)(in_block + !text[i]);
        zeros += in_block;
    }
    return zeros;
}

/* A strip at a time, with the scanner's kernels. */
static htk_status intern_terminated(htk_miner *miner, const char *text, size_t size, size_t count,
                                    int admit, htk_interned *out) {
    enum { WORDS = 32, BYTES = 64 * WORDS };
    const htk_kernels *kernels = miner->kernels;
    if (count_zeros(text, size) != count || (size && text[size - 1])) return HTK_INVALID;
    uint64_t after_zero = 1;
    for (size_t at = 0, done = 0; at < size; at += BYTES) {
        uint64_t marks[WORDS] = {0};
        int32_t starts[BYTES + HTK_SLACK], open[BYTES + HTK_SLACK];
        uint32_t ids[BYTES + HTK_SLACK];
        size_t words = HTK_MIN(WORDS, (size - at + 63) / 64);
        kernels->mark_bytes(marks, text + at, words, 0, 0);
        for (size_t i = 0; i < words; i++) {
            uint64_t zeros = marks[i];
            marks[i] = zeros << 1 | after_zero;
            after_zero = zeros >> 63;
        }
        size_t found = kernels->extract(starts, marks, WORDS);
        found = HTK_MIN(found, count - done); /* the padding holds no labels */
        size_t left = kernels->probe_tokens(miner->dictionary.table, text + at, starts, found, 1,
                                            !admit || miner->state.closed, ids, open);
        size_t empty = 0; /* an empty label has the key of a line end */
        for (size_t i = 0; i < found; i++) empty |= (out->ids[done + i] = ids[i]) == HTK_END;
        for (size_t i = 0; empty && i < found; i++) open[i] = (int32_t)i;
        for (size_t i = 0; i < (empty ? found : left); i++) {
            const char *label = text + at + starts[open[i]];
            HTK_TRY(intern_slowly(miner, label, strlen(label), admit, out, done + (size_t)open[i]));
        }
        done += found;
    }
    return HTK_OK;
}

htk_status htk_miner_intern(htk_miner *miner, const char *text, size_t size, const uint32_t *sizes,
                            size_t count, int admit, htk_interned *out) {
    out->fresh_count = 0;
    if (!sizes) HTK_TRY(intern_terminated(miner, text, size, count, admit, out));
    for (size_t i = 0, at = 0; sizes && i < count; at += sizes[i++]) {
        if (sizes[i] > size - at) return HTK_INVALID;
        HTK_TRY(intern_slowly(miner, text + at, sizes[i], admit, out, i));
    }
    return htk_miner_cover_labels(miner);
}

htk_status htk_miner_intern_numbers(htk_miner *miner, const int64_t *numbers, size_t count,
                                    uint8_t tag, int admit, htk_interned *out) {
    out->fresh_count = 0;
    if (!tag) return HTK_INVALID;
    for (size_t i = 0; i < count; i++) {
        uint64_t number = (uint64_t)numbers[i];
        if (!(number >> 8 * HTK_SHORT_NUMBER)) {
            out->ids[i] = htk_table_find(miner->dictionary.table,
                                         number | (uint64_t)tag << 8 * HTK_SHORT_NUMBER);
            if (out->ids[i] != HTK_IGNORED) continue;
        }
        char label[9];
        HTK_TRY(intern_slowly(miner, label, htk_number_label(label, number, tag), admit, out, i));
    }
    return htk_miner_cover_labels(miner);
}

size_t htk_miner_labels(const htk_miner *miner, const uint32_t *ids, size_t count, char *text,
                        uint32_t *sizes) {
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t size = 0;
        const char *label = htk_dictionary_label(&miner->dictionary, ids[i], &size);
        if (sizes) sizes[i] = label ? size : UINT32_MAX;
        if (text && label) memcpy(text + total, label, size);
        if (text) text[total + size] = 0;
        total += size + 1;
    }
    return total;
}

static htk_status mark_held(const htk_miner *miner, uint8_t *held) {
    for (size_t i = 0; i < miner->open.ids.size; i++) held[miner->open.ids.at[i]] = 1;
    htk_entries room = {0};
    htk_status status = HTK_OK;
    for (size_t i = 0; i < miner->store.partitions.size && status == HTK_OK; i++) {
        const htk_partition *partition = &miner->store.partitions.at[i];
        const htk_entry *directory;
        status = htk_store_directory(&miner->store, partition, &room, &directory);
        for (size_t j = 0; status == HTK_OK && j < partition->header.entries; j++)
            held[directory[j].id] = 1;
    }
    HTK_DISCARD(miner->budget, room);
    return status;
}

htk_status htk_miner_sweep(htk_miner *miner, uint32_t *released, size_t *count) {
    *count = 0;
    HTK_TRY(htk_miner_cover_labels(miner));
    uint8_t *held = htk_allocate_zeroed(miner->budget, miner->state.ids);
    if (!held) return HTK_NO_MEMORY;
    htk_status status = mark_held(miner, held);
    if (status == HTK_OK) status = htk_dictionary_retain(&miner->dictionary, held, released, count);
    htk_release(miner->budget, held);
    HTK_TRY(status);
    for (size_t i = 0; i < *count; i++) memset(&miner->items.at[released[i]], 0, sizeof(htk_item));
    miner->sweep_at =
        miner->dictionary.labels + miner->dictionary.labels / 2 + FEWEST_LABELS_TO_SWEEP;
    miner->state.sweep_due = 0;
    return HTK_OK;
}
