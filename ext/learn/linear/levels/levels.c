/* The solver for single-output linear models with a high-cardinality category. Its time is linear
 * in the levels, where that of the dense solvers is cubic.
 *
 * It solves one lambda at a time. Least squares needs one pass over a fold's rows, and a likelihood
 * one pass for each Newton step. layout.h orders the coefficients, gram.h holds the result of a
 * pass, and schur.h minimises the quadratic model. */

#include <string.h>

#include "learn/linear/duplicate_columns.h"
#include "learn/linear/lambdas.h"
#include "learn/linear/levels/schur.h"
#include "learn/linear/levels/tile_cache.h"
#include "learn/linear/line_search.h"
#include "learn/linear/null_model.h"
#include "learn/linear/path_history.h"
#include "learn/linear/solvers.h"
#include "util/linalg.h"

constexpr int TILE_ROWS = 256;
constexpr int MAX_PASSES = 200;

/* Of the optimality conditions: of least squares, relative to the target's SD; and of a Newton
 * step, relative to the rows' mean variance. */
constexpr double TOLERANCE = 1e-11;
constexpr double STEP_TOLERANCE = 1e-9;

/* A Newton step that moves no row's output by more than d leaves an error of about d^2 / 2. Here
 * that is 2e-7. */
constexpr double LAST_MOVE = 6e-4;

/* A Gram matrix and its solver state. */
typedef struct {
    LevelLayout layout;
    Schur schur;
    double *b;
    double *pass_b; /* the b of the last pass; 0 for least squares, which needs only one pass */
} LevelSystem;

typedef struct {
    const Problem *problem;
    const FoldAssignment *assignment;
    const Objective *objective;
    LevelSystem *for_df; /* of one block; nullptr unless df is needed. Only the refit uses it */

    /* The members above are shared by all the workers. */
    TileCache tiles;
    Standardizer standardizer;
    LinearFit linear;
    LevelSystem system;
    PathHistory history;
    DuplicateColumns duplicates; /* of least squares */
    double null_mean;
    double *step, *start;      /* of a Newton step */
    double *max_abs_deviation; /* by numeric term: max |value - centre| */
    double *row_values;
} LevelSolver;

static double system_bytes(LevelShape shape, size_t rows) {
    return schur_bytes(shape, rows, TILE_ROWS) + (double)(2 * shape.size * sizeof(double));
}

static Cost estimate_cost(const Problem *problem, const FoldAssignment *assignment) {
    const Dataset *data = problem->data;
    size_t rows = assignment->order.count;
    LevelShape shape = levels_choose_shape(problem, assignment);
    size_t vectors = padded_to_lanes(problem->point_count) + MAX_HISTORY_LENGTH + 18;
    bool rereads_rows = !problem_get_objective(problem)->is_quadratic;
    return (Cost){.shared_bytes = problem->needs_df ? system_bytes(level_shape(data, 1), rows) : 0,
                  .solver_bytes = system_bytes(shape, rows) + tile_bytes(data, TILE_ROWS) +
                                  (double)(vectors * shape.size * sizeof(double)),
                  .operations = levels_count_operations(problem, assignment, shape),
                  .requested_cache_bytes =
                      rereads_rows ? tile_cache_bytes_requested(data, rows, TILE_ROWS) : 0,
                  .rereads_rows = rereads_rows};
}

static bool system_init(LevelSystem *system, const LevelSolver *shared, size_t blocks,
                        Arena *arena) {
    const Problem *problem = shared->problem;
    size_t size = level_shape(problem->data, blocks).size;
    system->b = NEW(arena, double, size);
    system->pass_b = NEW(arena, double, size);
    return level_layout_init(&system->layout, problem->data, blocks, arena) &&
           schur_init(&system->schur, &system->layout, shared->assignment->order.count, TILE_ROWS,
                      problem->job, arena);
}

static void *prepare(const Problem *problem, const FoldAssignment *assignment, size_t,
                     Arena *arena) {
    LevelSolver *shared = NEW(arena, LevelSolver, 1);
    if (!shared) {
        return nullptr;
    }
    *shared = (LevelSolver){problem, assignment, problem_get_objective(problem),
                            .for_df = problem->needs_df ? NEW(arena, LevelSystem, 1) : nullptr};
    if (shared->for_df) {
        (void)system_init(shared->for_df, shared, 1, arena);
    }
    return arena->failed ? nullptr : shared;
}

