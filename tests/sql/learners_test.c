/* What every learner gets from the search, and what is particular to each. */
#include "support/agreement.h"
#include "support/learners.h"
#include "support/test.h"

typedef struct {
    const char *name, *target, *grid, *options;
} Learner;

/* Poisson has one point. A fit that starts from its neighbour may end 2e-7 of the prediction away
 * from one that does not, and here the predictions are ten times the errors. */
static const Learner LEARNERS[] = {
    {"lasso", "y", "[0.3, 0.01]", ""},
    {"elastic_net", "y", "{\"lambda\":[0.3, 0.01],\"l1_ratio\":[0, 0.5]}", ""},
    {"svr", "y", "{\"cost\":[1, 4],\"epsilon\":0.1,\"gamma\":[0.05, 0.2]}", ""},
    {"svr", "y", "{\"cost\":[0.1, 1],\"epsilon\":0.1}", ",\"kernel\":\"linear\""},
    {"logistic", "class", "[0.3, 0.01]", ""},
    {"logistic", "class", "{\"lambda\":[0.05, 0.01],\"l1_ratio\":1}", ""},
    {"poisson", "y", "0.1", ""},
    {"boost", "y", "{\"trees\":[3, 9],\"depth\":[1, 3]}", ""},
    {"boost", "y", "{\"trees\":[3, 9],\"depth\":2,\"row_share\":0.7}", ",\"loss\":\"poisson\""}};

/* Those, and each learner that they lack. The list ends with a NULL name. */
static const Learner *list_cases() {
    static Learner cases[LENGTH(LEARNERS) + MAX_LEARNERS + 1];
    memcpy(cases, LEARNERS, sizeof LEARNERS);
    size_t count = LENGTH(LEARNERS);
    for (const RegisteredLearner *learner = list_learners(); learner->name; learner++) {
        size_t i = 0;
        while (i < count && strcmp(cases[i].name, learner->name) != 0) {
            i++;
        }
        if (i == count) {
            cases[count++] =
                (Learner){learner->name, learner->has_classes ? "class" : "y", learner->pair, ""};
        }
    }
    return cases;
}

static void create_table(int rows) {
    create_counter(rows);
    query("CREATE TABLE t AS SELECT iif(i %% 9, noise(), NULL) a, noise() b, 'v' || (i %% 3) c, "
          "i %% 11 g, 1 + i %% 4 w, i day, 10.0 y, 'no' class FROM n; "
          "UPDATE t SET y = y + coalesce(a, 0) - b + (c = 'v1') + noise(); "
          "UPDATE t SET class = 'yes' WHERE y > 10.3");
}

/* The arguments after the learner's name. */
static const char *arguments(const Learner *learner, const char *folds, const char *options) {
    return format("'t', %Q, %Q, %Q, '{\"features\":[\"a\",\"b\",\"c\"]%s%s}'", learner->target,
                  folds, learner->grid, learner->options, options);
}

static void save_fit(const Learner *learner, const char *folds) {
    query("DROP TABLE IF EXISTS fit; CREATE TABLE fit AS SELECT *, model, scores FROM cv_%s(%s) "
          "WHERE best",
          learner->name, arguments(learner, folds, ""));
}

static void test_held_out_predictions_reproduce_scores(void **state) {
    create_table(66);
    const char *const splits[] = {"5",
                                  "0.25",
                                  "loo",
                                  "g",
                                  "{\"column\":\"g\",\"test_value\":3}",
                                  "{\"k\":3,\"repeats\":2}",
                                  "{\"k\":3,\"group\":\"g\"}",
                                  "{\"k\":3,\"stratify\":\"class\"}",
                                  "{\"k\":3,\"group\":\"g\",\"stratify\":\"class\"}",
                                  "{\"k\":3,\"time\":\"day\",\"gap\":1}"};
    for (const Learner *learner = list_cases(); learner->name; learner++) {
        const char *metric_list =
            *learner->target == 'y'
                ? "mse(observed, predicted) mse, mae(observed, predicted) mae"
                : "log_loss(observed, predicted) log_loss, mse(observed, predicted) brier, "
                  "avg((class = 'yes') = observed) accuracy";
        for (size_t i = 0; i < LENGTH(splits); i++) {
            save_fit(learner, splits[i]);
            /* SVR starts from its neighbour in the grid, and stops within 1e-4 SD of
             * the optimum. */
            assert_matches("SELECT * FROM fit",
                           format("SELECT %s FROM fit, cv_predict(model, 't')", metric_list),
                           strcmp(learner->name, "svr") == 0 ? 1e-3 : 1e-7);
        }
        if (strcmp(learner->name, "ridge") != 0) {
            assert_error("loo_hat%ridge", "SELECT * FROM cv_%s(%s)", learner->name,
                         arguments(learner, "loo_hat", ""));
        }
    }
}

