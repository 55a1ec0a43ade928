/* .report: a self-contained HTML page with no scripts. */
#include "commands/command.h"
#include "plots/plots.h"
#include "results/comparison.h"
#include "results/findings.h"
#include "results/summary.h"
#include "shell/file_checks.h"
#include "util/numeric.h"
#include "view/html.h"
#include "view/numbers.h"

static const char HEAD[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" "
    "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
    "<style>\n"
    "body { font: 15px/1.5 Helvetica, Arial, sans-serif; color: #222 }\n"
    "body { max-width: 780px; margin: 2em auto; padding: 0 1em }\n"
    "h1 { font-size: 1.7em; line-height: 1.2 } h2 { font-size: 1.2em; margin-top: 2em }\n"
    "h1, p, li, dd, pre { overflow-wrap: anywhere }\n"
    "dl { display: grid; grid-template-columns: max-content 1fr; gap: .2em 1.5em }\n"
    "dt, .note { color: #666 } dd { margin: 0 }\n"
    ".answer { font-size: 1.1em }\n"
    ".notes { border-left: 4px solid #e69f00; background: #fdf8ec; padding: .6em 1em .6em 2em }\n"
    ".table { overflow-x: auto } table { border-collapse: collapse; font-size: 14px }\n"
    "th, td { padding: .2em .7em; text-align: left; border-bottom: 1px solid #e4e4e4 }\n"
    "th { border-color: #888 }\n"
    ".number, .figure { text-align: right; font-variant-numeric: tabular-nums }\n"
    ".number { white-space: pre; font-family: ui-monospace, monospace; font-size: 13px }\n"
    "figure { margin: 1.5em 0; break-inside: avoid } svg { max-width: 100%; height: auto }\n"
    "summary { cursor: pointer; margin: .5em 0 }\n"
    "pre { background: #f5f5f5; padding: 1em; white-space: pre-wrap }\n"
    ".narrow { display: none }\n"
    "@media (max-width: 600px) {\n"
    "  .wide { display: none } .narrow { display: block; margin: 1em -1em }\n"
    "  th, td { padding: .2em .4em }\n"
    "}\n"
    "</style>\n";

constexpr int MAX_FOLDS_LISTED = 200;

/* Fallible steps run before the file is opened. A chart is NULL where it does not apply. */
typedef struct {
    const SearchResults *results;
    Summary summary;
    Chart *compare, *importance, *fit, *thresholds, *cv, *path, *folds, *splits;
} Report;

static bool build_report(const SearchResults *results, Report *report) {
    bool has_grid = !results->is_comparison,
         has_folds = rows_get_flag(results->best, 0, "has_folds");
    const struct {
        Chart **chart;
        const PlotKind *kind;
        bool applies;
    } charts[] = {
        {&report->compare, &PLOT_COMPARE, results->is_comparison},
        {&report->importance, &PLOT_IMPORTANCE, results_has_rows(results, "importance")},
        {&report->fit, &PLOT_FIT, true},
        {&report->thresholds, &PLOT_THRESHOLDS, results_has_rows(results, "thresholds")},
        {&report->cv, &PLOT_CV, has_grid},
        {&report->path, &PLOT_PATH, has_grid && !results->is_staged && has_coefficients(results)},
        {&report->folds, &PLOT_FOLDS, has_grid && has_folds},
        {&report->splits, &PLOT_SPLITS,
         has_folds && results_has_rows(results, "splits WHERE fold > 0")}};
    report->results = results;
    for (size_t i = 0; i < COUNT_OF(charts); i++) {
        *charts[i].chart =
            charts[i].applies ? plot_search(charts[i].kind, results, nullptr) : nullptr;
    }
    return summarise_search(results, &report->summary);
}

/* Returns whether `note`, a line of search_notes, is informational and not a warning. */
static bool is_routine_note(const char *note) {
    static const char *const patterns[] = {
        "The column \"*\" was skipped, as it is an identifier: *; name it in features to use it.",
        "The column \"*\" was skipped, as it is an identifier: over 2,000 levels.",
        "The column \"*\" was skipped, as it is constant.",
        "The column \"*\" was skipped, as it is empty.",
        "In all * columns were skipped*",
        "[0-9]* left out for lack of a target.",
        "[0-9]* left out for having weight 0.",
        "The folds are stratified*"};
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        if (sqlite3_strglob(patterns[i], note) == 0) {
            return true;
        }
    }
    return false;
}

