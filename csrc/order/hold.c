#include "order/hold.h"

#include "base/sort.h"
#include "order/words.h"

#define FAR 10 /* times the longest of the clock's recent steps */
#define RUN_STEPS 32

htk_status htk_hold_new(htk_budget *budget, const htk_hold_rules *rules, htk_hold **out) {
    htk_hold *hold = *out = htk_owner_new(budget, sizeof *hold);
    if (!hold) return HTK_NO_MEMORY;
    hold->rules = *rules;
    hold->state.clock = hold->state.jump = HTK_NEVER;
    hold->now = hold->ready_until = hold->let_go = HTK_NEVER;
    return HTK_OK;
}

htk_hold_rules *htk_hold_rules_of(htk_hold *hold) { return &hold->rules; }

const htk_hold_state *htk_hold_state_of(const htk_hold *hold) { return &hold->state; }

static int has_jump(const htk_hold *hold) { return hold->state.jump != HTK_NEVER; }

size_t htk_hold_size(const htk_hold *hold) { return hold->heap.size + (has_jump(hold) ? 1 : 0); }

/* ---- The rows' text, and their heap ---- */

/* Copies a row's text to the end of the hold's, where there must be room. */
static void keep_text(htk_hold *hold, htk_held_row *row) {
    char *copy = hold->text.at + hold->text.size;
    if (row->size) memcpy(copy, row->text, row->size);
    row->text = copy;
    hold->text.size += row->size;
    hold->text_in_use += row->size;
}

htk_held_row *htk_hold_row(htk_hold *hold, size_t index) {
    return index < hold->heap.size ? &hold->heap.at[index] : &hold->jump;
}

/* For one more row, and a jump. Full text moves to a block twice the size of what is still
 * in use, which leaves behind that of the rows that have gone. */
static htk_status make_room(htk_hold *hold, size_t size) {
    HTK_TRY(HTK_RESERVE(hold->budget, hold->heap, hold->heap.size + 2));
    if (!hold->text_in_use && !hold->heap.size && !has_jump(hold)) hold->text.size = 0;
    if (hold->text.size + size < hold->text.capacity) return HTK_OK;
    size_t capacity = 2 * (hold->text_in_use + size) + hold->heap.size + 4096;
    char *text = htk_allocate(hold->budget, capacity), *old = hold->text.at;
    if (!text) return HTK_NO_MEMORY;
    hold->text.at = text;
    hold->text.capacity = capacity;
    hold->text.size = hold->text_in_use = 0;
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
    hold->text_in_use -= row->size;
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
    hold->text_in_use -= heap->size;
    hold->heap.size--;
    sift_down(heap, hold->heap.size, heap[hold->heap.size]);
}

/* ---- The clock ---- */

static int64_t usual_step(const htk_hold *hold) {
    return HTK_MAX(hold->longest_step[0], hold->longest_step[1]);
}

