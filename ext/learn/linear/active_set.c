#include "learn/linear/active_set.h"

#include <stdlib.h>
#include <string.h>

#include "util/linalg.h"
#include "util/numeric.h"

constexpr int MAX_ROUNDS = 2000;
constexpr int PROJECTED_ROUNDS = 20;
constexpr int MAX_STEPS_PER_INDEX = 20;

/* The relative tolerance of conjugate gradients while the signs may still change. */
constexpr double INEXACT_FRACTION = 1e-3;

double active_set_bytes(size_t capacity) {
    return (double)(capacity * (12 * sizeof(double) + sizeof(Crossing)));
}

bool active_set_init(ActiveSet *solver, const GramMethods *methods, size_t capacity, Job *job,
                     Arena *arena) {
    *solver =
        (ActiveSet){.methods = methods, .job = job, .crossings = NEW(arena, Crossing, capacity)};
    double **vectors[] = {&solver->l1,         &solver->l2,           &solver->shifts,
                          &solver->inverse_sd, &solver->slope,        &solver->is_free,
                          &solver->step,       &solver->step_product, &solver->right_hand_side,
                          &solver->residual,   &solver->direction,    &solver->product};
    for (size_t i = 0; i < COUNT_OF(vectors); i++) {
        *vectors[i] = NEW(arena, double, capacity);
    }
    return !arena->failed;
}

/* Sets `right_hand_side` and `is_free`. Returns the maximum KKT violation, per SD. Under an L1
 * penalty the terms may be dependent and the coefficients huge, so it excludes the slope's rounding
 * error. */
VECTORIZED static double select_free(ActiveSet *solver, const double *b) {
    double maximum = 0, magnitude = 0, *restrict right_hand_sides = solver->right_hand_side,
           *restrict is_free = solver->is_free;
    const size_t size = solver->size;
#pragma omp simd reduction(max : maximum) reduction(+ : magnitude)
    for (size_t i = 0; i < size; i++) {
        double l1 = solver->l1[i], slope = solver->slope[i], per_sd = solver->inverse_sd[i];
        double right_hand_side = slope - solver->l2[i] * b[i] - copysign(l1, b[i]);
        bool is_held = (per_sd == 0) | ((b[i] == 0) & (l1 > 0));
        is_free[i] = is_held ? 0 : 1;
        right_hand_sides[i] = is_held ? 0 : right_hand_side;
        maximum =
            double_max(maximum, per_sd * (is_held ? fabs(slope) - l1 : fabs(right_hand_side)));
        magnitude += fabs(b[i]) * solver->diagonal[i] * per_sd;
    }
    return maximum - (solver->has_l1 ? 1e-15 * magnitude : 0);
}

double active_set_select(ActiveSet *solver, const double *b) {
    return select_free(solver, b);
}

VECTORIZED static double find_max_per_sd(const ActiveSet *solver, const double *v) {
    double maximum = 0;
    const size_t size = solver->size;
#pragma omp simd reduction(max : maximum)
    for (size_t i = 0; i < size; i++) {
        maximum = double_max(maximum, fabs(v[i]) * solver->inverse_sd[i]);
    }
    return maximum;
}

/* Moves one coefficient to its one-dimensional minimum, if that changes its sign, and returns the
 * move. */
static inline double change_sign(const ActiveSet *solver, size_t index, double slope,
                                 double tolerance, double *b) {
    double l1 = solver->l1[index], old = b[index];
    double curvature = solver->diagonal[index] + solver->shifts[index];
    double right_hand_side = slope + (curvature - solver->l2[index]) * old;
    bool stays = old == 0 ? (fabs(right_hand_side) - l1) * solver->inverse_sd[index] <= tolerance
                          : (old > 0 ? right_hand_side : -right_hand_side) > l1;
    if (stays || l1 == 0) {
        return 0;
    }
    b[index] = fabs(right_hand_side) > l1
                   ? (right_hand_side - copysign(l1, right_hand_side)) / curvature
                   : 0;
    return b[index] - old;
}

void active_set_move_slope(ActiveSet *solver, const double *move) {
    solver->methods->multiply(solver, move, solver->product);
    vector_add(solver->size, -1, solver->product, solver->slope);
}

