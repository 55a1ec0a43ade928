/* The files of tests/cases, each a kind of fault that real files have shown, and the public files:
 * through kfold's import, and through the sqlite3 shell's. */
#include "support/repl.h"

static const char *get_case_file(const char *name) {
    return format("tests/cases/%s.csv", name);
}

/* Imports a file as the table `ours`, and gives what was said. */
static const char *import_with_kfold(const char *path, const char *flags) {
    const char *file = get_scratch_path("ours.db");
    const char *message = kfold(file, format(".import '%s' t --replace %s", path, flags));
    query(
        "DROP TABLE IF EXISTS ours; ATTACH %Q AS file; CREATE TABLE ours AS SELECT * FROM file.t; "
        "DETACH file",
        file);
    return message;
}

static void import_both(const char *path) {
    import_with_kfold(path, "");
    query("DROP TABLE IF EXISTS stock");
    import_csv(path, "stock");
}

/* `sql` has %s for the table. */
static void assert_both(const char *expected, const char *sql) {
    assert_rows(expected, sql, "ours");
    assert_rows(expected, sql, "stock");
}

static void assert_both_fail(const char *like, const char *sql) {
    assert_error(like, sql, "ours");
    assert_error(like, sql, "stock");
}

static void test_both_importers_give_same_column_roles(void **state) {
    const char *const cases[][3] = {{"id_repeated_once", "skipped|0|NULL", "abs(r2) < 0.05"},
                                    {"counter_with_gap", "skipped|0|NULL", "abs(r2) < 0.05"},
                                    {"stamp_compact", "date|0|NULL", "r2 > 0.99"},
                                    {"stamp_postgres", "date|0|NULL", "r2 > 0.99"},
                                    {"stamp_zone4", "date|0|NULL", "r2 > 0.99"},
                                    {"month_excel", "date|0|NULL", "r2 > 0.99"},
                                    {"month_pt", "date|0|NULL", "r2 > 0.99"},
                                    {"duration_mmss", "date|0|NULL", "r2 > 0.99"},
                                    {"marker_majority", "number|8|NULL", "n = 14"},
                                    {"zip_codes", "category|0|4", "r2 > 0.9"},
                                    {"level_nfd_stock", "category|0|2", "n = 6"},
                                    {"money", "number|0|NULL", "n = 4"},
                                    {"marker_backslash_n", "number|1|NULL", "n = 4"},
                                    {"time_no_zero", "date|0|NULL", "n = 5"},
                                    {"duration_over_24", "date|0|NULL", "n = 4"},
                                    {"two_styles", "category|0|2", "n = 30"},
                                    {"ticket_codes", "skipped|0|60", "n = 60"},
                                    {"season", "skipped|0|5", nullptr},
                                    {"code_exponent", "skipped|0|4", nullptr}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        import_both(get_case_file(cases[i][0]));
        assert_both(cases[i][1], "SELECT role, missing, levels FROM cv_columns('%s', 'y') LIMIT 1");
        if (cases[i][2]) {
            assert_both("1", format("SELECT %s FROM cv_ridge('%%s', 'y') WHERE best", cases[i][2]));
            assert_same_rows("SELECT * FROM cv_ridge('ours', 'y')",
                             "SELECT * FROM cv_ridge('stock', 'y')");
        }
    }
}

static void test_both_importers_reject_unreliable_input(void **state) {
    import_both(get_case_file("joined_ids"));
    assert_both("1|customerID", "SELECT auc_mean < 0.75, model ->> '$.search.folds.group' "
                                "FROM cv_logistic('%s', 'left') WHERE best");
    import_both(get_case_file("amount_suffix"));
    assert_both("number", "SELECT role FROM cv_columns('%s', 'y') LIMIT 1");
    import_both(get_case_file("date_yy_first"));
    assert_both_fail("\"21-03-04\"%\"dates\"", "SELECT * FROM cv_ridge('%s', 'y')");
    import_both(get_case_file("thousands_comma"));
    assert_both_fail("\"1,200\"%\"decimal\"", "SELECT * FROM cv_ridge('%s', 'y')");
    assert_both("1200.0,472.0,9582.0",
                "SELECT group_concat(observed) FROM cv_ridge('stock', 'y', 3, 1, "
                "'{\"decimal\":\"point\"}') s, cv_predict(s.model, '%s')");
    import_both(get_case_file("thousands_point"));
    assert_both("119380.0,118900.0,121045.0",
                "SELECT group_concat(observed) FROM cv_ridge('stock', "
                "'close', 3, 1) s, cv_predict(s.model, '%s')");
}

