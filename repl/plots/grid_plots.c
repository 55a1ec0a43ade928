/* .plot cv, .plot folds and .plot path: charts whose x axis is the first hyperparameter. */
#include "plots/plots.h"
#include "results/summary.h"
#include "view/numbers.h"

constexpr int MAX_FOLD_COUNT = 20;
constexpr int MAX_TERMS = 150;

/* Sets the axes and the subtitle. Hyperparameters after the first `free_count` are fixed at their
 * best values. Returns SQL to follow FROM: the fitted grid points that have those values, with the
 * first hyperparameter as `x`. */
static const char *slice_grid(Plot *plot, int free_count, const char *subtitle,
                              const char *y_label) {
    const SearchResults *results = plot->results;
    const Rows *first = results_query(results, "SELECT * FROM parameters LIMIT 1");
    const Rows *fixed = results_query(
        results,
        "SELECT group_concat(printf('; %%s %%s', name, kfold_format(best_value)), '') AS text, "
        "group_concat(printf(' AND \"%%w\" = (SELECT \"%%w\" FROM search WHERE best)', name, name),"
        " '') AS condition FROM parameters WHERE rowid > %d",
        free_count);
    plot->chart->subtitle = escape_text(
        sql_format(plot->arena, "%s%s", subtitle, rows_get_text(fixed, 0, "text")), plot->arena);
    plot->panel->x = (Axis){.label = escape_text(rows_get_text(first, 0, "name"), plot->arena),
                            .is_log = rows_get_flag(first, 0, "is_log")};
    plot->panel->y.label = escape_text(y_label, plot->arena);
    return sql_format(plot->arena, "(SELECT \"%w\" AS x, * FROM search WHERE %s NOT NULL%s)",
                      rows_get_text(first, 0, "name"), results->loss,
                      rows_get_text(fixed, 0, "condition"));
}

/* Adds vertical lines at the best and one-SE grid points. */
static void add_selection_rules(Plot *plot, const char *slice) {
    plot_add_marks(plot, (Mark){.kind = MARK_RULE},
                   "SELECT x, prefix || %Q || ' ' || kfold_format(x) AS label, colour, is_dashed "
                   "FROM (SELECT x, 'best: ' AS prefix, %d AS colour, 0 AS is_dashed FROM %s "
                   "WHERE best UNION ALL SELECT x, 'one SE: ', %d, 1 FROM %s WHERE best_1se)",
                   plot->panel->x.label, RED, slice, GREY, slice);
}

/* Fails unless `name` is in the column `name` of `metrics`. */
static void check_metric(Plot *plot, const char *name, const Rows *metrics) {
    Suggester names = {.unknown = name};
    for (size_t i = 0; i < metrics->count; i++) {
        if (names_equal(rows_get_text(metrics, i, "name"), name)) {
            return;
        }
        suggester_add(&names, rows_get_text(metrics, i, "name"));
    }
    FAIL_PLOT(plot, "there is no metric \"%s\" to plot here; %s", FORMAT_EXCERPT(name),
              suggester_format_advice(&names, "metrics").text);
}

/* Adds the metric's interval as a band, if the search has one. */
static void add_interval(Plot *plot, const char *metric, const char *slice) {
    const Rows *interval = results_query(
        plot->results,
        "WITH plotted AS (SELECT *, statistic = 'mean' AS is_mean, '1.96 * ' || sd || "
        "' / sqrt(' || (SELECT 0 + json_extract(scores, '$[#-1].fold') FROM search WHERE best) "
        "|| ')' "
        "AS margin FROM metrics WHERE name = lower(%Q)) "
        "SELECT name || '-' || se AS low, name || '+' || se AS high, 1 AS is_se FROM plotted "
        "WHERE se NOT NULL AND NOT is_mean "
        "UNION ALL SELECT low, high, 0 FROM plotted WHERE low || high NOT NULL AND is_mean "
        "UNION ALL SELECT name || '-' || margin, name || '+' || margin, 0 FROM plotted "
        "WHERE margin NOT NULL AND like_mean UNION ALL SELECT 'NULL', 'NULL', 0",
        metric);
    const char *label = rows_get_flag(interval, 0, "is_se") ? "± one standard error"
                                                            : "95% interval over the folds";
    plot_add_marks(plot, (Mark){.kind = MARK_BAND, .label = label},
                   "WITH band AS (SELECT x, %s AS y, %s AS y_end FROM %s WHERE \"%w\" NOT NULL) "
                   "SELECT * FROM band WHERE (SELECT y FROM band ORDER BY x) NOT NULL ORDER BY x",
                   rows_get_text(interval, 0, "low"), rows_get_text(interval, 0, "high"), slice,
                   metric);
}

