/* bench FOLDER [TEXT]: times the cases whose names contain TEXT, each against another
 * query on the same table. The two take turns, and the fastest run of each counts. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/cases.h"
#include "bench/measure.h"
#include "bench/tables.h"

constexpr int RUNS = 5;

#define SEARCH(learner, source, folds, options)                                                    \
    "SELECT * FROM cv_" learner "('" source "', 'y', " folds ", NULL, '{" options "}')"
#define RIDGE SEARCH("ridge", "t", "10", "")
#define WITHOUT_CALENDAR SEARCH("ridge", "t", "10", "\"calendar\":false")
#define UNPROTECTED SEARCH("ridge", "t", "'{\"independent\":true}'", "")
#define WITH_MODEL "SELECT *, CASE WHEN best THEN model END FROM cv_ridge('t', 'y')"
#define FEW_TREES "{\"trees\":20,\"depth\":4}"
#define PREDICT(function) "SELECT sum(predicted) FROM " function "((SELECT model FROM fit), 't')"

typedef struct {
    const char *name;
    Shape shape;
    const char *sql;
    double max;          /* the ratio aimed at */
    const char *against; /* NULL for the scan */
} Case;

#define ON_BOTH(name, sql, max, ...)                                                               \
    {name ", 1,000,000 x 20", {TALL, __VA_ARGS__}, sql, max, nullptr}, {                           \
        name ", 100,000 x 100", {WIDE, __VA_ARGS__}, sql, max, nullptr                             \
    }

/* These time parsing: the search has one term for each column, as on plain numbers stored as text.
 */
#define FORMATTED(name, how)                                                                       \
    {"spelled " name ", 200,000 x 20",                                                             \
     {.rows = 200000, .numbers = 20, .as_text = true, .text_format = (how)},                       \
     WITHOUT_CALENDAR,                                                                             \
     1.5,                                                                                          \
     RIDGE}

static const Case CASES[] = {
    ON_BOTH("ridge", RIDGE, 0.5, ),
    {"ridge, 20,000 x 500", {WIDER}, RIDGE, 0.3, nullptr},
    {"ridge, 20,000 x 500, 64 KiB pages", {WIDER, .page_size = 65536}, RIDGE, 2.5, nullptr},
    ON_BOTH("5% missing", RIDGE, 1.75, .missing = 0.05),
    ON_BOTH("weights", SEARCH("ridge", "t", "10", "\"weights\":\"extra\""), 1.75,
            .has_extra = true),
    ON_BOTH("numbers as text", RIDGE, 1, .as_text = true),
    FORMATTED("-$1,234.56", FORMAT_AMOUNTS),
    FORMATTED("-1.234,56", FORMAT_COMMAS),
    FORMATTED("31/12/2020", FORMAT_DAYS),
    FORMATTED("12/31/20 9:05 PM", FORMAT_US_STAMPS),
    FORMATTED("2020-12-31 21:05:00+00", FORMAT_UTC_STAMPS),
    FORMATTED("31 Dec 2020 21:05", FORMAT_MONTH_NAMES),
    {"calendar terms of 20 dates, 200,000 x 20",
     {.rows = 200000, .numbers = 20, .as_text = true, .text_format = FORMAT_DAYS},
     RIDGE,
     0,
     WITHOUT_CALENDAR},
    ON_BOTH("through a view", SEARCH("ridge", "v", "10", ""), 1.75, ),
    ON_BOTH("group folds", SEARCH("ridge", "t", "'{\"group\":\"extra\"}'", ""), 1.75,
            .has_extra = true),
    ON_BOTH("time folds", SEARCH("ridge", "t", "'{\"time\":\"extra\"}'", ""), 1.75,
            .has_extra = true),
    {"5 categories of 80 levels, 500,000 x 15", {CATEGORIES}, RIDGE, 1, nullptr},
    {"those categories at lambda 0",
     {CATEGORIES},
     "SELECT * FROM cv_ridge('t', 'y', 10, 0)",
     2,
     RIDGE},
    {"those categories, not standardised",
     {CATEGORIES},
     SEARCH("ridge", "t", "10", "\"standardize\":false"),
     2,
     RIDGE},
    ON_BOTH("lasso", SEARCH("lasso", "t", "10", ""), 0.5, ),
    {"lasso, 20,000 x 500", {WIDER}, SEARCH("lasso", "t", "10", ""), 0.3, nullptr},
    {"100 folds, 100,000 x 100", {WIDE}, SEARCH("ridge", "t", "100", ""), 3, nullptr},
    {"5 repeats of 10 folds, 100,000 x 100",
     {WIDE},
     SEARCH("ridge", "t", "'{\"repeats\":5}'", ""),
     3,
     nullptr},
    {"loo_hat, 1,000,000 x 20", {TALL}, SEARCH("ridge", "t", "'loo_hat'", ""), 2.5, nullptr},
    ON_BOTH("model_predict", PREDICT("model_predict"), 1.25, ),
    ON_BOTH("cv_predict", PREDICT("cv_predict"), 2.5, ),
    {"ten times the folds, 100,000 x 100", {WIDE}, SEARCH("ridge", "t", "100", ""), 10, RIDGE},
    {"ten times the grid, 100,000 x 100",
     {WIDE},
     "SELECT * FROM cv_ridge('t', 'y', 10, grid_log(1e5, 1e-8, 1000))",
     10,
     RIDGE},
    {"protections, 1,000,000 x 20", {TALL}, RIDGE, 1.1, UNPROTECTED},
    {"protections, 100,000 x 100", {WIDE}, RIDGE, 1.1, UNPROTECTED},
    {"protections, 2 classes, 100,000 x 30", {MEDIUM, .classes = 2}, RIDGE, 1.1, UNPROTECTED},
    {"protections, categories, 500,000 x 15", {CATEGORIES}, RIDGE, 1.1, UNPROTECTED},
    {"protections, dates, 200,000 x 20",
     {.rows = 200000, .numbers = 20, .as_text = true, .text_format = FORMAT_DAYS},
     RIDGE,
     1.1,
     UNPROTECTED},
    {"with the best model, 1,000,000 x 20", {TALL}, WITH_MODEL, 1.1, RIDGE},
    {"with the best model, 100,000 x 100", {WIDE}, WITH_MODEL, 1.1, RIDGE},
    {"deciding: the best model with its ranges, 100,000 x 30",
     {MEDIUM},
     WITH_MODEL,
     1.1,
     "SELECT *, CASE WHEN best THEN nonzero END FROM cv_ridge('t', 'y')"},
    {"deciding: cv_importance, 100,000 x 30",
     {MEDIUM},
     "SELECT * FROM cv_importance((SELECT model FROM fit), 't')",
     3,
     RIDGE},
    {"deciding: cv_compare, 100,000 x 30",
     {MEDIUM},
     "SELECT * FROM cv_compare('t', 'y', 10, "
     "'[\"ridge\",\"lasso\",{\"learner\":\"boost\",\"grid\":" FEW_TREES "}]')",
     1,
     RIDGE ";" SEARCH("lasso", "t", "10", "") "; SELECT * FROM cv_boost('t', 'y', 10, '" FEW_TREES
                                              "')"},
};

