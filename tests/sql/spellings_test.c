/* Numbers, dates, times and levels as people spell them are read as their plain forms are. */
#include "support/agreement.h"
#include "support/test.h"

/* Over a dictionary's limit, a column is read by another path. */
static const int SIZES[] = {60, 6000};

/* Makes t(y, c), where c is `expression` of these, which follow the row number i: a number v of two
 * decimals, and a time s, a whole minute from 1995 on. */
static void create_from_expression(const char *expression, int rows) {
    create_counter(rows);
    query(
        "DROP TABLE IF EXISTS t; CREATE TABLE t AS SELECT i %% 7 + sin(i) y, %s c FROM (SELECT i, "
        "(i * 7919 %% 500009 - 100000) / 100.0 v, datetime('1995-01-01', (i * 104729 %% 9999991) "
        "|| ' minutes') s FROM n)",
        expression);
}

static const char *query_search(const char *expression, int rows, const char *options) {
    create_from_expression(expression, rows);
    return query("SELECT " RIDGE_METRIC_COLUMNS " FROM cv_ridge('t', 'y', 5, '[1, 0.01]', %Q)",
                 options);
}

/* The search is the same, and so is what its model predicts from either spelling. */
static void assert_read_as(const char *formatted, const char *plain, const char *options) {
    static int call_count; /* a reduced sweep tries the large size on every fifth call */
    size_t size_count = call_count++ % get_sweep_size(5, 1) == 0 ? LENGTH(SIZES) : 1;
    for (size_t i = 0; i < size_count; i++) {
        const char *expected = query_search(plain, SIZES[i], "{}");
        query("DROP TABLE IF EXISTS plain; CREATE TABLE plain AS SELECT * FROM t");
        if (strcmp(query_search(formatted, SIZES[i], options), expected) != 0) {
            fail_msg("%s is not read as %s in %d rows", formatted, plain, SIZES[i]);
        }
        query(
            "DROP TABLE IF EXISTS fit; CREATE TABLE fit AS SELECT model FROM cv_ridge('t', 'y', 5, "
            "1, %Q)",
            options);
        assert_same_rows("SELECT predicted FROM fit, model_predict(model, 't')",
                         "SELECT predicted FROM fit, model_predict(model, 'plain')");
    }
}

#define GROUPED "printf('%,d.%02d', abs(v), round(abs(v) * 100) % 100)"
#define SIGN "iif(v < 0, '-', '')"
#define WITH_COMMAS "replace(replace(replace(" GROUPED ", ',', '_'), '.', ','), '_', '.')"

static void test_parses_number_separators_signs_and_units(void **state) {
    const char *const spellings[] = {"replace(v, '.', ',')",
                                     SIGN " || " GROUPED,
                                     SIGN " || " WITH_COMMAS,
                                     "iif(v < 0, '−', '+') || replace(" WITH_COMMAS ", '.', ' ')",
                                     SIGN " || replace(" WITH_COMMAS ", '.', char(8239)) || ' €'",
                                     SIGN " || replace(" GROUPED ", ',', '''')",
                                     SIGN " || '£' || " GROUPED,
                                     "'R$ ' || " SIGN " || " WITH_COMMAS,
                                     "'SEK ' || v",
                                     "iif(v < 0, '($' || " GROUPED " || ')', ' $ ' || " GROUPED ")",
                                     WITH_COMMAS " || " SIGN,
                                     "v || '%'",
                                     "v || iif(i % 2, ' kg', 'KG')",
                                     "v || ' m2'",
                                     "replace(printf('%.5e', v), '.', ',')"};
    for (size_t i = 0; i < LENGTH(spellings); i++) {
        assert_read_as(spellings[i], "v", "{}");
        assert_predictions_agree("t");
    }
    assert_read_as("iif(i % 5, '$' || i, '$ -')", "iif(i % 5, i, 0)", "{}");
    assert_read_as("printf('%d,%02d,%03d', i, i % 100, i % 1000)"
                   " || iif(i > 99, NULL, '')",
                   "iif(i > 99, NULL, i * 100000 + i % 100 * 1000 + i % 1000)", "{}");
    create_from_expression("v || ' kg'", 60);
    assert_contains(query("SELECT note FROM cv_columns('t', 'y') WHERE name = 'c'"), "unit kg");
}

