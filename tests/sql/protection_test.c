/* The splits that replace a random one where the rows are dependent. */
#include "support/test.h"

#define INDEPENDENT "{\"independent\":true}"
#define DEEP_TREES "'{\"trees\":[1,10,150],\"depth\":6,\"min_rows\":2}'"

static const char *get_recorded_folds(const char *folds, const char *options) {
    return query("SELECT model ->> '$.search.folds' FROM cv_ridge('t', 'y', %Q, 1, %Q)", folds,
                 options);
}

static double get_boost_r2(const char *folds) {
    return query_number("SELECT r2 FROM cv_boost('t', 'y', %Q, " DEEP_TREES ") WHERE best", folds);
}

static const char *get_notes(const char *folds) {
    return query("SELECT search_notes FROM cv_ridge('t', 'y', %Q, 1)", folds);
}

/* Counts the values of `key` that are in more than one fold of a repeat. */
static double count_divided(const char *key, const char *folds, const char *options) {
    return query_number(
        "SELECT count(*) FROM (SELECT 1 FROM cv_folds('t', 'y', %Q, %Q) f "
        "JOIN t ON t.rowid = f.row_id GROUP BY repeat, %s HAVING min(fold) < max(fold))",
        folds, options, key);
}

/* cv_predict must draw the search's folds from the model alone. */
static void assert_model_reproduces(const char *folds) {
    assert_close(
        query_number("SELECT (SELECT avg(residual * residual) FROM cv_predict(s.model, 't')) / "
                     "mse FROM cv_ridge('t', 'y', %Q, 1) s",
                     folds),
        1, 1e-12);
}

static void create_copies(int row_count, int copied_count, const char *target) {
    create_counter(row_count);
    query("DROP TABLE IF EXISTS t; CREATE TABLE t AS SELECT noise() a, noise() b, "
          "round(noise(), 1) c, %s y FROM n; INSERT INTO t SELECT * FROM t LIMIT %d",
          target, copied_count);
}

static void test_copies_stay_in_one_fold(void **state) {
    create_copies(300, 300, "noise()");
    assert_true(get_boost_r2(INDEPENDENT) > 0.4);
    assert_true(fabs(get_boost_r2(nullptr)) < 0.05);
    assert_contains(get_notes(nullptr), "300 rows are copies of others");
    assert_string_equal(get_recorded_folds("5", nullptr),
                        "{\"k\":5,\"copies\":[\"a\",\"b\",\"c\"]}");
    assert_string_equal(get_recorded_folds(INDEPENDENT, nullptr), INDEPENDENT);
    const char *const splits[] = {
        nullptr, "4", "0.3", "loo", "loo_hat", "{\"stratify\":\"c\"}", "{\"k\":3,\"repeats\":2}"};
    for (size_t i = 0; i < LENGTH(splits); i++) {
        assert_true(count_divided("a", splits[i], nullptr) == 0);
        assert_model_reproduces(splits[i]);
    }
    assert_rows("300", "SELECT max(fold) FROM cv_folds('t', 'y', 'loo')");
    assert_rows("600", "SELECT max(fold) FROM cv_folds('t', 'y', %Q)",
                "{\"k\":\"loo\",\"independent\":true}");
    query("ALTER TABLE t ADD COLUMN part; UPDATE t SET part = rowid > 300");
    assert_true(count_divided("a", "part", nullptr) == 300);
}

static void test_finds_copies_of_some_rows(void **state) {
    const struct {
        int row_count, copied_count;
        const char *target;
    } tables[] = {{15, 15, "noise()"}, {400, 40, "noise() > 1"}, {40000, 2000, "round(noise())"}};
    for (size_t i = 0; i < LENGTH(tables); i++) {
        create_copies(tables[i].row_count, tables[i].copied_count, tables[i].target);
        assert_true(count_divided("a", nullptr, nullptr) == 0);
    }
}

