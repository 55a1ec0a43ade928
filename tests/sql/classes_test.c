/* Three or more classes: each figure against a plain computation from the probabilities. */
#include "support/agreement.h"
#include "support/test.h"

static const char *const LEARNERS[][2] = {{"logistic", "0.02"},
                                          {"boost_classifier", "{\"trees\":12,\"depth\":2}"}};

/* The search of one point, named s. */
static const char *search(size_t learner, const char *source, const char *options) {
    return format(
        "cv_%s(%Q, 'ward', 'fold', %Q, '{\"features\":[\"age\",\"dose\",\"region\"]%s}') s",
        LEARNERS[learner][0], source, LEARNERS[learner][1], options);
}

/* Makes `fit`, and `held`: a row for each row and class, with its held-out probability p. */
static void hold_out(size_t learner, const char *options) {
    query("DROP TABLE IF EXISTS fit; CREATE TABLE fit AS SELECT *, model, scores, "
          "baseline_log_loss, baseline_accuracy FROM %s;"
          "DROP TABLE IF EXISTS held; CREATE TABLE held AS SELECT row_id, c.fold, 0 + w w, key, "
          "value p, key = ward is_own, class, value = max(value) OVER (PARTITION BY row_id) is_top "
          "FROM fit, cv_predict(model, 'clinic') c JOIN clinic ON clinic.rowid = row_id, "
          "json_each(probabilities)",
          search(learner, "clinic", options));
}

static const char METRIC_COLUMNS[] =
    "-sum(w * is_own * ln(p)) / sum(w * is_own) log_loss, sum(w * pow(is_own - p, 2)) / "
    "sum(w * is_own) brier, sum(w * is_own * is_top) * 1.0 / sum(w * is_own) accuracy";

static const char AUC_BY_FOLD[] =
    "SELECT avg(auc) auc FROM (SELECT a.fold, sum(a.w * b.w * (sign(a.p - b.p) + 1) / 2.0) / "
    "sum(a.w * b.w) auc FROM held a JOIN held b USING (fold, key) WHERE a.is_own AND NOT b.is_own "
    "GROUP BY a.fold, key) GROUP BY fold";

static const char BASELINES[] =
    "WITH shares AS (SELECT f.fold, key, sum(w * is_own) * 1.0 / sum(w) share FROM (SELECT "
    "DISTINCT "
    "fold FROM held) f JOIN held ON held.fold <> f.fold GROUP BY 1, 2), "
    "ranked AS (SELECT *, share = max(share) OVER (PARTITION BY fold) is_commonest FROM shares) "
    "SELECT -sum(w * ln(share)) / sum(w) baseline_log_loss, sum(w * is_commonest) * 1.0 / sum(w) "
    "baseline_accuracy FROM held JOIN ranked USING (fold, key) WHERE is_own";

static void test_metrics_match_probabilities(void **state) {
    import_reference("clinic");
    for (int is_weighted = 1; is_weighted >= 0; is_weighted--) {
        query("UPDATE clinic SET w = 1 WHERE NOT %d", is_weighted);
        for (size_t learner = 0; learner < LENGTH(LEARNERS); learner++) {
            hold_out(learner, is_weighted ? ",\"weights\":\"w\"" : "");
            assert_rows(
                "150|0",
                "SELECT count(*), sum(abs(total - 1) > 1e-14 OR NOT agrees) FROM (SELECT "
                "sum(p) total, max(is_top AND key = class) agrees FROM held GROUP BY row_id)");
            assert_matches("SELECT * FROM fit", format("SELECT %s FROM held", METRIC_COLUMNS),
                           1e-12);
            const char *by_fold = "SELECT c.* FROM fit, cv_scores(scores) c";
            assert_matches(by_fold, format("SELECT %s FROM held GROUP BY fold", METRIC_COLUMNS),
                           1e-12);
            assert_matches(by_fold, AUC_BY_FOLD, 1e-12);
            assert_matches("SELECT * FROM fit",
                           format("SELECT avg(auc) auc_mean FROM (%s)", AUC_BY_FOLD), 1e-12);
            assert_matches("SELECT * FROM fit", BASELINES, 1e-12);
        }
    }
}

