#include "learn/linear/levels/schur.h"

#include <string.h>

#include "util/linalg.h"
#include "util/numeric.h"

constexpr int BATCH = 256; /* of levels */

double schur_bytes(LevelShape shape, size_t max_rows, size_t tile_rows) {
    size_t doubles = shape.size + shape.core * (shape.block_count * shape.core + BATCH + 1);
    return level_gram_bytes(shape, max_rows, tile_rows) + active_set_bytes(shape.size) +
           (double)(doubles * sizeof(double));
}

void schur_set_penalty(Schur *schur, const Standardizer *standardizer, double l1, double l2) {
    const LevelLayout *layout = schur->gram.layout;
    ActiveSet *solver = &schur->solver;
    double damping = ACTIVE_SET_DAMPING * solver->diagonal[intercept_index(layout)];
    solver->has_l1 = l1 > 0;
    solver->inverse_sd[intercept_index(layout)] = 1;
    for (size_t term = 0; term < standardizer->terms->count; term++) {
        size_t index = get_term_index(layout, term);
        double sd = standardizer->sd[term], unit = standardizer_get_scale(standardizer, term);
        solver->inverse_sd[index] = sd > 0 ? 1 / sd : 0;
        solver->l1[index] = double_min(l1 * unit, ACTIVE_SET_MAX_PENALTY);
        solver->l2[index] = double_min(l2 * unit * unit, ACTIVE_SET_MAX_PENALTY);
        solver->shifts[index] = double_max(solver->l2[index], damping * sd * sd);
    }
}

static double *get_factor(const Schur *schur, size_t block) {
    size_t core = schur->gram.layout->shape.core;
    return schur->factors + block * core * core;
}

/* Fills `scaled` with the next free levels before `end`, and returns their count. */
VECTORIZED static size_t scale_levels(Schur *schur, size_t *next, size_t end) {
    size_t core = schur->gram.layout->shape.core, count = 0, index = *next;
    for (; index < end && count < BATCH; index++) {
        if (schur->solver.is_free[index] == 0) {
            continue;
        }
        const double *products = schur->gram.products + index * core;
        double *restrict scaled = schur->scaled + count++ * core,
                         root = sqrt(schur->inverses[index]);
        for (size_t column = 0; column < core; column += LANES) {
#pragma omp simd
            for (size_t lane = 0; lane < LANES; lane++) {
                scaled[column + lane] =
                    root * products[column + lane] * schur->solver.is_free[column + lane];
            }
        }
    }
    *next = index;
    return count;
}

/* An index that is not free has a row of the identity. The diagonal is raised by the fraction
 * `lift`.
 */
static bool factor_block(Schur *schur, size_t block, double lift) {
    const LevelGram *gram = &schur->gram;
    size_t core = gram->layout->shape.core;
    double *factor = get_factor(schur, block);
    for (size_t row = 0; row < core; row++) {
        double *values = factor + row * core, is_free = schur->solver.is_free[row];
        for (size_t column = row; column < core; column++) {
            values[column] =
                gram->products[row * core + column] * is_free * schur->solver.is_free[column];
        }
        values[row] = is_free == 0 ? 1 : values[row] * (1 + lift) + schur->solver.shifts[row];
    }
    size_t next = gram->layout->block_starts[block], end = gram->layout->block_starts[block + 1];
    while (next < end && job_continues(gram->job)) {
        size_t count = scale_levels(schur, &next, end);
        symmetric_add_gram(LOWER_TRIANGLE, UNTRANSPOSED, core, count, -1, schur->scaled, core, 1,
                           factor, core);
    }
    return job_continues(gram->job) && symmetric_factor(LOWER_TRIANGLE, core, factor);
}

VECTORIZED static void invert_diagonal(Schur *schur) {
    LevelShape shape = schur->gram.layout->shape;
#pragma omp simd
    for (size_t index = shape.core; index < shape.size; index++) {
        double pivot = schur->gram.diagonal[index] + schur->solver.shifts[index];
        schur->inverses[index] = schur->solver.is_free[index] != 0 ? 1 / pivot : 0;
    }
}

/* A Schur complement is a difference, which rounding can make indefinite. Increasing its diagonal
 * then costs only a few more conjugate gradient steps. */