static void draw_curve(Plot *plot, const char *metric, const char *slice) {
    const char *curve =
        sql_format(plot->arena, "SELECT x, \"%w\" AS y FROM %s WHERE y NOT NULL", metric, slice);
    add_interval(plot, metric, slice);
    add_selection_rules(plot, slice);
    Mark line = {.kind = MARK_LINE, .label = plot->panel->y.label};
    if (plot_add_marks(plot, line, "%s ORDER BY x", curve)->count == 0) {
        FAIL_PLOT(plot,
                  "%s is NULL with this split, so there is nothing to plot; choose another metric",
                  FORMAT_EXCERPT(metric));
    }
    plot_add_marks(plot, (Mark){.kind = MARK_FLAG, .colour = RED}, "%s AND best", curve);
}

/* Flags the one-SE point, and then the best on top of it. `points` is SQL for rows of the plane. A
 * staged learner's label omits its many fixed hyperparameters, which are in the subtitle. */
static void add_selection_flags(Plot *plot, const char *points, const char *second) {
    static const char *const flags[] = {"best_1se", "best"}, *const labels[] = {"one SE", "best"};
    for (size_t i = 0; i < 2; i++) {
        plot_add_marks(plot, (Mark){.kind = MARK_FLAG, .colour = RED, .is_dashed = i == 0},
                       "SELECT x, y, '%s: ' || iif(%d, printf('%%s %%s, %%s %%s', %Q, "
                       "kfold_format(x), %Q, kfold_format(second)), %Q) AS label "
                       "FROM (%s) WHERE %s",
                       labels[i], plot->results->is_staged, plot->panel->x.label, second,
                       describe_point(plot->results, flags[i]), points, flags[i]);
    }
}

/* Rows of the heat map may differ in their x values, so the ticks are those of the best row. */
static void set_grid_ticks(Plot *plot, const char *cells) {
    const Rows *rows = results_query(
        plot->results,
        "WITH cells AS (%s) SELECT * FROM cells WHERE y = (SELECT y FROM cells WHERE best) "
        "ORDER BY x",
        cells);
    Tick *ticks = rows->count ? NEW(plot->arena, Tick, rows->count) : nullptr;
    for (size_t i = 0; ticks && i < rows->count; i++) {
        FormattedNumber label = format_significant(rows_get_number(rows, i, "exact_x"), 3);
        ticks[i] = (Tick){rows_get_number(rows, i, "x"), sql_format(plot->arena, "%s", label.text)};
    }
    plot->panel->x.ticks = ticks;
    plot->panel->x.tick_count = rows->count;
}

/* Each cell extends halfway to its neighbours. On a log axis, 0 is drawn one step below the
 * smallest other value. The shade saturates at three times the median's distance from the best, so
 * that a few very bad points leave the others some contrast. */
