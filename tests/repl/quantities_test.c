/* Bounds, ranges, magnitudes, unknown units, two-part measures, stray cells and lists of digits,
 * after kfold's import and after the sqlite3 shell's. */
#include "support/agreement.h"
#include "support/repl.h"

#define SEARCH "SELECT " RIDGE_METRIC_COLUMNS " FROM cv_ridge('%s', '%s', 3, '[1, 0.001]')"
#define ROLE "SELECT role, missing FROM cv_columns('%s', 'y') LIMIT 1"

/* Creates the tables `ours` and `stock`, and returns the report of kfold's import. */
static const char *import_both(const char *path) {
    const char *file = get_scratch_path("ours.db");
    const char *report = kfold(file, format(".import '%s' t --replace", path));
    query("DROP TABLE IF EXISTS ours; DROP TABLE IF EXISTS stock; ATTACH %Q AS file;"
          "CREATE TABLE ours AS SELECT * FROM file.t; DETACH file",
          file);
    import_csv(path, "stock");
    return report;
}

/* Creates t(c, y) and plain(c, y), in which c is an expression of the row number i. */
static void create_table(const char *formatted, const char *plain, int row_count) {
    create_counter(row_count);
    query("DROP TABLE IF EXISTS t; DROP TABLE IF EXISTS plain;"
          "CREATE TABLE t AS SELECT %s c, i %% 7 + sin(i) y FROM n;"
          "CREATE TABLE plain AS SELECT %s c, i %% 7 + sin(i) y FROM n",
          formatted, plain);
}

static const char *import_table() {
    return import_both(write_file(
        "t.csv",
        query("SELECT 'c,y' UNION ALL SELECT printf('\"%%w\",%%!.17g', c || '', y) FROM t")));
}

static void fit_model(const char *learner, const char *table) {
    query("DROP TABLE IF EXISTS fit; CREATE TABLE fit AS SELECT model FROM cv_%s(%Q, 'y', 3) "
          "WHERE best",
          learner, table);
}

static void test_reads_case_files_through_both_shells(void **state) {
    const char *const cases[][2] = {
        {"unit_skipped", "number|0"},      {"stamp_hyphen", "date|0"},  {"stamp_gmt", "date|0"},
        {"two_part_duration", "number|0"}, {"stray_word", "number|12"}, {"top_code", "number|0"},
        {"number_range", "number|0"},      {"suffix_size", "number|0"}, {"multi_select", "text|0"}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        import_both(format("tests/cases/%s.csv", cases[i][0]));
        assert_rows(cases[i][1], ROLE, "ours");
        assert_rows(cases[i][1], ROLE, "stock");
        assert_same_rows(format(SEARCH, "ours", "y"), format(SEARCH, "stock", "y"));
        assert_true(query_number("SELECT max(r2) FROM cv_ridge('ours', 'y')") > 0.8);
    }
}

static void test_reads_public_files_through_both_shells(void **state) {
    const char *const files[][4] = {
        {"cardekho.csv", "selling_price", "'Mileage', 'Max_power'", "number|309\nnumber|216"},
        {"hdb_resale.csv", "resale_price", "'storey_range', 'remaining_lease'",
         "category|0\nnumber|0"}};
    for (size_t i = 0; i < LENGTH(files); i++) {
        import_both(get_public_file(files[i][0]));
        const char *columns = "SELECT name, role, missing, levels FROM cv_columns('%s', '%s')";
        assert_same_rows(format(columns, "ours", files[i][1]),
                         format(columns, "stock", files[i][1]));
        assert_rows(
            files[i][3],
            "SELECT role, missing FROM cv_columns('ours', %Q) WHERE name IN (%s) OR role = 'error'",
            files[i][1], files[i][2]);
    }
}

