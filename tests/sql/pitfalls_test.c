/* Mistakes that users have met in other tools, each tried on every learner that could make it. */
#include "support/learners.h"
#include "support/test.h"

typedef struct {
    const char *name, *target, *loss, *point;
    double tolerance; /* to which it is solved */
} Learner;

#define NETWORK_POINT "{\"steps\":8,\"units\":4,\"rate\":0.1,\"batch_size\":128,\"l1\":0.001}"

/* On tables with the column age. Any other learner gets a point and a tolerance below. */
static const Learner LEARNERS[] = {
    {"ridge", "age", "mse", "0.1", 1e-12},
    {"lasso", "age", "mse", "0.1", 1e-10},
    {"elastic_net", "age", "mse", "{\"lambda\":0.1,\"l1_ratio\":0.5}", 1e-10},
    {"svr", "age", "mse", "{\"cost\":1,\"epsilon\":0.1,\"gamma\":0.2}", 1e-4},
    {"mlp", "age", "mse", NETWORK_POINT, 1e-10},
    {"mlp_classifier", "age > 50", "log_loss", NETWORK_POINT, 1e-10},
};

typedef enum { OF_NUMBERS, OF_ANY_TARGET } Which;

/* The list ends with a NULL name. */
static const Learner *learners(Which which) {
    static Learner list[MAX_LEARNERS + 1];
    size_t count = 0;
    for (const RegisteredLearner *learner = list_learners(); learner->name; learner++) {
        list[count] = (Learner){learner->name, learner->has_classes ? "age > 50" : "age",
                                learner->loss, learner->point, 1e-6};
        for (size_t i = 0; i < LENGTH(LEARNERS); i++) {
            if (strcmp(LEARNERS[i].name, learner->name) == 0) {
                list[count] = LEARNERS[i];
            }
        }
        count += which == OF_ANY_TARGET || !learner->has_classes;
    }
    list[count].name = nullptr;
    return list;
}

/* A search of one point, named s. `folds` is SQL, and `options` the members of an object. */
static const char *search(const Learner *learner, const char *source, const char *folds,
                          const char *options) {
    return format("cv_%s(%Q, %Q, %s, %Q, '{%s}') s", learner->name, source, learner->target, folds,
                  learner->point, options);
}

static const char *query_loss(const Learner *learner, const char *source, const char *options) {
    return format("SELECT %s FROM %s", learner->loss, search(learner, source, "5", options));
}

static const char *query_first_prediction(const Learner *learner, const char *options) {
    return format("SELECT predicted FROM %s, cv_predict(s.model, 't') WHERE row_id = 1",
                  search(learner, "t", "5", options));
}

static void test_r2_of_single_row_folds_is_pooled(void **state) {
    for (const Learner *learner = learners(OF_NUMBERS); learner->name; learner++) {
        const char *loo = search(learner, "seals", "'loo'", "");
        assert_matches(format("SELECT r2, r2_mean FROM %s", loo),
                       format("SELECT 1 - mse / (avg(age * age) - avg(age) * avg(age)) r2, NULL "
                              "r2_mean FROM %s, seals",
                              loo),
                       1e-12);
    }
}

static void test_constant_training_target_gives_intercept(void **state) {
    query("CREATE TABLE t AS SELECT iif(rowid = 1, 5, 0.1) age, weight, heart FROM seals");
    for (const Learner *learner = learners(OF_NUMBERS); learner->name; learner++) {
        bool takes_log =
            query_number("SELECT max(link = 'log') FROM cv_learners WHERE learner = %Q",
                         learner->name) == 1;
        assert_close(query_number("%s", query_first_prediction(learner, "")), 0.1,
                     takes_log ? 1e-16 : 0);
    }
}

static void test_reports_constant_target(void **state) {
    for (const Learner *learner = learners(OF_ANY_TARGET); learner->name; learner++) {
        assert_error(format("\"%s\" is constant", learner->target), "%s",
                     query_loss(learner, "SELECT 7 age, weight FROM seals", ""));
    }
}

