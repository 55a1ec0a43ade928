/* The points without an L1 part: (Z'WZ + lambda / s) b = Z'Wy.
 *
 * One factorisation per fold solves them all, by one of three methods:
 *   the Gram matrix Z'WZ, from the fold's moments;
 *   with more terms than rows, the rows' own Gram matrix;
 *   where either would lose too many digits, an SVD of the rows.
 * A moments table has no rows, so a point that would need them has no fit. */
#include <float.h>
#include <string.h>

#include "learn/linear/least_squares/least_squares.h"
#include "learn/linear/solvers.h"
#include "util/linalg.h"
#include "util/numeric.h"

/* A Gram matrix is solved directly up to this condition number, penalty included. */
constexpr double MAX_CONDITION = 1e5;

/* Or, if the terms are standardised, from this penalty up. The error is then small, and lies along
 * the directions of minimum variance, so it has little effect on predictions. Categories always
 * have such directions. */
constexpr double SAFE_PENALTY = 1e-9;

/* Refinement ends when no coefficient moves by more than this, in target SDs per SD of its term. */
constexpr double REFINEMENT_TOLERANCE = 1e-8;
constexpr int MAX_REFINEMENTS = 4;

static bool is_ridge_point(const LeastSquares *solver, size_t point) {
    return point < solver->problem->point_count && get_penalty(solver->problem, point).l1 == 0;
}

static void set_penalties(LeastSquares *solver) {
    solver->min_penalty = DBL_MAX;
    for (size_t point = 0; point < solver->linear.fit.stride; point++) {
        solver->is_rejected[point] = false;
        solver->penalties[point] = 1 / DBL_EPSILON;
        if (is_ridge_point(solver, point)) {
            double l2 = get_penalty(solver->problem, point).l2;
            solver->penalties[point] = fmin(l2 / solver->standardizer.target_sd, DBL_MAX);
            solver->min_penalty = fmin(solver->min_penalty, solver->penalties[point]);
        }
    }
}

static bool is_well_conditioned(double min_eigenvalue, double largest_eigenvalue, double penalty) {
    return largest_eigenvalue + penalty <= MAX_CONDITION * (min_eigenvalue + penalty);
}

/* Sets the system's eigenvalues. Returns whether it is well conditioned. */
static bool check_condition(LeastSquares *solver) {
    ShiftedSystem *system = &solver->system;
    return shifted_compute_eigenvalues(system) &&
           is_well_conditioned(system->eigenvalues[0], system->eigenvalues[system->size - 1],
                               solver->min_penalty);
}

/* df = 1 + the sum of e / (e + penalty) over the Gram matrix's eigenvalues. */
static void add_df(LeastSquares *solver, double eigenvalue, double sign) {
    for (size_t point = 0; point < solver->problem->point_count && eigenvalue > 0; point++) {
        solver->linear.fit.df[point] += sign * eigenvalue / (eigenvalue + solver->penalties[point]);
    }
}

static void add_df_of_system(LeastSquares *solver) {
    for (size_t i = 0; i < solver->system.size; i++) {
        add_df(solver, solver->system.eigenvalues[i], 1);
    }
}

/* Sets the spectrum, and recomputes df from it. */
static bool decompose_rows(LeastSquares *solver, TrainingRows rows) {
    Spectrum *spectrum = &solver->spectrum;
    report_solver("svd");
    if (!job_continues(solver->problem->job) ||
        !(solver->design ? spectrum_from_design(spectrum, &solver->standardizer, solver->design,
                                                rows.count, rows.count)
                         : spectrum_from_rows(spectrum, &solver->standardizer, rows, &solver->tile,
                                              solver->matrix))) {
        return false;
    }
    for (size_t point = 0; point < solver->problem->point_count; point++) {
        solver->linear.fit.df[point] = 1;
    }
    for (size_t k = 0; k < spectrum->rank; k++) {
        add_df(solver, spectrum->sigma[k] * spectrum->sigma[k], 1);
    }
    return true;
}

