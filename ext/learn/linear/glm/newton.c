#include "learn/linear/glm/newton.h"

#include <string.h>

#include "learn/linear/line_search.h"
#include "util/linalg.h"
#include "util/numeric.h"

constexpr int MAX_PASSES = 2000;

bool newton_init(Newton *newton, size_t length, Arena *arena) {
    double **vectors[] = {&newton->sds,   &newton->b,    &newton->gradient,
                          &newton->trial, &newton->step, &newton->trial_gradient};
    for (size_t i = 0; i < COUNT_OF(vectors); i++) {
        *vectors[i] = NEW(arena, double, length);
    }
    for (size_t i = 0; i < LBFGS_HISTORY_LENGTH; i++) {
        newton->moves[i] = NEW(arena, double, length);
        newton->changes[i] = NEW(arena, double, length);
    }
    return !arena->failed;
}

double newton_bytes(size_t length) {
    return (double)((6 + 2 * LBFGS_HISTORY_LENGTH) * length * sizeof(double));
}

/* Rotates the last vector to the front, and returns it. */
static double *rotate(double **vectors, size_t count) {
    double *last = vectors[count - 1];
    memmove((void *)(vectors + 1), (void *)vectors, (count - 1) * sizeof *vectors);
    return vectors[0] = last;
}

static void accept_trial(Newton *newton) {
    double *move = rotate(newton->moves, LBFGS_HISTORY_LENGTH),
           *change = rotate(newton->changes, LBFGS_HISTORY_LENGTH);
    if (newton->recentre) {
        newton->recentre(newton->context, newton->trial);
    }
    for (size_t i = 0; i < newton->length; i++) {
        move[i] = newton->trial[i] - newton->b[i];
        change[i] = newton->trial_gradient[i] - newton->gradient[i];
        newton->b[i] = newton->trial[i];
        newton->gradient[i] = newton->trial_gradient[i];
    }
    newton->steps = size_min(LBFGS_HISTORY_LENGTH, newton->steps + 1);
    newton->is_fresh = false;
}

void newton_move(Newton *newton) {
    newton->compute_gradient(newton->context);
    accept_trial(newton);
}

void newton_restart(Newton *newton) {
    newton_move(newton);
    newton->steps = 0;
}

void newton_update_hessian(Newton *newton) {
    newton->hessian->update(newton->hessian);
    newton->steps = newton->hessian->is_exact ? 0 : newton->steps;
    newton->stale_hessian_cost = 0;
    newton->is_fresh = true;
}

/* Whether index `i` may move: an L1 penalty fixes the zeros. */
static inline bool is_free(const Newton *newton, size_t i) {
    return (newton->penalty.l1 == 0) | (i >= newton->penalized_count) | (newton->b[i] != 0);
}

/* Sets the change in the objective's gradient over a stored move, at the free indexes. */
ALWAYS_INLINE void find_free_change(const Newton *newton, size_t step, double *change) {
    const double *move = newton->moves[step], *of_loss = newton->changes[step],
                 l2 = newton->penalty.l2;
#pragma omp simd
    for (size_t i = 0; i < newton->length; i++) {
        double whole = of_loss[i] + (i < newton->penalized_count ? l2 : 0) * move[i];
        change[i] = is_free(newton, i) ? whole : 0;
    }
}

/* The L-BFGS two-loop recursion over the free indexes, where the objective is smooth. */
VECTORIZED static void find_smooth_step(Newton *newton) {
    double *v = newton->step, *change = newton->trial_gradient;
    double alphas[LBFGS_HISTORY_LENGTH], curvatures[LBFGS_HISTORY_LENGTH];
    size_t length = newton->length;
    for (size_t i = 0; i < newton->length; i++) {
        double b = i < newton->penalized_count ? newton->b[i] : 0;
        double slope =
            newton->gradient[i] + newton->penalty.l2 * b + newton->penalty.l1 * COMPARE(b, 0);
        v[i] = is_free(newton, i) ? -slope : 0;
    }
    for (size_t step = 0; step < newton->steps; step++) {
        find_free_change(newton, step, change);
        double hessian = vector_dot(length, newton->moves[step], change);
        curvatures[step] = hessian > 0 ? hessian : INFINITY;
        alphas[step] = vector_dot(length, newton->moves[step], v) / curvatures[step];
        vector_add(length, -alphas[step], change, v);
    }
    if (!newton->hessian->solve(newton->hessian, newton->penalty, newton->b, false, v)) {
        v[0] = NAN;
    }
    for (size_t step = newton->steps; step-- > 0;) {
        find_free_change(newton, step, change);
        const double *move = newton->moves[step];
        double beta = alphas[step] - vector_dot(length, change, v) / curvatures[step];
#pragma omp simd
        for (size_t i = 0; i < newton->length; i++) {
            v[i] += (is_free(newton, i) ? beta : 0) * move[i];
        }
    }
}

/* Shortens the step to where a coefficient first reaches zero, if one does. */
static bool stop_at_zero(Newton *newton) {
    const double *b = newton->b;
    double *step = newton->step, step_size = 1;
    size_t blocking_index = SIZE_MAX;
    for (size_t i = 0; i < newton->penalized_count; i++) {
        if (b[i] * step[i] < 0 && -b[i] / step[i] < step_size) {
            step_size = -b[i] / step[i];
            blocking_index = i;
        }
    }
    if (blocking_index != SIZE_MAX) {
        vector_scale(newton->length, step_size, step);
        step[blocking_index] = -b[blocking_index];
    }
    return blocking_index != SIZE_MAX;
}

