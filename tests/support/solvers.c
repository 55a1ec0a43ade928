#include "support/solvers.h"

#include <stdatomic.h>

#include "learn/linear/solvers.h"
#include "support/test.h"

static const char *const NAMES[] = {"batch",       "class_levels", "least_squares", "levels",
                                    "multinomial", "rotated",      "svd",           "wide"};
static atomic_uint recorded_bits;

static unsigned get_solver_bit(const char *name) {
    for (size_t i = 0; i < LENGTH(NAMES); i++) {
        if (strcmp(name, NAMES[i]) == 0) {
            return 1U << i;
        }
    }
    return 0;
}

static void record_solver(const char *name) {
    recorded_bits |= get_solver_bit(name);
}

void reset_solvers() {
    solver_observer = record_solver;
    recorded_bits = 0;
}

void assert_solver_ran(const char *name) {
    if ((recorded_bits & get_solver_bit(name)) == 0) {
        fail_msg("the solver \"%s\" did not run", name);
    }
}
