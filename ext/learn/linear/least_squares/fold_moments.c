#include "learn/linear/least_squares/fold_moments.h"

#include <stdlib.h>

#include "learn/fold_sums.h"
#include "util/numeric.h"

constexpr int MAX_GROUPS = 128;
constexpr int MIN_PIECES = 8; /* so that a holdout is also parallel */
constexpr int SMALLEST_SPLIT_PIECE = 4096;
constexpr int MAX_PIECES = 2 * MAX_GROUPS + MIN_PIECES + 1;
constexpr int MAX_LEVEL_COUNT = 20;

/* Independent of the memory budget, as the cuts affect rounding. */
constexpr double BYTES_FOR_PIECES = 384 << 20;

/* The folds [first, end). */
typedef struct {
    size_t first, end;
} FoldRange;

typedef struct {
    const FoldAssignment *assignment;
    size_t groups, levels; /* recursion depth in a group, inclusive */
    size_t piece_count;
    size_t cuts[MAX_PIECES + 1]; /* indexes in the row order */
} MomentLayout;

struct FoldMoments {
    MomentLayout layout;
    const Problem *problem;
    Moments *pieces;
    Tile *tiles; /* by worker */
};

struct TrainingMoments {
    const FoldMoments *shared;
    Tile tile;
    MomentsWork work;
    Moments levels[MAX_LEVEL_COUNT]; /* of the rows that all the folds in each range train on */
    FoldRange ranges[MAX_LEVEL_COUNT];
};

static FoldRange get_group_folds(const MomentLayout *layout, size_t group) {
    size_t folds = layout->assignment->fold_count;
    return (FoldRange){divide_up(group * folds, layout->groups),
                       divide_up((group + 1) * folds, layout->groups)};
}

/* The folds of a range all train on the rows before common_end and from common_resume on. */
static size_t common_end(const FoldAssignment *assignment, FoldRange range) {
    return assignment->folds[range.first].train_end;
}

static size_t common_resume(const FoldAssignment *assignment, FoldRange range) {
    return assignment->folds[range.end - 1].train_resume;
}

static int compare_sizes(const void *a, const void *b) {
    return COMPARE(*(const size_t *)a, *(const size_t *)b);
}

static void compute_layout(MomentLayout *layout, const Dataset *data,
                           const FoldAssignment *assignment) {
    size_t rows = assignment->order.count;
    /* Aggregated moments are by fold, so they need exactly one piece per fold. */
    size_t max_pieces = data->sums
                            ? assignment->fold_count
                            : (size_t)fmax(2, BYTES_FOR_PIECES / moments_bytes(&data->terms));
    *layout = (MomentLayout){.assignment = assignment, .levels = 1};
    layout->groups = size_min(assignment->fold_count, size_min(max_pieces, MAX_GROUPS));
    while (layout->groups << (layout->levels - 1) < assignment->fold_count) {
        layout->levels++;
    }

    size_t bounds[2 * MAX_GROUPS + 1] = {rows}, count = 1;
    for (size_t group = 0; group < layout->groups; group++) {
        bounds[count++] = common_end(assignment, get_group_folds(layout, group));
        bounds[count++] = common_resume(assignment, get_group_folds(layout, group));
    }
    qsort(bounds, count, sizeof *bounds, compare_sizes);
    size_t longest = max_pieces < layout->groups + MIN_PIECES
                         ? rows
                         : size_max(divide_up(rows, MIN_PIECES), SMALLEST_SPLIT_PIECE);
    for (size_t i = 0; i < count; i++) {
        size_t begin = layout->cuts[layout->piece_count], length = bounds[i] - begin;
        size_t parts = divide_up(length, longest);
        for (size_t part = 1; part <= parts; part++) {
            layout->cuts[++layout->piece_count] = begin + length * part / parts;
        }
    }
}

Cost fold_moments_estimate_cost(const Dataset *data, const FoldAssignment *assignment) {
    MomentLayout layout;
    compute_layout(&layout, data, assignment);
    double per_row = (double)(data->terms.width + data->mean_indicators);
    return (Cost){.shared_bytes = (double)layout.piece_count * moments_bytes(&data->terms),
                  .solver_bytes = (double)layout.levels * moments_bytes(&data->terms) +
                                  2 * tile_bytes(data, MOMENTS_TILE_ROWS),
                  .operations =
                      (double)(layout.levels * assignment->order.count) * per_row * per_row};
}

