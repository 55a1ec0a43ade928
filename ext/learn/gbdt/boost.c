/* Gradient boosting (Friedman, 2001) with Newton steps: from the best constant, each tree is fitted
 * to the first and second derivatives of the loss at the predictions so far.
 *
 * bins.c loads a fold, gradients.c keeps the derivatives, and tree.c grows a tree from them with
 * histogram.c and split.c. */
#include <float.h>

#include "learn/gbdt/tree.h"
#include "learn/standardizer.h"
#include "model/forest_fit.h"

/* Indexes of the options; a classifier has only the first. */
enum { SPLITS_OPTION, LOSS_OPTION, OPTION_COUNT };
enum { BEST_SPLITS, RANDOM_SPLITS };

typedef struct {
    const Problem *problem;
    const FoldAssignment *assignment;
} BoostShared;

typedef struct {
    BoostShared shared;
    size_t loaded_fold;
    Bins bins;
    Gradients gradients;
    Grower grower;
    Standardizer standardizer; /* for a refit, whose model describes its features */
    ForestFit result;
} Booster;

/* The maximum sizes over the point groups, and their total work per fold. */
typedef struct {
    ForestSize forest;
    size_t depth;
    double tree_levels;
} Requirements;

static Requirements compute_requirements(const Problem *problem, size_t rows) {
    size_t levels = find_max_levels(problem->data);
    Requirements required = {};
    for (size_t first = 0; first < problem->point_count;) {
        PointRange group = problem_get_path(problem, first);
        first += group.count;
        const double *values = problem->points[first - 1].value;
        size_t depth = (size_t)values[DEPTH];
        size_t trees = (size_t)values[TREES] * output_count(&problem->data->classes);
        size_t leaves = size_max(1, size_min((size_t)1 << depth, rows / (size_t)values[MIN_ROWS]));
        size_t set_bytes =
            FIRST_SET + (levels ? trees * (leaves - 1) * level_set_bytes(levels) : 0);
        required.forest = (ForestSize){size_max(required.forest.points, group.count),
                                       size_max(required.forest.trees, trees),
                                       size_max(required.forest.nodes, trees * (2 * leaves - 1)),
                                       size_max(required.forest.set_bytes, set_bytes)};
        required.depth = size_max(required.depth, depth);
        required.tree_levels += (double)(trees * depth);
    }
    return required;
}

static Cost estimate_cost(const Problem *problem, const FoldAssignment *assignment) {
    const Dataset *data = problem->data;
    const Objective *objective = problem_get_objective(problem);
    size_t rows = assignment->order.count, words = count_cell_words(objective, data);
    Requirements required = compute_requirements(problem, rows);
    return (Cost){.solver_bytes = bins_bytes(data, rows) + gradients_bytes(objective, data, rows) +
                                  grower_bytes(data, words, rows, required.depth) +
                                  forest_fit_bytes(required.forest),
                  .operations = (double)assignment->fold_count * required.tree_levels *
                                (double)(rows + MAX_BINS) *
                                (double)(4 * data->transformer.feature_count + 20),
                  .scratch_per_row = forest_scratch_per_row(data)};
}

static void *prepare(const Problem *problem, const FoldAssignment *assignment, size_t,
                     Arena *arena) {
    if (compute_requirements(problem, assignment->order.count).forest.set_bytes > UINT32_MAX) {
        (void)FAIL(arena->error, "these trees could need over 4 GB for their categories; use fewer "
                                 "trees or levels, or less depth");
        return nullptr;
    }
    BoostShared *shared = NEW(arena, BoostShared, 1);
    if (shared) {
        *shared = (BoostShared){problem, assignment};
    }
    return shared;
}

static void *new_solver(const void *prepared, size_t, Arena *arena) {
    const BoostShared *shared = prepared;
    const Problem *problem = shared->problem;
    size_t rows = shared->assignment->order.count;
    Requirements required = compute_requirements(problem, rows);
    Booster *booster = NEW(arena, Booster, 1);
    if (!booster || !bins_init(&booster->bins, problem->data, rows, arena) ||
        !gradients_init(&booster->gradients, &booster->bins, problem_get_objective(problem), rows,
                        arena) ||
        !grower_init(&booster->grower, &booster->gradients, &booster->result.forest, rows,
                     required.depth, problem->job, arena) ||
        !standardizer_init(&booster->standardizer, problem, arena) ||
        !forest_fit_init(&booster->result, &booster->bins.decoder, required.forest, arena)) {
        return nullptr;
    }
    booster->shared = *shared;
    booster->grower.finder.is_random = problem->choices[SPLITS_OPTION] == RANDOM_SPLITS;
    booster->loaded_fold = SIZE_MAX;
    booster->result.link = problem->learner->family->link;
    return booster;
}