static void *new_solver(const void *prepared, size_t cache_bytes, Arena *arena) {
    const LevelSolver *shared = prepared;
    const Problem *problem = shared->problem;
    const Dataset *data = problem->data;
    LevelSolver *solver = NEW(arena, LevelSolver, 1);
    if (!solver) {
        return nullptr;
    }
    LevelShape shape = levels_choose_shape(problem, shared->assignment);
    size_t size = shape.size;
    *solver = *shared;
    solver->step = NEW(arena, double, size);
    solver->start = NEW(arena, double, size);
    solver->max_abs_deviation = NEW(arena, double, data->terms.numbers);
    solver->row_values = NEW(arena, double, TILE_ROWS);
    if (!system_init(&solver->system, shared, shape.block_count, arena) ||
        !tile_cache_init(&solver->tiles, data, TILE_ROWS, cache_bytes, arena) ||
        !standardizer_init(&solver->standardizer, problem, arena) ||
        !duplicates_init(&solver->duplicates, &solver->standardizer, arena) ||
        !history_init(&solver->history, MAX_HISTORY_LENGTH, size, arena) ||
        !linear_init(&solver->linear, data, problem->point_count, arena)) {
        return nullptr;
    }
    solver->linear.kind = shared->objective->model_kind;
    solver->linear.fit.class_fractions = &solver->null_mean;
    return solver;
}

static bool has_likelihood(const LevelSolver *solver) {
    return !solver->objective->is_quadratic;
}

/* Sets the system's Gram matrix and slope: of a likelihood at its b, or of least squares at 0. */
static void make_pass(LevelSolver *solver, LevelSystem *system) {
    if (has_likelihood(solver)) {
        memcpy(system->pass_b, system->b, system->layout.shape.size * sizeof(double));
    }
    level_gram_begin(&system->schur.gram);
    for (Tile *tile = tile_cache_next(&solver->tiles); tile;
         tile = tile_cache_next(&solver->tiles)) {
        level_outputs(&system->layout, tile, system->pass_b, solver->row_values);
        solver->objective->reweight_rows(tile, solver->row_values);
        level_gram_add(&system->schur.gram, tile, solver->row_values,
                       1 / solver->standardizer.weight);
    }
    level_gram_end(&system->schur.gram);
}

static void find_max_abs_deviation(LevelSolver *solver) {
    const Terms *terms = solver->standardizer.terms;
    memset(solver->max_abs_deviation, 0, terms->numbers * sizeof(double));
    for (Tile *tile = tile_cache_next(&solver->tiles); tile;
         tile = tile_cache_next(&solver->tiles)) {
        for (size_t i = 0; i < tile->count; i++) {
            for (size_t term = 0; term < terms->numbers; term++) {
                solver->max_abs_deviation[term] = double_max(
                    fabs(tile->dense[i * terms->width + term]), solver->max_abs_deviation[term]);
            }
        }
    }
}

/* Bounds the change in a row's output between the last pass and b. */
static double compute_max_move(const LevelSolver *solver) {
    const LevelLayout *layout = &solver->system.layout;
    const Dataset *data = layout->data;
    const double *target_b = solver->system.b, *start = solver->system.pass_b;
    double total = fabs(target_b[intercept_index(layout)] - start[intercept_index(layout)]);
    for (const Feature *feature = data->transformer.features;
         feature < data->transformer.features + data->transformer.feature_count; feature++) {
        double max = feature->level_count > 0
                         ? 0
                         : fabs(target_b[feature->term] - start[feature->term]) *
                               solver->max_abs_deviation[feature->term];
        for (size_t level = feature->level_count == 2; level < feature->level_count; level++) {
            size_t index = get_term_index(layout, feature->levels[level].term);
            max = double_max(fabs(target_b[index] - start[index]), max);
        }
        total += max;
    }
    return total;
}

/* Returns the objective's derivative along the step, at the last pass. */
static double compute_step_slope(const LevelSolver *solver) {
    const LevelSystem *system = &solver->system;
    double slope = 0;
    for (size_t i = 0; i < system->layout.shape.size; i++) {
        slope += (system->schur.solver.l2[i] * system->pass_b[i] - system->schur.gram.slope[i]) *
                     solver->step[i] +
                 system->schur.solver.l1[i] * compute_l1_chord(solver->start[i], solver->step[i]);
    }
    return slope;
}

/* Moves from the last pass toward b, and makes a pass there. `length` bounds the change in any
 * row's output. A move of up to 1 changes a second derivative at most e-fold, so it always
 * descends. */
