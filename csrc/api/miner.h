/* Feeds a miner, and moves its content into another. */

typedef enum { HTK_ISA_BEST, HTK_ISA_PORTABLE, HTK_ISA_AVX2, HTK_ISA_AVX512 } htk_isa;
typedef enum { HTK_NORMAL = 1, HTK_INTERVAL = 2, HTK_BITMAP = 4 } htk_form;

#define HTK_DIRECT_BY_COST -1

/* An engine says how the work is done. No answer depends on it. */
typedef struct {
    htk_isa isa;
    uint32_t forms;            /* These htk_form bits are allowed. One must be an array form. */
    uint32_t partition_length; /* 0 lets the miner choose. */
    int direct_length;         /* Itemsets up to this length are counted directly, or by cost. */
    int early_stop;            /* Stop counting a candidate that cannot reach the k-th support. */
    uint64_t hash_seed;        /* Make it random, so that labels cannot be built to collide. */
    size_t keep_bytes;         /* No item is dropped until the stream takes this much. */
} htk_engine;

/* These settings say what the stream means. A zero switches one off. */
typedef struct {
    int timed;
    int64_t max_gap;     /* A longer gap drops an item, except under a window or `every`. */
    int64_t window_rows; /* Only this many of the newest transactions count. */
    int64_t window_time; /* Only those less than this much older than the newest count. */
    int64_t every;       /* Times are floored to multiples, and equal ones are one transaction. */
    int64_t anchor;      /* The multiples are counted from here. */
    int local;           /* Buckets are cut, and then stored, in local time: see htk_shift. */
    int apart;           /* Under `every`, equal times stay apart, as their groups may differ. */
    int whole_days;      /* A time of day is refused, as HTK_MIXED_ZONES. */
} htk_stream;

typedef struct {
    int64_t transactions;
    int64_t finalized; /* Transactions up to here are in partitions, and the rest are open. */
    int64_t expired;   /* Transactions up to here have left the window and are forgotten. */
    int64_t origin;    /* The first transaction has this time. It is 0 in an untimed stream. */
    int64_t newest;    /* This is the last time, as it was given. */
    int64_t last;      /* The last transaction has this time: under `every`, its bucket. */
    int64_t closed_at; /* If it is `closed`, new labels were ignored after this time. */
    int closed;
    int fractions;       /* Some time was no multiple of a million. */
    int sweep_due;       /* See htk_miner_sweep. */
    uint32_t ids;        /* Every id is below this. */
    uint64_t appends;    /* So many calls added transactions. */
    uint64_t partitions; /* So many finalized ones are held. */
    uint64_t spilled;    /* The spill file has so many bytes. */
    uint64_t open_ids;   /* htk_miner_open_rows gives so many ids. */
} htk_state;

/* Two ids belong to no label. HTK_END closes each row, so its summary is the stream's own. */
#define HTK_END 0
#define HTK_IGNORED 1
#define HTK_FIRST_ID 2

typedef enum {
    HTK_TRACKED,
    HTK_DROPPED, /* Its tidsets are incomplete from `since` on, but its summary is exact. */
    HTK_UNKNOWN  /* A joined shard ignored it from `since` on: its summary is incomplete too. */
} htk_tracking;

/* Checkpoints hold it as it is, so its layout must not change. */
typedef struct {
    htk_summary summary; /* It covers the finalized partitions. */
    int64_t since;
    int64_t tracking; /* This is an htk_tracking. */
} htk_item;

typedef struct htk_miner htk_miner;

int htk_isa_supported(htk_isa isa);

htk_status htk_miner_new(htk_budget *budget, const htk_engine *engine, htk_miner **miner);
/* Call this only before the first transaction. */
htk_status htk_miner_configure(htk_miner *miner, const htk_engine *engine,
                               const htk_stream *stream);
/* The state is valid, and kept up to date, for the miner's lifetime. */
const htk_state *htk_miner_state(const htk_miner *miner);

/* A number's label is its 6 low bytes (8 unless 0 <= number < 2^48), lowest first, then `tag`.
 * Its id is HTK_IGNORED if it is unknown, and the miner has stopped admitting. */
