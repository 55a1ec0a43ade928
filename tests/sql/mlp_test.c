/* Neural networks: what they learn, their stored models, and their bounds. */
#include "support/agreement.h"
#include "support/test.h"

#define SMALL_GRID "{\"steps\":40,\"units\":5,\"networks\":2,\"l1\":0.001}"

static void store_model(const char *learner, const char *source, const char *target,
                        const char *grid, const char *options) {
    query("DROP TABLE IF EXISTS fit; CREATE TABLE fit AS SELECT *, model, nonzero FROM cv_%s(%Q, "
          "%Q, 2, %Q, "
          "%Q) WHERE best",
          learner, source, target, grid, options);
}

/* `t` has a skewed number, a date, a heaped number, missing cells and categories. `new` also has
 * unseen levels and outliers. */
static void create_mixed_tables() {
    create_counter(150);
    query(
        "CREATE TABLE t AS SELECT iif(i %% 7, exp(noise()), NULL) a, noise() b, max(0, i %% 9 - 5) "
        "heaped, date('2020-01-01', (i * 37 %% 90) || ' days') day, iif(i %% 11, 'v' || (i %% 4), "
        "NULL) c, iif(i %% 3, 'yes', 'no') d, 0.0 y FROM n;"
        "UPDATE t SET y = 20 + coalesce(ln(a), 3) + b * b + (c IS 'v1') + noise() / 4;"
        "CREATE TABLE new AS SELECT * FROM t LIMIT 30;"
        "INSERT INTO new VALUES (1e90, -1e90, -5, '2100-01-01', 'other', 'maybe', 0), "
        "(NULL, NULL, NULL, NULL, NULL, NULL, 0)");
}

static void test_prediction_methods_agree(void **state) {
    create_mixed_tables();
    store_model("mlp", "t", "y", SMALL_GRID, "{}");
    assert_rows("3|mlp", "SELECT model ->> 'format', model ->> 'kind' FROM fit");
    assert_predictions_agree("new");
    assert_rows("NULL", "SELECT %s FROM (SELECT a, 'word' b, heaped, day, c, d FROM t LIMIT 1)",
                query("SELECT model_sql(model) FROM fit"));
    assert_error("a neural network has no coefficients", "SELECT * FROM fit, model_coef(model)");
    store_model("mlp_classifier", "t", "y > 21", SMALL_GRID, "{}");
    assert_predictions_agree("new");
    store_model("mlp_classifier", "t", "(y > 20.5) + (y > 22)", SMALL_GRID, "{}");
    assert_classes_agree("new");
}

static void test_point_is_independent_of_grid(void **state) {
    create_mixed_tables();
    const char *search = "SELECT mse, train_mse, model FROM cv_mlp('t', 'y', 2, %Q) "
                         "WHERE steps = 40 AND units = 5 AND networks = 2";
    assert_same_rows(
        format(search, SMALL_GRID),
        format(search, "{\"steps\":[3,40,60],\"units\":[5,20],\"networks\":[1,2],\"l1\":0.001}"));
}

/* The noise has a variance of 0.01, and a linear model's error is 2. */
static void test_learns_interaction_and_missing_indicator(void **state) {
    create_counter(1000);
    query("CREATE TABLE t AS SELECT noise() a, noise() b, iif(i %% 2, noise(), NULL) c FROM n");
    assert_true(
        query_number("SELECT mse FROM cv_mlp('SELECT *, a * b + 2 * (c IS NULL) + noise() / 10 y "
                     "FROM t', 'y', 2, '{\"steps\":200,\"networks\":1}') WHERE best") < 0.1);
}

/* The target is in a principal component with a ten-thousandth of the variance. */
static void test_learns_minor_component_of_collinear_columns(void **state) {
    create_counter(200);
    query("CREATE TABLE r AS SELECT noise() level, noise() y FROM n; CREATE TABLE t AS SELECT y, "
          "level a, level + y / 100 b, level - y / 100 c FROM r");
    assert_true(
        query_number(
            "SELECT r2 FROM cv_mlp('t', 'y', 2, '{\"steps\":100,\"networks\":1}') WHERE best") >
        0.9);
}

