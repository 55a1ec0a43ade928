/* Features of words and list items, and categories whose rare levels are pooled. */
#include "learn/linear/solvers.h"
#include "support/test.h"

#define PICK(list, count, multiplier)                                                              \
    "('" list "' ->> (i * i * " #multiplier " %% 1009 %% " #count "))"
#define BRAND PICK("[\"Acme\",\"Bolt\",\"CORVA\",\"Dünya\",\"Eon\"]", 5, 17)
#define COLOR PICK("[\"red\",\"Blue\",\"green\",\"na\",\"12\",\"gold\"]", 6, 101)
#define ITEM PICK("[\"lamp\",\"lamps\",\"desk\",\"chair\",\"sofa\",\"bed\",\"rug\"]", 7, 331)
#define TREES "'{\"trees\":20,\"depth\":3,\"min_rows\":10,\"row_share\":0.7}'"
#define ROLE_OF_C                                                                                  \
    "SELECT role || ' ' || reason FROM cv_columns('t', 'y', NULL, '%s') WHERE name = 'c'"

static void create_products(int rows) {
    create_counter(rows);
    query("CREATE TABLE t AS SELECT " BRAND " || ' ' || " COLOR " || ' ' || " ITEM
          " || ' (secret' || i || ')' AS c, noise() AS x, 0.3 * noise() AS y FROM n");
    query("UPDATE t SET y = y + x + 3 * (c LIKE 'bolt %%') - 2 * (c LIKE '%% lamp %%')");
}

static void fit_model(const char *search) {
    query("DROP TABLE IF EXISTS fit; CREATE TABLE fit AS SELECT *, model FROM %s WHERE best",
          search);
}

static void assert_predictors_agree(void) {
    const char *expected = "SELECT predicted FROM fit, model_predict(model, 't')";
    assert_matches(
        "SELECT model_predict_row(model, json_object('c', c, 'x', x)) AS predicted FROM fit, t",
        expected, 1e-12);
    assert_matches(
        format("SELECT %s AS predicted FROM t", query("SELECT model_sql(model) FROM fit")),
        expected, 1e-10);
}

/* The indicators are written again as columns, from LIKE. */
static void test_words_equal_indicator_columns(void **state) {
    create_products(300);
    fit_model("cv_ridge('t', 'y', 3, 0.1)");
    assert_rows(
        "12 acme bed blue bolt chair corva desk dünya eon gold green lamp lamps na red rug sofa",
        "SELECT group_concat(level, ' ') FROM (SELECT level FROM fit, model_coef(model) WHERE "
        "feature = 'c' ORDER BY 1)");
    assert_rows("0", "SELECT instr(model, 'secret') FROM fit");
    query("CREATE TABLE wide AS SELECT x, y, %s FROM t",
          query("SELECT group_concat('instr('' '' || lower(c), '' ' || level || ' '') > 0 AS w' || "
                "level) "
                "FROM fit, model_coef(model) WHERE feature = 'c'"));
    static const char *const searches[] = {
        "mse FROM cv_ridge('@', 'y', 3, '[1,0.01]'",
        "mse FROM cv_ridge('@', 'y', 'loo_hat', 0.1",
        "mse FROM cv_lasso('@', 'y', 3, 0.05",
        "log_loss FROM cv_logistic('@', 'y > 0', 3, 0.05",
        "mse FROM cv_svr('@', 'y', 3, '{\"cost\":1,\"epsilon\":0.1}'",
        "mse FROM cv_boost('@', 'y', 3, '{\"trees\":20,\"depth\":3}'",
        "log_loss FROM cv_boost_classifier('@', 'y > 0', 3, '{\"trees\":20,\"depth\":2}'"};
    for (size_t i = 0; i < LENGTH(searches); i++) {
        const char *sql = format("SELECT %s, '{\"standardize\":false}')", searches[i]);
        assert_matches(replace_all(sql, "@", "t"), replace_all(sql, "@", "wide"), 1e-4);
    }
    /* Without a number, a node has only the words' splits, so none is random. */
    assert_matches("SELECT mse FROM cv_boost('t', 'y', 3, " TREES
                   ", '{\"exclude\":\"x\",\"splits\":\"random\"}')",
                   "SELECT mse FROM cv_boost('wide', 'y', 3, " TREES ", '{\"exclude\":\"x\"}')",
                   1e-10);
    assert_rows("c\nx", "SELECT feature FROM fit, cv_importance(model, 't')");
    assert_matches("SELECT avg(residual * residual) AS mse FROM fit, cv_predict(model, 't')",
                   "SELECT mse FROM fit", 1e-10);
    assert_rows("19", "SELECT count(*) FROM fit, model_coef(model) WHERE feature NOT NULL");
    assert_error("cannot hold the words of \"c\"",
                 "SELECT moments_sql('duckdb', 't', 't', 'y', 3, '{\"key\":\"x\"}')");
}

