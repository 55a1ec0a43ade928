/* The option `where`, and comparisons in a target, on values stored as text. */
#include "support/test.h"

/* `text` holds what `typed` does, as a file might spell it. */
static void create_tables() {
    create_counter(120);
    query("CREATE TABLE typed AS SELECT noise() y, nullif(i * 37 %% 130 - 10, 27) a, i %% 50 b, "
          "date('2019-12-01', i || ' days') d, printf('%%02d:30', i %% 24) h, 'v' || (i %% 3) c "
          "FROM n;"
          "CREATE TABLE text(y, a TEXT, b TEXT, d TEXT, h TEXT, c);"
          "INSERT INTO text SELECT y, coalesce(a || ' kg', 'unknown'), b, strftime('%%Y/%%m/%%d', "
          "d), "
          "ltrim(substr(h, 1, 1), '0') || substr(h, 2), c FROM typed");
}

static const char *list_selected_rows(const char *table, const char *condition) {
    return query("SELECT group_concat(row_id) FROM cv_folds(%Q, 'y', 2, json_object('where', %Q))",
                 table, condition);
}

static void test_text_table_matches_typed_table(void **state) {
    const char *const conditions[] = {"a > 50",
                                      "50 <= a",
                                      "a <> 9",
                                      "NOT a < -2",
                                      "a BETWEEN 9 AND 1e2",
                                      "a NOT BETWEEN -5 AND +20",
                                      "a IN (9, 101, 64, 8)",
                                      "a NOT IN (9, 101)",
                                      "\"a\" >= .5 AND [b] < 10 OR c = 'v1'",
                                      "a > 2 * 25",
                                      "a > (SELECT avg(i) FROM n)",
                                      "20 BETWEEN b AND a",
                                      "a IS NOT 9",
                                      "CASE WHEN a > 50 THEN b < 9 ELSE b > 9 END",
                                      "d >= '2020-01-15'",
                                      "'2020-01-15' > d",
                                      "d BETWEEN '2019-12-30' AND '2020-02-01'",
                                      "d IN ('2020-01-01', '2020-01-02')",
                                      "d < date('2020-02-01', '-3 days')",
                                      "h > '09:45'",
                                      "c > 'v1'",
                                      "b << 1 > 50",
                                      "max(b, a) > 60 AND a > 0",
                                      "min(a, b) < 20 AND a > 0",
                                      "b > power(2, 3)",
                                      "b > length(c)",
                                      "b < iif(c = 'v1', 9, 30)",
                                      "b < CASE c WHEN 'v1' THEN 9 ELSE 30 END",
                                      "CASE WHEN c = 'v1' THEN b ELSE 0 END > 9",
                                      "nullif(b, 0) > 9",
                                      "b >= (SELECT b FROM text ORDER BY b DESC LIMIT 1)",
                                      "d IN (SELECT min(d) FROM text GROUP BY c)",
                                      "d <= '2020-02-31'",
                                      "d <= '2020-02'",
                                      "a = b OR b = 1",
                                      "a > b AND a > -99",
                                      "a > b * 2",
                                      "b + 9 < a",
                                      "a * 2 > 50",
                                      "(a) > 50",

                                      "b > CAST(9 AS REAL)",
                                      "b BETWEEN 9 AND a + 1",
                                      "b > (SELECT max(b) / 2 FROM text)",
                                      "b = (SELECT max(b) FROM text)",
                                      "b > (SELECT b FROM text WHERE rowid = 9)",
                                      "coalesce(b, 0) > 9",
                                      "max(b, 3) > 9",
                                      "d >= '2020-02'",
                                      "(c, b) > ('v1', 0) AND b > 0",
                                      "c = (SELECT max(c) FROM typed)",
                                      "c IN (SELECT c FROM typed WHERE b = 1)",
                                      "(c = 'v1') = (b > 9)",
                                      "c || b > 'v11'",
                                      "b || '' > '4'"};
    create_tables();
    for (size_t i = 0; i < LENGTH(conditions); i++) {
        const char *condition = conditions[i];
        const char *typed_condition = replace_all(condition, "FROM text", "FROM typed");
        const char *expected =
            query("SELECT group_concat(rowid) FROM typed WHERE %s", typed_condition);
        assert_string_equal(list_selected_rows("typed", typed_condition), expected);
        if (strcmp(list_selected_rows("text", condition), expected) != 0) {
            fail_msg("%s keeps other rows of the text", condition);
        }
    }
}

