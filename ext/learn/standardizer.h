/* The imputed values, centres and scales of one training set. Converts between a tile's units and
 * the solvers' standardised units. */
#pragma once

#include "learn/learner.h"
#include "learn/moments.h"
#include "model/linear.h"

typedef struct {
    const Dataset *data;
    const Terms *terms;
    bool standardize;
    Job *job;
    double weight;  /* of all the training rows */
    double *centre; /* by dense column: the rounded mean, also used for imputation */
    double *mean;   /* by term, in a tile loaded with that centre: nearly 0 for a number */
    double *sd; /* by term: the weighted 1/n standard deviation; 0 if it is constant or unused */
    double target_mean, target_sd;

    /* The terms that vary are the solver's columns. Unless they are standardised they are sorted by
     * descending SD, so that Householder reductions keep the small ones accurate. */
    size_t count;
    uint32_t *term_of;     /* by column */
    uint32_t *column_of;   /* by term, or NO_TERM */
    double *inverse_scale; /* by column */

    /* The inputs of the above, in the layout of Moments. */
    double *sums, *squares, *shift;
    double *crosses; /* with the target */
    size_t *counts;
} Standardizer;

bool standardizer_init(Standardizer *standardizer, const Problem *problem, Arena *arena);

void standardizer_from_moments(Standardizer *standardizer, const Moments *moments);
void standardizer_from_rows(Standardizer *standardizer, TrainingRows rows, Tile *tile);

constexpr double BALANCED_INDICATOR_SD = 0.5;

/* Dividing a rare indicator by its SD leaves it almost unpenalized, and most words are rare. So in
 * a dataset with words every indicator is scaled as a balanced one. That includes those of the
 * categories, since one lambda must suit them all. */
static inline bool has_fixed_scale(const Dataset *data, size_t term) {
    return data->has_words && term >= data->terms.numbers;
}

/* Returns the divisor of a term that varies. */
static inline double standardizer_get_scale(const Standardizer *standardizer, size_t term) {
    return !standardizer->standardize                  ? 1
           : has_fixed_scale(standardizer->data, term) ? BALANCED_INDICATOR_SD
                                                       : standardizer->sd[term];
}

/* The standard deviation of a column of Z: at most 1 if the terms are standardised. */
static inline double standardizer_get_column_sd(const Standardizer *standardizer, size_t column) {
    return standardizer->sd[standardizer->term_of[column]] * standardizer->inverse_scale[column];
}

/* Returns element `column` of Z'Wy. */
double standardizer_target_product(const Standardizer *standardizer, size_t column);

/* With Z the standardised terms and W the weights, summing to 1: the lower triangle of Z'WZ, by
 * columns, and Z'Wy. `standardizer` must be fitted to these moments. */
void standardizer_gram(const Standardizer *standardizer, const Moments *moments, MomentsWork *work,
                       double *gram, double *target_products);

/* The tile's rows of sqrt(W) [Z y], by columns that lie `column_stride` apart. */
void standardizer_design(const Standardizer *standardizer, const Tile *tile, double *design,
                         size_t column_stride);

/* Converts a column of linear_add_transposed's `products` to Z'Wv, with stride `spacing`. */
void standardizer_gradient(const Standardizer *standardizer, const double *products, size_t stride,
                           double *gradient, size_t spacing);

/* Converts count x stride coefficients of Z to a matrix for linear_apply, whose outputs have the
 * mean `level`. */
void standardizer_restore(const Standardizer *standardizer, const double *standardized,
                          size_t stride, double level, double *coefficients);

/* Points a fit at the centres, means, level fractions and SDs. */
void standardizer_attach_to_fit(const Standardizer *standardizer, Fit *fit);

/* Attaches to `linear`, whose coefficients must be set, and imputes unseen levels. */
const Fit *standardizer_finish_fit(const Standardizer *standardizer, LinearFit *linear,
                                   bool counts_nonzero);

/* tile_next over both parts of the training rows, about their centre. False too if cancelled. */
static inline bool training_next(const Standardizer *standardizer, TrainingRows *rows, Tile *tile) {
    return job_continues(standardizer->job) &&
           tile_next(tile, &rows->parts[rows->parts[0].count == 0], standardizer->centre);
}
