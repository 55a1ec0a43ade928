/* .summary, .plot, .folds, .keep and .describe. */
#include "support/repl.h"

#define SEALS "cv_ridge('seals', 'age', 10, grid_log(1e10, 1e-2, 100))"
#define on_seals(...) skip_import_report(kfold("data/seals.csv", __VA_ARGS__))

static const char *const VIEWS[] = {".summary",   ".plot cv",  ".plot folds",
                                    ".plot path", ".plot fit", ".plot splits"};

static void test_summary_matches_reference_metrics(void **state) {
    const char *summary = on_seals(".summary " SEALS);
    const char *const parts[] = {"Ridge: age in seals",
                                 "30 used",
                                 "5 numbers",
                                 "10 folds, at random (seed 7)",
                                 "100 points",
                                 "best     │  24.7708 │  286.189 │ 111.959 │ 460.419",
                                 "one SE   │ 100.0000 │  352.480",
                                 "1112.063",
                                 "│ kidney "};
    for (size_t i = 0; i < LENGTH(parts); i++) {
        assert_contains(summary, parts[i]);
    }
    assert_null(strstr(summary, "Note"));
}

static void test_summary_accounts_for_rows_and_columns(void **state) {
    const char *call = ".summary cv_ridge('SELECT rowid id, nullif(age, 10) age, nullif(weight, "
                       "28) weight, 1 one, heart, liver FROM seals', "
                       "'ln(age)', '{\"k\":3,\"repeats\":2,\"group\":\"liver\"}', NULL, "
                       "'{\"seed\":2,\"exclude\":[\"heart\"]%s}')";
    const char *summary = on_seals(format(call, ""));
    const char *const parts[] = {"27 used\n",
                                 "3 rows were left out for lack of a target.",
                                 "\"id\" was skipped, as it is an identifier",
                                 "\"one\" was skipped, as it is constant",
                                 "Excluded  heart",
                                 "weight (1 missing)",
                                 "3 folds, by groups of liver, repeated 2 times (seed 2)"};
    for (size_t i = 0; i < LENGTH(parts); i++) {
        assert_contains(summary, parts[i]);
    }
    assert_contains(on_seals(format(call, ",\"missing\":\"drop_rows\"")),
                    "1 row was left out for lack of a feature");
}

/* Each line of search_notes, and nothing else, however the summary wraps it. */
static void test_summary_and_report_show_notes(void **state) {
    const char *const calls[] = {
        "cv_ridge('seals', 'age', 0.3, '[100, 200]')",
        "cv_ridge('SELECT age, sin(rowid * rowid) noise FROM seals', 'age')",
        "cv_ridge('SELECT *, age / 12.0 years, 1 one FROM seals', 'age')"};
    for (size_t i = 0; i < LENGTH(calls); i++) {
        const char *notes = query("SELECT search_notes FROM %s WHERE best", calls[i]);
        const char *summary = on_seals(format(".summary %s", calls[i]),
                                       format(".report %s", get_scratch_path("r.html")));
        assert_string_equal(replace_all(strstr(summary, "\nNote"), "\n          ", " "),
                            format("\nNote      %s\n", replace_all(notes, "\n", "\nNote      ")));
        const char *page = replace_all(read_file(get_scratch_path("r.html")), "&quot;", "\"");
        for (const char *line = notes; line;
             line = strchr(line, '\n') ? strchr(line, '\n') + 1 : nullptr) {
            assert_contains(page, format("<li>%.*s</li>", (int)strcspn(line, "\n"), line));
        }
    }
    assert_contains(on_seals(".summary cv_logistic('seals', 'age > 50', 3, 1, '{\"positive\":0}')"),
                    "probability of the class 0");
}