static bool factor_blocks(ActiveSet *solver) {
    Schur *schur = (Schur *)solver;
    static const double lifts[] = {0, 1e-13, 1e-10, 1e-7};
    invert_diagonal(schur);
    for (size_t block = 0; block < schur->gram.layout->shape.block_count; block++) {
        for (size_t attempt = 0; !factor_block(schur, block, lifts[attempt]);) {
            if (++attempt == COUNT_OF(lifts)) {
                return false;
            }
        }
    }
    return true;
}

VECTORIZED static void multiply_each(const double *a, const double *b, size_t count,
                                     double *product) {
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        product[i] = a[i] * b[i];
    }
}

static void solve_blocks(ActiveSet *solver, const double *v, double *x) {
    Schur *schur = (Schur *)solver;
    const LevelLayout *layout = schur->gram.layout;
    size_t core = layout->shape.core;
    double *part = schur->core_part;
    memset(x, 0, core * sizeof *x);
    for (size_t block = 0; block < layout->shape.block_count; block++) {
        size_t first = layout->block_starts[block], count = layout->block_starts[block + 1] - first;
        const double *products = schur->gram.products + first * core;
        multiply_each(schur->inverses + first, v + first, count, x + first);
        memcpy(part, v, core * sizeof *v);
        matrix_apply(UNTRANSPOSED, core, count, -1, products, core, x + first, 1, 1, part);
        multiply_each(schur->solver.is_free, part, core, part);
        triangular_solve_twice(core, get_factor(schur, block), core, part);
        memcpy(x + first, v + first, count * sizeof *v);
        matrix_apply(TRANSPOSED, core, count, -1, products, core, part, 1, 1, x + first);
        multiply_each(schur->inverses + first, x + first, count, x + first);
        vector_add(core, 1, part, x);
    }
}

static void multiply_gram(const ActiveSet *solver, const double *v, double *product) {
    level_gram_multiply(&((const Schur *)solver)->gram, v, product);
}

bool schur_init(Schur *schur, const LevelLayout *layout, size_t max_rows, size_t tile_rows,
                Job *job, Arena *arena) {
    static const GramMethods methods = {multiply_gram, factor_blocks, solve_blocks};
    LevelShape shape = layout->shape;
    *schur = (Schur){.factors = NEW(arena, double, (shape.block_count * shape.core * shape.core)),
                     .inverses = NEW(arena, double, shape.size),
                     .scaled = NEW(arena, double, (BATCH * shape.core)),
                     .core_part = NEW(arena, double, shape.core)};
    ActiveSet *solver = &schur->solver;
    (void)active_set_init(solver, &methods, shape.size, job, arena);
    (void)level_gram_init(&schur->gram, layout, max_rows, tile_rows, job, arena);
    solver->size = shape.size;
    solver->core = solver->stride = shape.core;
    solver->block_count = shape.block_count;
    solver->block_starts = layout->block_starts;
    solver->matrix = schur->gram.products;
    solver->diagonal = schur->gram.diagonal;
    return !arena->failed;
}

bool schur_factor(Schur *schur, const double *b) {
    (void)active_set_select(&schur->solver, b);
    return factor_blocks(&schur->solver);
}

/* With M the shifted matrix, each free index adds 1 - its shift times its diagonal entry of M^-1.
 * If L L' is the Schur complement, that entry is the squared length of a column of L^-1 in the
 * core. For a level it is its inverse times 1 + the squared length of L^-1 (its scaled products).
 */
double schur_compute_df(Schur *schur) {
    LevelShape shape = schur->gram.layout->shape;
    size_t core = shape.core;
    double df = 0;
    for (size_t next = shape.core; next < shape.size && job_continues(schur->gram.job);) {
        size_t index = next;
        size_t count = scale_levels(schur, &next, shape.size);
        triangular_solve(core, count, schur->factors, schur->scaled);
        for (const double *solved = schur->scaled; index < next; index++) {
            if (schur->solver.is_free[index] != 0) {
                df += 1 - schur->solver.shifts[index] * schur->inverses[index] *
                              (1 + vector_dot(core, solved, solved));
                solved += core;
            }
        }
    }
    triangular_invert(core, schur->factors, core);
    for (size_t index = 0; index < shape.core; index++) {
        const double *column = schur->factors + index * (shape.core + 1);
        if (schur->solver.is_free[index] != 0) {
            df += 1 - schur->solver.shifts[index] * vector_dot(core - index, column, column);
        }
    }
    return df;
}
