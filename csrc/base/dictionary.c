#include "base/dictionary.h"

#define NO_RECORD UINT32_MAX
#define FIRST_SLOT_BITS 10

static size_t slot_count(htk_table table) { return (UINT64_MAX >> table.shift) + 1; }

static size_t record_words(size_t size) { return 1 + (size + 7) / 8; }

static const char *record_label(const htk_dictionary *dictionary, uint32_t record, uint32_t *size) {
    *size = (uint32_t)(dictionary->records.at[record] >> 32);
    return (const char *)(dictionary->records.at + record + 1);
}

static inline uint64_t key_of(htk_table table, const char *label, size_t size) {
    uint64_t first = htk_load_word(label);
    if (size <= HTK_SHORT_LABEL) {
        first &= ~(UINT64_MAX << 8 * size);
        if (size && label[size - 1]) return first; /* Padding would hide a last byte of zero. */
    }
    uint64_t hash = htk_mix(first ^ table.seed, table.seed + 2 * size);
    for (size_t at = 8; at < size; at += 8)
        hash = htk_mix(hash ^ htk_load_word(label + HTK_MIN(at, size - 8)), table.seed);
    return hash >> 2 | UINT64_C(1) << 63;
}

static void place(htk_table table, htk_slot slot) {
    size_t index = htk_table_home(table, slot.key);
    while (table.slots[index].key != HTK_EMPTY_SLOT) index = (index + 1) & (slot_count(table) - 1);
    table.slots[index] = slot;
}

/* Labels are placed oldest first: frequent ones tend to come early, and so get their home slot. */
static void fill_table(htk_dictionary *dictionary) {
    htk_table table = dictionary->table;
    memset(table.slots, 0xff, slot_count(table) * sizeof *table.slots);
    place(table, (htk_slot){HTK_END_KEY, HTK_END, NO_RECORD});
    for (uint32_t record = 0, size; record < dictionary->records.size;) {
        const char *label = record_label(dictionary, record, &size);
        uint32_t id = (uint32_t)dictionary->records.at[record];
        place(table, (htk_slot){key_of(table, label, size), id, record});
        record += (uint32_t)record_words(size);
    }
}

static htk_status resize(htk_dictionary *dictionary, unsigned bits) {
    htk_slot *slots = htk_allocate(dictionary->budget, sizeof *slots << bits);
    if (!slots) return HTK_NO_MEMORY;
    htk_release(dictionary->budget, dictionary->table.slots);
    dictionary->table.slots = slots;
    dictionary->table.shift = 64 - bits;
    fill_table(dictionary);
    return HTK_OK;
}

htk_status htk_dictionary_init(htk_dictionary *dictionary, htk_budget *budget, uint64_t seed) {
    *dictionary = (htk_dictionary){.budget = budget};
    dictionary->table.seed = htk_mix(seed + 1, UINT64_C(0x9e3779b97f4a7c15)) | 1;
    for (int id = 0; id < HTK_FIRST_ID; id++)
        HTK_TRY(HTK_PUSH(budget, dictionary->record_of, NO_RECORD));
    return resize(dictionary, FIRST_SLOT_BITS);
}

void htk_dictionary_release(htk_dictionary *dictionary) {
    htk_release(dictionary->budget, dictionary->table.slots);
    dictionary->table.slots = NULL;
    HTK_DISCARD(dictionary->budget, dictionary->records);
    HTK_DISCARD(dictionary->budget, dictionary->record_of);
    HTK_DISCARD(dictionary->budget, dictionary->free_ids);
}

void htk_dictionary_clear(htk_dictionary *dictionary) {
    dictionary->labels = dictionary->records.size = dictionary->free_ids.size = 0;
    dictionary->record_of.size = HTK_FIRST_ID;
    fill_table(dictionary);
}

