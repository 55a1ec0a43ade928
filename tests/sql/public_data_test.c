/* Real files, as the stock shell imports them, with no options. */
#include "support/test.h"

static void assert_fits(const char *file, const char *target, int rows, const char *left_out) {
    import_csv(get_public_file(file), "t");
    assert_rows(format("%d|1|0", rows),
                "SELECT n, mse < 0.8 * baseline_mse, at_edge FROM cv_ridge('t', %Q) WHERE best",
                target);
    assert_same_rows(format("SELECT name FROM cv_columns('t', %Q) WHERE length(note) > 5", target),
                     "SELECT name FROM pragma_table_info('t')");
    assert_rows(
        left_out,
        "SELECT group_concat(name) FROM cv_columns('t', %Q) WHERE role IN ('skipped', 'error')",
        target);
    double automatic = query_number("SELECT min(mse) FROM cv_ridge('t', %Q)", target);
    double finest = query_number(
        "SELECT min(mse) FROM cv_ridge('t', %Q, NULL, grid_log(1e14, 1e-12, 2000))", target);
    print_message("%s: %.4f%% above the finest grid\n", file, 100 * (automatic / finest - 1));
    assert_true(automatic <= 1.02 * finest);
}

static void test_fits_hitters(void **state) {
    assert_fits("Hitters.csv", "Salary", 263, "?");
}

static void test_fits_penguins(void **state) {
    assert_fits("penguins.csv", "body_mass_g", 342, "NULL");
}

static void test_fits_auto(void **state) {
    assert_fits("Auto.csv", "mpg", 397, "name");
    assert_rows("number|5",
                "SELECT role, missing FROM cv_columns('t', 'mpg') WHERE name = 'horsepower'");
}

static void test_fits_ames(void **state) {
    assert_fits("ames.csv", "price", 2930, "rownames,Order,PID");
}

static void test_fits_cfseal(void **state) {
    assert_fits("cfseal.csv", "age", 30, "?");
    import_csv(get_public_file("cfseal_blank.csv"), "blank");
    assert_same_rows("SELECT " RIDGE_METRIC_COLUMNS " FROM cv_ridge('blank', 'age')",
                     "SELECT " RIDGE_METRIC_COLUMNS " FROM cv_ridge('t', 'age')");
    assert_same_rows("SELECT " RIDGE_METRIC_COLUMNS
                     " FROM cv_ridge('t', 'age', NULL, NULL, '{\"missing\":\"drop_columns\"}')",
                     "SELECT " RIDGE_METRIC_COLUMNS " FROM cv_ridge('seals', 'age')");
}

static void test_telco_predictions_are_case_insensitive(void **state) {
    import_csv(get_public_file("Telco-Customer-Churn.csv"), "t");
    query("CREATE TABLE fit AS SELECT model FROM cv_logistic('t', 'Churn') WHERE best");
    const char *churners =
        "SELECT sum(class = 'Yes'), count(prediction_note) FROM fit, model_predict(model, 't')";
    assert_rows("1559|11", "%s", churners); /* eleven lack their total charges */
    query("UPDATE t SET Contract = replace(Contract, '-month', '-Month'), InternetService = "
          "replace(InternetService, 'optic', 'Optic')");
    assert_rows("1559|11", "%s", churners);
}

static void test_where_filters_rows(void **state) {
    import_csv(get_public_file("day.csv"), "t");
    assert_rows("286", "SELECT n FROM cv_ridge('t', 'temp', 5, 1, '{\"where\":\"cnt > 5000\"}')");
}

/* Its header lacks a name for the first column. */
static void test_fits_gasoline_with_more_terms_than_rows(void **state) {
    import_csv(
        write_file("named.csv", format("\"\",%s", read_file(get_public_file("gasoline.csv")))),
        "t");
    assert_rows("60|401|1", "SELECT n, nonzero, r2 > 0.95 FROM cv_ridge('t', 'octane') WHERE best");
    assert_rows("60|1",
                "SELECT round(df, 9), train_mse < 1e-20 FROM cv_ridge('t', 'octane', 10, 0)");
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_fits_hitters),
        SQL_TEST(test_fits_penguins),
        SQL_TEST(test_fits_auto),
        SQL_TEST(test_fits_ames),
        SQL_TEST(test_fits_cfseal),
        SQL_TEST(test_fits_gasoline_with_more_terms_than_rows),
        SQL_TEST(test_telco_predictions_are_case_insensitive),
        SQL_TEST(test_where_filters_rows),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
