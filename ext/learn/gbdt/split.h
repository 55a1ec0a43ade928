/* Finds the best split of a node from its histogram: it maximises the sum, over its two sides, of
 * G^2 / (H + l2), where G and H are the sums of the first and second derivatives. */
#pragma once

#include "learn/gbdt/histogram.h"

typedef struct {
    const Gradients *gradients;
    Job *job;
    bool is_random; /* one random split per feature, not its best */
    double min_rows;
    double l2;           /* quantized, and above 0 */
    bool *is_chosen;     /* by feature: whether this tree may use it */
    SortItem *items;     /* scratch, for twice the levels of any category */
    double *word_scores; /* scratch */
    uint8_t *goes_right; /* by bin of the feature, for the last split found */
} SplitFinder;

typedef struct {
    const BinnedFeature *feature; /* NULL if no split has a gain */
    Sums left;
    double threshold;
    bool missing_goes_right;
} Split;

/* `total` is the sums of the node's `rows`. For random splits, `seed` selects them, and `histogram`
 * is scratch except for the words' cells. */
Split find_split(const SplitFinder *finder, uint64_t *histogram, Sums total, RowSpan rows,
                 uint64_t seed);