static void test_fit_is_invariant_to_column_offset_and_scale(void **state) {
    const char *source = "SELECT age, kidney + %s a, heart * %s b FROM seals";
    for (const Learner *learner = learners(OF_ANY_TARGET); learner->name; learner++) {
        assert_matches(query_loss(learner, format(source, "1e9", "1e-12"), ""),
                       query_loss(learner, format(source, "0", "1"), ""), learner->tolerance);
    }
    const char *slopes = "SELECT estimate FROM %s, model_coef(s.model) WHERE feature NOT NULL";
    assert_matches(format(slopes, search(LEARNERS, format(source, "1e9", "1"), "5", "")),
                   format(slopes, search(LEARNERS, format(source, "0", "1"), "5", "")), 1e-11);
}

static void test_weighted_constant_column_has_zero_coefficient(void **state) {
    const char *source = "SELECT age, heart, 0.1 flat, 1.0 / rowid w FROM seals";
    const char *with = "\"weights\":\"w\",\"features\":[\"heart\",\"flat\"]";
    for (const Learner *learner = learners(OF_ANY_TARGET); learner->name; learner++) {
        assert_matches(query_loss(learner, source, with),
                       query_loss(learner, source, "\"weights\":\"w\""), learner->tolerance);
    }
    assert_rows("0", "SELECT estimate FROM %s, model_coef(s.model) WHERE term = 'flat'",
                search(LEARNERS, source, "5", with));
}

static void test_duplicate_columns_have_equal_coefficients(void **state) {
    const char *slopes = "SELECT estimate FROM cv_ridge('SELECT age, weight%s FROM seals', 'age', "
                         "5, 0) s, model_coef(s.model) WHERE feature NOT NULL";
    const char *halves =
        format("SELECT estimate / 2 estimate FROM (%s), (VALUES (1), (2))", format(slopes, ""));
    assert_matches(format(slopes, ", weight + 2"), halves, 1e-11);
    assert_matches(format(slopes, ", weight + 1e5"), halves, 1e-12);
    assert_close(
        query_number(
            "SELECT df FROM cv_ridge('SELECT age, weight, weight + 2 FROM seals', 'age', 5, 0)"),
        2, 1e-12);
}

/* With a level of its own a row is fitted exactly at lambda 0, and 1 - h vanishes. */
static void test_hat_matrix_is_exact_or_null_at_leverage_one(void **state) {
    query("CREATE TABLE t AS SELECT age, weight, rowid = 1 AS alone FROM seals");
    const char *search = "SELECT mse FROM cv_ridge('t', 'age', %s, %s)";
    assert_matches(format(search, "'loo_hat'", "'[1e-10, 1e-20]'"),
                   format(search, "'loo'", "'[1e-10, 1e-20]'"), 1e-9);
    assert_rows("0|1\n1|0",
                "SELECT mse IS NULL, best FROM cv_ridge('t', 'age', 'loo_hat', '[1, 0]')");
    assert_error("no point of the grid could be fitted", search, "'loo_hat'", "0");
}

static void test_results_are_independent_of_grid_order(void **state) {
    create_counter(12);
    const char *sorted = "SELECT *, model FROM cv_%s('seals', %Q, 5, 'SELECT %s AS %s%s FROM n "
                         "ORDER BY %%s') ORDER BY 1, 2";
    for (const RegisteredLearner *learner = list_learners(); learner->name; learner++) {
        const char *search =
            format(sorted, learner->name, learner->has_classes ? "age > 50" : "age",
                   learner->is_whole ? "i" : "pow(2, i - 8)", learner->first, learner->rest);
        const char *descending = query(search, "-i");
        assert_rows(descending, search, "i");
        assert_rows(descending, search, "sin(i)");
    }
}

static void test_flags_optimum_at_grid_edge(void **state) {
    const char *flag = "SELECT lambda, at_edge FROM cv_ridge('seals', 'age', 10, %Q) WHERE best";
    assert_rows("1000|1", flag, "[1e5, 1e4, 1e3]");
    assert_rows("30|0", flag, "[1e3, 30, 1]");
}

