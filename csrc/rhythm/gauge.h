/* Measures the summaries and rhythms of given itemsets, many in each pass over the partitions. */
#pragma once

#include "base/period.h"
#include "count/workbench.h"

/* A recurrence is an itemset, with how it recurs. */
typedef struct {
    const uint32_t *items; /* These are ids. */
    uint32_t length;
    htk_summary summary;
    htk_rhythm rhythm;
    int64_t last_seen; /* This is a date, where summary.last is a time. */
    htk_weeks *weeks;  /* Unless it is NULL, the gauge marks the occurrences here. */
} htk_recurrence;

/* A probe puts one itemset's gaps into an array or, if memory is short, through a sieve. */
typedef struct {
    htk_recurrence *itemset;
    int64_t previous, seen; /* These are the last time and the count so far in this pass. */
    int64_t *gaps;
    htk_sieve *sieve;
} htk_probe;

/* A new gauge is all zero, except for its budget, which must be a pool, its miner and its span. */
typedef struct {
    htk_budget *budget;
    const htk_miner *miner;
    htk_span span;
    const htk_calendar *local; /* The weeks are marked in this local time. */
    HTK_VECTOR(htk_probe) probes;
    HTK_VECTOR(int64_t) store; /* This holds the probes' gaps and sieves. */
    HTK_VECTOR(int32_t) tids;

    /* Single items are read straight from each partition's directory. */
    htk_view view;
    HTK_VECTOR(uint32_t) probe_of; /* This gives an id's probe, from 1, or else 0. */

    /* Longer itemsets are intersected. The workbench's items are the ids themselves. */
    htk_workbench bench;
    HTK_VECTOR(uint32_t) ids;
    htk_scratch rooms[3];
} htk_gauge;

/* In both of these the itemsets are distinct and of one length. Neighbours that differ only in
 * their last item share the work for the rest. */

/* Fills in the summaries, which were zero, of at least one itemset of two items or more. */
htk_status htk_gauge_summaries(htk_gauge *gauge, htk_recurrence *itemsets, size_t count);
/* Fills in the rhythms, which were zero, of itemsets whose summaries are known. */
htk_status htk_gauge_rhythms(htk_gauge *gauge, htk_recurrence *const *itemsets, size_t count);