static void test_auc_is_null_for_class_absent_from_fold(void **state) {
    import_reference("clinic");
    query("UPDATE clinic SET w = 1; DELETE FROM clinic WHERE fold = '1' AND ward = 'c'");
    hold_out(0, "");
    assert_matches("SELECT c.* FROM fit, cv_scores(scores) c", AUC_BY_FOLD, 1e-12);
}

static void test_positive_selects_one_vs_rest_class(void **state) {
    import_reference("clinic");
    for (size_t learner = 0; learner < LENGTH(LEARNERS); learner++) {
        hold_out(learner, "");
        assert_rows("NULL|0|0|0|150",
                    "SELECT positive, count(observed), count(predicted), count(residual), "
                    "sum(observed_class = ward) FROM fit, cv_predict(model, 'clinic') JOIN clinic "
                    "ON clinic.rowid = row_id");
        assert_rows(
            "0|150",
            "SELECT count(predicted), count(class) FROM fit, model_predict(model, 'clinic')");
        const char *named = search(learner, "clinic", ",\"positive\":\"b\"");
        assert_same_rows(
            format("SELECT positive, log_loss, brier, accuracy, auc_mean FROM %s", named),
            "SELECT 'b', log_loss, brier, accuracy, auc_mean FROM fit");
        const char *const calls[] = {
            format("%s, cv_predict(s.model, 'clinic')", named),
            "fit, cv_predict(model, 'clinic', NULL, '{\"positive\":\"b\"}')"};
        for (size_t i = 0; i < LENGTH(calls); i++) {
            assert_matches(format("SELECT * FROM %s ORDER BY row_id", calls[i]),
                           "SELECT is_own observed, p predicted, is_own - p residual FROM held "
                           "WHERE key = 'b' ORDER BY row_id",
                           1e-14);
        }
        const char *expected =
            "SELECT probabilities ->> %Q predicted FROM fit, model_predict(model, 'clinic')";
        assert_matches(format("SELECT * FROM %s, model_predict(s.model, 'clinic')", named),
                       format(expected, "b"), 1e-14);
        assert_matches(
            format("SELECT * FROM %s, model_predict(s.model, 'clinic', '{\"positive\":\"a\"}')",
                   named),
            format(expected, "a"), 1e-14);
        assert_error("z%a%b%c",
                     "SELECT * FROM fit, model_predict(model, 'clinic', '{\"positive\":\"z\"}')");
        query("UPDATE fit SET model = (SELECT model FROM %s)", named);
        assert_classes_agree("clinic");
    }
}

static void test_binary_model_has_probabilities(void **state) {
    import_reference("clinic");
    query("UPDATE clinic SET ward = 'a' WHERE ward = 'c'");
    for (size_t learner = 0; learner < LENGTH(LEARNERS); learner++) {
        for (int is_held_out = 0; is_held_out < 2; is_held_out++) {
            const char *rows =
                format("%s, %s(s.model, 'clinic'%s, '{\"positive\":\"a\"}')",
                       search(learner, "clinic", ""), is_held_out ? "cv_predict" : "model_predict",
                       is_held_out ? ", NULL" : "");
            assert_matches(
                format("SELECT probabilities ->> 'a' a, probabilities ->> 'b' b FROM %s", rows),
                format("SELECT predicted a, 1 - predicted b FROM %s", rows), 1e-14);
        }
    }
    assert_rows("0", "SELECT count(class) FROM %s, model_coef(s.model)", search(0, "clinic", ""));
    assert_rows("0", "SELECT count(probabilities) FROM cv_ridge('seals', 'age', 3, 1) s, "
                     "model_predict(s.model, 'seals')");
}

