#include "order/hold.h"

#include "base/sort.h"

#define FAR 10 /* A far jump is over so many times the longest of the clock's recent steps. */
#define FEW_ROWS 8
#define MOST_WAITING 256
#define RUN_STEPS 32

htk_status htk_hold_new(htk_budget *budget, const htk_hold_rules *rules, htk_hold **out) {
    htk_hold *hold = *out = htk_owner_new(budget, sizeof *hold);
    if (!hold) return HTK_NO_MEMORY;
    hold->rules = *rules;
    hold->state.clock = hold->now = hold->ready_until = hold->let_go = HTK_NEVER;
    return HTK_OK;
}

htk_hold_rules *htk_hold_rules_of(htk_hold *hold) { return &hold->rules; }

const htk_hold_state *htk_hold_state_of(const htk_hold *hold) { return &hold->state; }

size_t htk_hold_size(const htk_hold *hold) { return hold->heap.size + hold->waiting.size; }

/* ---- The rows' text, and their heap ---- */

/* Copies a row's text to the end of the hold's, where there must be room. */
static void keep_text(htk_hold *hold, htk_held_row *row) {
    char *copy = hold->text.at + hold->text.size;
    if (row->size) memcpy(copy, row->text, row->size);
    row->text = copy;
    hold->text.size += row->size;
}

htk_held_row *htk_hold_row(htk_hold *hold, size_t index) {
    size_t ordered = hold->heap.size;
    return index < ordered ? &hold->heap.at[index] : &hold->waiting.at[index - ordered];
}

/* Makes room for one more row. When the text is full, it moves to a block twice the size of what is
 * still in use, which leaves behind that of the rows that have gone. */
static htk_status make_room(htk_hold *hold, size_t size) {
    HTK_TRY(HTK_RESERVE(hold->budget, hold->heap, htk_hold_size(hold) + 1));
    HTK_TRY(HTK_RESERVE(hold->budget, hold->waiting, hold->waiting.size + 1));
    if (!htk_hold_size(hold)) hold->text.size = 0;
    if (hold->text.size + size < hold->text.capacity) return HTK_OK;
    size_t capacity = 2 * size + hold->heap.size + 4096;
    for (size_t i = 0; i < htk_hold_size(hold); i++) capacity += 2 * htk_hold_row(hold, i)->size;
    char *text = htk_allocate(hold->budget, capacity), *old = hold->text.at;
    if (!text) return HTK_NO_MEMORY;
    hold->text.at = text;
    hold->text.capacity = capacity;
    hold->text.size = 0;
    for (size_t i = 0; i < htk_hold_size(hold); i++) keep_text(hold, htk_hold_row(hold, i));
    htk_release(hold->budget, old);
    return HTK_OK;
}

static int is_before(const htk_held_row *a, const htk_held_row *b) {
    return a->time < b->time || (a->time == b->time && a->number < b->number);
}

HTK_DEFINE_HEAP(htk_held_row, is_before)

htk_status htk_hold_rewrite(htk_hold *hold, size_t index, const char *text, size_t size) {
    HTK_TRY(make_room(hold, size));
    htk_held_row *row = htk_hold_row(hold, index);
    row->text = text;
    row->size = size;
    keep_text(hold, row);
    return HTK_OK;
}

const htk_held_row *htk_hold_peek(htk_hold *hold) {
    return hold->heap.size && hold->heap.at->time <= hold->ready_until ? hold->heap.at : NULL;
}

void htk_hold_pop(htk_hold *hold) {
    htk_held_row *heap = hold->heap.at;
    hold->let_go = heap->time;
    hold->heap.size--;
    sift_down(heap, hold->heap.size, heap[hold->heap.size]);
}

/* ---- The clock ---- */

static int64_t usual_step(const htk_hold *hold) {
    return HTK_MAX(hold->longest_step[0], hold->longest_step[1]);
}

static int is_far(const htk_hold *hold, int64_t distance, int64_t step) {
    return distance > hold->rules.delay &&
           (distance - 1) / (hold->rules.many_clocks ? 2 : FAR) >= step;
}

static int64_t less_delay(const htk_hold *hold, int64_t time) {
    return HTK_MAX(time - hold->rules.delay, HTK_NEVER);
}

