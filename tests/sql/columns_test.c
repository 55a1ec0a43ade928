/* How columns become terms. */
#include "support/test.h"

/* Makes t(y, x, c) of 60 rows, where c is `expression` of the row number i. */
static void create_from_expression(const char *name, const char *expression) {
    create_counter(60);
    query("DROP TABLE IF EXISTS t; CREATE TABLE t AS SELECT noise() + i %% 3 AS y, noise() AS x, "
          "%s AS \"%w\" FROM n",
          expression, name);
}

static const char *query_role(const char *name, const char *expression) {
    create_from_expression(name, expression);
    return query("SELECT role FROM cv_columns('t', 'y') LIMIT 1 OFFSET 2");
}

static const char *query_search(const char *expression, const char *options) {
    create_from_expression("c", expression);
    return query("SELECT " RIDGE_METRIC_COLUMNS " FROM cv_ridge('t', 'y', 5, '[1, 0.01]', '%s')",
                 options);
}

#define assert_same_search(a, b) assert_string_equal(query_search(a, "{}"), query_search(b, "{}"))

static void test_parses_numeric_text(void **state) {
    assert_same_search("i % 7 * 0.25", "printf('%.2f', i % 7 * 0.25)");
    assert_same_search("i % 7 * 0.25", "printf(' %+.3e' || char(9, 160), i % 7 * 0.25)");
    assert_same_search("i % 7", "iif(i % 2, i % 7, '00' || (i % 7) || '.')");
}

static void test_recognizes_missing_value_markers(void **state) {
    const char *const spellings[] = {"",     "  ",   "NA",  "na",   "N/A",  "n/a",     "NaN",
                                     "null", "?",    ".",   "-",    "#N/A", "#DIV/0!", "#VALUE!",
                                     "\\N",  "None", "NaT", "n.a.", "n/d",  "..",      "..."};
    for (size_t i = 0; i < LENGTH(spellings); i++) {
        assert_same_search("iif(i % 9, i % 7, NULL)",
                           format("iif(i %% 9, i %% 7, %Q)", spellings[i]));
        assert_rows("number|6", "SELECT role, missing FROM cv_columns('t', 'y') WHERE name = 'c'");
    }
    create_from_expression(
        "c", "CASE i % 6 WHEN 0 THEN 'NA' WHEN 1 THEN ' ' WHEN 2 THEN 'Na' WHEN 3 THEN '?' "
             "ELSE 'K' END");
    assert_rows("category|20|4",
                "SELECT role, missing, levels FROM cv_columns('t', 'y') WHERE name = 'c'");
}

static void test_converts_dates_to_days_since_1970(void **state) {
    const char *const dates[] = {
        "date('1899-12-25', (i * i * 17) || ' days')",
        "datetime('2020-02-28', (i * i) || ' minutes')",
        "strftime('%Y-%m-%dT%H:%M:%S.250', '2020-02-28', (i * i) || ' hours') || iif(i % 2, 'Z', "
        "'+05:30')",
    };
    for (size_t i = 0; i < LENGTH(dates); i++) {
        assert_string_equal(query_search(format("julianday(%s) - 2440587.5", dates[i]), "{}"),
                            query_search(dates[i], "{\"calendar\":false}"));
        assert_string_equal(query_role("c", dates[i]), "date");
    }
    assert_same_search("printf('20%02d-%02d-01', i, i % 12 + 1)",
                       "printf('20%02d-%02d', i, i % 12 + 1)");
}

static void test_encodes_categories_as_indicators(void **state) {
    const char *terms =
        "SELECT group_concat(term, ' ') FROM cv_ridge('t', 'y', 5, 1, '%s') s, model_coef(s.model)";
    create_from_expression("c", "iif(i % 2, 'yes', ' no ')");
    assert_rows("(intercept) x c=yes", terms, "{}");
    create_from_expression("c", "CASE i % 4 WHEN 0 THEN 'b' WHEN 1 THEN 'a ' WHEN 2 THEN 'a' END");
    assert_rows("(intercept) x c=(missing) c=a c=b", terms, "{}");
    create_from_expression(
        "c", "CASE i % 5 WHEN 0 THEN 10 WHEN 1 THEN '10.0' WHEN 2 THEN '9' WHEN 3 THEN "
             "9007199254740993 ELSE '9007199254740992' END");
    assert_rows("(intercept) x c=9 c=10 c=9007199254740992 c=9007199254740993", terms,
                "{\"categorical\":[\"c\"]}");
    create_from_expression("c", "iif(i % 2, 'yes', 'no')");
    assert_matches("SELECT * FROM cv_ridge('t', 'y')",
                   "SELECT * FROM cv_ridge('SELECT y, x, c = ''yes'' FROM t', 'y')", 1e-12);
}

