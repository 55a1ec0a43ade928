#include "learn/svr/primal.h"

#include "util/linalg.h"
#include "util/numeric.h"

constexpr int MAX_STEPS = 200;
constexpr int BLOCK_ROWS = 256;

/* Duality gaps, relative to the objective: the target, and what is accepted if rounding prevents
 * that. */
constexpr double TOLERANCE = 1e-11;
constexpr double LOOSE_TOLERANCE = 1e-7;

double svr_primal_bytes(size_t rows, size_t terms) {
    return (double)rows * (4 * sizeof(Side) + 4 * sizeof(SortItem) + 3 * sizeof(double)) +
           sizeof(double) * (double)(terms + 1) * (double)(terms + 3 + BLOCK_ROWS);
}

bool svr_primal_init(SvrPrimal *primal, const KernelRows *kernel_rows, const double *targets,
                     Job *job, Arena *arena) {
    size_t rows = kernel_rows->stride, side = kernel_rows->space->terms + 1;
    *primal = (SvrPrimal){.job = job,
                          .kernel_rows = kernel_rows,
                          .targets = targets,
                          .bounds = NEW(arena, double, rows),
                          .w = NEW(arena, double, side),
                          .residuals = NEW(arena, double, rows),
                          .sides = NEW(arena, Side, 2 * rows),
                          .moves = NEW(arena, Side, 2 * rows),
                          .step = NEW(arena, double, side),
                          .matrix = NEW(arena, double, (side * side)),
                          .row_values = NEW(arena, double, rows),
                          .scaled = NEW(arena, double, (side * BLOCK_ROWS)),
                          .breakpoints = NEW(arena, SortItem, 4 * rows)};
    return !arena->failed;
}

static double get_sign(size_t side) {
    return side % 2 ? -1 : 1;
}

/* The dual objective's slope in a side's fraction, per unit of its bound. */
static double compute_slope(const SvrPrimal *primal, size_t side) {
    return primal->epsilon - get_sign(side) * primal->residuals[side / 2];
}

/* The inverse of the barrier's second derivative in a side's fraction. */
static double compute_scaling(const Side *side) {
    return side->fraction * side->complement /
           (side->lower * side->complement + side->upper * side->fraction);
}

/* values = X w + b, for a vector laid out as w is. */
static void apply_weights(const KernelRows *kernel_rows, const double *w, double *values) {
    for (size_t i = 0; i < kernel_rows->count; i++) {
        values[i] = w[kernel_rows->space->terms];
    }
    kernel_rows_apply(kernel_rows, w, values);
}

/* Adds to the matrix's upper triangle the terms of a row's large categories. `scaled` has its dense
 * coordinates times `root`. */
static void add_levels(SvrPrimal *primal, size_t row, double root, const double *scaled) {
    const KernelRows *kernel_rows = primal->kernel_rows;
    const KernelSpace *space = kernel_rows->space;
    size_t side = space->terms + 1;
    for (size_t index = space->dense; index < space->width; index++) {
        uint32_t axis = (uint32_t)kernel_rows_get_row(kernel_rows, index)[row];
        double value = root * space->factors[axis], *column = primal->matrix + axis * side;
        for (size_t i = 0; i < space->dense; i++) {
            column[i] += value * scaled[i * BLOCK_ROWS];
        }
        for (size_t earlier = space->dense; earlier <= index; earlier++) {
            uint32_t other = (uint32_t)kernel_rows_get_row(kernel_rows, earlier)[row];
            column[other] += value * root * space->factors[other];
        }
    }
}

