/* Features derived from dates and times. */
#include "support/test.h"

#define DISTINCT_TYPES                                                                             \
    "SELECT group_concat(value ->> 'type', ' ') FROM cv_ridge('t', 'y', 3, 1, '%s'), "             \
    "json_each(model, '$.features')"

/* `step` is an SQL date modifier in terms of i. */
static void create_dates(int rows, const char *start, const char *step) {
    query("DROP TABLE IF EXISTS n; DROP TABLE IF EXISTS t");
    create_counter(rows);
    query("CREATE TABLE t AS SELECT i AS id, datetime('%s', %s) AS at, noise() AS y FROM n", start,
          step);
}

static void test_predicts_hourly_and_weekly_cycles(void **state) {
    import_csv("tests/cases/calendar.csv", "t");
    assert_true(query_number("SELECT r2 FROM cv_compare('t', 'y', '{\"k\":3,\"time\":\"at\"}', "
                             "'[\"ridge\",\"boost\"]') WHERE best") > 0.95);
    assert_contains(query("SELECT note FROM cv_columns('t', 'y') WHERE name = 'at'"),
                    "calendar terms: hour, weekday");
    query("CREATE TABLE fit AS SELECT model FROM cv_ridge('t', 'y', 3, 0.001)");
    assert_rows("at|1.0", "SELECT feature, printf('%%.1f', share) FROM fit, "
                          "cv_importance(model, 't')");
    assert_rows("32|32", "SELECT count(*), count(DISTINCT term) FROM fit, model_coef(model) "
                         "WHERE feature = 'at'");
}

