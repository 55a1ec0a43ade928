/* Moments tables, made by the engine 'sqlite'. Each is held to the search of the same rows. */
#include "support/test.h"

#define METRIC_COLUMNS                                                                             \
    "lambda, mse, rmse, r2, rmse_mean, rmse_sd, r2_mean, r2_sd, n, best, best_1se"
#define HIDDEN "mse_se, baseline_mse, train_mse, df, nonzero, aic"

/* The table t, with all that a search must cope with, and its first rows as the sample s. */
static void create_table() {
    create_counter(600);
    query(
        "CREATE TABLE t AS SELECT *, 3 * a + coalesce(b, 0) + (colour = 'red') + noise() AS y "
        "FROM (SELECT i AS id, i %% 5 AS fold, i %% 37 AS shop, (i %% 7) / 2.0 AS w, "
        "noise() AS a, iif(i %% 11, 5 + noise(), NULL) AS b, "
        "iif(i %% 4, i %% 13, 'n/a') AS c, date('2020-01-01', (i * i %% 700) || ' days') AS seen, "
        "printf('%%d:%%02d:00', 10 + i %% 9, i %% 60) AS clock, "
        "CASE WHEN i > 500 AND i %% 3 = 0 THEN 'late' WHEN i %% 17 = 0 THEN ' RED.' "
        "WHEN i %% 19 = 0 THEN NULL WHEN i %% 23 = 0 THEN 7 WHEN i %% 3 THEN 'red' ELSE 'blue' END "
        "AS colour, iif(i %% 6 < 2, 'f', 'm') AS sex, iif(i > 300 AND i %% 5 = 2, i, 0.1) AS rare "
        "FROM n);"
        "UPDATE t SET y = NULL WHERE id %% 97 = 0;"
        "CREATE TABLE s AS SELECT * FROM t LIMIT 200");
}

static const char *format_moments_query(const char *table, const char *folds, const char *options) {
    return query("SELECT moments_sql('sqlite', %Q, 's', 'y', %s, %Q)", table, folds, options);
}

static void make_moments(const char *folds, const char *options) {
    query("DROP TABLE IF EXISTS m; CREATE TABLE m AS %s",
          format_moments_query("t", folds, options));
}

static void assert_same_models(const char *aggregated, const char *local) {
    const char *terms = "SELECT estimate, standardized FROM %s s, model_coef(s.model) WHERE best";
    const char *names = "SELECT term FROM %s s, model_coef(s.model) WHERE best";
    const char *rows = "SELECT predicted FROM %s s, model_predict(s.model, 't') WHERE best";
    assert_same_rows(format(names, aggregated), format(names, local));
    assert_matches(format(terms, aggregated), format(terms, local), 1e-8);
    assert_matches(format(rows, aggregated), format(rows, local), 1e-8);
}

static void assert_same_search(const char *learner, const char *on_moments, const char *on_rows) {
    const char *aggregated = format("cv_%s('m', 'y', NULL, NULL, %Q)", learner, on_moments);
    const char *local = format("cv_%s('t', 'y', 'fold', NULL, %Q)", learner, on_rows);
    assert_matches(format("SELECT *, " HIDDEN " FROM %s", aggregated),
                   format("SELECT " METRIC_COLUMNS ", " HIDDEN " FROM %s", local), 1e-8);
    assert_same_models(aggregated, local);
}

/* Only fold 0 has the colour green, or a third sex. */
static void test_unseen_levels_match_rows(void **state) {
    create_table();
    query("UPDATE t SET colour = 'green', sex = 'x', y = y + 5 WHERE id %% 35 = 0;"
          "DROP TABLE s; CREATE TABLE s AS SELECT * FROM t LIMIT 200");
    make_moments("'fold'", nullptr);
    assert_same_search("ridge", nullptr, nullptr);
    assert_same_search("lasso", nullptr, nullptr);
}

