/* Iteratively reweighted least squares. A pass streams the rows sqrt(W) [X z], where X is centred
 * and z is the working residual, through an updating QR factorization. Least squares takes one
 * pass. */
#include "data/sample.h"
#include "inference/regression.h"
#include "util/blas.h"
#include "util/linalg.h"

constexpr int TILE_ROWS = 248;
constexpr int QR_BLOCK = 8;
constexpr int MAX_PASSES = 100;

typedef struct {
    Regression *regression;
    const Table *table;
    size_t width, rank;      /* of X */
    double *tile, *r, *work; /* column-major, with width + 1 columns */
    double *centre, *coefficients, *step;
    double *norms; /* of the columns about their means in the first pass; 0 if aliased */
    /* Of the last pass. A change is the last step's effect on a row's linear predictor; it is
     * adverse if the row's loss is unbounded in that direction. */
    double loss, max_change, max_relative_change, max_adverse_change;
} Solver;

/* Sets the tile to the rows of X from index `begin`, and returns their count. */
static size_t fill_tile(Solver *solver, size_t begin) {
    size_t count = size_min(TILE_ROWS, solver->regression->rows.count - begin);
    for (size_t i = 0; i < count; i++) {
        const Cell *cells =
            store_row(&solver->table->store, solver->regression->rows.rows[begin + i]);
        solver->tile[i] = 1;
        for (size_t j = 1; j < solver->width; j++) {
            const RegressionTerm *term = &solver->regression->terms[j];
            Cell cell = cells[term->column->slot];
            double value = term->level ? cell_get_code(cell) == term->code && !term->is_reference
                                       : cell_get_number(term->column, cell);
            solver->tile[j * count + i] = value - solver->centre[j];
        }
    }
    return count;
}

/* As fill_tile, for sqrt(W) [X z]. Also updates the loss and the changes. */
static size_t load_tile(Solver *solver, size_t begin) {
    const Family *family = solver->regression->family;
    size_t count = fill_tile(solver, begin), width = solver->width;
    double outputs[TILE_ROWS], changes[TILE_ROWS], gradient, hessian, *tile = solver->tile;
    matrix_apply(UNTRANSPOSED, count, width, 1, tile, count, solver->coefficients, 1, 0, outputs);
    matrix_apply(UNTRANSPOSED, count, width, 1, tile, count, solver->step, 1, 0, changes);
    for (size_t i = 0; i < count; i++) {
        Row row = solver->regression->rows.rows[begin + i];
        double y = table_get_number(solver->table, solver->table->target, row), eta = outputs[i];
        double weight = table_get_weight(solver->table, row), size = fabs(changes[i]),
               adverse = size;
        family->objective->compute_derivatives(
            (OutputBlock){.row_count = 1, .outputs = &eta, .targets = &y}, &gradient, &hessian);
        if (family == &CLASSIFICATION) {
            solver->loss += weight * (double_max(y > 0 ? -eta : eta, 0) + log1p(exp(-fabs(eta))));
            adverse = y > 0 ? -changes[i] : changes[i];
        } else if (family == &COUNTS) {
            solver->loss += weight * (exp(eta) - y * eta);
            adverse = y > 0 ? size : changes[i];
        }
        solver->max_change = double_max(solver->max_change, size);
        solver->max_relative_change =
            double_max(solver->max_relative_change, size / (1 + fabs(eta)));
        solver->max_adverse_change = double_max(solver->max_adverse_change, adverse);
        tile[width * count + i] = -gradient / hessian;
        double scale = sqrt(weight) * sqrt(hessian);
        for (size_t j = 0; j <= width; j++) {
            tile[j * count + i] *= scale;
        }
    }
    return count;
}

/* Removes a column from R by Givens rotations, and leaves a unit row and column at its index. */
static void remove_column(double *r, size_t side, size_t index) {
    for (size_t i = index + 1; i < side; i++) {
        double a = r[i * side + i], b = r[i * side + index], norm = hypot(a, b);
        for (size_t j = i; j < side && b != 0; j++) {
            double *column = r + j * side, value = column[i];
            column[i] = a / norm * value + b / norm * column[index];
            column[index] = j == i ? 0 : a / norm * column[index] - b / norm * value;
        }
    }
    memset(r + index * side, 0, index * sizeof *r);
    r[index * side + index] = 1;
}

