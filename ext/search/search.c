#include "search/search.h"

#include <stdlib.h>
#include <string.h>

#include "model/write.h"
#include "search/block_scores.h"
#include "search/choose.h"
#include "search/grid.h"
#include "search/metric_accumulator.h"

bool search_find_metric(const Family *family, const char *name, size_t *metric_column,
                        Error *error) {
    Suggester metrics = {.unknown = name};
    for (*metric_column = 0; *metric_column < family->metric_column_count; ++*metric_column) {
        const MetricColumn *candidate = &family->metric_columns[*metric_column];
        if (candidate->preference == 0) {
            continue;
        }
        if (!name || names_equal(name, candidate->name)) {
            return true;
        }
        suggester_add(&metrics, candidate->name);
    }
    return FAIL(error, "the option metric cannot be \"%s\" here; %s", FORMAT_EXCERPT(name),
                suggester_format_advice(&metrics, "choices").text);
}

const Fit *search_refit(Search *search, size_t point) {
    if (!search->refit_of[point]) {
        const Fit *fit = executor_refit(search->executor, point);
        for (size_t i = 0; fit && i < fit->points.count; i++) {
            search->refit_of[fit->points.first + i] = fit;
        }
    }
    return search->refit_of[point];
}

bool search_has_model(Search *search, size_t point) {
    const Fit *refit = search_refit(search, point);
    return refit && fit_has_point(refit, point - refit->points.first);
}

json_t *search_write_model(const Search *search, size_t point, json_t *arguments) {
    const Learner *learner = search->problem->learner;
    const Fit *refit = search->refit_of[point];
    json_t *model = model_write(refit, point - refit->points.first, learner->name,
                                point_to_json(learner, &search->problem->points[point]), arguments);
    return search->sample
               ? json_add_member(model, "errors", error_sample_to_json(search->sample, point))
               : model;
}

double search_get_statistic(const Search *search, size_t point, Statistic statistic) {
    size_t metric_column = 0;
    while (search->problem->learner->family->metric_columns[metric_column].statistic != statistic) {
        metric_column++;
    }
    return search_get_score(search, point, metric_column);
}

bool search_score_refit(Search *search, size_t point) {
    const Fit *fit = search_refit(search, point);
    if (!fit || search->is_scored[point]) {
        return fit != nullptr;
    }
    const Score *score = executor_score(search->executor, fit, search->rows, false);
    if (!score) {
        return false;
    }
    search->training_variance = score->observed.squares / score->observed.weight;
    for (size_t i = 0; i < fit->points.count; i++) {
        search->is_scored[fit->points.first + i] = true;
        search->problem->learner->family->metrics(
            score, i, search->training_metrics + (fit->points.first + i) * MAX_METRICS);
    }
    return true;
}

/* Returns the executor, for a refit. `search_arena` outlives the repeat. */
static FoldExecutor *run_repeat(Search *search, size_t repeat, Splitter *splitter, Extras extras,
                                Arena *arena, Arena *search_arena) {
    const Problem *problem = search->problem;
    size_t saved_folds =
        extras.fold_scores && !search->is_hat ? search->repeats * search->folds : 0;
    size_t saved_metrics = saved_folds * problem->point_count * MAX_METRICS;
    bool samples =
        extras.error_sample && problem->data->classes.count == 0 && dataset_has_rows(problem->data);
    /* With at most 3 folds, a late refit would leave the other workers idle for much of the
     * time. */
    bool refits_early = search->is_stopped && extras.error_sample && extras.refits &&
                        search->repeats == 1 && search->folds <= 3;
    Reserve reserve = {(double)(saved_metrics * sizeof(double)) +
                           (double)search->block_count * score_bytes(problem->point_count) +
                           (samples ? error_sample_bytes(problem) : 0),
                       extras.other_test_rows, refits_early};
    FoldAssignment *assignment = NEW(arena, FoldAssignment, 1);
    FoldExecutor *executor = assignment && splitter_next(splitter, arena, assignment)
                                 ? executor_open(problem, assignment, reserve, arena)
                                 : nullptr;
    if (!executor || (search->predictions &&
                      !saved_predictions_add_repeat(search->predictions, problem, assignment,
                                                    executor_get_unused_bytes(executor)))) {
        return nullptr;
    }
    executor_set_stopped_points(executor, search->is_stopped);
    if (repeat == 0 && saved_folds > 0) {
        search->fold_rows = NEW(search_arena, size_t, saved_folds);
        search->fold_weights = NEW(search_arena, double, saved_folds);
        search->fold_metrics = NEW(search_arena, double, saved_metrics);
    }
    if (search->block_count > 0) {
        search->blocks = scores_new(search->block_count, problem->point_count, search_arena);
    }
    if (repeat == 0 && samples) {
        search->sample = error_sample_new(problem, search_arena);
    }
    if (search->sample) {
        error_sample_add_assignment(search->sample, assignment);
    }
    for (size_t fold = 0; fold < assignment->fold_count; fold++) {
        search->tested_rows += (double)test_rows(assignment, fold).count;
        search->trained_rows += (double)training_rows(assignment, fold).count;
    }
    return !search_arena->failed && accumulate_repeat(search, repeat, executor, arena) ? executor
                                                                                       : nullptr;
}

