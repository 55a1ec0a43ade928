/* The ensemble of cv_compare: its weights and scores against a computation here, and its model
 * against its members' models. */
#include "sqlite/kfold.h"
#include "support/agreement.h"
#include "support/test.h"

#define TREES "\"grid\":{\"trees\":[4,12],\"depth\":2,\"rate\":0.9}"
#define NUMBER_LEARNERS "[\"ridge\",{\"learner\":\"boost\"," TREES "},\"ensemble\"]"
#define CLASS_LEARNERS                                                                             \
    "[{\"learner\":\"logistic\",\"grid\":0.01},{\"learner\":\"boost_classifier\"," TREES           \
    ",\"options\":{\"splits\":\"random\"}},\"ensemble\"]"
#define COUNT_LEARNERS                                                                             \
    "[{\"learner\":\"poisson\",\"grid\":0.01},{\"learner\":\"boost\"," TREES "},\"ensemble\"]"

constexpr int ROW_COUNT = 240;

/* A linear model fits `a` best, and trees fit `b`. */
static void create_table(int row_count) {
    create_counter(row_count);
    query(
        "CREATE TABLE t AS SELECT *, 20 + 3 * a + 2 * (abs(b) < 0.6) + (c = 'v1') + noise() / 2 y "
        "FROM (SELECT i, noise() a, noise() b, iif(i %% 9, noise(), NULL) gappy, "
        "'v' || (i %% 3) c, 1 + i %% 4 w FROM n LIMIT -1 OFFSET 0)");
}

static void compare(const char *target, const char *folds, const char *learners,
                    const char *options) {
    query("DROP TABLE IF EXISTS tried; DROP TABLE IF EXISTS fit; CREATE TABLE tried AS SELECT *, "
          "model, scores FROM cv_compare('t', %Q, %Q, %Q, %Q); "
          "CREATE TABLE fit AS SELECT * FROM tried WHERE name = 'ensemble'",
          target, folds, learners, options);
}

typedef struct {
    double fold, observed, weight, ridge, boost;
} HeldOutRow;

/* Returns the number of tested rows. */
static int read_held_out_rows(HeldOutRow *rows) {
    char *text = (char *)query(
        "WITH p AS MATERIALIZED (SELECT name, p.* FROM tried, cv_predict(model, 't') p "
        "WHERE name IN ('ridge', 'boost')) SELECT printf('%%d %%!.17g %%d %%!.17g %%!.17g', fold, "
        "observed, w, sum(predicted * (name = 'ridge')), sum(predicted * (name = 'boost'))) "
        "FROM p JOIN t ON i = row_id GROUP BY i ORDER BY i");
    int count = 0;
    for (; *text; count++) {
        HeldOutRow *row = &rows[count];
        double *fields[] = {&row->fold, &row->observed, &row->weight, &row->ridge, &row->boost};
        for (size_t i = 0; i < LENGTH(fields); i++) {
            *fields[i] = strtod(text, &text);
        }
    }
    return count;
}

/* The weighted mean of |error| ^ `power` over the folds in `fold_mask`. */
static double compute_error(const HeldOutRow *rows, int count, unsigned fold_mask,
                            double ridge_weight, int power) {
    double sum = 0, weight = 0;
    for (const HeldOutRow *row = rows; row < rows + count; row++) {
        double predicted = ridge_weight * row->ridge + (1 - ridge_weight) * row->boost;
        double included = (fold_mask >> (int)row->fold & 1) * row->weight;
        sum += included * pow(fabs(row->observed - predicted), power);
        weight += included;
    }
    return sum / weight;
}

/* Ridge's weight after the best of 30 greedy rounds; 0.5 without rows. */
static double select_greedily(const HeldOutRow *rows, int count, unsigned fold_mask, int power) {
    double selected = 0, min_error = INFINITY, best = 0.5;
    for (int round = 1; round <= 30; round++) {
        double with = compute_error(rows, count, fold_mask, (selected + 1) / round, power);
        double without = compute_error(rows, count, fold_mask, selected / round, power);
        selected += with <= without;
        best = fmin(with, without) < min_error ? selected / round : best;
        min_error = fmin(min_error, fmin(with, without));
    }
    return best;
}

