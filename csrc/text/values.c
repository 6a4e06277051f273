/* Reads the flag or the time that a cell spells. */
#include "base/calendar.h"
#include "text/cells.h"

#define DAY_MINUTES (24 * 60) /* 24:00 is the end of a day. */

/* Each function that is named take... takes what it reads off the front of the cell. */

static int take(htk_cell *cell, char byte) {
    if (!cell->size || *cell->at != byte) return 0;
    cell->at++, cell->size--;
    return 1;
}

static int at_digit(const htk_cell *cell) { return cell->size && (uint8_t)(*cell->at - '0') < 10; }

static htk_cell take_run(htk_cell *cell) {
    htk_cell digits = {cell->at, 0};
    for (; at_digit(cell); digits.size++) cell->at++, cell->size--;
    return digits;
}

/* ---- Flags ---- */

/* These are compared as whole words. Spreadsheets write TRUE and FALSE in their own language. */
static const char SPELLINGS[][2][8] = {
    {"false", "true"},  {"no", "yes"},     {"f", "t"},     {"n", "y"},         {"", "x"},
    {"?", "t"},         {"na", "t"},       {"nan", "t"},   {"falsch", "wahr"}, {"faux", "vrai"},
    {"onwaar", "waar"}, {"falso", "vero"}, {"nein", "ja"}, {"nee", "ja"},      {"non", "oui"}};

static int count_flag(htk_cell cell) {
    int negative = take(&cell, '-'), zero = 1;
    if (!at_digit(&cell)) return -1;
    for (int points = 0; at_digit(&cell) || (!points++ && (take(&cell, '.') || take(&cell, ',')));)
        for (; at_digit(&cell); cell.size--) zero &= *cell.at++ == '0';
    if ((take(&cell, 'e') || take(&cell, 'E')) && (take(&cell, '+') || take(&cell, '-')))
        take_run(&cell);
    return cell.size ? -1 : !negative && !zero;
}

int htk_cell_flag(htk_cell cell) {
    if (cell.size == 1 && (cell.at[0] | 1) == '1') return cell.at[0] == '1';
    if (cell.size >= 8 || (cell.size && (uint8_t)cell.at[0] <= '9')) return count_flag(cell);
    uint64_t word = htk_load_word(cell.at) & ~(UINT64_MAX << 8 * cell.size);
    word |= (word & UINT64_C(0x4040404040404040)) >> 1; /* This puts letters in lower case. */
    for (size_t i = 0; i < sizeof SPELLINGS / sizeof *SPELLINGS; i++) {
        if (word == htk_load_word(SPELLINGS[i][0])) return 0;
        if (word == htk_load_word(SPELLINGS[i][1])) return 1;
    }
    return -1;
}

/* ---- Times ---- */

/* Returns the number in `least` to `most` (up to 19) digits, or -1. */
static int64_t take_digits(htk_cell *cell, size_t least, size_t most) {
    uint64_t number = 0;
    size_t count = 0;
    for (; count < most && at_digit(cell); count++, cell->size--)
        number = 10 * number + (uint64_t)(*cell->at++ - '0');
    return count < least || number > HTK_MAX_TIME ? -1 : (int64_t)number;
}

/* Returns the fraction in millionths. */
static int64_t take_fraction(htk_cell *cell) {
    int64_t fraction = 0;
    if (take(cell, '.') || take(cell, ','))
        for (int64_t unit = HTK_SECOND / 10; at_digit(cell); unit /= 10)
            fraction += unit * take_digits(cell, 1, 1);
    return fraction;
}

/* Reads a number, which may have an exponent, as R writes 100000. Anything else gives HTK_NEVER. */
static int64_t number_time(htk_cell cell, int microseconds) {
    int negative = !take(&cell, '+') && take(&cell, '-');
    htk_cell whole = take_run(&cell), fraction = {cell.at, 0};
    if (take(&cell, '.')) fraction = take_run(&cell);
    int64_t point = (int64_t)whole.size + (microseconds ? 6 : 0), ticks = 0;
    if (take(&cell, 'e') || take(&cell, 'E')) {
        int shrinks = !take(&cell, '+') && take(&cell, '-');
        int64_t exponent = take_digits(&cell, 1, 2);
        if (exponent < 0) return HTK_NEVER;
        point += shrinks ? -exponent : exponent;
    }
    if (!whole.size || cell.size) return HTK_NEVER;

    int64_t before = (int64_t)whole.size, count = before + (int64_t)fraction.size;
    for (int64_t i = 0; i < HTK_MAX(count, point); i++) {
        int digit = i >= count ? 0 : (i < before ? whole.at[i] : fraction.at[i - before]) - '0';
        if (i < point && ticks >= HTK_MAX_TIME / 10) return HTK_NEVER;
        if (i >= point && digit && !microseconds) return HTK_NEVER;
        if (i < point) ticks = 10 * ticks + digit;
        if (i == point && digit >= 5) ticks++;
    }
    return negative ? -ticks : ticks;
}