static void test_compares_codes_and_months_by_column_type(void **state) {
    query("CREATE TABLE t(y, month, season, code); INSERT INTO t VALUES (1, 'Jan-10', '2009-10', "
          "'150A'), (2, 'Nov-10', '2011-12', '20B'), (4, 'Dec-11', '2012-13', '199'), "
          "(3, 'Mar-12', '2013-14', 'X')");
    assert_string_equal(list_selected_rows("t", "month >= '2010-11'"), "2,3,4");
    assert_string_equal(list_selected_rows("t", "season > '2010-01'"), "2,3,4");
    assert_string_equal(list_selected_rows("t", "code BETWEEN '100' AND '200'"), "1,3");
    query("ALTER TABLE t ADD zip; UPDATE t SET zip = printf('%%05d', 131 + 10000 * (y %% 2))");
    assert_string_equal(list_selected_rows("t", "zip LIKE (SELECT min(zip) FROM t)"), "2,3");
    assert_string_equal(list_selected_rows("t", "month = '2010-11' OR month = '2010-01'"), "1,2");
    assert_error("\"month\", which has \"Jan-10\", and not a number%'2020-01-01'",
                 "SELECT * FROM cv_folds('t', 'y', 2, '{\"where\":\"month > 2010 OR y > 1\"}')");
}

static void test_ambiguous_value_requires_an_option(void **state) {
    query("CREATE TABLE t(y, x, d); INSERT INTO t VALUES (1, '1,200', '01/02/2020'), (2, '900', "
          "'05/01/2020'), (4, '1,500', '03/02/2020'), (3, '2,500', '11/02/2020')");
    const char *rows = "SELECT group_concat(row_id) FROM cv_folds('t', 'y', 2, %Q)";
    assert_error("\"x\", which has \"1,200\"%\"decimal\"", rows, "{\"where\":\"x > 1000\"}");
    assert_rows("1,3,4", rows, "{\"where\":\"x > 1000\",\"decimal\":\"point\"}");
    assert_error("\"d\", which has \"01/02/2020\"%\"dates\"", rows,
                 "{\"where\":\"d > '2020-02-01'\"}");
    assert_rows("3,4", rows, "{\"where\":\"d > '2020-02-01'\",\"dates\":\"dmy\"}");
    const char *observed =
        "SELECT group_concat(observed) FROM cv_ridge('t', 'd > ''2020-02-01''', 2, 1, "
        "%Q) s, cv_predict(s.model, 't')";
    assert_error("\"dates\"", observed, "{\"decimal\":\"point\"}");
    assert_rows("0.0,0.0,1.0,1.0", observed, "{\"decimal\":\"point\",\"dates\":\"dmy\"}");
    query("UPDATE t SET x = '2,500,000', d = '15/02/2020' WHERE y = 3");
    assert_string_equal(list_selected_rows("t", "x > 1000"), "1,3,4");
    assert_string_equal(list_selected_rows("t", "d > '2020-02-01'"), "3,4");
    query("UPDATE t SET x = '1.2M' WHERE y = 1");
    assert_string_equal(list_selected_rows("t", "x > 1000000"), "1,4");
    query("UPDATE t SET x = '1.2 mil' WHERE y = 1");
    assert_error("has \"1.2 mil\"", rows, "{\"where\":\"x > 1000\"}");
}

static void test_infers_separators_and_century_from_table(void **state) {
    query("CREATE TABLE t(y, x, other, born); INSERT INTO t VALUES (1, '1.200', '0,5', '1/30/45'), "
          "(2, '900', '1,5', '1/30/55'), (4, '1.500', '2', '1/30/47')");
    assert_string_equal(list_selected_rows("t", "x > 1000"), "1,3");
    assert_string_equal(list_selected_rows("t", "born < '1950-01-01'"), "1,3");
    query("UPDATE t SET other = 1");
    assert_string_equal(list_selected_rows("t", "x < 2"), "1,3");
}

