#include "store/store.h"

/* Returns the row after the last that is in this row's step. */
static size_t end_of_step(const htk_calendar *calendar, const int64_t *dates, size_t row,
                          size_t length, int64_t step) {
    size_t stride = 1;
    for (; row + stride < length && htk_calendar_step(calendar, dates[row + stride]) == step;
         stride *= 2)
        row += stride;
    while (stride /= 2)
        if (row + stride < length && htk_calendar_step(calendar, dates[row + stride]) == step)
            row += stride;
    return row + 1;
}

int64_t htk_number_steps(htk_steps steps, const htk_partition *partition, const int64_t *dates,
                         int64_t *times) {
    size_t length = partition->header.length;
    size_t row = (size_t)HTK_MAX(steps.from - partition->base, 0);
    if (times) memset(times, 0, row * sizeof *times);
    int64_t number = partition->first_step - 1;
    for (size_t end; row < length; row = end) {
        int64_t step = htk_calendar_step(steps.calendar, dates[row]);
        end = end_of_step(steps.calendar, dates, row, length, step);
        if (steps.busy)
            number = (int64_t)htk_last_up_to(steps.busy, sizeof step, steps.busy_count, step);
        number++;
        for (size_t i = row; times && i < end; i++) times[i] = number * steps.calendar->step;
    }
    return number;
}
