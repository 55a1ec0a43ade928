/* regress, against R, NIST's certified values and closed forms. */
#include "inference/regression.h"
#include "support/test.h"

#define ALL_COLUMNS "SELECT term, estimate, se, statistic, p_value, low, high, n FROM "

static void test_matches_r(void **state) {
    const char *const families[][2] = {
        {"gaussian", "pulse"}, {"binomial", "visits > 2"}, {"poisson", "visits"}};
    const char *const errors[][2] = {
        {"classical", ""}, {"robust", ",\"se\":\"robust\""}, {"cluster", ",\"cluster\":\"years\""}};
    import_reference("clinic");
    import_reference("clinic_regress");
    for (int i = 0; i < 18; i++) {
        const char *const *family = families[i / 6], *const *error = errors[i % 3];
        int weighted = i / 3 % 2;
        const char *call =
            format("regress('clinic', %Q, '{\"features\":[\"age\",\"dose\",\"region\"]%s%s%s}')",
                   family[1], i >= 12 ? ",\"family\":\"poisson\"" : "",
                   weighted ? ",\"weights\":\"w\"" : "", error[1]);
        assert_rows("6|1",
                    "SELECT count(*), sum(a.n = 0 + e.n AND max(abs(a.estimate / e.estimate - 1), "
                    "abs(a.se / e.se - 1), abs(a.statistic / e.statistic - 1), "
                    "abs(a.p_value / e.p_value - 1), abs(a.low / e.low - 1), "
                    "abs(a.high / e.high - 1)) < 1e-8) = 6 FROM %s a JOIN clinic_regress e "
                    "USING (term) WHERE family = %Q AND weighted = '%d' AND errors = %Q",
                    call, family[0], weighted, error[0]);
        assert_rows("region=east|region|east|0|NULL|NULL|NULL|NULL|NULL|150",
                    "SELECT * FROM %s WHERE se IS NULL", call);
    }
}

static void test_t_distribution_matches_r(void **state) {
    import_reference("student_t");
    int row_count = (int)query_number("SELECT count(*) FROM student_t");
    assert_true(row_count > 50);
    for (int row = 1; row <= row_count; row++) {
        char *text = (char *)query("SELECT statistic || ' ' || df || ' ' || p_value || ' ' || "
                                   "critical_value FROM student_t WHERE rowid = %d",
                                   row);
        double statistic = strtod(text, &text), df = strtod(text, &text);
        assert_close(compute_p_value(statistic, df) / strtod(text, &text), 1, 1e-8);
        assert_close(compute_critical_value(df), strtod(text, &text), 1e-8);
    }
}

/* Loads a NIST file into `certified` and `t`, with the powers of x up to `degree` unless that is 0.
 */
static void load_nist(const char *name, int degree) {
    enum { CERTIFIED_LINE = 31, DATA_LINE = 61 };
    char *line = (char *)read_file(get_public_file(format("nist/%s.dat", name)));
    query("DROP TABLE IF EXISTS t; DROP TABLE IF EXISTS certified; CREATE TABLE "
          "certified(estimate, se)");
    int term_count = 0;
    const char *rows = "";
    for (int index = 1; strchr(line, '\n'); index++, line = strchr(line, '\n') + 1) {
        char *field = line + strspn(line, " ");
        if (index >= CERTIFIED_LINE && index < DATA_LINE && *field == 'B') {
            double estimate = strtod(field + 3, &field);
            query("INSERT INTO certified VALUES (%!.17g, %!.17g)", estimate,
                  strtod(field, nullptr));
            term_count++;
        } else if (index >= DATA_LINE && *field > ' ') {
            rows = format("%s,(%!.17g", rows, strtod(field, &field));
            double x = degree ? strtod(field, &field) : 0;
            for (int i = 1; i < term_count; i++) {
                rows = degree ? format("%s,pow(%!.17g, %d)", rows, x, i)
                              : format("%s,%!.17g", rows, strtod(field, &field));
            }
            rows = format("%s)", rows);
        }
    }
    query("CREATE TABLE t AS VALUES %s", rows + 1);
}

