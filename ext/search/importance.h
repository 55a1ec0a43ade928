/* Permutation importance: how much the held-out loss increases when a column's value in each
 * held-out row is replaced by that of a training row drawn at random. */
#pragma once

#include "search/fold_executor.h"
#include "split/splitter.h"

typedef struct {
    size_t feature; /* the first of the column */
    double loss_increase;
    double standard_error; /* over the folds or their blocks; NaN with one split */
} Importance;

/* Of the problem's one point, averaged over the repeats: one for each column, the largest first,
 * and then zeros up to the number of features. NULL on failure. */
Importance *find_importance(const Problem *problem, Splitter *splitter, Arena *arena);
