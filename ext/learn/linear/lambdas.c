#include "learn/linear/lambdas.h"

#include "learn/fold_sums.h"
#include "learn/linear/null_model.h"

constexpr int LAMBDA_COUNT = 100;

typedef struct {
    Standardizer standardizer;
    double steepest; /* the loss's maximum |gradient| at the null model */
} AllRows;

static const AllRows *scan_all_rows(const Problem *problem, void **memo, Arena *arena) {
    const Dataset *data = problem->data;
    if (*memo) {
        return *memo;
    }
    AllRows *all = *memo = NEW(arena, AllRows, 1);
    TrainingRows rows = {{data->rows}, data->rows.count};
    Tile tile;
    if (!all || !standardizer_init(&all->standardizer, problem, arena) ||
        !tile_init(&tile, data, MOMENTS_TILE_ROWS, arena)) {
        return nullptr;
    }
    if (data->sums) {
        standardizer_from_moments(&all->standardizer, &data->sums->all);
    } else {
        standardizer_from_rows(&all->standardizer, rows, &tile);
    }
    for (size_t column = 0; column < all->standardizer.count; column++) {
        all->steepest =
            fmax(all->steepest, fabs(standardizer_target_product(&all->standardizer, column)));
    }
    /* The loop above is valid only if a residual is the target minus its mean. */
    if (output_count(&data->classes) > 1 || data->table->exposure) {
        all->steepest = find_null_steepest(&all->standardizer, rows, &tile, arena);
    }
    return !arena->failed && job_continues(problem->job) ? all : nullptr;
}

/* Starts at the minimum lambda that zeroes every term. False if `steepest` is 0. */
static bool find_sparse_range(const Dataset *data, double steepest, double l1_ratio,
                              ValueRange *range) {
    const double above_rounding = 1 + 1e-10;
    double max = fmin(above_rounding * steepest / l1_ratio, DBL_MAX);
    /* As l1_ratio falls below this, `max` diverges but the best lambda does not. */
    const double min_ratio = 0.01;
    double depth =
        (data->terms.count > data->rows.count ? 1e-2 : 1e-4) * fmin(1, l1_ratio / min_ratio);
    *range = (ValueRange){max, max * depth, LAMBDA_COUNT, false};
    return steepest > 0;
}

bool choose_automatic_lambdas(const Problem *problem, size_t, const ParameterSet *point,
                              void **memo, ValueRange *range, Arena *arena) {
    const Dataset *data = problem->data;
    const AllRows *all = nullptr;
    double l1_ratio = get_l1_ratio(problem, point);
    bool is_sparse = l1_ratio > 0;
    if (is_sparse || !problem->standardize) {
        all = scan_all_rows(problem, memo, arena);
        if (!all) {
            return false;
        }
    }
    if (is_sparse && find_sparse_range(data, all->steepest, l1_ratio, range)) {
        return true;
    }
    const Standardizer *standardizer = all ? &all->standardizer : nullptr;
    double total_variance = (double)data->terms.count, min_variance = 1;
    if (!is_sparse && standardizer && standardizer->count > 0) {
        total_variance = 0;
        min_variance = INFINITY;
        for (size_t column = 0; column < standardizer->count; column++) {
            size_t term = standardizer->term_of[column];
            double sd =
                has_fixed_scale(data, term) ? BALANCED_INDICATOR_SD : standardizer->sd[term];
            total_variance += sd * sd;
            min_variance = fmin(min_variance, sd * sd);
        }
    }
    const Objective *objective = problem_get_objective(problem);
    double s = objective->compute_penalty_unit(data), min = objective->is_quadratic ? 1e-8 : 1e-6;
    *range = (ValueRange){1e3 * s * total_variance, min * s * min_variance, LAMBDA_COUNT, false};
    return job_continues(problem->job);
}
