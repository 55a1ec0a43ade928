/* The index of each coefficient in the vectors of the solver for many levels.
 *
 * The *core* comes first: a tile's dense columns, then the indicators of the small categories. Each
 * large category follows as a *block*. The target's column and any padding have indexes too, whose
 * coefficients stay at 0. */
#pragma once

#include "learn/learner.h"

typedef struct {
    size_t dense, core; /* both padded to lanes */
    size_t size;        /* the core and the blocks */
    size_t block_count;
} LevelShape;

typedef struct {
    const Dataset *data;
    LevelShape shape;
    size_t *block_starts; /* block_count + 1 indexes */
    uint32_t *index_of_indicator;
} LevelLayout;

/* Makes blocks of up to `max_blocks` largest categories. A two-level one is never a block, so every
 * row has exactly one indicator in each. */
LevelShape level_shape(const Dataset *data, size_t max_blocks);

/* The shape with the minimum estimated time. It depends only on the table's shape and the grid. */
LevelShape levels_choose_shape(const Problem *problem, const FoldAssignment *assignment);

/* Whether this solver supports `problem`. */
bool levels_can_solve(const Problem *problem, LevelShape shape);

/* Over all the folds, for one output; infinite if `problem` is unsupported. */
double levels_count_operations(const Problem *problem, const FoldAssignment *assignment,
                               LevelShape shape);

bool level_layout_init(LevelLayout *layout, const Dataset *data, size_t max_blocks, Arena *arena);

static inline size_t get_term_index(const LevelLayout *layout, size_t term) {
    size_t numbers = layout->data->terms.numbers;
    return term < numbers ? term : layout->index_of_indicator[term - numbers];
}

static inline size_t intercept_index(const LevelLayout *layout) {
    return get_constant_index(&layout->data->terms);
}