/* Dividing every term by 1/2 divides the L2 penalty by 4 and the L1 penalty by 2. */
static void test_indicators_share_one_scale_with_words(void **state) {
    create_products(600);
    query("UPDATE t SET x = 'level' || (rowid %% 120)");
    static const struct {
        const char *learner, *target, *metric;
        double ratio;
    } cases[] = {
        {"ridge", "y", "mse", 4}, {"lasso", "y", "mse", 2}, {"logistic", "y > 0", "log_loss", 4}};
    for (size_t i = 0; i < 2 * LENGTH(cases); i++) {
        forces_levels_solver = i % 2;
        const char *search = format("SELECT %s FROM cv_%s('t', '%s', 3", cases[i / 2].metric,
                                    cases[i / 2].learner, cases[i / 2].target);
        assert_matches(format("%s, %f)", search, 0.01 * cases[i / 2].ratio),
                       format("%s, 0.01, '{\"standardize\":false}')", search), 1e-5);
    }
    forces_levels_solver = false;
}

static void test_predictors_agree_on_words_and_items(void **state) {
    static const char *const odd_cells =
        "INSERT INTO t(c, x) VALUES (NULL, 0), ('', 0), ('NA', 0), ('na', 0), (12, 0), (12.0, 0), "
        "('12.0', 0), "
        "('1.12', 0), ('BOLT' || char(9) || 'lamp_red' || char(13, 10), 0), ('DÜNYA dünyab', 0), "
        "('[bolt]^lamp', 0), ('boltlamp élamp', 0), ('a*b;  RED ; a*b (c)?', 0), ('red;;12', 0)";
    create_products(200);
    for (int is_list = 0; is_list < 2; is_list++) {
        for (int is_trees = 0; is_trees < 2; is_trees++) {
            fit_model(is_trees ? "cv_boost('t', 'y', 3, '{\"trees\":30,\"min_rows\":3}')"
                               : "cv_ridge('t', 'y', 3, 0.1)");
            assert_rows(is_list ? "item" : "word",
                        "SELECT model ->> '$.features[0].type' FROM fit");
            query("BEGIN; %s", odd_cells);
            assert_predictors_agree();
            query("ROLLBACK");
        }
        query("UPDATE t SET c = (SELECT group_concat(value, '; ') FROM json_each('[\"red\",\"a*b "
              "(c)?\",\"NA\",\"12\",\"[x]\",\"Bolt\"]') "
              "WHERE (t.rowid * 37 %% 64) >> key & 1)");
    }
}

static void test_recognises_lists(void **state) {
    import_csv("tests/cases/multi_select.csv", "t");
    assert_rows("items", "SELECT reason FROM cv_columns('t', 'y') WHERE name = 'pick'");
    assert_true(query_number("SELECT r2 FROM cv_ridge('t', 'y', 3) WHERE best") > 0.9);
}

static void test_identifiers_and_plain_categories_have_no_words(void **state) {
#define FIRST PICK("[\"Ann\",\"Bob\",\"Cy\",\"Di\",\"Ed\",\"Flo\",\"Gus\"]", 7, 17)
#define MIDDLE PICK("[\"Ann\",\"Bob\",\"Cy\",\"Di\",\"Ed\",\"Flo\",\"Gus\"]", 7, 101)
#define LAST "char(65 + i %% 26, 97 + i / 26 %% 2) || 'son'"
    static const char *const cases[][2] = {
        {FIRST " || ' ' || " LAST, "skipped identifier"},
        {FIRST " || ' ' || char(65 + i %% 5) || '. ' || " LAST " || ' ' || i",
         "skipped identifier"},
        {FIRST " || ' ' || " MIDDLE " || ' ' || " LAST, "skipped identifier"},
        {LAST " || ', Mrs. ' || " FIRST " || ' ' || " ITEM, "skipped identifier"},
        {FIRST " || '.' || " COLOR " || i || '@' || " BRAND " || '.com'", "skipped identifier"},
        {BRAND " || '-' || " COLOR " || '-' || " ITEM " || '-' || i", "skipped identifier"},
        {BRAND " || ', ' || " ITEM, "category category"}};
    create_counter(300);
    for (size_t i = 0; i < LENGTH(cases); i++) {
        query("DROP TABLE IF EXISTS t; CREATE TABLE t AS SELECT %s AS c, noise() AS x, noise() AS "
              "y FROM n",
              format(cases[i][0]));
        assert_rows(cases[i][1], ROLE_OF_C, "{}");
    }
    assert_rows("text words", ROLE_OF_C, "{\"text\":\"c\"}");
    assert_rows("error no_words", ROLE_OF_C, "{\"text\":\"c\",\"min_level_rows\":200}");
    assert_error("in both text and categorical", ROLE_OF_C,
                 "{\"text\":\"c\",\"categorical\":\"c\"}");
}