static void test_every_learner_matches_row_source(void **state) {
    static const char *const options[] = {
        nullptr, "{\"weights\":\"w\"}", "{\"missing\":\"drop_rows\",\"weights\":\"w\"}",
        "{\"missing\":\"drop_columns\"}",
        "{\"categorical\":[\"shop\",\"c\"],\"case_sensitive\":\"colour\",\"exclude\":\"a\"}"};
    create_table();
    for (size_t i = 0; i < LENGTH(options); i++) {
        make_moments("'fold'", options[i]);
        assert_same_search("ridge", nullptr, options[i]);
        assert_same_search("lasso", nullptr, options[i]);
        assert_same_search("elastic_net", nullptr, options[i]);
    }
}

static void test_supports_feature_subset_and_unstandardized_fit(void **state) {
    static const char *const options[] = {
        "{\"features\":[\"b\",\"colour\"]}", "{\"exclude\":[\"a\",\"sex\"],\"metric\":\"r2\"}",
        "{\"features\":[\"a\",\"b\",\"sex\"],\"standardize\":false}"};
    create_table();
    make_moments("'fold'", nullptr);
    for (size_t i = 0; i < LENGTH(options); i++) {
        assert_same_search("ridge", options[i], options[i]);
        assert_same_search("lasso", options[i], options[i]);
    }
}

/* Outside fold 0, b and c are the same term as a, and h is g. So that fold scores as if they were
 * left out. The shapes are for the three solvers: on moments, in the row space, and by levels. */
static void test_lasso_assigns_coefficient_to_first_duplicate_term(void **state) {
    static const int rows_and_levels[][2] = {{300, 10}, {90, 45}, {1500, 300}};
    const char *all = "{\"categorical\":[\"g\",\"h\"]}";
    const char *firsts = "{\"categorical\":\"g\",\"features\":[\"a\",\"g\"]}";
    const char *scores = "SELECT s.mse FROM cv_lasso(%Q, 'y', %Q, '[0.2,0.1,0.05,0.02]', %Q) l, "
                         "cv_scores(l.scores) s WHERE s.fold <= %d";
    create_counter(1500);
    for (size_t i = 0; i < LENGTH(rows_and_levels); i++) {
        query("DROP TABLE IF EXISTS t; DROP VIEW IF EXISTS s;"
              "CREATE TABLE t AS SELECT i %% 3 AS fold, noise() AS a, noise() AS b, noise() AS c, "
              "i / 2 %% %d AS g, -1 AS h, noise() AS y FROM n LIMIT %d;"
              "UPDATE t SET b = 5 - 2 * a, c = a, h = g WHERE fold > 0;"
              "UPDATE t SET y = y + a + g %% 4; CREATE VIEW s AS SELECT * FROM t",
              rows_and_levels[i][1], rows_and_levels[i][0]);
        make_moments("'fold'", all);
        assert_matches(format(scores, "m", nullptr, nullptr, 3),
                       format(scores, "t", "fold", all, 3), 1e-9);
        assert_matches(format(scores, "t", "fold", all, 1), format(scores, "t", "fold", firsts, 1),
                       1e-9);
    }
}

static void test_preserves_precision_with_offsets_and_outliers(void **state) {
    create_table();
    query("UPDATE t SET a = a + 1e9, y = y + 1e6; UPDATE t SET b = 1e7 WHERE id = 5;"
          "DELETE FROM s; INSERT INTO s SELECT * FROM t LIMIT 200");
    make_moments("'fold'", nullptr);
    assert_matches("SELECT * FROM cv_ridge('m', 'y')",
                   "SELECT " METRIC_COLUMNS " FROM cv_ridge('t', 'y', 'fold')", 1e-9);
    query("UPDATE s SET a = a - 1e9");
    make_moments("'fold'", nullptr);
    assert_error("values of \"a\" lie so far from the table's", "SELECT * FROM cv_ridge('m', 'y')");
}

