/* Comparisons and stored models in the shell, and the findings that a report opens with. Expected
 * figures are worked out here, from the extension's rows. */
#include "support/repl.h"

#define COMPARE "cv_compare('seals', 'age', 5, '[\"ridge\", \"lasso\"]')"
#define OLD "cv_logistic('seals', 'age > 50', 5, 0.1)"
#define on_seals(...) skip_import_report(kfold("data/seals.csv", __VA_ARGS__))

/* The page, with its quotes unescaped and its tables' cells divided by bars. */
static const char *get_page_text() {
    const char *page = replace_all(read_file(get_scratch_path("r.html")), "&quot;", "\"");
    return replace_all(page, "</td>\n<td class=\"figure\">", "|");
}

static const char *generate_report(const char *search) {
    on_seals(format(".report %s %s", get_scratch_path("r.html"), search));
    return get_page_text();
}

/* The line of the text that has this part. */
static const char *find_line(const char *text, const char *part) {
    assert_contains(text, part);
    const char *start = strstr(text, part);
    while (start > text && start[-1] != '\n') {
        start--;
    }
    return format("%.*s", (int)strcspn(start, "\n"), start);
}

static int count_matches(const char *text, const char *part) {
    return (int)((strlen(text) - strlen(replace_all(text, part, ""))) / strlen(part));
}

static void assert_in_order(const char *text, const char *const *parts, size_t count) {
    for (size_t i = 0; i < count; i++) {
        assert_contains(text, parts[i]);
        text = strstr(text, parts[i]);
    }
}

static void test_summary_ranks_candidates(void **state) {
    const char *summary = on_seals(".summary " COMPARE);
    const char *const rows[][3] = {{"ridge", "│ Ridge", "│ best"},
                                   {"lasso", "│ Lasso", "│ not clearly worse"},
                                   {"baseline", "│ baseline", "│ clearly worse"}};
    query("CREATE TABLE tried AS SELECT * FROM " COMPARE);
    assert_rows("ridge|0\nlasso|0\nbaseline|1", "SELECT name, gap_lo > 0 FROM tried");
    for (size_t i = 0; i < LENGTH(rows); i++) {
        const char *line = find_line(summary, rows[i][1]);
        assert_contains(line, rows[i][2]);
        assert_contains(
            line, query("SELECT printf('%%.4f', rmse) FROM tried WHERE name = %Q", rows[i][0]));
    }
    assert_contains(summary, "Ridge did best.\nIts lead over Lasso could be chance.\n"
                             "It is clearly better than the baseline.");
}

static void test_summary_reports_consistent_lead_with_wide_interval(void **state) {
    assert_contains(
        on_seals(".summary cv_compare('SELECT weight, weight + age + 9000 * (rowid = 1) x, "
                 "weight + 9000 * (rowid = 1) y FROM seals', 'y', 5, 'ridge')"),
        "could be chance.\nIt did beat the baseline in all 5 folds.");
}

static void test_summary_reports_failed_and_uninformative_models(void **state) {
    assert_contains(on_seals(".summary cv_compare('SELECT age - 20 y, heart FROM seals', 'y', 5, "
                             "'[\"ridge\", \"poisson\"]')"),
                    "The candidate \"poisson\" could not be fitted");
    assert_contains(on_seals(".summary cv_compare('SELECT age, sin(rowid * rowid) x FROM seals', "
                             "'age', 5, '[{\"learner\":\"ridge\", \"grid\":0}]')"),
                    "no model is worth using");
    assert_contains(on_seals(".summary cv_compare('seals', 'age', 0.3, '[\"ridge\"]')"),
                    "One split cannot show");
}