static void test_fits_penalty_outside_path_exactly(void **state) {
    assert_matches("SELECT mse FROM cv_lasso('seals', 'age', 5, 1e-11)",
                   "SELECT mse FROM cv_ridge('seals', 'age', 5, 0)", 2e-9);
    assert_rows("0", "SELECT nonzero FROM cv_lasso('seals', 'age', 5, 1e9)");
}

/* The level's indicator is constant in that fold's training rows, and so must count for nothing. */
static void test_unseen_level_sets_no_indicator(void **state) {
    query("CREATE TABLE t AS SELECT *, iif(rowid = 1, 'rare', 'usual') level FROM seals");
    for (const Learner *learner = learners(OF_ANY_TARGET); learner->name; learner++) {
        assert_matches(query_first_prediction(learner, ""),
                       query_first_prediction(learner, "\"exclude\":\"level\""),
                       learner->tolerance);
    }
}

static void test_zero_l1_ratio_uses_ridge_grid(void **state) {
    assert_matches("SELECT * FROM cv_elastic_net('seals', 'age', 5, '{\"l1_ratio\":0}')",
                   "SELECT lambda, mse, best FROM cv_ridge('seals', 'age', 5)", 1e-10);
}

/* A weight of 2 is the row twice over. SVR and boosting scale their weights to average 1, so
 * the cost and l2 differ; and min_rows and row_share count rows, whatever their weight. */
static void test_weights_apply_to_fitting_and_scoring(void **state) {
    query("CREATE TABLE t AS SELECT age, nullif(heart, '196') heart, liver, rowid %% 5 fold, "
          "1 + (rowid > 15) w FROM seals");
    for (const Learner *learner = learners(OF_ANY_TARGET); learner->name; learner++) {
        if (strstr(learner->point, "batch_size")) { /* repeated rows change the minibatches */
            continue;
        }
        Learner weighted = *learner, unweighted = *learner;
        weighted.point =
            replace_all(replace_all(learner->point, "\"min_rows\":2", "\"min_rows\":1"),
                        "\"row_share\":0.2", "\"row_share\":1");
        unweighted.point = replace_all(replace_all(weighted.point, "\"l2\":1", "\"l2\":1.5"),
                                       "\"cost\":1", "\"cost\":0.6666666666666666");
        assert_matches(
            format("SELECT * FROM %s", search(&weighted, "t", "'fold'", "\"weights\":\"w\"")),
            format("SELECT %s FROM %s", learner->loss,
                   search(&unweighted, "SELECT * FROM t UNION ALL SELECT * FROM t WHERE w = 2",
                          "'fold'", "\"exclude\":\"w\"")),
            learner->tolerance);
    }
}

static void test_sorting_by_target_causes_no_leakage(void **state) {
    query("CREATE TABLE t AS SELECT row_number() OVER (ORDER BY 0 + age) \"\", * FROM seals");
    assert_same_rows("SELECT " RIDGE_METRIC_COLUMNS " FROM cv_ridge('t', 'age')",
                     "SELECT " RIDGE_METRIC_COLUMNS
                     " FROM cv_ridge('t', 'age', NULL, NULL, '{\"exclude\":[\"\"]}')");
    assert_rows("1", "SELECT min(span) > 15 FROM (SELECT max(position) - min(position) span FROM "
                     "cv_folds('t', 'age', 3) GROUP BY fold)");
}

static void test_rejects_single_row_class_with_counts(void **state) {
    assert_error("1 row of 1 and 29 of 0", "SELECT * FROM cv_logistic('seals', 'rowid = 4')");
    assert_error("1 row of %rare% and 29 of %usual",
                 "SELECT * FROM cv_logistic('SELECT iif(rowid = 4, ''rare'', ''usual'') "
                 "c, age FROM seals', 'c', '{\"k\":5,\"stratify\":\"c\"}')");
}