static void test_preserves_formatted_numbers_and_special_names(void **state) {
    create_counter(90);
    query("CREATE TABLE t AS SELECT i %% 3 AS fold, printf('$%%,d.50', i * i * 3) AS \"a`'@ $\", "
          "CASE i %% 4 WHEN 0 THEN 'it''s \"x\",' || char(10) || '\\' WHEN 1 THEN 'é); --' "
          "WHEN 2 THEN 'É); --' ELSE '12:30 or so' END AS \"select\", i + noise() AS y FROM n;"
          "CREATE TABLE s AS SELECT * FROM t; CREATE VIEW \"t.`1\" AS SELECT * FROM t");
    query("CREATE TABLE m AS %s", format_moments_query("main.\"t.`1\"", "'fold'", nullptr));
    assert_same_search("ridge", nullptr, nullptr);
    assert_error("PostgreSQL cannot read \"a`'@ $\" as it is spelled",
                 "SELECT moments_sql('postgres', 't', 's', 'y', 'fold')");
    assert_error("Spark cannot read \"a`'@ $\" as it is spelled",
                 "SELECT model_sql(model, 'spark') FROM cv_ridge('m', 'y') WHERE best");
}

static void test_comparison_ranks_moment_based_learners(void **state) {
    const char *learners = "[\"ridge\",{\"learner\":\"lasso\",\"options\":{\"exclude\":\"a\"}}]";
    create_table();
    make_moments("'fold'", "{\"weights\":\"w\"}");
    assert_matches(format("SELECT * FROM cv_compare('m', 'y', NULL, %Q)", learners),
                   format("SELECT loss, rmse, r2, gap, gap_lo, gap_hi, folds_lost "
                          "FROM cv_compare('t', 'y', 'fold', %Q, '{\"weights\":\"w\"}')",
                          learners),
                   1e-9);
    assert_rows("baseline\nlasso\nridge", "SELECT name FROM cv_compare('m', 'y') ORDER BY name");
    assert_contains(query("SELECT search_notes FROM cv_compare('m', 'y', NULL, "
                          "'[\"ridge\",\"boost\"]') WHERE name = 'boost'"),
                    "boost needs rows");
}

static void test_row_dependent_metrics_are_null(void **state) {
    create_table();
    query("ALTER TABLE t ADD twin; ALTER TABLE s ADD twin; UPDATE t SET twin = 2 * a;"
          "UPDATE s SET twin = 2 * a");
    make_moments("'fold'", nullptr);
    assert_rows("0", "SELECT count(coalesce(mae, mae_mean, mae_sd)) FROM cv_ridge('m', 'y')");
    assert_rows("0|0\n0|0\n1|1\n1|1", "SELECT mse NOT NULL, model NOT NULL "
                                      "FROM cv_ridge('m', 'y', NULL, '[0, 1e-14, 1e-3, 1]')");
    const char *unscaled = "SELECT mse FROM cv_ridge(%s, '[0, 0.1, 10]', "
                           "'{\"standardize\":false,\"features\":[\"a\",\"twin\"]}') %s";
    assert_true(isnan(query_number(unscaled, "'m', 'y', NULL", "WHERE lambda = 0")));
    assert_matches(format(unscaled, "'m', 'y', NULL", "WHERE lambda > 0"),
                   format(unscaled, "'t', 'y', 'fold'", "WHERE lambda > 0"), 1e-9);
    assert_matches("SELECT mse FROM cv_ridge('m', 'y', NULL, 0, '{\"exclude\":\"twin\"}')",
                   "SELECT mse FROM cv_ridge('t', 'y', 'fold', 0, '{\"exclude\":\"twin\"}')", 1e-9);
    assert_error("came from a moments table",
                 "SELECT predicted_low FROM cv_ridge('m', 'y') s, model_predict(s.model, 't') "
                 "WHERE best");
}

static void test_notes_and_columns_describe_remote_rows(void **state) {
    const char *options = "{\"weights\":\"w\",\"missing\":\"drop_rows\"}";
    const char *columns = "SELECT name, role, missing, levels, reason FROM cv_columns(%s)";
    create_table();
    make_moments("'fold'", options);
    assert_same_rows("SELECT search_notes FROM cv_ridge('m', 'y', NULL, 1)",
                     format("SELECT search_notes FROM cv_ridge('t', 'y', 'fold', 1, %Q)", options));
    assert_error("has dropped the rows that lack \"b\"",
                 "SELECT * FROM cv_ridge('m', 'y', NULL, 1, '{\"exclude\":\"b\"}')");
    make_moments("'fold'", nullptr);
    assert_same_rows(format(columns, "'m', 'y'"), format(columns, "'t', 'y', 'fold'"));
}

