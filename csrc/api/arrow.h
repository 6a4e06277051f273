/* These structures are Arrow's C stream interface, by which a database hands over whole columns. */

typedef struct htk_arrow_array {
    int64_t length, null_count, offset, n_buffers, n_children;
    const void **buffers;
    struct htk_arrow_array **children, *dictionary;
    void (*release)(struct htk_arrow_array *); /* It is NULL at the end of a stream. */
    void *private_data;
} htk_arrow_array;

typedef struct htk_arrow_stream {
    int (*get_schema)(struct htk_arrow_stream *, void *);
    int (*get_next)(struct htk_arrow_stream *, htk_arrow_array *);
    const char *(*get_last_error)(struct htk_arrow_stream *);
    void (*release)(struct htk_arrow_stream *);
    void *private_data;
} htk_arrow_stream;