static void test_finds_copies_with_few_features(void **state) {
    const char *const features[] = {"noise() a", "noise() a, noise() > 0 b, noise() > 1 c",
                                    "round(40 + 12 * noise()) a, noise() > 0 b, round(noise()) c"};
    create_counter(300);
    for (size_t i = 0; i < LENGTH(features); i++) {
        query("DROP TABLE IF EXISTS t; CREATE TABLE t AS SELECT %s, noise() y FROM n; "
              "INSERT INTO t SELECT * FROM t",
              features[i]);
        assert_true(count_divided("y", nullptr, nullptr) == 0);
        assert_null(strstr(get_notes(nullptr), "leaks"));
    }
    create_copies(300, 0, "noise()");
    query("INSERT INTO t SELECT t.* FROM t, n WHERE t.rowid <= 6 AND i <= 30");
    assert_true(count_divided("y", nullptr, nullptr) == 0);
}

static void test_time_split_supports_every_search(void **state) {
    create_counter(1200);
    query(
        "CREATE TABLE t AS SELECT date(2459000 + i) day, noise() x, max(0, i / 150) y FROM n; "
        "CREATE TABLE monthly AS SELECT date('2020-01-01', (i %% 12) || ' months') day, noise() x, "
        "i %% 12 + noise() y FROM n");
    assert_rows("day", "SELECT model ->> '$.search.folds.time' FROM cv_poisson('t', 'y', NULL, 1)");
    assert_rows("10", "SELECT count(*) FROM cv_nested('ridge', 'monthly', 'y', NULL, 1)");
    assert_rows("1", "SELECT count(*) > 1 FROM cv_nested('logistic', 't', 'y %% 2', NULL, 1)");
    assert_null(strstr(get_notes(nullptr), "leaks"));
}

static void test_long_series_is_no_date_of_birth(void **state) {
    const char *const orders[] = {"i DESC", "x"};
    create_counter(11000);
    for (size_t i = 0; i < LENGTH(orders); i++) {
        query("DROP TABLE IF EXISTS t; CREATE TABLE t AS SELECT date(2445000 + i) day, noise() x, "
              "y FROM "
              "(SELECT i, sum(noise()) OVER (ORDER BY i) y FROM n) WHERE i %% 7 < 5 ORDER BY %s",
              orders[i]);
        assert_string_equal(get_recorded_folds(nullptr, nullptr), "{\"time\":\"day\"}");
    }
}

static void test_candidates_share_the_protected_folds(void **state) {
    create_copies(100, 100, "noise()");
    assert_rows("2", "SELECT sum(abs(loss - (SELECT avg(residual * residual) FROM "
                     "cv_predict(c.model, 't'))) < 1e-12) FROM cv_compare('t', 'y', 4, "
                     "'[\"ridge\",{\"learner\":\"ridge\",\"options\":{\"features\":[\"c\"]}}]') c "
                     "WHERE learner = 'ridge'");
    assert_true(
        query_number("SELECT avg(r2) FROM cv_nested('boost', 't', 'y', 3, " DEEP_TREES ")") < 0.05);
}

/* Each patient has 8 rows with similar features, and one random target. */
static void create_patients(const char *name, const char *id, int patient_count) {
    create_counter(patient_count);
    query(
        "DROP TABLE IF EXISTS t; CREATE TABLE t AS WITH p AS MATERIALIZED (SELECT i, noise() x, "
        "noise() y FROM n) SELECT %s %s, x + noise() / 1000 x, y FROM p, (SELECT 1 FROM n LIMIT 8)",
        id, name);
}

static void test_case_column_becomes_the_group(void **state) {
    const char *const ids[] = {"'P' || i", "i", "1000 + i"};
    for (size_t i = 0; i < LENGTH(ids); i++) {
        create_patients("patient", ids[i], 100);
        assert_true(get_boost_r2(INDEPENDENT) > 0.8);
        assert_true(fabs(get_boost_r2(nullptr)) < 0.08);
        assert_same_rows("SELECT mse FROM cv_ridge('t', 'y')",
                         "SELECT mse FROM cv_ridge('t', 'y', '{\"group\":\"patient\"}')");
        assert_string_equal(get_recorded_folds(nullptr, nullptr), "{\"group\":\"patient\"}");
        assert_rows("group", "SELECT role FROM cv_columns('t', 'y') LIMIT 1");
        assert_contains(get_notes(nullptr), "same \"patient\" always have the same target");
        assert_same_rows("SELECT round(mse, 9) FROM cv_ridge('t', 'y', 4, 1)",
                         "SELECT round(avg(residual * residual), 9) "
                         "FROM cv_ridge('t', 'y', NULL, 1) s, cv_predict(s.model, 't', 4)");
    }
}

