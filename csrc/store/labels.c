/* Admits a miner's labels, reads them back, and frees those that left the window. */
#include "store/miner.h"

#define FEWEST_WORDS_TO_SWEEP 2048
#define ENTRIES_AT_ONCE 512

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

htk_status htk_miner_intern_number(htk_miner *miner, int64_t number, uint8_t tag, uint32_t *id) {
    char label[9];
    size_t size = htk_number_label(label, (uint64_t)number, tag);
    HTK_TRY(htk_dictionary_intern(&miner->dictionary, label, size, !miner->state.closed, id));
    return htk_miner_cover_labels(miner);
}

size_t htk_miner_labels(const htk_miner *miner, const uint32_t *ids, size_t count,
                        uint32_t *sizes) {
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t size = 0;
        const char *label = htk_dictionary_label(&miner->dictionary, ids[i], &size);
        if (sizes) sizes[i] = label ? size : UINT32_MAX;
        total += size + 1;
    }
    return total;
}

void htk_miner_presort(const htk_miner *miner, uint32_t *ids, size_t count, void *room) {
    htk_keyed *order = room;
    for (uint32_t i = 0, size = 0; i < count; i++) {
        const uint8_t *label =
            (const void *)htk_dictionary_label(&miner->dictionary, ids[i], &size);
        htk_uint128 key = size;
        for (size_t at = 0; at < 15; at++) key = key << 8 | (at < size ? label[at] : 0);
        order[i] = (htk_keyed){(uint64_t)(key >> 64), (uint64_t)key, (void *)(uintptr_t)ids[i]};
    }
    htk_sort(order, order + count, count);
    for (size_t i = 0; i < count; i++) ids[i] = (uint32_t)(uintptr_t)order[i].value;
}

static htk_status mark_held(const htk_miner *miner, uint8_t *held) {
    for (size_t i = 0; i < miner->open.ids.size; i++) held[miner->open.ids.at[i]] = 1;
    for (size_t i = 0; miner->hold && i < htk_hold_size(miner->hold); i++) {
        const htk_held_row *row = htk_hold_row(miner->hold, i);
        for (size_t at = 0; at < row->size; at += sizeof(uint32_t)) {
            uint32_t id;
            memcpy(&id, row->text + at, sizeof id);
            held[id] = 1;
        }
    }
    for (size_t i = 0; i < miner->store.partitions.size; i++) {
        const htk_partition *partition = &miner->store.partitions.at[i];
        htk_entry some[ENTRIES_AT_ONCE];
        for (size_t done = 0, count; done < partition->header.entries; done += count) {
            count = HTK_MIN(partition->header.entries - done, ENTRIES_AT_ONCE);
            HTK_TRY(htk_store_read(&miner->store, partition,
                                   sizeof partition->header + done * sizeof *some,
                                   count * sizeof *some, (char *)some));
            for (size_t j = 0; j < count; j++) held[some[j].id] = 1;
        }
    }
    return HTK_OK;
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