static void draw_heat_map(Plot *plot, const char *metric, const char *plane, const char *second) {
    static const char window[] = "WINDOW w AS (PARTITION BY second ORDER BY exact_x)";
    bool is_log = plot->panel->x.is_log;
    const char *cells = sql_format(
        plot->arena,
        "SELECT iif(%d AND exact_x = 0, coalesce(1.0 * lead(x) OVER w * lead(x) OVER w / "
        "lead(x, 2) OVER w, lead(x) OVER w / 10.0, 1e-12), x) AS x, series AS y, y AS score, "
        "exact_x, second, best, best_1se FROM (SELECT *, x AS exact_x FROM (%s)) %s",
        is_log, plane, window);
    const char *from_axis = is_log ? "exp" : "";
    const Rows *rows = plot_add_marks(
        plot, (Mark){.kind = MARK_CELLS},
        "WITH cells AS (SELECT *, 1.0 * %s(x) AS u, score * sign AS loss FROM (%s), "
        "(SELECT iif(larger_is_better, -1, 1) AS sign FROM metrics WHERE name = lower(%Q))), "
        "limits AS (SELECT min(loss) AS low, max(loss) AS high, (SELECT loss FROM cells ORDER BY 1 "
        "LIMIT 1 OFFSET (SELECT count(*) / 2 FROM cells)) AS median FROM cells), "
        "scale AS (SELECT *, iif(median > low, min(high - low, 3 * (median - low)), high - low) "
        "AS span FROM limits) "
        "SELECT %s(u - coalesce(u - lag(u) OVER w, lead(u) OVER w - u, 1) / 2.0) AS x, "
        "%s(u + coalesce(lead(u) OVER w - u, u - lag(u) OVER w, 1) / 2.0) AS x_end, y, "
        "kfold_format(second) AS category, coalesce(min(1, 1.0 * (loss - low) / span), 0) AS shade,"
        " sign * low AS best_score, sign * (low + span) AS worst_score, "
        "span < high - low AS is_capped FROM cells, scale %s ORDER BY y, exact_x",
        is_log ? "ln" : "", cells, metric, from_axis, from_axis, window);
    set_grid_ticks(plot, cells);
    add_selection_flags(plot, cells, second);
    double best = rows_get_number(rows, 0, "best_score"),
           worst = rows_get_number(rows, 0, "worst_score");
    plot->panel->y.label = escape_text(second, plot->arena);
    plot->chart->shade_label = escape_text(metric, plot->arena);
    plot->chart->shade_low =
        sql_format(plot->arena, "%s", format_rounded(best, best, PROSE_DIGITS).text);
    plot->chart->shade_high =
        sql_format(plot->arena, "%s%s", format_rounded(worst, worst, PROSE_DIGITS).text,
                   rows_get_flag(rows, 0, "is_capped") ? " or worse" : "");
}

static void draw_cv(Plot *plot) {
    const SearchResults *results = plot->results;
    const char *metric = plot->metric ? plot->metric : results->metric;
    check_metric(
        plot, metric,
        results_query(results, "SELECT name FROM metrics WHERE statistic IN ('mean', 'pooled')"));
    const Rows *second_parameter = results_query(
        results,
        "SELECT name FROM parameters WHERE rowid = 2 AND value_count BETWEEN 2 AND %d "
        "AND EXISTS (SELECT 1 FROM search WHERE \"%w\" NOT NULL)",
        MAX_TICKS, metric);
    const char *subtitle = sql_format(plot->arena, "Held-out scores; %s", describe_split(results));
    const char *slice = slice_grid(plot, 1 + (int)second_parameter->count, subtitle, metric);
    if (second_parameter->count == 0) {
        draw_curve(plot, metric, slice);
        return;
    }
    const char *second = rows_get_text(second_parameter, 0, "name");
    const char *plane = sql_format(
        plot->arena,
        "SELECT dense_rank() OVER (ORDER BY second DESC) - 1 AS series, * FROM (SELECT \"%w\" AS "
        "second, x, max(\"%w\") AS y, max(best) AS best, max(best_1se) AS best_1se FROM %s "
        "GROUP BY 1, 2) WHERE y NOT NULL",
        second, metric, slice);
    if (!results->is_staged) {
        draw_heat_map(plot, metric, plane, second);
        return;
    }
    /* Each value of the second hyperparameter is one fit of a staged learner. */
    plot_add_marks(plot, (Mark){.kind = MARK_LINE},
                   "SELECT *, series %% %d AS colour, %Q || ' ' || kfold_format(second) AS label "
                   "FROM (%s) ORDER BY series, x",
                   COLOUR_COUNT, second, plane);
    add_selection_flags(plot, plane, second);
}

const PlotKind PLOT_CV = {.title = "How the settings were chosen",
                          .takes_metric = true,
                          .needs_grid = true,
                          .draw = draw_cv};