static void test_results_are_independent_of_threads_and_memory(void **state) {
    create_table(700);
    for (const Learner *learner = list_cases(); learner->name; learner++) {
        const char *search = "SELECT *, model, scores, df, nonzero FROM cv_%s(%s)";
        assert_rows(query(search, learner->name,
                          arguments(learner, "4", ",\"weights\":\"w\",\"threads\":1")),
                    search, learner->name,
                    arguments(learner, "4", ",\"weights\":\"w\",\"threads\":3,\"memory_mb\":7"));
    }
}

static void test_nested_cv_tunes_on_training_rows(void **state) {
    create_table(66);
    for (const Learner *learner = list_cases(); learner->name; learner++) {
        assert_matches(
            format("SELECT predicted FROM cv_nested(%Q, %s) s, model_predict(s.model, 't')",
                   learner->name, arguments(learner, "{\"column\":\"g\",\"test_value\":3}", "")),
            format("SELECT predicted FROM cv_%s(%s) s, model_predict(s.model, 't') WHERE best",
                   learner->name, arguments(learner, "5", ",\"where\":\"g <> 3\"")),
            strcmp(learner->name, "svr") == 0 ? 1e-3 : 2e-6);
    }
}

static void test_predictions_match_fitted_values(void **state) {
    create_table(66);
    for (const Learner *learner = list_cases(); learner->name; learner++) {
        save_fit(learner, "3");
        if (query_number("SELECT max(loss = 'mse') FROM cv_learners WHERE learner = %Q",
                         learner->name) == 1) {
            assert_matches(format("SELECT train_mse FROM cv_%s(%s) WHERE best", learner->name,
                                  arguments(learner, "3", "")),
                           "SELECT mse(t.y, predicted) train_mse FROM fit, model_predict(model, "
                           "'t') JOIN t ON t.rowid = row_id",
                           1e-12);
        }
        if (query_number("SELECT model ->> 'kind' <> 'rbf' FROM fit")) {
            assert_predictions_agree("t");
        } else {
            assert_error("model_sql: %RBF%model_predict", "SELECT model_sql(model) FROM fit");
            assert_error("model_coef: %RBF%linear", "SELECT * FROM fit, model_coef(model)");
        }
    }
}

static void test_elastic_net_endpoints_match_ridge_and_lasso(void **state) {
    const char *net = "SELECT mse, df, nonzero FROM cv_elastic_net('seals', 'age', 5, "
                      "'{\"lambda\":[9, 1, 0],\"l1_ratio\":[0, 1]}') WHERE l1_ratio = %d";
    const char *pure = "SELECT mse, df, nonzero FROM cv_%s('seals', 'age', 5, '[9, 1, 0]')";
    assert_matches(format(net, 0), format(pure, "ridge"), 1e-12);
    assert_matches(format(net, 1), format(pure, "lasso"), 1e-12);
    assert_rows("0\n1", "SELECT nonzero FROM cv_lasso('seals', 'age') LIMIT 2");
}

