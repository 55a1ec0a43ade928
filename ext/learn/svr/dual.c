#include "learn/svr/dual.h"

#include "util/linalg.h"
#include "util/numeric.h"

constexpr double MIN_STEPS = 2e7;
constexpr double STEPS_PER_ROW = 1e3;

/* Newton's method is first tried when SMO has cost as much as this many of its steps. */
constexpr double NEWTON_DELAY_STEPS = 2;

/* SMO is limited to the rows whose slack is below NEAR times the optimality gap, until their gap
 * has fallen to SHRUNK_FRACTION of it. */
constexpr double NEAR = 0.3;
constexpr double SHRUNK_FRACTION = 0.1;

double svr_dual_bytes(size_t rows, size_t width) {
    size_t members = size_min(rows, MAX_MEMBERS), free_rows = size_min(rows, MAX_FREE);
    size_t doubles = rows * (19 + width / 2) + (size_t)2 * KERNEL_GROUP * KERNEL_STRIP +
                     members * (members + width + 9) + free_rows * (width + 4);
    return sizeof(double) * (double)doubles + cholesky_bytes(free_rows);
}

static bool shrunk_init(Shrunk *shrunk, size_t rows, const KernelSpace *space, Job *job,
                        Arena *arena) {
    *shrunk = (Shrunk){.rows = NEW(arena, uint32_t, rows),
                       .a = NEW(arena, double, rows),
                       .bounds = NEW(arena, double, rows),
                       .residuals = NEW(arena, double, rows)};
    return kernel_rows_init(&shrunk->points, space, rows, arena) &&
           kernel_cache_init(&shrunk->cache, &shrunk->points, 0, job, arena);
}

bool svr_dual_init(SvrDual *dual, const KernelRows *kernel_rows, size_t cache_bytes, Job *job,
                   Arena *arena) {
    size_t rows = kernel_rows->stride;
    const KernelSpace *space = kernel_rows->space;
    *dual = (SvrDual){.job = job,
                      .kernel_rows = kernel_rows,
                      .a = NEW(arena, double, rows),
                      .bounds = NEW(arena, double, rows),
                      .residuals = NEW(arena, double, rows),
                      .up_rates = NEW(arena, double, rows),
                      .down_rates = NEW(arena, double, rows),
                      .moves = {0, NEW(arena, uint32_t, rows), NEW(arena, double, rows)}};
    return kernel_cache_init(&dual->cache, kernel_rows, cache_bytes, job, arena) &&
           shrunk_init(&dual->shrunk, padded_to_lanes(rows / 2), space, job, arena) &&
           working_set_init(&dual->working, rows, space, arena) &&
           free_set_init(&dual->free, rows, space, job, arena);
}

void svr_dual_reset(SvrDual *dual, double gamma, const double *targets) {
    kernel_cache_reset(&dual->cache, gamma);
    dual->largest_a = 0;
    dual->cost = NAN;
    for (size_t i = 0; i < dual->kernel_rows->count; i++) {
        dual->a[i] = 0;
        dual->residuals[i] = targets[i];
    }
}

/* If many rows are at their bounds, most will be at the new bounds too, so a is scaled. Otherwise a
 * is unchanged. */
void svr_dual_set_cost(SvrDual *dual, double cost, const double *weights, const double *targets) {
    const double max_ratio = 10, ratio = cost / dual->cost;
    size_t rows = dual->kernel_rows->count, bounded = 0;
    for (size_t i = 0; i < rows; i++) {
        bounded += dual->a[i] != 0 && !svr_row_is_free(dual, i);
    }
    bool scales_a = ratio > 1 && ratio <= max_ratio && bounded > rows / 8;
    for (size_t i = 0; i < rows; i++) {
        double bound = cost * weights[i];
        if (scales_a && dual->a[i] != 0) {
            dual->a[i] =
                svr_row_is_free(dual, i) ? ratio * dual->a[i] : copysign(bound, dual->a[i]);
        }
        if (scales_a) {
            dual->residuals[i] = targets[i] - ratio * (targets[i] - dual->residuals[i]);
        }
        dual->bounds[i] = bound;
    }
    dual->cost = cost;
}

void svr_dual_move(SvrDual *dual, uint32_t row, double value) {
    Moves *moves = &dual->moves;
    if (value != dual->a[row]) {
        moves->rows[moves->count] = row;
        moves->decreases[moves->count++] = dual->a[row] - value;
        dual->a[row] = value;
    }
}

void svr_dual_apply_moves(SvrDual *dual) {
    Moves *moves = &dual->moves;
    kernel_cache_add(&dual->cache, moves->rows, moves->decreases, moves->count, dual->residuals);
    dual->work += (double)(moves->count * dual->kernel_rows->count);
    moves->count = 0;
}

VECTORIZED static void find_rates(SvrDual *dual) {
    const double *a = dual->a, *bounds = dual->bounds, *residuals = dual->residuals;
    double *up_rates = dual->up_rates, *down_rates = dual->down_rates, epsilon = dual->epsilon;
    size_t rows = dual->kernel_rows->count;
#pragma omp simd
    for (size_t i = 0; i < rows; i++) {
        up_rates[i] = residuals[i] + get_up_slope(a[i], bounds[i], epsilon);
        down_rates[i] = residuals[i] + get_down_slope(a[i], bounds[i], epsilon);
    }
}

