/* Real files, imported by the shell and fitted with no options; and each learner's views. */
#include "support/learners.h"
#include "support/repl.h"

static void assert_fits(const char *file, const char *search, const char *check,
                        const char *expected) {
    const char *output = kfold(format(".import '%s' t", get_public_file(file)), ".mode csv",
                               format("SELECT n, %s ok FROM %s WHERE best", check, search));
    assert_contains(output, expected);
}

static void test_lasso_fits_gasoline(void **state) {
    assert_fits("gasoline.csv", "cv_lasso('t', 'octane')", "r2 > 0.95 AND nonzero < 60", "60,1");
}

static void test_elastic_net_fits_ames(void **state) {
    assert_fits("ames.csv", "cv_elastic_net('t', 'price')", "r2 > 0.8", "2930,1");
}

static void test_svr_fits_wine(void **state) {
    assert_fits("winequality-red.csv", "cv_svr('t', 'quality')", "r2 > 0.35", "1599,1");
}

static void test_logistic_fits_churn(void **state) {
    assert_fits("Telco-Customer-Churn.csv", "cv_logistic('t', 'Churn')",
                "auc_mean > 0.8 AND positive = 'Yes'", "7043,1");
}

static void test_every_learner_has_help_summary_plots_and_report(void **state) {
    for (const RegisteredLearner *learner = list_learners(); learner->name; learner++) {
        const char *name = learner->name, *parameter = learner->first;
        bool is_class = learner->has_classes;
        const char *target = is_class ? "age > 50" : "age";
        const char *heading =
            format("%s: %s in seals",
                   query("SELECT max(title) FROM cv_learners WHERE learner = %Q", name), target);
        const char *keep = format(".keep k cv_%s('seals', %Q, 3, %Q)", name, target,
                                  learner->is_whole ? learner->pair : nullptr);
        const char *const views[][2] = {{".summary k", parameter},
                                        {".plot cv k", heading},
                                        {".plot fit k", is_class ? "ROC" : "predicted"},
                                        {".plot folds k", "Error in each fold; 3 folds"},
                                        {".plot splits k", "not held out"}};
        for (size_t j = 0; j < LENGTH(views); j++) {
            assert_contains(kfold("data/seals.csv", keep, views[j][0]), views[j][1]);
        }
        const char *first_row =
            query("SELECT fold FROM cv_folds('seals', 'age', 3) WHERE row_id = 1");
        const char *folds = kfold("data/seals.csv", keep, ".mode csv", ".folds k");
        assert_contains(folds, "fold,row,age,");
        assert_contains(folds, format("%s,1,%s,", is_class ? "" : first_row,
                                      query("SELECT age FROM seals LIMIT 1")));
        kfold("data/seals.csv", keep, format(".report %s k", get_scratch_path("report.html")));
        assert_contains(read_file(get_scratch_path("report.html")), views[2][1]);
        assert_contains(kfold(format(".help cv_%s", name)), parameter);
    }
    assert_contains(kfold_fails("data/seals.csv", ".plot path cv_svr('seals', 'age')"), "RBF");
}

static void test_reports_majority_class_accuracy(void **state) {
    const char *search = "cv_logistic('seals', 'age > 70', 3)";
    const char *row =
        strstr(kfold("data/seals.csv", format(".summary %s", search)), "│ commonest class");
    assert_non_null(row);
    assert_contains(row,
                    query("SELECT substr(baseline_accuracy, 1, 5) FROM %s WHERE best", search));
}

#define CLINIC "tests/reference/clinic.csv"
#define FEW_TREES "'{\"trees\":[1,10,100],\"depth\":[1,3]}'"

static void test_plots_boosting_curve_per_depth(void **state) {
    const char *keep = ".keep k cv_boost('clinic', 'visits', 3, " FEW_TREES ")";
    const char *plot = kfold(CLINIC, keep, ".plot cv k");
    assert_contains(plot, "⠒⠒ depth 1");
    assert_contains(plot, "⠒⠒ depth 3");
    assert_null(strstr(plot, " 80 ")); /* a tick that a linear axis of trees would have */
    assert_contains(kfold_fails(CLINIC, keep, ".plot path k"),
                    "trees have no coefficients to plot");
}

static void test_summary_reports_exposure_and_imputation(void **state) {
    const char *set_nulls = "UPDATE clinic SET age = NULL WHERE rowid < 4";
    const char *poisson =
        kfold(CLINIC, set_nulls,
              ".summary cv_poisson('clinic', 'visits', 3, 1, "
              "'{\"exposure\":\"years\",\"weights\":\"w\",\"exclude\":\"fold\"}')");
    assert_contains(poisson, "\nExposure  years\n");
    assert_contains(poisson, "\nFilled    age (3 missing)\n");
    assert_contains(poisson, "\nGrid ");
    const char *trees = kfold(CLINIC, set_nulls, ".summary cv_boost('clinic', 'visits', 3, 5)");
    assert_contains(trees, "\nMissing   age (3 missing); not filled");
    assert_null(strstr(trees, "Filled"));
}

/* The classes are text in one target, and numbers in the other. */
static void test_shows_all_classes_or_positive_class(void **state) {
    const char *const searches[] = {"cv_logistic('clinic', %Q, 3, '[1, 0.1]', %Q)",
                                    "cv_boost_classifier('clinic', %Q, 3, " FEW_TREES ", %Q)"};
    const char *const targets[][3] = {{"ward", "b", "a, b, c"}, {"w", "0.5", "0.5, 1, 3"}};
    const char *report = get_scratch_path("report.html");
    for (size_t i = 0; i < 2 * LENGTH(searches); i++) {
        const char *target = targets[i % 2][0], *class = targets[i % 2][1];
        const char *each = format(searches[i / 2], target, nullptr),
                   *one = format(searches[i / 2], target, format("{\"positive\":\"%s\"}", class));
        const char *shown = kfold(CLINIC, format(".keep k %s", each), ".summary k", ".plot fit k",
                                  ".plot cv k --metric auc_mean", ".plot folds k", ".plot splits k",
                                  format(".report %s k", report));
        assert_contains(shown, format("each of 3 classes (%s)", targets[i % 2][2]));
        assert_contains(shown, format("⠒⠒ %s", class));
        assert_contains(read_file(report), "each class against the rest");
        shown = kfold(CLINIC, format(".keep k %s", one), ".summary k", ".plot fit k",
                      format(".report %s k", report));
        assert_contains(shown, format("the positive one is %s", class));
        assert_contains(shown, format("the class \"%s\" against the rest", class));
        assert_null(strstr(read_file(report), "each class against"));
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_lasso_fits_gasoline),
        SQL_TEST(test_elastic_net_fits_ames),
        SQL_TEST(test_svr_fits_wine),
        SQL_TEST(test_logistic_fits_churn),
        SQL_TEST(test_plots_boosting_curve_per_depth),
        SQL_TEST(test_summary_reports_exposure_and_imputation),
        SQL_TEST(test_shows_all_classes_or_positive_class),
        SQL_TEST(test_reports_majority_class_accuracy),
        SQL_TEST(test_every_learner_has_help_summary_plots_and_report)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
