#include "model/kernel.h"

#include <string.h>

#include "model/write.h"
#include "util/linalg.h"
#include "util/numeric.h"

/* Adds the contribution of a strip of training rows to the predictions of grid points with equal
 * gamma. */
static void add_strip(const KernelFit *kernel, const KernelRows *test_rows, PointRange points,
                      size_t first, double *strips, double *predictions) {
    size_t length = size_min(KERNEL_STRIP, kernel->kernel_rows->count - first),
           stride = kernel->fit.stride;
    for (size_t group = 0; group < test_rows->count; group += KERNEL_GROUP) {
        size_t count = size_min(KERNEL_GROUP, test_rows->count - group);
        uint32_t rows[KERNEL_GROUP];
        double *values[KERNEL_GROUP];
        for (size_t i = 0; i < count; i++) {
            rows[i] = (uint32_t)(group + i);
            values[i] = strips + (group + i) * KERNEL_STRIP;
        }
        kernel_values(test_rows, rows, count, kernel->gammas[points.first], kernel->kernel_rows,
                      first, padded_to_lanes(length), values);
    }
    matrix_multiply(UNTRANSPOSED, UNTRANSPOSED, test_rows->count, points.count, length, 1, strips,
                    KERNEL_STRIP, kernel->weights + first * stride + points.first, stride, 1,
                    predictions + points.first, stride);
}

static void predict(const Fit *fit, const Tile *tile, double *scratch, double *predictions) {
    const KernelFit *kernel = (const KernelFit *)fit;
    double *norms = scratch + tile->count * KERNEL_STRIP;
    KernelRows test_rows = {.space = kernel->kernel_rows->space,
                            .stride = tile->count,
                            .norms = norms,
                            .values = norms + tile->count};
    kernel_rows_append(&test_rows, tile);
    for (size_t row = 0; row < tile->count; row++) {
        memcpy(predictions + row * fit->stride, kernel->bases, fit->stride * sizeof(double));
    }
    for (size_t point = 0, end = 0; point < fit->points.count; point = end) {
        while (end < fit->points.count && kernel->gammas[end] == kernel->gammas[point]) {
            end++;
        }
        for (size_t first = 0;
             first < kernel->kernel_rows->count && job_continues(fit->data->table->job);
             first += KERNEL_STRIP) {
            add_strip(kernel, &test_rows, (PointRange){point, end - point}, first, scratch,
                      predictions);
        }
    }
}

static json_t *describe_term(const void *context, size_t term) {
    const KernelSpace *space = context;
    return json_pack("{sf}", "factor", space->factors[space->axis_of[term]]);
}

/* Its weight, and then its coordinates in the order in which the model lists the terms. */
static json_t *describe_vector(const KernelFit *kernel, size_t index, double weight) {
    const Dataset *data = kernel->fit.data;
    json_t *vector = json_pack("[f]", weight);
    for (size_t i = 0; i < data->transformer.feature_count; i++) {
        const Feature *feature = &data->transformer.features[i];
        TermRange range = feature->level_count ? get_level_terms(feature)
                                               : (TermRange){feature->term, feature->term + 1};
        for (size_t term = range.first; term < range.end; term++) {
            double coordinate = kernel_rows_get_coordinate(kernel->kernel_rows, index, term);
            vector = json_append_item(vector, json_real(coordinate));
        }
    }
    return vector;
}

static json_t *describe(const Fit *fit, size_t point) {
    const KernelFit *kernel = (const KernelFit *)fit;
    json_t *vectors = json_array();
    for (size_t i = 0; i < kernel->kernel_rows->count && job_continues(fit->data->table->job);
         i++) {
        double weight = kernel->weights[i * fit->stride + point];
        vectors =
            weight == 0 ? vectors : json_append_item(vectors, describe_vector(kernel, i, weight));
    }
    return json_pack("{ss sf sf so so}", "kind", "rbf", "base",
                     fit->centre[target_index(&fit->data->terms)] + kernel->bases[point], "gamma",
                     kernel->gammas[point], "features",
                     describe_features(fit, describe_term, kernel->kernel_rows->space), "vectors",
                     vectors);
}

bool kernel_init(KernelFit *kernel, const Dataset *data, const KernelRows *kernel_rows,
                 size_t points, Arena *arena) {
    Fit fit = fit_new(data, points, arena);
    fit.predict = predict;
    fit.describe = describe;
    *kernel = (KernelFit){.fit = fit,
                          .kernel_rows = kernel_rows,
                          .gammas = NEW(arena, double, fit.stride),
                          .weights = NEW(arena, double, (kernel_rows->stride * fit.stride)),
                          .bases = NEW(arena, double, fit.stride)};
    return !arena->failed;
}