static void take_step(LevelSolver *solver, LineSearch *search, double length) {
    LevelSystem *system = &solver->system;
    size_t size = system->layout.shape.size;
    for (size_t i = 0; i < size; i++) {
        solver->start[i] = system->pass_b[i];
        solver->step[i] = system->b[i] - system->pass_b[i];
    }
    double before = compute_step_slope(solver);
    search->step_size = 1;
    line_search_limit(search, length);
    do {
        for (size_t i = 0; i < size; i++) {
            system->b[i] = solver->start[i] + search->step_size * solver->step[i];
        }
        make_pass(solver, system);
    } while (!line_search_accept(search, length, 1, before, compute_step_slope(solver)) &&
             job_continues(solver->standardizer.job));
}

/* Moves b to the minimum of the quadratic model of the last pass, to within `tolerance` times
 * `unit`. Where only the penalty gives a direction a positive second derivative, an error in the
 * slope is divided by it. So a small `penalty` needs a lower tolerance, down to rounding error. */
static bool solve_quadratic(LevelSolver *solver, double l1, double l2, double penalty,
                            double tolerance, double unit) {
    LevelSystem *system = &solver->system;
    size_t size = system->layout.shape.size;
    double *move = solver->step, *slope = system->schur.solver.slope;
    schur_set_penalty(&system->schur, &solver->standardizer, l1, l2);
    memcpy(move, system->b, size * sizeof *move);
    vector_add(size, -1, system->pass_b, move);
    level_gram_multiply(&system->schur.gram, move, slope);
    vector_scale_add(size, system->schur.gram.slope, -1, slope);
    return active_set_solve(&system->schur.solver, unit * tolerance,
                            unit * fmax(1e-14, fmin(tolerance, 1e-6 * penalty)), system->b);
}

/* Reuses the last pass if b has moved by at most LAST_MOVE. */
static bool solve_likelihood(LevelSolver *solver, double l1, double l2) {
    LevelSystem *system = &solver->system;
    LineSearch search = {};
    if (solver->history.count == 0 || compute_max_move(solver) > LAST_MOVE) {
        make_pass(solver, system);
    }
    for (size_t step = 0; step < MAX_PASSES; step++) {
        double variance = system->schur.gram.diagonal[intercept_index(&system->layout)];
        if (!solve_quadratic(solver, l1, l2, (l1 + l2) / variance / 5, STEP_TOLERANCE, variance)) {
            return false;
        }
        double length = compute_max_move(solver);
        if (length <= LAST_MOVE || !isfinite(length)) {
            return isfinite(length);
        }
        take_step(solver, &search, length);
    }
    return false;
}

/* Shifting a category's coefficients, and the intercept oppositely, changes no training row's
 * output. Only the L2 penalty determines the shift, and a tiny one is lost in rounding. So each
 * category is shifted to minimise its penalty. */
static void recentre(LevelSolver *solver) {
    LevelSystem *system = &solver->system;
    const Dataset *data = system->layout.data;
    const Standardizer *standardizer = &solver->standardizer;
    for (size_t i = 0; i < data->category_count; i++) {
        TermRange range = get_level_terms(data->categories[i]);
        size_t used_count = 0;
        double sum = 0, total = 0;
        for (size_t term = range.first; term < range.end; term++) {
            double scale = standardizer_get_scale(standardizer, term),
                   weight = standardizer->sd[term] > 0 ? scale * scale : 0;
            sum += weight * system->b[get_term_index(&system->layout, term)];
            total += weight;
            used_count += weight > 0;
        }
        double shift = used_count > 1 ? sum / total : 0;
        for (size_t term = range.first; term < range.end; term++) {
            system->b[get_term_index(&system->layout, term)] -=
                standardizer->sd[term] > 0 ? shift : 0;
        }
        system->b[intercept_index(&system->layout)] += shift;
    }
}

/* Sets b to the null model. */
static void start_path(LevelSolver *solver) {
    LevelSystem *system = &solver->system;
    solver->history.count = 0;
    memset(system->b, 0, system->layout.shape.size * sizeof(double));
    system->b[intercept_index(&system->layout)] =
        solver->objective->apply_link(solver->standardizer.target_mean);
}

static void store_point(LevelSolver *solver, size_t point, bool is_solved) {
    const LevelSystem *system = &solver->system;
    const Terms *terms = solver->standardizer.terms;
    double *coefficients = solver->linear.coefficients + point;
    size_t stride = solver->linear.fit.stride;
    for (size_t term = 0; term < terms->count; term++) {
        coefficients[linear_get_row(terms, term) * stride] =
            system->b[get_term_index(&system->layout, term)];
    }
    coefficients[get_constant_index(terms) * stride] =
        is_solved ? system->b[intercept_index(&system->layout)] : NAN;
}

