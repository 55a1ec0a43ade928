/* .plot fit and .plot splits: the held-out rows. */
#include "plots/plots.h"
#include "results/summary.h"
#include "view/numbers.h"

constexpr int MAX_FOLD_COUNT = 30;

static const Mark DIAGONAL = {.kind = MARK_LINE, .colour = GREY, .is_dashed = true};
static const Mark LARGEST_ERROR = {.kind = MARK_CALLOUT, .colour = RED};

/* Adds one class's ROC curve to the left panel and its calibration to the right. `bins` is SQL to
 * follow FROM: the class's rows of `fit`. */
static void add_class(Plot *plot, const char *bins, Mark roc, Mark calibration) {
    static const char deciles[] =
        "SELECT total(predicted * rows) / total(rows) AS x, total(positives) / total(rows) AS y "
        "FROM (SELECT *, 10 * (total(rows) OVER (ORDER BY predicted) - rows / 2.0) "
        "/ total(rows) OVER () AS tenth FROM %s) GROUP BY CAST(tenth AS INTEGER) ORDER BY 1";
    roc.kind = MARK_LINE;
    calibration.kind = MARK_POINTS;
    plot->panel = &plot->chart->panels[0];
    plot_add_marks(plot, roc,
                   "SELECT 0 AS x, 0 AS y UNION ALL SELECT * FROM (SELECT "
                   "total(rows - positives) OVER w / total(rows - positives) OVER (), "
                   "total(positives) OVER w / total(positives) OVER () FROM %s "
                   "WINDOW w AS (ORDER BY predicted DESC) ORDER BY predicted DESC)",
                   bins);
    plot->panel++;
    plot_add_marks(plot, (Mark){.kind = MARK_LINE, .colour = calibration.colour}, deciles, bins);
    plot_add_marks(plot, calibration, deciles, bins);
}

/* Adds the positive class, or else each of the commonest. Returns a description of them. */
static const char *add_classes(Plot *plot) {
    const SearchResults *results = plot->results;
    Arena *arena = plot->arena;
    double area = rows_get_number(results->best, 0, "auc_mean");
    const char *auc = isnan(area) ? "" : arena_format(arena, " (mean AUC %.3f)", area);
    if (results->positive) {
        /* With three or more classes the AUC is over all of them, so it does not label the curve.
         */
        bool is_multiclass = results->class_count > 2;
        add_class(plot, "fit",
                  (Mark){.label = sql_format(arena, "ROC%s", is_multiclass ? "" : auc)},
                  (Mark){.colour = ORANGE, .label = "tenths of the rows"});
        return sql_format(arena, "the class \"%s\"%s", FORMAT_EXCERPT(results->positive),
                          is_multiclass ? " against the rest" : "");
    }
    const Rows *classes =
        results_query(results, "SELECT DISTINCT class FROM fit ORDER BY 1 LIMIT %d", COLOUR_COUNT);
    for (size_t i = 0; i < classes->count; i++) {
        const char *name = rows_get_text(classes, i, "class");
        add_class(plot, sql_format(arena, "(SELECT * FROM fit WHERE class = %Q)", name),
                  (Mark){.colour = (Colour)i, .label = escape_text(name, arena)},
                  (Mark){.colour = (Colour)i});
    }
    return classes->count < results->class_count
               ? sql_format(arena, "the %s commonest classes, each against the rest%s",
                            FORMAT_COUNT(classes->count), auc)
               : sql_format(arena, "each class against the rest%s", auc);
}

static void draw_classes(Plot *plot) {
    static const char *const labels[][2] = {{"false positive rate", "true positive rate"},
                                            {"predicted probability", "observed share"}};
    plot->chart->title = "How well the probabilities hold";
    plot->chart->columns = 2;
    for (size_t i = 0; i < 2; i++) {
        plot->panel = &plot->chart->panels[i];
        plot->panel->x = (Axis){.label = labels[i][0], .high = 1};
        plot->panel->y = (Axis){.label = labels[i][1], .high = 1};
        plot_add_marks(plot, DIAGONAL, "SELECT 0 AS x, 0 AS y UNION ALL SELECT 1, 1");
    }
    plot->chart->subtitle =
        sql_format(plot->arena, "Held-out ROC curve and calibration for %s", add_classes(plot));
}

static void draw_scatter(Plot *plot) {
    plot->panel->x.label = "observed";
    plot->panel->y.label = "predicted";
    plot_add_marks(plot, DIAGONAL,
                   "SELECT x, x AS y, 'perfect prediction' AS label FROM "
                   "(SELECT min(observed) AS x FROM fit UNION ALL SELECT max(observed) FROM fit)");
    const char *label = results_query_text(
        plot->results,
        "SELECT iif(count(*) < tested, printf('a sample of %%,d of the ', count(*)), '') || "
        "printf('%%,d rows', tested) FROM fit, (SELECT %.0f AS tested)",
        rows_get_number(plot->results->best, 0, "tested"));
    plot_add_marks(plot, (Mark){.kind = MARK_POINTS, .label = label},
                   "SELECT observed AS x, predicted AS y FROM fit");
    plot_add_marks(plot, LARGEST_ERROR, "SELECT label, observed AS x, predicted AS y FROM misses");
}