static void test_either_class_can_be_positive(void **state) {
    create_table(66);
    const char *predict =
        "SELECT %s p, class = %Q c FROM cv_logistic('SELECT b, %q class FROM t', 'class', 5, 0.01, "
        "%Q) s, model_predict(s.model, 't')";
    const char *expected = format(predict, "predicted", "yes", "class", nullptr);
    assert_matches(format(predict, "1 - predicted", "yes", "class", "{\"positive\":\"no\"}"),
                   expected, 1e-9);
    assert_matches(
        format(predict, "predicted", "-", "iif(class = 'yes', '-', '+')", "{\"positive\":\"-\"}"),
        expected, 1e-9);
    assert_rows("yes",
                "SELECT DISTINCT positive FROM cv_logistic('SELECT b, class FROM t', 'class')");
    assert_same_rows("SELECT log_loss FROM cv_logistic('SELECT b, y FROM t', 'y > 10.3')",
                     "SELECT log_loss FROM cv_logistic('SELECT b, class FROM t', 'class')");
}

static void test_computes_auc_per_fold(void **state) {
    create_table(66);
    save_fit(&LEARNERS[4], "4");
    const char *by_fold = "SELECT auc(observed, predicted) auc FROM fit, cv_predict(model, 't') "
                          "GROUP BY fold";
    assert_matches("SELECT s.auc FROM fit, cv_scores(scores) s", by_fold, 1e-12);
    assert_matches("SELECT * FROM fit", format("SELECT avg(auc) auc_mean FROM (%s)", by_fold),
                   1e-12);
}

/* With a level per cell, the maximum-likelihood fit is each cell's share. */
static void test_fits_unpenalized_logistic(void **state) {
    create_table(200);
    assert_matches(
        "SELECT predicted FROM cv_logistic('SELECT c, class FROM t', 'class', 3, 0) s, "
        "model_predict(s.model, 't')",
        "SELECT avg(class = 'yes') OVER (PARTITION BY c) predicted FROM t ORDER BY rowid", 1e-7);
    assert_rows("0|1\n1|0", "SELECT log_loss IS NULL, best FROM cv_logistic('SELECT y, class FROM "
                            "t', 'class', 3, '[0.1, 0]')");
    assert_rows("1",
                "SELECT count(log_loss) FROM cv_logistic('SELECT y, class FROM t', 'class', 3, "
                "'{\"lambda\":[0.1, 0],\"l1_ratio\":1}')");
}

/* Repeating every row changes no fit, but makes the rows outnumber the terms. One row is there with
 * both classes, and one column is a million times the others. */
static void test_wide_logistic_matches_narrow_logistic(void **state) {
    create_counter(20);
    query("CREATE TABLE wide AS SELECT i %% 2 y, 1 + i %% 3 w, 1e6 * noise() big%s FROM n LIMIT 12;"
          "INSERT INTO wide SELECT * FROM wide LIMIT 1; UPDATE wide SET y = 0 WHERE rowid = 13;"
          "CREATE TABLE tall AS SELECT wide.* FROM wide, (VALUES (1), (2), (3))",
          query("SELECT group_concat(', noise()', '') FROM n"));
    const char *fits = "SELECT df, standardized FROM cv_logistic(%Q, 'y', 4, "
                       "'{\"lambda\":[1, 1e-2, 1e-5],\"l1_ratio\":[0, 0.5]}', "
                       "'{\"weights\":\"w\",\"standardize\":%d}') s, model_coef(s.model)";
    for (int standardize = 0; standardize < 2; standardize++) {
        assert_matches(format(fits, "wide", standardize), format(fits, "tall", standardize), 2e-6);
    }
}

static void test_classes_equal_numeric_text(void **state) {
    query("ALTER TABLE seals ADD old TEXT; UPDATE seals SET old = 0 + age > 50");
    assert_matches("SELECT avg(class = old) accuracy FROM cv_logistic('seals', 'old', 5, 0.1) s, "
                   "cv_predict(s.model, 'seals') JOIN seals ON seals.rowid = row_id",
                   "SELECT accuracy FROM cv_logistic('seals', 'old', 5, 0.1)", 1e-12);
}

static void test_svr_with_all_rows_in_margin_predicts_midrange(void **state) {
    create_table(66);
    for (size_t i = 2; i < 4; i++) {
        assert_matches(
            format("SELECT min(predicted) low, max(predicted) high, max(nonzero) nonzero FROM "
                   "cv_svr('SELECT a, b, y FROM t', 'y', 5, "
                   "'{\"cost\":[0.3, 1, 4, 20],\"epsilon\":[0, 0.1, 9]}', '{\"seed\":1%s}') s, "
                   "model_predict(s.model, 't') WHERE epsilon = 9",
                   LEARNERS[i].options),
            "SELECT (min(y) + max(y)) / 2 low, (min(y) + max(y)) / 2 high, 0 nonzero FROM t", 1e-9);
    }
}

