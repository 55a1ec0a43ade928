/* Paths with an L1 part, for one output and more terms than rows. Few coefficients are nonzero, so
 * newton.h solves each lambda on a working set of columns, and the others are only screened. */

#include <string.h>

#include "features/computed.h"
#include "learn/linear/glm/newton.h"
#include "learn/linear/path_history.h"
#include "learn/linear/working_gram.h"
#include "util/linalg.h"
#include "util/numeric.h"

/* When a column's slope at one solution exceeds GROWTH_TRIGGER times the next l1, all columns above
 * GROWTH_THRESHOLD times it are added to the working set. */
constexpr double GROWTH_TRIGGER = 0.97;
constexpr double GROWTH_THRESHOLD = 0.88;

/* A lambda below this fraction of the last is reached in stages. One large step would activate many
 * more columns than there are rows, and removing them would dominate the time. */
constexpr double MIN_LAMBDA_RATIO = 0.75;

typedef struct {
    Hessian hessian; /* of the working set */
    Newton newton;   /* its coefficients are the working set's, in that order */
    Glm *glm;
    const Standardizer *standardizer;

    Dataset shape; /* with no terms */
    Tile all;      /* of that shape: every row's target, exposure and normalised weight */
    double *residuals, *variances; /* by row, at the last pass, each times that weight */

    WorkingGram working; /* of the standardised rows; its matrix is the Hessian */
    Quadratic quadratic;
    double *hessian_weights, hessian_weight; /* `variances` at the last update; their sum */
    double scale;                            /* about stored Hessian / current Hessian */

    PathHistory history;
    double *by_column; /* the last solution: the standardizer's columns, and then the intercept */
    double lambda;     /* its penalty */
    double steepest;   /* the maximum |slope| outside the working set; NaN on failure */
} WidePath;

static void compute_gradient(void *context) {
    WidePath *path = context;
    Newton *newton = &path->newton;
    Tile weighed = path->all;
    weighed.weight = memcpy(path->variances, path->all.weight, weighed.count * sizeof(double));
    for (size_t i = 0; i < weighed.count; i++) {
        path->residuals[i] = newton->trial[newton->penalized_count];
    }
    working_gram_apply(&path->working, newton->trial, 1, path->residuals);
    path->glm->objective->reweight_rows(&weighed, path->residuals);
    working_gram_products(&path->working, 0, path->residuals, -1, newton->trial_gradient);
    double sum = 0;
    for (size_t i = 0; i < weighed.count; i++) {
        sum += path->residuals[i];
    }
    newton->trial_gradient[newton->penalized_count] = -sum;
    newton->separation_measure = vector_l1_norm(weighed.count, path->variances);
}

static void update(Hessian *hessian) {
    WidePath *path = (WidePath *)hessian;
    memcpy(path->hessian_weights, path->variances, path->all.count * sizeof(double));
    path->hessian_weight = path->newton.separation_measure;
    path->scale = 1;
    working_gram_weigh(&path->working, path->hessian_weights);
    working_gram_form(&path->working);
}

/* The shift is l2, or enough to keep a step finite. An L1 part needs far less damping, and
 * near-collinear terms need it to be small. The intercept is eliminated. */
static bool solve(Hessian *hessian, Penalty penalty, const double *b, bool is_proximal, double *v) {
    WidePath *path = (WidePath *)hessian;
    size_t count = path->working.listed;
    Penalty scaled = {path->scale * penalty.l1, path->scale * penalty.l2};
    double min_sd = standardizer_get_column_sd(path->standardizer, path->standardizer->count - 1);
    double damping = (penalty.l1 > 0 ? 1e-11 : 1e-7) * path->hessian_weight * min_sd * min_sd;
    vector_scale(count + 1, path->scale, v);
    vector_add(count, -v[count], path->working.means, v);
    bool is_solved =
        quadratic_find_step(&path->quadratic, scaled, fmax(scaled.l2, damping), b, is_proximal, v);
    v[count] = v[count] / path->hessian_weight - vector_dot(count, path->working.means, v);
    return is_solved;
}