static void test_accepts_explicit_column_empty_in_sample(void **state) {
    create_table();
    query("UPDATE s SET colour = NULL");
    make_moments("'fold'", nullptr);
    assert_contains(query("SELECT search_notes FROM cv_ridge('m', 'y', NULL, 1)"),
                    "\"colour\" was skipped, as it is empty in the sample");
    make_moments("'fold'", "{\"categorical\":\"colour\"}");
    assert_same_search("ridge", nullptr, nullptr);
}

static void test_model_stores_query_arguments(void **state) {
    create_table();
    make_moments("'fold'", "{\"weights\":\"w\"}");
    assert_matches("SELECT predicted FROM cv_ridge('m', 'y', NULL, 1) s, cv_predict(s.model, 't')",
                   "SELECT predicted FROM cv_ridge('t', 'y', 'fold', 1, '{\"weights\":\"w\"}') s, "
                   "cv_predict(s.model, 't')",
                   1e-12);
}

static void test_shards_sum_to_full_table(void **state) {
    const char *folds[] = {"'fold'", "4", "'{\"k\":3,\"group\":\"shop\"}'"};
    create_table();
    query("CREATE VIEW t0 AS SELECT * FROM t WHERE id <= 3;"
          "CREATE VIEW t1 AS SELECT * FROM t WHERE id BETWEEN 4 AND 450;"
          "CREATE VIEW t2 AS SELECT * FROM t WHERE id > 450; CREATE VIEW t3 AS SELECT * FROM t "
          "LIMIT 0");
    for (size_t i = 0; i < LENGTH(folds); i++) {
        make_moments(folds[i], "{\"key\":\"id\"}");
        query("DROP TABLE IF EXISTS parts; CREATE TABLE parts AS SELECT * FROM m LIMIT 0");
        for (int shard = 0; shard < 4; shard++) {
            query("INSERT INTO parts %s",
                  format_moments_query(format("t%d", shard), folds[i], "{\"key\":\"id\"}"));
        }
        assert_matches("SELECT * FROM cv_ridge('SELECT * FROM parts ORDER BY sums', 'y')",
                       "SELECT " METRIC_COLUMNS " FROM cv_ridge('m', 'y')", 1e-12);
    }
}

/* Each fold's count is binomial, with an SD of 30 here. */
static void test_utf16_shard_gives_same_records(void **state) {
    const char *table = "CREATE TABLE t(id, y, c); CREATE VIEW s AS SELECT * FROM t;"
                        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 30) "
                        "INSERT INTO t SELECT i, i %% 7, CASE i %% 3 WHEN 0 THEN NULL WHEN 1 THEN "
                        "char(97, 233, 2047) ELSE char(2048, 8364, 128512, 1114111) END FROM n";
    query(table);
    const char *records =
        format("%s ORDER BY 2, 3, 4", format_moments_query("t", "3", "{\"key\":\"id\"}"));
    const char *expected = query("%s", records);
    assert_non_null(strstr(expected, "E0A080E282ACF09F9880F48FBFBF"));
    assert_int_equal(sqlite3_close(db), SQLITE_OK);
    assert_int_equal(sqlite3_open(":memory:", &db), SQLITE_OK);
    assert_rows("UTF-16be", "PRAGMA encoding = 'UTF-16be'; PRAGMA encoding");
    query(table);
    assert_rows(expected, "%s", records);
}

static void test_hashed_folds_are_balanced_and_keep_groups_intact(void **state) {
    const char *sizes = "SELECT n FROM m WHERE a = 'd0000' ORDER BY fold";
    create_counter(10000);
    query("CREATE TABLE t AS SELECT 10 * i AS id, iif(i %% 3, 'g', 'G') || (i %% 40) AS g, "
          "noise() AS x, noise() AS y FROM n; CREATE TABLE s AS SELECT * FROM t LIMIT 300");
    make_moments("NULL", "{\"key\":\"id\",\"features\":\"x\"}");
    assert_rows("10|1", "SELECT count(*), max(abs(n - 1000)) < 120 FROM (%s)", sizes);
    const char *first = query("%s", sizes);
    make_moments("NULL", "{\"key\":\"id\",\"features\":\"x\",\"seed\":8}");
    assert_string_not_equal(query("%s", sizes), first);
    make_moments("'{\"k\":4,\"group\":\"g\"}'", "{\"features\":[\"x\",\"g\"]}");
    assert_rows("40|40",
                "SELECT count(DISTINCT substr(a, 8)), count(DISTINCT fold || substr(a, 8)) "
                "FROM m WHERE a GLOB 'c*'");
}

