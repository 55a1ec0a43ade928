#include "results/summary.h"

#include "results/comparison.h"
#include "view/numbers.h"
#include "view/visible.h"

constexpr int MAX_LISTED_NAMES = 6;
constexpr int MAX_COEFFICIENTS = 10;
constexpr int MAX_NAME_WIDTH = 30;

#define BEST_MODEL "(SELECT model FROM search WHERE best)"

static const char CLASS_NAMES[] =
    "SELECT " CLASS_LABEL " AS name FROM json_each(" BEST_MODEL ", '$.classes')";

bool has_coefficients(const SearchResults *results) {
    return results_query(results, "SELECT 1 WHERE kfold_has_coefficients(" BEST_MODEL ")")->count;
}

const char *describe_subject(const SearchResults *results) {
    Arena *arena = results->scratch;
    const char *target = escape_text(rows_get_text(results->best, 0, "target"), arena),
               *source = escape_text(rows_get_text(results->best, 0, "source"), arena);
    return sql_format(arena, "%s in %s", truncate_text(target, MAX_NAME_WIDTH, arena),
                      truncate_text(source, MAX_NAME_WIDTH, arena));
}

const char *describe_split(const SearchResults *results) {
    return results_query_text(results,
                              "SELECT kfold_split_words(json_extract(model, '$.search.folds'), "
                              "json_extract(model, '$.search.options.seed'), "
                              "json_extract(scores, '$[#-1].fold'), "
                              "json_extract(scores, '$[0].n')) FROM search WHERE best");
}

const char *describe_point(const SearchResults *results, const char *flag) {
    return results_query_text(results,
                              "SELECT group_concat(key || ' ' || kfold_format(value), ', ') "
                              "FROM json_each((SELECT params FROM search WHERE %s))",
                              flag);
}

/* Joins the first values of the column `name` of the query `sql`, and appends the number omitted.
 */
static const char *list_names(const SearchResults *results, const char *sql) {
    return results_query_text(
        results,
        "WITH names AS MATERIALIZED (%s), omitted(n) AS (SELECT count(*) - %d FROM names) "
        "SELECT (SELECT group_concat(name, ', ') FROM (SELECT name FROM names LIMIT %d)) || "
        "iif(n > 0, printf(', and %%,d more', n), '') FROM omitted",
        sql, MAX_LISTED_NAMES, MAX_LISTED_NAMES);
}

static const char *list_columns(const SearchResults *results, const char *role) {
    return list_names(
        results, sql_format(results->scratch, "SELECT name FROM columns WHERE role = %Q", role));
}

/* Appends a fact, unless `text` is NULL or empty. */
static void add_fact(Summary *summary, const char *label, const char *text) {
    if (text && *text) {
        summary->facts[summary->fact_count++] =
            (Fact){label, escape_text(text, summary->notes.arena)};
    }
}

/* Adds the largest coefficients, and a note for each of `lines`. */
static void add_coefficients_and_notes(const SearchResults *results, const char *lines,
                                       Summary *summary) {
    if (has_coefficients(results)) {
        const Rows *rows =
            results_query(results,
                          "SELECT term%s, estimate, standardized FROM model_coef(" BEST_MODEL ") "
                          "WHERE standardized <> 0 ORDER BY abs(standardized) DESC LIMIT %d",
                          results->class_count > 2 ? ", class" : "", MAX_COEFFICIENTS);
        summary->coefficients = rows->count ? rows : nullptr;
    }
    while (*lines) {
        notes_add(&summary->notes,
                  escape_text(consume_line(&lines, results->scratch), results->scratch));
    }
}

static void add_rows_and_columns(const SearchResults *results, Summary *summary) {
    add_fact(summary, "Rows",
             results_query_text(results, "SELECT printf('%%,d used', n) FROM search WHERE best"));
    add_fact(summary, "Features",
             list_names(results,
                        "SELECT printf('%,d %s', count(*), iif(count(*) = 1, role, "
                        "replace(role, 'y', 'ie') || 's')) AS name FROM columns WHERE role IN "
                        "('number', 'date', 'category', 'text') GROUP BY role ORDER BY role = "
                        "'text', role DESC"));
    add_fact(summary, "Excluded", list_columns(results, "excluded"));
    const char *incomplete = list_names(
        results, "SELECT printf('%s (%,d missing%s)', name, missing, iif(role = 'category', ', as "
                 "a level', '')) AS name FROM columns WHERE "
                 "missing > 0 AND role IN ('number', 'date', 'category') ORDER BY missing DESC");
    if (*incomplete && !names_equal(rows_get_text(results->best, 0, "missing"), "drop_rows")) {
        const char *kind = rows_get_text(results->best, 0, "kind");
        const char *handling = names_equal(kind, "trees")
                                   ? "; not filled, but sent the way that fits best"
                               : names_equal(kind, "ensemble") ? "; filled, except in trees"
                                                               : "";
        add_fact(summary, *handling ? "Missing" : "Filled",
                 sql_format(results->scratch, "%s%s", incomplete, handling));
    }
    add_fact(summary, "Weights", list_columns(results, "weight"));
    add_fact(summary, "Exposure", list_columns(results, "exposure"));
}

