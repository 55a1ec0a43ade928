/* search_notes, and the errors that must name a cause. */
#include "support/test.h"

static const char *query_notes(const char *call) {
    return query("SELECT search_notes FROM %s WHERE best", call);
}

#define WITH(column) "'SELECT *, " column " FROM seals'"
#define A_DATE "date(2459000 + heart) day"

static void test_only_best_row_has_notes(void **state) {
    assert_rows("0", "SELECT count(search_notes) FROM cv_ridge('seals', 'age')");
    assert_rows("1|1", "SELECT count(search_notes), sum(best AND search_notes NOT NULL) FROM "
                       "cv_ridge('seals', 'age', 0.3, '[10, 1, 10, 100, 1]')");
}

static void test_each_condition_produces_note(void **state) {
    const char *const cases[][2] = {
        {"cv_ridge(" WITH("1 one") ", 'age')",
         "The column \"one\" was skipped, as it is constant."},
        {"cv_ridge('SELECT nullif(age, ''10'') y, heart FROM seals', 'ln(y)')",
         "3 rows were left out for lack of a target."},
        {"cv_ridge('seals', 'ln(age - 10)')",
         "3 rows were left out because the target's expression is undefined"},
        {"cv_ridge(" WITH("rowid > 1 w") ", 'age', 5, 1, '{\"weights\":\"w\"}')",
         "1 row was left out for having weight 0."},
        {"cv_ridge(" WITH("nullif(rowid % 9, 0)") ", 'age', 5, 1, '{\"missing\":\"drop_rows\"}')",
         "3 rows were left out for lack of a feature."},
        {"cv_ridge('seals', 'age', 10, '[100, 200]')",
         "edge of the grid, at its smallest lambda, and a better one may lie beyond; pass this "
         "learner a grid with values below 100."},
        {"cv_svr('seals', 'age', 5, '[0.01, 0.02]')", "edge of the grid, at its largest cost"},
        {"cv_boost('seals', 'age', 5, '[1, 10]')", "edge of the grid, at its largest trees"},
        {"cv_ridge('SELECT age, sin(rowid * rowid) FROM seals', 'age')",
         "no better than predicting the mean"},
        {"cv_logistic('SELECT age, sin(rowid * rowid) FROM seals', 'age > 50', 3)",
         "no better than guessing from the classes' shares"},
        {"cv_ridge('seals', 'age', 0.3)", "tuned on the only test set"},
        {"cv_lasso(" WITH("age / 12.0 years") ", 'age')",
         "leaks the target; check first \"years\","},
        {"cv_logistic(" WITH("iif(0 + age > 50, ''a'', ''b'') c") ", 'age > 50', 3, 1e-4)",
         "check first \"c\""},
        {"cv_ridge(" WITH("rowid + 5 place") ", 'age')", "\"place\" only counts the rows"},
        {"cv_ridge(" WITH(A_DATE) ", 'age', 5)", "at random although \"day\" holds dates"},
        {"cv_svr('SELECT * FROM seals UNION ALL SELECT * FROM seals LIMIT 44', 'age', 5, 1)",
         "14 rows are copies of others"}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        assert_contains(query_notes(cases[i][0]), cases[i][1]);
    }
}

static void test_valid_input_produces_no_note(void **state) {
    const char *const calls[] = {
        "cv_ridge(" WITH(A_DATE) ", 'age', '{\"k\":2,\"time\":\"day\"}', 10)",
        "cv_boost('seals', 'age', 5, '{\"trees\":[100,101],\"depth\":2}')",
        "cv_ridge('seals', 'age', 0.3, 10)",
        "cv_svr('seals', 'age', 5, '{\"cost\":4,\"epsilon\":[0.5,2]}')",
        "cv_ridge('seals', 'age', 'loo_hat')",
        "cv_elastic_net('seals', 'age', 10, '{\"lambda\":3,\"l1_ratio\":[0,1]}')",
        "cv_ridge('SELECT * FROM seals UNION ALL SELECT * FROM seals LIMIT 34', 'age', 5, 10)"};
    for (size_t i = 0; i < LENGTH(calls); i++) {
        assert_string_equal(query_notes(calls[i]), "NULL");
    }
}