static void test_requires_variation_cycles_and_rows(void **state) {
    static const struct {
        int rows;
        const char *step, *expected;
    } cases[] = {
        {40, "i || ' days'", "date"},
        {70, "i || ' days'", "date weekday"},
        {699, "i || ' days'", "date weekday day_of_month"},
        {730, "i || ' days'", "date weekday month day_of_month day_of_year"},
        {150, "i || ' months'", "date month"},
        {150, "i || ' years'", "date"},
        {100, "(7 * i) || ' days'", "date day_of_month"},
        {500, "(5 * i) || ' minutes'", "date"},
        {500, "(10 * i) || ' minutes'", "date hour"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        create_dates(cases[i].rows, "2021-01-01", cases[i].step);
        assert_rows(cases[i].expected, DISTINCT_TYPES, "{}");
    }
    assert_rows("date", DISTINCT_TYPES, "{\"calendar\":false}");
    assert_rows("1", "SELECT json_array_length(model, '$.features') FROM cv_ridge('SELECT at AS "
                     "date_of_birth, y FROM t', 'y', 3, 1)");
    query("UPDATE t SET at = time(at)");
    assert_rows("time hour", DISTINCT_TYPES, "{}");
}

/* The irreducible RMSE is the noise's SD. */
static void test_time_split_does_not_confound_cycles_with_trend(void **state) {
    create_dates(1100, "2021-01-01", "i || ' days'");
    double noise_sd = query_number("SELECT sqrt(avg(y * y) - avg(y) * avg(y)) FROM t");
    assert_true(
        query_number("SELECT rmse FROM cv_ridge('t', 'y + id / 20.0', '{\"k\":5,\"time\":\"at\"}') "
                     "WHERE best") < 1.1 * noise_sd);
}

/* Each target is exactly linear in one part, as strftime() gives it. */
static void test_parts_match_strftime(void **state) {
    create_dates(900, "1890-01-01", "(i * 2203) || ' hours'");
    query("UPDATE t SET at = at || '.000' WHERE id %% 2 = 0");
    query("UPDATE t SET at = strftime('%%Y-%%m-%%d 23:59:59.999', at) WHERE id %% 7 = 0");
    static const struct {
        const char *value, *term;
    } parts[] = {{"strftime('%H', at) = '23'", "hour(at)=23"},
                 {"strftime('%w', at) = '0'", "weekday(at)=Sun"},
                 {"strftime('%m', at) = '02'", "month(at)=Feb"},
                 {"strftime('%d', at) + 0", "day_of_month(at)"},
                 {"strftime('%j', '2000' || substr(at, 5)) + 0", "day_of_year(at)"}};
    for (size_t i = 0; i < LENGTH(parts); i++) {
        query("UPDATE t SET y = %s; DROP TABLE IF EXISTS fit; CREATE TABLE fit AS "
              "SELECT model, mse FROM cv_ridge('t', 'y', 3, 1e-12)",
              parts[i].value);
        assert_true(query_number("SELECT mse FROM fit") < 1e-6);
        assert_rows(parts[i].term, "SELECT term FROM fit, model_coef(model) "
                                   "ORDER BY standardized DESC LIMIT 1");
        assert_true(query_number("SELECT max(abs(y - (%s))) FROM t",
                                 query("SELECT model_sql(model) FROM fit")) < 0.01);
    }
}

static void test_predictors_agree_on_missing_and_unseen_values(void **state) {
    create_dates(1200, "2020-01-01", "(i * 17) || ' hours'");
    query("UPDATE t SET y = y + 3 * strftime('%%w', at) + strftime('%%d', at) / 5.0");
    query("UPDATE t SET at = NULL WHERE id %% 50 = 0");
    static const char *const searches[] = {"cv_ridge('t', 'y', 3, 0.1, '%s')",
                                           "cv_boost('t', 'y', 3, '{\"trees\":20}', '%s')",
                                           "cv_svr('t', 'y', 2, '{\"cost\":1}', '%s')"};
    static const char *const filters[] = {"{\"where\":\"id %% 50 > 0 AND id %% 24 > 0\"}", "{}"};
    for (size_t i = 0; i < 2 * LENGTH(searches) - 1; i++) {
        query("DROP TABLE IF EXISTS fit; CREATE TABLE fit AS SELECT model FROM %s WHERE best",
              format(searches[i / 2], format(filters[i % 2])));
        const char *expected = "SELECT predicted FROM fit, model_predict(model, 't')";
        assert_matches("SELECT model_predict_row(model, json_object('at', at)) AS predicted "
                       "FROM fit, t",
                       expected, 1e-12);
        if (i / 2 < 2) {
            assert_matches(
                format("SELECT %s AS predicted FROM t", query("SELECT model_sql(model) FROM fit")),
                expected, 1e-10);
        }
    }
}

static void test_notes_a_missing_or_unseen_date_once(void **state) {
    create_dates(1200, "2020-01-01", "(i * 18) || ' hours'");
    assert_rows("\"at\" is missing\n\"at\" has an unseen hour",
                "SELECT iif(prediction_note LIKE '%%;%%', 'several remarks', "
                "substr(prediction_note, 1, instr(prediction_note, ',') - 1)) "
                "FROM cv_ridge('t', 'y', 3, 1), model_predict(model, "
                "'SELECT NULL AS at UNION ALL SELECT (''2021-01-01 05:00'')')");
}

static void test_refit_has_the_terms_of_its_model(void **state) {
    create_dates(200, "2021-01-01", "i || ' days'");
    query("UPDATE t SET y = y + 3 * strftime('%%w', at)");
    /* A model from before the option existed has neither the terms nor the option. */
    query(
        "CREATE TABLE fit AS SELECT mse, json_remove(model, '$.search.options.calendar') AS model "
        "FROM cv_ridge('t', 'y', 3, 0.1, '{\"calendar\":false}') UNION ALL "
        "SELECT mse, model FROM cv_ridge('t', 'y', 3, 0.1)");
#define REFIT_MSE                                                                                  \
    "SELECT avg(pow(residual, 2)) AS mse FROM fit, cv_predict(model, 't', NULL, '%s') "            \
    "GROUP BY fit.rowid"
    assert_matches(format(REFIT_MSE, "{}"), "SELECT mse FROM fit", 1e-10);
    assert_matches(format(REFIT_MSE, "{\"calendar\":true}"),
                   "SELECT f.mse FROM fit, fit f "
                   "WHERE f.rowid = 2",
                   1e-10);
    assert_true(query_number("SELECT avg(pow(residual, 2)) FROM fit, cv_predict(model, 't', 'loo', "
                             "'{\"where\":\"id < 60\"}') WHERE fit.rowid = 2") < 4);
}

static void test_reads_moments_format_2(void **state) {
    import_csv("tests/fixtures/moments2/rows.csv", "t");
    import_csv("tests/fixtures/moments2/moments.csv", "m");
#define COEFFICIENTS "SELECT mse, estimate FROM cv_ridge(%s, 0.1), model_coef(model)"
    assert_matches(format(COEFFICIENTS, "'m', 'y', NULL"), format(COEFFICIENTS, "'t', 'y', 'fold'"),
                   1e-9);
    assert_rows("date weekday day_of_month",
                "SELECT group_concat(value ->> 'type', ' ') FROM cv_ridge('m', 'y', NULL, 1), "
                "json_each(model, '$.features')");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_predicts_hourly_and_weekly_cycles),
        SQL_TEST(test_requires_variation_cycles_and_rows),
        SQL_TEST(test_time_split_does_not_confound_cycles_with_trend),
        SQL_TEST(test_parts_match_strftime),
        SQL_TEST(test_predictors_agree_on_missing_and_unseen_values),
        SQL_TEST(test_notes_a_missing_or_unseen_date_once),
        SQL_TEST(test_reads_moments_format_2),
        SQL_TEST(test_refit_has_the_terms_of_its_model),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
