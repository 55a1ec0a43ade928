/* The penalised linear learners, and the choice of their solver. */
#include "learn/linear/lambdas.h"
#include "learn/linear/solvers.h"

void (*solver_observer)(const char *name);
bool forces_levels_solver;

void report_solver(const char *name) {
    if (solver_observer) {
        solver_observer(name);
    }
}

static const Algorithm *select_solver(const Problem *problem, const FoldAssignment *assignment) {
    const Algorithm *dense =
        problem_get_objective(problem)->is_quadratic ? &LEAST_SQUARES_SOLVER : &GLM_SOLVER;
    double max_operations =
        forces_levels_solver ? INFINITY : dense->cost(problem, assignment).operations;
    return LEVELS_SOLVER.cost(problem, assignment).operations < max_operations ? &LEVELS_SOLVER
                                                                               : dense;
}

#define LAMBDA_PARAMETER                                                                           \
    {"lambda",  "The strength of the penalty; larger gives a simpler model",                       \
     SCALE_LOG, 0,                                                                                 \
     DBL_MAX,   "0 or more",                                                                       \
     nullptr,   0}
#define L1_RATIO_PARAMETER(defaults)                                                               \
    {"l1_ratio",                                                                                   \
     "The share of the penalty that drops terms: 0 is ridge, and 1 the lasso",                     \
     SCALE_LINEAR,                                                                                 \
     0,                                                                                            \
     1,                                                                                            \
     "from 0 to 1",                                                                                \
     defaults,                                                                                     \
     COUNT_OF(defaults)}

static const double L1_RATIOS[] = {0.1, 0.5, 0.9, 1}, GLM_L1_RATIOS[] = {0};
static const Parameter PARAMETERS[] = {LAMBDA_PARAMETER, L1_RATIO_PARAMETER(L1_RATIOS)};
static const Parameter GLM_PARAMETERS[] = {LAMBDA_PARAMETER, L1_RATIO_PARAMETER(GLM_L1_RATIOS)};

#define LINEAR                                                                                     \
    .larger_is_simpler = true, .automatic_values = choose_automatic_lambdas,                       \
    .select_solver = select_solver
#define LEAST_SQUARES .family = &REGRESSION, .parameters = PARAMETERS, .fits_sums = true, LINEAR
#define GLM .parameters = GLM_PARAMETERS, .parameter_count = COUNT_OF(GLM_PARAMETERS), LINEAR

const Learner RIDGE = {.name = "ridge",
                       .title = "Ridge",
                       .summary = "ridge regression",
                       .compared_up_to = MAX_ROWS,
                       .parameter_count = 1,
                       .fit_hat = least_squares_fit_hat,
                       LEAST_SQUARES};
const Learner LASSO = {.name = "lasso",
                       .title = "Lasso",
                       .summary = "the lasso, which drops terms",
                       .compared_up_to = MAX_ROWS,
                       .parameter_count = 1,
                       LEAST_SQUARES};
const Learner ELASTIC_NET = {.name = "elastic_net",
                             .title = "Elastic net",
                             .summary = "the elastic net",
                             .parameter_count = 2,
                             LEAST_SQUARES};
const Learner LOGISTIC = {.name = "logistic",
                          .title = "Logistic",
                          .summary = "logistic regression, for classes",
                          .compared_up_to = MAX_ROWS,
                          .family = &CLASSIFICATION,
                          GLM};
const Learner POISSON = {.name = "poisson",
                         .title = "Poisson",
                         .summary = "Poisson regression, for counts",
                         .family = &COUNTS,
                         GLM};
