/* The singular value decomposition sqrt(W) Z = U S V' of a standardised training set, without the
 * directions that are only rounding error.
 *
 * Cross-products square the condition number. Decomposing the rows avoids that loss of precision,
 * and gives the minimum-norm fit at lambda 0. */
#pragma once

#include "learn/standardizer.h"

typedef struct {
    size_t rank;
    double *sigma;       /* S */
    double *coordinates; /* U' sqrt(W) y */
    /* V', by columns `leading` apart, in the matrix that was decomposed. */
    double *directions;
    size_t leading;
    double *off_diagonal, *left_tau, *right_tau, *block, *reflectors, *work;
    size_t work_size;
} Spectrum;

bool spectrum_init(Spectrum *spectrum, const Dataset *data, size_t largest_rank, Arena *arena);
double spectrum_bytes(const Dataset *data);

/* The next three return false if the decomposition did not converge or was cancelled. */

/* From rows x (count + 1) values of standardizer_design, by columns `leading` apart, which are
 * overwritten. */
bool spectrum_from_design(Spectrum *spectrum, const Standardizer *standardizer, double *design,
                          size_t rows, size_t leading);

/* From the rows, tile by tile, through the R factor of a QR factorisation. `triangle` has capacity
 * for (count + 1) squared values. */
bool spectrum_from_rows(Spectrum *spectrum, const Standardizer *standardizer, TrainingRows rows,
                        Tile *tile, double *triangle);

/* From standardizer_gram, which is overwritten. Only as accurate as its conditioning allows. `work`
 * has spectrum_estimate_gram_work doubles. */
bool spectrum_from_gram(Spectrum *spectrum, size_t count, double *gram,
                        const double *target_products, double *work);
size_t spectrum_estimate_gram_work(size_t count);