/* Takes the Newton step. The first pass finds the aliased columns: those whose residual on the
 * earlier ones is negligible relative to their norm, or is the rounding error of their mean. */
static bool take_step(Solver *solver, bool is_first_pass) {
    size_t width = solver->width, side = width + 1;
    double *r = solver->r, *step = solver->step;
    for (size_t j = 1; j < width && job_continues(solver->table->job); j++) {
        if (is_first_pass) {
            double norm = vector_l2_norm(j, r + j * side + 1);
            double offset = fabs(r[j * side]) + fabs(r[0] * solver->centre[j]);
            solver->norms[j] = fabs(r[j * side + j]) > 1e-9 * norm + 1e-13 * offset ? norm : 0;
            solver->rank += solver->norms[j] > 0;
        }
        if (solver->norms[j] == 0) {
            remove_column(r, side, j);
        }
    }
    memcpy(step, r + width * side, width * sizeof *step);
    for (size_t j = width; j-- > 0;) {
        step[j] /= r[j * side + j];
        vector_add(j, -step[j], r + j * side, step);
    }
    vector_add(width, 1, step, solver->coefficients);
    return job_continues(solver->table->job) &&
           regression_check_rows(solver->regression, solver->rank);
}

/* A step that changes some linear predictor, and none adversely, proves separation. A step with
 * max_change <= 1 always lowers the loss. Convergence is quadratic, so after a change of 1e-6 the
 * weights in R are accurate to about 1e-12. */
static bool maximize_likelihood(Solver *solver) {
    const Regression *regression = solver->regression;
    size_t width = solver->width, side = width + 1;
    double accepted_loss = INFINITY;
    bool is_separated = false;
    for (int pass = 0; pass < MAX_PASSES && !is_separated; pass++) {
        solver->loss = solver->max_change = solver->max_relative_change =
            solver->max_adverse_change = 0;
        memset(solver->r, 0, side * side * sizeof(double));
        for (size_t i = 0; i < regression->rows.count && job_continues(solver->table->job);
             i += TILE_ROWS) {
            qr_append_rows(load_tile(solver, i), side, size_min(side, QR_BLOCK), solver->r,
                           solver->tile, solver->work, solver->work + QR_BLOCK * side);
        }
        is_separated =
            solver->max_change > 0.1 && solver->max_adverse_change < 1e-11 * solver->max_change;
        if (is_separated || (solver->max_change > 1 && !(solver->loss <= accepted_loss))) {
            vector_scale(width, 0.5, solver->step);
            vector_add(width, -1, solver->step, solver->coefficients);
        } else if (!take_step(solver, pass == 0)) {
            return false;
        } else if (regression->family == &REGRESSION ||
                   (pass > 0 && solver->max_relative_change < 1e-6)) {
            return true;
        } else {
            accepted_loss = solver->loss;
        }
    }
    for (size_t j = 0; j < width; j++) {
        solver->step[j] *= solver->norms[j];
    }
    return FAIL(
        solver->table->arena->error,
        "%sseparation: the term \"%s\", alone or with others, predicts \"%s\" perfectly in some "
        "rows, so an estimate is infinite; exclude its column, merge rare levels, or use %s",
        is_separated ? "" : "no convergence, probably from ",
        FORMAT_EXCERPT(regression->terms[vector_find_max_abs(width, solver->step)].name),
        FORMAT_EXCERPT(solver->table->target->name),
        regression->family == &COUNTS ? "cv_poisson" : "cv_logistic");
}

/* Adds to `variances` each cluster's, or row's, squared influence on each estimate. With
 * u = R^-T sqrt(w) x, a row has leverage |u|^2 and influence sqrt(w) z `root` u. */
