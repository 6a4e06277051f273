/* The hash table maps byte strings to dense ids, which start at HTK_FIRST_ID.
 *
 * A slot holds one word of key. A short label is its own key, so finding it touches nothing else. A
 * longer one is keyed by its hash, with the top bit set, and then compared in full. */
#pragma once

#include "base/budget.h"

#define HTK_SHORT_LABEL 7
#define HTK_SHORT_NUMBER (HTK_SHORT_LABEL - 1)
#define HTK_EMPTY_SLOT UINT64_MAX
/* No label has this key. It maps to HTK_END, so a scanner can look up line ends like any token. */
#define HTK_END_KEY 0

typedef struct {
    uint64_t key;
    uint32_t id;
    uint32_t record; /* Its label starts here in `records`. */
} htk_slot;

/* A table is all that a look-up needs, so that a loop can keep a copy in registers. */
typedef struct {
    htk_slot *slots;
    uint64_t seed;
    unsigned shift; /* A slot's index has 64 - shift bits. */
} htk_table;

typedef struct {
    htk_budget *budget;
    htk_table table;
    size_t labels;
    HTK_VECTOR(uint64_t) records;   /* Each is a word (id, size), then the label, padded. */
    HTK_VECTOR(uint32_t) record_of; /* Every id that was handed out has an entry. */
    HTK_VECTOR(uint32_t) free_ids;
} htk_dictionary;

htk_status htk_dictionary_init(htk_dictionary *dictionary, htk_budget *budget, uint64_t seed);
void htk_dictionary_release(htk_dictionary *dictionary);
void htk_dictionary_clear(htk_dictionary *dictionary);

/* Gives the label's id. An unknown one is added if `admit`, else it gives HTK_IGNORED. Eight bytes
 * from `label` on must be readable even if it is shorter. */
htk_status htk_dictionary_intern(htk_dictionary *dictionary, const char *label, size_t size,
                                 int admit, uint32_t *id);
/* Returns an id's label, or NULL if the id is not in use. */
const char *htk_dictionary_label(const htk_dictionary *dictionary, uint32_t id, uint32_t *size);
/* Frees every id whose `keep` is zero, for use by later labels, and lists them. */
htk_status htk_dictionary_retain(htk_dictionary *dictionary, const uint8_t *keep,
                                 uint32_t *released, size_t *count);

static inline uint64_t htk_load_word(const char *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* Writes a number's label, as htk_miner_intern_number describes it, and returns its size. */
static inline size_t htk_number_label(char label[9], uint64_t number, uint8_t tag) {
    size_t size = number >> 8 * HTK_SHORT_NUMBER ? sizeof number : HTK_SHORT_NUMBER;
    memcpy(label, &number, sizeof number);
    label[size] = (char)tag;
    return size + 1;
}

/* Folds the two halves of a 128-bit product, so that each bit depends on all of a and b. */
static inline uint64_t htk_mix(uint64_t a, uint64_t b) {
    htk_uint128 product = (htk_uint128)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Gives the slot at which the search for a key starts. As a macro it serves vectors too. */
#define HTK_HOME(table, key)                                                                       \
    (((key) * (table).seed ^ (key) * (table).seed >> 32) * (table).seed >> (table).shift)

static inline size_t htk_table_home(htk_table table, uint64_t key) { return HTK_HOME(table, key); }

/* Returns the id of a short label, given as a word padded with zero bytes, or HTK_IGNORED. */
static inline uint32_t htk_table_find(htk_table table, uint64_t key) {
    size_t index = htk_table_home(table, key);
    while (HTK_UNLIKELY(table.slots[index].key != key)) {
        if (table.slots[index].key == HTK_EMPTY_SLOT) return HTK_IGNORED;
        index = (index + 1) & UINT64_MAX >> table.shift;
    }
    return table.slots[index].id;
}