static void accept(htk_hold *hold, htk_held_row row) {
    sift_up(hold->heap.at, hold->heap.size++, row);
    if (row.time <= hold->state.clock) return;
    if (hold->state.clock != HTK_NEVER) {
        int64_t step = HTK_MIN(row.time - hold->state.clock, HTK_MAX_TIME);
        hold->longest_step[0] = HTK_MAX(hold->longest_step[0], step);
        if (++hold->steps == RUN_STEPS) {
            hold->longest_step[1] = hold->longest_step[0];
            hold->longest_step[0] = hold->steps = 0;
        }
    }
    hold->state.clock = row.time;
    hold->clock_offset = row.offset;
    hold->now = HTK_NEVER;
    hold->ready_until = less_delay(hold, row.time);
}

static int64_t group_of(const htk_held_row *row) {
    uint64_t hash = 0;
    for (size_t i = 0; i < row->size && row->text[i] != HTK_JOINT; i++)
        hash = 131 * hash + (uint8_t)row->text[i];
    return (int64_t)(hash & HTK_MAX_TIME);
}

/* A row of the suspect group has no say on the jumps of others, and any step of its own is one. */
static int is_suspect(const htk_hold *hold, const htk_held_row *row) {
    return hold->rules.many_clocks && hold->suspect && hold->suspect == group_of(row);
}

static int is_late(const htk_hold *hold, int64_t time) {
    return time < HTK_MAX(less_delay(hold, hold->state.clock), hold->let_go);
}

static void accept_at_clock(htk_hold *hold, htk_held_row row) {
    ++*(is_late(hold, row.time) ? &hold->state.late_rows : &hold->state.lone_rows);
    hold->suspect = group_of(&row);
    row.time = hold->state.clock;
    row.offset = hold->clock_offset;
    accept(hold, row);
}

/* Accepts a row whose text is kept, or lets it wait. */
static void place(htk_hold *hold, htk_held_row row) {
    int64_t clock = hold->state.clock, step = is_suspect(hold, &row) ? 0 : usual_step(hold);
    if ((hold->rules.many_clocks && hold->waiting.size) ||
        (hold->rules.checks_jumps && clock != HTK_NEVER &&
         is_far(hold, row.time - HTK_MAX(clock, hold->now), step)))
        hold->waiting.at[hold->waiting.size++] = row;
    else if (is_late(hold, row.time))
        accept_at_clock(hold, row);
    else
        accept(hold, row);
}

static void reject_jump(htk_hold *hold) {
    for (size_t i = 0; i < hold->waiting.size; i++) accept_at_clock(hold, hold->waiting.at[i]);
    hold->waiting.size = 0;
}

/* Returns whether the next row goes on from the jump. If it keeps to the clock, far behind the
 * jump, that is rejected. A row from before the clock shows no pace, and leaves the matter open. */
static int follows_jump(htk_hold *hold, const htk_held_row *next) {
    if (!hold->waiting.size) return 0;
    int64_t step = usual_step(hold), ahead = next->time - hold->state.clock;
    if (ahead > step || !step) step = HTK_MAX(ahead, -ahead);
    if (!step && !hold->rules.delay) return 1;
    int doubted = is_suspect(hold, hold->waiting.at), doubts = is_suspect(hold, next);
    if (doubts && !doubted) return 0;
    if (!is_far(hold, hold->waiting.at->time - next->time, doubted && !doubts ? 0 : step)) return 1;
    if (ahead >= 0) reject_jump(hold);
    return 0;
}

/* The rows behind the jump are judged anew, and may wait again in the places of earlier ones. */
static void accept_jump(htk_hold *hold) {
    size_t count = hold->waiting.size;
    hold->waiting.size = 0;
    accept(hold, hold->waiting.at[0]);
    for (size_t i = 1; i < count; i++) {
        follows_jump(hold, &hold->waiting.at[i]);
        place(hold, hold->waiting.at[i]);
    }
}

/* Tells whether the jump is a short one, or more than so many rows wait with it. */
static int is_likely(const htk_hold *hold, size_t rows) {
    int64_t skipped = hold->waiting.at->time - hold->state.clock;
    return hold->waiting.size > rows || skipped / FAR < usual_step(hold);
}

/* Among many clocks, the rows must have gone on from a jump for as long as it has skipped. */
static int has_waited(const htk_hold *hold, int64_t next) {
    int64_t jump = hold->waiting.at->time;
    return !hold->rules.many_clocks ||
           (next - jump >= jump - hold->state.clock && is_likely(hold, FEW_ROWS));
}