/* Ridge fits the trend in a, and trees the step in b. */
static void test_describes_a_winning_ensemble(void **state) {
    const char *file = get_scratch_path("ensemble.db");
    kfold(
        file,
        "CREATE TABLE t AS SELECT a, nullif(b, 0) b, a + (abs(b) < 0.5) y FROM (SELECT "
        "5 * sin(value * value) a, iif(value % 50, sin(value), 0) b FROM generate_series(1, 400))",
        ".keep k cv_compare('t', 'y', 10, '[\"ridge\", {\"learner\":\"boost\", \"grid\":"
        "{\"trees\":6, \"depth\":2, \"rate\":1}}, \"svr\", \"ensemble\"]', "
        "'{\"kernel\":\"linear\"}')",
        "DROP TABLE t");
    const char *summary = kfold(file, ".summary k");
    assert_contains(summary, "the ensemble did best");
    assert_contains(summary, "single learner is SVR; the ensemble is clearly better.");
    assert_contains(find_line(summary, "Model  "), "Ensemble, with the weights ridge 0.");
    assert_contains(find_line(summary, "Missing  "), "filled, except in trees");
    assert_contains(kfold(file, ".plot importance k", ".plot fit k"), "(Ensemble: y in t)");
    kfold(file, format(".report %s k", get_scratch_path("r.html")));
    assert_contains(get_page_text(), "The model (Ensemble) predicts y");
    assert_contains(on_seals(".summary cv_compare('seals', 'age', 5, '[\"ridge\", \"ensemble\"]')"),
                    "The best single learner is Ridge; the ensemble is no better.");
}

static void test_saved_comparison_is_independent_of_source(void **state) {
    const char *const calls[] = {COMPARE, "cv_compare('seals', 'age > 50', 3, '[\"logistic\"]')"};
    const char *const views[] = {".summary", ".plot compare", ".plot importance", ".plot fit",
                                 ".plot splits"};
    for (size_t i = 0; i < LENGTH(calls); i++) {
        const char *file = get_scratch_path(format("kept%d.db", (int)i));
        kfold(file, ".import data/seals.csv", format("SELECT 1 FROM %s LIMIT 1", calls[i]),
              ".keep k", ".folds k", "DROP TABLE seals");
        for (size_t j = 0; j < LENGTH(views); j++) {
            assert_string_equal(kfold(file, format("%s k", views[j])),
                                on_seals(format("%s %s", views[j], calls[i])));
        }
        const char *expected = generate_report(calls[i]);
        kfold(file, format(".report %s k", get_scratch_path("r.html")));
        assert_string_equal(get_page_text(), expected);
    }
    query("ATTACH %Q AS file", get_scratch_path("kept0.db"));
    assert_same_rows("SELECT name, loss, gap_lo, model, scores FROM k",
                     "SELECT name, loss, gap_lo, model, scores FROM " COMPARE);
    /* Release 0.1.0 takes a table for a kept search only if it has this column. */
    assert_rows("0", "SELECT count(*) FROM pragma_table_info('k') WHERE name = 'at_edge'");
}

/* Kept by the first version that could. The file must never change. */
static void test_opens_comparison_fixture(void **state) {
    const char *path = "tests/fixtures/format2/kept_comparison.sql";
    const char *output = kfold(":memory:", format(".read %s", path), ".summary kept",
                               ".plot compare kept", ".plot importance kept", ".plot fit kept",
                               format(".report %s kept", get_scratch_path("r.html")));
    assert_contains(
        find_line(output, "│ Ridge"),
        query("SELECT printf('%%.4f', rmse) FROM cv_ridge('seals', 'ln(age)', 3, 0.1)"));
    assert_contains(output, "kidney ┤");
    assert_contains(get_page_text(), "In the units of age");
}

static void test_rejects_corrupt_comparison(void **state) {
    const char *const changes[] = {"DELETE FROM k WHERE best", "UPDATE k SET model = NULL",
                                   "UPDATE k SET gap = NULL", "UPDATE k SET params = '{}'"};
    for (size_t i = 0; i < LENGTH(changes); i++) {
        assert_contains(kfold_fails("data/seals.csv", ".keep k " COMPARE, changes[i],
                                    format(".report %s k", get_scratch_path("r.html"))),
                        "keep it again");
    }
}

static void test_summarizes_stored_model(void **state) {
    const char *summary = on_seals("CREATE TABLE fit AS SELECT best, rmse, model FROM "
                                   "cv_ridge('seals', 'age', 10, grid_log(1e10, 1e-2, 100))",
                                   "DROP TABLE seals", ".summary fit");
    const char *const parts[] = {"Ridge: age in seals",
                                 "a number, with a range",
                                 "weight, heart, liver, stomach, kidney",
                                 "lambda 24.77",
                                 "rmse 16.92",
                                 "│ kidney"};
    assert_in_order(summary, parts, LENGTH(parts));
    assert_null(strstr(summary, "several"));
    assert_contains(on_seals("CREATE TABLE fit AS SELECT model FROM " OLD " UNION ALL "
                             "SELECT model FROM " OLD,
                             ".summary fit"),
                    "the classes 0, 1\n");
    assert_contains(kfold_fails("CREATE TABLE fit(model)", ".summary fit"), "is empty");
    assert_contains(kfold_fails("CREATE TABLE cars AS SELECT 'Ka' model", ".summary cars"),
                    "model");
}

