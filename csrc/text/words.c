/* Whitespace-separated text. A strip at a time, vector code marks where labels start and lines end;
 * then they are looked up with no branch that depends on their lengths. */
#include "text/scanner.h"

typedef struct {
    int32_t starts[HTK_STRIP_BYTES + HTK_SLACK];
    int32_t open[HTK_STRIP_BYTES + HTK_SLACK]; /* the tokens that one probe did not settle */
    size_t count, line_ends;
    int unusual; /* a control character is part of a label, here or just after the strip */

    uint64_t after_label, after_return; /* what the previous strip's last byte was */
} strip;

static void find_tokens(const htk_kernels *kernels, const char *text, size_t words, strip *found) {
    uint64_t spaces[HTK_STRIP_WORDS], feeds[HTK_STRIP_WORDS], returns[HTK_STRIP_WORDS],
        other[HTK_STRIP_WORDS];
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
    for (size_t i = 0; i < 8; i++) unusual |= (uint8_t)after[i] < ' ' && !htk_is_space(after[i]);

    uint64_t after_label = found->after_label, after_return = found->after_return;
    for (size_t i = 0; i < words; i++) {
        uint64_t labels = ~spaces[i];
        feeds[i] = returns[i] | (feeds[i] & ~(returns[i] << 1 | after_return));
        other[i] = feeds[i] | (labels & ~(labels << 1 | after_label));
        after_return = returns[i] >> 63;
        after_label = labels >> 63;
    }
    found->after_label = after_label;
    found->after_return = after_return;
    for (; words % HTK_WORD_GROUP; words++) feeds[words] = other[words] = 0;
    found->unusual = unusual != 0;
    found->line_ends = kernels->and_count(feeds, feeds, words);
    found->count = kernels->extract(found->starts, other, words);
}

/* Looks up a token that is new, long or unusual. */
static htk_status look_up_slowly(htk_scanner *scanner, const char *token, htk_scan_report *report,
                                 uint32_t *id) {
    size_t size = 0;
    for (;; size++) {
        uint64_t stops;
        while (!(stops = htk_stops_in(htk_load_word(token + size), ' ' + 1))) size += 8;
        size += (size_t)HTK_TRAILING_ZEROS(stops) / 8;
        if (htk_is_space(token[size])) break;
        if (!token[size]) report->fault = HTK_TEXT_ZERO_BYTE;
    }
    if (size > HTK_MAX_LABEL && !report->fault) report->fault = HTK_TEXT_LONG_LABEL;
    *id = HTK_END;
    if (report->fault) return HTK_BAD_TEXT;
    return size ? htk_dictionary_intern(scanner->dictionary, token, size, scanner->admit, id)
                : HTK_OK;
}

/* Gives each of a strip's tokens its id. `*done` stops short of their count only at a fault. */
static htk_status look_up(htk_scanner *scanner, const char *text, strip *found,
                          htk_scan_report *report, uint32_t *ids, size_t *done) {
    size_t open = found->count;
    if (found->unusual)
        for (size_t i = 0; i < open; i++) found->open[i] = (int32_t)i;
    else
        open = scanner->miner->kernels->probe_tokens(scanner->dictionary->table, text,
                                                     found->starts, found->count, ' ' + 1,
                                                     !scanner->admit, ids, found->open);
    for (size_t i = 0; i < open; i++) {
        *done = (size_t)found->open[i];
        HTK_TRY(look_up_slowly(scanner, text + found->starts[*done], report, &ids[*done]));
    }
    *done = found->count;
    return HTK_OK;
}

htk_status htk_scan_words(htk_scanner *scanner, const char *text, size_t size,
                          htk_scan_report *report) {
    const htk_miner *miner = scanner->miner;
    htk_rows *rows = &scanner->rows;
    htk_status status = HTK_OK;
    strip found;
    found.after_label = found.after_return = 0;

    for (size_t at = 0; at < size && status == HTK_OK; at += HTK_STRIP_BYTES) {
        find_tokens(miner->kernels, text + at, HTK_MIN(HTK_STRIP_WORDS, (size - at + 63) / 64),
                    &found);
        /* Make room for the whole block at this strip's density, so that it seldom has to grow. */
        if (!at)
            HTK_TRY(HTK_RESERVE(scanner->budget, rows->ids, size / HTK_STRIP_BYTES * found.count));
        HTK_TRY(HTK_RESERVE(scanner->budget, rows->ids, rows->ids.size + found.count + HTK_SLACK));
        uint32_t *ids = rows->ids.at + rows->ids.size;

        size_t done;
        status = look_up(scanner, text + at, &found, report, ids, &done);
        if (status != HTK_OK)
            for (size_t i = found.line_ends = 0; i < done; i++)
                if (ids[i] == HTK_END) found.line_ends++;

        htk_scanner_add_lines(scanner, done, found.line_ends, report);
    }
    return status;
}
