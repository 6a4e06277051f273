/* The hashes by which a state knows its inputs and rows. They are saved, so they never change. */
#include <string.h>

#include "htkrimp.h"

static uint64_t mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * UINT64_C(0x9E3779B97F4A7C15);
    return hash ^ hash >> 32;
}

static uint64_t hash_line(const char *line, size_t size) {
    uint64_t hash = mix(1, size), word;
    for (; size >= sizeof word; line += sizeof word, size -= sizeof word) {
        memcpy(&word, line, sizeof word);
        hash = mix(hash, word);
    }
    memcpy(&word, line, sizeof word);
    return mix(hash, word & ((UINT64_C(1) << 8 * size) - 1));
}

size_t htk_hash_lines(const char *text, size_t size, uint32_t *hashes, htk_hashed *hashed) {
    uint64_t digest = hashed->digest;
    size_t count = 0, left = size;
    int64_t lines = hashed->lines;
    int in_line = hashed->in_line;
    for (;;) {
        const char *end = memchr(text, '\n', left < HTK_HASHED_LINE ? left : HTK_HASHED_LINE);
        if (!end && left < HTK_HASHED_LINE) break;
        size_t length = end ? (size_t)(end - text) : HTK_HASHED_LINE;
        int crlf = end && length && end[-1] == '\r';
        uint64_t hash = hash_line(text, crlf ? length - 1 : length);
        hashes[count++] = (uint32_t)hash;
        digest = mix(digest, hash);
        in_line = !end;
        if (end) {
            length++;
            lines++;
        }
        text += length;
        left -= length;
    }
    *hashed = (htk_hashed){digest, size - left, lines, in_line};
    return count;
}

void htk_hash_rows(const char *text, size_t size, const int64_t *times, int64_t scale,
                   uint64_t *hashes, size_t count) {
    const char *end = text + size;
    for (size_t row = 0; row < count; row++) {
        uint64_t items = 0;
        for (int ended = 0; !ended && text < end; ended = *text++ == '\n') {
            const char *item = text;
            while (text < end && *text != HTK_JOINT && *text != '\n') text++;
            if (text > item) items += mix(hash_line(item, (size_t)(text - item)), 0);
        }
        uint64_t time = mix(mix(1, (uint64_t)(times[row] / scale)), (uint64_t)(times[row] % scale));
        hashes[row] = mix(time, items);
    }
}