/* The weighted mean of the target is 9 where x is 1, and 0 elsewhere. */
static void test_minimizes_weighted_loss(void **state) {
    create_counter(200);
    query("CREATE TABLE t AS SELECT i %% 2 x, 10 * (i %% 4 = 1) y, iif(i %% 4 = 1, 9, 1) w FROM n");
    store_model("mlp", "t", "y", "{\"steps\":200,\"units\":8,\"networks\":1}",
                "{\"weights\":\"w\"}");
    assert_close(query_number("SELECT model_predict_row(model, '{\"x\":1}') FROM fit"), 9, 0.03);
}

static void test_extrapolation_is_bounded(void **state) {
    create_counter(100);
    query("CREATE TABLE t AS SELECT i %% 50 x, 2 * (i %% 50) y FROM n");
    store_model("mlp", "t", "y", "{\"steps\":100,\"networks\":1}", "{}");
    double low = query_number("SELECT model_predict_row(model, '{\"x\":-1e99}') FROM fit");
    double high = query_number("SELECT model_predict_row(model, '{\"x\":1e99}') FROM fit");
    assert_true(low >= 0 && low < 10 && high > 90 && high <= 98 * 1.25 + 1e-9);
}

static void test_constant_features_predict_mean(void **state) {
    query("CREATE TABLE t(x, y, is_test); INSERT INTO t VALUES (1, 2, 0), (1, 4, 0), (5, 3, 1)");
    assert_close(query_number("SELECT mse FROM cv_mlp('t', 'y', '{\"column\":\"is_test\","
                              "\"test_value\":1}', 5) WHERE best"),
                 0, 1e-6);
}

/* Only the last of 600 numbers and the last level affect the target. */
static void test_wide_table_keeps_informative_terms(void **state) {
    const char *columns = "";
    for (int i = 0; i < 600; i++) {
        columns = format("%s, noise() x%d", columns, i);
    }
    create_counter(600);
    query("CREATE TABLE r AS SELECT iif(i > 500, 'zz', 'v' || (i / 2)) c %s FROM n;"
          "CREATE TABLE t AS SELECT *, x599 + 3 * (c = 'zz') y FROM r;"
          "CREATE TABLE new AS SELECT * FROM t LIMIT 3",
          columns);
    store_model("mlp", "t", "y", "{\"steps\":60,\"units\":8,\"networks\":1}",
                "{\"categorical\":[\"c\"]}");
    assert_rows("1|1", "SELECT nonzero <= 320, r2 > 0.7 FROM fit");
    assert_predictions_agree("new");
}

/* The target is uncorrelated with x, and 300 levels compete with it. */
static void test_many_levels_do_not_displace_numbers(void **state) {
    create_counter(900);
    query("CREATE TABLE t AS SELECT 'v' || (i %% 300) c, i %% 7 - 3 x, abs(i %% 7 - 3) + noise() / "
          "10 y "
          "FROM n");
    assert_true(query_number("SELECT r2 FROM cv_mlp('t', 'y', 2, '{\"steps\":60,\"networks\":1,"
                             "\"l1\":0.004,\"decay\":0}', '{\"categorical\":[\"c\"]}')") > 0.8);
}

static void load_fixture() {
    query("CREATE TABLE fit AS SELECT %Q model", read_file("tests/fixtures/format3/mlp.json"));
}