static void test_compares_long_integers_and_seasons_exactly(void **state) {
    query("CREATE TABLE t(y, id TEXT, season); INSERT INTO t VALUES (1, '9007199254740993', "
          "'2010-11'), (2, '9007199254740992', '2011-12'), (3, '9007199254740993', '2012-13')");
    assert_string_equal(list_selected_rows("t", "id = 9007199254740993"), "1,3");
    assert_string_equal(list_selected_rows("t", "season >= '2011-12'"), "2,3");
}

static int count_steps(void *steps) {
    ++*(int *)steps;
    return 0;
}

/* Asserts that 100 calls in one statement take fewer steps each than the table has rows, on
 * average, and that each selects `expected`. */
static void assert_index_serves(const char *condition, const char *expected) {
    int hundreds_of_steps = 0;
    sqlite3_progress_handler(db, 100, count_steps, &hundreds_of_steps);
    assert_rows(expected,
                "SELECT DISTINCT group_concat(row_id) FROM (SELECT i FROM n LIMIT 100) CROSS JOIN "
                "cv_folds('t', 'y', 2, json_object('where', %Q, 'seed', i)) GROUP BY i",
                condition);
    sqlite3_progress_handler(db, 0, nullptr, nullptr);
    assert_in_range(hundreds_of_steps / 100, 1, 199);
}

static void test_index_serves_equality_in_rowid_order(void **state) {
    create_counter(20000);
    query("CREATE TABLE t AS SELECT noise() y, i %% 500 g, 'v' || (i %% 500) c, noise() x FROM n;"
          "UPDATE t SET g = ' 7 ' WHERE rowid = 3");
    const char *const conditions[] = {"g = 7", "x > 0 AND g IN (7, 9)",
                                      "c == 'v7' AND x BETWEEN -1 AND 1"};
    const char *expected[LENGTH(conditions)];
    for (size_t i = 0; i < LENGTH(conditions); i++) {
        expected[i] = list_selected_rows("t", conditions[i]);
    }
    assert_contains(expected[0], "3,7,507,");
    const char *either = list_selected_rows("t", "g = 7 AND x > 0 OR g = 9");
    query("CREATE INDEX by_g ON t(g, x DESC); CREATE INDEX by_c ON t(c, x)");
    assert_string_equal(list_selected_rows("t", "g = 7 AND x > 0 OR g = 9"), either);
    for (size_t i = 0; i < LENGTH(conditions); i++) {
        assert_index_serves(conditions[i], expected[i]);
    }
}

static void test_index_does_not_change_the_selected_rows(void **state) {
    create_counter(2000);
    query("CREATE TABLE t(y, g TEXT); INSERT INTO t SELECT noise(), i %% 900 FROM n;"
          "UPDATE t SET g = '7.0' WHERE rowid = 1999; CREATE INDEX by_g ON t(g)");
    assert_string_equal(list_selected_rows("t", "g = '7'"), "7,907,1807,1999");
}

static void test_error_names_the_where_option(void **state) {
    create_tables();
    assert_error("5 folds is too many for 3 rows%(in the rows where b = 1)",
                 "SELECT s.* FROM (VALUES ('b < 9'), ('b = 1')) g, cv_ridge('typed', 'y', 5, 1, "
                 "json_object('where', g.column1)) s");
}

static const char *list_targets(const char *target) {
    return query(
        "SELECT group_concat(printf('%%g', observed), ' ') FROM cv_ridge('t', %Q, 2, 1, "
        "'{\"features\":\"x\"}') s, cv_predict(s.model, 't', NULL, json_object('target', %Q))",
        target, target);
}

