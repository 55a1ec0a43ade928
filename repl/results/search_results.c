#include "results/search_results.h"

#include <string.h>

#include "results/comparison.h"
#include "results/latest.h"
#include "sql/hint.h"
#include "sql/profile.h"
#include "util/tokens.h"
#include "view/activity.h"
#include "view/numbers.h"
#include "view/visible.h"

/* Columns of the search itself, so requesting one reruns it. */
static const Parts PARTS_OF_THE_CALL = PART_EVERY_POINT | PART_STATISTICS;

/* A name resolves to these empty tables until a table of that name is created in `main`. */
static const char OPTIONAL_TABLES[] =
    "ATTACH ':memory:' AS absent; CREATE TABLE absent.digests(name, digest); "
    "CREATE TABLE absent.misses(label, observed, predicted); CREATE TABLE absent.timeline(time); "
    "CREATE TABLE absent.units(name); CREATE TABLE absent.confusion(observed, predicted, rows); "
    "CREATE TABLE absent.importance(feature, share); CREATE TABLE absent.thresholds(threshold)";

void results_clear(SearchResults *results) {
    arena_free(&results->arena);
    *results = (SearchResults){.arena = results->arena, .scratch = results->scratch};
}

static void close_database(void *work) {
    (void)sqlite3_close_v2(work);
}

static void format_number(sqlite3_context *context, [[maybe_unused]] int count,
                          sqlite3_value **arguments) {
    sqlite3_result_text(context, FORMAT_NUMBER(get_stored_number(arguments[0])), -1,
                        SQLITE_TRANSIENT);
}

bool results_open(SearchResults *results) {
    results_clear(results);
    sqlite3 *work = nullptr;
    int status = sqlite3_open(":memory:", &work);
    results->work = arena_adopt(&results->arena, work, close_database);
    if (!results->work || status != SQLITE_OK || profile_register(work) != SQLITE_OK ||
        sqlite3_exec(work, OPTIONAL_TABLES, nullptr, nullptr, nullptr) != SQLITE_OK ||
        sqlite3_create_function(work, "kfold_format", 1, SQLITE_UTF8, nullptr, format_number,
                                nullptr, nullptr) != SQLITE_OK) {
        return FAIL_MEMORY(results->arena.error);
    }
    activity_watch(work, true);
    (void)sqlite3_db_config(work, SQLITE_DBCONFIG_DQS_DML, false, nullptr);
    return true;
}

const Rows *results_query(const SearchResults *results, const char *format, ...) {
    static const Rows no_rows;
    const char *sql;
    FORMAT_ARGUMENTS(sql, results->scratch, format);
    const Rows *rows = rows_query(results->work, results->scratch, "%s", sql);
    return rows ? rows : &no_rows;
}

const char *results_query_text(const SearchResults *results, const char *format, ...) {
    const char *sql;
    FORMAT_ARGUMENTS(sql, results->scratch, format);
    const Rows *rows = results_query(results, "%s", sql);
    return rows->count ? escape_text(datum_as_text(rows->cells[0]), results->scratch) : "";
}

void results_add_sentences(const SearchResults *results, Notes *sentences, const char *format,
                           ...) {
    const char *sql;
    FORMAT_ARGUMENTS(sql, results->scratch, format);
    const Rows *rows = results_query(results, "%s", sql);
    for (size_t i = 0; i < rows->count; i++) {
        notes_add(sentences,
                  escape_text(datum_as_text(rows_get_cell(rows, i, 0)), results->scratch));
    }
}

bool results_has_rows(const SearchResults *results, const char *table) {
    return results_query(results, "SELECT 1 FROM %s LIMIT 1", table)->count > 0;
}

bool results_copy(const SearchResults *results, sqlite3 *db, const char *table, const char *format,
                  ...) {
    Arena arena = {.error = results->arena.error};
    const char *sql;
    FORMAT_ARGUMENTS(sql, &arena, format);
    const Rows *rows = rows_query(db, &arena, "%s", sql);
    bool is_copied = rows && rows_store(rows, results->work, table, &arena);
    arena_free(&arena);
    return is_copied;
}