/* A category's indicators sum to 1, so the Gram matrix has a known null direction. Z'Wy and the
 * solution are orthogonal to it, so it is given an eigenvalue like the category's others. The
 * solution is unchanged, and that eigenvalue's contribution is subtracted from df. */
static void fill_known_direction(LeastSquares *solver, const Feature *category) {
    const Standardizer *standardizer = &solver->standardizer;
    double *direction = solver->work_vector, trace = 0, levels = 0;
    size_t count = standardizer->count;
    memset(direction, 0, standardizer->count * sizeof *direction);
    TermRange range = get_level_terms(category);
    for (size_t term = range.first; term < range.end; term++) {
        size_t column = standardizer->column_of[term];
        if (column != NO_TERM) {
            direction[column] = 1 / standardizer->inverse_scale[column];
            trace += solver->matrix[column * (standardizer->count + 1)];
            levels++;
        }
    }
    if (levels > 1) {
        symmetric_add_outer(count, trace / levels / vector_dot(count, direction, direction),
                            direction, solver->matrix);
        add_df(solver, trace / levels, -1);
    }
}

/* LAPACK works in the lower triangle, so the upper keeps a copy, and `work_vector` the diagonal. */
static void copy_triangle(LeastSquares *solver, bool restores) {
    size_t count = solver->standardizer.count;
    for (size_t j = 0; j < count; j++) {
        double *diagonal = solver->matrix + j * (count + 1);
        size_t below = count - j - 1;
        if (restores) {
            *diagonal = solver->work_vector[j];
            vector_copy(below, diagonal + count, count, diagonal + 1, 1);
        } else {
            solver->work_vector[j] = *diagonal;
            vector_copy(below, diagonal + 1, 1, diagonal + count, count);
        }
    }
}

/* A cross-product's error is proportional to its two terms' SDs. So this checks the condition
 * number after each term is scaled to variance 1, whether or not the fit standardises them. It is
 * within the limit if the matrix stays positive definite with `fraction` of its diagonal
 * subtracted. Words always have unknown collinearities, so they use SAFE_PENALTY. */
static bool has_enough_digits(LeastSquares *solver, double penalty) {
    const Standardizer *standardizer = &solver->standardizer;
    size_t count = standardizer->count;
    double *matrix = solver->matrix, largest = 0;
    copy_triangle(solver, false);
    for (size_t j = 0; j < count; j++) { /* no eigenvalue exceeds the largest absolute row sum */
        double sum = 0;
        for (size_t i = 0; i < count; i++) {
            sum += fabs(matrix[j * count + i]) / standardizer_get_column_sd(standardizer, i);
        }
        largest = fmax(largest, sum / standardizer_get_column_sd(standardizer, j));
    }
    double fraction = standardizer->data->has_words ? SAFE_PENALTY : largest / MAX_CONDITION;
    for (size_t j = 0; j < count; j++) {
        matrix[j * (count + 1)] = (1 - fraction) * solver->work_vector[j] + penalty;
    }
    bool is_definite = symmetric_factor(LOWER_TRIANGLE, count, matrix);
    copy_triangle(solver, true);
    return is_definite;
}

/* Marks a point as unfitted, and sets a safe placeholder penalty. */
static void reject_point(LeastSquares *solver, size_t point) {
    solver->is_rejected[point] = true;
    solver->penalties[point] = DBL_MAX;
}

/* Rejects the ill-conditioned points, given that `min_penalty` is one. Conditioning improves with
 * the penalty, and the penalties descend, so halving `interval` is a bisection. */
