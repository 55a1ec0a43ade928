#include "learn/linear/least_squares/least_squares.h"

#include <string.h>

#include "learn/linear/solvers.h"
#include "util/linalg.h"
#include "util/numeric.h"

static Shape compute_shape(const Problem *problem, const FoldAssignment *assignment) {
    size_t terms = problem->data->terms.count, rows = assignment->order.count;
    bool in_row_space = terms >= rows && dataset_has_rows(problem->data);
    Shape shape = {.in_row_space = in_row_space,
                   .rank = in_row_space ? rows : terms,
                   .stride = padded_to_lanes(problem->point_count)};
    for (size_t point = 0; point < problem->point_count; point++) {
        bool is_sparse = get_penalty(problem, point).l1 > 0;
        shape.has_sparse |= is_sparse;
        shape.has_ridge |= !is_sparse;
    }
    shape.side = shape.has_sparse ? terms : shape.rank;
    return shape;
}

static Cost estimate_cost(const Problem *problem, const FoldAssignment *assignment) {
    const Dataset *data = problem->data;
    Shape shape = compute_shape(problem, assignment);
    double side = (double)shape.side, rank = (double)shape.rank,
           terms = (double)data->terms.count + 1, points = (double)shape.stride;
    Cost total = shape.in_row_space ? (Cost){} : fold_moments_estimate_cost(data, assignment);
    double doubles =
        (side + 1) * (side + 1) + 2 * terms * points + (shape.in_row_space ? rank * terms : 0);
    if (shape.has_ridge) {
        doubles += 2 * rank * points + (double)lapack_work_size(size_max(shape.rank, shape.stride));
        total.solver_bytes += spectrum_bytes(data);
    }
    if (assignment->is_hat) {
        Cost hat = hat_estimate_cost(problem, shape.rank);
        total.scratch_per_row = hat.scratch_per_row;
        total.solver_bytes += hat.solver_bytes;
        doubles += (double)spectrum_estimate_gram_work(shape.rank);
    }
    total.solver_bytes += sizeof(double) * doubles + tile_bytes(data, MOMENTS_TILE_ROWS) +
                          (shape.has_sparse ? quadratic_bytes(shape.side) : 0);
    if (shape.has_sparse && shape.in_row_space) {
        total.solver_bytes += working_gram_bytes(shape.rank, shape.side);
    }
    total.operations +=
        (double)assignment->fold_count * side * (terms * (rank + 4 * points) + 100 * points);
    if (shape.has_sparse) { /* each point makes several memory-bound passes over the matrix */
        total.operations += (double)assignment->fold_count * points * 20 * rank * rank;
    }
    return total;
}

static void *prepare(const Problem *problem, const FoldAssignment *assignment, size_t workers,
                     Arena *arena) {
    LeastSquares *shared = NEW(arena, LeastSquares, 1);
    if (!shared) {
        return nullptr;
    }
    *shared = (LeastSquares){problem, assignment, compute_shape(problem, assignment),
                             .can_use_svd = dataset_has_rows(problem->data)};
    if (shared->shape.in_row_space) {
        return shared;
    }
    shared->fold_moments = fold_moments_compute(problem, assignment, workers, arena);
    return shared->fold_moments ? shared : nullptr;
}

static void *new_solver(const void *prepared, size_t, Arena *arena) {
    LeastSquares *solver = NEW(arena, LeastSquares, 1);
    if (!solver) {
        return nullptr;
    }
    *solver = *(const LeastSquares *)prepared;
    const Problem *problem = solver->problem;
    const Dataset *data = problem->data;
    Shape shape = solver->shape;
    solver->matrix =
        arena_allocate_bulk(arena, (shape.side + 1) * (shape.side + 1) * sizeof(double));
    solver->target_products = NEW(arena, double, shape.side);
    solver->standardized = NEW(arena, double, (data->terms.count * shape.stride));
    if (solver->fold_moments) {
        solver->moments = training_moments_new(solver->fold_moments, arena);
    } else {
        solver->design =
            arena_allocate_bulk(arena, shape.rank * (data->terms.count + 1) * sizeof(double));
    }
    if (shape.has_ridge) {
        solver->penalties = NEW(arena, double, shape.stride);
        solver->is_rejected = NEW(arena, bool, shape.stride);
        solver->work_vector = NEW(arena, double, shape.rank);
        solver->coordinates = NEW(arena, double, (shape.rank * shape.stride));
        (void)shifted_init(&solver->system, shape.rank, shape.stride, arena);
        (void)spectrum_init(&solver->spectrum, data, shape.rank, arena);
    }
    if (shape.has_sparse) {
        (void)sparse_path_init(solver, arena);
    }
    if (solver->assignment->is_hat) {
        solver->eigen_work = NEW(arena, double, spectrum_estimate_gram_work(shape.rank));
        (void)hat_init(&solver->hat, problem, shape.rank, arena);
    }
    bool is_ready = tile_init(&solver->tile, data, MOMENTS_TILE_ROWS, arena) &&
                    standardizer_init(&solver->standardizer, problem, arena) &&
                    duplicates_init(&solver->duplicates, &solver->standardizer, arena) &&
                    linear_init(&solver->linear, data, problem->point_count, arena);
    return is_ready ? solver : nullptr;
}