/* The digits are those that accuracy_test requires of cv_ridge's estimates. Where the certified
 * standard error is 0, the error is relative to the estimate. */
static void test_matches_nist_certified_values(void **state) {
    const struct {
        const char *name;
        int degree, digits;
    } sets[] = {{"Norris", 1, 10},  {"Pontius", 2, 10}, {"Longley", 0, 10},
                {"Wampler1", 5, 7}, {"Wampler2", 5, 7}, {"Wampler3", 5, 7},
                {"Wampler4", 5, 7}, {"Filip", 10, 6},   {"Wampler5", 5, 5}};
    const char *error =
        "SELECT iif(count(a.se) = (SELECT count(*) FROM certified), max(abs(%s)), 1) "
        "FROM regress('t', 'column1') a JOIN certified e ON e.rowid = a.rowid";
    for (size_t i = 0; i < LENGTH(sets); i++) {
        load_nist(sets[i].name, sets[i].degree);
        double estimate_error = query_number(error, "a.estimate / e.estimate - 1");
        double se_error = query_number(error, "(a.se - e.se) / iif(e.se, e.se, e.estimate)");
        print_message("%s: %.1f digits in estimates, %.1f in standard errors\n", sets[i].name,
                      -log10(estimate_error), -log10(se_error));
        assert_true(fmax(estimate_error, se_error) <= pow(10, -sets[i].digits));
    }
}

/* 1,000 rows, which is several tiles, with clusters that span them. */
static void create_table() {
    create_counter(1000);
    query(
        "CREATE TABLE base AS SELECT i, noise() x, exp(noise()) z, noise() e, char(97 + min(i %% "
        "5, 2)) c FROM n;"
        "CREATE TABLE t AS SELECT *, x + e y, x + e > 0 flag, CAST(exp(x / 2 + e) AS INT) events, "
        "'g' || (i %% 7) g FROM base");
}

static void test_aliased_terms_do_not_change_other_terms(void **state) {
    create_table();
    const char *const targets[][2] = {
        {"y", "gaussian"}, {"flag", "binomial"}, {"events", "poisson"}};
    const char *const errors[] = {"\"se\":null", "\"se\":\"robust\"", "\"cluster\":\"g\""};
    for (int i = 0; i < 9; i++) {
        const char *call = format("regress('SELECT %s y, x, z, $ c, g FROM t', 'y', "
                                  "'{\"family\":\"%s\",\"exclude\":\"g\",%s}')",
                                  targets[i / 3][0], targets[i / 3][1], errors[i % 3]);
        const char *aliased = replace_all(call, "$", "0.1 * x - z + 1e8 total,");
        assert_matches(format("SELECT * FROM %s WHERE term <> 'total'", aliased),
                       format(ALL_COLUMNS "%s", replace_all(call, "$", "")), 1e-9);
        assert_rows("total|NULL|NULL|NULL|NULL|NULL|NULL|1000",
                    ALL_COLUMNS "%s WHERE term = 'total'", aliased);
    }
}

/* With one indicator the intercept is a mean, whose sandwich variance has a closed form. */
static void test_sandwich_matches_closed_form(void **state) {
    create_table();
    query("CREATE TABLE u AS SELECT y, c = 'a' x, g, y - avg(y) OVER (PARTITION BY c = 'a') e FROM "
          "t");
    assert_matches(
        "SELECT se FROM regress('SELECT y, x FROM u', 'y', '{\"se\":\"robust\"}') LIMIT 1",
        "SELECT sqrt(sum(e * e)) / 799 se FROM u WHERE NOT x", 1e-13);
    assert_matches(
        "SELECT se FROM regress('SELECT y, x, g FROM u', 'y', '{\"cluster\":\"g\"}') LIMIT 1",
        "SELECT sqrt(7.0 / 6 * 999 / 998 * sum(s * s)) / 800 se FROM "
        "(SELECT sum(e) s FROM u WHERE NOT x GROUP BY g)",
        1e-13);
}

