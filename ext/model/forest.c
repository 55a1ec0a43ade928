#include "model/forest.h"

constexpr int WALKS = 8; /* interleaved traversals */

/* Returns `sum` plus the row's leaves in `count` trees. `sets` is NULL if no node has a set. */
ALWAYS_INLINE double walk_trees(const TreeNode *const *roots, size_t count, size_t depth,
                                const TreeInput *row, const uint8_t *sets, double sum) {
    size_t indexes[WALKS] = {};
    for (size_t step = 0; step < depth; step++) {
#pragma GCC unroll 8
        for (size_t i = 0; i < WALKS; i++) {
            const TreeNode *node = &roots[i][indexes[i]];
            const TreeInput *input = &row[node->input];
            indexes[i] = node->left + (size_t)(input->number > node->value) +
                         (size_t)(sets && set_has(sets + node->set, input->level));
        }
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < WALKS; i++) {
        sum = i < count ? sum + roots[i][indexes[i]].value : sum;
    }
    return sum;
}

/* Adds the trees of `count` rounds, at most WALKS, to one output. Unused lanes repeat the last. */
VECTORIZED static void add_trees(const Forest *forest, size_t first_round, size_t count,
                                 size_t output, TreeRows rows) {
    const TreeNode *roots[WALKS];
    size_t depth = 0;
    for (size_t i = 0; i < WALKS; i++) {
        size_t round = first_round + size_min(i, count - 1);
        const Tree *tree = &forest->trees[round * rows.outputs + output];
        roots[i] = forest->nodes + tree->root;
        depth = size_max(depth, tree->depth);
    }
    for (size_t row = 0; row < rows.count; row++) {
        const TreeInput *inputs = rows.inputs + row * rows.stride;
        double *sum = &rows.sums[row * rows.outputs + output];
        *sum = forest->sets && forest->set_bytes > FIRST_SET
                   ? walk_trees(roots, count, depth, inputs, forest->sets, *sum)
                   : walk_trees(roots, count, depth, inputs, nullptr, *sum);
    }
}

void forest_add_rounds(const Forest *forest, size_t first, size_t end, TreeRows rows, Job *job) {
    for (; first < end && job_continues(job); first += WALKS) {
        for (size_t output = 0; output < rows.outputs; output++) {
            add_trees(forest, first, size_min(WALKS, end - first), output, rows);
        }
    }
}
