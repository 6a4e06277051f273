// The core from C alone. In the project's folder:
//
//   cc -std=c99 -O2 -Icsrc examples/from_c.c csrc/[!p]*/*.c -o from_c && ./from_c
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "htkrimp.h"

enum { K = 5, MAX_GAP = 3, ITEMS = 4, ROWS = 8 };

/* Umbrellas sell more often than jam, but all at once. */
enum { BREAD, JAM, MILK, UMBRELLA };
static const char *const NAMES[ITEMS] = {"bread", "jam", "milk", "umbrella"};
static const int64_t BASKETS[ROWS][ITEMS] = {
    {MILK, UMBRELLA},
    {BREAD, MILK, UMBRELLA},
    {JAM, MILK, UMBRELLA},
    {BREAD, MILK, UMBRELLA},
    {BREAD},
    {JAM, MILK},
    {BREAD, MILK},
    {MILK},
};
static const uint32_t LENGTHS[ROWS] = {2, 3, 3, 3, 1, 2, 2, 1};

static void check(htk_status status) {
    if (status == HTK_OK) return;
    fprintf(stderr, "htkrimp failed with status %d\n", status);
    exit(1);
}

/* Also gives each item's id. */
static void feed(htk_miner *miner, uint32_t id_of[ITEMS]) {
    for (size_t row = 0; row < ROWS; row++) {
        uint32_t ids[ITEMS + 1], length = LENGTHS[row];
        for (size_t i = 0; i < length; i++) {
            check(htk_miner_intern_number(miner, BASKETS[row][i], 1, &ids[i]));
            id_of[BASKETS[row][i]] = ids[i];
        }
        ids[length] = HTK_END;
        check(htk_miner_append(miner, ids, length + 1, NULL, NULL, 1));
        check(htk_miner_settle(miner));
    }
}

static void run_rounds(htk_search *search, htk_counter *counter, htk_span span) {
    htk_batch batch;
    while (check(htk_search_next(search, &batch)), batch.words) {
        int64_t *tally = NULL;
        check(htk_counter_begin(counter, batch.words, span.from, span.to));
        while (!tally) check(htk_counter_step(counter, &tally));
        check(htk_search_absorb(search, tally));
    }
}

static void print_answers(const htk_search *search, const uint32_t *item_of_seed) {
    int64_t supports[K], regularities[K], bounds[K + 1];
    uint32_t seeds[K * ITEMS];
    check(htk_search_answers(search, supports, regularities, NULL, bounds, seeds));
    for (int64_t i = 0; i < htk_search_progress(search)->answers; i++) {
        for (int64_t j = bounds[i]; j < bounds[i + 1]; j++)
            printf("%s ", NAMES[item_of_seed[seeds[j]]]);
        printf("(support %lld, regularity %lld)\n", (long long)supports[i],
               (long long)regularities[i]);
    }
}

static void ask(htk_budget *budget, htk_miner *miner, const uint32_t id_of[ITEMS]) {
    htk_span span;
    check(htk_miner_prepare(miner, &span));
    htk_query query = {.items_are_answers = 1,
                       .criterion = htk_strict(span.start, span.end, MAX_GAP),
                       .k = K,
                       .transactions = span.to - span.from,
                       .max_length = ITEMS,
                       .tally_limit = 1 << 16};
    const htk_criterion *criterion = &query.criterion;
    size_t width = htk_tally_width(criterion), seeds;
    int64_t by_id[htk_miner_state(miner)->ids * width], by_item[ITEMS * width],
        by_seed[ITEMS * width];
    check(htk_miner_tally(miner, &span, criterion, by_id));
    /* In label order, which breaks ties. */
    htk_tallies_pick(criterion, by_item, by_id, id_of, ITEMS);

    uint32_t item_of_seed[ITEMS], id_of_seed[ITEMS];
    check(htk_select_seeds(budget, &query, by_item, ITEMS, item_of_seed, &seeds));
    htk_tallies_pick(criterion, by_seed, by_item, item_of_seed, seeds);
    for (size_t i = 0; i < seeds; i++) id_of_seed[i] = id_of[item_of_seed[i]];

    htk_search *search;
    htk_counter *counter;
    check(htk_search_new(budget, &query, by_seed, (uint32_t)seeds, &search));
    check(htk_counter_new(miner, id_of_seed, (uint32_t)seeds, &counter));
    run_rounds(search, counter, span);
    print_answers(search, item_of_seed);
    htk_free(counter);
    htk_free(search);
}

int main(void) {
    htk_budget *budget = htk_budget_new(64 << 20);
    check(budget ? HTK_OK : HTK_NO_MEMORY);
    htk_engine engine = {.forms = HTK_NORMAL | HTK_INTERVAL | HTK_BITMAP,
                         .direct_length = HTK_DIRECT_BY_COST,
                         .hash_seed = (uint64_t)time(NULL)}; /* a secret, if labels are hostile */
    htk_miner *miner;
    uint32_t id_of[ITEMS];
    check(htk_miner_new(budget, &engine, &miner));
    feed(miner, id_of);
    ask(budget, miner, id_of);
    htk_free(miner);
    htk_budget_free(budget);
    return 0;
}
