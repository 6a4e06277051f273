/* Whitespace-separated text. A strip at a time, vector code marks where labels start and lines end;
 * then one loop looks each of them up, with no branch that depends on their lengths. */
#include "scanner.h"

#define STRIP_WORDS 64
#define STRIP_BYTES (64 * STRIP_WORDS)
#define ONES (UINT64_MAX / 255)

typedef struct {
    int32_t starts[STRIP_BYTES + HTK_SLACK];
    size_t count, line_ends;
    int unusual; /* a control character is part of a label, here or just after the strip */
    uint64_t after_label, after_return; /* what the previous strip's last byte was */
} strip;

/* The ASCII characters at which Python's str.split splits. */
static inline int is_space(char byte) {
    return (byte >= '\t' && byte <= '\r') || (byte >= 0x1c && byte <= ' ');
}

static void find_tokens(const htk_kernels *kernels, const char *text, size_t words, strip *found) {
    uint64_t spaces[STRIP_WORDS], feeds[STRIP_WORDS], returns[STRIP_WORDS], other[STRIP_WORDS];
    kernels->mark_bytes(spaces, text, words, 0, ' ');
    kernels->mark_bytes(feeds, text, words, '\n', '\n');
    kernels->mark_bytes(returns, text, words, 0, ' ' - 1);
    uint64_t controls = 0, unusual = 0;
    for (size_t i = 0; i < words; i++) controls |= returns[i] ^= feeds[i];
    if (controls) {
        kernels->mark_bytes(returns, text, words, 0, '\t' - 1);
        kernels->mark_bytes(other, text, words, '\r' + 1, 0x1b);
        for (size_t i = 0; i < words; i++) {
            spaces[i] &= ~(returns[i] | other[i]);
            unusual |= returns[i] | other[i];
        }
        kernels->mark_bytes(returns, text, words, '\r', '\r');
    }
    const char *after = text + 64 * words;
    for (size_t i = 0; i < 8; i++) unusual |= (uint8_t)after[i] < ' ' && !is_space(after[i]);

    for (size_t i = 0; i < words; i++) {
        uint64_t labels = ~spaces[i];
        feeds[i] = returns[i] | (feeds[i] & ~(returns[i] << 1 | found->after_return));
        other[i] = feeds[i] | (labels & ~(labels << 1 | found->after_label));
        found->after_return = returns[i] >> 63;
        found->after_label = labels >> 63;
    }
    for (; words % HTK_WORD_GROUP; words++) feeds[words] = other[words] = 0;
    found->unusual = unusual != 0;
    found->line_ends = kernels->and_count(feeds, feeds, words);
    found->count = kernels->extract(found->starts, other, words);
}

/* The top bit of the first byte that is a space or below, and perhaps of later ones. */
static inline uint64_t stops_in(uint64_t word) { return (word - ONES * 0x21) & ~word & ONES << 7; }

/* A token that is new, long or unusual. */
static htk_status look_up_slowly(htk_scanner *scanner, const char *token, htk_scan_report *report,
                                 uint32_t *id) {
    size_t size = 0;
    for (;; size++) {
        uint64_t stops;
        while (!(stops = stops_in(htk_load_word(token + size)))) size += 8;
        size += (size_t)__builtin_ctzll(stops) / 8;
        if (is_space(token[size])) break;
        if (!token[size]) report->fault = HTK_TEXT_ZERO_BYTE;
    }
    if (size > HTK_MAX_LABEL && !report->fault) report->fault = HTK_TEXT_LONG_LABEL;
    *id = HTK_END;
    if (report->fault) return HTK_BAD_TEXT;
    return size ? htk_dictionary_intern(scanner->dictionary, token, size, scanner->admit, id)
                : HTK_OK;
}

/* Looks up tokens from `i` on while they are short and need no new id, and returns where it
 * stopped. */
static size_t look_up_short(htk_table table, const char *text, const strip *found, size_t i,
                            int admit, uint32_t *ids) {
    for (size_t count = found->count; i < count; i++) {
        uint64_t word = htk_load_word(text + found->starts[i]), stops = stops_in(word);
        if (!stops) break;
        ids[i] = htk_table_find(table, word & (stops ^ (stops - 1)) >> 8);
        if (admit && ids[i] == HTK_IGNORED) break;
    }
    return i;
}

/* Takes the blank lines out of a strip's ids, and returns how many ids are left. */
static size_t drop_blank_lines(uint32_t *ids, size_t count, uint32_t previous) {
    uint32_t any = count && (previous | ids[0]) == HTK_END;
    for (size_t i = 1; i < count; i++) any |= (ids[i - 1] | ids[i]) == HTK_END;
    if (!any) return count;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t id = ids[kept] = ids[i];
        kept += (previous | id) != HTK_END;
        previous = id;
    }
    return kept;
}

htk_status htk_scan_words(htk_scanner *scanner, const char *text, size_t size,
                          htk_scan_report *report) {
    const htk_miner *miner = scanner->miner;
    htk_rows *rows = &scanner->rows;
    htk_status status = HTK_OK;
    strip found;
    found.after_label = found.after_return = 0;
    for (size_t at = 0; at < size && status == HTK_OK; at += STRIP_BYTES) {
        find_tokens(miner->kernels, text + at, HTK_MIN(STRIP_WORDS, (size - at + 63) / 64), &found);
        /* Room for the whole block at this strip's density, so that it seldom has to grow. */
        if (!at) HTK_TRY(HTK_RESERVE(miner->budget, rows->ids, size / STRIP_BYTES * found.count));
        HTK_TRY(HTK_RESERVE(miner->budget, rows->ids, rows->ids.size + found.count + 1));
        uint32_t *ids = rows->ids.at + rows->ids.size;

        size_t done = 0;
        for (; done < found.count; done++) {
            if (!found.unusual)
                done = look_up_short(scanner->dictionary->table, text + at, &found, done,
                                     scanner->admit, ids);
            if (done == found.count) break;
            status = look_up_slowly(scanner, text + at + found.starts[done], report, &ids[done]);
            if (status != HTK_OK) break;
        }
        if (status != HTK_OK)
            for (size_t i = found.line_ends = 0; i < done; i++)
                found.line_ends += ids[i] == HTK_END;

        size_t kept = done;
        if (!scanner->dialect.keep_blank)
            kept = drop_blank_lines(ids, done, rows->ids.size ? ids[-1] : HTK_END);
        rows->ids.size += kept;
        rows->count += found.line_ends - (done - kept);
        report->lines += (int64_t)found.line_ends;
        report->blank_lines += (int64_t)(done - kept);
    }
    return status;
}
