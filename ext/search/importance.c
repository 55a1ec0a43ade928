#include "search/importance.h"

#include <stdlib.h>

#include "search/block_scores.h"
#include "util/splitmix.h"

constexpr int TILE_ROWS = 48;
/* A small table's rows are each drawn for several times, and a large one's are sampled. */
constexpr int MIN_DRAWS = 5000;
constexpr int MAX_DRAWS_PER_ROW = 20;
constexpr int MAX_DRAWS = 200000;

typedef struct {
    Tile original, donors, mixed;
    double *predictions, *scratch;
    Score *score;
} Workspace;

typedef struct {
    const Problem *problem;
    const FoldAssignment *assignment;
    uint64_t seed;
    double draws_per_row;
    size_t blocks_per_fold; /* see block_scores.h; 1 if the folds are not divided */
    Workspace *workspaces;  /* by worker */
    double *increases;      /* blocks x features: weighted sums, and then their means */
    double *weights;        /* by block: of its draws, and then of its rows */
} ImportanceState;

/* The weighted sum of the losses. */
static double compute_loss(Workspace *workspace, const Problem *problem, const Fit *fit,
                           const Tile *tile) {
    Score *score = workspace->score;
    fit->predict(fit, tile, workspace->scratch, workspace->predictions);
    score->sums[SUM_LOSS * score->stride] = 0;
    problem->learner->family->add_tile(score, fit, tile, (RunningVariance){},
                                       workspace->predictions);
    return score->sums[SUM_LOSS * score->stride];
}

static void add_draws(ImportanceState *state, Workspace *workspace, const Fit *fit, size_t block,
                      RowList original, RowList donors) {
    const Dataset *data = state->problem->data;
    RowList copy = original;
    (void)tile_next(&workspace->original, &original, fit->centre);
    (void)tile_next(&workspace->mixed, &copy, fit->centre);
    (void)tile_next(&workspace->donors, &donors, fit->centre);
    double loss = compute_loss(workspace, state->problem, fit, &workspace->original);
    for (size_t i = 0; i < workspace->original.count; i++) {
        state->weights[block] += workspace->original.weight[i];
    }
    for (size_t i = 0; i < data->transformer.feature_count && job_continues(state->problem->job);
         i = transformer_find_column_end(&data->transformer, i)) {
        tile_take_column(&workspace->mixed, &workspace->original, &workspace->donors, i);
        state->increases[block * data->transformer.feature_count + i] +=
            compute_loss(workspace, state->problem, fit, &workspace->mixed) - loss;
        tile_take_column(&workspace->mixed, &workspace->original, &workspace->original, i);
    }
}

static void permute_fold(void *context, const Fit *fit, size_t fold, size_t worker) {
    ImportanceState *state = context;
    const Dataset *data = state->problem->data;
    RowList tested = test_rows(state->assignment, fold);
    TrainingRows training = training_rows(state->assignment, fold);
    size_t draws = (size_t)ceil(state->draws_per_row * (double)tested.count);
    size_t blocks = state->blocks_per_fold;
    for (size_t first = 0; first < draws && job_continues(state->problem->job);
         first += TILE_ROWS) {
        Row original[TILE_ROWS], donors[TILE_ROWS];
        size_t count = size_min(TILE_ROWS, draws - first), before = training.parts[0].count;
        for (size_t i = 0; i < count; i++) {
            size_t donor = random_at(random_at(state->seed, fold), first + i) % training.count;
            original[i] = tested.rows[(first + i) * tested.count / draws];
            donors[i] = donor < before ? training.parts[0].rows[donor]
                                       : training.parts[1].rows[donor - before];
        }
        add_draws(state, &state->workspaces[worker], fit,
                  fold * blocks + first / TILE_ROWS % blocks, (RowList){original, count},
                  (RowList){donors, count});
    }
    for (size_t block = fold * blocks; block < (fold + 1) * blocks; block++) {
        for (size_t i = 0; i < data->transformer.feature_count; i++) {
            state->increases[block * data->transformer.feature_count + i] /= state->weights[block];
        }
        state->weights[block] *= (double)tested.count / (double)draws;
    }
}

static bool allocate_workspaces(ImportanceState *state, size_t workers, Arena *arena) {
    const Problem *problem = state->problem;
    size_t width = output_count(&problem->data->classes) * LANES;
    size_t scratch_per_row = problem_select_algorithm(problem, state->assignment)
                                 .cost(problem, state->assignment)
                                 .scratch_per_row;
    size_t blocks = state->assignment->fold_count * state->blocks_per_fold;
    state->increases = NEW(arena, double, (blocks * problem->data->transformer.feature_count));
    state->weights = NEW(arena, double, blocks);
    state->workspaces = NEW(arena, Workspace, workers);
    for (Workspace *workspace = state->workspaces;
         !arena->failed && workspace < state->workspaces + workers; workspace++) {
        workspace->predictions = NEW(arena, double, (TILE_ROWS * width));
        workspace->scratch = NEW(arena, double, (TILE_ROWS * scratch_per_row));
        workspace->score = scores_new(1, 1, arena);
        Tile *tiles[] = {&workspace->original, &workspace->donors, &workspace->mixed};
        for (size_t i = 0; i < COUNT_OF(tiles); i++) {
            (void)tile_init_exactly(tiles[i], problem->data, TILE_ROWS, arena);
        }
    }
    return !arena->failed;
}