static void test_skips_uninformative_columns(void **state) {
    const char *const expressions[] = {"NULL",
                                       "'NA'",
                                       "'?'",
                                       "3",
                                       "'same'",
                                       "'5 kg'",
                                       "iif(i % 2, 3, NULL)",
                                       "randomblob(4)",
                                       "'name ' || i",
                                       "'name ' || (i % 31)"};
    for (size_t i = 0; i < LENGTH(expressions); i++) {
        assert_string_equal(query_role("c", expressions[i]), "skipped");
    }
    assert_string_equal(query_role("c", "'name ' || (i % 30)"), "category");
    assert_string_equal(query_role("c", "iif(i <= 20, 'name ' || i, NULL)"), "category");
}

static void test_detects_identifiers_by_name(void **state) {
    const char *const identifiers[] = {
        "id",       "ID",      "order_id", "customerID",   "CUSTOMERID",
        "schoolid", "photoid", "areaId",   "Unnamed: 0.1", "Order Id",
        "index",    "rowid",   "rownames", "row.names",    "Unnamed: 0",
        "...1",     "?",       "?_2",      "\ufeff",       "\ufeffindex",
        ""};
    for (size_t i = 0; i < LENGTH(identifiers); i++) {
        assert_string_equal(query_role(identifiers[i], "1000 - 7 * i"), "skipped");
    }
    const char *const measures[] = {"paid",      "amount_paid", "AmountPaid", "highBid",
                                    "uric acid", "bid",         "2014",       "width"};
    for (size_t i = 0; i < LENGTH(measures); i++) {
        assert_string_equal(query_role(measures[i], "1000 - 7 * i"), "number");
    }
    assert_string_equal(query_role("shop_id", "i % 7"), "category");
    assert_string_equal(query_role("id", "i + 0.5"), "number");
    assert_string_equal(query_role("id", "'1234567890123456789' || i"), "skipped");
    assert_string_equal(query_role("day", "i + 10"), "number");
    assert_rows(
        "1",
        "SELECT note LIKE '%%only counts the rows%%' FROM cv_columns('t', 'y') WHERE name = 'day'");
}

static void test_skips_integer_primary_key(void **state) {
    query("CREATE TABLE t(k INTEGER PRIMARY KEY, age, weight); INSERT INTO t SELECT 3 * rowid, "
          "age, weight FROM seals;"
          "CREATE VIEW v AS SELECT k AS renamed, age, weight FROM t");
    const char *const sources[] = {"t", "v", "SELECT * FROM t"};
    for (size_t i = 0; i < LENGTH(sources); i++) {
        assert_rows("skipped\ntarget\nnumber", "SELECT role FROM cv_columns(%Q, 'age')",
                    sources[i]);
    }
    assert_rows("number",
                "SELECT role FROM cv_columns('t', 'age', 5, '{\"features\":[\"k\"]}') LIMIT 1");
}

static void test_identifier_detection_uses_all_values(void **state) {
    create_counter(20000);
    query("CREATE TABLE t AS SELECT noise() y, noise() x, iif(i <= 4000, 'u' || i, 'same') early, "
          "iif(i <= 4000, 'v' || (i %% 5), 'u' || i) late, date('2000-01-01', i || ' days') day, "
          "'w' || (i / 20) sorted FROM n");
    assert_rows("category\ntoo_many_levels\ndate\ncategory",
                "SELECT reason FROM cv_columns('t', 'y') LIMIT 4 OFFSET 2");
}

