/* Writing a function's rows back to a table, and joining them to it. */
#include "support/test.h"

constexpr int ROWS = 200;

static int rows_read;

static void count_read(sqlite3_context *context, int count, sqlite3_value **values) {
    rows_read++;
    sqlite3_result_int(context, 1);
}

/* The view `counted` is t, and counts the rows that are read from it. */
static void create_tables() {
    create_counter(ROWS);
    sqlite3_create_function(db, "count_read", 1, SQLITE_UTF8 | SQLITE_INNOCUOUS, nullptr,
                            count_read, nullptr, nullptr);
    query("CREATE TABLE t(id INTEGER PRIMARY KEY, y, x, g, p);"
          "INSERT INTO t SELECT i, i %% 7 + noise(), i %% 7 + noise(), i %% 3, NULL FROM n;"
          "CREATE VIEW counted AS SELECT * FROM t WHERE count_read(id);"
          "CREATE TABLE fit AS SELECT model FROM cv_ridge('t', 'y', 5, 1, '{\"features\":\"x\"}');"
          "CREATE TABLE fits AS SELECT value g, model FROM json_each('[0,1,2]'), cv_ridge('t', "
          "'y', 5, 1 + value, '{\"features\":\"x\"}')");
}

/* Each is a call of the source @, and a column of its result. */
static const char *const CALLS[][2] = {
    {"cv_predict((SELECT model FROM fit), '@', NULL, '{\"key\":\"id\"}')", "predicted"},
    {"model_predict((SELECT model FROM fit), '@', '{\"key\":\"id\"}')", "predicted"},
    {"cv_folds('@', 'y', 4, '{\"key\":\"id\",\"exclude\":\"p\"}')", "fold"}};

/* The column after an UPDATE, which is then undone. */
static const char *get_updated_column(const char *update, const char *column) {
    const char *values = query("BEGIN; %s; SELECT %s FROM t", update, column);
    query("ROLLBACK");
    return values;
}

static void test_correlated_update_scans_once_and_matches_update_from(void **state) {
    const char *const sources[] = {"counted", "t"};
    create_tables();
    query("UPDATE t SET p = 0");
    for (size_t i = 0; i < LENGTH(CALLS) * LENGTH(sources); i++) {
        const char *call = replace_all(CALLS[i / 2][0], "@", sources[i % 2]),
                   *value = CALLS[i / 2][1];
        rows_read = 0;
        const char *expected = get_updated_column(
            format("UPDATE t SET p = q.%s FROM %s q WHERE q.row_id = t.id", value, call), "p");
        assert_int_equal(rows_read, i % 2 ? 0 : ROWS);
        assert_string_equal(
            get_updated_column(
                format("UPDATE t SET p = (SELECT %s FROM %s q WHERE q.row_id = t.id)", value, call),
                "p"),
            expected);
        assert_int_equal(rows_read, i % 2 ? 0 : 2 * ROWS);
    }
}

static void test_left_join_scans_once(void **state) {
    create_tables();
    for (size_t i = 0; i < LENGTH(CALLS); i++) {
        rows_read = 0;
        assert_rows("200", "SELECT count(q.%s) FROM t LEFT JOIN %s q ON q.row_id = t.id",
                    CALLS[i][1], replace_all(CALLS[i][0], "@", "counted"));
        assert_int_equal(rows_read, ROWS);
    }
}

/* The empty column p is a candidate feature of the search. */
static void test_search_within_update_runs_once(void **state) {
    const char *from = "cv_ridge('counted', 'y', 5, 1) s, cv_predict(s.model, 't') q";
    const char *update =
        format("UPDATE t SET p = (SELECT predicted FROM %s WHERE q.row_id = t.id)", from);
    create_tables();
    const char *expected = get_updated_column(
        format("UPDATE t SET p = q.predicted FROM %s WHERE q.row_id = t.id", from), "p");
    rows_read = 0;
    assert_rows(expected, "%s; SELECT p FROM t", update);
    assert_int_equal(rows_read, ROWS);
    assert_error("cv_ridge: this statement sets p%features", "%s", update);
}

#define BY_GROUP                                                                                   \
    "fits m, cv_predict(m.model, '%s', NULL, '{\"key\":\"id\"}') q WHERE m.g = t.g AND q.row_id "  \
    "= t.id"

static void test_scans_once_per_group_model(void **state) {
    create_tables();
    const char *expected =
        get_updated_column(format("UPDATE t SET p = q.predicted FROM " BY_GROUP, "t"), "p");
    rows_read = 0;
    assert_string_equal(
        get_updated_column(
            format("UPDATE t SET p = (SELECT predicted FROM " BY_GROUP ")", "counted"), "p"),
        expected);
    assert_int_equal(rows_read, 3 * ROWS);
    assert_string_equal(
        get_updated_column(format("UPDATE t SET x = q.predicted FROM " BY_GROUP, "t"), "x"),
        expected);
}