/* Factors I + [X 1]' D [X 1], where I is 0 for the intercept and D is each row's scaling. */
static bool factor_matrix(SvrPrimal *primal) {
    const KernelRows *kernel_rows = primal->kernel_rows;
    size_t side = kernel_rows->space->terms + 1, dense = kernel_rows->space->dense;
    double *scalings = primal->row_values, *intercept_column = primal->matrix + (side - 1) * side;
    memset(primal->matrix, 0, side * side * sizeof(double));
    for (size_t first = 0; first < kernel_rows->count && job_continues(primal->job);
         first += BLOCK_ROWS) {
        size_t count = size_min(BLOCK_ROWS, kernel_rows->count - first);
        double roots[BLOCK_ROWS];
        for (size_t i = 0; i < count; i++) {
            const Side *sides = primal->sides + 2 * (first + i);
            scalings[first + i] =
                primal->bounds[first + i] * (compute_scaling(sides) + compute_scaling(sides + 1));
            roots[i] = sqrt(scalings[first + i]);
        }
        for (size_t axis = 0; axis < dense; axis++) {
            const double *values = kernel_rows_get_row(kernel_rows, axis) + first;
            for (size_t i = 0; i < count; i++) {
                primal->scaled[axis * BLOCK_ROWS + i] = roots[i] * values[i];
            }
        }
        symmetric_add_gram(UPPER_TRIANGLE, TRANSPOSED, dense, count, 1, primal->scaled, BLOCK_ROWS,
                           1, primal->matrix, side);
        for (size_t i = 0; i < count; i++) {
            add_levels(primal, first + i, roots[i], primal->scaled + i);
        }
    }
    kernel_rows_sum(kernel_rows, scalings, intercept_column);
    intercept_column[side - 1] = vector_l1_norm(kernel_rows->count, scalings);
    const double above_rounding = 1 + 1e-14;
    for (size_t i = 0; i < side; i++) {
        primal->matrix[i * side + i] =
            above_rounding * primal->matrix[i * side + i] + (i + 1 < side);
    }
    return job_continues(primal->job) && symmetric_factor(UPPER_TRIANGLE, side, primal->matrix);
}

/* The Newton step toward fraction * lower = complement * upper = `centre`, minus the second-order
 * terms of the current `moves`. Returns the step size at which a variable would reach 0. */
static double find_step(SvrPrimal *primal, double centre) {
    const KernelRows *kernel_rows = primal->kernel_rows;
    size_t terms = kernel_rows->space->terms;
    double *values = primal->row_values, *step = primal->step, total = 0, min_rate = 0;
    memset(values, 0, kernel_rows->count * sizeof *values);
    for (size_t j = 0; j < 2 * kernel_rows->count; j++) {
        const Side *side = &primal->sides[j];
        Side *move = &primal->moves[j];
        move->lower = (centre - move->fraction * move->lower) / side->fraction;
        move->upper = (centre - move->complement * move->upper) / side->complement;
        move->fraction =
            compute_scaling(side) * (move->lower - move->upper - compute_slope(primal, j));
        values[j / 2] += primal->bounds[j / 2] * get_sign(j) * (side->fraction + move->fraction);
        total += j % 2 ? values[j / 2] : 0;
    }
    for (size_t axis = 0; axis < terms; axis++) {
        step[axis] = -primal->w[axis];
    }
    kernel_rows_sum(kernel_rows, values, step);
    step[terms] = total;
    symmetric_solve(UPPER_TRIANGLE, terms + 1, 1, primal->matrix, step);
    apply_weights(kernel_rows, step, values);
    for (size_t j = 0; j < 2 * kernel_rows->count; j++) {
        const Side *side = &primal->sides[j];
        Side *move = &primal->moves[j];
        move->fraction -= compute_scaling(side) * get_sign(j) * values[j / 2];
        move->complement = -move->fraction;
        double fraction_rate = move->fraction / side->fraction,
               complement_rate = move->complement / side->complement;
        move->lower -= side->lower * (1 + fraction_rate);
        move->upper -= side->upper * (1 + complement_rate);
        min_rate = double_min(double_min(min_rate, double_min(fraction_rate, complement_rate)),
                              double_min(move->lower / side->lower, move->upper / side->upper));
    }
    return min_rate < 0 ? -1 / min_rate : INFINITY;
}

static Side move_side(const SvrPrimal *primal, size_t j, double step_size) {
    const Side *side = &primal->sides[j], *move = &primal->moves[j];
    return (Side){side->fraction + step_size * move->fraction,
                  side->complement + step_size * move->complement,
                  side->lower + step_size * move->lower, side->upper + step_size * move->upper};
}

static double compute_gap(const SvrPrimal *primal, double step_size) {
    double gap = 0;
    for (size_t j = 0; j < 2 * primal->kernel_rows->count; j++) {
        Side side = move_side(primal, j, step_size);
        gap += primal->bounds[j / 2] * (side.fraction * side.lower + side.complement * side.upper);
    }
    return gap;
}