static void test_detects_missing_or_duplicate_rows(void **state) {
    create_counter(40);
    query("CREATE TABLE t AS SELECT i %% 2 AS fold, iif(i %% 5, noise(), NULL) AS a, "
          "iif(i %% 4, noise(), NULL) AS b, iif(i %% 3, 'p', 'q') AS c, "
          "iif(i = 7, NULL, noise()) AS y FROM n; CREATE TABLE s AS SELECT * FROM t");
    make_moments("'fold'", nullptr);
    for (int row = 1; row <= (int)query_number("SELECT count(*) FROM m"); row++) {
        assert_error("has rows missing",
                     "SELECT * FROM cv_ridge('SELECT * FROM m WHERE rowid <> %d', 'y')", row);
        assert_error("has rows missing or repeated",
                     "SELECT * FROM cv_ridge('SELECT * FROM m UNION ALL "
                     "SELECT * FROM m WHERE rowid = %d', 'y')",
                     row);
    }
    assert_error("its folds count 20 rows of the engine's table and its header 40",
                 "SELECT * FROM cv_ridge('SELECT * FROM m WHERE fold <> ''f30''', 'y')");
}

static void test_rejects_modified_table(void **state) {
    static const char *const cases[][2] = {
        {"UPDATE m SET n = n + 1 WHERE rowid = 3", "counts for \"%\" disagree"},
        {"UPDATE m SET sums = rtrim(sums, ']') WHERE rowid = 3", "has the damaged cell"},
        {"UPDATE m SET sums = '[1]' WHERE rowid = 3", "has the damaged cell"},
        {"UPDATE m SET a = 'c9999' WHERE rowid = 3", "has the damaged cell"},
        {"UPDATE m SET a = NULL, fold = NULL WHERE rowid = 3", "has the damaged cell"},
        {"UPDATE m SET n = -1 WHERE rowid = 3", "has the damaged cell"},
        {"UPDATE m SET sums = sums || '20' WHERE fold = 'q'", "has a damaged description"},
        {"UPDATE m SET sums = 'x7B7D' WHERE fold = 'q'", "has a damaged description"},
        {"UPDATE m SET kfold_moments = replace(kfold_moments, 'v2', 'v3')", "has format 3"},
        {"ALTER TABLE m DROP sums", "no column \"sums\""},
        {"DELETE FROM m", "none of them describes the query"}};
    create_table();
    make_moments("'fold'", nullptr);
    for (size_t i = 0; i < LENGTH(cases); i++) {
        query("BEGIN; %s", cases[i][0]);
        assert_error(cases[i][1], "SELECT * FROM cv_ridge('m', 'y')");
        query("ROLLBACK");
    }
    query("INSERT INTO m %s", format_moments_query("t", "'fold'", "{\"exclude\":\"a\"}"));
    assert_error("mixes the results of different queries", "SELECT * FROM cv_ridge('m', 'y')");
}

static void test_rejects_invalid_remote_rows(void **state) {
    static const char *const cases[][2] = {
        {"a = 'oops'", "could not read \"a\" as the sample spells it in 1 of its rows"},
        {"a = 9e999", "could not read \"a\""},
        {"seen = '31/12/2020'", "could not read \"seen\""},
        {"y = 'oops'", "could not read the target \"y\""},
        {"w = -1", "weights must be positive numbers"},
        {"w = NULL", "weights must be positive numbers"},
        {"fold = NULL", "needs a value of \"fold\" on every row"},
        {"fold = id WHERE id > 0 OR id", "over 100 values"},
        {"fold = 1 WHERE id > 0 OR id", "puts every row in the same fold"},
        {"y = 1 WHERE id > 0 OR id", "is constant"},
        {"w = 0 WHERE id > 0 OR id", "none can be used"}};
    create_table();
    for (size_t i = 0; i < LENGTH(cases); i++) {
        query("BEGIN; UPDATE t SET %s%s = 400", cases[i][0],
              strstr(cases[i][0], "WHERE") ? "" : " WHERE id");
        make_moments("'fold'", "{\"weights\":\"w\"}");
        assert_error(cases[i][1], "SELECT * FROM cv_ridge('m', 'y')");
        query("ROLLBACK");
    }
    make_moments("'fold'", "{\"missing\":\"error\"}");
    assert_error(format("\"b\" is missing in %s of the engine's rows",
                        query("SELECT count(y) FROM t WHERE b IS NULL")),
                 "SELECT * FROM cv_ridge('m', 'y')");
}

