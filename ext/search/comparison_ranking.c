#include "search/block_scores.h"
#include "search/comparison_steps.h"
#include "util/platform.h"

/* Returns NULL on failure. */
static double *list_block_losses(const Search *search, FoldMetric metric, Arena *arena) {
    double *losses = NEW(arena, double, search->block_count), values[MAX_METRICS];
    for (size_t block = 0; losses && block < search->block_count; block++) {
        search->problem->learner->family->metrics(&search->blocks[block], search->best, values);
        losses[block] = -metric.sign * values[metric.metric];
    }
    return losses;
}

bool record_ranking_scores(Comparison *comparison, const Search *search, CandidateResult *result) {
    Arena *arena = comparison->source->table->arena;
    const Family *family = search->problem->learner->family;
    size_t metric_column;
    if (!search_find_metric(family, comparison->ranking_name, &metric_column, arena->error)) {
        return false;
    }
    FoldMetric metric = get_fold_metric(family, metric_column);
    result->ranking_score = family->metric_columns[metric_column].preference *
                            search_get_score(search, search->best, metric_column);
    comparison->fold_count = search->repeats * search->folds;
    comparison->test_ratio = search->tested_rows / search->trained_rows;
    comparison->block_count = metric.is_weighted ? search->block_count : 0;
    result->block_losses =
        comparison->block_count ? list_block_losses(search, metric, arena) : nullptr;
    result->fold_losses = NEW(arena, double, comparison->fold_count);
    for (size_t fold = 0; result->fold_losses && fold < comparison->fold_count; fold++) {
        result->fold_losses[fold] =
            -metric.sign * search_get_fold_metrics(search, fold, search->best)[metric.metric];
    }
    return !arena->failed &&
           (!comparison->outputs.corrected_scores ||
            select_on_halves(search, result->candidate->spec.selection_column, metric_column,
                             family_find_metric(family, comparison->loss_name), arena,
                             &result->selections)) &&
           (isfinite(result->ranking_score) ||
            FAIL(arena->error,
                 "the metric \"%s\" is undefined on these folds; use fewer folds or another metric",
                 family->metric_columns[metric_column].name));
}

/* Orders by descending score, then by ascending loss, as accuracies often tie, then as in
 * `learners`. Failed candidates come last. */
static int compare_results(const void *a, const void *b, void *) {
    const CandidateResult *first = a, *second = b;
    int order =
        COMPARE(fmax(second->ranking_score, -INFINITY), fmax(first->ranking_score, -INFINITY));
    order = order ? order : COMPARE(fmin(first->loss, INFINITY), fmin(second->loss, INFINITY));
    return order ? order : COMPARE(first->candidate, second->candidate);
}

/* The fold losses of `rmse` and `r2` are in units of `mse`. Returns the factor that converts a
 * difference of them to the ranking metric. */
static double get_gap_scale(const Comparison *comparison, const CandidateResult *result,
                            const CandidateResult *best) {
    double scale = 1;
    if (names_equal(comparison->ranking_name, "rmse")) {
        scale = -1 / (result->ranking_score + best->ranking_score);
    } else if (names_equal(comparison->ranking_name, "r2")) {
        scale = (1 - result->ranking_score) / result->loss;
    }
    return isfinite(scale) ? scale : 1;
}

/* A fold's blocks share its fit, so by block the variance is inflated by the same factor as by
 * fold, 1 + folds x test_ratio. */
static LossDifference compute_gap(const Comparison *comparison, const CandidateResult *result) {
    const CandidateResult *best = comparison->results;
    size_t others = size_max(1, comparison->fitted_count - 1);
    LossDifference gap =
        compute_loss_difference(result->fold_losses, best->fold_losses, comparison->fold_count,
                                comparison->test_ratio, others);
    if (comparison->block_count > 0) {
        gap.margin = compute_loss_difference(result->block_losses, best->block_losses,
                                             comparison->block_count,
                                             comparison->test_ratio / BLOCKS_PER_FOLD, others)
                         .margin;
    }
    gap.margin *= get_gap_scale(comparison, result, best);
    return gap;
}

void rank_results(Comparison *comparison) {
    CandidateResult *results = comparison->results;
    size_t count = comparison->candidates.count;
    sort_with_context(results, count, sizeof *results, compare_results, nullptr);
    while (isnan(results[count - 1].ranking_score)) {
        count--;
    }
    comparison->fitted_count = count;
    for (size_t i = 0; i < count; i++) {
        results[i].gap = compute_gap(comparison, &results[i]);
        merge_selections(&results[0].selections, &results[i].selections);
    }
    comparison->corrected = pool_selections(&results[0].selections);
}