bool evaluate_grid(Search *search, const Problem *problem, Splitter *splitter,
                   size_t selection_column, Extras extras, Arena *arena) {
    size_t points = problem->point_count;
    *search = (Search){.problem = problem,
                       .repeats = splitter->spec.repeats,
                       .folds = splitter->fold_count,
                       .is_hat = splitter->spec.kind == SPLIT_LOO_HAT,
                       .rows = splitter->rows,
                       .splitter = *splitter,
                       .predictions = extras.predictions,
                       .block_count = extras.block_scores ? count_score_blocks(splitter) : 0,
                       .diagnostics = NEW(arena, PointDiagnostics, points),
                       .metric_columns = NEW(arena, double, (points * MAX_METRIC_COLUMNS)),
                       .refit_of = NEW(arena, const Fit *, points),
                       .training_metrics = NEW(arena, double, (points * MAX_METRICS)),
                       .is_scored = NEW(arena, bool, points)};
    if (extras.only_best && problem->learner->is_staged && selection_column == 0) {
        search->is_stopped = NEW(arena, bool, points);
    }
    bool ok = !arena->failed;
    for (size_t repeat = 0; ok && repeat < search->repeats; repeat++) {
        /* A refit uses the last repeat's prepared data and workspace, so they are retained. */
        bool is_retained = extras.refits && repeat + 1 == search->repeats;
        Arena scratch = {.error = arena->error};
        FoldExecutor *executor =
            run_repeat(search, repeat, splitter, extras, is_retained ? arena : &scratch, arena);
        search->executor = is_retained ? executor : nullptr;
        ok = executor != nullptr;
        arena_free(&scratch);
    }
    ok = ok && choose_points(search, selection_column, arena->error);
    if (ok && search->is_stopped) { /* so that the refit ends at the best point */
        PointRange path = problem_get_path(problem, search->best);
        memset(search->is_stopped + search->best + 1, true,
               path.first + path.count - search->best - 1);
    }
    return ok;
}

double search_compute_criterion(const Search *search, size_t point, double penalty) {
    const Fit *refit = search->refit_of[point];
    return search->problem->learner->family->deviance(
               search->rows.count, search->training_metrics[point * MAX_METRICS + LOSS_METRIC],
               search->training_variance) +
           penalty * refit->df[point - refit->points.first];
}

const char *serialize_json(json_t *json, Job *job, Arena *arena) {
    char *text = json ? json_to_text(json, job) : nullptr;
    json_decref(json);
    return arena_adopt(arena, text, free);
}

json_t *search_scores_to_json(const Search *search, size_t point) {
    const Family *family = search->problem->learner->family;
    json_t *folds = json_array();
    for (size_t i = 0;
         folds && i < search->repeats * search->folds && job_continues_at(search->problem->job, i);
         i++) {
        const double *metrics = search_get_fold_metrics(search, i, point);
        json_t *fold =
            json_pack("{si si sI}", "repeat", (int)(i / search->folds + 1), "fold",
                      (int)(i % search->folds + 1), "n", (json_int_t)search->fold_rows[i]);
        for (size_t metric = 0; metric < family->metric_count; metric++) {
            fold = json_add_member(fold, family->metric_names[metric],
                                   json_encode_real(metrics[metric]));
        }
        folds = json_append_item(folds, fold);
    }
    return folds;
}