static void test_summarizes_every_model_format(void **state) {
    const char *const names[] = {"format1/ridge", "format1/logistic",    "format1/rbf",
                                 "format2/trees", "format2/multinomial", "format2/poisson"};
    for (size_t i = 0; i < LENGTH(names); i++) {
        const char *model = read_file(format("tests/fixtures/%s.json", names[i]));
        const char *summary =
            kfold(format("CREATE TABLE m AS SELECT %Q AS model", model), ".summary m");
        assert_contains(summary,
                        query("SELECT ': ' || json_extract(%Q, '$.search.target')", model));
        assert_contains(find_line(summary, "Features"),
                        query("SELECT json_extract(%Q, '$.features[1].name')", model));
        bool is_linear = !strstr(names[i], "rbf") && !strstr(names[i], "trees");
        assert_int_equal(strstr(summary, "largest coefficients") != nullptr, is_linear);
    }
}

static void test_bar_lengths_match_importance(void **state) {
    const char *plot = on_seals(".plot importance cv_ridge('seals', 'age', 5, 1)");
    query("CREATE TABLE shares AS SELECT feature, share FROM cv_ridge('seals', 'age', 5, 1) s, "
          "cv_importance(s.model, 'seals')");
    double longest = 0, largest = query_number("SELECT max(share) FROM shares");
    for (int row = 1; row <= 5; row++) {
        const char *name = query("SELECT feature || ' ┤' FROM shares WHERE rowid = %d", row);
        int length = count_matches(find_line(plot, name), "█");
        longest = fmax(longest, length);
        double share = query_number("SELECT max(0, share) FROM shares WHERE rowid = %d", row);
        assert_true(fabs(length - longest * share / largest) <= 1);
    }
    assert_true(longest > 50);
}

static void test_plots_interval_of_each_loss_difference(void **state) {
    const char *plot = on_seals(".plot compare " COMPARE);
    assert_contains(plot, "% more squared error than the best");
    const char *best = find_line(plot, "Ridge ┤"), *next = find_line(plot, "Lasso ┤");
    assert_int_equal(count_matches(best, "⠤"), 0);
    assert_contains(next, "⠤◆⠤");
    assert_contains(on_seals(".plot compare cv_compare('seals', 'age', 0.3, '[\"ridge\"]')"),
                    "One split gives no intervals");
}

/* At the threshold 0 all rows are flagged, so recall is 1, and F1 lies between it and precision. */
static void test_labels_each_threshold_curve(void **state) {
    const char *const parts[] = {"probability of \"1\"", "\nshare\n", "recall ", "f1 ",
                                 "precision "};
    assert_in_order(on_seals(".plot thresholds " OLD), parts, LENGTH(parts));
}

static void test_reports_why_plot_is_inapplicable(void **state) {
    const char *const cases[][2] = {
        {".plot compare cv_ridge('seals', 'age')", "requires a cv_compare result"},
        {".plot cv " COMPARE, "use .plot compare"},
        {".plot thresholds " COMPARE, "thresholds are for classes"},
        {".plot thresholds cv_logistic('SELECT rowid % 3 c, age FROM seals', 'c', 3, 1)",
         "option positive"},
        {".plot importance cv_ridge('seals', 'age', 'loo_hat')", "has no importance"}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        assert_contains(kfold_fails("data/seals.csv", cases[i][0]), cases[i][1]);
    }
}

static const char *forecast_plot(int days) {
    return kfold(format("CREATE TABLE t AS SELECT date('2023-12-20', value || ' days') day, "
                        "value + sin(value * value) + 99 * (value = 30) y "
                        "FROM generate_series(0, %d)",
                        days),
                 ".plot fit cv_ridge('t', 'y', '{\"k\":4,\"time\":\"day\"}', 0)");
}