/* As the cost grows the fit settles on least absolute deviations, which SMO alone never reaches. */
static void test_svr_converges_with_large_cost(void **state) {
    const char *search =
        "SELECT mse, train_mse FROM cv_svr('SELECT age, liver FROM seals LIMIT 8', "
        "'age', 0.1, '{\"cost\":%s,\"epsilon\":0}', '{\"kernel\":\"linear\"}')";
    assert_matches(format(search, "1e15"), format(search, "1"), 1e-6);
    assert_matches(format(search, "1e30"), format(search, "1"), 1e-6);
}

/* Rows that are equal but for their targets pull against each other, until rounding hides whether
 * they are balanced. Stopping such a fit is in faults/interrupt_test.c. */
static void test_unconverged_svr_has_no_score(void **state) {
    const char *slow =
        "SELECT mse IS NULL, model IS NULL, best FROM cv_svr('SELECT age, rowid %% 3 "
        "x FROM seals LIMIT 12', 'age', 0.1, '{\"cost\":%s,\"epsilon\":0}'%s)";
    assert_rows("0|0|1\n1|1|0", slow, "[1, 1e20]", "");
    assert_error("no point of the grid could be fitted; try a smaller cost", slow, "1e308",
                 ", '{\"kernel\":\"linear\"}'");
}

/* Zero lies among the other values, as a tree could not tell one below them all from a gap. */
static void test_blank_and_na_text_are_missing(void **state) {
    const char *source = "SELECT age, iif(rowid %% 4, heart - 250, %s) heart FROM seals";
    for (const Learner *learner = learners(OF_ANY_TARGET); learner->name; learner++) {
        const char *missing = query("%s", query_loss(learner, format(source, "NULL"), ""));
        assert_rows(missing, "%s", query_loss(learner, format(source, "''"), ""));
        assert_rows(missing, "%s", query_loss(learner, format(source, "'NA'"), ""));
        assert_string_not_equal(query("%s", query_loss(learner, format(source, "0"), "")), missing);
    }
}

static void test_parses_thousands_separator(void **state) {
    query("CREATE TABLE fit AS SELECT model FROM cv_ridge('seals', 'age', 5, 1);"
          "UPDATE seals SET liver = '1,200' WHERE rowid = 7");
    assert_same_rows(
        "SELECT * FROM cv_ridge('seals', 'age')",
        "SELECT * FROM cv_ridge('SELECT age, weight, heart, iif(rowid = 7, 1200, liver), "
        "stomach, kidney FROM seals', 'age')");
    assert_rows("120", "SELECT observed FROM cv_ridge('seals', 'liver / 10', 5, 1) s, "
                       "cv_predict(s.model, 'seals') WHERE row_id = 7");
    assert_error("row 7 has \"1,200\"", "SELECT * FROM fit, model_predict(model, 'seals')");
    assert_error("not \"1,200\"", "SELECT mse(liver, age) FROM seals");
}

/* The sqlite3 shell's import removes the mark. Other programs may leave it in the name. */
static void test_strips_byte_order_mark_from_first_name(void **state) {
    const char *expected = "SELECT * FROM cv_ridge('seals', 'age')";
    import_csv(write_file("marked.csv", format("\ufeff%s", read_file("data/seals.csv"))), "marked");
    assert_same_rows("SELECT * FROM cv_ridge('marked', 'age')", expected);
    query("ALTER TABLE marked RENAME age TO \"\ufeffage\"");
    assert_same_rows("SELECT * FROM cv_ridge('marked', 'age')", expected);
}

static void test_fits_table_without_complete_rows(void **state) {
    const char *source =
        "SELECT age, iif(rowid % 2, heart, NULL) a, iif(rowid % 2, NULL, liver) b FROM seals";
    for (const Learner *learner = learners(OF_ANY_TARGET); learner->name; learner++) {
        assert_rows("30|1", "SELECT n, %s < baseline_%s FROM %s", learner->loss, learner->loss,
                    search(learner, source, "5", ""));
    }
}