static void test_manual_forms_keep_their_meaning(void **state) {
    query("CREATE TABLE t(y, price TEXT, ordered TEXT, shipped TEXT, churn TEXT, h TEXT, at TEXT, "
          "x AS (y * y));"
          "INSERT INTO t VALUES (1, '$1,200.50', '2020-06-28', '2020-07-01', 'Yes', '9:30', "
          "'2020-06-30 00:00:00'),"
          "(2, 'free', '2020-06-30', '', 'No', '10:00', '2020-06-30 08:00:00'),"
          "(4, '$7', '2020-07-01', '2020-07-11', '', '8:15', '2020-06-29 10:00:00'),"
          "(3, 'NA', '2020-07-02', '2020-07-03', 'Yes', '12:45', '2020-07-01 00:00:00'),"
          "(5, '$3', '2020-07-04', '2020-07-09', 'No', '6:00', '2020-07-02 00:00:00')");
    const char *const cases[][2] = {
        {"shipped - ordered", "3 10 1 5"},
        {"coalesce(shipped, '2020-07-20') - ordered", "3 20 10 1 5"},
        {"ordered - (SELECT min(ordered) FROM t)", "0 2 3 4 6"},
        {"iif(shipped > '2020-07-05', shipped - ordered, 0)", "0 0 10 0 5"},
        {"CASE WHEN y > 2 THEN shipped ELSE ordered END - ordered", "0 0 10 1 5"},
        {"ordered > '2020-06-30'", "0 0 1 1 1"},
        {"at > '2020-06-30'", "0 1 0 1 1"},
        {"h * 24", "9.5 10 8.25 12.75 6"},
        {"h < '9:45'", "1 0 1 0 1"},
        {"instr(replace(price, ',', ''), '.')", "6 0 0 0"},
        {"iif(price = 'free', 0, price / 2)", "600.25 0 3.5 1.5"},
        {"2 * nullif(price, 'free')", "2401 14 6"},
        {"churn = 'Yes'", "1 0 0 1 0"}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        assert_string_equal(list_targets(cases[i][0]), cases[i][1]);
    }
    assert_string_equal(list_selected_rows("t", "price <> 'NA' AND price > 5"), "1,3");
    assert_string_equal(list_selected_rows("t", "price LIKE '$%' AND churn <> ''"), "1,5");
    assert_error("row 2 has \"free\"", "SELECT * FROM cv_ridge('t', 'ln(price)')");
}

static void test_reads_values_after_the_sample(void **state) {
    create_counter(2000);
    query("CREATE TABLE t(y, x REAL, n TEXT, c TEXT); INSERT INTO t SELECT noise(), i, i %% 2, 'v' "
          "FROM n;"
          "UPDATE t SET x = 'NA', n = '0.5', c = '' WHERE rowid = 1998;"
          "UPDATE t SET x = 'unknown' WHERE rowid = 1999");
    assert_string_equal(list_selected_rows("t", "x > 1996"), "1997,2000");
    assert_string_equal(list_selected_rows("t", "x IS NULL OR x = 'unknown'"), "1998,1999");
    assert_string_equal(list_selected_rows("t", "c IS NULL OR rowid = 1"), "1,1998");
    assert_string_equal(list_selected_rows("t", "n / 2 = 0.5 AND rowid < 5"), "1,3");
}

/* The last 700 of 1,300 rows decide each column's type. */
static void test_result_is_independent_of_row_order(void **state) {
    const char *const conditions[] = {
        "code > 100", "code < '2'",  "CAST(amount AS TEXT) = '3.0'", "(amount + 1) || '' = '4.0'",
        "zip < '1'",  "note <> 'a'", "day > '2020-06-30 06:00'",     "day >= '2020-07-01'"};
    create_counter(1300);
    query(
        "CREATE TABLE typed(y, code TEXT, amount REAL, zip TEXT, note TEXT, day TEXT);"
        "INSERT INTO typed SELECT noise(), iif(i <= 600, i %% 300, 'A' || (i %% 7)), i %% 9 + (i = "
        "1299) * 0.5, "
        "printf('%%05d', (i < 900) * 10000 + i %% 90), iif(i = 1298, NULL, substr('ab', i %% 3 + "
        "1, 1)), "
        "iif(i < 1200, '2020-06-30 0' || (i %% 9) || ':00', '2020-07-01') FROM n;"
        "CREATE TABLE t(y, code TEXT, amount TEXT, zip TEXT, note TEXT, day TEXT);"
        "INSERT INTO t SELECT y, code, printf('%%g', amount), zip, note, replace(day, '-07-', "
        "'/07/') FROM typed");
    for (size_t i = 0; i < 2 * LENGTH(conditions); i++) {
        assert_rows(query("SELECT sum(rowid), count(*) FROM typed WHERE %s", conditions[i / 2]),
                    "SELECT sum(row_id), count(*) FROM cv_folds(%Q, 'y', 2, json_object('key', "
                    "'id', 'features', 'x', 'where', %Q))",
                    i % 2 ? "SELECT rowid id, rowid % 7 x, * FROM t ORDER BY 1 DESC"
                          : "SELECT rowid id, rowid % 7 x, * FROM t",
                    conditions[i / 2]);
    }
}

