/* htkrimp finds the top-k regular-frequent itemsets of a transaction stream. This is the one header
 * to include, and its parts are in api/.
 *
 * Feed a miner (htk_miner_append, or a scanner for text), then query it:
 *
 *   htk_miner_tally       every item's tally, under a criterion
 *   htk_select_seeds      the items that can be part of an answer; put them in label order
 *   htk_search_next       a batch of candidates       \
 *   htk_counter_*         its tally over a tid range   > repeat until no batch is left
 *   htk_search_absorb     the tally goes back         /
 *   htk_search_answers    the result
 *
 * The core starts no threads, prints nothing and has no mutable globals. A handle serves one
 * thread at a time. Counters only read their miner, so several may run at once while it is not fed.
 * Call htk_free on a handle also if its _new function failed: it is then half made, or NULL.
 * Tids count from 1; a range (from, to] leaves out `from`. A time is a tick of the miner's clock,
 * and equals the tid when the stream has no times. */
#ifndef HTKRIMP_H
#define HTKRIMP_H

#include <stddef.h>
#include <stdint.h>

#define HTK_VERSION "0.2.0"

#ifdef __cplusplus
extern "C" {
#endif

/* Each part builds on those before it. CFFI reads them too, so they hold no #if. */
/* clang-format off */
#include "api/base.h"
#include "api/criterion.h"
#include "api/order.h"
#include "api/miner.h"
#include "api/text.h"
#include "api/json.h"
#include "api/span.h"
#include "api/search.h"
#include "api/count.h"
#include "api/rules.h"
#include "api/rhythm.h"
#include "api/groups.h"
#include "api/arrow.h"
#include "api/watch.h"
/* clang-format on */

#ifdef __cplusplus
}
#endif

#endif