static void test_unit_leverage_voids_only_dependent_errors(void **state) {
    create_table();
    const char *call =
        "regress('SELECT y, x, iif(i = 9, ''rare'', c) c FROM t%s', 'y', '{\"se\":\"robust\"}')";
    assert_matches(format("SELECT * FROM %s WHERE term <> 'c=rare'", format(call, "")),
                   format("SELECT estimate, se FROM %s", format(call, " WHERE i <> 9")), 1e-12);
    assert_rows("1|NULL", "SELECT estimate NOTNULL, se FROM %s WHERE term = 'c=rare'",
                format(call, ""));
}

static void test_reads_complete_rows_as_a_search_does(void **state) {
    create_table();
    query("CREATE TABLE u AS SELECT i id, y, iif(i %% 11, x, 'NA') x, iif(i %% 13, c, NULL) c, "
          "iif(i %% 17, g, NULL) g, i %% 3 w, z FROM t");
    assert_matches(ALL_COLUMNS "regress('u', '2 * y', '{\"where\":\"id > "
                               "50\",\"exclude\":\"z\",\"weights\":\"w\",\"cluster\":\"g\"}')",
                   ALL_COLUMNS "regress('SELECT 2 * y y, x, c, g, w FROM u WHERE id > 50 AND id % "
                               "11 AND id % 13 AND id % 17 AND w', "
                               "'y', '{\"weights\":\"w\",\"cluster\":\"g\"}')",
                   1e-12);
    assert_rows("(intercept)|NULL|0\nw=0|0|0\nw=1|1|1\nw=2|2|0",
                "SELECT term, level, estimate = 0 FROM regress('u', 'y', "
                "'{\"features\":\"w\",\"categorical\":\"w\"}')");
    assert_matches("SELECT -estimate estimate, se FROM regress('SELECT iif(flag, ''yes'', ''no'') "
                   "y, x FROM t', 'y', '{\"positive\":\"no\"}')",
                   "SELECT estimate, se FROM regress('SELECT flag, x FROM t', 'flag')", 1e-10);
}

static void test_has_no_calendar_or_word_terms(void **state) {
    create_table();
    query("CREATE TABLE u AS SELECT y, datetime('2020-01-01', (i * 31) || ' hours') day, "
          "iif(i %% 9, 'model ' || c || ' trim ' || g || ' number ' || i, NULL) title FROM t");
    assert_rows("words", "SELECT reason FROM cv_columns('u', 'y') WHERE name = 'title'");
    assert_rows("(intercept)|1000\nday|1000", "SELECT term, n FROM regress('u', 'y')");
    assert_matches(
        "SELECT estimate, se FROM regress('u', 'y')",
        "SELECT estimate, se FROM regress('SELECT y, unixepoch(day) / 86400.0 x FROM u', 'y')",
        1e-10);
}

static void test_does_not_split_or_pool_levels(void **state) {
    create_counter(6300);
    query("CREATE TABLE t AS SELECT noise() y, iif(i %% 3, 'red;blue', iif(i %% 2, 'red', "
          "'blue;green')) tags, "
          "'model ' || char(97 + i %% 3) || 'x trim ' || (i %% 2100) title, 'z' || iif(i %% 5 < 3, "
          "i %% 10, i) zone FROM n");
    assert_rows("(intercept)\ntags=blue;green\ntags=red\ntags=red;blue",
                "SELECT term FROM regress('t', 'y', '{\"exclude\":\"zone\"}')");
    assert_error("over the limit of 1000%\"zone\"", "SELECT * FROM regress('t', 'y')");
}

static void test_rejects_separation(void **state) {
    create_table();
    const char *const cases[][3] = {
        {"x > 0.2 y, z, x, c", "binomial", "x"},
        {"iif(round(x) = 1, flag, x > 1) y, z, round(x) x", "binomial", "x"},
        {"x + 3 * e > 0 y, z, x, e", "binomial", "e"},
        {"flag AND c <> 'a' y, x, c", "binomial", "c=a"},
        {"flag OR i = 7 y, x, i = 7 rare", "binomial", "rare"},
        {"flag OR c = 'c' y, x, c", "binomial", "c=_"},
        {"events * (c <> 'b') y, x, c", "poisson", "c=b"},
        {"events * (z < 2) y, x, max(z, 2) z", "poisson", "z"}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        assert_error(format("regress: separation: the term \"%s\"", cases[i][2]),
                     "SELECT * FROM regress('SELECT %q FROM t', 'y', '{\"family\":\"%s\"}')",
                     cases[i][0], cases[i][1]);
    }
}

