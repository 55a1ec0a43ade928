/* Living inside SQLite: sources, the planner, and what a stored view must not be able to do. */
#include "sqlite/kfold.h"
#include "support/test.h"

#define SEARCH(source) "SELECT * FROM cv_ridge('" source "', 'age', 5, '[10, 1]')"

static int ticks;

static void tick(sqlite3_context *context, int count, sqlite3_value **values) {
    ticks++;
    sqlite3_result_int(context, 1);
}

static void add_tick() {
    ticks = 0;
    sqlite3_create_function(db, "tick", 0, SQLITE_UTF8, nullptr, tick, nullptr, nullptr);
}

static void test_accepts_every_source_form(void **state) {
    query("CREATE TABLE \"my seals\" AS SELECT * FROM seals; CREATE TABLE \"a.b\" AS SELECT * FROM "
          "seals;"
          "CREATE TABLE \"select\" AS SELECT * FROM seals; CREATE VIEW v AS SELECT * FROM seals;"
          "ATTACH ':memory:' AS \"my db\"; CREATE TABLE \"my db\".\"my t\" AS SELECT * FROM seals; "
          "ATTACH ':memory:' AS other; CREATE TABLE other.\"it's \"\"odd\"\"\" AS SELECT * FROM "
          "seals;"
          "CREATE TABLE hidden(x); CREATE TEMP TABLE hidden AS SELECT * FROM seals;"
          "CREATE VIRTUAL TABLE words USING fts5(age, weight, heart, liver, stomach, kidney);"
          "INSERT INTO words SELECT * FROM seals");
    const char *const sources[] = {"SEALS",
                                   "main.seals",
                                   "my seals",
                                   "main.my seals",
                                   "my db.my t",
                                   "\"main\".\"my seals\"",
                                   "[my seals]",
                                   "a.b",
                                   "select",
                                   "v",
                                   "it's \"odd\"",
                                   "other.\"it's \"\"odd\"\"\"",
                                   "hidden",
                                   "words",
                                   " select * from seals ; ",
                                   "/* all */ SELECT * FROM seals -- of them",
                                   "WITH s AS (SELECT * FROM seals) SELECT * FROM s"};
    for (size_t i = 0; i < LENGTH(sources); i++) {
        assert_same_rows(format(SEARCH("%q"), sources[i]), SEARCH("seals"));
    }
}

static void test_reads_source_once(void **state) {
    add_tick();
    query("SELECT *, model, scores, aic FROM cv_ridge('SELECT * FROM seals WHERE tick()', 'age', "
          "'{\"repeats\":3}')");
    assert_int_equal(ticks, 30);
    query(
        "SELECT * FROM cv_ridge('SELECT 0 + age a, 0 + weight w FROM seals WHERE tick()', 'ln(a)', "
        "5, 1, '{\"where\":\"w > 0\"}')");
    assert_int_equal(ticks, 60);
}

static void test_rejects_calls_from_views_and_triggers(void **state) {
    const char *const calls[] = {"cv_ridge('seals', 'age')", "cv_columns('seals', 'age')",
                                 "cv_folds('seals', 'age')", "cv_nested('ridge', 'seals', 'age')",
                                 "cv_predict('', 'seals')",  "model_predict('', 'seals')"};
    for (size_t i = 0; i < LENGTH(calls); i++) {
        query("CREATE VIEW v%d AS SELECT * FROM %s", (int)i, calls[i]);
        assert_error("unsafe use of virtual table", "SELECT * FROM v%d", (int)i);
    }
    query("CREATE TABLE t(x); CREATE TRIGGER g AFTER INSERT ON t BEGIN SELECT * FROM %s; END",
          calls[0]);
    assert_error("unsafe use of virtual table", "INSERT INTO t VALUES (1)");
    query("CREATE TEMP VIEW mine AS %s; CREATE TABLE kept AS %s", SEARCH("seals"), SEARCH("seals"));
    assert_same_rows("SELECT * FROM mine", "SELECT * FROM kept");
    assert_same_rows("WITH s AS (" SEARCH("seals") ") SELECT * FROM s", SEARCH("seals"));
}

