/* Logistic regression for three or more classes, as in glmnet: each class has a coefficient vector,
 * and all have the same penalty. Each lambda is warm-started and solved by newton.h. */
#include <stdlib.h>
#include <string.h>

#include "learn/linear/glm/newton.h"
#include "learn/linear/path_history.h"
#include "objective/probabilities.h"
#include "util/linalg.h"

constexpr int HISTORY_LENGTH = 4;

typedef struct {
    Glm *glm;
    Newton newton; /* its vectors are laid out as in hessian.h */
    size_t classes;
    PathHistory history;
    double *transposed;   /* a vector with a column for each class, for glm_compute_gradients */
    double *by_class;     /* classes x LANES: scores, and then probabilities */
    float *probabilities; /* of every training row at the last pass, row-major */
    float *next_probabilities; /* the current tile's part of them */
} Multinomial;

/* Replaces a tile's scores by w (p - y), and saves the probabilities. Adds the mean of 1 - p for
 * the observed classes to the separation measure. */
VECTORIZED static void differentiate_tile(void *context) {
    Multinomial *solver = context;
    const Tile *tile = &solver->glm->tile;
    size_t classes = solver->classes, width = solver->glm->width;
    double *restrict values = solver->glm->row_values, *restrict by_class = solver->by_class;
    double separation_measure = 0;
    float *probabilities = solver->next_probabilities;
    for (size_t first = 0; first < tile->count; first += LANES) {
        for (size_t k = 0; k < classes; k++) {
            for (size_t lane = 0; lane < LANES; lane++) {
                by_class[k * LANES + lane] = values[(first + lane) * width + k];
            }
        }
        softmax_lanes(by_class, classes, LANES);
        for (size_t i = first; i < size_min(first + LANES, tile->count); i++) {
            for (size_t k = 0; k < classes; k++) {
                probabilities[i * classes + k] = (float)by_class[k * LANES + i - first];
                values[i * width + k] = tile->weight[i] * by_class[k * LANES + i - first];
            }
            double *observed = &values[i * width + (size_t)tile_get_target(tile, i)];
            *observed -= tile->weight[i];
            separation_measure -= *observed;
        }
    }
    solver->next_probabilities += tile->count * classes;
    solver->newton.separation_measure += separation_measure / solver->glm->standardizer.weight;
}

/* Copies `vector` to a row-major matrix whose rows are `row_step` apart, with the classes
 * `class_step` apart in each. The last row has the intercepts. */
static void scatter_vector(const Multinomial *solver, const double *vector, double *matrix,
                           size_t row_step, size_t class_step) {
    size_t count = solver->glm->standardizer.count;
    for (size_t k = 0; k < solver->classes; k++) {
        vector_copy(count, vector + k * count, 1, matrix + k * class_step, row_step);
        matrix[count * row_step + k * class_step] = vector[solver->classes * count + k];
    }
}

static void compute_gradient(void *context) {
    Multinomial *solver = context;
    Newton *newton = &solver->newton;
    size_t count = solver->glm->standardizer.count, width = solver->glm->width;
    double *matrix = solver->transposed;
    scatter_vector(solver, newton->trial, matrix, width, 1);
    solver->next_probabilities = solver->probabilities;
    newton->separation_measure = 0;
    glm_compute_gradients(solver->glm, matrix, solver->classes, differentiate_tile, solver, matrix);
    for (size_t k = 0; k < solver->classes; k++) {
        vector_copy(count, matrix + k, width, newton->trial_gradient + k * count, 1);
        newton->trial_gradient[newton->penalized_count + k] = matrix[count * width + k];
    }
}

/* The c nearest to 0 that minimises the sum of l1 |v - c| + l2 (v - c)^2 / 2 over `values`. */
static double find_best_shift(double *values, size_t count, double l1, double l2) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += values[i];
    }
    if (l1 == 0) {
        return sum / (double)count;
    }
    qsort(values, count, sizeof *values, compare_doubles);
    if (l2 == 0) {
        return fmin(values[count / 2], fmax(values[(count - 1) / 2], 0));
    }
    /* With `below` values less than c, the derivative is 0 at c. */
    for (size_t below = 0;; below++) {
        double c = (sum + l1 / l2 * ((double)count - 2 * (double)below)) / (double)count;
        if (below == count || c <= values[below]) {
            return below > 0 ? fmax(c, values[below - 1]) : c;
        }
    }
}

/* The probabilities are invariant to a common shift of a term's coefficients. So each term is
 * shifted to minimise its penalty, and the intercepts to sum to 0. */
static void recentre(const void *context, double *b) {
    const Multinomial *solver = context;
    const Newton *newton = &solver->newton;
    size_t classes = solver->classes, count = solver->glm->standardizer.count;
    for (size_t column = 0; column <= count; column++) {
        bool is_intercept = column == count;
        double values[MAX_CLASSES], *first = b + (is_intercept ? newton->penalized_count : column);
        size_t spacing = is_intercept ? 1 : count;
        for (size_t k = 0; k < classes; k++) {
            values[k] = first[k * spacing];
        }
        double shift = find_best_shift(values, classes, is_intercept ? 0 : newton->penalty.l1,
                                       newton->penalty.l2);
        for (size_t k = 0; k < classes; k++) {
            first[k * spacing] -= shift;
        }
    }
}

