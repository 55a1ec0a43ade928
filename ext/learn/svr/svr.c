/* Epsilon support vector regression, as in LIBSVM, on the standardised terms and target. A fold has
 * one kernel per gamma, and each cost and epsilon starts from its neighbour's solution. */
#include <float.h>

#include "learn/standardizer.h"
#include "learn/svr/dual.h"
#include "learn/svr/primal.h"
#include "model/kernel.h"
#include "util/platform.h"

enum { COST, EPSILON, GAMMA };
enum { KERNEL_OPTION };
enum { KERNEL_RBF, KERNEL_LINEAR };

static bool has_linear_kernel(const Problem *problem) {
    return problem->choices[KERNEL_OPTION] == KERNEL_LINEAR;
}

static bool ignores_parameter(const Problem *problem, size_t parameter) {
    return parameter == GAMMA && has_linear_kernel(problem);
}

/* With the RBF kernel the time grows faster than the square of the rows. */
static RowLimit get_row_limit(const Problem *problem) {
    return (RowLimit){has_linear_kernel(problem) ? MAX_ROWS : 20000,
                      "use cv_boost, which also fits curves, or "};
}

typedef struct {
    const Problem *problem;
    const FoldAssignment *assignment;
    uint32_t *order; /* of the points, for solving */
} SvrShared;

typedef struct {
    const SvrShared *prepared;
    Tile tile;
    Standardizer standardizer;
    KernelSpace space;
    KernelRows kernel_rows;
    SvrDual dual;
    SvrPrimal primal;          /* replaces `dual` if is_primal */
    double *targets, *weights; /* by training row; the weights average 1 */
    double *slopes;            /* by axis, for the linear kernel */
    KernelFit kernel;
    LinearFit linear; /* for the linear kernel */
} Solver;

static bool choose_gamma(const Problem *problem, size_t, const ParameterSet *, void **,
                         ValueRange *range, Arena *) {
    double gamma = 1 / (double)problem->data->terms.count;
    *range = (ValueRange){gamma, gamma, 1, false};
    return true;
}

static bool is_primal(const Problem *problem, const FoldAssignment *assignment) {
    return has_linear_kernel(problem) && problem->data->terms.count < assignment->order.count;
}

static Cost estimate_cost(const Problem *problem, const FoldAssignment *assignment) {
    const Dataset *data = problem->data;
    size_t stride = padded_to_lanes(assignment->order.count), width = kernel_space_get_width(data);
    double rows = (double)stride, terms = (double)data->terms.count + 2, values = (double)width + 2,
           points = (double)padded_to_lanes(problem->point_count);
    double bytes =
        tile_bytes(data, MOMENTS_TILE_ROWS) + sizeof(double) * (values * rows + terms * points);
    if (is_primal(problem, assignment)) {
        double per_step = rows * (values * values + 500) + terms * terms * terms / 3;
        return (Cost){.solver_bytes = bytes + svr_primal_bytes(stride, data->terms.count),
                      .operations = (double)assignment->fold_count * 20 * points * per_step};
    }
    return (Cost){
        .solver_bytes = bytes + svr_dual_bytes(stride, width) + sizeof(double) * rows * points,
        .requested_cache_bytes = kernel_cache_requested_bytes(stride, width),
        .operations = (double)assignment->fold_count * rows * rows * (values + 100 * points),
        .scratch_per_row = has_linear_kernel(problem) ? 0 : kernel_scratch_per_row(width)};
}

/* By gamma, then by ascending cost, so that each solution is within the next one's bounds. */
static int compare_for_solving(const void *a, const void *b, void *context) {
    const ParameterSet *points = context;
    const double *first = points[*(const uint32_t *)a].value,
                 *second = points[*(const uint32_t *)b].value;
    return first[GAMMA] != second[GAMMA] ? COMPARE(first[GAMMA], second[GAMMA])
           : first[COST] != second[COST] ? COMPARE(first[COST], second[COST])
                                         : COMPARE(first[EPSILON], second[EPSILON]);
}

