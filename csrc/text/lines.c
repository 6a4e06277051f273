/* A state knows its inputs and rows by these hashes. They are saved, so they never change. */
#include "base/dictionary.h"

static uint64_t mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * UINT64_C(0x9E3779B97F4A7C15);
    return hash ^ hash >> 32;
}

static uint64_t hash_line(const char *line, size_t size) {
    uint64_t hash = mix(1, size);
    for (; size >= 8; line += 8, size -= 8) hash = mix(hash, htk_load_word(line));
    return mix(hash, htk_load_word(line) & ((UINT64_C(1) << 8 * size) - 1));
}

size_t htk_hash_lines(const char *text, size_t size, uint32_t *hashes, htk_hashed *hashed) {
    uint64_t digest = hashed->digest;
    size_t count = 0, left = size;
    for (;;) {
        const char *end = memchr(text, '\n', left < HTK_HASHED_LINE ? left : HTK_HASHED_LINE);
        if (!end && left < HTK_HASHED_LINE) break;
        size_t length = end ? (size_t)(end - text) : HTK_HASHED_LINE;
        int crlf = end && length && end[-1] == '\r';
        uint64_t hash = hash_line(text, crlf ? length - 1 : length);
        hashes[count++] = (uint32_t)hash;
        digest = mix(digest, hash);
        if (end) length++;
        text += length;
        left -= length;
    }
    *hashed = (htk_hashed){digest, size - left};
    return count;
}

size_t htk_hash_rows(const char *text, size_t size, const int64_t *times, size_t count, int apart,
                     int64_t *hashes) {
    const char *end = text + size;
    size_t done = 0;
    for (size_t row = 0; row < count; row++) {
        uint64_t key = mix(1, (uint64_t)times[row]), items = 0;
        size_t before = done;
        for (int first = 1, ended = 0; !ended; first = 0) {
            const char *cell = text;
            while (text < end && *text != HTK_JOINT && *text != '\n') text++;
            uint64_t hash = hash_line(cell, (size_t)(text - cell));
            if (first)
                key = mix(key, hash);
            else if (text > cell && apart)
                hashes[done++] = (int64_t)mix(key, hash);
            else if (text > cell)
                items += mix(hash, 0);
            ended = text == end || *text++ == '\n';
        }
        if (done == before) hashes[done++] = (int64_t)mix(key, items);
    }
    return done;
}
