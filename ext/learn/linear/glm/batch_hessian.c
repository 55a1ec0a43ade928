#include "learn/linear/glm/batch_hessian.h"

#include "util/linalg.h"
#include "util/numeric.h"

constexpr double RELATIVE_DAMPING = 1e-7;
constexpr double STEP_TOLERANCE = 1e-13;

/* An inexact step reduces its optimality violation to this fraction. */
constexpr double INEXACT_FRACTION = 0.01;

double batch_hessian_bytes(const Dataset *data, bool has_l1) {
    double terms = (double)data->terms.count;
    return moments_bytes(&data->terms) +
           sizeof(double) * (terms * (terms + BATCH_WIDTH) +
                             (double)lapack_work_size(data->terms.count + BATCH_WIDTH)) +
           (has_l1 ? quadratic_bytes(data->terms.count) : 0);
}

bool batch_hessian_init(BatchHessian *hessian, const Standardizer *standardizer, bool has_l1,
                        Arena *arena) {
    size_t terms = standardizer->terms->count;
    *hessian = (BatchHessian){.standardizer = standardizer,
                              .means = NEW(arena, double, terms),
                              .matrix = arena_allocate_bulk(arena, terms * terms * sizeof(double)),
                              .column = NEW(arena, double, terms)};
    return (!has_l1 || quadratic_init(&hessian->quadratic, terms, standardizer->job, arena)) &&
           moments_init(&hessian->moments, standardizer->terms, arena) &&
           shifted_init(&hessian->system, terms, BATCH_WIDTH, arena);
}

/* Forms H, and returns its trace. */
static double centre_moments(BatchHessian *hessian) {
    const Standardizer *standardizer = hessian->standardizer;
    const Moments *moments = &hessian->moments;
    double total = moments_get_sum(moments, get_constant_index(moments->terms)), trace = 0;
    hessian->weight = total / standardizer->weight;
    for (size_t column = 0;
         column < standardizer->count && job_continues_at(standardizer->job, column); column++) {
        size_t term = standardizer->term_of[column],
               index = get_term_moment_index(moments->terms, term);
        double mean = moments_get_sum(moments, index) / total,
               factor = standardizer->inverse_scale[column] / standardizer->weight;
        hessian->means[column] =
            (mean - standardizer->mean[term]) * standardizer->inverse_scale[column];
        for (size_t other = 0; other <= column; other++) {
            size_t other_index =
                get_term_moment_index(moments->terms, standardizer->term_of[other]);
            hessian->matrix[other * standardizer->count + column] =
                (moments_get_product(moments, index, other_index) -
                 mean * moments_get_sum(moments, other_index)) *
                factor * standardizer->inverse_scale[other];
        }
        double *diagonal = &hessian->matrix[column * standardizer->count + column];
        trace += *diagonal = fmax(*diagonal, 0);
    }
    return trace;
}

void batch_hessian_from_moments(BatchHessian *hessian, const Standardizer *unrotated) {
    double trace = centre_moments(hessian);
    hessian->is_reduced = false;
    hessian->quadratic.solver.size = 0; /* until a sparse step needs it */
    /* Unstandardised terms may differ widely in scale, so the minimum SD sets the damping. */
    double min_sd = unrotated->sd[unrotated->term_of[unrotated->count - 1]];
    hessian->damping = unrotated->standardize
                           ? RELATIVE_DAMPING * trace / (double)unrotated->count
                           : RELATIVE_DAMPING * hessian->weight * min_sd * min_sd;
}

/* False if cancelled. */
static bool reduce(BatchHessian *hessian) {
    Job *job = hessian->standardizer->job;
    if (!hessian->is_reduced && job_continues(job)) {
        shifted_reduce(&hessian->system, hessian->matrix, hessian->standardizer->count);
        hessian->is_reduced = true;
    }
    return job_continues(job);
}

void batch_hessian_ridge_steps(BatchHessian *hessian, const double *l2, double *vectors) {
    double shifts[BATCH_WIDTH];
    for (size_t lane = 0; lane < BATCH_WIDTH; lane++) {
        shifts[lane] = fmax(l2[lane], hessian->damping);
    }
    if (reduce(hessian)) {
        shifted_solve_each(&hessian->system, shifts, vectors);
    }
}

/* Initializes the quadratic if needed, and copies one lane of b to hessian->column. */
static void load_lane(BatchHessian *hessian, const double *b) {
    size_t count = hessian->standardizer->count;
    if (hessian->quadratic.solver.size == 0) {
        quadratic_set(&hessian->quadratic, hessian->matrix, count, count);
    }
    vector_copy(count, b, BATCH_WIDTH, hessian->column, 1);
}

/* Returns max |hessian->column - b|, in SDs of the output. */
static double compute_max_move(const BatchHessian *hessian, const double *b) {
    double longest = 0;
    for (size_t column = 0; column < hessian->standardizer->count; column++) {
        longest = fmax(longest, fabs(hessian->column[column] - b[column * BATCH_WIDTH]) *
                                    standardizer_get_column_sd(hessian->standardizer, column));
    }
    return longest;
}

bool batch_hessian_sparse_step(BatchHessian *hessian, double l1, double l2, const double *b,
                               const double *gradient, double negligible, double *step) {
    /* An L1 part keeps the step finite with far less damping, and near-collinear terms
     * need that. */
    double shift = fmax(l2, (l1 > 0 ? 1e-4 : 1) * hessian->damping);
    double damping = shift - l2, *moved = hessian->column;
    load_lane(hessian, b);
    ActiveSet *solver = quadratic_set_penalty(&hessian->quadratic, (Penalty){l1, shift});
    for (size_t column = 0; column < solver->size; column++) {
        solver->slope[column] = damping * moved[column] - gradient[column * BATCH_WIDTH];
    }
    double exact = STEP_TOLERANCE * sqrt(hessian->weight); /* scaled to H's magnitude */
    double inexact = fmax(INEXACT_FRACTION * active_set_select(solver, moved), exact);
    bool is_solved = active_set_solve(solver, inexact, inexact, moved) &&
                     (compute_max_move(hessian, b) > negligible ||
                      active_set_solve(solver, exact, exact, moved));
    for (size_t column = 0; column < solver->size; column++) {
        step[column * BATCH_WIDTH] = moved[column] - b[column * BATCH_WIDTH];
    }
    return is_solved;
}

double batch_hessian_compute_df(BatchHessian *hessian, double l1, double l2, const double *b) {
    if (l1 > 0) {
        load_lane(hessian, b);
        return quadratic_compute_df(&hessian->quadratic, l2, hessian->column);
    }
    double df = reduce(hessian) && shifted_compute_eigenvalues(&hessian->system) ? 0 : NAN;
    for (size_t i = 0; i < hessian->system.size; i++) {
        double eigenvalue = hessian->system.eigenvalues[i];
        df += eigenvalue > 0 ? eigenvalue / (eigenvalue + l2) : 0;
    }
    return df;
}