/* Returns NULL for a number with the identity link. */
static const char *describe_prediction(const SearchResults *results) {
    Arena *arena = results->scratch;
    bool is_linear = has_coefficients(results);
    if (!results->has_classes) {
        return is_linear && !names_equal(results->link, "identity")
                   ? sql_format(arena, "a number; coefficients are of the %s of the prediction",
                                results->link)
                   : nullptr;
    }
    if (results->class_count > 2) {
        return sql_format(
            arena, "the probability of each of %s classes (%s)%s%s%s",
            FORMAT_COUNT(results->class_count), list_names(results, CLASS_NAMES),
            results->positive ? "; the positive one is " : "", results->positive,
            is_linear ? "; the difference between two classes' coefficients is in log-odds" : "");
    }
    return sql_format(arena, "the probability of the class %s%s", results->positive,
                      is_linear ? "; coefficients are in log-odds" : "");
}

static const char *describe_grid(const SearchResults *results) {
    return results_query_text(
        results,
        "SELECT printf('%%,d point%%s: %%s%%s; the best is picked by %%s', points, "
        "iif(points = 1, '', 's'), group_concat(text, ', '), "
        "iif(failed, printf('; %%,d could not be fitted', failed), ''), %Q) "
        "FROM (SELECT count(*) AS points, sum(%s IS NULL) AS failed, "
        "printf(iif(min(value) < max(value), '%%s from %%s to %%s', '%%s %%s'), key, "
        "kfold_format(min(value)), kfold_format(max(value))) AS text "
        "FROM search, json_each(params) p GROUP BY key ORDER BY min(p.id))",
        results->metric, results->loss);
}

/* Beside the loss are the errors that have an interval, and the scores that could have picked the
 * best point. A search has no baseline for RMSE, so that comes from the baseline's MSE. */
static const Rows *query_points(const SearchResults *results) {
    const Rows *lists = results_query(
        results,
        "WITH shown(expression, baseline) AS (SELECT printf('\"%%w\"', name), 'NULL' "
        "FROM parameters WHERE rowid = 1 OR value_count > 1 "
        "UNION ALL SELECT printf('%%s, max(0, %%s - 1.96 * %%s) AS low, %%s + 1.96 * %%s AS high', "
        "name, name, coalesce(se, 'NULL'), name, coalesce(se, 'NULL')), "
        "coalesce(baseline, 'NULL') || ', NULL, NULL' FROM metrics WHERE name = %Q "
        "UNION ALL SELECT name, coalesce(iif(metric = 'rmse', (SELECT 'sqrt(' || baseline || ')' "
        "FROM metrics WHERE metric = 'mse'), baseline), 'NULL') FROM metrics "
        "WHERE iif(larger_is_better, picks_best, statistic = 'pooled' AND low NOT NULL)) "
        "SELECT group_concat(expression) AS columns, group_concat(baseline) AS baselines FROM "
        "shown",
        results->loss);
    return results_query(results,
                         "SELECT 'best' AS point, %s FROM search WHERE best "
                         "UNION ALL SELECT 'one SE', %s FROM search WHERE best_1se "
                         "UNION ALL SELECT %Q, %s FROM search WHERE best",
                         rows_get_text(lists, 0, "columns"), rows_get_text(lists, 0, "columns"),
                         results->has_classes ? "commonest class" : "the mean",
                         rows_get_text(lists, 0, "baselines"));
}

static const char *describe_expected_error(const SearchResults *results) {
    Arena *arena = results->scratch;
    const char *rmse =
        isnan(results->corrected_rmse)
            ? ""
            : sql_format(arena, "rmse %s and ", FORMAT_NUMBER(results->corrected_rmse));
    return sql_format(arena,
                      "On new rows, expect %s%s %s. That allows for having picked the best %s.",
                      rmse, results->loss, FORMAT_NUMBER(results->corrected_loss),
                      results->is_comparison ? "candidate" : "point");
}

static void add_points(const SearchResults *results, Summary *summary) {
    summary->points = query_points(results);
    summary->points_note = sql_format(
        results->scratch,
        "Errors are on held-out rows; low and high are a 95%% interval for %s. "
        "\"One SE\" is the simplest model within one standard error of the best, and %s.",
        results->loss,
        results->has_classes ? "\"commonest class\" always answers that, "
                               "with the classes' shares as its probabilities"
                             : "\"the mean\" always predicts the training mean");
}

