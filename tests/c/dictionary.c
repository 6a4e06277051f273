/* The hash table against a plain list, and against labels that are built to collide. */
#include "base/dictionary.h"
#include "plain.h"
#include "testing.h"

#define LABELS 1500
#define LONGEST 24

typedef struct {
    char bytes[LONGEST + 8];
    size_t size;
    uint32_t id; /* HTK_IGNORED while it is not in the table */
} plain_label;

static plain_label labels[LABELS];

/* Distinct but alike, with zero and 0xff bytes, and with rubbish after their ends. */
static void make_labels(void) {
    for (size_t made = 0; made < LABELS;) {
        plain_label *label = &labels[made];
        label->size = below(LONGEST + 1);
        for (size_t i = 0; i < sizeof label->bytes; i++)
            label->bytes[i] = i < label->size ? "\0\0\0\0a\xff"[below(6)] : (char)below(256);
        size_t twin = 0;
        while (labels[twin].size != label->size ||
               memcmp(labels[twin].bytes, label->bytes, label->size))
            twin++;
        made += twin == made;
    }
}

static void check_content(htk_dictionary *dictionary) {
    size_t held = 0;
    for (plain_label *label = labels; label < labels + LABELS; label++) {
        uint32_t id, size;
        CHECK(htk_dictionary_intern(dictionary, label->bytes, label->size, 0, &id) == HTK_OK);
        CHECK(id == label->id);
        const char *stored = htk_dictionary_label(dictionary, id, &size);
        CHECK(!stored == (id == HTK_IGNORED));
        CHECK(!stored || (size == label->size && !memcmp(stored, label->bytes, size)));
        held += id != HTK_IGNORED;
    }
    CHECK(dictionary->labels == held);
    CHECK(dictionary->record_of.size <= HTK_FIRST_ID + LABELS); /* so ids are used again */
}

static void add_some(htk_dictionary *dictionary) {
    for (uint32_t left = below(LABELS), id; left; left--) {
        plain_label *label = &labels[below(LABELS)];
        htk_budget_refuse(dictionary->budget, below(3), below(2));
        htk_status status = htk_dictionary_intern(dictionary, label->bytes, label->size, 1, &id);
        CHECK(status == (htk_budget_refuse(dictionary->budget, 0, 0) ? HTK_NO_MEMORY : HTK_OK));
        if (status != HTK_OK) continue;
        CHECK(id >= HTK_FIRST_ID && (label->id == HTK_IGNORED || label->id == id));
        label->id = id;
    }
}

static void drop_some(htk_dictionary *dictionary) {
    uint8_t keep[HTK_FIRST_ID + LABELS];
    uint32_t released[LABELS], share = below(5);
    size_t count, dropped = 0;
    for (size_t id = 0; id < sizeof keep; id++) keep[id] = id < HTK_FIRST_ID || below(4) < share;
    CHECK(htk_dictionary_retain(dictionary, keep, released, &count) == HTK_OK);
    for (plain_label *label = labels; label < labels + LABELS; label++) {
        dropped += !keep[label->id];
        if (!keep[label->id]) label->id = HTK_IGNORED;
    }
    CHECK(count == dropped);
    while (count--) CHECK(!keep[released[count]]++);
}

static void check_against_list(htk_budget *budget, uint64_t seed) {
    htk_dictionary dictionary;
    CHECK(htk_dictionary_init(&dictionary, budget, seed) == HTK_OK);
    for (int round = 0; round < 30; round++) {
        if (round % 10 == 0) {
            if (round) htk_dictionary_clear(&dictionary);
            for (size_t i = 0; i < LABELS; i++) labels[i].id = HTK_IGNORED;
        }
        add_some(&dictionary);
        check_content(&dictionary);
        drop_some(&dictionary);
        check_content(&dictionary);
    }
    htk_dictionary_release(&dictionary);
}

/* How far from its home slot a label lies, on average. */
static double displacement(htk_budget *budget, uint64_t seed, const uint64_t *words, size_t count,
                           size_t size) {
    htk_dictionary dictionary;
    CHECK(htk_dictionary_init(&dictionary, budget, seed) == HTK_OK);
    for (uint32_t i = 0, id; i < count; i++)
        CHECK(htk_dictionary_intern(&dictionary, (const char *)(words + 2 * i), size, 1, &id) ==
              HTK_OK);
    CHECK(dictionary.labels == count);
    htk_table table = dictionary.table;
    size_t mask = UINT64_MAX >> table.shift, total = 0;
    for (size_t i = 0; i <= mask; i++)
        if (table.slots[i].key != HTK_EMPTY_SLOT)
            total += (i - htk_table_home(table, table.slots[i].key)) & mask;
    htk_dictionary_release(&dictionary);
    return (double)total / (double)count;
}

static void check_collisions(htk_budget *budget) {
    enum { COUNT = 4000, KNOWN_SEED = 99 };
    static uint64_t words[2 * COUNT];

    /* Labels that crowd into one corner of a table whose seed is known spread out in any other. */
    htk_dictionary known;
    CHECK(htk_dictionary_init(&known, budget, KNOWN_SEED) == HTK_OK);
    for (uint64_t key = UINT64_C(1) << 48, found = 0; found < COUNT; key++)
        if (htk_table_home(known.table, key) == 0) words[2 * found++] = key;
    htk_dictionary_release(&known);
    CHECK(displacement(budget, KNOWN_SEED, words, COUNT, 7) > COUNT / 4);
    for (uint64_t seed = 0; seed < 8; seed++)
        CHECK(displacement(budget, seed, words, COUNT, 7) < 1);

    /* Strides, and halves that cancel out, defeat simple hashes whatever the seed. */
    for (unsigned shift = 0; shift <= 52; shift += 4) {
        for (uint64_t i = 0; i < COUNT; i++) words[2 * i] = words[2 * i + 1] = i << shift;
        CHECK(displacement(budget, shift, words, COUNT, 16) < 1);
        for (uint64_t i = 0; i < COUNT; i++) words[2 * i] |= UINT64_C(1) << 55;
        CHECK(shift > 40 || displacement(budget, shift, words, COUNT, 7) < 1);
    }
}

int main(void) {
    htk_budget *budget = htk_budget_new(SIZE_MAX / 2);
    make_labels();
    for (uint64_t seed = 0; seed < 10; seed++) check_against_list(budget, seed);
    check_collisions(budget);
    CHECK(htk_budget_used(budget) == 0);
    htk_budget_free(budget);
    return 0;
}