/* Sets the target's mean per unit of exposure, or the class fractions, and from that the base. */
static void find_base(Booster *booster, Job *job) {
    const Bins *bins = &booster->bins;
    ForestFit *result = &booster->result;
    size_t outputs = booster->gradients.outputs;
    double *means = result->class_fractions, first = bins->targets[0], total_exposure = 0;
    memset(means, 0, outputs * sizeof *means);
    for (size_t i = 0; i < bins->row_count && job_continues_at(job, i); i++) {
        double weight = bins->weights ? bins->weights[i] : 1;
        total_exposure += bins->exposures ? weight * bins->exposures[i] : 0;
        if (outputs > 1) {
            means[(size_t)bins->targets[i]] += weight;
        } else {
            means[0] += weight * (bins->targets[i] - first);
        }
    }
    for (size_t output = 0; output < outputs; output++) {
        means[output] = (outputs > 1 ? 0 : first) + means[output] / (double)bins->row_count;
    }
    if (bins->exposures) {
        means[0] *= (double)bins->row_count / total_exposure;
    }
    result->fit.target_mean = means[0];
    for (size_t output = 0; output < outputs; output++) {
        result->base[output] = booster->gradients.objective->apply_link(means[output]);
    }
}

/* False if the job is cancelled. */
static bool load_fold(Booster *booster, size_t fold) {
    const FoldAssignment *assignment = booster->shared.assignment;
    Job *job = booster->shared.problem->job;
    Fit *fit = &booster->result.fit;
    bins_load(&booster->bins, training_rows(assignment, fold), booster->grower.scratch_rows, job);
    if (!job_continues(job)) {
        return false;
    }
    find_base(booster, job);
    if (fold == refit_fold(assignment)) {
        standardizer_from_rows(&booster->standardizer, training_rows(assignment, fold),
                               &booster->bins.tile);
        fit->means = booster->standardizer.centre;
        fit->fractions = booster->standardizer.mean;
        fit->sd = booster->standardizer.sd;
    }
    booster->loaded_fold = fold;
    return true;
}

static const Fit *fit(void *solver, FitTask task) {
    Booster *booster = solver;
    const Problem *problem = booster->shared.problem;
    const double *values = problem->points[task.points.first + task.points.count - 1].value;
    ForestFit *result = &booster->result;
    size_t outputs = booster->gradients.outputs;
    forest_fit_reset(result, task.points);
    for (size_t point = 0; point < task.points.count; point++) {
        result->rounds[point] = (size_t)problem->points[task.points.first + point].value[TREES];
    }
    if (booster->loaded_fold != task.fold && !load_fold(booster, task.fold)) {
        return &result->fit;
    }
    gradients_start(&booster->gradients, result->base, problem->job);
    for (size_t tree = 0; tree < (size_t)values[TREES] * outputs; tree++) {
        gradients_update(&booster->gradients, tree % outputs, problem->job);
        if (!job_continues(problem->job)) {
            return &result->fit;
        }
        grow_tree(&booster->grower, values, (uint64_t)problem->seed);
    }
    if (task.fold == refit_fold(booster->shared.assignment)) {
        forest_count_features(result, booster->grower.finder.is_chosen);
    }
    return &result->fit;
}

constexpr int MAX_TREES = 10000;

static const double L2S[] = {1}, ALL[] = {1};

static const Parameter PARAMETERS[] = {
    [TREES] = {"trees", "How many trees are added up; with three or more classes, for each class",
               SCALE_INTEGER, 1, MAX_TREES, "from 1 to 10,000", nullptr, 0},
    [DEPTH] = {"depth", "The most splits from a tree's root to a leaf", SCALE_INTEGER, 1,
               MAX_TREE_DEPTH, "from 1 to 12", nullptr, 0},
    [RATE] = {"rate", "The share of each tree's step that is taken; smaller needs more trees",
              SCALE_LOG, DBL_MIN, 1, "above 0 and at most 1", nullptr, 0},
    [MIN_ROWS] = {"min_rows", "The fewest training rows in a leaf", SCALE_INTEGER, 1, MAX_ROWS,
                  "1 or more", nullptr, 0},
    [L2] = {"l2", "A penalty that shrinks each leaf, and the small ones most", SCALE_LOG, 0,
            DBL_MAX, "0 or more", L2S, COUNT_OF(L2S)},
    [ROW_FRACTION] = {"row_share", "The share of the rows drawn for each tree", SCALE_LINEAR,
                      DBL_MIN, 1, "above 0 and at most 1", nullptr, 0},
    [COLUMN_FRACTION] = {"column_share", "The share of the features drawn for each tree",
                         SCALE_LINEAR, DBL_MIN, 1, "above 0 and at most 1", ALL, COUNT_OF(ALL)}};