static htk_status add(htk_dictionary *dictionary, uint64_t key, const char *label, size_t size,
                      uint32_t *id) {
    size_t record = dictionary->records.size, end = record + record_words(size);
    if (end >= NO_RECORD) return HTK_NO_MEMORY;
    /* One more word is kept, so that a word can be read from an empty label too. */
    HTK_TRY(HTK_RESERVE(dictionary->budget, dictionary->records, end + 1));
    HTK_TRY(HTK_RESERVE(dictionary->budget, dictionary->record_of, dictionary->record_of.size + 1));
    /* A collision costs a misprediction, so a table is kept emptier while it is small. */
    size_t slots = slot_count(dictionary->table);
    if (dictionary->labels >= slots / (slots < 1 << 14 ? 16 : slots < 1 << 17 ? 4 : 2)) {
        unsigned bits = 64 - dictionary->table.shift;
        HTK_TRY(resize(dictionary, bits + (bits < 16 ? 2 : 1)));
    }
    *id = dictionary->free_ids.size ? dictionary->free_ids.at[--dictionary->free_ids.size]
                                    : (uint32_t)dictionary->record_of.size++;
    uint64_t *words = dictionary->records.at;
    words[end - 1] = words[end] = 0;
    words[record] = (uint64_t)size << 32 | *id;
    memcpy(words + record + 1, label, size);
    dictionary->records.size = end;
    dictionary->record_of.at[*id] = (uint32_t)record;
    dictionary->labels++;
    place(dictionary->table, (htk_slot){key, *id, (uint32_t)record});
    return HTK_OK;
}

static uint32_t find_long(const htk_dictionary *dictionary, uint64_t key, const char *label,
                          size_t size) {
    htk_table table = dictionary->table;
    for (size_t index = htk_table_home(table, key); table.slots[index].key != HTK_EMPTY_SLOT;
         index = (index + 1) & (slot_count(table) - 1)) {
        if (table.slots[index].key != key) continue;
        uint32_t stored_size;
        const char *stored = record_label(dictionary, table.slots[index].record, &stored_size);
        if (stored_size == size && !memcmp(stored, label, size)) return table.slots[index].id;
    }
    return HTK_IGNORED;
}

htk_status htk_dictionary_intern(htk_dictionary *dictionary, const char *label, size_t size,
                                 int admit, uint32_t *id) {
    if (size > HTK_MAX_LABEL) return HTK_INVALID;
    uint64_t key = key_of(dictionary->table, label, size);
    *id = key >> 63 ? find_long(dictionary, key, label, size)
                    : htk_table_find(dictionary->table, key);
    return *id == HTK_IGNORED && admit ? add(dictionary, key, label, size, id) : HTK_OK;
}

const char *htk_dictionary_label(const htk_dictionary *dictionary, uint32_t id, uint32_t *size) {
    if (id >= dictionary->record_of.size || dictionary->record_of.at[id] == NO_RECORD) return NULL;
    return record_label(dictionary, dictionary->record_of.at[id], size);
}

htk_status htk_dictionary_retain(htk_dictionary *dictionary, const uint8_t *keep,
                                 uint32_t *released, size_t *count) {
    *count = 0;
    HTK_TRY(HTK_RESERVE(dictionary->budget, dictionary->free_ids, dictionary->record_of.size));
    uint64_t *records = dictionary->records.at;
    size_t kept = 0;
    for (size_t record = 0, words; record < dictionary->records.size; record += words) {
        uint32_t id = (uint32_t)records[record];
        words = record_words(records[record] >> 32);
        dictionary->record_of.at[id] = keep[id] ? (uint32_t)kept : NO_RECORD;
        if (keep[id]) {
            memmove(records + kept, records + record, words * sizeof *records);
            kept += words;
        } else {
            released[(*count)++] = dictionary->free_ids.at[dictionary->free_ids.size++] = id;
        }
    }
    dictionary->records.size = kept;
    dictionary->labels -= *count;
    fill_table(dictionary);
    return HTK_OK;
}