/* At a high cost the penalty hardly counts, and so neither does a term's scale. */
static void test_linear_svr_accepts_any_cost_and_scale(void **state) {
    create_table(200);
    const char *search = "SELECT mse FROM cv_svr('SELECT %s * a a, b, c, y FROM t', 'y', 5, %s, "
                         "'{\"kernel\":\"linear\",\"standardize\":%d}')";
    assert_matches(format(search, "1e6", "1e6", false), format(search, "1", "1e8", true), 1e-4);
}

static void test_automatic_grids_reach_optimum(void **state) {
    create_table(66);
    query(
        "CREATE TABLE p AS SELECT x, pow(x, 2), pow(x, 3), pow(x, 4), pow(x, 5), pow(x, 6), pow(x, "
        "7), pow(x, 8), pow(x, 9), i %% 7 < 3 y FROM (SELECT i, 1 + i / 60.0 x FROM n LIMIT 60)");
    assert_rows("100", "SELECT count(log_loss) FROM cv_logistic('p', 'y', 5, '{\"l1_ratio\":1}')");
    assert_matches("SELECT min(mse) mse FROM cv_elastic_net('SELECT a, b, y FROM t', 'y', 5, "
                   "'{\"l1_ratio\":1e-9}')",
                   "SELECT min(mse) mse FROM cv_ridge('SELECT a, b, y FROM t', 'y', 5)", 0.02);
}

static void test_rejects_invalid_arguments(void **state) {
    create_table(66);
    const char *const calls[][2] = {
        {"cv_logistic('t', 'day')", "1 row of"},
        {"cv_logistic('t', 'day = 5')", "1 row of 1 and 65 of 0"},
        {"cv_logistic('t', 'zeroblob(1 + day % 2)')", "row 1 has a blob%hex()"},
        {"cv_logistic('t', 'day > 0')", "constant"},
        {"cv_logistic('t', 'g = 3', 'g')", "0 rows of 1%stratify"},
        {"cv_logistic('t', 'class', 5, 1, '{\"positive\":\"maybe\"}')", "maybe%no%yes"},
        {"cv_logistic('t', 'class', 5, 1, '{\"metric\":\"mse\"}')", "log_loss"},
        {"cv_ridge('t', 'class')", "cv_logistic"},
        {"cv_lasso('t', 'y', 5, 1, '{\"positive\":1}')", "positive is for logistic"},
        {"cv_ridge('t', 'y', 5, 1, '{\"kernel\":\"linear\"}')", "kernel is for svr"},
        {"cv_svr('t', 'y', 5, 0)", "cost%above 0"},
        {"cv_svr('t', 'y', 5, '{\"lambda\":1}')", "lambda%cost"},
        {"cv_elastic_net('t', 'y', 5, '{\"l1_ratio\":2}')", "l1_ratio%1"}};
    for (size_t i = 0; i < LENGTH(calls); i++) {
        assert_error(calls[i][1], "SELECT * FROM %s", calls[i][0]);
    }
}