/* `is_loaded`: whether `for_df` already has a pass over this fold. */
static double find_df(LevelSolver *solver, double l1, double l2, bool is_loaded) {
    LevelSystem *system = solver->for_df;
    system->b[intercept_index(&system->layout)] =
        solver->system.b[intercept_index(&system->layout)];
    for (size_t term = 0; term < solver->standardizer.terms->count; term++) {
        system->b[get_term_index(&system->layout, term)] =
            solver->system.b[get_term_index(&solver->system.layout, term)];
    }
    if (has_likelihood(solver) || !is_loaded) {
        make_pass(solver, system);
    }
    schur_set_penalty(&system->schur, &solver->standardizer, l1, l2);
    double df = schur_factor(&system->schur, system->b) ? schur_compute_df(&system->schur) : NAN;
    return l2 == 0 ? round(df) : df; /* without a penalty it is a rank */
}

/* The system's columns are neither centred nor scaled, so the intercept centres them. */
static void multiply_by_gram(void *context, const double *v, double *product) {
    LevelSolver *solver = context;
    const Standardizer *standardizer = &solver->standardizer;
    const LevelLayout *layout = &solver->system.layout;
    double *b = solver->start, *uncentred = solver->step;
    memset(b, 0, layout->shape.size * sizeof *b);
    for (size_t column = 0; column < standardizer->count; column++) {
        size_t term = standardizer->term_of[column];
        b[get_term_index(layout, term)] = v[column] * standardizer->inverse_scale[column];
        b[intercept_index(layout)] -= b[get_term_index(layout, term)] * standardizer->mean[term];
    }
    level_gram_multiply(&solver->system.schur.gram, b, uncentred);
    for (size_t column = 0; column < standardizer->count; column++) {
        size_t term = standardizer->term_of[column];
        product[column] = standardizer->inverse_scale[column] *
                          (uncentred[get_term_index(layout, term)] -
                           standardizer->mean[term] * uncentred[intercept_index(layout)]);
    }
}

/* False if there is nothing to fit but the intercept. */
static bool load_fold(LevelSolver *solver, size_t fold) {
    TrainingRows rows = training_rows(solver->assignment, fold);
    standardizer_from_rows(&solver->standardizer, rows, &solver->tiles.loaded);
    if (has_likelihood(solver)) {
        find_null_means(&solver->standardizer, rows, &solver->tiles.loaded, &solver->null_mean);
    }
    tile_cache_load(&solver->tiles, &solver->standardizer, rows);
    if (has_likelihood(solver)) {
        find_max_abs_deviation(solver);
        return true;
    }
    make_pass(solver, &solver->system);
    duplicates_find(&solver->duplicates, multiply_by_gram, solver);
    return solver->standardizer.target_sd > 0;
}

static const Fit *fit(void *state, FitTask task) {
    LevelSolver *solver = state;
    const Problem *problem = solver->problem;
    LevelSystem *system = &solver->system;
    size_t size = system->layout.shape.size;
    bool is_refit = task.fold == refit_fold(solver->assignment), has_df_pass = false;
    report_solver("levels");
    bool varies = load_fold(solver, task.fold), is_solved = false;
    double unit = has_likelihood(solver) ? 1 : solver->standardizer.target_sd;
    for (size_t point = 0; point < problem->point_count && job_continues(problem->job); point++) {
        Penalty penalty = get_penalty(problem, point);
        double lambda = problem->points[point].value[LAMBDA], l1 = penalty.l1;
        double l2 = fmin(penalty.l2 / unit, DBL_MAX);
        if (!is_solved || starts_path(problem, point)) {
            start_path(solver);
        }
        (void)history_extrapolate(&solver->history, lambda, l1 > 0, size, system->b);
        is_solved =
            !varies || (has_likelihood(solver)
                            ? solve_likelihood(solver, l1, l2)
                            : solve_quadratic(solver, l1, l2, l1 > 0 ? 1 : l2, TOLERANCE, unit));
        if (l1 == 0) {
            recentre(solver);
        }
        memcpy(history_add(&solver->history, lambda), system->b, size * sizeof(double));
        store_point(solver, point, is_solved);
        if (l1 > 0 && l2 == 0) {
            duplicates_merge(&solver->duplicates, &solver->linear, point);
        }
        solver->linear.fit.df[point] = 1;
        if (is_refit && problem->needs_df && varies && is_solved) {
            solver->linear.fit.df[point] = find_df(solver, l1, l2, has_df_pass);
            has_df_pass = true;
        }
    }
    return standardizer_finish_fit(&solver->standardizer, &solver->linear, is_refit);
}

const Algorithm LEVELS_SOLVER = {estimate_cost, prepare, new_solver, fit};