static void test_imports_files_as_expected_tables(void **state) {
    const char *const cases[][4] = {
        {"thousands_point", "close", "119380,118900,121045", "only because other columns"},
        {"money", "y", "2.39,3.39,10.98,11.25", "without their units"},
        {"code_exponent", "code", "'12E3','14E2','15E1','22A4'", ""},
        {"ip_address", "ip", "'192.168.100.200','172.217.169.110'", ""},
        {"date_yy_first", "d", "'21-03-04','21-03-15','21-04-28','22-01-30'", "--dates"},
        {"date_birth", "born", "'1963-09-14','1975-03-22','1958-01-30'", ""},
        {"season", "season", "'2008-09','2009-10','2010-11','2011-12','2012-13'", ""},
        {"header_is_row", "Mes", "'1979-12','1980-01','1980-02','1980-04'", "on line 3"},
        {"quote_first_empty_last", "flag", "NULL,'P'", ""},
        {"quote_first_one_cell", "name", "'oak; red','ash','elm'", ""},
        {"quote_first_semicolon", "x", "7.4,8.0,12.6", ""},
        {"statistics_footer", "x", "5,6,8,7,NULL", "footer of 2 lines"},
        {"legend_footer", "y", "0.25,0.86,0.93", "footer of 5 lines"},
        {"footer_quote", "y", "5,6,8", "footer of 3 lines"}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        assert_contains(import_with_kfold(get_case_file(cases[i][0]), ""), cases[i][3]);
        assert_rows(cases[i][2], "SELECT group_concat(quote(%s)) FROM ours", cases[i][1]);
    }
    import_with_kfold(get_case_file("date_yy_first"), "--dates ymd");
    assert_rows("2021-03-04", "SELECT d FROM ours LIMIT 1");
    import_with_kfold(write_file("viet.csv", "n,town\n1,Vinh"), "--encoding windows-1258");
    assert_rows("Vinh", "SELECT town FROM ours");
}

static void test_import_removes_spreadsheet_formula_escape(void **state) {
    const char *copy = get_scratch_path("copy.csv");
    kfold(get_case_file("signed_levels"),
          "INSERT INTO signed_levels VALUES ('''=a', 1), ('''tis', 1), ('@', 1)", ".mode csv",
          format(".output %s", copy), "SELECT test \"-name\", y FROM signed_levels");
    assert_contains(read_file(copy), "\n'-ve,");
    import_with_kfold(copy, "");
    assert_rows("+ve,-ve,'=a,'tis,@", "SELECT group_concat(DISTINCT \"-name\") FROM ours");
}

static void test_strict_any_column_accepts_code(void **state) {
    assert_contains(kfold("CREATE TABLE t(a ANY) STRICT; INSERT INTO t VALUES (5)",
                          format(".import %s t --append", write_file("a.csv", "a\n007\n")),
                          "SELECT group_concat(quote(a)) FROM t"),
                    "5,'007'");
}

static void test_errors_report_cause(void **state) {
    assert_contains(kfold_fails(get_case_file("backslash_quote")), "escaped with backslashes");
    assert_contains(kfold_fails(write_file("open.csv", "a,b\n1,\"say \\\"hi\\\"\"\n2,x\n")),
                    "escaped with backslashes");
    assert_string_equal(skip_import_report(import_with_kfold(get_case_file("total_in_title"), "")),
                        "");
    import_csv(get_case_file("stock_title"), "titled");
    assert_error("first line of its file looks like a title",
                 "SELECT * FROM cv_ridge('titled', 'y')");
    import_csv(get_case_file("stock_cr_first"), "returns");
    assert_error("lines end in CR", "SELECT * FROM cv_ridge('returns', 'y')");
}

static void test_both_importers_give_same_search_on_public_files(void **state) {
    const char *const files[][3] = {
        {"Auto.csv", "ridge", "mpg"},         {"Hitters.csv", "ridge", "Salary"},
        {"SAheart.data", "logistic", "chd"},  {"Telco-Customer-Churn.csv", "logistic", "Churn"},
        {"ames.csv", "ridge", "price"},       {"cfseal.csv", "ridge", "age"},
        {"cfseal_blank.csv", "ridge", "age"}, {"day.csv", "ridge", "cnt"},
        {"penguins.csv", "logistic", "sex"},  {"penguins_raw.csv", "ridge", "Body Mass (g)"}};
    for (size_t i = 0; i < LENGTH(files); i++) {
        import_both(get_public_file(files[i][0]));
        const char *search =
            format("SELECT *, iif(best, model -> 'features', NULL) FROM cv_%s('%%s', %Q)",
                   files[i][1], files[i][2]);
        assert_both(query(search, "ours"), search);
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_both_importers_give_same_column_roles),
        SQL_TEST(test_both_importers_reject_unreliable_input),
        SQL_TEST(test_imports_files_as_expected_tables),
        SQL_TEST(test_import_removes_spreadsheet_formula_escape),
        SQL_TEST(test_strict_any_column_accepts_code),
        SQL_TEST(test_errors_report_cause),
        SQL_TEST(test_both_importers_give_same_search_on_public_files),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
