/* The result tables computed by refitting the best point's folds. */
#include "results/search_results.h"
#include "sql/profile.h"
#include "util/tokens.h"
#include "view/output.h"

constexpr int FIT_SAMPLE = 3000;
constexpr int SPLITS_SAMPLE = 150;
constexpr int MAX_REPEATS_SHOWN = 30;
constexpr int PROBABILITY_BINS = 500;
constexpr int MAX_MISSES = 5;
constexpr int MAX_TIMES = 1000;
constexpr int PAGE_ROWS = 10000;

/* Returns the SQL of the table `fit`. */
static const char *format_fit_sql(const SearchResults *results) {
    Arena *arena = results->scratch;
    if (!results->has_classes) {
        return sql_format(
            arena, "SELECT observed, predicted FROM held_out WHERE %s",
            format_sample_sql(FIT_SAMPLE, rows_get_number(results->best, 0, "tested"), arena));
    }
    if (results->positive) {
        return sql_format(
            arena,
            "SELECT avg(predicted) AS predicted, count(*) AS rows, sum(observed) AS positives "
            "FROM held_out GROUP BY round(predicted * %d) ORDER BY 1",
            PROBABILITY_BINS);
    }
    return sql_format(
        arena,
        "WITH bins AS MATERIALIZED "
        "(SELECT key AS class, avg(value) AS predicted, count(*) AS rows, "
        "sum(observed_class = key) AS positives FROM held_out, json_each(probabilities) "
        "GROUP BY key, round(value * %d)) "
        "SELECT * FROM bins WHERE class IN "
        "(SELECT class FROM bins GROUP BY class ORDER BY sum(positives) DESC, class LIMIT %d) "
        "ORDER BY 1, 2",
        PROBABILITY_BINS, COLOUR_COUNT);
}

/* Creates the table `held_out`, a page of rows at a time. Only the first repeat is read. With a
 * time split, `row_id` is the time. */
static void read_held_out(const SearchResults *results, sqlite3 *db, const char *options) {
    const Rows *best = results->best;
    if (rows_get_flag(best, 0, "is_timed")) {
        options = sql_format(results->scratch, "json_set(%s, '$.key', %Q)", options,
                             rows_get_text(best, 0, "time"));
    }
    const char *columns = !results->has_classes ? "row_id, position, observed, predicted"
                          : results->positive   ? "observed_class, class, observed, predicted"
                                                : "observed_class, class, probabilities";
    Arena statement_arena = {.error = results->arena.error};
    sqlite3_stmt *statement =
        sql_prepare(db, &statement_arena, "SELECT %s FROM cv_predict(%Q, %s, NULL, %s) LIMIT %.0f",
                    columns, rows_get_text(best, 0, "model"), rows_get_text(best, 0, "source_sql"),
                    options, rows_get_number(best, 0, "tested"));
    results_query(results, "BEGIN");
    results_query(results, "CREATE TABLE held_out(%s)", columns);
    for (bool has_more = results_ok(results); has_more;) {
        Arena page_arena = {.error = results->arena.error};
        const Rows *page = rows_fetch(statement, PAGE_ROWS, &page_arena);
        has_more = page && rows_append(page, results->work, "held_out", &page_arena) &&
                   page->count == PAGE_ROWS;
        arena_free(&page_arena);
    }
    arena_free(&statement_arena);
    results_query(results, "COMMIT");
}

/* Adds nothing if the held-out rows' times cannot be parsed without the rest of their column. */
static void add_timeline(const SearchResults *results) {
    const char *name = "row_id";
    TypedTable times = {.relation = {"(SELECT row_id FROM held_out)", &name, 1}};
    if (!read_column_types(results->work, &times, results->scratch) || times.types->type_error ||
        times.types->value_format.kind == COLUMN_TEXT) {
        return;
    }
    results_query(
        results,
        "CREATE TABLE timeline AS SELECT avg(time) AS time, %d AS is_date, count(*) AS rows, "
        "avg(observed) AS observed, avg(predicted) AS predicted "
        "FROM (SELECT *, max(rank) OVER () AS time_count FROM "
        "(SELECT *, dense_rank() OVER (ORDER BY time) AS rank FROM "
        "(SELECT %s AS time, observed, predicted FROM held_out) WHERE time NOT NULL)) "
        "GROUP BY (rank - 1) / ((time_count - 1) / %d + 1) ORDER BY 1",
        times.types->value_format.kind == COLUMN_DATES,
        format_number_sql(name, &times.types->value_format, results->scratch), MAX_TIMES);
}