static void test_resolves_ambiguous_separator_from_option_or_columns(void **state) {
    const char *whole = "1000 + i * 37 % 9000", *thousandths = "(1000 + i * 37 % 9000) / 1000.0";
    const char *comma = "printf('%,d', 1000 + i * 37 % 9000)";
    const char *point = format("replace(%s, ',', '.')", comma);
    assert_read_as(point, thousandths, "{}");
    assert_read_as(comma, whole, "{\"decimal\":\"point\"}");
    assert_read_as(comma, thousandths, "{\"decimal\":\"comma\"}");
    assert_read_as(point, whole, "{\"decimal\":\"comma\"}");
    const char *expected = query_search(whole, 60, "{}");
    const char *const others[] = {"{\"exclude\":\"other\"}", "{\"features\":\"c\"}"};
    for (size_t i = 0; i < LENGTH(others); i++) {
        assert_string_equal(query_search(format("'-0,1%%' other, %s", point), 60, others[i]),
                            expected);
        assert_string_equal(query_search(format("'$0.25' other, %s", comma), 60, others[i]),
                            expected);
    }
    assert_error("decimal cannot be \"dot\"",
                 "SELECT * FROM cv_ridge('t', 'y', 5, 1, '{\"decimal\":\"dot\"}')");
}

static void test_excluded_rows_determine_value_format(void **state) {
    const char *first_days = "{\"where\":\"rowid % 28 < 12\"}";
    assert_string_equal(
        query_search("printf('%d/%d/2020', i % 28 + 1, i % 11 + 1)", 99, first_days),
        query_search("printf('2020-%02d-%02d', i % 11 + 1, i % 28 + 1)", 99, first_days));
}

#define SHORT_YEAR "substr(s, 3, 2)"
#define MONTH(names) "('[\"" names "\"]' ->> (strftime('%m', s) - 1))"
#define ENGLISH                                                                                    \
    MONTH("Jan\",\"Feb\",\"Mar\",\"Apr\",\"May\",\"Jun\",\"Jul\",\"Aug\",\"Sept\",\"Oct\","        \
          "\"Nov\",\"Dec")

static void test_parses_date_orders_names_and_zones(void **state) {
    const char *const cases[][2] = {
        {"strftime('%d/%m/%Y %H:%M', s)", "s"},
        {"strftime('%d.%m.%Y', s)", "date(s)"},
        {"strftime('%Y/%m/%d', s)", "date(s)"},
        {"printf('%d/%d/%s %d:%s %s', strftime('%m', s), strftime('%d', s), " SHORT_YEAR
         ", (strftime('%H', s) + 11) % 12 + 1, strftime('%M', s), iif(time(s) < '12', 'AM', "
         "'p.m.'))",
         "s"},
        {"substr(s, 3)", "s"},
        {"s || '+00'", "s"},
        {"s || ' +0000'", "s"},
        {"s || '.000000 UTC'", "s"},
        {"datetime(s, '-3 hours') || '-03'", "s"},
        {"strftime('%Y%m%dT%H%M%S', s)", "s"},
        {"strftime('%d-', s) || " ENGLISH " || '-' || " SHORT_YEAR, "date(s)"},
        {"'Mon, ' || " ENGLISH " || strftime('. %dth, %Y at %H:%M', s)", "s"},
        {"strftime('%d', s) || upper(" ENGLISH ") || strftime('%Y:%H:%M:%S', s)", "s"},
        {ENGLISH " || '-' || " SHORT_YEAR, "substr(s, 1, 7)"},
        {"strftime('%m/%Y', s)", "substr(s, 1, 7)"},
        {"strftime('%YM%m', s)", "substr(s, 1, 7)"},
        {"strftime('%YQ', s) || ((strftime('%m', s) + 2) / 3)",
         "printf('%.4s-%02d', s, (strftime('%m', s) - 1) / 3 * 3 + 1)"},
        {"strftime('%Y年%m月%d日', s)", "date(s)"}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        assert_read_as(cases[i][0], cases[i][1], "{}");
    }
    assert_error("cannot read \"c\"%convert the column", "SELECT model_sql(model) FROM fit");
    const char *open = "printf('%02d/%02d/20%02d', i % 12 + 1, i % 11 + 1, i % 50)";
    assert_read_as(open, "printf('20%02d-%02d-%02d', i % 50, i % 12 + 1, i % 11 + 1)",
                   "{\"dates\":\"mdy\"}");
    assert_read_as(open, "printf('20%02d-%02d-%02d', i % 50, i % 11 + 1, i % 12 + 1)",
                   "{\"dates\":\"dmy\"}");
}

