/* .summary: a search's summary, laid out for the terminal. */
#include <string.h>

#include "commands/command.h"
#include "results/summary.h"
#include "view/activity.h"
#include "view/table.h"

static void write_labelled(const Output *output, const char *label, Colour colour,
                           const char *text) {
    constexpr int LABEL_WIDTH = 10;
    put_colour(output, colour);
    put_format(output->file, "%-*s", LABEL_WIDTH, label);
    put_colour(output, PLAIN);
    put_wrapped(output->file, text, LABEL_WIDTH, output_get_width(output));
}

static bool make_summary(Shell *shell, const char *name, Summary *summary) {
    NamedTable table = {};
    if (name && !strchr(name, '(') && !relation_lookup(shell->db, name, &table, &shell->arena)) {
        return false;
    }
    if (table.sql && relation_has_column(&table, "model") && !is_saved_search(&table)) {
        return summarise_model(shell->db, &table, summary, &shell->arena);
    }
    return results_load(&shell->results, shell->db, name, PART_BASIC) &&
           summarise_search(&shell->results, summary);
}

static void write_paragraph(const Output *output, const char *text) {
    put_wrapped(output->file, text, 0, output->is_terminal ? output_get_width(output) : 80);
}

static bool write_points(const Output *output, const Summary *summary, Arena *arena) {
    put(output->file, "\n");
    bool is_written = write_box(output, summary->points, nullptr, arena);
    write_paragraph(output, summary->points_note);
    return is_written;
}

static bool write_summary(Shell *shell, const Arguments *arguments) {
    const Output *output = &shell->output;
    Summary summary;
    if (!make_summary(shell, arguments->words[0], &summary)) {
        return false;
    }
    activity_hide();
    put_colour(output, BOLD);
    put_wrapped(output->file, summary.title, 0, output_get_width(output));
    put_colour(output, PLAIN);
    if (summary.headline) {
        write_paragraph(output, summary.headline);
    }
    bool is_comparison = summary.conclusion.count > 0;
    bool is_written = !is_comparison || write_points(output, &summary, &shell->arena);
    for (size_t i = 0; i < summary.conclusion.count; i++) {
        put(output->file, i ? "" : "\n");
        write_paragraph(output, summary.conclusion.texts[i]);
    }
    put(output->file, "\n");
    for (size_t i = 0; i < summary.fact_count; i++) {
        write_labelled(output, summary.facts[i].label, GREY, summary.facts[i].text);
    }
    if (summary.points && !is_comparison) {
        is_written &= write_points(output, &summary, &shell->arena);
    }
    if (summary.coefficients) {
        put_format(output->file, "\nThe largest coefficients%s:\n",
                   summary.points ? " at the best point" : "");
        is_written &= write_box(output, summary.coefficients, nullptr, &shell->arena);
    }
    for (size_t i = 0; i < summary.notes.count; i++) {
        put(output->file, i ? "" : "\n");
        write_labelled(output, "Note", RED, summary.notes.texts[i]);
    }
    return is_written;
}

const Command SUMMARY = {.name = "summary",
                         .usage = "[SEARCH]",
                         .summary = "Say what a search used and found, and what to beware of",
                         .details =
                             "It also takes a table with a column model, and describes that model.",
                         .example = ".summary cv_ridge('seals', 'age')",
                         .max_words = 1,
                         .run = write_summary};