/* Sets the residuals too. */
static double compute_objective(SvrPrimal *primal) {
    const KernelRows *kernel_rows = primal->kernel_rows;
    double sum = vector_dot(kernel_rows->space->terms, primal->w, primal->w) / 2;
    apply_weights(kernel_rows, primal->w, primal->residuals);
    for (size_t i = 0; i < kernel_rows->count; i++) {
        primal->residuals[i] = primal->targets[i] - primal->residuals[i];
        sum += primal->bounds[i] * double_max(fabs(primal->residuals[i]) - primal->epsilon, 0);
    }
    return sum;
}

static double get_breakpoint(const SvrPrimal *primal, size_t side) {
    return primal->w[primal->kernel_rows->space->terms] + primal->residuals[side / 2] -
           get_sign(side) * primal->epsilon;
}

/* The loss is minimal at the weighted median of its breakpoints. As in LIBSVM, a range gives its
 * midpoint. */
static double find_intercept(SvrPrimal *primal, double total_bound) {
    size_t count = 2 * primal->kernel_rows->count, low = 0, high = count - 1;
    SortItem *breakpoints = primal->breakpoints;
    for (uint32_t j = 0; j < count; j++) {
        breakpoints[j] = (SortItem){sort_key(get_breakpoint(primal, j)), j};
    }
    sort_items(breakpoints, breakpoints + count, count, nullptr);
    double half = total_bound * (1 - 1e-10), below = 0, above = 0;
    while ((below += primal->bounds[breakpoints[low].index / 2]) < half) {
        low++;
    }
    while ((above += primal->bounds[breakpoints[high].index / 2]) < half) {
        high--;
    }
    return (get_breakpoint(primal, breakpoints[low].index) +
            get_breakpoint(primal, breakpoints[high].index)) /
           2;
}

/* Starts at w = 0 with all KKT conditions but complementarity met; steps preserve them. */
double svr_primal_solve(SvrPrimal *primal, double cost, const double *weights, double epsilon) {
    size_t rows = primal->kernel_rows->count, terms = primal->kernel_rows->space->terms;
    primal->epsilon = epsilon;
    for (size_t i = 0; i < rows; i++) {
        primal->bounds[i] = cost * weights[i];
    }
    memset(primal->w, 0, (terms + 1) * sizeof(double));
    double total_bound = vector_l1_norm(rows, primal->bounds),
           objective = compute_objective(primal);
    double max_target = primal->targets[0], min_target = max_target;
    for (size_t j = 0; j < 2 * rows; j++) {
        double slope = compute_slope(primal, j);
        primal->sides[j] = (Side){0.5, 0.5, 1 + double_max(slope, 0), 1 + double_max(-slope, 0)};
        max_target = double_max(max_target, primal->targets[j / 2]);
        min_target = double_min(min_target, primal->targets[j / 2]);
    }
    double gap =
        max_target - min_target <= 2 * epsilon ? 0 : INFINITY; /* w = 0 may fit every row */
    for (size_t i = 0; i < MAX_STEPS && gap > TOLERANCE * objective && factor_matrix(primal); i++) {
        memset(primal->moves, 0, 2 * rows * sizeof(Side));
        gap = compute_gap(primal, 0);
        double left = compute_gap(primal, double_min(find_step(primal, 0), 1)) / gap;
        double centre = left * left * left * gap / (4 * total_bound);
        double step_size = double_min(0.99 * find_step(primal, centre), 1);
        gap = compute_gap(primal, step_size);
        for (size_t j = 0; j < 2 * rows; j++) {
            primal->sides[j] = move_side(primal, j, step_size);
        }
        vector_add(terms + 1, step_size, primal->step, primal->w);
        objective = compute_objective(primal);
    }
    return gap <= LOOSE_TOLERANCE * objective && isfinite(objective + total_bound)
               ? find_intercept(primal, total_bound)
               : NAN;
}

size_t svr_primal_count_support(const SvrPrimal *primal, double intercept) {
    const double near = 1e-6;
    size_t count = 0;
    for (size_t i = 0; i < primal->kernel_rows->count; i++) {
        count += get_breakpoint(primal, 2 * i) > intercept - near ||
                 get_breakpoint(primal, 2 * i + 1) < intercept + near;
    }
    return count;
}
