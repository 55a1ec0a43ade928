/* Scores a fit on held-out rows, for all its points at once. */
#pragma once

#include "learn/fold_sums.h"
#include "search/error_sample.h"
#include "search/saved_predictions.h"

/* A scorer's buffer sizes. */
typedef struct {
    size_t points; /* the maximum in one fit */
    size_t scratch_per_row;
    size_t ranked_rows;    /* the maximum in a fold; 0 if nothing is ranked */
    size_t ranked_outputs; /* outputs ranked per prediction pass */
} ScorerSize;

/* One worker's buffers. */
typedef struct {
    const Problem *problem;
    ScorerSize size;
    Tile tile;
    double *predictions, *scratch;
    Score *scores; /* of the fit's points; and a second, which later passes overwrite */

    MomentsWork work; /* only for a moments table */

    /* For rank-based metrics: */
    double *ranked; /* outputs x points x rows */
    double *targets, *weights, *row_scratch;
    SortItem *items;
} Scorer;

double scorer_bytes(const Problem *problem, ScorerSize size);
bool scorer_init(Scorer *scorer, const Problem *problem, ScorerSize size, Arena *arena);

/* Buffers for held-out predictions. Any may be NULL. */
typedef struct {
    double *outputs; /* at the fit's first point, by stored row */
    ErrorSample *sample;
    const SavedPredictions *predictions;
    Score *blocks; /* folds x BLOCKS_PER_FOLD, of all the points; see block_scores.h */
} PredictionOutputs;

/* Scores the fit's points; valid until the next run. */
const Score *scorer_run(Scorer *scorer, const Fit *fit, RowList rows, bool ranks,
                        PredictionOutputs saved);

/* Scores the test set of `fold`, from its rows or else from its moments. With moments, refit_fold
 * selects all the folds. */
const Score *scorer_run_fold(Scorer *scorer, const Fit *fit, const FoldAssignment *assignment,
                             size_t fold, PredictionOutputs saved);

double score_bytes(size_t points);

/* Allocates `count` zeroed scores. */
Score *scores_new(size_t count, size_t points, Arena *arena);

void score_merge(Score *score, const Score *other);

/* Copies `part` to `count` of a score's points, from `first` on. The common members are copied with
 * point 0, so several threads may fill one score. */
void score_copy_points(Score *score, size_t first, const Score *part, size_t count);