static void test_quantities_equal_their_plain_numbers(void **state) {
    static const struct {
        const char *formatted, *plain;
        bool has_sql;
    } cases[] = {
        {"iif(i % 9, i * 3, '<0.5')", "iif(i % 9, i * 3, 0.5)", true},
        {"iif(i % 4 = 0, (i * 3) || '+', i * 3) || ' kg'", "i * 3", true},
        {"iif(i % 9, i * 3, printf('%d - %d', i, i + 5))", "iif(i % 9, i * 3, i + 2.5)", true},
        {"iif(i % 3, '$' || i || 'k', '$' || i || '.5M')", "iif(i % 3, i * 1e3, i * 1e6 + 5e5)",
         true},
        {"iif(i % 2, i || 'K', i || 'm')", "iif(i % 2, i * 1e3, i * 1e6)", true},
        {"(i * 3) || 'M'", "i * 3", true},
        {"(i * 3) || ',5 µg/m3'", "i * 3 + 0.5", true},
        {"iif(i % 5, i * 3, iif(i % 2, 'tbd', 'not known'))", "iif(i % 5, i * 3, NULL)", true},
        {"iif(i % 50, (i * 3) || ' kmpl', i || ' km/kg')", "iif(i % 50, i * 3, NULL)", true},
        {"iif(i % 50, (i * 3) || ' kg', date(2459000 + i))", "iif(i % 50, i * 3, NULL)", false},
        {"iif(i % 9, i * 3, i || iif(i % 2, ' - Poor', '*'))", "iif(i % 9, i * 3, i)", true},
        {"iif(i % 9, i * 3, 'Less than 1 year')", "iif(i % 9, i * 3, NULL)", true},
        {"i || iif(i % 3, ' views', 'K views')", "i * iif(i % 3, 1, 1e3)", true},
        {"(i / 1000.0 + 0.0001) || '/5'", "i / 1000.0 + 0.0001", true},
        {"iif(i % 3, i || 'k', printf('%dk-%dM', i, i))", "i * iif(i % 3, 1e3, 500500)", false},
        {"iif(i % 9, i * 3, 'more than ' || i)", "iif(i % 9, i * 3, i)", false},
        {"printf('$%dK-$%dK', i, 2 * i)", "i * 1.5", false},
        {"iif(i % 9, printf('%dh %dm', i, i % 4 * 15), '45m')", "iif(i % 9, i + i % 4 / 4.0, 0.75)",
         false},
        {"printf('%d''%d\"', i, i % 4 * 3)", "i + i % 4 / 4.0", false},
        {"replace(replace((i * 3) || '.5', '5', '５'), '.', '．')", "i * 3 + 0.5", false}};
    /* Over a dictionary's limit, a column is read by another path. */
    static const int ROW_COUNTS[] = {4600, 60};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        for (size_t size = 0; size < LENGTH(ROW_COUNTS); size++) {
            create_table(cases[i].formatted, cases[i].plain, ROW_COUNTS[size]);
            assert_matches(format(SEARCH, "t", "y"), format(SEARCH, "plain", "y"), 1e-9);
        }
        const char *const targets[] = {"c", "ln(c)"};
        for (size_t j = 0; j < LENGTH(targets); j++) {
            assert_matches(format(SEARCH, "t", targets[j]), format(SEARCH, "plain", targets[j]),
                           1e-9);
        }
        const char *filtered = "SELECT count(*) n FROM cv_folds('%s', 'y', 2, json_object('where', "
                               "'c > ' || (SELECT avg(c) FROM plain)))";
        assert_same_rows(format(filtered, "t"), format(filtered, "plain"));
        import_table();
        assert_matches(format(SEARCH, "ours", "y"), format(SEARCH, "plain", "y"), 1e-9);
        fit_model("ridge", "t");
        assert_rows("3", "SELECT model ->> 'format' FROM fit");
        assert_matches("SELECT predicted FROM fit, model_predict(model, 't')",
                       "SELECT predicted FROM fit, model_predict(model, 'plain')", 1e-12);
        if (cases[i].has_sql) {
            assert_predictions_agree("t");
        }
    }
    assert_error("cannot read \"c\"", "SELECT model_sql(model) FROM fit");
}

static void test_parses_timestamp_separators_and_zones(void **state) {
    const char *const cases[][2] = {
        {"%Y-%m-%d_%H-%M-%S", "+0 hours"},
        {"%Y-%m-%d-%H.%M.%S", "+0 hours"},
        {"%Y-%m-%d - %H:%M", "+0 hours"},
        {"%Y/%m/%d %H:%M GMT+5:30", "-330 minutes"},
        {"%Y-%m-%d %H:%M PST", "+8 hours"},
        {"%Y-%m-%d %H:%M UTC-3", "+3 hours"},
        {"%Y-%m-%d %H:%M:%S +0100 CET", "-1 hours"},
        {"%Y-%m-%d %H:%M:%S GMT+0800 (China Standard Time)", "-8 hours"}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        create_table(format("strftime('%s', 2459000 + i * 1.25)", cases[i][0]),
                     format("datetime(2459000 + i * 1.25, '%s')", cases[i][1]), 20);
        import_table();
        assert_same_rows("SELECT datetime(c) FROM ours", "SELECT c FROM plain");
    }
}

static void test_parses_year_after_time(void **state) {
    create_table("printf('Mon Apr %2d 18:19:45 -0700 2009', i)",
                 "printf('2009-04-%02d 01:19:45', i + 1)", 20);
    import_table();
    assert_same_rows("SELECT datetime(c) FROM ours", "SELECT c FROM plain");
}

