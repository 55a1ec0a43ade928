/* With a few folds, an interval from the scores by fold has too few degrees of freedom. Each fold's
 * test rows are then also scored in blocks. Tiles are assigned to blocks round-robin, so that the
 * blocks of a sorted table have the same distribution. */
#pragma once

#include "objective/family.h"
#include "split/splitter.h"

constexpr int BLOCKS_PER_FOLD = 10;
constexpr int MIN_FOLDS_WITHOUT_BLOCKS = 5;

/* False if `split` has groups or times, whose rows would make the blocks dependent. */
static inline bool has_independent_rows(const SplitSpec *split) {
    return split->kind == SPLIT_K_FOLDS &&
           (split->constraint == CONSTRAINT_NONE || split->constraint == CONSTRAINT_STRATIFY);
}

/* Returns the number of blocks over all the folds, or 0 if the split is scored by fold alone. */
size_t count_score_blocks(const Splitter *splitter);

/* Adds `sign` times the sums of `score`, which is of `points`, to those points of `block`.
 * Thread-safe for disjoint `points`. */
void add_sums_to_block(Score *block, const Score *score, PointRange points, double sign);
