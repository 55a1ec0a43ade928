/* What every split promises, on random tables. */
#include "support/learners.h"
#include "support/sample.h"

constexpr int SEEDS = 16;

static void save_folds(const char *split, int seed) {
    query("DROP TABLE IF EXISTS f; CREATE TABLE f AS SELECT repeat, fold, 0 + band AS band, "
          "0 + flag AS flag, 0 + y AS y, row_id FROM cv_folds('t', 'y', %s, '{\"seed\":%d}') "
          "JOIN t ON t.rowid = row_id",
          split, seed);
}

static void test_holds_out_each_row_once_in_balanced_folds(void **state) {
    for (int seed = 0; seed < SEEDS; seed++) {
        int rows = sample_create(seed)->rows;
        const char *const splits[] = {"7", "'{\"k\":7,\"stratify\":\"y\"}'"};
        for (size_t i = 0; i < LENGTH(splits); i++) {
            save_folds(splits[i], seed);
            assert_rows(format("%d|%d|1|7", rows, rows),
                        "SELECT count(*), count(DISTINCT row_id), min(fold), max(fold) FROM f");
            assert_true(
                query_number(
                    "SELECT max(n) - min(n) FROM (SELECT count(*) n FROM f GROUP BY fold)") <= 1);
        }
    }
}

static void test_no_group_spans_training_and_test_rows(void **state) {
    for (int seed = 0; seed < SEEDS; seed++) {
        sample_create(seed);
        save_folds(format("'{\"k\":%d,\"group\":\"band\",\"repeats\":3}'", 2 + seed % 11), seed);
        assert_rows(format("36|%d", 3 * (2 + seed % 11)),
                    "SELECT count(DISTINCT repeat || ' ' || band || ' ' || fold), "
                    "count(DISTINCT repeat || ' ' || fold) FROM f");
        save_folds("'{\"test\":0.4,\"group\":\"band\",\"repeats\":3}'", seed);
        assert_rows("36|6|1", "SELECT count(DISTINCT repeat || ' ' || band || ' ' || fold), "
                              "count(DISTINCT repeat || ' ' || fold), avg(fold) >= 0.4 FROM f");
    }
}

static void test_folds_preserve_stratum_proportions(void **state) {
    for (int seed = 0; seed < SEEDS; seed++) {
        sample_create(seed);
        save_folds("'{\"k\":4,\"stratify\":\"band\"}'", seed);
        assert_rows("0",
                    "SELECT count(*) FROM (SELECT DISTINCT band FROM f) b, (SELECT DISTINCT fold "
                    "FROM f) k WHERE abs((SELECT sum(fold = k.fold) - count(*) / 4.0 FROM f "
                    "WHERE band = b.band)) >= 1");
        save_folds("'{\"test\":0.25,\"stratify\":\"flag\"}'", seed);
        assert_rows("1", "SELECT sum(fold) = ceil(count(*) / 4.0) FROM f");
        assert_rows("1\n1",
                    "SELECT abs(sum(fold) - count(*) * (SELECT avg(fold) FROM f)) < 1 FROM f "
                    "GROUP BY flag");
        save_folds("'{\"k\":2,\"stratify\":\"y\"}'", seed);
        assert_rows("1",
                    "SELECT max(abs(balance)) <= 2 FROM (SELECT sum(3 - 2 * fold) AS balance FROM "
                    "(SELECT fold, ntile(2) OVER (ORDER BY y) AS half FROM f) GROUP BY half)");
    }
}

static void test_time_folds_are_chronological(void **state) {
    for (int seed = 0; seed < SEEDS; seed++) {
        sample_create(seed);
        int k = 2 + seed % 10;
        save_folds(format("'{\"k\":%d,\"time\":\"band\"}'", k), seed);
        assert_rows(
            format("%d|0", k + 1),
            "SELECT count(*), sum(coalesce(first <= previous, 0)) FROM (SELECT min(band) first, "
            "lag(max(band)) OVER (ORDER BY fold) previous FROM f GROUP BY fold)");
    }
}

/* Changes the target and every feature of some rows, and keeps the roles and levels. */
static void perturb(const Sample *sample, const char *rows) {
    query("UPDATE t SET y = 1000 - 50 * y WHERE %s", rows);
    for (int i = 0; i < sample->numbers; i++) {
        query("UPDATE t SET x%d = iif((rowid + %d) %% 4 OR rowid < 3, 1e9 * rowid, NULL) WHERE %s",
              i, i, rows);
    }
    for (int i = 0; i < sample->categories; i++) {
        query("UPDATE t SET c%d = 'a' WHERE %s AND rowid > 3 AND rowid NOT IN "
              "(SELECT min(rowid) FROM t GROUP BY c%d)",
              i, rows, i);
    }
    query("UPDATE t SET w = 3 * w WHERE %s", rows);
}

