/* The top-k list against sorting every itemset of every bundle that it was offered. */
#include "search/toplist.h"
#include "plain.h"

#define OFFERS 100
#define MOST_OPTIONS 4
#define LONGEST 300 /* past the lengths that fit in a sort key */

typedef struct {
    int64_t support, serial;
    uint32_t length, items[LONGEST];
} plain_itemset;

static plain_itemset offered[OFFERS << MOST_OPTIONS];
static const plain_itemset *ranked[OFFERS << MOST_OPTIONS];

static int compare(const void *left, const void *right) {
    const plain_itemset *a = *(const plain_itemset *const *)left;
    const plain_itemset *b = *(const plain_itemset *const *)right;
    if (a->support != b->support) return a->support > b->support ? -1 : 1;
    if (a->length != b->length) return a->length < b->length ? -1 : 1;
    for (size_t i = 0; i < a->length; i++)
        if (a->items[i] != b->items[i]) return a->items[i] < b->items[i] ? -1 : 1;
    return 0;
}

/* Itemsets share a long start, so that ties are broken far into them, and each bundle has a last
 * item of its own. Returns how many itemsets have been offered with these. */
static size_t offer_bundle(htk_toplist *list, size_t count, uint32_t shared, uint32_t step,
                           htk_figures figures) {
    uint32_t all[LONGEST], bits[LONGEST], items[LONGEST], optional[MOST_OPTIONS];
    uint32_t length = shared + 1 + below(7), size = 0, options = 0;
    for (uint32_t i = 0; i < length; i++) {
        all[i] = i < shared ? i : (i ? all[i - 1] + 1 : 0) + below(step);
        if (i == length - 1) all[i] = shared + 7 * step + (uint32_t)figures.regularity;
        bits[i] =
            i >= shared && i < length - 1 && options < MOST_OPTIONS && below(2) ? 1u << options : 0;
        *(bits[i] ? &optional[options++] : &items[size++]) = all[i];
    }
    htk_options choice = {{optional, options}, below(options + 1), 0};
    choice.most = choice.fewest + below(options - choice.fewest + 1);
    htk_bundle *bundle = htk_toplist_bundle(list, (htk_items){items, size}, choice, &figures);
    CHECK(bundle && htk_toplist_offer(list, bundle) == HTK_OK);

    for (uint32_t taken = 0; taken < 1u << options; taken++) {
        plain_itemset *itemset = &offered[count];
        *itemset = (plain_itemset){.support = figures.score, .serial = figures.regularity};
        for (uint32_t i = 0; i < length; i++)
            if (!bits[i] || bits[i] & taken) itemset->items[itemset->length++] = all[i];
        if (itemset->length >= size + choice.fewest && itemset->length <= size + choice.most)
            ranked[count++] = itemset;
    }
    return count;
}

static void check_content(const htk_toplist *list, size_t count) {
    qsort(ranked, count, sizeof *ranked, compare);
    size_t kept = HTK_MIN(count, list->k), length = 0;
    while (list->ties && kept < count && ranked[kept]->support == ranked[kept - 1]->support) kept++;
    for (size_t i = 0; i < kept; i++) length += ranked[i]->length;
    CHECK(list->amount.itemsets == (double)kept && list->amount.items == (double)length);
    CHECK(htk_toplist_threshold(list) == (count < list->k ? 0 : ranked[list->k - 1]->support));

    int64_t *scores = block(kept * sizeof *scores), *serials = block(kept * sizeof *serials);
    int64_t *bounds = block((kept + 1) * sizeof *bounds);
    uint32_t *items = block(length * sizeof *items);
    CHECK(htk_toplist_write(list, scores, serials, NULL, bounds, items) == HTK_OK);
    for (size_t i = 0; i < kept; i++) {
        CHECK(scores[i] == ranked[i]->support && serials[i] == ranked[i]->serial);
        CHECK(bounds[i + 1] - bounds[i] == ranked[i]->length);
        CHECK(!memcmp(items + bounds[i], ranked[i]->items, ranked[i]->length * sizeof *items));
    }
    free(scores), free(serials), free(bounds), free(items);
}

static void check_one_list(htk_budget *budget) {
    uint32_t shared = below(3) ? below(4) : below(2) ? below(40) : 245 + below(20);
    uint32_t step = 1u << below(below(2) ? 2 : 22), spread = 1u << below(7);
    unsigned item_bits = (unsigned)HTK_BIT_WIDTH(shared + 7 * step + OFFERS);
    htk_toplist list = {.budget = budget, .ties = (int)below(2), .item_bits = item_bits};
    list.k = below(5) ? 1 + below(2u << below(8)) : SIZE_MAX;

    int64_t ceiling = (INT64_C(1) << 33 * below(2)) + 500;
    size_t count = 0;
    for (int64_t serial = 0; serial < OFFERS; serial++) {
        htk_figures figures = {.score = ceiling - below(spread), .regularity = serial};
        count = offer_bundle(&list, count, shared, step, figures);
        if (below(15) && serial < OFFERS - 1) continue;

        CHECK(htk_toplist_merge(&list) == HTK_OK);
        check_content(&list, count);
        if (below(2)) CHECK(htk_toplist_compact(&list) == HTK_OK);
        ceiling -= below(3);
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
