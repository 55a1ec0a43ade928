/* Prunes a staged learner's points whose loss on the first folds is clearly worse. A stopped point
 * has no score. The others are scored on every fold, so the best score is never better than that of
 * the whole grid. */
#pragma once

#include "learn/learner.h"

/* Returns how many of `fold_count` folds are to be scored before the next pruning, given that
 * `scored_count` have been. */
size_t get_next_checkpoint(const Problem *problem, size_t scored_count, size_t fold_count);

/* Sets is_stopped[point] for the end of each path that is clearly worse than the best point in
 * `pooled`. The first point of a path is never stopped. Returns the best point. */
size_t prune_points(const Problem *problem, const Score *pooled, bool *is_stopped);