/* Returns the requested hidden columns of the search `function`, as SQL; "" if it is no search. */
static const char *format_hidden_columns(const SearchResults *results, const char *function,
                                         Parts parts) {
    return results_query_text(
        results,
        "SELECT group_concat(iif((name IN ('model', 'scores') AND NOT %d) OR "
        "(is_staged AND (is_statistic OR name IN ('model', 'nonzero'))), "
        "printf('CASE WHEN best THEN %%s END AS %%s', name, name), name)) FROM "
        "(SELECT name, is_staged, name IN ('df', 'aic', 'bic') OR name GLOB 'train_*' "
        "AS is_statistic FROM (SELECT 'cv_' || learner AS function, is_staged FROM cv_learners "
        "WHERE function = lower(%Q) LIMIT 1) CROSS JOIN pragma_table_xinfo(function) "
        "WHERE hidden AND name NOT GLOB 'arg_*') WHERE %d OR NOT is_statistic",
        parts & PART_EVERY_POINT, function, parts & PART_STATISTICS);
}

/* `tokens` are those of `call`, and start with a name and an opening bracket. */
static bool run_search(SearchResults *results, sqlite3 *db, const char *call, const Token *tokens,
                       Parts parts) {
    Error *error = results->arena.error;
    const Token *closing = find_matching_bracket(tokens + 1, 1);
    results->is_comparison = token_is_word(tokens, "cv_compare");
    results->parts = results->is_comparison ? PARTS_OF_THE_CALL : PART_BASIC;
    const char *hidden =
        results->is_comparison
            ? "model, scores"
            : format_hidden_columns(results, token_get_name(tokens, results->scratch), parts);
    if (!*hidden || closing->kind == TOKEN_END || closing[1].kind != TOKEN_END) {
        return FAIL(error, "\"%s\" is not a search; give one call such as cv_ridge('seals', 'age')",
                    FORMAT_EXCERPT(call));
    }
    if (!results_copy(results, db, results->is_comparison ? "candidates" : "search",
                      "SELECT *, %s FROM %s", hidden, call)) {
        add_quoting_hint(call, error);
        return false;
    }
    return latest_get_search() || FAIL_MEMORY(error);
}

/* Creates the tables `about` and `columns` for the search that has just run. */
static bool describe_call(SearchResults *results, sqlite3 *db, const char *call) {
    const LatestSearch *latest = latest_get_search();
    const char *const *given = latest->arguments, *comparison_columns = "";
    results->key = sql_format(&results->arena, "%s", latest->call);
    const char *options =
        results->is_comparison ? comparison_get_options(results, given[OPTIONS]) : given[OPTIONS];
    const char *arguments = sql_format(results->scratch, "%s, %s, %s, %s", given[SOURCE],
                                       given[TARGET], given[FOLDS], options);
    if (results->is_comparison) {
        comparison_columns =
            sql_format(results->scratch,
                       ", %s AS used_rows, (SELECT lower(value) FROM json_each(%s)"
                       " WHERE lower(key) = 'metric') AS ranking_metric",
                       comparison_get_row_count_sql(results, arguments), given[OPTIONS]);
    }
    return results_copy(results, db, "about",
                        "SELECT %Q AS call, %Q AS function, %s AS source, %s AS target, "
                        "%s AS folds, %s AS options%s",
                        call, latest->function, given[SOURCE], given[TARGET], given[FOLDS], options,
                        comparison_columns) &&
           results_copy(results, db, "columns", "SELECT * FROM cv_columns(%s)", arguments);
}

/* The losses are the metrics with a standard error. A search has the columns of all its learner's
 * losses, and fills those of an optional one only if it is in use. */
static const char *find_loss(SearchResults *results, const char *learner, const char *loss) {
    const Rows *losses =
        rows_query(results->work, &results->arena,
                   "SELECT metric FROM cv_metrics WHERE learner = %Q AND statistic = 'se' "
                   "AND metric IN (SELECT name FROM pragma_table_info('search'))",
                   learner);
    for (size_t i = 1; losses && i < losses->count; i++) {
        const char *name = rows_get_text(losses, i, "metric");
        const char *filled = sql_format(&results->arena, "search WHERE \"%w\" NOT NULL", name);
        loss = filled && results_has_rows(results, filled) ? name : loss;
    }
    return loss;
}

