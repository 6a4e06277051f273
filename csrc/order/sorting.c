/* Rows through a hold, and out as text for a scanner. */
#include "base/calendar.h"
#include "order/hold.h"

#define LONGEST_TIME 40 /* bytes, with its offset and its joint */

static char *put_digits(char *out, uint64_t number, int least) {
    int count = 0;
    for (uint64_t rest = number; rest || count < least; rest /= 10) count++;
    for (int place = count; place--; number /= 10) out[place] = (char)('0' + number % 10);
    return out + count;
}

/* With `millionths`, the number is that many. */
static char *put_number(char *out, int64_t number, int millionths) {
    uint64_t size = (uint64_t)HTK_MAX(number, -number);
    if (number < 0) *out++ = '-';
    if (!millionths) return put_digits(out, size, 1);
    out = put_digits(out, size / HTK_SECOND, 1);
    if (size % HTK_SECOND == 0) return out;
    *out = '.';
    return put_digits(out + 1, size % HTK_SECOND, 6);
}

static htk_status write_ready(htk_hold *hold, int dates, int microseconds) {
    for (const htk_held_row *row; (row = htk_hold_peek(hold)); htk_hold_pop(hold)) {
        size_t size = hold->lines.size;
        HTK_TRY(HTK_RESERVE(hold->budget, hold->lines, size + LONGEST_TIME + row->size));
        char *out = put_number(hold->lines.at + size, row->time, microseconds);
        if (dates) {
            *out = '@';
            out = put_number(out + 1, row->offset, 0);
        }
        *out++ = HTK_JOINT;
        memcpy(out, row->text, row->size);
        out[row->size] = '\n';
        hold->lines.size = (size_t)(out - hold->lines.at) + row->size + 1;
    }
    return HTK_OK;
}

htk_status htk_hold_sort(htk_hold *hold, const htk_timed_rows *rows, int dates, int microseconds,
                         const char **lines, size_t *size) {
    hold->lines.size = 0;
    if (!rows) htk_hold_flush(hold);
    htk_status status = write_ready(hold, dates, microseconds);
    for (size_t i = 0; status == HTK_OK && rows && i < rows->count; i++) {
        status = htk_hold_put_row(hold, rows, i);
        if (status == HTK_OK) status = write_ready(hold, dates, microseconds);
    }
    *lines = hold->lines.at;
    *size = hold->lines.size;
    return status;
}
