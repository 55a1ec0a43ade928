/* The path without an L1 part, where there are more terms than rows.
 *
 * With Z = L Q, where Q's rows are orthonormal, a ridge penalty is the same on b = Q'c as on c, and
 * Z b = L c. So a fit to the rows of L, rotated back, is the fit to the rows of Z. */
#include <string.h>

#include "features/computed.h"
#include "learn/linear/glm/glm.h"
#include "util/linalg.h"

typedef struct {
    Glm *glm, rotated;
    Problem problem; /* of the rows of L, with their targets and weights */
    double *factors; /* rows x terms, by columns: L, and Q's reflectors above it */
    double *tau, *work;
} RotatedPath;

static size_t get_work_size(const Glm *glm) {
    return lapack_work_size(size_max(glm->max_rows, glm->problem->point_count));
}

static Problem rotate_problem(const Problem *problem, const Dataset *data) {
    Problem rotated = *problem;
    rotated.data = data;
    rotated.point_count = problem_get_path(problem, 0).count;
    rotated.standardize = false;
    return rotated;
}

static double estimate_bytes(const Glm *glm) {
    size_t rows = glm->max_rows;
    Dataset shape = computed_get_shape(glm->problem->data, rows, rows);
    Problem rotated = rotate_problem(glm->problem, &shape);
    size_t doubles = rows * (glm->problem->data->terms.count + rows + 5) + get_work_size(glm);
    return glm_bytes(&rotated, glm->assignment) +
           (double)(doubles * sizeof(double) + rows * sizeof(Column));
}

static void *create_path(Glm *glm, Arena *arena) {
    const Dataset *data = glm->problem->data;
    size_t rows = glm->max_rows;
    RotatedPath *path = NEW(arena, RotatedPath, 1);
    if (!path) {
        return nullptr;
    }
    *path = (RotatedPath){
        .glm = glm,
        .problem = rotate_problem(glm->problem, computed_dataset_new(data, rows, rows, arena)),
        .factors = arena_allocate_bulk(arena, rows * (data->terms.count + 1) * sizeof(double)),
        .tau = NEW(arena, double, rows),
        .work = arena_allocate_bulk(arena, get_work_size(glm) * sizeof(double))};
    if (!arena->failed && glm_init(&path->rotated, &path->problem, glm->assignment, arena)) {
        path->rotated.unrotated = &glm->standardizer;
    }
    return path;
}

/* Factors the training rows, and stores the `rank` columns of L in the rotated dataset. */
static void rotate_rows(RotatedPath *path, size_t rank) {
    const Standardizer *standardizer = &path->glm->standardizer;
    const Store *store = &path->problem.data->table->store;
    TrainingRows rows = path->glm->rows;
    Tile *tile = &path->glm->tile;
    for (size_t first = 0; training_next(standardizer, &rows, tile); first += tile->count) {
        standardizer_design(standardizer, tile, path->factors + first, rows.count);
        for (size_t i = 0; i < tile->count; i++) {
            Cell *cells = store_row(store, first + i);
            cells[TARGET_SLOT].number = tile_get_target(tile, i); /* it is not centred */
            cells[WEIGHT_SLOT].number = tile->weight[i];
            cells[EXPOSURE_SLOT].number = tile->exposure[i];
        }
    }
    if (job_continues(standardizer->job)) {
        lq_factor(rows.count, standardizer->count, path->factors, path->tau, path->work,
                  get_work_size(path->glm));
    }
    for (size_t row = 0; row < rows.count && job_continues_at(standardizer->job, row); row++) {
        Cell *cells = store_row(store, row);
        double root = sqrt(cells[WEIGHT_SLOT].number / standardizer->weight); /* of the design */
        for (size_t j = 0; j < path->problem.data->terms.count; j++) {
            cells[FIRST_FEATURE_SLOT + j].number =
                j <= row && j < rank ? path->factors[j * rows.count + row] / root : 0;
        }
    }
}

/* The rotated rows are centred as the standardised ones are, so the intercept is the same. */
static void solve_path(void *state, PointRange points, double *df) {
    RotatedPath *path = state;
    Glm *glm = path->glm;
    const LinearFit *solved = &path->rotated.linear;
    size_t rows = glm->rows.count, count = glm->standardizer.count, rank = size_min(rows, count);
    size_t width = fit_width(&glm->linear.fit), bytes = points.count * sizeof(double);
    rotate_rows(path, rank);
    glm_solve(&path->rotated, (TrainingRows){{row_range(path->problem.data->rows, 0, rows)}, rows},
              df);
    memcpy(glm->linear.fit.df, solved->fit.df, bytes);
    for (size_t from = 0, to = 0; to < width && job_continues(glm->problem->job);
         from += solved->fit.stride, to += glm->linear.fit.stride) {
        for (size_t column = 0; column < count; column++) {
            double *solutions = memset(glm->standardized + column * width + to, 0, bytes);
            if (column < rank) {
                memcpy(solutions, solved->coefficients + column * fit_width(&solved->fit) + from,
                       bytes);
            }
        }
        memcpy(glm_get_intercepts(glm) + to, glm_get_intercepts(&path->rotated) + from, bytes);
        lq_apply_q(points.count, count, rank, path->factors, rows, path->tau,
                   glm->standardized + to, width, path->work, get_work_size(glm));
    }
}

const PathSolver ROTATED_PATH = {"rotated", estimate_bytes, create_path, solve_path};
