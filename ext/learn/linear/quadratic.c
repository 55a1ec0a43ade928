#include "learn/linear/quadratic.h"

#include <string.h>

#include "util/linalg.h"
#include "util/numeric.h"

static double *gram_column(const ActiveSet *solver, size_t term) {
    return solver->matrix + term * solver->stride;
}

static void clear_factor(Quadratic *quadratic) {
    quadratic->factor.size = 0;
    quadratic->factored_l2 = NAN;
    memset(quadratic->is_member, 0, quadratic->factor.capacity * sizeof(bool));
}

void quadratic_extend(Quadratic *quadratic, size_t size) {
    ActiveSet *solver = &quadratic->solver;
    for (size_t j = solver->size; j < size && job_continues_at(solver->job, j); j++) {
        vector_copy(j, solver->matrix + j, solver->stride, gram_column(solver, j), 1);
        solver->diagonal[j] = gram_column(solver, j)[j];
        solver->inverse_sd[j] = solver->diagonal[j] > 0 ? 1 / sqrt(solver->diagonal[j]) : 1;
    }
    solver->size = solver->core = size;
}

void quadratic_set(Quadratic *quadratic, double *gram, size_t size, size_t stride) {
    quadratic->solver.matrix = gram;
    quadratic->solver.stride = stride;
    quadratic->solver.size = 0;
    clear_factor(quadratic);
    quadratic_extend(quadratic, size);
}

ActiveSet *quadratic_set_penalty(Quadratic *quadratic, Penalty penalty) {
    ActiveSet *solver = &quadratic->solver;
    solver->has_l1 = penalty.l1 > 0;
    for (size_t term = 0; term < solver->size; term++) {
        solver->l1[term] = penalty.l1;
        solver->l2[term] = double_min(penalty.l2, ACTIVE_SET_MAX_PENALTY);
        solver->shifts[term] = solver->l2[term] + ACTIVE_SET_DAMPING * solver->diagonal[term];
    }
    return solver;
}

static void remove_members(Quadratic *quadratic, const double *mask) {
    size_t count = 0;
    for (uint32_t index = 0; mask && index < quadratic->factor.size; index++) {
        uint32_t term = quadratic->members[index];
        quadratic->members[index - count] = term;
        if (mask[term] == 0) {
            quadratic->is_member[term] = false;
            quadratic->leaving[count++] = index;
        }
    }
    cholesky_remove(&quadratic->factor, quadratic->leaving, count);
}

static void add_members(Quadratic *quadratic, const double *mask) {
    uint32_t *members = quadratic->members;
    size_t old_count = quadratic->factor.size, count = old_count;
    for (uint32_t term = 0; term < quadratic->solver.size; term++) {
        if ((!mask || mask[term] != 0) && !quadratic->is_member[term]) {
            quadratic->is_member[term] = true;
            members[count++] = term;
        }
    }
    for (size_t j = 0; j < count && count > old_count; j++) {
        double *column = cholesky_get_column(&quadratic->factor, j);
        for (size_t i = size_max(j, old_count); i < count; i++) {
            column[i] = gram_column(&quadratic->solver, members[i])[members[j]];
        }
        if (j >= old_count) {
            column[j] += quadratic->factored_l2 + ACTIVE_SET_DAMPING * column[j];
        }
    }
    cholesky_extend(&quadratic->factor, count, ACTIVE_SET_DAMPING / 2);
}

/* Sets the members to the nonzeros of `mask`, or with nullptr to all terms. */
static void update_factor(Quadratic *quadratic, double l2, const double *mask) {
    if (!(l2 <= quadratic->factored_l2 && quadratic->factored_l2 <= 2 * l2)) {
        clear_factor(quadratic);
        quadratic->factored_l2 = l2;
    }
    remove_members(quadratic, mask);
    add_members(quadratic, mask);
}

static bool factor_members(ActiveSet *solver) {
    update_factor((Quadratic *)solver, solver->l2[0], solver->is_free);
    return job_continues(solver->job);
}

