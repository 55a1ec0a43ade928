/* A linear fit of many points, laid out so that one matrix product predicts them all. */
#pragma once

#include "model/fit.h"

typedef struct {
    Fit fit;
    const char *kind;     /* of its stored model; "linear" by default */
    double *coefficients; /* (terms + 1) x outputs x stride: see linear_get_row */
} LinearFit;

bool linear_init(LinearFit *linear, const Dataset *data, size_t points, Arena *arena);

/* The rows of a coefficient matrix follow a tile: the numbers, the constant, the indicators. */
static inline size_t linear_get_row(const Terms *terms, size_t term) {
    return term + (term >= terms->numbers);
}

/* product = tile x coefficients, both `stride` wide. Every `stride` is a multiple of LANES. */
void linear_apply(const Tile *tile, const double *coefficients, size_t stride, double *product);

/* products += tile' x values, where `products` is laid out as coefficients are. */
void linear_add_transposed(const Tile *tile, const double *values, size_t stride, double *products);

/* Sets `sums` to the rows of `coefficients` for a category's levels, weighted by
 * their training fractions. */
void linear_average_levels(const Fit *fit, const Feature *category, const double *coefficients,
                           size_t stride, double *sums);

/* Assigns each level without training rows the mean coefficient of its category, as a stored model
 * does. */
void linear_impute_unseen_levels(LinearFit *linear);

/* Counts the terms that are not zero for some output. */
void linear_count_nonzero(LinearFit *linear);
