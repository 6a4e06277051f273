/* Shares the scanner's insides with its fast paths, which are in baskets.c. */
#pragma once

#include "store/miner.h"
#include "text/records.h"

struct htk_scanner {
    htk_budget *budget;
    htk_miner *miner;
    htk_dialect dialect;

    /* The dictionary is the miner's own, unless that could change under us: then labels get ids in
     * `private`, which htk_scanner_take translates. A closed dictionary no longer changes. */
    htk_dictionary *dictionary;
    htk_dictionary private;
    int admit;
    HTK_VECTOR(uint32_t) translation;

    htk_records *records; /* Plain words need none, so it is NULL for them. */

    HTK_VECTOR(char) group_label;

    htk_rows rows;
    htk_builder builder;
    htk_partition draft; /* It is made of `rows`, if they are enough for their own partition. */
};

/* Splits whitespace-separated lines into scanner->rows. The text ends in a line end, and spaces
 * follow it. */
htk_status htk_scan_words(htk_scanner *scanner, const char *text, size_t size,
                          htk_scan_report *report);
/* Reads all of scanner->records' text, if every cell is an item. */
htk_status htk_scan_baskets(htk_scanner *scanner, htk_scan_report *report);
