/* The primal-dual active set method (Hintermüller, Ito and Kunisch 2002). A step solves for the
 * free rows as if they had no bounds. Those that overshoot are then fixed, and the fixed rows that
 * violate their conditions are freed, until there are none of either.
 *
 * Fewer rows change with each step, so the Cholesky factor is updated and not recomputed. */
#include "learn/svr/dual.h"

constexpr int MAX_STEPS = 30;
constexpr int MAX_STALLS = 2;

/* The relative damping of the diagonal is DAMPING / the row's bound, clamped to these limits. It
 * keeps the matrix definite, and stops rows from far overshooting their bounds along the kernel's
 * near-null directions, which would take many steps to correct. */
constexpr double DAMPING = 0.01;
constexpr double MIN_DAMPING = 4e-6;
constexpr double MAX_DAMPING = 0.02;

/* Added to every element. As the a_i have a fixed sum it changes no step, and it avoids slow
 * subnormal numbers in the factor. */
constexpr double OFFSET = 1e-3;

/* Factorisation operations per unit of SvrDual.work. */
constexpr double OPERATIONS_PER_WORK = 25;

bool free_set_init(FreeSet *set, size_t rows, const KernelSpace *space, Job *job, Arena *arena) {
    size_t capacity = size_min(rows, MAX_FREE);
    *set = (FreeSet){.rows = NEW(arena, uint32_t, rows),
                     .leaving = NEW(arena, uint32_t, capacity),
                     .signs = NEW(arena, signed char, rows),
                     .u = NEW(arena, double, capacity),
                     .v = NEW(arena, double, capacity),
                     .saved_a = NEW(arena, double, rows),
                     .saved_residuals = NEW(arena, double, rows)};
    return kernel_rows_init(&set->columns.points, space, capacity, arena) &&
           cholesky_init(&set->factor, capacity, job, arena);
}

static double estimate_factor_work(size_t count) {
    return (double)(count * count) * (1 + (double)count / 3 / OPERATIONS_PER_WORK);
}

double svr_newton_step_work(const SvrDual *dual) {
    size_t count = 0;
    for (size_t i = 0; i < dual->kernel_rows->count; i++) {
        count += svr_row_is_free(dual, i);
    }
    return count == 0 || count > dual->free.factor.capacity
               ? INFINITY
               : estimate_factor_work(count) + (double)(count * dual->kernel_rows->count);
}

/* Lists the free rows, with those nearest to 0 or a bound last. They are most likely to be removed,
 * which is cheapest at the end of the factor. */
static void list_free_rows(SvrDual *dual) {
    FreeSet *set = &dual->free;
    SortItem *items = dual->working.candidates;
    set->count = set->factor.size = 0;
    for (uint32_t row = 0; row < dual->kernel_rows->count; row++) {
        double size = fabs(dual->a[row]);
        set->signs[row] = (signed char)(svr_row_is_free(dual, row) ? COMPARE(dual->a[row], 0) : 0);
        items[set->count] = (SortItem){sort_key(-double_min(size, dual->bounds[row] - size)), row};
        set->count += set->signs[row] != 0;
    }
    sort_items(items, items + set->count, set->count, nullptr);
    for (size_t i = 0; i < set->count; i++) {
        set->rows[i] = items[i].index;
    }
}

/* Extends the factor with the rows listed since it was last used. */
static bool extend_factor(SvrDual *dual) {
    FreeSet *set = &dual->free;
    size_t first = set->factor.size, added = set->count - first;
    if (set->count == 0 || set->count > set->factor.capacity) {
        return false;
    }
    kernel_columns_choose(&set->columns, set->rows + first, added);
    for (size_t j = 0; j < set->count && added > 0 && job_continues(dual->job); j++) {
        double *column = cholesky_get_column(&set->factor, j);
        kernel_cache_get_part(&dual->cache, set->rows[j], &set->columns, set->u);
        for (size_t i = size_max(first, j); i < set->count; i++) {
            column[i] = set->u[i - first] + OFFSET;
        }
        if (j >= first) {
            double damping = DAMPING / dual->bounds[set->rows[j]];
            column[j] *= 1 + fmin(fmax(damping, MIN_DAMPING), MAX_DAMPING);
        }
    }
    cholesky_extend(&set->factor, set->count, MIN_DAMPING / 2);
    dual->work += estimate_factor_work(set->count) - estimate_factor_work(first);
    return job_continues(dual->job);
}

