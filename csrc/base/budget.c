#define _DEFAULT_SOURCE

#include "base/budget.h"

#include <stdlib.h>

#include "base/system.h"
#include "testing.h"

/* Each block starts with this, padded so that the rest keeps malloc's alignment. */
typedef struct header {
    size_t size;
    struct header *next, **link; /* In a pool, `link` is the pointer that leads here. */
} header;

struct htk_budget {
    htk_budget *whole; /* A pool draws on this budget. Any other points to itself. */
    header *blocks;    /* Only a pool lists them. */
    void (*free_rest)(void *owner);
    size_t limit, overdraft, used, peak;
    uint64_t draws, refuse_after, refuse_count; /* Draws count only while some are to fail. */
};

#define HEADER 32
#define LARGEST_TO_MOVE ((size_t)8 << 20)
#define MOST_WHILE_ROOMY ((size_t)128 << 20)

htk_budget *htk_budget_new(size_t limit) {
    htk_budget *budget = calloc(1, sizeof *budget);
    if (budget) *budget = (htk_budget){.whole = budget, .limit = limit};
    return budget;
}

void htk_budget_free(htk_budget *budget) { free(budget); }

void htk_budget_overdraft(htk_budget *budget, size_t bytes) { budget->overdraft = bytes; }

size_t htk_budget_limit(const htk_budget *budget) { return budget->limit; }

size_t htk_budget_used(const htk_budget *budget) { return HTK_ATOMIC_LOAD(&budget->whole->used); }

size_t htk_budget_peak(const htk_budget *budget) { return HTK_ATOMIC_LOAD(&budget->peak); }

static void give_back(htk_budget *budget, size_t bytes) {
    HTK_ATOMIC_SUBTRACT(&budget->whole->used, bytes);
}

uint64_t htk_budget_refuse(htk_budget *budget, uint64_t after, uint64_t count) {
    uint64_t past = budget->draws - HTK_MIN(budget->draws, budget->refuse_after);
    uint64_t refused = HTK_MIN(past, budget->refuse_count);
    budget->draws = 0;
    budget->refuse_after = after;
    budget->refuse_count = count;
    return refused;
}

static int is_refused(htk_budget *budget) {
    if (!budget->refuse_count) return 0;
    uint64_t before = HTK_ATOMIC_ADD(&budget->draws, 1) - 1;
    return before >= budget->refuse_after && before - budget->refuse_after < budget->refuse_count;
}

static int draw(htk_budget *pool, size_t bytes) {
    htk_budget *budget = pool->whole;
    size_t most = budget->limit + budget->overdraft;
    if (bytes > most || is_refused(budget)) return 0;
    size_t used = HTK_ATOMIC_ADD(&budget->used, bytes);
    if (used > most) {
        give_back(budget, bytes);
        return 0;
    }
    size_t peak = htk_budget_peak(budget);
    while (used > peak && !HTK_ATOMIC_REPLACE(&budget->peak, &peak, used)) {
    }
    return 1;
}

htk_status htk_budget_charge(htk_budget *budget, int64_t bytes) {
    if (bytes >= 0) return draw(budget, (size_t)bytes) ? HTK_OK : HTK_NO_MEMORY;
    give_back(budget, (size_t)-bytes);
    return HTK_OK;
}

static header *block_of(void *memory) { return (header *)(void *)((char *)memory - HEADER); }

/* Makes the pool's list, if the block is on one, lead to the block's present address. */
static void *relink(header *block) {
    if (block->link) *block->link = block;
    if (block->next) block->next->link = &block->next;
    return (char *)block + HEADER;
}

static void *adopt(htk_budget *budget, header *block) {
    block->next = budget->blocks;
    block->link = budget->whole == budget ? NULL : &budget->blocks;
    return relink(block);
}

#ifdef MADV_HUGEPAGE
/* Touching fresh memory for the first time can take longer than the work that is done in it, and in
 * huge pages it takes a tenth. They waste the rest of the last, so a block gets them only if that
 * is a small part of it or little memory is in use so far. Otherwise this returns NULL. */
static header *take_huge_pages(htk_budget *budget, size_t bytes) {
    const size_t page = (size_t)2 << 20, total = HTK_ROUND_UP(bytes, page);
    int roomy = htk_budget_used(budget) + total < HTK_MIN(budget->limit / 8, MOST_WHILE_ROOMY);
    void *block;
    if (bytes < page / 4 || !(roomy || total - bytes < bytes / 8) || !draw(budget, total))
        return NULL;
    if (posix_memalign(&block, page, total)) {
        give_back(budget, total);
        return NULL;
    }
    madvise(block, total, MADV_HUGEPAGE); /* This is only a hint. */
    ((header *)block)->size = total;
    return block;
}
#else
#define take_huge_pages(budget, bytes) NULL
#endif

