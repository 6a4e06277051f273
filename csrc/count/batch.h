/* This is the layout of a batch and of its tally, which is all that search and counting share.
 *
 * A batch is a header, then branches. A branch is a prefix itemset and its members: items that may
 * be added to it. Some members are nodes. The tally has, for each node, that of prefix + node, and
 * the support of prefix + node + m for each of the first `extensions` members m.
 *
 *   batch:  header, then for each branch: branch header, prefix, members, nodes
 *   tally:  the tallies of all nodes, then for each the supports of its extensions, or a listing */
#pragma once

#include "base/criterion.h"

/* An extension that was given up has this for its support. It stays negative when added to. */
#define HTK_GIVEN_UP (INT64_MIN / 2)

typedef struct {
    htk_criterion criterion;
    int64_t width; /* A node's tally has so many words. */
    int64_t branches, nodes;
    int64_t extensions; /* The extensions take so many words of tally. */
} htk_batch_header;

typedef struct {
    int64_t prefix_length, members, nodes, extensions;
    int64_t support; /* The prefix's support serves for estimates. */
} htk_branch_header;

typedef struct {
    uint32_t member;
    uint32_t measured;   /* If this is 0, the search has its figures and wants only extensions. */
    uint32_t extensions; /* They are none, or all the members before the node. */
    uint32_t room;       /* They get so many words of tally. Fewer than one each make a listing. */
    int64_t support;
    int64_t slack; /* An extension may lack so many of the node's transactions and still matter. */
    int64_t floor; /* Its regularity is at least this, so shorter gaps need not be found. */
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

/* This is a cursor over a batch's branches, and their part of a tally. */
typedef struct {
    htk_branch_header header;
    const int64_t *prefix, *members;
    const htk_node *nodes;
    size_t first_node;  /* This is the index of the branch's first node. */
    size_t first_count; /* The branch's supports start at this word of the tally. */
    int64_t branches_left;
    const int64_t *next;
} htk_branch;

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

/* Returns the cursor before the first branch. */
static inline htk_branch htk_batch_branches(const int64_t *batch) {
    const htk_batch_header *header = htk_batch_header_of(batch);
    return (htk_branch){.first_count = (size_t)(header->nodes * header->width),
                        .branches_left = header->branches,
                        .next = batch + HTK_WORDS(htk_batch_header)};
}

static inline int htk_branch_next(htk_branch *branch) {
    if (!branch->branches_left) return 0;
    branch->branches_left--;
    branch->first_node += (size_t)branch->header.nodes;
    branch->first_count += (size_t)branch->header.extensions;
    branch->header = *(const htk_branch_header *)branch->next;
    branch->prefix = branch->next + HTK_WORDS(htk_branch_header);
    branch->members = branch->prefix + branch->header.prefix_length;
    branch->nodes = (const htk_node *)(branch->members + branch->header.members);
    branch->next = (const int64_t *)(branch->nodes + branch->header.nodes);
    return 1;
}