/* Runs coordinate descent over the core, and then each block. Returns whether anything moved. */
static bool sweep(ActiveSet *solver, double tolerance, double *b) {
    size_t core = solver->core, move_count = 0;
    /* Without blocks, a column of the core updates the whole slope. */
    double *slope = solver->block_count > 0
                        ? memcpy(solver->residual, solver->slope, core * sizeof *slope)
                        : solver->slope;
    for (size_t block = 0, index = 0; block <= solver->block_count; block++) {
        size_t end = block == 0 ? core : solver->block_starts[block], earlier_count = move_count;
        memset(solver->step, 0, solver->size * sizeof(double));
        for (; index < end; index++) {
            double move = change_sign(solver, index, slope[index], tolerance, b);
            solver->step[index] = move;
            move_count += move != 0;
            if (move != 0 && index < core) {
                vector_add(core, -move, solver->matrix + index * solver->stride, slope);
            }
        }
        if (move_count > earlier_count && solver->block_count > 0) {
            active_set_move_slope(solver, solver->step);
        }
        slope = solver->slope;
    }
    return move_count > 0;
}

/* v'Av, given Av, plus the sum of `diagonal` times v's squares. */
VECTORIZED static double compute_curvature(const ActiveSet *solver, const double *v,
                                           const double *product, const double *diagonal) {
    double sum = 0;
    const size_t size = solver->size;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < size; i++) {
        sum += v[i] * (product[i] + diagonal[i] * v[i]);
    }
    return sum;
}

VECTORIZED static void advance(ActiveSet *solver, double length) {
    const size_t size = solver->size;
#pragma omp simd
    for (size_t i = 0; i < size; i++) {
        double move = length * solver->direction[i], change = length * solver->product[i];
        solver->step[i] += move;
        solver->step_product[i] += change;
        solver->residual[i] -= solver->is_free[i] * (change + solver->shifts[i] * move);
    }
}

/* Sets the Newton step by preconditioned conjugate gradients, to within `iterative_tolerance`. With
 * an exact factor that takes one step, or two. False if there is no descent direction. */
static bool find_step(ActiveSet *solver, double iterative_tolerance) {
    size_t size = solver->size, steps = 0;
    double *direction = solver->direction, *product = solver->product, last_norm = INFINITY;
    memset(solver->step, 0, size * sizeof(double));
    memset(solver->step_product, 0, size * sizeof(double));
    memset(direction, 0, size * sizeof(double));
    memcpy(solver->residual, solver->right_hand_side, size * sizeof(double));
    do {
        solver->methods->solve(solver, solver->residual, product);
        double norm = vector_dot(size, solver->residual, product);
        vector_scale_add(size, product, norm / last_norm, direction);
        solver->methods->multiply(solver, direction, product);
        double length = norm / compute_curvature(solver, direction, product, solver->shifts);
        if (!(length > 0 && isfinite(length))) {
            break;
        }
        advance(solver, length);
        last_norm = norm;
    } while (++steps < MAX_STEPS_PER_INDEX * size &&
             find_max_per_sd(solver, solver->residual) > iterative_tolerance &&
             job_continues(solver->job));
    return steps > 0;
}

static int compare_crossings(const void *a, const void *b) {
    const Crossing *first = a, *second = b;
    return first->step_size != second->step_size ? COMPARE(first->step_size, second->step_size)
                                                 : COMPARE(first->index, second->index);
}

/* Exact line search. Along the step the objective is piecewise quadratic, with a breakpoint where a
 * coefficient crosses zero. If the minimum is at one, sets *blocking_index. */
static double find_step_size(ActiveSet *solver, const double *b, size_t *blocking_index) {
    const double *step = solver->step;
    size_t size = solver->size, count = 0;
    for (size_t i = 0; i < size && solver->has_l1; i++) {
        if (b[i] * (b[i] + step[i]) < 0 && solver->l1[i] > 0) {
            solver->crossings[count++] = (Crossing){-b[i] / step[i], i};
        }
    }
    if (count == 0) {
        return 1;
    }
    qsort(solver->crossings, count, sizeof(Crossing), compare_crossings);
    double descent_rate = vector_dot(size, solver->right_hand_side, step);
    double curvature = compute_curvature(solver, step, solver->step_product, solver->shifts);
    for (const Crossing *at = solver->crossings;
         at < solver->crossings + count && descent_rate > at->step_size * curvature; at++) {
        descent_rate -= 2 * solver->l1[at->index] * fabs(step[at->index]);
        if (descent_rate <= at->step_size * curvature) {
            *blocking_index = at->index;
            return at->step_size;
        }
    }
    return descent_rate / curvature;
}