static void test_class_coefficients_reproduce_probabilities(void **state) {
    import_reference("clinic");
    hold_out(0, "");
    assert_matches(
        "SELECT value p FROM fit, model_predict(model, 'clinic'), json_each(probabilities) ORDER "
        "BY row_id, key",
        "SELECT odds / sum(odds) OVER (PARTITION BY id) p FROM (SELECT clinic.rowid id, class, "
        "exp(sum(estimate * CASE feature WHEN 'age' THEN age WHEN 'dose' THEN dose WHEN 'region' "
        "THEN region = level ELSE 1 END)) odds FROM clinic, fit, model_coef(model) GROUP BY 1, 2) "
        "ORDER BY id, class",
        1e-12);
}

static void test_limits_class_count_to_100(void **state) {
    create_counter(404);
    query("CREATE TABLE t AS SELECT i %% 101 ward, i / 202 %% 2 fold, i %% 101 + noise() age, "
          "iif(i %% 5, noise(), NULL) dose, 'it''s ' || (i %% 3) region FROM n;"
          "CREATE TABLE new AS SELECT * FROM t LIMIT 20; UPDATE new SET region = 'unseen' WHERE "
          "rowid < 5");
    for (size_t learner = 0; learner < LENGTH(LEARNERS); learner++) {
        assert_error("100 classes", "SELECT * FROM %s", search(learner, "t", ""));
        query("DROP TABLE IF EXISTS fit; CREATE TABLE fit AS SELECT log_loss, baseline_log_loss, "
              "model FROM %s",
              search(learner, "t", ",\"where\":\"ward > 0\""));
        assert_rows(
            "1|100",
            "SELECT log_loss < baseline_log_loss, count(*) FROM fit, model_predict(model, 'new'), "
            "json_each(probabilities) WHERE row_id = 1");
        assert_classes_agree("new");
    }
}

static void test_rejects_class_absent_from_training_rows(void **state) {
    import_reference("clinic");
    query("UPDATE clinic SET ward = 'rare' WHERE fold = '2' AND ward = 'c'");
    for (size_t learner = 0; learner < LENGTH(LEARNERS); learner++) {
        assert_error("fold 2 %rare%stratify", "SELECT * FROM %s", search(learner, "clinic", ""));
    }
}

static void test_stratifies_many_numeric_classes_separately(void **state) {
    create_counter(300);
    query("CREATE TABLE many AS SELECT i %% 100 class, noise() x FROM n");
    const char *folds = "{\"k\":3,\"stratify\":\"class\"}";
    assert_rows("300",
                "SELECT count(DISTINCT class * 10 + fold) FROM cv_folds('many', 'class', %Q) JOIN "
                "many ON many.rowid = row_id",
                folds);
    assert_rows("1", "SELECT count(log_loss) FROM cv_logistic('many', 'class', %Q, 1)", folds);
}

static void test_nested_cv_scores_selected_models(void **state) {
    import_reference("clinic");
    for (size_t learner = 0; learner < LENGTH(LEARNERS); learner++) {
        query("DROP TABLE IF EXISTS outer_folds; CREATE TABLE outer_folds AS SELECT *, model FROM "
              "cv_nested(%Q, 'clinic', 'ward', 'fold', %Q, '{\"inner\":3}')",
              LEARNERS[learner][0], learner ? "{\"trees\":[3,20],\"depth\":[1,2]}" : "[1, 0.1]");
        assert_matches(
            "SELECT * FROM outer_folds",
            "SELECT -avg(ln(probabilities ->> ward)) log_loss, avg(class = ward) accuracy "
            "FROM outer_folds o, model_predict(model, 'clinic') JOIN clinic c ON c.rowid = row_id "
            "AND 0 + c.fold = o.fold GROUP BY o.fold",
            1e-12);
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_metrics_match_probabilities),
        SQL_TEST(test_auc_is_null_for_class_absent_from_fold),
        SQL_TEST(test_positive_selects_one_vs_rest_class),
        SQL_TEST(test_binary_model_has_probabilities),
        SQL_TEST(test_class_coefficients_reproduce_probabilities),
        SQL_TEST(test_limits_class_count_to_100),
        SQL_TEST(test_rejects_class_absent_from_training_rows),
        SQL_TEST(test_stratifies_many_numeric_classes_separately),
        SQL_TEST(test_nested_cv_scores_selected_models),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
