/* Categories with many levels. The expected fits are those of the same table with every indicator
 * written out as a column of numbers, which takes the solvers that the other tests check. */
#include "learn/linear/solvers.h"
#include "support/noise.h"
#include "support/solvers.h"
#include "support/test.h"

constexpr int ROWS = 900;
constexpr int MAX_CATEGORIES = 5;

typedef struct {
    int levels[MAX_CATEGORIES]; /* of each category; 0 ends the list */
    bool is_nested;             /* the second category is a coarser copy of the first */
} Categories;

static const Categories SHAPES[] = {{.levels = {220}},
                                    {.levels = {200, 12, 3, 2}},
                                    {.levels = {130, 110, 5}},
                                    {.levels = {160, 90}, .is_nested = true},
                                    {.levels = {70, 70, 70, 70}}};

/* Iterates `shape` over the indexes `first` to `last` of SHAPES, or in a full sweep over all. */
#define FOR_EACH_SHAPE(first, last)                                                                \
    for (size_t shape = (size_t)get_sweep_size(first, 0);                                          \
         shape < (size_t)get_sweep_size((last) + 1, LENGTH(SHAPES)); shape++)

/* Makes t, whose levels have skewed sizes, and `wide`. Some numbers are missing, and one is on a
 * scale of its own. The targets are y, the class `yes` and the count `events`. In `imputed` an
 * unseen level's indicators are missing, so each is filled with its share of the training rows. */
static void create_tables(Categories shape, uint64_t seed) {
    Noise noise = {seed};
    query("DROP TABLE IF EXISTS t; DROP TABLE IF EXISTS wide; DROP TABLE IF EXISTS imputed;"
          "CREATE TABLE t(is_test, y, yes, events, w, x0, x1, x2, c0, c1, c2, c3, c4)");
    for (int row = 0; row < ROWS; row++) {
        double x0 = noise_normal(&noise), x1 = x0 + noise_normal(&noise), signal = x0 - x1 / 2;
        const char *levels = "";
        for (int i = 0, first = 0; i < MAX_CATEGORIES; i++) {
            int level = (int)(pow(noise_uniform(&noise), 2) * shape.levels[i]);
            level = i == 1 && shape.is_nested ? first % shape.levels[1] : level;
            first = i == 0 ? level : first;
            signal += shape.levels[i] ? sin(level + i) / 2 : 0;
            levels = format("%s, 'level %d'", levels, level);
        }
        double y = signal + noise_normal(&noise);
        query("INSERT INTO t VALUES (%d, %!.17g, %d, %d, %!.17g, %!.17g, iif(%d, NULL, %!.17g), "
              "%!.17g%s)",
              row % 3 == 2, y, y > 0, (int)exp(y / 2), exp(noise_normal(&noise) / 2), x0,
              row % 7 == 0, x1, 5000 + 300 * noise_normal(&noise), levels);
    }
    const char *columns = "", *seen_levels = "";
    for (int i = 0; i < MAX_CATEGORIES && shape.levels[i]; i++) {
        seen_levels = format("%s, iif(c%d IN (SELECT c%d FROM t WHERE NOT is_test), c%d, NULL) c%d",
                             seen_levels, i, i, i, i);
        columns = format("%s, %s", columns,
                         query("SELECT group_concat(printf('c%d = %%Q AS \"c%d=%%s\"', c, c)) FROM "
                               "(SELECT DISTINCT c%d AS c FROM t ORDER BY 1 LIMIT -1 OFFSET %d)",
                               i, i, i, shape.levels[i] == 2));
    }
    query("CREATE TABLE wide AS SELECT is_test, y, yes, events, w, x0, x1, x2%s FROM t;"
          "CREATE TABLE imputed AS SELECT is_test, y, yes, events, w, x0, x1, x2%s FROM "
          "(SELECT is_test, y, yes, events, w, x0, x1, x2%s FROM t)",
          columns, columns, seen_levels);
}

static const char *search(const char *learner, const char *table, const char *grid,
                          const char *options) {
    const char *target = strcmp(learner, "logistic") == 0  ? "yes"
                         : strcmp(learner, "poisson") == 0 ? "events"
                                                           : "y";
    return format("cv_%s(%Q, %Q, '{\"column\":\"is_test\",\"test_value\":1}', %Q, json_set('{%s}', "
                  "'$.exclude', (SELECT json_group_array(value) "
                  "FROM json_each('[\"y\",\"yes\",\"events\",\"w\"]') WHERE value <> %Q "
                  "AND instr('%s', '\"' || value || '\"') = 0)))",
                  learner, table, target, grid, options, target, options);
}