/* The SQL of a row's held-out prediction. The classes alternate, so that every fold has both. */
static const char *get_prediction(const RegisteredLearner *learner, const Sample *sample,
                                  const char *split, int row) {
    const char *target = learner->has_classes ? "rowid % 2" : "abs(y)";
    return format("SELECT predicted FROM cv_predict(%Q, 't') WHERE row_id = %d AND repeat = 1",
                  query("SELECT model FROM cv_%s('t', %Q, %s, %Q, %s)", learner->name, target,
                        split, learner->point, sample_format_options(sample, "")),
                  row);
}

/* One held-out row is left alone, and its prediction shows the fold's fit. Everything else that the
 * fold does not train on, later and gap rows included, is changed. */
static void test_fit_is_independent_of_non_training_rows(void **state) {
    for (int seed = 0; seed < get_sweep_size(6, SEEDS); seed++) {
        for (size_t i = 0; i < SPLIT_COUNT; i++) {
            const Sample *sample = sample_create(seed);
            const char *split = SPLITS[i];
            if (strstr(split, "\"y\"") || sample->rows > 100) {
                continue; /* strata of the target would move with it */
            }
            int fold[MAX_ROW_COUNT], probe_row = 0;
            bool trains[MAX_ROW_COUNT];
            int tested = 1 + seed % sample_get_folds(sample, split, 1, fold);
            sample_mark_training(sample, split, fold, tested, trains);
            const char *others = "0";
            for (int row = 1; row <= sample->rows; row++) {
                if (!probe_row && fold[row - 1] == tested) {
                    probe_row = row;
                } else if (!trains[row - 1]) {
                    others = format("%s, %d", others, row);
                }
            }
            const RegisteredLearner *learners = list_learners();
            const char *predictions[MAX_LEARNERS], *before[MAX_LEARNERS];
            size_t count = 0;
            for (; learners[count].name; count++) {
                predictions[count] = get_prediction(&learners[count], sample, split, probe_row);
                before[count] = query("%s", predictions[count]);
                assert_true(*before[count] && strcmp(before[count], "NULL") != 0);
            }
            perturb(sample, format("rowid IN (%s)", others));
            for (size_t j = 0; j < count; j++) {
                assert_rows(before[j], "%s", predictions[j]);
            }
        }
    }
}

static void test_predictions_reproduce_search_metrics(void **state) {
    for (int seed = 0; seed < SEEDS; seed++) {
        Sample unweighted = *sample_create(seed);
        unweighted.is_weighted = false;
        for (size_t i = 0; i <= SPLIT_COUNT; i++) {
            query(
                "DROP TABLE IF EXISTS s; CREATE TABLE s AS SELECT *, model FROM cv_ridge('t', 'y', "
                "%s, grid_log(10, 1e-3, 5), %s) WHERE best",
                i < SPLIT_COUNT ? SPLITS[i] : "'loo_hat'",
                sample_format_options(&unweighted, "\"seed\":3"));
            assert_matches(
                "SELECT avg(a) mse, avg(b) rmse, avg(c) mae, avg(d) r2 FROM (SELECT "
                "mse(observed, predicted) a, rmse(observed, predicted) b, mae(observed, "
                "predicted) c, r2(observed, predicted) d FROM s, cv_predict(s.model, 't') "
                "GROUP BY repeat)",
                "SELECT mse, rmse, mae, r2 FROM s", 1e-12);
        }
    }
}

static void test_nested_cv_matches_search_on_training_rows(void **state) {
    for (int seed = 0; seed < SEEDS; seed++) {
        Sample sample = *sample_create(seed);
        if (sample.categories > 0 || sample.numbers > 6) {
            continue; /* levels and roles come from all the rows, so a subset's may differ */
        }
        sample.is_weighted = false;
        query("DROP TABLE IF EXISTS outer_folds; CREATE TABLE outer_folds AS SELECT * FROM "
              "cv_folds('t', 'y', 3)");
        for (int fold = 1; fold <= 3; fold++) {
            const char *rows =
                format("rowid IN (SELECT row_id FROM outer_folds WHERE fold = %d)", fold);
            assert_matches(
                format(
                    "SELECT *, params ->> 'lambda' AS lambda FROM cv_nested('ridge', 't', 'y', 3, "
                    "grid_log(10, 1e-3, 9), %s) WHERE fold = %d",
                    sample_format_options(&sample, ""), fold),
                format("SELECT lambda, count(*) AS n, mse(y, predicted) AS mse, r2(y, predicted) "
                       "AS r2 "
                       "FROM cv_ridge('t', 'y', 5, grid_log(10, 1e-3, 9), %s) s, "
                       "model_predict(s.model, "
                       "'t', json_object('where', %Q)) p JOIN t ON t.rowid = row_id WHERE best",
                       sample_format_options(&sample, format("\"where\":\"NOT %s\"", rows)), rows),
                1e-12);
        }
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_holds_out_each_row_once_in_balanced_folds),
        SQL_TEST(test_no_group_spans_training_and_test_rows),
        SQL_TEST(test_folds_preserve_stratum_proportions),
        SQL_TEST(test_time_folds_are_chronological),
        SQL_TEST(test_fit_is_independent_of_non_training_rows),
        SQL_TEST(test_predictions_reproduce_search_metrics),
        SQL_TEST(test_nested_cv_matches_search_on_training_rows),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