static void *create_path(Glm *glm, Arena *arena) {
    const Problem *problem = glm->problem;
    size_t terms = problem->data->terms.count, max_rows = glm->max_rows;
    WidePath *path = NEW(arena, WidePath, 1);
    if (!path) {
        return nullptr;
    }
    *path = (WidePath){.hessian = {update, solve, .is_exact = true},
                       .glm = glm,
                       .standardizer = &glm->standardizer,
                       .shape = computed_get_shape(problem->data, max_rows, 0),
                       .residuals = NEW(arena, double, max_rows),
                       .variances = NEW(arena, double, max_rows),
                       .hessian_weights = NEW(arena, double, max_rows),
                       .by_column = NEW(arena, double, terms + 1)};
    path->newton = (Newton){.context = path,
                            .compute_gradient = compute_gradient,
                            .hessian = &path->hessian,
                            .job = problem->job,
                            .gradient_cost = 1};
    double *matrix = arena_allocate_bulk(arena, terms * terms * sizeof(double));
    double *design = arena_allocate_bulk(arena, max_rows * (terms + 1) * sizeof(double));
    bool is_ready =
        newton_init(&path->newton, terms + 1, arena) &&
        tile_init_exactly(&path->all, &path->shape, max_rows, arena) &&
        quadratic_init(&path->quadratic, terms, problem->job, arena) &&
        working_gram_init(&path->working, &path->quadratic, matrix, design, max_rows, arena) &&
        history_init(&path->history, 2, terms + 1, arena);
    return is_ready ? path : nullptr;
}

static double estimate_bytes(const Glm *glm) {
    size_t terms = glm->problem->data->terms.count, max_rows = glm->max_rows;
    return newton_bytes(terms + 1) + quadratic_bytes(terms) + working_gram_bytes(max_rows, terms) +
           sizeof(double) * (double)(terms + 8) * (double)(max_rows + terms);
}

static void load_rows(WidePath *path, TrainingRows rows, Tile *tile) {
    const Standardizer *standardizer = path->standardizer;
    const Terms *terms = &path->shape.terms;
    Tile *all = &path->all;
    for (all->count = 0; training_next(standardizer, &rows, tile); all->count += tile->count) {
        for (size_t i = 0, row = all->count; i < tile->count; i++, row++) {
            all->dense[row * terms->width + target_index(terms)] = tile_get_target(tile, i);
            all->exposure[row] = tile->exposure[i];
            all->weight[row] = tile->weight[i] / standardizer->weight;
            tile->weight[i] = standardizer->weight; /* so that W is 1 in the design */
        }
        standardizer_design(standardizer, tile, path->working.design + all->count, rows.count);
    }
    working_gram_reset(&path->working, rows.count,
                       job_continues(standardizer->job) ? standardizer->count : 0);
}

/* Reduces the working set to the nonzeros of `vector`. A removed column's bound is its
 * |gradient|. */
static void narrow_to(WidePath *path, const double *vector) {
    WorkingGram *working = &path->working;
    size_t end = working->listed;
    for (size_t index = 0; index < end; index++) {
        working->slope_bounds[working->order[index]] = fabs(path->newton.gradient[index]);
    }
    working->listed = 0;
    for (size_t index = 0; index < working->columns; index++) {
        if (vector[working->order[index]] != 0) {
            working_gram_list(working, index);
        }
    }
}

/* Starts the driver at by_column, which must be zero outside the working set. */
static void start_newton(WidePath *path) {
    Newton *newton = &path->newton;
    const WorkingGram *working = &path->working;
    newton->penalized_count = working->listed;
    newton->length = working->listed + 1;
    for (size_t index = 0; index < working->listed; index++) {
        newton->trial[index] = path->by_column[working->order[index]];
        newton->sds[index] = standardizer_get_column_sd(path->standardizer, working->order[index]);
    }
    newton->trial[working->listed] = path->by_column[working->columns];
    newton_restart(newton);
    /* A Hessian has a product for each pair of columns, but is not memory-bound. */
    path->hessian.update_cost = (20 + (double)working->listed) / 7.5;
}

