/* The Gram matrix of a design Z with more columns than rows. An L1 penalty keeps most of their
 * coefficients at zero, so the matrix is formed only for a working set of columns. A column's index
 * in that set is its term in the Quadratic.
 *
 * The other columns need only be shown to have small gradients. That is memory-bound, so it uses a
 * copy quantized to 16 bits, and a bound on the rounding error is added. */
#pragma once

#include "learn/linear/quadratic.h"

typedef struct {
    Quadratic *quadratic;
    double *matrix; /* borrowed; square, of the quadratic's capacity */
    double *design; /* borrowed; by columns, with the working set at the front */
    size_t rows, columns;
    uint32_t *order; /* by index in `design`: the original column */
    size_t listed;   /* the size of the working set */

    /* The matrix is Z'Z, or given weights D, Z'DZ with Z centred by its D-weighted means. */
    const double *weights; /* by row, or NULL */
    double *means;         /* by index */
    double *block, *products;

    int16_t *rounded;      /* the original design, each column in multiples of its unit */
    double *units, *norms; /* by column */
    double *slope_bounds;  /* by column: see working_gram_screen */
    float *rounded_residuals;
} WorkingGram;

bool working_gram_init(WorkingGram *gram, Quadratic *quadratic, double *matrix, double *design,
                       size_t max_rows, Arena *arena);

/* Excludes `matrix` and `design`. */
double working_gram_bytes(size_t max_rows, size_t columns);

/* Resets for a new design: no weights and an empty working set. */
void working_gram_reset(WorkingGram *gram, size_t rows, size_t columns);

/* Sets the weights, which are borrowed. The matrix must then be recomputed. */
void working_gram_weigh(WorkingGram *gram, const double *weights);

static inline const double *working_gram_get_column(const WorkingGram *gram, size_t index) {
    return gram->design + index * gram->rows;
}

/* Adds column `index` >= `listed` to the working set, by swapping it with column `listed`. */
void working_gram_list(WorkingGram *gram, size_t index);

/* For each column z outside the working set, sets a tight upper bound on |z'r|. Returns the
 * maximum. */
double working_gram_screen(WorkingGram *gram, const double *residuals);

/* Adds the columns whose bound exceeds `slope`. */
void working_gram_list_steep(WorkingGram *gram, double slope);

/* Extends the quadratic to the whole working set. */
void working_gram_form(WorkingGram *gram);

/* Adds `multiple` Z b to `values`; `b` is by index in the working set. */
void working_gram_apply(const WorkingGram *gram, const double *b, double multiple, double *values);

/* Sets `products` to `multiple` z'v, by index, for the working set from index `first` on. */
void working_gram_products(const WorkingGram *gram, size_t first, const double *v, double multiple,
                           double *products);
