#include "learn/linear/glm/glm.h"

#include "learn/linear/glm/hessian.h"
#include "learn/linear/levels/layout.h"
#include "learn/linear/null_model.h"
#include "learn/linear/solvers.h"
#include "util/linalg.h"
#include "util/numeric.h"

constexpr int EXPECTED_PASSES = 50;
constexpr int EXPECTED_HESSIANS = 20;

static size_t count_outputs(const Problem *problem) {
    return output_count(&problem->data->classes);
}

/* For three or more classes, returns the number of categories to eliminate. It is 0 if the exact
 * Hessian fits in one block, as that takes fewer passes and gives df. */
static size_t count_level_blocks(const Problem *problem, const FoldAssignment *assignment) {
    if (count_outputs(problem) == 1 || class_blocks_are_whole(problem)) {
        return 0;
    }
    LevelShape shape = levels_choose_shape(problem, assignment);
    return levels_can_solve(problem, shape) && shape.size >= 2 * shape.core ? shape.block_count : 0;
}

/* Returns a Glm with its dimensions set and nothing allocated. */
static Glm describe_glm(const Problem *problem, const FoldAssignment *assignment) {
    size_t outputs = count_outputs(problem);
    return (Glm){.problem = problem,
                 .assignment = assignment,
                 .objective = problem_get_objective(problem),
                 .max_rows = assignment->order.count,
                 .level_blocks = count_level_blocks(problem, assignment),
                 .width = outputs > 1 ? padded_to_lanes(outputs) : BATCH_WIDTH};
}

/* Only the first path can lack an L1 part, so all the later ones have the same solver. */
static const PathSolver *select_path_solver(const Glm *glm, size_t point) {
    bool is_wide = glm->problem->data->terms.count > glm->max_rows;
    if (is_wide && glm->problem->points[point].value[L1_RATIO] == 0 && glm->level_blocks == 0) {
        return &ROTATED_PATH;
    }
    if (count_outputs(glm->problem) > 1) {
        return &MULTINOMIAL_PATH;
    }
    return is_wide ? &WIDE_PATH : &BATCH_PATH;
}

double glm_bytes(const Problem *problem, const FoldAssignment *assignment) {
    Glm glm = describe_glm(problem, assignment);
    const PathSolver *first = select_path_solver(&glm, 0),
                     *later = select_path_solver(&glm, problem->point_count - 1);
    size_t vectors = 2 * count_outputs(problem) * padded_to_lanes(problem->point_count) +
                     (size_t)8 * BATCH_WIDTH;
    return first->estimate_bytes(&glm) + (later == first ? 0 : later->estimate_bytes(&glm)) +
           tile_bytes(problem->data, GLM_TILE_ROWS) +
           sizeof(double) * (double)vectors * (double)(problem->data->terms.count + 1);
}

bool glm_init(Glm *glm, const Problem *problem, const FoldAssignment *assignment, Arena *arena) {
    const Dataset *data = problem->data;
    *glm = describe_glm(problem, assignment);
    glm->unrotated = &glm->standardizer;
    glm->coefficients = NEW(arena, double, (data->terms.count + 1) * glm->width);
    glm->products = NEW(arena, double, (data->terms.count + 1) * glm->width);
    glm->row_values = NEW(arena, double, (GLM_TILE_ROWS * glm->width));
    if (!tile_init(&glm->tile, data, GLM_TILE_ROWS, arena) ||
        !standardizer_init(&glm->standardizer, problem, arena) ||
        !linear_init(&glm->linear, data, problem->point_count, arena)) {
        return false;
    }
    glm->standardized = NEW(arena, double, (data->terms.count + 1) * fit_width(&glm->linear.fit));
    glm->linear.kind = glm->objective->model_kind;
    glm->linear.fit.class_fractions = glm->null_means;
    const PathSolver *first = select_path_solver(glm, 0),
                     *later = select_path_solver(glm, problem->point_count - 1);
    glm->first_state = first->create(glm, arena);
    glm->later_state = later == first ? glm->first_state : later->create(glm, arena);
    return !arena->failed;
}

/* Every point starts at the null model. With three or more classes, only the intercepts'
 * differences matter. */
void glm_solve(Glm *glm, TrainingRows rows, bool needs_df) {
    const Problem *problem = glm->problem;
    Fit *fit = &glm->linear.fit;
    size_t outputs = count_outputs(problem), width = fit_width(fit);
    glm->rows = rows;
    standardizer_from_rows(&glm->standardizer, rows, &glm->tile);
    find_null_means(&glm->standardizer, rows, &glm->tile, glm->null_means);
    for (size_t lane = 0; lane < width; lane++) {
        glm_get_intercepts(glm)[lane] =
            glm->objective->apply_link(glm->null_means[lane / fit->stride]);
        fit->df[lane % fit->stride] = outputs > 1 ? (double)outputs - 1 : 1;
    }
    for (size_t first = 0; glm->standardizer.count > 0 && first < problem->point_count;) {
        PointRange path = problem_get_path(problem, first);
        void *state = first == 0 ? glm->first_state : glm->later_state;
        report_solver(select_path_solver(glm, first)->name);
        select_path_solver(glm, first)->solve(state, path, needs_df ? fit->df : nullptr);
        first += path.count;
    }
    standardizer_restore(&glm->standardizer, glm->standardized, width, 0, glm->linear.coefficients);
    vector_add(width, 1, glm_get_intercepts(glm),
               glm->linear.coefficients + get_constant_index(&problem->data->terms) * width);
}

static Cost estimate_cost(const Problem *problem, const FoldAssignment *assignment) {
    size_t rows = assignment->order.count;
    double side = (double)size_min(problem->data->terms.count, rows);
    double per_row =
        BATCH_WIDTH * (double)(count_outputs(problem) * (2 * problem->data->terms.width + 20));
    double per_fold =
        EXPECTED_PASSES * (double)rows * per_row + EXPECTED_HESSIANS * side * side * side;
    return (Cost){.solver_bytes = glm_bytes(problem, assignment),
                  .operations = (double)assignment->fold_count * per_fold,
                  .rereads_rows = true};
}

static void *prepare(const Problem *problem, const FoldAssignment *assignment, size_t,
                     Arena *arena) {
    Glm *described = NEW(arena, Glm, 1);
    if (described) {
        *described = describe_glm(problem, assignment);
    }
    return described;
}

static void *new_solver(const void *prepared, size_t, Arena *arena) {
    const Glm *described = prepared;
    Glm *glm = NEW(arena, Glm, 1);
    return glm && glm_init(glm, described->problem, described->assignment, arena) ? glm : nullptr;
}

static const Fit *fit(void *state, FitTask task) {
    Glm *glm = state;
    bool is_refit = task.fold == refit_fold(glm->assignment);
    glm_solve(glm, training_rows(glm->assignment, task.fold), is_refit && glm->problem->needs_df);
    return standardizer_finish_fit(&glm->standardizer, &glm->linear, is_refit);
}

const Algorithm GLM_SOLVER = {estimate_cost, prepare, new_solver, fit};