/* Writes either the routine notes or the warnings. */
static void write_notes(FILE *file, const Notes *notes, bool is_routine) {
    size_t count = 0;
    for (size_t i = 0; i < notes->count; i++) {
        if (is_routine_note(notes->texts[i]) == is_routine) {
            put(file, count++      ? ""
                      : is_routine ? "<ul class=\"note\">\n"
                                   : "<ul class=\"notes\">\n");
            write_element(file, "li", "", notes->texts[i]);
        }
    }
    put(file, count ? "</ul>\n" : "");
}

static void write_answer(FILE *file, const Report *report, Arena *arena) {
    Notes answer = {.arena = arena};
    findings_add_answer(report->results, &answer);
    const Notes *conclusion = &report->summary.conclusion;
    for (size_t i = 0; i < answer.count; i++) {
        write_element(file, "p", " class=\"answer\"", answer.texts[i]);
    }
    for (size_t i = 0; i < conclusion->count; i++) {
        put(file, i ? " " : "<p class=\"answer\">");
        put_markup(file, conclusion->texts[i]);
        put(file, i + 1 < conclusion->count ? "" : "</p>\n");
    }
    write_notes(file, &report->summary.notes, false);
}

static void write_findings(FILE *file, const Report *report, Arena *arena) {
    const SearchResults *results = report->results;
    if (report->importance) {
        put(file, "<h2>What matters most</h2>\n");
        write_html_chart(file, report->importance, arena);
        put(file, "<p class=\"note\">This is what the model uses, which need not be a cause. "
                  "Columns that say the same thing share their importance.</p>\n");
    }
    put(file, "<h2>Where it is right and wrong</h2>\n");
    const Rows *confusion = findings_query_confusion(results);
    if (confusion->count) {
        write_html_table(file, confusion, HEADLINE_DIGITS, arena);
        put(file,
            "<p class=\"note\">Counts of held-out rows, each given its likeliest class.</p>\n");
    }
    write_html_chart(file, report->thresholds, arena);
    write_html_chart(file, report->fit, arena);
    write_html_table(file, findings_query_largest_errors(results), PROSE_DIGITS, arena);
    if (report->compare) {
        const char *columns =
            results->has_classes
                ? "100 * accuracy AS \"% right\", auc_mean AS AUC, loss AS \"log loss\""
                : "mae AS \"average miss\", rmse AS RMSE, round(r2, 3) AS \"R²\"";
        put(file, "<h2>The models that were tried</h2>\n");
        write_html_table(file, comparison_query_candidates(results, columns), HEADLINE_DIGITS,
                         arena);
        put(file, "<p class=\"note\">All were tested on the same rows, and are ranked by ");
        put_markup(file, comparison_describe_metric(results));
        put(file, ". The best one&#39;s score is a little flattered by its being picked. "
                  "The baseline ignores the columns.</p>\n");
        write_html_chart(file, report->compare, arena);
    }
}

static void write_method(FILE *file, const Report *report, Arena *arena) {
    const Summary *summary = &report->summary;
    put(file, "<h2>How it was fitted and tested</h2>\n<dl>\n");
    for (size_t i = 0; i < summary->fact_count; i++) {
        write_element(file, "dt", "", summary->facts[i].label);
        write_element(file, "dd", "", summary->facts[i].text);
    }
    put(file, "</dl>\n");
    write_notes(file, &summary->notes, true);
    if (!report->compare) {
        write_html_table(file, summary->points, PROSE_DIGITS, arena);
        write_element(file, "p", " class=\"note\"", summary->points_note);
    }
    write_html_chart(file, report->cv, arena);
    write_html_chart(file, report->path, arena);
    write_html_chart(file, report->folds, arena);
    write_html_chart(file, report->splits, arena);
}

