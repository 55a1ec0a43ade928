/* The dual of epsilon-SVR: minimise a'Ka / 2 - y'a + epsilon |a|_1, where the a_i sum to 0 and each
 * lies within its bound of 0. A row is free if its a_i is neither 0 nor at a bound.
 *
 * smo.c always makes progress, but slowly if many rows are free. newton.c reaches the
 * optimum in a few steps, or fails. dual.c divides the work between them. */
#pragma once

#include "learn/cholesky.h"
#include "learn/svr/kernel_cache.h"
#include "util/numeric.h"
#include "util/sort.h"

/* The optimality gap allowed, in standard deviations of the target. LIBSVM's default is 1e-3. */
constexpr double SVR_TOLERANCE = 1e-4;

/* The maximum rows in SMO's working set, and in Newton's factor. */
constexpr int MAX_MEMBERS = 512;
constexpr int MAX_FREE = 4096;

typedef struct {
    size_t size, capacity;
    SortItem *candidates;
    uint32_t *members;
    double *a, *residuals, *diagonal, *up_slopes, *down_slopes; /* by member */
    double *kernel; /* capacity x capacity; a row is gathered when first used */
    bool *is_gathered;
    KernelColumns columns;
} WorkingSet;

typedef struct {
    size_t count;
    uint32_t *rows;     /* in the factor's order */
    uint32_t *leaving;  /* indexes among them */
    signed char *signs; /* by row: the sign of a_i if it is free, else 0 */
    Cholesky factor;
    KernelColumns columns;
    double *u, *v; /* by index */
    double *saved_a, *saved_residuals;
} FreeSet;

/* Changes of a not yet applied to the residuals. */
typedef struct {
    size_t count;
    uint32_t *rows;
    double *decreases;
} Moves;

/* The subproblem of SMO's shrinking heuristic. */
typedef struct {
    uint32_t *rows;
    KernelRows points;
    KernelCache cache;
    double *a, *bounds, *residuals;
} Shrunk;

typedef struct {
    Job *job;
    const KernelRows *kernel_rows;
    KernelCache cache;
    double *a, *bounds, *residuals; /* by row; a residual is y - K a */
    double *up_rates, *down_rates;  /* by row: see svr_dual_find_gap */
    double cost, epsilon;
    double largest_a; /* max |a_i| since the reset, which scales their sum's rounding error */
    double work;      /* so far, in passes over one double; an estimate that ignores the cache */
    Moves moves;
    Shrunk shrunk;
    WorkingSet working;
    FreeSet free;
} SvrDual;

/* Uses at most `cache_bytes` for the cache. */
bool svr_dual_init(SvrDual *dual, const KernelRows *kernel_rows, size_t cache_bytes, Job *job,
                   Arena *arena);
double svr_dual_bytes(size_t rows, size_t width);

/* Resets every a to 0, for new rows or a new gamma (NaN for the linear kernel). */
void svr_dual_reset(SvrDual *dual, double gamma, const double *targets);

/* Sets the bounds to `cost` times `weights`. `cost` must not decrease until a reset. */
void svr_dual_set_cost(SvrDual *dual, double cost, const double *weights, const double *targets);

/* Warm-starts from the current a. Returns the intercept, or NaN if the KKT conditions are not met
 * within the step limit. */
double svr_dual_solve(SvrDual *dual, double epsilon);

/* Internal to the three solver files. */

/* Sets a[row]. A row must not move twice before svr_dual_apply_moves updates the residuals. */
void svr_dual_move(SvrDual *dual, uint32_t row, double value);
void svr_dual_apply_moves(SvrDual *dual);

/* The objective decreases at the rate residual + up slope as a_i increases, and increases at the
 * rate residual + down slope as a_i decreases. At the optimum the intercept lies above all the
 * former rates and below all the latter. */
static inline double get_up_slope(double a, double bound, double epsilon) {
    return a >= bound ? -INFINITY : a >= 0 ? -epsilon : epsilon;
}

static inline double get_down_slope(double a, double bound, double epsilon) {
    return a <= -bound ? INFINITY : a <= 0 ? epsilon : -epsilon;
}

static inline bool svr_row_is_free(const SvrDual *dual, size_t row) {
    double size = fabs(dual->a[row]);
    return double_min(size, dual->bounds[row] - size) > 0;
}

/* The maximum up rate and the minimum down rate, and their rows. */
typedef struct {
    double top, bottom;
    uint32_t up_index, down_index;
} OptimalityGap;

/* Also sets each row's two rates. */
OptimalityGap svr_dual_find_gap(SvrDual *dual);

/* Returns the KKT violation of `row` at `intercept`; negative if there is slack. */
static inline double svr_compute_row_excess(const SvrDual *dual, size_t row, double intercept) {
    return double_max(dual->up_rates[row] - intercept, intercept - dual->down_rates[row]);
}

bool working_set_init(WorkingSet *set, size_t rows, const KernelSpace *space, Arena *arena);

/* Solves one working set. Returns its cost in steps. */
double svr_smo_round(SvrDual *dual, OptimalityGap gap);

bool free_set_init(FreeSet *set, size_t rows, const KernelSpace *space, Job *job, Arena *arena);

/* Estimates one Newton step's work; infinite if none is possible. */
double svr_newton_step_work(const SvrDual *dual);

/* Converges approximately, or else restores a. */
void svr_newton_attempt(SvrDual *dual);