static void test_inline_latest_and_saved_searches_match(void **state) {
    const char *file = get_scratch_path("kept.db");
    kfold(file, ".import data/seals.csv", "SELECT 1 FROM " SEALS " LIMIT 1", ".keep \"my search\"",
          "DROP TABLE seals");
    for (size_t i = 0; i < LENGTH(VIEWS); i++) {
        const char *expected = on_seals(format("%s " SEALS, VIEWS[i]));
        assert_string_equal(on_seals("CREATE TABLE x AS SELECT mse FROM " SEALS, VIEWS[i]),
                            expected);
        assert_string_equal(kfold(file, format("%s 'my search'", VIEWS[i])), expected);
    }
    query("ATTACH %Q AS file", file);
    assert_matches(
        "SELECT * FROM \"my search\"",
        "SELECT *, mse_se, baseline_mse, train_mse, df, nonzero, aic, bic, at_edge FROM " SEALS, 0);
    assert_rows("600",
                "SELECT count(*) FROM \"my search\", model_coef(model) WHERE scores NOT NULL");
    assert_contains(kfold_fails(file, ".keep 'my search' 'my search'"), "--replace");
    assert_contains(kfold_fails("data/seals.csv", ".keep seals " SEALS " --replace"),
                    "exists; name another");
}

static void test_latest_search_reflects_data_changes(void **state) {
    const char *output =
        on_seals(".summary " SEALS, "DELETE FROM seals WHERE rowid > 20", ".summary");
    assert_contains(strstr(output, "30 used"), "20 used");
}

static void test_reports_usage_errors(void **state) {
    const char *const cases[][2] = {
        {".summary", "no search has run yet"},
        {".summary seals", "not made by .keep"},
        {".summary nope", "no table \"nope\""},
        {".summary cv_folds('seals', 'age')", "is not a search"},
        {".summary cv_ridge('seals', 'age'", "'age'\" is not a search"},
        {".summary cv_ridge('seals', 'agee')", "did you mean \"age\"?"},
        {".plot pathh", "did you mean \"path\"?"},
        {".plot cv " SEALS " --metric rmse_maen", "did you mean \"rmse_mean\"?"},
        {".plot cv " SEALS " --out x.png", ".svg"},
        {".plot cv cv_ridge('seals', 'age', 'loo') --metric rmse_mean", "NULL with this split"},
        {".plot folds cv_ridge('seals', 'age', 'loo_hat')", "no folds of its own"},
        {".plot pairs seals age hart", "did you mean \"heart\"?"},
        {".describe seal", "did you mean \"seals\"?"},
        {".report " SEALS, "must end in .html"}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        assert_contains(kfold_fails("data/seals.csv", cases[i][0]), cases[i][1]);
    }
}

static void test_every_view_supports_every_split_and_grid(void **state) {
    const char *const arguments[] = {
        "'loo'",
        "0.3, 1",
        "5, '[0, 1, 10]'",
        "5, 0",
        "'{\"k\":3,\"time\":\"weight\",\"gap\":1}'",
        "'{\"test\":0.2,\"repeats\":40}'",
        "'{\"column\":\"age\"}', NULL, '{\"metric\":\"mae\",\"where\":\"age > 10\"}'"};
    for (size_t i = 0; i < LENGTH(arguments); i++) {
        const char *output =
            on_seals(format(".summary cv_ridge('seals', 'kidney', %s)", arguments[i]), VIEWS[1],
                     VIEWS[2], VIEWS[3], VIEWS[4], VIEWS[5], ".folds",
                     format(".report %s", get_scratch_path("r.html")));
        assert_null(strstr(output, "nan"));
        assert_null(strstr(read_file(get_scratch_path("r.html")), "nan"));
    }
    on_seals(format(".report %s cv_ridge('seals', 'age', 'loo_hat')", get_scratch_path("r.html")),
             ".plot fit", ".plot splits");
}

static void test_plots_show_data(void **state) {
    const char *cv = on_seals(".plot cv " SEALS " --metric rmse_mean");
    assert_contains(cv, "95% interval");
    assert_contains(cv, "best: lambda 24.77");
    assert_contains(cv, "one SE: lambda 100");
    assert_contains(on_seals(".plot fit " SEALS), "RMSE 16.9, R² 0.729");
    assert_contains(
        on_seals(".plot pairs seals age weight"),
        format("r = %.2f",
               query_number("SELECT (avg(age * weight) - avg(age) * avg(weight)) / "
                            "sqrt((avg(age * age) - pow(avg(age), 2)) * "
                            "(avg(weight * weight) - pow(avg(weight), 2))) FROM seals")));
    const char *halves =
        on_seals(".plot splits cv_ridge('SELECT *, rowid > 15 half FROM seals', 'age', 'half')");
    assert_contains(halves, "1 ┤████");
    assert_contains(halves, "2 ┤····");
}