static void test_reports_unsupported_operations(void **state) {
    static const char *const cases[][2] = {
        {"cv_boost('m', 'y')", "boost needs rows"},
        {"cv_logistic('m', 'y')", "logistic needs rows"},
        {"cv_ridge('m', 'y', 5)", "has its folds already"},
        {"cv_ridge('m', 'a')", "made for the target \"y\", not \"a\""},
        {"cv_ridge('m', 'y', NULL, 1, '{\"where\":\"a > 0\"}')", "the option where needs rows"},
        {"cv_ridge('m', 'y', NULL, 1, '{\"weights\":\"w\"}')", "the option weights needs rows"},
        {"cv_ridge('m', 'y', NULL, 1, '{\"metric\":\"mae\"}')", "mae needs rows"},
        {"cv_ridge('m', 'y', NULL, 1, '{\"features\":\"id\"}')", "has no sums of it"},
        {"cv_folds('m', 'y')", "m is a moments table"},
        {"cv_nested('ridge', 'm', 'y')", "m is a moments table"},
        {"cv_predict((SELECT model FROM cv_ridge('m', 'y', NULL, 1)), 'm')", "is a moments table"},
        {"model_predict((SELECT model FROM cv_ridge('m', 'y', NULL, 1)), 'm')",
         "is a moments table"}};
    create_table();
    make_moments("'fold'", nullptr);
    for (size_t i = 0; i < LENGTH(cases); i++) {
        assert_error(cases[i][1], "SELECT * FROM %s", cases[i][0]);
    }
}

static void test_rejects_query_unsupported_by_engine(void **state) {
    static const char *const cases[][2] = {
        {"'postgress', 't', 's', 'y'", "did you mean \"postgres\"?"},
        {"'spark', 't', 's'", "the argument target is missing; call moments_sql(engine, table, "
                              "sample, target [, folds [, options]])"},
        {"'spark', 't', 's', 'y'", "name it, as in the option {\"key\":\"id\"}"},
        {"'spark', 't', 's', 'y', 'loo'", "cannot draw that split"},
        {"'spark', 't', 's', 'y', '{\"time\":\"seen\"}'", "cannot draw that split"},
        {"'spark', 't', 's', 'y', 101, '{\"key\":\"id\"}'", "over the limit of 100"},
        {"'spark', 't', 's', 'y', 5, '{\"key\":\"rowid\"}'", "\"rowid\" is not a column"},
        {"'spark', 't', 's', 'y + 1', 'fold'", "\"y + 1\" is not a column"},
        {"'spark', 't', 's', 'y', 'fold', '{\"where\":\"a > 0\"}'", "make a view"},
        {"'spark', 'a..b', 's', 'y', 'fold'", "table must be a name"},
        {"'sqlite', 't', 'SELECT y, fold, strftime(''%d.%m.%Y'', seen) AS d FROM s', 'y', 'fold'",
         "cannot read \"d\" as it is spelled"}};
    create_table();
    for (size_t i = 0; i < LENGTH(cases); i++) {
        assert_error(cases[i][1], "SELECT moments_sql(%s)", cases[i][0]);
    }
    query("CREATE VIEW v AS SELECT moments_sql('spark', 't', 's', 'y', 'fold')");
    assert_error("unsafe use of moments_sql", "SELECT * FROM v");
}

