/* Does arithmetic on all the times of a batch. */
#include "base/budget.h"

int htk_rescale_times(int64_t *times, size_t count, int64_t multiplier, int64_t divisor,
                      int64_t shift) {
    int64_t most = HTK_MAX_TIME / multiplier;
    for (size_t i = 0; i < count; i++)
        if (times[i] != HTK_NEVER &&
            (times[i] > most || times[i] < -most || (divisor > 1 && times[i] % divisor)))
            return 0;
    for (size_t i = 0; i < count; i++)
        if (times[i] != HTK_NEVER)
            times[i] = (divisor > 1 ? times[i] / divisor : times[i] * multiplier) + shift;
    return 1;
}

size_t htk_time_range(const int64_t *times, size_t count, int64_t range[2]) {
    int64_t earliest = HTK_MAX_TIME, latest = HTK_NEVER;
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        if (times[i] == HTK_NEVER) continue;
        earliest = HTK_MIN(earliest, times[i]);
        latest = HTK_MAX(latest, times[i]);
        found++;
    }
    range[0] = earliest;
    range[1] = latest;
    return found;
}
