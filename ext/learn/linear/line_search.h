/* The backtracking line search of every Newton solver. The objective is convex, so its directional
 * derivatives decide whether a trial overshot, and its value is never computed.
 *
 * For each step, call line_search_limit, then evaluate trials at `step_size` times the step until
 * line_search_accept returns true. `length` is the full step's change in the linear predictor. */
#pragma once

#include <math.h>

/* A solver has converged when a step moves no term by more than this many SDs of the output. */
constexpr double NEWTON_TOLERANCE = 2e-7;

typedef struct {
    double step_size; /* the fraction of the step to try; initially 1 */
    double last_move; /* the length of the last accepted move; initially 0 */
} LineSearch;

/* A long move can saturate the probabilities and make the Hessian singular. So a move is at most 4,
 * or twice the last accepted one. */
static inline void line_search_limit(LineSearch *search, double length) {
    search->step_size = fmin(search->step_size, fmax(4, 2 * search->last_move) / length);
}

/* `before` and `after` are the directional derivatives at the start and at the trial. A move of at
 * most `safe_move` is always accepted, and one of at most 1 may pass the minimum, as the objective
 * is nearly quadratic there. On rejection, `step_size` is reduced by the secant rule. */
static inline bool line_search_accept(LineSearch *search, double length, double safe_move,
                                      double before, double after) {
    double move = search->step_size * length;
    if (move <= safe_move || after <= (move > 1 ? 0 : -0.8 * before)) {
        search->last_move = move;
        return true;
    }
    search->step_size *= fmin(0.7, fmax(0.1, before / (before - after)));
    return false;
}

/* Returns |b + step| - |b| without cancellation. It bounds the directional derivative of |b|. */
static inline double compute_l1_chord(double b, double step) {
    double same_sign = b > 0 ? step : -step, crossing = fabs(b + step) - fabs(b);
    return b * (b + step) > 0 ? same_sign : crossing;
}