static double estimate_bytes(const Glm *glm) {
    const Dataset *data = glm->problem->data;
    size_t length = (data->terms.count + 1) * glm->width;
    return (glm->level_blocks > 0 ? class_levels_bytes : class_blocks_bytes)(glm) +
           newton_bytes(length) +
           (double)glm->max_rows * (double)(data->classes.count * sizeof(float)) +
           (double)(((3 + HISTORY_LENGTH) * length + 2 * glm->width * GLM_TILE_ROWS) *
                    sizeof(double));
}

static void *create_path(Glm *glm, Arena *arena) {
    const Dataset *data = glm->problem->data;
    size_t classes = data->classes.count, length = (data->terms.count + 1) * glm->width;
    Multinomial *solver = NEW(arena, Multinomial, 1);
    if (!solver) {
        return nullptr;
    }
    *solver = (Multinomial){
        .glm = glm,
        .classes = classes,
        .transposed = NEW(arena, double, length),
        .by_class = NEW(arena, double, (classes * LANES)),
        .probabilities = arena_allocate_bulk(arena, glm->max_rows * classes * sizeof(float))};
    solver->newton =
        (Newton){.context = solver,
                 .compute_gradient = compute_gradient,
                 .recentre = recentre,
                 .hessian = (glm->level_blocks > 0 ? class_levels_create : class_blocks_create)(
                     glm, solver->probabilities, arena),
                 .job = glm->problem->job,
                 .gradient_error = 1e-15 /* p - y has an absolute rounding error */};
    return newton_init(&solver->newton, length, arena) &&
                   history_init(&solver->history, HISTORY_LENGTH, length, arena)
               ? solver
               : nullptr;
}

/* Sets the driver's dimensions and cost for the loaded fold. */
static void configure_newton(Multinomial *solver) {
    const Glm *glm = solver->glm;
    const Dataset *data = glm->problem->data;
    Newton *newton = &solver->newton;
    size_t classes = solver->classes, count = glm->standardizer.count;
    double entries = (double)(data->terms.width + data->mean_indicators);
    double per_row = (4 * (double)glm->width + 20) * entries + 100 * (double)classes;
    newton->penalized_count = classes * count;
    newton->length = classes * (count + 1);
    newton->gradient_cost = (double)glm->rows.count * per_row;
    for (size_t i = 0; i < newton->penalized_count; i++) {
        newton->sds[i] = standardizer_get_column_sd(&glm->standardizer, i % count);
    }
}

static void start_at_null_model(Multinomial *solver) {
    Newton *newton = &solver->newton;
    memset(newton->trial, 0, newton->penalized_count * sizeof(double));
    for (size_t k = 0; k < solver->classes; k++) {
        newton->trial[newton->penalized_count + k] =
            solver->glm->objective->apply_link(solver->glm->null_means[k]);
    }
    newton_restart(newton);
    newton_update_hessian(newton);
}

/* Returns NaN unless the Hessian is exact. */
static double compute_df(Newton *newton, const double *solution) {
    Hessian *hessian = newton->hessian;
    if (!hessian->is_exact) {
        return NAN;
    }
    newton_update_hessian(newton);
    const double *mask = newton->penalty.l1 > 0 ? solution : nullptr;
    return job_continues(newton->job) ? hessian->compute_df(hessian, newton->penalty.l2, mask)
                                      : NAN;
}

static void solve_path(void *state, PointRange points, double *df) {
    Multinomial *solver = state;
    Newton *newton = &solver->newton;
    const Glm *glm = solver->glm;
    solver->history.count = 0;
    configure_newton(solver);
    for (size_t point = points.first;
         point < points.first + points.count && job_continues(newton->job); point++) {
        double lambda = glm->problem->points[point].value[LAMBDA];
        newton->penalty = get_penalty(glm->problem, point);
        if (solver->history.count == 0) {
            start_at_null_model(solver);
        } else if (history_extrapolate(&solver->history, lambda, newton->penalty.l1 > 0,
                                       newton->length, newton->trial)) {
            newton_move(newton);
        }
        bool is_solved = newton_solve(newton);
        double *solution = history_add(&solver->history, lambda);
        for (size_t i = 0; i < newton->length; i++) {
            solution[i] = is_solved ? newton->b[i] + newton->step[i] : NAN;
        }
        if (is_solved) {
            recentre(solver, solution);
        } else {
            solver->history.count = 0;
        }
        scatter_vector(solver, solution, glm->standardized + point, fit_width(&glm->linear.fit),
                       glm->linear.fit.stride);
        if (df && is_solved) {
            df[point] += compute_df(newton, solution);
        }
    }
}

const PathSolver MULTINOMIAL_PATH = {"multinomial", estimate_bytes, create_path, solve_path};
