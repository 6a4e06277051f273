/* The top-k list against sorting everything that it was offered. */
#include "search/toplist.h"
#include "plain.h"

#define OFFERS 400
#define LONGEST 300 /* past the lengths that fit in a sort key */

typedef struct {
    int64_t support, serial;
    uint32_t length, items[LONGEST];
} plain_itemset;

static plain_itemset offered[OFFERS];

static int compare(const void *left, const void *right) {
    const plain_itemset *a = left, *b = right;
    if (a->support != b->support) return a->support > b->support ? -1 : 1;
    if (a->length != b->length) return a->length < b->length ? -1 : 1;
    for (size_t i = 0; i < a->length; i++)
        if (a->items[i] != b->items[i]) return a->items[i] < b->items[i] ? -1 : 1;
    return 0;
}

/* Itemsets share a long start, so that ties are broken far into them. */
static void make_itemset(plain_itemset *itemset, uint32_t shared, uint32_t step, int64_t support) {
    itemset->support = support;
    itemset->length = shared + 1 + below(5);
    for (uint32_t i = 0; i < itemset->length; i++)
        itemset->items[i] = i < shared ? i : (i ? itemset->items[i - 1] + 1 : 0) + below(step);
}

static void check_content(const htk_toplist *list, size_t count) {
    qsort(offered, count, sizeof *offered, compare);
    size_t kept = HTK_MIN(count, list->k);
    while (list->ties && kept < count && offered[kept].support == offered[kept - 1].support) kept++;
    CHECK(list->size == kept);
    CHECK(htk_toplist_threshold(list) == (count < list->k ? 0 : offered[list->k - 1].support));

    const htk_answer *answer = list->first, *previous = NULL;
    for (size_t i = 0; i < kept; i++, previous = answer, answer = answer->next) {
        CHECK(answer && answer->previous == previous);
        CHECK(answer->score == offered[i].support && answer->regularity == offered[i].serial);
        CHECK(answer->length == offered[i].length);
        CHECK(!memcmp(answer->items, offered[i].items, answer->length * sizeof *answer->items));
    }
    CHECK(!answer && list->last == previous);
}

static void check_one_list(htk_budget *budget) {
    uint32_t shared = below(3) ? below(4) : below(2) ? below(40) : 245 + below(20);
    uint32_t step = 4u << below(20), spread = 1u << below(7);
    unsigned item_bits = (unsigned)HTK_BIT_WIDTH(shared + 5 * step + 1);
    htk_toplist list = {.budget = budget, .ties = (int)below(2), .item_bits = item_bits};
    list.k = below(5) ? 1 + below(2u << below(8)) : SIZE_MAX;

    int64_t ceiling = (INT64_C(1) << 33 * below(2)) + 500;
    for (size_t count = 0; count < OFFERS;) {
        plain_itemset *itemset = &offered[count];
        make_itemset(itemset, shared, step, ceiling - below(spread));
        size_t twin = 0;
        while (compare(&offered[twin], itemset)) twin++;
        if (twin < count) continue;
        itemset->serial = (int64_t)count++;
        htk_rank rank = {itemset->support, itemset->serial, itemset->length, itemset->items};
        CHECK(htk_toplist_offer(&list, rank, NULL) == HTK_OK);
        if (below(50) && count < OFFERS) continue;

        CHECK(htk_toplist_merge(&list) == HTK_OK);
        check_content(&list, count);
        if (below(2)) htk_toplist_settle(&list, ceiling -= below(3), 0);
    }
    htk_toplist_release(&list);
}

int main(void) {
    htk_budget *budget = htk_budget_new(SIZE_MAX / 2);
    for (int round = 0; round < 400; round++) check_one_list(budget);
    CHECK(htk_budget_used(budget) == 0);
    htk_budget_free(budget);
    return 0;
}