/* `v` and `x` may be the same. */
static void solve_members(ActiveSet *solver, const double *v, double *x) {
    Quadratic *quadratic = (Quadratic *)solver;
    for (size_t i = 0; i < quadratic->factor.size; i++) {
        quadratic->by_member[i] = v[quadratic->members[i]];
    }
    cholesky_solve(&quadratic->factor, quadratic->by_member);
    memset(x, 0, solver->size * sizeof *x);
    for (size_t i = 0; i < quadratic->factor.size; i++) {
        x[quadratic->members[i]] = quadratic->by_member[i];
    }
}

/* Reads only the columns where `v` is not zero, four at a time. */
VECTORIZED static void multiply_gram(const ActiveSet *solver, const double *v, double *product) {
    size_t size = solver->size;
    memset(product, 0, size * sizeof *product);
    for (size_t term = 0; term < size;) {
        const double *columns[4];
        double factors[4];
        for (size_t k = 0; k < 4; k++) {
            while (term < size && v[term] == 0) {
                term++;
            }
            columns[k] = gram_column(solver, size_min(term, size - 1));
            factors[k] = term < size ? v[term++] : 0;
        }
#pragma omp simd
        for (size_t i = 0; i < size; i++) {
            product[i] += factors[0] * columns[0][i] + factors[1] * columns[1][i] +
                          factors[2] * columns[2][i] + factors[3] * columns[3][i];
        }
    }
}

double quadratic_bytes(size_t capacity) {
    return cholesky_bytes(capacity) + active_set_bytes(capacity) +
           (double)(4 * capacity * sizeof(double));
}

bool quadratic_init(Quadratic *quadratic, size_t capacity, Job *job, Arena *arena) {
    static const GramMethods methods = {multiply_gram, factor_members, solve_members};
    *quadratic = (Quadratic){.members = NEW(arena, uint32_t, capacity),
                             .leaving = NEW(arena, uint32_t, capacity),
                             .is_member = NEW(arena, bool, capacity),
                             .by_member = NEW(arena, double, capacity)};
    (void)active_set_init(&quadratic->solver, &methods, capacity, job, arena);
    quadratic->solver.diagonal = NEW(arena, double, capacity);
    return cholesky_init(&quadratic->factor, capacity, job, arena);
}

bool quadratic_find_step(Quadratic *quadratic, Penalty penalty, double shift, const double *b,
                         bool is_proximal, double *v) {
    if (!is_proximal) {
        update_factor(quadratic, shift, penalty.l1 > 0 ? b : nullptr);
        solve_members(&quadratic->solver, v, v);
        return true;
    }
    ActiveSet *solver = quadratic_set_penalty(quadratic, (Penalty){penalty.l1, shift});
    for (size_t term = 0; term < solver->size; term++) {
        solver->slope[term] = v[term] + (shift - penalty.l2) * b[term];
        v[term] = b[term];
    }
    bool is_solved = active_set_solve_inexact(solver, v);
    vector_add(solver->size, -1, b, v);
    return is_solved;
}

/* With M the damped matrix, the trace is the member count minus that of M^-1 (M - G). */
double quadratic_compute_df(Quadratic *quadratic, double l2, const double *mask) {
    clear_factor(quadratic);
    update_factor(quadratic, l2, mask);
    size_t count = job_continues(quadratic->solver.job) ? quadratic->factor.size : 0;
    double df = (double)count;
    triangular_invert(count, quadratic->factor.values, quadratic->factor.stride);
    for (size_t i = 0; i < count; i++) {
        const double *column = cholesky_get_column(&quadratic->factor, i) + i;
        df -= (l2 + ACTIVE_SET_DAMPING * quadratic->solver.diagonal[quadratic->members[i]]) *
              vector_dot(count - i, column, column);
    }
    clear_factor(quadratic);
    return l2 == 0 ? round(df) : df; /* without a penalty it is a rank */
}
