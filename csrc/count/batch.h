/* The layout of a batch and of its tally, which is all that search and counting share.
 *
 * A batch is a header, then groups. A group is a prefix itemset and its members: items that may be
 * added to it. Some members are nodes. The tally has, for each node, that of prefix + node,
 * and the support of prefix + node + m for each of the first `extensions` members m.
 *
 *   batch:  header, then for each group: group header, prefix, members, nodes
 *   tally:  the tallies of all nodes, then for each the supports of its extensions, or a listing */
#ifndef HTK_BATCH_H
#define HTK_BATCH_H

#include "base/criterion.h"

/* In place of an extension's support: it was given up. This stays negative when added to. */
#define HTK_GIVEN_UP (INT64_MIN / 2)

typedef struct {
    htk_criterion criterion;
    int64_t width; /* of a node's tally */
    int64_t groups, nodes;
    int64_t extensions; /* the words of tally for them */
} htk_batch_header;

typedef struct {
    int64_t prefix_length, members, nodes, extensions;
    int64_t support; /* of the prefix, for estimates */
} htk_group_header;

typedef struct {
    uint32_t member;
    uint32_t measured;   /* if not, the search has its figures, and wants only its extensions */
    uint32_t extensions; /* 0, or all the members before it */
    uint32_t room;       /* words of tally for them; with fewer than one each, a listing */
    int64_t support;
    int64_t slack; /* how many of its transactions an extension can lack and still matter */
    int64_t floor; /* its regularity is at least this, so shorter gaps need not be found */
} htk_node;

static inline int htk_node_lists(const htk_node *node) { return node->room < node->extensions; }

/* A listing names an extension once for each transaction that it is in. Its first word is how many
 * that makes, even if they do not fit, and each of the rest holds two. */
static inline size_t htk_listing_room(size_t count) { return 1 + (count + 1) / 2; }

static inline uint32_t htk_listing_at(const int64_t *listing, int64_t at) {
    uint32_t extension;
    memcpy(&extension, (const char *)(listing + 1) + at * (int64_t)sizeof extension,
           sizeof extension);
    return extension;
}

static inline void htk_listing_add(int64_t *listing, uint32_t room, const uint32_t *extensions,
                                   size_t count) {
    size_t before = (size_t)*listing;
    *listing += (int64_t)count;
    if (htk_listing_room(before + count) <= room)
        memcpy((char *)(listing + 1) + before * sizeof *extensions, extensions,
               count * sizeof *extensions);
}

/* A cursor over a batch's groups, and their part of a tally. */
typedef struct {
    htk_group_header header;
    const int64_t *prefix, *members;
    const htk_node *nodes;
    size_t first_node;  /* the index of its first node's tally */
    size_t first_count; /* the tally word at which its supports start */
    int64_t groups_left;
    const int64_t *next;
} htk_group;

static inline const htk_batch_header *htk_batch_header_of(const int64_t *batch) {
    return (const htk_batch_header *)batch;
}

static inline size_t htk_batch_tally_words(const int64_t *batch) {
    const htk_batch_header *header = htk_batch_header_of(batch);
    return (size_t)(header->nodes * header->width + header->extensions);
}

static inline htk_batch_header htk_empty_batch(const htk_criterion *criterion) {
    return (htk_batch_header){.criterion = *criterion,
                              .width = (int64_t)htk_tally_width(criterion)};
}

/* The cursor before the first group. */
static inline htk_group htk_batch_groups(const int64_t *batch) {
    const htk_batch_header *header = htk_batch_header_of(batch);
    return (htk_group){.first_count = (size_t)(header->nodes * header->width),
                       .groups_left = header->groups,
                       .next = batch + HTK_WORDS(htk_batch_header)};
}

static inline int htk_group_next(htk_group *group) {
    if (!group->groups_left) return 0;
    group->groups_left--;
    group->first_node += (size_t)group->header.nodes;
    group->first_count += (size_t)group->header.extensions;
    group->header = *(const htk_group_header *)group->next;
    group->prefix = group->next + HTK_WORDS(htk_group_header);
    group->members = group->prefix + group->header.prefix_length;
    group->nodes = (const htk_node *)(group->members + group->header.members);
    group->next = (const int64_t *)(group->nodes + group->header.nodes);
    return 1;
}

#endif