/* A model of release 0.2.0 has no `sql_version`. Each case has its meaning in plain SQL. */
static void test_stored_legacy_sql_keeps_its_meaning(void **state) {
    const char *const targets[][2] = {
        {"price / 2", "(price + 0) / 2"},
        {"at >= '2020-06-30'", "julianday(at) >= julianday('2020-06-30')"},
        {"at > '2020-06-30 00:00'", "julianday(at) > julianday('2020-06-30')"},
        {"at > day", "julianday(at) > julianday(day)"},
        {"flag = '1'", "flag = '1'"},
        {"lower(note) = 'a'", "lower(note) = 'a'"},
        {"note LIKE 'a%'", "note LIKE 'a%'"}};
    const char *const conditions[][2] = {
        {"note <> 'a'", "note <> 'a'"},
        {"at <= '2020-06-30'", "julianday(at) <= julianday('2020-06-30')"},
        {"note < 9", "note IN ('5', '7')"},
        {"price / 2 = 2", "(price + 0) / 2 = 2"}};
    query("CREATE TABLE t(y, price TEXT, at TEXT, day TEXT, flag TEXT, note TEXT); INSERT INTO t "
          "VALUES "
          "(1, '5', '2020-06-30 00:00:00', '2020-06-30', '1', 'a'), (2, '2.5', "
          "'2020-06-30T08:00:00', '2020-06-30', '', ''),"
          "(4, '7', '2020-06-29T23:00:00-05:00', '2020-06-30', '0', '5'), (3, '4', '2020-06-28 "
          "10:00:00', '2020-06-27', '1', '7'),"
          "(6, '9', '2020-07-01 00:00:00', '2020-07-02', '0', 'b'), (5, '5', '2020-06-01 "
          "00:00:00', '2020-07-02', '1', 'ab');"
          "CREATE TABLE fit AS SELECT json_remove(model, '$.search.sql_version') model FROM "
          "cv_ridge('t', 'rowid + 0', 2, 1, '{\"features\":\"y\"}')");
    for (size_t i = 0; i < LENGTH(targets); i++) {
        assert_rows(
            query("SELECT 1.0 * (%s) FROM t", targets[i][1]),
            "SELECT observed FROM fit, cv_predict(json_set(model, '$.search.target', %Q), 't')",
            targets[i][0]);
    }
    for (size_t i = 0; i < LENGTH(conditions); i++) {
        assert_rows(query("SELECT rowid FROM t WHERE %s", conditions[i][1]),
                    "SELECT row_id FROM fit, cv_predict(json_set(model, '$.search.options.where', "
                    "%Q), 't')",
                    conditions[i][0]);
    }
}

static void test_keeps_collations_and_empty_strings_of_typed_columns(void **state) {
    query("CREATE TABLE t(y, x TEXT, c TEXT COLLATE NOCASE, note TEXT); INSERT INTO t VALUES "
          "(1, '9', 'a', ''), (2, '10', 'A', NULL), (4, '11', 'a', 'x'), (3, '12', 'b', '')");
    assert_string_equal(list_selected_rows("t", "x > 9 AND c < 'B'"), "2,3");
    assert_string_equal(list_selected_rows("t", "note <> 'x'"), "1,4");
}

