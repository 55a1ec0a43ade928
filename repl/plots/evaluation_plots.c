/* .plot compare, .plot importance and .plot thresholds. */
#include "plots/plots.h"
#include "results/comparison.h"
#include "util/numeric.h"
#include "view/numbers.h"

constexpr int MAX_DRAWN_CANDIDATES = 30;
constexpr int MAX_FEATURES = 12;

/* A baseline that is far behind would compress the other gaps, so it is omitted. */
static void draw_comparison(Plot *plot) {
    const SearchResults *results = plot->results;
    if (!results->is_comparison) {
        FAIL_PLOT(plot, ".plot compare requires a cv_compare result; give a call such as "
                        "cv_compare('seals', 'age')");
    }
    const char *gaps = sql_format(
        plot->arena,
        "WITH far AS (SELECT rowid FROM candidates WHERE learner = 'baseline' "
        "AND coalesce(gap_lo, gap) > (SELECT 3 * max(coalesce(gap_hi, gap)) FROM candidates "
        "WHERE learner <> 'baseline' AND NOT best)), "
        "unit AS (SELECT iif(is_percent, loss / 100, 1) AS unit, is_percent FROM "
        "(SELECT loss, loss > 0 AND %d AS is_percent FROM candidates WHERE best LIMIT 1)), "
        "gaps AS (SELECT " CANDIDATE_TITLE " AS category, is_percent, gap / unit AS x, "
        "row_number() OVER (ORDER BY candidates.rowid) - 1 AS y, gap_lo / unit AS low, "
        "gap_hi / unit AS high, iif(gap_lo > 0, %d, %d) AS colour FROM candidates, unit "
        "WHERE gap NOT NULL AND candidates.rowid NOT IN far ORDER BY y LIMIT %d)",
        names_equal(results->ranking_metric, results->loss), RED, BLUE, MAX_DRAWN_CANDIDATES);
    plot_add_marks(plot, (Mark){.kind = MARK_RULE, .colour = GREY, .is_dashed = true},
                   "SELECT 0 AS x");
    plot_add_marks(plot, (Mark){.kind = MARK_LINE},
                   "%s SELECT y AS series, low AS x, y, colour FROM gaps WHERE low < high "
                   "UNION ALL SELECT y, high, y, colour FROM gaps WHERE low < high ORDER BY 1, 2",
                   gaps);
    const Rows *rows =
        plot_add_marks(plot, (Mark){.kind = MARK_FLAG},
                       "%s SELECT *, EXISTS (SELECT 1 FROM far) AS lacks_baseline FROM gaps", gaps);
    if (rows->count == 0) {
        FAIL_PLOT(plot, "the kept comparison has lost its gaps; keep it again");
    }
    plot->chart->subtitle = sql_format(
        plot->arena, "%s%s",
        isnan(rows_get_number(rows, 0, "low"))
            ? "One split gives no intervals."
            : "Where a 95% interval reaches 0, the gap could be chance.",
        rows_get_flag(rows, 0, "lacks_baseline") ? " The baseline is too far behind to draw." : "");
    plot->panel->x.label = sql_format(plot->arena, "%s %s than the best",
                                      rows_get_flag(rows, 0, "is_percent") ? "% more" : "worse",
                                      comparison_describe_metric(results));
}

const PlotKind PLOT_COMPARE = {.title = "How far each is behind the best", .draw = draw_comparison};

static void draw_importance(Plot *plot) {
    const Rows *rows = plot_add_marks(
        plot, (Mark){.kind = MARK_CELLS},
        "SELECT feature AS category, 0 AS x, 100 * max(0, coalesce(share, 0)) AS x_end, "
        "row_number() OVER (ORDER BY rowid) - 1 AS y, count(*) OVER () AS features "
        "FROM importance ORDER BY rowid LIMIT %d",
        MAX_FEATURES);
    if (rows->count == 0) {
        FAIL_PLOT(plot,
                  "this search has no importance; give its call, with folds other than 'loo_hat'");
    }
    double features = rows_get_number(rows, 0, "features"),
           largest = rows_get_number(rows, 0, "x_end");
    plot->chart->subtitle =
        sql_format(plot->arena, "How much the held-out error grows when a column is scrambled%s",
                   features > MAX_FEATURES ? sql_format(plot->arena, "; the top %d of %s",
                                                        MAX_FEATURES, FORMAT_COUNT(features))
                                           : "");
    plot->panel->x =
        (Axis){.label = "% of the total importance", .high = largest > 0 ? 1.05 * largest : 100};
}

const PlotKind PLOT_IMPORTANCE = {.title = "The columns that the model relies on",
                                  .parts = PART_IMPORTANCE,
                                  .draw = draw_importance};

static void draw_thresholds(Plot *plot) {
    static const char *const columns[] = {"precision", "recall", "f1"};
    const SearchResults *results = plot->results;
    if (!results_has_rows(results, "thresholds")) {
        FAIL_PLOT(plot,
                  !results->has_classes ? "thresholds are for classes, and this search predicts a "
                                          "number; use .plot fit"
                  : results->positive
                      ? "this search was kept without thresholds; keep it again"
                      : "thresholds need a positive class; name one with the option positive");
    }
    plot->chart->subtitle =
        sql_format(plot->arena,
                   "A row is flagged if its probability of \"%s\" is above the threshold. "
                   "Precision is the share of flags that are right, and recall the share of "
                   "those rows that are found; f1 blends the two.",
                   FORMAT_EXCERPT(results->positive ? results->positive : ""));
    plot->panel->x = (Axis){.label = "threshold", .high = 1};
    plot->panel->y = (Axis){.label = "share", .high = 1};
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        Mark line = {
            .kind = MARK_LINE, .colour = (Colour)i, .is_named_at_start = true, .label = columns[i]};
        plot_add_marks(plot, line, "SELECT threshold AS x, %s AS y FROM thresholds ORDER BY 1",
                       columns[i]);
    }
}

const PlotKind PLOT_THRESHOLDS = {
    .title = "What each threshold would flag", .parts = PART_THRESHOLDS, .draw = draw_thresholds};
