/* .plot: chooses a chart, and draws it in the terminal or to a file. */
#include "commands/command.h"
#include "plots/plots.h"
#include "results/summary.h"
#include "shell/file_checks.h"
#include "shell/files.h"
#include "view/activity.h"

/* In the order of PLOT.choices. NULL is for pairs, which is of a table and not a search. */
static const PlotKind *const KINDS[] = {&PLOT_CV,         &PLOT_FOLDS,      &PLOT_PATH,
                                        &PLOT_FIT,        &PLOT_SPLITS,     &PLOT_COMPARE,
                                        &PLOT_IMPORTANCE, &PLOT_THRESHOLDS, nullptr};

static Chart *make_chart(Shell *shell, const PlotKind *kind, const Arguments *arguments) {
    const char *metric = get_flag(arguments, "--metric");
    SearchResults *results = &shell->results;
    Arena *arena = &shell->arena;
    bool takes_metric = kind && kind->takes_metric;
    if ((kind ? arguments->count > 2 : arguments->count < 2) || (metric && !takes_metric)) {
        (void)FAIL(&shell->error, "the usage is .plot %s %s%s [--out FILE.svg]",
                   arguments->words[0], kind ? "[SEARCH]" : "TABLE [COLUMN...]",
                   takes_metric ? " [--metric NAME]" : "");
        return nullptr;
    }
    if (!kind) {
        return plot_pairs(shell->db, arguments->words[1], arguments->words + 2,
                          arguments->count - 2, arena);
    }
    Chart *chart = results_load(results, shell->db, arguments->words[1], kind->parts)
                       ? plot_search(kind, results, metric)
                       : nullptr;
    if (chart) { /* outside a report, the title must also name the search */
        const char *learner =
            kind == &PLOT_COMPARE ? "" : escape_text(results->learner_title, arena);
        chart->title = sql_format(arena, "%s (%s%s%s)", chart->title, learner, *learner ? ": " : "",
                                  describe_subject(results));
    }
    return arena->failed ? nullptr : chart;
}

static bool draw_plot(Shell *shell, const Arguments *arguments) {
    const char *path = get_flag(arguments, "--out");
    size_t kind;
    if (path && !has_suffix(path, ".svg")) {
        return FAIL(&shell->error, "pictures are SVG, so the name after --out must end in .svg");
    }
    Chart *chart = parse_choice(arguments->words[0], PLOT.choices, &kind, &shell->error)
                       ? make_chart(shell, KINDS[kind], arguments)
                       : nullptr;
    if (!chart) {
        return false;
    }
    activity_hide();
    if (!path) {
        return chart_write_text(chart, &shell->output, &shell->arena);
    }
    path = expand_path(path, &shell->arena);
    OutputFile file;
    if (!path || !check_text_output(shell, path) || !output_file_open(&file, path, &shell->error)) {
        return false;
    }
    bool is_drawn = chart_write_svg(chart, CHART_WIDE, file.stream, &shell->arena);
    return output_file_close(&file, is_drawn, &shell->error);
}

const Command PLOT = {
    .name = "plot",
    .usage = "KIND [SEARCH] [--metric NAME] [--out FILE.svg]",
    .summary = "Draw a chart of a search, a comparison or a table",
    .details = "cv          the metric that picked the best point, over the grid\n"
               "folds       each fold's own error\n"
               "path        the coefficients\n"
               "fit         held-out predictions against observed values, or over time;\n"
               "            for classes, ROC and calibration\n"
               "splits      which rows each fold holds out\n"
               "compare     each candidate's gap from the best, with its interval\n"
               "importance  the columns that the model relies on most\n"
               "thresholds  a classifier's precision and recall at each threshold\n"
               "pairs       a scatter matrix of a table: .plot pairs TABLE [COLUMN...]",
    .example = ".plot cv cv_ridge('seals', 'age') --metric rmse_mean",
    .min_words = 1,
    .max_words = MAX_WORDS - 2,
    .flags = "--metric= --out=",
    .choices = "cv folds path fit splits compare importance thresholds pairs",
    .run = draw_plot,
};
