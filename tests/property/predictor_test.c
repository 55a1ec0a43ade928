/* A holdout's predictions equal model_predict of the model fitted to a table of its training rows.
 * The held-out rows have unseen levels and missing cells, and the shapes reach every solver. */
#include "support/learners.h"
#include "support/test.h"

#define HOLDOUT "'{\"column\":\"is_test\",\"test_value\":1}'"

typedef struct {
    int row_count, number_count, level_count;
} Shape;

/* Long; wide; with many levels. */
static const Shape SHAPES[] = {{60, 2, 7}, {36, 40, 5}, {900, 2, 200}};

/* A third of the rows are held out. The columns after the numbers have, in the training rows:
 * many levels; three of five; two of three; two of six; one of two; no missing level; no value. */
static void create_table(Shape shape, int seed) {
    const char *numbers = "";
    for (int i = 0; i < shape.number_count; i++) {
        numbers = format("%s, iif(noise() > 1, NULL, noise()) x%d", numbers, i);
    }
    query("DROP TABLE IF EXISTS t; DROP TABLE IF EXISTS training;"
          "CREATE TABLE t AS WITH r AS MATERIALIZED (SELECT i, i %% 3 = 0 AS is_test, "
          "abs(CAST(1e6 * noise() AS INTEGER)) k FROM n LIMIT %d) "
          "SELECT is_test, exp(noise()) w, 1 + abs(noise()) e, 0.0 y, 0 class %s, "
          "'v' || iif(is_test AND i %% 2, -1 - k %% 2, k %% %d) many, "
          "'v' || ((i / 3 + %d) %% iif(is_test, 5, 3)) three, "
          "'v' || iif(is_test, k %% 3, %d + (i %% 5 < 2)) two, "
          "'v' || iif(is_test, k %% 6, 2 + 2 * (i %% 7 < 2)) pair, "
          "'v' || iif(is_test, k %% 2, %d) one, "
          "iif(is_test AND i %% 4 = 0, NULL, 'v' || (i / 2 %% 3)) complete, "
          "iif(is_test, noise(), NULL) absent FROM r;"
          "UPDATE t SET y = exp(coalesce(x0, 0) / 2 + sin(substr(many, 2)) / 2 + (three = 'v1') + "
          "(two = 'v1') - (pair = 'v2') / 2.0 + (complete IS 'v0') + noise() / 4);"
          "UPDATE t SET class = r.class FROM (SELECT rowid id, ntile(3) OVER (ORDER BY y) class "
          "FROM t) r "
          "WHERE id = t.rowid;"
          "CREATE TABLE training AS SELECT * FROM t WHERE NOT is_test",
          shape.row_count, numbers, shape.level_count, seed, seed % 2, seed % 2);
}

typedef struct {
    const char *learner, *target, *grid, *options;
    double tolerance;
} Task;

/* Two SVR fits agree only to the solver's optimality gap. */
static const Task TASKS[] = {
    {"ridge", "y", "0.3", "", 1e-11},
    {"ridge", "y", "0.3", ",\"standardize\":false", 1e-11},
    {"ridge", "y", "0", "", 1e-10}, /* by SVD where the terms are collinear */
    {"lasso", "y", "0.05", "", 1e-10},
    {"elastic_net", "y", "{\"lambda\":0.1,\"l1_ratio\":0.3}", "", 1e-10},
    {"svr", "y", "{\"cost\":2,\"epsilon\":0.1,\"gamma\":0.02}", "", 1e-3},
    {"svr", "y", "{\"cost\":0.1,\"epsilon\":0.1}", ",\"kernel\":\"linear\"", 1e-3},
    {"logistic", "class > 1", "0.05", "", 1e-5},
    {"logistic", "class > 1", "{\"lambda\":0.02,\"l1_ratio\":0.5}", "", 1e-5},
    {"logistic", "class", "0.05", ",\"positive\":2", 1e-5},
    {"logistic", "class", "{\"lambda\":0.02,\"l1_ratio\":0.5}", ",\"positive\":1", 1e-5},
    {"poisson", "y", "0.3", ",\"exposure\":\"e\"", 1e-5},
    {"poisson", "y", "{\"lambda\":0.1,\"l1_ratio\":0.5}", "", 1e-5},
    {"boost", "y", "{\"trees\":20,\"depth\":4,\"min_rows\":2}", "", 1e-12},
    {"boost", "y", "{\"trees\":20,\"depth\":4,\"min_rows\":2}",
     ",\"loss\":\"poisson\",\"exposure\":\"e\"", 1e-12},
    {"boost_classifier", "class > 1", "{\"trees\":20,\"depth\":4,\"min_rows\":2}", "", 1e-12},
    {"boost_classifier", "class", "{\"trees\":9,\"depth\":4,\"min_rows\":2}", ",\"positive\":3",
     1e-12},
    {"mlp", "y", "{\"steps\":10,\"units\":4,\"l1\":0.001,\"batch_size\":16}", "", 1e-12},
    {"mlp_classifier", "class", "{\"steps\":10,\"units\":4,\"networks\":1,\"l1\":0.001}",
     ",\"positive\":3", 1e-12},
};

