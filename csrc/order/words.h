/* Saves state as 64-bit words. One function both writes and reads each thing, so that the two
 * cannot differ. */
#pragma once

#include "base/budget.h"

typedef struct {
    int64_t *out;      /* Unless it is NULL, words are written here. */
    const int64_t *in; /* Unless it is NULL, they are read from here. */
    size_t done, count;
    int is_old; /* 0.2.0 wrote them. */
} htk_words;

/* A word that is read must lie in the range. */
static inline htk_status htk_pass_word(htk_words *words, int64_t *value, int64_t least,
                                       int64_t most) {
    if (words->out) words->out[words->done] = *value;
    if (words->in) {
        if (words->done == words->count) return HTK_INVALID;
        if (words->in[words->done] < least || words->in[words->done] > most) return HTK_INVALID;
        *value = words->in[words->done];
    }
    words->done++;
    return HTK_OK;
}

static inline htk_status htk_pass_time(htk_words *words, int64_t *time) {
    return htk_pass_word(words, time, HTK_NEVER, HTK_MAX_TIME);
}

static inline htk_status htk_pass_amount(htk_words *words, int64_t *amount) {
    return htk_pass_word(words, amount, 0, HTK_MAX_TIME);
}

static inline htk_status htk_pass_offset(htk_words *words, int64_t *offset) {
    return htk_pass_word(words, offset, -86399, 86399);
}

/* Passes the size, then the bytes and at least one zero. Text that is read stays where it is. */
static inline htk_status htk_pass_text(htk_words *words, const char **text, size_t *size) {
    int64_t bytes = (int64_t)*size;
    HTK_TRY(htk_pass_amount(words, &bytes));
    size_t length = (size_t)bytes / 8 + 1;
    if (words->out) {
        words->out[words->done + length - 1] = 0;
        if (bytes) memcpy(words->out + words->done, *text, *size);
    }
    if (words->in) {
        if (length > words->count - words->done) return HTK_INVALID;
        *text = (const char *)(words->in + words->done);
        *size = (size_t)bytes;
    }
    words->done += length;
    return HTK_OK;
}