static double choose_draws_per_row(const FoldAssignment *assignment, size_t repeats) {
    double tested = 0;
    for (size_t fold = 0; fold < assignment->fold_count; fold++) {
        tested += (double)(test_rows(assignment, fold).count * repeats);
    }
    return tested > MAX_DRAWS ? MAX_DRAWS / tested
                              : fmin(MAX_DRAWS_PER_ROW, ceil(MIN_DRAWS / tested));
}

/* Of the mean of `count` values, weighted as that of the loss is. */
static double compute_standard_error(RunningVariance values, size_t count) {
    return count > 1 ? sqrt(values.squares / values.weight / (double)(count - 1)) : NAN;
}

/* Only the folds show how the fits differ, but a few can agree by chance, so the standard error is
 * at least that over the blocks. */
static void add_repeat(const ImportanceState *state, size_t repeats, Importance *importance) {
    const Transformer *transformer = &state->problem->data->transformer;
    size_t folds = state->assignment->fold_count, features = transformer->feature_count;
    size_t blocks = state->blocks_per_fold;
    for (size_t i = 0; i < features && job_continues(state->problem->job);
         i = transformer_find_column_end(transformer, i), importance++) {
        RunningVariance by_fold = {}, by_block = {};
        for (size_t fold = 0; fold < folds; fold++) {
            RunningVariance in_fold = {};
            for (size_t block = fold * blocks; block < (fold + 1) * blocks; block++) {
                variance_add(&in_fold, state->increases[block * features + i],
                             state->weights[block]);
                variance_add(&by_block, state->increases[block * features + i],
                             state->weights[block]);
            }
            variance_add(&by_fold, in_fold.mean, in_fold.weight);
        }
        double error = fmax(compute_standard_error(by_fold, folds),
                            compute_standard_error(by_block, folds * blocks));
        importance->feature = i;
        importance->loss_increase += by_fold.mean / (double)repeats;
        importance->standard_error += error / (double)repeats;
    }
}

static bool run_repeat(const Problem *problem, Splitter *splitter, size_t repeat,
                       Importance *importance, Arena *arena) {
    FoldAssignment assignment;
    if (!splitter_next(splitter, arena, &assignment)) {
        return false;
    }
    ImportanceState state = {.problem = problem,
                             .assignment = &assignment,
                             .seed = random_at((uint64_t)problem->seed, repeat),
                             .blocks_per_fold = count_score_blocks(splitter) ? BLOCKS_PER_FOLD : 1,
                             .draws_per_row =
                                 choose_draws_per_row(&assignment, splitter->spec.repeats)};
    Reserve reserve = {.bytes =
                           (double)(assignment.fold_count * state.blocks_per_fold *
                                    problem->data->transformer.feature_count * sizeof(double))};
    FoldExecutor *executor = executor_open(problem, &assignment, reserve, arena);
    if (!executor || !allocate_workspaces(&state, executor_count_workers(executor), arena) ||
        !executor_run_folds(executor, (FoldVisitor){.visit_fit = permute_fold, .state = &state})) {
        return false;
    }
    add_repeat(&state, splitter->spec.repeats, importance);
    return job_continues(problem->job);
}

static int compare_importance(const void *a, const void *b) {
    const Importance *first = a, *second = b;
    int order = COMPARE(second->loss_increase, first->loss_increase);
    return order ? order : COMPARE(first->feature, second->feature);
}

Importance *find_importance(const Problem *problem, Splitter *splitter, Arena *arena) {
    size_t features = problem->data->transformer.feature_count;
    Importance *importance = NEW(arena, Importance, features);
    bool ok =
        importance && (splitter->spec.kind != SPLIT_LOO_HAT ||
                       FAIL(arena->error, "'loo_hat' holds no row out; pass a number of folds"));
    for (size_t repeat = 0; ok && repeat < splitter->spec.repeats; repeat++) {
        Arena scratch = {.error = arena->error};
        ok = run_repeat(problem, splitter, repeat, importance, &scratch);
        arena_free(&scratch);
    }
    for (size_t i = 0; ok && i < features; i++) {
        ok = isfinite(importance[i].loss_increase) || reject_unfitted(arena->error);
    }
    if (ok) {
        qsort(importance, transformer_count_columns(&problem->data->transformer),
              sizeof *importance, compare_importance);
    }
    return ok ? importance : nullptr;
}
