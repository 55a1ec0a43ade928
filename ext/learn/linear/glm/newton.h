/* The proximal Newton driver: minimises a smooth convex loss plus one Penalty.
 *
 * The Hessian may be stale or approximate. So steps are corrected with the recent changes of the
 * gradient (L-BFGS: Nocedal and Wright, Numerical Optimization, section 7.2), and the Hessian is
 * updated when that would save passes.
 *
 * Vectors are laid out as in hessian.h. Gradients are of the loss alone. */
#pragma once

#include "learn/linear/glm/hessian.h"

constexpr int LBFGS_HISTORY_LENGTH = 24;

typedef struct {
    /* Set by the caller, which `context` identifies: */
    void *context;
    /* Sets trial_gradient and separation_measure at `trial`, in one pass over the rows. */
    void (*compute_gradient)(void *context);
    /* Optional. Shifts `b` to minimise the penalty without changing the loss. */
    void (*recentre)(const void *context, double *b);
    Hessian *hessian;
    Job *job;
    size_t penalized_count, length; /* of a vector: without and with its intercepts */
    double *sds;                    /* of each coefficient's column */
    Penalty penalty;
    double separation_measure; /* tends to 0 as the features separate the classes */
    double gradient_error;     /* a bound on the gradient's absolute rounding error; may be 0 */
    double gradient_cost;      /* of a pass, in any unit */

    double *b, *gradient, *trial, *trial_gradient, *step;
    double *moves[LBFGS_HISTORY_LENGTH], *changes[LBFGS_HISTORY_LENGTH]; /* of b; of its gradient */
    size_t steps;              /* in that history, newest first */
    bool is_fresh;             /* the Hessian was updated at b */
    double stale_hessian_cost; /* the cost of the passes that an update might have saved */
} Newton;

/* Allocates the vectors, for up to `length` values. */
bool newton_init(Newton *newton, size_t length, Arena *arena);
double newton_bytes(size_t length);

/* Sets b to `trial`, with one pass. */
void newton_move(Newton *newton);

/* As newton_move, and clears the history. */
void newton_restart(Newton *newton);

/* The last pass must have been at b. */
void newton_update_hessian(Newton *newton);

/* Leaves the solution at b + step, with the last pass at b. Returns false if the job is cancelled
 * or there is no solution, as with separable classes and no penalty. */
bool newton_solve(Newton *newton);