static void assert_same_predictor(const Task *task, bool is_weighted) {
    const char *options =
        format("{\"exclude\":[\"is_test\",\"w\",\"e\",\"%s\"],\"categorical\":[\"many\"]%s%s}",
               *task->target == 'y' ? "class" : "y", is_weighted ? ",\"weights\":\"w\"" : "",
               task->options);
    const char *expected = format("SELECT predicted FROM cv_%s('training', %Q, "
                                  "'{\"test\":0.2,\"stratify\":\"class\"}', %Q, %Q) s, "
                                  "model_predict(s.model, 'SELECT * FROM t WHERE is_test')",
                                  task->learner, task->target, task->grid, options);
    const char *arguments =
        format("'t', %Q, " HOLDOUT ", %Q, %Q", task->target, task->grid, options);
    assert_matches(format("SELECT predicted FROM cv_%s(%s) s, cv_predict(s.model, 't')",
                          task->learner, arguments),
                   expected, task->tolerance);
    assert_matches(format("SELECT predicted FROM cv_nested(%Q, %s) s, "
                          "model_predict(s.model, 'SELECT * FROM t WHERE is_test')",
                          task->learner, arguments),
                   expected, task->tolerance);
}

static void test_holdout_matches_stored_model(void **state) {
    create_counter(1000);
    /* Each shape has four variants. The first and last differ in both levels and weights. */
    const int variant_count = get_sweep_size(2, 4);
    for (int shape = 0; shape < (int)LENGTH(SHAPES); shape++) {
        for (int i = 0; i < variant_count; i++) {
            int variant = 3 * i / (variant_count - 1);
            create_table(SHAPES[shape], 4 * shape + variant);
            for (const Task *task = TASKS; task < TASKS + LENGTH(TASKS); task++) {
                assert_same_predictor(task, variant >= 2);
            }
        }
    }
}

static void test_tasks_cover_every_learner(void **state) {
    for (const RegisteredLearner *learner = list_learners(); learner->name; learner++) {
        bool is_covered = false;
        for (const Task *task = TASKS; task < TASKS + LENGTH(TASKS); task++) {
            is_covered |= strcmp(task->learner, learner->name) == 0;
        }
        assert_true(is_covered);
    }
}

/* The first three rows have levels that no other row has. */
static void test_leave_one_out_matches_stored_models(void **state) {
    create_counter(14);
    query("CREATE TABLE t AS SELECT noise() + 3 * (i %% 3) y, noise() x, "
          "'v' || iif(i > 3, i %% 3, -i) c, 'v' || iif(i > 1, i %% 5 < 2, 2) d FROM n");
    const char *const learners[] = {"ridge", "lasso"};
    for (size_t i = 0; i < LENGTH(learners); i++) {
        assert_close(
            query_number("SELECT mse FROM cv_%s('t', 'y', 'loo', 0.1)", learners[i]),
            query_number(
                "SELECT mse(y, model_predict_row(model, json_object('x', x, 'c', c, 'd', d))) "
                "FROM t, cv_%s('SELECT * FROM t WHERE rowid <> ' || t.rowid, 'y', 2, 0.1)",
                learners[i]),
            1e-10);
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_holdout_matches_stored_model),
        SQL_TEST(test_tasks_cover_every_learner),
        SQL_TEST(test_leave_one_out_matches_stored_models),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