/* Adds nothing unless the target is ln(column). The limit keeps an outlier's square finite. */
static void add_units(const SearchResults *results) {
    const Token *tokens = tokenize(rows_get_text(results->best, 0, "target"), results->scratch);
    if (tokens && token_is_word(tokens, "ln") && token_is_symbol(tokens + 1, '(') &&
        token_is_name(tokens + 2) && token_is_symbol(tokens + 3, ')') &&
        tokens[4].kind == TOKEN_END) {
        results_query(
            results,
            "CREATE TABLE units AS "
            "SELECT %Q AS name, rmse(o, p) AS rmse, mae(o, p) AS mae, r2(o, p) AS r2 FROM (SELECT "
            "exp(min(observed, 200)) AS o, exp(min(predicted, 200)) AS p FROM held_out)",
            token_get_name(tokens + 2, results->scratch));
    }
}

static void add_fit(const SearchResults *results, sqlite3 *db, const char *options) {
    bool is_timed = rows_get_flag(results->best, 0, "is_timed");
    read_held_out(results, db, options);
    results_query(results, "CREATE TABLE fit AS %s", format_fit_sql(results));
    if (results->has_classes) {
        results_query(results, "CREATE TABLE confusion AS SELECT observed_class AS observed, "
                               "class AS predicted, count(*) AS rows FROM held_out GROUP BY 1, 2");
    } else {
        results_query(
            results,
            "CREATE TABLE misses AS SELECT iif(%d OR typeof(row_id) = 'text', '', 'row ') || "
            "coalesce(row_id, position) AS label, observed, predicted FROM held_out "
            "ORDER BY abs(observed - predicted) DESC, position LIMIT %d",
            is_timed, MAX_MISSES);
        add_units(results);
        if (is_timed) {
            add_timeline(results);
        }
    }
    results_query(results, "DROP TABLE held_out");
}

void results_add_parts(SearchResults *results, sqlite3 *db, Parts requested) {
    static const char call[] = "SELECT * FROM cv_%s(%Q, %s, NULL, %s)";
    const Rows *best = results->best;
    const char *model = rows_get_text(best, 0, "model"),
               *source = rows_get_text(best, 0, "source_sql"),
               *target = rows_get_text(best, 0, "target_sql"),
               *options = rows_get_text(best, 0, "options_sql");
    /* The user has just run this search's SQL, so it is passed on as trusted. */
    const char *trusted_options = sql_format(
        results->scratch, "json_set(coalesce(%s, '{}'), '$.target', %s)", options, target);
    Parts missing = requested & ~results->parts;
    results->parts |= requested;
    if (missing & PART_FIT) {
        add_fit(results, db, trusted_options);
    }
    if (missing & PART_SPLITS) {
        long long rows = (long long)rows_get_number(best, 0, "n");
        results_copy(
            results, db, "splits",
            "SELECT position, repeat, fold FROM (SELECT (rowid - 1) %% %lld AS row_index, *"
            " FROM cv_folds(%s, %s, %s, %s) LIMIT %lld) WHERE row_index * %d %% %lld < %d",
            rows, source, target, rows_get_text(best, 0, "folds_sql"), options,
            rows * MAX_REPEATS_SHOWN, SPLITS_SAMPLE, rows, SPLITS_SAMPLE);
    }
    if ((missing & PART_IMPORTANCE) && rows_get_flag(best, 0, "has_folds")) {
        results_copy(results, db, "importance", call, "importance", model, source, trusted_options);
    }
    if ((missing & PART_THRESHOLDS) && results->positive) {
        results_copy(results, db, "thresholds", call, "thresholds", model, source, trusted_options);
    }
}
