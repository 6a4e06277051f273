/* Whitespace-separated text. A strip at a time, vector code marks where labels start and lines end;
 * then they are looked up with no branch that depends on their lengths. */
#include "text/scanner.h"

/* `before` is the byte before the strip. */
static void find_tokens(const htk_kernels *kernels, const char *text, size_t words, char before,
                        htk_tokens *found) {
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

    uint64_t after_label = !htk_is_space(before), after_return = before == '\r';
    for (size_t i = 0; i < words; i++) {
        uint64_t labels = ~spaces[i];
        feeds[i] = returns[i] | (feeds[i] & ~(returns[i] << 1 | after_return));
        other[i] = feeds[i] | (labels & ~(labels << 1 | after_label));
        after_return = returns[i] >> 63;
        after_label = labels >> 63;
    }
    for (; words % HTK_WORD_GROUP; words++) other[words] = 0;
    found->unusual = unusual != 0;
    found->count = kernels->extract(found->starts, other, words);
}

/* Looks up a token that is new, long or unusual. */
static htk_status look_up_slowly(htk_scanner *scanner, const char *token, uint8_t limit,
                                 htk_scan_report *report, uint32_t *id) {
    size_t size = 0;
    for (;; size++) {
        uint64_t stops;
        while (!(stops = htk_stops_in(htk_load_word(token + size), limit))) size += 8;
        size += (size_t)HTK_TRAILING_ZEROS(stops) / 8;
        if (limit == ' ' || htk_is_space(token[size])) break;
        if (!token[size]) report->fault = HTK_TEXT_ZERO_BYTE;
    }
    if (size > HTK_MAX_LABEL && !report->fault) report->fault = HTK_TEXT_LONG_LABEL;
    *id = HTK_END;
    if (report->fault) return HTK_BAD_TEXT;
    return size ? htk_dictionary_intern(scanner->dictionary, token, size, scanner->admit, id)
                : HTK_OK;
}

htk_status htk_scanner_add_tokens(htk_scanner *scanner, const char *text, htk_tokens *found,
                                  uint8_t limit, htk_scan_report *report) {
    htk_rows *rows = &scanner->rows;
    HTK_TRY(HTK_RESERVE(scanner->budget, rows->ids, rows->ids.size + found->count + HTK_SLACK));
    uint32_t *ids = rows->ids.at + rows->ids.size;
    int32_t open[HTK_STRIP_BYTES + HTK_SLACK]; /* the tokens that one probe did not settle */
    size_t open_count = found->count;
    if (!found->unusual)
        open_count =
            scanner->miner->kernels->probe_tokens(scanner->dictionary->table, text, found->starts,
                                                  found->count, limit, !scanner->admit, ids, open);
    htk_status status = HTK_OK;
    for (size_t i = 0; i < open_count && status == HTK_OK; i++) {
        size_t token = found->unusual ? i : (size_t)open[i];
        status = look_up_slowly(scanner, text + found->starts[token], limit, report, &ids[token]);
        if (status != HTK_OK) found->count = token;
    }
    htk_scanner_add_lines(scanner, found->count, report);
    return status;
}

htk_status htk_scan_words(htk_scanner *scanner, const char *text, size_t size,
                          htk_scan_report *report) {
    for (size_t at = 0; at < size; at += HTK_STRIP_BYTES) {
        htk_tokens found;
        size_t words = HTK_MIN(HTK_STRIP_WORDS, (size - at + 63) / 64);
        find_tokens(scanner->miner->kernels, text + at, words, at ? text[at - 1] : ' ', &found);
        /* Make room for the whole block at this strip's density, so that it seldom has to grow. */
        if (!at)
            HTK_TRY(HTK_RESERVE(scanner->budget, scanner->rows.ids,
                                size / HTK_STRIP_BYTES * found.count));
        HTK_TRY(htk_scanner_add_tokens(scanner, text + at, &found, ' ' + 1, report));
    }
    return HTK_OK;
}