static void reject_inaccurate_points(LeastSquares *solver) {
    size_t count = solver->problem->point_count;
    double inaccurate = solver->min_penalty,
           accurate = solver->problem->standardize ? SAFE_PENALTY : INFINITY;
    for (size_t interval = count; interval > 0; interval /= 2) {
        for (size_t point = 0; point < count && job_continues(solver->problem->job);
             point += interval) {
            double penalty = solver->penalties[point];
            if (is_ridge_point(solver, point) && penalty > inaccurate && penalty < accurate) {
                *(has_enough_digits(solver, penalty) ? &accurate : &inaccurate) = penalty;
            }
        }
    }
    for (size_t point = 0; point < count; point++) {
        if (solver->penalties[point] <= inaccurate) {
            reject_point(solver, point);
        }
    }
}

/* The reduction can lose precision on badly scaled terms. Iterative refinement on the residual
 * recovers it. Returns false if that fails. */
static bool refine(LeastSquares *solver) {
    const Standardizer *standardizer = &solver->standardizer;
    size_t count = standardizer->count, stride = solver->linear.fit.stride;
    double *b = solver->standardized, *change = solver->coordinates;
    vector_copy(count, solver->work_vector, 1, solver->matrix, count + 1);
    for (size_t round = 0; round < MAX_REFINEMENTS && job_continues(standardizer->job); round++) {
        symmetric_multiply(count, stride, -1, solver->matrix, b, change);
        for (size_t j = 0; j < count; j++) {
            for (size_t point = 0; point < stride; point++) {
                change[j * stride + point] +=
                    solver->target_products[j] - solver->penalties[point] * b[j * stride + point];
            }
        }
        shifted_solve_each(&solver->system, solver->penalties, change);
        bool has_converged = true;
        for (size_t j = 0; j < count; j++) {
            double max = REFINEMENT_TOLERANCE * standardizer->target_sd /
                         standardizer_get_column_sd(standardizer, j);
            for (size_t i = j * stride; i < (j + 1) * stride; i++) {
                b[i] += change[i];
                bool has_moved = !(fabs(change[i]) <= max);
                if (has_moved && !solver->can_use_svd && round + 1 == MAX_REFINEMENTS) {
                    reject_point(solver, i - j * stride);
                } else {
                    has_converged &= !has_moved;
                }
            }
        }
        if (has_converged) {
            return true;
        }
    }
    return false;
}

static bool solve_by_terms(LeastSquares *solver, TrainingRows rows, bool needs_df) {
    const Problem *problem = solver->problem;
    size_t count = solver->standardizer.count;
    if (!problem->standardize || solver->min_penalty < SAFE_PENALTY) {
        for (size_t i = 0; i < problem->data->category_count; i++) {
            fill_known_direction(solver, problem->data->categories[i]);
        }
        if (job_continues(problem->job) && !has_enough_digits(solver, solver->min_penalty)) {
            if (solver->can_use_svd) {
                return false;
            }
            reject_inaccurate_points(solver);
        }
    }
    if (!job_continues(problem->job)) {
        return false;
    }
    shifted_reduce(&solver->system, solver->matrix, count);
    if (!job_continues(problem->job)) {
        return false;
    }
    memcpy(solver->coordinates, solver->target_products, count * sizeof(double));
    shifted_solve(&solver->system, solver->coordinates, solver->penalties, solver->standardized);
    if (!problem->standardize && !refine(solver)) {
        return false;
    }
    if (!needs_df) {
        return true;
    }
    /* Refinement does not correct the small eigenvalues. */
    if (problem->standardize ? shifted_compute_eigenvalues(&solver->system)
                             : check_condition(solver)) {
        add_df_of_system(solver);
        return true;
    }
    for (size_t point = 0; point < problem->point_count; point++) {
        solver->linear.fit.df[point] = NAN;
    }
    return !solver->can_use_svd || decompose_rows(solver, rows);
}

/* With X = sqrt(W) Z: b = X' (X X' + penalty)^-1 sqrt(W) y. Centring leaves X X' singular along
 * sqrt(W), to which X and y are orthogonal, so that direction is given the mean eigenvalue. */