static void test_rejects_a_call_that_reads_its_own_results(void **state) {
    create_tables();
    const char *before = query("SELECT x FROM t");
    const char *const sources[] = {"t", "counted", "SELECT * FROM t"};
    for (size_t i = 0; i < LENGTH(sources); i++) {
        assert_error("this statement sets x%UPDATE ... FROM",
                     "UPDATE t SET p = 1, x = (SELECT predicted FROM " BY_GROUP ")", sources[i]);
        assert_rows(before, "SELECT x FROM t");
    }
    query("CREATE VIEW renamed AS SELECT id, y, p AS x FROM t; UPDATE t SET p = x");
    assert_error("sets p", "UPDATE t SET p = (SELECT predicted FROM " BY_GROUP ")", "renamed");
    query("CREATE TABLE other AS SELECT * FROM t;"
          "UPDATE t SET x = (SELECT predicted FROM " BY_GROUP ")",
          "other");
}

static void test_follows_generated_columns(void **state) {
    create_tables();
    query("ALTER TABLE t RENAME x TO x0; ALTER TABLE t ADD x AS (x0 * 1); ALTER TABLE t ADD r AS "
          "(y - p)");
    assert_error("sets x0", "UPDATE t SET x0 = (SELECT predicted FROM " BY_GROUP ")", "t");
    assert_rows("200",
                "UPDATE t SET p = (SELECT predicted FROM " BY_GROUP "); SELECT count(r) FROM t",
                "t");
}

#define LOOKUP(function)                                                                           \
    "(SELECT predicted FROM fit, " function "(fit.model, 't') q WHERE q.row_id + 0 = t.id)"

static void test_rejects_a_write_to_a_column_that_the_call_reads(void **state) {
    const char *const statements[] = {
        "UPDATE t SET x = @",
        "UPDATE t SET x = coalesce(@, 0)",
        "UPDATE t SET x = iif(g = 1, 9, (SELECT avg(predicted) FROM fit, model_predict(model, "
        "'t')))",
        "UPDATE t SET (p, 'X') = (1, @)",
        "INSERT INTO t(id) SELECT i FROM n WHERE true ON CONFLICT DO UPDATE SET x = @",
        "UPDATE t SET rowid = rowid + 1000 + 0 * @",
        "DELETE FROM t WHERE id < 9 RETURNING @",
        "INSERT INTO t(y, x) SELECT 1, predicted FROM fit, model_predict(model, 't') UNION ALL "
        "SELECT 2, predicted FROM fit, model_predict(model, 't')"};
    create_tables();
    const char *before = query("SELECT * FROM t");
    for (size_t i = 0; i < 2 * LENGTH(statements); i++) {
        const char *sql = replace_all(statements[i / 2], "@",
                                      i % 2 ? LOOKUP("cv_predict") : LOOKUP("model_predict"));
        assert_error("its own results%CREATE TEMP TABLE", "%s", sql);
        assert_rows(before, "SELECT * FROM t");
    }
}

/* The statement clears every value of x before its first call. */
static void test_rejects_a_write_to_a_feature_that_has_become_null(void **state) {
    create_tables();
    query("UPDATE t SET x = NULL WHERE id > 50");
    assert_error("sets x", "UPDATE t SET x = iif(id <= 50, NULL, (SELECT avg(predicted) FROM fit, "
                           "model_predict(model, 't')))");
    assert_error("sets x", "UPDATE t SET x = iif(id <= 50, NULL, (SELECT count(*) FROM "
                           "cv_folds('t', 'y', 2, '{\"where\":\"x IS NULL\"}')))");
}

static void test_upsert_writes_another_column_in_any_form(void **state) {
    const char *const statements[] = {
        "INSERT INTO t(id) SELECT i FROM n WHERE true ON CONFLICT DO UPDATE SET p = " LOOKUP(
            "model_predict"),
        "WITH r AS (SELECT * FROM fit, model_predict(model, 't')) INSERT INTO t(id, p) SELECT "
        "row_id, predicted FROM r WHERE true ON CONFLICT DO UPDATE SET p = excluded.p",
        "INSERT INTO t AS u(id, p) SELECT i, predicted FROM n, fit LEFT JOIN model_predict(model, "
        "'t') ON row_id = i WHERE true ON CONFLICT(id) DO UPDATE SET p = excluded.p",
        "INSERT INTO t(id, p) SELECT i, (SELECT predicted FROM fit, model_predict(model, 't') "
        "WHERE row_id = i) FROM n WHERE true ON CONFLICT DO UPDATE SET p = excluded.p"};
    create_tables();
    const char *expected = query("SELECT predicted FROM fit, model_predict(model, 't')");
    for (size_t i = 0; i < LENGTH(statements); i++) {
        assert_string_equal(get_updated_column(statements[i], "p"), expected);
    }
    assert_error("change rows of t",
                 "INSERT INTO t(id) VALUES (999), (1) ON CONFLICT DO UPDATE SET p = " LOOKUP(
                     "model_predict"));
}

