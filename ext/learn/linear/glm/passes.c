/* A pass over the training rows, for several coefficient vectors at once. */
#include <string.h>

#include "learn/linear/glm/glm.h"
#include "util/linalg.h"

void glm_load_coefficients(Glm *glm, const double *vectors) {
    const Standardizer *standardizer = &glm->standardizer;
    standardizer_restore(standardizer, vectors, glm->width, 0, glm->coefficients);
    vector_add(glm->width, 1, vectors + standardizer->count * glm->width,
               glm->coefficients + get_constant_index(standardizer->terms) * glm->width);
}

void glm_compute_gradients(Glm *glm, const double *vectors, size_t count,
                           TileGradients *differentiate, void *context, double *gradients) {
    const Standardizer *standardizer = &glm->standardizer;
    size_t width = glm->width;
    glm_load_coefficients(glm, vectors);
    memset(glm->products, 0, (standardizer->terms->count + 1) * width * sizeof(double));
    for (TrainingRows rows = glm->rows; training_next(standardizer, &rows, &glm->tile);) {
        linear_apply(&glm->tile, glm->coefficients, width, glm->row_values);
        differentiate(context);
        linear_add_transposed(&glm->tile, glm->row_values, width, glm->products);
    }
    const double *sums = glm->products + get_constant_index(standardizer->terms) * width;
    for (size_t lane = 0; lane < count; lane++) {
        standardizer_gradient(standardizer, glm->products + lane, width, gradients + lane, width);
        gradients[standardizer->count * width + lane] = sums[lane] / standardizer->weight;
    }
}