static void test_source_is_read_only(void **state) {
    const char *const statements[][2] = {
        {"DELETE FROM seals RETURNING *", "starts with SELECT"},
        {"ATTACH ':memory:' AS x", "starts with SELECT"},
        {"BEGIN IMMEDIATE", "starts with SELECT"},
        {"/**/ PRAGMA query_only = 1", "starts with SELECT"},
        {"WITH x AS (SELECT 1) DELETE FROM seals RETURNING *", "must only read"},
        {"SELECT * FROM seals; PRAGMA query_only = 1", "one statement"},
        {"SELECT * FROM seals WHERE age > ?", "parameters"},
        {"SELECT * FROM seals) UNION SELECT * FROM (seals", "syntax error"},
    };
    for (size_t i = 0; i < LENGTH(statements); i++) {
        assert_error(statements[i][1], SEARCH("%q"), statements[i][0]);
        assert_error(statements[i][1], "SELECT * FROM cv_ridge('seals', 'age', 5, %Q)",
                     statements[i][0]);
    }
    assert_rows("30|0|0",
                "SELECT count(*), (SELECT * FROM pragma_query_only), "
                "(SELECT count(*) FROM pragma_database_list WHERE name = 'x') FROM seals");
    assert_true(sqlite3_get_autocommit(db));
    assert_error("own use", "SELECT kfold_sink(1, 2)");
    assert_error("own use", "SELECT kfold_sink()");
    assert_error("own use", "SELECT kfold_operand(1, 2, 3, 4)");
}

static void test_explains_outer_cte(void **state) {
    assert_error("put the WITH inside", "WITH s AS (SELECT * FROM seals) " SEARCH("s"));
    assert_error("no such table: s; %put the WITH inside",
                 "WITH s AS (SELECT * FROM seals) " SEARCH("SELECT * FROM s"));
}

static void test_rejects_extra_argument(void **state) {
    assert_error("too many arguments", "SELECT * FROM cv_ridge('seals', 'age', 5, 1, NULL, NULL)");
    assert_error("too many arguments", "SELECT * FROM cv_ridge('seals', 'age', 5, 1, NULL, 1, 2)");
    assert_error("too many arguments", "SELECT * FROM cv_folds('seals', 'age', 5, NULL, '{}')");
}

static void test_accepts_arguments_from_same_named_columns(void **state) {
    query("CREATE TABLE jobs AS SELECT 'seals' source, 'age' target, 5 folds, '[10, 1]' grid, NULL "
          "options");
    assert_same_rows("SELECT cv.* FROM jobs, cv_ridge(source, target, folds, grid, options) cv",
                     SEARCH("seals"));
}

static void test_filters_results(void **state) {
    assert_rows("2", "SELECT count(*) FROM cv_ridge('seals', 'age') WHERE best OR best_1se");
    assert_rows("2",
                "SELECT count(*) FROM cv_ridge('seals', 'age') WHERE best = 1 OR best_1se = 1");
    assert_rows("3\n7",
                "SELECT row_id FROM cv_folds('seals', 'age') WHERE row_id = 3 OR position = 7");
    assert_rows("3\n7\n9",
                "SELECT row_id FROM cv_folds('seals', 'age') WHERE row_id IN (3, 7, 9, 99)");
}

static void test_join_searches_once(void **state) {
    add_tick();
    const char *const joins[] = {",", "CROSS JOIN", "LEFT JOIN"};
    for (size_t i = 0; i < LENGTH(joins); i++) {
        ticks = 0;
        assert_rows("60",
                    "SELECT count(mse) FROM seals %s cv_ridge('SELECT * FROM seals WHERE tick()', "
                    "'age', 5, '[1, 2]')",
                    joins[i]);
        assert_int_equal(ticks, 30);
    }
    assert_rows("2", "SELECT count(DISTINCT mse) FROM seals CROSS JOIN cv_ridge('seals', 'age', 5, "
                     "1 + seals.rowid %% 2)");
}

static int count_progress(void *counter) {
    ++*(int *)counter;
    return 0;
}

static void test_row_join_takes_linear_time(void **state) {
    create_counter(2000);
    query(
        "CREATE TABLE t AS SELECT noise() y, noise() x, '' || (3 * i) AS code, 3 * i AS same FROM "
        "n;"
        "CREATE TABLE fit AS SELECT model FROM cv_ridge('t', 'y', 5, 1, '{\"features\":[\"x\"]}')");
    const char *const joins[] = {
        "model_predict((SELECT model FROM fit), 't') p ON p.row_id = t.rowid",
        "cv_folds('SELECT * FROM t', 'y') p ON p.position = t.rowid",
        "cv_predict((SELECT model FROM fit), 't', 5, '{\"key\":\"code\"}') p ON p.row_id = t.code",
        "cv_folds('t', 'y', 5, '{\"key\":\"code\"}') p ON p.row_id = CAST(t.same AS INTEGER)"};
    for (size_t i = 0; i < LENGTH(joins); i++) {
        int thousands_of_steps = 0;
        sqlite3_progress_handler(db, 1000, count_progress, &thousands_of_steps);
        assert_rows("2000|2000", "SELECT count(*), sum(position = t.rowid) FROM t LEFT JOIN %s",
                    joins[i]);
        sqlite3_progress_handler(db, 0, nullptr, nullptr);
        assert_true(thousands_of_steps < 400);
    }
}