static void test_scores_use_weights_from_other_or_earlier_folds(void **state) {
    const struct {
        const char *folds, *metric;
        int fold_count, power;
    } cases[] = {
        {"2", "mse", 2, 2}, {"10", "mae", 10, 1}, {"{\"k\":4,\"time\":\"i\"}", "mse", 4, 2}};
    create_table(ROW_COUNT);
    for (size_t i = 0; i < LENGTH(cases); i++) {
        compare("y", cases[i].folds, NUMBER_LEARNERS,
                format("{\"weights\":\"w\",\"exclude\":\"i\",\"metric\":\"%s\"}", cases[i].metric));
        HeldOutRow rows[ROW_COUNT];
        int count = read_held_out_rows(rows), power = cases[i].power;
        for (int fold = 1; fold <= cases[i].fold_count; fold++) {
            unsigned mask = 1U << fold;
            double weight = select_greedily(
                rows, count, strstr(cases[i].folds, "time") && fold > 1 ? mask - 1 : ~mask, power);
            assert_close(query_number("SELECT scores -> %d ->> 'mse' FROM fit", fold - 1),
                         compute_error(rows, count, mask, weight, 2), 1e-9);
        }
        double weight = round(1000 * select_greedily(rows, count, ~0U, power)) / 1000;
        assert_true(weight > 0 && weight < 1);
        assert_close(query_number("SELECT params ->> 'ridge' FROM fit"), weight, 1e-12);
        assert_close(query_number("SELECT params ->> 'boost' FROM fit"), 1 - weight, 1e-12);
    }
}

static void test_halves_of_time_holdout_use_each_others_weights(void **state) {
    create_table(ROW_COUNT);
    compare("y", "{\"test\":0.3,\"time\":\"i\"}", NUMBER_LEARNERS,
            "{\"weights\":\"w\",\"exclude\":\"i\"}");
    HeldOutRow rows[ROW_COUNT];
    int count = read_held_out_rows(rows);
    for (int i = 0; i < count; i++) {
        rows[i].fold = i >= count / 2;
    }
    double expected = 0; /* the halves have equal total weights */
    for (unsigned mask = 1; mask <= 2; mask++) {
        expected += compute_error(rows, count, mask, select_greedily(rows, count, ~mask, 2), 2) / 2;
    }
    assert_close(query_number("SELECT loss FROM fit"), expected, 1e-9);
}

static void test_omits_members_note_on_grid_edge(void **state) {
    create_table(ROW_COUNT);
    compare("y", "3", "[{\"learner\":\"ridge\",\"grid\":[1,10]},\"ensemble\"]", nullptr);
    assert_rows("ridge|1|1\nensemble|0|1",
                "SELECT name, search_notes LIKE '%%edge of the grid%%', search_notes LIKE "
                "'%%\"i\"%%' FROM tried WHERE name <> 'baseline'");
}

static void test_loss_breaks_ties_in_metric(void **state) {
    create_table(ROW_COUNT);
    compare("y > 25", "3",
            "[{\"learner\":\"logistic\",\"grid\":1000},{\"learner\":\"logistic\",\"grid\":10}]",
            "{\"metric\":\"accuracy\"}");
    assert_rows("1", "SELECT count(DISTINCT accuracy) FROM tried");
    assert_rows("logistic 2", "SELECT name FROM tried WHERE best");
}

static double last_progress;
static bool is_progress_valid;

static void record_progress(size_t folds_done, size_t folds) {
    double progress = (double)folds_done / (double)folds;
    is_progress_valid &= progress <= 1;
    last_progress = progress;
}

