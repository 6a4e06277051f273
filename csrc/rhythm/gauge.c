#include "rhythm/gauge.h"

#define MOST_STORE_BYTES ((size_t)64 << 20)
#define SIEVE_WORDS (sizeof(htk_sieve) / sizeof(int64_t))

/* The first occurrence gives a gap of 0, which counts for nothing. */
static void take_gaps(htk_probe *probe, htk_clock clock, const int32_t *tids, size_t count) {
    int64_t *gaps = probe->gaps + probe->seen;
    int64_t previous = probe->seen ? probe->previous : htk_clock_time(clock, tids[0]);
    for (size_t i = 0; i < count; i++) {
        int64_t time = htk_clock_time(clock, tids[i]);
        gaps[i] = time - previous;
        previous = time;
    }
    probe->previous = previous;
}

/* Shows a probe its tids in one partition. Without room for gaps it gathers the summary. */
static htk_status show(htk_gauge *gauge, htk_probe *probe, const htk_partition *partition,
                       const htk_view *view, htk_tidset set) {
    const htk_kernels *kernels = gauge->miner->kernels;
    htk_summary *summary = &probe->itemset->summary;
    if (!set.count) return HTK_OK;
    if (!probe->gaps && !probe->sieve) {
        htk_summary_join(summary,
                         htk_tidset_summarize(kernels, set, view->clock, summary->longest));
        return HTK_OK;
    }
    HTK_TRY(HTK_RESERVE(gauge->budget, gauge->tids, set.count + HTK_SLACK));
    const int32_t *tids = htk_tidset_list(kernels, set, gauge->tids.at), *end = tids + set.count;
    while (tids < end && partition->base + *tids <= gauge->span.from) tids++;
    if (tids == end) return HTK_OK;
    if (probe->seen + (end - tids) > summary->support) return HTK_INVALID;

    probe->itemset->last_seen = htk_clock_time(view->dates, end[-1]);
    for (const int32_t *tid = tids; probe->itemset->weeks && tid < end; tid++)
        htk_weeks_mark(probe->itemset->weeks,
                       htk_calendar_step(gauge->local, htk_clock_time(view->clock, *tid)));
    if (probe->gaps)
        take_gaps(probe, view->clock, tids, (size_t)(end - tids));
    else
        htk_sieve_add(probe->sieve, view->clock, tids, (size_t)(end - tids));
    probe->seen += end - tids;
    return HTK_OK;
}

static htk_status show_items(htk_gauge *gauge, const htk_partition *partition) {
    htk_view *view = &gauge->view;
    HTK_TRY(
        htk_view_open(gauge->budget, view, &gauge->miner->store, partition, gauge->probe_of.at));
    for (size_t i = 0; i < view->entries; i++) {
        uint32_t probe = gauge->probe_of.at[view->directory[i].id];
        if (probe)
            HTK_TRY(show(gauge, &gauge->probes.at[probe - 1], partition, view,
                         htk_block_tidset(view->block, view->directory[i])));
    }
    return HTK_OK;
}

static htk_status show_itemsets(htk_gauge *gauge, const htk_partition *partition) {
    htk_workbench *bench = &gauge->bench;
    HTK_TRY(htk_workbench_open(bench, partition, gauge->span.from, gauge->span.to));
    const uint32_t *stem_items = NULL;
    htk_tidset stem = bench->range, set;
    for (htk_probe *probe = gauge->probes.at; probe < gauge->probes.at + gauge->probes.size;
         probe++) {
        const uint32_t *items = probe->itemset->items, last = probe->itemset->length - 1;
        if (!stem_items || memcmp(stem_items, items, last * sizeof *items)) {
            stem_items = items;
            stem = bench->range;
            for (uint32_t i = 0; i < last; i++)
                HTK_TRY(
                    htk_workbench_intersect(bench, stem, items[i], &gauge->rooms[i % 2], &stem));
        }
        HTK_TRY(htk_workbench_intersect(bench, stem, items[last], &gauge->rooms[2], &set));
        HTK_TRY(show(gauge, probe, partition, &bench->view, set));
    }
    return HTK_OK;
}

static htk_status ready_workbench(htk_gauge *gauge) {
    const htk_miner *miner = gauge->miner;
    if (!gauge->bench.miner) {
        HTK_TRY(HTK_RESERVE(gauge->budget, gauge->ids, miner->state.ids));
        for (uint32_t id = 0; id < miner->state.ids; id++) gauge->ids.at[id] = id;
        gauge->bench.budget = gauge->budget;
        HTK_TRY(htk_workbench_init(&gauge->bench, miner, gauge->ids.at, miner->state.ids));
    }
    htk_workbench_forget_items(&gauge->bench);
    for (size_t i = 0; i < gauge->probes.size; i++) {
        const htk_recurrence *itemset = gauge->probes.at[i].itemset;
        for (uint32_t at = 0; at < itemset->length; at++)
            htk_workbench_use(&gauge->bench, itemset->items[at]);
    }
    return HTK_OK;
}