htk_status htk_miner_intern_number(htk_miner *miner, int64_t number, uint8_t tag, uint32_t *id);
/* Returns the labels' total size. Unless NULL, `sizes` gets each, or UINT32_MAX if it is unused. */
size_t htk_miner_labels(const htk_miner *miner, const uint32_t *ids, size_t count, uint32_t *sizes);
/* Puts ids nearly in label order, by size and first bytes. `room` has 48 bytes for each. */
void htk_miner_presort(const htk_miner *miner, uint32_t *ids, size_t count, void *room);
/* From now on unknown labels are ignored. */
void htk_miner_stop_admitting(htk_miner *miner);

/* Adds all of the rows or none. Each ends in HTK_END. `times` is NULL exactly when the stream is
 * untimed. Unless NULL, `offsets` has the seconds by which each time is ahead of UTC. */
htk_status htk_miner_append(htk_miner *miner, const uint32_t *ids, size_t id_count,
                            const int32_t *offsets, const int64_t *times, size_t rows);
/* From now on, the rows of scanners and of Python wait in the hold, which must outlive the miner's
 * use. Their times are multiplied there by `scale`: 1, or a million to leave room for fractions. */
void htk_miner_use_hold(htk_miner *miner, htk_hold *hold, int64_t scale);
/* Stores the rows that the hold has ready. After a failure, the first is the one at fault. */
htk_status htk_miner_release_held(htk_miner *miner);
/* Returns HTK_OK if rows with these times may come next. */
htk_status htk_miner_check_times(const htk_miner *miner, const int64_t *times,
                                 const int32_t *offsets, size_t rows);
/* Returns the time itself or, under `every`, the start of its bucket. */
int64_t htk_miner_stored_time(const htk_miner *miner, int64_t time, int32_t offset);
/* Returns the offsets that were appended, for a calendar of the stored times, unless those are
 * `local`. They are valid until the miner is next changed. */
const htk_shift *htk_miner_shifts(const htk_miner *miner, size_t *count);
/* Finalizes full partitions, forgets those that left the window, and spills while more than half
 * of the budget is in use. Call it after feeding and between rounds. A failure loses nothing. */
htk_status htk_miner_settle(htk_miner *miner);
/* Hands over an empty file, which the caller closes after freeing the miner. */
void htk_miner_spill_to(htk_miner *miner, int descriptor);
/* Frees the ids of labels that left the window and lists them in `released` (state.ids slots).
 * Call it when state.sweep_due is set and no id is on its way to htk_miner_append. */
htk_status htk_miner_sweep(htk_miner *miner, uint32_t *released, size_t *count);

/* ---- Moving one miner's content into another: shards and checkpoints ---- */

/* Returns state.ids items, which are valid until the miner is next changed. */
const htk_item *htk_miner_items(const htk_miner *miner);
/* Returns state.open_ids ids, each row ending in HTK_END, and gives the rows' times. */
const uint32_t *htk_miner_open_rows(const htk_miner *miner, const int64_t **times);
size_t htk_miner_partition_size(const htk_miner *miner, size_t index);
htk_status htk_miner_partition_copy(const htk_miner *miner, size_t index, void *bytes);

typedef struct {
    htk_state later;     /* The miner that is read has this state. */
    const uint32_t *ids; /* This gives our id for each of its ids. */
    int64_t time_scale;  /* Its times are multiplied by this. */
    int64_t shift;       /* htk_join_begin sets this. */
} htk_join;

/* Intern the later miner's labels, then call these in order: shifts, begin, items (ids `first`
 * onwards), each partition, and rows. Nothing that is passed in is trusted. The rows and their
 * times are overwritten. After a failure the miner may only be freed. */
htk_status htk_join_shifts(htk_miner *miner, const htk_shift *shifts, size_t count);
htk_status htk_join_begin(htk_miner *miner, htk_join *join);
htk_status htk_join_items(htk_miner *miner, const htk_join *join, const htk_item *items,
                          uint32_t first, uint32_t count);
htk_status htk_join_partition(htk_miner *miner, const htk_join *join, const void *bytes,
                              size_t size);
htk_status htk_join_rows(htk_miner *miner, const htk_join *join, uint32_t *ids, size_t id_count,
                         int64_t *times, size_t rows);