/* The formulas of docs/networks.md. The fixture has one network, a number x and a category c. */
static void test_fixture_predicts_as_documented(void **state) {
    load_fixture();
    query(
        "CREATE TABLE t(x, c); INSERT INTO t VALUES (3, 'a'), (NULL, 'b'), (1e9, 'c'), (8, 'new');"
        "CREATE TABLE v AS SELECT t.rowid id, e.key unit, (CASE e.value ->> 1 WHEN -2 THEN x IS "
        "NULL WHEN -1 THEN max(e.value ->> 4, min(e.value ->> 5, coalesce(x - (model ->> "
        "'$.features[0].mean'), 0))) ELSE iif(c = 'new', e.value ->> 2, unicode(c) - 97 = "
        "e.value ->> 1) END - (e.value ->> 2)) * (e.value ->> 3) value "
        "FROM fit, t, json_each(model, '$.inputs') e");
    for (int layer = 0; layer < 3; layer++) {
        query("INSERT INTO v SELECT id, count(*), 1 FROM v GROUP BY id;"
              "CREATE TABLE sums AS SELECT v.id, e.key %% width unit, sum(e.value * v.value) * "
              "(layer ->> 'scale') z FROM (SELECT model -> 'layers' -> %d layer, iif(%d < 2, "
              "model ->> 'units', 1) width FROM fit), json_each(layer, '$.weights') e, v "
              "WHERE v.unit = e.key / width GROUP BY 1, 2; DELETE FROM v;"
              "INSERT INTO v SELECT id, unit, iif(%d < 2, z * min(6, max(0, z + 3)) / 6, z) "
              "FROM sums; DROP TABLE sums",
              layer, layer, layer);
    }
    assert_matches("SELECT predicted FROM fit, model_predict(model, 't')",
                   "SELECT (model ->> 'base') + max(model ->> 'low', min(model ->> 'high', value)) "
                   "predicted FROM fit, v ORDER BY id",
                   1e-12);
}

static void test_rejects_malformed_models(void **state) {
    static const char *const changes[][3] = {
        {"units", "units", "0"},
        {"units", "units", "129"},
        {"units", "units", "2.5"},
        {"layers", "units", "4"},
        {"inputs", "inputs", "null"},
        {"inputs", "inputs[0]", "[0,-1,0,1,0]"},
        {"inputs", "inputs[0]", "[2,-1,0,1,0,1]"},
        {"inputs", "inputs[0]", "[0,0,0,1,0,1]"},
        {"inputs", "inputs[0]", "[1,-1,0,1,0,1]"},
        {"inputs", "inputs[0]", "[1,3,0,1,0,1]"},
        {"inputs", "inputs[0]", "[0,-1,0,1,1,0]"},
        {"layers", "layers", "[]"},
        {"layers", "layers[#]", "{}"},
        {"layers", "layers[1].scale", "null"},
        {"layers", "layers[2].weights[#]", "1"},
        {"layers", "layers[0].weights[0]", "0.5"},
        {"layers", "layers[0].weights[0]", "1e300"},
        {"low", "low", "null"},
        {"high", "high", "-1e9"},
        {"link", "link", "\"probit\""},
    };
    load_fixture();
    for (size_t i = 0; i < LENGTH(changes); i++) {
        assert_error(format("damaged%%\"%s\"", changes[i][0]),
                     "SELECT model_sql(json_set(model, '$.%s', json(%Q))) FROM fit", changes[i][1],
                     changes[i][2]);
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_prediction_methods_agree),
        SQL_TEST(test_point_is_independent_of_grid),
        SQL_TEST(test_learns_interaction_and_missing_indicator),
        SQL_TEST(test_learns_minor_component_of_collinear_columns),
        SQL_TEST(test_minimizes_weighted_loss),
        SQL_TEST(test_extrapolation_is_bounded),
        SQL_TEST(test_constant_features_predict_mean),
        SQL_TEST(test_wide_table_keeps_informative_terms),
        SQL_TEST(test_many_levels_do_not_displace_numbers),
        SQL_TEST(test_fixture_predicts_as_documented),
        SQL_TEST(test_rejects_malformed_models),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