htk_status htk_hold_put(htk_hold *hold, int64_t time, int32_t offset, const char *text,
                        size_t size) {
    HTK_TRY(make_room(hold, size));
    htk_held_row row = {time, offset, hold->state.rows, text, size, time};
    if ((follows_jump(hold, &row) && has_waited(hold, time)) ||
        hold->waiting.size >= MOST_WAITING) {
        accept_jump(hold);
        follows_jump(hold, &row);
    }
    int late = is_late(hold, time);
    if (late && hold->rules.late == HTK_LATE_REFUSED) return HTK_TIME_BACKWARDS;
    hold->state.rows++;
    if (late && hold->rules.late == HTK_LATE_SKIPPED) {
        hold->state.late_rows++;
        return HTK_OK;
    }
    keep_text(hold, &row);
    place(hold, row);
    return HTK_OK;
}

/* Returns the first row on the clock of most, if the log opens on a slower one. That shows when a
 * row steps back, most of the way to the first time. */
static size_t first_of_most(const htk_hold *hold, const int64_t *times, size_t count) {
    size_t back = 1, first = 0, later = 0;
    while (back < count && times[back] >= times[back - 1]) back++;
    if (back == count) return 0;
    int64_t newest = times[back], step_back = times[back - 1] - newest;
    if (step_back <= HTK_MAX(newest - times[0], hold->rules.delay)) return 0;
    for (size_t i = 1; i < count; i++) {
        if (times[i] < newest || times[i] == times[back]) continue;
        if (!later++) first = i;
        newest = times[i];
    }
    return later > RUN_STEPS / 2 && !htk_hold_is_future(hold, newest, times[0]) ? first : 0;
}

/* Returns the row whose time the first one gets. With no clock to be judged by, that is wrong if
 * most of those that came with it are far earlier, by their own pace. */
static size_t dating_row(const htk_hold *hold, const int64_t *times, size_t count) {
    if (!hold->rules.checks_jumps || hold->state.clock != HTK_NEVER) return 0;
    size_t first = 0, earlier = 0;
    int64_t newest = HTK_NEVER, step = 0;
    for (size_t i = 1; i < count; i++) {
        if (times[i] >= times[0]) continue;
        if (!earlier++) first = i;
        if (i > first) step = HTK_MAX(step, times[i] - newest);
        newest = HTK_MAX(newest, times[i]);
    }
    if (earlier > count / 2 && step && is_far(hold, times[0] - newest, step)) return first;
    return hold->rules.many_clocks && !earlier ? first_of_most(hold, times, count) : 0;
}

htk_status htk_hold_put_first(htk_hold *hold, htk_timed_rows *rows) {
    const char *end = memchr(rows->text, '\n', rows->size);
    if (!end) return HTK_INVALID;
    size_t size = (size_t)(end - rows->text);
    size_t dating = dating_row(hold, rows->times, HTK_MIN(rows->count, RUN_STEPS));
    HTK_TRY(htk_hold_put(hold, rows->times[dating], rows->offsets[dating], rows->text, size));
    if (rows->times[dating] < rows->times[0]) hold->state.lone_rows++;
    if (rows->times[dating] > rows->times[0]) hold->state.late_rows++;
    htk_drop_first_row(rows, size);
    return HTK_OK;
}

void htk_hold_wait(htk_hold *hold, int64_t now) {
    while (hold->waiting.size && !is_far(hold, hold->waiting.at->time - now, usual_step(hold)))
        accept_jump(hold);
    hold->now = now;
    hold->ready_until = less_delay(hold, HTK_MAX(hold->state.clock, now));
}

void htk_hold_settle(htk_hold *hold, int lone) {
    for (const htk_held_row *jump = hold->waiting.at; hold->waiting.size; accept_jump(hold)) {
        int trusted = lone || (is_likely(hold, 1) && !is_suspect(hold, jump));
        if (!trusted || jump->time > hold->rules.wall_clock) return;
    }
}

void htk_hold_flush(htk_hold *hold) {
    for (const htk_held_row *jump = hold->waiting.at; hold->waiting.size;) {
        if (htk_hold_is_future(hold, jump->time, hold->state.clock) ||
            (is_suspect(hold, jump) && !is_likely(hold, 1)))
            reject_jump(hold);
        else
            accept_jump(hold);
    }
    hold->ready_until = HTK_MAX(hold->ready_until, hold->state.clock);
}

void htk_hold_rewind(htk_hold *hold, int64_t time) {
    hold->waiting.size = 0;
    for (size_t i = 0; i < hold->heap.size; i++)
        hold->heap.at[i].time = HTK_MIN(hold->heap.at[i].time, time);
    hold->state.clock = hold->ready_until = time;
    hold->let_go = HTK_MIN(hold->let_go, time);
    hold->now = HTK_NEVER;
    hold->longest_step[0] = hold->longest_step[1] = 0;
}