/* Predictions are written to a copy of the table. */
static void bench_update(const char *directory) {
    static const char call[] =
        "cv_predict((SELECT model FROM fit), 'u') q WHERE q.row_id = u.rowid";
    sqlite3 *db =
        open_with_extension(get_table_file(directory, (Shape){.rows = 100000, .numbers = 20}));
    char *correlated = sqlite3_mprintf("UPDATE u SET p = (SELECT predicted FROM %s)", call),
         *joined = sqlite3_mprintf("UPDATE u SET p = q.predicted FROM %s", call);
    (void)time_query(db,
                     "CREATE TEMP TABLE fit AS SELECT model FROM cv_ridge('t', 'y') WHERE best");
    (void)time_query(db, "CREATE TEMP TABLE u AS SELECT *, 0.5 AS p FROM t");
    double kfold_time = INFINITY, other = INFINITY;
    for (int run = 0; run < RUNS; run++) {
        other = fmin(other, time_query(db, joined));
        kfold_time = fmin(kfold_time, time_query(db, correlated));
    }
    report("UPDATE with a subquery, 100,000 x 20", kfold_time, "UPDATE ... FROM", other, 3);
    sqlite3_free(correlated);
    sqlite3_free(joined);
    check(db, sqlite3_close(db));
}

static void run_case(const Case *bench, const char *directory) {
    sqlite3 *db = open_with_extension(get_table_file(directory, bench->shape));
    Shape plain = bench->shape;
    plain.text_format = FORMAT_PLAIN;
    bool is_formatted = strstr(bench->name, "spelled");
    sqlite3 *other_db = is_formatted ? open_with_extension(get_table_file(directory, plain)) : db;
    char *scan = scan_sql(bench->shape);
    if (strstr(bench->sql, "FROM fit")) {
        (void)time_query(
            db, "CREATE TEMP TABLE fit AS SELECT model FROM cv_ridge('t', 'y') WHERE best");
    }
    double kfold_time = INFINITY, other = INFINITY;
    for (int run = 0; run < RUNS; run++) {
        other = fmin(other, time_query(other_db, bench->against ? bench->against : scan));
        kfold_time = fmin(kfold_time, time_query(db, bench->sql));
    }
    const char *against = bench->against ? "the search" : "the scan";
    report(bench->name, kfold_time, other_db == db ? against : "plain numbers as text", other,
           bench->max);
    sqlite3_free(scan);
    check(other_db, other_db == db ? SQLITE_OK : sqlite3_close(other_db));
    check(db, sqlite3_close(db));
}

int main(int count, char **arguments) {
    if (count < 2) {
        (void)fprintf(stderr, "usage: bench FOLDER [TEXT]\n");
        return EXIT_FAILURE;
    }
    const char *directory = arguments[1], *expected = count > 2 ? arguments[2] : "";
    report_header();
    if (strstr(".import", expected)) {
        bench_import(directory);
    }
    for (size_t i = 0; i < sizeof CASES / sizeof *CASES; i++) {
        if (strstr(CASES[i].name, expected)) {
            run_case(&CASES[i], directory);
        }
    }
    if (strstr("UPDATE", expected)) {
        bench_update(directory);
    }
    if (strstr("spill", expected)) {
        bench_spill(directory);
    }
    if (strstr("words", expected)) {
        bench_words(directory);
    }
    if (strstr("interrupts", expected)) {
        bench_interrupts(directory);
    }
    bench_peers(directory, expected);
    return EXIT_SUCCESS;
}