static void test_plots_time_split_chronologically(void **state) {
    const char *days = forecast_plot(40);
    assert_contains(days, "Observed and predicted over time");
    assert_contains(find_line(days, "×"), "2024-01-19"); /* 30 days on */
    assert_contains(strstr(days, "┬"), " 2024-01-");
    const char *const months[] = {"┬", "Jul 2024", "Jan 2025", "Jul 2025"};
    assert_in_order(forecast_plot(700), months, LENGTH(months));
    assert_contains(forecast_plot(3000), "mean observed");
}

/* The five misses are predicted alike, so most share a row, where only the first has room. */
static void test_points_do_not_overlap_labels(void **state) {
    const char *plot = kfold("CREATE TABLE t AS SELECT iif(value > 200, 100, value) x, "
                             "iif(value > 200, 140 + 12 * (value - 200), value) y "
                             "FROM generate_series(1, 205)",
                             ".plot fit cv_ridge('t', 'y', 'loo', 0)");
    assert_int_equal(count_matches(plot, "×"), 5);
    assert_contains(plot, "row 201 ×");
}

static void test_report_starts_with_conclusion(void **state) {
    query("CREATE TABLE held AS SELECT p.* FROM " COMPARE " c, cv_predict(c.model, 'seals') p "
          "WHERE best");
    const char *const parts[] = {
        "<h1>Predicting age in seals",
        "from 5 columns. It was tested on 30 rows",
        query("SELECT printf('(RMSE) should be about %%.1f, against', corrected_rmse) FROM " COMPARE
              " WHERE best"),
        "for always guessing the mean",
        query("SELECT printf('misses by %%.1f on', avg(abs(observed - predicted))) FROM held"),
        "What matters most",
        "Predicted against observed",
        query("SELECT printf('row %%d|%%d|', row_id, observed) FROM held "
              "ORDER BY abs(observed - predicted) DESC LIMIT 1"),
        "The models that were tried",
        "How it was fitted"};
    assert_in_order(generate_report(COMPARE), parts, LENGTH(parts));
}

static void test_summary_leads_with_corrected_score(void **state) {
    const char *const searches[] = {COMPARE, "cv_ridge('seals', 'age')"};
    for (size_t i = 0; i < LENGTH(searches); i++) {
        assert_contains(strchr(on_seals(format(".summary %s", searches[i])), '\n') + 1,
                        query("SELECT printf('On new rows, expect rmse %%.4g', corrected_rmse) "
                              "FROM %s WHERE best",
                              searches[i]));
    }
}

static void test_report_describes_the_rare_class(void **state) {
    const char *const labels[][2] = {{"bad", "good"}, {"no", "yes"}};
    for (size_t i = 0; i < LENGTH(labels); i++) {
        const char *search = format("cv_logistic('seals', %Q, 3, 100)",
                                    format("iif(rowid %% 10, %Q, %Q)", labels[i][1], labels[i][0]));
        assert_non_null(strstr(generate_report(search), "It finds"));
        const char *expected = format("It finds 0%% of the rows that are \"%s\"", labels[i][0]);
        assert_memory_equal(strstr(get_page_text(), "It finds"), expected, strlen(expected));
    }
}

static void test_report_keeps_routine_notes_out_of_warnings(void **state) {
    const char *page = generate_report("cv_ridge('SELECT rowid id, * FROM seals', 'age')");
    assert_null(strstr(page, "<ul class=\"notes\">"));
    assert_contains(strstr(page, "How it was fitted"), "The column \"id\" was skipped");
}

static void test_reports_log_target_errors_in_original_units(void **state) {
    const char *search = "cv_ridge('seals', 'ln(age)', 5, 0.1)";
    query("CREATE TABLE e AS SELECT age, age - exp(predicted) AS error FROM %s s, "
          "cv_predict(s.model, 'seals') JOIN seals ON seals.rowid = row_id",
          search);
    assert_contains(
        generate_report(search),
        query("SELECT printf('In the units of age, it misses by %%.1f on average, "
              "with a root mean squared error (RMSE) of %%.0f and an R² of %%.2f', "
              "avg(abs(error)), sqrt(avg(error * error)), "
              "1 - avg(error * error) / (avg(age * age) - avg(age) * avg(age))) FROM e"));
    assert_null(strstr(generate_report("cv_ridge('seals', 'ln(age) + 1', 5, 1)"), "In the units"));
}