/* The solvers that are expected to fit `t`, and `wide`. */
static const char *level_solver, *dense_solver;

static void expect_solvers(const char *for_levels, const char *for_indicators) {
    level_solver = for_levels;
    dense_solver = for_indicators;
    forces_levels_solver = true; /* on such small tables it is not always the faster */
}

/* Makes fit0 from `t`, and fit1 from `wide`. `columns` may refer to the search as `s`. */
static void fit_both_tables(const char *learner, const char *grid, const char *options,
                            const char *columns) {
    reset_solvers();
    query("DROP TABLE IF EXISTS fit0; CREATE TABLE fit0 AS SELECT *, %s FROM %s s", columns,
          search(learner, "t", grid, options));
    assert_solver_ran(level_solver);
    reset_solvers();
    query("DROP TABLE IF EXISTS fit1; CREATE TABLE fit1 AS SELECT %s FROM %s s", columns,
          search(learner, "wide", grid, options));
    assert_solver_ran(dense_solver);
}

/* Held-out losses depend on the coefficients of levels that the training rows lack or confound. */
static void assert_same_fits(const char *learner, const char *grid, const char *options,
                             const char *losses, const char *refit_metrics, double tolerance) {
    fit_both_tables(learner, grid, options, format("%s, model", refit_metrics));
    assert_rows("0", "SELECT count(*) FROM fit0 WHERE model IS NULL");
    assert_matches("SELECT * FROM fit0", format("SELECT %s FROM fit1", refit_metrics), tolerance);
    const char *points = strcmp(learner, "ridge") == 0 ? "SELECT lambda FROM fit0"
                                                       : "SELECT lambda, l1_ratio FROM fit0";
    assert_matches("SELECT * FROM fit0",
                   format("SELECT %s FROM %s", losses, search(learner, "imputed", points, options)),
                   tolerance);
    const char *coefficients = "SELECT estimate FROM fit%d f, model_coef(f.model) "
                               "WHERE f.rowid %% 20 = 1 ORDER BY f.rowid, term";
    assert_matches(format(coefficients, 0), format(coefficients, 1), 100 * tolerance);
}

static const char *get_options(size_t shape) {
    return shape % 2 ? "\"weights\":\"w\"" : "";
}

static void test_ridge_matches_explicit_indicators(void **state) {
    FOR_EACH_SHAPE(1, 2) {
        create_tables(SHAPES[shape], shape);
        const char *losses = "mse, mae", *metric_list = "df, train_mse";
        expect_solvers("levels", "least_squares");
        assert_same_fits("ridge", nullptr, get_options(shape), losses, metric_list, 1e-7);
        assert_same_fits("ridge", "1e-7", get_options(shape), losses, metric_list, 1e-7);
        assert_same_fits("ridge", "[1e-3, 1, 1e-8]", "\"standardize\":false", losses, metric_list,
                         1e-7);
    }
}

/* Only the directions that each category itself leaves free are known in advance. */
static void test_zero_penalty_gives_minimum_norm_solution(void **state) {
    FOR_EACH_SHAPE(2, 2) {
        create_tables(SHAPES[shape], shape);
        expect_solvers("least_squares", "least_squares");
        assert_same_fits("ridge", "[0, 0.1]", get_options(shape), "mse", "df", 1e-11);
        assert_same_fits("ridge", "[0, 0.1]", "\"standardize\":false", "mse", "df", 1e-11);
    }
}

static void test_elastic_net_matches_explicit_indicators(void **state) {
    FOR_EACH_SHAPE(1, 1) {
        create_tables(SHAPES[shape], shape);
        expect_solvers("levels", "least_squares");
        assert_same_fits("elastic_net", "{\"l1_ratio\":0.5}", get_options(shape), "mse",
                         "df, nonzero", 2e-8);
        assert_same_fits("elastic_net", "{\"lambda\":0.001,\"l1_ratio\":[0,0.3]}",
                         "\"standardize\":false", "mse", "df", 2e-9);
    }
}

/* Levels with the same rows can share their coefficient in any way, but the fitted values and the
 * penalty are unique. */