static void *prepare(const Problem *problem, const FoldAssignment *assignment, size_t,
                     Arena *arena) {
    const ParameterSet *points = problem->points;
    SvrShared *prepared = NEW(arena, SvrShared, 1);
    uint32_t *order = NEW(arena, uint32_t, problem->point_count);
    if (!prepared || !order) {
        return nullptr;
    }
    for (uint32_t point = 0; point < problem->point_count; point++) {
        order[point] = point;
    }
    sort_with_context(order, problem->point_count, sizeof *order, compare_for_solving,
                      (void *)points);
    /* The epsilons alternately descend and ascend, so that each point neighbours the one before. */
    for (size_t first = 0, end = 0, path_index = 0; first < problem->point_count;
         first = end, path_index++) {
        while (end < problem->point_count &&
               points[order[end]].value[COST] == points[order[first]].value[COST] &&
               points[order[end]].value[GAMMA] == points[order[first]].value[GAMMA]) {
            end++;
        }
        for (size_t low = first, high = end - 1; path_index % 2 == 0 && low < high; low++, high--) {
            uint32_t swapped = order[low];
            order[low] = order[high];
            order[high] = swapped;
        }
    }
    *prepared = (SvrShared){problem, assignment, order};
    return prepared;
}

static void *new_solver(const void *shared, size_t cache_bytes, Arena *arena) {
    const SvrShared *prepared = shared;
    const Problem *problem = prepared->problem;
    const Dataset *data = problem->data;
    size_t rows = prepared->assignment->order.count;
    Solver *solver = NEW(arena, Solver, 1);
    if (!solver) {
        return nullptr;
    }
    solver->prepared = prepared;
    solver->targets = NEW(arena, double, rows);
    solver->weights = NEW(arena, double, rows);
    solver->slopes = NEW(arena, double, data->terms.count + 1);
    bool is_ready = tile_init(&solver->tile, data, MOMENTS_TILE_ROWS, arena) &&
                    standardizer_init(&solver->standardizer, problem, arena) &&
                    kernel_space_init(&solver->space, data, arena) &&
                    kernel_rows_init(&solver->kernel_rows, &solver->space, rows, arena) &&
                    linear_init(&solver->linear, data, problem->point_count, arena) &&
                    (is_primal(problem, prepared->assignment)
                         ? svr_primal_init(&solver->primal, &solver->kernel_rows, solver->targets,
                                           problem->job, arena)
                         : svr_dual_init(&solver->dual, &solver->kernel_rows, cache_bytes,
                                         problem->job, arena) &&
                               kernel_init(&solver->kernel, data, &solver->kernel_rows,
                                           problem->point_count, arena));
    return is_ready ? solver : nullptr;
}

static void load_fold(Solver *solver, TrainingRows rows) {
    Standardizer *standardizer = &solver->standardizer;
    KernelRows *kernel_rows = &solver->kernel_rows;
    const Tile *tile = &solver->tile;
    standardizer_from_rows(standardizer, rows, &solver->tile);
    for (size_t term = 0; term < solver->space.terms; term++) {
        uint32_t axis = solver->space.axis_of[term], column = standardizer->column_of[term];
        solver->space.factors[axis] = column == NO_TERM ? 0 : standardizer->inverse_scale[column];
        solver->space.fractions[axis] = standardizer->mean[term];
    }
    for (kernel_rows->count = 0; training_next(standardizer, &rows, &solver->tile);) {
        for (size_t i = 0, row = kernel_rows->count; i < tile->count; i++, row++) {
            double deviation = tile_get_target(tile, i) - standardizer->target_mean;
            solver->targets[row] =
                standardizer->target_sd > 0 ? deviation / standardizer->target_sd : 0;
            solver->weights[row] = tile->weight[i] * (double)rows.count / standardizer->weight;
        }
        kernel_rows_append(kernel_rows, tile);
    }
}

/* For the linear kernel. `slopes` is by axis, and for the standardised target. */
static void set_coefficients(Solver *solver, size_t point, const double *slopes, double intercept) {
    const Terms *terms = &solver->tile.data->terms;
    size_t stride = solver->linear.fit.stride;
    double *coefficients = solver->linear.coefficients + point;
    for (size_t term = 0; term < terms->count; term++) {
        uint32_t axis = solver->space.axis_of[term];
        coefficients[linear_get_row(terms, term) * stride] =
            solver->standardizer.target_sd * solver->space.factors[axis] * slopes[axis];
    }
    coefficients[get_constant_index(terms) * stride] = intercept;
}

