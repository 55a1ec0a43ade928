/* Boosted trees as a search and as a stored model. property/trees_test.c checks the trees. */
#include "support/agreement.h"
#include "support/test.h"

static void create_table(int rows) {
    create_counter(rows);
    query(
        "CREATE TABLE t AS SELECT iif(i %% 7, noise(), NULL) a, round(3 * noise()) b, "
        "nullif('v' || (i * i %% 23), 'v1') c, date('2020-01-01', (i * 37 %% 400) || ' days') day, "
        "0.0 y FROM n;"
        "UPDATE t SET y = exp(coalesce(sin(2 * a), 1) + (b > 0) * (c > 'v2' IS 1) + "
        "(day > '2020-06') + noise() / 4)");
}

typedef struct {
    const char *learner, *target, *options;
} Task;

constexpr int MANY_CLASSES = 3;

static const Task TASKS[] = {
    {"boost", "y", "{}"},
    {"boost", "y", "{\"loss\":\"poisson\"}"},
    {"boost_classifier", "y > 3", "{}"},
    [MANY_CLASSES] = {"boost_classifier", "(y > 1.5) + (y > 3) + (y > 6)", "{}"}};

static const char *search(const Task *task, const char *grid) {
    return format("cv_%s('t', %Q, 3, %Q, %Q)", task->learner, task->target, grid, task->options);
}

static const char *get_loss(const Task *task) {
    return query("SELECT max(loss) FROM cv_learners WHERE learner = %Q", task->learner);
}

static void test_grid_matches_individual_parameter_sets(void **state) {
    create_table(200);
    const char *grid = "{\"trees\":%s,\"depth\":%s,\"row_share\":0.7,\"column_share\":0.7}";
    for (const Task *task = TASKS; task < TASKS + LENGTH(TASKS); task++) {
        const char *columns =
            format("%s, scores, model, nonzero, train_%s", get_loss(task), get_loss(task));
        query("DROP TABLE IF EXISTS whole; CREATE TABLE whole AS SELECT trees, depth, %s FROM %s",
              columns, search(task, format(grid, "[12,1,2,3,4,5,6,7,8,9,10,11]", "[1,4]")));
        for (int trees = 1; trees <= 12; trees += 5) {
            for (int depth = 1; depth <= 4; depth += 3) {
                assert_same_rows(
                    format("SELECT %s FROM whole WHERE trees = %d AND depth = %d", columns, trees,
                           depth),
                    format("SELECT %s FROM %s", columns,
                           search(task, format(grid, format("%d", trees), format("%d", depth)))));
            }
        }
    }
}

static void test_simplest_parameter_set_has_fewest_trees(void **state) {
    create_table(300);
    query("CREATE TABLE s AS SELECT *, mse_se FROM %s", search(TASKS, nullptr));
    assert_same_rows("SELECT trees, depth FROM s WHERE best_1se",
                     "SELECT min(s.trees), s.depth FROM s, s b WHERE b.best AND s.depth = b.depth "
                     "AND s.mse <= b.mse + b.mse_se");
    assert_rows("1|1",
                "SELECT s.trees < b.trees, b.r2 > 0.5 FROM s, s b WHERE s.best_1se AND b.best");
}

static void test_default_grid_does_not_overfit_noise(void **state) {
    create_counter(1000);
    query("CREATE TABLE t AS SELECT noise() y, noise() a, noise() b, iif(i %% 3, noise(), NULL) c, "
          "'v' || (i %% 100) many FROM n");
    assert_close(query_number("SELECT r2 FROM %s WHERE best", search(TASKS, nullptr)), 0, 0.015);
    assert_close(query_number("SELECT log_loss / baseline_log_loss FROM cv_boost_classifier('t', "
                              "'(y > -0.5) + (y > 0.5)', 3) WHERE best"),
                 1, 0.015);
}

