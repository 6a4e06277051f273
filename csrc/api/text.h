/* Reads text into a miner. */

#define HTK_TEXT_PADDING 128

typedef enum {
    HTK_WORDS, /* Cells are parted by runs of whitespace. */
    /* `delimiter` parts cells, which may be quoted and are trimmed. A line break reads as " ". */
    HTK_CSV,
    HTK_SPMF,  /* Words come with comments, @ITEM names, and a last "|time" or ":utilities". */
    HTK_JOINED /* Cells end in HTK_JOINT, unquoted. A line without one is blank or bad. */
} htk_syntax;

#define HTK_JOINT 30
#define HTK_FIELD_END 31

/* A role says what a column holds. A column with no role is skipped. */
typedef enum {
    HTK_ROLE_ITEM = 1,
    HTK_ROLE_FLAG = 2,      /* A true or positive cell makes the column's name an item. */
    HTK_ROLE_FIELD = 4,     /* See htk_table_reader. */
    HTK_ROLE_ATTRIBUTE = 8, /* The item is NAME=CELL. A nameless column gives its number. */
    HTK_ROLE_GROUP = 16     /* A row in which it is empty is skipped. */
} htk_role;

typedef enum {
    HTK_QUOTES_TRUSTED,
    HTK_QUOTES_DOUBTED, /* A quoted cell that seems to hold whole rows is a fault. */
    HTK_QUOTES_AS_TEXT
} htk_quotes;

/* All zero is whitespace-separated items. What it points to must outlive whatever is given it. */
typedef struct {
    int keep_blank; /* A blank line is an empty transaction. */
    htk_syntax syntax;
    uint8_t delimiter;
    uint8_t item_separator; /* Unless it is 0, an item cell is a list. */
    const uint8_t *roles;   /* The first `columns` cells have these. Later ones are items. */
    size_t columns;
    /* Unless NULL, this has `columns` names, each ending in a zero byte, then 8 readable bytes.
     * Flags need them. A row that repeats them is skipped. */
    const char *names;
    int rectangular;    /* A row with fewer cells, or more that are not empty, is bad. */
    int skip_bad_rows;  /* Count a bad row, and go on. */
    uint8_t number_tag; /* Unless 0, items are integers, keyed as by htk_miner_intern_number. */
    htk_quotes quotes;
    int respelled; /* Labels are replaced on their way in: see htk_scanner_take. */
} htk_dialect;

typedef enum {
    HTK_TEXT_FINE,
    HTK_TEXT_LONG_LABEL,
    HTK_TEXT_OPEN_QUOTE,
    HTK_TEXT_LATE_NAME,    /* An @ITEM line names an item that is already in use. */
    HTK_TEXT_OTHER_HEADER, /* A table's header comes again, in another order. */
    HTK_TEXT_RAGGED,       /* This one and those after it are bad rows. */
    HTK_TEXT_ZERO_BYTE,
    HTK_TEXT_BAD_FLAG
} htk_text_fault;

typedef struct {
    int64_t lines; /* So many were read in full. A fault is on the next one. */
    int64_t rows;
    int64_t blank_lines, bad_rows, headers, ungrouped; /* These were skipped. */
    htk_text_fault fault;
    size_t offset;  /* The faulty row starts here. */
    size_t column;  /* It is the faulty cell's index, a ragged row's length or a quote's lines. */
    char value[48]; /* The faulty cell starts with this. */
} htk_scan_report;

/* Returns the size of the whole rows at the start of `text`. A last carriage return ends none. */
size_t htk_text_cut(const htk_dialect *dialect, const char *text, size_t size);
/* Tells whether the text is sure to be UTF-8 in NFC, with no no-break space. */
int htk_text_is_settled(const char *text, size_t size);
/* Finds the text labels with ids in [first, end) that may change if case and spacing are folded.
 * Returns their total size. Unless NULL, `text` gets them, each followed by a zero byte. */
size_t htk_miner_foldable_labels(const htk_miner *miner, size_t first, size_t end, char *text);

