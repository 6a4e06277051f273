/* Allocates against a limit, in the two shapes that the core needs: vectors and arenas. */
#pragma once

#include <string.h>

#include "base/portability.h"
#include "htkrimp.h"

#define HTK_MIN(a, b) ((a) < (b) ? (a) : (b))
#define HTK_MAX(a, b) ((a) > (b) ? (a) : (b))
#define HTK_ROUND_UP(size, unit) (((size) + (unit)-1) / (unit) * (unit))

#define HTK_TRY(call)                                                                              \
    do {                                                                                           \
        htk_status try_status = (call);                                                            \
        if (try_status != HTK_OK) return try_status;                                               \
    } while (0)

#define HTK_CACHE_LINE 64

size_t htk_budget_limit(const htk_budget *budget);

/* These return NULL when memory runs out, and may be called from several threads. */
void *htk_allocate(htk_budget *budget, size_t bytes);
void *htk_allocate_zeroed(htk_budget *budget, size_t bytes);
void htk_release(htk_budget *budget, void *memory);

/* An owner is a zeroed struct whose first field is an `htk_budget *`. That is set to a pool: a
 * budget for one thread at a time, which draws on `budget`. htk_free frees it with all that is in
 * the pool. */
void *htk_owner_new(htk_budget *budget, size_t bytes);
/* Has htk_free first call this with the owner, to free what is not in its pool. */
void htk_on_free(htk_budget *pool, void (*free_rest)(void *owner));
/* Moves a block from its pool to this one. */
void htk_pool_take(htk_budget *pool, void *memory);

/* Returns the first cache line boundary in a block that was allocated one line too large. */
static inline void *htk_aligned(void *memory) {
    return (char *)memory + (-(uintptr_t)memory & (HTK_CACHE_LINE - 1));
}

/* A vector is a growable array. All zero is an empty one. */
#define HTK_VECTOR(type)                                                                           \
    struct {                                                                                       \
        type *at;                                                                                  \
        size_t size, capacity;                                                                     \
    }

/* Returns the moved block, or the old one with `*capacity` unchanged. */
void *htk_grow(htk_budget *budget, void *memory, size_t *capacity, size_t wanted, size_t unit);

#define HTK_RESERVE(budget, vector, wanted)                                                        \
    ((vector).capacity >= (size_t)(wanted) ||                                                      \
             ((vector).at = htk_grow(budget, (vector).at, &(vector).capacity, (size_t)(wanted),    \
                                     sizeof *(vector).at),                                         \
              (vector).capacity >= (size_t)(wanted))                                               \
         ? HTK_OK                                                                                  \
         : HTK_NO_MEMORY)

/* Appends an element. */
#define HTK_PUSH(budget, vector, ...)                                                              \
    (HTK_RESERVE(budget, vector, (vector).size + 1) == HTK_OK                                      \
         ? ((vector).at[(vector).size++] = (__VA_ARGS__), HTK_OK)                                  \
         : HTK_NO_MEMORY)

static inline htk_status htk_zero_up_to(void *memory, size_t *size, size_t wanted, size_t unit) {
    if (*size >= wanted) return HTK_OK;
    memset((char *)memory + *size * unit, 0, (wanted - *size) * unit);
    *size = wanted;
    return HTK_OK;
}

/* Appends zeros until the vector has at least `wanted` elements. */
#define HTK_EXTEND(budget, vector, wanted)                                                         \
    (HTK_RESERVE(budget, vector, wanted) == HTK_OK                                                 \
         ? htk_zero_up_to((vector).at, &(vector).size, (size_t)(wanted), sizeof *(vector).at)      \
         : HTK_NO_MEMORY)

#define HTK_DISCARD(budget, vector)                                                                \
    (htk_release(budget, (vector).at), (vector).at = NULL, (vector).size = (vector).capacity = 0)

/* An arena holds many small objects that are all freed together. All zero is an empty one. */
typedef struct {
    void *blocks;
    char *next;
    size_t left, total;
} htk_arena;

void *htk_arena_take(htk_budget *budget, htk_arena *arena, size_t bytes);
/* Frees the arena's objects, and uses the last block again. */
void htk_arena_rewind(htk_arena *arena);
void htk_arena_release(htk_budget *budget, htk_arena *arena);
