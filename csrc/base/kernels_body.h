/* The kernels, written once. kernels.c includes this for each instruction set, having defined
 *
 *   NAME(x), TARGET, LANES   a suffix, a function attribute, and the words in a vector
 *   NAME(vector)             the vector type
 *   NAME(popcounts)          the set bits in each lane
 *   NAME(nonzero_lanes)      a bit for each lane that is not zero
 *   NAME(put_positions)      writes the positions of a word's set bits, and returns their number
 *   NAME(mark_64)            mark_bytes for one word
 *   NAME(probe_tokens)       only with 8 lanes */

TARGET static inline NAME(vector) NAME(load)(const uint64_t *words) {
    NAME(vector) loaded;
    memcpy(&loaded, words, sizeof loaded);
    return loaded;
}

TARGET static inline uint32_t NAME(sum)(NAME(vector) counts) {
    uint64_t total = 0;
    for (int lane = 0; lane < LANES; lane++) total += counts[lane];
    return (uint32_t)total;
}

TARGET static uint32_t NAME(and_into)(uint64_t *out, const uint64_t *a, const uint64_t *b,
                                      size_t words) {
    NAME(vector) counts = {0};
    for (size_t i = 0; i < words; i += LANES) {
        NAME(vector) both = NAME(load)(a + i) & NAME(load)(b + i);
        memcpy(out + i, &both, sizeof both);
        counts += NAME(popcounts)(both);
    }
    return NAME(sum)(counts);
}

TARGET static uint32_t NAME(and_count)(const uint64_t *a, const uint64_t *b, size_t words) {
    NAME(vector) counts = {0};
    for (size_t i = 0; i < words; i += LANES)
        counts += NAME(popcounts)(NAME(load)(a + i) & NAME(load)(b + i));
    return NAME(sum)(counts);
}

TARGET static inline uint32_t NAME(bit)(const uint64_t *bits, int32_t tid) {
    return bits[(uint32_t)tid >> 6] >> (tid & 63) & 1;
}

TARGET static uint32_t NAME(filter)(int32_t *out, const int32_t *tids, size_t count,
                                    const uint64_t *bits) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        int32_t tid = tids[i];
        out[kept] = tid;
        kept += NAME(bit)(bits, tid);
    }
    return (uint32_t)kept;
}

TARGET static uint32_t NAME(filter_count)(const int32_t *tids, size_t count, const uint64_t *bits) {
    uint32_t kept = 0;
    for (size_t i = 0; i < count; i++) kept += NAME(bit)(bits, tids[i]);
    return kept;
}

TARGET static uint32_t NAME(extract)(int32_t *out, const uint64_t *bits, size_t words) {
    size_t count = 0;
    /* The words that hold bits are listed first, so that a sparse bitmap costs one wrong guess. */
    for (size_t chunk = 0; chunk < words; chunk += 512) {
        int32_t occupied[512 + HTK_SLACK];
        size_t found = 0, end = HTK_MIN(chunk + 512, words);
        for (size_t group = chunk; group < end; group += 64) {
            uint64_t lanes = 0;
            for (size_t i = 0; i < HTK_MIN(64, end - group); i += LANES)
                lanes |= (uint64_t)NAME(nonzero_lanes)(NAME(load)(bits + group + i)) << i;
            found += NAME(put_positions)(occupied + found, lanes, (int32_t)group);
        }
        for (size_t i = 0; i < found; i++)
            count += NAME(put_positions)(out + count, bits[occupied[i]], occupied[i] * 64);
    }
    return (uint32_t)count;
}

/* Smears every set bit over the length - 1 positions below it; a zero that is left starts a hole.
 */
TARGET static inline unsigned NAME(lanes_with_hole)(const uint64_t *bits, unsigned length) {
    NAME(vector) low = NAME(load)(bits), high = NAME(load)(bits + 1);
    for (unsigned covered = 1; covered < length;) {
        unsigned step = covered < length - covered ? covered : length - covered;
        low |= low >> step | high << (64 - step);
        high |= high >> step;
        covered += step;
    }
    return NAME(nonzero_lanes)(~low);
}

TARGET static size_t NAME(skip_to_hole)(const uint64_t *bits, size_t from, size_t to,
                                        unsigned length) {
    if (to < LANES) return LANES > 2 ? skip_to_hole_portable(bits, from, to, length) : from;
    while (from < to) {
        size_t at = from + LANES <= to ? from : to - LANES;
        unsigned lanes = NAME(lanes_with_hole)(bits + at, length) >> (from - at);
        if (lanes) return from + (size_t)HTK_TRAILING_ZEROS(lanes);
        from = at + LANES;
    }
    return to;
}

/* Most lists are short, so the ends overlap or repeat: a loop for the rest would be mispredicted.
 */
TARGET static int32_t NAME(largest_step)(const int32_t *tids, size_t count) {
    typedef int32_t eight HTK_LANES_OF_BYTES(32);
    int32_t largest = 0;
    if (count <= 8) {
        for (size_t i = 1; i < 8; i++) {
            size_t at = HTK_MIN(i, count - 1);
            largest = HTK_MAX(largest, tids[at] - tids[at - 1]);
        }
        return largest;
    }
    eight most = {0};
    for (size_t i = 1; i < count; i += 8) {
        eight here, before;
        memcpy(&here, tids + HTK_MIN(i, count - 8), sizeof here);
        memcpy(&before, tids + HTK_MIN(i, count - 8) - 1, sizeof before);
        eight steps = here - before;
        for (int lane = 0; lane < 8; lane++) most[lane] = HTK_MAX(most[lane], steps[lane]);
    }
    for (int lane = 0; lane < 8; lane++) largest = HTK_MAX(largest, most[lane]);
    return largest;
}

TARGET static void NAME(mark_bytes)(uint64_t *out, const char *text, size_t words, uint8_t low,
                                    uint8_t high) {
    for (size_t i = 0; i < words; i++) out[i] = NAME(mark_64)(text + 64 * i, low, high);
}

#if LANES < 8
TARGET static size_t NAME(probe_tokens)(htk_table table, const char *text, const int32_t *starts,
                                        size_t count, uint8_t stop, int settle_absent,
                                        uint32_t *ids, int32_t *open) {
    size_t left = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t word = htk_load_word(text + starts[i]), stops = htk_stops_in(word, stop);
        uint64_t key = word & (stops ^ (stops - 1)) >> 8;
        const htk_slot *slot = &table.slots[htk_table_home(table, key)];
        ids[i] = slot->id;
        if (HTK_LIKELY(stops && slot->key == key)) continue;
        ids[i] = HTK_IGNORED;
        open[left] = (int32_t)i;
        left += !(stops && settle_absent && slot->key == HTK_EMPTY_SLOT);
    }
    return left;
}
#endif

static const htk_kernels NAME(kernels) = {
    WORD_COST,     NAME(and_into),     NAME(and_count),    NAME(filter),     NAME(filter_count),
    NAME(extract), NAME(skip_to_hole), NAME(largest_step), NAME(mark_bytes), NAME(probe_tokens)};

#undef NAME
#undef TARGET
#undef LANES
#undef WORD_COST
