/* Defines the kernels. kernels.c includes this once for each instruction set, having defined
 *
 *   NAME(x), TARGET, LANES   a suffix, a function attribute, and the words in a vector
 *   NAME(vector)             the vector type
 *   NAME(popcounts)          the set bits in each lane; NAME(popcount) is for one word
 *   NAME(pack_bits)          `project` for one word; NAME(pack_tids) is `select` for one
 *   NAME(nonzero_lanes)      a bit for each lane that is not zero
 *   NAME(mark_64)            mark_bytes for one word
 *   NAME(put_positions)      `extract` for one word; it and NAME(probe_tokens) only with 8 lanes */

#if LANES < 8
/* Writes four at a time, past the last bit, as an exact loop would be mispredicted each word. */
TARGET static inline size_t NAME(put_positions)(int32_t *out, uint64_t word, int32_t base) {
    size_t count = NAME(popcount)(word);
    for (size_t done = 0; done < count; done += 4)
        for (size_t i = 0; i < 4; i++) {
            out[done + i] = base + HTK_TRAILING_ZEROS(word | UINT64_C(1) << 63);
            word &= word - 1;
        }
    return count;
}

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

TARGET static inline NAME(vector) NAME(load)(const uint64_t *words) {
    NAME(vector) loaded;
    memcpy(&loaded, words, sizeof loaded);
    return loaded;
}

/* Counts the bits that both have. `out` and `weights` may be NULL, which costs nothing inlined. */
TARGET static inline uint32_t NAME(intersect)(uint64_t *out, const uint64_t *a, const uint64_t *b,
                                              size_t words, const uint8_t *weights) {
    NAME(vector) counts = {0};
    for (size_t i = 0; i < words; i += LANES) {
        NAME(vector) both = NAME(load)(a + i) & NAME(load)(b + i);
        if (out) memcpy(out + i, &both, sizeof both);
        counts += NAME(popcounts)(both) << (weights ? weights[i / HTK_WORD_GROUP] : 0);
    }
    uint64_t total = 0;
    for (int lane = 0; lane < LANES; lane++) total += counts[lane];
    return (uint32_t)total;
}

TARGET static uint32_t NAME(and_into)(uint64_t *out, const uint64_t *a, const uint64_t *b,
                                      size_t words) {
    return NAME(intersect)(out, a, b, words, NULL);
}

TARGET static uint32_t NAME(and_count)(const uint64_t *a, const uint64_t *b, size_t words) {
    return NAME(intersect)(NULL, a, b, words, NULL);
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

TARGET static uint32_t NAME(keep_frequent)(htk_bit_column *out, const htk_bit_column *columns,
                                           size_t count, const uint64_t *mask, size_t words,
                                           const uint8_t *weights, uint32_t least) {
    uint32_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const uint64_t *bits = columns[i].bits;
        uint32_t both = 0;
        if (words < HTK_WORD_GROUP)
            for (size_t j = 0; j < words; j++) both += (uint32_t)NAME(popcount)(bits[j] & mask[j]);
        else if (weights)
            both = NAME(intersect)(NULL, bits, mask, words, weights);
        else
            both = NAME(and_count)(bits, mask, words);
        out[kept] = (htk_bit_column){bits, columns[i].item, both};
        kept += both >= least; /* A branch here would be mispredicted. */
    }
    return kept;
}

TARGET static int NAME(is_subset)(const uint64_t *a, const uint64_t *b, size_t words) {
    size_t i = 0;
    while (i + LANES <= words && !NAME(nonzero_lanes)(NAME(load)(a + i) & ~NAME(load)(b + i)))
        i += LANES;
    while (i < words && !(a[i] & ~b[i])) i++;
    return i == words;
}

TARGET static void NAME(project)(uint64_t *out, const uint64_t *bits, const uint64_t *mask,
                                 size_t words) {
    uint64_t open = 0;
    for (size_t i = 0, at = 0; i < words; i++) {
        uint64_t packed = NAME(pack_bits)(bits[i], mask[i]), spilled = packed >> 1 >> (~at & 63);
        size_t end = at + NAME(popcount)(mask[i]);
        out[at / 64] = open |= packed << (at & 63);
        open = (open & (((at ^ end) >> 6 & 1) - 1)) | spilled;
        out[end / 64] = open;
        at = end;
    }
}

TARGET static void NAME(select)(int32_t *out, const int32_t *tids, const uint64_t *mask,
                                size_t words) {
    for (size_t i = 0; i < words; i++) {
        NAME(pack_tids)(out, tids + 64 * i, mask[i]);
        out += NAME(popcount)(mask[i]);
    }
}