/* Asserts how many of the learners that cv_compare tries on a case have `part` in their notes. */
static void assert_case_notes(const char *name, const char *part, bool is_on_every_row) {
    if (query_number("SELECT count(*) FROM sqlite_schema WHERE name = %Q", name) == 0) {
        import_csv(format("tests/cases/%s.csv", name), name);
        const char *quick_learners = strncmp(name, "leak", 4) == 0
                                         ? "[\"logistic\",\"boost_classifier\",\"ensemble\"]"
                                         : "[\"ridge\",\"lasso\",\"svr\",\"boost\",\"ensemble\"]";
        query("CREATE TABLE %s_notes AS SELECT coalesce(search_notes, '') notes "
              "FROM cv_compare(%Q, 'y', 3, %Q) WHERE name <> 'baseline'",
              name, name, get_sweep_size(0, 1) ? nullptr : quick_learners);
    }
    assert_rows(is_on_every_row ? "1" : "0", "SELECT DISTINCT instr(notes, %Q) > 0 FROM %s_notes",
                part, name);
}

static void test_notes_match_case_files(void **state) {
    assert_case_notes("useless_note", "do not predict", false);
    assert_case_notes("useless_note",
                      query("SELECT 'error comes from row ' || rowid || ';' FROM "
                            "useless_note ORDER BY 0 + y DESC LIMIT 1"),
                      true);
    assert_case_notes("leak_unwarned", "check first \"home_goals\" and \"away_goals\"", true);
    assert_case_notes("leak_unnamed", "check first \"left_on\",", true);
    assert_case_notes("panel_unwarned", "for known levels of \"Country\"", true);
    assert_case_notes("panel_unwarned", "'{\"group\":\"Country\"}'", true);
    assert_case_notes("advice_ids", "as folds", false);
    assert_case_notes("advice_ids", "do not predict", true);
}

static void test_reports_leakage_for_every_learner(void **state) {
    create_counter(300);
    query("CREATE TABLE t AS SELECT *, a + exp(noise()) b FROM (SELECT 50 + 9 * noise() a, noise() "
          "c, "
          "noise() d, exp(noise()) e, 'v' || (i %% 4) f, 'w' || (i %% 3) g FROM n LIMIT -1 OFFSET "
          "0)");
    const char *const cases[][3] = {{"boost", "b - a", "\"a\" and \"b\""},
                                    {"svr", "exp(c)", "\"c\","},
                                    {"ridge", "a * e", "\"a\""},
                                    {"boost", "round(e / a / a, 7)", "\"e\""},
                                    {"lasso", "3 * c - 2 * d", "\"c\""},
                                    {"ridge", "a + 9 * c + 9 * d", "\"d\""},
                                    {"logistic", "(f = 'v1') <> (g = 'w1')", "\"f\""},
                                    {"boost_classifier", "(c > 0) + (c > 1)", "\"c\","},
                                    {"boost_classifier", "c > d", "\"d\""}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        const char *notes = query_notes(
            format("cv_%s(%Q, 'y', 3)", cases[i][0], format("SELECT *, %s y FROM t", cases[i][1])));
        assert_contains(notes, "leaks the target");
        assert_contains(notes, cases[i][2]);
    }
}

static void test_numbered_levels_get_the_note_on_known_levels(void **state) {
    create_counter(600);
    query("CREATE TABLE t AS SELECT i %% 40 store, noise() x, 9 * sin(i %% 40 * (i %% 40)) + "
          "noise() y FROM n");
    assert_contains(query_notes("cv_boost('t', 'y', 3, '{\"depth\":6}')"),
                    "known levels of \"store\"");
}

