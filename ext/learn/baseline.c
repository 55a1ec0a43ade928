#include "learn/baseline.h"

#include "learn/fold_sums.h"

typedef struct {
    Fit fit;
    const FoldAssignment *assignment;
    bool is_poisson; /* it predicts the logarithm of the target per unit of exposure */
    double fractions[MAX_CLASSES], outputs[MAX_CLASSES];
} Baseline;

static Cost estimate_cost(const Problem *, const FoldAssignment *assignment) {
    return (Cost){.operations =
                      10 * (double)assignment->fold_count * (double)assignment->order.count};
}

static void predict(const Fit *fit, const Tile *tile, double *, double *predictions) {
    size_t width = fit_width(fit);
    for (size_t i = 0; i < tile->count * width; i++) {
        predictions[i] = ((const Baseline *)fit)->outputs[i % width / fit->stride];
    }
    if (((const Baseline *)fit)->is_poisson) {
        tile_add_offsets(tile, width, predictions);
    }
}

static void *prepare(const Problem *problem, const FoldAssignment *assignment, size_t,
                     Arena *arena) {
    Baseline *baseline = NEW(arena, Baseline, 1);
    if (baseline) {
        baseline->fit = fit_new(problem->data, problem->point_count, arena);
        baseline->fit.predict = predict;
        baseline->fit.centre = NEW(arena, double, problem->data->terms.width);
        baseline->assignment = assignment;
        baseline->is_poisson = problem->learner->family->link == &LOG_LINK;
    }
    return arena->failed ? nullptr : baseline;
}

static void *new_solver(const void *prepared, size_t, Arena *arena) {
    Baseline *baseline = NEW(arena, Baseline, 1);
    if (baseline) {
        *baseline = *(const Baseline *)prepared;
        baseline->fit.class_fractions = baseline->fractions;
    }
    return baseline;
}

static const Fit *fit(void *solver, FitTask task) {
    Baseline *baseline = solver;
    const Table *table = baseline->fit.data->table;
    size_t classes = baseline->fit.data->classes.count;
    TrainingRows training = training_rows(baseline->assignment, task.fold);
    RunningVariance target = {};
    memset(baseline->fractions, 0, sizeof baseline->fractions);
    const FoldSums *sums = baseline->fit.data->sums;
    for (size_t fold = 0; sums && fold < sums->fold_count; fold++) {
        if (fold != task.fold) {
            variance_merge(&target, moments_get_variance(&sums->folds[fold],
                                                         target_index(sums->all.terms), 0));
        }
    }
    for (const RowList *part = training.parts; !sums && part < training.parts + TRAINING_PARTS;
         part++) {
        for (size_t i = 0; i < part->count && job_continues_at(table->job, i); i++) {
            double value = table_get_number(table, table->target, part->rows[i]);
            double exposure = baseline->is_poisson && table->exposure
                                  ? table_get_number(table, table->exposure, part->rows[i])
                                  : 1;
            variance_add(&target, value / exposure,
                         exposure * table_get_weight(table, part->rows[i]));
            baseline->fractions[classes ? (size_t)value : 0] +=
                table_get_weight(table, part->rows[i]);
        }
    }
    baseline->fit.target_mean = target.mean;
    baseline->outputs[0] = baseline->is_poisson ? log(target.mean) : target.mean;
    for (size_t k = 0; k < classes; k++) {
        baseline->fractions[k] /= target.weight;
        baseline->outputs[k] = log(baseline->fractions[k]);
    }
    if (classes == 2) {
        baseline->outputs[0] = baseline->outputs[1] - baseline->outputs[0];
    }
    return &baseline->fit;
}

#define BASELINE                                                                                   \
    .name = "baseline", .cost = estimate_cost, .prepare = prepare, .new_solver = new_solver,       \
    .fit = fit

#define OPTIONAL_BASELINE(loss_family, loss) {.family = &(loss_family), BASELINE},

const Learner *baseline_get_learner(const Family *family) {
    static const Learner learners[] = {{.family = &REGRESSION, .fits_sums = true, BASELINE},
                                       {.family = &CLASSIFICATION, BASELINE},
                                       EACH_OPTIONAL_LOSS(OPTIONAL_BASELINE)};
    const Learner *learner = learners;
    while (learner->family != family) {
        learner++;
    }
    return learner;
}