static void test_parses_month_names_in_five_languages(void **state) {
    const char *const languages[] = {
        "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
        "jan fev mar abr mai jun jul ago set out nov dez",
        "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
        "ene feb mar abr may jun jul ago sep oct nov dic",
        "janvier FÉVRIER mars avril mai juin juillet aou\u0302t septembre octobre novembre "
        "décembre",
        "janv. févr. mars avr. mai juin juil. août sept. oct. nov. déc.",
        "Januar Februar März April Mai Juni Juli August September Oktober November Dezember"};
    for (size_t i = 0; i < LENGTH(languages); i++) {
        const char *month = format("('[\"%s\"]' ->> (strftime('%%m', s) - 1))",
                                   replace_all(languages[i], " ", "\",\""));
        assert_read_as(format("%s || strftime(' %%Y', s)", month), "substr(s, 1, 7)", "{}");
        assert_read_as(format("strftime('%%d de ', s) || %s || strftime(' de %%Y', s)", month),
                       "date(s)", "{}");
    }
}

static void test_two_digit_years_minimize_date_range(void **state) {
    const int spans[][2] = {{1925, 2005}, {1945, 1955}, {1999, 2001}, {2020, 2049}, {1901, 1950}};
    for (size_t i = 0; i < LENGTH(spans); i++) {
        const char *year = format("(%d + i %% %d)", spans[i][0], spans[i][1] - spans[i][0] + 1);
        query("DROP TABLE IF EXISTS fit");
        create_from_expression(format("printf('25/03/%%02d', %s %% 100)", year), 100);
        query("CREATE TABLE fit AS SELECT model ->> '$.features[0].mean' mean FROM cv_ridge('t', "
              "'y', 5, 1)");
        assert_matches(
            "SELECT mean FROM fit",
            format("SELECT avg(julianday(%s || '-03-25')) - 2440587.5 mean FROM n", year), 1e-12);
    }
}

static void test_converts_times_to_days(void **state) {
    const char *const cases[][2] = {
        {"printf('%d:%02d', i % 24, i % 59)", "(i % 24 * 60 + i % 59) / 1440.0"},
        {"printf('%02d:%02d:%02d', i, i % 59, i % 7)",
         "(i * 3600 + i % 59 * 60 + i % 7) / 86400.0"},
        {"printf('%d:%02d %s', (i + 11) % 12 + 1, i % 59, iif(i % 24 < 12, 'AM', 'PM'))",
         "(i % 24 * 60 + i % 59) / 1440.0"},
        {"printf('%d:%02d.5', i, i % 59)", "(i * 60 + i % 59 + 0.5) / 86400"}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        for (size_t size = 0; size < LENGTH(SIZES); size++) {
            const char *expected = query_search(cases[i][1], SIZES[size], "{}");
            assert_string_equal(query_search(cases[i][0], SIZES[size], "{\"calendar\":false}"),
                                expected);
        }
        assert_rows("date|time", "SELECT role, reason FROM cv_columns('t', 'y') WHERE name = 'c'");
        query("DROP TABLE IF EXISTS fit; CREATE TABLE fit AS SELECT model FROM cv_ridge('t', 'y', "
              "5, 1)");
        if (i < 2) {
            assert_predictions_agree("t");
        }
    }
    assert_error("row 1 has \"25:30\"%number of parts",
                 "SELECT * FROM fit, model_predict(model, 'SELECT ''25:30'' c')");
}

static const char *query_terms(const char *expression, const char *options) {
    create_from_expression(expression, 60);
    return query("SELECT group_concat(level, '|') FROM cv_ridge('t', 'y', 5, 1, %Q) s, "
                 "model_coef(s.model)",
                 options);
}

static void test_merges_levels_into_most_frequent_variant(void **state) {
    const char *levels =
        "'[\"São\",\"SÃO\",\"São\",\"Sa\u0303o\",\"ｒｉｏ\",\"Rio\",\"Rio\",\"x\"]' ->> (i % 8)";
    assert_string_equal(query_terms(levels, "{}"), "Rio|São|x");
    assert_contains(query("SELECT note FROM cv_columns('t', 'y') WHERE name = 'c'"),
                    "are one level");
    assert_string_equal(query_terms(levels, "{\"case_sensitive\":[\"c\"]}"),
                        "Rio|SÃO|São|x|ｒｉｏ");
    assert_string_equal(query_terms("'[\"AA\",\"Aa\",\"aa\",null]' ->> (i % 4)", "{}"), "AA|Aa|aa");
    assert_string_equal(query_search("iif(i % 3, 'yes', iif(i % 2, 'No', 'NO.'))", 60, "{}"),
                        query_search("iif(i % 3, 'yes', 'no')", 60, "{}"));
}