/* Returns the days since 1970, or INT64_MIN if there is no valid date. */
static int64_t take_date(htk_cell *cell) {
    static const int before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    int64_t year = take_digits(cell, 4, 4);
    int64_t month = take(cell, '-') || take(cell, '/') ? take_digits(cell, 1, 2) : -1;
    int64_t day = take(cell, '-') || take(cell, '/') ? take_digits(cell, 1, 2) : -1;
    int leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    if (year < 1 || month < 1 || month > 12 || day < 1 ||
        day > before[month] - before[month - 1] + (leap && month == 2 ? 1 : 0))
        return INT64_MIN;
    return htk_days_since_1970((int)year, (int)month, (int)day);
}

/* Takes hours and perhaps minutes, and returns their sum in minutes, or -1. */
static int64_t take_minutes(htk_cell *cell) {
    int64_t hours = take_digits(cell, 1, 2);
    int64_t minutes = take(cell, ':') || at_digit(cell) ? take_digits(cell, 2, 2) : 0;
    int fits = hours >= 0 && minutes >= 0 && minutes < 60 && 60 * hours + minutes <= DAY_MINUTES;
    return fits ? 60 * hours + minutes : -1;
}

static int64_t date_time(htk_cell cell, int zoned, int32_t *ahead) {
    int64_t days = take_date(&cell), minutes = 0, seconds = 0, millionths = 0, offset = 0;
    int west = 0, timed = take(&cell, 'T') || take(&cell, ' ');
    if (timed) minutes = take_minutes(&cell);
    if (timed && take(&cell, ':')) {
        seconds = take_digits(&cell, 2, 2);
        millionths = take_fraction(&cell);
    }
    if (minutes == DAY_MINUTES && (seconds || millionths)) return HTK_NEVER;
    if (zoned && !take(&cell, 'Z'))
        offset =
            timed && (take(&cell, '+') || (west = take(&cell, '-'))) ? take_minutes(&cell) : -1;
    if (offset == DAY_MINUTES) return HTK_NEVER;
    if (cell.size || days == INT64_MIN || minutes < 0 || seconds < 0 || seconds > 59 || offset < 0)
        return HTK_NEVER;
    *ahead = (int32_t)(60 * (west ? -offset : offset));
    return (60 * (24 * 60 * days + minutes) + seconds - *ahead) * HTK_SECOND + millionths;
}

size_t htk_read_times(const char *text, size_t size, htk_time_spelling spelling, int64_t *times,
                      int32_t *offsets, size_t count) {
    htk_cell rest = {text, size};
    size_t unread = 0;
    for (size_t i = 0; i < count; i++) {
        htk_cell cell = rest;
        offsets[i] = 0;
        /* A short whole number is the usual case, and cannot overflow. */
        int64_t plain = spelling <= HTK_MILLIONTHS ? take_digits(&rest, 1, 11) : -1;
        if (plain >= 0 && take(&rest, '\n')) {
            times[i] = spelling == HTK_MILLIONTHS ? plain * HTK_SECOND : plain;
            continue;
        }
        const char *end = memchr(rest.at, '\n', rest.size);
        cell.size = (size_t)(end - cell.at);
        rest = (htk_cell){end + 1, size - (size_t)(end + 1 - text)};
        times[i] = spelling <= HTK_MILLIONTHS
                       ? number_time(cell, spelling == HTK_MILLIONTHS)
                       : date_time(cell, spelling == HTK_ZONED_DATES, &offsets[i]);
        if (times[i] == HTK_NEVER) unread++;
    }
    return unread;
}