static void test_rejects_an_update_that_replaces_rows(void **state) {
    create_tables();
    query("CREATE TABLE u(x, p UNIQUE ON CONFLICT REPLACE); INSERT INTO u SELECT x, id FROM t");
    assert_error("delete or change rows of u",
                 "UPDATE u SET p = iif(rowid < 9, rowid + 30, rowid + (SELECT avg(predicted) FROM "
                 "fit, model_predict(model, 'u')))");
}

static void test_fills_a_target_from_its_model(void **state) {
    create_tables();
    query("UPDATE t SET y = NULL WHERE id %% 9 = 0");
    assert_string_equal(
        get_updated_column(format("UPDATE t SET y = coalesce(y, %s)", LOOKUP("model_predict")),
                           "y"),
        query("SELECT coalesce(y, predicted) FROM fit, model_predict(model, 't') JOIN t ON id = "
              "row_id ORDER BY id"));
}

static void test_deletes_the_rows_that_a_call_selects(void **state) {
    const char *outliers = "SELECT row_id FROM fit, cv_predict(model, 't') WHERE abs(residual) > 2";
    create_tables();
    const char *expected = query("SELECT id FROM t WHERE id NOT IN (%s)", outliers);
    assert_rows(expected, "DELETE FROM t WHERE id IN (%s); SELECT id FROM t", outliers);
    assert_true(query_number("SELECT count(*) FROM t") < ROWS);
}

static void test_follows_triggers_and_foreign_keys(void **state) {
    const char *update = "UPDATE groups SET %s = 10 + g + 0 * (SELECT avg(predicted) FROM fit, "
                         "model_predict(model, 'child', json_object('where', 'g <> ' || g)))";
    create_tables();
    query("PRAGMA foreign_keys = 1; CREATE TABLE groups(g PRIMARY KEY, a, b);"
          "INSERT INTO groups(g) VALUES (0), (1), (2);"
          "CREATE TABLE child(x, g REFERENCES groups ON UPDATE CASCADE); INSERT INTO child SELECT "
          "x, g FROM t;"
          "CREATE TRIGGER copy AFTER UPDATE OF a ON groups BEGIN UPDATE child SET x = new.a; END");
    assert_error("change rows of child", update, "g");
    assert_error("sets x", update, "a");
    assert_rows("10\n11\n12", format("%s; SELECT b FROM groups", update), "b");
}

static void test_single_row_lookup_streams(void **state) {
    create_tables();
    rows_read = 0;
    query("SELECT predicted FROM %s WHERE row_id = 3 LIMIT 1",
          replace_all(CALLS[1][0], "@", "counted"));
    assert_int_equal(rows_read, sqlite3_libversion_number() >= 3038000 ? 3 : ROWS);
}

static void test_right_join_succeeds_or_reports_the_cause(void **state) {
    const char *join = "SELECT count(*) FROM (SELECT * FROM t WHERE g = 0) a RIGHT JOIN %s q ON "
                       "q.row_id = a.id";
    const char *call = "cv_folds('t', 'y', 4)";
    if (sqlite3_libversion_number() < 3039000) {
        skip();
    }
    create_tables();
    if (sqlite3_exec(db, format(join, call), nullptr, nullptr, nullptr) == SQLITE_OK) {
        assert_rows("200", join, call);
    } else {
        assert_error("RIGHT or FULL JOIN%subquery", join, call);
    }
    assert_rows("200", join, format("(SELECT * FROM %s)", call));
}

static void test_stored_target_may_use_json(void **state) {
    create_tables();
    query("UPDATE t SET p = json_object('y', y)");
    assert_rows("200", "SELECT count(predicted) FROM cv_ridge('t', 'json_extract(p, ''$.y'')', 5, "
                       "1) s, cv_predict(s.model, 't')");
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_correlated_update_scans_once_and_matches_update_from),
        SQL_TEST(test_left_join_scans_once),
        SQL_TEST(test_search_within_update_runs_once),
        SQL_TEST(test_scans_once_per_group_model),
        SQL_TEST(test_rejects_a_call_that_reads_its_own_results),
        SQL_TEST(test_rejects_a_write_to_a_column_that_the_call_reads),
        SQL_TEST(test_rejects_a_write_to_a_feature_that_has_become_null),
        SQL_TEST(test_upsert_writes_another_column_in_any_form),
        SQL_TEST(test_rejects_an_update_that_replaces_rows),
        SQL_TEST(test_fills_a_target_from_its_model),
        SQL_TEST(test_deletes_the_rows_that_a_call_selects),
        SQL_TEST(test_follows_triggers_and_foreign_keys),
        SQL_TEST(test_follows_generated_columns),
        SQL_TEST(test_single_row_lookup_streams),
        SQL_TEST(test_right_join_succeeds_or_reports_the_cause),
        SQL_TEST(test_stored_target_may_use_json),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
