/* The layout of a batch and of its tally, which is all that search and counting share.
 *
 * A batch is a header, then groups. A group is a prefix itemset and its members: items that may be
 * added to it. Some members are nodes. The tally has, for each node, the summary of prefix + node,
 * and the support of prefix + node + m for each of the first `extensions` members m.
 *
 *   batch:  header, then for each group: group header, prefix, members, nodes
 *   tally:  the summaries of all nodes, then the supports of all their extensions */
#ifndef HTK_BATCH_H
#define HTK_BATCH_H

#include "base/summary.h"

#define HTK_WORDS(type) (sizeof(type) / sizeof(int64_t))

/* In place of a support: the itemset was seen to be irregular. It stays negative when added to. */
#define HTK_IRREGULAR (INT64_MIN / 2)

typedef struct {
    int64_t groups, nodes, extensions;
    int64_t max_gap; /* counting a node stops once it has a longer gap */
} htk_batch_header;

typedef struct {
    int64_t prefix_length, members, nodes;
    int64_t support; /* of the prefix */
} htk_group_header;

typedef struct {
    int64_t member;
    int64_t extensions; /* 0, or all the members before it */
    int64_t support;
    int64_t slack; /* how many of its transactions an extension can lack and still matter */
    int64_t floor; /* its regularity is at least this, so shorter gaps need not be found */
} htk_node;

/* As a node's floor: the search has its summary already, so only its extensions are wanted. */
#define HTK_VERIFIED (-1)

/* A cursor over a batch's groups, and their part of a tally. */
typedef struct {
    htk_group_header header;
    const int64_t *prefix, *members;
    const htk_node *nodes;
    size_t first_node;  /* the index of its first summary */
    size_t first_count; /* the tally word at which its supports start */
    size_t counts;
    int64_t groups_left;
    const int64_t *next;
} htk_group;

static inline const htk_batch_header *htk_batch_header_of(const int64_t *batch) {
    return (const htk_batch_header *)batch;
}

static inline size_t htk_tally_words(const int64_t *batch) {
    const htk_batch_header *header = htk_batch_header_of(batch);
    return (size_t)header->nodes * HTK_WORDS(htk_summary) + (size_t)header->extensions;
}

/* The cursor before the first group. */
static inline htk_group htk_batch_groups(const int64_t *batch) {
    const htk_batch_header *header = htk_batch_header_of(batch);
    return (htk_group){.first_count = (size_t)header->nodes * HTK_WORDS(htk_summary),
                       .groups_left = header->groups,
                       .next = batch + HTK_WORDS(htk_batch_header)};
}

static inline int htk_group_next(htk_group *group) {
    if (!group->groups_left) return 0;
    group->groups_left--;
    group->first_node += (size_t)group->header.nodes;
    group->first_count += group->counts;
    group->header = *(const htk_group_header *)group->next;
    group->prefix = group->next + HTK_WORDS(htk_group_header);
    group->members = group->prefix + group->header.prefix_length;
    group->nodes = (const htk_node *)(group->members + group->header.members);
    group->next = (const int64_t *)(group->nodes + group->header.nodes);
    group->counts = 0;
    for (int64_t i = 0; i < group->header.nodes; i++)
        group->counts += (size_t)group->nodes[i].extensions;
    return 1;
}

#endif
