/* Grows one tree from the rows' derivatives, and adds it to a forest. */
#pragma once

#include "learn/gbdt/histogram.h"
#include "learn/gbdt/split.h"

/* Indexes in a ParameterSet. */
enum { TREES, DEPTH, RATE, MIN_ROWS, L2, ROW_FRACTION, COLUMN_FRACTION };

typedef struct {
    Gradients *gradients;
    Forest *forest;
    Job *job;
    const double *parameters; /* of the current tree */
    uint64_t split_seed;      /* of the tree */
    SplitFinder finder;
    uint64_t *histograms; /* one for each depth */
    uint32_t *rows;       /* contiguous by node: in-bag rows, then out-of-bag rows */
    uint32_t *scratch_rows;
    Gathered *gathered;
} Grower;

double grower_bytes(const Dataset *data, size_t words, size_t max_rows, size_t max_depth);
bool grower_init(Grower *grower, Gradients *gradients, Forest *forest, size_t max_rows,
                 size_t max_depth, Job *job, Arena *arena);

/* The forest must have capacity for the tree, which becomes the gradients' pending tree. Its rows
 * and features are drawn from `seed` and its index in the forest. */
void grow_tree(Grower *grower, const double *parameters, uint64_t seed);