/* With 4 MB, ridge's folds are fitted twice. The observer is called on a timer, so the final value
 * is not asserted. */
static void test_reports_progress_within_bounds(void **state) {
    create_table(6000);
    for (int memory_mb = 4; memory_mb <= 400; memory_mb *= 100) {
        last_progress = -1;
        is_progress_valid = true;
        kfold_observer.progress = record_progress;
        query("SELECT loss FROM cv_compare('t', 'y', '{\"k\":3,\"repeats\":4}', %Q, "
              "'{\"memory_mb\":%d}')",
              NUMBER_LEARNERS, memory_mb);
        kfold_observer.progress = nullptr;
        assert_true(is_progress_valid && last_progress > 0);
    }
}

/* `function` gives the ensemble's `output` as the weighted sum of its members'. */
static void assert_is_weighted_sum(const char *function, const char *output) {
    assert_rows("2|1", "SELECT count(*), abs(sum(value) - 1) < 1e-12 FROM fit, json_each(params)");
    assert_matches(
        format("SELECT %s output FROM fit, %s(model, 't') ORDER BY position", output, function),
        format("SELECT sum(value * %s) output FROM (SELECT key, value FROM fit, json_each(params)) "
               "w CROSS JOIN tried ON name = w.key CROSS JOIN %s(model, 't') GROUP BY position",
               output, function),
        1e-9);
}

static void test_model_is_weighted_sum_on_link_scale(void **state) {
    const char *const cases[][4] = {
        {"y", NUMBER_LEARNERS, "{\"weights\":\"w\",\"standardize\":false}", "predicted"},
        {"y",
         "[{\"learner\":\"mlp\",\"grid\":{\"steps\":32,\"decay\":0.02}},{\"learner\":"
         "\"boost\"," TREES "},\"ensemble\"]",
         nullptr, "predicted"},
        {"y > 21", CLASS_LEARNERS, nullptr, "ln(predicted / (1 - predicted))"},
        {"round(w * exp(y / 3 - 6))", COUNT_LEARNERS, "{\"loss\":\"poisson\",\"exposure\":\"w\"}",
         "ln(predicted)"},
        {"iif(y > 23, 'high', iif(y > 20, 'mid', 'low'))", CLASS_LEARNERS, nullptr,
         "ln((probabilities ->> 'high') / (probabilities ->> 'low'))"}};
    create_table(ROW_COUNT);
    for (size_t i = 0; i < LENGTH(cases); i++) {
        compare(cases[i][0], "4", cases[i][1], cases[i][2]);
        assert_is_weighted_sum("model_predict", cases[i][3]);
        assert_is_weighted_sum("cv_predict", cases[i][3]);
        (i + 1 < LENGTH(cases) ? assert_predictions_agree : assert_classes_agree)("t");
        assert_rows("a\nb", "SELECT * FROM (SELECT feature FROM fit, cv_importance(model, 't') "
                            "LIMIT 2) ORDER BY 1");
    }
    assert_close(
        query_number("SELECT max(true_positives) FROM fit, cv_thresholds(model, 't', NULL, "
                     "'{\"positive\":\"high\"}')"),
        query_number("SELECT sum(y > 23) FROM t"), 0);
    assert_error("ensemble has no coefficients%cv_importance",
                 "SELECT c.* FROM fit, model_coef(model) c");
}

static void test_every_split_gives_a_model_with_intervals(void **state) {
    const char *const splits[] = {"0.4", "loo", "w", "{\"k\":3,\"repeats\":2,\"stratify\":\"c\"}",
                                  "{\"test\":0.3,\"repeats\":3,\"group\":\"i\"}"};
    create_table(ROW_COUNT);
    for (size_t i = 0; i < LENGTH(splits); i++) {
        compare("y", splits[i], NUMBER_LEARNERS, "{\"exclude\":\"i\"}");
        assert_rows("1|1", "SELECT best, abs(1 - sum(value)) < 1e-12 FROM fit, json_each(params)");
        assert_close(
            query_number("SELECT avg(y BETWEEN predicted_low AND predicted_high) FROM fit, "
                         "model_predict(model, 't') JOIN t ON i = row_id"),
            0.9, 0.09);
    }
    assert_contains(query("SELECT prediction_note FROM fit, model_predict(model, 't') LIMIT 8, 1"),
                    "\"gappy\" is missing");
}

