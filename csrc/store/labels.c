/* The miner's labels: admitting them, reading them back, and freeing those that left the window. */
#include "store/miner.h"

#define FEWEST_WORDS_TO_SWEEP 2048

htk_status htk_miner_cover_labels(htk_miner *miner) {
    size_t ids = miner->dictionary.record_of.size;
    if (ids <= miner->items.size) return HTK_OK;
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

htk_status htk_miner_intern(htk_miner *miner, const char *text, size_t size, const uint32_t *sizes,
                            size_t count, int admit, htk_interned *out) {
    out->fresh_count = 0;
    for (size_t i = 0, at = 0; i < count; i++) {
        const char *zero = sizes ? NULL : memchr(text + at, 0, size - at);
        if (sizes ? sizes[i] > size - at : !zero) return HTK_INVALID;
        size_t length = sizes ? sizes[i] : (size_t)(zero - text) - at;
        HTK_TRY(intern_slowly(miner, text + at, length, admit, out, i));
        at += length + !sizes;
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
    miner->sweep_at = miner->dictionary.records.size / 2 * 3 + FEWEST_WORDS_TO_SWEEP;
    miner->state.sweep_due = 0;
    return HTK_OK;
}
