#include "base/summary.h"

void htk_summaries_join(htk_summary *into, const uint32_t *places, const htk_summary *later,
                        size_t count, int64_t shift) {
    for (size_t i = 0; i < count; i++)
        htk_summary_join(&into[places[i]], htk_summary_shifted(later[i], shift));
}

void htk_summaries_pick(htk_summary *into, const htk_summary *from, const uint32_t *places,
                        size_t count) {
    for (size_t i = 0; i < count; i++) into[i] = from[places[i]];
}

int64_t htk_summary_regularity(const htk_summary *summary, int64_t start, int64_t end) {
    return htk_regularity(summary, start, end);
}