static void test_folds_lists_rows(void **state) {
    import_reference("seals_folds");
    const char *rows = "SELECT 'fold,row,age' || char(10) || group_concat(fold || ',' || i || ',' "
                       "|| age, char(10)) || char(10) "
                       "FROM (SELECT rowid i, * FROM seals_folds ORDER BY %s)";
    const char *listed = on_seals(
        ".mode csv",
        ".folds cv_ridge('SELECT age, 1 c FROM seals;', 'age', 10, 1, '{\"features\":[\"c\"]}')");
    assert_string_equal(replace_all(replace_all(listed, ",1\n", "\n"), ",c\n", "\n"),
                        query(rows, "rowid"));
    assert_contains(on_seals(".mode csv", ".keep k " SEALS, ".folds k --sort"),
                    "fold,row,age,weight,heart,liver,stomach,kidney\n1,12,46,");
}

static void test_folds_accepts_source_with_comments(void **state) {
    const char *const sources[] = {"/* a */ SELECT * FROM seals; -- b", "SELECT * FROM seals /* b",
                                   "/* a */ \"seals\" -- b"};
    for (size_t i = 0; i < LENGTH(sources); i++) {
        assert_string_equal(on_seals(format(".folds cv_ridge('%s', 'age')", sources[i])),
                            on_seals(".folds cv_ridge('seals', 'age')"));
    }
}

static void test_folds_rejects_changed_source(void **state) {
    const char *const cases[][2] = {
        {"DELETE FROM seals WHERE rowid = 3", "gives 29 rows, not 30"},
        {"INSERT INTO seals SELECT * FROM seals", "gives 60 rows, not 30"},
        {"UPDATE seals SET kidney = rowid % 7", "fall into other folds"},
        {"UPDATE seals SET heart = heart + 1e-9 WHERE rowid = 30",
         "column \"heart\" is not as it was"},
        {"UPDATE seals SET liver = NULL WHERE rowid = 1", "column \"liver\" is not as it was"},
        {"UPDATE seals SET age = iif(rowid = 1, 10, 33) WHERE rowid <= 2",
         "column \"age\" is not as it was"}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        assert_contains(
            kfold_fails("data/seals.csv",
                        ".keep k cv_ridge('seals', 'age', '{\"k\":3,\"group\":\"kidney\"}')",
                        ".folds k", cases[i][0], ".folds k"),
            cases[i][1]);
    }
}

static void test_folds_validates_rows_of_saved_search(void **state) {
    const char *keep = ".keep k cv_ridge('seals', 'age', 3, 1, '{\"where\":\"age > 10\"}')";
    assert_contains(on_seals(keep, "ALTER TABLE seals ADD tag; CREATE INDEX i ON seals(kidney)",
                             "UPDATE seals SET heart = 0 WHERE age = 10", ".mode csv", ".folds k"),
                    ",1,33,27.5,127.7,855.0,338.2,215,\n");
    assert_contains(kfold_fails("data/seals.csv", keep, "UPDATE seals SET rowid = -rowid",
                                ".keep copy k", ".folds copy"),
                    "has changed since the search was kept");
}

static void test_replaces_only_saved_searches(void **state) {
    assert_contains(
        kfold_fails("data/seals.csv", "CREATE TABLE k(kept, best)", ".keep k " SEALS " --replace"),
        "only a kept search can be replaced");
    assert_string_equal(on_seals(".keep k " SEALS, "DELETE FROM k", ".keep k " SEALS " --replace",
                                 ".summary main.k"),
                        on_seals(".summary " SEALS));
}

static void test_omits_undefined_r2(void **state) {
    const char *plot = on_seals(
        ".plot fit cv_ridge('SELECT iif(rowid > 15, 1, age) y, weight, rowid t FROM seals', "
        "'y', '{\"test\":0.2,\"time\":\"t\"}')");
    assert_contains(plot, "RMSE");
    assert_null(strstr(plot, "R²"));
}

