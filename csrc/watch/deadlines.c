/* Keeps the heap of deadlines. Each track knows its place, so that its deadline can move. */
#include "watch/monitor.h"

static void put(htk_monitor *monitor, size_t place, htk_deadline deadline) {
    monitor->heap.at[place] = deadline;
    monitor->tracks.at[deadline.id].place = (uint32_t)place + 1;
}

/* Fills the hole at `place`. */
static void settle(htk_monitor *monitor, size_t place, htk_deadline deadline) {
    const htk_deadline *heap = monitor->heap.at;
    for (; place && deadline.time < heap[(place - 1) / 2].time; place = (place - 1) / 2)
        put(monitor, place, heap[(place - 1) / 2]);
    for (size_t child; (child = 2 * place + 1) < monitor->heap.size; place = child) {
        if (child + 1 < monitor->heap.size && heap[child + 1].time < heap[child].time) child++;
        if (heap[child].time >= deadline.time) break;
        put(monitor, place, heap[child]);
    }
    put(monitor, place, deadline);
}

void htk_monitor_schedule(htk_monitor *monitor, uint32_t id) {
    htk_track *track = &monitor->tracks.at[id];
    int64_t forget_after = monitor->rules.forget_after;
    size_t place = track->place ? track->place - 1 : monitor->heap.size++;
    if (track->allowed && !track->silent && (!forget_after || track->allowed < forget_after)) {
        settle(monitor, place, (htk_deadline){track->last + track->allowed, id});
        return;
    }
    track->place = 0;
    if (place < --monitor->heap.size) settle(monitor, place, monitor->heap.at[monitor->heap.size]);
}