/* ---- Sorting a batch ---- */

static htk_status write_ready(htk_hold *hold) {
    for (const htk_held_row *row; (row = htk_hold_peek(hold)); htk_hold_pop(hold)) {
        size_t size = hold->lines.size, count = hold->times.size;
        HTK_TRY(HTK_RESERVE(hold->budget, hold->lines, size + row->size + 1));
        HTK_TRY(HTK_RESERVE(hold->budget, hold->times, count + 1));
        HTK_TRY(HTK_RESERVE(hold->budget, hold->offsets, count + 1));
        memcpy(hold->lines.at + size, row->text, row->size);
        hold->lines.at[size + row->size] = '\n';
        hold->lines.size += row->size + 1;
        hold->offsets.at[count] = (int32_t)row->offset;
        hold->times.at[hold->times.size++] = row->time;
    }
    return HTK_OK;
}

htk_status htk_hold_sort(htk_hold *hold, htk_timed_rows *rows, htk_timed_rows *ready) {
    hold->lines.size = hold->times.size = 0;
    htk_status status = write_ready(hold);
    while (status == HTK_OK && rows->count) {
        status = htk_hold_put_first(hold, rows);
        if (status == HTK_OK) status = write_ready(hold);
    }
    *ready = (htk_timed_rows){hold->times.size, hold->times.at, hold->offsets.at, hold->lines.at,
                              hold->lines.size};
    return status;
}

/* ---- Saving ---- */

static htk_status pass_row(htk_hold *hold, htk_saved *words, htk_held_row *row, int64_t least,
                           int64_t most) {
    HTK_TRY(htk_pass_word(words, &row->time, HTK_MAX(least, -HTK_MAX_TIME), most));
    HTK_TRY(htk_pass_offset(words, &row->offset));
    HTK_TRY(htk_pass_word(words, &row->number, 0, hold->state.rows - 1));
    HTK_TRY(htk_pass_text(words, &row->text, &row->size));
    if (!words->in) return HTK_OK;
    row->stamp = row->time;
    HTK_TRY(make_room(hold, row->size));
    keep_text(hold, row);
    return HTK_OK;
}

static htk_status pass_hold(htk_hold *hold, htk_saved *words) {
    htk_hold_state *state = &hold->state;
    int64_t count = (int64_t)hold->heap.size, waiting = (int64_t)hold->waiting.size;
    HTK_TRY(htk_pass_amount(words, &state->rows));
    HTK_TRY(htk_pass_amount(words, &state->late_rows));
    HTK_TRY(htk_pass_amount(words, &state->lone_rows));
    HTK_TRY(htk_pass_amount(words, &hold->longest_step[0]));
    HTK_TRY(htk_pass_amount(words, &hold->longest_step[1]));
    HTK_TRY(htk_pass_amount(words, &hold->steps));
    HTK_TRY(htk_pass_amount(words, &hold->suspect));
    HTK_TRY(htk_pass_amount(words, &count));
    HTK_TRY(htk_pass_amount(words, &waiting));
    HTK_TRY(htk_pass_time(words, &state->clock));
    HTK_TRY(htk_pass_offset(words, &hold->clock_offset));
    HTK_TRY(htk_pass_word(words, &hold->let_go, HTK_NEVER, state->clock));
    HTK_TRY(htk_pass_time(words, &hold->now));
    HTK_TRY(htk_pass_time(words, &hold->ready_until));
    for (int64_t i = 0; i < count + waiting; i++) {
        htk_held_row row = words->in ? (htk_held_row){0} : *htk_hold_row(hold, (size_t)i);
        int64_t least = i < count ? hold->let_go : HTK_NEVER;
        HTK_TRY(pass_row(hold, words, &row, least, i < count ? state->clock : HTK_MAX_TIME));
        if (words->in && i < count) sift_up(hold->heap.at, hold->heap.size++, row);
        if (words->in && i >= count) hold->waiting.at[hold->waiting.size++] = row;
    }
    int valid = !waiting || (state->clock != HTK_NEVER && hold->waiting.at->time >= state->clock);
    return valid ? HTK_OK : HTK_INVALID;
}

size_t htk_hold_export(htk_hold *hold, int64_t *out) {
    htk_saved words = {.out = out};
    pass_hold(hold, &words);
    return words.done;
}

htk_status htk_hold_import(htk_hold *hold, const int64_t *in, size_t count) {
    htk_saved words = {.in = in, .count = count};
    HTK_TRY(pass_hold(hold, &words));
    return words.done == count ? HTK_OK : HTK_INVALID;
}