static void test_rejects_unparsable_columns(void **state) {
    const char *const cases[][2] = {
        {"iif(i % 7, i, 'ab' || char(98 + i / 7))",
         "mostly numbers%row 7 has \"abc\"%exclude%categorical"},
        {"iif(i = 7, '1,200', i)", "decimals or thousands: row 7 has \"1,200\"%\"decimal\""},
        {"iif(i = 7, x'00', i)", "row 7 has a blob"},
        {"iif(i % 7, i, '2020-01-01')", "row 7 has \"2020-01-01\""},
        {"iif(i % 7, date('2020-01-01', i || ' days'), 'ab' || char(98 + i / 7))",
         "mostly dates%row 7 has \"abc\""},
        {"iif(i % 9, i || ',5', char(96 + i / 9))", "mostly numbers%row 9 has \"a\""},
        {"iif(i = 9, '1.5', i || ',5')", "mostly numbers%row 9 has \"1.5\""},
        {"iif(i % 9, (i % 9 * 10) || '%', char(96 + i / 9))", "row 9 has \"a\""},
        {"iif(i % 2, i || 'K', i || '.2 mil')", "quantities that cannot be read: row 1 has \"1K\""},
        {"iif(i % 2, '$', '€') || i", "mixes units: row 2 has \"€2\", and row 1 has \"$1\""},
        {"i || iif(i % 2, ' kg', ' lb')", "mixes units"},
        {"iif(i = 9, '0.45', i || '%')", "mixes units: row 9 has \"0.45\""},
        {"iif(i = 9, '1:02:03', i || ':30')", "row 9 has \"1:02:03\", and row 1 has \"1:30\""},
        {"printf('%02d/%02d/2020', i % 11 + 1, i % 12 + 1)", "order of day%\"dates\""},
        {"printf('21-%02d-%02d', i % 12 + 1, i % 28 + 1)", "order of day%\"dates\""},
        {"iif(i = 9, '02/25/2020', printf('%d/03/2020', i % 28 + 1))", "row 9 has \"02/25/2020\""},
        {"iif(i = 9, '31/02/2020', printf('%d/03/2020', i % 28 + 1))", "row 9 has \"31/02/2020\""},
        {"(i % 28 + 1) || '-Jan'", "dates that cannot be read: row 1 has \"2-Jan\""},
        {"printf('2020-W%02d', i % 52 + 1)", "dates that cannot be read"},
        {"printf('2020-01-01 10:%02d CST', i - 1)", "dates that cannot be read"},
        {"printf('Mon Jan 4 17:11:%02d CST 2027', i - 1)", "dates that cannot be read"},
        {"iif(i = 7, 9e999, i)", "finite%row 7 has \"Inf\""},
        {"iif(i > 6, '-inf', i)", "finite%row 7 has \"-inf\""},
        {"i * 1e200", "below 1e100%row 1"},
        {"i * 1e-200", "less than 1e-100"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        assert_string_equal(query_role("c", cases[i][0]), "error");
        assert_error(format("cv_ridge: %%\"c\"%%%s", cases[i][1]),
                     "SELECT * FROM cv_ridge('t', 'y')");
        assert_rows("100",
                    "SELECT count(*) FROM cv_ridge('t', 'y', 5, NULL, '{\"exclude\":[\"c\"]}')");
    }
}

static void test_alphanumeric_names_are_categories(void **state) {
    const char *const expressions[] = {
        "CASE i % 5 WHEN 0 THEN '1.5Fin' WHEN 1 THEN '2Story' ELSE '1Story' END",
        "'Q' || (i % 4)",
        "(i % 4 * 10) || '-' || (i % 4 * 10 + 9)",
        "iif(i % 2, i % 3, 'many')",
        "iif(i % 2, 'Inf', 'Cav')",
        "(i % 2 + 1) || 'Story'",
        "(i % 9) || ' apples'",
        "printf('%d-%02d', 2005 + i % 4, 6 + i % 4)",
        "printf('%d/%02d', 2010 + i % 9, 11 + i % 9)",
        "iif(i % 2, '<=50K', '>50K')",
        "iif(i % 2, '6 months', '1 year')",
        "'(' || (i % 3) || ')'",
        "'1.2.' || (10 + i % 3)",
        "'192.168.100.' || (100 + i % 3)",
        "'Set ' || (i % 3)",
        "iif(i <= 10, 'A/5 ' || i, 100 + i % 3)",
        "iif(i % 2, 'May', 'June')"};
    for (size_t i = 0; i < LENGTH(expressions); i++) {
        assert_string_equal(query_role("c", expressions[i]), "category");
    }
}

static void test_uses_or_rejects_explicit_features(void **state) {
    const char *search =
        "SELECT nonzero FROM cv_ridge('t', 'y', 5, 1, '{\"features\":[\"x\",\"C\"]%s}')";
    create_from_expression("c", "'name ' || i");
    assert_rows("61", search, "");
    create_from_expression("c", "5");
    assert_rows("1", search, "");
    create_from_expression("c", "NULL");
    assert_error("\"c\" is named in features, but it is empty", search, "");
    create_from_expression("c", "nullif(i * i, 9)");
    assert_error("named in features, but it has missing values", search,
                 ",\"missing\":\"drop_columns\"");
    assert_error("both features and exclude", search, ",\"exclude\":[\"c\"]");
    assert_error("\"y\" cannot be a feature",
                 "SELECT * FROM cv_ridge('t', 'y', 5, 1, '{\"features\":[\"y\"]}')");
}

static void test_excluded_rows_have_no_effect(void **state) {
    create_from_expression("c",
                           "CASE WHEN i % 10 = 0 THEN 'rare' WHEN i % 2 THEN 'a' ELSE 'b' END");
    const char *expected =
        "SELECT " RIDGE_METRIC_COLUMNS " FROM cv_ridge('SELECT * FROM t WHERE rowid % 10', 'y')";
    assert_same_rows("SELECT " RIDGE_METRIC_COLUMNS
                     " FROM cv_ridge('t', 'y', NULL, NULL, '{\"where\":\"rowid % 10\"}')",
                     expected);
    assert_same_rows("SELECT " RIDGE_METRIC_COLUMNS
                     " FROM cv_ridge('SELECT iif(rowid % 10, y, ''?'') y, x, c FROM t', 'y')",
                     expected);
    assert_same_rows("SELECT " RIDGE_METRIC_COLUMNS
                     " FROM cv_ridge('SELECT *, sign(rowid % 10) w FROM t', 'y', NULL, "
                     "NULL, '{\"weights\":\"w\"}')",
                     expected);
    assert_same_rows("SELECT " RIDGE_METRIC_COLUMNS
                     " FROM cv_ridge('SELECT y, iif(rowid % 10, x, NULL) x, c FROM t', "
                     "'y', NULL, NULL, '{\"missing\":\"drop_rows\"}')",
                     expected);
}

static void test_applies_missing_value_policies(void **state) {
    const char *without = query_search("NULL", "{}");
    assert_string_equal(query_search("nullif(i * i, 9)", "{\"missing\":\"drop_columns\"}"),
                        without);
    assert_error("\"c\" has a missing value in row 3",
                 "SELECT * FROM cv_ridge('t', 'y', 5, 1, '{\"missing\":\"error\"}')");
    assert_error("leaves 0 of 60 rows",
                 "SELECT * FROM cv_ridge('SELECT y, iif(rowid %% 2, x, NULL) a, iif(rowid %% 2, "
                 "NULL, x) b FROM t', 'y', 5, 1, '{\"missing\":\"drop_rows\"}')");
}

static void test_accepts_target_expression(void **state) {
    query("UPDATE seals SET age = 'NA' WHERE rowid = 4; ALTER TABLE seals RENAME heart TO end");
    const char *const targets[][2] = {
        {"ln(age)", "ln(age)"},
        {"seals.age * 2", "2 * age"},
        {"\"age\" > 50", "age > 50"},
        {"CASE WHEN age > 50 THEN age ELSE age / 2 END", "iif(age > 50, age, age / 2)"}};
    for (size_t i = 0; i < LENGTH(targets); i++) {
        assert_same_rows(
            format("SELECT " RIDGE_METRIC_COLUMNS " FROM cv_ridge('seals', %Q)", targets[i][0]),
            format("SELECT " RIDGE_METRIC_COLUMNS
                   " FROM cv_ridge('SELECT %s AS y, weight, \"end\", liver, "
                   "stomach, kidney FROM "
                   "(SELECT 0 + nullif(age, ''NA'') AS age, weight, \"end\", liver, "
                   "stomach, kidney FROM seals)', 'y')",
                   targets[i][1]));
    }
    assert_rows("age\nweight",
                "SELECT name FROM cv_columns('seals', 'age / weight') WHERE role = 'target'");
    assert_rows("1", "SELECT sum(observed) FROM cv_ridge('seals', 'weight = ''22.0''', 5, 1) s, "
                     "cv_predict(s.model, 'seals') WHERE row_id = 3");
    query("UPDATE seals SET age = 'old' WHERE rowid = 5; UPDATE seals SET age = '?!' WHERE rowid = "
          "6");
    assert_error("computes with \"age\", but row 5 has \"old\"",
                 "SELECT " RIDGE_METRIC_COLUMNS " FROM cv_ridge('seals', 'ln(age)')");
}

static void test_target_expression_parses_missing_values_and_dates(void **state) {
    query("CREATE TABLE t(x, y TEXT, a, b, j); INSERT INTO t VALUES (1, '1,200', '2020-12-25', "
          "'2021-01-04', '{\"v\":1}'), (2, 'NA', '2020-01', '2020-02', ''),"
          "(3, '900', '2020-03-01', '?', '{\"v\":5}'), (4, '', '2020-03-01', '2020-03-04', NULL), "
          "(5, '2,100', NULL, NULL, '{\"v\":2}')");
    const char *const cases[][2] = {{"CAST(replace(y, ',', '') AS REAL)", "1200 900 2100"},
                                    {"b - a", "10 31 3"},
                                    {"julianday(b) - julianday(a)", "10 31 3"},
                                    {"0 + strftime('%m', b)", "1 2 3"},
                                    {"j ->> 'v'", "1 5 2"},
                                    {"y = 'NA'", "0 1 0 0 0"}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        assert_rows(cases[i][1],
                    "SELECT group_concat(CAST(observed AS INTEGER), ' ') FROM cv_ridge('t', %Q, 2, "
                    "1, '{\"features\":[\"x\"]}') s, cv_predict(s.model, 't')",
                    cases[i][0]);
    }
    assert_error("row 1 has \"1,200\"", "SELECT * FROM cv_ridge('t', 'nullif(y, 900)')");
    assert_rows("error",
                "SELECT role FROM cv_columns('t', 'x', '{\"group\":\"a\"}') WHERE name = 'a'");
}

static void test_reports_reason_for_each_role(void **state) {
    assert_rows(
        "age|target\nweight|weight\nheart|key\nliver|group\nstomach|excluded\nkidney|number",
        "SELECT name, role FROM cv_columns('seals', 'AGE', '{\"group\":\"liver\"}', "
        "'{\"weights\":\"weight\",\"key\":\"heart\",\"exclude\":[\"stomach\"]}') WHERE "
        "length(note) > 5");
    assert_rows("fold",
                "SELECT role FROM cv_columns('seals', 'age', 'liver') WHERE name = 'liver'");
    assert_rows(
        "number",
        "SELECT role FROM cv_columns('seals', 'age', '{\"time\":\"liver\"}') WHERE name = 'liver'");
    assert_rows("number", "SELECT role FROM cv_columns('seals', 'age', '{\"stratify\":\"liver\"}') "
                          "WHERE name = 'liver'");
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_parses_numeric_text),
        SQL_TEST(test_recognizes_missing_value_markers),
        SQL_TEST(test_converts_dates_to_days_since_1970),
        SQL_TEST(test_encodes_categories_as_indicators),
        SQL_TEST(test_skips_uninformative_columns),
        SQL_TEST(test_detects_identifiers_by_name),
        SQL_TEST(test_skips_integer_primary_key),
        SQL_TEST(test_identifier_detection_uses_all_values),
        SQL_TEST(test_rejects_unparsable_columns),
        SQL_TEST(test_alphanumeric_names_are_categories),
        SQL_TEST(test_uses_or_rejects_explicit_features),
        SQL_TEST(test_excluded_rows_have_no_effect),
        SQL_TEST(test_applies_missing_value_policies),
        SQL_TEST(test_accepts_target_expression),
        SQL_TEST(test_target_expression_parses_missing_values_and_dates),
        SQL_TEST(test_reports_reason_for_each_role),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