/* Returns the intercept at which this free row meets its KKT condition. */
static double compute_row_intercept(const SvrDual *dual, uint32_t row) {
    return dual->residuals[row] - dual->free.signs[row] * dual->epsilon;
}

static double compute_mean_intercept(const SvrDual *dual) {
    double sum = 0;
    for (size_t i = 0; i < dual->free.count; i++) {
        sum += compute_row_intercept(dual, dual->free.rows[i]);
    }
    return sum / (double)dual->free.count;
}

/* The step is u - t v, where K u holds the rows' intercepts, K v holds ones, and t makes the
 * a_i sum to 0. */
static bool take_step(SvrDual *dual) {
    FreeSet *set = &dual->free;
    double *u = set->u, *v = set->v;
    double centre = compute_mean_intercept(dual), excess = 0, v_sum = 0;
    for (size_t i = 0; i < set->count; i++) {
        u[i] = compute_row_intercept(dual, set->rows[i]) - centre;
        v[i] = 1;
    }
    cholesky_solve(&set->factor, u);
    cholesky_solve(&set->factor, v);
    for (size_t row = 0; row < dual->kernel_rows->count; row++) {
        excess += dual->a[row];
    }
    for (size_t i = 0; i < set->count; i++) {
        excess += u[i];
        v_sum += v[i];
    }
    double t = excess / v_sum;
    for (size_t i = 0; i < set->count && isfinite(t); i++) {
        svr_dual_move(dual, set->rows[i], dual->a[set->rows[i]] + u[i] - t * v[i]);
    }
    svr_dual_apply_moves(dual);
    return isfinite(t);
}

/* Returns how many rows were freed or fixed. */
static size_t update_free_rows(SvrDual *dual) {
    const double intercept = compute_mean_intercept(dual), slack = SVR_TOLERANCE / 4;
    FreeSet *set = &dual->free;
    size_t old_count = set->count, fixed = 0;
    (void)svr_dual_find_gap(dual);
    for (uint32_t row = 0; row < dual->kernel_rows->count; row++) {
        if (set->signs[row] == 0 && svr_compute_row_excess(dual, row, intercept) > slack) {
            double a = dual->a[row];
            set->signs[row] = (a == 0 ? dual->residuals[row] - intercept : a) > 0 ? 1 : -1;
            set->rows[set->count++] = row;
        }
    }
    size_t freed = set->count - old_count;
    for (uint32_t i = 0; i < set->count; i++) {
        uint32_t row = set->rows[i];
        double size = dual->a[row] * set->signs[row];
        set->rows[i - fixed] = row;
        if (size < 0 || size > dual->bounds[row]) {
            svr_dual_move(dual, row, size < 0 ? 0 : dual->bounds[row] * set->signs[row]);
            set->signs[row] = 0;
            set->leaving[fixed++] = i;
        }
    }
    set->count -= fixed;
    cholesky_remove(&set->factor, set->leaving, fixed);
    svr_dual_apply_moves(dual);
    return freed + fixed;
}

/* Returns whether it converged. The method can cycle, so it stops if a large change count stops
 * decreasing. */
static bool run_steps(SvrDual *dual) {
    size_t min_changes = SIZE_MAX, stall_count = 0;
    for (size_t step = 0; step < MAX_STEPS && stall_count <= MAX_STALLS; step++) {
        if (!extend_factor(dual) || !take_step(dual)) {
            return false;
        }
        size_t changes = update_free_rows(dual);
        if (changes == 0) {
            return true;
        }
        stall_count += changes >= min_changes && changes > dual->free.count / 64;
        min_changes = size_min(min_changes, changes);
    }
    return false;
}

void svr_newton_attempt(SvrDual *dual) {
    FreeSet *set = &dual->free;
    size_t rows = dual->kernel_rows->count;
    memcpy(set->saved_a, dual->a, rows * sizeof(double));
    memcpy(set->saved_residuals, dual->residuals, rows * sizeof(double));
    list_free_rows(dual);
    if (!run_steps(dual)) {
        memcpy(dual->a, set->saved_a, rows * sizeof(double));
        memcpy(dual->residuals, set->saved_residuals, rows * sizeof(double));
    }
}