/* Stored by the first version that wrote each kind. The files must never change. */
static void test_loads_model_fixtures(void **state) {
    query("CREATE TABLE t AS %s", read_file("tests/fixtures/format1/source.sql"));
    query("CREATE TABLE fit AS SELECT %Q model", read_file("tests/fixtures/format1/logistic.json"));
    assert_matches(
        "SELECT predicted, class = 'yes' yes FROM fit, model_predict(model, 't')",
        "SELECT 1 / (1 + exp(-odds)) predicted, odds > 0 yes FROM (SELECT (model ->> 'base') + "
        "(model ->> '$.features[0].estimate') * (age - (model ->> '$.features[0].mean')) + "
        "(SELECT value ->> 'estimate' FROM json_each(model, '$.features[1].levels') "
        "WHERE value ->> 'level' IS colony) odds FROM fit, t)",
        1e-12);
    assert_rows("30", "SELECT count(*) FROM fit, cv_predict(model, 't')");

    query("UPDATE fit SET model = %Q", read_file("tests/fixtures/format1/rbf.json"));
    assert_matches(
        "SELECT predicted FROM fit, model_predict(model, 't')",
        "SELECT (model ->> 'base') + (SELECT sum((value ->> 0) * exp(-(model ->> 'gamma') * ("
        "pow(coalesce(weight - (model ->> '$.features[0].mean'), 0) * "
        "(model ->> '$.features[0].factor') - (value ->> 1), 2) + "
        "pow((heavy = 'yes') * (model ->> '$.features[1].levels[1].factor') - (value ->> 2), 2)))) "
        "FROM json_each(model, '$.vectors')) predicted FROM fit, t",
        1e-12);
    assert_rows("30", "SELECT count(*) FROM fit, cv_predict(model, 't')");
    assert_error("damaged%vectors",
                 "SELECT * FROM fit, model_predict(json_remove(model, '$.vectors[0][1]'), 't')");
}

static void load_fixture(const char *name) {
    query("DROP TABLE IF EXISTS fit; CREATE TABLE fit AS SELECT %Q model",
          read_file(format("tests/fixtures/%s.json", name)));
    assert_rows("30", "SELECT count(*) FROM fit, cv_predict(model, 't')");
}

/* `outputs` is a query of id, output and score. */
static void assert_softmax(const char *outputs) {
    assert_matches("SELECT value p FROM fit, model_predict(model, 't'), json_each(probabilities) "
                   "ORDER BY row_id, key",
                   format("SELECT exp(score) / sum(exp(score)) OVER (PARTITION BY id) p FROM (%s) "
                          "ORDER BY id, output",
                          outputs),
                   1e-12);
}

static void test_loads_poisson_and_multinomial_fixtures(void **state) {
    query("CREATE TABLE t AS %s", read_file("tests/fixtures/format2/plain_source.sql"));
    const char *score =
        "(model ->> ('$.base' || at)) + (model ->> ('$.features[0].estimate' || at)) * "
        "coalesce(weight - (model ->> '$.features[0].mean'), 0) + (SELECT l.value ->> "
        "('$.estimate' || at) "
        "FROM json_each(model, '$.features[1].levels') l WHERE l.value ->> 'level' IS colony)";
    load_fixture("format2/poisson");
    assert_matches("SELECT predicted FROM fit, model_predict(model, 't')",
                   format("SELECT size * exp(%s) predicted FROM fit, t, (SELECT '' at)", score),
                   1e-12);
    load_fixture("format2/multinomial");
    assert_softmax(
        format("SELECT t.rowid id, output, %s score FROM fit, t, (SELECT column1 output, "
               "'[' || column1 || ']' at FROM (VALUES (0), (1), (2)))",
               score));
}

/* Walks every row down every tree. A category's test lists the levels that go the other way from a
 * missing number. */
static const char LEAVES[] =
    "WITH RECURSIVE walk(id, weight, level, tree, nodes, node) AS (SELECT t.rowid, weight, (SELECT "
    "l.key "
    "FROM json_each(model, '$.features[1].levels') l WHERE l.value ->> 'level' IS colony), e.key, "
    "e.value, e.value -> 0 FROM fit, t, json_each(model, '$.trees') e UNION ALL "
    "SELECT id, weight, level, tree, nodes, nodes -> ((node ->> 3) + iif(node ->> 0 = 0, "
    "coalesce(weight > node ->> 1, node ->> 2), (node ->> 2) <> (level IN (SELECT value FROM "
    "json_each(node, '$[1]'))))) FROM walk WHERE json_type(node) = 'array') "
    "SELECT id, tree, 0 + node leaf FROM walk WHERE json_type(node) <> 'array'";