static void test_finds_case_columns_of_any_form(void **state) {
    const struct {
        const char *name, *id, *options;
        int patient_count;
    } tables[] = {{"patient_id", "i", "{\"exclude\":\"patient_id\"}", 30},
                  {"patient_id", "i", "{\"features\":\"x\"}", 30},
                  {"patient_id", "(1 << 60) + i", nullptr, 4500},
                  {"email", "'p' || i || '@example.org'", nullptr, 4500},
                  {"chart", "i * 7919 % 100003", nullptr, 60},
                  {"patient", "nullif('P' || i, 'P3')", nullptr, 60},
                  {"patient", "'P' || i", "{\"features\":\"patient\"}", 60}};
    for (size_t i = 0; i < LENGTH(tables); i++) {
        create_patients(tables[i].name, tables[i].id, tables[i].patient_count);
        assert_true(count_divided(format("coalesce(%s, t.rowid)", tables[i].name), nullptr,
                                  tables[i].options) == 0);
        assert_model_reproduces(nullptr);
    }
    create_patients("patient", "'P' || i", 25);
    assert_rows("25", "SELECT max(fold) FROM cv_folds('t', 'y', 40)");
}

static void test_function_of_a_number_is_no_case_column(void **state) {
    create_counter(600);
    query("CREATE TABLE t AS SELECT i %% 40 x, (i %% 40 - 15) * (i %% 40 - 15) y FROM n");
    assert_string_equal(get_recorded_folds(nullptr, nullptr), "NULL");
}

static void test_rare_class_is_in_every_training_set(void **state) {
    create_counter(40);
    query("CREATE TABLE t AS SELECT noise() x, i / 2 g, i IN (7, 30) y FROM n");
    int stratified_count = 0;
    for (int seed = 1; seed <= 30; seed++) {
        const char *options = format("{\"seed\":%d}", seed);
        const char *plain = "{\"k\":5,\"independent\":true}";
        bool omits_class =
            query_number("SELECT count(DISTINCT fold) = 1 FROM cv_folds('t', 'y', %Q, %Q) "
                         "WHERE row_id IN (7, 30)",
                         plain, options) == 1;
        assert_rows(omits_class ? "{\"k\":5,\"stratify\":\"y\"}|1" : "5|0",
                    "SELECT model ->> '$.search.folds', instr(coalesce(search_notes, ''), "
                    "'stratified') > 0 FROM cv_logistic('t', 'y', 5, 1, %Q)",
                    options);
        assert_rows("40", "SELECT n FROM cv_logistic('t', 'y = 1', %Q, 1, %Q)",
                    "{\"k\":3,\"group\":\"g\"}", options);
        assert_rows("40", "SELECT n FROM cv_logistic('t', 'y', 0.4, 1, %Q)", options);
        assert_rows("3", "SELECT count(*) FROM cv_nested('logistic', 't', 'y OR g = 0', %Q, 1, %Q)",
                    "{\"k\":3,\"stratify\":\"y OR g = 0\"}", options);
        stratified_count += omits_class;
    }
    assert_true(stratified_count > 0);
}

/* A random walk of 400 days, shuffled. `day` is SQL of the day number i. */
static void create_walk(const char *day, const char *name, const char *order) {
    create_counter(400);
    query("DROP TABLE IF EXISTS t; CREATE TABLE t AS SELECT %s %s, noise() x, y "
          "FROM (SELECT i, sum(noise()) OVER (ORDER BY i) y FROM n) ORDER BY %s",
          day, name, order);
}

