/* Each fold's moments, if another engine aggregated them and there are no rows. A learner that
 * `fits_sums` merges them into training sets, and its fits are scored on the held-out one. */
#pragma once

#include "learn/moments.h"
#include "objective/family.h"

struct FoldSums {
    size_t fold_count;
    Moments *folds;
    Moments all;
};

/* Empty moments with the sizes of the folds of `assignment`, for the caller to fill. NULL on
 * failure. */
FoldSums *fold_sums_new(const Terms *terms, const FoldAssignment *assignment, Arena *arena);

/* Merges the filled folds and stores them in the dataset. */
bool fold_sums_finish(FoldSums *sums, Dataset *data, Arena *arena);

/* The variance of a dense column's nonmissing values; the mean is relative to `origin`. */
RunningVariance moments_get_variance(const Moments *moments, size_t column, double origin);

/* Sets the squared errors of `fit` from the moments `test`. Sums that need rows are NaN. */
void score_moments(Score *score, const Fit *fit, const Moments *test, MomentsWork *work);
