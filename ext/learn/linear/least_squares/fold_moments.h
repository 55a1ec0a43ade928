/* The moments of every fold's training rows, from one pass over the rows.
 *
 * The assignment's row order is cut into pieces, whose moments all workers share. A training set is
 * built by merging pieces, never by subtracting from the total: subtraction would turn a column
 * that is constant in training into rounding noise. With too many folds for one piece each, a group
 * of them shares the merge of the pieces outside it, and is then halved recursively, each half
 * adding the rows that only the other half holds out. */
#pragma once

#include "learn/learner.h"
#include "learn/moments.h"

typedef struct FoldMoments FoldMoments;
typedef struct TrainingMoments TrainingMoments;

Cost fold_moments_estimate_cost(const Dataset *data, const FoldAssignment *assignment);

FoldMoments *fold_moments_compute(const Problem *problem, const FoldAssignment *assignment,
                                  size_t workers, Arena *arena);

/* One worker's view, which caches its last path through the recursion. */
TrainingMoments *training_moments_new(const FoldMoments *shared, Arena *arena);

/* Valid until the next call. */
const Moments *training_moments_compute(TrainingMoments *training, size_t fold);

MomentsWork *training_moments_get_work(TrainingMoments *training);
