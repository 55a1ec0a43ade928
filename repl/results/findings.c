#include "results/findings.h"

#include "view/numbers.h"
#include "view/visible.h"

constexpr int MAX_CLASSES_TABLED = 10;
constexpr int MAX_MISCLASSIFICATIONS = 15;

static void add_number_answer(const SearchResults *results, const Rows *best, Notes *sentences) {
    Arena *arena = sentences->arena;
    const Rows *units = results_query(results, "SELECT * FROM units");
    bool is_corrected = !isnan(results->corrected_rmse) && !rows_get_flag(best, 0, "is_beaten");
    double rmse = is_corrected ? results->corrected_rmse : rows_get_number(best, 0, "rmse");
    double baseline = sqrt(rows_get_number(best, 0, "baseline_mse")),
           change = 100 * (rmse / baseline - 1);
    NOTE(sentences,
         "%s root mean squared error (RMSE)%s %s, against %s for always guessing the mean%s. "
         "In the test it misses by %s on average; RMSE counts large misses more.",
         is_corrected ? "On new rows, its" : "Its", units->count ? " on the log scale" : "",
         sql_format(arena, is_corrected ? "should be about %s" : "is %s", FORMAT_ROUNDED(rmse)),
         FORMAT_ROUNDED(baseline),
         isnan(change)   ? ""
         : change > -0.5 ? ", so it is no better than that"
                         : sql_format(arena, ": %.0f%% less", -change),
         FORMAT_ROUNDED(rows_get_number(best, 0, "mae")));
    if (units->count) {
        double r2 = rows_get_number(units, 0, "r2");
        NOTE(sentences,
             "In the units of %s, it misses by %s on average, "
             "with a root mean squared error (RMSE) of %s%s. "
             "Use these figures to compare it with a model of %s itself.",
             FORMAT_EXCERPT(rows_get_text(units, 0, "name")),
             FORMAT_ROUNDED(rows_get_number(units, 0, "mae")),
             FORMAT_ROUNDED(rows_get_number(units, 0, "rmse")),
             isnan(r2) ? "" : sql_format(arena, " and an R² of %.2f", r2),
             FORMAT_EXCERPT(rows_get_text(units, 0, "name")));
    }
}

/* Describes the positive class, and the rarest: a model can find all of a common class and none of
 * a rare one. */
static void add_class_recalls(const SearchResults *results, Notes *sentences) {
    const Rows *classes = results_query(
        results,
        "WITH classes AS (SELECT '' || observed AS name, total(rows) AS size, "
        "total(rows * (observed = predicted)) AS hits, (SELECT total(rows) FROM confusion "
        "WHERE predicted = c.observed) AS answers FROM confusion c GROUP BY observed) "
        "SELECT name, 100 * hits / size AS recall, iif(answers, printf(', and when it gives that "
        "answer it is right %%.0f%%%% of the time', 100 * hits / answers), '') AS precision "
        "FROM classes WHERE name = %Q OR name = (SELECT name FROM classes "
        "ORDER BY size, name = %Q DESC LIMIT 1) ORDER BY size",
        results->positive, results->positive);
    for (size_t i = 0; i < classes->count; i++) {
        NOTE(sentences, "It finds %.0f%% of the rows that are \"%s\"%s.",
             rows_get_number(classes, i, "recall"),
             FORMAT_EXCERPT(rows_get_text(classes, i, "name")),
             rows_get_text(classes, i, "precision"));
    }
}

static void add_class_answer(const SearchResults *results, const Rows *best, Notes *sentences) {
    Arena *arena = sentences->arena;
    if (!isnan(results->corrected_loss) && !rows_get_flag(best, 0, "is_beaten")) {
        NOTE(
            sentences,
            "On new rows its log loss, the error of its probabilities, should be about %s, against "
            "%s for guessing from the classes' shares.",
            FORMAT_ROUNDED(results->corrected_loss),
            FORMAT_ROUNDED(rows_get_number(best, 0, "baseline_log_loss")));
    }
    double baseline = rows_get_number(best, 0, "baseline_accuracy");
    NOTE(sentences, "It is right for %.1f%% of the rows%s.",
         100 * rows_get_number(best, 0, "accuracy"),
         isnan(baseline)
             ? ""
             : sql_format(arena, ", against %.1f%% for always answering the commonest class",
                          100 * baseline));
    add_class_recalls(results, sentences);
}

void findings_add_answer(const SearchResults *results, Notes *sentences) {
    Arena *arena = sentences->arena;
    const Rows *best = results->best;
    double features = rows_get_number(best, 0, "features");
    NOTE(sentences,
         "The model (%s) predicts %s from %s column%s. It was tested on %s rows, each %s.",
         escape_text(results->learner_title, arena),
         FORMAT_EXCERPT(rows_get_text(best, 0, "target")), FORMAT_COUNT(features),
         features == 1 ? "" : "s", FORMAT_COUNT(rows_get_number(best, 0, "tested")),
         rows_get_flag(best, 0, "is_timed")     ? "predicted from earlier rows only"
         : !rows_get_flag(best, 0, "has_folds") ? "left out by a shortcut that can flatter it"
                                                : "predicted by a fit that had not seen it");
    (results->has_classes ? add_class_answer : add_number_answer)(results, best, sentences);
}

const Rows *findings_query_largest_errors(const SearchResults *results) {
    const char *name = results_query_text(results, "SELECT ' ' || name FROM units");
    const char *transform = *name ? "exp" : "";
    /* Whole numbers, such as prices, are given as integers, and so are not rounded. */
    return results_query(results,
                         "SELECT label AS \"largest misses%s\", "
                         "iif(min(abs(o - round(o)) <= 1e-12 * abs(o) AND abs(o) < 1e15) OVER (), "
                         "CAST(round(o) AS INTEGER), o) AS \"observed%w\", p AS \"predicted%w\" "
                         "FROM (SELECT rowid AS rank, label, 1.0 * %s(observed) AS o, "
                         "1.0 * %s(predicted) AS p FROM misses) ORDER BY rank",
                         *name ? ", by ratio" : "", name, name, transform, transform);
}

const Rows *findings_query_confusion(const SearchResults *results) {
    const Rows *classes = results_query(
        results,
        "SELECT count(*) AS count, group_concat(printf(', sum(rows * (%%Q = '''' || c.predicted)) "
        "AS \"predicted %%w\"', name, name), '') AS columns FROM (SELECT observed AS name "
        "FROM confusion UNION SELECT predicted FROM confusion ORDER BY 1)");
    if (rows_get_number(classes, 0, "count") > MAX_CLASSES_TABLED) {
        return results_query(
            results,
            "SELECT '' || observed AS observed, '' || predicted AS \"mistaken for\", rows "
            "FROM confusion WHERE observed <> predicted ORDER BY rows DESC, 1, 2 LIMIT %d",
            MAX_MISCLASSIFICATIONS);
    }
    return results_query(
        results,
        "SELECT '' || c.observed AS observed%s, "
        "100.0 * sum(rows * (c.observed = c.predicted)) / sum(rows) AS \"%% right\""
        " FROM confusion c GROUP BY c.observed ORDER BY c.observed",
        rows_get_text(classes, 0, "columns"));
}