static void add_candidates(const SearchResults *results, Summary *summary) {
    summary->points = comparison_query_candidates(
        results, results->has_classes ? "loss AS log_loss, accuracy, auc_mean, gap_lo, gap_hi"
                                      : "rmse, mae, r2, gap_lo, gap_hi");
    summary->points_note = sql_format(
        results->scratch,
        "Errors are on held-out rows; gap_lo and gap_hi are a 95%% interval for how far %s "
        "is behind the best one's, allowing for the number of candidates. The baseline ignores the "
        "features.",
        results->ranking_metric);
    comparison_add_conclusion(results, &summary->conclusion);
    results_add_sentences(
        results, &summary->notes,
        "SELECT printf('The candidate \"%%s\" could not be fitted: %%s', name, search_notes) "
        "FROM candidates WHERE loss IS NULL");
    add_fact(summary, "Model",
             sql_format(results->scratch, "%s, with %s%s", results->learner_title,
                        names_equal(rows_get_text(results->best, 0, "kind"), "ensemble")
                            ? "the weights "
                            : "",
                        describe_point(results, "best")));
}

bool summarise_search(const SearchResults *results, Summary *summary) {
    Arena *arena = results->scratch;
    const char *kind = results->is_comparison ? "Comparison" : results->learner_title;
    *summary = (Summary){
        .title = sql_format(arena, "%s: %s", escape_text(kind, arena), describe_subject(results)),
        .headline = isnan(results->corrected_loss) ? nullptr : describe_expected_error(results),
        .conclusion.arena = arena,
        .notes.arena = arena};
    (results->is_comparison ? add_candidates : add_points)(results, summary);
    add_fact(summary, "Predicts", describe_prediction(results));
    add_rows_and_columns(results, summary);
    add_fact(summary, "Split", describe_split(results));
    add_fact(summary, "Grid", results->is_comparison ? nullptr : describe_grid(results));
    add_coefficients_and_notes(results, rows_get_text(results->best, 0, "search_notes"), summary);
    return results_ok(results);
}

/* Lists the columns of `row` that are a search's pooled scores. */
static const char *list_scores(const SearchResults *results, const Rows *row) {
    const Rows *names = results_query(
        results, "SELECT 'corrected_rmse' AS name UNION ALL SELECT 'corrected_loss' UNION ALL "
                 "SELECT DISTINCT name FROM cv_metrics WHERE picks_best");
    const char *text = "";
    for (size_t i = 0; i < names->count; i++) {
        const char *name = rows_get_text(names, i, "name");
        double score = rows_get_number(row, 0, name);
        if (!isnan(score)) {
            text = list_append(results->scratch, text, "%s %s", name, FORMAT_NUMBER(score));
        }
    }
    return text;
}

/* The model becomes the only row of `search`. Calling kfold_has_coefficients first lets the
 * extension reject an invalid model. */
static void add_model(SearchResults *results, const char *model, Summary *summary) {
    results_query(results, "SELECT kfold_has_coefficients(%Q)", model);
    results_query(results,
                  "CREATE TABLE search AS SELECT 1 AS best, model, json_extract(model, '$.params') "
                  "AS params, json_extract(model, '$.learner') AS name FROM (SELECT %Q AS model)",
                  model);
    results->class_count = results_query(results, "%s", CLASS_NAMES)->count;
    summary->title = results_query_text(
        results, "SELECT printf('%%s: %%s in %%s', coalesce((SELECT title FROM cv_learners "
                 "WHERE learner = search.name), name), json_extract(model, '$.search.target'), "
                 "json_extract(model, '$.search.source')) FROM search");
    add_fact(summary, "Predicts",
             results_query_text(results,
                                "SELECT iif(%d, 'the probabilities of the classes ' || %Q, "
                                "iif(json_type(model, '$.errors') IS NULL, 'a number', "
                                "'a number, with a range')) FROM search",
                                results->class_count > 0, list_names(results, CLASS_NAMES)));
    add_fact(summary, "Features",
             list_names(results, "SELECT DISTINCT json_extract(value, '$.name') AS name "
                                 "FROM json_each(" BEST_MODEL ", '$.features')"));
    add_fact(summary, "Settings", describe_point(results, "best"));
}

bool summarise_model(sqlite3 *db, const NamedTable *table, Summary *summary, Arena *arena) {
    bool has_best = relation_has_column(table, "best");
    const Rows *row =
        rows_query(db, arena,
                   "SELECT *, model AS kfold_model, %s AS kfold_is_best FROM %s "
                   "WHERE model NOT NULL %s LIMIT 2",
                   has_best ? "best" : "NULL", table->sql, has_best ? "ORDER BY best DESC" : "");
    if (!row || row->count == 0) {
        return FAIL(arena->error, "the column model of %s is empty; store a search's best row",
                    FORMAT_EXCERPT(table->sql));
    }
    *summary = (Summary){.notes.arena = arena};
    if (row->count > 1 &&
        (!rows_get_flag(row, 0, "kfold_is_best") || rows_get_flag(row, 1, "kfold_is_best"))) {
        notes_add(&summary->notes, "The table has several models, and this is the first.");
    }
    SearchResults results = {.arena.error = arena->error, .scratch = arena};
    (void)results_open(&results);
    add_model(&results, rows_get_text(row, 0, "kfold_model"), summary);
    add_fact(summary, "Scores", list_scores(&results, row));
    add_coefficients_and_notes(&results, rows_get_text(row, 0, "search_notes"), summary);
    results_clear(&results);
    return results_ok(&results);
}
