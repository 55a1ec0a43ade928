#include "learn/fold_sums.h"

#include <string.h>

FoldSums *fold_sums_new(const Terms *terms, const FoldAssignment *assignment, Arena *arena) {
    FoldSums *sums = NEW(arena, FoldSums, 1);
    Moments *folds = NEW(arena, Moments, assignment->fold_count);
    if (!sums || !folds || !moments_init(&sums->all, terms, arena)) {
        return nullptr;
    }
    sums->folds = folds;
    sums->fold_count = assignment->fold_count;
    for (size_t fold = 0; fold < assignment->fold_count; fold++) {
        if (!moments_init(&folds[fold], terms, arena)) {
            return nullptr;
        }
        moments_clear(&folds[fold]);
        folds[fold].rows = test_rows(assignment, fold).count;
    }
    return sums;
}

bool fold_sums_finish(FoldSums *sums, Dataset *data, Arena *arena) {
    const Moments **parts = NEW(arena, const Moments *, sums->fold_count);
    MomentsWork work;
    if (!parts || !moments_work_init(&work, &data->terms, arena)) {
        return false;
    }
    for (size_t fold = 0; fold < sums->fold_count; fold++) {
        parts[fold] = &sums->folds[fold];
    }
    moments_merge(&sums->all, parts, sums->fold_count, &work, data->table->job);
    data->sums = sums;
    data->aggregated_target = moments_get_variance(&sums->all, target_index(&data->terms), 0);
    return job_continues(data->table->job);
}

RunningVariance moments_get_variance(const Moments *moments, size_t column, double origin) {
    const Terms *terms = moments->terms;
    uint32_t indicator = terms->missing_indicator_of[column];
    double weight = moments_get_sum(moments, get_constant_index(terms)) -
                    (indicator == NO_TERM ? 0 : moments_get_sum(moments, terms->width + indicator));
    if (isnan(moments->centre[column]) || weight <= 0) {
        return (RunningVariance){};
    }
    double sum = moments_get_sum(moments, column);
    return (RunningVariance){
        weight, (moments->centre[column] - origin) + sum / weight,
        fmax(0, moments_get_product(moments, column, column) - sum * sum / weight)};
}

/* A row's error is u'z, where z is the row about the fit's centre, and u has the coefficients and
 * -1 for the target. So the squared errors sum to u'Mu, with M the moments about that centre. Each
 * row of M's lower triangle adds u_r (M_rr u_r + 2 sum of M_rc u_c). */
VECTORIZED static void add_triangle_row(const Fit *fit, size_t row, const double *products,
                                        double *squares) {
    size_t target = target_index(&fit->data->terms), stride = fit->stride;
    for (size_t first = 0; first < stride; first += LANES) {
        double sums[LANES] = {};
        for (size_t column = 0; column <= row; column++) {
            double product = column < row ? 2 * products[column] : products[column];
            if (product == 0) { /* as between two levels of a category */
                continue;
            }
            const double *u = fit->coefficients + (column - (column >= target)) * stride + first;
            for (size_t lane = 0; lane < LANES; lane++) {
                sums[lane] += product * (column == target ? -1 : u[lane]);
            }
        }
        const double *u = fit->coefficients + (row - (row >= target)) * stride + first;
        for (size_t lane = 0; lane < LANES; lane++) {
            squares[first + lane] += sums[lane] * (row == target ? -1 : u[lane]);
        }
    }
}

static void sum_squared_errors(const Fit *fit, const Moments *test, MomentsWork *work,
                               double *squares) {
    const Terms *terms = test->terms;
    for (size_t column = 0; column < terms->width; column++) {
        bool moves = column != get_constant_index(terms) && !isnan(test->centre[column]);
        work->step[column] = moves ? test->centre[column] - fit->centre[column] : 0;
    }
    moments_begin_move(test, work);
    memset(squares, 0, fit->stride * sizeof *squares);
    for (size_t row = 0;
         row < terms->width + terms->indicators && job_continues(fit->data->table->job); row++) {
        add_triangle_row(fit, row, moments_get_moved_row(test, row, work), squares);
    }
    for (size_t point = 0; point < fit->stride; point++) {
        squares[point] = squares[point] < 0 ? 0 : squares[point]; /* NaN is preserved */
    }
}

void score_moments(Score *score, const Fit *fit, const Moments *test, MomentsWork *work) {
    size_t target = target_index(test->terms);
    RunningVariance about_fit = moments_get_variance(test, target, fit->centre[target]);
    double bias = about_fit.mean - fit->target_mean;
    *score =
        (Score){.rows = test->rows,
                .stride = fit->stride,
                .observed = moments_get_variance(test, target, fit->data->sums->all.centre[target]),
                .baselines[LOSS_METRIC] = about_fit.squares + about_fit.weight * bias * bias,
                .sums = score->sums};
    for (size_t i = 0; i < SUM_COUNT * fit->stride; i++) {
        score->sums[i] = i / fit->stride == SUM_LOSS ? score->baselines[LOSS_METRIC] : NAN;
    }
    if (fit->coefficients) {
        sum_squared_errors(fit, test, work, score->sums + SUM_LOSS * fit->stride);
    }
}