static void test_informative_learner_suppresses_feature_note(void **state) {
    create_counter(300);
    query("CREATE TABLE t AS SELECT x, cos(3 * x) + noise() / 3 y FROM (SELECT noise() x FROM n "
          "LIMIT -1 OFFSET 0)");
    assert_contains(query_notes("cv_ridge('t', 'y', 5)"), "do not predict");
    assert_rows("0",
                "SELECT count(*) FROM cv_compare('t', 'y', 5, '[\"ridge\",\"svr\",\"ensemble\"]') "
                "WHERE search_notes LIKE '%%not predict%%'");
}

static void test_escapes_newline_in_name(void **state) {
    assert_string_equal(query_notes("cv_ridge('SELECT *, 1 \"a\nb\" FROM seals', 'age')"),
                        "The column \"a\\x0ab\" was skipped, as it is constant.");
}

static void test_skips_high_cardinality_category_in_any_order(void **state) {
    create_counter(60000);
    const char *const orders[] = {"i", "c_id"};
    for (size_t i = 0; i < LENGTH(orders); i++) {
        assert_contains(
            query_notes(format("cv_ridge('SELECT i %% 9 + noise() y, i %% 9 x, ''v'' || (i %% "
                               "3000) c_id FROM n ORDER BY %s', 'y', 5, 1)",
                               orders[i])),
            "\"c_id\" was skipped, as it is an identifier: over 2,000 levels");
    }
}

static void test_errors_report_cause(void **state) {
    query("CREATE TABLE t AS SELECT age \"Price (EUR)\", weight, rowid t, rowid > 8 AND rowid %% 2 "
          "late FROM seals");
    assert_error("no column \"Price (USD)\"; did you mean \"Price (EUR)\"?",
                 "SELECT * FROM cv_ridge('t', 'Price (USD)')");
    assert_error("no column \"wieght\"; did you mean \"weight\"?",
                 "SELECT * FROM cv_ridge('t', 'ln(wieght)')");
    assert_error("fold 1 would train on one class only%; use fewer folds",
                 "SELECT * FROM cv_logistic('t', 'late', '{\"k\":5,\"time\":\"t\"}')");
}

static void test_rejects_totals_row(void **state) {
    const char *search = "SELECT n FROM cv_ridge(%Q, %Q, 2, 1)";
    const char *few =
        "SELECT age, heart FROM seals WHERE rowid <= 9 UNION ALL SELECT sum(age), %s(heart) "
        "FROM seals WHERE rowid <= 9";
    assert_error("row 10 looks like a totals row", search, format(few, "sum"), "age");
    assert_rows("10", search, format(few, "avg"), "age");
    assert_error(
        "row 1 looks like a totals row, as its \"heart\"", search,
        "SELECT sum(age) age, sum(heart) heart FROM seals UNION ALL SELECT age, heart FROM seals",
        "ln(age)");
    assert_rows("30", search, "SELECT 1 << rowid y, heart FROM seals", "y");
}

static void test_names_totals_row_with_label_among_dates(void **state) {
    const char *const row_counts[] = {"5", "30"}; /* with 5, one word is too many to be a stray */
    for (size_t i = 0; i < LENGTH(row_counts); i++) {
        assert_error(
            "looks like a totals row, as its \"age\"", "SELECT * FROM cv_ridge(%Q, 'age', 2, 1)",
            format("WITH t AS (SELECT " A_DATE ", age FROM seals LIMIT %s) SELECT * FROM t "
                   "UNION ALL SELECT 'Total', sum(age) FROM t",
                   row_counts[i]));
    }
}