static void test_seed_affects_only_subsampled_trees(void **state) {
    create_table(200);
    const char *trees = "SELECT model -> 'trees' FROM cv_boost('t', 'y', 3, "
                        "'{\"trees\":5,\"depth\":2,\"%s\":%g}', '{\"seed\":%d}')";
    assert_rows(query(trees, "row_share", 1.0, 1), trees, "row_share", 1.0, 2);
    assert_string_not_equal(query(trees, "row_share", 0.5, 1), query(trees, "row_share", 0.5, 2));
    assert_string_not_equal(query(trees, "column_share", 0.5, 1),
                            query(trees, "column_share", 0.5, 2));
}

/* The new rows have gaps where training had none, an unseen level, and far-off values. */
static void test_prediction_methods_agree(void **state) {
    create_table(400);
    query("CREATE TABLE new AS SELECT a, b, c, day FROM t LIMIT 40;"
          "INSERT INTO new SELECT a, NULL, 'unseen', day FROM t LIMIT 10;"
          "INSERT INTO new SELECT -1e90, b + 0.5, upper(c), NULL FROM t LIMIT 10;"
          "INSERT INTO new VALUES ('NA', '', '', '1900-01-01 12:00'), (1e90, '2', NULL, 'NA')");
    const char *const grids[] = {"{\"trees\":8,\"depth\":12,\"min_rows\":1,\"rate\":0.3,\"l2\":0}",
                                 "{\"trees\":1200,\"depth\":2}"};
    for (size_t i = 0; i < LENGTH(TASKS) * LENGTH(grids); i++) {
        const Task *task = &TASKS[i / LENGTH(grids)];
        query("DROP TABLE IF EXISTS fit; CREATE TABLE fit AS SELECT model FROM %s",
              search(task, grids[i % LENGTH(grids)]));
        (task == &TASKS[MANY_CLASSES] ? assert_classes_agree : assert_predictions_agree)("new");
    }
}

/* A split is [feature, test, whether a missing value goes right, left child]. Each split of this
 * tree has the next as its left child, or as its right. */
static const char *chain(int depth, bool goes_right) {
    const char *nodes = "[1,0.5,0,1]";
    for (int level = 1; level < depth; level++) {
        const char *split = format("[1,%d.5,0,%d]", goes_right ? level : -level, 2 * level + 1);
        nodes = goes_right ? format("%s,%d,%s", nodes, level, split)
                           : format("%s,%s,%d", nodes, split, level);
    }
    return format("[%s,20,30]", nodes);
}

static void test_exports_max_depth_trees_as_sql(void **state) {
    create_table(100);
    query("CREATE TABLE new AS SELECT 0 a, i - 20 b, 'v0' c, '2020-01-01' day FROM n LIMIT 40");
    const int tasks[] = {0, MANY_CLASSES};
    for (size_t i = 0; i < LENGTH(tasks); i++) {
        query("DROP TABLE IF EXISTS fit; CREATE TABLE fit AS SELECT json_set(model, '$.trees[0]', "
              "json(%Q), '$.trees[1]', json(%Q)) model FROM %s",
              chain(12, false), chain(12, true),
              search(&TASKS[tasks[i]], "{\"trees\":2000,\"depth\":1}"));
        (i ? assert_classes_agree : assert_predictions_agree)("new");
    }
}

/* Categories are stored and sorted in different ways by their sizes, and several share a word. The
 * target is whether one category's level is odd, which one split on that category gives exactly. */
static void test_splits_category_of_any_cardinality(void **state) {
    const int sizes[] = {300, 3, 257, 128, 256, 129, 400, 9, 258, 350};
    const char *columns = "";
    for (size_t i = 0; i < LENGTH(sizes); i++) {
        columns = format("%s, 'v' || (abs(CAST(1e9 * noise() AS INTEGER)) %% %d) c%d", columns,
                         sizes[i], (int)i);
    }
    create_counter(6000);
    query("CREATE TABLE t AS SELECT noise() a, round(noise()) b %s FROM n", columns);
    for (int i = 0; i < (int)LENGTH(sizes); i++) {
        const char *odd = format("substr(c%d, 2) %% 2", i);
        assert_close(
            query_number("SELECT max(abs(predicted - %s)) FROM cv_boost('SELECT *, %s AS y FROM "
                         "t', 'y', '{\"k\":2,\"independent\":true}', "
                         "'{\"trees\":2,\"depth\":2,\"rate\":1,\"l2\":0,\"row_share\":1}') s, "
                         "model_predict(s.model, 't') p JOIN t ON t.rowid = p.row_id",
                         odd, odd),
            0, 1e-12);
    }
}