static void test_supports_many_numeric_columns_and_2000_levels(void **state) {
    const char *numbers = "";
    const int numeric_count = get_sweep_size(20, 100), term_count = numeric_count + 2000 + 601;
    for (int i = 0; i < numeric_count; i++) {
        numbers = format("%s, noise() AS x%d", numbers, i);
    }
    create_counter(4200);
    query("CREATE TABLE t AS SELECT *, x1 + noise() AS y FROM (SELECT i %% 3 > 0 AS fold, "
          "'p' || (i %% 2000) AS p, 'q' || (i %% 601) AS q%s FROM n);"
          "CREATE TABLE s AS SELECT * FROM t WHERE p < 'p11' AND q < 'q3'",
          numbers);
    make_moments("'fold'", "{\"categorical\":[\"p\",\"q\"]}");
    assert_matches("SELECT mse FROM cv_lasso('m', 'y', NULL, 0.03, '{\"exclude\":\"q\"}')",
                   "SELECT mse FROM cv_lasso('t', 'y', 'fold', 0.03, '{\"exclude\":\"q\"}')",
                   1e-10);
    assert_error(format("%d terms is over the limit of 2500", term_count),
                 "SELECT * FROM cv_ridge('m', 'y')");
    assert_error(
        "over the memory_mb limit",
        "SELECT * FROM cv_ridge('m', 'y', NULL, 1, '{\"exclude\":\"q\",\"memory_mb\":50}')");
    assert_error(format("%d features and %d terms", numeric_count + 2, term_count),
                 "SELECT moments_sql('duckdb', 't', 't', 'y', 'fold')");
}

static void test_reads_format_1_table(void **state) {
    import_csv("tests/fixtures/moments1/rows.csv", "t");
    import_csv("tests/fixtures/moments1/moments.csv", "m");
    assert_same_search("ridge", nullptr, "{\"weights\":\"w\"}");
}

/* Multiplying every count and sum stands for a table that no test could hold. */
static void test_supports_counts_above_32_bits(void **state) {
    create_counter(30);
    query("CREATE TABLE t AS SELECT i %% 3 AS fold, noise() AS x, iif(i %% 2, 'p', 'q') AS c, "
          "noise() AS y FROM n; CREATE TABLE s AS SELECT * FROM t");
    const char *sql =
        replace_all(format_moments_query("t", "'fold'", nullptr), "count(", "1073741824 * count(");
    query("CREATE TABLE m AS %s", replace_all(sql, "sum(", "1073741824 * sum("));
    assert_matches("SELECT mse, n FROM cv_ridge('m', 'y')",
                   "SELECT mse, n * 1073741824 AS n FROM cv_ridge('t', 'y', 'fold')", 1e-12);
    assert_rows("10737418240",
                "SELECT json_extract(scores, '$[0].n') FROM cv_ridge('m', 'y', NULL, 1)");
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_unseen_levels_match_rows),
        SQL_TEST(test_every_learner_matches_row_source),
        SQL_TEST(test_supports_feature_subset_and_unstandardized_fit),
        SQL_TEST(test_lasso_assigns_coefficient_to_first_duplicate_term),
        SQL_TEST(test_preserves_precision_with_offsets_and_outliers),
        SQL_TEST(test_preserves_formatted_numbers_and_special_names),
        SQL_TEST(test_comparison_ranks_moment_based_learners),
        SQL_TEST(test_row_dependent_metrics_are_null),
        SQL_TEST(test_notes_and_columns_describe_remote_rows),
        SQL_TEST(test_accepts_explicit_column_empty_in_sample),
        SQL_TEST(test_model_stores_query_arguments),
        SQL_TEST(test_shards_sum_to_full_table),
        SQL_TEST(test_utf16_shard_gives_same_records),
        SQL_TEST(test_hashed_folds_are_balanced_and_keep_groups_intact),
        SQL_TEST(test_detects_missing_or_duplicate_rows),
        SQL_TEST(test_rejects_modified_table),
        SQL_TEST(test_rejects_invalid_remote_rows),
        SQL_TEST(test_reports_unsupported_operations),
        SQL_TEST(test_rejects_query_unsupported_by_engine),
        SQL_TEST(test_supports_many_numeric_columns_and_2000_levels),
        SQL_TEST(test_reads_format_1_table),
        SQL_TEST(test_supports_counts_above_32_bits),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
