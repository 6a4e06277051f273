/* Opens the miner's insides to the parts of the core that feed or read it. */
#pragma once

#include "base/calendar.h"
#include "base/criterion.h"
#include "store/builder.h"
#include "store/store.h"

/* This is a tally of the tids up to `to`, which holds for any limit up to `gap`. */
typedef struct {
    int64_t to, gap, words[HTK_WORDS(htk_tally)];
} htk_memo_entry;

struct htk_miner {
    htk_budget *budget; /* This is a pool, so what only reads the miner must not draw on it. */
    const htk_kernels *kernels;
    htk_engine engine;
    htk_stream stream; /* Its max_gap is 0 unless items are dropped. */
    htk_state state;
    int64_t dropping_gap; /* It is 0 in a small stream, then that max_gap. Scanners read it. */
    size_t stored_bytes;  /* All partitions so far took this much. */

    htk_dictionary dictionary;
    HTK_VECTOR(htk_item) items;
    size_t sweep_at; /* A sweep pays once the dictionary's records reach this size. */

    HTK_VECTOR(htk_shift) shifts;
    htk_store store;
    htk_hold *hold;     /* Unless it is NULL, rows wait there before they are stored. */
    int64_t hold_scale; /* So many of its ticks make one of the miner's. */
    htk_rows open;
    size_t newest_row; /* The last open row starts here. Only `every` needs this. */
    htk_builder builder;
    htk_partition snapshot; /* If it has memory, it is the open rows. `builder` has its columns. */
    htk_dictionary memo_keys; /* These are itemsets: see count/memo.c. */
    HTK_VECTOR(htk_memo_entry) memo;
};

/* Empties a miner that has no labels, for rows of ids below `ids`. It keeps its buffers. */
htk_status htk_miner_restart(htk_miner *miner, uint32_t ids);
/* Makes room for the items of labels that the dictionary has gained. */
htk_status htk_miner_cover_labels(htk_miner *miner);

static inline int htk_time_fits(int64_t time) {
    return time >= -HTK_MAX_TIME && time <= HTK_MAX_TIME;
}

static inline int htk_offset_fits(int32_t offset) { return offset > -86400 && offset < 86400; }

/* These write one row in place. The first returns room for `most` ids, or NULL. The ids must be
 * below state.ids, and none HTK_END. Until the row has ended, only labels may be added. */
uint32_t *htk_miner_begin_row(htk_miner *miner, size_t most);
htk_status htk_miner_end_row(htk_miner *miner, size_t length, int64_t time, int32_t offset);
/* A row ends in one of two ways: at once, or in the hold until htk_miner_release_held. */
htk_status htk_miner_store_row(htk_miner *miner, size_t length, int64_t time, int32_t offset);
htk_status htk_miner_hold_row(htk_miner *miner, const uint32_t *ids, size_t length, int64_t time,
                              int32_t offset);

/* Notes the offsets of rows that are about to be added. A failure notes none. */
htk_status htk_miner_note_offsets(htk_miner *miner, const int64_t *times, const int32_t *offsets,
                                  size_t rows);

/* Says how to build `rows`, whose ids are below `id_limit`, for this miner. */
htk_blueprint htk_miner_blueprint(const htk_miner *miner, const htk_rows *rows, size_t id_limit);
/* Makes a partition of the open rows, however few. */
htk_status htk_miner_finalize_open(htk_miner *miner);
/* Takes over a partition that follows every transaction so far, of which none may be open. A
 * builder, if given, has the columns to add to the items. A failure leaves it the caller's. */
htk_status htk_miner_adopt(htk_miner *miner, htk_partition *partition, const htk_builder *builder);

/* Returns the finalized partitions by index, then the snapshot, and after that NULL. */
const htk_partition *htk_miner_partition(const htk_miner *miner, size_t index);
/* Returns the index of the partition that holds the tid after `from`. */
size_t htk_miner_partition_after(const htk_miner *miner, int64_t from);