/* cv_learners lacks the ensemble, and any learner saved by a later kfold. A learner with the same
 * loss is substituted. */
static bool read_learner(SearchResults *results) {
    Arena *arena = &results->arena;
    const Rows *learner = rows_query(
        results->work, arena,
        "SELECT learner, CASE function WHEN 'cv_' || learner THEN title "
        "WHEN 'cv_ensemble' THEN 'Ensemble' ELSE function END AS title, predicts, "
        "loss, link, is_staged, function = 'cv_' || learner AS is_known FROM (%s), cv_learners l"
        " WHERE l.loss IN (SELECT name FROM pragma_table_info('search')) OR (is_known AND %d) "
        "ORDER BY is_known DESC LIMIT 1",
        results->is_comparison ? "SELECT 'cv_' || learner AS function FROM search"
                               : "SELECT function FROM about",
        results->is_comparison);
    const char *name = rows_get_text(learner, 0, "learner");
    if (!*name) {
        return FAIL(arena->error, "the kept search has lost its scores; keep it again");
    }
    results->learner_title = rows_get_text(learner, 0, "title");
    results->loss = results->is_comparison
                        ? results->loss
                        : find_loss(results, name, rows_get_text(learner, 0, "loss"));
    results->link = rows_get_text(learner, 0, "link");
    results->has_classes = names_equal(rows_get_text(learner, 0, "predicts"), "class");
    results->is_staged = rows_get_flag(learner, 0, "is_staged");
    results_query(results,
                  "CREATE TABLE metrics AS SELECT *, like_mean, "
                  "max(name) FILTER (WHERE statistic = 'se') OVER m AS se, "
                  "max(name) FILTER (WHERE statistic = 'sd') OVER m AS sd, "
                  "max(name) FILTER (WHERE statistic = 'low') OVER m AS low, "
                  "max(name) FILTER (WHERE statistic = 'high') OVER m AS high, "
                  "max(name) FILTER (WHERE statistic = 'baseline') OVER m AS baseline "
                  "FROM cv_metrics WHERE learner = %Q "
                  "AND name IN (SELECT name FROM pragma_table_info('search')) "
                  "AND (metric = %Q OR (statistic <> 'se' AND metric NOT IN (SELECT metric FROM "
                  "cv_metrics WHERE statistic = 'se' AND metric <> 'mse'))) "
                  "WINDOW m AS (PARTITION BY metric) ORDER BY rowid",
                  name, results->loss);
    /* Counts that span a wide range, as those of trees do, are on a log scale too. */
    results_query(results,
                  "CREATE TABLE parameters AS SELECT key AS name, count(DISTINCT value) AS "
                  "value_count, max(iif(best, value, NULL)) AS best_value, key NOT IN "
                  "(SELECT parameter FROM cv_learners WHERE learner = %Q AND scale <> 'log') "
                  "OR min(value) BETWEEN 1 AND max(value) / 50.0 AS is_log FROM search, "
                  "json_each(params) p GROUP BY key ORDER BY value_count = 1, min(p.id)",
                  name);
    return results_has_rows(results, "parameters") ||
           FAIL(arena->error, "the kept search has lost its params; keep it again");
}

/* Columns that end in _sql are SQL literals. `folds_sql` reproduces the search's split, without
 * protecting it again. They precede the columns of `search`, which a saved table could name alike.
 */
