/* Columns that name rows. */
#include "support/test.h"

static const char *query_reason(const char *name, const char *expression, int rows) {
    create_counter(rows);
    query("DROP TABLE IF EXISTS t; CREATE TABLE t AS SELECT noise() y, noise() x, %s \"%w\" FROM n",
          expression, name);
    return query("SELECT reason FROM cv_columns('t', 'y') LIMIT 2, 1");
}

static void test_skips_integer_primary_key(void **state) {
    const char *const keys[][2] = {{"code BIGINT PRIMARY KEY, age, weight)", "skipped"},
                                   {"code INT PRIMARY KEY, age, weight) WITHOUT ROWID", "skipped"},
                                   {"code TEXT, age, weight, PRIMARY KEY (code))", "skipped"},
                                   {"code INT, age, weight, PRIMARY KEY (code, age))", "number"}};
    for (size_t i = 0; i < LENGTH(keys); i++) {
        query("DROP TABLE IF EXISTS t; CREATE TABLE t(%s; INSERT INTO t SELECT rowid * rowid, age, "
              "weight FROM seals",
              keys[i][0]);
        assert_rows(keys[i][1], "SELECT role FROM cv_columns('t', 'age') LIMIT 1");
        assert_rows(keys[i][1], "SELECT role FROM cv_columns('SELECT * FROM t', 'age') LIMIT 1");
    }
}

static void test_named_identifier_allows_few_duplicates(void **state) {
    assert_string_equal(query_reason("id", "7 * max(i, 11)", 200), "identifier");
    assert_string_equal(query_reason("id", "nullif(7 * i, 21)", 200), "identifier");
    assert_string_equal(query_reason("store_id", "i % 7", 200), "repeated_identifier");
    assert_rows("category|7", "SELECT role, levels FROM cv_columns('t', 'y') LIMIT 2, 1");
    assert_string_equal(query_reason("id", "i % 3000", 9000), "too_many_levels");
    assert_string_equal(query_reason("id", "(1 << 60) + i", 9000), "identifier");
}

static void test_skips_row_counter_under_any_name(void **state) {
    const char *const counts[] = {"i",
                                  "i - 1",
                                  "200 - i",
                                  "i + (i > 9) + (i > 99)",
                                  "i - (i > 9) - (i > 99)",
                                  "nullif(i, 5)",
                                  "'' || i"};
    for (size_t i = 0; i < LENGTH(counts); i++) {
        assert_string_equal(query_reason("No", counts[i], 200), "row_count");
    }
    const char *const measures[] = {"i + 9", "2 * i", "i + i / 20", "i - i / 20", "i + 0.5", "-i"};
    for (size_t i = 0; i < LENGTH(measures); i++) {
        assert_string_equal(query_reason("No", measures[i], 200), "number");
    }
    assert_string_equal(query_reason("No", "i", 50), "number");
    assert_string_equal(query_reason("No", "i", 51), "row_count");
    query("UPDATE t SET y = NULL WHERE rowid = 9; INSERT INTO t SELECT iif(i %% 3, i, NULL), 0, i "
          "+ 51 FROM n");
    assert_rows("row_count", "SELECT reason FROM cv_columns('t', 'y') LIMIT 2, 1");
}

static void test_retains_counter_that_represents_time(void **state) {
    const char *const names[] = {"t",   "Time",    "trend",      "period",
                                 "day", "week_no", "monthIndex", "age"};
    for (size_t i = 0; i < LENGTH(names); i++) {
        assert_string_equal(query_reason(names[i], "i", 200), "number");
    }
    assert_string_equal(query_reason("stage", "i", 200), "row_count");
    const char *const calls[] = {"NULL, '{\"exclude\":\"x\"}'", "'{\"time\":\"stage\"}'",
                                 "NULL, '{\"features\":[\"x\",\"stage\"]}'"};
    for (size_t i = 0; i < LENGTH(calls); i++) {
        assert_rows("number", "SELECT role FROM cv_columns('t', 'y', %s) LIMIT 2, 1", calls[i]);
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_skips_integer_primary_key),
        SQL_TEST(test_named_identifier_allows_few_duplicates),
        SQL_TEST(test_skips_row_counter_under_any_name),
        SQL_TEST(test_retains_counter_that_represents_time),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