/* Solves from by_column, and leaves the solution there. */
static void solve_listed(WidePath *path, bool updates_hessian) {
    Newton *newton = &path->newton;
    WorkingGram *working = &path->working;
    start_newton(path);
    if (updates_hessian) {
        newton_update_hessian(newton);
    } else {
        /* As the probabilities saturate, the Hessian shrinks with the variances. */
        path->scale = path->hessian_weight / newton->separation_measure;
        working_gram_form(working);
    }
    bool is_solved = newton_solve(newton);
    for (size_t index = 0; index <= working->listed; index++) {
        size_t column = index < working->listed ? working->order[index] : working->columns;
        path->by_column[column] = newton->b[index] + newton->step[index];
    }
    path->steepest = is_solved ? working_gram_screen(working, path->residuals) : NAN;
}

static void solve_point(WidePath *path) {
    Newton *newton = &path->newton;
    bool updates_hessian =
        path->history.count == 0 || newton->stale_hessian_cost > path->hessian.update_cost / 2;
    if (updates_hessian) {
        narrow_to(path, path->by_column);
    }
    if (updates_hessian || path->steepest > GROWTH_TRIGGER * newton->penalty.l1) {
        working_gram_list_steep(&path->working, GROWTH_THRESHOLD * newton->penalty.l1);
    }
    solve_listed(path, updates_hessian);
    while (path->steepest > newton->penalty.l1) {
        working_gram_list_steep(&path->working, GROWTH_THRESHOLD * newton->penalty.l1);
        solve_listed(path, false);
    }
}

/* Starts at the null model, which is the solution while l1 >= the maximum |slope|, and near it
 * while l2 is much larger. */
static void start_path(WidePath *path, double intercept, double l1_ratio) {
    memset(path->by_column, 0, path->standardizer->count * sizeof(double));
    path->by_column[path->standardizer->count] = intercept;
    path->working.listed = 0;
    path->history.count = 0;
    start_newton(path);
    path->steepest = working_gram_screen(&path->working, path->residuals);
    path->lambda = path->steepest / fmax(l1_ratio, 0.1);
}

/* Follows the path down to `lambda`. False on failure. */
static bool descend_to(WidePath *path, double lambda, double l1_ratio) {
    size_t length = path->standardizer->count + 1;
    do {
        path->lambda = lambda > 0 ? fmax(lambda, MIN_LAMBDA_RATIO * path->lambda) : 0;
        path->newton.penalty = split_lambda(path->lambda, l1_ratio);
        (void)history_extrapolate(&path->history, path->lambda, true, length, path->by_column);
        solve_point(path);
        memcpy(history_add(&path->history, path->lambda), path->by_column, length * sizeof(double));
    } while (path->lambda > lambda && !isnan(path->steepest));
    return !isnan(path->steepest);
}

/* Of the solution in by_column. */
static double find_df(WidePath *path) {
    narrow_to(path, path->by_column);
    start_newton(path);
    newton_update_hessian(&path->newton);
    return job_continues(path->glm->problem->job)
               ? quadratic_compute_df(&path->quadratic, path->newton.penalty.l2, nullptr)
               : NAN;
}

static void solve_path(void *state, PointRange points, double *df) {
    WidePath *path = state;
    const Problem *problem = path->glm->problem;
    double *solutions = path->glm->standardized;
    size_t count = path->standardizer->count, stride = padded_to_lanes(problem->point_count),
           end = points.first + points.count;
    double null_intercept = solutions[count * stride + points.first],
           l1_ratio = problem->points[points.first].value[L1_RATIO];
    load_rows(path, path->glm->rows, &path->glm->tile);
    bool is_solved = false;
    for (size_t point = points.first; point < end && job_continues(problem->job); point++) {
        if (!is_solved) {
            start_path(path, null_intercept, l1_ratio);
        }
        is_solved = descend_to(path, problem->points[point].value[LAMBDA], l1_ratio);
        for (size_t i = 0; i <= count; i++) {
            solutions[i * stride + point] = is_solved ? path->by_column[i] : NAN;
        }
    }
    /* A separate loop, so that the solutions do not depend on `df`. */
    for (size_t point = points.first; df && point < end && job_continues(problem->job); point++) {
        vector_copy(count + 1, solutions + point, stride, path->by_column, 1);
        path->newton.penalty = get_penalty(problem, point);
        df[point] += isnan(path->by_column[count]) ? 0 : find_df(path);
    }
}

const PathSolver WIDE_PATH = {"wide", estimate_bytes, create_path, solve_path};