/* The default grid for tables of up to `max_rows` rows. */
typedef struct {
    size_t max_rows;
    ValueRange depth;
    double rate, min_rows, row_fraction;
} DefaultGrid;

/* More rows support deeper trees. On very large tables run time dominates, so `rate` is higher,
 * giving fewer trees, and `row_fraction` is lower. */
static const DefaultGrid DEFAULT_GRIDS[][4] = {
    [BEST_SPLITS] = {{5000, {2, 6, 3, true}, 0.05, 10, 0.7},
                     {50000, {2, 8, 3, true}, 0.05, 10, 0.7},
                     {500000, {4, 8, 2, true}, 0.1, 10, 0.7},
                     {SIZE_MAX, {4, 8, 2, true}, 0.1, 10, 0.3}},
    [RANDOM_SPLITS] = {{5000, {5, 5, 1, true}, 0.05, 5, 0.8},
                       {50000, {6, 6, 1, true}, 0.05, 5, 0.7},
                       {500000, {6, 6, 1, true}, 0.1, 5, 0.7},
                       {SIZE_MAX, {6, 6, 1, true}, 0.1, 5, 0.3}}};

static bool choose_automatic_values(const Problem *problem, size_t parameter,
                                    const ParameterSet *point, void **, ValueRange *range,
                                    Arena *) {
    constexpr int TREE_COUNTS = 22;
    size_t rows = problem->data->rows.count;
    const DefaultGrid *grid = DEFAULT_GRIDS[problem->choices[SPLITS_OPTION]];
    while (rows > grid->max_rows) {
        grid++;
    }
    /* `min_rows` is limited so that a table of a few dozen rows can still be split. */
    const double values[] = {[RATE] = grid->rate,
                             [MIN_ROWS] = fmax(2, fmin(grid->min_rows, floor((double)rows / 10))),
                             [ROW_FRACTION] = grid->row_fraction};
    if (parameter == TREES) {
        double max_trees = fmin(MAX_TREES, 50 / point->value[RATE]);
        *range = (ValueRange){1, max_trees, TREE_COUNTS, false};
    } else {
        *range = parameter == DEPTH ? grid->depth
                                    : (ValueRange){values[parameter], values[parameter], 1, false};
    }
    return true;
}

/* With more rows, a cell's count field would leave too few bits for the gradient. */
constexpr int MAX_ROW_COUNT = 50000000;

static RowLimit get_row_limit(const Problem *) {
    return (RowLimit){MAX_ROW_COUNT, ""};
}

#define BOOSTING                                                                                   \
    .title = "Boosted trees", .compared_up_to = MAX_ROW_COUNT, .parameters = PARAMETERS,           \
    .options = OPTIONS, .parameter_count = COUNT_OF(PARAMETERS), .is_staged = true,                \
    .takes_missing = true, .row_limit = get_row_limit,                                             \
    .automatic_values = choose_automatic_values, .cost = estimate_cost, .prepare = prepare,        \
    .new_solver = new_solver, .fit = fit, .copy_fit = forest_fit_copy

#define BOOSTING_FOR_NUMBER                                                                        \
    .name = "boost", .summary = "boosted trees, for a number", .option_count = OPTION_COUNT,       \
    BOOSTING
#define LOSS_NAME(loss_family, loss) loss,
#define LOSS_VARIANT(loss_family, loss)                                                            \
    &(const Learner){.family = &(loss_family), BOOSTING_FOR_NUMBER},

static const LearnerOption OPTIONS[OPTION_COUNT];
const Learner BOOST = {.family = &REGRESSION, BOOSTING_FOR_NUMBER};

static const char *const LOSSES[] = {"squared", EACH_OPTIONAL_LOSS(LOSS_NAME)};
static const Learner *const VARIANTS[] = {&BOOST, EACH_OPTIONAL_LOSS(LOSS_VARIANT)};
static const char *const SPLITS[] = {[BEST_SPLITS] = "best", [RANDOM_SPLITS] = "random"};
static const LearnerOption OPTIONS[OPTION_COUNT] = {
    [SPLITS_OPTION] = {"splits", SPLITS, COUNT_OF(SPLITS), nullptr},
    [LOSS_OPTION] = {"loss", LOSSES, COUNT_OF(LOSSES), VARIANTS}};

const Learner BOOST_CLASSIFIER = {.name = "boost_classifier",
                                  .summary = "boosted trees, for classes",
                                  .family = &CLASSIFICATION,
                                  .option_count = LOSS_OPTION,
                                  BOOSTING};