/* Ridge's predictions at 100 points take 9.6 MB. */
static void test_result_is_independent_of_threads_and_memory(void **state) {
    const char *sql =
        "SELECT *, model, scores FROM cv_compare('t', 'y', '{\"k\":3,\"repeats\":2}', "
        "%Q, %Q)";
    create_table(6000);
    const char *expected = query(sql, NUMBER_LEARNERS, "{\"threads\":1}");
    assert_contains(expected, "ensemble|ensemble|{\"ridge\":");
    assert_string_equal(query(sql, NUMBER_LEARNERS, "{\"threads\":4}"), expected);
    assert_string_equal(query(sql, NUMBER_LEARNERS, "{\"memory_mb\":4}"), expected);
    assert_rows("ensemble|1",
                "SELECT name, search_notes LIKE '%%memory_mb%%' FROM cv_compare('t', 'y', "
                "'{\"k\":2,\"repeats\":25}', '[{\"learner\":\"ridge\",\"grid\":1},\"ensemble\"]', "
                "'{\"memory_mb\":1}') WHERE loss IS NULL");
}

static void test_explains_nothing_of_noise(void **state) {
    constexpr int TABLE_COUNT = 20;
    double sum = 0;
    create_counter(300);
    for (int i = 0; i < TABLE_COUNT; i++) {
        query("DROP TABLE IF EXISTS t; CREATE TABLE t AS SELECT noise() a, noise() b, noise() c, "
              "noise() y FROM n");
        sum += query_number("SELECT r2 FROM cv_compare('t', 'y', %Q, %Q) WHERE name = 'ensemble'",
                            i % 2 ? "5" : "0.5", NUMBER_LEARNERS);
    }
    assert_close(sum / TABLE_COUNT, 0, 0.025);
}

static void test_members_share_columns_and_loss(void **state) {
    create_table(60);
    compare("y", "3",
            "[\"ensemble\",\"svr\",\"ridge\",{\"learner\":\"poisson\",\"grid\":1},{\"learner\":"
            "\"lasso\",\"options\":{\"exclude\":\"gappy\"}}]",
            nullptr);
    assert_rows("{\"ridge\":1.0}", "SELECT params FROM fit");
    assert_rows("ridge\nensemble", "SELECT name FROM tried WHERE loss = (SELECT loss FROM fit)");
    const char *notes = query("SELECT search_notes FROM fit");
    assert_contains(notes, "leaves out \"poisson\", which has another loss");
    assert_contains(notes, "leaves out \"lasso\", which has other columns");
    const char *const errors[][2] = {
        {"[\"svr\",\"ensemble\"]", "averages the other learners"},
        {"ensembel", "no learner%ensemble"},
        {"ensemble", "averages the other learners"},
        {"[\"ridge\",\"ensemble\",\"ensemble\"]", "once"},
        {"[\"ridge\",{\"learner\":\"ensemble\",\"grid\":1}]", "no grid"}};
    for (size_t i = 0; i < LENGTH(errors); i++) {
        assert_error(errors[i][1], "SELECT * FROM cv_compare('t', 'y', 3, %Q)", errors[i][0]);
    }
    query("CREATE TABLE m AS %s",
          query("SELECT moments_sql('sqlite', 't', 'SELECT a, y, w FROM t', 'y', 'w')"));
    assert_contains(query("SELECT search_notes FROM cv_compare('m', 'y', NULL, "
                          "'[\"ridge\",\"ensemble\"]') WHERE loss IS NULL"),
                    "moments table");
}

