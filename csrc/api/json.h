/* Rewrites JSON Lines as HTK_JOINED text, with just the values that are wanted. */

#define HTK_STEP 2 /* This byte parts the values of a list inside one cell. */

/* A kind says what a field may hold. Text is unescaped, numbers stay, null and NaN are empty. */
typedef enum {
    HTK_JSON_SINGLE = 1, /* The field is one value, which makes a cell. */
    HTK_JSON_ITEMS,      /* It may also be a list, whose values make a cell each. */
    HTK_JSON_STEPPED     /* It may also be a list, whose values make one cell. */
} htk_json_kind;

typedef enum {
    HTK_JSON_FINE,
    HTK_JSON_INVALID,
    HTK_JSON_UNLIKE, /* The line is not a list, or not an object. */
    HTK_JSON_MISSING,
    HTK_JSON_NESTED /* A list or an object stands where the field's kind allows none. */
} htk_json_fault;

typedef struct {
    /* Each field has its kind, its path and a zero byte. A path is keys with dots between them, and
     * goes through lists. The empty one is a line that is a list. */
    const char *fields;
    size_t count;
    int optional;      /* A missing field is empty. */
    int skip_bad_rows; /* A line with a fault becomes one that the scanner counts as bad. */
} htk_json_plan;

typedef struct {
    size_t written;
    int64_t lines; /* So many came before the fault. */
    htk_json_fault fault;
    size_t field;
} htk_json_report;

/* `text` ends in a line end, and `out` has room for `count * size` bytes. */
void htk_json_rewrite(const htk_json_plan *plan, const char *text, size_t size, char *out,
                      htk_json_report *report);
