#include "learn/linear/working_gram.h"

#include <float.h>
#include <string.h>

#include "util/linalg.h"
#include "util/numeric.h"
#include "util/product.h"

constexpr int BLOCK = 32; /* rows of the matrix that are formed in one pass over the working set */

bool working_gram_init(WorkingGram *gram, Quadratic *quadratic, double *matrix, double *design,
                       size_t max_rows, Arena *arena) {
    size_t columns = quadratic->factor.capacity;
    *gram =
        (WorkingGram){.quadratic = quadratic,
                      .matrix = matrix,
                      .design = design,
                      .order = NEW(arena, uint32_t, columns),
                      .means = NEW(arena, double, columns),
                      .block = NEW(arena, double, (max_rows * BLOCK)),
                      .products = NEW(arena, double, (columns * BLOCK)),
                      .rounded = arena_allocate_bulk(arena, max_rows * columns * sizeof(int16_t)),
                      .units = NEW(arena, double, columns),
                      .norms = NEW(arena, double, columns),
                      .slope_bounds = NEW(arena, double, columns),
                      .rounded_residuals = NEW(arena, float, max_rows)};
    return !arena->failed;
}

double working_gram_bytes(size_t max_rows, size_t columns) {
    return (double)(max_rows * columns * sizeof(int16_t) +
                    (max_rows + columns) * (BLOCK + 5) * sizeof(double));
}

VECTORIZED static void round_column(WorkingGram *gram, size_t column) {
    const double *values = working_gram_get_column(gram, column);
    int16_t *rounded = gram->rounded + column * gram->rows;
    double maximum = DBL_MIN * INT16_MAX, squares = 0;
#pragma omp simd reduction(max : maximum)
    for (size_t i = 0; i < gram->rows; i++) {
        maximum = double_max(fabs(values[i]), maximum);
    }
    double per_unit = INT16_MAX / maximum;
#pragma omp simd reduction(+ : squares)
    for (size_t i = 0; i < gram->rows; i++) {
        double units = values[i] * per_unit;
        rounded[i] = (int16_t)(int32_t)double_max(double_min(units, INT16_MAX), -INT16_MAX);
        squares += units * units;
    }
    gram->units[column] = maximum / INT16_MAX;
    gram->norms[column] = sqrt(squares);
}

void working_gram_reset(WorkingGram *gram, size_t rows, size_t columns) {
    gram->rows = rows;
    gram->columns = columns;
    gram->listed = 0;
    for (uint32_t column = 0; column < columns; column++) {
        gram->order[column] = column;
        round_column(gram, column);
    }
    working_gram_weigh(gram, nullptr);
}

void working_gram_weigh(WorkingGram *gram, const double *weights) {
    gram->weights = weights;
    quadratic_set(gram->quadratic, gram->matrix, 0, gram->columns);
}

void working_gram_list(WorkingGram *gram, size_t index) {
    uint32_t column = gram->order[index];
    if (index != gram->listed) {
        vector_swap(gram->rows, gram->design + index * gram->rows, 1,
                    gram->design + gram->listed * gram->rows, 1);
    }
    gram->order[index] = gram->order[gram->listed];
    gram->order[gram->listed++] = column;
}

/* Quantization changes a value by less than its unit. A float dot product of length n has an error
 * below n epsilon times the two vectors' norms. */
VECTORIZED static double screen(WorkingGram *gram, const double *residuals) {
    size_t rows = gram->rows;
    float *scaled = gram->rounded_residuals;
    double total = DBL_MIN + vector_l1_norm(rows, residuals), steepest = 0;
    double sum_error = (double)(rows + 1) * FLT_EPSILON * vector_l2_norm(rows, residuals);
    for (size_t i = 0; i < rows; i++) {
        scaled[i] = (float)(residuals[i] / total);
    }
    for (size_t index = gram->listed; index < gram->columns; index++) {
        size_t column = gram->order[index];
        const int16_t *rounded = gram->rounded + column * rows;
        float sum = 0;
#pragma omp simd reduction(+ : sum)
        for (size_t i = 0; i < rows; i++) {
            sum += scaled[i] * (float)rounded[i];
        }
        gram->slope_bounds[column] = gram->units[column] * (total * (fabs((double)sum) + 1) +
                                                            sum_error * gram->norms[column]);
        steepest = double_max(gram->slope_bounds[column], steepest);
    }
    return steepest;
}

double working_gram_screen(WorkingGram *gram, const double *residuals) {
    return screen(gram, residuals);
}

void working_gram_list_steep(WorkingGram *gram, double slope) {
    for (size_t index = gram->listed; index < gram->columns; index++) {
        if (gram->slope_bounds[gram->order[index]] > slope) {
            working_gram_list(gram, index);
        }
    }
}

/* Sets the block, by rows of `width`, to `count` columns from index `first` on, each centred and
 * multiplied by any weights. Centring one side of a product is enough. */
static void load_block(WorkingGram *gram, size_t first, size_t count, size_t width) {
    const double *weights = gram->weights;
    size_t rows = gram->rows;
    double total = weights ? vector_l1_norm(rows, weights) : 0;
    memset(gram->block, 0, gram->rows * width * sizeof(double));
    for (size_t j = 0; j < count; j++) {
        const double *column = working_gram_get_column(gram, first + j);
        double mean = weights ? vector_dot(rows, weights, column) / total : 0;
        for (size_t i = 0; i < gram->rows; i++) {
            gram->block[i * width + j] = weights ? weights[i] * (column[i] - mean) : column[i];
        }
        gram->means[first + j] = mean;
    }
}

void working_gram_form(WorkingGram *gram) {
    Quadratic *quadratic = gram->quadratic;
    for (size_t first = quadratic->solver.size;
         first < gram->listed && job_continues(quadratic->solver.job); first += BLOCK) {
        size_t end = size_min(first + BLOCK, gram->listed), width = padded_to_lanes(end - first);
        load_block(gram, first, end - first, width);
        multiply((Operand){gram->design, end, gram->rows, gram->rows, 1}, gram->block, width, false,
                 gram->products);
        for (size_t index = 0; index < end; index++) {
            double *column = gram->matrix + index * gram->columns;
            memcpy(column + first, gram->products + index * width, (end - first) * sizeof(double));
            column[index] = fmax(column[index], 0);
        }
    }
    quadratic_extend(quadratic, gram->listed);
}

void working_gram_apply(const WorkingGram *gram, const double *b, double multiple, double *values) {
    for (size_t index = 0; index < gram->listed; index++) {
        if (b[index] != 0) {
            vector_add(gram->rows, multiple * b[index], working_gram_get_column(gram, index),
                       values);
        }
    }
}

void working_gram_products(const WorkingGram *gram, size_t first, const double *v, double multiple,
                           double *products) {
    matrix_apply(TRANSPOSED, gram->rows, gram->listed - first, multiple,
                 working_gram_get_column(gram, first), gram->rows, v, 1, 0, products + first);
}