static void test_pools_rare_levels(void **state) {
    create_counter(6000);
    query("CREATE TABLE t AS SELECT 'town' || iif(i > 2400, i %% 30, 100 + i) AS c, noise() AS x, "
          "noise() + iif(i > 2400, i %% 30, 50) AS y FROM n;"
          "CREATE TABLE pooled AS SELECT iif(rowid > 2400, c, 'zz') AS c, x, y FROM t");
    fit_model("cv_ridge('t', 'y', 3, 0.1)");
    assert_matches("SELECT mse FROM fit", "SELECT mse FROM cv_ridge('pooled', 'y', 3, 0.1)", 1e-10);
    assert_matches("SELECT avg(residual * residual) AS mse FROM fit, cv_predict(model, 't')",
                   "SELECT mse FROM fit", 1e-10);
    assert_rows(
        "31|1",
        "SELECT count(*), sum(term = 'c=(other)') FROM fit, model_coef(model) WHERE feature = 'c'");
    query("DELETE FROM t WHERE rowid %% 23 > 0; INSERT INTO t(c, x) VALUES (NULL, 0), ('new', 0), "
          "('TOWN7', 0)");
    assert_predictors_agree();
    assert_rows("1", "SELECT count(DISTINCT model_predict_row(model, json_object('c', value, 'x', "
                     "0))) FROM fit, json_each('[\"new\",\"town123\",null]')");
    assert_rows("(other)\nb\nc",
                "SELECT level FROM cv_ridge('SELECT y, iif(rowid %% 2, ''b'', iif(rowid < 150, "
                "''a'', ''c'')) AS c FROM pooled WHERE rowid < 300 OR rowid > 5700', "
                "'y', 3, 0.1, '{\"min_level_rows\":75}'), model_coef(model) WHERE feature = 'c' "
                "ORDER BY 1");
}

/* The formula of docs/model-format.md, for a Friday at 08:00 that is day 361 of a leap year. */
static void test_fixture_predicts_as_documented(void **state) {
    query("CREATE TABLE fit AS SELECT %Q model",
          read_file("tests/fixtures/format3/derived_terms.json"));
    assert_rows("3", "SELECT model ->> 'format' FROM fit");
    assert_matches(
        "SELECT model_predict_row(model, json_object('at', '2025-12-26 08:00', 'title', "
        "'OAK-shelf', "
        "'tags', 'x; b c', 'town', 'new')) AS predicted FROM fit",
        "SELECT sum(estimate * CASE term WHEN 'at' THEN unixepoch('2025-12-26 08:00') / 86400.0 "
        "WHEN 'day_of_month(at)' THEN 26 WHEN 'day_of_year(at)' THEN 361 ELSE term IN "
        "('(intercept)', "
        "'hour(at)=8', 'weekday(at)=Fri', 'month(at)=Dec', 'word(title)=oak', 'item(tags)=b c', "
        "'town=(other)') END) AS predicted FROM fit, model_coef(model)",
        1e-10);
}

static void test_counts_words_in_more_texts_than_a_category_can_have(void **state) {
    create_products(4500);
    assert_rows("text words", ROLE_OF_C, "{}");
    assert_true(query_number("SELECT rmse FROM cv_ridge('t', 'y', 2, 0.001)") < 0.32);
    assert_rows("(intercept)\nx", "SELECT term FROM regress('t', 'y')");
}

static void test_pools_levels_in_any_row_order(void **state) {
    create_counter(25000);
    static const char *const orders[] = {"i", "c"};
    for (size_t i = 0; i < LENGTH(orders); i++) {
        assert_rows("category|5000",
                    "SELECT role, levels FROM cv_columns('SELECT noise() AS y, ''v'' || (i %% "
                    "5000) AS c FROM n ORDER BY %s', 'y') WHERE name = 'c'",
                    orders[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_words_equal_indicator_columns),
        SQL_TEST(test_indicators_share_one_scale_with_words),
        SQL_TEST(test_predictors_agree_on_words_and_items),
        SQL_TEST(test_recognises_lists),
        SQL_TEST(test_identifiers_and_plain_categories_have_no_words),
        SQL_TEST(test_fixture_predicts_as_documented),
        SQL_TEST(test_counts_words_in_more_texts_than_a_category_can_have),
        SQL_TEST(test_pools_levels_in_any_row_order),
        SQL_TEST(test_pools_rare_levels),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