static void test_json_round_trips_and_nests_as_text(void **state) {
    assert_rows("1", "SELECT lambda = 0.1 + 0.2 FROM cv_ridge('seals', 'age', 5, grid_linear(0.1 + "
                     "0.2, 1, 2)) LIMIT 1");
    assert_rows("{\"lambda\":0.30000000000000004}",
                "SELECT params FROM cv_ridge('seals', 'age', 5, 0.1 + 0.2)");
    assert_rows("{\"g\":[1.0,2.0]}", "SELECT json_object('g', grid_linear(1, 2, 2))");
    assert_same_rows("SELECT * FROM cv_ridge('seals', 'age', 5, json_object('lambda', '' || "
                     "grid_log(10, 1, 2)), "
                     "json_object('exclude', '' || json_array()))",
                     SEARCH("seals"));
}

static void test_accepts_jsonb_arguments(void **state) {
    const char *const calls[] = {
        "SELECT * FROM cv_ridge('seals', 'age', @_object('k', 3), @_array(1, 2), "
        "@_object('exclude', @_array('heart')))",
        "SELECT name, rmse FROM cv_compare('seals', 'age', 3, @_array('ridge'))",
        "SELECT c.* FROM cv_ridge('seals', 'age', 3, 1) s, model_coef(@(s.model)) c, "
        "cv_scores(@(s.scores))",
        "SELECT model_predict_row(@(model), @_object('weight', 60)), model_sql(@(model)) FROM "
        "cv_ridge('SELECT age, weight FROM seals', 'age', 3, 1)"};
    if (sqlite3_libversion_number() < 3045000) {
        skip();
    }
    for (size_t i = 0; i < LENGTH(calls); i++) {
        assert_same_rows(replace_all(calls[i], "@", "jsonb"), replace_all(calls[i], "@", "json"));
    }
    assert_same_rows("SELECT * FROM cv_ridge('seals', 'age', jsonb('null'), jsonb('1'))",
                     "SELECT * FROM cv_ridge('seals', 'age', NULL, 1)");
    assert_same_rows("SELECT * FROM cv_ridge('seals', 'age', jsonb('\"loo\"'), 1)",
                     "SELECT * FROM cv_ridge('seals', 'age', 'loo', 1)");
}

static void test_registers_shell_functions_only_for_the_shell(void **state) {
    const char *const calls[] = {"SELECT kfold_split_words(5, 1, 5, 9)",
                                 "SELECT kfold_has_coefficients(NULL)",
                                 "SELECT * FROM kfold_where('VALUES (1)')"};
    sqlite3 *plain;
    sqlite3_reset_auto_extension();
    sqlite3_auto_extension((void (*)())sqlite3_kfold_init);
    assert_int_equal(sqlite3_open(":memory:", &plain), SQLITE_OK);
    sqlite3_reset_auto_extension();
    assert_int_equal(sqlite3_exec(plain, "SELECT kfold_version()", nullptr, nullptr, nullptr),
                     SQLITE_OK);
    for (size_t i = 0; i < LENGTH(calls); i++) {
        assert_int_equal(sqlite3_exec(db, calls[i], nullptr, nullptr, nullptr), SQLITE_OK);
        assert_int_equal(sqlite3_exec(plain, calls[i], nullptr, nullptr, nullptr), SQLITE_ERROR);
    }
    assert_int_equal(sqlite3_close(plain), SQLITE_OK);
}

static void test_row_may_have_an_infinity_under_an_unused_key(void **state) {
    const char *predict = "SELECT model_predict_row(model, json_object(%s)) FROM cv_ridge('SELECT "
                          "age, weight FROM seals', 'age', 3, 1)";
    assert_same_rows(
        format(predict, "'a', 9e999, 'b', 'Inf \" 9e999', 'weight', 60, 'c', json_array(-9e999)"),
        format(predict, "'weight', 60"));
    assert_error("\"weight\"", predict, "'weight', 9e999");
}

static void test_rejects_unknown_quoted_name(void **state) {
    assert_error("no column \"nope\"", "SELECT * FROM cv_ridge('seals', 'age + \"nope\"')");
    assert_error(
        "no column \"nope\"%single quotes",
        "SELECT * FROM cv_ridge('seals', 'age', 5, 1, json_object('where', 'age <> \"nope\"'))");
    assert_error(
        "no such column: weight", "SELECT %s FROM (SELECT 1 AS heart)",
        query(
            "SELECT model_sql(model) FROM cv_ridge('SELECT age, weight FROM seals', 'age', 5, 1)"));
}

