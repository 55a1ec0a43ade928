/* Predicting rows that are not as the training rows were, and finding them again by row_id. */
#include "support/agreement.h"
#include "support/learners.h"
#include "support/test.h"

/* "Yes" has a third of the rows and half the weight. */
static void fit_at(const char *learner, const char *target, const char *point,
                   const char *options) {
    create_counter(60);
    query("DROP TABLE IF EXISTS t; DROP TABLE IF EXISTS fit;"
          "CREATE TABLE t AS SELECT noise() + i %% 3 + i %% 4 y, i %% 10 x, iif(i %% 3, 'No', "
          "'Yes') c, "
          "iif(i %% 4, 'false', 'true') flag, iif(i %% 3, 1, 2) w FROM n;"
          "CREATE TABLE fit AS SELECT model FROM cv_%s('t', %Q, 5, %Q, "
          "json_patch('{\"weights\":\"w\"}', %Q)) LIMIT 1",
          learner, target, point, options);
}

static void fit_model(const char *learner, const char *target, const char *options) {
    fit_at(learner, target, "0.1", options);
}

static double predict(const char *level, const char *flag) {
    return query_number(
        "SELECT model_predict_row(model, '{\"x\":2,\"c\":%s,\"flag\":%s}') FROM fit", level, flag);
}

/* On the scale on which the model is a sum of its terms. */
static double query_output(const char *level, const char *link) {
    double predicted = predict(level, "true");
    return strcmp(link, "logit") == 0 ? log(predicted / (1 - predicted))
           : strcmp(link, "log") == 0 ? log(predicted)
                                      : predicted;
}

static void assert_unseen_is_average(const char *link) {
    double no = query_output("\"No\"", link), yes = query_output("\"Yes\"", link);
    assert_true(fabs(no - yes) > 0.01);
    assert_close(query_output("\"unknown\"", link), (no + yes) / 2, 1e-12);
    assert_close(query_output("null", link), (no + yes) / 2, 1e-12);
    query("UPDATE t SET c = 'unknown' WHERE rowid %% 7 = 0; UPDATE t SET flag = upper(flag)");
    assert_predictions_agree("t");
}

static void test_unseen_level_predicts_weighted_average(void **state) {
    for (const RegisteredLearner *learner = list_learners(); learner->name; learner++) {
        fit_at(learner->name, learner->has_classes ? "y > 2.5" : "y + 9", learner->point, "{}");
        if (query_number("SELECT kfold_has_coefficients(model) FROM fit") == 1) {
            assert_unseen_is_average(
                query("SELECT max(link) FROM cv_learners WHERE learner = %Q", learner->name));
        }
    }
    fit_model("svr", "y", "{\"kernel\":\"linear\"}");
    assert_unseen_is_average("identity");
}

static void test_matches_level_exactly_then_normalized(void **state) {
    fit_model("ridge", "y", "{}");
    const char *const truths[] = {"true", "1", "\"TRUE\"", "\"ｔｒｕｅ\""};
    for (size_t i = 0; i < LENGTH(truths); i++) {
        assert_close(predict("\"YES\"", truths[i]), predict("\"Yes\"", "\"true\""), 0);
    }
    assert_close(predict("\"No\"", "false"), predict("\"No\"", "\"false\""), 0);
    assert_true(predict("\"No\"", "false") != predict("\"No\"", "true"));
    fit_model("ridge", "y", "{\"case_sensitive\":\"c\"}");
    assert_close(predict("\"YES\"", "true"), predict("\"unknown\"", "true"), 0);
}

/* duckdb and spark-sql export NULL as that word, and COPY as \N. */
static void test_exported_null_text_is_missing(void **state) {
    fit_model("ridge", "y", "{}");
    query("UPDATE t SET c = NULL, y = y + 50 WHERE rowid %% 5 = 0;"
          "CREATE TABLE words AS SELECT y, coalesce(c, iif(x, 'NULL', '\\N')) c FROM t");
    const char *search = "SELECT mse, n FROM cv_ridge(%Q, 'y', 3, 0.1, %Q)";
    const char *const options[] = {"{}", "{\"missing\":\"drop_rows\"}"};
    for (size_t i = 0; i < LENGTH(options); i++) {
        assert_same_rows(format(search, "words", options[i]),
                         format(search, "SELECT y, c FROM t", options[i]));
    }
    query("UPDATE fit SET model = (SELECT model FROM cv_ridge('words', 'y', 3, 0.1))");
    assert_same_rows("SELECT predicted FROM fit, model_predict(model, 't')",
                     "SELECT predicted FROM fit, model_predict(model, 'words')");
    assert_predictions_agree("words");
}

/* Release 0.1.0 took the word for a level. */
static void test_matches_stored_level_named_null(void **state) {
    fit_model("ridge", "y", "{}");
    double expected = predict("\"No\"", "true");
    query("UPDATE fit SET model = replace(model, '\"No\"', '\"NULL\"');"
          "UPDATE t SET c = iif(rowid %% 2, 'NULL', NULL) WHERE c = 'No'");
    assert_close(predict("\"NULL\"", "true"), expected, 0);
    assert_predictions_agree("t");
}