static void write_details(FILE *file, const char *title, const Rows *rows, Arena *arena) {
    if (rows && rows->count) {
        put_format(file, "<details>\n<summary>%s</summary>\n", title);
        write_html_table(file, rows, 0, arena);
        put(file, "</details>\n");
    }
}

static void write_tables(FILE *file, const Report *report, Arena *arena) {
    const SearchResults *results = report->results;
    const Rows *lists = results_query(
        results,
        "SELECT (SELECT group_concat(printf('\"%%w\"', name)) FROM pragma_table_info('search') "
        "WHERE name NOT IN ('model', 'scores', 'params', 'search_notes', 'df', 'aic', 'bic') "
        "AND name NOT GLOB 'train_*') AS grid_columns, "
        "(SELECT group_concat(printf('s.\"%%w\"', key)) FROM json_each(scores, '$[0]')) "
        "AS fold_columns FROM search WHERE best");
    put(file, "<h2>Tables</h2>\n");
    write_details(file, "Each column's importance",
                  results_query(results, "SELECT * FROM importance"), arena);
    write_details(file, "The largest coefficients", report->summary.coefficients, arena);
    write_details(file, "Each column's role", results_query(results, "SELECT * FROM columns"),
                  arena);
    if (rows_get_flag(results->best, 0, "has_folds")) {
        const Rows *folds =
            results_query(results,
                          "SELECT %s FROM (SELECT scores FROM search WHERE best LIMIT 1) "
                          "CROSS JOIN cv_scores(scores) s LIMIT %d",
                          rows_get_text(lists, 0, "fold_columns"), MAX_FOLDS_LISTED);
        write_details(file,
                      folds->count == MAX_FOLDS_LISTED ? "The first folds at the best point"
                                                       : "Each fold at the best point",
                      folds, arena);
    }
    if (report->cv) {
        write_details(file, "Every grid point",
                      results_query(results, "SELECT %s FROM search",
                                    rows_get_text(lists, 0, "grid_columns")),
                      arena);
    }
}

static void write_page(FILE *file, const Report *report, Arena *arena) {
    const char *title = sql_format(arena, "Predicting %s", describe_subject(report->results));
    const char *sql =
        sql_format(arena, "SELECT * FROM %s;", rows_get_text(report->results->best, 0, "call"));
    put(file, HEAD);
    write_element(file, "title", "", title);
    put(file, "</head>\n<body>\n");
    write_element(file, "h1", "", title);
    write_answer(file, report, arena);
    write_findings(file, report, arena);
    write_method(file, report, arena);
    write_tables(file, report, arena);
    put(file, "<h2>SQL that reproduces this</h2>\n<pre>");
    while (sql && *sql) {
        put_markup(file, escape_text(consume_line(&sql, arena), arena));
        put(file, "\n");
    }
    put(file, "</pre>\n</body>\n</html>\n");
}

static bool write_report(Shell *shell, const Arguments *arguments) {
    const char *path = arguments->words[0];
    Report report = {};
    if (!has_suffix(path, ".html") && !has_suffix(path, ".htm")) {
        return FAIL(&shell->error, "the file's name comes first, and must end in .html");
    }
    OutputFile file;
    if (!results_load(&shell->results, shell->db, arguments->words[1],
                      PART_ALL & ~PART_STATISTICS) ||
        !build_report(&shell->results, &report) || !check_text_output(shell, path) ||
        !output_file_open(&file, path, &shell->error)) {
        return false;
    }
    write_page(file.stream, &report, &shell->arena);
    return output_file_close(&file, results_ok(&shell->results), &shell->error);
}

const Command REPORT = {.name = "report",
                        .usage = "FILE.html [SEARCH]",
                        .summary = "Write one page with the answer, plots, tables and SQL",
                        .example = ".report seals.html cv_ridge('seals', 'age')",
                        .min_words = 1,
                        .max_words = 2,
                        .takes_path = true,
                        .run = write_report};