static int is_far(const htk_hold *hold, int64_t distance, int64_t step) {
    return distance > hold->rules.delay && (distance - 1) / FAR >= step;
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

static htk_held_row at_clock(const htk_hold *hold, htk_held_row row) {
    row.time = hold->state.clock;
    row.offset = hold->clock_offset;
    return row;
}

static htk_held_row take_jump(htk_hold *hold) {
    hold->state.jump = HTK_NEVER;
    return hold->jump;
}

/* The jump is alone if the next one keeps to the clock, far behind it. One from before the
 * clock shows no pace of its own, and leaves that open. */
static void judge_jump(htk_hold *hold, int64_t next) {
    int64_t step = usual_step(hold), ahead = next - hold->state.clock;
    if (ahead > step || !step) step = HTK_MAX(ahead, -ahead);
    if (!is_far(hold, hold->state.jump - next, step) || !(step || hold->rules.delay)) {
        accept(hold, take_jump(hold));
    } else if (ahead >= 0) {
        accept(hold, at_clock(hold, take_jump(hold)));
        hold->state.lone_rows++;
    }
}

htk_status htk_hold_put(htk_hold *hold, int64_t time, int32_t offset, const char *text,
                        size_t size) {
    HTK_TRY(make_room(hold, size));
    if (has_jump(hold)) judge_jump(hold, time);
    htk_hold_state *state = &hold->state;
    htk_held_row row = {time, offset, state->rows, text, size};
    int late = time < HTK_MAX(less_delay(hold, state->clock), hold->let_go);
    if (late && hold->rules.late == HTK_LATE_REFUSED) return HTK_TIME_BACKWARDS;
    state->rows++;
    if (late) state->late_rows++;
    if (late && hold->rules.late == HTK_LATE_SKIPPED) {
        /* A jump among late ones is as old as they are: the input is being read again. */
        if (hold->after_late && has_jump(hold)) {
            hold->text_in_use -= take_jump(hold).size;
            state->late_rows++;
        }
        hold->after_late = 1;
        return HTK_OK;
    }
    keep_text(hold, &row);
    if (hold->rules.checks_jumps && state->clock != HTK_NEVER &&
        is_far(hold, time - HTK_MAX(state->clock, hold->now), usual_step(hold))) {
        hold->jump = row;
        state->jump = time;
    } else {
        accept(hold, late ? at_clock(hold, row) : row);
        hold->after_late = 0;
    }
    return HTK_OK;
}

/* A first time has no clock to be judged by, so it goes by the pace of those that came with it. */
static int opens_alone(const htk_hold *hold, const int64_t *times, size_t count) {
    if (!hold->rules.checks_jumps || hold->state.clock != HTK_NEVER || count < 2) return 0;
    int64_t newest = times[1], step = 0;
    for (size_t i = 2; i < HTK_MIN(count, RUN_STEPS); i++) {
        step = HTK_MAX(step, times[i] - newest);
        newest = HTK_MAX(newest, times[i]);
    }
    return step && is_far(hold, times[0] - newest, step);
}

htk_status htk_hold_put_first(htk_hold *hold, htk_timed_rows *rows) {
    const char *end = memchr(rows->text, '\n', rows->size);
    if (!end) return HTK_INVALID;
    size_t size = (size_t)(end - rows->text);
    int lone = opens_alone(hold, rows->times, rows->count);
    size_t dating = lone ? 1 : 0; /* the row whose time it gets */
    HTK_TRY(htk_hold_put(hold, rows->times[dating], rows->offsets[dating], rows->text, size));
    if (lone) hold->state.lone_rows++;
    *rows = (htk_timed_rows){rows->count - 1, rows->times + 1, rows->offsets + 1,
                             rows->text + size + 1, rows->size - size - 1};
    return HTK_OK;
}

void htk_hold_wait(htk_hold *hold, int64_t now) {
    if (has_jump(hold) && !is_far(hold, hold->state.jump - now, usual_step(hold)))
        accept(hold, take_jump(hold));
    hold->now = now;
    hold->ready_until = less_delay(hold, HTK_MAX(hold->state.clock, now));
}

void htk_hold_flush(htk_hold *hold) {
    if (has_jump(hold)) accept(hold, take_jump(hold));
    hold->ready_until = HTK_MAX(hold->ready_until, hold->state.clock);
}

/* ---- Saving ---- */

static htk_status pass_row(htk_hold *hold, htk_words *words, htk_held_row *row, int64_t least,
                           int64_t most) {
    HTK_TRY(htk_pass_word(words, &row->time, HTK_MAX(least, -HTK_MAX_TIME), most));
    HTK_TRY(htk_pass_offset(words, &row->offset));
    HTK_TRY(htk_pass_word(words, &row->number, 0, hold->state.rows - 1));
    HTK_TRY(htk_pass_text(words, &row->text, &row->size));
    if (!words->in) return HTK_OK;
    HTK_TRY(make_room(hold, row->size));
    keep_text(hold, row);
    return HTK_OK;
}

static htk_status pass_hold(htk_hold *hold, htk_words *words) {
    htk_hold_state *state = &hold->state;
    int64_t count = (int64_t)hold->heap.size, jumps = has_jump(hold);
    int64_t *amounts[] = {&state->rows,
                          &state->late_rows,
                          &state->lone_rows,
                          &hold->longest_step[0],
                          &hold->longest_step[1],
                          &hold->steps,
                          &hold->after_late,
                          &count,
                          &jumps};
    for (size_t i = 0; i < sizeof amounts / sizeof *amounts; i++)
        HTK_TRY(htk_pass_amount(words, amounts[i]));
    HTK_TRY(htk_pass_time(words, &state->clock));
    HTK_TRY(htk_pass_offset(words, &hold->clock_offset));
    HTK_TRY(htk_pass_word(words, &hold->let_go, HTK_NEVER, state->clock));
    HTK_TRY(htk_pass_time(words, &hold->now));
    HTK_TRY(htk_pass_time(words, &hold->ready_until));
    for (int64_t i = 0; i < count; i++) {
        htk_held_row row = words->in ? (htk_held_row){0} : hold->heap.at[i];
        HTK_TRY(pass_row(hold, words, &row, hold->let_go, state->clock));
        if (words->in) sift_up(hold->heap.at, hold->heap.size++, row);
    }
    if (!jumps) return HTK_OK;
    HTK_TRY(pass_row(hold, words, &hold->jump, state->clock, HTK_MAX_TIME));
    state->jump = hold->jump.time;
    return state->clock == HTK_NEVER ? HTK_INVALID : HTK_OK;
}

size_t htk_hold_export(htk_hold *hold, int64_t *out) {
    htk_words words = {.out = out};
    pass_hold(hold, &words);
    return words.done;
}

htk_status htk_hold_import(htk_hold *hold, const int64_t *in, size_t count) {
    htk_words words = {.in = in, .count = count};
    HTK_TRY(pass_hold(hold, &words));
    return words.done == count ? HTK_OK : HTK_INVALID;
}