static bool has_violating_zero(const Newton *newton) {
    bool is_any = false;
    for (size_t i = 0; i < newton->penalized_count; i++) {
        is_any |= (newton->b[i] == 0) & (fabs(newton->gradient[i]) > newton->penalty.l1);
    }
    return is_any;
}

static bool step_keeps_signs(const Newton *newton) {
    bool keeps = true;
    for (size_t i = 0; i < newton->penalized_count; i++) {
        keeps &= COMPARE(newton->b[i] + newton->step[i], 0) == COMPARE(newton->b[i], 0);
    }
    return keeps;
}

typedef struct {
    double size;     /* in standard deviations; NaN if there is no step */
    bool is_partial; /* so its size does not bound the remaining error */
} StepLength;

static StepLength measure_step(const Newton *newton, bool is_partial) {
    StepLength found = {.is_partial = is_partial};
    for (size_t i = 0; i < newton->length; i++) {
        double size = fabs(newton->step[i]) * (i < newton->penalized_count ? newton->sds[i] : 1);
        found.size = isnan(size) ? NAN : double_max(size, found.size);
    }
    return found;
}

/* Uses the smooth step if it changes no sign. Otherwise the proximal step, which costs more and has
 * no L-BFGS correction, finds the zero coefficients. */
static StepLength find_step(Newton *newton) {
    if (newton->penalty.l1 == 0 || !has_violating_zero(newton)) {
        find_smooth_step(newton);
        if (newton->penalty.l1 == 0 || step_keeps_signs(newton)) {
            return measure_step(newton, false);
        }
    }
    for (size_t i = 0; i < newton->length; i++) {
        newton->step[i] = -newton->gradient[i];
    }
    if (!newton->hessian->solve(newton->hessian, newton->penalty, newton->b, true, newton->step)) {
        return (StepLength){.size = NAN};
    }
    if (!step_keeps_signs(newton)) {
        return measure_step(newton, false);
    }
    find_smooth_step(newton);
    return measure_step(newton, stop_at_zero(newton));
}

/* Returns the directional derivative along the step, for this gradient. The L1 norm's chord
 * replaces its derivative, which it bounds. */
VECTORIZED static double compute_slope(const Newton *newton, const double *at,
                                       const double *gradient) {
    const double *b = newton->b, *step = newton->step, l1 = newton->penalty.l1,
                 l2 = newton->penalty.l2;
    double slope = vector_dot(newton->length, gradient, step);
#pragma omp simd reduction(+ : slope)
    for (size_t i = 0; i < newton->penalized_count; i++) {
        slope += l2 * at[i] * step[i] + l1 * compute_l1_chord(b[i], step[i]);
    }
    return slope;
}

/* `before` is the directional derivative at b. Returns the accepted step size, or 0 after
 * MAX_PASSES or cancellation. */
static double take_step(Newton *newton, double size, double before, size_t *passes) {
    LineSearch search = {.step_size = 1};
    line_search_limit(&search, size);
    while (++*passes <= MAX_PASSES && job_continues(newton->job)) {
        for (size_t i = 0; i < newton->length; i++) {
            newton->trial[i] = newton->b[i] + search.step_size * newton->step[i];
        }
        newton->compute_gradient(newton->context);
        newton->stale_hessian_cost +=
            *passes > 1 ? newton->gradient_cost + newton->hessian->solve_cost : 0;
        double after = compute_slope(newton, newton->trial, newton->trial_gradient);
        if (line_search_accept(&search, size, NEWTON_TOLERANCE / 100, before, after)) {
            accept_trial(newton);
            return search.step_size;
        }
    }
    return 0;
}

/* A small step shows convergence only if the Hessian is fresh or the steps contract by half. */
bool newton_solve(Newton *newton) {
    const double min_separation_measure = 1e-10;
    double last_size = 0, refresh_cost_threshold = newton->hessian->update_cost;
    for (size_t passes = 0; newton->penalty.l1 + newton->penalty.l2 > 0 ||
                            newton->separation_measure > min_separation_measure;) {
        if (newton->stale_hessian_cost > refresh_cost_threshold) {
            newton_update_hessian(newton);
            refresh_cost_threshold *= newton->hessian->is_exact ? 1 : 4; /* updates may not help */
        }
        if (!job_continues(newton->job)) {
            return false;
        }
        StepLength step = find_step(newton);
        if (isnan(step.size) && newton->is_fresh) {
            return false;
        }
        if (isnan(step.size)) {
            newton_update_hessian(newton);
            continue;
        }
        bool is_trusted =
            newton->is_fresh || step.size <= last_size / 2 || step.size <= NEWTON_TOLERANCE / 100;
        /* The objective can be flat, with no L2 part or along a class of negligible weight. There
         * the step is rounding error. */
        double slope = compute_slope(newton, newton->b, newton->gradient);
        bool is_flat =
            fabs(slope) < (1e-8 * newton->penalty.l1 + newton->gradient_error) * step.size;
        if ((is_flat || (step.size <= NEWTON_TOLERANCE && is_trusted)) && !step.is_partial) {
            return true;
        }
        double step_size = take_step(newton, step.size, slope, &passes);
        if (step_size == 0) {
            return false;
        }
        last_size = step_size == 1 ? step.size : 0;
    }
    return false;
}