static void *enlarge(htk_budget *budget, void *memory, size_t bytes) {
    header *old = memory ? block_of(memory) : NULL;
    size_t total = bytes + HEADER, held = old ? old->size : 0;
    if (bytes > budget->limit) return NULL;
    if (total <= held) return memory;
    /* To move a large block would take more time, and for a moment more memory, than it saves. */
    header *block = held <= LARGEST_TO_MOVE ? take_huge_pages(budget, total) : NULL;
    if (block) {
        if (old) memcpy((char *)block + HEADER, memory, held - HEADER);
        htk_release(budget, memory);
        return adopt(budget, block);
    }
    if (!draw(budget, total - held)) return NULL;
    if (!(block = realloc(old, total))) {
        give_back(budget, total - held);
        return NULL;
    }
    block->size = total;
    return memory ? relink(block) : adopt(budget, block);
}

void *htk_allocate(htk_budget *budget, size_t bytes) { return enlarge(budget, NULL, bytes); }

void *htk_allocate_zeroed(htk_budget *budget, size_t bytes) {
    void *memory = htk_allocate(budget, bytes);
    return memory ? memset(memory, 0, bytes) : NULL;
}

static header *unlink_block(header *block) {
    if (block->link) *block->link = block->next;
    if (block->next) block->next->link = block->link;
    return block;
}

void htk_release(htk_budget *budget, void *memory) {
    if (!memory) return;
    give_back(budget, block_of(memory)->size);
    free(unlink_block(block_of(memory)));
}

void htk_pool_take(htk_budget *pool, void *memory) { adopt(pool, unlink_block(block_of(memory))); }

void *htk_owner_new(htk_budget *budget, size_t bytes) {
    htk_budget **owner = htk_allocate_zeroed(budget->whole, bytes);
    if (owner && (*owner = htk_allocate(budget->whole, sizeof **owner))) {
        **owner = (htk_budget){.whole = budget->whole, .limit = budget->limit};
        return owner;
    }
    htk_release(budget, owner);
    return NULL;
}

void htk_on_free(htk_budget *pool, void (*free_rest)(void *owner)) { pool->free_rest = free_rest; }

void htk_free(void *owner) {
    if (!owner) return;
    htk_budget *pool = *(htk_budget **)owner;
    if (pool->free_rest) pool->free_rest(owner);
    while (pool->blocks) htk_release(pool, (char *)pool->blocks + HEADER);
    htk_release(pool, owner);
    htk_release(pool->whole, pool);
}

void *htk_grow(htk_budget *budget, void *memory, size_t *capacity, size_t wanted, size_t unit) {
    if (wanted > SIZE_MAX / 2 / unit) return memory;
    size_t roomy = HTK_MAX(wanted + wanted / 16, *capacity + *capacity / 2);
#ifdef HTK_EXACT_GROWTH /* In fuzzing, spare room would hide an overrun. */
    roomy = wanted;
#endif
    void *grown = enlarge(budget, memory, roomy * unit);
    if (!grown) return memory;
    *capacity = roomy;
    return grown;
}

void *htk_arena_take(htk_budget *budget, htk_arena *arena, size_t bytes) {
    bytes = HTK_ROUND_UP(bytes, sizeof(int64_t));
    if (bytes > arena->left) {
        /* With its headers, a block of this size fits in a huge page. */
        size_t most = HTK_MIN(budget->limit / 32, (size_t)2 << 20) - 2 * HEADER;
        size_t size = HTK_MAX(bytes, HTK_MIN(16384 + arena->total, most));
        void **block = htk_allocate(budget, HEADER + size);
        if (!block) return NULL;
        *block = arena->blocks;
        arena->blocks = block;
        arena->next = (char *)block + HEADER;
        arena->left = size;
        arena->total += size;
    }
    void *memory = arena->next;
    arena->next += bytes;
    arena->left -= bytes;
    return memory;
}

void htk_arena_rewind(htk_arena *arena) {
    if (!arena->blocks) return;
    char *start = (char *)arena->blocks + HEADER;
    arena->left += (size_t)(arena->next - start);
    arena->next = start;
}

void htk_arena_release(htk_budget *budget, htk_arena *arena) {
    while (arena->blocks) {
        void **block = arena->blocks;
        arena->blocks = *block;
        htk_release(budget, block);
    }
    memset(arena, 0, sizeof *arena);
}