static void test_labels_and_codes_stay_text(void **state) {
    const char *const cases[][2] = {
        {"'[\"<18\",\"18-24\",\"25-34\",\"35-44\",\"45+\"]' ->> (i % 5)", "category"},
        {"printf('%d to %d', i % 20 * 5, i % 20 * 5 + 4)", "category"},
        {"printf('%d-%d', 1950 + i % 50, 1951 + i % 50)", "category"},
        {"printf('555-%d', 1000 + i)", "identifier"},
        {"printf('2020-01-01-%03d', i)", "identifier"},
        {"(i * 37) || '.jpg'", "identifier"},
        {"(10000 + i * 37) || 'X'", "identifier"},
        {"(i % 9 + 1) || ' out of 10'", "category"},
        {"(i % 20) || ' - Sales'", "category"},
        {"iif(i % 5, printf('%dh %dm', i % 2 + 1, i % 9), 90)", "category"},
        {"(270 + i % 40) || iif(i % 3, '', ' K')", "stray_value"},
        {"iif(i % 5, (i % 90) || '.5 L', (i % 9) || '.5 Cr')", "stray_value"},
        {"iif(i % 50, printf('1.%02dm', i % 90), 175)", "mixed_units"},
        {"iif(i = 9, 'ANVERS', 'Anvers')", "constant"},
        {"(i % 5 + 1) || ' BHK'", "category"},
        {"(i % 20 + 1) || char(65 + i % 3)", "category"},
        {"iif(i % 3, i % 5 + 1, printf('%d,%d,9', i % 4 + 1, i % 2 + 5))", "category"},
        {"iif(i % 3, i % 5 + 1, printf('%d; %d', i % 4 + 1, i % 2 + 5))", "category"},
        {"(i % 5) || iif(i % 2, ',5', '')", "number"},
        {"printf('%d,%d', i % 7 + 1, i % 9 + 1)", "number"},
        {"iif(i % 9, i, 'word' || char(97 + i % 4))", "stray_value"},
        {"i || iif(i % 9, ' kg', ' lb')", "mixed_units"}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        create_table(cases[i][0], "i", 200);
        assert_rows(cases[i][1], "SELECT reason FROM cv_columns('t', 'y') LIMIT 1");
    }
    create_table("'[1,2,\"2+\",\"tbd\",1]' ->> (i % 5)", "i", 60);
    assert_rows("4",
                "SELECT levels FROM cv_columns('t', 'y', 3, '{\"categorical\":\"c\"}') LIMIT 1");
}

static void test_strays_are_stored_reported_and_optionally_rejected(void **state) {
    create_table("iif(i = 7, 'tbd', iif(i = 8, '99+', i * 3))", "i * 3", 60);
    assert_contains(import_table(), "line 8: \"tbd\" is among the numbers");
    assert_rows("18,'tbd','99+'",
                "SELECT group_concat(quote(c)) FROM ours WHERE rowid IN (6, 7, 8)");
    assert_contains(query("SELECT search_notes FROM cv_ridge('t', 'y', 3, 1)"),
                    "In \"c\", 1 stray cell was read as missing, such as \"tbd\" in row 7");
    const char *const targets[] = {"y", "c", "ln(c)"};
    for (size_t i = 0; i < LENGTH(targets); i++) {
        assert_error("row 7 has \"tbd\"",
                     "SELECT * FROM cv_ridge('t', %Q, 3, 1, '{\"missing\":\"error\"}')",
                     targets[i]);
    }
    fit_model("ridge", "plain");
    assert_contains(
        query("SELECT prediction_note FROM fit, model_predict(model, 't') WHERE row_id = 7"),
        "\"c\" is not a number");
    assert_error("has \"tbd\"", "SELECT * FROM fit, model_predict(model, 'SELECT ''tbd'' c')");
}

static void test_row_and_source_read_new_strays_alike(void **state) {
    create_table("sin(i) d, iif(i = 7, 'tbd', i * 3)", "sin(i) d, i * 3", 60);
    fit_model("ridge", "plain");
    assert_matches("SELECT predicted FROM fit, model_predict(model, 't')",
                   "SELECT model_predict_row(model, json_object('c', nullif(c, 'tbd'), 'd', d)) "
                   "predicted FROM fit, t",
                   1e-12);
    assert_matches(
        "SELECT predicted FROM fit, model_predict(model, 't')",
        "SELECT model_predict_row(model, json_object('c', c, 'd', d)) predicted FROM fit, t",
        1e-12);
    query("UPDATE t SET c = '5 lb' WHERE rowid = 8");
    assert_error("has \"5 lb\"", "SELECT * FROM fit, model_predict(model, 't')");
    assert_error("has \"5 lb\"",
                 "SELECT model_predict_row(model, json_object('c', c, 'd', d)) FROM fit, t");
}

static void test_error_lists_every_invalid_column(void **state) {
    create_table("i || iif(i % 2, ' kg', ' lb')", "i", 30);
    assert_error(
        "\"c\" mixes units%2 more columns%\"d\" (ambiguous_decimal), \"e\" (infinite)",
        "SELECT * FROM cv_ridge('SELECT *, rowid || '',000'' d, 9e999 * y e FROM t', 'y')");
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_reads_case_files_through_both_shells),
        SQL_TEST(test_reads_public_files_through_both_shells),
        SQL_TEST(test_quantities_equal_their_plain_numbers),
        SQL_TEST(test_parses_timestamp_separators_and_zones),
        SQL_TEST(test_parses_year_after_time),
        SQL_TEST(test_labels_and_codes_stay_text),
        SQL_TEST(test_strays_are_stored_reported_and_optionally_rejected),
        SQL_TEST(test_row_and_source_read_new_strays_alike),
        SQL_TEST(test_error_lists_every_invalid_column),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