/* A longer line is hashed as several. */
#define HTK_HASHED_LINE 65536

typedef struct {
    uint64_t digest; /* It covers every line so far. Start with 0. */
    size_t size;     /* The last text's whole lines have this size. */
} htk_hashed;

/* Gives each whole line a hash, whether it ends in LF or CRLF, and returns how many there are.
 * `text` has 8 readable bytes after it. */
size_t htk_hash_lines(const char *text, size_t size, uint32_t *hashes, htk_hashed *hashed);
/* Hashes a batch's `count` lines, each with its time, its group and its items in any order. With
 * `apart`, each item has a hash, and so has a line with none. Returns how many there are. `text`
 * has 8 readable bytes after it. */
size_t htk_hash_rows(const char *text, size_t size, const int64_t *times, size_t count, int apart,
                     int64_t *hashes);

typedef struct htk_scanner htk_scanner;

/* With `alone` zero, htk_scanner_read may run while other scanners read or are taken from. SPMF
 * names are known only to the scanner that read them. */
htk_status htk_scanner_new(htk_miner *miner, const htk_dialect *dialect, int alone,
                           htk_scanner **scanner);
/* Reads whole lines. The scanner may overwrite `text` and the HTK_TEXT_PADDING bytes after it.
 * After HTK_BAD_TEXT the rows before the fault can still be taken. */
htk_status htk_scanner_read(htk_scanner *scanner, char *text, size_t size, htk_scan_report *report);
/* Gives a timed miner's scanner the times of the lines, before each htk_scanner_read. No line may
 * be skipped, and the times must not decrease, unless the miner has a hold. */
htk_status htk_scanner_set_times(htk_scanner *scanner, const htk_timed_rows *rows);
/* Under `respelled`, gives the labels that were read, as htk_miner_foldable_labels does. */
size_t htk_scanner_labels(const htk_scanner *scanner, char *text);
/* Adds what was read to the miner: all of it or nothing, or through a hold the rows before a
 * failure. Take from one scanner at a time, in stream order. `spellings` is NULL, or what stands
 * for each of those labels, and then 8 readable bytes. */
htk_status htk_scanner_take(htk_scanner *scanner, const char *spellings);

/* ---- Tables ---- */

/* Rewrites a table with a line for each row, which ends in its items, each with HTK_JOINT after it.
 * For a batch, the group comes first: see htk_timed_rows. For a database, the row's place and its
 * fields do, each ending in HTK_FIELD_END. */
typedef struct htk_table_reader htk_table_reader;

typedef struct {
    const size_t *times; /* These columns make up a row's time, and must outlive the reader. */
    size_t time_count;   /* It is 0 if the lines are for a database. */
    int merge; /* Alike neighbours share a line, which for a database has an empty item between. */
} htk_table_layout;

/* A block has become this, which is valid until the next is read. */
typedef struct {
    const char *text;
    const char *times;     /* For a batch, a line has each row's time as it is written. */
    const int64_t *places; /* For a batch, each is `first_place` plus the lines before its row. */
    size_t text_size, times_size, count;
} htk_table_block;

htk_status htk_table_reader_new(htk_budget *budget, const htk_dialect *dialect,
                                const htk_table_layout *layout, htk_table_reader **reader);
/* Takes `text` as htk_scanner_read does. */
htk_status htk_table_reader_read(htk_table_reader *reader, char *text, size_t size,
                                 int64_t first_place, htk_scan_report *report,
                                 htk_table_block *block);

typedef enum {
    HTK_WHOLE_NUMBERS,
    HTK_MILLIONTHS, /* Numbers are multiplied by a million. */
    HTK_NAIVE_DATES,
    HTK_ZONED_DATES /* Dates are ISO 8601, and become microseconds. */
} htk_time_spelling;

/* Reads a time from each of `count` whole lines, with the seconds by which its zone is ahead of
 * UTC. One that is not spelled that way becomes HTK_NEVER. Returns how many did. */
size_t htk_read_times(const char *text, size_t size, htk_time_spelling spelling, int64_t *times,
                      int32_t *offsets, size_t count);