static bool solve_by_rows(LeastSquares *solver, TrainingRows rows) {
    const Standardizer *standardizer = &solver->standardizer;
    size_t n = rows.count, terms = standardizer->count, stride = solver->linear.fit.stride;
    double *gram = solver->matrix, *vector = solver->target_products;
    symmetric_add_gram(LOWER_TRIANGLE, UNTRANSPOSED, n, terms, 1, solver->design, n, 0, gram, n);
    if (!job_continues(solver->problem->job)) {
        return false;
    }
    double mean_eigenvalue = matrix_abs_trace(n, gram) / (double)(n - 1);
    for (size_t part = 0, i = 0; part < TRAINING_PARTS; part++) {
        for (size_t j = 0; j < rows.parts[part].count; j++) {
            double weight =
                table_get_weight(solver->problem->data->table, rows.parts[part].rows[j]);
            vector[i++] = sqrt(weight / standardizer->weight);
        }
    }
    symmetric_add_outer(n, mean_eigenvalue, vector, gram);
    shifted_reduce(&solver->system, gram, rows.count);
    if (!job_continues(solver->problem->job) || !check_condition(solver)) {
        return false;
    }
    add_df_of_system(solver);
    add_df(solver, mean_eigenvalue, -1);
    memcpy(vector, solver->design + standardizer->count * rows.count, rows.count * sizeof(double));
    shifted_solve(&solver->system, vector, solver->penalties, solver->coordinates);
    if (!job_continues(solver->problem->job)) {
        return false;
    }
    matrix_multiply(UNTRANSPOSED, UNTRANSPOSED, terms, stride, n, 1, solver->design, n,
                    solver->coordinates, stride, 0, solver->standardized, stride);
    return true;
}

/* b = V S / (S^2 + penalty) U' sqrt(W) y. */
static bool solve_by_svd(LeastSquares *solver, TrainingRows rows) {
    const Spectrum *spectrum = &solver->spectrum;
    if (!decompose_rows(solver, rows) || !job_continues(solver->problem->job)) {
        return false;
    }
    size_t stride = solver->linear.fit.stride;
    for (size_t k = 0; k < spectrum->rank; k++) {
        double sigma = spectrum->sigma[k];
        for (size_t point = 0; point < stride; point++) {
            solver->coordinates[k * stride + point] =
                spectrum->coordinates[k] / (sigma + solver->penalties[point] / sigma);
        }
    }
    matrix_multiply(UNTRANSPOSED, UNTRANSPOSED, solver->standardizer.count, stride, spectrum->rank,
                    1, spectrum->directions, spectrum->leading, solver->coordinates, stride, 0,
                    solver->standardized, stride);
    return true;
}

void ridge_path(LeastSquares *solver, size_t fold) {
    TrainingRows rows = training_rows(solver->assignment, fold);
    set_penalties(solver);
    bool needs_df = solver->problem->needs_df && fold == refit_fold(solver->assignment);
    bool is_solved =
        (solver->design ? solve_by_rows(solver, rows) : solve_by_terms(solver, rows, needs_df)) ||
        (solver->can_use_svd && solve_by_svd(solver, rows));
    size_t stride = solver->linear.fit.stride;
    for (size_t point = 0; point < stride; point++) {
        for (size_t j = 0;
             (!is_solved || solver->is_rejected[point]) && j < solver->standardizer.count; j++) {
            solver->standardized[j * stride + point] = NAN;
        }
    }
}

static bool decompose_gram(LeastSquares *solver) {
    Spectrum *spectrum = &solver->spectrum;
    if (solver->design || !spectrum_from_gram(spectrum, solver->standardizer.count, solver->matrix,
                                              solver->target_products, solver->eigen_work)) {
        return false;
    }
    double min = spectrum->sigma[0], largest = spectrum->sigma[spectrum->rank - 1];
    return is_well_conditioned(min * min, largest * largest, 0);
}

bool ridge_decompose(LeastSquares *solver, size_t fold) {
    set_penalties(solver);
    return decompose_gram(solver) ||
           decompose_rows(solver, training_rows(solver->assignment, fold));
}
