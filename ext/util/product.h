/* The matrix product used for prediction. */
#pragma once

#include <stddef.h>

/* Value (i, k) is at values[i * row_step + k * column_step]. One of the steps is 1. */
typedef struct {
    const double *values;
    size_t rows, columns, row_step, column_step;
} Operand;

/* product = left x right, or with `adds` product += left x right. `right` and `product` are stored
 * by rows of `width`, a multiple of LANES, and are aligned as an arena aligns them. */
void multiply(Operand left, const double *right, size_t width, bool adds, double *product);

typedef struct {
    const float *values;
    size_t rows, columns, row_step, column_step;
} FloatOperand;

/* product = left x right in single precision. `width` is a multiple of 2 * LANES. */
void multiply_floats(FloatOperand left, const float *right, size_t width, float *product);