static void test_exports_deep_trees_of_formatted_columns(void **state) {
    create_counter(2000);
    query(
        "CREATE TABLE t AS SELECT printf('%%.2f €', a) price, date(2459000 + 90 * b) day, c, "
        "round(a + sin(b) + c * c) y FROM (SELECT noise() a, noise() b, noise() c FROM n LIMIT -1 "
        "OFFSET 0); CREATE VIEW few AS SELECT * FROM t LIMIT 20");
    const char *learners = "[{\"learner\":\"%s\",\"grid\":0.1},{\"learner\":\"%s\",\"grid\":{"
                           "\"trees\":2,\"depth\":12,\"rate\":1,\"min_rows\":1}},\"ensemble\"]";
    compare("y + 9", "2", format(learners, "ridge", "boost"), nullptr);
    assert_rows("2", "SELECT json_array_length(model, '$.members') FROM fit");
    assert_predictions_agree("few");
    compare("iif(y > 1, 'a', iif(y > 0, 'b', 'c'))", "2",
            format(learners, "logistic", "boost_classifier"), nullptr);
    assert_rows("2", "SELECT json_array_length(model, '$.members') FROM fit");
    assert_classes_agree("few");
}

static void load_fixture() {
    query("CREATE TABLE t AS %s; CREATE TABLE fit AS SELECT %Q model",
          read_file("tests/fixtures/format2/plain_source.sql"),
          read_file("tests/fixtures/format3/ensemble.json"));
}

/* A member, with what it lacks taken from the ensemble, is a model of its own. */
static void test_loads_fixture(void **state) {
    load_fixture();
    assert_matches("SELECT predicted FROM fit, model_predict(model, 't')",
                   "SELECT sum((value ->> 'weight') * predicted) predicted FROM fit, "
                   "json_each(fit.model, '$.members'), model_predict(json_patch(fit.model, value), "
                   "'t') GROUP BY position",
                   1e-12);
    assert_rows("30", "SELECT count(predicted) FROM fit, cv_predict(model, 't')");
}

static void test_rejects_malformed_members(void **state) {
    const char *const changes[][2] = {
        {"'$.members', json('[]')", "members"},
        {"'$.members[0]', 1", "learner"},
        {"'$.members[0].weight', -1", "members"},
        {"'$.members[0].kind', 'poisson'", "members"},
        {"'$.members[0].features[1].levels[#]', json('{\"level\":\"z\",\"share\":0,\"sd\":0}')",
         "members"},
        {"'$.members[0]', json_set(model, '$.weight', 1, '$.options', json('{}'))", "members"},
        {"'$.members[0].learner', 'poisson', '$.members[0].params.l1_ratio', 0", "members"},
        {"'$.members[0].params.LAMBDA', NULL", "members"}};
    load_fixture();
    for (size_t i = 0; i < LENGTH(changes); i++) {
        assert_error(format("\"%s\"", changes[i][1]),
                     "SELECT p.* FROM fit, cv_predict(json_set(model, %s), 't') p", changes[i][0]);
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_scores_use_weights_from_other_or_earlier_folds),
        SQL_TEST(test_model_is_weighted_sum_on_link_scale),
        SQL_TEST(test_every_split_gives_a_model_with_intervals),
        SQL_TEST(test_result_is_independent_of_threads_and_memory),
        SQL_TEST(test_halves_of_time_holdout_use_each_others_weights),
        SQL_TEST(test_omits_members_note_on_grid_edge),
        SQL_TEST(test_reports_progress_within_bounds),
        SQL_TEST(test_loss_breaks_ties_in_metric),
        SQL_TEST(test_explains_nothing_of_noise),
        SQL_TEST(test_members_share_columns_and_loss),
        SQL_TEST(test_exports_deep_trees_of_formatted_columns),
        SQL_TEST(test_loads_fixture),
        SQL_TEST(test_rejects_malformed_members)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