static void compute_piece(void *state, size_t piece, size_t worker) {
    FoldMoments *shared = state;
    const MomentLayout *layout = &shared->layout;
    RowList rows =
        row_range(layout->assignment->order, layout->cuts[piece], layout->cuts[piece + 1]);
    moments_clear(&shared->pieces[piece]);
    moments_add_rows(&shared->pieces[piece], rows, &shared->tiles[worker], shared->problem->job);
}

FoldMoments *fold_moments_compute(const Problem *problem, const FoldAssignment *assignment,
                                  size_t workers, Arena *arena) {
    FoldMoments *shared = NEW(arena, FoldMoments, 1);
    if (!shared) {
        return nullptr;
    }
    compute_layout(&shared->layout, problem->data, assignment);
    size_t count = shared->layout.piece_count;
    shared->problem = problem;
    if (problem->data->sums) {
        shared->pieces = problem->data->sums->folds;
        return shared;
    }
    shared->pieces = NEW(arena, Moments, count);
    shared->tiles = NEW(arena, Tile, workers);
    for (size_t i = 0; i < count && !arena->failed; i++) {
        (void)moments_init(&shared->pieces[i], &problem->data->terms, arena);
    }
    for (size_t i = 0; i < workers && !arena->failed; i++) {
        (void)tile_init(&shared->tiles[i], problem->data, MOMENTS_TILE_ROWS, arena);
    }
    return !arena->failed && job_run(problem->job, workers, count, compute_piece, shared) ? shared
                                                                                          : nullptr;
}

TrainingMoments *training_moments_new(const FoldMoments *shared, Arena *arena) {
    const Dataset *data = shared->problem->data;
    TrainingMoments *training = NEW(arena, TrainingMoments, 1);
    if (!training || !tile_init(&training->tile, data, MOMENTS_TILE_ROWS, arena) ||
        !moments_work_init(&training->work, &data->terms, arena)) {
        return nullptr;
    }
    training->shared = shared;
    for (size_t level = 0; level < shared->layout.levels; level++) {
        (void)moments_init(&training->levels[level], &data->terms, arena);
    }
    return arena->failed ? nullptr : training;
}

static void merge_pieces_outside(TrainingMoments *training, FoldRange range) {
    const MomentLayout *layout = &training->shared->layout;
    const Moments *parts[MAX_PIECES];
    size_t count = 0;
    for (size_t piece = 0; piece < layout->piece_count; piece++) {
        if (layout->cuts[piece + 1] <= common_end(layout->assignment, range) ||
            layout->cuts[piece] >= common_resume(layout->assignment, range)) {
            parts[count++] = &training->shared->pieces[piece];
        }
    }
    moments_merge(&training->levels[0], parts, count, &training->work,
                  training->shared->problem->job);
}

static void narrow_range(TrainingMoments *training, size_t level, FoldRange half) {
    const FoldAssignment *assignment = training->shared->layout.assignment;
    Job *job = training->shared->problem->job;
    FoldRange whole = training->ranges[level - 1];
    Moments *moments = &training->levels[level];
    moments_copy(moments, &training->levels[level - 1]);
    moments_add_rows(
        moments,
        row_range(assignment->order, common_end(assignment, whole), common_end(assignment, half)),
        &training->tile, job);
    moments_add_rows(moments,
                     row_range(assignment->order, common_resume(assignment, half),
                               common_resume(assignment, whole)),
                     &training->tile, job);
}

const Moments *training_moments_compute(TrainingMoments *training, size_t fold) {
    const MomentLayout *layout = &training->shared->layout;
    size_t folds = layout->assignment->fold_count;
    FoldRange range = fold == refit_fold(layout->assignment)
                          ? (FoldRange){fold, fold + 1}
                          : get_group_folds(layout, fold * layout->groups / folds);
    for (size_t level = 0;; level++) {
        FoldRange *cached = &training->ranges[level];
        if (cached->first != range.first || cached->end != range.end) {
            if (level == 0) {
                merge_pieces_outside(training, range);
            } else {
                narrow_range(training, level, range);
            }
            *cached = range;
        }
        if (range.end - range.first == 1) {
            return &training->levels[level];
        }
        size_t middle = (range.first + range.end) / 2;
        *(fold < middle ? &range.end : &range.first) = middle;
    }
}

MomentsWork *training_moments_get_work(TrainingMoments *training) {
    return &training->work;
}