static void test_saved_search_executes_no_stored_sql(void **state) {
    const char *const changes[] = {
        "kept = json_set(kept, '$.about[1][2]', 'SELECT *, (SELECT count(*) FROM pragma_optimize) "
        "FROM seals')",
        "model = json_set(model, '$.search.options.where', '1 IN pragma_optimize')"};
    for (size_t i = 0; i < LENGTH(changes); i++) {
        const char *output =
            kfold_fails("data/seals.csv", ".keep k " SEALS, format("UPDATE k SET %s", changes[i]),
                        ".summary k", ".plot fit k", ".folds k");
        assert_contains(output, "perfect prediction");
        assert_contains(output, "you trust");
    }
    assert_contains(kfold_fails("data/seals.csv", ".keep k " SEALS,
                                "UPDATE k SET kept = json_set(kept, '$.format', 2)", ".summary k"),
                    "upgrade kfold");
    assert_contains(
        kfold_fails("data/seals.csv", ".keep k " SEALS, "DELETE FROM k WHERE best", ".summary k"),
        "damaged");
}

/* Kept by the first version that wrote the format. The file must never change. */
static void test_opens_search_fixture(void **state) {
    const char *output =
        kfold(":memory:", ".read tests/fixtures/format1/kept.sql", ".summary kept", ".plot cv kept",
              ".plot folds kept", ".plot path kept", ".plot fit kept", ".plot splits kept",
              format(".report %s kept", get_scratch_path("r.html")));
    assert_contains(output, "24.7708 │  286.189");
    assert_contains(output, "30 rows");
    assert_contains(
        on_seals(".read tests/fixtures/format1/kept.sql", ".mode csv", ".folds kept"),
        "values may have changed.\nfold,row,age,weight,heart,liver,stomach,kidney\n10,1,33,");
}

/* Release 0.1.0 stored no notes, and its summary worked out these. */
static void test_search_saved_without_notes_shows_warnings(void **state) {
    const char *summary =
        kfold(":memory:", ".read tests/fixtures/format1/kept_warnings.sql", ".summary kept");
    const char *const parts[] = {"3 rows were left out for lack of a target",
                                 "1 rows were left out for lack of a feature",
                                 "\"one\" was skipped",
                                 "probably leaks the target; check first \"years\"",
                                 "\"place\" only counts the rows",
                                 "tuned on the only test set"};
    for (size_t i = 0; i < LENGTH(parts); i++) {
        assert_contains(replace_all(summary, "\n          ", " "), parts[i]);
    }
}

static void test_folds_applies_where_like_search(void **state) {
    const char *const sources[] = {"t", "SELECT * FROM t"};
    for (size_t i = 0; i < LENGTH(sources); i++) {
        const char *listed = kfold(
            "CREATE TABLE t(y, x TEXT); INSERT INTO t VALUES (1, 9), (2, 'few'), (4, 100), (3, "
            "10), (7, '$20')",
            ".mode csv",
            format(".folds cv_ridge(%Q, 'y', 3, 1, '{\"where\":\"x > 9\"}')", sources[i]));
        assert_contains(listed, ",1,4,100\n");
        assert_contains(listed, ",2,3,10\n");
        assert_contains(listed, ",3,7,$20\n");
    }
}

/* Stored searches hold digests. This one is from libxxhash: XXH64 of each value, a number as 8
 * big-endian bytes, seeded with the hash so far plus SQLite's code for the value's type. */
static void test_digests_are_stable(void **state) {
    assert_contains(kfold("SELECT kfold_digest(column1) FROM (VALUES (1), (2.5), ('a'), (NULL))"),
                    "b30af42135711200");
}

