/* Periods, and what is overdue. */

/* The definitions are in docs/rhythms.md. All zero where no gap is above 0. */
typedef struct {
    int64_t life, period;
    int64_t steady; /* the part of the life in gaps from 0.8 to 1.2 periods long */
} htk_rhythm;

/* What a rhythm must be like to be trusted, and how long a silence it then allows. Fractions are
 * a numerator and a denominator, so that every comparison is exact. */
typedef struct {
    int64_t gap;           /* the limit, unless there is a number of periods */
    int64_t periods[2];    /* the limit in periods; a numerator of 0 for none */
    int64_t steadiness[2]; /* the least that passes */
} htk_patience;