static void test_loads_tree_fixtures(void **state) {
    query("CREATE TABLE t AS %s", read_file("tests/fixtures/format2/plain_source.sql"));
    const char *const kinds[][2] = {
        {"format2/trees", "score"},
        {"format2/count_trees", "exp(score)"},
        {"format3/exposure_trees", "exp(score) * (SELECT size FROM t WHERE rowid = id)"},
        {"format2/two_class_trees", "1 / (1 + exp(-score))"}};
    for (size_t i = 0; i < LENGTH(kinds); i++) {
        load_fixture(kinds[i][0]);
        assert_matches(
            "SELECT predicted FROM fit, model_predict(model, 't')",
            format("SELECT %s predicted FROM (SELECT id, (model ->> 'base') + sum(leaf) score "
                   "FROM fit, (%s) GROUP BY id)",
                   kinds[i][1], LEAVES),
            1e-12);
    }
    load_fixture("format2/class_trees");
    assert_softmax(
        format("SELECT id, tree %% 3 output, (model -> 'base' ->> (tree %% 3)) + sum(leaf) "
               "score FROM fit, (%s) GROUP BY 1, 2",
               LEAVES));
}

static void test_cv_learners_describes_each_search(void **state) {
    assert_rows("elastic_net|number|l1_ratio|0|1|linear",
                "SELECT learner, predicts, parameter, least, most, scale FROM cv_learners() WHERE "
                "learner = 'elastic_net' AND parameter <> 'lambda'");
    assert_same_rows("SELECT DISTINCT 'cv_' || learner FROM cv_learners ORDER BY 1",
                     "SELECT m.name FROM pragma_module_list m, pragma_table_info(m.name) c WHERE "
                     "m.name GLOB 'cv_*' AND c.name = 'best_1se' ORDER BY 1");
    assert_rows("0", "SELECT count(*) FROM cv_learners WHERE parameter NOT IN (SELECT name FROM "
                     "pragma_table_info('cv_' || learner)) OR loss NOT IN (SELECT name FROM "
                     "pragma_table_info('cv_' || learner)) OR description IS NULL");
    assert_error("too many arguments; call cv_learners()", "SELECT * FROM cv_learners(1)");
}

static void test_cv_metrics_describes_each_score_column(void **state) {
    assert_rows("r2|pooled|1|1\nr2_mean|mean|1|0\nr2_sd|sd|1|0",
                "SELECT name, statistic, larger_is_better, picks_best FROM cv_metrics WHERE "
                "learner = 'ridge' AND metric = 'r2'");
    assert_rows("0", "SELECT count(*) FROM cv_metrics m WHERE name NOT IN (SELECT c.name FROM "
                     "pragma_table_xinfo('cv_' || m.learner) c)");
    assert_same_rows("SELECT learner, loss, 0 FROM cv_learners UNION SELECT 'boost', 'deviance', 0 "
                     "ORDER BY 1, 2",
                     "SELECT learner, metric, larger_is_better FROM cv_metrics WHERE statistic = "
                     "'se' ORDER BY 1, 2");
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_held_out_predictions_reproduce_scores),
        SQL_TEST(test_results_are_independent_of_threads_and_memory),
        SQL_TEST(test_nested_cv_tunes_on_training_rows),
        SQL_TEST(test_predictions_match_fitted_values),
        SQL_TEST(test_elastic_net_endpoints_match_ridge_and_lasso),
        SQL_TEST(test_either_class_can_be_positive),
        SQL_TEST(test_computes_auc_per_fold),
        SQL_TEST(test_fits_unpenalized_logistic),
        SQL_TEST(test_wide_logistic_matches_narrow_logistic),
        SQL_TEST(test_classes_equal_numeric_text),
        SQL_TEST(test_svr_with_all_rows_in_margin_predicts_midrange),
        SQL_TEST(test_linear_svr_accepts_any_cost_and_scale),
        SQL_TEST(test_automatic_grids_reach_optimum),
        SQL_TEST(test_rejects_invalid_arguments),
        SQL_TEST(test_cv_learners_describes_each_search),
        SQL_TEST(test_cv_metrics_describes_each_score_column),
        SQL_TEST(test_loads_model_fixtures),
        SQL_TEST(test_loads_poisson_and_multinomial_fixtures),
        SQL_TEST(test_loads_tree_fixtures),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