static void test_word_among_numbers_is_null_only_beside_a_number(void **state) {
    query("CREATE TABLE t(y, code TEXT, other TEXT); INSERT INTO t VALUES (1, '5', '5'), (2, '5a', "
          "'5a'), "
          "(4, '6b', 'x'), (3, '7', 'x'), (5, '12', 'z')");
    assert_string_equal(list_selected_rows("t", "code <> other"), "3,4,5");
    assert_string_equal(list_selected_rows("t", "code <> 5 || 'a'"), "1,3,4,5");
    query("UPDATE t SET code = '6x' WHERE rowid = 3");
    assert_string_equal(list_selected_rows("t", "code <> 5"), "4,5");
    assert_string_equal(list_selected_rows("t", "2 * y < code"), "1,4,5");
}

static void test_target_excludes_exactly_the_columns_that_it_reads(void **state) {
    query("CREATE TABLE t AS SELECT age a, weight b, heart \"end\", liver real, kidney abs FROM "
          "seals;"
          "CREATE TABLE other AS SELECT 1 b");
    const char *const cases[][2] = {{"a IS DISTINCT FROM b", "a,b"},
                                    {"CASE WHEN a > 9 THEN abs(CAST(b AS REAL)) END", "a,b"},
                                    {"CASE WHEN end > 9 THEN abs END", "end,abs"},
                                    {"a + (SELECT max(b) FROM other)", "a"},
                                    {"(SELECT b + real FROM other)", "real"}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        assert_rows(cases[i][1],
                    "SELECT group_concat(name) FROM cv_columns('t', %Q) WHERE role = 'target' AND "
                    "name <> %Q",
                    cases[i][0], cases[i][0]);
    }
}

static void test_runs_stored_sql_with_types_and_keywords(void **state) {
    query("CREATE TABLE t AS SELECT age, weight, heart AS match FROM seals");
    assert_rows(query("SELECT count(*) FROM t WHERE 0 + match > 200"),
                "SELECT count(*) FROM cv_ridge('t', 'CAST(age AS NUMERIC(10,2))', 5, 1, "
                "json_object('where', 'match > 200 AND 1 IN (VALUES (1), (2))')) s, "
                "cv_predict(s.model, 't')");
}

static void test_index_serves_text_keys_and_joins(void **state) {
    create_counter(20000);
    query("CREATE TABLE t(y, g TEXT, x TEXT); INSERT INTO t SELECT noise(), i %% 500, i FROM n;"
          "CREATE INDEX by_g ON t(g); CREATE INDEX by_x ON t(x)");
    const char *const conditions[] = {
        "g = '7' AND x < 1000",
        "g IN ('7') AND x < 1000 AND EXISTS (SELECT 1 FROM t u WHERE u.x = t.g)"};
    for (size_t i = 0; i < LENGTH(conditions); i++) {
        assert_index_serves(conditions[i], "7,507");
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_text_table_matches_typed_table),
        SQL_TEST(test_compares_codes_and_months_by_column_type),
        SQL_TEST(test_ambiguous_value_requires_an_option),
        SQL_TEST(test_infers_separators_and_century_from_table),
        SQL_TEST(test_compares_long_integers_and_seasons_exactly),
        SQL_TEST(test_index_serves_equality_in_rowid_order),
        SQL_TEST(test_index_does_not_change_the_selected_rows),
        SQL_TEST(test_error_names_the_where_option),
        SQL_TEST(test_manual_forms_keep_their_meaning),
        SQL_TEST(test_reads_values_after_the_sample),
        SQL_TEST(test_result_is_independent_of_row_order),
        SQL_TEST(test_stored_legacy_sql_keeps_its_meaning),
        SQL_TEST(test_keeps_collations_and_empty_strings_of_typed_columns),
        SQL_TEST(test_word_among_numbers_is_null_only_beside_a_number),
        SQL_TEST(test_target_excludes_exactly_the_columns_that_it_reads),
        SQL_TEST(test_runs_stored_sql_with_types_and_keywords),
        SQL_TEST(test_index_serves_text_keys_and_joins),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