static void test_works_with_low_argument_limit(void **state) {
    const char *expected = query(SEARCH("seals"));
    const char *folds = "SELECT * FROM cv_folds('seals', 'age', 5, '{\"key\":\"liver\"}')",
               *keys = query("%s", folds);
    for (int limit = 4; limit <= 9; limit++) {
        sqlite3_limit(db, SQLITE_LIMIT_FUNCTION_ARG, limit);
        assert_rows(expected, SEARCH("seals"));
        assert_rows(expected, SEARCH("SELECT * FROM seals"));
        assert_rows(keys, "%s", folds);
    }
}

static void test_indexes_preserve_row_order(void **state) {
    query("CREATE VIEW v AS SELECT * FROM seals; CREATE TABLE keyed(age, weight, heart, liver, "
          "stomach, kidney, "
          "k TEXT COLLATE NOCASE, PRIMARY KEY (k DESC)) WITHOUT ROWID;"
          "INSERT INTO keyed SELECT *, iif(rowid %% 2, 'a', 'A') || (99 - rowid) FROM seals");
    const char *search =
        "SELECT * FROM cv_ridge('%s', 'age', 5, 1, '{\"features\":[\"heart\"],\"where\":\"heart > "
        "''1'' AND heart < ''9999''\"}')";
    const char *expected = query(search, "seals");
    query("CREATE INDEX a ON seals(heart, age); CREATE INDEX b ON keyed(heart, age); ANALYZE");
    const char *const sources[] = {"seals", "v", "SELECT * FROM seals", "keyed"};
    for (size_t i = 0; i < LENGTH(sources); i++) {
        assert_rows(expected, search, sources[i]);
    }
}

static void test_reads_query_in_result_order(void **state) {
    query("CREATE TABLE sorted AS SELECT * FROM seals ORDER BY liver; CREATE VIEW v AS SELECT * "
          "FROM seals ORDER BY liver");
    assert_same_rows(SEARCH("SELECT * FROM seals ORDER BY liver"), SEARCH("sorted"));
    assert_same_rows(SEARCH("v"), SEARCH("sorted"));
    assert_same_rows(SEARCH("SELECT * FROM v"), SEARCH("sorted"));
}

static void test_row_id_is_rowid_or_key(void **state) {
    query("DELETE FROM seals WHERE rowid IN (1, 3); UPDATE seals SET age = '' WHERE rowid = 4");
    const char *rows = "SELECT quote(row_id), position FROM cv_folds(%Q, 'age', 5, '{%s}') LIMIT 2";
    assert_rows("2|1\n5|3", rows, "seals", "");
    assert_rows("6|1\n7|2", rows, "seals", "\"where\":\"rowid > 5\"");
    assert_rows("NULL|1\nNULL|3", rows, "SELECT * FROM seals", "");
    assert_rows("'24.3'|1\n'28.0'|3", rows, "seals", "\"key\":\"weight\"");
    assert_rows("9007199254740995|1\n9007199254740998|3", rows,
                "SELECT *, rowid + 9007199254740993 k FROM seals", "\"key\":\"k\"");
    query("CREATE TABLE shadowed(age, weight, rowid); INSERT INTO shadowed(_rowid_, age, weight, "
          "rowid) SELECT rowid, age, weight, liver FROM seals");
    assert_rows("2|1\n5|3", rows, "shadowed", "");
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_accepts_every_source_form),
        SQL_TEST(test_reads_source_once),
        SQL_TEST(test_rejects_calls_from_views_and_triggers),
        SQL_TEST(test_source_is_read_only),
        SQL_TEST(test_explains_outer_cte),
        SQL_TEST(test_rejects_extra_argument),
        SQL_TEST(test_accepts_arguments_from_same_named_columns),
        SQL_TEST(test_filters_results),
        SQL_TEST(test_join_searches_once),
        SQL_TEST(test_row_join_takes_linear_time),
        SQL_TEST(test_json_round_trips_and_nests_as_text),
        SQL_TEST(test_accepts_jsonb_arguments),
        SQL_TEST(test_registers_shell_functions_only_for_the_shell),
        SQL_TEST(test_row_may_have_an_infinity_under_an_unused_key),
        SQL_TEST(test_rejects_unknown_quoted_name),
        SQL_TEST(test_works_with_low_argument_limit),
        SQL_TEST(test_indexes_preserve_row_order),
        SQL_TEST(test_reads_query_in_result_order),
        SQL_TEST(test_row_id_is_rowid_or_key),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