/* Sets the standardizer, and the Gram matrix or the design. False if there is nothing to fit but
 * the intercept, or the job is cancelled. */
static bool load_fold(LeastSquares *solver, size_t fold) {
    Standardizer *standardizer = &solver->standardizer;
    TrainingRows rows = training_rows(solver->assignment, fold);
    const Moments *moments =
        solver->moments ? training_moments_compute(solver->moments, fold) : nullptr;
    if (moments) {
        standardizer_from_moments(standardizer, moments);
    } else {
        standardizer_from_rows(standardizer, rows, &solver->tile);
    }
    if (standardizer->count == 0 || standardizer->target_sd == 0 ||
        !job_continues(solver->problem->job)) {
        return false;
    }
    if (moments) {
        standardizer_gram(standardizer, moments, training_moments_get_work(solver->moments),
                          solver->matrix, solver->target_products);
    } else {
        solver->design_rows = rows.count;
        for (double *next = solver->design; training_next(standardizer, &rows, &solver->tile);
             next += solver->tile.count) {
            standardizer_design(standardizer, &solver->tile, next, rows.count);
        }
    }
    return job_continues(solver->problem->job);
}

static void multiply_by_gram(void *context, const double *v, double *product) {
    LeastSquares *solver = context;
    size_t count = solver->standardizer.count;
    if (!solver->design) {
        symmetric_apply(count, solver->matrix, v, product);
        return;
    }
    size_t rows = solver->design_rows;
    double *by_row = solver->sparse.residuals;
    matrix_apply(UNTRANSPOSED, rows, count, 1, solver->design, rows, v, 1, 0, by_row);
    matrix_apply(TRANSPOSED, rows, count, 1, solver->design, rows, by_row, 1, 0, product);
}

static const Fit *fit(void *state, FitTask task) {
    size_t fold = task.fold;
    LeastSquares *solver = state;
    Shape shape = solver->shape;
    for (size_t point = 0; point < shape.stride; point++) {
        solver->linear.fit.df[point] = 1;
    }
    report_solver("least_squares");
    bool has_terms = load_fold(solver, fold);
    if (has_terms && shape.has_ridge) {
        ridge_path(solver, fold);
    } else {
        memset(solver->standardized, 0, solver->standardizer.count * shape.stride * sizeof(double));
    }
    bool is_sparse = has_terms && shape.has_sparse && (!shape.has_ridge || load_fold(solver, fold));
    if (is_sparse) {
        duplicates_find(&solver->duplicates, multiply_by_gram, solver);
        sparse_path(solver, fold);
    }
    standardizer_restore(&solver->standardizer, solver->standardized, shape.stride,
                         solver->standardizer.target_mean, solver->linear.coefficients);
    for (size_t point = 0; is_sparse && point < solver->problem->point_count; point++) {
        Penalty penalty = get_penalty(solver->problem, point);
        if (penalty.l1 > 0 && penalty.l2 == 0) {
            duplicates_merge(&solver->duplicates, &solver->linear, point);
        }
    }
    return standardizer_finish_fit(&solver->standardizer, &solver->linear,
                                   fold == refit_fold(solver->assignment));
}

const Fit *least_squares_fit_hat(void *state) {
    LeastSquares *solver = state;
    size_t fold = refit_fold(solver->assignment);
    if (!load_fold(solver, fold)) {
        solver->spectrum.rank = 0;
    } else if (!ridge_decompose(solver, fold)) {
        standardizer_restore(&solver->standardizer, solver->standardized, solver->linear.fit.stride,
                             NAN, solver->linear.coefficients);
        return standardizer_finish_fit(&solver->standardizer, &solver->linear, false);
    }
    return hat_fit(&solver->hat, &solver->standardizer, &solver->spectrum, solver->penalties);
}

const Algorithm LEAST_SQUARES_SOLVER = {estimate_cost, prepare, new_solver, fit};