static void test_treats_unseen_level_as_missing(void **state) {
    create_table(400);
    query("CREATE TABLE fit AS SELECT model FROM %s", search(TASKS, "{\"trees\":30,\"depth\":4}"));
    const char *predict =
        "SELECT predicted FROM fit, model_predict(model, 'SELECT a, b, day, %s c FROM t')";
    assert_same_rows(format(predict, "''unseen''"), format(predict, "NULL"));
    assert_string_not_equal(query(predict, "c"), query(predict, "NULL"));
}

/* The target is x / 10, or 60 where x is the code -99999, plus noise of SD 1. */
static void test_separates_sentinel_from_real_values(void **state) {
    import_csv("tests/cases/sentinel_bin.csv", "t");
    assert_true(query_number("SELECT rmse FROM %s WHERE best", search(TASKS, nullptr)) < 1.06);
}

static void test_predicts_round_prices_from_copy(void **state) {
    import_csv(get_public_file("cardekho.csv"), "cars");
    query("CREATE TABLE t AS SELECT selling_price x, selling_price y, rowid %% 5 fold FROM cars");
    assert_true(query_number("SELECT r2 FROM cv_boost('t', 'y', 'fold') WHERE best") > 0.99);
}

static void test_rejects_corrupt_tree(void **state) {
    create_table(100);
    query("CREATE TABLE fit AS SELECT model FROM %s", search(TASKS, "{\"trees\":2,\"depth\":2}"));
    const char *model = "(SELECT json_set(model, '$.trees[1]', json(%Q)) FROM fit)";
    assert_rows("100", "SELECT count(predicted) FROM model_predict(%s, 't')",
                format(model, "[[0,0.5,0,1],1,[2,[0,3],1,3],2,3]"));
    const char *const trees[] = {"[[0,0.5,0,0],1]",                           /* its own child */
                                 "[[0,0.5,0,1],[0,0.5,0,0],1]",               /* a cycle */
                                 "[[0,0.5,0,1],[0,0.5,0,3],[0,0.5,0,3],1,2]", /* shared children */
                                 "[[0,0.5,0,1],[0,0.5,0,2],1,2]", /* a sibling as a child */
                                 "[[0,0.5,0,1],1,2,3]",           /* a node with no parent */
                                 "[[0,0.5,0,1],1]",
                                 "[[0,0.5,0,-1],1,2]",
                                 "[[0,0.5,0,65537],1,2]",
                                 "[[0,0.5,0,1.5],1,2]",
                                 "[[4,0.5,0,1],1,2]",
                                 "[[-1,0.5,0,1],1,2]",
                                 "[[0,0.5,2,1],1,2]",
                                 "[[0,0.5,0],1,2]",
                                 "[[0,[0],0,1],1,2]",
                                 "[[2,0.5,0,1],1,2]",
                                 "[[2,[99],0,1],1,2]",
                                 "[[2,[\"v0\"],0,1],1,2]",
                                 "[[0,null,0,1],1,2]",
                                 "[[0,0.5,0,1],\"1\",2]",
                                 "[null]",
                                 "[]",
                                 "{}",
                                 "1",
                                 chain(13, false),
                                 chain(13, true),
                                 chain(300, true)};
    for (size_t i = 0; i < LENGTH(trees); i++) {
        assert_error("damaged%trees", "SELECT * FROM model_predict(%s, 't')",
                     format(model, trees[i]));
        assert_error("damaged%trees", "SELECT model_sql(%s)", format(model, trees[i]));
    }
    const char *const changes[] = {
        "json_remove(model, '$.trees')",      "json_set(model, '$.trees', json('[]'))",
        "json_remove(model, '$.trees[0]')",   "json_remove(model, '$.base[0]')",
        "json_remove(model, '$.classes[0]')", "json_set(model, '$.base', 1)",
        "json_set(model, '$.link', 'log')",   "json_remove(model, '$.link')"};
    query("UPDATE fit SET model = (SELECT model FROM %s)",
          search(&TASKS[MANY_CLASSES], "{\"trees\":2,\"depth\":2}"));
    for (size_t i = 0; i < LENGTH(changes); i++) {
        assert_error("damaged", "SELECT * FROM fit, model_predict(%s, 't')", changes[i]);
    }
}