static void test_prediction_note_reports_unusual_values(void **state) {
    fit_model("ridge", "y", "{}");
    query("CREATE TABLE new(x, c, flag); INSERT INTO new VALUES (21, 'no', 1), (22, 'No', 'true'), "
          "('n/a', 'unknown', 'true'), (-13, 'No', NULL)"); /* x is 4.5 with an SD of 2.87 */
    assert_rows(
        "NULL\n\"x\" is over 6 SDs above the training mean\n"
        "\"x\" is missing, and was filled with the training mean; \"c\" has the unseen level "
        "\"unknown\", which was taken as the average of its levels\n"
        "\"x\" is over 6 SDs below the training mean; \"flag\" has the unseen level NULL, "
        "which was taken as the average of its levels",
        "SELECT prediction_note FROM new LEFT JOIN model_predict((SELECT model FROM fit), 'new') "
        "ON row_id = new.rowid");
}

static void test_options_set_value_formats_of_new_source(void **state) {
    query("CREATE TABLE fit AS SELECT model FROM cv_ridge('SELECT age, liver x, date(2459000 + "
          "heart) d "
          "FROM seals', 'age', 5, 1)");
    const char *predicted =
        "SELECT predicted FROM fit, model_predict(model, 'SELECT ''%s'' x, ''%s'' d', %Q)";
    const char *expected = query(predicted, "1200.5", "2021-02-01", "{}");
    assert_rows(expected, predicted, "1,200.50", "1 Feb 21", "{}");
    assert_error("\"decimal\"", predicted, "1.200,5", "2021-02-01", "{}");
    assert_error("\"dates\"", predicted, "1200.5", "01/02/2021", "{}");
    assert_error("that unit", predicted, "12%", "2021-02-01", "{}");
    assert_rows(expected, predicted, "1.200,5", "01/02/2021",
                "{\"decimal\":\"comma\",\"dates\":\"dmy\"}");
}

static void test_source_without_rowids_uses_key_as_row_id(void **state) {
    query(
        "CREATE TABLE keyed(name TEXT PRIMARY KEY, age, weight, tag) WITHOUT ROWID;"
        "INSERT INTO keyed SELECT 'seal ' || rowid, age, weight, 'tag ' || rowid FROM seals;"
        "CREATE VIEW renamed AS SELECT name called, age, weight FROM keyed;"
        "CREATE VIEW tagged AS SELECT tag, age, weight FROM keyed;"
        "CREATE TABLE fit AS SELECT a.model, b.model by_tag FROM cv_ridge('keyed', 'age', 5, 1) a, "
        "cv_ridge('keyed', 'age', 5, 1, '{\"key\":\"tag\"}') b");
    const char *const functions[] = {"model_predict", "cv_predict"};
    const char *join = "SELECT count(*) FROM fit, %s(%s, %Q) JOIN keyed ON %s = row_id";
    for (size_t i = 0; i < LENGTH(functions); i++) {
        assert_rows("30", join, functions[i], "model", "keyed", "name");
        assert_rows("30", join, functions[i], "model", "renamed", "name");
        assert_rows("30", join, functions[i], "by_tag", "keyed", "tag");
        assert_rows("30", join, functions[i], "by_tag", "tagged", "tag");
        assert_error("no rowids%name a key", join, functions[i], "model", "tagged", "tag");
        assert_error("name a key", "SELECT * FROM fit, %s(model, 'tagged') WHERE row_id < 3",
                     functions[i]);
        assert_error(
            "name a key",
            "SELECT * FROM tagged LEFT JOIN %s((SELECT model FROM fit), 'tagged') ON row_id = tag",
            functions[i]);
        assert_rows("30|0", "SELECT count(*), count(row_id) FROM fit, %s(model, 'tagged')",
                    functions[i]);
    }
    assert_rows("30", "SELECT count(*) FROM cv_folds('keyed', 'age') JOIN keyed ON name = row_id");
}

static void test_observed_class_is_comparable_with_class(void **state) {
    query("CREATE TABLE t AS SELECT iif(0 + age > 50, 'old', 'young') y, weight FROM seals");
    assert_matches(
        "SELECT avg(observed_class = class) accuracy, min(observed_class = y) same FROM "
        "cv_logistic('t', 'y', 5, 0.1) s, cv_predict(s.model, 't') JOIN t ON t.rowid = row_id",
        "SELECT accuracy, 1 same FROM cv_logistic('t', 'y', 5, 0.1)", 1e-12);
    assert_rows("0", "SELECT count(observed_class) FROM cv_ridge('seals', 'age', 5, 1) s, "
                     "cv_predict(s.model, 'seals')");
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_unseen_level_predicts_weighted_average),
        SQL_TEST(test_matches_level_exactly_then_normalized),
        SQL_TEST(test_exported_null_text_is_missing),
        SQL_TEST(test_matches_stored_level_named_null),
        SQL_TEST(test_prediction_note_reports_unusual_values),
        SQL_TEST(test_options_set_value_formats_of_new_source),
        SQL_TEST(test_source_without_rowids_uses_key_as_row_id),
        SQL_TEST(test_observed_class_is_comparable_with_class),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
