#include "model/linear.h"

#include <string.h>

#include "model/write.h"
#include "util/linalg.h"
#include "util/numeric.h"
#include "util/product.h"

/* Half the lanes: a width that compilers keep in a register on every processor. */
typedef double Half __attribute__((vector_size(LANES / 2 * sizeof(double)), may_alias));

VECTORIZED static void add_indicators(const Tile *tile, const double *coefficients, size_t stride,
                                      double *product) {
    for (size_t i = 0; i < tile->count; i++) {
        const uint32_t *first = tile_get_indicators(tile, i),
                       *end = tile_get_indicators_end(tile, i);
        for (size_t point = 0; point < stride; point += LANES) {
            Half *sums = (Half *)(product + i * stride + point), low = sums[0], high = sums[1];
            for (const uint32_t *entry = first; entry < end; entry++) {
                const Half *added = (const Half *)(coefficients + *entry * stride + point);
                low += added[0];
                high += added[1];
            }
            sums[0] = low;
            sums[1] = high;
        }
    }
}

void linear_apply(const Tile *tile, const double *coefficients, size_t stride, double *product) {
    const Dataset *data = tile->data;
    size_t depth = data->terms.numbers + 1;
    multiply((Operand){tile->dense, tile->count, depth, data->terms.width, 1}, coefficients, stride,
             false, product);
    if (data->terms.indicators > 0) {
        add_indicators(tile, coefficients + depth * stride, stride, product);
    }
}

VECTORIZED static void add_to_indicators(const Tile *tile, const double *values, size_t stride,
                                         double *products) {
    for (size_t i = 0; i < tile->count; i++) {
        const uint32_t *first = tile_get_indicators(tile, i),
                       *end = tile_get_indicators_end(tile, i);
        for (size_t point = 0; point < stride; point += LANES) {
            const Half *added = (const Half *)(values + i * stride + point);
            Half low = added[0], high = added[1];
            for (const uint32_t *entry = first; entry < end; entry++) {
                Half *sums = (Half *)(products + *entry * stride + point);
                sums[0] += low;
                sums[1] += high;
            }
        }
    }
}

void linear_add_transposed(const Tile *tile, const double *values, size_t stride,
                           double *products) {
    const Dataset *data = tile->data;
    size_t dense = data->terms.numbers + 1;
    multiply((Operand){tile->dense, dense, tile->count, 1, data->terms.width}, values, stride, true,
             products);
    if (data->terms.indicators > 0) {
        add_to_indicators(tile, values, stride, products + dense * stride);
    }
}

static void predict(const Fit *fit, const Tile *tile, [[maybe_unused]] double *scratch,
                    double *predictions) {
    linear_apply(tile, ((const LinearFit *)fit)->coefficients, fit_width(fit), predictions);
    tile_add_offsets(tile, fit_width(fit), predictions);
}

typedef struct {
    const LinearFit *linear;
    size_t point;
} LinearPoint;

static json_t *describe_term(const void *context, size_t term) {
    const LinearPoint *at = context;
    const Fit *fit = &at->linear->fit;
    const double *estimates = at->linear->coefficients +
                              linear_get_row(&fit->data->terms, term) * fit_width(fit) + at->point;
    return json_pack("{so}", "estimate", describe_outputs(fit, estimates, fit->stride));
}

static json_t *describe(const Fit *fit, size_t point) {
    const LinearFit *linear = (const LinearFit *)fit;
    const Terms *terms = &fit->data->terms;
    const double *constants =
        linear->coefficients + get_constant_index(terms) * fit_width(fit) + point;
    double base[MAX_CLASSES];
    for (size_t output = 0; output < output_count(&fit->data->classes); output++) {
        base[output] = fit->centre[target_index(terms)] + constants[output * fit->stride];
    }
    LinearPoint at = {linear, point};
    return json_pack("{ss so so}", "kind", linear->kind, "base", describe_outputs(fit, base, 1),
                     "features", describe_features(fit, describe_term, &at));
}

bool linear_init(LinearFit *linear, const Dataset *data, size_t points, Arena *arena) {
    Fit fit = fit_new(data, points, arena);
    fit.predict = predict;
    fit.describe = describe;
    *linear =
        (LinearFit){.fit = fit,
                    .kind = "linear",
                    .coefficients = NEW(arena, double, (data->terms.count + 1) * fit_width(&fit))};
    linear->fit.coefficients = linear->coefficients;
    return !arena->failed;
}

void linear_average_levels(const Fit *fit, const Feature *category, const double *coefficients,
                           size_t stride, double *sums) {
    TermRange range = get_level_terms(category);
    memset(sums, 0, stride * sizeof *sums);
    for (size_t term = range.first; term < range.end; term++) {
        if (fit->fractions[term] > 0) {
            vector_add(stride, fit->fractions[term],
                       coefficients + linear_get_row(&fit->data->terms, term) * stride, sums);
        }
    }
}

void linear_impute_unseen_levels(LinearFit *linear) {
    const Fit *fit = &linear->fit;
    size_t width = fit_width(fit);
    for (size_t i = 0; i < fit->data->category_count; i++) {
        const Feature *category = fit->data->categories[i];
        TermRange range = get_level_terms(category);
        const double *average = nullptr;
        for (size_t term = range.first; term < range.end; term++) {
            double *row = linear->coefficients + linear_get_row(&fit->data->terms, term) * width;
            if (fit->fractions[term] == 0 && average) {
                memcpy(row, average, width * sizeof *row);
            } else if (fit->fractions[term] == 0) {
                linear_average_levels(fit, category, linear->coefficients, width, row);
                average = row;
            }
        }
    }
}

void linear_count_nonzero(LinearFit *linear) {
    Fit *fit = &linear->fit;
    const Terms *terms = &fit->data->terms;
    size_t width = fit_width(fit);
    for (size_t point = 0; point < fit->stride; point++) {
        double constant = linear->coefficients[get_constant_index(terms) * width + point];
        fit->nonzero[point] = isfinite(constant) ? 0 : NAN;
        for (size_t term = 0; term < terms->count; term++) {
            const double *row = linear->coefficients + linear_get_row(terms, term) * width;
            bool is_used = false;
            for (size_t lane = point; lane < width; lane += fit->stride) {
                is_used |= row[lane] != 0;
            }
            fit->nonzero[point] += is_used;
        }
    }
}