static void test_merges_class_and_group_variants(void **state) {
    create_from_expression("iif(i % 3, iif(i % 5, 'Yes', 'YES'), iif(i % 4, 'No', 'no'))", 60);
    assert_rows("Yes", "SELECT positive FROM cv_logistic('t', 'c', 5, 1)");
    assert_rows("No", "SELECT positive FROM cv_logistic('t', 'c', 5, 1, '{\"positive\":\"NO\"}')");
    assert_rows("2", "SELECT max(fold) FROM cv_folds('t', 'y', '{\"group\":\"c\"}')");
    create_from_expression("iif(i % 3, 'None', 'Some')", 60);
    assert_rows("60", "SELECT n FROM cv_logistic('t', 'c', 5, 1)");
    create_from_expression("iif(i % 3, i % 2, 'None')", 60);
    assert_rows("40", "SELECT n FROM cv_logistic('t', 'c', 5, 1)");
}

static void test_zero_padded_digits_are_codes_unless_numeric_requested(void **state) {
    const char *zips = "printf('%05d', 2139 + i % 3 * 30000)";
    assert_string_equal(query_terms(zips, "{}"), "02139|32139|62139");
    assert_rows("60", "SELECT n FROM cv_ridge('t', 'c', 5, 1)");
    assert_rows("weight",
                "SELECT role FROM cv_columns('t', 'y', 5, '{\"weights\":\"c\"}') LIMIT 1, 1");
    assert_rows("number", "SELECT role FROM cv_columns('t', 'y', '{\"time\":\"c\"}') LIMIT 1, 1");
    assert_read_as("printf('%04d', i % 9)", "i % 9", "{}");
}

static void test_malformed_values_are_errors_or_levels(void **state) {
    const char *const cases[][2] = {
        {"abs(v) || iif(i % 9, '', ' p')", "stray_value"},
        {"(i * 37) || iif(i % 9, '', '[a]')", "stray_value"},
        {"(i * 37) || iif(i % 9, '', 'Sq. Meter')", "stray_value"},
        {"(i * 37) || iif(i % 9, '', 'C')", "identifier"},
        {"abs(v) || iif(i % 2, ' furlongs', ' chains')", "unreadable"},
        {"'1.' || (i % 9) || ' TDI'", "category"},
        {"iif(i % 11 = 0, '< 1 year', (i % 11) || iif(i % 11 = 10, '+', '') || ' years')",
         "category"},
        {"printf('%s-%02d', iif(i % 2, 'Jan', 'Mar'), 1 + i % 31)", "unreadable"},
        {"printf('%s-%02d', iif(i % 2, 'Jan', 'Mar'), 1 + i % 24)", "date"},
        {"printf('SET-%02d', i % 9)", "category"}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        create_from_expression(cases[i][0], 200);
        assert_rows(cases[i][1], "SELECT reason FROM cv_columns('t', 'y') LIMIT 1, 1");
    }
}

static void test_three_decimals_are_fraction_unless_trained_as_thousands(void **state) {
    const char *difference =
        "SELECT round(model_predict_row(model, '{\"c\":\"3.125\"}') - model_predict_row(model, "
        "'{\"c\":%s}'), 12) FROM cv_ridge('t', 'y', 5, 1)";
    create_from_expression("i || ',5'", 60);
    assert_rows("0", difference, "3.125");
    create_from_expression("i || '.000,5'", 60);
    assert_rows("0", difference, "3125");
}

static void test_reports_ambiguous_value_formats(void **state) {
    const char *notes = "SELECT search_notes FROM cv_ridge('SELECT *, ''1,'' || (rowid %% 3) tags "
                        "FROM t', 'y', 5, 1)";
    create_from_expression("printf('7.%03d', i)", 60);
    assert_contains(query(notes), "The points in \"c\" were read as marking thousands");
    create_from_expression("iif(i % 3, 'None', i)", 60);
    assert_contains(query(notes), "Most values of \"c\" are missing");
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_parses_number_separators_signs_and_units),
        SQL_TEST(test_resolves_ambiguous_separator_from_option_or_columns),
        SQL_TEST(test_excluded_rows_determine_value_format),
        SQL_TEST(test_parses_date_orders_names_and_zones),
        SQL_TEST(test_parses_month_names_in_five_languages),
        SQL_TEST(test_two_digit_years_minimize_date_range),
        SQL_TEST(test_converts_times_to_days),
        SQL_TEST(test_malformed_values_are_errors_or_levels),
        SQL_TEST(test_three_decimals_are_fraction_unless_trained_as_thousands),
        SQL_TEST(test_reports_ambiguous_value_formats),
        SQL_TEST(test_merges_levels_into_most_frequent_variant),
        SQL_TEST(test_merges_class_and_group_variants),
        SQL_TEST(test_zero_padded_digits_are_codes_unless_numeric_requested),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