static bool add_sandwich(Solver *solver, const double *inverse, const double *root,
                         double *variances) {
    const Table *table = solver->table;
    const Column *cluster = solver->regression->cluster;
    RowList rows = solver->regression->rows;
    size_t p = solver->width;
    double *tile = solver->tile, *sums = NEW(table->arena, double, (p + p * TILE_ROWS));
    for (size_t begin = 0; sums && begin < rows.count && job_continues(table->job);
         begin += TILE_ROWS) {
        size_t n = load_tile(solver, begin);
        double *u = sums + p;
        matrix_multiply(TRANSPOSED, UNTRANSPOSED, n, p, p, 1, tile, n, inverse, p, 0, u, p);
        matrix_multiply(UNTRANSPOSED, TRANSPOSED, n, p, p, 1, u, p, root, p, 0, tile, p);
        for (size_t i = 0, next = begin + 1; i < n; i++, next++) {
            double divisor = cluster ? 1 : 1 - vector_dot(p, u + i * p, u + i * p);
            bool ends_cluster = !cluster || next == rows.count ||
                                get_cell_key(table, cluster, rows.rows[next]) !=
                                    get_cell_key(table, cluster, rows.rows[next - 1]);
            for (size_t j = 0; j < p; j++) {
                if (divisor > 1e-10) {
                    sums[j] += tile[i * p + j] * tile[p * n + i] / divisor;
                } else if (fabs(tile[i * p + j]) > 1e-7 * vector_l2_norm(p, root + j * p)) {
                    sums[j] = NAN; /* the estimate depends on a row of leverage 1 */
                }
                variances[j] += ends_cluster ? sums[j] * sums[j] : 0;
                sums[j] = ends_cluster ? 0 : sums[j];
            }
        }
    }
    return sums && job_continues(table->job);
}

/* `inverse` is R^-1, row-major. The uncentred estimates have the covariance sigma^2 root root'. */
static bool set_estimates(Solver *solver, Regression *regression) {
    Arena *arena = solver->table->arena;
    size_t p = solver->width;
    double *inverse = NEW(arena, double, (p * p)), *root = NEW(arena, double, (p * p));
    double *variances = NEW(arena, double, p);
    if (arena->failed) {
        return false;
    }
    for (size_t j = 0; j < p; j++) {
        vector_copy(j + 1, solver->r + j * (p + 1), 1, inverse + j, p);
    }
    triangular_invert(p, inverse, p);
    memcpy(root, inverse, p * p * sizeof *root);
    for (size_t j = 1; j < p; j++) {
        inverse[j * p + j] *= solver->norms[j] > 0;
        vector_add(p, -solver->centre[j], inverse + j * p, root);
    }
    if (regression->is_robust && !add_sandwich(solver, inverse, root, variances)) {
        return false;
    }
    bool is_linear = regression->family == &REGRESSION;
    double n = (double)regression->rows.count, df = n - (double)solver->rank;
    double g = (double)regression->cluster_count;
    double sigma = is_linear ? fabs(solver->r[p * (p + 2)]) / sqrt(df) : 1;
    double adjustment = g > 0 ? g / (g - 1) * (is_linear ? (n - 1) / df : 1) : 1;
    regression->df = !is_linear ? INFINITY : g > 0 ? g - 1 : df;
    solver->coefficients[0] -= vector_dot(p, solver->centre, solver->coefficients);
    for (size_t j = 0; j < p; j++) {
        RegressionTerm *term = &regression->terms[j];
        bool is_aliased = j > 0 && solver->norms[j] == 0;
        term->estimate = term->is_reference ? 0 : is_aliased ? NAN : solver->coefficients[j];
        term->se = is_aliased              ? NAN
                   : regression->is_robust ? sqrt(adjustment * variances[j])
                                           : sigma * vector_l2_norm(p, root + j * p);
    }
    return true;
}

bool regression_fit(Regression *regression) {
    Arena *arena = regression->table->arena;
    size_t width = regression->term_count, side = width + 1;
    Solver solver = {.regression = regression,
                     .table = regression->table,
                     .width = width,
                     .rank = 1,
                     .tile = NEW(arena, double, (side * TILE_ROWS)),
                     .r = NEW(arena, double, (side * side)),
                     .work = NEW(arena, double, (side * 2 * QR_BLOCK)),
                     .centre = NEW(arena, double, width),
                     .coefficients = NEW(arena, double, width),
                     .step = NEW(arena, double, width),
                     .norms = NEW(arena, double, width)};
    if (arena->failed || !blas_prepare(arena->error)) {
        return false;
    }
    size_t count = fill_tile(&solver, 0); /* the centre is this tile's mean; its column 0 is ones */
    matrix_apply(TRANSPOSED, count, width - 1, 1 / (double)count, solver.tile + count, count,
                 solver.tile, 1, 0, solver.centre + 1);
    Dataset data = {.table = regression->table, .rows = regression->rows};
    solver.coefficients[0] =
        regression->family->objective->apply_link(dataset_compute_target_variance(&data).mean);
    return maximize_likelihood(&solver) && set_estimates(&solver, regression);
}