/* Returns the number of support vectors, or NaN if there is no solution. */
static double solve_point(Solver *solver, size_t point) {
    const Problem *problem = solver->prepared->problem;
    const double *values = problem->points[point].value;
    double mean = solver->standardizer.target_mean, sd = solver->standardizer.target_sd;
    if (is_primal(problem, solver->prepared->assignment)) {
        double intercept =
            svr_primal_solve(&solver->primal, values[COST], solver->weights, values[EPSILON]);
        set_coefficients(solver, point, solver->primal.w, mean + sd * intercept);
        return isnan(intercept) ? NAN
                                : (double)svr_primal_count_support(&solver->primal, intercept);
    }
    SvrDual *dual = &solver->dual;
    KernelFit *kernel = &solver->kernel;
    svr_dual_set_cost(dual, values[COST], solver->weights, solver->targets);
    double intercept = svr_dual_solve(dual, values[EPSILON]), support_count = 0;
    kernel->gammas[point] = values[GAMMA];
    kernel->bases[point] = mean + sd * intercept;
    for (size_t i = 0; i < solver->kernel_rows.count; i++) {
        kernel->weights[i * kernel->fit.stride + point] = sd * dual->a[i];
        support_count += dual->a[i] != 0;
    }
    if (has_linear_kernel(problem)) {
        memset(solver->slopes, 0, (solver->space.terms + 1) * sizeof(double));
        kernel_rows_sum(&solver->kernel_rows, dual->a, solver->slopes);
        set_coefficients(solver, point, solver->slopes, kernel->bases[point]);
    }
    return isnan(intercept) ? NAN : support_count;
}

static const Fit *fit(void *state, FitTask task) {
    Solver *solver = state;
    const Problem *problem = solver->prepared->problem;
    const uint32_t *order = solver->prepared->order;
    bool is_linear = has_linear_kernel(problem);
    Fit *result = is_linear ? &solver->linear.fit : &solver->kernel.fit;
    load_fold(solver, training_rows(solver->prepared->assignment, task.fold));
    for (size_t i = 0; i < problem->point_count && job_continues(problem->job); i++) {
        double gamma = problem->points[order[i]].value[GAMMA];
        if (!is_primal(problem, solver->prepared->assignment) &&
            (i == 0 || gamma != problem->points[order[i - 1]].value[GAMMA])) {
            svr_dual_reset(&solver->dual, is_linear ? NAN : gamma, solver->targets);
        }
        result->df[order[i]] = NAN;
        result->nonzero[order[i]] = solve_point(solver, order[i]);
    }
    standardizer_attach_to_fit(&solver->standardizer, result);
    return is_linear ? standardizer_finish_fit(&solver->standardizer, &solver->linear, false)
                     : result;
}

static const double COSTS[] = {0.25, 1, 4, 16, 64}, EPSILONS[] = {0.05, 0.1, 0.2, 0.4};
static const Parameter PARAMETERS[] = {
    {"cost", "The price of an error; larger gives a closer fit", SCALE_LOG, DBL_MIN, DBL_MAX,
     "above 0", COSTS, COUNT_OF(COSTS)},
    {"epsilon", "The size of error that costs nothing, in SDs of the target", SCALE_LOG, 0, DBL_MAX,
     "0 or more", EPSILONS, COUNT_OF(EPSILONS)},
    {"gamma", "How fast a row's influence fades with distance, for the RBF kernel", SCALE_LOG,
     DBL_MIN, DBL_MAX, "above 0", nullptr, 0}};

static const char *const KERNELS[] = {[KERNEL_RBF] = "rbf", [KERNEL_LINEAR] = "linear"};
static const LearnerOption OPTIONS[] = {
    [KERNEL_OPTION] = {"kernel", KERNELS, COUNT_OF(KERNELS), nullptr}};

const Learner SVR = {
    .name = "svr",
    .title = "SVR",
    .summary = "support vector regression",
    .compared_up_to = 2000,
    .family = &REGRESSION,
    .options = OPTIONS,
    .option_count = COUNT_OF(OPTIONS),
    .parameters = PARAMETERS,
    .parameter_count = COUNT_OF(PARAMETERS),
    .ignores = ignores_parameter,
    .row_limit = get_row_limit,
    .automatic_values = choose_gamma,
    .cost = estimate_cost,
    .prepare = prepare,
    .new_solver = new_solver,
    .fit = fit,
};
