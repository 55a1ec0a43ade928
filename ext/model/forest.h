/* Decision trees whose leaves add up to a fit's outputs. Fits and stored models both use it.
 *
 * A row's path is unpredictable, so traversal is branchless and several traversals are
 * interleaved. For that every node makes the same test: a row goes right if its input's
 * number is above the node's value, or its input's level is in the node's set. A leaf reads an
 * input that passes neither, and is its own left child. */
#pragma once

#include <stdint.h>

#include "util/job.h"
#include "util/numeric.h"

constexpr int MAX_TREE_DEPTH = 12;
constexpr int MAX_TREE_NODES = (2 << MAX_TREE_DEPTH) - 1;
constexpr int MAX_TREE_FEATURES = 32767;

typedef struct {
    double value;   /* a threshold, or a leaf's value */
    uint16_t input; /* 0 in a leaf; see get_tree_input */
    uint16_t left;  /* within the tree; the right child follows it */
    uint32_t set;   /* offset of its level bitset in `sets`; 0 is the empty set */
} TreeNode;

typedef struct {
    size_t root; /* among the nodes */
    size_t depth;
} Tree;

typedef struct {
    Tree *trees; /* by round, and within a round by output */
    TreeNode *nodes;
    uint8_t *sets; /* a bit for an unseen level, and then one for each level */
    size_t tree_count, node_count, set_bytes;
} Forest;

/* The first byte of the sets is the empty one. */
constexpr int FIRST_SET = 1;

static inline size_t level_set_bytes(size_t levels) {
    return divide_up(1 + levels, 8);
}

/* Levels are numbered from 1; 0 is an unseen level. */
static inline bool set_has(const uint8_t *set, size_t level) {
    return (set[level / 8] >> (level % 8)) & 1;
}

static inline void set_add(uint8_t *set, size_t level) {
    set[level / 8] |= (uint8_t)(1 << (level % 8));
}

/* A row has an input for the leaves, and then two for each feature. A missing number is below every
 * threshold in the first and above them in the second. */
typedef struct {
    double number;
    size_t level;
} TreeInput;

static inline size_t tree_input_count(size_t features) {
    return 1 + 2 * features;
}

static inline uint16_t get_tree_input(size_t feature, bool missing_goes_right) {
    return (uint16_t)(1 + 2 * feature + missing_goes_right);
}

static inline size_t get_node_feature(const TreeNode *node) {
    return (size_t)(node->input - 1) / 2;
}

static inline bool missing_goes_right(const TreeNode *node) {
    return node->input % 2 == 0;
}

/* `value` is a number or the index of a level; NaN if it is missing or unseen. */
static inline void set_tree_inputs(TreeInput *row, size_t feature, bool is_category, double value) {
    TreeInput *pair = row + get_tree_input(feature, false);
    row[0] = (TreeInput){-INFINITY, 0};
    if (is_category) {
        pair[0] = pair[1] = (TreeInput){-INFINITY, isnan(value) ? 0 : 1 + (size_t)value};
    } else {
        pair[0] = (TreeInput){isnan(value) ? -INFINITY : value, 0};
        pair[1] = (TreeInput){isnan(value) ? INFINITY : value, 0};
    }
}

typedef struct {
    const TreeInput *inputs; /* count x stride */
    size_t count, stride, outputs;
    double *sums; /* count x outputs */
} TreeRows;

/* Adds each row's leaves in the rounds from `first` up to `end` to its sums, in the trees' order.
 * `job` may be NULL. */
void forest_add_rounds(const Forest *forest, size_t first, size_t end, TreeRows rows, Job *job);
