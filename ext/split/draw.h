/* The split algorithms. Each sets `labels`, by index in the row list, to the fold from 0; for a
 * holdout, to 1 for test rows and 0 for the others. If the job is cancelled they may succeed with
 * labels unset. */
#pragma once

#include "split/splitter.h"

bool draw_plain(Splitter *splitter, Arena *arena, uint32_t *labels);
bool draw_groups(Splitter *splitter, Arena *arena, uint32_t *labels);
bool draw_strata(Splitter *splitter, Arena *arena, uint32_t *labels);

/* Stratified group split: no group is divided, and each fold approximates its fraction of every
 * stratum. */
bool draw_balanced_groups(Splitter *splitter, Arena *arena, uint32_t *labels);

/* Forward chaining: each fold is tested on a block of time and trained on earlier rows. Fills
 * `folds`, and sets `labels` so that sorting by label gives the row order that their bounds index.
 * Labels are below 2 * fold_count + 1. */
bool chain_forward(const Splitter *splitter, Arena *arena, uint32_t *labels, Fold *folds);

/* Merges the ranks of a continuous column into quantile bins. */
bool bin_strata(const Splitter *splitter, const Column *column, Ranks *strata, Arena *arena);

/* Returns a permutation of [0, count). NULL on failure or cancellation. */
uint32_t *draw_permutation(Splitter *splitter, size_t count, Arena *arena);