static void test_time_series_is_split_by_time(void **state) {
    create_walk("date(2459000 + i)", "day", "x");
    assert_string_equal(get_recorded_folds(nullptr, nullptr), "{\"time\":\"day\"}");
    assert_same_rows("SELECT mse FROM cv_ridge('t', 'y')",
                     "SELECT mse FROM cv_ridge('t', 'y', '{\"time\":\"day\"}')");
    assert_contains(get_notes(nullptr), "predicted from earlier rows only");
    assert_string_equal(get_recorded_folds("10", nullptr), "10");
    assert_contains(get_notes("10"), "at random although \"day\" holds dates");
    assert_null(strstr(get_notes(INDEPENDENT), "day"));
    query("INSERT INTO t SELECT * FROM t");
    assert_string_equal(get_recorded_folds(nullptr, nullptr), "{\"time\":\"day\"}");

    create_walk("iif(i % 50, date(2459000 + i), NULL)", "day", "i");
    assert_model_reproduces(nullptr);
    assert_rows("8|0", "SELECT count(*), max(fold) FROM cv_folds('t', 'y') WHERE row_id %% 50 = 0");

    const char *const axes[][3] = {{"date('1950-01-01', i || ' months')", "month", "x"},
                                   {"time(60 * i, 'unixepoch')", "clock", "i"},
                                   {"1600000000 + 60 * i", "timestamp", "i"}};
    for (size_t i = 0; i < LENGTH(axes); i++) {
        create_walk(axes[i][0], axes[i][1], axes[i][2]);
        assert_string_equal(get_recorded_folds(nullptr, nullptr),
                            format("{\"time\":\"%s\"}", axes[i][1]));
    }
}

static void test_stacked_series_are_split_by_time(void **state) {
    create_counter(1200);
    query("CREATE TABLE t AS SELECT i %% 20 store, date(2459000 + 7 * (i / 20)) week, "
          "10 * (i %% 20) + sum(noise()) OVER (PARTITION BY i %% 20 ORDER BY i) y FROM n");
    assert_string_equal(get_recorded_folds(nullptr, nullptr), "{\"time\":\"week\"}");
}

static void test_time_split_keeps_every_class(void **state) {
    create_counter(330);
    query("CREATE TABLE t AS SELECT date(2459000 + i) day, noise() x, i / 50 %% 2 y FROM n");
    /* The second positive row is the 51st, and 330 rows give 5 folds a first block of 55. */
    assert_rows("{\"k\":5,\"time\":\"day\"}",
                "SELECT model ->> '$.search.folds' FROM cv_logistic('t', 'y', NULL, 1)");
    assert_rows("NULL", "SELECT model ->> '$.search.folds' FROM cv_logistic('SELECT *, rowid > 300 "
                        "late FROM t', 'late', NULL, 1)");
}

static void test_date_of_birth_is_no_time_axis(void **state) {
    const char *const columns[][2] = {{"date(2440000 + i)", "BirthDate"},
                                      {"date(2435000 + 40 * i + 15 * noise())", "d"},
                                      {"time(60 * i, 'unixepoch')", "clock"}};
    for (size_t i = 0; i < LENGTH(columns); i++) {
        create_walk(columns[i][0], columns[i][1], "x");
        assert_string_equal(get_recorded_folds(nullptr, nullptr), "NULL");
        assert_null(strstr(get_notes("5"), "\"time\""));
    }
}

static void test_rejects_invalid_keys(void **state) {
    const char *search = "SELECT * FROM cv_ridge('seals', 'age', %Q)";
    assert_error("\"independent\" in folds must be true or false", search, "{\"independent\":2}");
    assert_error("\"copies\" in folds must be an array", search, "{\"copies\":true}");
    assert_error("must list column names, not 3", search, "{\"copies\":[3]}");
    assert_error("no column \"hert\"", search, "{\"copies\":[\"hert\"]}");
    assert_error("both \"group\" and \"copies\"", search,
                 "{\"copies\":[\"age\"],\"group\":\"age\"}");
    assert_error("needs \"time\"", search, "{\"train_missing\":true}");
    assert_error("\"k\" in folds must be", search, "{\"k\":\"loo\",\"group\":\"age\"}");
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_copies_stay_in_one_fold),
        SQL_TEST(test_finds_copies_of_some_rows),
        SQL_TEST(test_finds_copies_with_few_features),
        SQL_TEST(test_time_split_supports_every_search),
        SQL_TEST(test_long_series_is_no_date_of_birth),
        SQL_TEST(test_candidates_share_the_protected_folds),
        SQL_TEST(test_case_column_becomes_the_group),
        SQL_TEST(test_finds_case_columns_of_any_form),
        SQL_TEST(test_function_of_a_number_is_no_case_column),
        SQL_TEST(test_rare_class_is_in_every_training_set),
        SQL_TEST(test_time_series_is_split_by_time),
        SQL_TEST(test_stacked_series_are_split_by_time),
        SQL_TEST(test_time_split_keeps_every_class),
        SQL_TEST(test_date_of_birth_is_no_time_axis),
        SQL_TEST(test_rejects_invalid_keys),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