/* 5,000 distinct values overflow a column's dictionary. */
static void test_word_among_dates_equals_null(void **state) {
    create_counter(5000);
    const char *const cases[][2] = {{"date(2459000 + i % 900)", "300"},
                                    {"date(2459000 + i)", "5000"},
                                    {"strftime('%d/%m/%Y', 2459000 + i)", "5000"},
                                    {"time(i * 17, 'unixepoch')", "5000"}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        query("DROP TABLE IF EXISTS t; DROP TABLE IF EXISTS u; CREATE TABLE t AS SELECT noise() y, "
              "iif(i %% 100 = 50, 'TBD', %s) d FROM n LIMIT %s;"
              "CREATE TABLE u AS SELECT y, nullif(d, 'TBD') d FROM t",
              cases[i][0], cases[i][1]);
        const char *predictions =
            "SELECT mse, predicted FROM cv_ridge(%Q, 'y', 3, 1) cv, model_predict(cv.model, %Q)";
        assert_same_rows(format(predictions, "t", "t"), format(predictions, "u", "u"));
        assert_contains(query_notes("cv_ridge('t', 'y', 3, 1)"),
                        "stray cells were read as missing, such as \"TBD\" in row 50");
        if (!strstr(cases[i][0], "strftime")) { /* model_sql reads only ISO dates */
            const char *model = query("SELECT model FROM cv_ridge('t', 'y', 3, 1)");
            assert_matches(
                format("SELECT %s predicted FROM t", query("SELECT model_sql(%Q)", model)),
                format("SELECT predicted FROM model_predict(%Q, 't')", model), 1e-9);
        }
        assert_error("row 50 has \"TBD\"",
                     "SELECT * FROM cv_ridge('t', 'y', 3, 1, '{\"missing\":\"error\"}')");
    }
}

/* The classes overlap in any two features, but are over 6 standard deviations apart in all ten. */
static void test_separable_classes_are_not_reported_as_leak(void **state) {
    create_counter(300);
    query("CREATE TABLE t AS SELECT i %% 2 y, noise() + i %% 2 * 2 a, noise() + i %% 2 * 2 b, "
          "noise() + i %% 2 * 2 c, "
          "noise() + i %% 2 * 2 d, noise() + i %% 2 * 2 e, noise() + i %% 2 * 2 f, noise() + i %% "
          "2 * 2 g, noise() + i %% 2 * 2 h, noise() + i %% 2 * 2 j, noise() + i %% 2 * 2 k FROM n");
    assert_rows("1|NULL", "SELECT log_loss < 0.02 * baseline_log_loss, search_notes FROM "
                          "cv_logistic('t', 'y', 3) WHERE best");
}

/* The outlier is in one of two folds, and hides the gain there. */
static void test_outlier_in_one_of_few_folds_is_not_weak_fit(void **state) {
    create_counter(21000);
    query("CREATE TABLE t AS SELECT x, x + noise() + (i = 9) * 6000 y FROM (SELECT i, iif(i = 9, "
          "0, noise()) x FROM n LIMIT -1 OFFSET 0)");
    assert_string_equal(query_notes("cv_ridge('t', 'y', 2, 0)"),
                        "99% of the squared error comes from row 9; check it for mistakes.");
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_only_best_row_has_notes),
        SQL_TEST(test_each_condition_produces_note),
        SQL_TEST(test_valid_input_produces_no_note),
        SQL_TEST(test_notes_match_case_files),
        SQL_TEST(test_reports_leakage_for_every_learner),
        SQL_TEST(test_numbered_levels_get_the_note_on_known_levels),
        SQL_TEST(test_informative_learner_suppresses_feature_note),
        SQL_TEST(test_escapes_newline_in_name),
        SQL_TEST(test_skips_high_cardinality_category_in_any_order),
        SQL_TEST(test_errors_report_cause),
        SQL_TEST(test_rejects_totals_row),
        SQL_TEST(test_names_totals_row_with_label_among_dates),
        SQL_TEST(test_word_among_dates_equals_null),
        SQL_TEST(test_separable_classes_are_not_reported_as_leak),
        SQL_TEST(test_outlier_in_one_of_few_folds_is_not_weak_fit),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
