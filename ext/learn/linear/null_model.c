#include "learn/linear/null_model.h"

#include <string.h>

void find_null_means(Standardizer *standardizer, TrainingRows rows, Tile *tile, double *means) {
    size_t outputs = output_count(&tile->data->classes), target = target_index(standardizer->terms);
    double total = 0;
    means[0] = standardizer->target_mean + standardizer->centre[target];
    standardizer->centre[target] = 0;
    if (outputs > 1 || tile->data->table->exposure) {
        memset(means, 0, outputs * sizeof *means);
        while (training_next(standardizer, &rows, tile)) {
            for (size_t i = 0; i < tile->count; i++) {
                double value = tile_get_target(tile, i);
                means[outputs > 1 ? (size_t)value : 0] +=
                    tile->weight[i] * (outputs > 1 ? 1 : value);
                total += tile->weight[i] * tile->exposure[i];
            }
        }
        for (size_t output = 0; output < outputs; output++) {
            means[output] /= total;
        }
    }
    standardizer->target_mean = means[0];
}

/* The residuals sum to 0, so the terms need no centring. */
double find_null_steepest(Standardizer *standardizer, TrainingRows rows, Tile *tile, Arena *arena) {
    size_t outputs = output_count(&tile->data->classes), width = padded_to_lanes(outputs);
    double *residuals = NEW(arena, double, tile->capacity *width);
    double *products = NEW(arena, double, (standardizer->terms->count + 1) * width);
    double means[MAX_CLASSES], steepest = 0;
    if (arena->failed) {
        return NAN;
    }
    find_null_means(standardizer, rows, tile, means);
    while (training_next(standardizer, &rows, tile)) {
        for (size_t i = 0; i < tile->count; i++) {
            for (size_t output = 0; output < outputs; output++) {
                double target = tile_get_target(tile, i);
                double observed = outputs > 1 ? (double)(target == (double)output) : target;
                residuals[i * width + output] =
                    tile->weight[i] * (observed - means[output] * tile->exposure[i]);
            }
        }
        linear_add_transposed(tile, residuals, width, products);
    }
    for (size_t column = 0; column < standardizer->count; column++) {
        const double *row =
            products + linear_get_row(standardizer->terms, standardizer->term_of[column]) * width;
        for (size_t output = 0; output < outputs; output++) {
            steepest = fmax(steepest, fabs(row[output]) * standardizer->inverse_scale[column]);
        }
    }
    return steepest / standardizer->weight;
}
