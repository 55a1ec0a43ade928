/* Data that defeats naive arithmetic. */
#include "support/test.h"

#define COEFFICIENTS(source, lambda, options)                                                      \
    "SELECT estimate FROM cv_ridge('" source "', 'age', 5, " lambda ", '{" options                 \
    "}') s, model_coef(s.model)"

/* Loads the rows into t, adding powers of x, and the certified estimates into `certified`. */
static void load_nist(const char *name, int degree) {
    char *text = (char *)read_file(get_public_file(format("nist/%s.dat", name))), *rest = nullptr;
    query(
        "DROP TABLE IF EXISTS t; DROP TABLE IF EXISTS certified; CREATE TABLE certified(estimate)");
    sqlite3_stmt *insert = nullptr;
    bool is_data = false;
    for (char *line = strtok_r(text, "\r\n", &rest); line;
         line = strtok_r(nullptr, "\r\n", &rest)) {
        line += strspn(line, " ");
        if (line[0] == 'B' && line[1] >= '0' && line[1] <= '9' && !is_data) {
            query("INSERT INTO certified VALUES (%!.17g)", strtod(line + 3, nullptr));
        } else if (is_data && *line) {
            int terms = sqlite3_bind_parameter_count(insert) - 1;
            sqlite3_bind_double(insert, 1, strtod(line, &line));
            double x = degree ? strtod(line, &line) : 0;
            for (int i = 1; i <= terms; i++) {
                sqlite3_bind_double(insert, i + 1, degree ? pow(x, i) : strtod(line, &line));
            }
            assert_int_equal(sqlite3_step(insert), SQLITE_DONE);
            sqlite3_reset(insert);
        } else if (strncmp(line, "Data:", 5) == 0 &&
                   query_number("SELECT count(*) FROM certified") > 0) {
            is_data = true;
            query("CREATE TABLE t(y%s)",
                  query("SELECT group_concat(', x' || rowid, '') FROM certified WHERE rowid > 1"));
            sqlite3_prepare_v2(db,
                               format("INSERT INTO t VALUES (%s)",
                                      query("SELECT group_concat('?') FROM certified")),
                               -1, &insert, nullptr);
        }
    }
    sqlite3_finalize(insert);
}

static void test_matches_nist_certified_values(void **state) {
    const struct {
        const char *name;
        int degree, digits;
    } sets[] = {{"Norris", 1, 10},  {"Pontius", 2, 10}, {"Longley", 0, 10},
                {"Wampler1", 5, 7}, {"Wampler2", 5, 7}, {"Wampler3", 5, 7},
                {"Wampler4", 5, 7}, {"Filip", 10, 6},   {"Wampler5", 5, 5}};
    for (size_t i = 0; i < LENGTH(sets); i++) {
        load_nist(sets[i].name, sets[i].degree);
        double error =
            query_number("SELECT max(abs(c.estimate / certified.estimate - 1)) FROM "
                         "cv_ridge('t', 'y', 10, 0) s, "
                         "model_coef(s.model) c JOIN certified ON certified.rowid = c.rowid");
        print_message("%s: %.1f digits\n", sets[i].name, -log10(error));
        assert_true(error <= pow(10, -sets[i].digits));
    }
}

static void test_recovers_polynomial_exactly(void **state) {
    create_counter(40);
    query("CREATE TABLE t AS SELECT 1 + i + pow(i, 2) + pow(i, 3) + pow(i, 4) + pow(i, 5) age, i "
          "a, pow(i, 2) b, "
          "pow(i, 3) c, pow(i, 4) d, pow(i, 5) e FROM n");
    assert_matches(COEFFICIENTS("t", "0", ""), "SELECT 1 estimate FROM n LIMIT 6", 1e-6);
    assert_matches(COEFFICIENTS("t", "0", "\"standardize\":false"),
                   "SELECT 1 estimate FROM n LIMIT 6", 1e-6);
}

static void test_exact_fit_has_no_aic(void **state) {
    assert_rows("0|0\n1|1", "SELECT aic IS NULL, bic IS NULL FROM cv_ridge('SELECT age, weight, "
                            "heart FROM seals LIMIT 3', 'age', 3, '[1, 0]')");
}

static void test_fit_is_invariant_to_column_offset(void **state) {
    const char *search =
        "SELECT mse, mae, r2, c.estimate FROM cv_ridge('SELECT age + %s age, kidney + %s a, "
        "heart FROM seals', 'age', 10, '[10, 0]') s, model_coef(s.model) c WHERE feature NOT NULL";
    assert_matches(format(search, "1e12", "1e12"), format(search, "0", "0"), 1e-11);
    /* A fill is a double, so near 1e9 it is the mean only to within 1e-7. */
    assert_matches(format(search, "0", "iif(rowid % 7, 1e9, NULL)"),
                   format(search, "0", "iif(rowid % 7, 0, NULL)"), 1e-9);
}

static void test_retains_small_scale_column(void **state) {
    const char *search = "SELECT mse FROM cv_ridge('SELECT age, heart * %s, liver * %s, kidney "
                         "FROM seals', 'age', 10, %s)";
    assert_matches(format(search, "1e-12", "1", "'[10, 0]'"), format(search, "1", "1", "'[10, 0]'"),
                   1e-11);
    assert_matches(format(search, "1e-12", "1e9", "0, '{\"standardize\":false}'"),
                   format(search, "1", "1", "0"), 1e-12);
}

static void test_constant_training_column_has_zero_coefficient(void **state) {
    query("CREATE TABLE t AS SELECT *, iif(rowid = 1, 1e6, 0.1) spike, iif(rowid = 1, 'rare', "
          "'usual') level, 1.0 / rowid w FROM seals");
    const char *prediction = "SELECT predicted FROM cv_ridge('t', 'age', 5, 0, "
                             "'{\"weights\":\"w\",\"exclude\":[%s]}') s, "
                             "cv_predict(s.model, 't') WHERE row_id = 1";
    assert_matches(format(prediction, ""), format(prediction, "\"spike\",\"level\""), 1e-12);
    assert_rows("0", COEFFICIENTS("t", "0",
                                  "\"weights\":\"w\",\"features\":[\"heart\",\"spike\"],\"where\":"
                                  "\"rowid > 1\"") " WHERE term = 'spike'");
}

static void test_constant_training_target_gives_intercept(void **state) {
    assert_rows("0.10000000000000001",
                "SELECT predicted FROM cv_ridge('seals', 'iif(rowid = 1, 5, 0.1)', 5, 0) s, "
                "cv_predict(s.model, 'seals') WHERE row_id = 1");
}

static void test_max_penalty_predicts_mean(void **state) {
    assert_matches("SELECT mse, df FROM cv_ridge('seals', 'age / 1e3', 10, 1.7e308)",
                   "SELECT baseline_mse mse, 1 df FROM cv_ridge('seals', 'age / 1e3', 10, 1)",
                   1e-15);
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_matches_nist_certified_values),
        SQL_TEST(test_recovers_polynomial_exactly),
        SQL_TEST(test_fit_is_invariant_to_column_offset),
        SQL_TEST(test_retains_small_scale_column),
        SQL_TEST(test_exact_fit_has_no_aic),
        SQL_TEST(test_constant_training_column_has_zero_coefficient),
        SQL_TEST(test_constant_training_target_gives_intercept),
        SQL_TEST(test_max_penalty_predicts_mean),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
