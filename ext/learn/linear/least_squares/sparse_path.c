/* The points with an L1 part. Each is warm-started by extrapolating the last two solutions, as the
 * lasso path is piecewise linear. */
#include <string.h>

#include "learn/linear/least_squares/least_squares.h"
#include "util/linalg.h"
#include "util/numeric.h"

/* Of the optimality conditions, relative to the target's SD. */
constexpr double TOLERANCE = 1e-11;

/* A column enters the working set if its slope exceeds NEAR * l1. */
constexpr double NEAR = 0.85;

bool sparse_path_init(LeastSquares *solver, Arena *arena) {
    const Problem *problem = solver->problem;
    size_t terms = problem->data->terms.count;
    SparsePath *path = &solver->sparse;
    *path = (SparsePath){.b = NEW(arena, double, terms),
                         .earlier = NEW(arena, double, terms),
                         .earlier_slope = NEW(arena, double, terms),
                         .residuals = NEW(arena, double, terms)}; /* rows <= terms */
    return quadratic_init(&path->quadratic, terms, problem->job, arena) &&
           (!solver->design ||
            working_gram_init(&path->working, &path->quadratic, solver->matrix, solver->design,
                              solver->assignment->order.count, arena));
}

static size_t get_column(const LeastSquares *solver, size_t term) {
    return solver->design ? solver->sparse.working.order[term] : term;
}

/* In the row space, the target follows the columns. */
static const double *get_target(const WorkingGram *working) {
    return working_gram_get_column(working, working->columns);
}

/* Sets b to zero. Any working set is unchanged. */
static void start_path(LeastSquares *solver) {
    SparsePath *path = &solver->sparse;
    size_t count = solver->standardizer.count;
    memset(path->b, 0, count * sizeof(double));
    memset(path->earlier, 0, count * sizeof(double));
    if (solver->design) {
        working_gram_products(&path->working, 0, get_target(&path->working), 1,
                              path->quadratic.solver.slope);
    } else {
        memcpy(path->quadratic.solver.slope, solver->target_products, count * sizeof(double));
    }
}

/* Extrapolates b by `fraction` of its last move, but no term crosses or leaves zero. The slope is
 * linear in b, so it is extrapolated too, which saves a product with the Gram matrix. */
static void extrapolate(SparsePath *path, double fraction) {
    ActiveSet *solver = &path->quadratic.solver;
    for (size_t term = 0; term < solver->size; term++) {
        double b = path->b[term], slope = solver->slope[term];
        if (fraction > 0) {
            path->b[term] += fraction * (b - path->earlier[term]);
            solver->slope[term] += fraction * (slope - path->earlier_slope[term]);
        }
        path->earlier[term] = b;
        path->earlier_slope[term] = slope;
        solver->step[term] = path->b[term] * b <= 0 ? -path->b[term] : 0;
        path->b[term] += solver->step[term];
    }
    active_set_move_slope(solver, solver->step);
}

/* Returns false if every column outside the working set meets its KKT condition. Otherwise adds the
 * columns whose slope bound exceeds NEAR * l1. */
static bool list_violators(SparsePath *path, double l1) {
    WorkingGram *working = &path->working;
    double *slope = path->quadratic.solver.slope;
    size_t formed = working->listed;
    memcpy(path->residuals, get_target(working), working->rows * sizeof(double));
    working_gram_apply(working, path->b, -1, path->residuals);
    if (working_gram_screen(working, path->residuals) <= l1) {
        return false;
    }
    working_gram_list_steep(working, NEAR * l1);
    working_gram_products(working, formed, path->residuals, 1, slope);
    working_gram_form(working);
    for (size_t term = formed; term < working->listed; term++) {
        const double *column = working->matrix + term * working->columns;
        path->earlier_slope[term] = slope[term] + vector_dot(formed, column, path->b) -
                                    vector_dot(formed, column, path->earlier);
    }
    return true;
}

static bool solve_point(LeastSquares *solver, size_t point) {
    SparsePath *path = &solver->sparse;
    double s = solver->standardizer.target_sd, tolerance = TOLERANCE * s;
    Penalty penalty = get_penalty(solver->problem, point);
    penalty.l2 /= s;
    bool is_solved;
    do {
        ActiveSet *active_set = quadratic_set_penalty(&path->quadratic, penalty);
        is_solved = active_set_solve(active_set, tolerance, tolerance, path->b);
    } while (is_solved && solver->design && list_violators(path, penalty.l1));
    for (size_t term = 0; term < solver->standardizer.count; term++) {
        solver->standardized[get_column(solver, term) * solver->linear.fit.stride + point] =
            is_solved ? path->b[term] : NAN;
    }
    return is_solved;
}

static void find_df(LeastSquares *solver, size_t point) {
    SparsePath *path = &solver->sparse;
    for (size_t term = 0; term < path->quadratic.solver.size; term++) {
        path->b[term] =
            solver->standardized[get_column(solver, term) * solver->linear.fit.stride + point];
    }
    solver->linear.fit.df[point] = 1 + quadratic_compute_df(&path->quadratic,
                                                            get_penalty(solver->problem, point).l2 /
                                                                solver->standardizer.target_sd,
                                                            path->b);
}

void sparse_path(LeastSquares *solver, size_t fold) {
    const Problem *problem = solver->problem;
    SparsePath *path = &solver->sparse;
    size_t count = solver->standardizer.count;
    if (solver->design) {
        working_gram_reset(&path->working, training_rows(solver->assignment, fold).count, count);
    } else {
        quadratic_set(&path->quadratic, solver->matrix, count, count);
    }
    size_t solved = 0; /* consecutive solved points with the current l1_ratio */
    for (size_t point = 0; point < problem->point_count && job_continues(problem->job); point++) {
        double l1 = get_penalty(problem, point).l1;
        if (l1 == 0) {
            continue;
        }
        if (solved == 0 || starts_path(problem, point)) {
            start_path(solver);
            solved = 0;
        }
        /* A fraction above 1 would magnify the rounding in the slopes from point to point. */
        double last = solved < 2 ? 0 : get_penalty(problem, point - 1).l1;
        extrapolate(path, solved < 2
                              ? 0
                              : fmin(1, (last - l1) / (get_penalty(problem, point - 2).l1 - last)));
        solved = solve_point(solver, point) ? solved + 1 : 0;
    }
    /* A separate loop, so that the solutions do not depend on `needs_df`. */
    for (size_t point = 0; point < problem->point_count && problem->needs_df &&
                           fold == refit_fold(solver->assignment);
         point++) {
        if (get_penalty(problem, point).l1 > 0 && job_continues(problem->job)) {
            find_df(solver, point);
        }
    }
}