/* Nearly all rows take one turn of the loop, where one for each cell would be mispredicted. */
TARGET static inline uint32_t NAME(copy_row)(uint32_t *out, htk_row_table table, size_t start,
                                             int32_t length, int32_t last) {
    for (int32_t done = 0;; done += HTK_ROW_SLACK) {
        int32_t some[HTK_ROW_SLACK], inside = 0;
        HTK_VECTORIZE
        for (int32_t i = 0; i < HTK_ROW_SLACK; i++) {
            some[i] = (int32_t)htk_cell_at(table, start + (size_t)done + (size_t)i);
            inside += (some[i] <= last) & (i < length - done);
        }
        memcpy(out + done, some, sizeof some);
        if (inside < HTK_ROW_SLACK) return (uint32_t)(done + inside);
    }
}

TARGET static size_t NAME(gather)(uint32_t *out, uint32_t *starts, size_t enough,
                                  htk_row_table table, const int32_t *rows, size_t count,
                                  uint32_t last) {
    enum { AHEAD = 32 }; /* Cells are fetched so many rows ahead, and starts twice as far. */
    const htk_row_table narrow = {table.ends, table.cells, 2}, wide = {table.ends, table.cells, 4};
    size_t taken = 0;
    for (uint32_t size = *starts; taken < count && size <= enough; starts[++taken] = size) {
        if (taken + 2 * AHEAD < count) HTK_PREFETCH(&table.ends[rows[taken + 2 * AHEAD] - 1]);
        if (taken + AHEAD < count) {
            char *cells =
                (char *)table.cells + table.ends[rows[taken + AHEAD] - 1] * table.cell_bytes;
            HTK_PREFETCH(cells);
            HTK_PREFETCH(cells + HTK_CACHE_LINE);
        }
        uint32_t start = table.ends[rows[taken] - 1];
        int32_t length = (int32_t)(table.ends[rows[taken]] - start);
        size += table.cell_bytes == 2
                    ? NAME(copy_row)(out + size, narrow, start, length, (int32_t)last)
                    : NAME(copy_row)(out + size, wide, start, length, (int32_t)last);
    }
    return taken;
}

/* Smears each set bit over the length - 1 places below it. A zero that is left starts a hole. */
TARGET static inline unsigned NAME(lanes_with_hole)(const uint64_t *bits, unsigned length) {
    NAME(vector) low = NAME(load)(bits), high = NAME(load)(bits + 1);
    for (unsigned covered = 1; covered < length;) {
        unsigned step = HTK_MIN(covered, length - covered);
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

/* Most lists are short, so the ends overlap or repeat: a loop for the rest would mispredict. */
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

TARGET static int NAME(join_cells)(char *restrict out, const char *restrict text, size_t size,
                                   uint8_t delimiter) {
    const uint8_t words = !delimiter, mark = words ? '\t' : delimiter, space = words ? ' ' : mark;
    uint8_t rough = text[0] == ' ' || text[size - 1] == '\r';
    out[size - 1] = text[size - 1] == '\n' ? '\n' : HTK_JOINT;
    for (size_t i = 0; i < size - 1; i++) { /* This has no branch, so that it vectorizes. */
        uint8_t byte = (uint8_t)text[i], next = (uint8_t)text[i + 1];
        uint8_t parts = (byte == mark) | (byte == space) | ((byte == '\r') & (next == '\n'));
        uint8_t ends = parts | (byte == '\n'), next_ends = (next == mark) | (next < ' ');
        uint8_t padded = ((byte == ' ') & next_ends) | (ends & (next == ' '));
        rough |= ((byte < ' ') & (ends ^ 1)) | ((padded | (byte == '"')) & (words ^ 1));
        out[i] = (char)(parts ? HTK_JOINT : byte);
    }
    return !rough;
}

static const htk_kernels NAME(kernels) = {
    WORD_COST,          LEAST_SHRINKAGE, NAME(and_into),      NAME(and_count),    NAME(filter),
    NAME(filter_count), NAME(extract),   NAME(keep_frequent), NAME(is_subset),    NAME(project),
    NAME(select),       NAME(gather),    NAME(skip_to_hole),  NAME(largest_step), NAME(mark_bytes),
    NAME(probe_tokens), NAME(join_cells)};

#undef NAME
#undef TARGET
#undef LANES
#undef WORD_COST
#undef LEAST_SHRINKAGE
