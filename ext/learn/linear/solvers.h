/* The solvers of the linear learners. select_solver in learners.c chooses among them. */
#pragma once

#include "learn/learner.h"

/* Squared error, from a dense Gram matrix. */
extern const Algorithm LEAST_SQUARES_SOLVER;

/* A likelihood, by proximal Newton steps. */
extern const Algorithm GLM_SOLVER;

/* Either loss with one output, by eliminating high-cardinality categories. It reads rows. Its
 * estimated operations are infinite for a problem that it does not support. */
extern const Algorithm LEVELS_SOLVER;

/* Test hook. If set, it is called on any thread with the name of each solver that runs. */
extern void (*solver_observer)(const char *name);
void report_solver(const char *name);

/* Test hook: selects LEVELS_SOLVER for every problem that it supports. */
extern bool forces_levels_solver;

/* Implements Learner.fit_hat, given a workspace of LEAST_SQUARES_SOLVER. */
const Fit *least_squares_fit_hat(void *state);
