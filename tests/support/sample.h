/* A random table, held both in the database (as `t`) and in memory for the tests' own fits. */
#pragma once

#include "support/noise.h"
#include "support/test.h"

constexpr int MAX_ROW_COUNT = 700;
constexpr int MAX_NUMBERS = 40;
constexpr int MAX_CATEGORIES = 3;
constexpr int MAX_LEVEL_COUNT = 7;
constexpr int MAX_TERMS = MAX_NUMBERS + MAX_CATEGORIES * MAX_LEVEL_COUNT;

/* The columns of t are y, x0.., c0.., w, and two that are never features: `band`, a whole number
 * that repeats, and `flag`, 0 or 1. Row i has rowid i + 1. */
typedef struct {
    int rows, numbers, categories, terms;
    bool standardize, is_weighted;
    double y[MAX_ROW_COUNT], w[MAX_ROW_COUNT];
    int band[MAX_ROW_COUNT];
    int first_term[MAX_CATEGORIES + 1]; /* of each category, and then the end of the last */
    double x[MAX_ROW_COUNT][MAX_TERMS]; /* the numbers, NaN where missing, then the indicators */
} Sample;

/* Replaces t. Shapes include more terms than rows, NULLs, rare levels, large means, numbers stored
 * as text and a column that varies in one row only. */
const Sample *sample_create(uint64_t seed);

/* Returns the sample's options plus `more` members, as an SQL expression. */
const char *sample_format_options(const Sample *sample, const char *more);

/* One of each kind of split that these samples allow, as SQL. */
extern const char *const SPLITS[];
extern const size_t SPLIT_COUNT;

/* Fills `fold` from cv_folds; returns the fold count. */
int sample_get_folds(const Sample *sample, const char *split, int repeat, int *fold);

/* Sets `trains` for the training rows of fold `tested`. */
void sample_mark_training(const Sample *sample, const char *split, const int *fold, int tested,
                          bool *trains);

/* The terms, imputed and standardized on the training rows; 0 where they are constant, and for the
 * first level of a two-level category. */
typedef struct {
    double z[MAX_ROW_COUNT][MAX_TERMS], scale[MAX_TERMS];
    double fraction[MAX_ROW_COUNT]; /* of the training weight; 0 for other rows */
    double y_mean, y_sd;
} Design;

const Design *sample_build_design(const Sample *sample, const bool *trains);