static void test_confusion_matrix_counts_held_out_rows(void **state) {
    query("CREATE TABLE held AS SELECT observed o, predicted > 0.5 p FROM " OLD " s, "
          "cv_predict(s.model, 'seals')");
    const char *page = generate_report(OLD);
    for (int class = 0; class < 2; class++) {
        assert_contains(page, query("SELECT printf('<td>%%d|%%d|%%d|', o, sum(NOT p), sum(p)) "
                                    "FROM held WHERE o = %d",
                                    class));
    }
    assert_contains(page, query("SELECT printf('right for %%.1f%%%% of the rows', "
                                "100 * avg(o = p)) FROM held"));
    assert_contains(page, "for always answering the commonest class");
    assert_contains(page, query("SELECT printf('finds %%.0f%%%% of the rows that are \"1\"', "
                                "100 * avg(p)) FROM held WHERE o"));
}

/* The name is of a column, a class, a key, a time, a target and a candidate in turn. */
static void test_escapes_markup_in_names(void **state) {
    const char *name = "<b>'\"%s\x1b[2J";
    const char *const cases[][4] = {
        {"SELECT age, heart \"%w\" FROM seals", "age", "3", nullptr},
        {"SELECT iif(0 + age > 50, %Q, '!') c, heart FROM seals", "c", "3", nullptr},
        {"SELECT age, heart, %Q || rowid k FROM seals", "age", "3", "{\"key\":\"k\"}"},
        {"SELECT age, heart, rowid \"%w\" FROM seals", "age",
         query("SELECT json_object('k', 2, 'time', %Q)", name), nullptr},
        {"SELECT age \"%w\", heart FROM seals", format("ln(\"%w\")", name), "3", nullptr}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        const char *learners = query("SELECT json_array(json_object('learner', %Q, 'name', %Q))",
                                     i == 1 ? "logistic" : "ridge", name);
        const char *output =
            on_seals(format("CREATE TABLE t AS %s", format(cases[i][0], name)),
                     format(".keep k cv_compare('t', %Q, %Q, %Q, %Q)", cases[i][1], cases[i][2],
                            learners, cases[i][3]),
                     ".summary k", ".plot compare k", ".plot importance k", ".plot fit k",
                     i == 1 ? ".plot thresholds k" : ".plot splits k",
                     "CREATE TABLE m AS SELECT model FROM k", ".summary m",
                     format(".report %s k", get_scratch_path("r.html")));
        assert_contains(output, "<b>'\"%s\\x1b[2J");
        assert_null(strchr(output, '\x1b'));
        assert_contains(get_page_text(), "&lt;b&gt;&#39;\"%s\\x1b[2J");
        assert_null(strstr(get_page_text(), "<b>"));
        assert_null(strchr(get_page_text(), '\x1b'));
    }
}

int main() {
    const struct CMUnitTest tests[] = {
        SQL_TEST(test_summary_ranks_candidates),
        SQL_TEST(test_describes_a_winning_ensemble),
        SQL_TEST(test_summary_reports_consistent_lead_with_wide_interval),
        SQL_TEST(test_summary_reports_failed_and_uninformative_models),
        SQL_TEST(test_saved_comparison_is_independent_of_source),
        SQL_TEST(test_opens_comparison_fixture),
        SQL_TEST(test_rejects_corrupt_comparison),
        SQL_TEST(test_summarizes_stored_model),
        SQL_TEST(test_summarizes_every_model_format),
        SQL_TEST(test_bar_lengths_match_importance),
        SQL_TEST(test_plots_interval_of_each_loss_difference),
        SQL_TEST(test_labels_each_threshold_curve),
        SQL_TEST(test_reports_why_plot_is_inapplicable),
        SQL_TEST(test_plots_time_split_chronologically),
        SQL_TEST(test_points_do_not_overlap_labels),
        SQL_TEST(test_report_starts_with_conclusion),
        SQL_TEST(test_summary_leads_with_corrected_score),
        SQL_TEST(test_report_describes_the_rare_class),
        SQL_TEST(test_report_keeps_routine_notes_out_of_warnings),
        SQL_TEST(test_reports_log_target_errors_in_original_units),
        SQL_TEST(test_confusion_matrix_counts_held_out_rows),
        SQL_TEST(test_escapes_markup_in_names),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
