/* Records which linear solvers run, for tests that compare them. */
#pragma once

/* Asserts that the solver `name` has run since reset_solvers. */
void assert_solver_ran(const char *name);

/* Starts recording, with none recorded. */
void reset_solvers();
