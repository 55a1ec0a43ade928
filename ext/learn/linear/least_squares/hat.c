#include "learn/linear/least_squares/hat.h"

#include "model/linear.h"
#include "util/numeric.h"
#include "util/product.h"

/* Below this, 1 - h is too inaccurate to use as a divisor. */
constexpr double MIN_SLACK = 1e-9;

/* Both the residual and the slack, 1 - h, are their value at lambda 0 plus a sum over the shrunk
 * components. Where a row is fitted exactly at lambda 0, as every row of a wide table is, the first
 * parts are set to exactly 0, so the ratio is accurate for any small penalty. */
VECTORIZED static void finish_row(const HatFit *hat, const double *u, const double *u_squared,
                                  double weight, double target, const double *slack_added,
                                  double *predictions) {
    double weight_fraction = weight / hat->standardizer->weight;
    double residual = target - hat->standardizer->target_mean, leverage = 1;
    for (size_t k = 0; k < hat->spectrum->rank; k++) {
        residual -= u[k] * hat->spectrum->coordinates[k];
        leverage += u_squared[k];
    }
    double slack = 1 - weight_fraction * leverage, min = MIN_SLACK;
    if (slack < MIN_SLACK && fabs(residual) <= MIN_SLACK * hat->standardizer->target_sd) {
        slack = residual = min = 0;
    }
    for (size_t point = 0; point < hat->fit.stride; point++) {
        double divisor = slack + weight_fraction * slack_added[point];
        predictions[point] =
            target - (residual + predictions[point]) / (divisor > min ? divisor : NAN);
    }
}

/* A level with one row is unseen when that row is left out, so the row's indicators become the
 * fractions of the other rows. With c its centred indicators and s its fraction of the weight, that
 * adds -c / (1 - s) to its terms. By the Sherman-Morrison formula, omitting it subtracts s u_k e
 * from the target's coordinate k, where e is the leave-one-out residual. `scratch` has `stride`
 * values. */
static void impute_singleton_levels(const HatFit *hat, const Tile *tile, size_t row,
                                    const double *u, double *scratch, double *predictions) {
    const Terms *terms = hat->standardizer->terms;
    size_t stride = hat->fit.stride;
    double weight_fraction = tile->weight[row] / hat->standardizer->weight, *residuals = nullptr;
    for (const uint32_t *entry = tile_get_indicators(tile, row),
                        *end = tile_get_indicators_end(tile, row);
         entry < end; entry++) {
        if (hat->standardizer->counts[*entry] != 1) {
            continue;
        }
        for (size_t point = 0; !residuals && point < stride; point++) {
            scratch[point] = tile_get_target(tile, row) - predictions[point];
        }
        residuals = scratch;
        size_t term = terms->numbers + *entry;
        const double *level = hat->basis + linear_get_row(terms, term) * hat->rank_stride;
        const double *mean =
            hat->level_means + find_category_index(tile->data, term) * hat->rank_stride;
        for (size_t k = 0; k < hat->spectrum->rank; k++) {
            double change = (mean[k] - level[k]) / (1 - weight_fraction);
            for (size_t point = 0; point < stride; point++) {
                predictions[point] +=
                    change * (1 - hat->shrinkage[k * stride + point]) *
                    (hat->spectrum->coordinates[k] - weight_fraction * u[k] * residuals[point]);
            }
        }
    }
}

static void predict(const Fit *fit, const Tile *tile, double *scratch, double *predictions) {
    const HatFit *hat = (const HatFit *)fit;
    size_t rank = hat->spectrum->rank, width = hat->rank_stride, cells = tile->count * width;
    double *u = scratch, *u_squared = u + cells, *slack_added = u_squared + cells;
    linear_apply(tile, hat->basis, width, u);
    for (size_t i = 0; i < cells; i++) {
        u_squared[i] = u[i] * u[i];
    }
    /* With rank 0, uses one row of zeros. */
    size_t depth = size_max(rank, 1);
    multiply((Operand){u, tile->count, depth, width, 1}, hat->shrunk, fit->stride, false,
             predictions);
    multiply((Operand){u_squared, tile->count, depth, width, 1}, hat->shrinkage, fit->stride, false,
             slack_added);
    for (size_t i = 0; i < tile->count; i++) {
        finish_row(hat, u + i * width, u_squared + i * width, tile->weight[i],
                   tile_get_target(tile, i), slack_added + i * fit->stride,
                   predictions + i * fit->stride);
        impute_singleton_levels(hat, tile, i, u + i * width, slack_added + i * fit->stride,
                                predictions + i * fit->stride);
    }
}

Cost hat_estimate_cost(const Problem *problem, size_t largest_rank) {
    size_t width = padded_to_lanes(largest_rank), stride = padded_to_lanes(problem->point_count);
    return (Cost){.solver_bytes = 2.0 * sizeof(double) *
                                  (double)(width * (problem->data->terms.count + 1 + stride)),
                  .scratch_per_row = 2 * width + stride};
}

bool hat_init(HatFit *hat, const Problem *problem, size_t largest_rank, Arena *arena) {
    const Dataset *data = problem->data;
    size_t width = padded_to_lanes(largest_rank), stride = padded_to_lanes(problem->point_count);
    *hat = (HatFit){.fit = {.data = data,
                            .points = {0, problem->point_count},
                            .stride = stride,
                            .predict = predict},
                    .rank_stride = width,
                    .basis = NEW(arena, double, (data->terms.count + 1) * width),
                    .shrinkage = NEW(arena, double, (width * stride)),
                    .shrunk = NEW(arena, double, (width * stride)),
                    .level_means = NEW(arena, double, (data->category_count * width)),
                    .standardized = NEW(arena, double, (data->terms.count * width))};
    return !arena->failed;
}

const Fit *hat_fit(HatFit *hat, const Standardizer *standardizer, const Spectrum *spectrum,
                   const double *penalties) {
    size_t stride = hat->fit.stride;
    hat->standardizer = standardizer;
    hat->spectrum = spectrum;
    standardizer_attach_to_fit(standardizer, &hat->fit);
    hat->fit.held_in_weight = standardizer->weight;
    for (size_t k = 0; k < spectrum->rank; k++) {
        double sigma = spectrum->sigma[k];
        for (size_t column = 0; column < standardizer->count; column++) {
            hat->standardized[column * hat->rank_stride + k] =
                spectrum->directions[column * spectrum->leading + k] / sigma;
        }
        for (size_t point = 0; point < stride; point++) {
            double shrinkage = penalties[point] / (sigma * sigma + penalties[point]);
            hat->shrinkage[k * stride + point] = shrinkage;
            hat->shrunk[k * stride + point] = shrinkage * spectrum->coordinates[k];
        }
    }
    standardizer_restore(standardizer, hat->standardized, hat->rank_stride, 0, hat->basis);
    for (size_t i = 0; i < standardizer->data->category_count; i++) {
        linear_average_levels(&hat->fit, standardizer->data->categories[i], hat->basis,
                              hat->rank_stride, hat->level_means + i * hat->rank_stride);
    }
    return &hat->fit;
}