/* Sets `overshoot` to -(b + step) for each coefficient that crosses zero, and to 0 for the others.
 * Returns whether a few cross, in a step no longer than b. If the free terms are dependent, the
 * step is so long that the full step would leave rounding errors in the slope. */
VECTORIZED static bool find_overshoot(const ActiveSet *solver, const double *b, double *overshoot) {
    double crossing_count = 0, free_count = 0, excess_length = 0;
#pragma omp simd reduction(+ : crossing_count, free_count, excess_length)
    for (size_t i = 0; i < solver->size; i++) {
        double end = b[i] + solver->step[i];
        overshoot[i] = ((b[i] * end < 0) & (solver->l1[i] > 0)) ? -end : 0;
        crossing_count += overshoot[i] != 0 ? 1 : 0;
        free_count += solver->is_free[i];
        excess_length +=
            (fabs(solver->step[i]) - fabs(b[i])) * solver->diagonal[i] * solver->inverse_sd[i];
    }
    return crossing_count > 0 && crossing_count < free_count / 8 && excess_length <= 0;
}

/* A projected step has size 1, with sign changes clamped to zero. That nearly always converges
 * sooner than the line search, but can cycle. Its overshoot must be in solver->direction. Returns
 * the step size. */
static double take_step(ActiveSet *solver, bool is_projected, double *b) {
    size_t size = solver->size, blocking_index = size;
    double step_size = is_projected ? 1 : find_step_size(solver, b, &blocking_index);
    vector_add(size, step_size, solver->step, b);
    vector_add(size, -step_size, solver->step_product, solver->slope);
    if (is_projected) {
        vector_add(size, 1, solver->direction, b);
        active_set_move_slope(solver, solver->direction);
    } else if (blocking_index < size) {
        b[blocking_index] = 0;
    }
    return step_size;
}

/* Sweeping after a truncated step removes many dependent terms at once. But with highly correlated
 * terms it keeps restoring those that the steps remove. So after the first rounds, the free
 * coefficients reach their minimum before the next sweep. */
bool active_set_solve(ActiveSet *solver, double tolerance, double iterative_tolerance, double *b) {
    bool was_exact = false, was_cut = false, skips_sweep = false;
    size_t max_rounds = MAX_ROUNDS + MAX_STEPS_PER_INDEX * solver->size,
           unconditional_rounds = PROJECTED_ROUNDS + solver->size / 8;
    for (size_t round = 0; round < max_rounds && job_continues(solver->job); round++) {
        double allowed = was_exact ? tolerance : iterative_tolerance;
        bool is_inexact = skips_sweep || (solver->has_l1 && sweep(solver, allowed, b));
        bool is_optimal = select_free(solver, b) <= allowed && !was_cut;
        was_cut = skips_sweep = false;
        if (is_optimal) {
            return isfinite(vector_l1_norm(solver->size, solver->slope));
        }
        double violation = find_max_per_sd(solver, solver->right_hand_side);
        if (violation <= allowed) {
            continue; /* only a zero coefficient violates its condition */
        }
        if (!solver->methods->factor(solver) ||
            !find_step(solver, fmax(iterative_tolerance / 2,
                                    is_inexact ? INEXACT_FRACTION * violation : 0))) {
            return false;
        }
        was_exact = !is_inexact;
        bool is_projected = solver->has_l1 && round < PROJECTED_ROUNDS &&
                            find_overshoot(solver, b, solver->direction);
        was_cut = take_step(solver, is_projected, b) != 1;
        skips_sweep = is_projected || (was_cut && round >= unconditional_rounds);
    }
    return false;
}

bool active_set_solve_inexact(ActiveSet *solver, double *b) {
    double tolerance = fmax(INEXACT_FRACTION * select_free(solver, b), 1e-15);
    return active_set_solve(solver, tolerance, tolerance, b);
}

const double *active_set_solve_linear(ActiveSet *solver) {
    for (size_t i = 0; i < solver->size; i++) {
        solver->right_hand_side[i] = solver->is_free[i] * solver->slope[i];
    }
    (void)find_step(solver, INEXACT_FRACTION * find_max_per_sd(solver, solver->right_hand_side));
    return solver->step;
}