static void draw_timeline(Plot *plot) {
    static const char series[] =
        "SELECT time AS x, %s AS y, iif(max(rows) OVER () > 1, 'mean ', '') || %Q AS label, "
        "is_date FROM timeline ORDER BY 1";
    const Rows *best = plot->results->best;
    const Rows *rows = plot_add_marks(plot, (Mark){.kind = MARK_POINTS, .colour = GREY}, series,
                                      "observed", "observed");
    plot_add_marks(plot, (Mark){.kind = MARK_LINE}, series, "predicted", "predicted");
    plot_add_marks(plot, LARGEST_ERROR,
                   "SELECT label, observed AS y, (SELECT time FROM timeline t "
                   "WHERE (t.observed, t.predicted) = (m.observed, m.predicted)) AS x "
                   "FROM misses m WHERE (SELECT max(rows) FROM timeline) <= 1");
    plot->chart->title = "Observed and predicted over time";
    plot->panel->x = (Axis){.label = escape_text(rows_get_text(best, 0, "time"), plot->arena),
                            .is_date = rows_get_flag(rows, 0, "is_date")};
    plot->panel->y.label = escape_text(rows_get_text(best, 0, "target"), plot->arena);
}

static void draw_fit(Plot *plot) {
    const SearchResults *results = plot->results;
    if (!results_has_rows(results, "fit")) {
        FAIL_PLOT(plot, "the kept search has lost its held-out rows; keep it again");
    }
    if (results->has_classes) {
        draw_classes(plot);
        return;
    }
    double rmse = rows_get_number(results->best, 0, "rmse"),
           r2 = rows_get_number(results->best, 0, "r2");
    plot->chart->subtitle =
        sql_format(plot->arena, "Held-out predictions of %s%s%s",
                   FORMAT_EXCERPT(rows_get_text(results->best, 0, "target")),
                   isnan(rmse) ? "" : arena_format(plot->arena, ": RMSE %s", FORMAT_ROUNDED(rmse)),
                   isnan(r2) ? "" : arena_format(plot->arena, ", R² %.3f", r2));
    (results_has_rows(results, "timeline") ? draw_timeline : draw_scatter)(plot);
}

const PlotKind PLOT_FIT = {
    .title = "Predicted against observed", .parts = PART_FIT, .draw = draw_fit};

/* A sampled row represents the rows up to the next one. */
static void draw_splits(Plot *plot) {
    const Rows *cells = plot_add_marks(
        plot, (Mark){.kind = MARK_CELLS},
        "WITH folds AS "
        "(SELECT DISTINCT repeat, fold FROM splits WHERE fold > 0 ORDER BY 1, 2 LIMIT %d), "
        "spans AS (SELECT *, "
        "coalesce(lead(position) OVER w, 2 * position - lag(position) OVER w) AS next "
        "FROM splits WINDOW w AS (PARTITION BY repeat ORDER BY position)), "
        "cells AS (SELECT dense_rank() OVER (ORDER BY repeat, folds.fold) - 1 AS y, "
        "position - 0.5 AS x, next - 0.5 AS x_end, spans.fold IS NOT folds.fold AS is_faint, "
        "repeat, folds.fold, max(repeat) OVER () > 1 AS has_repeats "
        "FROM folds JOIN spans USING (repeat)) "
        "SELECT *, 2 * y - is_faint AS series, iif(is_faint, %d, y %% %d) AS colour, "
        "iif(has_repeats, repeat || '.', '') || fold AS category, "
        "iif(y, NULL, iif(is_faint, 'not held out', 'held out')) AS label, "
        "count(*) OVER (PARTITION BY y) AS sampled FROM cells ORDER BY series, x",
        MAX_FOLD_COUNT, GREY, COLOUR_COUNT);
    if (cells->count == 0) {
        FAIL_PLOT(plot, "too few rows are held out to be seen in a plot; use .folds");
    }
    double row_count = rows_get_number(plot->results->best, 0, "n");
    plot->chart->subtitle = sql_format(
        plot->arena, "%s%s%s", describe_split(plot->results),
        rows_get_number(cells, 0, "sampled") < row_count
            ? sql_format(plot->arena, "; an even sample of the %s rows", FORMAT_COUNT(row_count))
            : "",
        plot->panel->y.name_count == MAX_FOLD_COUNT ? "; the first folds" : "");
    plot->panel->x.label = "row";
    plot->panel->y.label = rows_get_flag(cells, 0, "has_repeats") ? "repeat.fold" : "fold";
}

const PlotKind PLOT_SPLITS = {
    .title = "Which rows each fold holds out", .parts = PART_SPLITS, .draw = draw_splits};