/* property/leakage_test.c tries every kind of split. */
static void test_imputation_and_scaling_ignore_held_out_rows(void **state) {
    for (const Learner *learner = learners(OF_ANY_TARGET); learner->name; learner++) {
        query("DROP TABLE IF EXISTS t; CREATE TABLE t AS SELECT age, liver, iif(rowid %% 4 = 1, "
              "NULL, heart) heart FROM seals; CREATE TEMP TABLE IF NOT EXISTS f AS SELECT * FROM "
              "cv_folds('t', 'age', 5)");
        double before = query_number("%s", query_first_prediction(learner, ""));
        query("UPDATE t SET age = 500 - age, liver = 9 * liver, heart = -1e3 WHERE rowid IN "
              "(SELECT row_id FROM f WHERE row_id > 1 AND fold = (SELECT fold FROM f LIMIT 1))");
        assert_true(query_number("%s", query_first_prediction(learner, "")) == before);
    }
}

static void test_uneven_folds_hold_out_each_row_once(void **state) {
    for (const Learner *learner = learners(OF_ANY_TARGET); learner->name; learner++) {
        const char *sevenfold = search(learner, "seals", "7", "");
        assert_rows("30|4|5", "SELECT sum(f.n), min(f.n), max(f.n) FROM %s, cv_scores(s.scores) f",
                    sevenfold);
        assert_rows("30|30",
                    "SELECT count(*), count(DISTINCT row_id) FROM %s, cv_predict(s.model, 'seals')",
                    sevenfold);
    }
}

static void test_does_not_overfit_noise(void **state) {
    create_counter(200);
    query("CREATE TABLE t AS SELECT 50 + noise() age%s FROM n",
          query("SELECT group_concat(', noise()', '') FROM n WHERE i <= 60"));
    for (const Learner *learner = learners(OF_ANY_TARGET); learner->name; learner++) {
        assert_rows("1|1", "SELECT %s > baseline_%s, train_%s < baseline_%s FROM %s", learner->loss,
                    learner->loss, learner->loss, learner->loss, search(learner, "t", "10", ""));
    }
    assert_rows("1", "SELECT r2 < 0 FROM %s", search(LEARNERS, "t", "10", ""));
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_r2_of_single_row_folds_is_pooled),
        SQL_TEST(test_constant_training_target_gives_intercept),
        SQL_TEST(test_reports_constant_target),
        SQL_TEST(test_fit_is_invariant_to_column_offset_and_scale),
        SQL_TEST(test_weighted_constant_column_has_zero_coefficient),
        SQL_TEST(test_duplicate_columns_have_equal_coefficients),
        SQL_TEST(test_hat_matrix_is_exact_or_null_at_leverage_one),
        SQL_TEST(test_results_are_independent_of_grid_order),
        SQL_TEST(test_flags_optimum_at_grid_edge),
        SQL_TEST(test_fits_penalty_outside_path_exactly),
        SQL_TEST(test_unseen_level_sets_no_indicator),
        SQL_TEST(test_zero_l1_ratio_uses_ridge_grid),
        SQL_TEST(test_weights_apply_to_fitting_and_scoring),
        SQL_TEST(test_sorting_by_target_causes_no_leakage),
        SQL_TEST(test_rejects_single_row_class_with_counts),
        SQL_TEST(test_svr_converges_with_large_cost),
        SQL_TEST(test_unconverged_svr_has_no_score),
        SQL_TEST(test_blank_and_na_text_are_missing),
        SQL_TEST(test_parses_thousands_separator),
        SQL_TEST(test_strips_byte_order_mark_from_first_name),
        SQL_TEST(test_fits_table_without_complete_rows),
        SQL_TEST(test_imputation_and_scaling_ignore_held_out_rows),
        SQL_TEST(test_uneven_folds_hold_out_each_row_once),
        SQL_TEST(test_does_not_overfit_noise),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