/* Shows every probe all of its occurrences. There is at least one probe. */
static htk_status pass(htk_gauge *gauge) {
    const htk_miner *miner = gauge->miner;
    const htk_probe *probes = gauge->probes.at;
    int direct = probes->itemset->length == 1;
    HTK_TRY(direct ? HTK_EXTEND(gauge->budget, gauge->probe_of, miner->state.ids)
                   : ready_workbench(gauge));
    for (uint32_t i = 0; direct && i < gauge->probes.size; i++)
        gauge->probe_of.at[probes[i].itemset->items[0]] = i + 1;
    const htk_partition *partition;
    for (size_t i = htk_miner_partition_after(miner, gauge->span.from);
         (partition = htk_miner_partition(miner, i)); i++)
        HTK_TRY(direct ? show_items(gauge, partition) : show_itemsets(gauge, partition));
    for (size_t i = 0; direct && i < gauge->probes.size; i++)
        gauge->probe_of.at[probes[i].itemset->items[0]] = 0;
    return HTK_OK;
}

htk_status htk_gauge_summaries(htk_gauge *gauge, htk_recurrence *itemsets, size_t count) {
    HTK_TRY(HTK_RESERVE(gauge->budget, gauge->probes, count));
    for (size_t i = 0; i < count; i++) gauge->probes.at[i] = (htk_probe){.itemset = &itemsets[i]};
    gauge->probes.size = count;
    return pass(gauge);
}

/* Makes passes over the stream until every probe has its rhythm. */
static htk_status run_probes(htk_gauge *gauge) {
    while (gauge->probes.size) {
        HTK_TRY(pass(gauge));
        size_t left = 0;
        for (size_t i = 0; i < gauge->probes.size; i++) {
            htk_probe probe = gauge->probes.at[i];
            if (probe.seen != probe.itemset->summary.support) return HTK_INVALID;
            if (probe.gaps)
                probe.itemset->rhythm = htk_rhythm_of(probe.gaps, (size_t)probe.seen);
            else if (htk_sieve_end_pass(probe.sieve))
                probe.itemset->rhythm = probe.sieve->rhythm;
            else
                gauge->probes.at[left++] = (htk_probe){probe.itemset, 0, 0, NULL, probe.sieve};
        }
        gauge->probes.size = left;
    }
    return HTK_OK;
}

/* Returns the room that a probe takes. An itemset with no gap has no rhythm, and needs none. */
static size_t words_for(const htk_recurrence *itemset, size_t most) {
    return itemset->summary.longest ? HTK_MIN((size_t)itemset->summary.support, most) : 0;
}

htk_status htk_gauge_rhythms(htk_gauge *gauge, htk_recurrence *const *itemsets, size_t count) {
    htk_budget *budget = gauge->budget;
    HTK_TRY(HTK_RESERVE(budget, gauge->probes, count));
    size_t limit = htk_budget_limit(budget),
           spare = limit - HTK_MIN(limit, htk_budget_used(budget));
    size_t room = HTK_MIN(spare / 4, MOST_STORE_BYTES) / sizeof(int64_t), words = 0;
    room = HTK_MAX(HTK_MAX(room, gauge->store.capacity), SIEVE_WORDS);
    for (size_t i = 0; i < count; i++) words += words_for(itemsets[i], SIZE_MAX);
    /* With sieves, the number of passes grows with the itemsets, not with the stream. */
    size_t most = words <= room ? SIZE_MAX : SIEVE_WORDS;
    words = 0;
    for (size_t i = 0; i < count; i++) words += words_for(itemsets[i], most);
    room = HTK_MIN(room, words);
    if (room > gauge->store.capacity) HTK_DISCARD(budget, gauge->store); /* This saves a copy. */
    HTK_TRY(HTK_RESERVE(budget, gauge->store, room));

    gauge->probes.size = 0;
    for (size_t i = 0, used = 0; i < count; i++, used += words) {
        htk_probe probe = {itemsets[i], 0, 0, NULL, NULL};
        if (!(words = words_for(itemsets[i], most))) continue;
        if (used + words > room) {
            HTK_TRY(run_probes(gauge));
            used = 0;
        }
        if (words == (size_t)itemsets[i]->summary.support) {
            probe.gaps = gauge->store.at + used;
        } else {
            probe.sieve = (htk_sieve *)(void *)(gauge->store.at + used);
            htk_sieve_begin(probe.sieve, itemsets[i]->summary.longest);
        }
        gauge->probes.at[gauge->probes.size++] = probe;
    }
    return run_probes(gauge);
}