static void test_trees_have_no_coefficients(void **state) {
    create_table(100);
    const char *one = search(TASKS, "{\"trees\":2,\"depth\":2}");
    assert_rows("NULL|NULL|NULL", "SELECT df, aic, bic FROM %s", one);
    assert_error("model_coef: %no coefficients", "SELECT * FROM %s s, model_coef(s.model)", one);
}

static void test_rejects_invalid_arguments(void **state) {
    create_table(100);
    const char *const calls[][2] = {
        {"'y', 3, 0", "trees%1 to 10,000"},
        {"'y', 3, '{\"depth\":13}'", "depth%1 to 12"},
        {"'y', 3, '{\"rate\":0}'", "rate%above 0"},
        {"'y', 3, '{\"min_rows\":0}'", "min_rows%1 or more"},
        {"'y', 3, '{\"l2\":-1}'", "l2%0 or more"},
        {"'y', 3, '{\"row_share\":1.5}'", "row_share%at most 1"},
        {"'y', 3, 1, '{\"loss\":\"huber\"}'", "squared%poisson"},
        {"'b', 3, 1, '{\"loss\":\"poisson\"}'", "0 or more"},
        {"'y', 3, 1, '{\"exposure\":\"y\"}'", "exposure needs \"loss\":\"poisson\""},
        {"'c'", "cv_boost_classifier"},
        {"'y', 3, '{\"trees\":10000,\"depth\":12,\"min_rows\":1}', '{\"memory_mb\":8}'",
         "memory_mb"}};
    for (size_t i = 0; i < LENGTH(calls); i++) {
        assert_error(calls[i][1], "SELECT * FROM cv_boost('t', %s)", calls[i][0]);
    }
}

/* Each must give finite predictions, and where it cannot split, the mean. */
static void test_fits_extreme_parameters(void **state) {
    create_table(100);
    const char *const flat[] = {"\"min_rows\":51,\"row_share\":1", "\"l2\":1e308",
                                "\"rate\":1e-300", "\"row_share\":1e-300"};
    for (size_t i = 0; i < LENGTH(flat); i++) {
        for (const Task *task = TASKS; task < TASKS + LENGTH(TASKS); task++) {
            assert_close(
                query_number("SELECT %s / baseline_%s FROM %s", get_loss(task), get_loss(task),
                             search(task, format("{\"trees\":3,\"depth\":2,%s}", flat[i]))),
                1, 1e-12);
        }
    }
    for (const Task *task = TASKS; task < TASKS + LENGTH(TASKS); task++) {
        assert_rows("1|1", "SELECT %s < 1e6, train_%s < 1e-9 FROM %s", get_loss(task),
                    get_loss(task),
                    search(task, "{\"trees\":500,\"depth\":8,\"min_rows\":1,\"rate\":1,\"l2\":0,"
                                 "\"row_share\":1}"));
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_grid_matches_individual_parameter_sets),
        SQL_TEST(test_simplest_parameter_set_has_fewest_trees),
        SQL_TEST(test_default_grid_does_not_overfit_noise),
        SQL_TEST(test_seed_affects_only_subsampled_trees),
        SQL_TEST(test_prediction_methods_agree),
        SQL_TEST(test_exports_max_depth_trees_as_sql),
        SQL_TEST(test_splits_category_of_any_cardinality),
        SQL_TEST(test_treats_unseen_level_as_missing),
        SQL_TEST(test_separates_sentinel_from_real_values),
        SQL_TEST(test_predicts_round_prices_from_copy),
        SQL_TEST(test_rejects_corrupt_tree),
        SQL_TEST(test_trees_have_no_coefficients),
        SQL_TEST(test_rejects_invalid_arguments),
        SQL_TEST(test_fits_extreme_parameters),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
