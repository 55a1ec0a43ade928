/* The uncertainty of model selection, from the scores by fold: the selection bias, and the loss
 * differences. A search needs `fold_scores`. */
#pragma once

#include "search/search.h"

/* The per-fold metric whose mean over folds orders points as a metric column does. */
typedef struct {
    size_t metric;
    double sign;      /* 1 if larger is better, -1 if smaller is */
    bool is_weighted; /* by each fold's weight */
} FoldMetric;

FoldMetric get_fold_metric(const Family *family, size_t metric_column);

/* The point that was chosen on one half of a repeat's folds. */
typedef struct {
    double ranking_score; /* of the ranking metric on that half; larger is better */
    double loss, mse;     /* on the other half; `mse` is NaN for classes */
    double weight;        /* of the other half */
} Selection;

typedef struct {
    Selection *items;
    Selection *fixed;                 /* likewise, with the search's best point on every half */
    size_t repeats, count_per_repeat; /* the latter is 0 with one fold */
} Selections;

/* Enumerates each repeat's splits into two halves. `selection_column` chooses a point on one half,
 * `ranking_column` scores it there, and `loss_metric` its loss on the other. Choosing on all the
 * folds but one leaves twice the bias, since their fits were trained on the scored fold. */
bool select_on_halves(const Search *search, size_t selection_column, size_t ranking_column,
                      size_t loss_metric, Arena *arena, Selections *selections);

/* Replaces each of `selections` by that of `other`, from the same folds, if it ranks higher. */
void merge_selections(Selections *selections, const Selections *other);

/* An ensemble's members have points that were chosen on all the folds. This adds to its
 * `selections` `weight` times the change in a member's scores from choosing on the half alone. */
void add_member_selections(Selections *selections, const Selections *member, double weight);

typedef struct {
    double loss, rmse; /* NaN with one fold per repeat */
} CorrectedScores;

CorrectedScores pool_selections(const Selections *selections);

/* The loss difference of two searches' best points. */
typedef struct {
    double margin; /* half-width of the 95% interval; NaN with one split */
    size_t folds_lost;
} LossDifference;

/* The losses are by fold. `test_ratio` is all the folds' test rows over all their training rows.
 * The folds share training rows, so their differences are not independent, and the usual variance
 * of the mean, v / J, is too small. It is corrected to (1 / J + test_ratio) v (Nadeau and Bengio,
 * 2003). All `comparison_count` intervals hold together with probability 0.95, by the Bonferroni
 * correction. Folds where either loss is undefined are skipped. */
LossDifference compute_loss_difference(const double *losses, const double *best_losses,
                                       size_t folds, double test_ratio, size_t comparison_count);