static const Rows *read_best_row(SearchResults *results) {
    return rows_query(
        results->work, &results->arena,
        "SELECT call, '' || source AS source, '' || target AS target, "
        "quote(source) AS source_sql, quote(target) AS target_sql, quote(options) AS options_sql, "
        "(SELECT quote(CASE WHEN folds IS NULL OR json_type(model, '$.search.folds') = 'object' "
        "THEN json_set(coalesce(folds, '{}'), '$.independent', 1) "
        "WHEN lower(folds) IN ('loo', 'loo_hat') THEN json_object('k', folds, 'independent', 1) "
        "WHEN folds = CAST(folds AS REAL) "
        "THEN json_object(iif(0 + folds < 1, 'test', 'k'), 0 + folds, 'independent', 1) "
        "ELSE folds END) FROM (SELECT json_extract(model, '$.search.folds') AS folds)) "
        "AS folds_sql, coalesce((SELECT sum(json_extract(value, '$.n')) FROM json_each(scores) "
        "WHERE json_extract(value, '$.repeat') = 1), n) AS tested, scores NOT NULL AS has_folds, "
        "(SELECT count(DISTINCT json_extract(value, '$.name')) FROM json_each(model, "
        "'$.features')) AS features, "
        "coalesce(json_array_length(model, '$.classes'), 0) AS class_count, "
        "json_extract(model, '$.kind') AS kind, "
        "coalesce(lower(json_extract(model, '$.search.options.metric')), %Q) AS metric, "
        "json_extract(model, '$.search.options.missing') AS missing, "
        "json_extract(model, '$.search.folds.time') AS time, "
        "json_extract(model, '$.search.folds.time') NOT NULL AS is_timed, "
        "'' || %s AS positive_label, search.* FROM about, search WHERE best",
        results->loss, results->has_classes ? "positive" : "NULL");
}

/* Sets the members of `results` that derive from its tables. */
static bool read_properties(SearchResults *results) {
    if (results->is_comparison && !comparison_choose(results)) {
        return false;
    }
    if (results_query(results, "SELECT 1 FROM about, search WHERE best")->count != 1) {
        return FAIL(
            results->arena.error,
            "the kept search has been changed, and no longer has one best row; keep it again");
    }
    if (!read_learner(results)) {
        return false;
    }
    results_add_missing_notes(results);
    results->best = read_best_row(results);
    Datum positive = rows_find_cell(results->best, 0, "positive_label");
    results->positive = positive.type == SQLITE_TEXT ? positive.bytes : nullptr;
    results->class_count = (size_t)fmax(rows_get_number(results->best, 0, "class_count"), 0);
    results->metric = rows_get_text(results->best, 0, "metric");
    /* Searches saved by earlier releases lack these columns. */
    const Rows *winner =
        rows_query(results->work, &results->arena, "SELECT * FROM about, %s WHERE best",
                   results->is_comparison ? "candidates" : "search");
    const char *metric = rows_get_text(winner, 0, "ranking_metric");
    results->ranking_metric = *metric ? metric : results->loss;
    results->corrected_loss = rows_get_number(winner, 0, "corrected_loss");
    results->corrected_rmse = rows_get_number(winner, 0, "corrected_rmse");
    return results_ok(results);
}

static bool load_results(SearchResults *results, sqlite3 *db, const char *name, Parts parts) {
    Arena *scratch = results->scratch;
    const LatestSearch *latest = latest_get_search();
    if (!name && !latest) {
        return FAIL(scratch->error,
                    "no search has run yet; "
                    "give a call such as cv_ridge('seals', 'age'), or a table made by .keep");
    }
    const char *loaded_call = rows_get_text(results->best, 0, "call");
    bool is_loaded = results->key && latest && strcmp(latest->call, results->key) == 0 &&
                     (!name || strcmp(name, loaded_call) == 0);
    name = name ? name : latest->call;
    const char *call = sql_format(scratch, "%s", is_loaded ? loaded_call : name);
    const Token *tokens = call ? tokenize(call, scratch) : nullptr;
    if (!tokens) {
        return false;
    }
    if (tokens->kind != TOKEN_WORD || !token_is_symbol(tokens + 1, '(')) {
        return results_open(results) && results_read_saved(results, db, call) &&
               read_properties(results);
    }
    double version =
        rows_get_number(rows_query(db, scratch, "PRAGMA data_version"), 0, "data_version");
    if (!is_loaded || results->data_version != version ||
        (parts & ~results->parts & PARTS_OF_THE_CALL)) {
        if (!results_open(results) || !run_search(results, db, call, tokens, parts) ||
            !describe_call(results, db, call) || !read_properties(results)) {
            return false;
        }
        results->data_version = version;
    }
    results_add_parts(results, db, parts);
    return results_ok(results);
}

bool results_load(SearchResults *results, sqlite3 *db, const char *name, Parts parts) {
    bool is_loaded = load_results(results, db, name, parts);
    if (!is_loaded) {
        results_clear(results);
    }
    return is_loaded;
}
