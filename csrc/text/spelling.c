/* These quick tests spare most text and most labels a visit to Python's Unicode tables. */
#include "text/scanner.h"

#define HIGH_BITS UINT64_C(0x8080808080808080)

/* These are Latin, Greek, Cyrillic, common signs, kana, Han and Hangul, without combining marks. */
static const uint32_t SETTLED[][2] = {{0xa1, 0x2ff},    {0x388, 0x482},   {0x2010, 0x2027},
                                      {0x20a0, 0x20bf}, {0x3041, 0x3096}, {0x30a1, 0x30ff},
                                      {0x4e00, 0x9fff}, {0xac00, 0xd7a3}};

/* Returns the size of the character at `at`, which is not ASCII, or 0 if it is none of those. */
static size_t settled_size(const uint8_t *at, size_t left) {
    size_t size = at[0] >> 5 == 6 ? 2 : at[0] >> 4 == 14 ? 3 : SIZE_MAX;
    if (size > left) return 0;
    uint32_t point = at[0] & 0x7fu >> size;
    for (size_t i = 1; i < size; i++) {
        if (at[i] >> 6 != 2) return 0;
        point = point << 6 | (at[i] & 0x3f);
    }
    if (size == 3 && point < 0x800) return 0;
    for (size_t i = 0; i < sizeof SETTLED / sizeof *SETTLED; i++)
        if (point <= SETTLED[i][1]) return point >= SETTLED[i][0] ? size : 0;
    return 0;
}

int htk_text_is_settled(const char *text, size_t size) {
    const uint8_t *bytes = (const uint8_t *)text;
    for (size_t at = 0; at < size;) {
        uint64_t any = 0;
        size_t end = HTK_MIN(at + 64, size);
        if (end == at + 64) {
            for (size_t i = 0; i < 64; i += 8) any |= htk_load_word(text + at + i);
            if (!(any & HIGH_BITS)) at = end;
        }
        while (at < end) {
            size_t step = bytes[at] < 0x80 ? 1 : settled_size(bytes + at, size - at);
            if (!step) return 0;
            at += step;
        }
    }
    return 1;
}

static int may_fold(const char *label, size_t size) {
    int found = 0;
    for (size_t i = 0; i < size; i++) {
        uint8_t byte = (uint8_t)label[i];
        if (!byte || byte >= 0xfe) return 0; /* No text has these bytes, but a number may. */
        found |= byte < ' ' || byte >= 0x80 || (byte >= 'A' && byte <= 'Z') ||
                 (byte == ' ' && i && label[i - 1] == ' ');
    }
    return found;
}

static size_t list_labels(const htk_dictionary *dictionary, size_t first, size_t end, int all,
                          char *text) {
    size_t total = 0;
    end = HTK_MIN(end, dictionary->record_of.size);
    for (uint32_t id = (uint32_t)HTK_MAX(first, HTK_FIRST_ID), size; id < end; id++) {
        const char *label = htk_dictionary_label(dictionary, id, &size);
        if (!label || !(all || may_fold(label, size))) continue;
        if (text) {
            memcpy(text + total, label, size);
            text[total + size] = 0;
        }
        total += size + 1;
    }
    return total;
}

size_t htk_miner_foldable_labels(const htk_miner *miner, size_t first, size_t end, char *text) {
    return list_labels(&miner->dictionary, first, end, 0, text);
}

size_t htk_scanner_labels(const htk_scanner *scanner, char *text) {
    return list_labels(&scanner->private, 0, SIZE_MAX, 1, text);
}