OptimalityGap svr_dual_find_gap(SvrDual *dual) {
    OptimalityGap gap = {.top = -INFINITY, .bottom = INFINITY};
    find_rates(dual);
    for (uint32_t i = 0; i < dual->kernel_rows->count; i++) {
        if (dual->up_rates[i] > gap.top) {
            gap.top = dual->up_rates[i];
            gap.up_index = i;
        }
        if (dual->down_rates[i] < gap.bottom) {
            gap.bottom = dual->down_rates[i];
            gap.down_index = i;
        }
    }
    return gap;
}

/* Rounding in their sum can leave one a_i slightly off 0 or its bound. If it were the only free
 * row, it would set the intercept to one end of its range. */
static void remove_rounding(SvrDual *dual) {
    size_t rows = dual->kernel_rows->count;
    dual->largest_a =
        double_max(dual->largest_a, fabs(dual->a[vector_find_max_abs(rows, dual->a)]));
    double margin = 1e-10 * dual->largest_a;
    for (uint32_t row = 0; row < rows; row++) {
        double size = fabs(dual->a[row]), bound = dual->bounds[row];
        if (double_min(size, bound - size) < margin &&
            double_min(size, bound - size) < 1e-6 * bound) {
            svr_dual_move(dual, row, size < bound / 2 ? 0 : copysign(bound, dual->a[row]));
        }
    }
    svr_dual_apply_moves(dual);
}

/* As in LIBSVM: the mean over the free rows, or else the midpoint of the feasible range. */
static double compute_intercept(SvrDual *dual) {
    remove_rounding(dual);
    OptimalityGap gap = svr_dual_find_gap(dual);
    double sum = 0, count = 0;
    for (size_t i = 0; i < dual->kernel_rows->count; i++) {
        if (svr_row_is_free(dual, i)) {
            sum += dual->residuals[i] - copysign(dual->epsilon, dual->a[i]);
            count++;
        }
    }
    return count > 0 ? sum / count : (gap.top + gap.bottom) / 2;
}

/* Sets the shrunk problem. False if it would save too little. Its kernel is not cached, so the
 * minimum row count grows with the width. */
static bool shrink(SvrDual *dual, OptimalityGap gap) {
    Shrunk *shrunk = &dual->shrunk;
    size_t rows = dual->kernel_rows->count, count = 0;
    if (rows <= 2 * dual->working.capacity + 16 * dual->kernel_rows->space->width) {
        return false;
    }
    for (uint32_t row = 0; row < rows; row++) {
        if (svr_compute_row_excess(dual, row, (gap.top + gap.bottom) / 2) >
            -NEAR * (gap.top - gap.bottom)) {
            if (count == rows / 2) {
                return false;
            }
            shrunk->a[count] = dual->a[row];
            shrunk->bounds[count] = dual->bounds[row];
            shrunk->residuals[count] = dual->residuals[row];
            shrunk->rows[count++] = row;
        }
    }
    kernel_rows_gather(&shrunk->points, dual->kernel_rows, shrunk->rows, count);
    kernel_cache_reset(&shrunk->cache, dual->cache.gamma);
    return true;
}

/* Rounds of SMO on the shrunk problem, then one update of the other rows' residuals. Stops early at
 * `max_work` or `max_steps`. Returns the step count. */
static double solve_shrunk(SvrDual *dual, double tolerance, double max_work, double max_steps) {
    const Shrunk *shrunk = &dual->shrunk;
    SvrDual part = *dual;
    part.kernel_rows = &shrunk->points;
    part.cache = shrunk->cache;
    part.a = shrunk->a;
    part.bounds = shrunk->bounds;
    part.residuals = shrunk->residuals;
    double steps = 0;
    OptimalityGap gap = svr_dual_find_gap(&part);
    do {
        steps += svr_smo_round(&part, gap);
        gap = svr_dual_find_gap(&part);
    } while (gap.top - gap.bottom > tolerance && part.work < max_work && steps < max_steps &&
             job_continues(dual->job));
    dual->work = part.work;
    for (size_t i = 0; i < shrunk->points.count; i++) {
        svr_dual_move(dual, shrunk->rows[i], shrunk->a[i]);
    }
    svr_dual_apply_moves(dual);
    return steps;
}

/* After each attempt at Newton's method the work must double before the next, so failed attempts
 * take a decreasing fraction of the time. */
double svr_dual_solve(SvrDual *dual, double epsilon) {
    double max_steps = MIN_STEPS + STEPS_PER_ROW * (double)dual->kernel_rows->count,
           next_attempt = 0;
    dual->epsilon = epsilon;
    dual->work = 0;
    for (double steps = 0; steps < max_steps && job_continues(dual->job);) {
        OptimalityGap gap = svr_dual_find_gap(dual);
        double width = gap.top - gap.bottom;
        if (width <= SVR_TOLERANCE || !isfinite(width)) {
            return width <= SVR_TOLERANCE ? compute_intercept(dual) : NAN;
        }
        double due = fmax(next_attempt, NEWTON_DELAY_STEPS * svr_newton_step_work(dual));
        if (dual->work > due) {
            svr_newton_attempt(dual);
            next_attempt = 2 * dual->work;
        } else if (shrink(dual, gap)) {
            steps += solve_shrunk(dual, fmax(SHRUNK_FRACTION * width, SVR_TOLERANCE / 2), due,
                                  max_steps - steps);
        } else {
            steps += svr_smo_round(dual, gap);
        }
    }
    return NAN;
}