static void test_lasso_matches_explicit_indicators(void **state) {
    FOR_EACH_SHAPE(0, 0) {
        create_tables(SHAPES[shape], shape);
        const char *columns = "train_mse, (SELECT total(abs(standardized)) FROM "
                              "model_coef(s.model)) AS norm, mse NOT NULL AS is_scored";
        expect_solvers("levels", "least_squares");
        const char *grids[] = {nullptr, "1e-4"};
        for (size_t i = 0; i < LENGTH(grids); i++) {
            fit_both_tables("lasso", grids[i], get_options(shape), columns);
            assert_matches("SELECT * FROM fit0", "SELECT * FROM fit1", 1e-9);
        }
    }
}

static void test_glms_match_explicit_indicators(void **state) {
    FOR_EACH_SHAPE(1, 1) {
        create_tables(SHAPES[shape], shape);
        const char *grid =
            "{\"lambda\":[1e4,1,0.1,0.08,0.064,0.05,0.04,0.03,1e-3],\"l1_ratio\":[0,0.5]}";
        expect_solvers("levels", "batch");
        assert_same_fits("logistic", grid, get_options(shape), "log_loss", "df", 4e-6);
        assert_same_fits("logistic", "1e-5", get_options(shape), "log_loss", "train_log_loss",
                         2e-6);
        assert_same_fits("poisson", grid, shape % 2 ? "\"exposure\":\"w\"" : "", "deviance", "df",
                         4e-6);
    }
}

/* With six classes, one of them very rare, the whole Hessian is too large to be used. */
static void test_multinomial_matches_explicit_indicators(void **state) {
    FOR_EACH_SHAPE(0, 1) {
        create_tables(SHAPES[shape], shape);
        const char *relabel =
            "UPDATE %s SET yes = iif(rowid <= 2, 'rare', min(events, 4) + %d * (rowid %% 2))";
        bool has_l1 = shape % 3 == 1; /* which needs more classes for the same */
        query(relabel, "t", has_l1 ? 5 : 0);
        query(relabel, "wide", has_l1 ? 5 : 0);
        query(relabel, "imputed", has_l1 ? 5 : 0);
        expect_solvers("class_levels", "multinomial");
        assert_same_fits("logistic",
                         has_l1 ? "{\"lambda\":[0.03,0.01],\"l1_ratio\":0.5}"
                                : "[1e4, 0.1, 0.08, 0.003]",
                         shape == 2 ? "\"standardize\":false" : get_options(shape), "log_loss",
                         "train_log_loss", 2e-6);
    }
}

/* The other solvers would need about 300 MB for this table. */
static void test_thousands_of_levels_fit_small_memory_budget(void **state) {
    forces_levels_solver = false;
    create_counter(12000);
    query("CREATE TABLE t AS SELECT sin(i %% 1500) + noise() AS y, noise() AS x, 'a' || (i %% "
          "1500) AS a, "
          "'b' || (i %% 1499) AS b, 'c' || (i * i %% 1493) AS c FROM n");
    const char *learners[][3] = {{"ridge", "y", "16"},
                                 {"lasso", "y", "16"},
                                 {"logistic", "y > 0", "16"},
                                 {"logistic", "(y > 0) + (y > 1)", "32"}};
    for (size_t i = 0; i < LENGTH(learners); i++) {
        const char *sql = "SELECT *, model FROM cv_%s('t', %Q, 3, '[0.1, 0.01]', '{%s}')";
        const char *small = format("\"memory_mb\":%s,\"threads\":1", learners[i][2]);
        assert_same_rows(format(sql, learners[i][0], learners[i][1], small),
                         format(sql, learners[i][0], learners[i][1], "\"threads\":3"));
    }
}

int main() {
    const struct CMUnitTest tests[] = {SQL_TEST(test_ridge_matches_explicit_indicators),
                                       SQL_TEST(test_zero_penalty_gives_minimum_norm_solution),
                                       SQL_TEST(test_elastic_net_matches_explicit_indicators),
                                       SQL_TEST(test_lasso_matches_explicit_indicators),
                                       SQL_TEST(test_glms_match_explicit_indicators),
                                       SQL_TEST(test_multinomial_matches_explicit_indicators),
                                       SQL_TEST(test_thousands_of_levels_fit_small_memory_budget)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
