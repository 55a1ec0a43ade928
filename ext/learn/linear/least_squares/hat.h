/* Leave-one-out predictions of a ridge fit from its hat matrix: the residual of row i becomes
 * (y_i - fit_i) / (1 - h_ii). */
#pragma once

#include "learn/linear/least_squares/spectrum.h"

typedef struct {
    Fit fit;
    const Standardizer *standardizer;
    const Spectrum *spectrum;
    size_t rank_stride;
    double *basis;       /* for linear_apply: a row's coordinates u = z V / S */
    double *shrinkage;   /* rank x stride: penalty / (S^2 + penalty) */
    double *shrunk;      /* the same times the target's coordinates */
    double *level_means; /* categories x rank_stride: `basis` averaged over each one's levels */
    double *standardized;
} HatFit;

bool hat_init(HatFit *hat, const Problem *problem, size_t largest_rank, Arena *arena);
Cost hat_estimate_cost(const Problem *problem, size_t largest_rank);

/* Borrows `standardizer` and `spectrum`. */
const Fit *hat_fit(HatFit *hat, const Standardizer *standardizer, const Spectrum *spectrum,
                   const double *penalties);
