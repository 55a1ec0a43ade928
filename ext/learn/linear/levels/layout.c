#include "learn/linear/levels/layout.h"

#include "learn/linear/lambdas.h"
#include "util/numeric.h"

constexpr int MIN_TERMS = 100;
constexpr int MAX_BLOCKS = 64;

/* Orders categories by descending level count, then by source order. */
static bool ranks_before(const Feature *a, const Feature *b) {
    return a->level_count != b->level_count ? a->level_count > b->level_count : a < b;
}

/* Returns the next block after `last` (the first for NULL) by ranks_before, or NULL. */
static const Feature *find_next_block(const Dataset *data, const Feature *last) {
    const Feature *next = nullptr;
    for (size_t i = 0; i < data->category_count; i++) {
        const Feature *category = data->categories[i];
        if (category->level_count > 2 && (!last || ranks_before(last, category)) &&
            (!next || ranks_before(category, next))) {
            next = category;
        }
    }
    return next;
}

LevelShape level_shape(const Dataset *data, size_t max_blocks) {
    LevelShape shape = {.dense = padded_to_lanes(data->terms.width)};
    size_t levels = 0;
    for (const Feature *block = find_next_block(data, nullptr);
         block && shape.block_count < max_blocks; block = find_next_block(data, block)) {
        shape.block_count++;
        levels += block->level_count;
    }
    shape.core = padded_to_lanes(shape.dense + data->terms.indicators - levels);
    shape.size = shape.core + levels;
    return shape;
}

bool level_layout_init(LevelLayout *layout, const Dataset *data, size_t max_blocks, Arena *arena) {
    LevelShape shape = level_shape(data, max_blocks);
    *layout = (LevelLayout){data, shape, NEW(arena, size_t, shape.block_count + 1),
                            NEW(arena, uint32_t, data->terms.indicators)};
    if (arena->failed) {
        return false;
    }
    uint32_t *indexes = layout->index_of_indicator, index = (uint32_t)shape.core;
    const Feature *category = nullptr;
    for (size_t block = 0; block < shape.block_count; block++) {
        category = find_next_block(data, category);
        layout->block_starts[block] = index;
        for (size_t level = 0; level < category->level_count; level++) {
            indexes[category->levels[level].term - data->terms.numbers] = index++;
        }
    }
    layout->block_starts[shape.block_count] = index;
    index = (uint32_t)shape.dense;
    for (size_t i = 0; i < data->terms.indicators; i++) {
        indexes[i] = indexes[i] ? indexes[i] : index++;
    }
    return true;
}

/* For one fold, in multiply-adds of a matrix product. A step over scattered values counts as
 * several. With few rows for each level, conjugate gradients are far slower. */
static double estimate_fold_cost(const Problem *problem, LevelShape shape, double rows) {
    double core = (double)shape.core, size = (double)shape.size, dense = (double)shape.dense;
    double blocks = (double)shape.block_count, others = (double)problem->data->mean_indicators;
    double pass = rows * (200 + dense * (dense + 4 * others) + 5 * others * others);
    double step = size * (100 + 8 * core) + (blocks > 1 ? 6 * rows * blocks : 0);
    /* With few rows per level, the lasso's active terms are nearly dependent. */
    bool is_sparse_lasso =
        problem_get_objective(problem)->is_quadratic && has_l1(problem) && rows < 4 * size;
    double steps = blocks == 1 ? 2 : is_sparse_lasso ? 1000 : rows > 2 * size ? 15 : 60;
    double solve = (size + blocks * core) * core * core / 3 + steps * step;
    double points = (double)problem->point_count + 5;
    return 2 * pass + points * (has_l1(problem) ? 3 : 1) * solve +
           (problem_get_objective(problem)->is_quadratic ? 0 : points * (2 * pass + solve));
}

LevelShape levels_choose_shape(const Problem *problem, const FoldAssignment *assignment) {
    double rows = (double)assignment->order.count;
    LevelShape best = level_shape(problem->data, 1);
    for (size_t blocks = 2; blocks <= size_min(MAX_BLOCKS, problem->data->category_count);
         blocks++) {
        LevelShape shape = level_shape(problem->data, blocks);
        if (estimate_fold_cost(problem, shape, rows) < estimate_fold_cost(problem, best, rows)) {
            best = shape;
        }
    }
    return best;
}

/* Without a penalty, dependent terms and separable classes need the other solvers. A lambda that is
 * negligible relative to the cross-products counts as 0. */
static bool has_penalty_throughout(const Problem *problem) {
    double min = problem->standardize
                     ? 1e-9 * problem_get_objective(problem)->compute_penalty_unit(problem->data)
                     : 0;
    for (size_t point = 0; point < problem->point_count; point++) {
        if (problem->points[point].value[LAMBDA] <= min) {
            return false;
        }
    }
    return true;
}

bool levels_can_solve(const Problem *problem, LevelShape shape) {
    return problem->data->terms.count >= MIN_TERMS && shape.block_count > 0 &&
           has_penalty_throughout(problem);
}

double levels_count_operations(const Problem *problem, const FoldAssignment *assignment,
                               LevelShape shape) {
    bool is_applicable = dataset_has_rows(problem->data) && !assignment->is_hat &&
                         output_count(&problem->data->classes) == 1 &&
                         levels_can_solve(problem, shape);
    return is_applicable ? (double)assignment->fold_count *
                               estimate_fold_cost(problem, shape, (double)assignment->order.count)
                         : INFINITY;
}