/* The default metric is the first that has an SD over the folds. */
static void draw_folds(Plot *plot) {
    const SearchResults *results = plot->results;
    const char *metric =
        plot->metric
            ? plot->metric
            : results_query_text(
                  results, "SELECT metric FROM metrics WHERE statistic = 'sd' UNION ALL SELECT %Q",
                  results->loss);
    const Rows *metrics =
        results_query(results, "SELECT key AS name, json_array_length(scores) "
                               "AS folds FROM search, json_each(scores, '$[0]') "
                               "WHERE best AND key NOT IN ('repeat', 'fold', 'n')");
    if (metrics->count == 0) {
        FAIL_PLOT(plot, "'loo_hat' has no folds of its own to plot; use .plot cv");
    }
    check_metric(plot, metric, metrics);
    double folds = rows_get_number(metrics, 0, "folds");
    const char *subtitle =
        folds > MAX_FOLD_COUNT
            ? sql_format(plot->arena, "Error in the first %d of %s folds; %s", MAX_FOLD_COUNT,
                         FORMAT_COUNT(folds), describe_split(results))
            : sql_format(plot->arena, "Error in each fold; %s", describe_split(results));
    const char *slice = slice_grid(plot, 1, subtitle, metric);
    plot_add_marks(
        plot, (Mark){.kind = MARK_LINE},
        "WITH scored AS MATERIALIZED (SELECT s.rowid AS series, x, s.\"%w\" AS y "
        "FROM %s p CROSS JOIN cv_scores(p.scores) s) "
        "SELECT *, %d AS colour, 1 AS is_faint, iif(series = 1, 'a fold', NULL) AS label"
        " FROM scored WHERE series <= %d UNION ALL "
        "SELECT 1e9, x, avg(y), %d, 0, 'their mean' FROM scored GROUP BY x ORDER BY 1, 2",
        metric, slice, SKY, MAX_FOLD_COUNT, BOLD);
    if (plot->panel->mark_count > 0) { /* the mean is drawn over the rules */
        Mark mean = plot->panel->marks[--plot->panel->mark_count];
        add_selection_rules(plot, slice);
        panel_add(plot->panel, mean);
    }
}

const PlotKind PLOT_FOLDS = {.title = "How the folds differ",
                             .parts = PART_EVERY_POINT,
                             .takes_metric = true,
                             .needs_grid = true,
                             .draw = draw_folds};

/* The largest coefficients at the best point get a colour and a name, and are drawn last. */
static void draw_path(Plot *plot) {
    if (names_equal(rows_get_text(plot->results->best, 0, "kind"), "trees")) {
        FAIL_PLOT(plot, "trees have no coefficients to plot; use .plot cv or .plot fit");
    }
    const char *slice = slice_grid(plot, 1, "Coefficients of the refit on all rows",
                                   "coefficient per standard deviation");
    plot_add_marks(
        plot, (Mark){.kind = MARK_LINE, .is_named_at_start = true},
        "WITH path AS MATERIALIZED (SELECT c.rowid AS id, x, standardized AS y, best, "
        "term || coalesce(' (' || class || ')', '') AS term FROM %s p "
        "CROSS JOIN model_coef(p.model) c WHERE p.model NOT NULL AND standardized NOT NULL), "
        "ranks AS (SELECT id, row_number() OVER (ORDER BY max(best * abs(y)) DESC, max(abs(y)) "
        "DESC) - 1 AS series, %d AS grey FROM path GROUP BY id) "
        "SELECT series, x, y, min(series, grey) AS colour, series >= grey AS is_faint, CASE "
        "WHEN series < grey THEN term WHEN series = grey THEN 'smaller at the best point' END "
        "AS label FROM path JOIN ranks USING (id) WHERE series < %d ORDER BY series DESC, x",
        slice, GREY, MAX_TERMS);
    add_selection_rules(plot, slice);
}

const PlotKind PLOT_PATH = {.title = "How the coefficients change",
                            .parts = PART_EVERY_POINT,
                            .needs_grid = true,
                            .draw = draw_path};