static void test_describe_parses_values_like_search(void **state) {
    assert_string_equal(kfold(".mode csv",
                              "CREATE TABLE t(a TEXT, b, c, d); INSERT INTO t VALUES ('1', 'x', "
                              "'2020-01-01', NULL), ('NA', 'y', '2020-01-05', NULL), "
                              "('3', 'x', '2020-01-03', NULL), ('2', NULL, '?', NULL)",
                              ".describe t"),
                        "column,type,missing,distinct,mean,sd,min,max,histogram\n"
                        "a,integer,1,3,2,1,1,3,█     █    █\n"
                        "b,text,1,2,,,x,y,█▄\n"
                        "c,date,1,3,,2,2020-01-01,2020-01-05,█     █    █\n"
                        "d,empty,4,0,,,,,\"\"\n");
    assert_string_equal(
        kfold(".mode csv", ".headers off",
              "CREATE TABLE t(a, b, c, d, e); INSERT INTO t VALUES ('1,5 kg', '1.000', "
              "'02139', 'Oak', '01/02/2020'), ('2,5 kg', '3.000', '10001', 'OAK', "
              "'03/02/2020'), ('None', '2.000', '10001', 'ash', NULL)",
              ".describe t"),
        "a,real,1,2,2,0.7071067811865476,1.5,2.5,█          █\n"
        "b,integer,0,3,2000,1000,1000,3000,█     █    █\n"
        "c,text,0,2,,,02139,10001,█▄\n"
        "d,text,0,2,,,OAK,ash,█▄\n"
        "e,ambiguous,1,2,,,01/02/2020,03/02/2020,██\n");
}

/* Column i holds the remainders of 0 to 99 modulo i, and the columns span three batches. */
static void test_describe_profiles_every_column_of_wide_table(void **state) {
    constexpr int COLUMN_COUNT = 65;
    const char *columns = "value";
    for (int i = 2; i <= COLUMN_COUNT; i++) {
        columns = format("%s, value %% %d AS c%d", columns, i, i);
    }
    const char *described = kfold(
        ".mode csv", format("CREATE TABLE t AS SELECT %s FROM generate_series(0, 99)", columns),
        ".describe t");
    for (int i = 2; i <= COLUMN_COUNT; i++) {
        assert_contains(described, format("\nc%d,integer,0,%d,", i, i));
        assert_contains(described, format(",0,%d,", i - 1));
    }
}

static void test_saved_search_cannot_supply_sql(void **state) {
    assert_string_equal(
        on_seals(".keep k " SEALS, "ALTER TABLE k ADD folds_sql DEFAULT '3'", ".folds k"),
        on_seals(".folds " SEALS));
}

static void test_commands_resolve_table_names_like_search(void **state) {
    const char *described = on_seals(".describe seals");
    const char *folds = on_seals(".folds cv_ridge('seals', 'age')");
    const char *const names[] = {"SEALS", "main.seals", "[seals]", "main.\"seals\""};
    for (size_t i = 0; i < LENGTH(names); i++) {
        assert_string_equal(on_seals(format(".describe %s", names[i])), described);
        assert_string_equal(on_seals(format(".keep k cv_ridge('%s', 'age')", names[i]), ".folds k"),
                            folds);
    }
    assert_contains(on_seals(".describe sqlite_schema"), "rootpage");
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_summary_matches_reference_metrics),
        SQL_TEST(test_summary_accounts_for_rows_and_columns),
        SQL_TEST(test_summary_and_report_show_notes),
        SQL_TEST(test_inline_latest_and_saved_searches_match),
        SQL_TEST(test_latest_search_reflects_data_changes),
        SQL_TEST(test_reports_usage_errors),
        SQL_TEST(test_every_view_supports_every_split_and_grid),
        SQL_TEST(test_plots_show_data),
        SQL_TEST(test_folds_lists_rows),
        SQL_TEST(test_folds_applies_where_like_search),
        SQL_TEST(test_search_saved_without_notes_shows_warnings),
        SQL_TEST(test_folds_accepts_source_with_comments),
        SQL_TEST(test_folds_rejects_changed_source),
        SQL_TEST(test_folds_validates_rows_of_saved_search),
        SQL_TEST(test_replaces_only_saved_searches),
        SQL_TEST(test_omits_undefined_r2),
        SQL_TEST(test_describe_profiles_every_column_of_wide_table),
        SQL_TEST(test_saved_search_cannot_supply_sql),
        SQL_TEST(test_saved_search_executes_no_stored_sql),
        SQL_TEST(test_opens_search_fixture),
        SQL_TEST(test_digests_are_stable),
        SQL_TEST(test_commands_resolve_table_names_like_search),
        SQL_TEST(test_describe_parses_values_like_search),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
