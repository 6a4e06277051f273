/* Hashes of lines, by which a state file knows its inputs. They are saved, so they never change. */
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
    for (;;) {
        const char *end = memchr(text, '\n', left < HTK_HASHED_LINE ? left : HTK_HASHED_LINE);
        if (!end && left < HTK_HASHED_LINE) break;
        size_t length = end ? (size_t)(end - text) : HTK_HASHED_LINE;
        uint64_t hash = hash_line(text, length - (end && length && end[-1] == '\r'));
        hashes[count++] = (uint32_t)hash;
        digest = mix(digest, hash);
        length += end != NULL;
        text += length;
        left -= length;
    }
    *hashed = (htk_hashed){digest, size - left};
    return count;
}