/* At the maximum of the likelihood the score is 0. */
static void test_fits_data_that_is_nearly_separated(void **state) {
    create_table();
    const char *const cases[][3] = {
        {"(i > 500) <> (i IN (500, 501)) y, i / 7.0 x", "binomial", "1 / (1 + exp(-a - b * x))"},
        {"flag OR i = 1 y, iif(i = 1, 999999999, x) x", "binomial", "1 / (1 + exp(-a - b * x))"},
        {"iif(i = 1, 1e5, events) y, i = 1 x", "poisson", "exp(a + b * x)"}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        query("DROP TABLE IF EXISTS u; CREATE TABLE u AS SELECT %s FROM t", cases[i][0]);
        assert_matches(format("WITH r AS MATERIALIZED (SELECT sum(estimate * (term <> 'x')) a, "
                              "sum(estimate * (term = 'x')) b "
                              "FROM regress('u', 'y', '{\"family\":\"%s\"}')) SELECT avg(y - %s) "
                              "s, avg(x * (y - %s)) sx FROM r, u",
                              cases[i][1], cases[i][2], cases[i][2]),
                       "SELECT 0 s, 0 sx", 1e-10);
    }
}

static void test_rejects_invalid_input(void **state) {
    create_table();
    const char *const cases[][2] = {
        {"'SELECT y, iif(i < 400, x, NULL) x, iif(i > 700, z, NULL) z FROM t', 'y'",
         "0 of 1000 rows are complete%\"z\" (700), \"x\" (601)"},
        {"'SELECT y, c, x, z FROM t LIMIT 5', 'y'",
         "too few for 5 or more coefficients; use fewer features"},
        {"'SELECT y, x, i FROM t', 'y', '{\"categorical\":\"i\"}'",
         "1002 terms is over the limit of 1000%\"i\""},
        {"'SELECT y, i FROM t', 'y', '{\"exclude\":\"i\"}'", "no usable feature"},
        {"'t', 'c'", "needs 2 classes"},
        {"'t', 'y', '{\"positive\":1}'", "needs 2 classes"},
        {"'t', 'y', '{\"family\":\"poisson\"}'", "0 or more"},
        {"'t', 'y', '{\"family\":\"gamma\"}'", "\"poisson\""},
        {"'t', 'y', '{\"clusters\":\"g\"}'", "did you mean \"cluster\""},
        {"'t', 'y', '{\"cluster\":\"shop\"}'", "for the option cluster"},
        {"'t', 'y', '{\"cluster\":[\"g\",\"c\"]}'", "one column"},
        {"'t', 'y', '{\"cluster\":\"g\",\"se\":\"classical\"}'", "\"robust\" or omitted"},
        {"'t', 'y', '{\"cluster\":\"c\",\"where\":\"i % 5 = 0\"}'", "2 or more values"},
        {"'t', 'y', '{\"missing\":\"impute\"}'", "cannot be \"impute\""},
        {"'t', 'y', 5", "must be a JSON object"}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        assert_error(cases[i][1], "SELECT * FROM regress(%s)", cases[i][0]);
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_matches_r),
        SQL_TEST(test_t_distribution_matches_r),
        SQL_TEST(test_matches_nist_certified_values),
        SQL_TEST(test_aliased_terms_do_not_change_other_terms),
        SQL_TEST(test_sandwich_matches_closed_form),
        SQL_TEST(test_unit_leverage_voids_only_dependent_errors),
        SQL_TEST(test_reads_complete_rows_as_a_search_does),
        SQL_TEST(test_has_no_calendar_or_word_terms),
        SQL_TEST(test_does_not_split_or_pool_levels),
        SQL_TEST(test_rejects_separation),
        SQL_TEST(test_fits_data_that_is_nearly_separated),
        SQL_TEST(test_rejects_invalid_input),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
