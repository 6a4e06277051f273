#include "search/frontier.h"

#define MOST_KEPT_RECORDS 65536 /* Room to sort more is given back after its use. */

void htk_frontier_release(htk_frontier *frontier) {
    htk_arena_release(frontier->budget, &frontier->arena);
    HTK_DISCARD(frontier->budget, frontier->heap);
    HTK_DISCARD(frontier->budget, frontier->sorting);
}

htk_family *htk_family_new(htk_frontier *frontier, htk_items items, htk_items options,
                           uint32_t size) {
    size_t head =
        offsetof(htk_family, items) + (items.size + (size_t)options.size) * sizeof *items.at;
    head = HTK_ROUND_UP(head, sizeof(int64_t));
    htk_family *family =
        htk_arena_take(frontier->budget, &frontier->arena, head + size * sizeof(htk_member));
    if (!family) return NULL;
    *family = (htk_family){.members = (htk_member *)(void *)((char *)family + head),
                           .size = size,
                           .reach = HTK_MAX(items.size + 1, frontier->min_length),
                           .length = items.size,
                           .options = options.size};
    for (uint32_t i = 0; i < items.size; i++) family->items[i] = items.at[i];
    for (uint32_t i = 0; i < options.size; i++) family->items[items.size + i] = options.at[i];
    return family;
}

/* A family in the heap is keyed by its next member: its support, then the length of the shortest
 * answer that it can lead to (in the top byte, as far as that fits), then its first items. */
static htk_keyed key_for(const htk_frontier *frontier, htk_family *family, htk_member member) {
    if (frontier->by_level) return (htk_keyed){family->depth, ~family->path, family};
    uint32_t items[64 + 1];
    uint32_t length =
        htk_insert_item(items, family->items, HTK_MIN(family->length, 64), member.item);
    return (htk_keyed){~(uint64_t)member.support,
                       htk_pack_rank(family->reach, items, length, frontier->item_bits), family};
}

/* Among equal keys the longer family comes first, so that under a min_length an answer is reached
 * at once. */
static inline int comes_before(const htk_keyed *a, const htk_keyed *b) {
    if (HTK_LIKELY((a->major ^ b->major) | (a->minor ^ b->minor))) return htk_keyed_before(a, b);
    return ((const htk_family *)a->value)->length > ((const htk_family *)b->value)->length;
}

HTK_DEFINE_HEAP(htk_keyed, comes_before)

htk_status htk_family_sort(htk_frontier *frontier, htk_family *family, int64_t threshold) {
    if (family->is_sorted) return HTK_OK;
    HTK_TRY(HTK_RESERVE(frontier->budget, frontier->sorting, 2 * (size_t)family->size + 1));
    htk_keyed *records = frontier->sorting.at;
    uint32_t count = 0;
    for (const htk_member *at = family->members; at < family->members + family->size; at++)
        if (at->support >= threshold)
            records[count++] =
                (htk_keyed){~(uint64_t)at->support, ~((uint64_t)at->item << 32 | at->flags), NULL};
    htk_sort(records, records + count, count);
    for (uint32_t i = 0; i < count; i++)
        family->members[i] =
            (htk_member){(int64_t)~records[i].major, (uint32_t)(~records[i].minor >> 32),
                         (uint32_t)~records[i].minor};
    family->size = count;
    family->is_sorted = 1;
    if (frontier->sorting.capacity > MOST_KEPT_RECORDS)
        HTK_DISCARD(frontier->budget, frontier->sorting);
    return HTK_OK;
}

htk_status htk_frontier_add(htk_frontier *frontier, htk_family *family) {
    /* A member with too few before it cannot lead to min_length. */
    uint64_t reach = (uint64_t)family->length + family->options + 1 + family->next;
    if (reach < frontier->min_length) family->next += (uint32_t)(frontier->min_length - reach);
    if (family->next >= family->size) return HTK_OK;
    family->unaccounted = family->next;
    HTK_TRY(HTK_RESERVE(frontier->budget, frontier->heap, frontier->heap.size + 1));
    if (family->next) HTK_TRY(htk_family_sort(frontier, family, 0));
    htk_member best = family->members[family->next];
    for (const htk_member *at = family->members + family->next; at < family->members + family->size;
         at++)
        if (at->support > best.support || (at->support == best.support && at->item < best.item))
            best = *at;
    sift_up(frontier->heap.at, frontier->heap.size++, key_for(frontier, family, best));
    return HTK_OK;
}

int64_t htk_frontier_support(const htk_frontier *frontier) {
    return frontier->heap.size && !frontier->by_level ? (int64_t)~frontier->heap.at[0].major : 0;
}

htk_family *htk_frontier_peek(const htk_frontier *frontier) {
    return frontier->heap.size ? frontier->heap.at[0].value : NULL;
}

static void start_run(htk_family *family) {
    family->run_begin = family->run_end++;
    while (family->run_end < family->size &&
           family->members[family->run_end].support == family->members[family->run_begin].support)
        family->run_end++;
    family->next = family->run_end - 1;
}

htk_status htk_frontier_take(htk_frontier *frontier, int64_t threshold, uint32_t *member) {
    htk_family *family = htk_frontier_peek(frontier);
    if (!family->run_end) {
        HTK_TRY(
            htk_family_sort(frontier, family, HTK_MIN(threshold, htk_frontier_support(frontier))));
        family->run_end = family->next;
        start_run(family);
    }
    *member = family->next;
    if (family->next > family->run_begin) {
        family->next--;
    } else if (family->run_end < family->size &&
               family->members[family->run_end].support >= threshold) {
        start_run(family);
    } else {
        frontier->heap.size--;
        sift_down(frontier->heap.at, frontier->heap.size, frontier->heap.at[frontier->heap.size]);
        return HTK_OK;
    }
    sift_down(frontier->heap.at, frontier->heap.size,
              key_for(frontier, family, family->members[family->next]));
    return HTK_OK;
}
